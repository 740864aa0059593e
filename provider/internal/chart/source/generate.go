package source

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// This file makes a fresh render, with the generated values that are in use.

// purpose is what a render is for.
type purpose int

const (
	forUpgrade purpose = iota
	// forTakeOver renews no certificate, so that the take-over changes nothing.
	forTakeOver
	// forRestoring stands for the render before an unfinished one, of which only a value that was edited may differ.
	forRestoring
	// forGuess keeps nothing, since a stand-in for an unknown value could make any place look new.
	forGuess
)

// generate renders the chart. If it refuses, it still returns the render, with the keys at issue as they were found.
func (t templater) generate(ctx context.Context, request render.Request, why purpose) (rendering, error) {
	probe, err := generated.NewProbe(ctx, t.renderer(request), t.now)
	if err != nil {
		return rendering{}, err
	}
	known, unread := generated.Known{Live: func(object.ID, bool) map[string]string { return nil }, Rotates: rotatesNothing}, func() error { return nil }
	if why != forGuess && (probe.Draws() || len(t.ownLookups(probe.Result)) > 0) {
		if known, unread, err = t.known(ctx, request, probe); err != nil {
			return rendering{}, err
		}
	}
	if known.Renews = why == forUpgrade; why == forRestoring {
		known.Rotates = t.undoesRotation
	}
	out, err := probe.Keep(ctx, known)
	if err == nil && why != forGuess {
		t, out, err = t.rotateLookups(ctx, request, known, out)
	}
	if err := errors.Join(unread(), err); err != nil {
		return rendering{}, err
	}
	fresh := rendering{result: out.Result, asFound: out.AsFound, renewAt: out.RenewAt, by: t, request: request, outcome: out}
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
func (fresh rendering) differingWith(ctx context.Context, chosen func(draw.Call) bool) ([]render.Difference, error) {
	trace, request := fresh.result.Output.Trace, fresh.request
	if request.Replay = request.Replay.Varying(trace.Where(chosen)).Later(); len(request.Replay.Varied) == 0 && !trace.ReadsTime {
		return nil, nil
	}
	request.Replay.ExactLength = true
	other, err := fresh.by.render(ctx, request)
	if err != nil {
		return nil, err
	}
	return fresh.result.Differences(other), nil
}

func isNew(call draw.Call) bool { return !call.Replayed }

// unforeseeable gives the texts that a preview and its update do not share.
func (fresh rendering) unforeseeable(ctx context.Context) (object.Generated, error) {
	differing, err := fresh.differingWith(ctx, isNew)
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

func (t templater) renderer(request render.Request) generated.Renderer {
	return func(ctx context.Context, replay draw.Replay) (*render.Result, error) {
		request := request
		request.Replay = replay
		result, err := t.render(ctx, request)
		if err != nil {
			t.traceInError(ctx, request, result.Output.Trace, err)
		}
		return result, err
	}
}

// known gathers what there is of the values in use. unread gives the errors of its Live.
func (t templater) known(ctx context.Context, request render.Request, probe *generated.Probe) (known generated.Known, unread func() error, err error) {
	var problems error
	bodies := map[object.ID]object.Fields{}
	live := func(id object.ID) object.Fields {
		if _, read := bodies[id]; !read {
			body, err := t.found(ctx, id, "v1")
			bodies[id], problems = body, errors.Join(problems, err)
		}
		return bodies[id]
	}
	known.Rotates, known.Live = t.rotates(live), func(id object.ID, isHook bool) map[string]string {
		// Any other Secret that is not the release's is adopted or refused. Helm marks no hook with its release.
		secret := live(id)
		if isHook && secret.Owner() != t.release && !t.wasOurs(id, secret) && (!secret.IsHook() || secret.Owner() != object.Owner{}) {
			return nil
		}
		return secret.SecretData()
	}
	if known.Memory, err = t.memory(ctx); err != nil {
		return known, nil, err
	}
	last, values := t.lastRender(ctx, probe.Result)
	if last != nil {
		known.Last = generated.TextsOf(last)
	}
	stored := t.Observed.Stored
	known.KnowsLast = stored != nil && (stored.DrawsNothing || len(known.Memory.Keys) > 0)
	known.LastFinished = stored == nil || t.Observed.Record.Closed
	if known.LastIsForeign = !known.KnowsLast; known.LastIsForeign {
		known.Candidates = certificatesAndHashes(last)
	}
	if !known.KnowsLast && values != nil && len(known.Memory.Keys) == 0 && probe.Draws() {
		known = t.recoverDraws(ctx, request, values, known)
	}
	return known, func() error { return problems }, nil
}

// recoverDraws gives a memory to a release that Helm or an earlier chartwave has rendered. It reads that render's Secrets with
// that render's values, so that today's values may differ in any way. If the chart no longer takes those, today's must serve.
func (t templater) recoverDraws(ctx context.Context, request render.Request, values render.Values, known generated.Known) generated.Known {
	t.chart, request.SkipSchema = t.chart.WithValues(values), true
	then := known
	then.Live = func(object.ID, bool) map[string]string { return nil }
	then.Rotates, then.Recovers = rotatesNothing, true
	if probe, err := generated.NewProbe(ctx, t.renderer(request), t.now); err == nil {
		if out, err := probe.Keep(ctx, then); err == nil {
			known.Memory, known.KnowsLast, known.Candidates = out.Memory, true, nil
		}
	}
	return known
}

// memory follows a release to its new name.
func (t templater) memory(ctx context.Context) (generated.Memory, error) {
	if !t.Cluster.Online() {
		return generated.Memory{}, nil
	}
	store := t.Cluster.Store
	if last := t.Observed.Stack.Release; t.Observed.Record == nil && last != nil && last.Owner != t.release {
		store = record.NewStore(t.Cluster.Client, last.Owner)
	}
	return store.Generated(ctx)
}

// found is an object as the cluster has it; or, without the cluster, as the stack's state has it.
func (t templater) found(ctx context.Context, id object.ID, version string) (object.Fields, error) {
	if !t.Cluster.Online() {
		return t.Observed.Stack.Stated(id), nil
	}
	return t.Cluster.Client.Get(ctx, id, version)
}

// lastRender gives the objects and the hooks that were last deployed, and their values if the release has those.
func (t templater) lastRender(ctx context.Context, today *render.Result) (objects []*object.Object, values render.Values) {
	switch o := t.Observed; {
	case o.Helms != nil:
		objects = slices.Collect(maps.Values(t.helmsRevision(nil).Objects))
		for _, hook := range t.helmsHooks() {
			objects = append(objects, hook.Object)
		}
		return objects, render.MergeValues(o.Helms.Values, nil)
	case o.Stored != nil:
		// Today's patches need not fit it, and without Helm's revision its values are not known.
		if result, err := t.chart.Finish(ctx, o.Stored.Output, t.finishing(render.OfflineScope)); err == nil {
			objects = result.With(o.Stored.AsFound).Written()
		}
		if revision, err := t.Cluster.Store.Revision(o.Record.Revision); err == nil && objects != nil {
			values = render.MergeValues(revision.Values, nil)
		}
		return objects, values
	}
	for _, o := range today.Objects {
		if stated := t.Observed.Stack.Stated(o.ID); stated != nil {
			objects = append(objects, &object.Object{ID: o.ID, Body: stated})
		}
	}
	return objects, nil
}

var certificateOrHash = regexp.MustCompile(`(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----\n|\$2[aby]\$\d\d\$[./\w]{53}`)

// maxCandidates bounds the hashes that a password is tried with, each of which takes 60 ms.
const maxCandidates = 16

// certificatesAndHashes finds those outside Secrets, such as a webhook's CA, whose places are not followed.
func certificatesAndHashes(objects []*object.Object) (found []string) {
	for _, o := range objects {
		object.Leaves(map[string]any(o.Body), func(leaf any) {
			if text, isText := leaf.(string); isText && !o.Is(object.Secret) {
				found = append(found, certificateOrHash.FindAllString(text+secrecy.Decoded(text), -1)...)
			}
		})
	}
	found = slices.Compact(slices.Sorted(slices.Values(found)))
	return found[:min(len(found), maxCandidates)]
}
