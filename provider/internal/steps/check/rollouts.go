package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// rollouts is what a release's Rollouts have to do with its other objects, by those.
type rollouts struct {
	// shares and toScaleDown are of the wanted ones.
	shares      map[object.ID]*argo.Share
	toScaleDown map[object.ID]bool
	// scaledDownBy is of the live ones.
	scaledDownBy map[object.ID]object.Fields
}

func (r Facts) findRollouts(wanted []*operation.Wanted) rollouts {
	found := rollouts{toScaleDown: map[object.ID]bool{}, scaledDownBy: map[object.ID]object.Fields{}}
	var all, routes []*object.Object
	for _, w := range wanted {
		if w.Node.Is(object.Rollout) {
			rollout := w.Node.WithBody(w.Body)
			all, found.toScaleDown[rollout.ScaleTarget()] = append(all, rollout), true
		} else if argo.IsGatewayRoute(w.Node.ID) {
			routes = append(routes, w.Node.WithBody(w.Body))
		}
	}
	found.shares = argo.Shares(routes, all...)
	for id := range r.Live.Inventory.Entries {
		live := r.Live.Get(id)
		if !id.Is(object.Rollout) || live == nil {
			continue
		}
		running := object.New(live, "")
		source := running.TemplateSource()
		found.scaledDownBy[running.ScaleTarget()] = live
		if !slices.ContainsFunc(all, func(rollout *object.Object) bool { return rollout.TemplateSource() == source }) {
			// Its scaleDown tells nothing: an earlier attempt may have turned that off, and no more.
			found.scaledDownBy[source] = live
		}
		if !slices.ContainsFunc(all, func(rollout *object.Object) bool { return rollout.ID == id }) {
			continue
		}
		for shared := range argo.Shares(nil, running) {
			if share := found.shares[shared]; share != nil && argo.HasHashes(shared) {
				share.ManagedBy = id.Name
			}
		}
		if service, hash := argo.StableService(live); found.shares[service] != nil {
			found.shares[service].StableHash = hash
		}
	}
	return found
}

// argoShare gives what Argo writes to a live object, or nil. That its Rollouts cannot be listed matters only if a controller has written to it.
func (g *gatherer) argoShare(ctx context.Context, id object.ID, live object.Fields) (*argo.Share, error) {
	if share := g.rollouts.shares[id]; share != nil {
		return share, nil
	}
	if holder := object.Named(object.Rollout, id.Namespace, live.Annotation(argo.ManagedBy)); g.leaving[holder] && id.Is(object.Service) {
		pods := g.Live.Get(holder)
		if source := g.Live.Get(object.New(pods, "").TemplateSource()); source != nil {
			pods = source
		}
		return &argo.Share{LeavingPods: pods.PodTemplate()}, nil
	}
	share, err := g.Cluster.ArgoShare(ctx, id, live)
	if err != nil && drift.HasController(live) {
		return nil, fmt.Errorf("a controller has written to it, perhaps for a Rollout: %w. Allow that", err)
	}
	return share, nil
}
