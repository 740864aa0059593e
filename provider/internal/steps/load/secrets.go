package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/vocabulary"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// A field is shown only if it is known not to depend on a secret: it must come out the same in renders that have
// placeholders for the secret values, for the data of looked-up Secrets, and for the draws that reach a Secret.

// hideSecrets marks all other fields of a fresh render. It returns a warning if that is more than single fields.
func (r rendering) hideSecrets(ctx context.Context) (warnings []string) {
	// A key that the templates name is no secret.
	t, placeholders := r.by, []secrecy.Placeholder{secrecy.WithOtherKeys(secrecy.SameShape, r.by.chart.Mentions), secrecy.OtherShape}
	secrets := t.secretTexts(r.outcome.Secret)
	whole := r.hideOwnCopies(ctx)
	t.Secrets.Traces().AddStrings(r.ownPasswords()...)
	switch {
	case len(t.In.SecretValues) > 0 || len(t.lookups.secrets) > 0 || t.lookups.hasHidden:
		r.request.LogsCalls = true
	case len(r.outcome.Secret) > 0:
		placeholders = placeholders[:1]
	default:
		return nil
	}
	r.request.Replay, r.request.OmitsFailures = r.request.Replay.Varying(r.outcome.Secret), true
	r.request.Replay.SameNumbers = true
	others, questions := r.renderWithPlaceholders(ctx, placeholders)
	for _, other := range others {
		r.result.NotesAreHidden = r.result.NotesAreHidden || other.Output.Notes != r.result.Output.Notes
		for _, d := range r.result.Differences(other) {
			if !d.IsSecretData() {
				d.Object.Hide(d.Path)
			}
			if d.Reshaped && len(d.Path) == 0 {
				whole = append(whole, d.Object.ID)
			}
			t.Secrets.Traces().AddStrings(slices.Concat(traces(d, secrets), t.lookedUpIn(d))...)
		}
	}
	for _, call := range r.outcome.Secret {
		t.Secrets.Traces().AddStrings(secrecy.Long(4, string(call.Text), string(call.Key))...)
	}
	for _, placeholder := range secrecy.OtherFlags(t.chart.Values, t.In.SecretValues) {
		other, _ := t.renderWith(ctx, r.request, placeholder)
		r.hideWhatDiffersIn(other)
	}
	whole = append(whole, r.hideAnswers(ctx, placeholders, questions)...)
	r.result.Hide(nil)
	if whole == nil {
		return nil
	}
	t.Secrets.Traces().AddStrings(r.foreignTexts(whole)...)
	slices.SortFunc(whole, object.ID.Compare)
	return []string{fmt.Sprintf("all fields of %s are hidden, since placeholders for the secrets cannot show which of them depend on one",
		text.List(slices.Compact(whole)))}
}

// hideOwnCopies is for a chart that looks up its own objects, where an earlier render may have put what is secret today. It hides what an
// install would, which finds none of them; and all of each object that an install lacks, which it returns.
func (r rendering) hideOwnCopies(ctx context.Context) (whole []object.ID) {
	own := slices.DeleteFunc(object.IDs(r.result.Written()), func(id object.ID) bool {
		return id.Is(object.Secret) || !r.by.lookups.hasFound(id) || slices.Contains(r.by.unfound, id)
	})
	if len(own) == 0 || len(r.by.In.SecretValues) == 0 {
		return nil
	}
	install := r
	install.by.unfound, install.request.OmitsFailures = slices.Concat(r.by.unfound, own), true
	install.result, _ = install.by.render(ctx, install.request) // after a failure, it lacks them all
	install.request.Replay.Values = install.result.Output.Trace.Values()
	install.hideSecrets(ctx)
	r.result.Hide(install.result.Hidden())
	r.result.NotesAreHidden = r.result.NotesAreHidden || install.result.NotesAreHidden || install.result.Output.Notes == "" && r.result.Output.Notes != ""
	for _, d := range r.result.Differences(install.result) {
		if d.Reshaped && len(d.Path) == 0 {
			d.Object.Hide(nil)
			whole = append(whole, d.Object.ID)
		}
	}
	return whole
}

// hidePatched hides what a secret patch has changed.
func (t templater) hidePatched(o *object.Object, before object.Fields) {
	object.Differences(o.Body, before, func(path object.Path, _ bool) {
		// A later patch may move the items of a list.
		o.Hide(path.ToList(o.Body))
		t.Secrets.Traces().AddStrings(secrecy.Long(4, keyTraces(path.In(o.Body), path.In(before), t.secretTexts(nil))...)...)
	})
}

// renderWith renders with a placeholder for each secret in the values, and in what lookup finds.
func (t templater) renderWith(ctx context.Context, request render.Environment, placeholder secrecy.Placeholder) (*render.Result, error) {
	request.SkipSchema = true
	return t.withPlaceholder(placeholder).render(ctx, request)
}

func (t templater) withPlaceholder(placeholder secrecy.Placeholder) templater {
	values, _ := secrecy.Replace(t.chart.Values, t.In.SecretValues, placeholder).(render.Values)
	seen := t.view
	t.chart, t.placeholder = t.chart.WithValues(values), placeholder
	t.view = func(id object.ID, data map[string]string) map[string]string {
		if seen != nil {
			data = seen(id, data)
		}
		for key, value := range data {
			data[key] = fmt.Sprint(placeholder(value, id.Path()+"/"+key))
		}
		return data
	}
	return t
}

// secretValuesHash changes when another value is marked as secret.
func (t templater) secretValuesHash() string { return object.Hash(t.In.SecretValues, t.Observed.Salt) }

// hideNewSecrets is for a stored render. It does nothing unless a value has been marked as secret since the render was made.
func (t templater) hideNewSecrets(ctx context.Context, stored rendering, was *record.Render, given []string) {
	wasPlain := func(secret string) bool { return !slices.Contains(was.Secrets.Strings(), secret) }
	if !slices.ContainsFunc(given, wasPlain) && (was.SecretValues == "" || was.SecretValues == t.secretValuesHash()) {
		return
	}
	revision, install := t.Observed.Next()
	environment := t.environment(revision, !install)
	if stored.from != nil && stored.recipe != nil && !stored.isFinal {
		t, environment = t.repeating(stored.recipe)
	}
	fresh, _ := t.generate(ctx, environment, forTakeOver)
	rendered := cmp.Or(fresh.result, &render.Result{})
	if fresh.result != nil {
		fresh.hideSecrets(ctx)
		stored.result.Hide(fresh.result.Hidden())
	}
	// Nothing is known of what the templates do not give again.
	if stored.from != nil || fresh.result == nil {
		stored.result.NotesAreHidden = stored.result.NotesAreHidden || stored.result.Output.Notes != rendered.Output.Notes
	}
	for _, d := range stored.result.Differences(rendered) {
		if !d.IsSecretData() && (stored.from != nil || len(d.Path) == 0) {
			d.Object.Hide(d.Path)
		}
	}
}

// storeSecrets puts in what a later run needs to hide the same, of this revision and of the earlier ones.
func (t templater) storeSecrets(stored *record.Render, chosen rendering) {
	stored.Secrets, stored.SecretValues = record.NewSecrets(t.Secrets.Strings()), t.secretValuesHash()
	stored.Hidden, stored.Traces = chosen.result.Hidden(), record.NewSecrets(t.Secrets.Traces().Strings())
	stored.Traced = chosen.from == nil || chosen.from.Traced
	stored.SecretShapes = t.secretShapes(chosen)
	slices.SortFunc(stored.SecretShapes, slices.Compare)
	stored.SecretShapes = slices.CompactFunc(stored.SecretShapes, slices.Equal)
	stored.EarlierSecrets = t.earlierSecrets()
	stored.DrawsNothing = chosen.from != nil && chosen.from.DrawsNothing || chosen.outcome != nil && len(chosen.outcome.Memory.Keys) == 0
}

func (t templater) secretShapes(chosen rendering) []object.Path {
	return slices.Concat(chosen.secretShapes, secrecy.Shapes(t.In.Values, t.In.SecretValues, t.chart.Mentions))
}

// spellValue names a value in a message. The keys of a secret map are secret too.
func spellValue(path vocabulary.ValuePath, shapes []object.Path) string {
	for _, shape := range shapes {
		if len(shape) < len(path) && object.Path(path).HasPrefix(shape) {
			return vocabulary.ValuePath(shape).String() + ".[secret]"
		}
	}
	return path.String()
}

// hiddenEarlier gives, for each revision that Helm can still go back to, the hidden fields that the one after it had otherwise, and did not hide.
func (t templater) hiddenEarlier(loaded *Loaded) map[int][]render.Hidden {
	last := cmp.Or(t.Observed.Stored, t.Observed.BeforeHelm, &record.Render{})
	all := map[int][]render.Hidden{}
	maps.Copy(all, last.HiddenEarlier)
	if loaded.Wanted.Reused {
		return all
	}
	for _, hidden := range last.Hidden {
		was, is := loaded.Previous[hidden.Object], loaded.Index[hidden.Object]
		paths := slices.DeleteFunc(slices.Clone(hidden.Paths), func(path object.Path) bool {
			return is == nil || slices.ContainsFunc(is.Hidden, path.HasPrefix) || was != nil && reflect.DeepEqual(path.In(was.Body), path.In(is.Body))
		})
		if revision := t.Observed.Record.Revision; len(paths) > 0 {
			all[revision] = append(slices.Clip(all[revision]), render.Hidden{Object: hidden.Object, Paths: paths})
		}
	}
	maps.DeleteFunc(all, func(number int, _ []render.Hidden) bool { return !t.Observed.History.Has(number) })
	return all
}
