package load

import (
	"cmp"
	"context"
	"errors"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/vocabulary"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// source has the chart and the values of an earlier render: in its recipe, or else in Helm's revision. Both are nil if that is gone.
type source struct {
	recipe   *record.Recipe
	revision *record.Content
	// err is that of reading the revision.
	err error
}

// sourceOf takes nil for the revision that Helm has made.
func (t templater) sourceOf(stored *record.Render, number int) source {
	if stored == nil {
		return source{revision: t.Observed.Helms}
	} else if stored.Recipe != nil && stored.Recipe.Generates {
		return source{recipe: stored.Recipe}
	}
	revision, err := t.Cluster.Store.Revision(number)
	if errors.Is(err, record.ErrNoRevision) {
		return source{}
	}
	return source{revision: revision, err: err}
}

// values are nil if they are not known, as when they were too large for Helm's record.
func (s source) values() (render.Values, error) {
	switch {
	case s.recipe != nil:
		values, err := render.UnpackValues(s.recipe.Values)
		return render.MergeValues(values, nil), err
	case s.err != nil || s.revision == nil || s.revision.Manifest == "" && s.revision.Values == nil:
		return nil, s.err
	}
	return render.MergeValues(s.revision.Values, nil), nil
}

// chartsOf gives what can stand for an earlier render's chart and values, the better first: that chart, if it is stored, and today's with
// that one's defaults. It gives none if the values are not known.
func (t templater) chartsOf(ctx context.Context, s source) (charts []*render.Configured, err error) {
	values, err := s.values()
	if values == nil || err != nil {
		return nil, err
	}
	var chart *render.Chart
	var defaults render.Values
	switch {
	case s.recipe == nil:
		chart, defaults = s.revision.WholeChart(), cmp.Or(s.revision.Vocabulary(), &vocabulary.Vocabulary{}).Defaults
	case s.recipe.Code != t.chart.CodeDigest() || t.chart.ReadsFiles():
		archive, err := t.Cluster.Store.Archive(ctx, s.recipe.Chart)
		if archive != nil {
			chart, err = render.Unpack(archive)
		}
		if err != nil {
			return nil, err
		}
	}
	if chart != nil {
		earlier, err := chart.Configure(values, true)
		if err != nil {
			return nil, err
		}
		charts, defaults = append(charts, earlier), vocabulary.Of(earlier).Defaults
	}
	return append(charts, t.chart.WithValues(render.MergeValues(defaults, values))), nil
}
