package object

import (
	"iter"
	"maps"
	"slices"
)

// This file walks decoded JSON. A step leads from a value to one of its children: it is a string for a map's key, and an
// int for a list's index. A leaf is a value that is neither a map nor a list.

// Children gives the entries of a map in the order of their keys, or the items of a list, each with its step.
func Children(value any) iter.Seq2[any, any] {
	return func(yield func(step, child any) bool) {
		switch v := value.(type) {
		case map[string]any:
			for _, key := range Keys(v) {
				if !yield(key, v[key]) {
					return
				}
			}
		case []any:
			for i, item := range v {
				if !yield(i, item) {
					return
				}
			}
		}
	}
}

// Keys lists the keys that any of the maps has, in order.
func Keys[M ~map[string]V, V any](all ...M) (keys []string) {
	for _, m := range all {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Child takes one step from a value, and reports whether anything is there.
func Child(value, step any) (child any, found bool) {
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	if key, isKey := step.(string); isKey {
		child, found = fields[key]
	} else if i, isIndex := step.(int); isIndex && 0 <= i && i < len(items) {
		child, found = items[i], true
	}
	return child, found
}

// At gives what some steps lead to from a value, or nil.
func At(value any, steps ...any) any {
	for _, step := range steps {
		value, _ = Child(value, step)
	}
	return value
}

// IsLeaf reports whether a value is neither a map nor a list.
func IsLeaf(value any) bool {
	_, isMap := value.(map[string]any)
	_, isList := value.([]any)
	return !isMap && !isList
}

// AnyLeaf reports whether a leaf at or below value passes a test. It takes them in no order.
func AnyLeaf(value any, test func(leaf any) bool) bool {
	switch v := value.(type) {
	case map[string]any:
		for _, child := range v {
			if AnyLeaf(child, test) {
				return true
			}
		}
		return false
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return AnyLeaf(item, test) })
	}
	return test(value)
}

// Leaves calls visit with every leaf at or below value.
func Leaves(value any, visit func(leaf any)) {
	AnyLeaf(value, func(leaf any) bool {
		visit(leaf)
		return false
	})
}

// MapChildren copies a map or a list, with what change makes of each child. It returns a leaf as it is.
func MapChildren(value any, change func(child any) any) any {
	switch v := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, child := range v {
			fields[key] = change(child)
		}
		return fields
	case []any:
		items := make([]any, len(v))
		for i, child := range v {
			items[i] = change(child)
		}
		return items
	}
	return value
}

// MapLeaves copies a value, with what change makes of each leaf.
func MapLeaves(value any, change func(leaf any) any) any {
	if IsLeaf(value) {
		return change(value)
	}
	return MapChildren(value, func(child any) any { return MapLeaves(child, change) })
}

// Depth measures how deeply a value nests.
func Depth(value any) (depth int) {
	if IsLeaf(value) {
		return 0
	}
	for _, child := range Children(value) {
		depth = max(depth, Depth(child))
	}
	return depth + 1
}
