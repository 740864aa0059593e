package load

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file makes a fresh render, with the generated values that are in use.

// purpose is what a render is for.
type purpose int

const (
	forUpgrade purpose = iota
	// forTakeOver renews no certificate, so that the take-over changes nothing.
	forTakeOver
	// forGoingBack and forFallback are of an earlier revision, with the values in use. The second rotates nothing.
	forGoingBack
	forFallback
	// forGuess keeps nothing, since a stand-in for an unknown value could make any place look new.
	forGuess
)

// generate renders the chart. If it refuses, it still returns the render, with the keys at issue as they were found.
func (t templater) generate(ctx context.Context, request render.Environment, why purpose) (rendering, error) {
	probe, err := generated.NewProbe(ctx, t.renderer(request), t.now)
	if err != nil {
		return rendering{}, err
	}
	use := nothingInUse()
	if why != forGuess {
		if use, err = t.inUse(ctx, request, probe); err != nil {
			return rendering{}, err
		}
	}
	known := use.Known
	known.Renews, known.Unplaced, known.ComingBack = why == forUpgrade, t.unplaced, t.comingBack
	if why == forFallback {
		known.Rotates = rotatesNothing
	}
	out, err := probe.Replay(ctx, known)
	if err == nil && why != forGuess && why != forFallback {
		t, out, err = t.rotateLookups(ctx, request, known, out)
	}
	if err := errors.Join(use.unread(), err); err != nil {
		return rendering{}, err
	}
	switch {
	case out.Refusal != nil, why == forGuess, why == forFallback:
	case why == forGoingBack:
		out.Refusal = t.checkItems(ctx, request, use, probe, out)
	default:
		out.Refusal = errors.Join(t.checkTakenOut(ctx, request, use, out), t.checkItems(ctx, request, use, probe, out), t.checkLookedUpCopies(ctx, use, out.Result))
	}
	fresh := rendering{result: out.Result, renewAt: out.RenewAt, by: t, request: request, outcome: out}
	fresh.asFound = slices.Concat(out.Result.StillAsFound(use.asFound), out.AsFound)
	fresh.request.Replay, fresh.warnings, fresh.withPasswords = out.Replay, out.Result.Warnings, map[object.ID]bool{}
	for _, key := range out.Keys {
		fresh.withPasswords[key.Secret] = true
	}
	for id, data := range t.ownLookups(out.Result) {
		fresh.withPasswords[id], out.Memory = true, out.Memory.WithTexts(id, data)
	}
	return fresh, out.Refusal
}

// differingWith lists the fields that depend on the time or on the chosen draws.
func (r rendering) differingWith(ctx context.Context, chosen func(draw.Call) bool) ([]render.Difference, error) {
	trace, request := r.result.Output.Trace, r.request
	request.Replay = request.Replay.Varying(trace.Where(chosen)).Later()
	if len(request.Replay.Varied) == 0 && !trace.ReadsTime {
		return nil, nil
	}
	request.Replay.ExactLength = true
	other, err := r.by.render(ctx, request)
	if err != nil {
		return nil, err
	}
	return r.result.Differences(other), nil
}

func isNew(call draw.Call) bool { return !call.Replayed }

// unforeseeable gives the texts that a preview and its update do not share.
func (r rendering) unforeseeable(ctx context.Context) (object.Generated, error) {
	differing, err := r.differingWith(ctx, isNew)
	var texts []string
	for _, d := range differing {
		if !d.Reshaped && d.Ours != nil {
			texts = append(texts, fmt.Sprint(d.Ours))
		}
		// The API server stores stringData as data.
		if text, isText := d.Ours.(string); isText && d.IsSecretData() {
			texts = append(texts, base64.StdEncoding.EncodeToString([]byte(text)))
		}
	}
	return object.Generated{}.With(texts...), err
}

func (t templater) renderer(request render.Environment) generated.Renderer {
	return func(ctx context.Context, replay draw.Replay) (*render.Result, error) {
		request := request
		request.Replay = replay
		result, err := t.render(ctx, request)
		if err != nil && !t.dropsErrors {
			t.traceInError(ctx, request, result.Output.Trace, err)
		}
		return result, err
	}
}
