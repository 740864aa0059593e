package record

import (
	"cmp"
	"context"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/images"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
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

// Rollback is a rollback that has begun and has not ended.
type Rollback struct {
	// Fingerprint and Outcome are those of the revision that failed, and Cause says why it did.
	Fingerprint string `json:"fingerprint"`
	Outcome     string `json:"outcome"`
	Cause       string `json:"cause"`
	// Hooks names those of its hooks that have run.
	Hooks []string `json:"hooks,omitempty"`
}

// Snapshot is a revision as it last ran. Every way back to it reads this.
type Snapshot struct {
	// Objects and Hooks are as they were written, after patches, transforms and policies. Up to format 3, Hooks has only those of a rollback.
	Objects []*object.Object   `json:"objects"`
	Hooks   render.StoredHooks `json:"hooks,omitempty"`
	// CRDs are those of the templates that are kept out of the state.
	CRDs  []*object.Object `json:"crds,omitempty"`
	Notes string           `json:"notes,omitempty"`
	// Secrets and Derived say what of it must not be shown.
	Secrets Secrets `json:"secrets,omitempty"`
	Derived
	// Recipe is nil for a revision that Helm or an earlier format has rendered.
	Recipe *Recipe `json:"recipe,omitempty"`
	// Bystanders, in format 2, were there before the upgrade, but not as a part of the revision.
	Bystanders []object.ID `json:"bystanders,omitempty"`
}

// Recipe is what a revision's templates were given, to run them again with the generated values that are in use by then.
type Recipe struct {
	// Revision, Upgrade and Now are what they saw of the release and the clock. Code and CRDs are the chart's CodeDigest and CRDDigest.
	Revision int       `json:"revision,omitempty"`
	Upgrade  bool      `json:"upgrade,omitempty"`
	Now      time.Time `json:"now,omitzero"`
	Code     string    `json:"code,omitempty"`
	CRDs     string    `json:"crds,omitempty"`
	// Generates says that they have drawn a value, or looked for a Secret. Otherwise the rest is empty.
	Generates bool `json:"generates,omitempty"`
	// Chart is empty if it was too large to store.
	Chart Archive `json:"chart,omitzero"`
	// Values are as render.PackValues gives them, and Unplaced has the draws that reach no Secret.
	Values   []byte                `json:"values,omitempty"`
	Unplaced map[string]draw.Value `json:"unplaced,omitempty"`
	// Unfound are the Secrets that they looked for in vain.
	Unfound []object.ID `json:"unfound,omitempty"`
	// Patches and Registries are as in a Render. PostRenderer is a hash of the command that ran before those applied.
	Patches      plan.Patches      `json:"patches,omitempty"`
	Registries   images.Registries `json:"registries,omitempty"`
	PostRenderer string            `json:"postRenderer,omitempty"`
}

// WithUnplaced is a copy for objects that have been brought up to date with a render that had those draws. nil changes nothing.
func (r *Recipe) WithUnplaced(draws map[string]draw.Value) *Recipe {
	if r == nil || draws == nil {
		return r
	}
	changed := *r
	changed.Unplaced = draws
	return &changed
}

// SnapshotRef names a revision's stored snapshot, and the chart for its recipe.
type SnapshotRef struct {
	Ref
	Chart string `json:"chart,omitempty"`
}

// Ref names the fallback's snapshot.
func (f *Fallback) Ref() Ref { return Ref{f.Snapshot, f.SnapshotParts} }

// SaveSnapshot writes a snapshot.
func (s *Store) SaveSnapshot(ctx context.Context, snapshot *Snapshot, salt string) (SnapshotRef, error) {
	ref, err := save(ctx, s, snapshot, salt)
	return SnapshotRef{ref, cmp.Or(snapshot.Recipe, &Recipe{}).Chart.Name}, err
}

// Snapshot reads a stored snapshot. It returns nil if there is none, or if a part of it has been deleted.
func (s *Store) Snapshot(ctx context.Context, ref Ref) (*Snapshot, error) {
	return load[Snapshot](ctx, s, ref)
}
