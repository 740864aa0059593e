package act

import (
	"context"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/load"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This file stores what the ways back to a revision will need.

// saveWayBack stores the revision that an upgrade supersedes, and returns the change to the record that names it. It does so also
// without rollbackOnFailure, which may be turned on after a failure. An attempt that changes a revision's objects stores them as they
// were too, until it has finished.
func (a *attempt) saveWayBack(ctx context.Context) (func(*record.Record), error) {
	var way *load.WayBack
	var stored record.SnapshotRef
	var err error
	amends := a.amendsRevision()
	if amends || !a.Decision.Install && !a.Decision.Quiet {
		way, err = a.Loaded.WayBack(ctx, a.Live.Inventory, amends)
	}
	if way != nil {
		stored, err = a.Cluster.Store.SaveSnapshot(ctx, way.Snapshot, a.Observed.Salt)
		way.Fallback.Snapshot, way.Fallback.SnapshotParts = stored.Name, stored.Parts
	}
	return func(rec *record.Record) {
		if a.Observed.Author() != observe.Chartwave {
			rec.Fallback, rec.Rollback = nil, nil
			// A release that was installed anew has the same numbers for other revisions.
			if !slices.ContainsFunc(a.Observed.History, func(revision record.Revision) bool { return !revision.Unmanaged }) {
				rec.Snapshots, rec.UntransformedUpTo = nil, 0
			}
		}
		if way == nil {
			return
		}
		// The snapshot of an upgrade that an earlier format began has only what its rollback needs.
		if _, isFiled := rec.Snapshots[way.Fallback.Revision]; isFiled || rec.Fallback == nil {
			rec.AddSnapshot(way.Fallback.Revision, stored, a.Observed.History)
		}
		if !amends {
			rec.Fallback, rec.Rollback = &way.Fallback, nil
		}
	}, err
}

// amendsRevision reports whether the attempt gives the objects of a revision that has finished other content, as a new transform does.
func (a *attempt) amendsRevision() bool {
	rec := a.Observed.Record
	return !a.Decision.New && rec.Closed && rec.Fallback == nil && slices.ContainsFunc(a.Checked.Operations.Wanted, (*operation.Operation).WritesNewVersion)
}

// finalRender is the render as it is stored, with what the transforms and the policies have made of it.
func (a *attempt) finalRender(archive record.Archive) (record.Render, error) {
	loaded, err := a.Loaded.WithHooks(a.hooks)
	if err != nil {
		return record.Render{}, err
	}
	stored := loaded.Stored
	stored.Final = &record.Final{Hidden: a.finalResult().Hidden(), Secrets: record.NewSecrets(a.Checked.Secrets.Strings())}
	for _, op := range a.Checked.Operations.Wanted {
		if node := op.Wanted.Node; a.In.PostRenderer != nil && op.Wanted.Shared && !node.Preinstalled {
			stored.Final.CRDs = append(stored.Final.CRDs, a.Loaded.Index[node.ID])
		}
	}
	if recipe := stored.Recipe; recipe != nil && recipe.Generates && a.In.RollbackTo == 0 {
		stored.Recipe = new(*recipe)
		stored.Recipe.Chart = archive
	}
	stored.Final.Hooks, err = hooks.Freeze(a.hooks)
	return stored, err
}
