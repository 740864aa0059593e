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

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/prune"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// skipHooks is the environment variable that gets a destroy past a broken hook. A destroy does not run the program.
const skipHooks = "CHARTWAVE_SKIP_DELETE_HOOKS"

// Begin is the delete of an Uninstall: the pre-delete hooks.
func Begin(ctx context.Context, step part.Step) error {
	u, err := find(ctx, step, func(rec *record.Record) string { return rec.UninstallToken })
	if u == nil || err != nil {
		return err
	}
	// A pre-delete hook usually needs the chart to be running.
	if u.rec.Installed {
		if err := u.run(ctx, helmrelease.HookPreDelete); err != nil {
			return err
		}
	}
	// Should the destroy stop half way, the next update must not take the release for current.
	rec, err := u.store.Edit(ctx, false, func(rec *record.Record) { rec.Layout = "" })
	if err != nil {
		return err
	}
	return u.runner.Unmount(ctx, rec.Hooks.Left, func(object.ID) bool { return true })
}

// Finish is the delete of a Release: the strays, the post-delete hooks, what hooks have left, and the record.
// wanted, which may be nil, tells the objects that go on under another release.
func Finish(ctx context.Context, step part.Step, wanted func(object.ID) bool) error {
	u, err := find(ctx, step, func(rec *record.Record) string { return rec.ReleaseToken })
	if u == nil || err != nil {
		return err
	}
	if err := u.removeStrays(ctx, wanted); err != nil {
		return err
	}
	if err := u.run(ctx, helmrelease.HookPostDelete); err != nil {
		return err
	}
	rec, err := u.store.Record(ctx)
	if rec == nil {
		return err
	}
	if err := u.runner.RemoveLeftovers(ctx, rec.Hooks.Left); err != nil {
		return err
	}
	return u.store.Purge(ctx)
}

// uninstaller is a release as a delete finds it.
type uninstaller struct {
	store  *record.Store
	rec    *record.Record
	runner *hooks.Runner
	// clean hides the stored secrets in an error.
	clean func(error) error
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
	stored := &record.Render{}
	step.Hooks.Disabled = step.Hooks.Disabled || os.Getenv(skipHooks) == "true"
	if !step.Hooks.Disabled {
		found, err := u.store.Render(ctx, u.rec.Edition)
		if err != nil {
			return nil, err
		}
		stored = cmp.Or(found, stored)
	}
	secrets := &secrecy.Set{}
	for _, value := range stored.Secrets {
		secrets.AddStrings(string(value))
	}
	log := step.Log.Hiding(secrets)
	u.runner = &hooks.Runner{
		Client: client, Owner: step.Release(), Settings: step.Hooks, Timeout: time.Duration(step.TimeoutSeconds) * time.Second, Log: log,
		Waiter:   &await.Waiter{Client: client, Watches: client.NewWatches(ctx), Stuck: time.Duration(step.StuckSeconds) * time.Second, Warn: log.Warn},
		Edit:     u.store.EditJournal("delete-" + strings.ToLower(step.Token[:min(6, len(step.Token))])),
		Ordinary: object.Index(stored.Twins),
	}
	u.clean = log.CleanError
	u.runner.Hooks, err = hooks.Thaw(stored.DeleteHooks)
	return u, err
}

func (u *uninstaller) run(ctx context.Context, event helmrelease.HookEvent) error {
	if err := u.runner.Run(ctx, event); err != nil {
		return errors.Join(u.clean(err), errors.New("to delete the chart without its hooks, run the same command with "+skipHooks+"=true"))
	}
	return nil
}

// removeStrays deletes what an unfinished attempt made without the engine coming to know.
func (u *uninstaller) removeStrays(ctx context.Context, wanted func(object.ID) bool) error {
	client := u.runner.Client
	guard := prune.Guard{Owners: []object.Owner{u.runner.Owner}, Wanted: wanted}
	for _, id := range slices.Backward(u.rec.Creating) {
		live, err := client.GetMetadata(ctx, id)
		if err != nil {
			return err
		}
		if live == nil {
			continue
		}
		reprieve := guard.Keeps(prune.Candidate{Cause: prune.Stray, Object: &object.Object{ID: id, Body: live}, Live: live})
		if reprieve == nil {
			if err := client.Delete(ctx, id, live.UID(), u.runner.Timeout); err != nil {
				return err
			}
		} else if reprieve.Check == prune.HoldsData {
			u.runner.Log.Warn(fmt.Sprintf("%s is left over from an update that was cut short, and stays, since %s", id, reprieve.Reason))
		}
	}
	return nil
}
