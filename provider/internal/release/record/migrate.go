package record

import (
	"encoding/json"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/packing"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// Formats 1 and 2 had no inventory. The stack's state stood for it, with the lists below for what the state missed.

// Format2 holds those lists, until the first attempt stores an inventory.
type Format2 struct {
	// Creating are the objects that an unfinished attempt may have made without the stack's state knowing.
	Creating PackedIDs `json:"creating,omitempty"`
	// Retained are the old children that the engine was told not to delete.
	Retained PackedIDs `json:"retained,omitempty"`
}

// migrate brings a record of any earlier format to the meaning of today's.
func (r *Record) migrate() {
	if r.Format == 1 {
		r.Unrecorded = !r.Installed
	}
	if r.Format <= 3 {
		r.UntransformedUpTo = r.Revision
	}
}

func (r *Record) migrateInventory(release object.Owner) inventory.Inventory {
	entries := map[object.ID]*inventory.Entry{}
	for _, id := range r.Creating {
		entries[id] = &inventory.Entry{ID: id, Release: release, Retain: id.HoldsData()}
	}
	released := r.Retained
	if r.Fallback != nil {
		released = slices.Concat(released, r.Fallback.Spared)
	}
	for _, id := range released {
		entries[id] = &inventory.Entry{ID: id, Release: release, Released: true}
	}
	return inventory.Inventory{Entries: entries}
}

// MarkAdopted tells an inventory that was never stored which objects the unfinished upgrade found in the cluster.
func (s *Snapshot) MarkAdopted(inv inventory.Inventory, release object.Owner) {
	restored := object.Index(s.Objects)
	for _, id := range s.Bystanders {
		if restored[id] == nil && (inv.Entries[id] == nil || !inv.Entries[id].Released) {
			inv.Entries[id] = &inventory.Entry{ID: id, Release: release, Adopted: true}
		}
	}
}

// PackedIDs is a list that is stored compressed.
type PackedIDs []object.ID

// MarshalJSON implements json.Marshaler.
func (ids PackedIDs) MarshalJSON() ([]byte, error) {
	packed, err := packing.Pack([]object.ID(ids))
	if err != nil {
		return nil, err
	}
	return json.Marshal(packed)
}

// UnmarshalJSON implements json.Unmarshaler.
func (ids *PackedIDs) UnmarshalJSON(encoded []byte) error {
	var packed []byte
	if err := json.Unmarshal(encoded, &packed); err != nil {
		return err
	}
	return packing.Unpack(packed, (*[]object.ID)(ids))
}
