package draw

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file follows the actions that Instrument has added, and tells from them where a call stands.

// frame is a file, an action or a loop that is running.
type frame struct {
	// file is set for a file, and counts then has the number of calls that each place in it has made.
	file   string
	counts map[string]int

	site  string
	isTpl bool

	inLoop       bool
	key, element any
}

type stack []frame

// enterFile makes a file draw the same when a checksum includes it as when it is rendered itself. One that is
// included with other data than a chart's is only a helper.
func (s *stack) enterFile(file string, data any) string {
	entered := frame{}
	if fields := asMap(data); fields["Template"] != nil && fields["Values"] != nil {
		entered = frame{file: file, counts: map[string]int{}}
	}
	*s = append(*s, entered)
	return ""
}

func (s *stack) enter(site string, isTpl bool) string {
	*s = append(*s, frame{site: site, isTpl: isTpl})
	return ""
}

func (s *stack) at(key, element any) string {
	loop := &(*s)[len(*s)-1]
	loop.inLoop, loop.key, loop.element = true, key, element
	return ""
}

func (s *stack) leave() string {
	*s = (*s)[:len(*s)-1]
	return ""
}

// locate describes the next call of a function. The first frame is always a file's.
func (s stack) locate(function string) Call {
	first := len(s) - 1
	for s[first].counts == nil {
		first--
	}
	// The text that tpl runs is not instrumented.
	call, steps := Call{Function: function, File: s[first].file, ByPosition: s[len(s)-1].isTpl}, []string{s[first].file, function}
	for _, f := range s[first+1:] {
		if f.site != "" {
			call.Sites, steps = append(call.Sites, f.site), append(steps, f.site)
		}
		if index, isIndex := f.element.(int); isIndex {
			call.ByPosition, steps = true, append(steps, strconv.Itoa(index))
		} else if f.inLoop {
			element := describe(f.key, f.element)
			call.Elements, steps = append(call.Elements, element), append(steps, element.Digest)
		}
	}
	place := Digest(steps...)
	s[first].counts[place]++
	call.ID = fmt.Sprint(place, ".", s[first].counts[place])
	return call
}

// nameFields are those by which the items of a list of values are known, the best first.
var nameFields = []*regexp.Regexp{
	regexp.MustCompile(`(?i)^(user_?name|user|login)$`), regexp.MustCompile(`(?i)^(name|id|client_?id|key)$`),
}

func describe(key, element any) Element {
	names, fields := []any{key, element}, asMap(element)
	for _, pattern := range nameFields {
		for _, field := range slices.Sorted(maps.Keys(fields)) {
			if pattern.MatchString(field) {
				names = append(names, fields[field])
			}
		}
	}
	for _, name := range append(names, asMap(fields["metadata"])["name"]) {
		if text, _ := name.(string); text != "" && !strings.ContainsAny(text, "\n{") {
			return Element{Digest: Digest(text), Named: true}
		}
	}
	content, _ := json.Marshal(element) // what has no JSON form is told apart by its count
	return Element{Digest: Digest(string(content))}
}

// asMap sees through the names that Helm has for a map. It gives nil for anything else.
func asMap(value any) map[string]any {
	plain := reflect.TypeFor[map[string]any]()
	if v := reflect.ValueOf(value); v.IsValid() && v.CanConvert(plain) {
		fields, _ := v.Convert(plain).Interface().(map[string]any)
		return fields
	}
	return nil
}
