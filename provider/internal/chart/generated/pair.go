package generated

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
)

// This file tells which of today's places are which of the old ones. The rules go from what is surest to what is least sure, and what
// they leave over is a refusal.

// newPlace is a place of today's render.
type newPlace struct {
	*place
	key *probedKey
}

type pair struct {
	newPlace
	old *oldPlace
}

// pairing is the work in progress.
type pairing struct {
	*replayer
	today []newPlace
	old   []*oldPlace
	// pairs are by Call.ID, and taken has the old draws that are in one.
	pairs   map[string][]pair
	paired  map[*place]bool
	claimed map[*oldPlace]bool
	taken   map[oldDraw]bool
	// byLineage has the old places of the last render.
	byLineage map[string][]*oldPlace
	// rendered has the keys of today's render, and isGenerated those of them that depend on a draw.
	rendered    Texts
	isGenerated map[Key]bool
}

type oldDraw struct {
	id   string
	text draw.Bytes
}

func (p *oldPlace) draw() oldDraw { return oldDraw{p.ID, p.Text} }

// signature is what two places must share under a rule.
type signature func(Key, *place) string

func (k *replayer) newPairing(old []*oldPlace) *pairing {
	p := &pairing{
		replayer: k, old: old, pairs: map[string][]pair{}, paired: map[*place]bool{}, claimed: map[*oldPlace]bool{}, taken: map[oldDraw]bool{},
		rendered: TextsOf(k.Result.Written()), isGenerated: map[Key]bool{},
	}
	for _, key := range k.keys {
		p.isGenerated[key.Key] = true
		for _, at := range key.places {
			p.today = append(p.today, newPlace{at, key})
		}
	}
	return p
}

func (k *replayer) pair(old []*oldPlace) *pairing {
	p := k.newPairing(old)
	current := slices.DeleteFunc(slices.Clone(old), func(at *oldPlace) bool { return at.Left || !at.key.wasRendered })
	p.byLineage = byLineage(current)
	delete(p.byLineage, "")
	p.pairUnmoved(current)
	p.pairGiven(current)
	p.pairUnmoved(old)
	p.pairComingBack()
	p.pairByText()
	// The chart has changed the text around the only draw of a key, or has renamed the key or its Secret.
	p.pairLeftovers(func(k Key, at *place) string { return fmt.Sprint(k, at.Role, labels(at)) }, func(c pair) bool {
		return isAlone(c.key.places) && isAlone(c.old.key.Places) && !c.InList && !p.isSwitchedOff(c)
	})
	for _, renamed := range []signature{
		func(k Key, at *place) string { return fmt.Sprint(k.Name, at.File, at.Role, labels(at), at.Before) },
		func(k Key, at *place) string { return fmt.Sprint(k.Name, at.Role, labels(at), at.Before) },
		func(k Key, at *place) string { return fmt.Sprint(k.Secret, at.Role, labels(at)) },
		func(_ Key, at *place) string { return fmt.Sprint(at.File, at.Role, labels(at)) },
	} {
		p.pairLeftovers(renamed, func(c pair) bool {
			isAlike := c.Subchart() == c.old.Subchart() && (c.key.Name == c.old.key.Name || c.AsksAs(c.old.Call))
			return c.key.Key != c.old.key.Key && isAlike && !c.ByPosition && !c.old.ByPosition && mayMove(c.newPlace, c.old)
		})
	}
	p.pairCopies()
	return p
}

// pairCopies pairs the other places of the draws that are in a pair, so that an edit of any copy is seen.
func (p *pairing) pairCopies() {
	for _, at := range p.today {
		if p.paired[at.place] || p.pairs[at.ID] == nil {
			continue
		}
		drawn := p.pairs[at.ID][0].old.draw()
		isCopy := func(old *oldPlace) bool {
			return old.key.Key == at.key.Key && old.Role == at.Role && old.draw() == drawn && !old.Left && !p.claimed[old]
		}
		if i := slices.IndexFunc(p.old, isCopy); i >= 0 {
			p.add(pair{at, p.old[i]})
		}
	}
}

// successors gives the places of the last render that have an old place's draw, or what has become of it since, and are in no pair.
// A key that comes back under an earlier name gets its value from them.
func (p *pairing) successors(of *oldPlace) (found []pair) {
	for _, old := range p.byLineage[of.Lineage] {
		if !p.claimed[old] && (old.draw() == of.draw() || !p.taken[old.draw()]) && !old.key.mayLag() {
			found = append(found, pair{old: old})
		}
	}
	return found
}

// isSwitchedOff reports whether the chart still has what made the old draw, so that today's values have only turned that off.
func (p *pairing) isSwitchedOff(c pair) bool {
	trace := p.Result.Output.Trace
	return !slices.Equal(c.old.Sites, c.Sites) && trace.Has(c.old.Call) || trace.IsSwitchedOff(c.old.Subchart())
}

func labels(at *place) (all []string) {
	for _, element := range at.Elements {
		all = append(all, element.Label())
	}
	return all
}

// pairUnmoved pairs the places that are for the same loop elements as before.
func (p *pairing) pairUnmoved(old []*oldPlace) {
	// One draw may have several places. But a place that has had a draw gets no other, nor is a moved draw replaced by an older.
	before := maps.Clone(p.pairs)
	isFree := func(c pair) bool { return before[c.ID] == nil && !p.claimed[c.old] }
	p.pairUnique(p.today, old, func(k Key, at *place) string { return fmt.Sprint(k, at.Role, at.Elements, at.Before) }, isFree)
	p.pairUnique(p.today, old, func(_ Key, at *place) string { return fmt.Sprint(at.Sites, at.Role, at.Elements, at.Before) }, func(c pair) bool {
		return c.Elements != nil && p.isOpen(c)
	})
	p.pairUnique(p.today, old, func(k Key, at *place) string { return fmt.Sprint(k, at.Role, labels(at), at.Through) }, isFree)
	p.pairUnique(p.today, old, func(k Key, at *place) string { return fmt.Sprint(k, at.Role, labels(at), at.Before) }, isFree)
	p.pairByCall(old)
}

// pairComingBack is for a draw of an earlier revision that has left since. That revision's text says which it is.
func (p *pairing) pairComingBack() {
	today, _ := p.leftovers()
	for _, at := range today {
		for _, had := range cmp.Or(p.Memory.of(at.key.Key).versionWith(p.ComingBack[at.key.Secret][at.key.Name]), &version{}).Places {
			isIt := func(old *oldPlace) bool {
				return old.key.Key == at.key.Key && old.Lineage == had.Lineage && old.Role == at.Role && old.Left && !p.claimed[old]
			}
			if i := slices.IndexFunc(p.old, isIt); i >= 0 && had.ID == at.ID && !had.Left && !p.paired[at.place] {
				p.add(pair{at, p.old[i]})
			}
		}
	}
}

// pairGiven is for one line of a remembered key, where the values have given what is now to be generated.
func (p *pairing) pairGiven(current []*oldPlace) {
	for _, key := range p.keys {
		i := slices.IndexFunc(current, func(old *oldPlace) bool { return old.key.Key == key.Key && old.key.isGenerated() })
		if i < 0 || !key.layout.fitsAround(strings.Split(key.layout.view(current[i].key.text), "\n")) {
			continue
		}
		drawn := slices.Collect(maps.Values(current[i].key.Pieces))
		for n, found := range p.recallFound(key, current[i].key.text) {
			c := pair{newPlace{key.places[n], key}, found}
			isGiven := found.isRead() && !slices.Contains(drawn, draw.Digest(found.piece)) && !p.IsConstant(found.piece)
			if (isGiven || found.isDoubtful) && c.Kind() == draw.Random && p.pairs[c.ID] == nil && current[i].key.Digest == draw.Digest(current[i].key.text) &&
				current[i].key.AsFound == "" && len(drawn) < len(key.pieces) {
				p.add(c)
			}
		}
	}
}

// pairByText is for an element that has changed, or has moved in a list that the chart goes through by index.
func (p *pairing) pairByText() {
	among := func(text func(*place) string) signature {
		return func(k Key, at *place) string { return fmt.Sprint(k, at.Role, text(at)) }
	}
	p.pairUnique(p.today, p.old, among(func(at *place) string { return at.Through }), func(c pair) bool { return p.isOpen(c) && p.isForItsItem(c) })
	// A part of the text does not show that an element which has changed is still the same: what names it may be in the rest.
	isOpen := func(c pair) bool { return p.isOpen(c) && slices.EqualFunc(c.Elements, c.old.Elements, draw.Element.Is) }
	hasOthers := func(c pair) bool { return isOpen(c) && !isAlone(c.old.key.Places) }
	p.pairUnique(p.today, p.old, among(func(at *place) string { return at.Line }), hasOthers)
	p.pairUnique(p.today, p.old, among(func(at *place) string { return at.Before }), hasOthers)
	// What a draw is for may stand above it or below it, so the two must not point at different places.
	sides := []func(*place) string{func(at *place) string { return at.Above }, func(at *place) string { return at.Below }}
	for i, side := range sides {
		opposite := sides[1-i]
		isRival := func(at, own, of *place) bool {
			return at != own && at.Before == of.Before && opposite(of) != "" && opposite(at) == opposite(of)
		}
		p.pairUnique(p.today, p.old, among(func(at *place) string { return at.Before + side(at) }), func(c pair) bool {
			ours, theirs := opposite(c.place), opposite(c.old.place)
			// Another line on the opposite side may name another owner. One may only come or go there.
			return isOpen(c) && side(c.place) != "" && (ours == theirs || (ours == "" || theirs == "") && !c.old.Left &&
				!slices.ContainsFunc(c.key.places, func(at *place) bool { return isRival(at, c.place, c.old.place) }) &&
				!slices.ContainsFunc(c.old.key.Places, func(at *place) bool { return !at.Left && isRival(at, c.old.place, c.place) }))
		})
	}
}

// isForItsItem is for an item without a name that has changed. The same place says no more than that it is at the same position, unless the
// Secret shows, as it did before, a text that only this item has.
func (p *pairing) isForItsItem(c pair) bool {
	isKnown := func(a, b draw.Element) bool { return a.Content == b.Content || a.Names != nil && b.Names != nil }
	if len(c.Elements) != len(c.old.Elements) || slices.EqualFunc(c.Elements, c.old.Elements, isKnown) {
		return true
	}
	shown := []string{c.key.Secret.Name, c.key.Name, c.key.text}
	for name, text := range p.rendered[c.key.Secret] {
		if isAlone(c.key.places) && text == p.Last[c.key.Secret][name] {
			shown = append(shown, text)
		}
	}
	return slices.ContainsFunc(c.ItemTexts, func(text string) bool {
		isShared := slices.ContainsFunc(p.today, func(other newPlace) bool {
			return slices.Contains(other.ItemTexts, text) && !slices.Equal(labels(other.place), labels(c.place))
		})
		return !isShared && !losesAWord(text, strings.ToLower(strings.Join(shown, " ")))
	})
}

func isAlone(places []*place) bool {
	return !slices.ContainsFunc(places, func(at *place) bool { return !at.Left && at.Slot != places[0].Slot })
}

func (p *pairing) add(c pair) {
	p.pairs[c.ID], p.paired[c.place], p.claimed[c.old], p.taken[c.old.draw()] = append(p.pairs[c.ID], c), true, true, true
}

// isOpen reports whether neither draw is in a pair, and they are not for different elements.
func (p *pairing) isOpen(c pair) bool {
	return p.pairs[c.ID] == nil && !p.taken[c.old.draw()] && !c.IsForAnother(c.old.Call)
}

func (p *pairing) pairLeftovers(sign signature, allows func(pair) bool) {
	today, old := p.leftovers()
	p.pairUnique(today, old, sign, func(c pair) bool { return p.isOpen(c) && p.mayBeOne(c) && allows(c) })
}

func (p *pairing) pairUnique(today []newPlace, old []*oldPlace, sign signature, allows func(pair) bool) {
	count, olds := map[string]int{}, map[string][]*oldPlace{}
	for _, at := range today {
		count[sign(at.key.Key, at.place)]++
	}
	for _, at := range old {
		signed := sign(at.key.Key, at.place)
		olds[signed] = append(olds[signed], at)
	}
	for _, at := range today {
		signed := sign(at.key.Key, at.place)
		found := olds[signed]
		if len(found) > 1 {
			found = slices.DeleteFunc(found, func(old *oldPlace) bool { return old.Left })
		}
		olds[signed] = found
		if p.paired[at.place] || count[signed] != 1 || len(found) != 1 {
			continue
		}
		if c := (pair{at, found[0]}); at.Doubts(c.old.Call) == nil && allows(c) && !p.hasOtherNeighbour(c) {
			p.add(c)
		}
	}
}

// pairByCall follows a draw that the same action makes for the same elements, wherever the values have moved it.
func (p *pairing) pairByCall(old []*oldPlace) {
	today, _ := p.leftovers()
	free := slices.DeleteFunc(slices.Clone(old), func(at *oldPlace) bool { return p.taken[at.draw()] || at.ByPosition || len(at.Counted) > 0 })
	for _, at := range today {
		i := slices.IndexFunc(free, func(old *oldPlace) bool { return old.ID == at.ID && old.Role == at.Role && mayMove(at, old) })
		if i >= 0 && !at.ByPosition {
			p.add(pair{at, free[i]})
		}
	}
	// A draw may have gone from being shown to being hashed.
	for _, at := range today {
		i := slices.IndexFunc(free, func(old *oldPlace) bool { return old.ID == at.ID && mayMove(at, old) })
		if i >= 0 && !at.ByPosition && p.pairs[at.ID] == nil {
			p.add(pair{at, free[i]})
		}
	}
}

// mayMove is false for an element that has changed along with its key: what it shares with the old one may be no name after all.
func mayMove(at newPlace, old *oldPlace) bool {
	return at.key.Key == old.key.Key || slices.EqualFunc(at.Elements, old.Elements, func(a, b draw.Element) bool { return a.Content == b.Content })
}

// leftovers are the places whose draws are in no pair. Of the old ones, only the last render's count.
func (p *pairing) leftovers() ([]newPlace, []*oldPlace) {
	return slices.DeleteFunc(slices.Clone(p.today), func(at newPlace) bool { return p.pairs[at.ID] != nil }),
		slices.DeleteFunc(slices.Clone(p.old), func(old *oldPlace) bool { return p.taken[old.draw()] || old.Left || !old.key.wasRendered })
}

// mayBeOne reports whether a place that has come may be one that has gone.
func (p *pairing) mayBeOne(c pair) bool {
	old := c.old
	if old.key.Key == c.key.Key {
		return !c.IsForAnother(old.Call) || c.Through == old.Through || isAlone(c.key.places) && isAlone(old.key.Places)
	}
	if p.isSwitchedOff(c) {
		return false
	}
	stays, wasThere := p.rendered[old.key.Secret][old.key.Name] != "", p.Last[c.key.Secret][c.key.Name] != ""
	return !stays && !wasThere && !c.IsForAnother(old.Call) && (old.File == c.File || old.key.Secret == c.key.Secret || old.key.Name == c.key.Name)
}
