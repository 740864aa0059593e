package render

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Two renders of one chart differ exactly where something is generated or stands in for an unknown. This file
// finds those fields.

// Twins pairs the objects of a with those of b: by identity, and else by their order within a template.
func Twins(a, b []*object.Object) map[*object.Object]*object.Object {
	type origin struct{ source, kind string }
	inA, inB := object.Index(a), object.Index(b)
	unmatched := map[origin][]*object.Object{}
	for _, o := range b {
		if inA[o.ID] == nil {
			unmatched[origin{o.Source, o.Kind}] = append(unmatched[origin{o.Source, o.Kind}], o)
		}
	}
	paired := map[*object.Object]*object.Object{}
	for _, o := range a {
		key := origin{o.Source, o.Kind}
		if twin := inB[o.ID]; twin != nil {
			paired[o] = twin
		} else if len(unmatched[key]) > 0 {
			paired[o], unmatched[key] = unmatched[key][0], unmatched[key][1:]
		}
	}
	return paired
}

// differences calls visit with the path of each value of a that b does not share. reshaped says that the value
// is a map or a list whose keys differ; the keys of such a map are visited as well, before the map itself.
func differences(a, b any, path []string, visit func(path []string, reshaped bool)) {
	mapA, isMap := a.(map[string]any)
	mapB, alsoMap := b.(map[string]any)
	listA, isList := a.([]any)
	listB, alsoList := b.([]any)
	switch {
	case isMap && alsoMap:
		keys := slices.Sorted(maps.Keys(mapA))
		for _, key := range keys {
			differences(mapA[key], mapB[key], append(slices.Clip(path), key), visit)
		}
		if !slices.Equal(keys, slices.Sorted(maps.Keys(mapB))) {
			visit(path, true)
		}
	case isList && alsoList && len(listA) == len(listB):
		for i := range listA {
			differences(listA[i], listB[i], append(slices.Clip(path), strconv.Itoa(i)), visit)
		}
	case !reflect.DeepEqual(a, b):
		visit(path, isMap || isList)
	}
}

func valueAt(value any, path []string) any {
	for _, step := range path {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			value = parent[i]
		default:
			return nil
		}
	}
	return value
}

func replaceAt(body object.Fields, path []string, value any) {
	last := path[len(path)-1]
	switch parent := valueAt(map[string]any(body), path[:len(path)-1]).(type) {
	case map[string]any:
		parent[last] = value
	case []any:
		if i, err := strconv.Atoi(last); err == nil && i >= 0 && i < len(parent) {
			parent[i] = value
		}
	}
}

// SameObjects reports whether a Helm manifest spells the objects of r.
func (r *Result) SameObjects(manifest, namespace string) bool {
	theirs, err := Parse(manifest, "")
	if err != nil {
		return false
	}
	ours := object.Index(r.Objects)
	maps.DeleteFunc(ours, func(_ object.ID, o *object.Object) bool { return o.Preinstalled })
	for _, o := range theirs {
		legalize(o.Body)
		setNamespace(o, ours[object.Named(o.GroupKind(), "", o.Name)] == nil, namespace)
		if twin := ours[o.ID]; tidyMetadata(o) != nil || twin == nil || !reflect.DeepEqual(twin.Body, o.Body) {
			return false
		}
	}
	return len(object.Index(theirs)) == len(ours)
}
