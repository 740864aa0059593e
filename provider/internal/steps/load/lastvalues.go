package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// A key's text does not always show what a change of the values does to its passwords. This file asks the templates, by rendering them with
// a part of that change undone. If they reject those values, that part has given no password.

// checkTakenOut refuses a new password that stands where a value did which the program no longer gives.
func (t templater) checkTakenOut(ctx context.Context, request render.Environment, last render.Values, out *generated.Outcome) error {
	keys := keysWith(out, isNew)
	restored, _ := putBack(t.chart.Values, last, false).(map[string]any)
	altered, _ := putBack(t.chart.Values, last, true).(map[string]any)
	if keys == nil || reflect.DeepEqual(restored, t.chart.Values) {
		return nil
	}
	t.chart, request.SkipSchema = t.chart.WithValues(restored), true
	probe, err := generated.NewProbe(ctx, t.renderer(request), t.now)
	if err != nil {
		return context.Cause(ctx)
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
			isSame := func(old any) bool {
				return draw.ItemOf(old).Is(draw.ItemOf(item)) || reflect.DeepEqual(putBack(item, old, false), old)
			}
			if n := slices.IndexFunc(last, isSame); n >= 0 {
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

// checkPositions refuses to keep passwords that a loop over numbers makes for the items of a list, if other items have taken their
// positions and the key does not show which.
func (t templater) checkPositions(ctx context.Context, request render.Environment, last render.Values, out *generated.Outcome) error {
	keys := keysWith(out, func(call draw.Call) bool { return call.InList && call.Replayed })
	if keys == nil {
		return nil
	}
	request.SkipSchema = true
	var problems []error
	for _, path := range listsOf(t.chart.Values, nil) {
		today, _ := path.In(t.chart.Values).([]any)
		old, _ := path.In(last).([]any)
		n := min(len(today), len(old))
		if slices.EqualFunc(today[:n], old[:n], func(a, b any) bool { return draw.ItemOf(a).Is(draw.ItemOf(b)) }) {
			continue
		}
		var renders []*render.Result
		for _, items := range [][]any{today[:n], old[:n], append(slices.Clone(today[:n]), old[0])} {
			values, other := object.Fields(t.chart.Values).Clone(), t
			values.Set(items, path...)
			other.chart = t.chart.WithValues(values)
			if result, err := other.renderer(request)(ctx, draw.Replay{Now: t.now, StandIns: true}); err == nil {
				renders = append(renders, result)
			}
		}
		for _, key := range keys {
			if len(renders) == 3 && goesByPosition(key, out.Passwords[key], renders[0], renders[1], renders[2]) {
				problems = append(problems, fmt.Errorf("%s is generated for a position in %s, whose items change, so chartwave cannot tell whether they are the same. "+
					"Add and remove items only at that list's end, or give the passwords as values. For new ones, %s", key, path, key.ByRotating()))
			}
		}
	}
	return errors.Join(append(problems, context.Cause(ctx))...)
}

// goesByPosition reports whether a key is the same for other items, although one more item means one more of its draws.
func goesByPosition(key generated.Key, calls []draw.Call, today, others, longer *render.Result) bool {
	isOfKey := func(made draw.Call) bool {
		return made.InList && slices.ContainsFunc(calls, func(call draw.Call) bool { return slices.Equal(call.Sites, made.Sites) })
	}
	text := func(result *render.Result) string { return generated.TextsOf(result.Written())[key.Secret][key.Name] }
	return text(today) != "" && text(today) == text(others) && len(longer.Output.Trace.Where(isOfKey)) > len(today.Output.Trace.Where(isOfKey))
}

func listsOf(fields map[string]any, above object.Path) (paths []object.Path) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch path := append(slices.Clip(above), key); value := fields[key].(type) {
		case []any:
			paths = append(paths, path)
		case map[string]any:
			paths = append(paths, listsOf(value, path)...)
		}
	}
	return paths
}

// keysWith lists the keys of which a password passes a test.
func keysWith(out *generated.Outcome, test func(draw.Call) bool) (keys []generated.Key) {
	for key, calls := range out.Passwords {
		if slices.ContainsFunc(calls, test) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b generated.Key) int { return cmp.Or(a.Secret.Compare(b.Secret), cmp.Compare(a.Name, b.Name)) })
	return keys
}
