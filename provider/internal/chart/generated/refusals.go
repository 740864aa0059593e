package generated

import (
	"cmp"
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
func (p *pairing) refusals() (problems []error) {
	_, old := p.leftovers()
	// The probe has none of the old draws. So if it has all words of a key, the chart looks them up or is given them, and loses none.
	isWhole := map[*oldKey]bool{}
	old = slices.DeleteFunc(old, func(o *oldPlace) bool {
		if _, isKnown := isWhole[o.key]; !isKnown {
			isWhole[o.key] = o.key.text != "" && !losesAWord(o.key.text, p.rendered[o.key.Secret][o.key.Name])
		}
		return isWhole[o.key]
	})
	vanished := p.vanished()
	// A key that the memory lacks is paired with its own text, which may have had no password there.
	hasValue := func(c pair) bool { return c.old.key.stored || c.old.piece != "" || c.old.isDoubtful }
	for _, at := range p.today {
		if at.Kind() != draw.Random || slices.ContainsFunc(p.pairs[at.ID], hasValue) || p.Rotates(at.key.secret, at.key.Name) {
			continue
		}
		// A file that leaves is no password, unless a new key of its name takes its place or it may have been generated.
		mayBecomeIt := func(k Key) bool {
			isFile := strings.Contains(strings.TrimSpace(p.Last[k.Secret][k.Name]), "\n") && !p.LastIsForeign && p.Memory.textOf(k) == ""
			return k.Name == at.key.Name && p.Last[at.key.Secret][k.Name] == "" || k.Secret == at.key.Secret && !isFile
		}
		if i := slices.IndexFunc(old, func(o *oldPlace) bool { return o.Kind() == draw.Random && p.mayHaveMoved(pair{at, o}) }); i >= 0 {
			problems = append(problems, MayBeTheSame(old[i].key.Key, at.key.Key))
		} else if i := slices.IndexFunc(vanished, mayBecomeIt); i >= 0 && p.pairs[at.ID] == nil {
			problems = append(problems, MayBeTheSame(vanished[i], at.key.Key))
		}
	}
	return problems
}

// mayHaveMoved reports whether a password that has come may be one that has gone from anywhere in its chart.
func (p *pairing) mayHaveMoved(c pair) bool {
	// Another loop, which has drawn before, has only got one more item.
	isOfItsLoop := func(old *oldPlace) bool { return old.key.stored && old.ID != c.ID && slices.Equal(old.Sites, c.Sites) }
	if c.key.Key != c.old.key.Key && !slices.Equal(c.old.Sites, c.Sites) && slices.ContainsFunc(p.old, isOfItsLoop) {
		return false
	}
	if p.pairs[c.ID] == nil && p.mayBeOne(c) {
		return true
	}
	isElsewhere := c.key.Key != c.old.key.Key && c.Subchart() == c.old.Subchart() && !c.IsForAnother(c.old.Call)
	if !isElsewhere || !p.Result.Output.Trace.Has(c.old.Call) {
		return isElsewhere
	}
	// Today's values have turned the old one off. That is no move if its list has lost an item, if it is given now, or if one whole key takes another's place.
	if c.old.Elements != nil || c.old.ByPosition || c.Elements != nil || c.ByPosition {
		return false
	}
	if rest := p.rendered[c.old.key.Secret][c.old.key.Name]; rest != "" {
		return !losesAWord(rest, c.old.key.text)
	}
	return p.Last[c.key.Secret][c.key.Name] != ""
}

// MayBeTheSame is the refusal for a value that has gone, and a generated one that has come.
func MayBeTheSame(gone, come Key) error {
	return fmt.Errorf("%s loses a value and %s gains a generated one, and chartwave cannot tell whether they are the same. "+
		"To keep the old one, make fewer changes at once, or give it as a value. For a new one, %s", gone, come, come.ByRotating())
}

// vanished lists the keys that have left since the last render with a text that no draw has given, and that has not moved to another key.
func (p *pairing) vanished() (keys []Key) {
	moved := map[string]bool{}
	for secret, data := range p.rendered {
		for name, text := range data {
			moved[text] = moved[text] || p.Last[secret][name] != text
		}
	}
	for _, secret := range object.SortedIDs(p.Last) {
		for _, name := range slices.Sorted(maps.Keys(p.Last[secret])) {
			key, text := Key{secret, name}, p.Last[secret][name]
			if p.rendered[secret][name] == "" && text != "" && p.Memory.versionsOf(key) == nil && !moved[text] {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// gainsAPassword reports whether a key gets one that is not in use.
func (k *replayer) gainsAPassword(key *probedKey, values map[string]draw.Value) bool {
	isInUse := func(c pair) bool { return !c.old.Left && (!c.old.changed || c.old.isRead()) }
	return slices.ContainsFunc(key.places, func(at *place) bool {
		return at.Kind() == draw.Random && (values[at.ID].Text == "" || !slices.ContainsFunc(k.pairs[at.ID], isInUse))
	})
}

// checkUnknownText is for a key that gains a password and loses a word. If no remembered draws have given its text, that word may be a password.
func (k *replayer) checkUnknownText(key Key, before string) error {
	isRemembered := func(r remembered) bool { return r.versionWith(before) != nil }
	if k.ComingBack != nil && k.Memory.textOf(key) != before || slices.ContainsFunc(k.Memory.Keys, isRemembered) {
		return nil
	}
	return MayBeTheSame(key, key)
}

// textBefore is what a key has had, under its own name or under the one that its draws come from. It is "" for a new key.
func (k *replayer) textBefore(key *probedKey) string {
	text := k.textOf(key.Key, key.isHook)
	for _, at := range key.places {
		for _, c := range k.pairs[at.ID] {
			if c.place == at {
				text = cmp.Or(text, c.old.key.text)
			}
		}
	}
	return text
}

func losesAWord(before, after string) bool {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	left := map[string]int{}
	for word := range strings.FieldsFuncSeq(after, isSeparator) {
		left[word]++
	}
	for word := range strings.FieldsFuncSeq(before, isSeparator) {
		if left[word]--; left[word] < 0 {
			return true
		}
	}
	return false
}

// checkShuffles refuses a password that the chart shuffles from another text than before, which no replay can give.
func (k *replayer) checkShuffles(kept, final map[string]draw.Value) (problems []error) {
	for _, call := range k.calls() {
		at, hasChanged := k.places[call.ID], kept[call.ID].Text != "" && kept[call.ID].Text != final[call.ID].Text
		if call.Function == "shuffle" && at != nil && hasChanged && !slices.ContainsFunc(at[0].key.places, func(in *place) bool { return k.rotated[in.ID] }) {
			problems = append(problems, fmt.Errorf("%s holds a value that chartwave cannot get the chart to generate again, since the text that it shuffles "+
				"has changed. Give the value to the chart. For a new one, %s", at[0].key.Key, at[0].key.ByRotating()))
		}
	}
	return problems
}
