package prune

import (
	"context"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// giveBack returns an adopted object to what it was before the release took it.
func (p Pruner) giveBack(ctx context.Context, e *inventory.Entry) error {
	applier, original := apply.New(p.Client), e.Original
	isOurs := false
	live, err := applier.Patch(ctx, apply.Patch{ID: e.ID, Version: original.GVK().Version, Make: func(live object.Fields) (object.Fields, error) {
		// An object that the attempt never reached has no need of this, and one that was given away is not ours to change.
		isOurs = e.Owns(live, p.Release) && e.Sent.Body != nil && e.IsLive(e.Sent, live)
		if !isOurs {
			return nil, nil
		}
		return apply.Difference(content(e, e.Sent.Body), content(e, original))
	}})
	switch {
	case apierrors.IsInvalid(err) && isOurs && !e.HoldsData():
		// The attempt has replaced it, for an immutable field.
		deletion := apply.Deletion{ID: e.ID, Cause: apply.Replaced, Ownership: object.Ownership{UID: e.UID}, Timeout: p.Timeout}
		if e.Is(object.StatefulSet) {
			deletion.Propagation = metav1.DeletePropagationOrphan
		}
		_, err = applier.Write(ctx, apply.Change{Body: content(e, original), Manager: cluster.Agent, DeleteFirst: []apply.Deletion{deletion}})
		return err
	case live == nil || !isOurs:
		return err
	}
	managers := apply.SetManagers(original.List("metadata", "managedFields"))
	_, err = applier.Patch(ctx, apply.Patch{ID: e.ID, Make: apply.Constant(managers)})
	return err
}

// content is what of a body is given back. A volume's spec cannot be, since it may have been bound or have grown.
func content(e *inventory.Entry, body object.Fields) object.Fields {
	picked := maps.Clone(body)
	metadata := map[string]any{"name": e.Name, "labels": map[string]any{}, "annotations": map[string]any{}}
	for _, field := range []string{"namespace", "labels", "annotations"} {
		if value := body.Get("metadata", field); value != nil {
			metadata[field] = value
		}
	}
	picked["metadata"] = metadata
	if e.HoldsData() {
		delete(picked, "spec")
	}
	return picked
}
