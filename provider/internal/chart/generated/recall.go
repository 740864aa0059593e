package generated

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file works out which draws are in use, from the memory and from what the Secrets hold.

// oldKey is a key as it is in use.
type oldKey struct {
	Key
	*version
	// text is "" if its Secret is gone. stored is false if the memory lacks the key, and version is then today's layout.
	text   string
	stored bool
	// mayBeGiven says that its text is the last render's, and that no draw has gone into that.
	mayBeGiven bool
	// wasRendered says that the last render had it, and wasPutBack that somebody has since given it one of its earlier texts.
	wasRendered, wasPutBack bool
	// isEditedHook says that it is in a hook's Secret, and has been set there by hand since the last upgrade that finished.
	isEditedHook bool
}

// mayLag reports whether its text may be from any earlier run, as that of a hook's Secret may.
func (k *oldKey) mayLag() bool { return k.IsHook && !k.isEditedHook }

func (k *oldKey) isGenerated() bool { return k.stored && !k.mayBeGiven }

// inUse is its version, as the next memory is to have it.
func (k *oldKey) inUse() *version {
	if k == nil {
		return nil
	}
	v := *k.version
	if digest := draw.Digest(k.text); k.text != "" && digest != v.Digest && !k.mayBeGiven {
		v.EditedTo = digest
	}
	return &v
}

// oldPlace is a place with the draw that is in use.
type oldPlace struct {
	*place
	key *oldKey
	// changed says that the slot does not have what the memory says. piece is what it has, or "" if that cannot be read.
	changed bool
	piece   string
	// isDoubtful says that it has a piece which the function could not have given.
	isDoubtful bool
}

// recall lists the places that are in use, the most authoritative first.
func (k *replayer) recall() (places []*oldPlace) {
	for _, r := range k.Memory.Keys {
		places = append(places, k.recallStored(r)...)
	}
	// Amid other text, a quote or a separator may be a part of a new password, or may end it. So no copy can take it from there.
	copies := byLineage(places)
	for _, p := range places {
		if len(copies[p.Lineage]) > 1 && p.Kind() == draw.Random && !p.key.Layout.isOneSlot() && strings.ContainsFunc(p.piece, endsAPassword) {
			p.changed = slices.Index(strings.FieldsFunc(p.piece, endsAPassword), string(p.Text)) != 0
			p.piece, p.isDoubtful = "", p.changed
		}
	}
	for _, probed := range k.keys {
		text := k.textOf(probed.Key, probed.isHook)
		if text != "" && k.Memory.versionsOf(probed.Key) == nil && (text != k.Last[probed.Secret][probed.Name] || !k.IsConstant(text)) {
			places = append(places, k.recallFound(probed, text)...)
		}
	}
	slices.SortStableFunc(places, func(a, b *oldPlace) int { return slices.Compare(a.rank(), b.rank()) })
	return places
}

// rank is lower for a place that counts for more, where copies of a draw disagree. An edit beats what is as it was
// written, and the newer of two writes beats the older.
func (p *oldPlace) rank() []int {
	is := func(fact bool) int { return map[bool]int{true: 1}[fact] }
	isEdit := p.isRead() || p.key.wasPutBack
	return []int{is(p.Left), is(p.key.mayLag()), is(!p.key.isGenerated()), is(!isEdit), -p.key.Serial, is(!p.Shown), is(!p.key.Layout.isOneSlot())}
}

// isRead reports whether its draw is to be taken from the Secret.
func (p *oldPlace) isRead() bool { return p.piece != "" && p.Readable }

// textOf is a key's live value, or else the last that is known.
func (k *replayer) textOf(key Key, isHook bool) string {
	return cmp.Or(k.Live(key.Secret, isHook)[key.Name], k.Last[key.Secret][key.Name], string(k.Memory.of(key).LeftWith), k.Memory.textOf(key))
}

func (k *replayer) recallStored(r remembered) []*oldPlace {
	of := r.versionWith
	last, wasRendered := k.Last[r.Secret][r.Name]
	if last == "" && r.WasGiven {
		last = string(r.LeftWith)
	}
	old := &oldKey{Key: r.Key, text: k.textOf(r.Key, r.Versions[0].IsHook), stored: true}
	old.wasRendered = wasRendered || k.Last == nil && r.Versions[0].Serial == k.Memory.Serial
	edited := r.editedTo(old.text)
	old.mayBeGiven = old.text != "" && old.text == last && of(last) == nil && edited == nil && !k.LastIsForeign && k.Memory.textOf(r.Key) != last
	if old.mayBeGiven && k.IsConstant(last) {
		old.text, old.mayBeGiven = "", false
	}
	old.version = cmp.Or(of(old.text), edited, of(last), r.Versions[0])
	old.wasPutBack = k.LastFinished && wasRendered && of(old.text) != nil && old.text != last
	isEdited := old.text != "" && of(old.text) == nil
	if newest, digest := r.Versions[0], draw.Digest(old.text); newest.Seen != "" && !old.mayBeGiven {
		// An update that has taken an edit, and has then failed, may not have written the other copies.
		old.isEditedHook = isEdited && digest != newest.Seen || !k.LastFinished && digest == newest.Seen && digest == newest.Digest
	}
	return slices.DeleteFunc(r.withLaterPlaces(old, old.readPlaces(isEdited)), func(p *oldPlace) bool { return p.Ended })
}

// readPlaces gives the places of a key's version. If its text has been edited, they get what it has there now.
func (k *oldKey) readPlaces(isEdited bool) (places []*oldPlace) {
	var pieces map[int]string
	if isEdited {
		pieces = k.Layout.read(k.text)
	}
	for _, at := range k.Places {
		p := &oldPlace{place: at, key: k}
		if isEdited && !at.Left && draw.Digest(pieces[at.Slot]) != k.Pieces[at.Slot] {
			p.changed, p.piece = true, pieces[at.Slot]
		}
		places = append(places, p)
	}
	return places
}

func endsAPassword(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'&;,`, r) }

// withLaterPlaces is for an earlier text that has come back, and lacks the draws that later ones have brought.
func (r remembered) withLaterPlaces(old *oldKey, places []*oldPlace) []*oldPlace {
	for _, v := range r.Versions[:slices.Index(r.Versions, old.version)] {
		known := slices.Clone(places)
		for _, at := range v.Places {
			if !slices.ContainsFunc(known, func(p *oldPlace) bool { return p.Lineage == at.Lineage }) {
				later := *at
				later.Left = true
				places = append(places, &oldPlace{place: &later, key: old})
			}
		}
	}
	return places
}

// recallFound reads a key that the memory lacks by today's layout. The chart or the values may have changed the text
// beside a draw, so a piece counts only if the function could have given it.
func (k *replayer) recallFound(probed *probedKey, text string) (places []*oldPlace) {
	_, wasRendered := k.Last[probed.Secret][probed.Name]
	pieces := probed.layout.read(text)
	old := &oldKey{
		Key: probed.Key, version: &version{IsHook: probed.isHook, Layout: probed.layout, Places: probed.places}, text: text,
		wasRendered: true, mayBeGiven: wasRendered && k.KnowsLast && !k.Memory.unrecovered[probed.Key],
	}
	for _, at := range probed.places {
		p := &oldPlace{place: new(*at), key: old, changed: true, piece: pieces[at.Slot]}
		if at.Readable && !probed.layout.isOneSlot() && !at.CouldGive(p.piece) {
			p.piece, p.isDoubtful = "", true
		}
		p.Value = draw.Value{}
		places = append(places, p)
	}
	return places
}

// Texts has the decoded data of Secrets.
type Texts map[object.ID]map[string]string

// TextsOf reads the Secrets among some objects. Of a hook and an object with one name, the first counts.
func TextsOf(objects []*object.Object) Texts {
	texts := Texts{}
	for _, o := range objects {
		if o.Is(object.Secret) && texts[o.ID] == nil {
			texts[o.ID] = o.Body.SecretData()
		}
	}
	return texts
}

// noteLeaving stores the text of each generated key that today's render lacks, if that has been given or edited.
func (k Known) noteLeaving(m Memory, today *render.Result) Memory {
	rendered := sync.OnceValue(func() Texts { return TextsOf(today.Written()) })
	m.Keys = slices.Clone(m.Keys)
	for i, r := range m.Keys {
		last := k.Last[r.Secret][r.Name]
		if r.Versions[0].Serial > k.Memory.Serial || rendered()[r.Secret][r.Name] != "" {
			continue
		}
		text := cmp.Or(k.Live(r.Secret, r.Versions[0].IsHook)[r.Name], last)
		if last == "" && (text == "" || text == string(r.LeftWith)) {
			continue
		}
		wasGiven := text == last && !k.LastIsForeign
		// An edit has gone on with the key's draws, if today's render has made those in another key, or has looked it up for one.
		hasDraws := func(other remembered) bool {
			return other.goesOnFrom(r) && (other.Versions[0].Serial > k.Memory.Serial || isIn(rendered()[other.Secret][other.Name], text))
		}
		if m.Knows(r.Key, text) || !wasGiven && slices.ContainsFunc(m.Keys, hasDraws) {
			text, wasGiven = "", false
		}
		m.Keys[i].LeftWith, m.Keys[i].WasGiven = draw.Bytes(text), wasGiven
	}
	m.Texts = slices.Clone(m.Texts)
	for i, t := range m.Texts {
		if k.Last[t.Secret][t.Name] == string(t.Text) && rendered()[t.Secret][t.Name] == "" {
			m.Texts[i].Text = cmp.Or(draw.Bytes(k.Live(t.Secret, false)[t.Name]), t.Text)
		}
	}
	return m
}
