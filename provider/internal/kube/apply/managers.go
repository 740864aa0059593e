package apply

import (
	"context"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file moves fields between field managers ahead of a write.

// replicasManager has the replicas that a write leaves out, until their autoscaler next sets them. Without a manager,
// the API server would remove the field and default it to 1.
const replicasManager = "chartwave-replicas"

func (a Applier) takeFields(ctx context.Context, c Change) error {
	var patches []Patch
	for _, shared := range c.Shared {
		patches = append(patches, Patch{Manager: object.SharedManager, Make: c.merge(shared)})
	}
	if c.ScalesUpTo > 0 {
		patches = append(patches, Patch{Manager: replicasManager, Make: Constant(object.Fields{"spec": map[string]any{"replicas": c.ScalesUpTo}})})
	}
	if len(c.FormerManagers) > 0 {
		patches = append(patches, Patch{Make: c.takeOver})
	}
	if c.HandsOverReplicas {
		patches = append(patches, Patch{Make: handOverReplicas})
	}
	if c.Claim != nil {
		patches = append(patches, Patch{Make: func(live object.Fields) (object.Fields, error) { return c.Claim.Patch(live), nil }})
	}
	for _, patch := range patches {
		patch.ID, patch.Version = c.Body.ID(), c.Body.GVK().Version
		if _, err := a.Patch(ctx, patch); err != nil {
			return err
		}
	}
	return nil
}

func (c Change) merge(shared drift.Shared) func(object.Fields) (object.Fields, error) {
	return func(live object.Fields) (object.Fields, error) {
		before, after := object.Fields{}, object.Fields{}
		before.Set(live.Get(shared.Keys...), shared.Keys...)
		after.Set(shared.Merge(c.Body.Get(shared.Keys...), live.Get(shared.Keys...)), shared.Keys...)
		if reflect.DeepEqual(before, after) {
			return nil, nil
		}
		return Difference(before, after)
	}
}

func (c Change) takeOver(fields object.Fields) (object.Fields, error) {
	live, former := &unstructured.Unstructured{Object: fields}, sets.New[string]()
	entries := live.GetManagedFields()
	for i, entry := range entries {
		if slices.Contains(c.FormerManagers, entry.Manager) && entry.Subresource == "" {
			// csaupgrade merges only entries of this operation.
			entries[i].Operation = metav1.ManagedFieldsOperationUpdate
			former.Insert(entry.Manager)
		}
	}
	if former.Len() == 0 {
		return nil, nil
	}
	live.SetManagedFields(entries)
	err := csaupgrade.UpgradeManagedFields(live, former, c.Manager)
	return SetManagers(live.GetManagedFields()), err
}

func handOverReplicas(live object.Fields) (object.Fields, error) {
	entries := slices.DeleteFunc(live.List("metadata", "managedFields"), func(entry object.Fields) bool {
		return entry.Str("manager") == replicasManager
	})
	return SetManagers(append(entries, object.Fields{
		"manager": replicasManager, "operation": "Apply", "apiVersion": live["apiVersion"], "fieldsType": "FieldsV1",
		"fieldsV1": map[string]any{"f:spec": map[string]any{"f:replicas": map[string]any{}}},
	})), nil
}

// shareSelector is for a Service that was made with Argo's hash. A later apply can then leave the selector out, as if Argo had written it.
func shareSelector(live object.Fields) (object.Fields, error) {
	entries := live.List("metadata", "managedFields")
	for _, entry := range entries {
		delete(entry.Map("fieldsV1", "f:spec"), "f:selector")
	}
	return SetManagers(append(entries, object.Fields{
		"manager": object.SharedManager, "operation": "Update", "apiVersion": live["apiVersion"], "fieldsType": "FieldsV1",
		"fieldsV1": map[string]any{"f:spec": map[string]any{"f:selector": map[string]any{}}},
	})), nil
}
