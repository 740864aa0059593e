package render

import (
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"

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
		if len(m) == 0 {
			filled["unknown-"+text] = text
		}
		return filled
	}
	return text
}

// UnknownName takes the place of the part of a name that differs between two renders.
const UnknownName = "[unknown]"

// MarkUnknown makes each field in which r differs from other unknown, and adds the objects that only other has. It returns
// r's objects as they were, with their stand-ins.
func (r *Result) MarkUnknown(other *Result) (samples map[object.ID]object.Fields) {
	before, taken := map[*object.Object]object.Fields{}, map[*object.Object]bool{}
	for _, o := range r.Objects {
		before[o] = replaceUnknownSecrets(o.Body, float64(SecretStandIn))
	}
	for o, twin := range r.allTwins(other) {
		taken[twin] = true
		var paths [][]string
		differences(map[string]any(o.Body), map[string]any(twin.Body), nil, func(path []string, _ bool) {
			paths = append(paths, path)
		})
		for _, path := range paths {
			// The engine needs an object's type and a map for its metadata.
			if len(path) > 1 || len(path) == 1 && !slices.Contains([]string{"apiVersion", "kind", "metadata"}, path[0]) {
				replaceAt(o.Body, path, object.Unknown)
			}
		}
	}
	for _, o := range other.Objects {
		if !taken[o] {
			r.Objects = append(r.Objects, o)
		}
	}
	if r.Output.Notes != other.Output.Notes {
		r.Output.Notes = object.Unknown
	}
	for _, o := range r.Everything() {
		o.Body = replaceUnknownSecrets(o.Body, object.Unknown)
	}
	r.MaskNames(other)
	samples = map[object.ID]object.Fields{}
	for o, body := range before {
		samples[o.ID] = body
	}
	return samples
}

// replaceUnknownSecrets copies a body. It may have some from a patch or from plain manifests, which get no stand-ins.
func replaceUnknownSecrets(body object.Fields, replacement any) object.Fields {
	copied, _ := object.MapLeaves(map[string]any(body), func(leaf any) any {
		if leaf == object.UnknownSecret {
			return replacement
		}
		return leaf
	}).(map[string]any)
	return copied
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
		if seen[o.ID]++; seen[o.ID] > 1 {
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
