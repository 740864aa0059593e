package provider

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/text"
)

// This file compares the plan with the cluster and the stack's state before any change, and refuses what would
// take another's object or lose data.

// refusalError is a survey's no, which stands even where the render was a guess.
type refusalError struct{ error }

// existing holds the metadata of the cluster's objects, listed once for each kind and namespace. The list also
// proves a permission without which the Kubernetes provider would wait for ever.
type existing struct {
	listed  map[object.ID]bool
	objects map[object.ID]object.Fields
}

func (e *existing) get(id object.ID) object.Fields { return e.objects[id] }

func (e *existing) list(ctx context.Context, client *cluster.Client, objects []*object.Object) error {
	if e.listed == nil {
		e.listed, e.objects = map[object.ID]bool{}, map[object.ID]object.Fields{}
	}
	var mu sync.Mutex
	var lists errgroup.Group
	lists.SetLimit(8)
	for _, o := range objects {
		kind, scope := o.GroupKind(), object.Named(o.GroupKind(), o.Namespace, "")
		if client == nil || e.listed[scope] || nameless(o) || !client.Serves(kind.WithVersion("")) {
			continue
		}
		e.listed[scope] = true
		lists.Go(func() error {
			return client.ListMetadata(ctx, kind, scope.Namespace, "", func(item *metav1.PartialObjectMetadata) {
				live := object.Fields{"metadata": map[string]any{"uid": string(item.UID)}}
				for key, value := range item.Annotations {
					if key != corev1.LastAppliedConfigAnnotation {
						live.Annotate(key, value)
					}
				}
				mu.Lock()
				defer mu.Unlock()
				e.objects[object.Named(kind, item.Namespace, item.Name)] = live
			})
		})
	}
	return lists.Wait()
}

func (c *construction) survey(ctx context.Context) error {
	if err := c.takeInventory(ctx); err != nil {
		return err
	}
	leaving := c.leaving()
	if err := c.existing.list(ctx, c.client, slices.Concat(c.result.Objects, leaving)); err != nil {
		return refusalError{err}
	}
	var problems []error
	var upserted []object.ID
	for _, node := range c.plan.Objects() {
		child, live := c.children[node], c.existing.get(node.ID)
		child.old = c.inventory.find(node.ID, live)
		// To drop a CRD from the state would delete it, and all its instances with it.
		if node.Is(object.CRD) {
			child.resourceType = c.typeOf(node, child.old != nil)
		}
		if live == nil || child.resourceType == crdType {
			continue
		}
		if child.old == nil {
			child.found = true
			problems = append(problems, c.checkOwner(node, live))
		}
		if child.found && !importable(node.ID) || c.retainedAndReplaced(node, child.old) {
			upserted = append(upserted, node.ID)
		}
		if node.Is(object.PVC, object.PV) {
			problems = append(problems, c.checkVolume(ctx, node))
		} else if node.Is(object.StatefulSet) && child.old != nil {
			problems = append(problems, c.checkClaimOwner(node, child.old))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return refusalError{err}
	}
	if len(upserted) > 0 {
		if err := c.kube.checkUpserts(ctx); err != nil {
			return refusalError{fmt.Errorf("this update must take over %s, but %w", text.List(upserted), err)}
		}
	}
	return c.holdRetained(ctx, leaving)
}

// importable kinds are brought into the state with Pulumi's import, which works on every version of the provider.
// On others, such as a Service, the fields that the server fills in make an import plan a replacement.
func importable(id object.ID) bool {
	return id.Is(object.PVC, object.PV, object.CRD, object.Namespace)
}

// checkOwner decides whether an object that exists, but is not in the state, may become a child.
func (c *construction) checkOwner(node *plan.Node, live object.Fields) error {
	owner, wasHook := live.Owner(), live.Annotation(object.HelmHook) != ""
	twin := slices.ContainsFunc(c.hooks, func(h *hooks.Hook) bool { return h.ID == node.ID })
	switch {
	case owner == object.Owner{} && (node.Is(object.CRD) || wasHook && twin):
	case owner == object.Owner{}:
		return fmt.Errorf("%s exists and belongs to no release. Delete it, exclude it with a rule, or give it to this release "+
			"with the annotations %s=%s and %s=%s", node.ID, object.ReleaseName, c.owner.Name, object.ReleaseNamespace, c.owner.Namespace)
	case owner != c.owner:
		return fmt.Errorf("%s belongs to release %s, not to %s; rename it, or exclude it with a rule", node.ID, owner, c.owner)
	case c.book == nil && !c.in.Adopt && !wasHook && !live.Kept() && !importable(node.ID) && live.Annotation(object.ContentHash) == "":
		return fmt.Errorf("%s belongs to a Helm release %s whose record is not in a Secret; set `adopt: true` to take it over", node.ID, owner)
	}
	return nil
}

// retainedAndReplaced reports whether the provider will replace an object that the engine may not delete, so
// that the create meets the old one.
func (c *construction) retainedAndReplaced(node *plan.Node, old *entry) bool {
	before := c.revision.previous[node.ID]
	if old == nil || before == nil || !old.retained && !c.req.GetRetainOnDelete() ||
		!node.Is(object.ConfigMap, object.Secret) || c.kube.updatesData(node.ID) {
		return false
	}
	return slices.ContainsFunc([]string{"data", "stringData", "binaryData"}, func(field string) bool {
		return !reflect.DeepEqual(before.Body[field], node.Body[field]) && !hasUnknown(node.Body[field])
	})
}
