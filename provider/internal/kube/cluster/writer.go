package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// ChildManager is the field manager of every child. The Kubernetes provider would draw a random one for each
// create, which then conflicts with its predecessor on an object that was retained. The prefix is the one by
// which the provider, from 4.29 on, turns the fields of its own create into applied ones.
const ChildManager = "pulumi-kubernetes-chartwave"

// Creating is the manager under which that provider creates. It moves those fields to the child's manager in its first
// update of the object. Until then, an apply by the child's manager cannot remove one.
const Creating = "pulumi-kubernetes"

// IsAsCreated reports whether an object still has fields under Creating.
func IsAsCreated(live object.Fields) bool {
	return slices.ContainsFunc(live.List("metadata", "managedFields"), func(entry object.Fields) bool { return entry.Str("manager") == Creating })
}

// HookManager is the field manager of hook objects.
const HookManager = "chartwave-hooks"

// Writer writes objects from this process, under one field manager. CRDs, hooks and whatever else does not go
// through the engine go through it.
type Writer struct {
	client  *Client
	manager string
	dryRun  []string
}

// Writer returns the writer with the given field manager.
func (c *Client) Writer(manager string) Writer { return Writer{client: c, manager: manager} }

// DryRun is the same writer, but that its Create, Apply and Change only ask what would come of them.
func (w Writer) DryRun() Writer {
	w.dryRun = []string{metav1.DryRunAll}
	return w
}

// Create makes an object.
func (w Writer) Create(ctx context.Context, body object.Fields) (object.Fields, error) {
	resource, err := w.client.Resource(body.GVK(), body.ID().Namespace)
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", body.ID(), err)
	}
	live, err := resource.Create(ctx, &unstructured.Unstructured{Object: body}, metav1.CreateOptions{FieldManager: w.manager, DryRun: w.dryRun})
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", body.ID(), err)
	}
	return live.Object, nil
}

// Apply writes an object server-side, taking over any field that another manager has.
func (w Writer) Apply(ctx context.Context, body object.Fields) (object.Fields, error) {
	id := body.ID()
	resource, err := w.client.Resource(body.GVK(), id.Namespace)
	if err != nil {
		return nil, fmt.Errorf("apply %s: %w", id, err)
	}
	live, err := resource.Apply(ctx, id.Name, &unstructured.Unstructured{Object: body}, metav1.ApplyOptions{FieldManager: w.manager, Force: true, DryRun: w.dryRun})
	if err != nil {
		return nil, fmt.Errorf("apply %s: %w", id, err)
	}
	return live.Object, nil
}

// Overwrite is Apply for a child's object, which the Kubernetes provider may have created. live may be nil.
func (w Writer) Overwrite(ctx context.Context, body, live object.Fields) (object.Fields, error) {
	if IsAsCreated(live) {
		if err := w.TakeOver(ctx, body.ID(), body.GVK().Version); err != nil {
			return nil, err
		}
	}
	return w.Apply(ctx, body)
}

// Change sends a merge patch that sets the fields of body, and removes those that only before has, whoever manages them.
func (w Writer) Change(ctx context.Context, before, body object.Fields) (object.Fields, error) {
	id := body.ID()
	resource, err := w.client.Resource(body.GVK(), id.Namespace)
	original, beforeErr := json.Marshal(before)
	modified, bodyErr := json.Marshal(body)
	patch, patchErr := jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, nil)
	if err := cmp.Or(err, beforeErr, bodyErr, patchErr); err != nil {
		return nil, fmt.Errorf("patch %s: %w", id, err)
	}
	live, err := resource.Patch(ctx, id.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: w.manager, DryRun: w.dryRun})
	if err != nil {
		return nil, fmt.Errorf("patch %s: %w", id, err)
	}
	return live.Object, nil
}

// Creator is the field manager under which Put creates for the given one.
func Creator(manager string) string { return manager + "-create" }

// Put is Apply for a large object. One that is absent is created, which costs the API server half as much.
func (w Writer) Put(ctx context.Context, body object.Fields, absent bool) error {
	if absent {
		if _, err := w.client.Writer(Creator(w.manager)).Create(ctx, body); !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	if err := w.TakeOver(ctx, body.ID(), "", Creator(w.manager)); err != nil {
		return err
	}
	_, err := w.Apply(ctx, body)
	return err
}

// TakeOver gives the writer's manager the fields that Helm, a hook, the Kubernetes provider's create, or the named
// earlier managers have on an object. Its next apply can then change and remove them without a conflict.
func (w Writer) TakeOver(ctx context.Context, id object.ID, version string, earlier ...string) error {
	return w.Amend(ctx, id, version, func(fields object.Fields) (object.Fields, error) {
		live, former := &unstructured.Unstructured{Object: fields}, sets.New[string]()
		entries := live.GetManagedFields()
		for i, entry := range entries {
			replaced := slices.Contains(earlier, entry.Manager) ||
				slices.Contains([]string{"helm", "pulumi-resource-kubernetes", Creating, HookManager}, strings.TrimSuffix(entry.Manager, ".exe"))
			if replaced && entry.Subresource == "" && entry.Manager != w.manager {
				// csaupgrade merges only entries of this operation.
				entries[i].Operation = metav1.ManagedFieldsOperationUpdate
				former.Insert(entry.Manager)
			}
		}
		if former.Len() == 0 {
			return nil, nil
		}
		live.SetManagedFields(entries)
		err := csaupgrade.UpgradeManagedFields(live, former, w.manager)
		return object.Fields{"metadata": map[string]any{"managedFields": live.GetManagedFields()}}, err
	})
}

// Amend sends the merge patch, if any, that amend makes for an object as it is at that moment.
func (w Writer) Amend(ctx context.Context, id object.ID, version string, amend func(live object.Fields) (object.Fields, error)) error {
	resource, err := w.client.Resource(id.GroupKind().WithVersion(version), id.Namespace)
	if err != nil {
		return unlessAbsent("take over the fields of", id, err)
	}
	// A workload's controller writes its status many times a second.
	err = retry.RetryOnConflict(wait.Backoff{Steps: 12, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.5}, func() error {
		live, err := resource.Get(ctx, id.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		patch, err := amend(live.Object)
		if patch == nil || err != nil {
			return err
		}
		patch.Set(live.GetResourceVersion(), "metadata", "resourceVersion")
		encoded, err := json.Marshal(patch)
		if err == nil {
			_, err = resource.Patch(ctx, id.Name, types.MergePatchType, encoded, metav1.PatchOptions{})
		}
		return err
	})
	return unlessAbsent("take over the fields of", id, err)
}
