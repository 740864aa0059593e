package prune

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// deleteOrphans deletes what a StatefulSet has left when its replacement was cut short. That is what a successor would have adopted: the
// pods and the revisions that have no owner, and have its selector's labels and its name. The claims stay.
func (p Pruner) deleteOrphans(ctx context.Context, op *operation.Operation) error {
	spelt, err := object.Convert[*metav1.LabelSelector](op.Entry.Body().Get("spec", "selector"))
	if err != nil || spelt == nil {
		return fmt.Errorf("the pods that %s has left cannot be found without its selector; delete them by hand", op.ID)
	}
	selector, err := metav1.LabelSelectorAsSelector(spelt)
	if err != nil {
		return err
	}
	var orphans []apply.Deletion
	for _, kind := range []schema.GroupKind{object.Pod, {Group: "apps", Kind: "ControllerRevision"}} {
		err := p.Client.ListMetadata(ctx, kind, op.Namespace, selector.String(), func(item *metav1.PartialObjectMetadata) {
			if id := object.Named(kind, op.Namespace, item.Name); isNamedAfter(op.Name, item.Name) {
				ownership := object.Ownership{UID: string(item.UID)}
				orphans = append(orphans, apply.Deletion{ID: id, Cause: apply.Superseded, Ownership: ownership, Timeout: op.Deletion.Timeout})
			}
		})
		if err != nil {
			return fmt.Errorf("find what %s has left: %w", op.ID, err)
		}
	}
	for _, orphan := range orphans {
		if _, err := apply.New(p.Client).Delete(ctx, orphan); err != nil {
			return err
		}
	}
	return nil
}

// isNamedAfter reports whether name is the StatefulSet's with an ordinal or a hash after it.
func isNamedAfter(statefulSet, name string) bool {
	suffix, isLonger := strings.CutPrefix(name, statefulSet+"-")
	return isLonger && !strings.Contains(suffix, "-")
}
