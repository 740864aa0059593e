package act

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// This file moves traffic from old pods to new ones: the new ones turn ready, then the Services change their selectors,
// and then the old ones stop. Old pods that keep new ones from starting go sooner.

// awaitPods holds a Service back until the pods that it is to select are ready.
func (x *executor) awaitPods(ctx context.Context, service *plan.Node) error {
	if x.waiter == nil || !x.isOpen() {
		return nil
	}
	if err := x.attempt.markUnfinished(ctx); err != nil {
		return err
	}
	op := x.Checked.Operations.Of(service)
	change := await.SelectorChange{Service: op.ID, Progress: x.Log.Status, Ended: func() bool {
		return !slices.ContainsFunc(service.Follows, func(workload *plan.Node) bool { return !x.at(workload).ended.Load() })
	}}
	change.From, change.To = op.Selectors()
	if len(service.Follows) == 0 {
		change.Ended, change.Timeout = nil, x.timeout(service)
	}
	emptied, err := x.waiter.WaitForPods(ctx, change)
	if emptied && len(service.Follows) == 0 {
		x.at(service).refusal = apply.Error{Err: fmt.Errorf("%s keeps its selector, since no pod for the other one is ready, and this chart makes none. "+
			"Have it depend on the chart that does, or give the Service a rule with `allowDowntime: true`", op.ID)}
	}
	// Only a rollback goes on after a workload has failed. A workload that is ready without a pod has been scaled to zero.
	if emptied && slices.ContainsFunc(service.Follows, func(workload *plan.Node) bool { return !x.at(workload).ready.Load() }) {
		x.at(service).refusal = apply.Error{Err: fmt.Errorf("%s keeps its selector, since no pod for the other one is ready", op.ID)}
	}
	return err
}

// stopOldPods deletes the ReplicaSets that ready workloads have taken the place of, once no Service is left to change its
// selector. Pruning would do so too, but only after all other waits and hooks.
func (x *executor) stopOldPods(ctx context.Context) error {
	ops := x.Checked.Operations
	if x.waiter == nil || !x.isOpen() || !slices.ContainsFunc(ops.Leaving, (*operation.Operation).IsPredecessor) {
		return nil
	}
	for _, successor := range ops.Wanted {
		if !successor.OwnsReplicaSets() || !x.at(successor.Wanted.Node).ready.Load() || slices.ContainsFunc(ops.Wanted, func(service *operation.Operation) bool {
			_, to := service.Selectors()
			r := x.at(service.Wanted.Node)
			return to != nil && service.Namespace == successor.Namespace && (!r.done.Load() || r.LeftOut)
		}) {
			continue
		}
		for _, old := range ops.Predecessors(successor) {
			if _, begun := x.stopped.LoadOrStore(old.ID, true); begun || old.SelectedBy != nil {
				continue
			}
			if _, err := apply.New(x.Cluster.Client).Delete(ctx, *old.Deletion); err != nil {
				return err
			}
		}
	}
	return nil
}

// freeQuota prunes early the workloads that take up a quota which a new one needs.
func (x *executor) freeQuota(ctx context.Context, op *operation.Operation) error {
	for _, old := range x.Checked.Operations.Leaving {
		if old.Action != operation.Delete || old.DataLoss || !old.IsWorkload() || old.Namespace != op.Namespace || !x.mayPrune || old.SelectedBy != nil {
			continue
		}
		if err := x.attempt.checkClaim(ctx); err != nil {
			return err
		}
		x.Log.Warn(fmt.Sprintf("%s is pruned early, since the quota has no room for %s beside it", old.ID, op.ID))
		if _, err := apply.New(x.Cluster.Client).Delete(ctx, old.Early()); err != nil {
			return err
		}
	}
	return nil
}

// deleteBlocker deletes a pod that a StatefulSet's controller would never replace.
func (x *executor) deleteBlocker(ctx context.Context, op *operation.Operation, pod object.Fields, why string) {
	if x.attempt.checkClaim(ctx) != nil {
		return // the next write tells of it
	}
	deletion := apply.Deletion{ID: pod.ID(), Cause: apply.Replaced, Ownership: object.Ownership{UID: pod.UID()}}
	if _, err := apply.New(x.Cluster.Client).Delete(ctx, deletion); err != nil {
		x.Log.Warn(fmt.Sprintf("%s cannot roll until you delete %s, which %s: %v", op.ID, pod.ID(), why, err))
		return
	}
	x.Log.Warn(fmt.Sprintf("deleted %s, which %s, so that %s can roll", pod.ID(), why, op.ID))
}
