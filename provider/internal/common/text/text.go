// Package text words messages: it makes foreign text safe to print, shortens lists and suggests names.
package text

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/agext/levenshtein"
)

// Plain makes text from a chart or a cluster inert. Control characters, which a terminal would obey, are
// spelled out, and the opening of a Pulumi colour directive is broken. Newlines and tabs stay.
func Plain(s string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return strings.ReplaceAll(out.String(), "<{%", "<{ %")
}

// Line is Plain for text that must also stay on one line.
func Line(s string) string {
	return strings.NewReplacer("\n", `\n`, "\t", " ").Replace(Plain(s))
}

// FirstLine is s up to its first line break.
func FirstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

// Indent prefixes each line of s.
func Indent(s, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n"+prefix)
}

const listed = 20

// All joins items with commas.
func All[T any](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = fmt.Sprint(item)
	}
	return strings.Join(words, ", ")
}

// List is All, but only counts the items past the first twenty.
func List[T any](items []T) string {
	if len(items) <= listed {
		return All(items)
	}
	return fmt.Sprintf("%s, and %d more", All(items[:listed]), len(items)-listed)
}

// Count is "1 object" or "2 objects".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Nearest returns the candidate with the smallest edit distance to word, or "" if there is none.
func Nearest(word string, candidates []string) string {
	best, least := "", -1
	for _, candidate := range candidates {
		distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil)
		if least < 0 || distance < least || distance == least && candidate < best {
			best, least = candidate, distance
		}
	}
	return best
}

// Alike reports whether two names differ by no more than a slip of the hand.
func Alike(a, b string) bool {
	return levenshtein.Distance(strings.ToLower(a), strings.ToLower(b), nil) <= min(2, len(a)/3)
}

// ShellQuote makes s one word of a POSIX shell command.
func ShellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// JSON spells a string or a decoded value on one line, with <, > and & as they are.
func JSON(value any) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // any such value can be
	return strings.TrimSpace(encoded.String())
}

// GivesUp adds to what a wait is for the time at which that wait will have failed.
func GivesUp(state string, deadline time.Time) string {
	return fmt.Sprintf("%s (gives up by %s)", state, deadline.Format(time.TimeOnly+" MST"))
}
