package load

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This file loads the renders that the record holds.

// reuse returns the render of the record's revision, or else the one that last ran. It returns nothing if the inputs,
// or what comes of them, are not those of either.
func (t templater) reuse(ctx context.Context, fingerprint string) (rendering, error) {
	if t.Observed.Author() != observe.Chartwave || t.renews() {
		return rendering{}, nil
	}
	again, err := t.renderAgain(ctx, t.Observed.Stored, t.Observed.Record.Edition, fingerprint)
	if again.reused = again.result != nil; again.reused || err != nil || t.Observed.Earlier == nil {
		return again, err
	}
	again, err = t.renderAgain(ctx, t.Observed.Earlier, t.Observed.Record.Fallback.Edition, fingerprint)
	again.reverted = again.result != nil
	return again, err
}

// renews reports whether the stored render has a generated certificate that is due. An unfinished revision goes on first.
func (t templater) renews() bool {
	stored := t.Observed.Stored
	return stored != nil && t.Observed.Record.Finished && !stored.RenewAt.IsZero() && time.Now().After(stored.RenewAt)
}

func (t templater) renderAgain(ctx context.Context, stored *record.Render, edition record.Edition, fingerprint string) (rendering, error) {
	if stored == nil || edition.Fingerprint != fingerprint {
		return rendering{}, nil
	}
	t.Secrets.AddStrings(stored.Secrets.Strings()...)
	t.Secrets.Traces().AddStrings(stored.Traces.Strings()...)
	result, err := t.complete(ctx, stored.Output)
	if err != nil {
		return rendering{}, err
	}
	result.Hide(stored.Hidden)
	again := rendering{result: result, asFound: stored.AsFound, from: stored, warnings: result.Warnings, unread: stored.Unread, renewAt: stored.RenewAt}
	if manifest, err := again.final().Manifest(); err != nil || object.Hash(manifest, "") != edition.Outcome {
		return rendering{}, err
	}
	return again, nil
}

// previous gives the objects and the hooks of the record's revision, unless that never closed and so may not have been
// applied. A post-renderer's changes are not in the stored render, and it does not see hooks.
func (t templater) previous(ctx context.Context, chosen rendering) (map[object.ID]*object.Object, []render.Hook) {
	stored := t.Observed.Stored
	if stored == nil || !t.Observed.Record.Closed {
		return nil, nil
	}
	if chosen.reused {
		return object.Index(chosen.final().Objects), nil
	}
	finishing := t.finishing(render.OfflineScope)
	// crds/ is not in the stored render either, and the old patches may not fit today's.
	finishing.PostRenderer, finishing.Patch = nil, func(o *object.Object) (bool, error) {
		if o.Preinstalled {
			return false, nil
		}
		return patchAndMirror(stored.Patches, stored.Registries)(o)
	}
	result, err := t.chart.Finish(ctx, stored.Output, finishing)
	if err != nil {
		return nil, nil
	}
	if result = result.With(stored.AsFound); t.In.PostRenderer != nil {
		return nil, result.Hooks
	}
	return object.Index(result.Objects), result.Hooks
}

// rerenderer makes a Loaded's Rerender, which renders at most once. restores says that an earlier render is wanted.
func (t templater) rerenderer(restores bool) func(context.Context) map[object.ID]*object.Object {
	var once sync.Once
	var objects map[object.ID]*object.Object
	return func(ctx context.Context) map[object.ID]*object.Object {
		once.Do(func() {
			revision, install := t.Observed.Next()
			why := forTakeOver
			if restores {
				why = forRestoring
			}
			// The stored render stands in any case, so one that fails now only shows that nothing is kept.
			if fresh, _ := t.generate(ctx, t.request(revision, !install), why); fresh.result != nil {
				objects = fresh.generatedData()
			}
		})
		return objects
	}
}

// generatedData gives the Secrets with only those keys that are generated or looked up. Any other is what the values make it.
func (r rendering) generatedData() map[object.ID]*object.Object {
	secrets, lookedUp := map[object.ID]*object.Object{}, r.by.lookups.secrets
	for id, data := range generated.TextsOf(r.final().Objects) {
		secrets[id] = &object.Object{ID: id, Body: object.Fields{"apiVersion": "v1", "kind": "Secret"}}
		for key, value := range data {
			if slices.Contains(r.outcome.Keys, generated.Key{Secret: id, Name: key}) || len(lookedUp) > 0 && !r.by.isGiven(value) {
				secrets[id].Body.Set(value, "stringData", key)
			}
		}
	}
	return secrets
}
