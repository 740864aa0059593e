// Package crd reads and makes the marks that releases leave on a CRD. Several releases may ship one CRD, so none owns
// it: each has a field manager and two annotations of its own. It is pure.
package crd

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

const (
	// usedBy prefixes an annotation whose value is "namespace/name" and a word, or else left.
	usedBy = "chartwave/used-by-"
	left   = "leaving"
	// writtenBy prefixes one with the hash of what the release last wrote.
	writtenBy     = "chartwave/written-by-"
	managerPrefix = "chartwave-"
)

func key(release object.Owner) string { return object.Hash(release.String(), "") }

// Manager is the field manager under which a release applies a CRD.
func Manager(release object.Owner) string { return managerPrefix + key(release) }

// CreateManager is the one under which a CRD is created that the given manager applies later.
func CreateManager(manager string) string { return manager + "-create" }

// IsManager reports whether a field manager is that of any release. Where two ship a CRD, the last to change it wins.
func IsManager(manager string) bool { return strings.HasPrefix(manager, managerPrefix) }

// Mark says, in a body that is about to be written, that the release ships it.
func Mark(body object.Fields, release object.Owner, hash string) {
	body.Annotate(usedBy+key(release), release.String()+" ships")
	body.Annotate(writtenBy+key(release), hash)
}

// IsShippedBy reports whether live has the release's mark.
func IsShippedBy(live object.Fields, release object.Owner) bool {
	return live.Annotation(usedBy+key(release)) != ""
}

// HasWritten reports whether live is a CRD to which the release last wrote the body with the given hash.
func HasWritten(live object.Fields, release object.Owner, hash string) bool {
	written := live.Annotation(writtenBy + key(release))
	// Format 1 left no hash. Its word is taken, since to write again could undo another release's newer version.
	return written == hash || written == "" && slices.Contains(Shippers(live), release)
}

// Shippers lists the releases whose marks say that they ship a CRD. One that has been uninstalled may be among them.
func Shippers(live object.Fields) []object.Owner {
	var releases []object.Owner
	for name, value := range live.StringMap("metadata", "annotations") {
		if path, _, ships := strings.Cut(value, " "); ships && strings.HasPrefix(name, usedBy) {
			namespace, name, _ := strings.Cut(path, "/")
			releases = append(releases, object.Owner{Namespace: namespace, Name: name})
		}
	}
	return releases
}

// FormerManagers lists the field managers of the releases that have let go of a CRD.
func FormerManagers(live object.Fields) []string {
	var managers []string
	for name, value := range live.StringMap("metadata", "annotations") {
		if key, isMark := strings.CutPrefix(name, usedBy); isMark && value == left {
			managers = append(managers, managerPrefix+key, CreateManager(managerPrefix+key))
		}
	}
	return managers
}

// Unmark is the merge patch by which a release lets go of a CRD. If others go on shipping it, the annotations that
// only this release set go too.
func Unmark(live object.Fields, release object.Owner, othersShipIt bool) object.Fields {
	patch := object.Fields{}
	if othersShipIt {
		ours, theirs := annotationsByManager(live, release)
		for name := range ours.Difference(theirs) {
			patch.Set(nil, "metadata", "annotations", name)
		}
	}
	patch.Annotate(usedBy+key(release), left)
	return patch
}

// WithoutOwnAnnotations removes from a CRD's metadata the annotations that the release put there, which its chart may
// be taking back.
func WithoutOwnAnnotations(live object.Fields, release object.Owner) object.Fields {
	ours, _ := annotationsByManager(live, release)
	for name := range ours {
		delete(live.Map("metadata", "annotations"), name)
	}
	return live
}

func annotationsByManager(live object.Fields, release object.Owner) (ours, theirs sets.Set[string]) {
	ours, theirs = sets.New[string](), sets.New[string]()
	own := []string{Manager(release), CreateManager(Manager(release)), object.ChildManager}
	for _, entry := range live.List("metadata", "managedFields") {
		names := theirs
		if slices.Contains(own, entry.Str("manager")) {
			names = ours
		}
		for field := range entry.Map("fieldsV1", "f:metadata", "f:annotations") {
			if name, isField := strings.CutPrefix(field, "f:"); isField {
				names.Insert(name)
			}
		}
	}
	return ours, theirs
}
