package load

import (
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// This file hashes what tells a later run whether anything has changed.

// fingerprint covers what goes into the templates, as a whole and piece by piece.
func (r Inputs) fingerprint() (string, map[string]string) {
	digest := r.Chart.Digest()
	// A release that was stored with a folder's CRLF in it has not changed for that.
	if rec, saved := r.Observed.Record, r.Chart.DigestAsSaved; rec != nil && saved != nil {
		if fingerprint, parts := r.fingerprintWith(saved); fingerprint == rec.Fingerprint {
			return fingerprint, parts
		}
	}
	return r.fingerprintWith(digest)
}

func (r Inputs) fingerprintWith(digest []byte) (string, map[string]string) {
	names := []string{"the chart", "values", "kubeVersion", "apiVersions", "upgradeTrigger"}
	pieces := []any{digest, r.In.Values, r.In.KubeVersion, r.In.APIVersions, r.In.UpgradeTrigger}
	if r.In.Manifests != nil {
		names[0] = "the manifests"
	}
	if patches := plan.PatchesOf(r.In.Rules); patches != nil {
		names, pieces = append(names, "patches"), append(pieces, patches.Content())
	}
	// These count only if they are set, so that the fingerprints of releases without them stay the same.
	if rotations := plan.Rotations(r.In.Rules); rotations != nil {
		names, pieces = append(names, rotateInput), append(pieces, rotations)
	}
	if len(r.In.ImageRegistries) > 0 {
		names, pieces = append(names, "imageRegistries"), append(pieces, r.In.ImageRegistries)
	}
	if len(r.In.IntegerValues) > 0 {
		names, pieces = append(names, "integerValues"), append(pieces, r.In.IntegerValues)
	}
	if r.In.RollbackTo > 0 {
		names, pieces = []string{"rollbackTo"}, []any{r.In.RollbackTo}
	}
	hashes := map[string]string{}
	for i, name := range names {
		hashes[name] = object.Hash(pieces[i], r.Observed.Salt)
	}
	return object.Hash(pieces, ""), hashes
}

// layout covers what changes the children's place in the stack, a destroy, or Helm's record, without a new render.
func (t templater) layout(result *render.Result) func(deleteHooks render.StoredHooks) string {
	var placed []string
	for _, o := range result.Objects {
		if o.Preinstalled {
			placed = append(placed, o.String())
		}
	}
	slices.Sort(placed)
	secrets, hidden := t.Secrets.Strings(), result.Hidden()
	return func(deleteHooks render.StoredHooks) string {
		pieces := []any{t.Observed.Chart, t.Prefix, t.In.CRDsAsResources, placed, deleteHooks, secrets}
		if len(t.In.Labels) > 0 || t.In.Description != "" {
			pieces = append(pieces, t.In.Labels, t.In.Description)
		}
		if hidden != nil {
			pieces = append(pieces, hidden)
		}
		return object.Hash(pieces, t.Observed.Salt)
	}
}
