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
	// provider is as in the book.
	provider string
}

func (a *attempt) isOpen() bool      { return a.opened.Load() }
func (a *attempt) hasRevision() bool { return a.revision.Load() != nil }

func (a *attempt) edit(ctx context.Context, change func(*record.Book)) error {
	_, err := a.Seen.Store.Edit(ctx, false, change)
	return err
}

// open begins the attempt. The render is written first and Helm's revision last, so that an interruption at any
// point leaves a record from which the next run can go on.
func (a *attempt) open(ctx context.Context, step part.Step) error {
	name, parts, err := a.Seen.Store.SaveRender(ctx, a.Loaded.Stored, a.Seen.Salt)
	if err != nil {
		return err
	}
	archive, err := a.Seen.Store.SaveArchive(ctx, a.Loaded.Archive, a.Loaded.Origin, a.Seen.Book)
	if err != nil {
		return err
	}
	fallback, err := a.saveFallback(ctx)
	if err != nil {
		return err
	}
	rival := ""
	book, err := a.Seen.Store.Edit(ctx, true, func(book *record.Book) {
		// Another chart has begun to install the same release since this one looked.
		if rival = book.Owner; a.Seen.Book == nil && rival != "" {
			return
		}
		rival = ""
		a.setToken(book, step)
		book.Render, book.RenderParts, book.Archive = name, parts, archive
		if a.Seen.Keeper() != lifecycle.Chartwave || fallback != nil {
			book.Fallback, book.Rollback = fallback, nil
		}
		a.begin(book)
	})
	if err != nil {
		return err
	}
	if rival != "" {
		return errors.New(lifecycle.ClaimedBy(a.Seen.Release, rival, a.Seen.Chart))
	}
	a.hasFallback.Store(book.Fallback != nil)
	a.opened.Store(true)
	if book.Closed {
		return nil
	}
	a.revision.Store(a.newRevision(book))
	if a.Decision.Install {
		return a.writeRevision(helmrelease.StatusPendingInstall, "Initial install underway")
	}
	return a.writeRevision(helmrelease.StatusPendingUpgrade, "Preparing upgrade")
}

// saveFallback stores the way back from an upgrade, unless the book has it. The option may be turned on after a failure.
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
	fallback, snapshot := rollback.NewFallback(a.Seen, a.Loaded, found)
	if fallback == nil {
		return nil, nil
	}
	return fallback, a.Seen.Store.SaveSnapshot(ctx, snapshot, a.Seen.Salt, fallback)
}

func (a *attempt) setToken(book *record.Book, step part.Step) {
	book.ReleaseToken, book.Unrecorded = step.Token, step.Old == nil
	a.unrecorded.Store(book.Unrecorded)
}

// keepToken is the Release's step in a run that makes no attempt.
func (a *attempt) keepToken(ctx context.Context, step part.Step) error {
	return a.edit(ctx, func(book *record.Book) { a.setToken(book, step) })
}

// confirm notes that the state has the Release's token. From here on, a stack without it is another stack.
func (a *attempt) confirm(ctx context.Context) error {
	if !a.unrecorded.Load() {
		return nil
	}
	return a.edit(ctx, func(book *record.Book) { book.Unrecorded = false })
}

func (a *attempt) begin(book *record.Book) {
	d, checked := a.Decision, a.Checked
	book.Owner, book.Salt, book.Life, book.Attempt, book.Finished = a.Seen.Chart, a.Seen.Salt, d.Life, d.Attempt, false
	book.Creating, book.Retained, book.CRDChildren, book.Sharers = checked.Creating, checked.Retained, checked.CRDChildren, checked.Sharers
	if a.Seen.Keeper() != lifecycle.Chartwave {
		book.Completed = nil
	}
	if holder := a.Seen.Stack.Holder; holder != nil && (a.In.Compact || a.Seen.Book == nil) {
		book.ObjectsToken = holder.State.Token
	}
	for _, id := range a.Live.Expired {
		noteJob(book, id, true)
	}
	if !d.New {
		return
	}
	book.Revision, book.Install, book.Installed, book.Quiet, book.Closed = d.Revision, d.Install, !d.Install, d.Quiet, false
	book.Fingerprint, book.Inputs, book.Outcome = a.Loaded.Wanted.Fingerprint, a.Loaded.Wanted.Inputs, a.Loaded.Wanted.Outcome
	if book.FirstDeployed.IsZero() {
		book.FirstDeployed = time.Now()
	}
	if a.Seen.Helms != nil {
		a.adopt(book, a.Seen.Helms)
	}
}

func (a *attempt) adopt(book *record.Book, theirs *helmrelease.Release) {
	book.FirstDeployed = theirs.Info.FirstDeployed.Time
	// Helm leaves its hook objects behind for ever; from here on they go with the release.
	left, _ := render.ParseHooks(theirs.Hooks)
	for _, hook := range left {
		if namespaced, err := a.Seen.Client.Namespaced(hook.Body.GVK()); err == nil && hook.Name != "" {
			if namespaced {
				hook.Namespace = cmp.Or(hook.Namespace, a.Seen.Release.Namespace)
			}
			book.Hooks.Leave(hooks.Leftover{ID: hook.ID})
		}
	}
}

func noteJob(book *record.Book, id object.ID, completed bool) {
	if book.Completed = slices.DeleteFunc(book.Completed, func(other object.ID) bool { return other == id }); completed {
		book.Completed = append(book.Completed, id)
	}
}

func (a *attempt) newRevision(book *record.Book) *helmrelease.Release {
	revision := &helmrelease.Release{
		Name: a.Seen.Release.Name, Namespace: a.Seen.Release.Namespace, Version: a.Decision.Revision,
		Chart: a.Loaded.Chart.Helm, Config: a.In.Values, Manifest: a.Loaded.Manifest, Labels: a.In.Labels,
		Info: &helmrelease.Info{FirstDeployed: helmtime.Time{Time: book.FirstDeployed}, LastDeployed: helmtime.Now(), Notes: a.Loaded.Result.Output.Notes},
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
	warning, err := a.Seen.Store.PutRevision(revision)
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
	return a.Seen.Store.Retire(ctx, a.Decision.Revision, a.In.MaxHistory, status == helmrelease.StatusDeployed)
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
	if !a.hasRevision() && a.Seen.Book != nil && a.Seen.Book.Layout != a.Loaded.Wanted.Layout {
		if err := a.Seen.Store.Relabel(a.Decision.Revision, a.In.Labels, a.In.Description); err != nil {
			return err
		}
	}
	book, err := a.Seen.Store.Edit(ctx, false, func(book *record.Book) {
		book.Finished, book.Closed, book.Installed, book.Layout, book.Provider = true, true, true, a.Loaded.Wanted.Layout, p.provider
		book.Fallback, book.Completed, book.Creating, book.Retained = nil, nil, nil, slices.Clone(a.Checked.Retained)
		if !a.In.Compact {
			book.ObjectsToken = ""
		}
		for _, held := range a.Checked.Held {
			book.Retained = append(book.Retained, held.ID)
		}
	})
	if err != nil || a.Seen.Book == nil {
		return err
	}
	return a.Seen.Store.DropRendersBut(ctx, book.Render, book.Archive.Name)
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
	return a.edit(ctx, func(book *record.Book) {
		book.Provider = cmp.Or(book.Provider, p.provider)
		book.Creating = slices.DeleteFunc(book.Creating, func(id object.ID) bool { return p.tracked[id] })
		for _, id := range object.SortedIDs(p.jobs) {
			noteJob(book, id, p.jobs[id])
		}
	})
}

// beginAside is for a wait outside an attempt: a transform, a refresh or --target has changed the object. Should the
// wait fail, the next run must resume it.
func (a *attempt) beginAside(ctx context.Context) error {
	if a.isOpen() || a.Seen.Book == nil || !a.Seen.Book.Finished {
		return nil
	}
	a.aside.Do(func() {
		a.wentAside, a.asideErr = true, a.edit(ctx, func(book *record.Book) { book.Finished = false })
	})
	return a.asideErr
}

// endAside follows beginAside once all waits are over.
func (a *attempt) endAside(ctx context.Context) error {
	if !a.wentAside {
		return nil
	}
	return a.edit(ctx, func(book *record.Book) { book.Finished = true })
}
