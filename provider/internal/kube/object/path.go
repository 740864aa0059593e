package object

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Path leads to a value in a body, by keys and by indexes in decimal. An empty one is the body itself.
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

// HasPrefix reports whether the path leads to other, or to something below it.
func (p Path) HasPrefix(other Path) bool {
	return len(p) >= len(other) && slices.Equal(p[:len(other)], other)
}

// Steps gives the path with an int for each index into one of the body's lists.
func (p Path) Steps(body Fields) []any {
	steps, value := make([]any, len(p)), any(map[string]any(body))
	for i, spelt := range p {
		steps[i] = spelt
		if _, isList := value.([]any); isList {
			if index, err := strconv.Atoi(spelt); err == nil {
				steps[i] = index
			}
		}
		value = At(value, steps[i])
	}
	return steps
}

// In gives the value at the path, or nil.
func (p Path) In(body Fields) any { return At(map[string]any(body), p.Steps(body)...) }

// Replace sets the value at the path, if what holds it exists.
func (p Path) Replace(body Fields, value any) {
	last := p[len(p)-1]
	switch parent := p[:len(p)-1].In(body).(type) {
	case map[string]any:
		parent[last] = value
	case []any:
		if i, err := strconv.Atoi(last); err == nil && i >= 0 && i < len(parent) {
			parent[i] = value
		}
	}
}

// ToList ends the path at the first list that it leads through.
func (p Path) ToList(body Fields) Path {
	for i := range p {
		if _, isList := p[:i].In(body).([]any); isList {
			return p[:i]
		}
	}
	return p
}

// Differences calls visit with the path of each value of a that b does not share. reshaped says that the value
// is a map or a list whose keys differ; the keys of such a map are visited as well, before the map itself.
func Differences(a, b Fields, visit func(path Path, reshaped bool)) {
	differences(map[string]any(a), map[string]any(b), nil, visit)
}

func differences(a, b any, path Path, visit func(path Path, reshaped bool)) {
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
