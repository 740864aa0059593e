package drift

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Subject is one object of the chart that is in the cluster.
type Subject struct {
	// Want is what the chart renders now, and Given what was last written, transforms and all. Given may be nil.
	Want, Given object.Fields
	// Live has at least the object's metadata.
	Live object.Fields
	// Ours reports whether a field manager is chartwave's.
	Ours func(manager string) bool
	// Ignored are the rules' ignoreChanges.
	Ignored []string
	// Immutable are the paths that no write could put back.
	Immutable []string
	// Scaled says that an autoscaler sets its replicas.
	Scaled bool
}

// Edit is a field of the chart's that somebody else has changed.
type Edit struct {
	Path Path
	// By is the field manager that wrote it, or "" if the field was removed.
	By string
}

// Value is a field with its value in the cluster.
type Value struct {
	Path  Path
	Value any
}

// Report is what others have done to an object.
type Report struct {
	Edits []Edit
	// Refreshed says that `pulumi refresh` has copied an edit into the state, which is a request to undo it.
	Refreshed bool
	// Filled are the fields that the chart leaves to a controller, and that one has filled.
	Filled []Path
	// Kept are the present values of ignored fields that the Kubernetes provider cannot ignore: it takes a path for
	// plain keys between dots. Overruled are the patterns that name them.
	Kept      []Value
	Overruled []string
	// Grown says that it is a claim that has been made larger than the chart says, which is among Kept.
	Grown bool
	// Spared covers all the fields that stay with others, whatever the chart says.
	Spared []Path
	// Contested says that a write must claim fields first.
	Contested bool
}

func (s Subject) held(f field) bool {
	return slices.ContainsFunc(f.holders, func(m manager) bool { return s.Ours(m.name) })
}

// other returns a manager of the field that is not chartwave.
func (s Subject) other(f field) (manager, bool) {
	i := slices.IndexFunc(f.holders, func(m manager) bool { return !s.Ours(m.name) })
	if i < 0 {
		return manager{}, false
	}
	return f.holders[i], true
}

// lost lists the fields that were written and are no longer chartwave's. A create records no field that is empty.
func (s Subject) lost(all []manager) []field {
	if s.Given == nil {
		return nil
	}
	var lost []field
	for _, f := range fields(s.Given, all) {
		entries, _ := f.value.(map[string]any)
		switch {
		case !s.held(f) && (!isEmpty(f.value) || len(f.holders) > 0):
			lost = append(lost, f)
		case s.Want.ID().IsCustom() && isEmpty(at(map[string]any(s.Live), map[string]any(s.Given), f.path)):
			// In a custom resource, a map that has lost its last entry looks like one that is managed as a whole.
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				lost = append(lost, field{path: below(f.path, key), value: entries[key]})
			}
		}
	}
	return lost
}

// Suspect reports, from the metadata alone, whether Inspect needs the whole object. It seldom does.
func (s Subject) Suspect() bool {
	all := managers(s.Live)
	return s.Given == nil || len(s.lost(all)) > 0 || slices.ContainsFunc(fields(s.Want, all), func(f field) bool {
		_, theirs := s.other(f)
		return theirs && !s.held(f)
	})
}

// Inspect makes the report. Live must be whole if the subject is suspect.
func (s Subject) Inspect() Report {
	all, live := managers(s.Live), map[string]any(s.Live)
	want, given := map[string]any(Stored(s.Want)), map[string]any(Stored(s.Given))
	r := Report{Spared: s.spared(), Contested: slices.ContainsFunc(all, func(m manager) bool { return strings.HasPrefix(m.name, "kubectl") })}
	if r.Grown = s.hasGrown(); r.Grown {
		r.Kept, r.Spared = append(r.Kept, Value{storage, at(live, want, storage)}), append(r.Spared, storage)
	}
	wanted := fields(s.Want, all)
	for _, f := range wanted {
		isBlank := isEmpty(f.value) && f.value != false && f.value != int64(0) || f.path[len(f.path)-1] == "caBundle"
		if isBlank && !s.held(f) && slices.ContainsFunc(f.holders, manager.isController) {
			r.Filled = append(r.Filled, f.path)
		}
	}
	r.Spared = append(r.Spared, r.Filled...)
	for _, f := range s.lost(all) {
		writer, theirs := s.other(f)
		if covered(r.Spared, f.path) {
			continue
		}
		if r.Contested = r.Contested || theirs; !agrees(at(live, given, f.path), f) {
			r.Edits = append(r.Edits, Edit{f.path, strings.TrimPrefix(writer.name, byHand)})
		}
	}
	for _, f := range wanted {
		writer, theirs := s.other(f)
		if !theirs || covered(r.Spared, f.path) {
			continue
		}
		r.Contested = true
		if have := at(live, want, f.path); s.Given != nil && !s.held(f) && !agrees(have, f) && refreshed(have, at(given, want, f.path), f) {
			r.Edits, r.Refreshed = append(r.Edits, Edit{f.path, strings.TrimPrefix(writer.name, byHand)}), true
		}
	}
	s.keepIgnored(&r)
	return r
}

// refreshed reports whether the state has the cluster's value for a field that another manager alone has.
func refreshed(have, given any, f field) bool {
	return given != nil && agrees(have, field{path: f.path, value: given})
}

var storage = Path{"spec", "resources", "requests", "storage"}

// hasGrown reports whether a claim has been made larger than the chart says. It cannot shrink again.
func (s Subject) hasGrown() bool {
	order, ok := compareQuantities(s.Live.Get("spec", "resources", "requests", "storage"), s.Want.Get("spec", "resources", "requests", "storage"))
	return s.Want.ID().Is(object.PVC) && ok && order > 0
}

func (s Subject) spared() []Path {
	spared := Patterns(slices.Concat(s.Ignored, s.Immutable))
	if s.Scaled {
		spared = append(spared, Path{"spec", "replicas"})
	}
	if s.Want.ID().Is(object.ClusterRole) && s.Want["aggregationRule"] != nil {
		spared = append(spared, Path{"rules"})
	}
	return spared
}

// agrees reports whether the cluster has a field's value. A map of strings that is managed as a whole, such as
// a selector, has no defaults that could excuse another entry.
func agrees(have any, f field) bool {
	wanted, _ := f.value.(map[string]any)
	entries, _ := have.(map[string]any)
	if last := f.path[len(f.path)-1]; (last == "selector" || last == "nodeSelector") && len(entries) > len(wanted) {
		return false
	}
	return satisfies(have, f.value, "."+f.path.String())
}

func (s Subject) keepIgnored(r *Report) {
	if s.Live["kind"] == nil {
		return
	}
	live, want, given := map[string]any(s.Live), map[string]any(Stored(s.Want)), map[string]any(Stored(s.Given))
	for _, ignored := range s.Ignored {
		for _, pattern := range Patterns([]string{ignored}) {
			// A create heeds no ignoreChanges at all.
			if s.Given != nil && !strings.ContainsAny(pattern.String(), "[*") {
				continue
			}
			var kept []Value
			moved := s.Given == nil
			for _, path := range expand(want, pattern, nil) {
				if have := at(live, want, path); have != nil && path[len(path)-1] != "metadata" && path[len(path)-1] != "annotations" {
					kept, moved = append(kept, Value{path, have}), moved || !agrees(have, field{path: path, value: at(given, want, path)})
				}
			}
			if moved && len(kept) > 0 {
				r.Kept, r.Overruled = append(r.Kept, kept...), append(r.Overruled, ignored)
			}
		}
	}
}

// Describe names the fields and who wrote them, and never a value.
func Describe(edits []Edit) string {
	paths := map[string][]string{}
	for _, edit := range edits {
		who := "removed"
		if edit.By != "" {
			who = "by " + edit.By
		}
		paths[who] = append(paths[who], edit.Path.String())
	}
	var groups []string
	for _, who := range slices.Sorted(maps.Keys(paths)) {
		groups = append(groups, fmt.Sprintf("%s (%s)", text.List(paths[who]), who))
	}
	return strings.Join(groups, "; ")
}
