package await

import (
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
			return fmt.Errorf("%s is not established", id)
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

// poll calls check, less and less often, until it succeeds or fails for good.
func poll(ctx context.Context, timeout time.Duration, check func() error) error {
	deadline := time.Now().Add(timeout)
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := check()
		if err == nil || errors.Is(err, ErrFailed) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %w", timeout, err)
		}
		if err := cluster.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
