package generated

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file refuses a render in which a password may be lost, or may pass to something else.

// refusals has one for each password that would be new although it may be an old one.
func (p *pairing) refusals(values map[string]draw.Value) (problems []error) {
	_, old := p.leftovers()
	vanished := p.vanished()
	for _, at := range p.today {
		if at.Kind() != draw.Random || p.rotated[at.ID] || p.lost[at.ID] || p.Rotates(at.key.secret, at.key.Name) {
			continue
		}
		if values[at.ID].Text != "" {
			problems = append(problems, p.checkPosition(at))
			continue
		}
		lost, isLost := p.predecessor(at, old, vanished)
		if !isLost {
			continue
		}
		problems = append(problems, fmt.Errorf("%s loses a value and %s gains a generated one, and chartwave cannot tell whether they are the same. "+
			"To keep the old one, make fewer changes at once, or give it as a value. For a new one, %s", lost, at.key.Key, byRotating(at.key)))
	}
	return problems
}

// vanished lists the keys that have left since the last render, and that may have held a password although the memory has no draws of them.
func (p *pairing) vanished() (keys []Key) {
	for _, secret := range object.SortedIDs(p.Last) {
		for _, name := range slices.Sorted(maps.Keys(p.Last[secret])) {
			key := Key{secret, name}
			mayBePassword := p.LastIsForeign || p.Memory.textOf(key) != "" || p.WasTakenOut != nil && p.WasTakenOut(p.Last[secret][name])
			if _, stays := p.rendered[secret][name]; !stays && p.Memory.versionsOf(key) == nil && mayBePassword {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// predecessor names a key that loses a value which may be that of a new draw.
func (p *pairing) predecessor(at newPlace, old []*oldPlace, vanished []Key) (_ Key, found bool) {
	if p.pairs[at.ID] == nil {
		if i := slices.IndexFunc(old, func(o *oldPlace) bool { return o.Kind() == draw.Random && p.mayBeOne(pair{at, o}) }); i >= 0 {
			return old[i].key.Key, true
		}
		if i := slices.IndexFunc(vanished, func(k Key) bool { return k.Secret == at.key.Secret || k.Name == at.key.Name }); i >= 0 {
			return vanished[i], true
		}
	}
	return at.key.Key, p.replacesAGivenLine(at)
}

// replacesAGivenLine reports whether a key has lost a line that begins as a new draw's does, and that had no draw.
func (p *pairing) replacesAGivenLine(at newPlace) bool {
	last, today := p.Last[at.key.Secret][at.key.Name], at.key.layout
	i := slices.IndexFunc(today.Lines, func(l line) bool {
		return slices.ContainsFunc(l.Slots, func(s slot) bool { return s.Number == at.Slot })
	})
	if i < 0 || today.Encoded || today.Lines[i].Fixed[0] == "" || !p.KnowsLast {
		return false
	}
	start, next := string(today.Lines[i].Fixed[0]), string(today.Lines[i].Fixed[1])
	countGiven := func(text string, slots []line) (count int) {
		for number, content := range strings.Split(text, "\n") {
			rest, begins := strings.CutPrefix(content, start)
			if next != "" {
				rest, _, _ = strings.Cut(rest, next[:1])
			}
			if begins && rest != "" && !p.IsConstant(rest) && !slices.ContainsFunc(slots, func(l line) bool { return l.Number == number }) {
				count++
			}
		}
		return count
	}
	var drawn []line
	for _, v := range p.Memory.versionsOf(at.key.Key) {
		if v.Digest == draw.Digest(last) {
			drawn = passwordLines(v.Layout, v.Places)
		}
	}
	return countGiven(foldPEM(last), drawn) > countGiven(foldPEM(at.key.text), passwordLines(today, at.key.places))
}

// passwordLines leaves out the lines that have only a hash or a certificate of something given.
func passwordLines(l *layout, places []*place) []line {
	return slices.DeleteFunc(slices.Clone(l.Lines), func(own line) bool {
		return !slices.ContainsFunc(own.Slots, func(s slot) bool {
			return s.Inner != nil || slices.ContainsFunc(places, func(at *place) bool { return at.Slot == s.Number && !at.Left && at.Kind() == draw.Random })
		})
	})
}

// checkPosition is for a draw in a loop over numbers, with no text of its own that says what it is for. Another key of its Secret may say
// that, so those may only gain or lose text at their end.
func (p *pairing) checkPosition(at newPlace) error {
	isNumbered := len(at.key.places) == 1 && at.key.layout.Length == 1 && strings.ContainsAny(at.key.Name, "0123456789")
	hasWords := slices.ContainsFunc(at.key.layout.Lines, func(l line) bool {
		return slices.ContainsFunc(l.Fixed, func(fixed draw.Bytes) bool { return strings.ContainsFunc(string(fixed), unicode.IsLetter) })
	})
	if !at.InList || !isNumbered && (hasWords || len(at.key.layout.Lines) < at.key.layout.Length-1) {
		return nil
	}
	last := p.Last[at.key.Secret]
	for _, name := range slices.Sorted(maps.Keys(last)) {
		key, text := Key{at.key.Secret, name}, p.rendered[at.key.Secret][name]
		isDrawn := slices.ContainsFunc(p.keys, func(k *probedKey) bool { return k.Key == key })
		if !isDrawn && !strings.HasPrefix(text, last[name]) && !strings.HasPrefix(last[name], text) {
			return fmt.Errorf("%s is generated for a position in a list, and %s changes, so chartwave cannot tell whether they are the same items. "+
				"Add and remove items only at the list's end, or give the passwords as values. For new ones, %s", at.key.Key, key, byRotating(at.key))
		}
	}
	return nil
}

// checkShuffles refuses a password that the chart shuffles from another text than before, which no replay can give.
func (k *replayer) checkShuffles(kept, final map[string]draw.Value) (problems []error) {
	for _, call := range k.calls() {
		if at := k.places[call.ID]; call.Function == "shuffle" && at != nil && kept[call.ID].Text != "" && kept[call.ID].Text != final[call.ID].Text {
			problems = append(problems, fmt.Errorf("%s holds a value that chartwave cannot get the chart to generate again, since the text that it shuffles "+
				"has changed. Give the value to the chart. For a new one, %s", at[0].key.Key, byRotating(at[0].key)))
		}
	}
	return problems
}
