package generated

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
)

// A chart may draw a password for each item of a list, and later look them up by position. When the items move, it gives each
// another's password, and draws nothing.

// HasPasswordsForItems reports whether a key's text has one that was drawn in a loop.
func (m Memory) HasPasswordsForItems(key Key, text string) bool { return m.forItems(key, text) != nil }

func (m Memory) forItems(key Key, text string) (old []*oldPlace) {
	for _, v := range m.versionsOf(key) {
		for _, at := range v.Places {
			if at.Shown && at.Kind() == draw.Random && len(at.Elements)+len(at.Counted) > 0 && strings.Contains(text, string(at.Text)) {
				old = append(old, &oldPlace{place: at, key: &oldKey{Key: key}})
			}
		}
	}
	return old
}

// CheckItems is for a probe that has found no Secret, and so has drawn for today's items. It refuses a key's text in which one item's
// slot has another's password.
func (p *Probe) CheckItems(ctx context.Context, m Memory, key Key, text string) error {
	i := slices.IndexFunc(p.keys, func(probed *probedKey) bool { return probed.Key == key })
	if i < 0 {
		return nil
	}
	old, pieces := m.forItems(key, text), p.keys[i].layout.read(text)
	p.clearDoubts(ctx, old)
	for _, at := range p.keys[i].places {
		owners := slices.DeleteFunc(slices.Clone(old), func(owner *oldPlace) bool { return string(owner.Text) != pieces[at.Slot] })
		isOwn := func(owner *oldPlace) bool { return !at.IsForAnother(owner.Call) && at.Doubts(owner.Call) == nil }
		if len(owners) > 0 && !slices.ContainsFunc(owners, isOwn) {
			return fmt.Errorf("the chart looks up %s, and would pass a password in it to another item of its list. Keep the items in their "+
				"positions, or give the passwords as values. For new ones, %s", key, key.ByRotating())
		}
	}
	return nil
}
