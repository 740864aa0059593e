package load

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// A key may hold given passwords beside generated ones, and its text does not say which words those are. This file asks the templates, by
// rendering them with the values that have been taken out.

// checkTakenOut refuses a new password that stands where a value did which the program no longer gives.
func (t templater) checkTakenOut(ctx context.Context, request render.Environment, use inUse, out *generated.Outcome) error {
	keys := keysWithNewPasswords(out)
	if keys == nil || !use.hasRelease {
		return nil
	} else if use.lastValues == nil {
		return refuseLostWords(keys, out)
	}
	restored, _ := putBack(t.chart.Values, use.lastValues, false).(map[string]any)
	altered, _ := putBack(t.chart.Values, use.lastValues, true).(map[string]any)
	if reflect.DeepEqual(restored, t.chart.Values) {
		return nil
	}
	t.chart, t.dropsErrors, request.SkipSchema = t.chart.WithValues(restored), true, true
	probe, err := generated.NewProbe(ctx, t.renderer(request), t.now)
	if err != nil {
		return cmp.Or(context.Cause(ctx), refuseLostWords(keys, out))
	}
	// A value that only switches a password off does not show in its key. If the templates reject the altered one, it may.
	t.chart = t.chart.WithValues(altered)
	other, _ := t.renderer(request)(ctx, draw.Replay{Now: t.now, StandIns: true, Values: probe.Result.Output.Trace.Values()})
	var problems []error
	texts, otherTexts, passwords := generated.TextsOf(probe.Result.Written()), generated.TextsOf(other.Written()), probe.Passwords()
	for _, key := range keys {
		isGiven := func(call draw.Call) bool {
			return isNew(call) && !slices.ContainsFunc(passwords[key], func(other draw.Call) bool { return other.ID == call.ID })
		}
		text := texts[key.Secret][key.Name]
		showsValue := text != "" && text != otherTexts[key.Secret][key.Name]
		if showsValue && len(passwords[key]) < len(out.Passwords[key]) && slices.ContainsFunc(out.Passwords[key], isGiven) {
			problems = append(problems, generated.MayBeTheSame(key, key))
		}
	}
	return errors.Join(problems...)
}

// refuseLostWords is for when the templates cannot be asked. Then any word that leaves a key may have been a given password.
func refuseLostWords(keys []generated.Key, out *generated.Outcome) error {
	var problems []error
	for _, key := range keys {
		if out.LosesAWord[key] {
			problems = append(problems, generated.MayBeTheSame(key, key))
		}
	}
	return errors.Join(problems...)
}

// putBack gives today's values with the texts and numbers that have been taken out, or with others in their places. An item that has left a list stays out.
func putBack(today, last any, alters bool) any {
	switch last := last.(type) {
	case map[string]any:
		fields, isMap := today.(map[string]any)
		restored := maps.Clone(fields)
		if restored == nil {
			restored = map[string]any{}
		}
		for key, value := range last {
			if value = putBack(fields[key], value, alters); value != nil {
				restored[key] = value
			}
		}
		if isMap || today == nil && len(restored) > 0 {
			return restored
		}
	case []any:
		items, isList := today.([]any)
		restored := slices.Clone(items)
		for i, item := range items {
			if n := slices.IndexFunc(last, func(old any) bool { return isSameItem(item, old) }); n >= 0 {
				restored[i] = putBack(item, last[n], alters)
			}
		}
		if isList {
			return restored
		}
	case string, float64:
		if today != nil && today != "" || last == "" {
			break
		} else if alters {
			return fmt.Sprint("1", last)
		}
		return last
	}
	return today
}

func isSameItem(today, last any) bool {
	return draw.ItemOf(last).Is(draw.ItemOf(today)) || reflect.DeepEqual(putBack(today, last, false), last)
}

// blanking takes values out of the last ones, so that the templates draw in their place.
type blanking struct {
	// secretText has those that may be passwords.
	secretText string
	// isField tells the keys that the templates name from those of a map that they go through. A value goes by the nearest such field.
	isField func(key string) bool
	// blanks is asked for the field of each value that is in secretText, and that today's do not have in the same place.
	blanks func(field string) bool
}

// copy makes those blank, so that each item keeps its position. A field of a list's item is left out, as is a list that has nothing else.
func (b blanking) copy(last, today any, field string, isItem bool) any {
	switch last := last.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, value := range last {
			below := field
			if b.isField(key) {
				below = key
			}
			if kept := b.copy(value, object.At(today, key), below, false); !isItem || kept != "" || value == "" {
				fields[key] = kept
			}
		}
		return fields
	case []any:
		items, _ := today.([]any)
		kept := []any{}
		for _, item := range last {
			var same any
			if i := slices.IndexFunc(items, func(other any) bool { return isSameItem(other, item) }); i >= 0 {
				same = items[i]
			}
			kept = append(kept, b.copy(item, same, field, true))
		}
		if !slices.ContainsFunc(kept, func(item any) bool { return item != "" }) {
			return []any{}
		}
		return kept
	}
	isInSecret := func(text string) bool { return hasWord(b.secretText, text) }
	if !reflect.DeepEqual(last, today) && slices.ContainsFunc(spellings(last), isInSecret) && b.blanks(field) {
		return ""
	}
	return last
}

// hasWord reports whether a text has another, as it is or in base64, with no letter or digit beside it.
func hasWord(text, word string) bool {
	forms := regexp.QuoteMeta(strings.ToValidUTF8(word, "")) + "|" + regexp.QuoteMeta(base64.StdEncoding.EncodeToString([]byte(word)))
	return word != "" && regexp.MustCompile(`(^|[^\pL\pN])(`+forms+`)($|[^\pL\pN])`).MatchString(text)
}

func keysWithNewPasswords(out *generated.Outcome) (keys []generated.Key) {
	for key, calls := range out.Passwords {
		if slices.ContainsFunc(calls, isNew) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, generated.Key.Compare)
	return keys
}
