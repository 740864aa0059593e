package source

import (
	"context"
	"encoding/base64"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file follows the secrets through the templates, by rendering with stand-ins for them.

// halvings limits the renders that trace makes to 15.
const halvings = 3

// secretsOf lists the secrets that a render's templates could read.
func (t templater) secretsOf(fresh rendering) []string {
	secrets, given := slices.Clone(fresh.lookedUp), t.Secrets.Strings()
	object.Leaves(t.chart.Values, func(leaf any) {
		if text, isText := leaf.(string); isText && slices.Contains(given, text) {
			secrets = append(secrets, text)
		}
	})
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// trace returns the forms that the secrets have in a render. A stand-in may fail a template, or send it down another
// branch. Each half of the secrets is then tried alone, so that one such secret does not hide the others' forms.
func (t templater) trace(
	ctx context.Context, fresh rendering, secrets []string, generated func() map[render.Field]render.Variation, halvings int,
) (forms []string) {
	if len(secrets) == 0 {
		return nil
	}
	variations, aligned, _ := t.compare(ctx, fresh, fresh.request, secrets) // one that fails is not aligned
	for field, v := range variations {
		again := v.Ours
		if repeat, isGenerated := generated()[field]; isGenerated {
			again = repeat.Theirs
		}
		pieces, isAligned := secrecy.Traces(v.Ours, v.Theirs, again)
		forms, aligned = append(forms, pieces...), aligned && isAligned
	}
	if aligned || halvings == 0 || len(secrets) == 1 {
		return forms
	}
	half := len(secrets) / 2
	return slices.Concat(t.trace(ctx, fresh, secrets[:half], generated, halvings-1), t.trace(ctx, fresh, secrets[half:], generated, halvings-1))
}

// traceNewSecrets is for a stored render. It does nothing unless a value has been marked as secret since that was made.
func (t templater) traceNewSecrets(ctx context.Context, given []string) {
	stored := t.Observed.Stored
	if stored == nil || !slices.ContainsFunc(given, func(secret string) bool { return !slices.Contains(stored.Secrets.Strings(), secret) }) {
		return
	}
	revision, install := t.Observed.Next()
	if fresh, err := t.render(ctx, t.request(revision, !install)); err == nil {
		t.inspect(ctx, fresh)
	}
}

// errorTraceTime is all that a render gets which only serves to clean an error.
const errorTraceTime = 10 * time.Second

// traceInError finds the forms of secrets that a failed render's error quotes.
func (t templater) traceInError(ctx context.Context, failed rendering, cause error) {
	secrets := t.secretsOf(failed)
	if len(secrets) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, errorTraceTime)
	defer cancel()
	if _, _, err := t.compare(ctx, rendering{result: &render.Result{}}, failed.request, secrets); err != nil {
		if pieces, aligned := secrecy.Traces(cause.Error(), err.Error(), cause.Error()); aligned {
			t.hideTraces(pieces)
		}
	}
}

func (t templater) hideTraces(forms []string) {
	t.Secrets.AddStrings(slices.DeleteFunc(forms, func(form string) bool { return t.Secrets.Reveals(form) })...)
}

// withStandIns gives the templates a stand-in for each of the secrets, in the values and in what lookup finds.
func (t templater) withStandIns(request render.Request, secrets []string) (templater, render.Request) {
	replace := func(text string) string {
		if slices.Contains(secrets, text) {
			return secrecy.StandIn(text)
		}
		return text
	}
	values, _ := object.MapLeaves(t.chart.Values, func(leaf any) any {
		if text, isText := leaf.(string); isText {
			return replace(text)
		}
		return leaf
	}).(render.Values)
	t.chart, request.SkipSchema = t.chart.WithValues(values), true
	request.Lookup = t.lookup(func(secret object.Fields) {
		for key, encoded := range secret.StringMap("data") {
			if value, err := base64.StdEncoding.DecodeString(encoded); err == nil {
				secret.Set(base64.StdEncoding.EncodeToString([]byte(replace(string(value)))), "data", key)
			}
		}
	})
	return t, request
}

// lookup serves that function, or is nil without a cluster. Each Secret that it finds goes through visit first.
func (t templater) lookup(visit func(secret object.Fields)) render.Lookup {
	if t.Cluster.Client == nil {
		return nil
	}
	return func(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (object.Fields, error) {
		found, err := t.Cluster.Client.Lookup(ctx, gvk, namespace, name)
		if gvk.GroupKind() == object.Secret {
			for _, secret := range append(found.List("items"), found) {
				visit(secret)
			}
		}
		return found, err
	}
}
