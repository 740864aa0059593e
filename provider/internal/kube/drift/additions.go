package drift

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file finds what others have added to an object, which no write of the chart's may take away.

// SharedMap is a change to a map that is managed as a whole, such as a selector, and to which a controller has added a key. It is
// made under that controller's name, so the map stays with it.
type SharedMap struct {
	Manager string
	// Before and After are objects that have only the chart's part of the map.
	Before, After object.Fields
}

// sharedMap reports whether a wanted field is such a map, with a controller's key. change is nil if the chart's part of it is as wanted.
func (s Subject) sharedMap(w field) (change *SharedMap, isShared bool) {
	wanted, isMap := w.value.(map[string]any)
	var keys []string
	for _, step := range w.path {
		if key, isKey := step.(string); isKey {
			keys = append(keys, key)
		}
	}
	isOthers := len(w.holders) > 0 && !slices.ContainsFunc(w.holders, func(m manager) bool { return !m.isController() })
	if !isMap || len(wanted) == 0 || !isOthers || len(keys) != len(w.path) {
		return nil, false
	}
	live, given := map[string]any(s.Live.Map(keys...)), map[string]any(s.Given.Map(keys...))
	hasAddition := slices.ContainsFunc(slices.Collect(maps.Keys(live)), func(key string) bool { return wanted[key] == nil && given[key] == nil })
	hasDropped := slices.ContainsFunc(slices.Collect(maps.Keys(given)), func(key string) bool { return wanted[key] == nil && live[key] != nil })
	switch {
	case !hasAddition:
		return nil, false
	case Satisfies(live, wanted) && !hasDropped:
		return nil, true
	}
	change = &SharedMap{Manager: w.holders[0].name, Before: object.Fields{}, After: object.Fields{}}
	change.Before.Set(given, keys...)
	change.After.Set(wanted, keys...)
	// Otherwise the controller has also changed one of the chart's keys, which is an edit.
	return change, Satisfies(live, given)
}

// Additions gives the fields of a live object that others manage and that the chart has never set, or that they have filled, as a part
// of an object. It leaves out what belongs to that very object, and what is below except.
func (s Subject) Additions(filled, except []Path) object.Fields {
	want, given := Stored(s.Want).Draft(), s.Given.Draft()
	for _, path := range filled {
		Set(want, path, nil)
		Set(given, path, nil)
	}
	except = append(Patterns([]string{"metadata.finalizers", "metadata.ownerReferences", "spec.replicas", "status"}), except...)
	theirs := fieldSet{}
	for _, m := range managers(s.Live) {
		if !s.Ours(m.name) && !m.isDeployer() {
			union(theirs, m.fields)
		}
	}
	added, _ := addition(theirs, map[string]any(s.Live), []any{map[string]any(want), map[string]any(given)}, nil, except).(map[string]any)
	s.noteAuthors(added)
	return added
}

// addition gives the part of live that is in the set and in none of ours, or nil.
func addition(set fieldSet, live any, ours []any, path Path, except []Path) any {
	if set.isLeaf() && ours == nil {
		return live
	}
	entries, items := map[string]any{}, map[int]any{}
	for name := range set {
		part, step := set.find(name, live)
		if name == "." || part == nil || covered(except, below(path, step)) {
			continue
		}
		added := addition(set.child(name), part, set.findAll(name, ours), below(path, step), except)
		if index, isItem := step.(int); added != nil && isItem {
			// An item of a list needs the fields that name it.
			if fields, isMap := added.(map[string]any); isMap && name[0] == 'k' {
				_ = json.Unmarshal([]byte(name[2:]), &fields) // find has read it
			}
			items[index] = added
		} else if added != nil {
			entries[fmt.Sprint(step)] = added
		}
	}
	var list []any
	for _, index := range slices.Sorted(maps.Keys(items)) {
		list = append(list, items[index])
	}
	switch {
	case list != nil:
		return list
	case len(entries) > 0:
		return entries
	}
	return nil
}

// WithAdditions gives a body that has others' additions from the start, so that its pods need not roll for them. One of a custom kind stays as it is.
func WithAdditions(body, additions object.Fields) object.Fields {
	typed, err := scheme.Scheme.New(body.GVK())
	if additions == nil || err != nil {
		return body
	}
	merged, err := strategicpatch.StrategicMergeMapPatch(runtime.DeepCopyJSON(body), runtime.DeepCopyJSON(additions), typed)
	if err != nil {
		return body
	}
	return object.Fields(merged)
}
