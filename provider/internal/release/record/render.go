package record

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/images"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// Render is a revision's render, kept so that generated values stay as they are.
type Render struct {
	Output  render.Output    `json:"output"`
	AsFound []render.AsFound `json:"pins,omitempty"`
	// DrawsNothing says that it has no generated value. It is false in a render of format 3 or before, where that is not known.
	DrawsNothing bool `json:"drawsNothing,omitempty"`
	// Rotations is nil in a render of format 3 or before.
	Rotations *Rotations `json:"rotations,omitempty"`
	// Patches are those that the revision had.
	Patches plan.Patches `json:"patches,omitempty"`
	// Registries are the imageRegistries that it had.
	Registries images.Registries `json:"registries,omitempty"`
	// PostRendered are its Secrets as a post-renderer and the patches have left them. It is nil if it had no post-renderer.
	PostRendered []*object.Object `json:"postRendered,omitzero"`
	// Unread has a message for each value that has no effect.
	Unread []string `json:"unread,omitempty"`
	// RenewAt is when a generated certificate is due, or zero.
	RenewAt time.Time `json:"renewAt,omitzero"`
	// EarlierSecrets are those of the revisions of format 3 that rollbackTo can still name.
	EarlierSecrets map[int]Secrets `json:"earlierSecrets,omitempty"`
	// HiddenEarlier has, by revision, the fields that only an earlier one hid. After `helm rollback`, a refresh would read those.
	HiddenEarlier map[int][]render.Hidden `json:"hiddenEarlier,omitempty"`
	// Recipe is as in a Snapshot. Final is nil up to format 3.
	Recipe *Recipe `json:"recipe,omitempty"`
	Final  *Final  `json:"final,omitempty"`
	// IsFinal says that Output has an earlier revision's objects, to which no transform applies any more.
	IsFinal bool `json:"isFinal,omitempty"`
	Derived
	// TransformsReachAll is false for a revision that was made when transforms reached neither hooks nor a compact
	// chart's objects. It stays so until the next, or a new plugin alone would restart pods.
	TransformsReachAll bool `json:"transformsReachAll,omitempty"`
	// DeleteHooks, Twins and Secrets serve a destroy, which sees neither the chart nor its inputs.
	DeleteHooks render.StoredHooks `json:"deleteHooks,omitempty"`
	// Twins are the ordinary objects that share a name with a delete hook.
	Twins   []*object.Object `json:"twins,omitempty"`
	Secrets Secrets          `json:"secrets,omitempty"`
}

// Final is what the transforms and the policies have made of a render, besides the objects in the inventory.
type Final struct {
	Hooks   render.StoredHooks `json:"hooks,omitempty"`
	Hidden  []render.Hidden    `json:"hidden,omitempty"`
	Secrets Secrets            `json:"secrets,omitempty"`
	// CRDs are as in a Snapshot. They are stored only after a post-renderer, since Output has any others.
	CRDs []*object.Object `json:"crds,omitempty"`
}

// Rotations are the rules with a rotate: a revision's own, and those that had been carried out before it.
type Rotations struct {
	Own    []plan.Rule `json:"own,omitempty"`
	Before []plan.Rule `json:"before,omitempty"`
	// Earlier are those that the revisions before that one have carried out.
	Earlier []plan.Rule `json:"earlier,omitempty"`
}

// Derived is what a render has made of its secrets.
type Derived struct {
	// Traced is false in a render of format 3 or before, which has no Hidden.
	Traced bool            `json:"traced,omitempty"`
	Hidden []render.Hidden `json:"hidden,omitempty"`
	// SecretValues is a hash of which values were secret.
	SecretValues string `json:"secretValues,omitempty"`
	// SecretShapes are what secrecy.Shapes gives of the values.
	SecretShapes []object.Path `json:"secretShapes,omitempty"`
	// Traces are as in a secrecy.Set.
	Traces Secrets `json:"traces,omitempty"`
}

// Unprintable lists the texts that no message may show.
func (r *Render) Unprintable() Secrets {
	return slices.Concat(r.Secrets, r.Traces, cmp.Or(r.Final, &Final{}).Secrets)
}

// HiddenEarlierIn gives those of one object.
func (r *Render) HiddenEarlierIn(id object.ID) (paths []object.Path) {
	for _, revision := range slices.Sorted(maps.Keys(r.HiddenEarlier)) {
		paths = append(paths, render.HiddenIn(r.HiddenEarlier[revision], id)...)
	}
	return paths
}

// NewSecrets gives texts in the form in which they are stored.
func NewSecrets(texts []string) (s Secrets) {
	for _, text := range texts {
		s = append(s, []byte(text))
	}
	return s
}

// Secrets are secret values, which need not be text.
type Secrets [][]byte

// Strings gives the secrets as texts.
func (s Secrets) Strings() []string {
	values := make([]string, len(s))
	for i, value := range s {
		values[i] = string(value)
	}
	return values
}

// SaveRender writes a render.
func (s *Store) SaveRender(ctx context.Context, stored Render, salt string) (Ref, error) {
	return save(ctx, s, stored, salt)
}

// Render reads an edition's render. It returns nil if a part of it has been deleted.
func (s *Store) Render(ctx context.Context, edition Edition) (*Render, error) {
	return load[Render](ctx, s, Ref{edition.Render, edition.RenderParts})
}
