package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// This file decides which objects are awaited, and which must take a slot.

func (x *executor) timeout(node *plan.Node) time.Duration {
	return cmp.Or(node.Timeout, x.In.Timeout())
}

// Await implements rollout.Awaiter. It waits for an object if this run changed it, or the last rollout did not finish.
// An update that changes nothing must not fail because a pod is unhealthy today.
func (x *executor) Await(ctx context.Context, node *plan.Node, progress func(troubled bool)) error {
	err := x.await(ctx, node, progress)
	if err == nil {
		err = x.stopOldPods(ctx)
	}
	err = x.unlessTaken(ctx, x.Checked.Operations.Of(node), err)
	x.at(node).ended.Store(err == nil)
	return err
}

func (x *executor) await(ctx context.Context, node *plan.Node, progress func(troubled bool)) error {
	r, op := x.at(node), x.Checked.Operations.Of(node)
	source := x.templateSource(node)
	switch {
	case x.waiter == nil:
		return nil
	case node.External:
		return x.awaitExternal(ctx, node)
	case !r.done.Load() || r.SkipAwait || r.LeftOut || op.Expired || op.LeftAsIs != "", !r.changed && !source.changed && !x.awaitsUnchanged(op):
		return nil
	}
	x.awaited.Store(true)
	if err := x.attempt.markUnfinished(ctx); err != nil {
		return err
	}
	target := await.Target{
		Written: r.Object, Criteria: node.Criteria, Timeout: x.timeout(node), Settled: op.Before() != nil && !isStale(op), Pulse: progress,
		OverQuota: sync.OnceValue(func() error { return x.freeQuota(ctx, op) }),
		Blocked:   func(pod object.Fields, why string) { x.deleteBlocker(ctx, op, pod, why) },
		Images:    readiness.ChangeOfImages(op.Entry.Body(), op.Wanted.Body), MayHaveAdopted: op.Entry != nil && op.Action != operation.Update,
		OldHashes: r.oldHashes,
	}
	target.Criteria.TemplateGeneration = x.templateGeneration(op)
	if readiness.RunsPods(op.ID) {
		target.Soak = x.soak
	}
	target.HoldsUpHooks = func() bool { return x.postHooksDue.Load() && (x.In.Hooks.AfterReady || !node.Criteria.ByDefault) }
	told := false
	target.Progress = func(state string) {
		x.show(op, state)
		told = true
	}
	err := x.waiter.Wait(ctx, target)
	if errors.Is(err, await.ErrPostponed) {
		x.Log.Warn(fmt.Sprintf("%s makes no progress, and may need a post hook; the hooks go ahead, and %v", node.ID, err))
		r.postponed = true
		return nil
	}
	r.ready.Store(err == nil)
	r.underWay, r.failed = err != nil && ctx.Err() != nil, err != nil && ctx.Err() == nil
	switch {
	case r.URN == "":
	case err == nil && told:
		x.show(op, "ready")
	case r.failed:
		x.show(op, "not ready") // the chart's error says why
	}
	return err
}

// awaitsUnchanged reports whether an object is waited for although this run has not changed it. An update does so after a rollout that did
// not finish. A rollback finds a Deployment unchanged that an earlier go at it has put back, and that must outlast its predecessors.
func (x *executor) awaitsUnchanged(op *operation.Operation) bool {
	rec := x.Observed.Record
	resumes := x.onError == nil && rec != nil && !rec.Finished && !slices.Contains(rec.Completed, op.ID)
	return x.isOpen() && (resumes || x.Checked.Operations.Predecessors(op) != nil)
}

// templateSource is the result for the Deployment from which a Rollout takes its pod template, or an empty one.
func (x *executor) templateSource(node *plan.Node) *result {
	if op := x.Checked.Operations.Find(node.TemplateSource()); op != nil && op.Wanted != nil && x.at(op.Wanted.Node).done.Load() {
		return x.at(op.Wanted.Node)
	}
	return &result{}
}

// templateGeneration is that Deployment's, or 0. One that this run has not written has it only in the cluster.
func (x *executor) templateGeneration(op *operation.Operation) int64 {
	generation := x.templateSource(op.Wanted.Node).Object.Generation()
	if template := x.Checked.Operations.TemplateOf(op); template != op && template.InPlace() {
		return max(generation, template.Live.Generation())
	}
	return generation
}

// awaitPostponed takes up the waits that gave way to the post hooks.
func (x *executor) awaitPostponed(ctx context.Context) error {
	for _, node := range slices.DeleteFunc(x.Checked.Plan.Objects(), func(node *plan.Node) bool { return !x.at(node).postponed }) {
		if err := x.Await(ctx, node, nil); err != nil {
			return err
		}
	}
	return nil
}

// show tells how a wait stands, on the object's own row if it has one.
func (x *executor) show(op *operation.Operation, state string) {
	if urn := x.at(op.Wanted.Node).URN; urn != "" {
		x.Log.At(urn).Status(state)
	} else if x.statuses.Allow() {
		x.Log.Status(fmt.Sprintf("%s: %s", op.ID, state))
	}
}

// awaitExternal waits for an object outside the chart if something that needs it is about to be written. The chart's own
// Namespace may be written before an attempt opens.
func (x *executor) awaitExternal(ctx context.Context, node *plan.Node) error {
	if !x.isOpen() && node.Stage != plan.HomeStage || len(x.Checked.Awaiting(node)) == 0 {
		return nil
	}
	x.awaited.Store(true)
	return x.waitExternal(ctx, node)
}

// awaitHookNeeds waits for the external objects of a hook.
func (x *executor) awaitHookNeeds(ctx context.Context, hook *hooks.Hook) error {
	for _, edge := range x.Checked.Plan.HookNeeds[hook.Rendered] {
		if err := x.waitExternal(ctx, edge.On); err != nil {
			return err
		}
	}
	return nil
}

func (x *executor) waitExternal(ctx context.Context, node *plan.Node) error {
	defer x.Log.Status("")
	return x.waiter.WaitExternal(ctx, await.External{Node: node, Timeout: x.timeout(node), Progress: x.Log.Status})
}

func (r Work) newWaiter() *await.Waiter {
	return &await.Waiter{Client: r.Cluster.Client, Watches: r.Cluster.Watches, Stuck: r.In.Stuck(), Warn: r.Log.Warn, Expects: r.expects}
}

// expects reports whether a ConfigMap or a Secret is the chart's, or is named by something of the chart's that a
// controller may make it for, such as a Certificate.
func (r Work) expects(id object.ID) bool {
	return r.Loaded.Index[id] != nil || slices.ContainsFunc(r.Loaded.Result.Objects, func(o *object.Object) (names bool) {
		if o.IsCustom() || o.Is(object.Ingress) {
			object.Leaves(map[string]any(o.Body), func(leaf any) { names = names || leaf == id.Name })
		}
		return names
	})
}

// limit gives the rollout the user's hard limit on rolling workloads; or else, at --parallel 1, the given slot. Only the
// workloads that are serving can be disturbed. interrupted says that an earlier rollout may have left some half way.
func (x *executor) limit(serial *rollout.Slots, interrupted bool) {
	if limit := x.In.Rollout.MaxParallel; limit != nil {
		x.rollout.Slots = rollout.HardLimit(*limit)
	} else if x.Chart.Serial() {
		x.rollout.Slots = serial
	}
	x.rollout.Claims = map[*plan.Node]rollout.Claim{}
	for _, op := range x.Checked.Operations.Wanted {
		switch node, before := op.Wanted.Node, op.Before(); {
		case !op.IsWorkload() && readiness.RunsPods(op.ID) && op.InPlace():
			// Operators have no common way to count pods.
			x.rollout.Claims[node] = rollout.Passing
			if op.Writes() {
				x.rollout.Claims[node] = rollout.Rolling
			}
		case !readiness.Serving(before):
		case interrupted && readiness.Rolling(before):
			x.rollout.Claims[node] = rollout.Resuming
		case isStale(op):
			x.rollout.Claims[node] = rollout.Rolling
		default:
			x.rollout.Claims[node] = rollout.Passing
		}
	}
	x.rollout.Heirs = map[*plan.Node]*plan.Node{}
	for _, op := range x.Checked.Operations.Rollouts() {
		if template := x.Checked.Operations.TemplateOf(op); template != op && op.InPlace() {
			node := template.Wanted.Node
			x.rollout.Heirs[node], x.rollout.Claims[node] = op.Wanted.Node, rollout.Passing
			if isStale(template) {
				x.rollout.Claims[node] = rollout.Rolling
			}
		}
	}
}

// isStale reports whether a workload ran another pod template than the wanted one when the run began.
func isStale(op *operation.Operation) bool {
	return op.Before() != nil && op.Before().Annotation(object.SpecHash) != op.Wanted.Declared.Annotation(object.SpecHash)
}
