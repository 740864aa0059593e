package load

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strconv"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/vocabulary"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// This file holds today's chart and values against those of the last render.

// lastSource gives what has that render's chart: its recipe, or else Helm's revision. Both are nil if that is gone.
func (t templater) lastSource() (*record.Recipe, *record.Content, error) {
	o := t.Observed
	if o.Stored == nil {
		return nil, o.Helms, nil
	} else if recipe := o.Stored.Recipe; recipe != nil && recipe.Generates {
		return recipe, nil, nil
	}
	revision, err := t.Cluster.Store.Revision(o.Record.Revision)
	if errors.Is(err, record.ErrNoRevision) {
		return nil, nil, nil
	}
	return nil, revision, err
}

func (t templater) isChartOf(recipe *record.Recipe, revision *record.Content) bool {
	return recipe != nil && recipe.Code == t.chart.CodeDigest() || revision != nil && revision.IsOf(t.chart) && revision.HasFilesOf(t.chart)
}

// lastChart gives the last render's chart with its values, or nil. Where Helm's record lacks the subcharts, today's files serve, with that
// chart's defaults.
func (t templater) lastChart(ctx context.Context, values render.Values) (*render.Configured, error) {
	recipe, revision, err := t.lastSource()
	var chart *render.Chart
	switch {
	case err != nil || values == nil:
		return nil, err
	case t.isChartOf(recipe, revision):
		return t.chart.WithValues(values), nil
	case recipe != nil:
		archive, err := t.Cluster.Store.Archive(ctx, recipe.Chart)
		if archive == nil {
			return nil, err
		}
		if chart, err = render.Unpack(archive); err != nil {
			return nil, err
		}
	case revision == nil:
		return nil, nil
	default:
		if chart = revision.WholeChart(); chart == nil {
			return t.chart.WithValues(render.MergeValues(cmp.Or(revision.Vocabulary(), &vocabulary.Vocabulary{}).Defaults, values)), nil
		}
	}
	return chart.Configure(values, true)
}

// changeSince compares today's chart and values with the last render's. values is nil if those are not known.
func (t templater) changeSince(values render.Values) (generated.Change, error) {
	recipe, revision, err := t.lastSource()
	if err != nil || values == nil || !t.isChartOf(recipe, revision) {
		return generated.Change{}, err
	}
	c := valuesChange{isField: t.chart.Mentions}
	onlyTakesOut := c.onlyTakesOut(t.chart.Values, values, t.chart.Defaults())
	return generated.Change{OnlyTakesOut: onlyTakesOut, TakenOut: c.takenOut}, nil
}

// valuesChange gathers the texts and numbers that have been taken out of the values.
type valuesChange struct {
	// isField tells the keys that the templates name from those of a map that they go through.
	isField  func(key string) bool
	takenOut []string
}

// onlyTakesOut is false if anything else has changed, if a default takes a value's place, or if a map has lost some of its items.
func (c *valuesChange) onlyTakesOut(today, last, defaults any) bool {
	if reflect.DeepEqual(today, last) || last == nil && reflect.DeepEqual(today, defaults) || today == nil && reflect.DeepEqual(last, defaults) {
		return true
	}
	fields, isMap := today.(map[string]any)
	items, isList := today.([]any)
	isGone := today == nil || today == "" || isMap && len(fields) == 0 || isList && len(items) == 0
	if before, wasMap := last.(map[string]any); wasMap && (isMap || today == nil) {
		return !slices.ContainsFunc(object.Keys(fields, before), func(key string) bool {
			losesItem := !isGone && fields[key] == nil && before[key] != nil && !c.isField(key)
			return losesItem || !c.onlyTakesOut(fields[key], before[key], object.At(defaults, key))
		})
	}
	before, wasList := last.([]any)
	switch {
	case !isGone:
		return wasList && slices.EqualFunc(items, before, func(today, last any) bool { return c.onlyTakesOut(today, last, nil) })
	case today == nil && defaults != nil:
		return c.onlyTakesOut(defaults, last, nil)
	case wasList:
		return !slices.ContainsFunc(before, func(item any) bool { return !c.onlyTakesOut(nil, item, nil) })
	}
	switch last := last.(type) {
	case string:
		c.takenOut = append(c.takenOut, last)
	case float64:
		c.takenOut = append(c.takenOut, strconv.FormatFloat(last, 'f', -1, 64))
	default:
		return last == nil
	}
	return true
}
