package drift

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Foreign are the fields of an object that stay with others, whatever the chart says: an autoscaler's replicas, what
// a controller has filled in, a claim's size once it has grown, a rotated password, and the paths of ignoreChanges.
// Every write of the object goes by it.
type Foreign struct {
	// Paths covers them all.
	Paths []Path
	// Omitted are left out of a write, and Resent are sent with their present values.
	Omitted []Path
	Resent  []Value
	// Filled are the omitted ones that the chart leaves empty for a controller.
	Filled []Path
	// Ignored are the patterns that the writer resolves at the moment of the write, and IgnoredValues what they name now.
	Ignored       []string
	IgnoredValues []Value
	// Shared are among the ignored, and are written apart.
	Shared []Shared
}

// Value is a field with its value in the cluster.
type Value struct {
	Path  Path
	Value any
}

// Replicas is the path of a workload's number of pods.
var Replicas = Path{"spec", "replicas"}

var storage = Path{"spec", "resources", "requests", "storage"}

// Leave makes a body, in place, one that leaves the foreign fields as they are.
func (f Foreign) Leave(body object.Fields) {
	for _, path := range f.Omitted {
		Set(body, path, nil)
	}
	SetAll(body, f.Resent)
}

// Covers reports whether a field is one of them.
func (f Foreign) Covers(path Path) bool { return covered(f.Paths, path) }

// Omits reports whether a write leaves a field out.
func (f Foreign) Omits(path Path) bool { return covered(f.Omitted, path) }

// SetAll writes values to a body.
func SetAll(body object.Fields, values []Value) {
	for _, value := range values {
		Set(body, value.Path, value.Value)
	}
}

// LeaveEdits adds the fields that others have edited, for an object that this run does not put back. given is the
// body that the edits' paths lead through, and want the one that Leave will be given.
func (f *Foreign) LeaveEdits(edits []Edit, want, given object.Fields) {
	for _, edit := range edits {
		if edit.CanStay(want, given) {
			f.Omitted = append(f.Omitted, edit.Extent)
		}
		f.Paths = append(f.Paths, edit.Path)
	}
}

// ForSuccessor gives the foreign fields of an object that replaces this one. It starts with their present values. Those of Filled are
// among the Additions.
func (f Foreign) ForSuccessor() Foreign {
	return Foreign{Paths: f.Paths, Omitted: f.Filled, Resent: slices.Concat(f.Resent, f.IgnoredValues)}
}

// IgnoredOnly gives the foreign fields of an object that is not there, or cannot be seen.
func (s Subject) IgnoredOnly() Foreign {
	f := Foreign{Paths: Patterns(slices.Concat(s.Ignored, s.Immutable)), Ignored: slices.Concat(s.Ignored, s.Immutable)}
	if s.Scaled {
		f.Paths = append(f.Paths, Replicas)
	}
	return f
}

func (f *Foreign) omit(path Path) {
	f.Omitted, f.Paths = append(f.Omitted, path), append(f.Paths, path)
}

func (f *Foreign) resend(value Value) {
	f.Resent, f.Paths = append(f.Resent, value), append(f.Paths, value.Path)
}

// foreign settles which of the wanted fields stay with others.
func (s Subject) foreign(wanted []field) Foreign {
	f := Foreign{Paths: Patterns(slices.Concat(s.Ignored, s.Immutable))}
	if s.Scaled {
		f.omit(Replicas)
	}
	if s.Want.ID().Is(object.ClusterRole) && s.Want["aggregationRule"] != nil {
		f.Paths = append(f.Paths, Path{"rules"})
	}
	if s.hasGrown(wanted) {
		f.resend(Value{storage, size(s.Live)})
	}
	for _, value := range s.LiveValues {
		f.resend(value)
	}
	s.shareWithArgo(&f)
	for _, w := range wanted {
		isBlank := isEmpty(w.value) && w.value != false && fmt.Sprint(w.value) != "0" || w.path[len(w.path)-1] == "caBundle"
		if isBlank && s.isFilled(w) {
			f.omit(w.path)
			f.Filled = append(f.Filled, w.path)
		}
		s.shareMap(&f, w)
	}
	for _, list := range s.extendedLists() {
		f.Paths, f.Ignored = append(f.Paths, list.path), append(f.Ignored, list.path.String())
		f.IgnoredValues = append(f.IgnoredValues, Value{list.path, At(s.Live, list.path)})
	}
	for _, pattern := range s.Ignored {
		values := s.present(pattern)
		// The Kubernetes provider takes a path for plain keys between dots, so it is sent the values of any other.
		if strings.ContainsAny(pattern, "[*") && len(values) > 0 {
			f.Resent = append(f.Resent, values...)
		} else {
			f.Ignored, f.IgnoredValues = append(f.Ignored, pattern), append(f.IgnoredValues, values...)
		}
	}
	return f
}

// isFilled reports whether a controller has set a field, in this object or in the one that it has replaced.
func (s Subject) isFilled(w field) bool {
	return slices.ContainsFunc(w.holders, func(m manager) bool { return m.name == object.CarriedManager || m.isController() && !s.held(w) })
}

func size(claim object.Fields) any { return claim.Get("spec", "resources", "requests", "storage") }

// hasGrown reports whether a claim is larger than the chart says, and not because the chart now asks to shrink it.
func (s Subject) hasGrown(wanted []field) bool {
	order, comparable := compareQuantities(size(s.Live), size(s.Want))
	if !s.Want.ID().Is(object.PVC) || !comparable || order <= 0 {
		return false
	}
	isOurs := slices.ContainsFunc(wanted, func(f field) bool { return slices.Equal(f.path, storage) && s.held(f) })
	return s.Restoring || !isOurs || reflect.DeepEqual(size(s.Given), size(s.Want))
}

// present gives the live values of the wanted fields that a pattern names.
func (s Subject) present(pattern string) (values []Value) {
	want := Stored(s.Want)
	for _, path := range Expand(want, Patterns([]string{pattern})...) {
		last := path[len(path)-1]
		if have := matching(s.Live, want, path); have != nil && s.Live.IsWhole() && last != "metadata" && last != "annotations" {
			values = append(values, Value{path, have})
		}
	}
	return values
}

// Same reports whether two bodies differ at most in their spelling, and below the given paths.
func Same(a, b object.Fields, except []Path) bool {
	a, b = Stored(a), Stored(b)
	if len(except) > 0 {
		a, b = a.Draft(), b.Draft()
	}
	for _, body := range []object.Fields{a, b} {
		for _, path := range Expand(body, except...) {
			Set(body, path, nil)
		}
	}
	return Alike(map[string]any(a), map[string]any(b))
}
