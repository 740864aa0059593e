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
	emptied, err := x.waiter.WaitForPods(ctx, change)
	// Only a rollback goes on after a workload has failed. A workload that is ready without a pod has been scaled to zero.
	if emptied && slices.ContainsFunc(service.Follows, func(workload *plan.Node) bool { return !x.at(workload).ready.Load() }) {
		x.at(service).refusal = apply.Error{Err: fmt.Errorf("%s keeps its selector, since no pod for the other one is ready", op.ID)}
	}
	return err
}

// stopOldPods deletes the ReplicaSets that ready Deployments have taken the place of, once no Service is left to change its
// selector. Pruning would do so too, but only after all other waits and hooks.
func (x *executor) stopOldPods(ctx context.Context) error {
	ops := x.Checked.Operations
	for _, old := range ops.Leaving {
		if !old.IsPredecessor() || x.waiter == nil || !x.isOpen() {
			continue
		}
		successor := ops.Find(object.Named(object.Deployment, old.Namespace, old.Entry.Successor))
		isDue := successor != nil && successor.Wanted != nil && x.at(successor.Wanted.Node).ready.Load()
		if !isDue || slices.ContainsFunc(ops.Wanted, func(service *operation.Operation) bool {
			_, to := service.Selectors()
			r := x.at(service.Wanted.Node)
			return to != nil && service.Namespace == old.Namespace && (!r.done.Load() || r.LeftOut)
		}) {
			continue
		}
		if _, begun := x.stopped.LoadOrStore(old.ID, true); !begun {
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
		if old.Action != operation.Delete || old.DataLoss || !old.IsWorkload() || old.Namespace != op.Namespace || !x.mayPrune {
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

// deleteBlocker deletes a pod of an earlier, bad template, on which a StatefulSet's controller would wait for ever.
func (x *executor) deleteBlocker(ctx context.Context, op *operation.Operation, pod object.Fields) {
	if x.attempt.checkClaim(ctx) != nil {
		return // the next write tells of it
	}
	deletion := apply.Deletion{ID: pod.ID(), Cause: apply.Replaced, Ownership: object.Ownership{UID: pod.UID()}}
	if _, err := apply.New(x.Cluster.Client).Delete(ctx, deletion); err != nil {
		x.Log.Warn(fmt.Sprintf("%s cannot roll until you delete %s, which never became ready with an earlier template: %v", op.ID, pod.ID(), err))
		return
	}
	x.Log.Warn(fmt.Sprintf("deleted %s, which never became ready with an earlier template, so that %s can roll", pod.ID(), op.ID))
}
