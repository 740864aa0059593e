package generated

import (
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
)

// A chart may look up the passwords of some items in a key, so that its render draws only the others. A probe that finds no Secret draws them
// all. This file reads the key by that probe's layout, and so gives it a version that has each item's password.

// RememberLookedUp gives the memory with those versions of the texts. One that cannot be read is remembered as a whole.
// before are the owners of the passwords in the live texts, as far as the last values tell.
func (p *Probe) RememberLookedUp(known Known, m Memory, texts Texts, before map[Key][]Owner) Memory {
	recalled := slices.DeleteFunc((&replayer{Probe: p, Known: known}).recall(), func(old *oldPlace) bool { return !old.key.stored })
	earlier, inUse, copies := map[Key][]*place{}, map[Key]*oldKey{}, byLineage(recalled)
	for _, old := range recalled {
		earlier[old.key.Key], inUse[old.key.Key] = append(earlier[old.key.Key], old.leaving(copies)), old.key
	}
	m.Keys, m.Texts = slices.Clone(m.Keys), slices.Clone(m.Texts)
	for _, key := range p.keys {
		text := texts[key.Secret][key.Name]
		if text == "" || !slices.ContainsFunc(key.places, (*place).isForAnItem) || m.hasAllDraws(key, text) {
			continue
		}
		if v := known.readVersion(key, text, withOwners(earlier[key.Key], before[key.Key])); v != nil {
			m.Serial = v.Serial
			m.put(key.Key, v, inUse[key.Key].inUse())
		} else {
			m = m.without(key.Key, draw.Digest(text)).WithTexts(key.Secret, map[string]string{key.Name: text})
		}
	}
	return m
}

// hasAllDraws reports whether a text is the key's newest version, with each of the probe's places.
func (m Memory) hasAllDraws(key *probedKey, text string) bool {
	versions := m.versionsOf(key.Key)
	return versions != nil && versions[0].Digest == draw.Digest(text) && !slices.ContainsFunc(key.places, func(at *place) bool {
		return !slices.ContainsFunc(versions[0].Places, func(own *place) bool { return !own.Left && own.ID == at.ID })
	})
}

// withOwners adds a place that has left for each password that none of the given ones has.
func withOwners(places []*place, owners []Owner) []*place {
	for _, owner := range owners {
		gone := *owner.at
		gone.Left, gone.Value, gone.Lineage = true, draw.Value{Text: draw.Bytes(owner.password)}, draw.Digest(gone.ID, owner.password)
		if gone.Shown && !slices.ContainsFunc(places, func(at *place) bool { return at.Text == gone.Text }) {
			places = append(places, &gone)
		}
	}
	return places
}

// readVersion is nil unless the text shows a password in each place. earlier are the places that the key has had.
func (k Known) readVersion(key *probedKey, text string, earlier []*place) *version {
	v, pieces := k.newVersion(key, text), key.layout.read(text)
	for _, at := range key.places {
		if !at.Shown || at.Kind() != draw.Random || pieces[at.Slot] == "" {
			return nil
		}
		kept := *at
		kept.Value, kept.Lineage = draw.Value{Text: draw.Bytes(pieces[at.Slot])}, draw.Digest(at.ID, pieces[at.Slot])
		if i := slices.IndexFunc(earlier, func(old *place) bool { return old.Text == kept.Text }); i >= 0 {
			kept.Lineage = earlier[i].Lineage
		}
		v.Places = append(v.Places, &kept)
	}
	for _, gone := range earlier {
		isReplaced := func(at *place) bool { return at.Text == gone.Text || at.ID == gone.ID && at.Doubts(gone.Call) == nil }
		if !k.Rotates(key.secret, key.Name) && !slices.ContainsFunc(v.Places, isReplaced) {
			v.Places = append(v.Places, gone)
		}
	}
	return v
}
