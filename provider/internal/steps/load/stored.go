package load

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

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
	again.reused = again.result != nil
	fallback := t.Observed.Record.Fallback
	if err == nil && !again.reused && t.Observed.Earlier != nil {
		again, err = t.renderAgain(ctx, t.Observed.Earlier, fallback.Edition, fingerprint)
		again.reverted = again.result != nil
	}
	switch {
	case err != nil || again.result == nil:
		return rendering{}, err
	case t.In.RollbackTo > 0 && t.rotationIsDue(again.result.Written()) && !t.wasRotating(again):
		return rendering{}, nil
	case again.reverted || fallback != nil && t.Observed.Record.Closed:
		return t.updateStored(ctx, again, fallback.Revision)
	}
	return again, nil
}

// updateStored gives a render that comes back the generated values in use. If that cannot be done, it returns nothing, for an upgrade to do it.
func (t templater) updateStored(ctx context.Context, stored rendering, revision int) (rendering, error) {
	before := stored.final().Written()
	u, err := t.updateValues(ctx, before, revision, stored.recipe, forFallback)
	if errors.Is(err, errUnknownValue) {
		return rendering{}, nil
	}
	for i, o := range u.objects {
		object.Differences(o.Body, before[i].Body, func(path object.Path, _ bool) {
			stored.asFound = append(slices.Clip(stored.asFound), render.AsFound{Object: o.ID, Path: path, Value: path.In(o.Body)})
		})
	}
	stored.memory, stored.recipe = u.memory, stored.recipe.WithUnplaced(u.unplaced)
	return stored, err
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
	again.recipe, again.isFinal, again.secretShapes = stored.Recipe, stored.IsFinal, stored.SecretShapes
	if manifest, err := again.final().Manifest(); err != nil || object.Hash(manifest, "") != edition.Outcome {
		return rendering{}, err
	}
	return again, nil
}

// previous gives the objects of a stored render, if they are known. What a post-renderer has done is not.
func (t templater) previous(ctx context.Context, stored *record.Render) map[object.ID]*object.Object {
	// A render of format 3 or before may not say whether it had one.
	if stored.PostRendered != nil || stored.Final == nil && t.In.PostRenderer != nil {
		return nil
	}
	if result := t.finishStored(ctx, stored); result != nil {
		return object.Index(result.Objects)
	}
	return nil
}

// finishStored gives a stored render with the patches that it had, unless those apply only after its post-renderer. It is nil if it cannot be parsed.
func (t templater) finishStored(ctx context.Context, stored *record.Render) *render.Result {
	patch := t.patchAndMirror(stored.Patches, stored.Registries)
	finishing := render.Finishing{Namespace: t.release.Namespace, Scope: render.OfflineScope, Exclude: t.finishing(nil).Exclude}
	finishing.Patch = func(o *object.Object) (bool, error) {
		// crds/ is today's, which the old patches may not fit.
		if o.Preinstalled {
			return false, nil
		}
		return patch(o)
	}
	result, err := t.chart.Finish(ctx, stored.Output, finishing)
	if err != nil {
		finishing.Patch = nil
		if result, err = t.chart.Finish(ctx, stored.Output, finishing); err != nil {
			return nil
		}
	}
	return result.With(stored.AsFound)
}

// secretsInUse makes a Loaded's SecretsInUse, which renders at most once.
func (t templater) secretsInUse(ctx context.Context, stored rendering) func() (map[object.ID]*object.Object, error) {
	return sync.OnceValues(func() (map[object.ID]*object.Object, error) {
		u, err := t.updateValues(ctx, secretsAmong(stored.final().Objects), t.Observed.Record.Revision, stored.recipe, forFallback)
		return object.Index(u.objects), err
	})
}
