package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// Helm's proposal for sequencing, HIP-25, spells some annotations as lists, and one under a key that is not legal.
// This file makes those acceptable to Helm's library and the API server, and reads what Chart.yaml says.

const afterSubcharts = "helm.sh/depends-on/subcharts"

// QuoteLists turns each of the proposal's annotations that is a list into a string of JSON.
func QuoteLists(annotations object.Fields) (changed bool) {
	for _, key := range []string{object.HelmAfterGroups, object.ReadinessSuccess, object.ReadinessFailure, afterSubcharts} {
		if list, ok := annotations[key].([]any); ok {
			var encoded strings.Builder
			encoder := json.NewEncoder(&encoded)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(list) // it was decoded from the like
			annotations[key], changed = strings.TrimSpace(encoded.String()), true
		}
	}
	return changed
}

// legalize reports whether it had to change an object's annotations.
func legalize(body object.Fields) bool {
	annotations := body.Map("metadata", "annotations")
	changed := QuoteLists(annotations)
	if groups, ok := annotations[object.HelmAfterGroups]; ok {
		delete(annotations, object.HelmAfterGroups)
		annotations[object.AfterGroups], changed = groups, true
	}
	return changed
}

// legalizeFiles is legalize for rendered templates, before Helm reads their annotations. What is no YAML is left for it to report.
func legalizeFiles(files map[string]string) {
	for name, content := range files {
		if strings.HasSuffix(name, "NOTES.txt") || !strings.Contains(content, object.HelmAfterGroups) && !strings.Contains(content, "helm.sh/readiness-") {
			continue
		}
		objects, err := Parse(content, name)
		changed := false
		for _, o := range objects {
			changed = legalize(o.Body) || changed
		}
		if rewritten, again := Serialize(objects); changed && err == nil && again == nil {
			files[name] = strings.ReplaceAll(rewritten, sourceComment+name+"\n", "")
		}
	}
}

// SubchartOrder reads which of the charts wait for which. A subchart that the values turn off has no object to wait for.
func (c *Configured) SubchartOrder() ([]plan.SubchartOrder, error) { return subchartOrder(c.Helm, "") }

// dependency is an entry of Chart.yaml's dependencies. Helm's own type lacks the proposal's field.
type dependency struct {
	Name, Alias string
	DependsOn   []string `json:"depends-on"`
}

func subchartOrder(parent *chart.Chart, at string) (orders []plan.SubchartOrder, err error) {
	var declared struct{ Dependencies []dependency }
	if i := slices.IndexFunc(parent.Raw, func(file *chart.File) bool { return file.Name == chartutil.ChartfileName }); i >= 0 {
		err = yaml.Unmarshal(parent.Raw[i].Data, &declared)
	}
	// called maps a name or an alias to the names under which those subcharts render.
	called := map[string][]string{}
	for _, subchart := range parent.Dependencies() {
		called[subchart.Name()] = []string{subchart.Name()}
	}
	for _, d := range declared.Dependencies {
		called[cmp.Or(d.Alias, d.Name)] = []string{cmp.Or(d.Alias, d.Name)}
	}
	exact := maps.Clone(called)
	for _, d := range declared.Dependencies {
		if exact[d.Name] == nil {
			called[d.Name] = append(called[d.Name], d.Alias)
		}
	}
	add := func(waiting string, whole bool, names []string) {
		for _, name := range names {
			if called[name] == nil {
				err = errors.Join(err, fmt.Errorf("it waits for the subchart %q, which it does not have; it has %s", name,
					cmp.Or(text.List(slices.Sorted(maps.Keys(exact))), "none")))
			}
			for _, awaited := range called[name] {
				orders = append(orders, plan.SubchartOrder{Chart: waiting, After: path.Join(at, awaited), Whole: whole})
			}
		}
	}
	names, problem := object.ParseList(parent.Metadata.Annotations[afterSubcharts])
	add(at, false, names)
	for _, d := range declared.Dependencies {
		add(path.Join(at, cmp.Or(d.Alias, d.Name)), true, d.DependsOn)
	}
	if err = errors.Join(err, problem); err != nil {
		return nil, fmt.Errorf("Chart.yaml of %s: %w", parent.Name(), err)
	}
	byName := func(a, b *chart.Chart) int { return cmp.Compare(a.Name(), b.Name()) }
	for _, subchart := range slices.SortedFunc(slices.Values(parent.Dependencies()), byName) {
		below, err := subchartOrder(subchart, path.Join(at, subchart.Name()))
		if err != nil {
			return nil, err
		}
		orders = append(orders, below...)
	}
	return orders, nil
}
