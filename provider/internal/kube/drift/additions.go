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
