package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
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

// lookedUpIn gives the values of looked-up Secrets that a hidden field has, alone or amid other text. One that is short, or that the
// chart or the program has in plain, is more often a word, such as a user's name.
func (t templater) lookedUpIn(d render.Difference) (found []string) {
	ours, _ := d.Ours.(string)
	ours += "\n" + secrecy.Decoded(ours)
	for _, data := range t.lookups.secrets {
		for _, value := range data {
			if len(value) >= 4 && strings.Contains(ours, value) && !t.isGiven(value) && !t.chart.Mentions(value) {
				found = append(found, value)
			}
		}
	}
	return found
}

// traces gives the texts by which a message could repeat a hidden field.
func traces(d render.Difference, secrets string) (found []string) {
	ours, isText := d.Ours.(string)
	theirs, _ := d.Theirs.(string)
	switch {
	case d.IsSecretData() && d.Path[0] == "data":
		// A short value that a Secret only passes on is more often a word, such as a user's name.
		return secrecy.Long(8, secrecy.Traces(secrecy.Decoded(ours), secrecy.Decoded(theirs))...)
	case d.IsSecretData():
		return secrecy.Long(8, secrecy.Traces(ours, theirs)...)
	case isText:
		// The API server quotes a value that it refuses.
		return secrecy.Long(4, append(secrecy.Traces(ours, theirs), strconv.Quote(ours))...)
	}
	object.Leaves(d.Path.In(d.Object.Body), func(leaf any) {
		if piece, _ := leaf.(string); strings.Contains(secrets, piece) {
			found = append(found, piece)
		}
	})
	return secrecy.Long(4, append(found, keyTraces(d.Path.In(d.Object.Body), d.Theirs, secrets)...)...)
}

// keyTraces gives the keys that a map has and its twin lacks. Where there is no twin, it gives their long words that are in a secret.
func keyTraces(ours, theirs any, secrets string) (found []string) {
	twin, hasTwin := theirs.(map[string]any)
	switch ours := ours.(type) {
	case []any:
		for _, item := range ours {
			found = append(found, keyTraces(item, nil, secrets)...)
		}
	case map[string]any:
		for key, value := range ours {
			if _, isShared := twin[key]; isShared {
				continue
			} else if hasTwin {
				found = append(found, key)
			}
			inSecrets := slices.DeleteFunc(password.FindAllString(key, -1), func(piece string) bool { return !strings.Contains(secrets, piece) })
			found = slices.Concat(found, inSecrets, keyTraces(value, nil, secrets))
		}
	}
	return found
}

// secretTexts has all secrets that the templates could read, in one text.
func (t templater) secretTexts(draws []draw.Call) string {
	all := t.Secrets.Strings()
	for _, data := range t.lookups.secrets {
		all = slices.AppendSeq(all, maps.Values(data))
	}
	for _, call := range draws {
		all = append(all, string(call.Text))
	}
	return strings.Join(all, "\n")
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
	stored.SecretShapes = slices.Concat(chosen.secretShapes, secrecy.Shapes(t.In.Values, t.In.SecretValues, t.chart.Mentions))
	slices.SortFunc(stored.SecretShapes, slices.Compare)
	stored.SecretShapes = slices.CompactFunc(stored.SecretShapes, slices.Equal)
	stored.EarlierSecrets = t.earlierSecrets()
	stored.DrawsNothing = chosen.from != nil && chosen.from.DrawsNothing || chosen.outcome != nil && len(chosen.outcome.Memory.Keys) == 0
}
