package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// This file turns the state into evidence for the inventory. Nothing else goes by what the state says is deployed.

// Circumstances decide how far the state can be believed.
type Circumstances struct {
	Release object.Owner
	// Prefix begins the children's names, and Rendered are the chart's objects.
	Prefix   string
	Rendered map[object.ID]*object.Object
	Live     func(object.ID) object.Fields
	// Inventory is the stored one.
	Inventory inventory.Inventory
	// EarlierFormat says that the release has a record without an inventory, and Unfinished that its last attempt is.
	EarlierFormat, Unfinished bool
}

// Evidence has an entry for each object of the chart in the state.
func (s State) Evidence(c Circumstances) []inventory.Entry {
	found := map[object.ID]*engine.Entry{}
	for _, e := range s.marked {
		if c.Live(e.ID).UID() == e.UID {
			found[e.ID] = e
		}
	}
	maps.Copy(found, s.CRDs)
	maps.Copy(found, s.Objects)
	maps.Copy(found, s.Members)
	var entries []inventory.Entry
	for _, id := range object.SortedIDs(found) {
		// Without a prefix or a mark, a child of Chart v4 cannot be told from another chart's.
		if e := found[id]; c.Prefix != "" || e.Owner != (object.Owner{}) || c.Rendered[id] != nil {
			entries = append(entries, s.evidence(e, c))
		}
	}
	return entries
}

func (s State) evidence(e *engine.Entry, c Circumstances) inventory.Entry {
	if known := c.Inventory.Entries[e.ID]; c.Inventory.Stored && known != nil && (known.Shared || known.Sent.Hash == e.Hash) {
		return inventory.Entry{ID: e.ID, UID: e.UID} // it has nothing to add, and its body is costly to decode
	}
	entry := Entry(e)
	isUnmarked := e.Owner == object.Owner{}
	// A refresh copies into the state whatever has the name now: another's UID, and another release's marks.
	switch live := c.Live(e.ID); {
	case s.Release == nil && isUnmarked && live.UID() == e.UID:
		entry.Release = cmp.Or(live.Owner(), c.Release)
	case s.Release == nil:
		entry.Release = c.Release
	case c.EarlierFormat && c.Unfinished && !isUnmarked && !s.hasRelease(e.Owner):
		// The release was being renamed.
	default:
		entry.Release = s.Release.Owner
	}
	if isUnmarked && s.Release != nil && !c.EarlierFormat && !e.ID.Is(object.CRD) {
		entry.UID = ""
	}
	return entry
}

func (s State) hasRelease(release object.Owner) bool {
	return slices.ContainsFunc(s.AllParts, func(p *Part) bool { return p.Owner == release })
}

// Entry is what a child, a Crd part or a member says of its object.
func Entry(e *engine.Entry) inventory.Entry {
	entry := inventory.Entry{ID: e.ID, UID: e.UID, Release: e.Owner, Deployed: true, Released: e.Held, Retain: e.Retained, Depth: e.Depth()}
	inputs, isChild := e.Inputs(), !e.IsMember()
	entry.Shared = e.Type() == part.CRDType
	if entry.Shared {
		entry.Sent.Hash = inputs.Str("hash")
	} else {
		entry.Sent = inventory.Found(&object.Object{ID: e.ID, Body: inputs})
	}
	if e.Manager != inputs.Annotation(object.FieldManager) {
		entry.Manager = e.Manager
	}
	// The state does not show a child's retainOnDelete, which a transform may have set. Data gets the benefit of the doubt.
	entry.Retain = entry.Retain || isChild && (e.ID.HoldsData() || inputs.DeletesClaims())
	if isChild && !entry.Retain && !e.Held {
		entry.EngineDeletes = inventory.Yes
	}
	return entry
}

// PartEntries is what a part that the engine deletes says of its objects: an Objects resource of its members, and a Crd,
// which is then not retained, of its CRD.
func PartEntries(urn engine.URN, outputs engine.Value) (entries []inventory.Entry, err error) {
	switch string(urn.Type()) {
	case part.CRDType:
		release := object.Owner{Namespace: outputs.At("namespace").Str(), Name: outputs.At("name").Str()}
		entries = append(entries, inventory.Entry{ID: object.Named(object.CRD, "", outputs.At("crd").Str()), Release: release, Shared: true})
	case part.ObjectsType:
		var members []*engine.Entry
		members, err = engine.Members(urn, outputs)
		for _, member := range members {
			entries = append(entries, Entry(member))
		}
	}
	return entries, err
}
