package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// update is the mode that changes the cluster. Construct also runs in a targeted update, a refresh and a destroy,
// and cannot tell. So hooks run, and objects are written from here, only once the Release's step has opened the
// attempt.
type update struct {
	*children
	attempt *attempt
	hooks   []*hooks.Hook
	rollout *rollout.Rollout
	waiter  *await.Waiter
	timing  timing

	// postHooksRun says that a pod's trouble may be the want of what a hook is about to make.
	postHooksRun atomic.Bool
	// event is the hook event that has begun and not succeeded, if any.
	event atomic.Pointer[helmrelease.HookEvent]
	// awaited says that this run has waited for an object.
	awaited atomic.Bool
	// crdsWritten has the names of the CRDs that a Crd's step has dealt with.
	crdsWritten sync.Map
	// owed is the Release's step, if that has found a rollback to finish. brake is nil unless one may follow.
	owed  atomic.Pointer[part.Step]
	brake *brake
	// recorded says that the state has the members as they are. statuses paces their status lines.
	recorded bool
	statuses *rate.Limiter
}

func newUpdate(r Request) *update {
	u := &update{children: newChildren(r), hooks: hooks.Copy(r.Loaded.Hooks)}
	u.statuses = rate.NewLimiter(1, statusBurst)
	u.attempt = &attempt{Request: r, hooks: u.hooks}
	u.waiter = u.newWaiter()
	u.waiter.Lenient = u.postHooksRun.Load
	u.rollout = u.newRollout(u, u)
	u.rollout.Slots, u.rollout.Claims = u.slots(r.Shared.serial), u.claims()
	return u
}

func (u *update) newWaiter() *await.Waiter {
	return &await.Waiter{Client: u.Observed.Client, Watches: u.Observed.Watches, Stuck: u.In.Stuck(), Warn: u.Log.Warn, Expects: u.expects}
}

func (u *update) Deploy(ctx context.Context) (map[string]any, error) {
	if err := safely.Call(func() error { return u.phases(ctx) }); err != nil {
		return nil, u.releaseBrake(u.fail(ctx, err))
	}
	if err := u.recordMembers(ctx, u.proceeds()); err != nil {
		return nil, u.releaseBrake(u.fail(ctx, err))
	}
	if err := u.close(ctx); err != nil {
		return nil, err
	}
	if u.awaited.Load() || u.attempt.hasRevision() {
		u.timing.summarize(u.Log, u.Decision.Revision, u.Started, u.Rehearsal.Took)
	}
	if err := u.registerClosing(ctx); err != nil {
		return nil, err
	}
	outputs := u.plannedOutputs()
	addresses, err := u.addresses()
	outputs["notes"], outputs["allCurrent"], outputs["addresses"] = u.notes(), u.allCurrent(), addresses
	return outputs, err
}

// phases goes through a release's phases in order.
func (u *update) phases(ctx context.Context) error {
	if err := u.open(ctx); err != nil {
		return err
	}
	u.engageBrake()
	u.timing.add(u.rollout.CriticalPath(plan.HomeStage)...)
	if err := u.attempt.confirm(ctx); err != nil {
		return err
	}
	if err := u.outlastHooks(ctx); err != nil {
		return err
	}
	if err := u.runStage(ctx, plan.CRDStage, nil); err != nil {
		return err
	}
	if err := u.runHooks(ctx, u.Decision.Pre); err != nil {
		return err
	}
	// As with a plain `helm install`, post hooks do not wait for readiness: some charts' pods wait for them.
	late, whenApplied := u.Decision.Post, (func(context.Context) error)(nil)
	if !u.In.Hooks.AfterReady {
		late, whenApplied = "", func(ctx context.Context) error {
			u.postHooksRun.Store(u.Decision.Post != "")
			defer u.postHooksRun.Store(false)
			return u.runHooks(ctx, u.Decision.Post)
		}
	}
	if err := u.runStage(ctx, plan.MainStage, whenApplied); err != nil {
		return err
	}
	for _, event := range []helmrelease.HookEvent{late, u.Decision.Test} {
		if err := u.runHooks(ctx, event); err != nil {
			return err
		}
	}
	return u.prune(ctx)
}

func (u *update) runStage(ctx context.Context, stage plan.Stage, whenApplied func(context.Context) error) error {
	err := u.rollout.Run(ctx, stage, whenApplied)
	if err == nil {
		u.timing.add(u.rollout.CriticalPath(stage)...)
	}
	return err
}

// proceeds reports whether the attempt is open, and no child so far has been left out of the update.
func (u *update) proceeds() bool { return u.attempt.isOpen() && len(u.behind()) == 0 }

// outlastHooks lets the pre hooks of an earlier revision end, so that a migration is neither cut short nor overtaken.
func (u *update) outlastHooks(ctx context.Context) error {
	round := record.Round(u.Decision.Revision, u.Decision.Life, u.Observed.Salt)
	for _, live := range u.Live.Running {
		if u.attempt.isOpen() && hooks.Precedes(live) && !strings.HasPrefix(live.Annotation(object.HookRun), round+"/") {
			if err := u.hookRunner().Outlast(ctx, live); err != nil {
				return err
			}
		}
	}
	return nil
}

// runHooks runs an event, which may be "".
func (u *update) runHooks(ctx context.Context, event helmrelease.HookEvent) error {
	if event == "" || !u.proceeds() {
		return nil
	}
	start := time.Now()
	u.event.Store(&event)
	err := u.hookRunner().Run(ctx, event)
	if err == nil {
		u.event.Store(nil)
	}
	u.timing.add(rollout.Step{What: fmt.Sprintf("%s hooks", event), Start: start, End: time.Now()})
	return err
}

func (u *update) hookRunner() *hooks.Runner {
	return &hooks.Runner{
		Client: u.Observed.Client, Owner: u.Observed.Release, Hooks: u.hooks, Settings: u.In.Hooks, Timeout: u.In.Timeout(), Waiter: u.newWaiter(),
		Ordinary: u.Loaded.Index, Inherited: u.Checked.Inherited, Log: u.Log, Before: u.awaitHookNeeds,
		Edit: u.Observed.Store.EditJournal(record.Round(u.Decision.Revision, u.Decision.Life, u.Observed.Salt)),
	}
}

// prune deletes the strays, lets go of the claims that are about to be pruned, and prunes what the engine will not.
func (u *update) prune(ctx context.Context) error {
	if !u.proceeds() {
		return nil
	}
	for _, stray := range u.Checked.Strays {
		if err := u.Observed.Client.Delete(ctx, stray.ID, stray.Body.UID(), u.In.Timeout()); err != nil {
			return err
		}
	}
	claims := map[object.ID]bool{}
	for _, id := range u.Checked.Pruned {
		if id.Is(object.PVC) {
			claims[id] = true
		}
	}
	if len(claims) > 0 && u.Observed.Record != nil {
		if err := u.hookRunner().Unmount(ctx, u.Observed.Record.Hooks.Left, func(claim object.ID) bool { return claims[claim] }); err != nil {
			return err
		}
	}
	return u.pruneMembers(ctx)
}

// close ends a run that met no error.
func (u *update) close(ctx context.Context) error {
	if !u.attempt.isOpen() {
		return u.attempt.endAside(ctx)
	}
	if behind := u.behind(); len(behind) > 0 {
		return u.attempt.leaveOpen(ctx, text.List(behind), u.progress(ctx))
	}
	if u.In.Compact && !u.recorded {
		return u.attempt.leaveOpen(ctx, "the chart's Objects resource", u.progress(ctx))
	}
	return u.attempt.finish(ctx, u.progress(ctx))
}

// Farewell is how long a failed or interrupted update has to say so in the record.
const Farewell = 10 * time.Second

// fail marks the revision failed, since a pending one locks Helm out, and adds to cause what was left undone.
func (u *update) fail(ctx context.Context, cause error) error {
	if u.owed.Load() != nil {
		return cause
	}
	if !u.attempt.isOpen() {
		return errors.Join(cause, u.leftUndone())
	}
	if ctx.Err() != nil || errors.Is(cause, engine.ErrEnded) {
		return u.stopShort(ctx, cause)
	}
	running := ctx
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Farewell)
	defer cancel()
	// The engine would show a failure of this step in place of the cause. Without it, the record names what the state has missed.
	if _, err := u.Observed.Store.Record(ctx); u.In.Compact && err == nil {
		_ = u.recordMembers(ctx, false)
	}
	err := u.attempt.fail(ctx, u.Log.Clean(cause.Error()), u.progress(ctx))
	if u.mayRollBack() && err == nil {
		return u.retreat(running, cause)
	}
	// A destroy of this failed install needs an Uninstall too. The engine refuses it if it is already ending.
	// Its step writes to the record as well, and the engine would show that failure in place of the cause.
	if u.Decision.Install && err == nil {
		_ = u.registerUninstall(ctx)
	}
	return errors.Join(cause, u.leftUndone(), err)
}

// stopShort ends an attempt that the engine has called off. The engine shows no error of ours by now, but a warning.
func (u *update) stopShort(ctx context.Context, cause error) error {
	why := u.Shared.whyEnded(ctx, cause)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Farewell)
	defer cancel()
	u.Log.Warn(u.whereStopped(why))
	return errors.Join(errors.New(why), u.attempt.stop(ctx, "Stopped: "+u.Log.Clean(why), u.progress(ctx)))
}

// progress sums up how far the children have come.
func (u *update) progress(ctx context.Context) progress {
	p := progress{tracked: map[object.ID]bool{}, jobs: map[object.ID]bool{}}
	var first engine.URN
	for _, node := range u.Checked.Plan.Objects() {
		placed := u.at(node)
		if placed.id == "" {
			continue
		}
		child := u.Checked.Child(node)
		if p.tracked[node.ID] = u.recorded || !child.Direct && !child.HandsOver; !child.UpsertProvider {
			first = cmp.Or(first, placed.urn)
		}
		// A Job that was not awaited has had its run all the same.
		settled := !placed.behind && (!node.Awaited || placed.skipAwait || !placed.changed && u.Observed.Record != nil && u.Observed.Record.Finished)
		if node.Is(object.Job) && (placed.completed || settled || placed.changed) {
			p.jobs[node.ID] = placed.completed || settled
		}
	}
	if connection := u.Observed.Kube.Connection(); connection.Kubeconfig != "" || connection.Identifier != "" {
		if p.provider = u.Observed.Kube.Ref; p.provider == "" && first != "" {
			p.provider, _ = u.Engine.Declared(ctx, first)
		}
	}
	return p
}

func (u *update) Wants(id object.ID) bool { return u.attempt.isOpen() && u.Loaded.Index[id] != nil }
