package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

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
	t, placeholders := r.by, []secrecy.Placeholder{secrecy.WithOtherKeys(r.by.chart.Mentions), secrecy.OtherShape}
	secrets := t.secretTexts(r.outcome.Secret)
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
	var whole []object.ID
	for _, other := range others {
		r.result.NotesAreHidden = r.result.NotesAreHidden || other.Output.Notes != r.result.Output.Notes
		for _, d := range r.result.Differences(other) {
			if !d.IsSecretData() {
				d.Object.Hide(d.Path)
			}
			if d.Reshaped && len(d.Path) == 0 {
				whole = append(whole, d.Object.ID)
			}
			t.Secrets.Traces().AddStrings(traces(d, secrets)...)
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
	values, _ := secrecy.Replace(t.chart.Values, t.In.SecretValues, placeholder).(render.Values)
	seen := t.view
	t.chart, t.placeholder, request.SkipSchema = t.chart.WithValues(values), placeholder, true
	t.view = func(id object.ID, data map[string]string) map[string]string {
		if seen != nil {
			data = seen(id, data)
		}
		for key, value := range data {
			data[key] = fmt.Sprint(placeholder(value, id.Path()+"/"+key))
		}
		return data
	}
	return t.render(ctx, request)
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
	for _, d := range stored.result.Differences(rendered) {
		if !d.IsSecretData() && (stored.from != nil || len(d.Path) == 0) {
			d.Object.Hide(d.Path)
		}
	}
}

// errorTraceTime is all that a render gets which only serves to clean an error.
const errorTraceTime = 10 * time.Second

// traceInError finds the secrets that a failed render's error quotes, in whatever form.
func (t templater) traceInError(ctx context.Context, request render.Environment, failed draw.Trace, cause error) {
	t.lookups.mu.Lock()
	for _, data := range t.lookups.secrets {
		t.Secrets.Traces().AddStrings(slices.DeleteFunc(slices.Collect(maps.Values(data)), func(value string) bool {
			return !secrecy.Occurs(value, cause.Error())
		})...)
	}
	isTraced := len(t.In.SecretValues) > 0 || len(t.lookups.secrets) > 0
	t.lookups.mu.Unlock()
	kept := failed.Where(func(call draw.Call) bool { return call.Replayed && !request.Replay.StandIns })
	for _, call := range kept {
		t.Secrets.Traces().AddStrings(string(call.Text), string(call.Key))
	}
	// A limit that was reached quotes nothing.
	if !isTraced && len(kept) == 0 || !location.MatchString(cause.Error()) && !strings.Contains(cause.Error(), "post-renderer") {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, errorTraceTime)
	defer cancel()
	request.Replay.Values = failed.Values()
	request.Replay = request.Replay.Varying(kept)
	_, other := t.renderWith(ctx, request, secrecy.SameShape)
	// A word stays if the error has it with placeholders too, or if the chart or the engine has it anyway.
	harmless := word.FindAllString(fmt.Sprint(other, " ", engineWords), -1)
	for _, found := range word.FindAllString(location.ReplaceAllString(cause.Error(), ""), -1) {
		if !slices.Contains(harmless, found) && !t.chart.Mentions(found) {
			t.Secrets.Traces().AddStrings(found)
		}
	}
}

var (
	word     = regexp.MustCompile(`[\pL\pN]+`)
	location = regexp.MustCompile(`\S*/templates/\S+|line \d+|(?m)^ *\d+ \|`)
)

const engineWords = "render chart execution error at executing calling does not to valid YAML " +
	"nil pointer evaluating interface wrong type for value expected got"

// storeSecrets puts in what a later run needs to hide the same, of this revision and of the earlier ones.
func (t templater) storeSecrets(stored *record.Render, chosen rendering) {
	stored.Secrets, stored.SecretValues = record.NewSecrets(t.Secrets.Strings()), t.secretValuesHash()
	stored.Hidden, stored.Traces = chosen.result.Hidden(), record.NewSecrets(t.Secrets.Traces().Strings())
	stored.Traced = chosen.from == nil || chosen.from.Traced
	stored.EarlierSecrets = t.earlierSecrets()
	stored.DrawsNothing = chosen.from != nil && chosen.from.DrawsNothing || chosen.outcome != nil && len(chosen.outcome.Memory.Keys) == 0
}
