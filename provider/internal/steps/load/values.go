package load

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/vocabulary"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This file tells which values have an effect, by rendering without them.

// maxTrials limits the renders for one question.
const maxTrials = 24

// trial renders a chart with other values, and compares the result with a fresh render.
type trial struct {
	templater
	fresh rendering
	left  int
}

// matters reports whether other values change an object, a hook or the notes. Values that fail the render do.
func (t *trial) matters(ctx context.Context, values render.Values) bool {
	t.left--
	other := t.templater
	other.chart = t.chart.WithValues(values)
	request := t.fresh.request
	request.Replay.StandIns, request.SkipSchema = true, true
	result, err := other.render(ctx, request)
	return err != nil || !t.fresh.result.Same(result)
}

// sortOut splits paths into those whose change matters and those whose change does not. Most often one render settles
// all. Those that are left once the renders are used up are in neither list.
func (t *trial) sortOut(
	ctx context.Context, paths []vocabulary.ValuePath, change func(render.Values, vocabulary.ValuePath) render.Values,
) (some, none []vocabulary.ValuePath) {
	if len(paths) == 0 || t.left <= 0 {
		return nil, nil
	}
	values := t.chart.Values
	for _, path := range paths {
		values = change(values, path)
	}
	switch {
	case !t.matters(ctx, values):
		return nil, paths
	case len(paths) == 1:
		return paths, nil
	}
	some, none = t.sortOut(ctx, paths[:len(paths)/2], change)
	moreSome, moreNone := t.sortOut(ctx, paths[len(paths)/2:], change)
	return slices.Concat(some, moreSome), slices.Concat(none, moreNone)
}

// idle gives the suspects that change no object, or only add a misspelt field that its kind does not have.
func (t *trial) idle(ctx context.Context, suspects []vocabulary.Unread) []vocabulary.ValuePath {
	var unknown []string
	if len(suspects) > 0 {
		for _, o := range t.fresh.result.Objects {
			unknown = append(unknown, normalize.UnknownKeys(o)...)
		}
		for _, hook := range t.fresh.result.Hooks {
			unknown = append(unknown, normalize.UnknownKeys(hook.Object)...)
		}
	}
	var misspelt, others []vocabulary.ValuePath
	for _, suspect := range suspects {
		if suspect.Meant != "" && slices.Contains(unknown, suspect.Path[len(suspect.Path)-1]) {
			misspelt = append(misspelt, suspect.Path)
		} else {
			others = append(others, suspect.Path)
		}
	}
	_, idle := t.sortOut(ctx, others, vocabulary.Without)
	return slices.Concat(misspelt, idle)
}

// checkValues names the values that have no effect. In a preview of another version of the chart, it also names the
// changed defaults that do have one.
func (r rendering) checkValues(ctx context.Context) (unread, notes []string) {
	t := r.by
	if t.In.Manifests != nil {
		return nil, nil
	}
	today, earlier, since := vocabulary.Of(t.chart), (*vocabulary.Vocabulary)(nil), ""
	suspects := today.Unread(t.chart.Values)
	if t.Preview || len(suspects) > 0 {
		earlier, since = t.earlierVersion()
	}
	trials := &trial{templater: t, fresh: r, left: maxTrials}
	idle := trials.idle(ctx, suspects)
	for _, suspect := range suspects {
		if !slices.ContainsFunc(idle, func(path vocabulary.ValuePath) bool { return slices.Equal(path, suspect.Path) }) {
			continue
		}
		name := spellValue(suspect.Path, t.secretShapes(r))
		message := name + " has no effect"
		if earlier != nil && (object.Fields(earlier.Defaults).Get(suspect.Path...) != nil || earlier.Names(suspect.Path)) {
			message = fmt.Sprintf("%s had an effect in version %s of the chart, and has none now", name, since)
		}
		if suspect.Meant != "" {
			message += fmt.Sprintf(": did you mean %s?", suspect.Meant)
		}
		unread = append(unread, message)
	}
	if earlier != nil && t.Preview {
		trials.left = maxTrials
		notes = trials.changedDefaults(ctx, earlier.Defaults, today.Defaults, since)
	}
	return unread, notes
}

// earlierVersion reads the chart that last ran, if that had another version.
func (t templater) earlierVersion() (_ *vocabulary.Vocabulary, version string) {
	deployed := observe.LastDeployed(t.Cluster, t.Observed)
	if deployed == nil {
		return nil, ""
	}
	_, version = deployed.Chart()
	if version == t.chart.Helm.Metadata.Version {
		return nil, ""
	}
	return deployed.Vocabulary(), version
}

func (t *trial) changedDefaults(ctx context.Context, before, after object.Fields, since string) []string {
	changed := slices.DeleteFunc(vocabulary.LeafPaths(after), func(path vocabulary.ValuePath) bool {
		return before.Get(path...) == nil || reflect.DeepEqual(before.Get(path...), after.Get(path...)) || object.Fields(t.chart.Values).Get(path...) != nil
	})
	reaching, others := t.sortOut(ctx, changed, func(values render.Values, path vocabulary.ValuePath) render.Values {
		return vocabulary.With(values, path, before.Get(path...))
	})
	var lines []string
	for _, path := range reaching {
		lines = append(lines, text.Line(fmt.Sprintf("%s: %.60s => %.60s", path, fmt.Sprint(before.Get(path...)), fmt.Sprint(after.Get(path...)))))
	}
	if untried := len(changed) - len(reaching) - len(others); untried > 0 {
		lines = append(lines, fmt.Sprintf("and perhaps some of %d more", untried))
	}
	if lines == nil {
		return nil
	}
	return []string{fmt.Sprintf("defaults that have changed since version %s of the chart, and reach its objects:\n%s",
		since, text.Indent(strings.Join(lines, "\n"), "  "))}
}
