package drift

import (
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Kubernetes manages a role's rules, a binding's subjects and a pod's tolerations as one field each, although their items stand alone. This
// file tells others' additions to such a list from an edit of the chart's items.

// sharedList is such a list with additions.
type sharedList struct {
	// items are the wanted ones, and the additions. changed says that the cluster has others.
	items   []any
	changed bool
	added   []Edit
}

// sharedList returns nil unless somebody has added to a wanted list, and taken nothing from it.
func (s Subject) sharedList(w field) *sharedList {
	wanted, _ := w.value.([]any)
	live, _ := At(s.Live, w.path).([]any)
	given, _ := At(s.Given, w.path).([]any)
	name := w.path[len(w.path)-1]
	isSet := covered(watched(s.Want), w.path) && (name == "rules" || name == "subjects" || name == "tolerations")
	isOthers := len(w.holders) > 0 && !slices.ContainsFunc(w.holders, func(m manager) bool { return s.Ours(m.name) || !m.isKubectl() && !m.isController() })
	if !isSet || !isOthers || len(given) == 0 || len(wanted) == 0 {
		return nil
	}
	list, isTaken := &sharedList{items: slices.Clone(wanted)}, map[int]bool{}
	note := func(i int) {
		itemName, _ := object.At(live[i], "name").(string)
		list.added = append(list.added, Edit{Path: below(w.path, i), Name: itemName, By: strings.TrimPrefix(w.holders[0].name, byHand)})
	}
	for _, item := range given {
		i := slices.IndexFunc(live, func(have any) bool { return Satisfies(have, item) })
		if i < 0 {
			if i = slices.IndexFunc(live, func(have any) bool { return widens(have, item) }); i < 0 {
				return nil
			}
			// The words that were added to a rule go with it.
			if at := slices.IndexFunc(wanted, func(want any) bool { return Alike(want, item) }); at >= 0 {
				list.items[at] = live[i]
				note(i)
			}
		}
		isTaken[i] = true
	}
	for i, have := range live {
		if !isTaken[i] && !slices.ContainsFunc(wanted, func(want any) bool { return Satisfies(have, want) }) {
			list.items = append(list.items, have)
			note(i)
		}
	}
	if list.added == nil {
		return nil
	}
	list.changed = !Alike(wanted, given)
	return list
}

// widens reports whether a rule is another with more verbs, resources or groups.
func widens(have, rule any) bool {
	fields, _ := rule.(map[string]any)
	for key, value := range fields {
		words, isList := value.([]any)
		theirs, _ := object.At(have, key).([]any)
		if !isList || slices.ContainsFunc(words, func(word any) bool { return !slices.Contains(theirs, word) }) {
			return false
		}
	}
	return len(fields) > 0
}

// leaveList has a write keep the additions to a list. A change of the chart's items is made under the name of whoever added, so that the list stays theirs.
func (s Subject) leaveList(f *Foreign, w field, list *sharedList) {
	f.Paths, f.Ignored = append(f.Paths, w.path), append(f.Ignored, w.path.String())
	if !list.changed {
		f.IgnoredValues = append(f.IgnoredValues, Value{w.path, At(s.Live, w.path)})
		return
	}
	change := SharedField{Manager: w.holders[0].name, Before: object.Fields{}, After: object.Fields{}}
	if strings.HasPrefix(change.Manager, "kubectl") {
		change.Manager = byHand + change.Manager
	}
	change.After.Set(list.items, strings.Split(w.path.String(), ".")...)
	f.Shared = append(f.Shared, change)
}

// addedToLists names the items that people have added.
func (s Subject) addedToLists(wanted []field) (added []Edit) {
	for _, w := range wanted {
		if list := s.sharedList(w); list != nil && w.holders[0].isPerson() && !covered(Patterns(s.Ignored), w.path) {
			added = append(added, list.added...)
		}
	}
	return added
}
