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
	// site names it, and file is set only for a file. made counts a file's calls by their IDs, to tell namesakes apart.
	file, site string
	made       map[string]int
	// isTpl says that it calls tpl, and tplText is a digest of the text that it last gave that.
	isTpl   bool
	tplText string
	// calls counts those that it has made itself: in all, or for its present element.
	calls        int
	inLoop       bool
	key, element any
	// iteration counts a loop's elements from 0. atEnd are called with its last frame.
	iteration int
	atEnd     []func(last frame)
	// indexed has, for a loop over numbers, the lists that have been read by position in it. readings counts those of its present element by site.
	indexed  map[listName]any
	readings map[string]int
	// counted has, for a file, the lists and maps whose lengths it has taken so far.
	counted []counted
}

type stack []frame

// enterFile makes a file draw the same when a checksum includes it as when it is rendered itself. One that is
// included with other data than a chart's is only a helper.
func (s *stack) enterFile(file string, data any) string {
	entered := frame{site: file}
	if fields := asMap(data); fields["Template"] != nil && fields["Values"] != nil {
		entered.file = file
	}
	*s = append(*s, entered)
	return ""
}

func (s *stack) enter(site string, isTpl bool) string {
	*s = append(*s, frame{site: site, isTpl: isTpl})
	return ""
}

// at gives a loop its next element.
func (s *stack) at(site string, key, element any) string {
	next := frame{site: site, inLoop: true, key: key, element: element}
	position := s.find(site)
	if last := (*s)[position]; last.inLoop {
		next.iteration, next.atEnd, next.indexed = last.iteration+1, last.atEnd, last.indexed
	}
	if _, isNumber := element.(int); isNumber {
		next.readings = map[string]int{}
		if next.indexed == nil {
			next.indexed = map[listName]any{}
		}
	}
	*s = append((*s)[:position], next)
	return ""
}

// file gives the position of the innermost file's frame.
func (s stack) file() int {
	last := len(s) - 1
	for s[last].file == "" {
		last--
	}
	return last
}

// leave also ends the blocks within, whose own ends a break or a continue has skipped.
func (s *stack) leave(site string) string {
	position := s.find(site)
	for _, note := range (*s)[position].atEnd {
		note((*s)[position])
	}
	*s = (*s)[:position]
	return ""
}

// find gives the position of a site's innermost frame.
func (s stack) find(site string) int {
	last := len(s) - 1
	for s[last].site != site {
		last--
	}
	return last
}

// locate describes the next call of a function. If a loop has had an element of the same name, namesake is that call's ID.
func (s stack) locate(function string) (call Call, namesake string) {
	first, top := s.file(), &s[len(s)-1]
	top.calls++
	// The text that tpl runs is instrumented only if it has a loop, or reads a list by position.
	call = Call{Function: function, File: s[first].file, ByPosition: top.isTpl, TplText: top.tplText}
	steps := []string{s[first].file, function, strconv.Itoa(top.calls)}
	for i, f := range s[first+1:] {
		call.Sites, steps = append(call.Sites, f.site), append(steps, f.site)
		call.noteItems(&s[first+1+i], s[first].counted)
		if index, isIndex := f.element.(int); isIndex {
			call.ByPosition, call.InList, steps = true, true, append(steps, strconv.Itoa(index))
		} else if f.inLoop {
			element := describe(f.key, f.element)
			call.Elements, steps = append(call.Elements, element), append(steps, element.Label())
			if element.Names == nil {
				call.ItemTexts = append(call.ItemTexts, textsOf(f.element)...)
			}
		}
	}
	if s[first].made == nil {
		s[first].made = map[string]int{}
	}
	call.ID = Digest(steps...)
	s[first].made[call.ID]++
	if s[first].made[call.ID] > 1 {
		namesake, call.ID, call.ByPosition = call.ID, fmt.Sprint(call.ID, ".", s[first].made[call.ID]), true
	}
	return call, namesake
}

// nameField matches those by which the items of a list of values are known.
var nameField = regexp.MustCompile(`(?i)^(name|id|user|user_?name|login|account|email|client_?id)$`)

func describe(key, element any) Element {
	content, _ := json.Marshal([]any{element}) // what has no JSON form is told apart by its count
	described, fields := Element{Content: Digest(string(content))}, asMap(element)
	add := func(field string, name any) {
		if text, _ := name.(string); text != "" && !strings.ContainsAny(text, "\n{") {
			described.Names = append(described.Names, Digest(field, text))
		}
	}
	add("", key)
	if described.Names != nil {
		described.Content = described.Names[0]
		return described
	}
	add("", element)
	add("metadata", asMap(fields["metadata"])["name"])
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		switch value := fields[field]; value.(type) {
		case string, float64, int64:
			if nameField.MatchString(field) {
				add(field, fmt.Sprint(value))
			}
		}
	}
	if described.Names == nil {
		add("key", fields["key"])
	}
	return described
}

// textsOf gives the texts among an item's fields, at any depth.
func textsOf(item any) (texts []string) {
	if text, _ := item.(string); text != "" {
		return []string{strings.ToLower(text)}
	}
	for _, value := range asMap(item) {
		texts = append(texts, textsOf(value)...)
	}
	return texts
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
