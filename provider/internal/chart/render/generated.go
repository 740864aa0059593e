package render

import (
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// A take-over must keep the passwords and certificates that are in use, and still make every change that the chart
// asks for. This file tells the two apart, also within one field.

// Pin fixes one generated field at the value that the cluster already has.
type Pin struct {
	Object object.ID `json:"object"`
	Path   []string  `json:"path"`
	Value  any       `json:"value"`
}

// Generated finds the fields in which r differs from another render of the same chart and values. It pins what is
// generated in each to its value in the object that live returns, if any.
func (r *Result) Generated(other *Result, live func(*object.Object) (object.Fields, error)) ([]Pin, error) {
	var pins []Pin
	var problems []error
	paired, changing := Twins(r.Objects, other.Objects), map[object.ID]bool{}
	for _, o := range r.Objects {
		twin := paired[o]
		if twin == nil || twin.ID != o.ID || reflect.DeepEqual(o.Body, twin.Body) {
			continue
		}
		current, err := live(o)
		if err != nil {
			return nil, err
		}
		own, err := pinObject(o, twin, current)
		pins, problems = append(pins, own...), append(problems, err)
		changing[o.ID] = dataChanges(o, own, current)
	}
	// A checksum of configuration looks generated if any of that is. Where the rest changes, so must the checksum.
	index := object.Index(r.Objects)
	pins = slices.DeleteFunc(pins, func(pin Pin) bool {
		return slices.Contains(pin.Path, "template") && slices.Contains(pin.Path, "annotations") &&
			slices.ContainsFunc(index[pin.Object].Configuration(), func(used object.ID) bool { return changing[used] })
	})
	return pins, errors.Join(problems...)
}

func pinObject(o, twin *object.Object, live object.Fields) (pins []Pin, err error) {
	differences(map[string]any(o.Body), map[string]any(twin.Body), nil, func(path []string, reshaped bool) {
		value := liveValue(o, live, path)
		if reshaped || value == nil {
			return
		}
		first, isText := valueAt(map[string]any(o.Body), path).(string)
		second, _ := valueAt(map[string]any(twin.Body), path).(string)
		if have, alsoText := value.(string); isText && alsoText {
			merge := mergeText
			if o.Is(object.Secret) && path[0] == "data" || path[0] == "binaryData" {
				merge = mergeEncoded
			}
			var ok bool
			if value, ok = merge(first, second, have); !ok {
				err = errors.Join(err, fmt.Errorf("%s: %s holds generated text, and the rest of it is to change, so chartwave cannot tell what to keep. "+
					"Take the release over with the chart and the values that it runs with, and change them in a later update",
					o.ID, strings.Join(path, ".")))
			}
		}
		pins = append(pins, Pin{Object: o.ID, Path: path, Value: value})
	})
	return pins, err
}

func liveValue(o *object.Object, live object.Fields, path []string) any {
	if value := valueAt(map[string]any(live), path); value != nil || !o.Is(object.Secret) || len(path) != 2 || path[0] != "stringData" {
		return value
	}
	decoded, err := base64.StdEncoding.DecodeString(live.Str("data", path[1]))
	if err != nil || len(decoded) == 0 {
		return nil
	}
	return string(decoded)
}

// dataChanges reports whether a ConfigMap or a Secret, once pinned, has an entry that the live one lacks.
func dataChanges(o *object.Object, pins []Pin, live object.Fields) bool {
	if live == nil || !o.Is(object.ConfigMap, object.Secret) {
		return false
	}
	pinned := o.Clone()
	for _, pin := range pins {
		replaceAt(pinned.Body, pin.Path, pin.Value)
	}
	for _, field := range []string{"data", "stringData", "binaryData"} {
		for key, value := range pinned.Body.StringMap(field) {
			if have, _ := liveValue(o, live, []string{field, key}).(string); have != value {
				return true
			}
		}
	}
	return false
}

// Pinned returns the result with the pinned values in its objects.
func (r *Result) Pinned(pins []Pin) *Result {
	pinned := *r
	pinned.Objects = slices.Clone(r.Objects)
	for i, o := range r.Objects {
		for _, pin := range pins {
			if pin.Object != o.ID || len(pin.Path) == 0 {
				continue
			}
			if pinned.Objects[i] == o {
				pinned.Objects[i], pinned.rewritten = o.Clone(), true
			}
			replaceAt(pinned.Objects[i].Body, pin.Path, pin.Value)
		}
	}
	return &pinned
}

func mergeEncoded(first, second, live string) (string, bool) {
	var decoded [3]string
	for i, text := range []string{first, second, live} {
		content, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return live, true
		}
		decoded[i] = string(content)
	}
	merged, ok := mergeText(decoded[0], decoded[1], decoded[2])
	return base64.StdEncoding.EncodeToString([]byte(merged)), ok
}

// token is the unit that is either generated or not. A PEM block, a time and a password hash are one each, since
// parts of them agree between two renders by chance.
var token = regexp.MustCompile(`(?s)-----BEGIN [^-]+-----.*?-----END [^-]+-----` +
	`|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*(?:Z| ?[+-]\d\d:?\d\d)?(?: [A-Z]{3,5})?(?: m=[+-][\d.]+)?` +
	`|\$2[aby]\$\d\d\$[./\w]+|[\w+/-]+|.`)

func tokenLines(text string) [][]string {
	lines := [][]string{nil}
	for _, next := range token.FindAllString(text, -1) {
		if lines[len(lines)-1] = append(lines[len(lines)-1], next); next == "\n" {
			lines = append(lines, nil)
		}
	}
	return lines
}

// mergeText returns what two renders of a text agree on, with the live text's words where they do not. It fails
// if the live text has no such place.
func mergeText(first, second, live string) (string, bool) {
	a, b, have := tokenLines(first), tokenLines(second), tokenLines(live)
	if len(a) != len(b) {
		return live, hasFixedWords(slices.Concat(a...), slices.Concat(b...), slices.Concat(have...))
	}
	if len(a) == 1 && len(a[0]) <= 1 {
		return live, true
	}
	var merged strings.Builder
	for i := range a {
		line, ok := a[i], true
		if !slices.Equal(a[i], b[i]) {
			line, ok = mergeLine(a[i], b[i], counterpart(a, b, have, i))
		}
		if !ok {
			return "", false
		}
		merged.WriteString(strings.Join(line, ""))
	}
	return merged.String(), true
}

// counterpart finds the live line that a generated one stands for: the only one that begins like it, or else the
// one in its place.
func counterpart(a, b, have [][]string, i int) []string {
	lead := 0
	for lead < min(len(a[i]), len(b[i])) && a[i][lead] == b[i][lead] {
		lead++
	}
	alike := slices.DeleteFunc(slices.Clone(have), func(line []string) bool { return len(line) <= lead || !slices.Equal(line[:lead], a[i][:lead]) })
	switch {
	case len(alike) == 1:
		return alike[0]
	case len(have) == len(a):
		return have[i]
	}
	return nil
}

func mergeLine(a, b, have []string) ([]string, bool) {
	if have == nil {
		return nil, false
	}
	// The last line of a text may have gained or lost its newline.
	end := a[len(withoutNewline(a)):]
	a, b, have = withoutNewline(a), withoutNewline(b), withoutNewline(have)
	if !sameShape(a, b) || !sameShape(a, have) {
		return slices.Concat(have, end), hasFixedWords(a, b, have)
	}
	merged := slices.Clone(a)
	for i := range a {
		if a[i] != b[i] {
			merged[i] = have[i]
		}
	}
	return slices.Concat(merged, end), true
}

func withoutNewline(line []string) []string {
	if len(line) > 0 && line[len(line)-1] == "\n" {
		return line[:len(line)-1]
	}
	return line
}

var word = regexp.MustCompile(`^[\w$+/-]`)

// sameShape reports whether two lines differ in their words alone.
func sameShape(a, b []string) bool {
	return slices.EqualFunc(a, b, func(x, y string) bool { return x == y || word.MatchString(x) && word.MatchString(y) })
}

// hasFixedWords reports whether have holds all that two renders agree on: their first and last words, and any
// other that is too long to be chance. Then it differs from them in what is generated alone.
func hasFixedWords(a, b, have []string) bool {
	const chance = 3
	agreed := func(a, b []string) string {
		n := 0
		for n < min(len(a), len(b)) && a[n] == b[n] {
			n++
		}
		// A last character, and punctuation before it, may be the first of what is generated.
		if n > 0 && len(a[n-1]) == 1 {
			n--
		}
		for n > 0 && !word.MatchString(a[n-1]) {
			n--
		}
		return strings.Join(a[:n], "\x00")
	}
	backward := func(tokens []string) []string {
		reversed := slices.Clone(tokens)
		slices.Reverse(reversed)
		return reversed
	}
	head, tail := agreed(a, b), agreed(backward(a), backward(b))
	return (len(head) <= chance || strings.HasPrefix(strings.Join(have, "\x00"), head)) &&
		(len(tail) <= chance || strings.HasPrefix(strings.Join(backward(have), "\x00"), tail)) &&
		!slices.ContainsFunc(a, func(t string) bool { return len(t) > chance && slices.Contains(b, t) && !slices.Contains(have, t) })
}
