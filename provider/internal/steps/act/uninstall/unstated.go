package uninstall

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// addWhatTheStateLacks leaves it to chartwave to delete the objects that the engine may not know: those of the updates that are newer than
// the stack's state, and those that Helm has brought back since.
func (u *uninstaller) addWhatTheStateLacks(ctx context.Context) error {
	for _, e := range u.Inventory.Entries {
		if e.EngineDeletes == inventory.Yes && u.step.Attempt < u.rec.Attempt {
			e.EngineDeletes = inventory.Maybe
		}
	}
	if u.helms == nil || !u.Inventory.Stored {
		return nil
	}
	deletable, err := u.deletableObjects(ctx)
	if err != nil {
		return err
	}
	objects, _ := render.Parse(u.helms.Manifest, "") // Helm has parsed them
	for _, o := range objects {
		id := o.ID
		id.Namespace = cmp.Or(id.Namespace, u.Release.Namespace)
		if namespaced, err := u.Client.Namespaced(o.Body.GVK()); err == nil && !namespaced {
			id.Namespace = ""
		}
		live, err := u.Client.GetMetadata(ctx, id)
		switch known := cmp.Or(u.Inventory.Entries[id], &inventory.Entry{}); {
		case err != nil:
			return err
		case live.Owner() != u.Release, known.Released, known.Retain, known.Adopted:
		case deletable[id]:
			u.Inventory.Entries[id] = &inventory.Entry{ID: id, UID: live.UID(), Release: u.Release, Deployed: true, Sent: known.Sent, Depth: known.Depth}
		case known.UID != live.UID():
			u.Log.Warn(fmt.Sprintf("%s stays, since Helm has made it, and no update has told whether the program retains it", id))
		}
	}
	return nil
}

// deletableObjects are those that a revision has had, and has not retained. Data is not among them: no preview has announced its deletion.
func (u *uninstaller) deletableObjects(ctx context.Context) (map[object.ID]bool, error) {
	deletable := map[object.ID]bool{}
	note := func(id object.ID, body object.Fields) {
		deletable[id] = body != nil && !id.HoldsData() && !body.DeletesClaims() && body.Annotation(object.Retained) == ""
	}
	for _, number := range slices.Sorted(maps.Keys(u.rec.Snapshots)) {
		snapshot, err := u.store.Snapshot(ctx, u.rec.Snapshots[number].Ref)
		if err != nil {
			return nil, err
		}
		for _, o := range cmp.Or(snapshot, &record.Snapshot{}).Objects {
			note(o.ID, o.Body)
		}
	}
	for id, e := range u.Inventory.Entries {
		note(id, e.Body())
	}
	return deletable, nil
}
