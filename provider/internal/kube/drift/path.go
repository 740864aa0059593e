// Package drift tells what others have done to an object, and what of that is theirs to keep. It goes by the field
// managers that the API server records: a field that chartwave wrote and no longer manages has been changed or removed,
// while a default, or a webhook's doing, never moves one. It is pure.
package drift

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Path leads to a field of a body, by keys and indexes. As a pattern it may hold "*".
type Path = resource.PropertyPath

// ParsePath reads a path such as spec.ports[0].port. It returns nil for a text that is none.
func ParsePath(text string) Path {
	if path, err := resource.ParsePropertyPath(text); err == nil && len(path) > 0 {
		return path
	}
	return nil
}

// Patterns parses the paths of ignoreChanges.
func Patterns(texts []string) (patterns []Path) {
	for _, text := range texts {
		if path := ParsePath(text); path != nil {
			patterns = append(patterns, path)
		}
	}
	return patterns
}

// covered reports whether a path is, or is below, one of the patterns.
func covered(patterns []Path, path Path) bool {
	return slices.ContainsFunc(patterns, func(pattern Path) bool { return pattern.Contains(path) })
}

func below(path Path, step any) Path { return append(slices.Clip(path), step) }

// Stored returns a body as the cluster stores it, where a Secret's stringData is data. It shares the rest.
func Stored(body object.Fields) object.Fields {
	if !body.ID().Is(object.Secret) || body.Map("stringData") == nil && !object.IsUnknown(body["stringData"]) {
		return body
	}
	stored, data := maps.Clone(body), map[string]any{}
	maps.Copy(data, body.Map("data"))
	for key, value := range body.StringMap("stringData") {
		data[key] = value
		if !object.IsUnknown(value) {
			data[key] = base64.StdEncoding.EncodeToString([]byte(value))
		}
	}
	delete(stored, "stringData")
	stored["data"] = data
	if object.IsUnknown(body["data"]) || object.IsUnknown(body["stringData"]) {
		stored["data"] = object.Unknown
	}
	return stored
}

// At returns the value at a path, or nil.
func At(body object.Fields, path Path) any { return object.At(map[string]any(body), path...) }

// identifiers are the fields by which the items of Kubernetes' lists are known, the most telling first.
var identifiers = []string{"mountPath", "containerPort", "port", "name", "ip", "type"}

// matching follows a path of want into have, in which the items of a list may have other places.
func matching(have, want object.Fields, path Path) any {
	found, wanted := any(map[string]any(have)), any(map[string]any(want))
	for _, step := range path {
		var exists bool
		wanted, exists = object.Child(wanted, step)
		switch index, isItem := step.(int); {
		case !isItem:
			found = object.At(found, step)
		case !exists:
			return nil
		default:
			items, _ := found.([]any)
			found = counterpart(items, wanted, index)
		}
	}
	return found
}

func counterpart(haves []any, want any, index int) any {
	item, isMap := want.(map[string]any)
	key := slices.IndexFunc(identifiers, func(key string) bool { return item[key] != nil })
	same := func(have any) bool {
		other, _ := have.(map[string]any)
		return !isMap && reflect.DeepEqual(have, want) || key >= 0 && Satisfies(other[identifiers[key]], item[identifiers[key]])
	}
	switch i := slices.IndexFunc(haves, same); {
	case index < len(haves) && (same(haves[index]) || isMap && key < 0):
		return haves[index]
	case i >= 0:
		return haves[i]
	}
	return nil
}

// Expand lists the fields of a body that the patterns name.
func Expand(body object.Fields, patterns ...Path) (paths []Path) {
	var walk func(value any, pattern, path Path)
	walk = func(value any, pattern, path Path) {
		if len(pattern) == 0 {
			paths = append(paths, path)
			return
		}
		for step, child := range object.Children(value) {
			if pattern[0] == step || pattern[0] == "*" {
				walk(child, pattern[1:], below(path, step))
			}
		}
	}
	for _, pattern := range patterns {
		walk(map[string]any(body), pattern, nil)
	}
	return paths
}

// Set writes a value at a path of a body. A nil removes a key.
func Set(body object.Fields, path Path, value any) {
	if body.ID().Is(object.Secret) && len(path) == 2 && path[0] == "data" {
		delete(body.Map("stringData"), fmt.Sprint(path[1]))
		// To the Kubernetes provider, an empty one is a change of the data.
		if len(body.Map("stringData")) == 0 && !object.IsUnknown(body["stringData"]) {
			delete(body, "stringData")
		}
		if value != nil {
			body.Set(value, "data", fmt.Sprint(path[1]))
		}
	}
	switch parent := At(body, path[:len(path)-1]).(type) {
	case map[string]any:
		parent[fmt.Sprint(path[len(path)-1])] = value
		if value == nil {
			delete(parent, fmt.Sprint(path[len(path)-1]))
		}
	case []any:
		if index, ok := path[len(path)-1].(int); ok && index < len(parent) && value != nil {
			parent[index] = value
		}
	}
}

// CopyFields gives the fields of a body that the patterns name the values that they have in another.
func CopyFields(body, from object.Fields, patterns []string) {
	want, have := Stored(body), Stored(from)
	for _, pattern := range Patterns(patterns) {
		for _, path := range Expand(want, pattern) {
			Set(body, path, matching(have, want, path))
		}
		for _, path := range Expand(have, pattern) {
			if matching(want, have, path) == nil {
				Set(body, path, At(have, path))
			}
		}
	}
}

// Alike reports whether two values differ at most in their spelling.
func Alike(a, b any) bool { return Satisfies(a, b) && Satisfies(b, a) }

func isEmpty(value any) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || v.IsZero() || (v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() == 0
}

// Satisfies reports whether have is want with, at most, defaults added.
func Satisfies(have, want any) bool { return satisfies(have, want, "") }

// satisfies is told the keys above, since only some strings are quantities, which the API server spells its own way.
func satisfies(have, want any, keys string) bool {
	switch w := want.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := have.(map[string]any)
		return !slices.ContainsFunc(slices.Collect(maps.Keys(w)), func(key string) bool { return !satisfies(fields[key], w[key], keys+"."+key) })
	case []any:
		items, _ := have.([]any)
		return slices.EqualFunc(items, w, func(have, want any) bool { return satisfies(have, want, keys) })
	}
	if object.IsUnknown(want) || reflect.DeepEqual(have, want) || have == nil && isEmpty(want) {
		return true
	}
	_, isText := want.(string)
	if isText && !strings.Contains(keys, ".resources") && !strings.Contains(keys, ".hard") && !strings.Contains(keys, "imit") {
		return false
	}
	order, numeric := compareQuantities(have, want)
	return numeric && order == 0
}

// hugeExponent matches what no quantity has, but a hash such as 12e345678901 may. To parse that would take hours.
var hugeExponent = regexp.MustCompile(`[eE][+-]?\d{3}`)

func compareQuantities(a, b any) (order int, ok bool) {
	if hugeExponent.MatchString(fmt.Sprint(a, " ", b)) {
		return 0, false
	}
	first, err := apiresource.ParseQuantity(fmt.Sprint(a))
	second, again := apiresource.ParseQuantity(fmt.Sprint(b))
	return first.Cmp(second), err == nil && again == nil
}
