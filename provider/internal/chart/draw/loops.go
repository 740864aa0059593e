package draw

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
)

// This file tells which item a loop is at. `range until (len .users)` gives only numbers, but its draws belong to the users. So each
// `len` notes what it counts.

// noteCount passes on the argument of a len. variable is the one that its action assigns, or "".
func (r *Recorder) noteCount(variable string, counted any) any {
	if reflect.ValueOf(counted).Kind() != reflect.Slice && asMap(counted) == nil {
		return counted
	}
	r.counts[variable] = counted
	for i := range r.stack {
		if f := &r.stack[i]; !f.inLoop && f.file == "" {
			f.counted = append(f.counted, counted)
		}
	}
	return counted
}

// at gives a loop its next element. variables are those of its range that hold a length, and isDirect says that no helper has a part in that.
func (r *Recorder) at(site string, key, element any, isDirect bool, variables ...string) string {
	loop := r.stack[r.stack.find(site)]
	r.stack.leave(site)
	number, isNumber := element.(int)
	if !loop.inLoop {
		for _, variable := range variables {
			if counted := r.counts[variable]; counted != nil {
				loop.counted = append(loop.counted, counted)
			}
		}
		loop.followsItems = isDirect && len(loop.counted) == 1 && number == 0
	}
	switch {
	case !isNumber || loop.counted == nil:
	case loop.followsItems && number < reflect.ValueOf(loop.counted[0]).Len():
		key, element = itemAt(loop.counted[0], number)
	default:
		// Which item the number stands for is not known, so it is the same element only while they all stay as they are.
		element = []any{number, loop.counted}
	}
	r.stack = append(r.stack, frame{site: site, inLoop: true, key: key, element: element, counted: loop.counted, followsItems: loop.followsItems})
	return ""
}

// itemAt goes through a map in the order of its keys, as range, keys and values do.
func itemAt(counted any, position int) (key, item any) {
	if fields := asMap(counted); fields != nil {
		name := slices.Sorted(maps.Keys(fields))[position]
		return name, fields[name]
	}
	return position, reflect.ValueOf(counted).Index(position).Interface()
}

var rangeAction = regexp.MustCompile(`\{\{-?\s*range\b`)

// noteTpl passes on the text that tpl is to run. One with a loop is instrumented like a helper.
func (r *Recorder) noteTpl(text string) string {
	r.stack[len(r.stack)-1].tplText = Digest(text)
	if rangeAction.MatchString(text) {
		return r.Instrument("_tpl", text)
	}
	return text
}
