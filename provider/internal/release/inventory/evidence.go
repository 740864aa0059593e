package inventory

import (
	"cmp"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/stamp"
)

// Evidence is what is known of a release's objects besides its stored inventory. Something other than an attempt may
// have written them: an update with --target, Helm, Pulumi's own chart, or a chartwave that had no inventory yet.
type Evidence struct {
	Release object.Owner
	// State has an entry for each object that the stack's state gives the chart.
	State []Entry
	// Helm is the release's latest revision, if Helm wrote that.
	Helm *HelmRevision
	// Earlier are the objects as a rollback would restore them, if an upgrade of an earlier format has not finished.
	Earlier map[object.ID]*object.Object
}

// HelmRevision is a revision that Helm wrote.
type HelmRevision struct {
	Objects map[object.ID]*object.Object
	// Applied is false for a revision that failed.
	Applied bool
	// Unclaimed are those of its objects that are to stay unmanaged.
	Unclaimed []object.ID
}

// Reconcile returns the inventory with the evidence taken in, and with each pending write settled by what the cluster
// has. live returns nil for an object that is gone, or unknown.
func (inv Inventory) Reconcile(evidence Evidence, live func(object.ID) object.Fields) Inventory {
	next := Inventory{Entries: make(map[object.ID]*Entry, len(inv.Entries)), Stored: inv.Stored}
	for id, e := range inv.Entries {
		next.Entries[id] = new(*e)
		next.Entries[id].settlePending(live(id))
	}
	for _, stated := range evidence.State {
		next.takeFromState(stated, live(stated.ID))
	}
	if !inv.Stored {
		next.takeEarlier(evidence.Earlier, live)
	}
	if evidence.Helm != nil {
		next.takeFromHelm(*evidence.Helm, evidence.Release, live)
	}
	for id, e := range next.Entries {
		if now := live(id); now != nil && e.Owns(now, evidence.Release) {
			e.UID = now.UID()
			// An update that was killed may have given it the release's new name.
			if !e.Shared && now.Owner() == evidence.Release {
				e.Release = evidence.Release
			}
		}
	}
	return next
}

func (e *Entry) settlePending(live object.Fields) {
	pending := e.Pending
	e.Pending = nil
	switch {
	case pending == nil || live == nil || !e.IsLive(*pending, live):
	case e.Sent.Body != nil && e.Sent.Hash == pending.Hash:
		e.Sent.Digest = Uncertain
	default:
		e.Sent, e.Claimed = *pending, false
	}
}

func (inv Inventory) takeFromState(stated Entry, live object.Fields) {
	e := inv.Entries[stated.ID]
	switch {
	case e == nil:
		// A stored inventory has every object of the last deployed revision.
		stated.Dropped, stated.Deployed = inv.Stored, !inv.Stored
		inv.Entries[stated.ID] = &stated
	case !inv.Stored:
		// An earlier format named the object, and knew no more of it than this.
		stated.Adopted, stated.Released, stated.Deployed = e.Adopted, stated.Released || e.Released, e.Deployed
		*e = stated
	case live != nil && !e.Shared && !e.IsLive(e.Sent, live) && e.IsLive(stated.Sent, live) && stated.Sent.Hash != "" && stated.Sent.Hash != e.LeftAt:
		e.Sent = stated.Sent
	}
}

// takeEarlier is for an earlier format's unfinished upgrade, whose state may be ahead of a rollback.
func (inv Inventory) takeEarlier(earlier map[object.ID]*object.Object, live func(object.ID) object.Fields) {
	if earlier == nil {
		return
	}
	for id, e := range inv.Entries {
		old := earlier[id]
		e.Deployed = old != nil
		if old == nil || e.Shared {
			continue
		}
		version := Found(old)
		if now := live(id); now == nil || !e.IsLive(e.Sent, now) && e.IsLive(version, now) || e.Sent.Body == nil {
			e.Sent = version
		}
	}
}

func (inv Inventory) takeFromHelm(revision HelmRevision, release object.Owner, live func(object.ID) object.Fields) {
	for id, e := range inv.Entries {
		e.Dropped = revision.Objects[id] == nil
	}
	for id, o := range revision.Objects {
		now := live(id)
		if now == nil || now.Owner() != release {
			continue
		}
		e := cmp.Or(inv.Entries[id], &Entry{ID: id})
		e.UID, e.Release, e.Deployed, e.Released = now.UID(), release, true, slices.Contains(revision.Unclaimed, id)
		e.Adopted, e.Original, e.Retain, e.Sent = false, nil, e.Retain || o.Body.AsksToStay(), Version{}
		if revision.Applied && !id.Is(object.CRD) {
			e.Sent = Found(o.Draft())
			e.Sent.Body.SetOwner(release)
		}
		inv.Entries[id] = e
	}
}

// Found is the version of an object that chartwave has found in the state or in a record.
func Found(o *object.Object) Version {
	body := drift.Stored(stamp.WithoutRewriteMarks(o.Body))
	return Version{Body: body, Source: o.Source, Hash: body.Annotation(object.ContentHash)}
}
