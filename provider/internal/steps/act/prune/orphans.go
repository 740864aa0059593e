package prune

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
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
