package operation

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file deals with the changes that an object cannot take in place.

// immutableFields are those that the API server, or the Kubernetes provider, lets change only by a replacement. The
// answer to a dry run counts too. The table is for a preview without the cluster, and for a change that the server takes
// and ignores, such as dropping `clusterIP: None`. Volumes have rules of their own.
var immutableFields = map[schema.GroupKind][]string{
	object.Deployment: {"spec.selector"},
	object.DaemonSet:  {"spec.selector"},
	object.ReplicaSet: {"spec.selector"},
	object.Rollout:    {"spec.selector"},
	object.StatefulSet: {
		"spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.revisionHistoryLimit", "spec.volumeClaimTemplates",
	},
	object.Job:                {"spec.selector", "spec.template", "spec.completions", "spec.completionMode"},
	object.Service:            {"spec.clusterIP"},
	object.Secret:             {"type"},
	object.ResourceQuota:      {"spec.scopes"},
	object.RoleBinding:        {"roleRef"},
	object.ClusterRoleBinding: {"roleRef"},

	{Group: "storage.k8s.io", Kind: "StorageClass"}:     {"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}: {"value", "preemptionPolicy"},
	{Group: "networking.k8s.io", Kind: "IngressClass"}:  {"spec.controller"},
}

// immutableDefaults are what the API server gives those of the fields that a chart leaves out.
var immutableDefaults = map[string]any{
	"spec.podManagementPolicy": "OrderedReady", "spec.revisionHistoryLimit": 10, "spec.completionMode": "NonIndexed",
	"type": "Opaque", "reclaimPolicy": "Delete", "volumeBindingMode": "Immediate", "preemptionPolicy": "PreemptLowerPriority",
}

// isUsual reports whether a field keeps a value if the chart stops setting it. A Service keeps any address.
func isUsual(path string, value any) bool {
	return drift.Alike(value, immutableDefaults[path]) || path == "spec.clusterIP" && value != "None"
}

// ImmutablePaths lists the table's fields for an object that has the given body.
func ImmutablePaths(id object.ID, body object.Fields) []string {
	paths := slices.Clone(immutableFields[id.GroupKind()])
	if id.Is(object.ConfigMap, object.Secret) && body["immutable"] == true {
		paths = append(paths, "data", "binaryData", "immutable")
	}
	return paths
}

// immutableChanges lists the table's fields in which the wanted object differs from the live one.
func (d decision) immutableChanges() []string {
	sent, current := d.reliableSent(), d.Live
	if !current.IsWhole() {
		current = sent
	}
	want := d.Wanted.Body
	if len(d.LiveValues) > 0 {
		want = d.Change().Body
	}
	changes := slices.DeleteFunc(ImmutablePaths(d.ID, current), func(path string) bool {
		keys := strings.Split(path, ".")
		wanted, before := want.Get(keys...), sent.Get(keys...)
		// The live object has defaults in it, so it shows only what the chart adds or changes, and not what it drops.
		hasWanted := drift.Satisfies(current.Get(keys...), wanted) && (current.Get(keys...) != "None" || wanted != nil)
		switch {
		case slices.Contains(d.Wanted.Ignored, path), current == nil:
			return true
		case slices.ContainsFunc(d.UndoneEdits(), func(edit drift.Edit) bool { return strings.HasPrefix(edit.Path.String()+".", path+".") }):
			return false
		case sent == nil || object.HasUnknown(wanted) || len(d.LiveValues) > 0:
			return hasWanted
		case before == nil:
			// To spell out what an object has anyway, such as its clusterIP, changes nothing.
			return wanted == nil || hasWanted
		case wanted == nil:
			return isUsual(path, before)
		}
		return drift.Alike(before, wanted)
	})
	if d.DropsAllTemplates(d.found.Stated) && !slices.Contains(changes, claimTemplates) {
		changes = append(changes, claimTemplates)
	}
	// The Kubernetes provider replaces what becomes immutable as its data changes, and would lose the keys of others.
	becomesImmutable := d.Is(object.ConfigMap, object.Secret) && want["immutable"] == true && current["immutable"] != true
	if becomesImmutable && sent != nil && d.changesData(sent) {
		changes = append(changes, "data")
	}
	return changes
}

func (d decision) changesData(sent object.Fields) bool {
	changes := func(field string) bool {
		return !slices.Contains(d.Wanted.Ignored, field) && !reflect.DeepEqual(sent[field], d.Wanted.Body[field])
	}
	return len(d.Edits)+len(d.LiveValues)+len(d.Foreign.Filled) > 0 || changes("data") || changes("binaryData")
}

// guardWrite turns a write in place into a Recreate, or a refusal, where the object cannot take it.
func (d decision) guardWrite() {
	switch changes := d.immutableChanges(); {
	case d.isPausedByOthers() && (len(changes) > 0 || d.Action == Update && d.changesPods()):
		d.Refusef("%s has been paused, so its pods would not be replaced. Resume it first: kubectl rollout resume deployment/%s -n %s", d.ID, d.Name, d.Namespace)
	case d.Is(object.PVC, object.PV):
		d.guardVolume()
	case d.policy.RollsBack && d.Is(object.Job) && d.Wanted.Body.Get("spec", "ttlSecondsAfterFinished") != nil:
		d.Action, d.Expired = Keep, true
	case len(changes) > 0:
		d.recreate(changes)
	// The Kubernetes provider replaces a Pod whose inputs lose its image.
	case d.Is(object.Pod) && len(d.LeftEdits()) > 0:
		d.refuseToLoseEdits()
	case d.hasFailed():
		d.Action, d.Deletion = Recreate, d.replacement(d.Live, metav1.DeletePropagationForeground)
	}
}

func (d decision) refuseToLoseEdits() {
	d.Refusef("%s cannot take this change, or it would lose an edit: %s. Put that into the program, or undo it with `drift: \"repair\"`",
		d.ID, drift.Describe(d.LeftEdits()))
}

// changesPods compares the pod templates too, since their hash is made before the transforms.
func (op *Operation) changesPods() bool {
	template := func(body object.Fields) object.Fields {
		return object.Fields{"spec": map[string]any{"template": body.Get("spec", "template")}}
	}
	sent, wanted := op.reliableSent(), op.Wanted.Body
	return op.Live.Annotation(object.SpecHash) != wanted.Annotation(object.SpecHash) ||
		sent != nil && !drift.Same(template(sent), template(wanted), op.Foreign.Paths)
}

// isPausedByOthers is false in a rollback, which puts back all that it can.
func (d decision) isPausedByOthers() bool {
	isCharts := d.Wanted.Body.Get("spec", "paused") != nil || d.Entry.Body().Get("spec", "paused") != nil
	return d.Is(object.Deployment) && d.Live.Get("spec", "paused") == true && !isCharts && !d.policy.RollsBack
}

// Reconsider takes the API server's refusal of a write in place. If that is for fields which only a replacement can
// change, the operation becomes what the table would have made it. It reports whether the operation has changed.
func (op *Operation) Reconsider(refusal error, p Policy) bool {
	d, fields := decision{Operation: op, policy: p}, refusedAsImmutable(refusal)
	// A custom resource may stand for anything, a database too.
	mayRecreate := !op.HoldsData() && (!op.IsCustom() || op.Wanted.Node.AllowReplace)
	// A rollback makes the write all the same, once it has deleted the webhooks that the failed revision added.
	goesBack := !p.RollsBack && op.Action == Update && op.Entry != nil &&
		(p.Restores || op.Entry.Sent.Hash == op.Wanted.Hash && !d.carriesWanted())
	switch {
	case len(fields) > 0 && op.InPlace() && mayRecreate:
		d.recreate(fields)
	case goesBack && CannotGoBack(op, refusal):
		d.leaveAsIs("the cluster refuses its earlier content")
	default:
		return false
	}
	return true
}

// CannotGoBack reports whether the API server has refused a custom resource for what it is to become. Operators forbid
// such changes as a lower version or a smaller disk, and no later try would fare better.
func CannotGoBack(op *Operation, err error) bool {
	denied := strings.Contains(fmt.Sprint(err), "denied the request") || strings.Contains(fmt.Sprint(err), "denied request")
	return op.IsCustom() && op.InPlace() && (apierrors.IsInvalid(err) || denied)
}

var cannotChange = regexp.MustCompile(`(?i)immutable|may not change|cannot change|updates to .* are forbidden|self == oldSelf`)

// quoted matches a text of the object's own, which a cause repeats.
var quoted = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// IsForImmutableField reports whether the API server has refused a write for a field that cannot change.
func IsForImmutableField(err error) bool { return len(refusedAsImmutable(err)) > 0 }

// refusedAsImmutable goes by the server's own validation alone. An admission policy's cause names no field, and the server
// puts these words before whatever a webhook says.
func refusedAsImmutable(err error) (fields []string) {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || refusal.ErrStatus.Details == nil || strings.HasPrefix(refusal.ErrStatus.Message, "admission webhook ") {
		return nil
	}
	for _, cause := range refusal.ErrStatus.Details.Causes {
		if cause.Field != "" && cannotChange.MatchString(quoted.ReplaceAllString(cause.Message, "")) && !slices.Contains(fields, cause.Field) {
			fields = append(fields, cause.Field)
		}
	}
	return fields
}

func (d decision) recreate(changes []string) {
	allowed, isStatefulSet := d.Wanted.Node.AllowReplace, d.Is(object.StatefulSet)
	changesSelector := slices.Contains(changes, "spec.selector")
	stopsPods := changesSelector || d.DropsAllTemplates(d.found.Stated)
	deletesClaims := d.Before().DeletesClaims()
	switch {
	case d.policy.Protect || d.Wanted.Protect:
		d.Refusef("%s must be replaced, since %s cannot change, and it is protected. Restore the value, or lift `protect` for this update",
			d.ID, text.All(changes))
	case len(d.LeftEdits()) > 0:
		d.refuseToLoseEdits()
	case deletesClaims && !allowed && (stopsPods || !d.policy.RollsBack):
		d.Refusef("%s: a change to %s replaces it, and its persistentVolumeClaimRetentionPolicy then deletes its volumes. "+
			"Set whenDeleted to Retain in an update before this one, or %s", d.ID, text.All(changes), allowAdvice(d.ID))
	case isStatefulSet && changesSelector && !allowed:
		d.Refusef("%s: spec.selector cannot change without stopping all its pods at once. Restore it, or %s", d.ID, allowAdvice(d.ID))
	case d.mustKeepVolumes():
		d.refuseEmptyVolumes()
	case d.skipsApproval():
		d.Refusef("%s must be replaced, since %s cannot change, and Argo gives a new Rollout all traffic without waiting for a promotion. "+
			"Restore it, or approve this version with the rule %s", d.ID, text.All(changes), rule(d.ID, "allowReplace"))
	case isStatefulSet && stopsPods && d.hasSeveralPods() && !allowed:
		d.Refusef("%s cannot lose its last claim template without stopping all its pods at once. Restore it, or %s", d.ID, allowAdvice(d.ID))
	case isStatefulSet && !stopsPods:
		d.replace(changes, metav1.DeletePropagationOrphan)
	default:
		d.DataLoss = deletesClaims || d.HoldsData()
		d.replace(changes, metav1.DeletePropagationForeground)
	}
}

func (d decision) replace(changes []string, propagation metav1.DeletionPropagation) {
	d.Action, d.Immutable, d.Deletion = Recreate, changes, d.replacement(d.Live, propagation)
	// The successor is made of what the object is now, so it must still be that when its turn comes.
	d.Deletion.Generation = d.Live.Generation()
	// The keys of an immutable ConfigMap or Secret are not all the chart's.
	own := slices.DeleteFunc(slices.Concat(changes, ImmutablePaths(d.ID, nil)), func(path string) bool { return path == "data" || path == "binaryData" })
	d.write.Carried = d.subject().Additions(d.Foreign.Filled, drift.Patterns(append(own, "spec.paused")))
	d.Foreign = d.Foreign.ForSuccessor()
	// An update would leave the number alone, whoever has set it, if it is an autoscaler's or the chart has never had one.
	count := d.Live.Get("spec", "replicas")
	if d.write.HandsOverReplicas || d.IsWorkload() && !hasCount(d.Wanted.Body) && !hasCount(d.Entry.Body()) && !drift.Alike(count, 1) {
		d.startWith(count)
	}
	if d.HoldsData() {
		d.Foreign, d.write.Carried = drift.Foreign{}, nil
	}
}

func (d decision) replacement(live object.Fields, propagation metav1.DeletionPropagation) *apply.Deletion {
	return &apply.Deletion{
		ID: d.ID, Cause: apply.Replaced, Ownership: object.Ownership{UID: live.UID()}, AllowsDataLoss: d.DataLoss,
		Propagation: propagation, Timeout: cmp.Or(d.Wanted.Node.Timeout, d.policy.Timeout),
	}
}

// OrphansPods reports whether the operation recreates a workload and leaves its pods running.
func (op *Operation) OrphansPods() bool {
	return op.Action == Recreate && op.Deletion.Propagation == metav1.DeletePropagationOrphan
}

func allowAdvice(id object.ID) string {
	return "allow the loss with the rule " + rule(id, "allowReplace")
}

// rule spells the one that turns a setting on for an object.
func rule(id object.ID, setting string) string {
	return fmt.Sprintf("{match: {kind: %q, name: %q}, %s: true}", id.Kind, id.Name, setting)
}
