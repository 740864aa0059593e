package render

import (
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file marks what of a render must not be shown, since it may depend on a secret.

// Hidden is that for one object or hook, or with no Object for the notes.
type Hidden struct {
	Object object.ID     `json:"object,omitzero"`
	Paths  []object.Path `json:"paths,omitempty"`
}

// HiddenIn gives the paths that some marks have for one object.
func HiddenIn(all []Hidden, id object.ID) (paths []object.Path) {
	for _, hidden := range all {
		if hidden.Object == id {
			paths = append(paths, hidden.Paths...)
		}
	}
	return paths
}

// Hidden lists the marks, for Hide.
func (r *Result) Hidden() (all []Hidden) {
	if r.NotesAreHidden {
		all = append(all, Hidden{})
	}
	for _, o := range r.Written() {
		if o.Hidden != nil {
			all = append(all, Hidden{o.ID, o.Hidden})
		}
	}
	return all
}

// Hide adds marks. They go by name, so a hook and an object of one name end up with the same.
func (r *Result) Hide(all []Hidden) {
	paths := map[object.ID][]object.Path{}
	for _, hidden := range append(r.Hidden(), all...) {
		paths[hidden.Object] = append(paths[hidden.Object], hidden.Paths...)
		r.NotesAreHidden = r.NotesAreHidden || hidden.Paths == nil
	}
	for _, o := range r.Written() {
		o.Hidden = nil
		for _, path := range paths[o.ID] {
			o.Hide(path)
		}
	}
}

// A Secret's shorter values are more often a user name or a port than a generated password.
const shortPassword = 8

// NotesShowSecret reports whether the notes depend on a secret, or show a password from one of the chart's own Secrets.
func (r *Result) NotesShowSecret(secrets *secrecy.Set) bool {
	notes := r.Output.Notes
	// What a stand-in stands for, such as a host's name, is seldom as short as the stand-in.
	shows := func(value string) bool {
		return (len(value) >= shortPassword || strings.Contains(value, StandIns[0])) && secrecy.Occurs(value, notes)
	}
	return notes != "" && (r.NotesAreHidden || secrets.Reveals(notes) || slices.ContainsFunc(r.Everything(), func(o *object.Object) bool {
		return o.Is(object.Secret) && slices.ContainsFunc(secrecy.SecretData(o.Body), shows)
	}))
}
