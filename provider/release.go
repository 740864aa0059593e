package provider

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release"
)

// The Release part stands before all children. Its step is what opens a revision.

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
	if apierrors.IsForbidden(err) {
		// A user who may not create namespaces may still have been given this one.
		if _, denied := client.Typed.CoreV1().Secrets(name).List(ctx, metav1.ListOptions{Limit: 1}); denied == nil {
			return nil
		}
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("create namespace %q: %w", name, err)
	}
	// A Pod is refused until a controller has made the default ServiceAccount. A cluster without one goes on.
	_ = wait.PollUntilContextTimeout(ctx, 30*time.Millisecond, 3*time.Second, true, func(ctx context.Context) (bool, error) {
		live, err := client.GetMetadata(ctx, object.Named(object.ServiceAccount, name, "default"))
		return live != nil, err
	})
	return nil
}
