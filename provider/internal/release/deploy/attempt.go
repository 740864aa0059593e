package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/rollback"
)

// attempt writes a run into the release's record: open, and then finish, leaveOpen or fail. The record says beforehand
// what the attempt may touch, and says "finished" only of one that has.
type attempt struct {
	Request
	// hooks note their runs, for Helm's record.
	hooks []*hooks.Hook

	// The Release's step sets these, in a goroutine of its own. revision is nil unless Helm's is to be written.
	opened, unrecorded, hasFallback atomic.Bool
	revision                        atomic.Pointer[helmrelease.Release]

	aside     sync.Once
	wentAside bool
	asideErr  error
}

// progress is how far the children have come.
type progress struct {
	// tracked are the objects that the stack's state has now.
	tracked map[object.ID]bool
	// jobs says, of those that the run has news of, whether they have completed.
	jobs map[object.ID]bool
	// provider is as in the record.
	provider string
}

func (a *attempt) isOpen() bool      { return a.opened.Load() }
func (a *attempt) hasRevision() bool { return a.revision.Load() != nil }

func (a *attempt) edit(ctx context.Context, change func(*record.Record)) error {
	_, err := a.Observed.Store.Edit(ctx, false, change)
	return err
}

// open begins the attempt. The render is written first and Helm's revision last, so that an interruption at any
// point leaves a record from which the next run can go on.
func (a *attempt) open(ctx context.Context, step part.Step) error {
	name, parts, err := a.Observed.Store.SaveRender(ctx, a.Loaded.Stored, a.Observed.Salt)
	if err != nil {
		return err
	}
	archive, err := a.Observed.Store.SaveArchive(ctx, a.Loaded.Archive, a.Loaded.Origin, a.Observed.Record)
	if err != nil {
		return err
	}
	fallback, err := a.saveFallback(ctx)
	if err != nil {
		return err
	}
	rival := ""
	rec, err := a.Observed.Store.Edit(ctx, true, func(rec *record.Record) {
		// Another chart has begun to install the same release since this one looked.
		if rival = rec.Owner; a.Observed.Record == nil && rival != "" {
			return
		}
		rival = ""
		a.setToken(rec, step)
		rec.Render, rec.RenderParts, rec.Archive = name, parts, archive
		if a.Observed.Author() != lifecycle.Chartwave || fallback != nil {
			rec.Fallback, rec.Rollback = fallback, nil
		}
		a.begin(rec)
	})
	if err != nil {
		return err
	}
	if rival != "" {
		return errors.New(lifecycle.OwnedBy(a.Observed.Release, rival, a.Observed.Chart))
	}
	a.hasFallback.Store(rec.Fallback != nil)
	a.opened.Store(true)
	if rec.Closed {
		return nil
	}
	a.revision.Store(a.newRevision(rec))
	if a.Decision.Install {
		return a.writeRevision(helmrelease.StatusPendingInstall, "Initial install underway")
	}
	return a.writeRevision(helmrelease.StatusPendingUpgrade, "Preparing upgrade")
}

// saveFallback stores the way back from an upgrade, unless the record has it. The option may be turned on after a failure.
func (a *attempt) saveFallback(ctx context.Context) (*record.Fallback, error) {
	if !a.Decision.New || a.Decision.Install || a.Decision.Quiet {
		return nil, nil
	}
	var found []object.ID
	for _, node := range a.Checked.Plan.Objects() {
		if a.Checked.Child(node).Found {
			found = append(found, node.ID)
		}
	}
	fallback, snapshot := rollback.NewFallback(a.Observed, a.Loaded, found)
	if fallback == nil {
		return nil, nil
	}
	return fallback, a.Observed.Store.SaveSnapshot(ctx, snapshot, a.Observed.Salt, fallback)
}

func (a *attempt) setToken(rec *record.Record, step part.Step) {
	rec.ReleaseToken, rec.Unrecorded = step.Token, step.Old == nil
	a.unrecorded.Store(rec.Unrecorded)
}

// keepToken is the Release's step in a run that makes no attempt.
func (a *attempt) keepToken(ctx context.Context, step part.Step) error {
	return a.edit(ctx, func(rec *record.Record) { a.setToken(rec, step) })
}

// confirm notes that the state has the Release's token. From here on, a stack without it is another stack.
func (a *attempt) confirm(ctx context.Context) error {
	if !a.unrecorded.Load() {
		return nil
	}
	return a.edit(ctx, func(rec *record.Record) { rec.Unrecorded = false })
}

func (a *attempt) begin(rec *record.Record) {
	d, checked := a.Decision, a.Checked
	rec.Owner, rec.Salt, rec.Life, rec.Attempt, rec.Finished = a.Observed.Chart, a.Observed.Salt, d.Life, d.Attempt, false
	rec.Creating, rec.Retained, rec.CRDChildren, rec.Sharers = checked.Creating, checked.Retained, checked.CRDChildren, checked.Sharers
	if a.Observed.Author() != lifecycle.Chartwave {
		rec.Completed = nil
	}
	if holder := a.Observed.Stack.Holder; holder != nil && (a.In.Compact || a.Observed.Record == nil) {
		rec.ObjectsToken = holder.State.Token
	}
	for _, id := range a.Live.Expired {
		noteJob(rec, id, true)
	}
	if !d.New {
		return
	}
	rec.Revision, rec.Install, rec.Installed, rec.Quiet, rec.Closed = d.Revision, d.Install, !d.Install, d.Quiet, false
	rec.Fingerprint, rec.Inputs, rec.Outcome = a.Loaded.Wanted.Fingerprint, a.Loaded.Wanted.Inputs, a.Loaded.Wanted.Outcome
	if rec.FirstDeployed.IsZero() {
		rec.FirstDeployed = time.Now()
	}
	if a.Observed.Helms != nil {
		a.adopt(rec, a.Observed.Helms)
	}
}

func (a *attempt) adopt(rec *record.Record, theirs *helmrelease.Release) {
	rec.FirstDeployed = theirs.Info.FirstDeployed.Time
	// Helm leaves its hook objects behind for ever; from here on they go with the release.
	left, _ := render.ParseHooks(theirs.Hooks)
	for _, hook := range left {
		if namespaced, err := a.Observed.Client.Namespaced(hook.Body.GVK()); err == nil && hook.Name != "" {
			if namespaced {
				hook.Namespace = cmp.Or(hook.Namespace, a.Observed.Release.Namespace)
			}
			rec.Hooks.Leave(hooks.Leftover{ID: hook.ID})
		}
	}
}

func noteJob(rec *record.Record, id object.ID, completed bool) {
	if rec.Completed = slices.DeleteFunc(rec.Completed, func(other object.ID) bool { return other == id }); completed {
		rec.Completed = append(rec.Completed, id)
	}
}

func (a *attempt) newRevision(rec *record.Record) *helmrelease.Release {
	revision := &helmrelease.Release{
		Name: a.Observed.Release.Name, Namespace: a.Observed.Release.Namespace, Version: a.Decision.Revision,
		Chart: a.Loaded.Chart.Helm, Config: a.In.Values, Manifest: a.Loaded.Manifest, Labels: a.In.Labels,
		Info: &helmrelease.Info{FirstDeployed: helmtime.Time{Time: rec.FirstDeployed}, LastDeployed: helmtime.Now(), Notes: a.Loaded.Result.Output.Notes},
	}
	for _, hook := range a.hooks {
		if !slices.Contains(revision.Hooks, hook.Helm) {
			revision.Hooks = append(revision.Hooks, hook.Helm)
		}
	}
	return revision
}

func (a *attempt) writeRevision(status helmrelease.Status, description string) error {
	revision := a.revision.Load()
	revision.SetStatus(status, description)
	warning, err := a.Observed.Store.PutRevision(revision)
	if warning != "" {
		a.Log.Warn(warning)
	}
	return err
}

// conclude gives Helm's revision its last status, unless an earlier attempt has closed it.
func (a *attempt) conclude(ctx context.Context, status helmrelease.Status, description string) error {
	if !a.hasRevision() {
		return nil
	}
	if err := a.writeRevision(status, description); err != nil {
		return err
	}
	return a.Observed.Store.Retire(ctx, a.Decision.Revision, a.In.MaxHistory, status == helmrelease.StatusDeployed)
}

// finish ends an attempt in which every child has come to carry the render, and is ready.
func (a *attempt) finish(ctx context.Context, p progress) error {
	description := "Upgrade complete"
	if a.Decision.Quiet {
		description = "Taken over by chartwave"
	} else if a.Decision.Install {
		description = "Install complete"
	}
	if err := a.conclude(ctx, helmrelease.StatusDeployed, cmp.Or(a.In.Description, description)); err != nil {
		return err
	}
	if !a.hasRevision() && a.Observed.Record != nil && a.Observed.Record.Layout != a.Loaded.Wanted.Layout {
		if err := a.Observed.Store.Relabel(a.Decision.Revision, a.In.Labels, a.In.Description); err != nil {
			return err
		}
	}
	rec, err := a.Observed.Store.Edit(ctx, false, func(rec *record.Record) {
		rec.Finished, rec.Closed, rec.Installed, rec.Layout, rec.Provider = true, true, true, a.Loaded.Wanted.Layout, p.provider
		rec.Fallback, rec.Completed, rec.Creating, rec.Retained = nil, nil, nil, slices.Clone(a.Checked.Retained)
		if !a.In.Compact {
			rec.ObjectsToken = ""
		}
		for _, held := range a.Checked.Held {
			rec.Retained = append(rec.Retained, held.ID)
		}
	})
	if err != nil || a.Observed.Record == nil {
		return err
	}
	return a.Observed.Store.DropRendersBut(ctx, rec.Render, rec.Archive.Name)
}

// leaveOpen ends an attempt from which children were left out.
func (a *attempt) leaveOpen(ctx context.Context, behind string, p progress) error {
	a.Log.Warn(fmt.Sprintf("revision %d stays unfinished until an update includes %s", a.Decision.Revision, behind))
	return a.stop(ctx, "Some objects were left out of the update", p)
}

// fail ends an attempt that met an error.
func (a *attempt) fail(ctx context.Context, cause string, p progress) error {
	return a.stop(ctx, "Failed: "+text.FirstLine(cause), p)
}

func (a *attempt) stop(ctx context.Context, description string, p progress) error {
	if err := a.conclude(ctx, helmrelease.StatusFailed, description); err != nil {
		return err
	}
	return a.edit(ctx, func(rec *record.Record) {
		rec.Provider = cmp.Or(rec.Provider, p.provider)
		rec.Creating = slices.DeleteFunc(rec.Creating, func(id object.ID) bool { return p.tracked[id] })
		for _, id := range object.SortedIDs(p.jobs) {
			noteJob(rec, id, p.jobs[id])
		}
	})
}

// beginAside is for a wait outside an attempt: a transform, a refresh or --target has changed the object. Should the
// wait fail, the next run must resume it.
func (a *attempt) beginAside(ctx context.Context) error {
	if a.isOpen() || a.Observed.Record == nil || !a.Observed.Record.Finished {
		return nil
	}
	a.aside.Do(func() {
		a.wentAside, a.asideErr = true, a.edit(ctx, func(rec *record.Record) { rec.Finished = false })
	})
	return a.asideErr
}

// endAside follows beginAside once all waits are over.
func (a *attempt) endAside(ctx context.Context) error {
	if !a.wentAside {
		return nil
	}
	return a.edit(ctx, func(rec *record.Record) { rec.Finished = true })
}
