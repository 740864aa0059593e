package generated

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file compares two texts word by word.

// span is a stretch of a text, in bytes.
type span struct{ start, end int }

func (s span) in(text string) string { return text[s.start:s.end] }
func (s span) overlaps(other span) bool {
	return s.start < other.end && other.start < s.end || s == other
}

// change is where a text differs from another, which has replacement there.
type change struct {
	span
	replacement string
	// isWord says that one word stands for another. Otherwise the two do not line up, and all between their common ends is one change.
	isWord bool
}

func changes(text, other string) (found []change) {
	ours, theirs := strings.SplitAfter(text, "\n"), strings.SplitAfter(other, "\n")
	if len(ours) != len(theirs) {
		ours, theirs = []string{text}, []string{other}
	}
	offset := 0
	for i, line := range ours {
		if line != theirs[i] {
			found = append(found, changedWords(words(line), words(theirs[i]), offset)...)
		}
		offset += len(line)
	}
	return found
}

func changedWords(ours, theirs []string, offset int) (found []change) {
	if len(ours) != len(theirs) {
		for len(ours) > 0 && len(theirs) > 0 && ours[0] == theirs[0] {
			offset, ours, theirs = offset+len(ours[0]), ours[1:], theirs[1:]
		}
		for len(ours) > 0 && len(theirs) > 0 && ours[len(ours)-1] == theirs[len(theirs)-1] {
			ours, theirs = ours[:len(ours)-1], theirs[:len(theirs)-1]
		}
		return []change{{span: span{offset, offset + len(strings.Join(ours, ""))}, replacement: strings.Join(theirs, "")}}
	}
	for i, word := range ours {
		if word != theirs[i] {
			found = append(found, change{span{offset, offset + len(word)}, theirs[i], true})
		}
		offset += len(word)
	}
	return found
}

// words splits a text into the runs of base64's characters, and each other byte by itself.
func words(text string) (all []string) {
	for text != "" {
		rest := strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/")
		if len(rest) == len(text) {
			rest = text[1:]
		} else {
			rest = strings.TrimLeft(rest, "=")
		}
		all, text = append(all, text[:len(text)-len(rest)]), rest
	}
	return all
}

var (
	// monotonicClock ends a time that Helm has printed whole.
	monotonicClock = regexp.MustCompile(` m=\+[\d.]+`)
	bcryptHash     = regexp.MustCompile(`\$2[aby]\$\d\d\$[./\w]{53}`)
)

// inWords makes one word of each thing that a function gives, as a stand-in is.
func inWords(text string) string {
	return foldPEM(bcryptHash.ReplaceAllStringFunc(monotonicClock.ReplaceAllString(text, ""), func(hash string) string { return fmt.Sprintf("%x", hash) }))
}

// DiffersOnlyAs reports whether found differs from text only where other does. Those two are from renders with different
// draws, so the chart could have given found.
func DiffersOnlyAs(found, text, other string) bool {
	text = inWords(text)
	allowed := changes(text, inWords(other))
	return !slices.ContainsFunc(changes(text, inWords(found)), func(c change) bool {
		return !slices.ContainsFunc(allowed, func(a change) bool {
			return a.start <= c.start && c.end <= a.end && (c.isWord || !a.isWord || a.span == span{0, len(text)})
		})
	})
}

var (
	pemBlocks = regexp.MustCompile(`(?s)-----BEGIN [^-]+-----.*?-----END [^-]+-----`)
	lineBreak = regexp.MustCompile(`(?:\r?\n|\\n) *`)
)

// foldedBreak stands for a line break within a PEM block, however that was indented or quoted.
const foldedBreak = "\x02"

// foldPEM puts each certificate and key on one line. One that ends the text takes the last line break with it.
func foldPEM(text string) string {
	if !strings.Contains(text, "-----") {
		return text
	}
	text = pemBlocks.ReplaceAllStringFunc(text, func(block string) string { return lineBreak.ReplaceAllString(block, foldedBreak) })
	if strings.HasSuffix(text, "-----\n") {
		return text[:len(text)-1]
	}
	return text
}

func unfoldPEM(text string) string {
	if !strings.HasSuffix(text, "-----") || !strings.Contains(text, foldedBreak) {
		return text
	}
	return strings.ReplaceAll(text, foldedBreak, "\n") + "\n"
}
