package generated

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Memory is what a release has generated. It is stored apart from the revisions, and says of each text that a key has had
// which draws gave it. So whatever brings an earlier text back brings its draws back too.
type Memory struct {
	// Serial counts the renders that it has taken in.
	Serial int          `json:"serial"`
	Keys   []remembered `json:"keys,omitempty"`
	// Calls has, by ID, the draws that are kept although no Secret has them.
	Calls map[string]keptCall `json:"calls,omitempty"`
	// Texts are the last values of keys whose draws are not known, for when their Secret is gone.
	Texts []keyText `json:"texts,omitempty"`
	// Ended are keys that their Secret lacked when it was rotated. What they had must not come back with an earlier revision.
	Ended []Key `json:"ended,omitempty"`

	// unrecovered are generated keys that Keys had to leave out.
	unrecovered map[Key]bool
}

type remembered struct {
	Key `json:"key"`
	// Versions has the newest first.
	Versions []*version `json:"versions"`
	// LeftWith is the text that the key had when it left the chart, if that is of no version. WasGiven says that the templates gave it.
	LeftWith draw.Bytes `json:"leftWith,omitempty"`
	WasGiven bool       `json:"wasGiven,omitempty"`
}

// versionWith gives the version of a text, or nil.
func (r remembered) versionWith(text string) *version {
	digest := draw.Digest(text)
	if i := slices.IndexFunc(r.Versions, func(v *version) bool { return v.Digest == digest }); i >= 0 {
		return r.Versions[i]
	}
	return nil
}

// editedTo gives the version that a text is known to be an edit of, or nil.
func (r remembered) editedTo(text string) *version {
	digest := draw.Digest(text)
	if i := slices.IndexFunc(r.Versions, func(v *version) bool { return v.EditedTo == digest }); i >= 0 {
		return r.Versions[i]
	}
	return nil
}

// maxVersions is as many as Helm keeps revisions.
const maxVersions = 10

// version is one text of a key.
type version struct {
	Digest string   `json:"digest"`
	Serial int      `json:"serial"`
	IsHook bool     `json:"isHook,omitempty"`
	Layout *layout  `json:"layout"`
	Places []*place `json:"places"`
	// Seen is a digest of what a hook's Secret had in the cluster when this text was rendered.
	Seen string `json:"seen,omitempty"`
	// EditedTo is a digest of the text that somebody has made of it. That outlasts an update which fails before it writes the key.
	EditedTo string `json:"editedTo,omitempty"`
	// Pieces has a digest of what stands in each slot.
	Pieces map[int]string `json:"pieces,omitempty"`
	// AsFound is the text if no draws give it. It stays while the templates give what Rendered is the digest of.
	AsFound  draw.Bytes `json:"asFound,omitempty"`
	Rendered string     `json:"rendered,omitempty"`
}

type keptCall struct {
	draw.Value `json:"value"`
	// While has the digests of the draws that must stay for it to be kept.
	While []string `json:"while,omitempty"`
}

type keyText struct {
	Key  `json:"key"`
	Text draw.Bytes `json:"text"`
}

// IsEmpty reports whether there is nothing to store.
func (m Memory) IsEmpty() bool { return len(m.Keys)+len(m.Calls)+len(m.Texts) == 0 }

// Secrets lists those that it has a key of.
func (m Memory) Secrets() (ids []object.ID) {
	for _, r := range m.Keys {
		ids = append(ids, r.Secret)
	}
	for _, t := range m.Texts {
		ids = append(ids, t.Secret)
	}
	slices.SortFunc(ids, object.ID.Compare)
	return slices.Compact(ids)
}

// WithTexts is a copy that also has a Secret's values, in place of those that it had of the same keys.
func (m Memory) WithTexts(secret object.ID, data map[string]string) Memory {
	m.Texts = slices.DeleteFunc(slices.Clone(m.Texts), func(t keyText) bool { return t.Secret == secret && data[t.Name] != "" })
	for name, text := range data {
		key := Key{secret, name}
		if versions := m.versionsOf(key); text != "" && (versions == nil || versions[0].Digest != draw.Digest(text)) {
			m.Texts = append(m.Texts, keyText{key, draw.Bytes(text)})
		}
	}
	slices.SortFunc(m.Texts, func(a, b keyText) int { return a.Compare(b.Key) })
	return m
}

// Rotating is a copy that has what another render has made of the rotated keys, and of those that it lacks. What that render has drawn for
// its other keys is never deployed.
func (m Memory) Rotating(other *Outcome) Memory {
	isUnused := func(key Key) bool { return slices.Contains(other.Keys, key) && !slices.Contains(other.Rotated, key) }
	keys := slices.DeleteFunc(slices.Clone(other.Memory.Keys), func(r remembered) bool { return isUnused(r.Key) })
	texts := slices.DeleteFunc(slices.Clone(other.Memory.Texts), func(t keyText) bool { return isUnused(t.Key) })
	m.Keys = slices.Concat(keys, slices.DeleteFunc(slices.Clone(m.Keys), func(r remembered) bool { return !isUnused(r.Key) }))
	m.Texts = slices.Concat(texts, slices.DeleteFunc(slices.Clone(m.Texts), func(t keyText) bool { return !isUnused(t.Key) }))
	m.Serial, m.Ended = other.Memory.Serial, other.Memory.Ended
	return m
}

// Knowing is a copy that has only the keys of which it knows the given texts.
func (m Memory) Knowing(texts Texts) Memory {
	m.Texts, m.Keys = nil, slices.DeleteFunc(slices.Clone(m.Keys), func(r remembered) bool { return r.versionWith(texts[r.Secret][r.Name]) == nil })
	return m
}

// Has reports whether a key has been generated or looked up, and whether it is then a password and nothing else.
func (m Memory) Has(key Key) (has, isBare bool) {
	if versions := m.versionsOf(key); versions != nil {
		return true, versions[0].Layout.isOneSlot()
	}
	return m.textOf(key) != "", m.textOf(key) != ""
}

// Knows reports whether a key has had a text that was generated or looked up.
func (m Memory) Knows(key Key, text string) bool {
	return m.textOf(key) == text || m.of(key).versionWith(text) != nil
}

// Latest gives the last such text of a key, or "" if the templates must tell.
func (m Memory) Latest(key Key) string {
	text, versions := m.textOf(key), m.versionsOf(key)
	if text != "" || versions == nil {
		return text
	}
	if drawn := string(versions[0].Places[0].Text); versions[0].Digest == draw.Digest(drawn) {
		return drawn
	}
	return string(versions[0].AsFound)
}

// MovedTo gives those of the rendered keys in which a key's draws have gone on, if it is not among them itself.
func (m Memory) MovedTo(key Key, rendered Texts) (keys []Key) {
	if old := m.of(key); old.Versions != nil && rendered[key.Secret][key.Name] == "" {
		for _, r := range m.Keys {
			if rendered[r.Secret][r.Name] != "" && r.goesOnFrom(old) {
				keys = append(keys, r.Key)
			}
		}
	}
	return keys
}

// PasswordsIn lists the key's remembered draws that a text has as they are.
func (m Memory) PasswordsIn(key Key, text string) (passwords []string) {
	for _, v := range m.versionsOf(key) {
		for _, at := range v.Places {
			if at.Shown && at.Kind() == draw.Random && strings.Contains(text, string(at.Text)) {
				passwords = append(passwords, string(at.Text))
			}
		}
	}
	return passwords
}

// StillShows reports whether a text of a key has a password in one of the slots of its newest version.
func (m Memory) StillShows(key Key, text, password string) bool {
	versions := m.versionsOf(key)
	return versions != nil && slices.Contains(slices.Collect(maps.Values(versions[0].Layout.read(text))), password)
}

// ShowOneDraw reports whether the newest versions of two keys both have one of the draws as it is.
func (m Memory) ShowOneDraw(one, other Key) bool {
	shown := func(key Key) sets.Set[string] {
		lineages := sets.New[string]()
		if versions := m.versionsOf(key); versions != nil {
			for _, at := range versions[0].Places {
				if at.Shown && !at.Left {
					lineages.Insert(at.Lineage)
				}
			}
		}
		return lineages
	}
	return len(shown(one).Intersection(shown(other))) > 0
}

// goesOnFrom reports whether the newest version has the draw that another key's begins with.
func (r remembered) goesOnFrom(old remembered) bool {
	return slices.ContainsFunc(r.Versions[0].Places, func(at *place) bool { return !at.Left && at.Lineage == old.Versions[0].Places[0].Lineage })
}

func (m Memory) versionsOf(key Key) []*version { return m.of(key).Versions }

func (m Memory) of(key Key) remembered {
	if i := slices.IndexFunc(m.Keys, func(r remembered) bool { return r.Key == key }); i >= 0 {
		return m.Keys[i]
	}
	return remembered{}
}

func (m Memory) textOf(key Key) string {
	if i := slices.IndexFunc(m.Texts, func(t keyText) bool { return t.Key == key }); i >= 0 {
		return string(m.Texts[i].Text)
	}
	return ""
}

// without is a copy that lacks a key's version with the given digest.
func (m Memory) without(key Key, digest string) Memory {
	r := m.of(key)
	r.Versions = slices.DeleteFunc(slices.Clone(r.Versions), func(v *version) bool { return v.Digest == digest })
	m.Keys = slices.DeleteFunc(slices.Clone(m.Keys), func(other remembered) bool { return other.Key == key })
	if len(r.Versions) > 0 {
		m.Keys = append(m.Keys, r)
	}
	return m
}

// put makes a version the key's newest. The one in use comes next, so that updates which fail cannot push it out.
func (m *Memory) put(key Key, newest, inUse *version) {
	versions := []*version{newest}
	for _, v := range append([]*version{inUse}, m.versionsOf(key)...) {
		if v != nil && len(versions) < maxVersions && !slices.ContainsFunc(versions, func(kept *version) bool { return kept.Digest == v.Digest }) {
			versions = append(versions, v)
		}
	}
	m.Keys = append(slices.DeleteFunc(m.Keys, func(r remembered) bool { return r.Key == key }), remembered{Key: key, Versions: versions})
	m.Texts = slices.DeleteFunc(m.Texts, func(t keyText) bool { return t.Key == key })
}
