// Package vocabulary finds, from a chart's text, the values that it seems never to read. A render without them tells for sure.
package vocabulary

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// ValuePath leads to a value by its keys.
type ValuePath []string

func (p ValuePath) String() string {
	steps := make(resource.PropertyPath, len(p))
	for i, key := range p {
		steps[i] = key
	}
	return steps.String()
}

// Unread is such a value. Meant is what it may be a slip for, or "".
type Unread struct {
	Path  ValuePath
	Meant string
}

// Vocabulary is what a chart says of its values.
type Vocabulary struct {
	Defaults render.Values
	// subcharts has the name of each at any depth, and disabled those that are switched off.
	subcharts, disabled map[string]bool
	// fields has "parent.key" for each step of a chain such as .Values.image.tag, and ".key" where the parent is a variable or the dot.
	// quoted has the words in quotes, which index, dig and a schema use. whole has the maps that a template takes as they are.
	fields, quoted, whole map[string]bool
	// topLevel has the keys that are taken from the top of the values: by the chart, its libraries, or Helm for its dependencies.
	topLevel map[string]bool
}

var (
	fieldChain = regexp.MustCompile(`(?:\.\w+)+`)
	quotedPath = regexp.MustCompile(`"([\w./-]+)"`)
	topKey     = regexp.MustCompile(`\.Values\.(\w+)`)
	// allValues matches an action that hands the values to a function, such as index or dig.
	allValues = regexp.MustCompile(`\{\{[^}]*\.Values(?:\.AsMap)?[^.\w][^}]*`)
	wholeMap  = regexp.MustCompile(`(?:toYaml|to\w*Json|toToml|range[^}]*?|with|omit|keys|deepCopy|merge\w*[^}]*?|"values?"(?: \(\s*list[^})]*?)?)` +
		`[\s(]+[$\w.]*\.(\w+)[\s)}-]|\.(\w+)\s*\|\s*(?:default [^|}]*\|\s*)?(?:toYaml|to\w*Json)|(?:"values" \(\s*list|merge\w*)\s+[$\w.]*\.(\w+)\s`)
)

// Of reads a chart with its values.
func Of(c *render.Configured) *Vocabulary {
	v := ReadVocabulary(c.Helm)
	for _, file := range c.Files {
		// The chart itself has lost its subcharts that are switched off, and its list of them.
		if file.Name == chartutil.ChartfileName || file.Name == "requirements.yaml" {
			v.noteDependencies(file.Data)
		}
	}
	// A value may be a template too.
	object.Leaves([]any{v.Defaults, c.Values}, func(leaf any) {
		if text, isText := leaf.(string); isText && strings.Contains(text, "{{") {
			v.read(text)
			v.readTopLevel(text)
		}
	})
	return v
}

// ReadVocabulary reads a chart as Helm holds it.
func ReadVocabulary(root *chart.Chart) *Vocabulary {
	v := &Vocabulary{subcharts: map[string]bool{}, disabled: map[string]bool{}, fields: map[string]bool{}, quoted: map[string]bool{}, whole: map[string]bool{}}
	v.topLevel = map[string]bool{"tags": true}
	v.Defaults, _ = chartutil.CoalesceValues(root, render.Values{}) // the render has done the same
	for charts := []*chart.Chart{root}; len(charts) > 0; charts = append(charts[1:], charts[0].Dependencies()...) {
		v.subcharts[charts[0].Name()] = charts[0] != root
		v.read(string(charts[0].Schema))
		for _, file := range slices.Concat(charts[0].Templates, charts[0].Files) {
			if !strings.HasSuffix(file.Name, ".md") && !strings.Contains(file.Name, "crds/") && slices.Contains(file.Data, '{') {
				v.read(string(file.Data))
				if charts[0] == root || charts[0].Metadata.Type == "library" {
					v.readTopLevel(string(file.Data))
				}
			}
		}
		for _, dependency := range charts[0].Metadata.Dependencies {
			v.readCondition(dependency.Condition)
		}
	}
	return v
}

func (v *Vocabulary) noteDependencies(chartFile []byte) {
	listed, _ := render.ParseValues("", chartFile) // the chart has been loaded
	for _, dependency := range object.Fields(listed).List("dependencies") {
		name := cmp.Or(dependency.Str("alias"), dependency.Str("name"))
		v.disabled[name] = !v.subcharts[name]
		v.read(`"tags" "` + strings.Join(dependency.Strings("tags"), `" "`) + `"`)
		v.readCondition(dependency.Str("condition"))
	}
}

// readCondition takes the paths of a dependency's, which has commas between them.
func (v *Vocabulary) readCondition(condition string) {
	for path := range strings.SplitSeq(condition, ",") {
		path = strings.TrimSpace(path)
		v.read(`"` + path + `"`)
		v.topLevel[strings.Split(path, ".")[0]] = true
	}
}

func (v *Vocabulary) readTopLevel(template string) {
	for _, key := range topKey.FindAllStringSubmatch(template, -1) {
		v.topLevel[key[1]] = true
	}
	for _, quoted := range quotedPath.FindAllStringSubmatch(strings.Join(allValues.FindAllString(template, -1), "\n"), -1) {
		v.topLevel[strings.Split(quoted[1], ".")[0]] = true
	}
}

func (v *Vocabulary) read(template string) {
	for _, chain := range fieldChain.FindAllString(template, -1) {
		keys := strings.Split(chain, ".")
		for i := 1; i < len(keys); i++ {
			v.fields[keys[i-1]+"."+keys[i]] = true
		}
	}
	for _, quoted := range quotedPath.FindAllStringSubmatch(template, -1) {
		for _, word := range append(strings.Split(quoted[1], "."), quoted[1]) {
			v.quoted[word] = true
		}
	}
	for _, names := range wholeMap.FindAllStringSubmatch(template, -1) {
		v.whole[names[1]+names[2]+names[3]] = true
	}
}

// Unread lists the given values that the chart has no default for, and does not name.
func (v *Vocabulary) Unread(given render.Values) []Unread { return v.unread(given, v.Defaults, nil) }

func (v *Vocabulary) unread(given, defaults render.Values, parent ValuePath) (found []Unread) {
	for _, key := range slices.Sorted(maps.Keys(given)) {
		path := append(slices.Clone(parent), key)
		below, isMap := given[key].(render.Values)
		known, hasDefault := defaults[key]
		switch knownBelow, _ := known.(render.Values); {
		case given[key] == nil, parent == nil && v.disabled[key]:
		case key == chartutil.GlobalKey && slices.Contains(slices.Collect(maps.Values(v.disabled)), true):
			// A subchart that is switched off may read any of them.
		case isMap && (len(knownBelow) > 0 || key == chartutil.GlobalKey):
			found = append(found, v.unread(below, knownBelow, path)...)
		case hasDefault, v.Names(path) && !v.isMisplaced(path):
		default:
			// A map that is taken whole may hold anything, even while it is switched off.
			meant := text.Nearest(key, slices.Sorted(maps.Keys(defaults)))
			if !text.Alike(key, meant) && !isTransposed(key, meant) {
				meant = v.elsewhere(key)
				if slices.ContainsFunc(parent, func(key string) bool { return v.whole[key] && !v.subcharts[key] }) {
					continue
				}
			}
			found = append(found, Unread{path, meant})
		}
	}
	return found
}

func isTransposed(a, b string) bool {
	return a != "" && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// Names reports whether the chart's text names a value.
func (v *Vocabulary) Names(path ValuePath) bool {
	key, parent := path[len(path)-1], "Values"
	if len(path) > 1 {
		parent = path[len(path)-2]
	}
	isTop := parent == "Values" || v.subcharts[parent]
	return v.quoted[key] || v.fields[parent+"."+key] || isTop && v.fields["Values."+key] || parent != "Values" && v.fields["."+key]
}

// isMisplaced reports whether a top-level key is one that the defaults have further down, and that nothing takes from the top.
// That a subchart reads it, or the chart has the word in quotes, then says nothing.
func (v *Vocabulary) isMisplaced(path ValuePath) bool {
	return len(path) == 1 && !v.topLevel[path[0]] && v.elsewhere(path[0]) != ""
}

// elsewhere gives the shortest path at which the defaults have a key, or "".
func (v *Vocabulary) elsewhere(key string) (found string) {
	for _, path := range LeafPaths(v.Defaults) {
		if i := slices.Index(path, key); i >= 0 && (found == "" || len(path[:i+1].String()) < len(found)) {
			found = path[:i+1].String()
		}
	}
	return found
}

// LeafPaths lists, in order, the paths of all values that are no map with entries.
func LeafPaths(values render.Values) (paths []ValuePath) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		below, _ := values[key].(render.Values)
		if len(below) == 0 {
			paths = append(paths, ValuePath{key})
		}
		for _, path := range LeafPaths(below) {
			paths = append(paths, append(ValuePath{key}, path...))
		}
	}
	return paths
}

// Without gives values less the one at a path.
func Without(values render.Values, path ValuePath) render.Values {
	values = maps.Clone(values)
	if below, _ := values[path[0]].(render.Values); len(path) > 1 {
		values[path[0]] = Without(below, path[1:])
	} else {
		delete(values, path[0])
	}
	return values
}

// With gives values with another at a path.
func With(values render.Values, path ValuePath, value any) render.Values {
	for _, key := range slices.Backward(path[1:]) {
		value = render.Values{key: value}
	}
	return render.MergeValues(values, render.Values{path[0]: value})
}
