package check

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/crd"
)

// This file deals with the changes that an object cannot take in place.

// immutableFields are those that the API server, or the Kubernetes provider, lets change only by a replacement. Volumes
// have their own rules.
var immutableFields = map[schema.GroupKind][]string{
	object.Deployment: {"spec.selector"}, object.DaemonSet: {"spec.selector"}, object.ReplicaSet: {"spec.selector"},
	object.StatefulSet: {"spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.revisionHistoryLimit", "spec.volumeClaimTemplates"},
	object.Job:         {"spec.selector", "spec.template", "spec.completions", "spec.completionMode"},
	object.Service:     {"spec.clusterIP"}, object.Secret: {"type"}, object.ResourceQuota: {"spec.scopes"},
	object.RoleBinding: {"roleRef"}, object.ClusterRoleBinding: {"roleRef"},
	{Group: "storage.k8s.io", Kind: "StorageClass"}:     {"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}: {"value", "preemptionPolicy"},
	{Group: "networking.k8s.io", Kind: "IngressClass"}:  {"spec.controller"},
}

// fixedChanges lists the immutable fields in which an object that is about to be written differs from the live one.
func (r Request) fixedChanges(node *plan.Node, child Child) []string {
	if !child.Writes || child.Live == nil || fixedPaths(node.ID, true) == nil {
		return nil
	}
	inspection, want := r.Live.Inspections[node.ID], drift.Stored(r.Loaded.Index[node.ID].Body)
	// The cluster's own word is best, but has defaults and transforms in it, so it shows only what the chart adds or
	// changes. The last render also shows what it drops.
	have := child.Old.Inputs()
	if child.Found || r.Observed.Helms != nil && inspection.Whole != nil {
		have = inspection.Whole
	}
	previous := r.Loaded.Previous[node.ID]
	if child.isStale() && inspection.Whole != nil {
		have = inspection.Whole
	}
	return slices.DeleteFunc(fixedPaths(node.ID, have["immutable"] == true), func(path string) bool {
		keys := strings.Split(path, ".")
		edited := child.Rewrite && slices.ContainsFunc(inspection.Edits, func(edit drift.Edit) bool { return strings.HasPrefix(edit.Path.String()+".", path+".") })
		if edited || have == nil || slices.Contains(node.IgnoreChanges, path) {
			return !edited
		}
		wanted, held := want.Get(keys...), drift.Stored(have).Get(keys...)
		if previous == nil || object.HasUnknown(wanted) {
			return drift.Satisfies(held, wanted)
		}
		// To spell out what an object has anyway, such as its clusterIP, changes nothing.
		before := drift.Stored(previous.Body).Get(keys...)
		return reflect.DeepEqual(before, wanted) || before == nil && drift.Satisfies(held, wanted)
	})
}

// staleFixed lists the immutable fields that are right in the cluster and wrong in the state, as a rollback leaves them.
// The engine would replace the object for those. Once they are ignored, the provider reads them from the cluster with
// all their defaults, so they stay ignored for as long as the object lives.
func (r Request) staleFixed(node *plan.Node, child Child) []string {
	if child.Old == nil || child.Missing || child.Discard != "" || len(child.Immutable) > 0 {
		return nil
	}
	ignored := strings.Fields(child.Old.AsInCluster)
	if !child.isStale() {
		return ignored
	}
	want, given := drift.Stored(node.Body), drift.Stored(child.Old.Inputs())
	return slices.DeleteFunc(fixedPaths(node.ID, given["immutable"] == true), func(path string) bool {
		keys := strings.Split(path, ".")
		return !slices.Contains(ignored, path) && drift.Alike(given.Get(keys...), want.Get(keys...))
	})
}

// overlookStale marks the object with its stale fields, and returns those that the engine is to ignore.
func (r Request) overlookStale(node *plan.Node, child Child) []string {
	stale := r.staleFixed(node, child)
	if len(stale) == 0 {
		return nil
	}
	node.Body.Annotate(object.AsInCluster, strings.Join(stale, " "))
	if !node.Is(object.Job) || child.isStale() {
		return stale
	}
	// The provider cannot ignore the labels that the API server gives a Job's pods, so it is sent them back.
	for _, path := range stale {
		keys := strings.Split(path, ".")
		node.Body.Set(child.Old.Inputs().Get(keys...), keys...)
	}
	return nil
}

func fixedPaths(id object.ID, immutable bool) []string {
	paths := slices.Clone(immutableFields[id.GroupKind()])
	if id.Is(object.ConfigMap, object.Secret) && immutable {
		paths = append(paths, "data", "binaryData", "immutable")
	}
	return paths
}

// RefusesFixedField reports whether the API server has refused a write for a field that only a replacement can change.
func RefusesFixedField(id object.ID, err error) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || refusal.ErrStatus.Details == nil {
		return false
	}
	return slices.ContainsFunc(refusal.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool {
		return id.Is(object.StatefulSet) && cause.Field == "spec" ||
			slices.ContainsFunc(fixedPaths(id, true), func(path string) bool { return strings.HasPrefix(cause.Field, path) })
	})
}

// discard says how chartwave itself must delete an object before its write, or returns "". The engine would take
// a StatefulSet's pods with it, and does not delete what is not in its state, or has not changed.
func (r Request) discard(node *plan.Node, child Child) metav1.DeletionPropagation {
	switch {
	case r.hasFailed(node, child):
		return metav1.DeletePropagationForeground
	case len(child.Immutable) == 0:
		return ""
	case node.Is(object.StatefulSet) && !slices.Contains(child.Immutable, "spec.selector"):
		return metav1.DeletePropagationOrphan
	case child.Found, r.deletesWithoutWaiting(child):
		return metav1.DeletePropagationForeground
	}
	return ""
}

// deletesWithoutWaiting reports whether the Kubernetes provider would create a child's replacement while the old object
// is still there, as skipAwait has it do.
func (r Request) deletesWithoutWaiting(child Child) bool {
	return !child.Direct && !child.Old.Retained && !r.Chart.Retain && child.Old.Inputs().Annotation(object.SkipAwait) == "true"
}

// hasFailed reports whether the object is a Job or a Pod that has failed, and so would fail every wait for ever.
func (r Request) hasFailed(node *plan.Node, child Child) bool {
	return node.Is(object.Job, object.Pod) && node.Awaited && child.Live != nil && r.Decision.Enforces() &&
		readiness.Judge(child.Live, readiness.Criteria{}).State == readiness.Failed
}

// describeReplacement says beforehand what the diffs do not.
func (r Request) describeReplacement(node *plan.Node, child Child) []string {
	note := fmt.Sprintf("%s is replaced, since %s cannot change", node.ID, text.All(child.Immutable))
	switch {
	case len(child.Immutable) == 0 && child.Discard != "":
		return []string{fmt.Sprintf("%s has failed, and runs again", node.ID)}
	case len(child.Immutable) == 0 && !child.Direct && r.changesData(node, &child) && r.Observed.Kube.ReplacesData(node.ID):
		return []string{fmt.Sprintf("%s is replaced, since the Kubernetes provider is set not to change its data in place", node.ID)}
	case len(child.Immutable) == 0:
		return nil
	case child.Discard == metav1.DeletePropagationOrphan:
		note += "; its pods and volumes stay as they are"
	}
	if slices.Contains(child.Immutable, "spec.volumeClaimTemplates") {
		note += ". The claims that exist keep their size and class: only new ones follow the template, so expand those by hand"
	}
	return []string{note}
}

func (r Request) checkFixed(node *plan.Node, child *Child) error {
	switch {
	case len(child.Immutable) == 0:
	case r.Chart.Protect:
		return fmt.Errorf("%s must be replaced, since %s cannot change, and the chart is protected. Restore the value, or lift `protect` for this update",
			node.ID, text.All(child.Immutable))
	case node.Is(object.StatefulSet) && slices.Contains(child.Immutable, "spec.selector") && !node.AllowReplace:
		return fmt.Errorf("%s: spec.selector cannot change without stopping all its pods at once. Restore it, or %s", node.ID, stamp.AllowAdvice(node))
	}
	return nil
}

// checkCRD refuses a definition under which the stored objects could not be read any more.
func (r Request) checkCRD(ctx context.Context, node *plan.Node, child *Child) error {
	unchanged := !child.Writes
	if !child.IsObject() {
		owner := child.Live.Owner()
		// One that Helm has given to another release is likely not to be written at all.
		unchanged = owner != r.Observed.Release && owner != object.Owner{} && !child.Live.Kept() ||
			crd.Shipper{Owner: r.Observed.Release}.HasWritten(child.Live, stamp.Hash(node.Body, "")) && r.Loaded.Wanted.Reused
	}
	if unchanged || object.HasUnknown(node.Body.Get("spec", "scope")) {
		return nil
	}
	if previous := r.Loaded.Previous[node.ID]; previous != nil && !node.Preinstalled && reflect.DeepEqual(previous.Body["spec"], node.Body["spec"]) {
		return nil
	}
	live, err := r.Ask.Whole(ctx, node.ID)
	if live == nil {
		return err
	}
	return crd.CheckStored(node.Object, live)
}
