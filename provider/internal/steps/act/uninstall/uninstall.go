// Package uninstall is what a destroy does. It sees neither the chart nor its inputs, only the parts' state and the
// record. The Uninstall part stands after all children and so is deleted first; the Release is deleted last.
package uninstall

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/prune"
)

// skipHooks is the environment variable that gets a destroy past a broken hook. A destroy does not run the program.
const skipHooks = "CHARTWAVE_SKIP_DELETE_HOOKS"

// Begin is the delete of an Uninstall: the pre-delete hooks, and what would stand in the way of the deletions.
func Begin(ctx context.Context, step part.Step) error {
	u, err := find(ctx, step, func(rec *record.Record) string { return rec.UninstallToken })
	if err != nil {
		return err
	}
	if u == nil {
		return checkNeedsNoRecord(ctx, step)
	}
	if err := u.checkStillOurs(ctx); err != nil {
		return err
	}
	if err := u.checkStateRetains(step); err != nil {
		return err
	}
	// A pre-delete hook usually needs the chart to be running.
	if u.rec.Installed {
		if err := u.run(ctx, render.PreDelete); err != nil {
			return err
		}
	}
	// Should the destroy stop half way, the next update must not take the release for current.
	rec, err := u.store.Edit(ctx, false, func(rec *record.Record) { rec.Layout = "" })
	if err != nil {
		return err
	}
	if err := errors.Join(u.noteLiveValues(ctx), u.removeDeadWebhooks(ctx)); err != nil {
		return err
	}
	return u.runner.Unmount(ctx, rec.Hooks.Left, func(object.ID) bool { return true })
}

// Finish is the delete of a Release: the objects that the engine has not deleted, the post-delete hooks, what hooks
// have left, and the record.
func Finish(ctx context.Context, step part.Step) error {
	u, err := find(ctx, step, releaseToken)
	if u == nil || err != nil {
		return err
	}
	if err := u.checkStillOurs(ctx); err != nil {
		return err
	}
	// The Namespace that holds the record goes after it.
	var home, others []*operation.Operation
	for _, op := range operation.ForUninstall(u.Inventory, u.Release, u.Timeout) {
		if op.ID == object.Named(object.Namespace, "", u.Release.Namespace) {
			home = append(home, op)
		} else {
			others = append(others, op)
		}
	}
	if err := u.Run(ctx, others); err != nil {
		return err
	}
	if err := u.run(ctx, render.PostDelete); err != nil {
		return err
	}
	if err := u.dropGenerated(ctx); err != nil {
		return err
	}
	if err := u.dropRecord(ctx); err != nil {
		return err
	}
	return u.Run(ctx, home)
}

// DropRecord ends a release whose objects go on under another name, and whose hooks' objects do too, if they stay. No hook runs.
func DropRecord(ctx context.Context, step part.Step, successor object.Owner) error {
	step.Hooks.Disabled = true
	u, err := find(ctx, step, releaseToken)
	if u == nil || err != nil {
		return err
	}
	left := u.rec.Hooks.Left
	_, err = record.NewStore(u.Client, successor).Edit(ctx, false, func(rec *record.Record) {
		for _, leftover := range left {
			rec.Hooks.Leave(leftover)
		}
	})
	if err != nil {
		return err
	}
	if err := u.runner.HandOver(ctx, left, successor); err != nil {
		return err
	}
	if err := u.store.DropGenerated(ctx); err != nil {
		return err
	}
	return u.store.Purge(ctx)
}

// Unrecorded is the delete of an Objects resource or a Crd. In a destroy, the Release's delete sees to
// their objects, unless the record is gone or has no inventory. Then what the part itself says of them must serve.
func Unrecorded(ctx context.Context, step part.Step) error {
	client, err := cluster.Connect(ctx, step.Connection)
	if err != nil {
		return err
	}
	store := record.NewStore(client, step.Release())
	rec, err := store.Record(ctx)
	if err != nil || rec != nil && rec.Owner != string(step.Owner) {
		return err
	}
	// An update may drop or replace these parts too. Only a destroy has cleared the layout, in Begin.
	if slices.Contains(step.Declared, step.Owner) && rec != nil && (rec.Layout != "" || !rec.Installed) {
		return nil
	}
	stored, err := store.Inventory(ctx, rec)
	if err != nil || stored.Stored {
		return err
	}
	inv := inventory.Inventory{Entries: map[object.ID]*inventory.Entry{}}
	for _, e := range step.Entries {
		inv.Entries[e.ID] = &e
	}
	pruner := newPruner(client, step, inv)
	return pruner.Run(ctx, operation.ForUninstall(inv, pruner.Release, pruner.Timeout))
}

func releaseToken(rec *record.Record) string { return rec.ReleaseToken }

func newPruner(client *cluster.Client, step part.Step, inv inventory.Inventory) prune.Pruner {
	timeout := cmp.Or(time.Duration(step.TimeoutSeconds)*time.Second, inputs.Defaults().Timeout())
	return prune.Pruner{Client: client, Release: step.Release(), Inventory: inv, Timeout: timeout, Log: step.Log}
}

// uninstaller is a release as a delete finds it.
type uninstaller struct {
	prune.Pruner
	store  *record.Store
	rec    *record.Record
	runner *hooks.Runner
}

// find returns nil if the release is gone, or belongs to a newer part than this one.
func find(ctx context.Context, step part.Step, token func(*record.Record) string) (*uninstaller, error) {
	client, err := cluster.Connect(ctx, step.Connection)
	if err != nil {
		return nil, err
	}
	u := &uninstaller{store: record.NewStore(client, step.Release())}
	if u.rec, err = u.store.Record(ctx); u.rec == nil || token(u.rec) != step.Token && token(u.rec) != "" {
		return nil, err
	}
	inv, err := u.store.Inventory(ctx, u.rec)
	if err != nil {
		return nil, err
	}
	stored := &record.Render{}
	step.Hooks.Disabled = step.Hooks.Disabled || os.Getenv(skipHooks) == "true"
	if !step.Hooks.Disabled {
		found, err := u.store.Render(ctx, u.rec.Edition)
		if err != nil {
			return nil, err
		}
		if found == nil && u.rec.Render != "" {
			if err := checkHasNoDeleteHooks(u.store, u.rec.Revision, step); err != nil {
				return nil, err
			}
		}
		stored = cmp.Or(found, stored)
	}
	secrets := &secrecy.Set{}
	secrets.AddStrings(stored.Unprintable().Strings()...)
	step.Log = step.Log.Hiding(secrets)
	u.Pruner = newPruner(client, step, inv)
	u.runner = &hooks.Runner{
		Client: client, Owner: step.Release(), Settings: step.Hooks, Timeout: u.Timeout, Log: u.Log, Ordinary: object.Index(stored.Twins),
		Waiter: &await.Waiter{Client: client, Watches: client.NewWatches(ctx), Stuck: time.Duration(step.StuckSeconds) * time.Second, Warn: u.Log.Warn},
		Edit:   u.store.EditJournal("delete-" + strings.ToLower(step.Token[:min(6, len(step.Token))])),
	}
	u.runner.Hooks, err = hooks.Thaw(stored.DeleteHooks)
	return u, err
}

func (u *uninstaller) run(ctx context.Context, event render.Event) error {
	if err := u.runner.Run(ctx, event); err != nil {
		return errors.Join(u.Log.CleanError(err), errors.New("to delete the chart without its hooks, run the same command with "+skipHooks+"=true"))
	}
	return nil
}

func (u *uninstaller) dropRecord(ctx context.Context) error {
	rec, err := u.store.Record(ctx)
	if rec == nil {
		return err
	}
	if err := u.runner.RemoveLeftovers(ctx, rec.Hooks.Left); err != nil {
		return err
	}
	return u.store.Purge(ctx)
}
