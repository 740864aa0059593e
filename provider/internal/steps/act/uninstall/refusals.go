package uninstall

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// This file stops a destroy, before its first deletion, that would not do what its preview has said.

// checkStillOurs refuses to delete a release that Helm has installed under the name of an earlier one of chartwave's. Every revision
// has the time of its release's install.
func (u *uninstaller) checkStillOurs(ctx context.Context) error {
	history, err := u.store.History(ctx)
	if err != nil || !history.Latest().Unmanaged {
		return err
	}
	latest, err := u.store.Revision(history.Latest().Number)
	if err != nil || latest.FirstDeployed.Equal(u.rec.FirstDeployed) {
		return err
	}
	return fmt.Errorf("Helm has installed release %s anew, so its objects are no longer this stack's. To forget them, run "+
		"`pulumi state delete --target-dependents %s`, and delete the Secret chartwave.%s", u.Release, text.ShellQuote(u.rec.Owner), u.Release.Name)
}

// checkStateRetains refuses if the engine would delete an object that the release retains.
func (u *uninstaller) checkStateRetains(step part.Step) error {
	if retained := u.rec.RetainedChildren; retained != "" && retained != step.Retained {
		return fmt.Errorf("the stack's state is older than release %s, which has retained objects since that Pulumi would delete. "+
			"Run `pulumi up` first, with the program that retains them", u.Release)
	}
	for _, e := range u.Inventory.Sorted() {
		if e.Retain && e.EngineMayDelete {
			return fmt.Errorf("the update that was to retain %s did not finish, so Pulumi would delete it. Run `pulumi up` first", e.ID)
		}
	}
	return nil
}

// checkNeedsNoRecord is for a part whose token no record has. It refuses if the record is another's, or if it has been deleted and only
// it could say which data to delete or which hooks to run.
func checkNeedsNoRecord(ctx context.Context, step part.Step) error {
	client, err := cluster.Connect(ctx, step.Connection)
	if err != nil {
		return err
	}
	store := record.NewStore(client, step.Release())
	switch rec, err := store.Record(ctx); {
	// `up --replace`, or a new name for the chart, deletes the part whose place another has taken.
	case err != nil, rec != nil && slices.Contains(step.Declared, engine.URN(rec.Owner)):
		return err
	case rec != nil:
		return fmt.Errorf("release %s has been installed anew, by %s, so its objects are no longer this state's. To forget them, run "+
			"`pulumi state delete --target-dependents %s`", step.Release(), rec.Owner, text.ShellQuote(string(step.Owner)))
	}
	history, err := store.History(ctx)
	if len(history) == 0 {
		return err
	}
	way := "Run `pulumi up` with `adopt: true` first. Or run `helm uninstall`, and then the destroy"
	if history.Latest().Unmanaged {
		return fmt.Errorf("Helm has release %s now, and chartwave's record is gone. %s", step.Release(), way)
	}
	revision, err := store.Revision(history.Latest().Number)
	if err != nil {
		return err
	}
	objects, _ := render.Parse(revision.Manifest, "") // chartwave has written both
	stored, _ := hooks.Thaw(revision.Hooks)
	hasData := slices.ContainsFunc(objects, func(o *object.Object) bool { return (o.HoldsData() || o.Body.DeletesClaims()) && !o.Body.AsksToStay() })
	step.Hooks.Disabled = step.Hooks.Disabled || os.Getenv(skipHooks) == "true"
	if hasData || hooks.Objects(stored, step.Hooks, render.PreDelete, render.PostDelete) != nil {
		return fmt.Errorf("the Secret chartwave.%s has been deleted, so it is not known which data of release %s is to go, and which hooks are to run. %s",
			step.Name, step.Release(), way)
	}
	return nil
}

// checkHasNoDeleteHooks is for a release whose stored render has been deleted. Helm's record tells whether that had hooks to run.
func checkHasNoDeleteHooks(store *record.Store, number int, step part.Step) error {
	revision, err := store.Revision(number)
	if errors.Is(err, record.ErrNoRevision) {
		return nil
	} else if err != nil {
		return err
	}
	stored, _ := hooks.Thaw(revision.Hooks) // chartwave has written them
	if hooks.Objects(stored, step.Hooks, render.PreDelete, render.PostDelete) == nil {
		return nil
	}
	return fmt.Errorf("the Secret that held the delete hooks of release %s has been deleted. Run `pulumi up` first; or, to do without the hooks, set %s=true",
		step.Release(), skipHooks)
}
