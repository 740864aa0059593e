package operation

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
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

// emptiesVolumes reports whether a StatefulSet loses one of its claim templates, and gains another or a volume of that name which is no claim.
func (d decision) emptiesVolumes() bool {
	names := func(body object.Fields) sets.Set[string] {
		found := sets.New[string]()
		for _, template := range body.List("spec", "volumeClaimTemplates") {
			found.Insert(template.Str("metadata", "name"))
		}
		return found
	}
	before, after := names(d.Before()), names(d.Wanted.Body)
	lost := before.Difference(after)
	isStandIn := func(volume object.Fields) bool {
		return lost.Has(volume.Str("name")) && volume["persistentVolumeClaim"] == nil
	}
	isReplaced := !before.IsSuperset(after) || slices.ContainsFunc(d.Wanted.Body.PodTemplate().List("spec", "volumes"), isStandIn)
	return len(lost) > 0 && isReplaced && !after.Has(object.Unknown)
}

func scalingPolicy(body object.Fields) string {
	return body.Str("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
}

// losesEarlierClaims reports whether going back to a revision's number of pods would delete claims that were there before the one that failed.
func losesEarlierClaims(w *Wanted, e *inventory.Entry) bool {
	if e == nil || !hasCount(w.Body) || scalingPolicy(w.Body) != "Delete" && scalingPolicy(e.Body()) != "Delete" {
		return false
	}
	return w.Body.Count("spec", "replicas") < min(e.PodsBefore, e.Body().Count("spec", "replicas"))
}

func sortedModes(volume object.Fields) string {
	return fmt.Sprint(slices.Sorted(slices.Values(volume.Strings("spec", "accessModes"))))
}

// ScalesClaimsAway reports whether the operation takes a pod from a StatefulSet, by their number or by that of the first, whose claims
// Kubernetes then deletes.
func (op *Operation) ScalesClaimsAway() bool {
	if !op.Writes() || op.Live == nil {
		return false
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
