package drift

import (
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Kubernetes manages a role's rules, a binding's subjects and a pod's tolerations as one field each, although their items stand alone. So nothing
// records whose an item is, and no write could change the chart's items and keep a person's. Such a list is left as it is, or not written at all.

// extendedList is such a list that a person has added to.
type extendedList struct {
	path  Path
	added []Edit
	// changes says that the chart now wants other items than it gave.
	changes bool
}

// extendedLists finds those that still have all that the chart gave, and an item that the chart does not want.
func (s Subject) extendedLists() (lists []extendedList) {
	for _, f := range s.lost(managers(s.Live)) {
		name, person := f.path[len(f.path)-1], slices.IndexFunc(f.holders, manager.isPerson)
		if name != "rules" && name != "subjects" && name != "tolerations" || person < 0 || !covered(watched(s.Want), f.path) || covered(Patterns(s.Ignored), f.path) {
			continue
		}
		given, _ := f.value.([]any)
		live, _ := At(s.Live, f.path).([]any)
		wanted, _ := At(s.Want, f.path).([]any)
		isGone := func(item any) bool {
			return !slices.ContainsFunc(live, func(have any) bool { return isItem(have, item) || widens(have, item) })
		}
		list := extendedList{path: f.path, changes: !Alike(wanted, given)}
		for i, have := range live {
			if !slices.ContainsFunc(slices.Concat(given, wanted), func(item any) bool { return isItem(have, item) }) &&
				(!list.changes || !slices.ContainsFunc(wanted, func(item any) bool { return widens(item, have) })) {
				itemName, _ := object.At(have, "name").(string)
				list.added = append(list.added, Edit{Path: below(f.path, i), Name: itemName, By: strings.TrimPrefix(f.holders[person].name, byHand)})
			}
		}
		// A way back is never held up by an addition: it puts the whole list back.
		if list.added != nil && len(given) > 0 && !slices.ContainsFunc(given, isGone) && (!list.changes || !s.Restoring) {
			lists = append(lists, list)
		}
	}
	return lists
}

// isItem allows for a subject's apiGroup, which the API server fills in.
func isItem(have, item any) bool {
	return Alike(have, item) || object.At(item, "kind") != nil && Satisfies(have, item)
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
	return len(fields) > 0 && (fields["resourceNames"] != nil || object.At(have, "resourceNames") == nil)
}
