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

	// isOpen reports whether this is a real update. resumes reports whether an unchanged object is waited for too.
	isOpen  func() bool
	resumes func(object.ID) bool
	// beforeWait is called before each wait for an object, and soak is how long an upgraded workload must stay ready.
	beforeWait func(context.Context) error
	soak       time.Duration
	// beforeWrite may refuse each write.
	beforeWrite func(context.Context) error
	// onError, if set, takes an object's failure, and the rollout goes on.
	onError func(*operation.Operation, error)

	// results has an entry for each node. Only the goroutine that applies a node writes to its entry.
	results []result
	// awaited says that an object has been waited for.
	awaited  atomic.Bool
	statuses *rate.Limiter

	// holdsUpHooks, if set, reports whether post hooks cannot begin until the wait for a node has ended.
	holdsUpHooks func(*plan.Node) bool

	// held says that the children which are to stay have been held. mayPrune says that the engine has not left the pruning out.
	held, mayPrune bool
	// stopped has the IDs of the predecessors whose deletion has begun.
	stopped sync.Map
	mu      sync.Mutex
	// postponed are the nodes to wait for again after the post hooks.
	postponed []*plan.Node
}

// writer is a backend's Write.
type writer func(context.Context, *plan.Node, *operation.Operation) (backend.Written, error)

// result is what has come of one node.
type result struct {
	backend.Written
	// done says that its write has returned; other goroutines may then read Written. ended says that the rollout has got
	// past its wait, and ready that it was then found ready.
	done, ended, ready atomic.Bool
	// changed says that the write has changed more than its metadata.
	changed bool
	// refusal, if set, takes the place of its write.
	refusal error
	// completed says that it is a Job, and has. underWay says that its wait was called off.
	completed, underWay bool
}

// Objects without a row of their own share the chart's. Past this many status lines, it gets one a second.
const statusBurst = 50

func newExecutor(r Work, write writer) *executor {
	x := &executor{
		Work: r, write: write, results: make([]result, len(r.Checked.Plan.Nodes)), statuses: rate.NewLimiter(1, statusBurst),
		isOpen: func() bool { return true }, resumes: func(object.ID) bool { return false }, beforeWait: func(context.Context) error { return nil },
	}
	x.rollout = &rollout.Rollout{Plan: r.Checked.Plan, Applier: x, Awaiter: x, AwaitPods: x.awaitPods, Patience: r.In.Stuck(), Warn: r.Log.Warn}
	return x
}

func (x *executor) at(node *plan.Node) *result { return &x.results[node.Position] }

// Apply implements rollout.Applier.
func (x *executor) Apply(ctx context.Context, node *plan.Node) (err error) {
	op := x.Checked.Operations.Of(node)
	if op == nil || x.waiter == nil {
		x.at(node).Written, err = x.write(ctx, node, op)
	} else {
		err = x.applyObject(ctx, op)
	}
	if x.at(node).done.Store(err == nil); err == nil && node.Is(object.Service) {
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
		if err := x.beforeWrite(ctx); err != nil {
			return err
		}
	}
	r := x.at(node)
	if r.Written, err = x.write(ctx, node, op); err != nil {
		return err
	}
	if watch == nil {
		r.changed = r.Wrote && !r.LeftOut
		return nil
	}
	// An unchanged child comes back with the outputs of its last step, which are older than the watch.
	sameSpec := before.UID() == r.Object.UID() && r.Object.Generation() > 0 && before.Generation() == r.Object.Generation()
	written := watch.WrittenSinceStart(r.Object)
	r.changed = written && !sameSpec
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
	return x.Checked.Operations.Inventory(outcomes)
}
