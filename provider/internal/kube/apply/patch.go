package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// conflicts is patient, since a workload's controller writes its status many times a second.
var conflicts = wait.Backoff{Steps: 12, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.5}

// Patch is a change to some fields of an object, whoever manages them.
type Patch struct {
	object.ID
	// Version is the API version, or "" for the preferred one. Manager is "" for the client's own name.
	Version, Manager string
	// Make is given the object as it is, and returns a JSON merge patch, or nil.
	Make func(live object.Fields) (object.Fields, error)
}

// Constant is a Patch's Make that does not depend on the object.
func Constant(patch object.Fields) func(object.Fields) (object.Fields, error) {
	return func(object.Fields) (object.Fields, error) { return patch, nil }
}

// Patch sends a patch, and returns the object as it then is, or nil if there is none.
func (a Applier) Patch(ctx context.Context, p Patch) (live object.Fields, err error) {
	err = retry.RetryOnConflict(conflicts, func() error {
		live, err = a.client.Get(ctx, p.ID, p.Version)
		if live == nil {
			return err
		}
		patch, err := p.Make(live)
		if patch == nil || err != nil {
			return err
		}
		patch.Set(live.Str("metadata", "resourceVersion"), "metadata", "resourceVersion")
		encoded, err := json.Marshal(patch)
		if err != nil {
			return err
		}
		live, err = a.send("patch", live, func(resource dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
			return resource.Patch(ctx, p.Name, types.MergePatchType, encoded, metav1.PatchOptions{FieldManager: p.Manager, DryRun: a.dryRun})
		})
		return err
	})
	if cluster.Absent(err) {
		return nil, nil
	}
	return live, err
}

// Difference is the merge patch that sets the fields of after, and removes those that only before has.
func Difference(before, after object.Fields) (patch object.Fields, err error) {
	original, beforeErr := json.Marshal(before)
	modified, afterErr := json.Marshal(after)
	encoded, patchErr := jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, nil)
	if err := cmp.Or(beforeErr, afterErr, patchErr); err != nil {
		return nil, err
	}
	return patch, json.Unmarshal(encoded, &patch)
}

// SetManagers is the merge patch that replaces an object's managedFields.
func SetManagers[T any](entries []T) object.Fields {
	return object.Fields{"metadata": map[string]any{"managedFields": entries}}
}
