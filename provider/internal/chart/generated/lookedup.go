package generated

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
)

// A chart may draw a password for each item of a list, and later look them up by position. When the items move, it gives each
// another's password, and draws nothing. A probe that finds no Secret does draw, and so tells which item each slot is for.

// Owner is the item that a password in a key is for.
type Owner struct {
	at *place
	// password stands in the slot of at, in the text of the key that keyDigest is of.
	password, keyDigest string
}

// Text is what a render gives a key.
type Text struct {
	Text string
	// New has the draws that the render has made anew. A short one may be in any earlier text by chance.
	New map[string]draw.Value
}

func (t Text) isNewIn(at *place, pieces map[int]string) bool {
	return pieces[at.Slot] != "" && string(t.New[at.ID].Text) == pieces[at.Slot]
}

func (at *place) isForAnItem() bool {
	return at.Readable && at.Kind() != draw.Certificate && len(at.Elements)+len(at.Counted) > 0
}

// Owners gives those of the passwords that have been drawn for a key, and that one of the texts has.
func (m Memory) Owners(key Key, texts ...string) (owners []Owner) {
	for _, v := range m.versionsOf(key) {
		for _, at := range v.Places {
			hasIt := func(text string) bool { return isIn(text, string(at.Text)) }
			if at.Shown && at.isForAnItem() && slices.ContainsFunc(texts, hasIt) {
				owners = append(owners, Owner{at, string(at.Text), v.Digest})
			}
		}
	}
	return owners
}

// DrewForNoItem reports whether the draws that gave a key's text are known, and none was for an item.
func (m Memory) DrewForNoItem(key Key, text string) bool {
	v := m.of(key).versionWith(text)
	return v != nil && !slices.ContainsFunc(v.Places, (*place).isForAnItem)
}

// Owners reads a text that a key has had with the probe's values.
func (p *Probe) Owners(key Key, text string) (owners []Owner) {
	probed := p.withItems(key)
	if probed == nil {
		return nil
	}
	pieces, digest := probed.layout.read(text), draw.Digest(text)
	for _, at := range probed.places {
		if at.isForAnItem() && pieces[at.Slot] != "" {
			owners = append(owners, Owner{at, pieces[at.Slot], digest})
		}
	}
	return owners
}

// DrawsForItems reports whether a key has a password for an item of a list.
func (p *Probe) DrawsForItems(key Key) bool { return p.withItems(key) != nil }

// DrawsIn counts the places of a key.
func (p *Probe) DrawsIn(key Key) int {
	return len(cmp.Or(p.keyOf(key), &probedKey{}).places)
}

func (p *Probe) withItems(key Key) *probedKey {
	if probed := p.keyOf(key); probed != nil && slices.ContainsFunc(probed.places, (*place).isForAnItem) {
		return probed
	}
	return nil
}

// CheckItems refuses a key's text in which one of the probe's items has another's password. It also reports whether an item has
// a password of the key's earlier text whose owner is not among the given ones. last has the Secrets of the last render.
func (p *Probe) CheckItems(ctx context.Context, key Key, earlier string, today Text, owners []Owner, last Texts) (hasUnowned bool, err error) {
	probed := p.withItems(key)
	if probed == nil {
		return false, nil
	}
	var old []*oldPlace
	for _, owner := range owners {
		old = append(old, &oldPlace{place: owner.at, key: &oldKey{Key: key}})
	}
	p.clearDoubts(ctx, old)
	pairing, pieces, digest := (&replayer{Probe: p, Known: Known{Last: last}}).newPairing(old), probed.layout.read(today.Text), draw.Digest(today.Text)
	for _, at := range probed.places {
		if !at.isForAnItem() || today.isNewIn(at, pieces) {
			continue
		}
		isOwned, isOwn := false, false
		for i, owner := range owners {
			// A text that is passed on whole may have more slots than today's items need, or fewer.
			isInSameSlot := owner.keyDigest == digest && owner.at.Slot == at.Slot && owner.at.Before == at.Before
			if pieces[at.Slot] == owner.password || isInSameSlot {
				isOwned, isOwn = true, isOwn || pairing.isSameItem(pair{newPlace{at, probed}, old[i]})
			}
		}
		if isOwned && !isOwn {
			return false, fmt.Errorf("the chart goes by position in %s, and would pass a password in it to another item of its list. Keep the items in their "+
				"positions, or give the passwords as values. For new ones, %s", key, key.ByRotating())
		}
		hasUnowned = hasUnowned || !isOwned && pieces[at.Slot] != "" && isIn(earlier, pieces[at.Slot])
	}
	return hasUnowned, nil
}

// IsNamedAfterItsItem reports whether a key is for one item, whose name is some of the words in that of the key or of its Secret.
func (p *Probe) IsNamedAfterItsItem(key Key) bool {
	probed := p.withItems(key)
	if probed == nil || !isAlone(probed.places) {
		return false
	}
	names := key.Name + "/" + key.Secret.Name
	words := nameWord.FindAllStringIndex(names, -1)
	for i, first := range words {
		if slices.ContainsFunc(words[i:], func(last []int) bool { return probed.places[0].IsFor(names[first[0]:last[1]]) }) {
			return true
		}
	}
	return false
}

var nameWord = regexp.MustCompile(`[\pL\pN]+`)

// TakesUnowned reports whether a key's text has, for one of the probe's items, a password of its earlier text that is none of the owners'.
func (p *Probe) TakesUnowned(key Key, earlier string, today Text, owners []Owner) bool {
	probed := p.withItems(key)
	if probed == nil {
		return false
	}
	pieces, owned := probed.layout.read(today.Text), sets.New[string]()
	for _, owner := range owners {
		owned.Insert(owner.password)
	}
	return slices.ContainsFunc(probed.places, func(at *place) bool {
		isTaken := pieces[at.Slot] != "" && !today.isNewIn(at, pieces) && isIn(earlier, pieces[at.Slot])
		return at.Shown && at.isForAnItem() && isTaken && !owned.Has(pieces[at.Slot])
	})
}

// isIn reports whether a text has a password, as it is or in base64.
func isIn(text, password string) bool {
	return strings.Contains(text, password) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(password)))
}

func (p *pairing) isSameItem(c pair) bool {
	return !c.IsForAnother(c.old.Call) && c.Doubts(c.old.Call) == nil && p.isForItsItem(c)
}

// UnknownOwners is the refusal for a key whose passwords may be about to pass to other items.
func UnknownOwners(key Key) error {
	return fmt.Errorf("%s has a password for each item of a list, and chartwave cannot tell which is whose. "+
		"Make fewer changes at once, or give the passwords as values. For new ones, %s", key, key.ByRotating())
}
