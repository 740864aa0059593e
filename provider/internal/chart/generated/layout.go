package generated

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
)

// layout is the text of a Secret's key with a slot for each piece that depends on a draw or on the time. It reads
// those pieces out of a live value.
type layout struct {
	// Lines are those with a slot. Rest is a digest of the others, and Length counts all.
	Lines  []line `json:"lines"`
	Rest   string `json:"rest"`
	Length int    `json:"length"`
	// Encoded says that the layout is of the text's base64 form, since the chart gives its draw as that.
	Encoded bool `json:"encoded,omitempty"`
}

type line struct {
	Number int `json:"number"`
	// Fixed has the text before each slot, and then that after the last.
	Fixed []draw.Bytes `json:"fixed"`
	Slots []slot       `json:"slots"`
}

type slot struct {
	// Number counts the slots of a key from 1. It is 0 for one that only stands for a long fixed text.
	Number int `json:"number,omitempty"`
	// Inner is set if the piece is a text in base64 that has slots of its own.
	Inner *layout `json:"inner,omitempty"`
}

// view gives the form of a key's text that the layout is of.
func (l *layout) view(text string) string {
	if l.Encoded {
		return base64.StdEncoding.EncodeToString([]byte(text))
	}
	return foldPEM(text)
}

// isOneSlot reports whether the text has nothing fixed.
func (l *layout) isOneSlot() bool {
	return l.Length == 1 && len(l.Lines) == 1 && slices.Equal(l.Lines[0].Fixed, []draw.Bytes{"", ""})
}

// read gives what a text has in each slot, by number. It leaves out the lines that it does not find, or finds twice.
func (l *layout) read(text string) map[int]string {
	pieces := map[int]string{}
	l.readInto(pieces, text)
	return pieces
}

func (l *layout) readInto(pieces map[int]string, text string) {
	lines := []string{l.view(text)}
	if l.Length > 1 {
		lines = strings.Split(lines[0], "\n")
	}
	inOrder := l.fitsAround(lines)
	for _, own := range l.Lines {
		var found []string
		if inOrder {
			found = own.match(lines[own.Number])
		}
		if found == nil {
			found = l.search(own, lines)
		}
		for i, piece := range found {
			if s := own.Slots[i]; s.Number > 0 {
				pieces[s.Number] = unfoldPEM(piece)
			} else if decoded, err := base64.StdEncoding.DecodeString(piece); s.Inner != nil && err == nil {
				s.Inner.readInto(pieces, string(decoded))
			}
		}
	}
}

// fitsAround reports whether a text's lines are the layout's, but for those that have a slot.
func (l *layout) fitsAround(lines []string) bool {
	return len(lines) == l.Length && l.digestRest(lines) == l.Rest
}

func (l *layout) digestRest(lines []string) string {
	rest := slices.Clone(lines)
	for _, own := range l.Lines {
		rest[own.Number] = ""
	}
	return draw.Digest(rest...)
}

func (l *layout) search(own line, lines []string) (found []string) {
	if slices.ContainsFunc(l.Lines, func(other line) bool { return other.Number != own.Number && slices.Equal(other.Fixed, own.Fixed) }) {
		return nil
	}
	for _, text := range lines {
		if pieces := own.match(text); pieces != nil && found != nil {
			return nil
		} else if pieces != nil {
			found = pieces
		}
	}
	return found
}

// match gives what stands between the fixed texts, or nil.
func (l line) match(text string) (pieces []string) {
	text, begins := strings.CutPrefix(text, string(l.Fixed[0]))
	text, ends := strings.CutSuffix(text, string(l.Fixed[len(l.Slots)]))
	if !begins || !ends {
		return nil
	}
	for _, fixed := range l.Fixed[1:len(l.Slots)] {
		// No piece is empty.
		if text == "" || !strings.Contains(text[1:], string(fixed)) {
			return nil
		}
		length := 1 + strings.Index(text[1:], string(fixed))
		pieces, text = append(pieces, text[:length]), text[length+len(fixed):]
	}
	if text == "" {
		return nil
	}
	return append(pieces, text)
}
