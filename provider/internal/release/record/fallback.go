package record

import (
	"context"
	"fmt"

	helmrelease "helm.sh/helm/v3/pkg/release"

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
	// Spared are the volumes, and the like, that a failed revision added and a rollback has left.
	Spared PackedIDs `json:"spared,omitempty"`
}

// Rollback is one that has begun and has not ended.
type Rollback struct {
	// Fingerprint and Outcome are those of the revision that failed, and Cause says why it did.
	Fingerprint string `json:"fingerprint"`
	Outcome     string `json:"outcome"`
	Cause       string `json:"cause"`
}

// Snapshot is what a rollback puts back. The stack's state cannot serve: a failed upgrade overwrites it.
type Snapshot struct {
	// Objects are as the Kubernetes provider was given them, transforms and all.
	Objects []*object.Object `json:"objects"`
	// CRDs are those of the templates that are kept out of the state.
	CRDs []*object.Object `json:"crds,omitempty"`
	// Bystanders were there before the upgrade, but not as a part of the revision.
	Bystanders []object.ID         `json:"bystanders,omitempty"`
	Hooks      []*helmrelease.Hook `json:"hooks,omitempty"`
	Secrets    [][]byte            `json:"secrets,omitempty"`
}

// SaveSnapshot writes a snapshot, and names it in the fallback.
func (s *Store) SaveSnapshot(ctx context.Context, snapshot Snapshot, salt string, fallback *Fallback) (err error) {
	fallback.Snapshot, fallback.SnapshotParts, err = save(ctx, s, snapshot, salt)
	return err
}

// Snapshot reads a fallback's snapshot.
func (s *Store) Snapshot(ctx context.Context, fallback *Fallback) (*Snapshot, error) {
	snapshot, err := read[Snapshot](ctx, s, fallback.Snapshot, fallback.SnapshotParts)
	if snapshot == nil && err == nil {
		err = fmt.Errorf("Secret %s/%s, which held revision %d, has been deleted", s.owner.Namespace, s.partName(fallback.Snapshot, 0), fallback.Revision)
	}
	return snapshot, err
}
