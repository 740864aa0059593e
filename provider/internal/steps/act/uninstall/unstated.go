package uninstall

import (
	"cmp"
	"context"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// addWhatTheStateLacks leaves it to chartwave to delete the objects that the engine may not know: those of the updates that are newer than
// the stack's state, and those that Helm has brought back since. Of Helm's it spares the data, which no preview has announced.
func (u *uninstaller) addWhatTheStateLacks(ctx context.Context) error {
	for _, e := range u.Inventory.Entries {
		if e.EngineDeletes == inventory.Yes && u.step.Attempt < u.rec.Attempt {
			e.EngineDeletes = inventory.Maybe
		}
	}
	history, err := u.store.History(ctx)
	if err != nil || !history.Latest().Unmanaged || !u.Inventory.Stored {
		return err
	}
	latest, err := u.store.Revision(history.Latest().Number)
	if err != nil {
		return err
	}
	objects, _ := render.Parse(latest.Manifest, "") // Helm has parsed them
	for _, o := range objects {
		id := o.ID
		id.Namespace = cmp.Or(id.Namespace, u.Release.Namespace)
		if namespaced, err := u.Client.Namespaced(o.Body.GVK()); err == nil && !namespaced {
			id.Namespace = ""
		}
		known := cmp.Or(u.Inventory.Entries[id], &inventory.Entry{})
		if known.Released || known.Retain || known.Adopted || known.HasPassword && known.Dropped || id.HoldsData() || o.Body.DeletesClaims() {
			continue
		}
		live, err := u.Client.GetMetadata(ctx, id)
		if err != nil {
			return err
		}
		if live.Owner() == u.Release {
			u.Inventory.Entries[id] = &inventory.Entry{ID: id, UID: live.UID(), Release: u.Release, Deployed: true, Sent: known.Sent, Depth: known.Depth}
		}
	}
	return nil
}
