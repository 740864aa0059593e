package record

import (
	"context"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Fallback is the last revision that was deployed. The record has it from the opening of an upgrade until the stack's
// state and the cluster agree again.
type Fallback struct {
	// Revision is the one in Helm's record that has its manifest.
	Revision int `json:"revision"`
	// Edition is empty if the revision was Helm's.
	Edition
	// Snapshot names the stored Snapshot, which is in SnapshotParts Secrets.
	Snapshot      string `json:"snapshot"`
	SnapshotParts int    `json:"snapshotParts"`
	// Spared, in format 2, are the objects that a failed revision added and a rollback has left.
	Spared PackedIDs `json:"spared,omitempty"`
}

// Rollback is one that has begun and has not ended.
type Rollback struct {
	// Fingerprint and Outcome are those of the revision that failed, and Cause says why it did.
	Fingerprint string `json:"fingerprint"`
	Outcome     string `json:"outcome"`
	Cause       string `json:"cause"`
}

// Snapshot is what a rollback puts back: the inventory's objects as the upgrade found them.
type Snapshot struct {
	// Objects are as they were written, transforms and all.
	Objects []*object.Object `json:"objects"`
	// CRDs are those of the templates that are kept out of the state.
	CRDs []*object.Object `json:"crds,omitempty"`
	// Bystanders, in format 2, were there before the upgrade, but not as a part of the revision.
	Bystanders []object.ID        `json:"bystanders,omitempty"`
	Hooks      render.StoredHooks `json:"hooks,omitempty"`
	Secrets    Secrets            `json:"secrets,omitempty"`
}

// SaveSnapshot writes a snapshot, and names it in the fallback.
func (s *Store) SaveSnapshot(ctx context.Context, snapshot Snapshot, salt string, fallback *Fallback) error {
	ref, err := save(ctx, s, snapshot, salt)
	fallback.Snapshot, fallback.SnapshotParts = ref.Name, ref.Parts
	return err
}

// Snapshot reads a fallback's snapshot. It returns nil if a part of it has been deleted.
func (s *Store) Snapshot(ctx context.Context, fallback *Fallback) (*Snapshot, error) {
	return load[Snapshot](ctx, s, Ref{fallback.Snapshot, fallback.SnapshotParts})
}
