package load

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This file hashes what tells a later run whether anything has changed.

// Some pieces of a fingerprint, as the user is told of them. A change of any but the first is an upgrade, whatever is rendered.
const (
	chartInput      = "the chart"
	valuesInput     = "values"
	triggerInput    = "upgradeTrigger"
	rotateInput     = "a rule's rotate"
	RollbackToInput = "rollbackTo"
)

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
	names := []string{chartInput, valuesInput, "kubeVersion", "apiVersions", triggerInput}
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
		names, pieces = []string{RollbackToInput}, []any{r.In.RollbackTo}
	}
	hashes := map[string]string{}
	for i, name := range names {
		hashes[name] = object.Hash(pieces[i], r.Observed.Salt)
	}
	return object.Hash(pieces, ""), hashes
}

// reuseIfAlike returns the record's render if what has changed since, such as a README of the chart, is without effect.
func (t templater) reuseIfAlike(ctx context.Context, pieces map[string]string) (rendering, error) {
	rec, stored := t.Observed.Record, t.Observed.Stored
	if t.Observed.Author() != observe.Chartwave || stored == nil || rec.Fingerprint == "" {
		return rendering{}, nil
	}
	changed := func(name string) bool { return rec.Inputs[name] != pieces[name] }
	if slices.ContainsFunc([]string{valuesInput, triggerInput, rotateInput, RollbackToInput}, changed) {
		return rendering{}, nil
	}
	recipe := *cmp.Or(stored.Recipe, &record.Recipe{Revision: rec.Revision, Now: t.now})
	names := slices.Concat(slices.Collect(maps.Keys(rec.Inputs)), slices.Collect(maps.Keys(pieces)))
	var fresh rendering
	switch hasSameCode := recipe.Code == t.chart.CodeDigest(); {
	case hasSameCode && !t.chart.ReadsFiles() && !slices.ContainsFunc(names, func(name string) bool { return name != chartInput && changed(name) }):
	case !hasSameCode:
		// The edit may be in a branch that only an upgrade takes.
		recipe.Upgrade, recipe.Unfound = true, nil
		fallthrough
	default:
		fresh = t.renderIfAlike(ctx, &recipe)
		if fresh.result == nil {
			return fresh, nil
		}
	}
	again, err := t.reuse(ctx, rec.Fingerprint)
	if !again.reused {
		return rendering{}, err
	}
	if t.In.StrictValues && fresh.result != nil {
		again.unread, _ = fresh.checkValues(ctx)
	}
	return again, err
}

// renderIfAlike renders the program's chart with a recipe's revision, time and draws. It returns nothing unless the record's revision has
// that chart's version, and all that it gives. An upgrade reports any error.
func (t templater) renderIfAlike(ctx context.Context, recipe *record.Recipe) rendering {
	stored := t.Observed.Stored
	revision, err := t.Cluster.Store.Revision(t.Observed.Record.Revision)
	if err != nil || !revision.IsOf(t.chart) || recipe.CRDs != t.chart.CRDDigest() {
		return rendering{}
	}
	repatched := *stored
	repatched.Patches, repatched.Registries = plan.PatchesOf(t.In.Rules), t.In.ImageRegistries
	if was, is := t.finishStored(ctx, stored), t.finishStored(ctx, &repatched); was == nil || is == nil || !was.Same(is) {
		return rendering{}
	}
	last, err := t.complete(ctx, stored.Output)
	t, environment := t.repeating(recipe)
	if fresh, again := t.generate(ctx, environment, forTakeOver); err == nil && again == nil && last.Same(fresh.result) {
		return fresh
	}
	return rendering{}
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
