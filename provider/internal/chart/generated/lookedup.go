package generated

import (
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
)

// A chart may draw a password for each item of a list, and later look them up by position. When the items move, it gives each
// another's password, and draws nothing.

// IsForItems reports whether a key's last draws were made for items of a list.
func (m Memory) IsForItems(key Key) bool {
	versions := m.versionsOf(key)
	return versions != nil && slices.ContainsFunc(versions[0].Places, func(at *place) bool { return at.Elements != nil })
}

// CheckItems holds such a key against a probe that has found no Secret, and so has drawn for today's items. It refuses a password that has
// passed to another item. Unless the items are known to be the same, it gives a memory that no longer says whose the passwords are.
func (m Memory) CheckItems(probe *Probe, key Key) (_ Memory, refusal error) {
	var today []*place
	for _, probed := range probe.keys {
		if probed.Key == key {
			today = probed.places
		}
	}
	old := slices.DeleteFunc(slices.Clone(m.versionsOf(key)[0].Places), func(at *place) bool { return at.Left })
	if slices.EqualFunc(today, old, func(a, b *place) bool { return slices.EqualFunc(a.Elements, b.Elements, draw.Element.Is) }) {
		return m, nil
	}
	for i := range min(len(today), len(old)) {
		if today[i].Kind() == draw.Random && today[i].IsForAnother(old[i].Call) {
			refusal = fmt.Errorf("the chart looks up %s, and would pass a password in it to another item of its list. Keep the items in their "+
				"positions, or give the passwords as values. For new ones, %s", key, key.ByRotating())
		}
	}
	m.Keys = slices.DeleteFunc(slices.Clone(m.Keys), func(r remembered) bool { return r.Key == key })
	return m, refusal
}
