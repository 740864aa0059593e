package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file loads a chart for a preview that lacks an input or its cluster.

// Guess renders twice, with different stand-ins for what is unknown. Where the two differ, so may the up.
func Guess(ctx context.Context, r Inputs) (*Loaded, error) {
	hasChildren := len(r.Observed.Stack.IDs()) > 0
	if r.In.RollbackTo > 0 {
		return nil, errors.New("rollbackTo needs the cluster, and all inputs known")
	}
	if r.In.Blind || hasChildren && r.In.IsUnknown("name", "namespace", "resourcePrefix") {
		return nil, fmt.Errorf("input %s is not known", text.List(r.In.Unknown))
	}
	r.Secrets.Add(float64(render.SecretStandIn))
	var both [2]templater
	for i := range both {
		values, err := r.Chart.WithStandIns(r.In.Values, i)
		if err != nil {
			return nil, err
		}
		configured, err := r.Chart.Configure(values, r.In.SkipCRDs)
		if err != nil {
			return nil, err
		}
		both[i] = newTemplater(r, configured, standIn(r, "r"+render.StandIns[i], "n"+render.StandIns[i]))
	}
	t := both[0]
	fresh, err := t.guess(ctx, t.environment(guessRevision(r)))
	if err != nil {
		return nil, err
	}
	fresh.hideSecrets(ctx)
	// The update will have other draws and another time too.
	request := both[1].environment(guessRevision(r))
	request.Replay = fresh.request.Replay.Varying(fresh.result.Output.Trace.Where(isNew)).Later()
	second, err := both[1].renderer(request)(ctx, request.Replay)
	if err != nil {
		return nil, err
	}
	first, second := fresh.final(), second.With(fresh.asFound)
	shapes := first.MarkUnknown(second, r.Secrets)
	// An object without a known name cannot be matched with its old self, and would be shown twice.
	if hasChildren {
		first.Objects = slices.DeleteFunc(first.Objects, func(o *object.Object) bool { return render.Nameless(o.ID) })
	}
	t.release = standIn(r, object.Unknown, object.Unknown)
	loaded, err := t.finish(rendering{result: first, warnings: fresh.warnings})
	if err == nil {
		loaded.Wanted.Guessed, loaded.UnknownShapes = true, shapes
	}
	return loaded, err
}

// guess keeps what the stack's state has of the generated values if all inputs are known, since an up that changes nothing would.
func (t templater) guess(ctx context.Context, request render.Environment) (rendering, error) {
	if len(t.In.Unknown) > 0 {
		return t.generate(ctx, request, forGuess)
	}
	// What cannot be recovered from the state may be known to the release's record.
	fresh, err := t.generate(ctx, request, forTakeOver)
	if fresh.result == nil {
		return fresh, err
	}
	return fresh.withUnrecoverable(ctx)
}

// standIn gives the release with the given name and namespace in place of unknown ones.
func standIn(r Inputs, name, namespace string) object.Owner {
	owner := r.Observed.Release
	if r.In.IsUnknown("name") {
		owner.Name = name
	}
	if r.In.IsUnknown("namespace") {
		owner.Namespace = namespace
	}
	return owner
}

// guessRevision gives the next revision; or, without the cluster, the last, so that nothing is shown to change for it.
func guessRevision(r Inputs) (revision int, upgrade bool) {
	if last := r.Observed.Stack.Release; r.Cluster.Client == nil && last != nil && last.Revision > 0 {
		return last.Revision, last.Revision > 1
	}
	revision, install := r.Observed.Next()
	return revision, !install
}
