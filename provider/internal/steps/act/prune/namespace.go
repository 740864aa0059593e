package prune

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// namespaceInUse gives a reason to keep a Namespace, or "". Its deletion would take along what is meant to stay.
func (p Pruner) namespaceInUse(ctx context.Context, name string) (reason apply.Reason, err error) {
	for _, e := range p.Inventory.Sorted() {
		if e.Namespace != name || !e.Retain && !e.Released && !e.Adopted {
			continue
		}
		if live, err := p.Client.GetMetadata(ctx, e.ID); err != nil || live != nil && !live.Terminating() {
			return isInIt(e.ID), err
		}
	}
	// The inventory does not know what other releases have there, what hooks have left, or what this release kept before it had an inventory.
	kinds, err := p.Client.NamespacedKinds()
	for _, kind := range kinds {
		err = cmp.Or(err, p.Client.ListMetadata(ctx, kind, name, "", func(item *metav1.PartialObjectMetadata) {
			if item.DeletionTimestamp == nil && p.isMeantToStay(kind, item) {
				reason = isInIt(object.Named(kind, name, item.Name))
			}
		}))
		if reason != "" {
			return reason, nil
		}
	}
	if err != nil {
		reason = apply.Reason(fmt.Sprintf("it may hold objects of other releases: %v", err))
	}
	return reason, context.Cause(ctx)
}

func isInIt(id object.ID) apply.Reason { return apply.Reason(fmt.Sprintf("%s is in it", id)) }

// isMeantToStay is true of what another release or a resource of Pulumi's has, of a release's record, and of what asks for it.
// It is also true of each claim but a StatefulSet's, and of each StatefulSet that is left, which stands for its claims.
func (p Pruner) isMeantToStay(kind schema.GroupKind, item *metav1.PartialObjectMetadata) bool {
	// What a controller has made, such as a ReplicaSet, may have its owner's annotations, and outlasts that for a moment.
	if kind != object.PVC && kind != object.StatefulSet && metav1.GetControllerOf(item) != nil {
		return false
	}
	live := observe.Trim(item)
	owner := live.Owner()
	if kind == object.Secret && item.Labels["owner"] == "helm" {
		owner = object.Owner{Name: item.Labels["name"], Namespace: item.Namespace}
	}
	isPulumis := func(manager string) bool { return strings.HasPrefix(manager, "pulumi-") }
	switch {
	case live.AsksToStay():
		return true
	case owner != object.Owner{}:
		return owner != p.Release || kind == object.PVC
	case kind == object.PVC:
		return !slices.ContainsFunc(item.ManagedFields, isKubernetesClaim)
	}
	return kind == object.StatefulSet || slices.ContainsFunc(live.Managers(), isPulumis)
}

// isKubernetesClaim reports whether an entry of managedFields says that one of Kubernetes' own controllers has made the claim.
func isKubernetesClaim(entry metav1.ManagedFieldsEntry) bool {
	fields, _ := object.Convert[object.Fields](entry.FieldsV1) // they came as JSON
	return entry.Manager == "kube-controller-manager" && fields.Get("f:spec", "f:accessModes") != nil
}
