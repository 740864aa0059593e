package prune

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// deleteOrphans finishes the deletion of a StatefulSet whose replacement was cut short, and has left its pods without an owner. The claims stay.
func (p Pruner) deleteOrphans(ctx context.Context, statefulSet apply.Deletion) error {
	if statefulSet.Propagation == metav1.DeletePropagationOrphan {
		return nil
	}
	pods, err := p.Client.StatefulSetPods(ctx, statefulSet.ID)
	if err != nil {
		return fmt.Errorf("find the pods that %s has left: %w", statefulSet.ID, err)
	}
	var deletions safely.Group
	deletions.SetLimit(width)
	for _, pod := range pods {
		deletion := apply.Deletion{
			ID: object.Named(object.Pod, pod.Namespace, pod.Name), Cause: apply.Superseded,
			Ownership: object.Ownership{UID: string(pod.UID)}, Timeout: statefulSet.Timeout,
		}
		deletions.Go(func() error {
			_, err := apply.New(p.Client).Delete(ctx, deletion)
			return err
		})
	}
	return deletions.Wait()
}

// isStillSelected reports whether the old pods of a replaced workload must run on, since no later chart of the update has moved their Service.
func (p Pruner) isStillSelected(ctx context.Context, old *operation.Operation) (bool, error) {
	for _, id := range old.SelectedBy {
		service, err := p.Client.Get(ctx, id, "v1")
		if err != nil {
			return false, err
		}
		selector := service.StringMap("spec", "selector")
		if delete(selector, argo.HashLabel); old.Entry.Body().PodTemplate().HasLabels(selector) {
			p.Log.Warn(fmt.Sprintf("%s runs on until a later update, since %s selects its pods, and not the new ones", old.ID, id))
			return true, nil
		}
	}
	return false, nil
}
