package generated

import (
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
)

// This file tells which of today's places are which of the old ones. Each rule pairs two places only if no third fits.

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
	*keeper
	today []newPlace
	old   []*oldPlace
	// pairs are by Call.ID, and taken has the old draws that are in one.
	pairs  map[string][]pair
	paired map[*place]bool
	taken  map[oldDraw]bool
	// rendered has the keys of today's render, generated or not.
	rendered Texts
}

type oldDraw struct {
	id   string
	text draw.Bytes
}

func (p *oldPlace) draw() oldDraw { return oldDraw{p.ID, p.Text} }

// signature is what two places must share under a rule.
type signature func(Key, *place) string

func (k *keeper) pair(old []*oldPlace) *pairing {
	p := &pairing{
		keeper: k, old: old, pairs: map[string][]pair{}, paired: map[*place]bool{}, taken: map[oldDraw]bool{}, rendered: TextsOf(k.Result.Written()),
	}
	for _, key := range k.keys {
		for _, at := range key.places {
			p.today = append(p.today, newPlace{at, key})
		}
	}
	anyPair := func(pair) bool { return true }
	// Nothing has changed up to the end of its line.
	p.pairAmongAll(func(k Key, at *place) string { return fmt.Sprint(k, at.Role, at.ID, at.Before, at.Through) }, anyPair)
	// It has the same loop elements, and its line begins in the same way.
	p.pairAmongAll(func(k Key, at *place) string { return fmt.Sprint(k, at.Role, at.Elements, at.Before) }, anyPair)
	p.pairByCall()
	// An element without a name has changed, or has moved in a list that the chart goes through by index.
	p.pairAmongAll(func(k Key, at *place) string { return fmt.Sprint(k, at.Role, at.Since) }, p.isOpen)
	p.pairAmongAll(func(k Key, at *place) string { return fmt.Sprint(k, at.Role, at.Before) }, func(c pair) bool {
		return p.isOpen(c) && !isAlone(c.old.key.Places)
	})
	// The chart has changed the text around the only draw of a key, or has renamed the key or its Secret.
	p.pairLeftovers(func(k Key, at *place) string { return fmt.Sprint(k, at.Role, at.Elements) }, func(c pair) bool {
		return isAlone(c.key.places) && isAlone(c.old.key.Places)
	})
	for _, renamed := range []signature{
		func(k Key, at *place) string { return fmt.Sprint(k.Name, at.File, at.Role, at.Elements, at.Before) },
		func(k Key, at *place) string { return fmt.Sprint(k.Name, at.Role, at.Elements, at.Before) },
		func(k Key, at *place) string { return fmt.Sprint(k.Secret, at.Role, at.Elements) },
		func(_ Key, at *place) string { return fmt.Sprint(at.File, at.Role, at.Elements) },
	} {
		p.pairLeftovers(renamed, func(c pair) bool { return c.key.Key != c.old.key.Key })
	}
	return p
}

func isAlone(places []*place) bool {
	return !slices.ContainsFunc(places, func(at *place) bool { return !at.Left && at.Slot != places[0].Slot })
}

func (p *pairing) add(c pair) {
	p.pairs[c.ID], p.paired[c.place], p.taken[c.old.draw()] = append(p.pairs[c.ID], c), true, true
}

// isOpen reports whether neither draw is in a pair, and they are not for different elements.
func (p *pairing) isOpen(c pair) bool {
	return p.pairs[c.ID] == nil && !p.taken[c.old.draw()] && !c.IsForAnother(c.old.Call)
}

func (p *pairing) pairAmongAll(sign signature, allows func(pair) bool) {
	p.pairUnique(p.today, p.old, sign, allows)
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
		if !p.paired[at.place] && count[signed] == 1 && len(found) == 1 && allows(pair{at, found[0]}) {
			p.add(pair{at, found[0]})
		}
	}
}

// pairByCall follows a draw that the same action makes for the same elements, wherever the values have moved it.
func (p *pairing) pairByCall() {
	today, _ := p.leftovers()
	free := slices.DeleteFunc(slices.Clone(p.old), func(old *oldPlace) bool { return p.taken[old.draw()] })
	for _, at := range today {
		if i := slices.IndexFunc(free, func(old *oldPlace) bool { return old.ID == at.ID && old.Role == at.Role }); i >= 0 && !at.ByPosition {
			p.add(pair{at, free[i]})
		}
	}
	// A draw may have gone from being shown to being hashed.
	for _, at := range today {
		if i := slices.IndexFunc(free, func(old *oldPlace) bool { return old.ID == at.ID }); i >= 0 && !at.ByPosition && p.pairs[at.ID] == nil {
			p.add(pair{at, free[i]})
		}
	}
}

// leftovers are the places whose draws are in no pair. Of the old ones, only the last render's count.
func (p *pairing) leftovers() ([]newPlace, []*oldPlace) {
	return slices.DeleteFunc(slices.Clone(p.today), func(at newPlace) bool { return p.pairs[at.ID] != nil }),
		slices.DeleteFunc(slices.Clone(p.old), func(old *oldPlace) bool { return p.taken[old.draw()] || old.Left || !old.key.wasRendered })
}

// mayBeOne reports whether a place that has come may be one that has gone.
func (p *pairing) mayBeOne(c pair) bool {
	old := c.old
	// If the chart still has the actions that made the old draw, then today's values have only turned them off.
	if !slices.Equal(old.Sites, c.Sites) && !slices.ContainsFunc(old.Sites, func(site string) bool { return !p.Result.Output.Trace.Sites[site] }) &&
		len(old.Sites) > 0 {
		return false
	}
	if old.key.Key == c.key.Key {
		return !c.IsForAnother(old.Call) || c.Through == old.Through
	}
	_, stays := p.rendered[old.key.Secret][old.key.Name]
	_, wasThere := p.Last[c.key.Secret][c.key.Name]
	return !stays && !wasThere && !c.IsForAnother(old.Call) && (old.File == c.File || old.key.Secret == c.key.Secret || old.key.Name == c.key.Name)
}

// unpaired gives each password that would be new although it may be an old one.
func (p *pairing) unpaired() (doubts []pair) {
	today, old := p.leftovers()
	for _, at := range today {
		i := slices.IndexFunc(old, func(o *oldPlace) bool {
			return at.Kind() == draw.Random && o.Kind() == draw.Random && p.mayBeOne(pair{at, o}) && !p.isRotated([]newPlace{at}, o)
		})
		if i >= 0 {
			doubts = append(doubts, pair{at, old[i]})
		}
	}
	return doubts
}
