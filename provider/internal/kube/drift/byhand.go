package drift

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file names what people have added to a pod template, a role or a binding, since that changes what runs, or who may do what.

// defaults are what the API server fills into a pod template. It counts them as the fields of whoever created the object.
var defaults = map[string]any{
	"dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler", "terminationGracePeriodSeconds": 30,
	"imagePullPolicy": "IfNotPresent", "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "protocol": "TCP",
	"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3, "scheme": "HTTP", "path": "/", "service": "",
	"defaultMode": 0o644, "type": "",
}

// harmless are the keys that kubectl sets for `rollout restart`, and the API server as a copy of serviceAccountName.
var harmless = []string{"kubectl.kubernetes.io/restartedAt", "serviceAccount"}

// watched gives the parts of an object in which an addition is drift.
func watched(body object.Fields) []Path {
	switch {
	case body.ID().Group == object.ClusterRole.Group:
		return []Path{{"rules"}, {"subjects"}, {"aggregationRule"}}
	case body.PodTemplate() != nil:
		return []Path{{"spec", "template"}, {"spec", "jobTemplate", "spec", "template"}}
	}
	return nil
}

// people lists the managers that stand for a person, with only their fields in the watched parts. Those of an object that
// this one has replaced come last.
func (s Subject) people() (people []manager) {
	all := slices.DeleteFunc(managers(s.Live), func(m manager) bool { return !m.isPerson() || s.Ours(m.name) })
	var earlier map[string]fieldSet
	_ = json.Unmarshal([]byte(s.Live.Annotation(object.AddedBy)), &earlier) // most objects have none
	for _, name := range slices.Sorted(maps.Keys(earlier)) {
		all = append(all, manager{name, earlier[name]})
	}
	for _, m := range all {
		for _, path := range watched(s.Want) {
			theirs, part := m.fields, fieldSet{}
			end := part
			for _, key := range path {
				theirs, end = theirs.child("f:"+key.(string)), end.make("f:"+key.(string))
			}
			if theirs != nil {
				union(end, theirs)
				people = append(people, manager{strings.TrimPrefix(m.name, byHand), part})
			}
		}
	}
	return people
}

// noteAuthors writes into the additions for a successor who made them, since chartwave is their manager there.
func (s Subject) noteAuthors(additions object.Fields) {
	if additions == nil || len(s.addedByHand(nil)) == 0 {
		return
	}
	authors := fieldSet{}
	for _, m := range s.people() {
		union(authors.make(m.name), m.fields)
	}
	encoded, _ := json.Marshal(authors) // it was decoded from JSON
	additions.Annotate(object.AddedBy, string(encoded))
}

// addedByHand lists the fields and the items of lists that people manage, and that the chart neither sets nor has set.
func (s Subject) addedByHand(except []Path) (added []Edit) {
	var walk func(by string, set fieldSet, live any, ours []any, path Path)
	walk = func(by string, set fieldSet, live any, ours []any, path Path) {
		for _, name := range slices.Sorted(maps.Keys(set)) {
			part, step := set.find(name, live)
			next, ourParts := below(path, step), set.findAll(name, ours)
			_, isItem := step.(int)
			switch {
			case part == nil || covered(except, next) || slices.ContainsFunc(added, func(other Edit) bool { return other.Path.Contains(next) }):
			case ourParts != nil || !isItem && !set.child(name).isLeaf():
				walk(by, set.child(name), part, ourParts, next)
			case isItem:
				itemName, _ := object.At(part, "name").(string)
				added = append(added, Edit{Path: next, Name: itemName, By: by})
			case !saysNothing(name[2:], part):
				added = append(added, Edit{Path: next, By: by})
			}
		}
	}
	for _, m := range s.people() {
		walk(m.name, m.fields, map[string]any(s.Live), []any{map[string]any(s.Want), map[string]any(s.Given)}, nil)
	}
	return added
}

// filledByHand lists the fields that the chart leaves empty, and that a write leaves to the person who has filled them.
func (s Subject) filledByHand(wanted []field, foreign Foreign) (filled []Edit) {
	for _, w := range wanted {
		i := slices.IndexFunc(w.holders, manager.isPerson)
		if i >= 0 && foreign.Omits(w.path) && covered(watched(s.Want), w.path) && !covered(Patterns(s.Ignored), w.path) {
			filled = append(filled, Edit{Path: w.path, By: strings.TrimPrefix(w.holders[i].name, byHand)})
		}
	}
	return filled
}

// saysNothing reports whether a pod is the same with a field as without it.
func saysNothing(key string, value any) bool {
	entries, isMap := value.(map[string]any)
	usual, hasDefault := defaults[key]
	return isMap && len(entries) == 0 || hasDefault && Alike(value, usual) || slices.Contains(harmless, key)
}

// IsPausedByHand reports whether somebody has paused a workload, and not its chart.
func IsPausedByHand(live object.Fields) bool {
	isOthers := func(m manager) bool { return m.isKubectl() || m.isController() }
	pausers := slices.DeleteFunc(managers(live), func(m manager) bool { return m.fields.child("f:spec").child("f:paused") == nil })
	return live.Get("spec", "paused") == true && len(pausers) > 0 && !slices.ContainsFunc(pausers, func(m manager) bool { return !isOthers(m) })
}
