package await

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
)

// established waits for a CRD. It polls, since a watch would download every CRD of the cluster.
func (w *Waiter) established(ctx context.Context, target Target) error {
	id := target.Written.ID()
	return poll(ctx, target.Timeout, func() error {
		live, err := w.Client.Get(ctx, id, "")
		if names := live.Condition("NamesAccepted"); names.Str("status") == "False" {
			return fmt.Errorf("%s %w: %s", id, ErrFailed, names.Str("message"))
		}
		if err == nil && live.Condition("Established").Str("status") != "True" {
			return fmt.Errorf("%s is not established; see its status.conditions", id)
		}
		return err
	})
}

// Served waits until the cluster has a kind, whose CRD has just been made or is another chart's to make.
func (w *Waiter) Served(ctx context.Context, kind schema.GroupVersionKind, timeout time.Duration) error {
	return poll(ctx, timeout, func() error {
		_, err := w.Client.Mapping(kind)
		return err
	})
}

// poll calls check until it succeeds or fails for good.
func poll(ctx context.Context, timeout time.Duration, check func() error) error {
	var last error
	err := cluster.Poll(ctx, timeout, func() (bool, error) {
		last = check()
		return last == nil || errors.Is(last, ErrFailed), nil
	})
	if errors.Is(err, cluster.ErrTimeout) {
		return fmt.Errorf("after %s: %w", timeout, last)
	}
	return cmp.Or(err, last)
}
