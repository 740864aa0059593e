package provider

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/stamp"
)

// This file keeps volumes from being lost, and their deletion from hanging.

func (c *construction) checkVolume(ctx context.Context, node *plan.Node) error {
	live, err := c.client.Get(ctx, node.ID, "v1")
	if err != nil {
		return err
	}
	var previous object.Fields
	if before := c.revision.previous[node.ID]; before != nil {
		previous = before.Body
	}
	if err := stamp.CheckVolume(node, live, previous); err == nil || !node.AllowReplace {
		return err
	}
	return c.checkUnmounted(ctx, node)
}

// checkUnmounted refuses to replace a claim that is in use: the provider would wait in vain for its deletion.
func (c *construction) checkUnmounted(ctx context.Context, node *plan.Node) error {
	if !node.Is(object.PVC) {
		return nil
	}
	pods, err := c.client.Typed.CoreV1().Pods(node.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("find the pods that mount %s: %w", node.ID, err)
	}
	for _, pod := range pods.Items {
		if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == node.Name
		}) {
			return fmt.Errorf("%s cannot be replaced while Pod %s mounts it; scale its users down first", node.ID, pod.Name)
		}
	}
	return nil
}

func (c *construction) checkClaimOwner(node *plan.Node, old *entry) error {
	if before := c.revision.previous[node.ID]; before != nil {
		return stamp.CheckClaimOwner(node, before.Body)
	}
	return stamp.CheckClaimOwner(node, old.inputs())
}

// freeLeavingClaims lets go of the claims that the engine is about to prune.
func (c *construction) freeLeavingClaims(ctx context.Context) error {
	if !c.opened.Load() || c.book == nil {
		return nil
	}
	leaving := object.Index(c.leaving())
	if !slices.ContainsFunc(object.SortedIDs(leaving), func(id object.ID) bool { return id.Is(object.PVC) }) {
		return nil
	}
	return c.hookRunner().Unmount(ctx, c.book.Hooks.Left, func(claim object.ID) bool { return leaving[claim] != nil })
}
