package secrecy

import (
	"encoding/base64"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A template can encode a secret in more ways than any list has. This file finds them all: the chart is rendered again
// with a stand-in for the secret, and whatever then differs is the secret in another form.

// StandIn has the secret's length and punctuation, and another letter or digit in each place. Templates thus quote,
// split and decode it as they do the secret.
func StandIn(secret string) string {
	if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil && len(decoded) >= shortLine && utf8.Valid(decoded) {
		return base64.StdEncoding.EncodeToString([]byte(StandIn(string(decoded))))
	}
	if !strings.ContainsFunc(secret, isWordRune) {
		return strings.Repeat("x", len(secret))
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == 'z', r == 'Z':
			return r - ('z' - 'a')
		case r == '9':
			return '0'
		case isWordRune(r):
			return r + 1
		}
		return r
	}, secret)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Traces gives the pieces of text that come from a secret. withStandIn is the same text from a render with stand-ins, and
// again from one without, which shows what merely is generated. aligned is false if the stand-in has changed more than
// characters, so that the pieces may hold more than the secret.
func Traces(text, withStandIn, again string) (pieces []string, aligned bool) {
	lines, others, repeats := strings.Split(text, "\n"), strings.Split(withStandIn, "\n"), strings.Split(again, "\n")
	if len(others) != len(lines) || len(repeats) != len(lines) {
		lines, others, repeats = []string{text}, []string{withStandIn}, []string{again}
	}
	aligned = true
	for i, line := range lines {
		// Random texts agree in a character or two by chance.
		if piece := difference(line, others[i]); len(piece) >= len(difference(line, repeats[i]))+shortSecret {
			pieces, aligned = append(pieces, piece), aligned && len(line) == len(others[i])
		}
	}
	return pieces, aligned
}

var password = regexp.MustCompile(`[\w+/-]{8,}`)

// GeneratedPasswords gives the pieces of a Secret's value that another render, which gave again, does not have.
func GeneratedPasswords(value, again string) (pieces []string) {
	if whole := difference(value, again); len(whole) >= shortLine && !strings.Contains(whole, "\n") {
		pieces = append(pieces, whole)
	}
	for _, word := range password.FindAllString(value, -1) {
		if !strings.Contains(again, word) {
			pieces = append(pieces, word)
		}
	}
	return pieces
}

// difference is text from the first word to the last in which other differs.
func difference(text, other string) string {
	if text == other {
		return ""
	}
	ours, theirs := []rune(text), []rune(other)
	start, end := 0, len(ours)
	for start < min(len(ours), len(theirs)) && ours[start] == theirs[start] {
		start++
	}
	for last := len(theirs); end > start && last > start && ours[end-1] == theirs[last-1]; last-- {
		end--
	}
	for start > 0 && isWordRune(ours[start-1]) {
		start--
	}
	for end < len(ours) && isWordRune(ours[end]) {
		end++
	}
	return string(ours[start:end])
}
