package source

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
func Guess(ctx context.Context, r Request) (*Loaded, error) {
	hasChildren := len(r.Observed.Stack.IDs()) > 0
	if r.In.RollbackTo > 0 {
		return nil, errors.New("rollbackTo needs the cluster, and all inputs known")
	}
	if r.In.Blind || hasChildren && r.In.IsUnknown("name", "namespace", "resourcePrefix") {
		return nil, fmt.Errorf("input %s is not known", text.List(r.In.Unknown))
	}
	r.Secrets.Add(float64(render.SecretStandIn))
	var t templater
	var both [2]rendering
	for i := range both {
		values, err := r.Chart.WithStandIns(r.In.Values, i)
		if err != nil {
			return nil, err
		}
		configured, err := r.Chart.Configure(values, r.In.SkipCRDs)
		if err != nil {
			return nil, err
		}
		t = newTemplater(r, configured, standIn(r, "r"+render.StandIns[i], "n"+render.StandIns[i]))
		request := t.request(guessRevision(r))
		// The update will have another time too. Where a template reads it whole, inspect has waited for the next second.
		request.OtherTimeZone = i == 1
		if both[i], err = t.render(ctx, request); err != nil {
			return nil, err
		}
		if i == 0 {
			t.inspect(ctx, both[i])
		}
	}
	first, second := both[0].result, both[1].result
	if len(r.In.Unknown) == 0 {
		// Only generated fields differ, and an up that changes nothing would leave those as they are.
		pins, err := first.Generated(second, func(o *object.Object) (object.Fields, error) { return r.Observed.Stack.Stated(o.ID), nil })
		if err != nil {
			return nil, err
		}
		first, second = first.Pinned(pins), second.Pinned(pins)
	}
	shapes := first.MarkUnknown(second, r.Secrets)
	// An object without a known name cannot be matched with its old self, and would be shown twice.
	if hasChildren {
		first.Objects = slices.DeleteFunc(first.Objects, func(o *object.Object) bool { return render.Nameless(o.ID) })
	}
	t.release = standIn(r, object.Unknown, object.Unknown)
	loaded, err := t.finish(rendering{result: first, warnings: both[0].warnings})
	if err == nil {
		loaded.Wanted.Guessed, loaded.UnknownShapes = true, shapes
	}
	return loaded, err
}

// standIn gives the release with the given name and namespace in place of unknown ones.
func standIn(r Request, name, namespace string) object.Owner {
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
func guessRevision(r Request) (revision int, upgrade bool) {
	if last := r.Observed.Stack.Release; r.Cluster.Client == nil && last != nil && last.Revision > 0 {
		return last.Revision, last.Revision > 1
	}
	revision, install := r.Observed.Next()
	return revision, !install
}
