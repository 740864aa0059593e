package secrecy

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// A template can encode a secret in more ways than any list has. So the chart is rendered again with a placeholder for the
// secret, and whatever then differs depends on it.

// Placeholder gives another value of the same type. where tells the secret from the others. It is given a map or a list
// once the items of that have their placeholders.
type Placeholder func(secret any, where string) any

// SameShape keeps a text's length and punctuation, so that templates can quote, split and decode it as they do the secret.
func SameShape(secret any, _ string) any {
	switch v := secret.(type) {
	case bool:
		return !v
	case float64:
		return v + 1
	case int64:
		return v + 1
	case string:
		return insideBase64(v, shift)
	}
	return secret
}

// WithOtherKeys is a placeholder that changes the keys of a secret map, unless they are public, and leaves all else to another.
func WithOtherKeys(another Placeholder, isPublic func(key string) bool) Placeholder {
	return func(secret any, where string) any {
		fields, isMap := secret.(map[string]any)
		if !isMap {
			return another(secret, where)
		}
		renamed := map[string]any{}
		for key, value := range fields {
			if !isPublic(key) {
				key = shift(key)
			}
			renamed[key] = value
		}
		return renamed
	}
}

// maxFlags is the number of secret booleans up to which each combination is tried.
const maxFlags = 3

// OtherFlags gives a placeholder for each combination of several secret booleans, which changes nothing else. values and marks are as for Replace.
func OtherFlags(values, marks any) (placeholders []Placeholder) {
	var flags []string
	Replace(values, marks, func(secret any, where string) any {
		if _, isFlag := secret.(bool); isFlag {
			flags = append(flags, where)
		}
		return secret
	})
	slices.Sort(flags)
	if len(flags) < 2 {
		return nil
	}
	// -1 has all of them set, however many there are.
	combinations := []int{0, -1}
	for combination := 1; len(flags) <= maxFlags && combination < 1<<len(flags)-1; combination++ {
		combinations = append(combinations, combination)
	}
	for _, combination := range combinations {
		placeholders = append(placeholders, func(secret any, where string) any {
			if i := slices.Index(flags, where); i >= 0 {
				return combination>>i&1 == 1
			}
			return secret
		})
	}
	return placeholders
}

// OtherShape shares nothing with the secret, not even its length. It keeps a boolean, so that what that turns on is traced too.
func OtherShape(secret any, where string) any {
	switch v := secret.(type) {
	case float64:
		return float64(int64(v)/2*7 + 1009)
	case int64:
		return v/2*7 + 1009
	case map[string]any:
		// A template that goes through the keys, or takes one by its place, gives another shape. One that knows them does not mind two more.
		model := any("x")
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if v[key] != nil {
				model = v[key]
			}
		}
		v["0x"], v["zzx"] = model, model
	case []any:
		return append(v, append(v, "x")[0])
	case string:
		return insideBase64(v, func(text string) string {
			length := len(text) + 7
			return strings.Repeat(fmt.Sprintf("Q7x%x", sha256.Sum256([]byte(where))), length/64+1)[:length]
		})
	}
	return secret
}

// Short gives a text of one letter, or of two for a secret that has one.
func Short(secret any, where string) any {
	switch text, isText := secret.(string); {
	case !isText:
		return SameShape(SameShape(secret, where), where)
	case len(text) == 1:
		return "xx"
	}
	return "x"
}

func insideBase64(secret string, change func(string) string) string {
	if decoded := Decoded(secret); len(decoded) >= shortLine && utf8.ValidString(decoded) {
		return base64.StdEncoding.EncodeToString([]byte(insideBase64(decoded, change)))
	}
	return change(secret)
}

// Decoded takes a text out of base64. It gives "" for any other.
func Decoded(text string) string {
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return ""
	}
	return string(decoded)
}

func shift(secret string) string {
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

// Keys is an entry in a map of marks, which says that the map is secret itself, and not only some of its values.
const Keys = "\x00keys"

// Mark gives the marks of a value that is secret as a whole. Unlike true, they can be merged with another value's.
func Mark(value any) any {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return true
	}
	marks := map[string]any{Keys: true}
	for key, child := range fields {
		marks[key] = Mark(child)
	}
	return marks
}

// Replace copies values with a placeholder for each at or below which marks, which has their shape, has true.
func Replace(values, marks any, placeholder Placeholder) any {
	return replace(values, marks, placeholder, "")
}

// ReplaceAll is Replace for a value that is secret as a whole. where is as for a Placeholder.
func ReplaceAll(value any, placeholder Placeholder, where string) any {
	return replace(value, true, placeholder, where)
}

// Shapes gives the paths of the secret values that no search for a text finds: booleans, lists, and maps with a key that is not public.
func Shapes(values, marks any, isPublic func(key string) bool) (paths []object.Path) {
	var walk func(value, marks any, path object.Path)
	walk = func(value, marks any, path object.Path) {
		fields, _ := value.(map[string]any)
		_, isList := value.([]any)
		_, isFlag := value.(bool)
		hasSecretKeys := path != nil && (marks == true || object.At(marks, Keys) != nil) &&
			slices.ContainsFunc(slices.Collect(maps.Keys(fields)), func(key string) bool { return !isPublic(key) })
		if hasSecretKeys || marks == true && (isList || isFlag) {
			paths = append(paths, path)
			return
		}
		for step, child := range object.Children(value) {
			below := marks
			if marks != true {
				below = object.At(marks, step)
			}
			if below != nil {
				walk(child, below, append(slices.Clip(path), fmt.Sprint(step)))
			}
		}
	}
	walk(values, marks, nil)
	slices.SortFunc(paths, slices.Compare)
	return paths
}

func replace(value, marks any, placeholder Placeholder, where string) any {
	if marks == nil {
		return value
	}
	markedFields, isMap := marks.(map[string]any)
	markedItems, _ := marks.([]any)
	switch v := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, child := range v {
			below := markedFields[key]
			if !isMap {
				below = marks
			}
			fields[key] = replace(child, below, placeholder, where+"."+key)
		}
		value = fields
		if where == "" || isMap && markedFields[Keys] == nil {
			return value
		}
	case []any:
		items := make([]any, len(v))
		for i, child := range v {
			below := marks
			if len(markedItems) == len(v) {
				below = markedItems[i]
			}
			items[i] = replace(child, below, placeholder, fmt.Sprint(where, ".", i))
		}
		value = items
		if len(markedItems) == len(v) {
			return value
		}
	}
	return placeholder(value, where)
}

// Traces gives the pieces of a text in which it differs from the same text of a render with placeholders.
func Traces(text, other string) (pieces []string) {
	lines, others := strings.Split(text, "\n"), strings.Split(other, "\n")
	if len(others) != len(lines) {
		lines, others = []string{text}, []string{other}
	}
	for i, line := range lines {
		if line != others[i] {
			pieces = append(pieces, difference(line, others[i]))
		}
	}
	return pieces
}

// Long leaves out the texts that are shorter than length, and so could be any word.
func Long(length int, texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return len(text) < length })
}

// difference is text from the first word to the last in which other differs.
func difference(text, other string) string {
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
