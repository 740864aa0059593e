// Package secrecy recognises secret values in rendered text, in the forms that templates give them.
package secrecy

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

const (
	// A secret shorter than this counts only as a whole word, or it would be found everywhere.
	shortSecret = 4
	// A line of a longer secret is a secret of its own from this length, since templates re-indent blocks.
	shortLine = 8
)

// Set is a collection of secrets. Its zero value is empty, and it is safe for concurrent use.
type Set struct {
	mu     sync.RWMutex
	values map[string]bool
	// forms are found anywhere, longest first; words only between word boundaries.
	forms  []string
	words  *regexp.Regexp
	flag   atomic.Bool
	traces atomic.Pointer[Set]
}

// Traces are texts that have come from a secret, or that are one but may also be an ordinary word. Redact hides them
// too. The fields of an object that have them are known by their paths.
func (s *Set) Traces() *Set {
	s.traces.CompareAndSwap(nil, &Set{})
	return s.traces.Load()
}

// All lists the secrets and the traces.
func (s *Set) All() []string { return append(s.Strings(), s.Traces().Strings()...) }

// Add takes each string and number below value as secret. A boolean leaves no trace that could be followed.
func (s *Set) Add(value any) {
	var texts []string
	object.Leaves(value, func(leaf any) {
		texts = append(texts, spellings(leaf)...)
		if leaf == true || leaf == false {
			s.flag.Store(true)
		}
	})
	s.AddStrings(texts...)
}

// HasFlag reports whether a boolean has been added.
func (s *Set) HasFlag() bool { return s.flag.Load() }

func spellings(leaf any) []string {
	switch v := leaf.(type) {
	case string:
		return []string{v}
	case float64:
		return []string{fmt.Sprint(v), strconv.FormatFloat(v, 'f', -1, 64)}
	case int64:
		return []string{strconv.FormatInt(v, 10)}
	}
	return nil
}

// AddStrings takes texts as secret.
func (s *Set) AddStrings(texts ...string) {
	if len(texts) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = map[string]bool{}
	}
	for _, text := range texts {
		if strings.TrimSpace(text) != "" && !object.IsUnknown(text) && !s.values[text] {
			s.values[text] = true
			s.forms = append(s.forms, forms(text)...)
		}
	}
	slices.SortFunc(s.forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	s.forms = slices.Compact(s.forms)
	var words []string
	for text := range s.values {
		if word := strings.TrimSpace(text); len(word) < shortSecret && utf8.ValidString(word) {
			words = append(words, regexp.QuoteMeta(word))
		}
	}
	if len(words) > 0 {
		s.words = regexp.MustCompile(`(^|[^\pL\pN])(?:` + strings.Join(words, "|") + `)($|[^\pL\pN])`)
	}
}

// forms lists the ways in which text shows once it is quoted, escaped, indented, or turned into base64 or back.
func forms(text string) []string {
	quoted, _ := json.Marshal(text)
	goQuoted := strconv.Quote(text)
	plain := []string{
		text, strings.TrimSpace(text), string(quoted[1 : len(quoted)-1]), goQuoted[1 : len(goQuoted)-1],
		url.QueryEscape(text), strings.ReplaceAll(text, "'", "''"),
	}
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && len(decoded) >= shortLine && utf8.Valid(decoded) {
		plain = append(plain, string(decoded))
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if len(line) >= shortLine {
			plain = append(plain, line)
		}
	}
	found := []string{base64.StdEncoding.EncodeToString([]byte(text))}
	for _, form := range plain {
		if len(strings.TrimSpace(text)) >= shortSecret {
			found = append(append(found, form), base64Cores(form)...)
		}
	}
	return found
}

// base64Cores returns the characters that text alone decides when it is encoded amid other bytes, for each of
// the three offsets that it can have.
func base64Cores(text string) []string {
	var cores []string
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat("\x00", offset) + text))
		cores = append(cores, encoded[(offset*8+5)/6:(offset+len(text))*8/6])
	}
	return cores
}

// Strings lists the secrets, so that they can be stored and added again.
func (s *Set) Strings() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Sorted(maps.Keys(s.values))
}

// UnknownFor gives the unknown that stands in a preview for a value like the given one: a secret one, if that shows a secret.
func (s *Set) UnknownFor(sample any) string {
	if s.RevealedIn(sample) {
		return object.UnknownSecret
	}
	return object.Unknown
}

// Reveals reports whether a string or a number shows a secret, or is an unknown that will.
func (s *Set) Reveals(leaf any) bool {
	if object.IsUnknown(leaf) {
		return leaf == object.UnknownSecret
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.values) == 0 {
		return false
	}
	for _, text := range spellings(leaf) {
		if s.words != nil && s.words.MatchString(text) || s.hasForm(text) || strings.Contains(text, "\n ") && s.hasForm(unfold(text)) {
			return true
		}
	}
	return false
}

func (s *Set) hasForm(text string) bool {
	return slices.ContainsFunc(s.forms, func(form string) bool { return strings.Contains(text, form) })
}

var fold = regexp.MustCompile(`\n +(?:\\( ))?`)

// unfold joins the lines into which toYaml breaks a long string at its spaces.
func unfold(text string) string { return fold.ReplaceAllString(text, " $1") }

// RevealedIn reports whether any key or leaf below value shows a secret.
func (s *Set) RevealedIn(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		for key, child := range v {
			if s.Reveals(key) || s.RevealedIn(child) {
				return true
			}
		}
		return false
	case []any:
		return slices.ContainsFunc(v, s.RevealedIn)
	}
	return s.Reveals(value)
}

// Redact replaces each secret in text. It finds them all first, since one may be a part of another.
func (s *Set) Redact(text string) string {
	text = s.Traces().unfoldIfNeeded(s.unfoldIfNeeded(text))
	isSecret := make([]bool, len(text))
	s.find(text, isSecret)
	s.Traces().find(text, isSecret)
	var redacted strings.Builder
	for i := range len(text) {
		// Neighbours are taken for one, so that their number does not tell that of a secret's words.
		follows := i > 0 && isSecret[i-1]
		if follows && text[i] == ' ' && i+1 < len(text) && isSecret[i+1] {
			isSecret[i] = true
		}
		if !isSecret[i] {
			redacted.WriteByte(text[i])
		} else if !follows {
			redacted.WriteString("[secret]")
		}
	}
	return redacted.String()
}

func (s *Set) unfoldIfNeeded(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	unfolded := unfold(text)
	if slices.ContainsFunc(s.forms, func(form string) bool {
		return strings.Contains(form, " ") && strings.Count(unfolded, form) > strings.Count(text, form)
	}) {
		return unfolded
	}
	return text
}

// find marks the bytes of text that show a secret.
func (s *Set) find(text string, isSecret []bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	mark := func(start, end int) int {
		for i := start; i < end; i++ {
			isSecret[i] = true
		}
		return end
	}
	for _, form := range s.forms {
		for from := 0; form != "" && strings.Contains(text[from:], form); {
			start := from + strings.Index(text[from:], form)
			from = mark(start, start+len(form))
		}
	}
	// Two neighbours share the boundary between them, so each search begins before that.
	for from := 0; s.words != nil; {
		at := s.words.FindStringSubmatchIndex(text[from:])
		if at == nil {
			break
		}
		from = mark(from+at[3], from+at[4])
	}
}

// SecretData returns the decoded values of a Secret.
func SecretData(secret object.Fields) []string {
	return slices.Collect(maps.Values(secret.SecretData()))
}

// Occurs reports whether text shows secret.
func Occurs(secret, text string) bool {
	var one Set
	one.AddStrings(secret)
	return one.Reveals(text)
}
