package check

import (
	"context"
	"fmt"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/load"
)

// TransformHooks gives the release with its hooks as the program's transforms leave them.
func TransformHooks(ctx context.Context, r Facts) (*load.Loaded, error) {
	if !r.Loaded.Stored.TransformsReachAll || r.In.Hooks.Disabled || r.In.RollbackTo > 0 {
		return r.Loaded, nil
	}
	final := hooks.Copy(r.Loaded.Hooks)
	for _, hook := range final {
		t, err := r.Backend.TransformHook(ctx, hook.Object)
		// Two bodies with an unknown have the same hash, whatever else they have.
		if hash := object.Hash(t.Body, ""); err == nil && (hash == object.Unknown || hash != object.Hash(hook.Body, "")) {
			err = hook.Replace(t.Body)
		}
		if err != nil {
			return nil, fmt.Errorf("hook %s: %w", hook, err)
		}
	}
	return r.Loaded.WithHooks(final)
}
