package act

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// This file moves traffic from old pods to new ones: the new ones turn ready, then the Services change their selectors,
// and then the old ones stop.

// awaitPods holds a Service back until the pods that it is to select are ready.
func (x *executor) awaitPods(ctx context.Context, service *plan.Node) error {
	if x.waiter == nil || !x.isOpen() {
		return nil
	}
	if err := x.beforeWait(ctx); err != nil {
		return err
	}
	op := x.checked.Operations.Of(service)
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
	if x.waiter == nil || !x.isOpen() {
		return nil
	}
	var due []*operation.Operation
	x.mu.Lock()
	x.replaced = slices.DeleteFunc(x.replaced, func(op *operation.Operation) bool {
		isDue := x.at(op.Wanted.Node).ready.Load() && !slices.ContainsFunc(x.reselecting, func(service *operation.Operation) bool {
			r := x.at(service.Wanted.Node)
			return service.Namespace == op.Namespace && (!r.done.Load() || r.LeftOut)
		})
		if isDue {
			due = append(due, x.checked.Operations.Predecessors(op)...)
		}
		return isDue
	})
	x.mu.Unlock()
	for _, old := range due {
		if _, err := apply.New(x.Cluster.Client).Delete(ctx, *old.Deletion); err != nil {
			return err
		}
	}
	return nil
}

// findHandovers notes the Deployments that have predecessors, and the Services that change their selectors.
func (x *executor) findHandovers() {
	for _, op := range x.checked.Operations.Wanted {
		if _, to := op.Selectors(); to != nil {
			x.reselecting = append(x.reselecting, op)
		} else if x.checked.Operations.Predecessors(op) != nil {
			x.replaced = append(x.replaced, op)
		}
	}
}
