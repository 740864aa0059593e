package provider

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release"
	"github.com/chartwave/pulumi-chartwave/provider/internal/secrecy"
)

// This file is what a destroy does. Uninstall stands after all children, so it is deleted first, with the pre-delete
// hooks; the Release is deleted last, with the post-delete hooks and the record.

func (c *construction) deletionSettings() part {
	settings := hooks.Settings{Disabled: c.in.Hooks.Disabled, Parallel: c.in.Hooks.Parallel, MaxParallel: c.in.Hooks.MaxParallel}
	return part{Hooks: settings, TimeoutSeconds: c.in.TimeoutSeconds, StuckSeconds: c.in.StuckSeconds}
}

// registerUninstall depends on the chart, not on each child: the engine expands that for the order of deletion,
// but not for --target.
func (c *construction) registerUninstall(ctx context.Context) error {
	inputs, err := c.partInputs(c.deletionSettings(), nil)
	if err == nil {
		_, err = c.monitor.register(ctx, c.newRequest(uninstallType, c.req.GetName(), string(c.urn), c.releaseURN), inputs)
	}
	return err
}

func writeUninstall(ctx context.Context, st *step) error {
	if st.preview {
		return nil
	}
	_, err := st.chart.store.Edit(ctx, false, func(book *release.Book) { book.UninstallToken = st.Token })
	return err
}

// uninstaller is a release as a delete finds it.
type uninstaller struct {
	store  *release.Store
	book   *release.Book
	runner *hooks.Runner
}

// findRelease returns nil if the release is gone, or belongs to a newer part than this one.
func findRelease(ctx context.Context, st *step, token func(*release.Book) string) (*uninstaller, error) {
	client, err := cluster.Connect(ctx, st.Connection)
	if err != nil {
		return nil, err
	}
	u := &uninstaller{store: release.NewStore(client, st.release())}
	if u.book, err = u.store.Book(ctx); u.book == nil || token(u.book) != st.Token && token(u.book) != "" {
		return nil, err
	}
	settings := st.part
	if st.chart != nil {
		// Under `destroy --run-program` the program's settings are newer than the state's.
		settings = st.chart.deletionSettings()
	}
	stored := &release.Render{}
	if !settings.Hooks.Disabled {
		found, err := u.store.Render(ctx, u.book)
		if err != nil {
			return nil, err
		}
		stored = cmp.Or(found, stored)
	}
	secrets := &secrecy.Set{}
	for _, value := range stored.Secrets {
		secrets.AddStrings(string(value))
	}
	st.log.secrets = append(slices.Clip(st.log.secrets), secrets)
	u.runner = &hooks.Runner{
		Client: client, Owner: st.release(), Settings: settings.Hooks, Timeout: seconds(settings.TimeoutSeconds), Log: st.log,
		Waiter: &await.Waiter{Client: client, Watches: client.NewWatches(ctx), Stuck: seconds(settings.StuckSeconds), Warn: st.log.Warn},
		Edit:   u.store.EditJournal("delete-" + strings.ToLower(st.Token[:min(6, len(st.Token))])),
	}
	u.runner.Hooks, err = hooks.Thaw(stored.DeleteHooks)
	u.runner.Ordinary = object.Index(stored.Twins)
	return u, err
}

func (u *uninstaller) run(ctx context.Context, event helmrelease.HookEvent) error {
	if err := u.runner.Run(ctx, event); err != nil {
		return errors.Join(err, errors.New("to delete the chart without its hooks, set `hooks: {disabled: true}` and run `pulumi destroy --run-program`"))
	}
	return nil
}

func deleteUninstall(ctx context.Context, st *step) error {
	u, err := findRelease(ctx, st, func(book *release.Book) string { return book.UninstallToken })
	if u == nil || err != nil {
		return err
	}
	// A pre-delete hook usually needs the chart to be running.
	if u.book.Installed {
		if err := u.run(ctx, helmrelease.HookPreDelete); err != nil {
			return err
		}
	}
	// Should the destroy stop half way, the next update must survey what is left.
	book, err := u.store.Edit(ctx, false, func(book *release.Book) { book.Layout = "" })
	if err != nil {
		return err
	}
	return u.runner.Unmount(ctx, book.Hooks.Left, func(object.ID) bool { return true })
}

func deleteRelease(ctx context.Context, st *step) error {
	u, err := findRelease(ctx, st, func(book *release.Book) string { return book.ReleaseToken })
	if u == nil || err != nil {
		return err
	}
	if err := u.run(ctx, helmrelease.HookPostDelete); err != nil {
		return err
	}
	book, err := u.store.Book(ctx)
	if book == nil {
		return err
	}
	if err := u.runner.RemoveLeftovers(ctx, book.Hooks.Left); err != nil {
		return err
	}
	return u.store.Purge(ctx)
}
