package cluster

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"

	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
)

// ChildManager is the field manager of every child. The Kubernetes provider would draw a random one for each
// create, which then conflicts with its predecessor on an object that was retained. The prefix is the one by
// which the provider, from 4.29 on, turns the fields of its own create into applied ones.
const ChildManager = "pulumi-kubernetes-chartwave"

// HookManager is the field manager of hook objects.
const HookManager = "chartwave-hooks"

// HandOver gives manager the fields that Helm, a hook, or the named earlier manager of a Pulumi resource, has on an
// object. Its next apply can then change and remove them without a conflict.
func (c *Client) HandOver(ctx context.Context, id object.ID, version, earlier, manager string) error {
	resource, err := c.Resource(id.GroupKind().WithVersion(version), id.Namespace)
	if err != nil {
		return unlessAbsent("take over the fields of", id, err)
	}
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := resource.Get(ctx, id.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		entries, former := live.GetManagedFields(), sets.New[string]()
		for i, entry := range entries {
			name := strings.TrimSuffix(entry.Manager, ".exe")
			replaced := name == earlier || slices.Contains([]string{"helm", "pulumi-resource-kubernetes", HookManager}, name)
			if replaced && entry.Subresource == "" && entry.Manager != manager {
				// csaupgrade merges only entries of this operation.
				entries[i].Operation = metav1.ManagedFieldsOperationUpdate
				former.Insert(entry.Manager)
			}
		}
		if former.Len() == 0 {
			return nil
		}
		live.SetManagedFields(entries)
		if err := csaupgrade.UpgradeManagedFields(live, former, manager); err != nil {
			return err
		}
		patch, err := json.Marshal(object.Fields{"metadata": object.Fields{
			"managedFields": live.GetManagedFields(), "resourceVersion": live.GetResourceVersion(),
		}})
		if err == nil {
			_, err = resource.Patch(ctx, id.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
		return err
	})
	return unlessAbsent("take over the fields of", id, err)
}
