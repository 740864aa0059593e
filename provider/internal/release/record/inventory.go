package record

import (
	"context"

	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// SaveInventory writes an inventory. The returned function makes a record name it.
func (s *Store) SaveInventory(ctx context.Context, inv inventory.Inventory, salt string) (func(*Record), error) {
	packed, err := inv.Pack()
	if err != nil {
		return nil, err
	}
	ref, err := s.write(ctx, packed, salt)
	return func(rec *Record) {
		rec.Inventory, rec.Format2 = ref, Format2{}
		if rec.Fallback != nil {
			rec.Fallback.Spared = nil
		}
	}, err
}

// Inventory reads the inventory of a record, which may be nil. If none is stored, it has what the record knows.
func (s *Store) Inventory(ctx context.Context, rec *Record) (inventory.Inventory, error) {
	if rec == nil {
		return inventory.Inventory{}, nil
	}
	packed, err := s.read(ctx, rec.Inventory)
	if packed == nil {
		return rec.migrateInventory(s.owner), err
	}
	inv, err := inventory.Unpack(packed)
	if err != nil {
		return inv, s.damaged(rec.Inventory, err)
	}
	return inv, nil
}
