package render

import (
	"maps"
	"reflect"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// A render is a pure function, so two of one chart differ exactly in what depends on the inputs that differ. This file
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

// AllTwins is Twins for objects and hooks. Two hooks may have one name, so those go by their order if they can.
func (r *Result) AllTwins(other *Result) map[*object.Object]*object.Object {
	paired, ours, theirs := Twins(r.Objects, other.Objects), r.Written()[len(r.Objects):], other.Written()[len(other.Objects):]
	if !slices.EqualFunc(ours, theirs, func(a, b *object.Object) bool { return a.Source == b.Source && a.Kind == b.Kind }) {
		maps.Copy(paired, Twins(ours, theirs))
		return paired
	}
	for i, hook := range ours {
		paired[hook] = theirs[i]
	}
	return paired
}

// Difference is a value of one render's object or hook that another render does not share.
type Difference struct {
	Object       *object.Object
	Path         object.Path
	Ours, Theirs any
	// Reshaped says that it is a map or a list with other keys, or an object that the other render lacks.
	Reshaped bool
}

// IsSecretData reports whether it is the value of a Secret's key.
func (d Difference) IsSecretData() bool {
	return d.Object.Is(object.Secret) && len(d.Path) == 2 && (d.Path[0] == "data" || d.Path[0] == "stringData")
}

// Differences compares the objects and the hooks of r with those of other.
func (r *Result) Differences(other *Result) (found []Difference) {
	paired := r.AllTwins(other)
	for _, o := range r.Written() {
		twin := paired[o]
		if twin == nil {
			found = append(found, Difference{Object: o, Reshaped: true})
			continue
		}
		object.Differences(o.Body, twin.Body, func(path object.Path, reshaped bool) {
			found = append(found, Difference{o, path, path.In(o.Body), path.In(twin.Body), reshaped})
		})
	}
	return found
}

// Same reports whether two renders have the same objects, hooks and notes.
func (r *Result) Same(other *Result) bool {
	return r.Output.Notes == other.Output.Notes && len(r.Written()) == len(other.Written()) && r.Differences(other) == nil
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
