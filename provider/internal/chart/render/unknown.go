package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// StandIns are the two texts that take the place of an unknown, one in each of two renders. They are numbers so
// that they survive `int`, serve as ports and parse as versions.
var StandIns = [2]string{"30417", "2958"}

// SecretStandIn is the first stand-in for an unknown that will be secret. It is too long to be in a render by chance.
const SecretStandIn = 7305918264

// WithStandIns returns values with each unknown replaced by stand-in number 0 or 1, of the type that the chart's
// default for it has.
func (c *Chart) WithStandIns(values Values, which int) (Values, error) {
	plain, err := c.Configure(Values{}, true)
	if err != nil {
		return nil, err
	}
	defaults, err := chartutil.CoalesceValues(plain.Helm, nil)
	if err != nil {
		return nil, err
	}
	filled, _ := fill(values, map[string]any(defaults), which).(Values)
	return filled, nil
}

func fill(value, model any, which int) any {
	switch v := value.(type) {
	case map[string]any:
		models, _ := model.(map[string]any)
		filled := make(map[string]any, len(v))
		for key, child := range v {
			filled[key] = fill(child, models[key], which)
		}
		return filled
	case []any:
		filled := make([]any, len(v))
		for i, child := range v {
			filled[i] = fill(child, nil, which)
		}
		return filled
	case string:
		if v == object.UnknownSecret && which == 0 {
			return standIn(model, which, strconv.FormatInt(SecretStandIn, 10))
		}
		if object.IsUnknown(v) {
			return standIn(model, which, StandIns[which])
		}
	}
	return value
}

func standIn(model any, which int, text string) any {
	switch m := model.(type) {
	case bool:
		return which == 0
	case float64:
		number, _ := strconv.ParseFloat(text, 64)
		return number
	case []any:
		return slices.Repeat([]any{text}, 2-which)
	case map[string]any:
		filled := map[string]any{}
		for key, child := range m {
			filled[key] = standIn(child, which, text)
		}
		// The two differ in size, since a template may make a list of it.
		for i := which; i < 2 && len(m) == 0; i++ {
			filled[fmt.Sprint("unknown-", text, "-", i)] = text
		}
		return filled
	}
	return text
}

// UnknownName takes the place of the part of a name that differs between two renders.
const UnknownName = "[unknown]"

// UnknownShape says where an object has an unknown in the place of a whole map or list.
type UnknownShape struct {
	// Map is a map that is in no list. InList is a list, or a map in one.
	Map, InList bool
}

// MarkUnknown makes each field in which r differs from other unknown, and adds the objects that only other has. An
// unknown is secret if the field is, with its stand-in.
func (r *Result) MarkUnknown(other *Result, secrets *secrecy.Set) map[object.ID]UnknownShape {
	notesAreSecret := r.NotesShowSecret(secrets)
	taken, shapes := map[*object.Object]bool{}, map[*object.Object]UnknownShape{}
	for o, twin := range r.AllTwins(other) {
		taken[twin], shapes[o] = true, markDifferences(o.Body, twin.Body, secrets)
	}
	for _, o := range other.Objects {
		if !taken[o] {
			r.Objects = append(r.Objects, o)
		}
	}
	switch {
	case r.Output.Notes == other.Output.Notes:
	case notesAreSecret:
		r.Output.Notes = object.UnknownSecret
	default:
		r.Output.Notes = object.Unknown
	}
	r.MaskNames(other)
	byID := map[object.ID]UnknownShape{}
	for _, o := range r.Objects {
		byID[o.ID] = shapes[o]
	}
	return byID
}

// markDifferences puts an unknown wherever body differs from other.
func markDifferences(body, other object.Fields, secrets *secrecy.Set) (shape UnknownShape) {
	type mark struct {
		path    object.Path
		unknown string
	}
	var marks []mark
	object.Differences(body, other, func(path object.Path, reshaped bool) {
		unknown := secrets.UnknownFor([]any{path.In(body), path.In(other)})
		if reshaped && unknown == object.UnknownSecret {
			// A map is plain whatever secrets it holds. A list is not: it is secret in a child, and plain in a compact chart.
			if holder := mapAboveLists(body, path); isMarkable(holder) {
				path, unknown = holder, object.Unknown
			}
		}
		marks = append(marks, mark{path, unknown})
		isMap := len(mapAboveLists(body, path)) == len(path)
		shape.Map, shape.InList = shape.Map || reshaped && isMap, shape.InList || reshaped && !isMap
	})
	for _, m := range marks {
		if isMarkable(m.path) {
			m.path.Replace(body, m.unknown)
		}
	}
	return shape
}

// isMarkable reports whether a field may be unknown. The engine needs an object's type, and a map for its metadata.
func isMarkable(path []string) bool {
	return len(path) > 1 || len(path) == 1 && !slices.Contains([]string{"apiVersion", "kind", "metadata"}, path[0])
}

// mapAboveLists gives the longest beginning of path that leads through maps alone, to a map.
func mapAboveLists(body object.Fields, path object.Path) object.Path {
	for i := range path {
		if _, isMap := path[:i+1].In(body).(map[string]any); !isMap {
			return path[:i]
		}
	}
	return path
}

// MaskNames replaces, in the identities of r, the parts of each name that differ in other.
func (r *Result) MaskNames(other *Result) {
	for o, twin := range Twins(r.Objects, other.Objects) {
		o.Name, o.Namespace = mask(o.Name, twin.Name), mask(o.Namespace, twin.Namespace)
	}
	for i := range min(len(r.Hooks), len(other.Hooks)) {
		hook, twin := r.Hooks[i], other.Hooks[i]
		hook.Name, hook.Namespace = mask(hook.Name, twin.Name), mask(hook.Namespace, twin.Namespace)
	}
	seen := map[object.ID]int{}
	for _, o := range r.Objects {
		seen[o.ID]++
		if seen[o.ID] > 1 {
			o.Name += "-" + strconv.Itoa(seen[o.ID])
		}
	}
}

func mask(name, other string) string {
	parts, otherParts := strings.Split(name, "-"), strings.Split(other, "-")
	if len(parts) != len(otherParts) {
		return UnknownName
	}
	for i := range parts {
		if parts[i] != otherParts[i] {
			parts[i] = UnknownName
		}
	}
	return strings.Join(parts, "-")
}

// Nameless reports whether a part of an object's name or namespace is not known.
func Nameless(id object.ID) bool { return strings.Contains(id.Path(), UnknownName) }
