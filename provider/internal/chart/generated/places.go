package generated

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
)

// This file finds the slots of a key, from its text in two renders that have different stand-ins for every draw.

// place is a draw in a slot.
type place struct {
	draw.Call `json:"call"`
	Slot      int `json:"slot"`
	// Shown says that the slot has the draw as it is: its text, or with IsKey a certificate's key. Otherwise it has
	// something that the templates have made of it, such as a hash.
	Shown bool `json:"shown,omitempty"`
	IsKey bool `json:"isKey,omitempty"`
	// Role tells it from the other draws in its slot.
	Role string `json:"role"`
	// Readable says that what the slot has may be the draw: it is shown, or it is alone there and shown nowhere.
	// Unshown says that it is a password that no slot shows.
	Readable bool `json:"readable,omitempty"`
	Unshown  bool `json:"unshown,omitempty"`
	surroundings
	// Lineage is the same for all values that a draw has had, and under all names that its key has had.
	Lineage string `json:"lineage,omitempty"`
	// Lost says that its value is not the one in use, which could not be recovered.
	Lost bool `json:"lost,omitempty"`
	// Left says that the key no longer has it, and Ended that the rotation of another key has ended the draw.
	Left  bool `json:"left,omitempty"`
	Ended bool `json:"ended,omitempty"`
}

// surroundings are digests of the fixed text around a slot.
type surroundings struct {
	// Before is of its line up to it, and Line of all its line. Through is of all up to the next line that has a slot.
	Before  string `json:"before"`
	Line    string `json:"line"`
	Through string `json:"through"`
	// Above and Below are of the lines next to its own. They are "" for one that is blank.
	Above string `json:"above,omitempty"`
	Below string `json:"below,omitempty"`
}

// piece is what stands in a slot in the first of the two renders.
type piece struct {
	// span is in the key's own text, so for a piece of a base64 word it is that word's.
	span
	surroundings
	// shown is nil unless it is a stand-in. other is set if it is not, and is the second render's text.
	shown *standIn
	other string
}

type standIn struct {
	text  string
	call  draw.Call
	isKey bool
}

// finder has the stand-ins of the first render, and puts them in the place of the second's.
type finder struct {
	standIns []*standIn
	toFirst  *strings.Replacer
}

func newFinder(first, second draw.Trace) finder {
	var f finder
	var pairs []string
	others := second.Values()
	for _, call := range first.Calls {
		other := others[call.ID]
		for i, texts := range [][2]draw.Bytes{{call.Text, other.Text}, {call.Key, other.Key}} {
			if len(texts[0]) >= draw.Findable && texts[1] != "" {
				f.standIns = append(f.standIns, &standIn{foldPEM(string(texts[0])), call, i == 1})
				pairs = append(pairs, foldPEM(string(texts[1])), foldPEM(string(texts[0])))
			}
		}
	}
	f.toFirst = strings.NewReplacer(pairs...)
	return f
}

// pieces lists them in order. A stand-in counts only if all else in its word is fixed.
func (f finder) pieces(text, other string) (found []piece) {
	for _, c := range changes(text, f.toFirst.Replace(other)) {
		if strings.Contains(c.in(text), "\n") {
			return []piece{{span: span{0, len(text)}, other: other}}
		}
		found = append(found, piece{span: c.span, other: c.replacement})
	}
	derived := slices.Clone(found)
	for _, s := range f.standIns {
		for from := 0; strings.Contains(text[from:], s.text); {
			at := span{start: from + strings.Index(text[from:], s.text)}
			at.end, from = at.start+len(s.text), at.start+len(s.text)
			if !slices.ContainsFunc(derived, func(p piece) bool { return p.overlaps(at) }) {
				found = append(found, piece{span: at, shown: s})
			}
		}
	}
	slices.SortFunc(found, func(a, b piece) int { return cmp.Compare(a.start, b.start) })
	return found
}

func isShown(p piece) bool { return p.shown != nil }

// layOut gives the layout of a key, and its pieces by slot number less one.
func (f finder) layOut(text, other string) (*layout, []piece) {
	encoded, pieces := &layout{Encoded: true}, []piece(nil)
	view := encoded.view(text)
	if slices.ContainsFunc(f.standIns, func(s *standIn) bool { return s.text == view }) {
		return f.fill(encoded, text, other, "", &pieces), pieces
	}
	l := f.fill(&layout{}, text, other, "", &pieces)
	return l, pieces
}

// longText is the length from which only the ends of a fixed text are stored.
const longText = 400

// fill adds the lines to a layout. outer tells the base64 word that it is of from the key's others.
func (f finder) fill(l *layout, text, other, outer string, all *[]piece) *layout {
	text, other = l.view(text), l.view(other)
	pieces, lines := f.pieces(text, other), strings.Split(text, "\n")
	if len(pieces) == 1 && pieces[0].span == (span{0, len(text)}) {
		lines = []string{text}
	}
	// masked has the lines without their pieces, and firsts the number of pieces before each line that has some.
	start, masked, firsts := 0, slices.Clone(lines), []int(nil)
	for number, content := range lines {
		own, from, first, before := line{Number: number}, start, len(*all), ""
		for ; len(pieces) > 0 && pieces[0].start <= start+len(content); pieces = pieces[1:] {
			p := pieces[0]
			own.addFixed(text[from:p.start])
			before += text[from:p.start] + "\x00"
			p.Before, from = draw.Digest(outer, before), p.end
			own.Slots = append(own.Slots, f.slotFor(p, p.in(text), all))
		}
		start += len(content) + 1
		if own.Slots != nil {
			own.addFixed(text[from : start-1])
			l.Lines, firsts, masked[number] = append(l.Lines, own), append(firsts, first), before+text[from:start-1]
		}
	}
	l.Length, l.Rest = len(lines), l.digestRest(lines)
	l.surround(masked, *all, append(firsts, len(*all)))
	return l
}

// surround completes the surroundings of the pieces. Those of a base64 word have their own within it already.
func (l *layout) surround(masked []string, pieces []piece, firsts []int) {
	neighbour := func(number int) string {
		if number < 0 || number >= len(masked) || strings.TrimSpace(masked[number]) == "" {
			return ""
		}
		return draw.Digest(strings.TrimSpace(masked[number]))
	}
	through, done := "", 0
	for i, own := range l.Lines {
		next := len(masked)
		if i+1 < len(l.Lines) {
			next = l.Lines[i+1].Number
		}
		through, done = draw.Digest(through, strings.TrimSpace(strings.Join(masked[done:next], "\n"))), next
		for n := firsts[i]; n < firsts[i+1]; n++ {
			p := &pieces[n]
			p.Line, p.Through = draw.Digest(p.Line, p.Before, masked[own.Number]), draw.Digest(p.Through, p.Before, through)
			p.Above, p.Below = cmp.Or(p.Above, neighbour(own.Number-1)), cmp.Or(p.Below, neighbour(own.Number+1))
		}
	}
}

func (l *line) addFixed(text string) {
	if len(text) > longText {
		l.Fixed, l.Slots = append(l.Fixed, draw.Bytes(text[:longText/2])), append(l.Slots, slot{})
		text = text[len(text)-longText/2:]
	}
	l.Fixed = append(l.Fixed, draw.Bytes(text))
}

// slotFor looks into a piece that is base64, and makes a plain slot of any other.
func (f finder) slotFor(p piece, text string, all *[]piece) slot {
	inner, ourErr := base64.StdEncoding.DecodeString(text)
	other, theirErr := base64.StdEncoding.DecodeString(p.other)
	if p.shown == nil && ourErr == nil && theirErr == nil && len(inner) >= draw.Findable {
		first := len(*all)
		l := f.fill(&layout{}, string(inner), string(other), p.Before, all)
		if slices.ContainsFunc((*all)[first:], isShown) {
			for i := first; i < len(*all); i++ {
				(*all)[i].span = p.span
			}
			return slot{Inner: l}
		}
		*all = (*all)[:first]
	}
	*all = append(*all, p)
	return slot{Number: len(*all)}
}
