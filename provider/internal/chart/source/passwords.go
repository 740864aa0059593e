package source

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// This file gives a fresh render the generated values that are in use.

// keep returns fresh and its repeat with those values. restores says that an earlier render is wanted, of which only a
// password that is in use may differ.
func (t templater) keep(ctx context.Context, fresh rendering, repeat *render.Result, restores bool) (rendering, *render.Result, error) {
	if repeat == nil || repeat == fresh.result {
		return fresh, repeat, nil
	}
	keeper := &render.Keeper{Last: t.lastResult(ctx), Passwords: t.passwords(), SkipsCertificates: restores}
	var unread error
	found := map[object.ID]object.Fields{}
	keeper.Live = func(secret *object.Object) (object.Fields, bool) {
		live, known := found[secret.ID]
		if !known {
			var err error
			live, err = t.ownSecret(ctx, secret.ID)
			found[secret.ID], unread = live, errors.Join(unread, err)
		}
		wanted, had := plan.Rotation(t.In.Rules, secret), live.Annotation(object.Rotation)
		return live, wanted != had && (wanted != "" && (live != nil || t.rotationChanged()) || restores)
	}
	kept := keeper.Keep(fresh.result, repeat)
	// What is left to differ once both have the kept values is what a preview cannot know.
	keptInRepeat := keeper.Keep(repeat, fresh.result)
	if fresh.renewAt = kept.RenewAt; unread != nil || fresh.pins != nil {
		return fresh, repeat, unread
	}
	var err, again error
	fresh.result, err = t.substitute(ctx, fresh.result, kept)
	repeat, again = t.substitute(ctx, repeat, keptInRepeat)
	if err := errors.Join(err, again); err != nil {
		return fresh, nil, err
	}
	t.Secrets.AddStrings(kept.Secrets()...)
	remaining, _ := fresh.result.Variations(repeat)
	fresh.warnings = append(fresh.warnings, kept.Warnings(remaining)...)
	return fresh, repeat, nil
}

// withPasswords finds the Secrets that have a value which only the cluster knows: one that is generated, or looked up and not given.
func (t templater) withPasswords(fresh rendering, repeat *render.Result) map[object.ID]bool {
	found := map[object.ID]bool{}
	for field, v := range variations(fresh.result, repeat) {
		if v.IsSecretData {
			found[field.Object.ID] = true
		}
	}
	lookedUp := slices.Clone(fresh.lookedUp)
	object.Leaves(t.chart.Values, func(leaf any) {
		lookedUp = slices.DeleteFunc(lookedUp, func(value string) bool { return value == leaf })
	})
	isLookedUp := func(value string) bool { return value != "" && slices.Contains(lookedUp, value) }
	for _, o := range fresh.result.Objects {
		if o.Is(object.Secret) && slices.ContainsFunc(secrecy.SecretData(o.Body), isLookedUp) {
			found[o.ID] = true
		}
	}
	return found
}

func (t templater) substitute(ctx context.Context, result *render.Result, kept *render.Substitution) (*render.Result, error) {
	if kept.IsEmpty() {
		return result, nil
	}
	output, err := kept.Apply(result.Output, t.chart.Helm.Name())
	if err != nil {
		return nil, err
	}
	result, _, err = t.complete(ctx, output)
	return result, err
}

// ownSecret reads a Secret of the release's. It returns nil for anybody else's.
func (t templater) ownSecret(ctx context.Context, id object.ID) (object.Fields, error) {
	if !t.Cluster.Online() || render.Nameless(id) {
		return nil, nil
	}
	live, err := t.Cluster.Client.Get(ctx, id, "v1")
	// Helm marks no hook with its release.
	isHelmsHook := live.IsHook() && live.Owner() == object.Owner{} && len(t.Observed.History) > 0
	if live == nil || live.Owner() != t.release && !t.wasOurs(id, live) && !isHelmsHook {
		return nil, err
	}
	return live, nil
}

func (t templater) rotationChanged() bool {
	_, inputs := t.fingerprint()
	return t.Observed.Record != nil && t.Observed.Record.Inputs[rotateInput] != inputs[rotateInput]
}

// lastResult is the record's render, or nil.
func (t templater) lastResult(ctx context.Context) *render.Result {
	if t.Observed.Stored == nil {
		return nil
	}
	result, err := t.chart.Finish(ctx, t.Observed.Stored.Output, t.finishing(render.OfflineScope))
	if err != nil {
		return nil // today's patches need not fit it
	}
	return result.Pinned(t.Observed.Stored.Pins)
}

var passwordKey = regexp.MustCompile(`(?i)(password|passwd|pass|pwd|secret|token)$`)

// passwords lists the values that are named like one, the program's first.
func (t templater) passwords() (found []string) {
	for _, values := range []render.Values{t.chart.Values, t.chart.Helm.Values} {
		for _, path := range render.LeafPaths(values) {
			if text := object.Fields(values).Str(path...); text != "" && passwordKey.MatchString(path[len(path)-1]) {
				found = append(found, text)
			}
		}
	}
	return found
}
