package act

import (
	"context"
	"fmt"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file asks the Rollouts before anything is pruned. Check has foreseen the pauses that a chart asks for, but a person or an analysis can make others.

// postponeForRollouts puts off the pruning if a Rollout is not promoted, and lists those.
func (x *executor) postponeForRollouts(ctx context.Context) (unpromoted []object.ID, err error) {
	ops := x.Checked.Operations
	for _, op := range ops.Rollouts() {
		live, err := x.Cluster.Client.Get(ctx, op.ID, argo.Version)
		if err != nil {
			return nil, fmt.Errorf("look at %s before pruning: %w", op.ID, err)
		} else if argo.IsUnpromoted(live) {
			unpromoted = append(unpromoted, op.ID)
		}
	}
	for _, op := range ops.Postponable() {
		if unpromoted != nil {
			op.Postpone(apply.AwaitsPromotion)
			x.Log.Warn(fmt.Sprintf("%s has left the chart, and waits for an update after the promotion of %s", op.ID, text.List(unpromoted)))
		}
	}
	return unpromoted, nil
}

// handBackServices deletes the Rollouts that have left the chart and hold a Service which stays.
func (x *executor) handBackServices(ctx context.Context) error {
	for _, op := range x.Checked.Operations.Leaving {
		if !x.mayPrune || !x.Checked.Operations.HoldsServices(op) {
			continue
		}
		if err := x.attempt.checkClaim(ctx); err != nil {
			return err
		}
		if _, err := apply.New(x.Cluster.Client).Delete(ctx, op.Early()); err != nil {
			return err
		}
	}
	return nil
}

// settleRollouts is the last of an update's phases.
func (u *update) settleRollouts(ctx context.Context) error {
	if !u.proceeds() {
		return nil
	}
	if len(u.Checked.Operations.Postponable()) > 0 {
		if _, err := u.executor.postponeForRollouts(ctx); err != nil {
			return err
		}
		if err := u.Backend.HoldPostponed(ctx); err != nil {
			return err
		}
	}
	return u.executor.handBackServices(ctx)
}
