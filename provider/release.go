package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release"
	"github.com/chartwave/pulumi-chartwave/provider/internal/secrecy"
)

// Release stands before all children: its step opens a revision, and it is deleted last, with the post-delete
// hooks and the record. Uninstall stands after them all: it is deleted first, with the pre-delete hooks.

func (c *construction) deletionSettings() part {
	settings := hooks.Settings{Disabled: c.in.Hooks.Disabled, Parallel: c.in.Hooks.Parallel, MaxParallel: c.in.Hooks.MaxParallel}
	return part{Hooks: settings, TimeoutSeconds: c.in.TimeoutSeconds, StuckSeconds: c.in.StuckSeconds}
}

func (c *construction) registerRelease(ctx context.Context, home string) error {
	r := c.revision
	extra := map[string]any{
		"chart": c.chart.Metadata.Name + "-" + c.chart.Metadata.Version, "revision": r.number, "attempt": r.attempt,
		"resourcePrefix": c.prefix, "createNamespace": c.in.CreateNamespace, "salt": secret(r.salt),
	}
	if r.guessed {
		extra["revision"], extra["attempt"] = object.Unknown, object.Unknown
	}
	inputs, err := c.partInputs(c.deletionSettings(), extra)
	if err != nil {
		return err
	}
	req := c.newRequest(releaseType, c.req.GetName(), home)
	// A refused rename has left the new component in the state, and the engine no longer follows its alias.
	if c.inventory != nil {
		c.continues(req, c.inventory.release)
	}
	response, err := c.monitor.register(ctx, req, inputs)
	if err != nil {
		return fmt.Errorf("open release %s: %w", c.owner, err)
	}
	c.releaseURN = response.GetUrn()
	return nil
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

func writeRelease(ctx context.Context, st *step) error {
	c := st.chart
	moved := st.old != nil && st.old.release() != c.owner
	if (st.old == nil || moved) && c.book != nil && c.book.Owner != string(c.urn) {
		return ownedError(c.owner, resource.URN(c.book.Owner), c.urn)
	}
	c.releaseCreated.Store(st.old == nil)
	if st.preview {
		return nil
	}
	if !c.revision.opens {
		_, err := c.store.Edit(ctx, false, func(book *release.Book) { book.ReleaseToken = st.Token })
		return err
	}
	if c.book == nil && c.in.CreateNamespace {
		if err := createNamespace(ctx, c.client, c.owner.Namespace); err != nil {
			return err
		}
	}
	err := c.open(ctx, st.Token)
	if apierrors.IsNotFound(err) && !c.opened.Load() {
		return fmt.Errorf("namespace %q does not exist; create it, or set `createNamespace: true`", c.owner.Namespace)
	}
	if err != nil || !moved {
		return err
	}
	st.log.Warn(fmt.Sprintf("release %s becomes %s: the old record is dropped, and no delete hook runs", st.old.release(), c.owner))
	abandoned := &step{part: *st.old, log: st.log}
	abandoned.Connection, abandoned.Hooks.Disabled = st.Connection, true
	return deleteRelease(ctx, abandoned)
}

func ownedError(owner object.Owner, theirs, ours resource.URN) error {
	advice := fmt.Sprintf("if this chart is that one renamed or moved, add the resource option `aliases: [%q]`", theirs)
	if !theirs.IsValid() || theirs.Stack() != ours.Stack() || theirs.Project() != ours.Project() {
		advice = fmt.Sprintf("if that stack is gone, delete the Secret chartwave.%s in namespace %s and set `adopt: true`", owner.Name, owner.Namespace)
	}
	return fmt.Errorf("release %s belongs to %s. Give this chart another name or namespace; or, %s", owner, theirs, advice)
}

func newNamespace(name string) object.Fields {
	return object.Fields{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}
}

// createNamespace is Helm's --create-namespace. The namespace is no child and is never deleted: it may come to
// hold volumes, and other releases.
func createNamespace(ctx context.Context, client *cluster.Client, name string) error {
	_, err := client.Typed.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	account := object.Named(object.ServiceAccount, name, "default")
	if apierrors.IsForbidden(err) {
		// A user who may not create namespaces may still have been given this one.
		if secrets, denied := client.Typed.CoreV1().Secrets(name).List(ctx, metav1.ListOptions{Limit: 1}); denied == nil && secrets != nil {
			return nil
		}
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("create namespace %q: %w", name, err)
	}
	// A Pod is refused until a controller has made the default ServiceAccount.
	for range 100 {
		if live, err := client.GetMetadata(ctx, account); live != nil || err != nil {
			break
		}
		if err := cluster.Sleep(ctx, 30*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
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
