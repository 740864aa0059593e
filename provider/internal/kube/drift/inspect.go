package drift

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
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
	// Argo is set if Argo Rollouts writes to the object.
	Argo *argo.Share
	// Restoring says that Want is an earlier revision's, which comes back.
	Restoring bool
	// LiveValues are the values that others have changed, and that the chart would look up and keep.
	LiveValues []Value
	// Stated is the object as the stack's state has it, or nil.
	Stated object.Fields
	// StateLacksRemoved says that a write, and no refresh, has taken the removed fields out of that.
	StateLacksRemoved bool
}

// Edit is a field of the chart's that somebody else has changed, or one that a person has added.
type Edit struct {
	Path Path
	// Extent is Path, or the field above it that has been removed as a whole.
	Extent Path
	// Name is that of an added item of a list, such as a variable or a container.
	Name string
	// By is the field manager that wrote it, or "" if the field was removed.
	By string
	// Live is its value in the cluster.
	Live any
}

// Field names what was edited or added, and never a value.
func (e Edit) Field() string {
	if e.Name == "" {
		return e.Path.String()
	}
	return fmt.Sprintf("%s %q", e.Path, e.Name)
}

// IsWanted reports whether the chart has changed the field too, from given to want, and to the very value that it has been edited to.
func (e Edit) IsWanted(want, given object.Fields) bool {
	wanted := At(Stored(want), e.Path)
	return !Alike(wanted, At(Stored(given), e.Path)) && Satisfies(e.Live, wanted) && (wanted != nil || e.Live == nil)
}

// CanStay reports whether a write of want can leave the edit as it is. It cannot if want has something else there than was given, also
// since a transform has moved the items of a list; nor can it leave out an item of a list.
func (e Edit) CanStay(want, given object.Fields) bool {
	_, isItem := e.Extent[len(e.Extent)-1].(int)
	return (e.By != "" || !isItem) && Alike(At(Stored(want), e.Extent), At(given, e.Extent))
}

// Report is what others have done to an object.
type Report struct {
	Edits []Edit
	// Added is what people have added to a pod template, a role or a binding. No write removes it.
	Added []Edit
	// InLists are those of them that are items of a list of the chart's. ChangesLists says that the chart changes such a list.
	InLists      []Edit
	ChangesLists bool
	// Refreshed says that `pulumi refresh` has copied an edit into the state, which is a request to undo it.
	Refreshed bool
	Foreign   Foreign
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
		case s.mayBeEmptied(f) && isEmpty(matching(s.Live, s.Given, f.path)):
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				lost = append(lost, field{path: below(f.path, key), value: entries[key]})
			}
		}
	}
	return lost
}

// mayBeEmptied is for a field that looks like a map which is managed as a whole, as one does that has lost its last entry. In a built-in
// kind, that is no reason to read more than the metadata, unless the field is its data.
func (s Subject) mayBeEmptied(f field) bool {
	return s.Live.IsWhole() || s.Want.ID().IsCustom() || len(f.path) == 1 && (f.path[0] == "data" || f.path[0] == "binaryData")
}

// Suspect reports, from the metadata alone, whether Inspect needs the whole object. It seldom does.
func (s Subject) Suspect() bool {
	all := managers(s.Live)
	if s.Argo != nil {
		return true
	}
	return s.Given == nil || len(s.Ignored) > 0 || len(s.lost(all)) > 0 || s.people() != nil || slices.ContainsFunc(fields(s.Want, all), func(f field) bool {
		_, theirs := s.other(f)
		return theirs && !s.held(f) || s.isFilled(f)
	})
}

// Inspect makes the report. Live must be whole if the subject is suspect.
func (s Subject) Inspect() Report {
	all := managers(s.Live)
	given, stated := Stored(s.Given), Stored(s.Stated)
	wanted := fields(s.Want, all)
	r := Report{Foreign: s.foreign(wanted)}
	r.Added = append(s.addedByHand(r.Foreign.Paths), s.filledByHand(wanted, r.Foreign)...)
	for _, list := range s.extendedLists() {
		r.Added, r.InLists = append(r.Added, list.added...), append(r.InLists, list.added...)
		r.ChangesLists = r.ChangesLists || list.changes
	}
	r.Contested = slices.ContainsFunc(all, func(m manager) bool { return strings.HasPrefix(m.name, "kubectl") }) ||
		slices.ContainsFunc(wanted, func(f field) bool {
			_, theirs := s.other(f)
			return theirs && !covered(r.Foreign.Paths, f.path)
		})
	for _, f := range s.lost(all) {
		if covered(r.Foreign.Paths, f.path) {
			continue
		}
		writer, theirs := s.other(f)
		r.Contested = r.Contested || theirs
		if have := matching(s.Live, given, f.path); s.Live.IsWhole() && !agrees(have, f) {
			r.Edits = append(r.Edits, Edit{Path: f.path, Extent: s.extent(given, f.path), By: strings.TrimPrefix(writer.name, byHand), Live: have})
			r.Refreshed = r.Refreshed || s.Stated != nil && (have != nil || !s.StateLacksRemoved) && Alike(have, matching(stated, given, f.path))
		}
	}
	return r
}

// extent is as in an Edit. It is never all of the data or of the annotations, in which a write has fields of its own.
func (s Subject) extent(given object.Fields, path Path) Path {
	for length := 2; length < len(path); length++ {
		if matching(s.Live, given, path[:length]) == nil && path[0] != "metadata" {
			return path[:length]
		}
	}
	return path
}

// agrees reports whether the cluster has a field's value. A map of strings that is managed as a whole, such as
// a selector, has no defaults that could excuse another entry. Nor have a role's rules.
func agrees(have any, f field) bool {
	if slices.Equal(f.path, Path{"rules"}) {
		return Alike(have, f.value)
	}
	wanted, _ := f.value.(map[string]any)
	entries, _ := have.(map[string]any)
	if last := f.path[len(f.path)-1]; (last == "selector" || last == "nodeSelector") && len(entries) > len(wanted) {
		return false
	}
	return satisfies(have, f.value, "."+f.path.String())
}

// Describe names the fields and who wrote them, and never a value.
func Describe(edits []Edit) string {
	paths := map[string][]string{}
	for _, edit := range edits {
		who := "removed"
		if edit.By != "" {
			who = "by " + edit.By
		}
		paths[who] = append(paths[who], edit.Field())
	}
	var groups []string
	for _, who := range slices.Sorted(maps.Keys(paths)) {
		groups = append(groups, fmt.Sprintf("%s (%s)", text.List(paths[who]), who))
	}
	return strings.Join(groups, "; ")
}
