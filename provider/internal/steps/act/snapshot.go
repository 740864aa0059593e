package act

import (
	"context"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// saveFallback stores the way back from an upgrade. It returns nil if the record has it already, or there is none. It
// does so also without rollbackOnFailure, which may be turned on after a failure.
func (a *attempt) saveFallback(ctx context.Context) (*record.Fallback, error) {
	rec, store := a.Observed.Record, a.Cluster.Store
	rotated := slices.DeleteFunc(slices.Clone(a.Checked.Operations.Wanted), func(op *operation.Operation) bool { return op.Rotated == nil })
	var fallback record.Fallback
	var snapshot *record.Snapshot
	switch {
	case a.Decision.Install || a.Decision.Quiet:
		return nil, nil
	case a.Loaded.Helm != nil && a.Loaded.Helm.Applied:
		fallback.Revision, snapshot = a.Observed.Helms.Number, a.takeSnapshot()
	case a.Observed.Author() != observe.Chartwave:
		return nil, nil
	case rec.Fallback == nil && rec.Closed && a.Decision.New:
		fallback.Revision, fallback.Edition, snapshot = rec.Revision, rec.Edition, a.takeSnapshot()
	case rec.Fallback != nil && len(rotated) > 0:
		var err error
		if snapshot, err = store.Snapshot(ctx, rec.Fallback); snapshot == nil {
			return nil, err
		}
		fallback = *rec.Fallback
	default:
		return nil, nil
	}
	// A password that has been rotated since must not come back.
	old := object.Index(snapshot.Objects)
	for _, op := range rotated {
		if o := old[op.ID]; o != nil {
			o.Body = o.Clone().Body
			drift.SetAll(o.Body, op.Rotated)
		}
	}
	return &fallback, store.SaveSnapshot(ctx, *snapshot, a.Observed.Salt, &fallback)
}

// takeSnapshot has the objects of the last deployed revision. A CRD of crds/ is never rolled back, as with Helm.
func (a *attempt) takeSnapshot() *record.Snapshot {
	snapshot := &record.Snapshot{Hooks: a.Loaded.RollbackHooks}
	if a.Observed.Stored != nil {
		snapshot.Secrets = a.Observed.Stored.Unprintable()
	}
	for _, e := range a.Live.Inventory.Sorted() {
		rendered := a.Loaded.Previous[e.ID]
		switch {
		case !e.Deployed || e.Dropped || e.Released && a.Loaded.Helm == nil:
		case e.Sent.Body != nil:
			o := &object.Object{ID: e.ID, Body: e.Sent.Body, Source: e.Sent.Source}
			if rendered != nil {
				o.Source = rendered.Source
			}
			snapshot.Objects = append(snapshot.Objects, o)
		case e.Is(object.CRD) && rendered != nil && !rendered.Preinstalled:
			snapshot.CRDs = append(snapshot.CRDs, rendered)
		}
	}
	return snapshot
}
