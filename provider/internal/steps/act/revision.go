package act

import (
	"cmp"
	"context"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/stamp"
)

// This file writes an attempt into Helm's record.

func (a *attempt) newRevision(rec *record.Record) (*record.Content, error) {
	manifest, err := a.finalManifest(inventory.Inventory{})
	revision := record.NewContent(a.Loaded.Chart)
	revision.Number, revision.FirstDeployed, revision.Labels = a.Decision.Revision, rec.FirstDeployed, a.In.Labels
	revision.Values, revision.Manifest, revision.Notes = a.In.Values, manifest, a.Loaded.Result.Output.Notes
	if a.Loaded.Earlier != nil {
		revision.WithChartOf(a.Loaded.Earlier)
	}
	for _, hook := range a.hooks {
		revision.Hooks = revision.Hooks.With(hook.Hook)
	}
	return revision, err
}

func (a *attempt) writeRevision(status record.Status, description string) error {
	revision := a.revision.Load()
	revision.Description = description
	warning, err := a.Cluster.Store.PutRevision(revision, status)
	if warning != "" {
		a.Log.Warn(warning)
	}
	return err
}

// conclude gives Helm's revision its last status, unless an earlier attempt has closed it.
func (a *attempt) conclude(ctx context.Context, status record.Status, description string) error {
	if !a.hasRevision() {
		return nil
	}
	// A run that has gone on with the revision has the last word on it.
	if err := a.edit(ctx, func(*record.Record) {}); err != nil {
		return err
	}
	// After `helm uninstall`, the revision must not come back.
	if history, err := a.Cluster.Store.History(ctx); err != nil || !history.Has(a.Decision.Revision) {
		return err
	}
	if err := a.writeRevision(status, description); err != nil {
		return err
	}
	return a.Cluster.Store.Retire(ctx, a.Decision.Revision, a.In.MaxHistory, status == record.Deployed)
}

// amendRevision brings Helm's record up to date with what has been written, also by a change that has made no new revision.
func (a *attempt) amendRevision(written inventory.Inventory) error {
	manifest, err := a.finalManifest(written)
	if err == nil && a.hasRevision() {
		a.revision.Load().Manifest = manifest
		return nil
	}
	if err != nil || !a.Observed.History.Has(a.Decision.Revision) {
		return err
	}
	return a.Cluster.Store.Amend(a.Decision.Revision, func(revision *record.Content) {
		revision.Labels, revision.Description = a.In.Labels, cmp.Or(a.In.Description, revision.Description)
		if revision.Manifest != "" {
			revision.Manifest = manifest
		}
	})
}

// finalManifest is for Helm's record, so that `helm rollback` keeps what the transforms and the policies did. What a policy has made of a
// child shows only in what has been written.
func (a *attempt) finalManifest(written inventory.Inventory) (string, error) {
	final := map[object.ID]object.Fields{}
	for _, op := range a.Checked.Operations.Wanted {
		w, e := op.Wanted, written.Entries[op.ID]
		if e.Body() != nil && e.Sent.Hash == w.Hash && !drift.Same(e.Body(), w.Body, op.Foreign.Paths) {
			final[w.Node.ID] = e.Body()
		} else if w.Transformed || a.remediated[op.ID] != nil || a.Loaded.Stored.IsFinal {
			final[w.Node.ID] = a.final(op).Wanted.Body
		}
	}
	var objects []*object.Object
	rewritten := false
	for _, o := range a.Loaded.Result.Objects {
		switch {
		case o.Preinstalled:
		case final[o.ID] != nil:
			objects, rewritten = append(objects, o.WithBody(stamp.Without(final[o.ID]))), true
		default:
			objects = append(objects, o)
		}
	}
	if !rewritten {
		return a.Loaded.Manifest, nil
	}
	return render.Serialize(objects)
}
