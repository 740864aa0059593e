package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// attempt writes a run into the release's record: open, and then finish, or the update's stop. The record says beforehand
// what the attempt may touch, and says "finished" only of one that has.
type attempt struct {
	parts

	// The Release's step sets these, in a goroutine of its own; in a preview, only opened. revision is nil unless Helm's is to be written.
	opened, unrecorded, hasFallback atomic.Bool
	revision                        atomic.Pointer[record.Content]

	// claim is the last answer of checkClaim.
	claim struct {
		sync.Mutex
		asked time.Time
		err   error
	}

	// marked says that markUnfinished has changed the record.
	marked atomic.Bool
}

func (a *attempt) IsOpen() bool { return a.isOpen() }

func (a *attempt) isOpen() bool      { return a.opened.Load() }
func (a *attempt) hasRevision() bool { return a.revision.Load() != nil }

func (a *attempt) edit(ctx context.Context, change func(*record.Record)) error {
	_, err := a.Cluster.Store.Edit(ctx, false, change)
	return err
}

// save stores an inventory, and with it another change to the record.
func (a *attempt) save(ctx context.Context, inv inventory.Inventory, change func(*record.Record)) error {
	nameInventory, err := a.Cluster.Store.SaveInventory(ctx, inv, a.Observed.Salt)
	if err != nil {
		return err
	}
	rec, err := a.Cluster.Store.Edit(ctx, false, func(rec *record.Record) {
		nameInventory(rec)
		change(rec)
	})
	if err != nil {
		return err
	}
	return a.Cluster.Store.DropUnused(ctx, rec)
}

// saveParts writes what the record is about to name, and returns the change that names it.
func (a *attempt) saveParts(ctx context.Context) (func(*record.Record), error) {
	store, salt := a.Cluster.Store, a.Observed.Salt
	var ref record.Ref
	var archive record.Archive
	var recipe *record.Recipe
	var nameWayBack, nameInventory func(*record.Record)
	var writes safely.Group
	writes.Go(func() (err error) {
		if archive, err = store.SaveArchive(ctx, a.Loaded.Archive, a.Loaded.Origin, a.Observed.Record); err != nil {
			return err
		}
		stored, err := a.finalRender(archive)
		recipe = cmp.Or(stored.Recipe, &record.Recipe{})
		if err == nil {
			ref, err = store.SaveRender(ctx, stored, salt)
		}
		return err
	})
	writes.Go(func() (err error) {
		// The way back is worked out from the generated values as they were.
		if nameWayBack, err = a.saveWayBack(ctx); err != nil {
			return err
		}
		return store.SaveGenerated(ctx, a.Loaded.Memory)
	})
	writes.Go(func() (err error) {
		nameInventory, err = store.SaveInventory(ctx, a.Checked.Operations.Inventory(nil), salt)
		return err
	})
	err := writes.Wait()
	return func(rec *record.Record) {
		nameWayBack(rec)
		nameInventory(rec)
		rec.Render, rec.RenderParts, rec.Archive, rec.RecipeChart = ref.Name, ref.Parts, archive, recipe.Chart.Name
	}, err
}

// open begins the attempt. The inventory and the render are written first and Helm's revision last, so that an
// interruption at any point leaves a record from which the next run can go on.
func (a *attempt) open(ctx context.Context, step part.Step) error {
	if err := a.checkUnchanged(ctx); err != nil {
		return err
	}
	nameParts, err := a.saveParts(ctx)
	if err != nil {
		return err
	}
	var rival error
	rec, err := a.Cluster.Store.Edit(ctx, true, func(rec *record.Record) {
		rival = nil
		if rec.Attempt != cmp.Or(a.Observed.Record, &record.Record{}).Attempt {
			rival = a.overtakenBy(rec)
			return
		}
		a.setToken(rec, step)
		nameParts(rec)
		a.begin(rec)
	})
	if err := cmp.Or(err, rival); err != nil {
		return err
	}
	a.Cluster.Store.Claim(rec.Attempt)
	a.hasFallback.Store(rec.Fallback != nil)
	a.opened.Store(true)
	if rec.Closed {
		return nil
	}
	revision, err := a.newRevision(rec)
	if err != nil {
		return err
	}
	status, description := record.PendingUpgrade, "Preparing upgrade"
	if a.Decision.Install {
		status, description = record.PendingInstall, "Initial install underway"
	} else if a.In.RollbackTo > 0 {
		status, description = record.PendingRollback, fmt.Sprint("Rollback to ", a.In.RollbackTo)
	}
	a.revision.Store(revision)
	err = a.writeRevision(status, description)
	if errors.Is(err, record.ErrOvertaken) {
		a.revision.Store(nil)
	}
	return err
}

func (a *attempt) setToken(rec *record.Record, step part.Step) {
	rec.ReleaseToken, rec.Unrecorded = step.Token, step.Old == nil
	a.unrecorded.Store(rec.Unrecorded)
}

// confirm notes that the state has the Release's token. From here on, a stack without it is another stack.
func (a *attempt) confirm(ctx context.Context) error {
	if !a.unrecorded.Load() {
		return nil
	}
	return a.edit(ctx, func(rec *record.Record) { rec.Unrecorded = false })
}

func (a *attempt) begin(rec *record.Record) {
	d := a.Decision
	rec.Owner, rec.Salt, rec.Life, rec.Attempt, rec.Finished = a.Observed.Chart, a.Observed.Salt, d.Life, d.Attempt, false
	rec.CRDChildren, rec.Sharers = a.Findings.CRDChildren, a.Findings.Sharers
	rec.External, rec.RollbackTo, rec.Hooks.Failures = nil, a.In.RollbackTo, nil
	for _, node := range a.Checked.Plan.External {
		rec.External = append(rec.External, node.ID)
	}
	if a.Observed.Author() != observe.Chartwave {
		rec.Completed = nil
	}
	for _, id := range a.Checked.Operations.Where(func(op *operation.Operation) bool { return op.Expired }) {
		noteJob(rec, id, true)
	}
	rec.Outcome = a.Loaded.Wanted.Outcome
	if !d.New {
		return
	}
	rec.Revision, rec.Install, rec.Installed, rec.Quiet, rec.Closed = d.Revision, d.Install, !d.Install, d.Quiet, false
	rec.Fingerprint, rec.Inputs = a.Loaded.Wanted.Fingerprint, a.Loaded.Wanted.Inputs
	rec.Explain(a.Log.Clean(d.Headline()))
	if rec.FirstDeployed.IsZero() {
		rec.FirstDeployed = time.Now()
	}
	if a.Observed.Helms != nil {
		a.adopt(rec, a.Observed.Helms)
	}
}

func (a *attempt) adopt(rec *record.Record, theirs *record.Content) {
	rec.FirstDeployed = theirs.FirstDeployed
	// Helm leaves its hook objects behind for ever; from here on they go with the release.
	left, _ := render.ParseHooks(theirs.Hooks)
	for _, hook := range left {
		if namespaced, err := a.Cluster.Client.Namespaced(hook.Body.GVK()); err == nil && hook.Name != "" {
			if namespaced {
				hook.Namespace = cmp.Or(hook.Namespace, a.Observed.Release.Namespace)
			}
			rec.Hooks.Leave(hooks.Leftover{ID: hook.ID})
		}
	}
}

func noteJob(rec *record.Record, id object.ID, completed bool) {
	rec.Completed = slices.DeleteFunc(rec.Completed, func(other object.ID) bool { return other == id })
	if completed {
		rec.Completed = append(rec.Completed, id)
	}
}

// finish ends an attempt in which every child has come to carry the render, and is ready.
func (a *attempt) finish(ctx context.Context, inv inventory.Inventory) error {
	if err := a.Cluster.Store.CheckClaim(ctx, a.Observed.History); err != nil {
		return errors.Join(err, a.conclude(ctx, record.Failed, "Failed: "+err.Error()))
	}
	description := "Upgrade complete"
	switch {
	case a.Decision.Quiet:
		description = "Taken over by chartwave"
	case a.In.RollbackTo > 0:
		description = fmt.Sprint("Rollback to ", a.In.RollbackTo)
	case a.Decision.Install:
		description = "Install complete"
	}
	if err := a.amendRevision(inv); err != nil {
		return err
	}
	if err := a.conclude(ctx, record.Deployed, cmp.Or(a.In.Description, description)); err != nil {
		return err
	}
	provider := a.Backend.Provider(ctx)
	return a.save(ctx, inv, func(rec *record.Record) {
		rec.Finished, rec.Closed, rec.Installed, rec.Layout, rec.Provider = true, true, true, a.Loaded.Wanted.Layout, provider
		rec.Fallback, rec.Completed = nil, nil
		delete(rec.Snapshots, rec.Revision)
	})
}

// markUnfinished is for a wait outside an attempt: a transform, a refresh or --target has changed the object. Should the
// wait fail, the next run must resume it.
func (a *attempt) markUnfinished(ctx context.Context) error {
	if a.isOpen() || a.Observed.Record == nil || !a.Observed.Record.Finished {
		return nil
	}
	a.marked.Store(true)
	return a.edit(ctx, func(rec *record.Record) { rec.Finished = false })
}

// markFinishedAgain follows markUnfinished once all waits are over.
func (a *attempt) markFinishedAgain(ctx context.Context) error {
	if !a.marked.Load() {
		return nil
	}
	return a.edit(ctx, func(rec *record.Record) { rec.Finished = true })
}

// checkUnchanged refuses to begin on a release that has got another revision since it was observed.
func (a *attempt) checkUnchanged(ctx context.Context) error {
	history, err := a.Cluster.Store.History(ctx)
	if err != nil || history.Latest().Number == a.Observed.History.Latest().Number {
		return err
	}
	rec, _ := a.Cluster.Store.Record(ctx) // it is a refusal all the same
	return a.overtakenBy(rec)
}

// overtakenBy is the refusal for a record that is no longer as it was observed. If there was none, another chart has begun to install the release.
func (a *attempt) overtakenBy(rec *record.Record) error {
	if rec != nil && a.Observed.Record == nil {
		return errors.New(decide.OwnedBy(a.Observed.Release, rec.Owner, a.Observed.Chart))
	}
	return record.Overtaken(a.Observed.Release)
}

// claimAge is how long an answer of checkClaim serves, so that a burst of writes asks once.
const claimAge = 100 * time.Millisecond

// checkClaim comes before each write. It fails once someone else has begun to change the release: Helm, another run of the stack, or another stack.
func (a *attempt) checkClaim(ctx context.Context) error {
	a.claim.Lock()
	defer a.claim.Unlock()
	if a.isOpen() && (a.claim.err != nil || time.Since(a.claim.asked) > claimAge) {
		a.claim.err, a.claim.asked = a.Cluster.Store.CheckClaim(ctx, a.Observed.History), time.Now()
	}
	return a.claim.err
}
