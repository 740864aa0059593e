package load

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// This file gathers what there is of the generated values in use.

type inUse struct {
	generated.Known
	// secret gives one as the cluster has it. unread gives the errors of that, and of Live.
	secret func(object.ID) object.Fields
	unread func() error
	// asFound are the last render's.
	asFound []render.AsFound
	// hasRelease says that Helm or chartwave has made that render. lastValues are its values, or nil if they are not known.
	hasRelease bool
	lastValues render.Values
}

func nothingInUse() inUse {
	return inUse{Known: generated.Known{Live: nothingLive, Rotates: rotatesNothing}, unread: func() error { return nil }}
}

func nothingLive(object.ID, bool) map[string]string { return nil }

func (t templater) inUse(ctx context.Context, request render.Environment, probe *generated.Probe) (use inUse, err error) {
	isLookedUp := func(o *object.Object) bool { return len(t.lookups.secrets[o.ID]) > 0 }
	generates := probe.Draws() || slices.ContainsFunc(probe.Result.Written(), isLookedUp)
	if !generates && t.Observed.Stored == nil {
		return nothingInUse(), nil
	}
	if use.Memory, err = t.memory(ctx); err != nil || !generates && len(use.Memory.Keys)+len(use.Memory.Texts) == 0 {
		return nothingInUse(), err
	}
	var problems error
	bodies := map[object.ID]object.Fields{}
	live := func(id object.ID) object.Fields {
		if _, read := bodies[id]; !read {
			body, err := t.found(ctx, id, "v1")
			bodies[id], problems = body, errors.Join(problems, err)
		}
		return bodies[id]
	}
	use.secret, use.unread, use.Rotates = live, func() error { return problems }, t.rotates(live)
	use.Live = func(id object.ID, isHook bool) map[string]string {
		return t.dataInUse(id, live(id), isHook, use.Memory)
	}
	last, values, err := t.lastRender(ctx, probe.Result)
	if err != nil {
		return use, err
	}
	use.IsConstant = func(text string) bool { return values != nil && !hasLeaf(values, text) && t.chart.Mentions(text) }
	use.hasRelease, use.lastValues = t.Observed.Helms != nil || t.Observed.Stored != nil, values
	if last != nil {
		use.Last = generated.TextsOf(last)
	}
	for id, data := range use.Last {
		if t.comingBack != nil {
			use.Last[id] = t.view(id, data)
		}
	}
	use.LastFinished = true
	if t.Observed.Stored != nil {
		use.KnowsLast = t.Observed.Stored.DrawsNothing || len(use.Memory.Keys) > 0
		use.LastFinished, use.asFound = t.Observed.Record.Closed, t.Observed.Stored.AsFound
	}
	use.LastIsForeign = !use.KnowsLast
	if use.LastIsForeign {
		use.Candidates = certificatesAndHashes(last)
	}
	if use.LastIsForeign && values != nil && len(use.Memory.Keys) == 0 {
		t.recoverDraws(ctx, request, values, &use)
	}
	return use, nil
}

// dataInUse gives what counts of a live Secret.
func (t templater) dataInUse(id object.ID, secret object.Fields, isHook bool, memory generated.Memory) map[string]string {
	// Any other Secret that is not the release's is adopted or refused. Helm marks no hook with its release.
	if isHook && secret.Owner() != t.release && !t.wasOurs(id, secret) && (!secret.IsHook() || secret.Owner() != object.Owner{}) {
		return nil
	}
	if t.comingBack == nil {
		return secret.SecretData()
	}
	data := map[string]string{}
	maps.Copy(data, t.view(id, secret.SecretData()))
	for name, text := range t.comingBack[id] {
		key := generated.Key{Secret: id, Name: name}
		if isKnown, _ := memory.Has(key); !isKnown && data[name] == "" && !slices.Contains(memory.Ended, key) {
			data[name] = text
		}
	}
	return data
}

// recoverDraws gives a memory to a release that Helm or an earlier chartwave has rendered. It reads that render's Secrets with
// that render's values, so that today's values may differ in any way. If the chart no longer takes those, today's must serve.
func (t templater) recoverDraws(ctx context.Context, request render.Environment, values render.Values, use *inUse) {
	t.chart, t.dropsErrors, request.SkipSchema = t.chart.WithValues(values), true, true
	then := use.Known
	then.Live, then.Rotates, then.Recovers = nothingLive, rotatesNothing, true
	out, err := t.replay(ctx, request, then)
	if err != nil {
		return
	}
	use.Memory, use.KnowsLast, use.Candidates = out.Memory, true, nil
	for id, data := range t.ownLookups(out.Result) {
		use.Memory = use.Memory.WithTexts(id, data)
	}
	// If this fails, the checksums change once.
	request.Replay = out.Replay
	last, _ := rendering{result: out.Result, asFound: out.AsFound, by: t, request: request, outcome: out}.withUnrecoverable(ctx)
	use.asFound = last.asFound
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
func (t templater) lastRender(ctx context.Context, today *render.Result) (objects []*object.Object, values render.Values, err error) {
	switch o := t.Observed; {
	case o.Helms != nil:
		// Helm has parsed both.
		objects, _ = t.helmsObjects(o.Helms)
		parsed, _ := t.helmsHooks(o.Helms.Hooks)
		for _, hook := range parsed {
			objects = append(objects, hook.Object)
		}
		return objects, render.MergeValues(o.Helms.Values, nil), nil
	case o.Stored != nil:
		if result := t.finishStored(ctx, o.Stored); result != nil {
			if o.Stored.PostRendered != nil {
				result.Objects = append(slices.DeleteFunc(result.Objects, isSecret), o.Stored.PostRendered...)
			}
			objects = result.Written()
		}
		if objects != nil {
			values, err = t.sourceOf(o.Stored, o.Record.Revision).values()
		}
		return objects, values, err
	}
	for _, o := range today.Objects {
		if stated := t.Observed.Stack.Stated(o.ID); stated != nil {
			objects = append(objects, &object.Object{ID: o.ID, Body: stated})
		}
	}
	return objects, nil, nil
}

func isSecret(o *object.Object) bool { return o.Is(object.Secret) }

func secretsAmong(objects []*object.Object) []*object.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool { return !isSecret(o) })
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
