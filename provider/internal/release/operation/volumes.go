package operation

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// volumeFields are those of a spec that only a new, empty volume could change. The Kubernetes provider would make one.
var volumeFields = map[schema.GroupKind][]string{
	object.PVC: {"accessModes", "selector", "storageClassName", "volumeName"},
	object.PV: {
		"awsElasticBlockStore", "azureDisk", "azureFile", "cephfs", "cinder", "csi", "fc", "flexVolume", "flocker",
		"gcePersistentDisk", "glusterfs", "hostPath", "iscsi", "local", "nfs", "photonPersistentDisk",
		"portworxVolume", "quobyte", "rbd", "scaleIO", "storageos", "vsphereVolume",
	},
}

// volumePaths lists the fields that a write in place must leave alone. The provider compares with its state, not the
// cluster, so even spelling out the class that a claim already has would replace it.
func volumePaths(id object.ID) (paths []string) {
	for _, field := range volumeFields[id.GroupKind()] {
		paths = append(paths, "spec."+field)
	}
	return paths
}

// guardVolume lets no change empty a volume, unless a rule allows that.
func (d decision) guardVolume() {
	if !d.Live.IsWhole() {
		return
	}
	for _, field := range append(slices.Clone(volumeFields[d.GroupKind()]), "volumeMode") {
		want, have := d.Wanted.Body.Get("spec", field), d.Live.Get("spec", field)
		// Where the chart has not changed, a difference is an admission webhook's doing.
		if sent := d.Entry.Body().Get("spec", field); want == nil || sent != nil && drift.Alike(want, sent) {
			continue
		}
		if field == "accessModes" && !object.IsUnknown(want) {
			want, have = sortedModes(d.Wanted.Body), sortedModes(d.Live)
		}
		switch {
		case drift.Satisfies(have, want):
			continue
		case d.policy.Restores:
			d.leaveAsIs("going back would replace it with an empty one")
		case d.Wanted.Node.AllowReplace:
			d.recreate([]string{"spec." + field})
		default:
			d.Refusef("%s: spec.%s cannot change from %v to %v without replacing the volume and losing its data. Restore the value, or %s",
				d.ID, field, have, want, allowAdvice(d.ID))
		}
		return
	}
}

const claimTemplates = "spec.volumeClaimTemplates"

// LosesVolumes reports whether a StatefulSet's pods lose the claims of one of its templates. An only pod may go on with its claim by name.
func (op *Operation) LosesVolumes() bool {
	before, wanted, kept := op.Before(), op.Wanted.Body, sets.New[string]()
	if op.orphans > 0 {
		before = op.Entry.Body()
	}
	for _, template := range wanted.List("spec", "volumeClaimTemplates") {
		kept.Insert(template.Str("metadata", "name"))
	}
	if kept.Has(object.Unknown) || object.IsUnknown(wanted.Get("spec", "volumeClaimTemplates")) {
		return false
	}
	return slices.ContainsFunc(before.List("spec", "volumeClaimTemplates"), func(template object.Fields) bool {
		name := template.Str("metadata", "name")
		isFirstClaim := func(volume object.Fields) bool {
			claim := volume.Str("persistentVolumeClaim", "claimName")
			return claim == fmt.Sprintf("%s-%s-%d", name, op.Name, before.Count("spec", "ordinals", "start")) || object.IsUnknown(claim)
		}
		return !kept.Has(name) && (op.hasSeveralPods() || !slices.ContainsFunc(wanted.PodTemplate().List("spec", "volumes"), isFirstClaim))
	})
}

func (op *Operation) hasSeveralPods() bool {
	return max(op.Before().Count("spec", "replicas"), op.orphans) > 1
}

func (d decision) mustKeepVolumes() bool {
	return d.LosesVolumes() && !d.Wanted.Node.AllowReplace && !d.policy.Restores
}

func (d decision) refuseEmptyVolumes() {
	d.Refusef("%s: one of spec.volumeClaimTemplates is gone or has another name, so its pods would start on empty volumes. Restore it, or %s",
		d.ID, allowAdvice(d.ID))
}

// DropsAllTemplates reports whether a StatefulSet has claim templates as it is stated, and is wanted with none. The Kubernetes provider can
// ignore a change only of a field that the live object has. So the engine must replace such a child itself, which stops its pods.
func (op *Operation) DropsAllTemplates(stated object.Fields) bool {
	// Templates that the engine has overlooked, and that a rollback has taken away again, have never been among its inputs.
	if op.Before().List("spec", "volumeClaimTemplates") == nil && strings.Contains(stated.Annotation(object.AsInCluster), claimTemplates) {
		return false
	}
	wanted := op.Wanted.Body.Get("spec", "volumeClaimTemplates")
	return op.Is(object.StatefulSet) && stated.List("spec", "volumeClaimTemplates") != nil && !object.HasUnknown(wanted) &&
		op.Wanted.Body.List("spec", "volumeClaimTemplates") == nil && !slices.Contains(op.Wanted.Ignored, claimTemplates)
}

func scalingPolicy(body object.Fields) string {
	return body.Str("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
}

// losesEarlierClaims reports whether going back to a revision's number of pods would delete claims that were there before the one that failed.
func losesEarlierClaims(w *Wanted, f Found) bool {
	e := f.Entry
	if e == nil || !hasCount(w.Body) || !slices.Contains([]string{scalingPolicy(w.Body), scalingPolicy(e.Body()), scalingPolicy(f.Live)}, "Delete") {
		return false
	}
	earlier := e.PodsBefore
	if f.Live.IsWhole() {
		earlier = min(earlier, f.Live.Count("spec", "replicas"))
	}
	return w.Body.Count("spec", "replicas") < earlier
}

func sortedModes(volume object.Fields) string {
	return fmt.Sprint(slices.Sorted(slices.Values(volume.Strings("spec", "accessModes"))))
}

// ScalesClaimsAway reports whether the operation takes a pod from a StatefulSet, by their number or by that of the first, whose claims
// Kubernetes then deletes.
func (op *Operation) ScalesClaimsAway() bool {
	if !op.Writes() {
		return false
	} else if op.Live == nil {
		return scalingPolicy(op.Wanted.Body) == "Delete" && op.resentCount() == nil && max(op.Wanted.Body.Count("spec", "replicas"), 1) < op.orphans
	}
	// A policy that the chart has never set is somebody else's, and stays.
	if wanted := scalingPolicy(op.Wanted.Body); wanted != "Delete" && (wanted+scalingPolicy(op.Entry.Body()) != "" || scalingPolicy(op.Live) != "Delete") {
		return false
	}
	body, before := op.Change().Body, max(op.Live.Count("spec", "replicas"), op.Entry.Body().Count("spec", "replicas"))
	after, isSet := body.Int("spec", "replicas")
	if !isSet {
		after = before
		if hasCount(op.Entry.Body()) && !op.write.HandsOverReplicas && !op.Foreign.Omits(drift.Replicas) {
			after = 1
		}
	}
	if op.Foreign.Covers(drift.Replicas) && op.resentCount() == nil {
		after = before
	}
	firstBefore, _ := op.Live.Int("spec", "ordinals", "start")
	first, isSet := body.Int("spec", "ordinals", "start")
	if op.Foreign.Covers(drift.Path{"spec", "ordinals", "start"}) || !isSet && op.Entry.Body().Get("spec", "ordinals", "start") == nil {
		first = firstBefore
	}
	return before > 0 && (first > firstBefore || first+after < firstBefore+before)
}
