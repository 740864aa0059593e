package await

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// crdPatience is how long a CRD may be missing from discovery before its status is read for the reason.
const crdPatience = 10 * time.Second

// established waits for a CRD. Its status comes only with its schema, which can be a megabyte, and a watch would download
// every CRD of the cluster. So discovery is asked first, and as a rule one read confirms its answer.
func (w *Waiter) established(ctx context.Context, target Target) error {
	id := target.Written.ID()
	if definition := object.Define(target.Written); len(definition.Versions) > 0 {
		resource := schema.GroupVersionResource{Group: definition.Kind.Group, Version: definition.Versions[0], Resource: definition.Plural}
		// However this wait ends, the status has the last word.
		_ = cluster.Poll(ctx, min(crdPatience, target.Timeout), func() (bool, error) { return w.Client.Discovers(ctx, resource), nil })
	}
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
