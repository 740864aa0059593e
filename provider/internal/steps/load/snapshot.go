package load

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"regexp"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This file makes the stored form of the revision that an upgrade is about to supersede.

// WayBack is what an attempt stores, so that a rollback, a reverted program and rollbackTo can return to a revision.
type WayBack struct {
	Fallback record.Fallback
	Snapshot *record.Snapshot
}

// wayBack returns nil if the record has the way back already, or if there is none.
func (t templater) wayBack(ctx context.Context, inv inventory.Inventory, loaded *Loaded, amends bool) (way *WayBack, err error) {
	o, rec := t.Observed, t.Observed.Record
	way = &WayBack{}
	switch {
	case loaded.Helm != nil && loaded.Helm.Applied:
		way.Fallback.Revision = o.Helms.Number
		way.Snapshot, err = t.Cluster.Store.Snapshot(ctx, t.restoredByHelm().Ref)
		if way.Snapshot == nil && err == nil {
			way.Snapshot, err = t.takeSnapshot(inv, nil, loaded.Previous)
		}
	case o.Author() != observe.Chartwave:
		return nil, nil
	case rec.Fallback != nil:
		way.Fallback = *rec.Fallback
		way.Snapshot, err = t.Cluster.Store.Snapshot(ctx, rec.Fallback.Ref())
	case rec.Closed && (amends || !loaded.Wanted.Reused):
		way.Fallback = record.Fallback{Revision: rec.Revision, Edition: rec.Edition}
		// There is one already if a change of that revision has not finished.
		way.Snapshot, err = t.Cluster.Store.Snapshot(ctx, rec.Snapshots[rec.Revision].Ref)
		if way.Snapshot == nil && err == nil {
			way.Snapshot, err = t.takeSnapshot(inv, cmp.Or(o.Stored, &record.Render{}), loaded.Previous)
		}
	}
	if way.Snapshot == nil || err != nil {
		return nil, err
	}
	// A password that has been changed by hand must not come back. Where the copies cannot follow it, that is no reason to
	// refuse the upgrade: they are then as the cluster has them now.
	if _, err := t.updateSnapshot(ctx, way.Snapshot, way.Fallback.Revision, forFallback); err != nil && !errors.Is(err, errUnknownValue) {
		return nil, err
	}
	return way, nil
}

// restoredByHelm names the snapshot of the revision to which `helm rollback` has gone, if it has.
func (t templater) restoredByHelm() record.SnapshotRef {
	for number, stored := range cmp.Or(t.Observed.Record, &record.Record{}).Snapshots {
		if t.Observed.HelmRolledBackTo(number) {
			return stored
		}
	}
	return record.SnapshotRef{}
}

// inCRDsFolder matches the source of an object in the crds/ of a chart or a subchart. Today's chart may no longer have that file.
var inCRDsFolder = regexp.MustCompile(`^[^/]+(/charts/[^/]+)*/crds/`)

// takeSnapshot has the objects of the last deployed revision, whose render is last, or nil if it is Helm's. A CRD of crds/ is never
// rolled back, as with Helm.
func (t templater) takeSnapshot(inv inventory.Inventory, last *record.Render, rendered map[object.ID]*object.Object) (*record.Snapshot, error) {
	snapshot := &record.Snapshot{}
	for _, e := range inv.Sorted() {
		switch o := rendered[e.ID]; {
		case !e.Deployed || e.Dropped || e.Released && last != nil:
		case o != nil && o.Preinstalled, inCRDsFolder.MatchString(e.Sent.Source):
		case e.Sent.Body != nil:
			source := cmp.Or(o, &object.Object{Source: e.Sent.Source}).Source
			snapshot.Objects = append(snapshot.Objects, &object.Object{ID: e.ID, Body: e.Sent.Body, Source: source})
		case e.Is(object.CRD) && o != nil:
			snapshot.CRDs = append(snapshot.CRDs, o)
		}
	}
	if last == nil {
		frozen, err := t.freeze(t.Observed.Helms.Hooks)
		snapshot.Hooks, snapshot.Notes = frozen, t.Observed.Helms.Notes
		return snapshot, err
	}
	snapshot.Notes, snapshot.Secrets, snapshot.Derived, snapshot.Recipe = last.Output.Notes, last.Secrets, last.Derived, last.Recipe
	if final := last.Final; final != nil {
		snapshot.Hooks, snapshot.Hidden, snapshot.Secrets = final.Hooks, final.Hidden, final.Secrets
		if final.CRDs != nil {
			snapshot.CRDs = final.CRDs
		}
		return snapshot, nil
	}
	// Helm's record has the hooks after patches and transforms, unless they were too large for it.
	revision, err := t.Cluster.Store.Revision(t.Observed.Record.Revision)
	if err != nil {
		return nil, err
	}
	if revision.Hooks == nil && revision.Manifest == "" {
		revision.Hooks = last.Output.Hooks
	}
	snapshot.Hooks, err = t.freeze(revision.Hooks)
	return snapshot, err
}

// freeze gives the hooks of Helm's record as a snapshot has them.
func (t templater) freeze(stored render.StoredHooks) (render.StoredHooks, error) {
	parsed, err := t.helmsHooks(stored)
	// What an earlier revision's hooks have become under today's rules must not keep a later one out.
	prepared, _ := hooks.Prepare(parsed, t.In.Rules)
	frozen, again := hooks.Freeze(prepared)
	return frozen, errors.Join(err, again)
}

// updateSnapshot gives a snapshot the generated values that are in use.
func (t templater) updateSnapshot(ctx context.Context, snapshot *record.Snapshot, revision int, why purpose) (update, error) {
	thawed, err := hooks.Thaw(snapshot.Hooks)
	if err != nil {
		return update{}, err
	}
	all := slices.Clone(snapshot.Objects)
	for _, hook := range thawed {
		all = append(all, hook.Object)
	}
	u, err := t.updateValues(ctx, all, revision, snapshot.Recipe, why)
	if u.objects == nil {
		return u, err
	}
	changed := map[object.ID]*object.Object{}
	for i, hook := range thawed {
		hook.Object = u.objects[len(snapshot.Objects)+i]
	}
	for i, o := range snapshot.Objects {
		snapshot.Objects[i] = u.objects[i].Draft()
		if !reflect.DeepEqual(o.Body, u.objects[i].Body) {
			changed[o.ID] = u.objects[i]
		}
	}
	for _, o := range snapshot.Objects {
		stamp.Restamp(o, changed, t.Observed.Salt)
	}
	snapshot.Notes, snapshot.Recipe = cmp.Or(u.notes[snapshot.Notes], snapshot.Notes), snapshot.Recipe.WithUnplaced(u.unplaced)
	snapshot.Traces = append(snapshot.Traces, record.NewSecrets(u.traces)...)
	frozen, again := hooks.Freeze(thawed)
	snapshot.Hooks = frozen
	return u, errors.Join(err, again)
}

// maxLocalArchive limits what is stored of a chart's folder.
const maxLocalArchive = 4 << 20

// newRecipe is for a fresh render. Its chart is named when that is stored.
func (r rendering) newRecipe() (_ *record.Recipe, err error) {
	t := r.by
	recipe := &record.Recipe{Revision: r.request.Revision, Upgrade: r.request.Upgrade, Now: t.now, Code: t.chart.CodeDigest(), CRDs: t.chart.CRDDigest()}
	recipe.Generates = len(r.result.Output.Trace.Calls) > 0 || t.lookups.asksForSecret()
	if recipe.Generates {
		recipe.Patches, recipe.Registries, recipe.PostRenderer = plan.PatchesOf(t.In.Rules), t.In.ImageRegistries, t.postRendererHash()
		recipe.Unplaced, recipe.Unfound = r.outcome.Unplaced(), t.lookups.unfoundSecrets()
		recipe.Values, err = render.PackValues(t.chart.Values)
	}
	return recipe, err
}
