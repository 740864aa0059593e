// Package uninstall is what a destroy does. It sees neither the chart nor its inputs, only the parts' state and the
// record. The Uninstall part stands after all children and so is deleted first; the Release is deleted last.
package uninstall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	u, err := connect(ctx, step)
	if err != nil {
		return err
	}
	if u.rec == nil || !u.hasToken(u.rec.UninstallToken) {
		return u.checkNeedsNoRecord(ctx)
	}
	if err := u.load(ctx); err != nil {
		return err
	}
	if err := u.checkMayDelete(ctx); err != nil {
		return err
	}
	// A pre-delete hook usually needs the chart to be running.
	if u.rec.Installed {
		if err := u.run(ctx, render.PreDelete); err != nil {
			return err
		}
	}
	// The hooks may have taken minutes.
	if slices.ContainsFunc(u.runner.Hooks, func(hook *hooks.Hook) bool { return hook.RunsAt(render.PreDelete) }) {
		if err := u.checkMayDelete(ctx); err != nil {
			return fmt.Errorf("after the pre-delete hooks: %w", err)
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

// checkMayDelete gives what stands in the way of the engine's deletions.
func (u *uninstaller) checkMayDelete(ctx context.Context) error {
	if err := u.checkStillOurs(ctx); err != nil {
		return err
	}
	if err := cmp.Or(u.checkHelmsHooks(), u.checkStateRetains()); err != nil {
		return err
	}
	return u.checkChildren(ctx)
}

// Finish is the delete of a Release: the objects that the engine has not deleted, the post-delete hooks, what hooks
// have left, and the record.
func Finish(ctx context.Context, step part.Step) error {
	u, err := findRelease(ctx, step)
	if u == nil || err != nil {
		return err
	}
	if err := u.checkStillOurs(ctx); err != nil {
		return err
	}
	if err := u.addWhatTheStateLacks(ctx); err != nil {
		return err
	}
	// The Namespace that holds the record goes after it.
	ops, home := operation.ForUninstall(u.Inventory, u.Release, u.Timeout), object.Named(object.Namespace, "", u.Release.Namespace)
	if err := u.Run(ctx, slices.DeleteFunc(slices.Clone(ops), func(op *operation.Operation) bool { return op.ID == home })); err != nil {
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
	return u.Run(ctx, slices.DeleteFunc(ops, func(op *operation.Operation) bool { return op.ID != home }))
}

// DropRecord ends a release whose objects go on under another name, and whose hooks' objects do too, if they stay. No hook runs.
func DropRecord(ctx context.Context, step part.Step, successor object.Owner) error {
	step.Hooks.Disabled = true
	u, err := findRelease(ctx, step)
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
	u, err := connect(ctx, step)
	if err != nil || u.rec != nil && u.rec.Owner != string(step.Owner) {
		return err
	}
	// An update may drop or replace these parts too. Only a destroy has cleared the layout, in Begin.
	if slices.Contains(step.Declared, step.Owner) && u.rec != nil && (u.rec.Layout != "" || !u.rec.Installed) {
		return nil
	}
	if stored, err := u.store.Inventory(ctx, u.rec); err != nil || stored.Stored {
		return err
	}
	u.Inventory.Entries = map[object.ID]*inventory.Entry{}
	for _, e := range step.Entries {
		u.Inventory.Entries[e.ID] = &e
	}
	return u.Run(ctx, operation.ForUninstall(u.Inventory, u.Release, u.Timeout))
}

// uninstaller is a release as the delete of a part finds it.
type uninstaller struct {
	prune.Pruner
	step  part.Step
	store *record.Store
	// rec is nil if there is no record. runner and the inventory are set by load.
	rec    *record.Record
	runner *hooks.Runner
	// helms is the latest revision, if checkStillOurs has found it to be Helm's.
	helms *record.Content
}

func connect(ctx context.Context, step part.Step) (*uninstaller, error) {
	client, err := cluster.Connect(ctx, step.Connection)
	if err != nil {
		return nil, err
	}
	step.Hooks.Disabled = step.Hooks.Disabled || os.Getenv(skipHooks) == "true"
	timeout := cmp.Or(time.Duration(step.TimeoutSeconds)*time.Second, inputs.Defaults().Timeout())
	u := &uninstaller{step: step, store: record.NewStore(client, step.Release())}
	u.Pruner = prune.Pruner{Client: client, Release: step.Release(), Timeout: timeout, Log: step.Log}
	u.rec, err = u.store.Record(ctx)
	return u, err
}

// hasToken is false if the record's token is that of a newer part than this one.
func (u *uninstaller) hasToken(recorded string) bool {
	return recorded == u.step.Token || recorded == ""
}

// findRelease returns nil if the release is gone, or belongs to a newer Release than this one.
func findRelease(ctx context.Context, step part.Step) (*uninstaller, error) {
	u, err := connect(ctx, step)
	if err != nil || u.rec == nil || !u.hasToken(u.rec.ReleaseToken) {
		return nil, err
	}
	return u, u.load(ctx)
}

// load reads the inventory and the delete hooks.
func (u *uninstaller) load(ctx context.Context) (err error) {
	if u.Inventory, err = u.store.Inventory(ctx, u.rec); err != nil {
		return err
	}
	stored, step := &record.Render{}, u.step
	if !step.Hooks.Disabled {
		found, err := u.store.Render(ctx, u.rec.Edition)
		if err == nil && found == nil && u.rec.Render != "" {
			err = u.checkHasNoDeleteHooks()
		}
		if err != nil {
			return err
		}
		stored = cmp.Or(found, stored)
	}
	secrets := &secrecy.Set{}
	secrets.AddStrings(stored.Unprintable().Strings()...)
	u.Log = u.Log.Hiding(secrets)
	u.runner = &hooks.Runner{
		Client: u.Client, Owner: u.Release, Settings: step.Hooks, Timeout: u.Timeout, Log: u.Log, Ordinary: object.Index(stored.Twins),
		Waiter: &await.Waiter{Client: u.Client, Watches: u.Client.NewWatches(ctx), Stuck: time.Duration(step.StuckSeconds) * time.Second, Warn: u.Log.Warn},
		Edit:   u.store.EditJournal("delete-" + strings.ToLower(step.Token[:min(6, len(step.Token))])),
	}
	u.runner.Hooks, err = hooks.Thaw(stored.DeleteHooks)
	return err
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
