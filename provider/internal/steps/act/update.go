package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/backend"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/prune"
)

// update changes the cluster. Construct also runs in a targeted update, a refresh and a destroy, and cannot tell. So
// hooks run, and objects are written from here, only once the Release's step has opened the attempt.
type update struct {
	*attempt
	executor *executor
	// steps are the candidates for the critical path.
	steps []rollout.Step
	// event is the hook event that has begun and not succeeded, if any.
	event atomic.Pointer[render.Event]
	// pendingRollback is the Release's step, if that has found a rollback to finish.
	pendingRollback atomic.Pointer[part.Step]
	// finished is the inventory of an attempt that has finished, until that has been pruned.
	finished atomic.Pointer[inventory.Inventory]
}

func newUpdate(a *attempt) *update {
	u, r := &update{attempt: a}, a.Work
	x, rec := newExecutor(r, u.attempt, u.write), r.Observed.Record
	u.executor, x.waiter = x, r.newWaiter()
	// A pod's trouble may be the want of what a post hook is about to make.
	x.waiter.Lenient = func() bool {
		event := u.event.Load()
		return event != nil && *event == r.Decision.Post
	}
	x.postHooksDue.Store(len(hooks.Schedule(u.hooks, r.Decision.Post, r.In.Hooks)) > 0)
	if rec != nil && rec.Installed && !r.Decision.Quiet {
		x.soak = r.In.Soak()
	}
	x.limit(r.Serial, rec != nil && !rec.Finished)
	return u
}

// write gives the backend an operation with what has been learned since Check: a policy's remediation, and whether a pre hook has made a
// volume or the like of the same name.
func (u *update) write(ctx context.Context, node *plan.Node, op *operation.Operation) (backend.Written, error) {
	if op == nil {
		return u.Backend.Write(ctx, node, nil)
	}
	isNamesake := func(hook *hooks.Hook) bool { return hook.ID == op.ID }
	if op.Action == operation.Create && op.HoldsData() && u.isOpen() && slices.ContainsFunc(u.hooks, isNamesake) {
		live, err := u.Cluster.Client.GetMetadata(ctx, op.ID)
		if err != nil {
			return backend.Written{}, err
		}
		op = op.AfterHook(live)
	}
	written, err := u.Backend.Write(ctx, node, u.final(op))
	if written.Sent == nil {
		written.Sent = u.remediated[op.ID]
	}
	return written, err
}

func (u *update) Deploy(ctx context.Context) (map[string]any, error) {
	defer u.executor.rollout.FreeSlots()
	if err := safely.Call(func() error { return u.phases(ctx) }); err != nil {
		err = u.fail(ctx, err)
		return u.outputsAfterFailure(ctx), err
	}
	if err := u.close(ctx); err != nil {
		return nil, err
	}
	if u.executor.awaited.Load() || u.hasRevision() {
		u.summarize()
	}
	outputs, err := u.registerClosing(ctx, u.executor)
	if err != nil {
		return nil, err
	}
	outputs["notes"], outputs["allCurrent"] = Notes(u.Facts), u.executor.allCurrent()
	if outputs["addresses"], err = u.executor.addresses(); err != nil {
		return nil, err
	}
	if outputs["fields"], err = u.readFields(ctx); err != nil {
		return u.outputsAfterFailure(ctx), err
	}
	return outputs, nil
}

func (u *update) IsIncluded() bool {
	return u.isOpen() || u.pendingRollback.Load() != nil || slices.ContainsFunc(u.Checked.Plan.Objects(), func(node *plan.Node) bool {
		r := u.executor.at(node)
		return r.done.Load() && r.changed
	})
}

// phases goes through a release's phases in order.
func (u *update) phases(ctx context.Context) error {
	if err := u.start(ctx); err != nil {
		return err
	}
	u.steps = append(u.steps, u.executor.rollout.CriticalPath(plan.HomeStage)...)
	// As with a plain `helm install`, post hooks do not wait for readiness: some charts' pods wait for them.
	late, whenApplied := u.Decision.Post, (func(context.Context) error)(nil)
	if !u.In.Hooks.AfterReady {
		late, whenApplied = "", func(ctx context.Context) error { return u.runHooks(ctx, u.Decision.Post) }
	}
	return inOrder(
		func() error { return u.confirm(ctx) },
		func() error { return u.outlastHooks(ctx) },
		func() error { return u.runStage(ctx, plan.CRDStage, nil) },
		func() error { return u.runHooks(ctx, u.Decision.Pre) },
		func() error { return u.runStage(ctx, plan.MainStage, whenApplied) },
		func() error { return u.runHooks(ctx, late) },
		func() error { return u.executor.awaitPostponed(ctx) },
		func() error { return u.runHooks(ctx, u.Decision.Test) },
		func() error { return u.settleRollouts(ctx) },
		func() error { return u.unmountPruned(ctx) },
	)
}

// inOrder takes steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (u *update) runStage(ctx context.Context, stage plan.Stage, whenApplied func(context.Context) error) error {
	err := u.executor.rollout.Run(ctx, stage, whenApplied)
	if err == nil {
		u.steps = append(u.steps, u.executor.rollout.CriticalPath(stage)...)
	}
	return err
}

// proceeds reports whether the attempt is open, and no child so far has been left out of the update.
func (u *update) proceeds() bool { return u.isOpen() && len(u.executor.leftOut()) == 0 }

func (u *update) round() string {
	return record.Round(u.Decision.Revision, u.Decision.Life, u.Observed.Salt)
}

// outlastHooks lets the pre hooks of an earlier revision end, so that a migration is neither cut short nor overtaken.
func (u *update) outlastHooks(ctx context.Context) error {
	for _, live := range u.Live.Running {
		if u.isOpen() && hooks.Precedes(live) && !strings.HasPrefix(live.Annotation(object.HookRun), u.round()+"/") {
			if err := u.hookRunner().Outlast(ctx, live); err != nil {
				return err
			}
		}
	}
	return nil
}

// runHooks runs an event, which may be "".
func (u *update) runHooks(ctx context.Context, event render.Event) error {
	if event != "" && event == u.Decision.Post {
		u.executor.postHooksDue.Store(false)
	}
	if event == "" || !u.proceeds() {
		return nil
	}
	start := time.Now()
	u.event.Store(&event)
	err := u.hookRunner().Run(ctx, event)
	if err == nil {
		u.event.Store(nil)
	}
	u.steps = append(u.steps, rollout.Step{What: fmt.Sprintf("%s hooks", event), Start: start, End: time.Now()})
	return err
}

func (u *update) hookRunner() *hooks.Runner {
	return &hooks.Runner{
		Client: u.Cluster.Client, Owner: u.Observed.Release, Hooks: u.hooks, Settings: u.In.Hooks, Timeout: u.In.Timeout(), Waiter: u.newWaiter(),
		Ordinary: u.Loaded.Index, Log: u.Log, Edit: u.Cluster.Store.EditJournal(u.round()),
		Before: func(ctx context.Context, hook *hooks.Hook) error {
			return cmp.Or(u.executor.awaitHookNeeds(ctx, hook), u.checkClaim(ctx))
		},
		Inherited: u.Checked.Operations.Where(func(op *operation.Operation) bool {
			return op.Action == operation.Release && op.Reason == apply.IsAHook && op.IsOurs()
		}),
	}
}

// unmountPruned deletes the finished hooks that would keep a claim from being pruned.
func (u *update) unmountPruned(ctx context.Context) error {
	claims := u.Checked.Operations.Where(func(op *operation.Operation) bool { return op.Action == operation.Delete && op.Is(object.PVC) })
	if claims == nil || u.Observed.Record == nil || !u.proceeds() {
		return nil
	}
	return u.hookRunner().Unmount(ctx, u.Observed.Record.Hooks.Left, func(claim object.ID) bool { return slices.Contains(claims, claim) })
}

// close ends a run that met no error.
func (u *update) close(ctx context.Context) error {
	if !u.isOpen() {
		_, err := u.Backend.Record(ctx, u.Live.Inventory)
		return cmp.Or(err, u.markFinishedAgain(ctx))
	}
	inv, leftOut := u.executor.inventory(), text.List(u.executor.leftOut())
	if leftOut == "" {
		u.Checked.Operations.Finish(inv)
	}
	recorded, err := u.Backend.Record(ctx, inv)
	switch {
	case err != nil:
		return u.fail(ctx, err)
	case leftOut != "" || !recorded:
		u.Log.Warn(fmt.Sprintf("revision %d stays unfinished until an update includes %s", u.Decision.Revision, cmp.Or(leftOut, "the chart's Objects resource")))
		return u.stop(ctx, "Some objects were left out of the update")
	}
	// Ctrl-C at this moment must not leave the revision pending, which locks Helm out.
	if err := u.finish(context.WithoutCancel(ctx), inv); err != nil {
		return err
	}
	if err := u.checkEnginesDeletions(ctx); err != nil {
		return err
	}
	// A stack that has no Prune part yet cannot leave the pruning to that part's delete.
	u.finished.Store(&inv)
	if u.Observed.Stack.Prune == nil {
		return u.Prune(ctx)
	}
	return nil
}

// checkEnginesDeletions looks once more at what the engine is about to delete by its name. Only an error keeps it from that.
func (u *update) checkEnginesDeletions(ctx context.Context) error {
	_, ids := u.pruning()
	for _, id := range ids {
		live, err := u.Cluster.Client.GetMetadata(ctx, id)
		if err != nil {
			return fmt.Errorf("look at %s before it is deleted: %w", id, err)
		} else if live == nil || live.Terminating() {
			continue
		}
		if reason := u.Checked.Operations.Find(id).Deletion.Spares(live); reason != "" {
			return fmt.Errorf("%s was to be deleted, and has changed during this update: %s. The revision is deployed; run the update again, "+
				"which leaves that object alone", id, reason)
		}
	}
	return nil
}

// Prune implements part.Run.
func (u *update) Prune(ctx context.Context) error {
	inv, early := u.finished.Swap(nil), u.Observed.Stack.Prune == nil
	ops, deleted := u.pruning()
	if inv == nil || ops == nil && deleted == nil {
		return nil
	}
	if err := u.checkClaim(ctx); errors.Is(err, record.ErrOvertaken) && deleted != nil && !early {
		return fmt.Errorf("%w. Pulumi has deleted %s meanwhile: repeat the other command if its revision has that", err, text.List(deleted))
	} else if err != nil || ops == nil {
		return err
	}
	ops = slices.DeleteFunc(ops, func(op *operation.Operation) bool {
		// A later chart may still take what has left this one.
		if early && op.DataLoss {
			u.Log.Warn(fmt.Sprintf("%s is deleted by the next update", op.ID))
		}
		return early && op.DataLoss
	})
	err := u.pruner(*inv).Run(ctx, ops)
	return cmp.Or(err, u.save(ctx, *inv, func(*record.Record) {}))
}

func (r Work) pruner(inv inventory.Inventory) prune.Pruner {
	return prune.Pruner{Client: r.Cluster.Client, Release: r.Observed.Release, Inventory: inv, Timeout: r.In.Timeout(), Log: r.Log}
}

// stop ends an attempt that has not finished, and stores how far its objects have come.
func (u *update) stop(ctx context.Context, description string) error {
	if err := u.conclude(ctx, record.Failed, description); err != nil {
		return err
	}
	provider, wasFinished := u.Backend.Provider(ctx), u.Observed.Record != nil && u.Observed.Record.Finished
	return u.save(ctx, u.executor.inventory(), func(rec *record.Record) {
		rec.Provider = cmp.Or(rec.Provider, provider)
		for _, op := range u.Checked.Operations.Wanted {
			r := u.executor.at(op.Wanted.Node)
			// A Job that was not awaited has had its run all the same.
			hasRun := r.ready.Load() || !r.LeftOut && (!op.Wanted.Node.Awaited || r.SkipAwait || !r.changed && wasFinished)
			if r.done.Load() && op.Is(object.Job) && (hasRun || r.changed) {
				noteJob(rec, op.ID, hasRun)
			}
		}
	})
}
