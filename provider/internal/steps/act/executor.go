package act

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/backend"
)

// executor carries out the wanted objects' operations in the order of their plan, and waits for what it has changed.
// An update, its preview and a rollback each have one.
type executor struct {
	// Work has the update's operations, or the rollback's.
	Work
	write   writer
	rollout *rollout.Rollout
	// waiter is nil in a preview.
	waiter *await.Waiter

	// attempt is the run's. soak is how long an upgraded workload must stay ready.
	attempt *attempt
	soak    time.Duration
	// onError is set in a rollback. It takes an object's failure, and the rollout goes on.
	onError func(*operation.Operation, error)

	// results has an entry for each node. Only the goroutine that applies a node writes to its entry.
	results []result
	// awaited says that an object has been waited for.
	awaited  atomic.Bool
	statuses *rate.Limiter
	// postHooksDue says that the run has post hooks, and that they have not begun.
	postHooksDue atomic.Bool
	// held says that the children which are to stay have been held. mayPrune says that the engine has not left the pruning out.
	held, mayPrune bool
	// stopped has the IDs of the predecessors whose deletion has begun.
	stopped sync.Map
	// noting is held while the inventory is stored ahead of a deletion.
	noting sync.Mutex
}

// writer is a backend's Write.
type writer func(context.Context, *plan.Node, *operation.Operation) (backend.Written, error)

// result is what has come of one node.
type result struct {
	backend.Written
	// done says that its write has returned; other goroutines may then read Written. ended says that the rollout has got
	// past its wait, and ready that it was then found ready.
	done, ended, ready atomic.Bool
	// deleting says that its write may have deleted what was in its way, and replaced that it has then made its own object.
	deleting, replaced atomic.Bool
	// changed says that the write has changed more than its metadata.
	changed bool
	// oldHashes are what an operator had made its pods from before that change.
	oldHashes []string
	// refusal, if set, takes the place of its write.
	refusal error
	// underWay says that its wait was called off, and postponed that it is taken up again after the post hooks.
	underWay, postponed bool
	// failed says that its wait has ended with an error of its own.
	failed bool
}

// Objects without a row of their own share the chart's. Past this many status lines, it gets one a second.
const statusBurst = 50

func newExecutor(r Work, a *attempt, write writer) *executor {
	x := &executor{Work: r, attempt: a, write: write, results: make([]result, len(r.Checked.Plan.Nodes)), statuses: rate.NewLimiter(1, statusBurst)}
	x.rollout = &rollout.Rollout{Plan: r.Checked.Plan, Applier: x, Awaiter: x, AwaitPods: x.awaitPods, Patience: r.In.Stuck(), Warn: r.Log.Warn}
	return x
}

// isOpen reports whether this is a real update, a preview of one, or a rollback.
func (x *executor) isOpen() bool { return x.onError != nil || x.attempt.isOpen() }

func (x *executor) at(node *plan.Node) *result { return &x.results[node.Position] }

// Apply implements rollout.Applier.
func (x *executor) Apply(ctx context.Context, node *plan.Node) (err error) {
	op := x.Checked.Operations.Of(node)
	if op == nil || x.waiter == nil {
		x.at(node).Written, err = x.write(ctx, node, op)
	} else {
		err = x.applyObject(ctx, op)
	}
	x.at(node).done.Store(err == nil)
	if err == nil && node.Is(object.Service) {
		err = x.stopOldPods(ctx)
	}
	if _, named := errors.AsType[apply.Error](err); err != nil && !named {
		err = fmt.Errorf("apply %s: %w", node.ID, err)
	}
	return x.unlessTaken(ctx, op, err)
}

func (x *executor) unlessTaken(ctx context.Context, op *operation.Operation, err error) error {
	if err == nil || x.onError == nil || ctx.Err() != nil || errors.Is(err, record.ErrOvertaken) {
		return err
	}
	x.onError(op, err)
	return nil
}

func (x *executor) applyObject(ctx context.Context, op *operation.Operation) (err error) {
	node := op.Wanted.Node
	if err := errors.Join(x.at(node).refusal, x.awaitKind(ctx, node)); err != nil {
		return err
	}
	var watch *cluster.Watch
	var before object.Fields
	// The watch by which a wait will follow the object starts before its write.
	if gvk := node.Body.GVK(); node.Awaited && !op.Is(object.CRD) && x.Cluster.Client.Serves(gvk) {
		if watch, err = x.Cluster.Watches.Of(gvk, op.Namespace); err != nil {
			return err
		}
		before = watch.Get(op.Name)
	}
	if op.Writes() {
		if err := x.attempt.checkClaim(ctx); err != nil {
			return err
		}
	}
	r, oldHashes := x.at(node), x.waiter.InputHashes(ctx, before)
	if r.Written, err = x.writeNotingDeletions(ctx, op); err != nil {
		return err
	}
	if watch == nil {
		r.changed = r.Wrote && !r.LeftOut
		return nil
	}
	// An unchanged child comes back with the outputs of its last step, which are older than the watch.
	sameSpec := before.UID() == r.Object.UID() && r.Object.Generation() > 0 && before.Generation() == r.Object.Generation()
	written := watch.WrittenSinceStart(r.Object)
	if r.changed = written && !sameSpec; r.changed && before.UID() == r.Object.UID() && before.Generation() < r.Object.Generation() {
		r.oldHashes = oldHashes
	}
	if !written && before != nil && before.UID() != r.Object.UID() && !r.LeftOut {
		// Somebody has made the object anew since.
		for _, field := range []string{"uid", "generation", "resourceVersion"} {
			r.Object.Set(before.Get("metadata", field), "metadata", field)
		}
	}
	return nil
}

// awaitKind waits until the cluster serves a kind whose CRD is new.
func (x *executor) awaitKind(ctx context.Context, node *plan.Node) error {
	leftOut := func(edge plan.Edge) bool { return x.at(edge.On).LeftOut }
	if gvk := node.Body.GVK(); !x.Cluster.Client.Serves(gvk) && x.isOpen() && !slices.ContainsFunc(node.Needs, leftOut) {
		return x.waiter.Served(ctx, gvk, x.timeout(node))
	}
	return nil
}

// leftOut lists the objects that the update has not targeted, and that lack the wanted content.
func (x *executor) leftOut() []object.ID {
	return x.Checked.Operations.Where(func(op *operation.Operation) bool {
		return op.Wanted != nil && x.at(op.Wanted.Node).done.Load() && x.at(op.Wanted.Node).LeftOut
	})
}

// inventory says how far the operations have come.
func (x *executor) inventory() inventory.Inventory {
	outcomes := map[object.ID]operation.Outcome{}
	for _, op := range x.Checked.Operations.Wanted {
		if r := x.at(op.Wanted.Node); r.done.Load() && (!r.LeftOut || x.waiter == nil) {
			outcomes[op.ID] = r.Outcome
		}
	}
	for _, op := range x.Checked.Operations.Leaving {
		if x.held {
			outcomes[op.ID] = operation.Outcome{EngineDeletes: inventory.No}
		}
	}
	return x.withDeletions(outcomes)
}
