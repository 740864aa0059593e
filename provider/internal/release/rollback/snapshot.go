package rollback

import (
	"cmp"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/source"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/observe"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// NewFallback describes the revision that an upgrade is about to leave, and takes its snapshot. It returns nil if that
// revision never ran, or the record has a fallback already. found are the objects that the upgrade finds outside the state.
func NewFallback(seen *observe.Observed, loaded *source.Loaded, found []object.ID) (*record.Fallback, record.Snapshot) {
	snapshot := record.Snapshot{Hooks: loaded.RollbackHooks, Bystanders: found}
	switch rec := seen.Record; {
	case seen.Helms != nil && loaded.Previous != nil:
		for _, id := range object.SortedIDs(loaded.Previous) {
			o := loaded.Previous[id].Draft()
			o.Body.SetOwner(seen.Release)
			snapshot.Objects = append(snapshot.Objects, o)
		}
		normalize.Objects(snapshot.Objects, func(*object.Object) object.Fields { return nil })
		return &record.Fallback{Revision: seen.Helms.Version}, snapshot
	case seen.Author() != lifecycle.Chartwave || rec.Fallback != nil || !rec.Closed:
		return nil, snapshot
	}

	for _, id := range object.SortedIDs(seen.Stack.Objects) {
		entry := seen.Stack.Objects[id]
		if slices.Contains(seen.Record.Retained, id) {
			snapshot.Bystanders = append(snapshot.Bystanders, id)
			continue
		}
		o := &object.Object{ID: id, Body: entry.Inputs()}
		if rendered := cmp.Or(loaded.Previous[id], loaded.Index[id]); rendered != nil {
			o.Source = rendered.Source
		}
		snapshot.Objects = append(snapshot.Objects, o)
	}
	for _, id := range object.SortedIDs(loaded.Previous) {
		if o := loaded.Previous[id]; seen.Stack.HasCRD(id) && !o.Preinstalled {
			snapshot.CRDs = append(snapshot.CRDs, o)
		}
	}
	if seen.Stored != nil {
		snapshot.Secrets = seen.Stored.Secrets
	}
	return &record.Fallback{Revision: seen.Record.Revision, Edition: seen.Record.Edition}, snapshot
}

// Digest is the same for two bodies that put the same in the cluster.
func Digest(given object.Fields) string {
	body := object.New(given, "").Draft().Body
	delete(body.Map("metadata", "annotations"), object.Rewrite)
	delete(body.Map("metadata", "annotations"), object.AsInCluster)
	return stamp.Hash(body, "")
}
