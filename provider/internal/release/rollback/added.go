package rollback

import (
	"context"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/prune"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// This file removes what the failed revision has added.

// sortAdded finds the added objects that are to go, last first. The early ones might stand in the way of the old.
func (r *run) sortAdded(ctx context.Context, snapshot *record.Snapshot, restorer *restorer) (early, late []*object.Object, err error) {
	guard := prune.Guard{
		Owners: []object.Owner{r.Observed.Release}, Retention: r.In.Retention(), Rules: r.In.Rules, CRDs: r.CRDs, Protected: r.Protected,
	}
	dealtWith := map[object.ID]bool{}
	for _, id := range slices.Concat(snapshot.Bystanders, object.SortedIDs(restorer.wanted)) {
		dealtWith[id] = true
	}
	candidates := slices.Concat(object.SortedIDs(r.Observed.Stack.Objects), object.SortedIDs(r.Given), r.rec.Creating, r.Planned)
	for _, id := range slices.Backward(candidates) {
		if dealtWith[id] || id.Is(object.CRD) && r.Observed.Stack.Objects[id] == nil && r.Given[id] == "" {
			continue
		}
		dealtWith[id] = true
		live, err := r.Observed.Client.Get(ctx, id, "")
		if err != nil {
			return nil, nil, err
		}
		added := &object.Object{ID: id, Body: live}
		switch reprieve := guard.Keeps(prune.Candidate{Cause: prune.Stray, Object: added, Live: live}); {
		case live == nil:
		case reprieve != nil:
			r.spared = append(r.spared, id)
		case restorer.mayBeHinderedBy(id):
			early = append(early, added)
		default:
			late = append(late, added)
		}
	}
	return early, late, nil
}

// mayBeHinderedBy reports whether an added object may refuse a write, or have taken the place of an old one.
func (r *restorer) mayBeHinderedBy(added object.ID) bool {
	if added.Group == object.ValidatingWebhook.Group || added.Is(object.ResourceQuota, object.LimitRange, object.HPA) {
		return true
	}
	return slices.ContainsFunc(r.missing, func(old object.ID) bool {
		return old.IsWorkload() && added.IsWorkload() || old.Kind == added.Kind && old.Is(object.Service, object.Ingress)
	})
}

func (r *run) remove(ctx context.Context, added []*object.Object) error {
	for _, o := range added {
		if err := r.Observed.Client.Delete(ctx, o.ID, o.Body.UID(), r.In.Timeout()); err != nil {
			return err
		}
	}
	return nil
}
