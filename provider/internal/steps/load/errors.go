package load

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
)

// This file keeps secrets out of the error of a render.

// errorTraceTime is all that the renders get which only serve to clean an error.
const errorTraceTime = 10 * time.Second

var errorPlaceholders = []secrecy.Placeholder{secrecy.SameShape, secrecy.OtherShape, secrecy.Short}

// traceInError finds what a failed render's error says of the secrets, in whatever form.
func (t templater) traceInError(ctx context.Context, request render.Environment, failed draw.Trace, cause error) {
	message := cause.Error()
	t.lookups.mu.Lock()
	for _, data := range t.lookups.secrets {
		t.Secrets.Traces().AddStrings(slices.DeleteFunc(slices.Collect(maps.Values(data)), func(value string) bool { return !secrecy.Occurs(value, message) })...)
	}
	isTraced := len(t.In.SecretValues) > 0 || len(t.lookups.secrets) > 0
	t.lookups.mu.Unlock()
	kept := failed.Where(func(call draw.Call) bool { return call.Replayed && !request.Replay.StandIns })
	for _, call := range kept {
		t.Secrets.Traces().AddStrings(string(call.Text), string(call.Key))
	}
	// A limit that was reached quotes nothing.
	isSchemas := strings.Contains(message, "specifications of the schema")
	if !isTraced && len(kept) == 0 || !isSchemas && !location.MatchString(message) && !strings.Contains(message, "post-renderer") {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, errorTraceTime)
	defer cancel()
	request.Replay.Values = failed.Values()
	request.Replay, request.SkipSchema = request.Replay.Varying(kept), !isSchemas
	var others []string
	for _, placeholder := range errorPlaceholders {
		if _, err := t.withPlaceholder(secrecy.WithOtherKeys(placeholder, t.chart.Mentions)).render(ctx, request); err != nil {
			others = append(others, location.ReplaceAllString(err.Error(), " "))
		}
	}
	t.Secrets.Traces().AddStrings(varyingParts(location.ReplaceAllString(message, " "), others, t.chart.Mentions)...)
}

// varyingParts gives the parts of an error, between its spaces, that may depend on a secret. others are the errors that renders with
// placeholders have had.
func varyingParts(message string, others []string, isChartsOwn func(word string) bool) (parts []string) {
	shared := map[string]int{}
	for _, other := range others {
		for piece := range sets.New(append(wordsOf(other), strings.Fields(other)...)...) {
			shared[piece]++
		}
	}
	// One placeholder has the secret's length and punctuation, so a number or a sign must come with another too. So must a word, such as an
	// escaped sign, if all three renders have failed.
	isHarmless := func(found string) bool {
		isName := strings.ContainsFunc(found, unicode.IsLetter)
		isShared := shared[found] > 1 || isName && shared[found] > 0 && len(others) < len(errorPlaceholders)
		return isShared || isName && (slices.Contains(wordsOf(engineWords), found) || isChartsOwn(found))
	}
	for part := range strings.FieldsSeq(message) {
		words := wordsOf(part)
		if words == nil && len(part) > 3 {
			words = []string{part}
		}
		if slices.ContainsFunc(words, func(found string) bool { return !isHarmless(found) }) {
			parts = append(parts, strings.Trim(part, `"'():,.`))
		}
	}
	return parts
}

func wordsOf(text string) []string { return word.FindAllString(text, -1) }

var (
	word     = regexp.MustCompile(`[\pL\pN]+`)
	location = regexp.MustCompile(`\S*/templates/\S+|line \d+|(?m)^ *\d+ \|`)
)

// engineWords are those of the messages of Helm, of its templates and of its schemas.
const engineWords = "render chart template execution error at executing calling does not to valid YAML " +
	"nil pointer evaluating interface wrong type for value expected got " +
	"values don't meet the specifications of schema(s) in following match pattern want must be one is additional properties allowed"
