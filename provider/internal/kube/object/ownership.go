package object

import "slices"

// The field managers under which objects are written.
const (
	// ChildManager writes a release's ordinary objects. The Kubernetes provider would draw a random one for each create,
	// which then conflicts with its predecessor. From 4.29 on, the provider needs this prefix to move the fields of its
	// own create to it.
	ChildManager = "pulumi-kubernetes-chartwave"
	// CreateManager is the one under which that provider creates. Until its first update of the object, an apply by
	// ChildManager cannot remove a field.
	CreateManager = "pulumi-kubernetes"
	// WithheldManager writes the secret labels and annotations of a Secret that is a child.
	WithheldManager = "chartwave-withheld"
	// CarriedManager has the fields that others had set in an object which has been replaced.
	CarriedManager = "chartwave-carried"
	// SharedManager has a field that is partly a controller's, until that next writes it. An apply can then leave it out.
	SharedManager = "chartwave-shared"
	// HookManager writes hook objects.
	HookManager = "chartwave-hooks"
)

// Managers names the field managers of a live object, less those of its subresources.
func (f Fields) Managers() []string {
	var names []string
	for _, entry := range f.List("metadata", "managedFields") {
		if entry.Str("subresource") == "" {
			names = append(names, entry.Str("manager"))
		}
	}
	return names
}

// IsWhole tells a whole object from its metadata, which has no kind.
func (f Fields) IsWhole() bool { return f["kind"] != nil }

// Ownership is what tells a release's object from another of the same name.
type Ownership struct {
	// UID is empty for an object that may have been created, but was never seen.
	UID string
	// Releases are the release, and what it was called when it last wrote the object.
	Releases []Owner
}

// Covers reports whether live is the release's object. One that was restored from a backup has another UID, but has
// the marks of a release's write. One that lost its marks still has its UID.
func (o Ownership) Covers(live Fields) bool {
	owner := live.Owner()
	sameUID := o.UID != "" && live.UID() == o.UID
	if owner == (Owner{}) {
		return sameUID
	}
	return slices.Contains(o.Releases, owner) && (sameUID || live.Annotation(ContentHash) != "")
}
