package deploy

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/check"
)

// This file does to the cluster what must come before the Kubernetes provider's write.

// makeWay reports whether an object is there that the state lacks.
func (u *update) makeWay(ctx context.Context, node *plan.Node) (found bool, err error) {
	child, version := u.Checked.Child(node), node.Body.GVK().Version
	found, takeOver, open := child.Found, child.TakeOver, u.attempt.isOpen()
	if open {
		if err := u.clear(ctx, node, child); err != nil {
			return false, err
		}
		switch {
		case child.RestoredFirst():
			_, err := u.writer(node).Apply(ctx, child.Old.Inputs())
			return false, err
		case child.Discard != "":
			return false, nil
		case child.Old == nil && !found && check.Importable(node.ID):
			// A pre hook of the same name may have made it since the cluster was observed.
			live, err := u.Observed.Client.GetMetadata(ctx, node.ID)
			if err != nil {
				return false, err
			}
			found = live != nil && live.Owner() == u.Observed.Release
			takeOver = found
		}
	}
	if takeOver {
		deployers := append(drift.Deployers(child.Live), child.Manager)
		if child.Found && u.In.Manifests != nil {
			deployers = append(deployers, "kubectl", "kubectl-client-side-apply")
		}
		if err := u.writer(node).TakeOver(ctx, node.ID, version, deployers...); err != nil {
			return false, err
		}
	}
	if open && child.HandsOverReplicas {
		err = u.handOverReplicas(ctx, node)
	}
	if open && child.Claim != nil && err == nil {
		err = u.writer(node).Amend(ctx, node.ID, version, func(live object.Fields) (object.Fields, error) { return child.Claim.Patch(live), nil })
	}
	return found, err
}

// clear deletes what is in a child's way, and waits until that is gone.
func (u *update) clear(ctx context.Context, node *plan.Node, child *check.Child) error {
	for _, displaced := range child.Displaces {
		if err := u.discard(ctx, node, displaced, metav1.DeletePropagationBackground); err != nil {
			return err
		}
	}
	switch {
	case child.Doomed != "":
		return u.Observed.Client.AwaitGone(ctx, node.ID, child.Doomed, u.timeout(node))
	case child.Discard != "":
		return u.discard(ctx, node, check.Displaced{ID: node.ID, UID: child.Live.UID()}, child.Discard)
	}
	return nil
}

func (u *update) discard(ctx context.Context, sake *plan.Node, o check.Displaced, dependents metav1.DeletionPropagation) error {
	if err := u.Observed.Client.StartDelete(ctx, o.ID, o.UID, dependents); err != nil {
		return err
	}
	return u.Observed.Client.AwaitGone(ctx, o.ID, o.UID, u.timeout(sake))
}

// yieldQuota prunes early the workloads that take up a quota which a new one needs.
func (u *update) yieldQuota(ctx context.Context, node *plan.Node) error {
	for _, old := range u.Checked.Yielding {
		if old.Namespace != node.Namespace || !u.attempt.isOpen() {
			continue
		}
		u.Log.Warn(fmt.Sprintf("%s is pruned early, since the quota has no room for %s beside it", old.ID, node.ID))
		if err := u.discard(ctx, node, old, metav1.DeletePropagationBackground); err != nil {
			return err
		}
	}
	return nil
}

// replicasKeeper manages the replicas that a chart has dropped, until their autoscaler first writes them.
const replicasKeeper = "chartwave-replicas"

func (u *update) handOverReplicas(ctx context.Context, node *plan.Node) error {
	return u.writer(node).Amend(ctx, node.ID, node.Body.GVK().Version, func(live object.Fields) (object.Fields, error) {
		keeper := map[string]any{
			"manager": replicasKeeper, "operation": "Apply", "apiVersion": node.Body["apiVersion"], "fieldsType": "FieldsV1",
			"fieldsV1": map[string]any{"f:spec": map[string]any{"f:replicas": map[string]any{}}},
		}
		entries := slices.DeleteFunc(live.List("metadata", "managedFields"), func(entry object.Fields) bool { return entry.Str("manager") == replicasKeeper })
		return object.Fields{"metadata": map[string]any{"managedFields": append(entries, keeper)}}, nil
	})
}
