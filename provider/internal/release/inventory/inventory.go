// Package inventory is the one answer to "what has this release deployed". It lists every object that the release has
// written or adopted. An entry is stored before its object is written, and leaves when the object is seen to be gone.
// It is pure; the record stores it.
package inventory

import (
	"bytes"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/packing"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Inventory is a release's entries.
type Inventory struct {
	Entries map[object.ID]*Entry
	// Stored says that it was read from the record. Otherwise it rests on the stack's state alone.
	Stored bool
}

// Entry is one object.
type Entry struct {
	object.ID
	// UID is empty until the object has been seen.
	UID string `json:"uid,omitempty"`
	// Release is the one whose name the object was last given.
	Release object.Owner `json:"release"`
	// Shared marks a CRD that is written as one which several releases may ship. Its versions have no body.
	Shared bool `json:"shared,omitempty"`
	// Manager is the field manager of Pulumi's own chart or YAML resource, until chartwave has written the object.
	Manager string `json:"manager,omitempty"`

	// Sent is what was last written. Pending is what an attempt was about to write, and may have.
	Sent    Version  `json:"sent,omitzero"`
	Pending *Version `json:"pending,omitempty"`
	// Claimed says that an attempt was about to take fields from other managers, and has not written them since.
	// They may look like chartwave's, and still have the others' values.
	Claimed bool `json:"claimed,omitempty"`
	// LeftRemoved says that the last write has left out fields which somebody had removed.
	LeftRemoved bool `json:"leftRemoved,omitempty"`
	// LeftAt is the content hash of another version, which the live object has and from which it cannot go back to Sent.
	LeftAt string `json:"leftAt,omitempty"`
	// Others are the values that others had set, and that the object may no longer have.
	Others []OthersValue `json:"others,omitempty"`
	// PodsBefore is the number of pods that a StatefulSet had been given by others, when a revision began that has not finished.
	PodsBefore int64 `json:"podsBefore,omitempty"`
	// Orphaning says that a replacement was about to delete a StatefulSet without its pods, and is not known to have made its successor.
	Orphaning bool `json:"orphaning,omitempty"`
	// Depth is higher than that of all that the object needs. The deepest are deleted first.
	Depth int `json:"depth,omitempty"`

	// Deployed says that a revision which finished has had the object. Dropped says that the last such revision has not.
	Deployed bool `json:"deployed,omitempty"`
	Dropped  bool `json:"dropped,omitempty"`
	// Adopted says that it was there before the release took it, and that no revision has finished with it since.
	// Original is the object as it was then.
	Adopted  bool          `json:"adopted,omitempty"`
	Original object.Fields `json:"original,omitempty"`
	// Retain says that it outlives its chart. Any run can say so; only a revision that finishes takes that back.
	Retain bool `json:"keep,omitempty"`
	// HasPassword says that it is a Secret for which the chart has generated a value.
	HasPassword bool `json:"hasPassword,omitempty"`
	// Released says that the release has let go of it, and will never delete it. The entry keeps its Namespace alive.
	Released bool `json:"released,omitempty"`
	// Successor, on a ReplicaSet of a Deployment that was replaced, is that Deployment's name. Its pods serve until the new one is ready.
	Successor string `json:"successor,omitempty"`
	// EngineDeletes says whether Pulumi's engine deletes the object when its resource leaves the stack. It is Maybe from the
	// opening of an attempt, which may make the resource a retained one, until that has registered it.
	EngineDeletes Answer `json:"engineDeletes,omitempty"`
}

// OthersValue is a value that others had set. It is owed to the successor of an object that is being replaced; or else it is a workload's
// number of pods, for the revisions that set none.
type OthersValue struct {
	// Path is "" for all the fields that others had added, as a part of an object.
	Path  string `json:"path,omitempty"`
	Value any    `json:"value"`
	// From is the UID of the object that is being replaced, if one is.
	From string `json:"from,omitempty"`
}

// Answer is Yes, No or Maybe. It is empty where the question has not come up.
type Answer string

// The answers.
const (
	Yes   Answer = "true"
	No    Answer = "false"
	Maybe Answer = "maybe"
)

// UnmarshalJSON also takes the boolean of format 3.
func (a *Answer) UnmarshalJSON(encoded []byte) error {
	*a = Answer(bytes.Trim(encoded, `"`))
	return nil
}

// Version is an object as a chart gives it, after all transforms.
type Version struct {
	Body object.Fields `json:"body,omitempty"`
	// Source is the template that made it.
	Source string `json:"source,omitempty"`
	// Hash is the content hash that the live object then carries.
	Hash string `json:"hash,omitempty"`
	// Digest also covers what transforms changed. It is empty if the body was found, not written.
	Digest string `json:"digest,omitempty"`
}

// Two values of Digest are no hash.
const (
	// Uncertain is for a version whose transforms' result is not known, and for an object that has one of two versions.
	Uncertain = "uncertain"
	// Untransformed is for a version that no transform can reach, so that Hash says all.
	Untransformed = "untransformed"
)

// Body is what was last written, or nil. The entry may be nil.
func (e *Entry) Body() object.Fields {
	if e == nil {
		return nil
	}
	return e.Sent.Body
}

// Ownership tells the entry's object from a namesake, for the release of the given name.
func (e *Entry) Ownership(release object.Owner) object.Ownership {
	return object.Ownership{UID: e.UID, Releases: []object.Owner{release, e.Release}}
}

// Owns reports whether live is the entry's object.
func (e *Entry) Owns(live object.Fields, release object.Owner) bool {
	if e.Is(object.CRD) && (crd.IsShippedBy(live, e.Release) || e.UID != "" && live.UID() == e.UID) {
		return true
	}
	return e.Ownership(release).Covers(live)
}

// IsLive reports whether a version is the one that the entry's object carries, as far as its hash can tell.
func (e *Entry) IsLive(version Version, live object.Fields) bool {
	if e.Shared {
		return crd.HasWritten(live, e.Release, version.Hash)
	}
	return live.Annotation(object.ContentHash) == version.Hash
}

// Differs reports whether another version than want was last written. The given paths do not count.
func (e *Entry) Differs(want Version, except []drift.Path) bool {
	switch sent := e.Sent; {
	case sent.Hash != want.Hash, sent.Digest == Uncertain, want.Digest == Uncertain:
		return true
	case e.Shared, want.Digest == Untransformed:
		return false
	case sent.Digest != "" && sent.Digest != Untransformed && want.Digest != "":
		return sent.Digest != want.Digest
	default:
		return sent.Body == nil || !drift.Same(sent.Body, want.Body, except)
	}
}

// Sorted lists the entries in the order of their identities.
func (inv Inventory) Sorted() []*Entry {
	return slices.SortedFunc(maps.Values(inv.Entries), func(a, b *Entry) int { return a.Compare(b.ID) })
}

// Release lets go of an entry's object.
func (inv Inventory) Release(id object.ID) {
	if e := inv.Entries[id]; e != nil {
		inv.Entries[id] = &Entry{ID: id, UID: e.UID, Release: e.Release, Retain: e.Retain, HasPassword: e.HasPassword, Released: true}
	}
}

// Pack encodes the inventory.
func (inv Inventory) Pack() ([]byte, error) { return packing.Pack(inv.Sorted()) }

// Unpack undoes Pack.
func Unpack(packed []byte) (Inventory, error) {
	var entries []*Entry
	err := packing.Unpack(packed, &entries)
	inv := Inventory{Entries: make(map[object.ID]*Entry, len(entries)), Stored: true}
	for _, e := range entries {
		inv.Entries[e.ID] = e
	}
	return inv, err
}
