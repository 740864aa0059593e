package stamp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// The Kubernetes provider answers a change to one of these fields by deleting the volume and making a new one.
var (
	immutableClaimFields  = []string{"accessModes", "selector", "storageClassName", "volumeName"}
	immutableVolumeFields = []string{
		"awsElasticBlockStore", "azureDisk", "azureFile", "cephfs", "cinder", "csi", "fc", "flexVolume", "flocker",
		"gcePersistentDisk", "glusterfs", "hostPath", "iscsi", "local", "nfs", "photonPersistentDisk",
		"portworxVolume", "quobyte", "rbd", "scaleIO", "storageos", "vsphereVolume",
	}
)

func immutableFields(id object.ID) []string {
	switch {
	case id.Is(object.PVC):
		return immutableClaimFields
	case id.Is(object.PV):
		return immutableVolumeFields
	}
	return nil
}

// ImmutableVolumePaths lists the fields of a PVC or PV that no write can put back.
func ImmutableVolumePaths(id object.ID) []string {
	var paths []string
	for _, field := range immutableFields(id) {
		paths = append(paths, "spec."+field)
	}
	return paths
}

// VolumeIgnores lists the fields of a PVC or PV whose changes the engine must ignore. The provider compares with
// its state, not the cluster, so even spelling out the class that a claim already has would replace it.
func VolumeIgnores(node *plan.Node) []string {
	var paths []string
	for _, field := range immutableFields(node.ID) {
		if !node.AllowReplace || node.Body.Get("spec", field) == nil {
			paths = append(paths, "spec."+field)
		}
	}
	return paths
}

// CheckVolume reports a change that only a new, empty volume could honour. previous is the same object in the
// last revision, if known: where the chart has not changed, a difference from live is a transform's doing.
func CheckVolume(node *plan.Node, live, previous object.Fields) error {
	if live == nil {
		return nil
	}
	for _, field := range append(slices.Clone(immutableFields(node.ID)), "volumeMode") {
		want, have := node.Body.Get("spec", field), live.Get("spec", field)
		if want == nil || previous != nil && reflect.DeepEqual(want, previous.Get("spec", field)) {
			continue
		}
		if field == "accessModes" && want != object.Unknown {
			want, have = fmt.Sprint(slices.Sorted(slices.Values(node.Body.Strings("spec", field)))), fmt.Sprint(slices.Sorted(slices.Values(live.Strings("spec", field))))
		}
		if !drift.Satisfies(have, want) {
			return fmt.Errorf("%s: spec.%s cannot change from %v to %v without replacing the volume and losing its data. Restore the value, or %s",
				node.ID, field, have, want, AllowAdvice(node))
		}
	}
	return nil
}

// CheckClaimOwner refuses to replace a StatefulSet that takes its claims with it when it is deleted. previous is
// the same object as it was last applied.
func CheckClaimOwner(node *plan.Node, previous object.Fields) error {
	if node.AllowReplace || !previous.DeletesClaims() {
		return nil
	}
	for _, field := range []string{"podManagementPolicy", "revisionHistoryLimit", "selector", "serviceName", "volumeClaimTemplates"} {
		want, _ := json.Marshal(node.Body.Get("spec", field))
		have, _ := json.Marshal(previous.Get("spec", field))
		if !bytes.Equal(want, have) && !bytes.Contains(want, []byte(object.Unknown)) {
			return fmt.Errorf("%s: a change to spec.%s replaces it, and its persistentVolumeClaimRetentionPolicy then deletes its volumes. "+
				"Set whenDeleted to Retain in an update before this one, or %s", node.ID, field, AllowAdvice(node))
		}
	}
	return nil
}

// AllowAdvice says how to let an object be replaced.
func AllowAdvice(node *plan.Node) string {
	return fmt.Sprintf("allow the loss with the rule {match: {kind: %q, name: %q}, allowReplace: true}", node.Kind, node.Name)
}
