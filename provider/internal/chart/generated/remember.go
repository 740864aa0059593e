package generated

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file gives the memory a version for each key of a render.

// remember gives the memory with today's texts.
func (k *replayer) remember(values map[string]draw.Value, paired *pairing, texts, found map[*probedKey]string, lost map[*probedKey]error) Memory {
	m := Memory{Serial: k.Memory.Serial + 1, Keys: slices.Clone(k.Memory.Keys), Texts: slices.Clone(k.Memory.Texts), unrecovered: map[Key]bool{}}
	secrets := object.Index(k.Result.Written())
	goingOn := sets.New(slices.Collect(maps.Values(k.lineages))...)
	isRotated := func(key Key) bool {
		return secrets[key.Secret] != nil && k.Rotates(secrets[key.Secret], key.Name) && !k.goesOnElsewhere(key, paired.rendered, goingOn)
	}
	// A rotation also ends the draws that the Secret has had, and lacks just now.
	ended := sets.New[string]()
	for _, old := range paired.old {
		if old.key.stored && !goingOn.Has(old.Lineage) && isRotated(old.key.Key) {
			ended.Insert(old.Lineage)
		}
	}
	inUse, left, copies := map[Key]*oldKey{}, map[Key][]*place{}, byLineage(paired.old)
	for _, old := range paired.old {
		if key := old.key; key.stored {
			inUse[key.Key] = key
			if !paired.taken[old.draw()] && !isRotated(key.Key) && !ended.Has(old.Lineage) {
				left[key.Key] = append(left[key.Key], old.leaving(copies))
			}
		}
	}
	m.Ended = slices.DeleteFunc(slices.Clone(k.Memory.Ended), func(key Key) bool { return paired.rendered[key.Secret][key.Name] != "" })
	ends := func(key Key) bool {
		if isRotated(key) && paired.rendered[key.Secret][key.Name] == "" {
			m.Ended = append(m.Ended, key)
		}
		return isRotated(key) && k.keyOf(key) == nil
	}
	// A key that left some time ago need not be remembered if its draws have gone on under another name, and no Secret has it.
	m.Keys = slices.DeleteFunc(m.Keys, func(r remembered) bool {
		isOld := left[r.Key] == nil && r.Versions[0].Serial < m.Serial-maxVersions && k.keyOf(r.Key) == nil
		return ends(r.Key) || isOld && k.Live(r.Secret, false)[r.Name] == ""
	})
	m.Texts = slices.DeleteFunc(m.Texts, func(t keyText) bool { return ends(t.Key) })
	for _, key := range k.keys {
		m.unrecovered[key.Key] = lost[key] != nil
		if lost[key] != nil || k.Recovers && k.Last[key.Secret][key.Name] == "" {
			continue
		}
		v := k.newVersion(key, texts[key])
		if found[key] != "" {
			v.Digest, v.AsFound, v.Rendered, v.Pieces = draw.Digest(found[key]), draw.Bytes(found[key]), v.Digest, nil
		}
		for _, at := range key.places {
			kept := *at
			kept.Value, kept.Lost = values[at.ID], k.lost[at.ID]
			kept.Lineage = cmp.Or(k.lineages[at.ID], draw.Digest(at.ID, string(kept.Text)))
			v.Places = append(v.Places, &kept)
		}
		v.Places = append(v.Places, left[key.Key]...)
		m.put(key.Key, v, inUse[key.Key].inUse())
	}
	m.endInCopies(ended, isRotated)
	return m
}

// goesOnElsewhere reports whether a key has left, and another has its draw: one that makes it today, or that is looked up.
func (k *replayer) goesOnElsewhere(key Key, rendered Texts, lineages sets.Set[string]) bool {
	return slices.ContainsFunc(k.Memory.MovedTo(key, rendered), func(other Key) bool {
		return k.keyOf(other) == nil || lineages.Has(k.Memory.versionsOf(key)[0].Places[0].Lineage)
	})
}

// newVersion has no places yet.
func (k Known) newVersion(key *probedKey, text string) *version {
	v := &version{Digest: draw.Digest(text), Serial: k.Memory.Serial + 1, IsHook: key.isHook, Layout: key.layout, Pieces: map[int]string{}}
	if key.isHook && !k.Recovers {
		v.Seen = draw.Digest(k.Live(key.Secret, true)[key.Name])
	}
	for slot, piece := range key.layout.read(text) {
		v.Pieces[slot] = draw.Digest(piece)
	}
	return v
}

// leaving is the place as a version has it once the key has not. An edit of any of its copies counts.
func (p *oldPlace) leaving(copies map[string][]*oldPlace) *place {
	var sources []pair
	for _, other := range copies[p.Lineage] {
		if other == p || other.draw() == p.draw() && other.isRead() && !other.key.mayLag() {
			sources = append(sources, pair{old: other})
		}
	}
	gone := *p.place
	gone.Left, gone.Value = true, valueInUse(sources)
	return &gone
}

func byLineage(places []*oldPlace) map[string][]*oldPlace {
	grouped := map[string][]*oldPlace{}
	for _, at := range places {
		grouped[at.Lineage] = append(grouped[at.Lineage], at)
	}
	return grouped
}

// endInCopies keeps the draws that a rotation has ended from coming back by way of another key. The rotated key's own earlier
// versions keep them, since a rotation that fails is undone.
func (m *Memory) endInCopies(lineages sets.Set[string], isRotated func(Key) bool) {
	for i, r := range m.Keys {
		if len(lineages) == 0 || isRotated(r.Key) {
			continue
		}
		m.Keys[i].Versions = nil
		for _, earlier := range r.Versions {
			v := *earlier
			v.Places = nil
			for _, at := range earlier.Places {
				at = new(*at)
				at.Ended = at.Ended || lineages.Has(at.Lineage)
				v.Places = append(v.Places, at)
			}
			m.Keys[i].Versions = append(m.Keys[i].Versions, &v)
		}
	}
}
