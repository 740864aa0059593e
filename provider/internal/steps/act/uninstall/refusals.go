package uninstall

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This file stops a destroy, before its first deletion, that would not do what its preview has said.

// checkStillOurs refuses to delete a release that Helm has installed under the name of an earlier one of chartwave's. Every revision
// has the time of its release's install.
func (u *uninstaller) checkStillOurs(ctx context.Context) error {
	history, err := u.store.History(ctx)
	if err != nil || !history.Latest().Unmanaged {
		return err
	}
	if u.helms, err = u.store.Revision(history.Latest().Number); err != nil || u.helms.FirstDeployed.Equal(u.rec.FirstDeployed) {
		return err
	}
	return fmt.Errorf("Helm has installed release %s anew, so its objects are no longer this stack's. To forget them, run "+
		"`pulumi state delete --target-dependents %s`, and delete the Secret chartwave.%s", u.Release, text.ShellQuote(u.rec.Owner), u.Release.Name)
}

// checkHelmsHooks refuses if a revision of Helm's has a delete hook, such as a backup, that chartwave's last one lacks.
func (u *uninstaller) checkHelmsHooks() error {
	if u.helms == nil {
		return nil
	}
	theirs, _ := hooks.Thaw(u.helms.Hooks) // Helm has parsed them
	for _, event := range []render.Event{render.PreDelete, render.PostDelete} {
		ours := hooks.Objects(u.runner.Hooks, u.step.Hooks, event)
		for _, hook := range hooks.Objects(theirs, u.step.Hooks, event) {
			if !slices.ContainsFunc(ours, func(o *object.Object) bool { return o.Kind == hook.Kind && o.Name == hook.Name }) {
				return fmt.Errorf("Helm has since given release %s the %s hook %s, which this destroy would not run. "+
					"Run `pulumi up` with `adopt: true` first; or, to do without any hook, set %s=true", u.Release, event, hook.ID, skipHooks)
			}
		}
	}
	return nil
}

// checkStateRetains refuses if the engine would delete an object that the release retains.
func (u *uninstaller) checkStateRetains() error {
	if retained := u.rec.RetainedChildren; retained != "" && retained != u.step.Retained {
		return fmt.Errorf("the stack's state is older than release %s, which has retained objects since that Pulumi would delete. "+
			"Run `pulumi up` first, with the program that retains them", u.Release)
	}
	for _, e := range u.Inventory.Sorted() {
		if e.Retain && e.EngineDeletes == inventory.Maybe {
			return fmt.Errorf("the update that was to retain %s did not finish, so Pulumi would delete it. Run `pulumi up` first", e.ID)
		}
	}
	return nil
}

// checkChildren refuses if the engine, which goes by names, would delete an object that chartwave would spare.
func (u *uninstaller) checkChildren(ctx context.Context) error {
	children := maps.Clone(u.Inventory.Entries)
	maps.DeleteFunc(children, func(_ object.ID, e *inventory.Entry) bool {
		return e.Released || e.EngineDeletes != inventory.Yes && e.EngineDeletes != inventory.Maybe
	})
	ids := object.SortedIDs(children)
	objects := (&observe.Cluster{Client: u.Client}).Again().Look(ctx, ids)
	problems := []error{objects.Unlisted}
	for _, id := range ids {
		live := objects.Get(id)
		// The entry of a child that the engine has deleted stays until the next update.
		if live == nil || live.Terminating() || live.IsHook() || children[id].Dropped && live.UID() != children[id].UID {
			continue
		}
		deletion := operation.Removal(children[id], live, u.Release, 0)
		deletion.AllowsDataLoss = true
		// Helm may have made it anew, in this very release.
		if live.Owner() == u.Release {
			deletion.UID = live.UID()
		}
		if reason := deletion.Spares(live); reason != "" && !u.isRenamedTo(ctx, live.Owner()) {
			problems = append(problems, fmt.Errorf("Pulumi would delete %s, although %s. Exclude it with a rule, and run `pulumi up` first", id, reason))
		}
	}
	return errors.Join(problems...)
}

// isRenamedTo reports whether another release is known to be this chart's too, as when a change of its name has not finished.
func (u *uninstaller) isRenamedTo(ctx context.Context, other object.Owner) bool {
	if other == u.Release || other == (object.Owner{}) {
		return false
	}
	rec, _ := record.NewStore(u.Client, other).Record(ctx)
	return rec != nil && rec.Owner == u.rec.Owner
}

// checkNeedsNoRecord is for a part whose token no record has. It refuses if the record is another's, or if it has been deleted and only
// it could say which data to delete or which hooks to run.
func (u *uninstaller) checkNeedsNoRecord(ctx context.Context) error {
	switch {
	// `up --replace`, or a new name for the chart, deletes the part whose place another has taken.
	case u.rec != nil && slices.Contains(u.step.Declared, engine.URN(u.rec.Owner)):
		return nil
	case u.rec != nil:
		return fmt.Errorf("release %s has been installed anew, by %s, so its objects are no longer this state's. To forget them, run "+
			"`pulumi state delete --target-dependents %s`", u.Release, u.rec.Owner, text.ShellQuote(string(u.step.Owner)))
	}
	history, err := u.store.History(ctx)
	if len(history) == 0 {
		return err
	}
	way := "Run `pulumi up` with `adopt: true` first. Or run `helm uninstall`, and then the destroy"
	if history.Latest().Unmanaged {
		return fmt.Errorf("Helm has release %s now, and chartwave's record is gone. %s", u.Release, way)
	}
	if hasData, hasHooks, err := u.askHelm(history.Latest().Number); !hasData && !hasHooks {
		return err
	}
	return fmt.Errorf("the Secret chartwave.%s has been deleted, so it is not known which data of release %s is to go, and which hooks are to run. %s",
		u.Release.Name, u.Release, way)
}

// checkHasNoDeleteHooks is for a release whose stored render has been deleted.
func (u *uninstaller) checkHasNoDeleteHooks() error {
	if _, hasHooks, err := u.askHelm(u.rec.Revision); !hasHooks {
		return err
	}
	return fmt.Errorf("the Secret that held the delete hooks of release %s has been deleted. Run `pulumi up` first; or, to do without the hooks, set %s=true",
		u.Release, skipHooks)
}

// askHelm tells from Helm's record of a revision whether a destroy has data to delete, and hooks to run.
func (u *uninstaller) askHelm(number int) (hasData, hasHooks bool, err error) {
	revision, err := u.store.Revision(number)
	if errors.Is(err, record.ErrNoRevision) {
		return false, false, nil
	} else if err != nil {
		return false, false, err
	}
	objects, _ := render.Parse(revision.Manifest, "") // chartwave has written both
	stored, _ := hooks.Thaw(revision.Hooks)
	hasData = slices.ContainsFunc(objects, func(o *object.Object) bool { return (o.HoldsData() || o.Body.DeletesClaims()) && !o.Body.AsksToStay() })
	return hasData, hooks.Objects(stored, u.step.Hooks, render.PreDelete, render.PostDelete) != nil, nil
}
