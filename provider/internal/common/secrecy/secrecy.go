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

// Redact replaces each secret in text.
func (s *Set) Redact(text string) string {
	return marks.ReplaceAllString(s.Traces().mark(s.mark(text)), "[secret]")
}

// A placeholder without letters keeps one secret from being found in the replacement of another.
const mark = "\x00\x01"

// marks takes neighbours for one, so that their number does not tell that of a secret's words.
var marks = regexp.MustCompile(mark + "( ?" + mark + ")*")

func (s *Set) mark(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, form := range s.forms {
		if strings.Contains(form, " ") && strings.Count(unfold(text), form) > strings.Count(text, form) {
			text = unfold(text)
		}
		text = strings.ReplaceAll(text, form, mark)
	}
	if s.words != nil {
		// Two neighbours share the boundary between them, so one pass finds only every other one.
		for range 2 {
			text = s.words.ReplaceAllString(text, "${1}"+mark+"${2}")
		}
	}
	return text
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
