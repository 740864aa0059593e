// Package object identifies and reads the Kubernetes objects that the other packages pass around.
package object

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ID names an object within a cluster. It has no API version, since an object outlives its versions.
type ID struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// String is the one way in which an object is printed: "Deployment shop/web".
func (id ID) String() string { return id.Kind + " " + id.Path() }

// Qualified is String with the group of a custom kind, which tells any two objects apart.
func (id ID) Qualified() string {
	if id.IsCustom() {
		id.Kind += "." + id.Group
	}
	return id.String()
}

// Path is "namespace/name", or the name alone outside a namespace.
func (id ID) Path() string {
	if id.Namespace == "" {
		return id.Name
	}
	return id.Namespace + "/" + id.Name
}

// GroupKind is the object's type.
func (id ID) GroupKind() schema.GroupKind { return schema.GroupKind{Group: id.Group, Kind: id.Kind} }

// Is reports whether the object has one of the given types.
func (id ID) Is(kinds ...schema.GroupKind) bool { return slices.Contains(kinds, id.GroupKind()) }

// Compare orders identities by kind, group, namespace and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(strings.Compare(id.Kind, other.Kind), strings.Compare(id.Group, other.Group),
		strings.Compare(id.Namespace, other.Namespace), strings.Compare(id.Name, other.Name))
}

// Named builds an identity from its type.
func Named(kind schema.GroupKind, namespace, name string) ID {
	return ID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// Object is one document of a render.
type Object struct {
	ID
	Body Fields `json:"body"`
	// Source is the template that made the object, such as "shop/charts/db/templates/service.yaml".
	Source string `json:"source,omitempty"`
	// IgnoredNamespace is a namespace written on a cluster-scoped object. The cluster ignores it, but it is part
	// of the name that Chart v4 gives the child.
	IgnoredNamespace string `json:"-"`
	// Preinstalled marks the content of a crds/ folder, which goes in before any hook.
	Preinstalled bool `json:"-"`
	// External marks a stand-in for an object outside the chart, which something in it waits for.
	External bool `json:"-"`
	// Hidden are the fields that may depend on a secret. Add to it with Hide.
	Hidden []Path `json:"-"`
}

// New wraps a decoded document.
func New(body Fields, source string) *Object {
	return &Object{ID: body.ID(), Body: body, Source: source}
}

// Clone copies the object deeply.
func (o *Object) Clone() *Object { return o.WithBody(o.Body.Clone()) }

// WithBody is the same object with another body.
func (o *Object) WithBody(body Fields) *Object {
	other := *o
	other.Body = body
	return &other
}

// Draft is the object with a Draft of its body.
func (o *Object) Draft() *Object { return o.WithBody(o.Body.Draft()) }

// NewNamespace makes a Namespace.
func NewNamespace(name string) *Object {
	return New(Fields{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}, "")
}

// Subcharts lists the charts, outermost first, between the top chart and the object's template.
func (o *Object) Subcharts() []string {
	var names []string
	for parts := strings.Split(o.Source, "/"); len(parts) > 3 && parts[1] == "charts"; parts = parts[2:] {
		names = append(names, parts[2])
	}
	return names
}

// Index maps objects by identity.
func Index(objects []*Object) map[ID]*Object {
	index := make(map[ID]*Object, len(objects))
	for _, o := range objects {
		index[o.ID] = o
	}
	return index
}

// SortedIDs returns the keys of m in order.
func SortedIDs[V any](m map[ID]V) []ID { return slices.SortedFunc(maps.Keys(m), ID.Compare) }

// IDs lists the identities of objects.
func IDs(objects []*Object) []ID {
	ids := make([]ID, len(objects))
	for i, o := range objects {
		ids[i] = o.ID
	}
	return ids
}
