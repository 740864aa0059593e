package await

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
)

// established waits for a CRD. It polls, since a watch would download every CRD of the cluster.
func (w *Waiter) established(ctx context.Context, target Target) error {
	id := target.Written.ID()
	return poll(ctx, target.Timeout, func() (string, error) {
		live, err := w.Client.Get(ctx, id, "")
		if err != nil {
			return err.Error(), nil
		}
		if names := live.Condition("NamesAccepted"); names.Str("status") == "False" {
			return "", fmt.Errorf("%s %w: %s", id, ErrFailed, names.Str("message"))
		}
		if live.Condition("Established").Str("status") != "True" {
			return id.String() + " is not established", nil
		}
		return "", nil
	})
}

// Served waits until the cluster has a kind, whose CRD has just been made or is another chart's to make.
func (w *Waiter) Served(ctx context.Context, kind schema.GroupVersionKind, timeout time.Duration) error {
	return poll(ctx, timeout, func() (string, error) {
		if _, err := w.Client.Mapping(kind); err != nil {
			return err.Error(), nil
		}
		return "", nil
	})
}

// poll calls check, less and less often, until it names nothing that is missing.
func poll(ctx context.Context, timeout time.Duration, check func() (missing string, err error)) error {
	deadline := time.Now().Add(timeout)
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		missing, err := check()
		if missing == "" || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %s", timeout, missing)
		}
		if err := cluster.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
