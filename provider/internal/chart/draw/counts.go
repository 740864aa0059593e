package draw

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// In a loop such as `range until (len .users)`, a number may stand for an item of any list that the templates have counted. Nothing says of which.
// So each len notes its argument, as does whatever reads a list by position in such a loop,
// and a draw for a number notes what all those lists have at that position.

// listName is the same for a list in the next render.
type listName struct {
	site       string
	occurrence int
}

// counted is a list or a map that has been noted.
type counted struct {
	listName
	collection any
}

// noteCount passes on the argument of a len.
func (r *Recorder) noteCount(site string, collection any) any {
	switch {
	case reflect.ValueOf(collection).Kind() != reflect.Slice && asMap(collection) == nil:
		return collection
	case r.replay.Miscounted[site] && r.replay.Overcounts:
		return make([]any, reflect.ValueOf(collection).Len()+1)
	case r.replay.Miscounted[site]:
		return []any{}
	}
	file, noted := &r.stack[r.stack.file()], counted{listName{site: site}, collection}
	for _, earlier := range slices.Backward(file.counted) {
		if earlier.site == site {
			noted.occurrence = earlier.occurrence + 1
			break
		}
	}
	file.counted = append(file.counted, noted)
	return collection
}

// index is Go's own, and notes each list on its way.
func (r *Recorder) index(site string, collection any, keys ...any) (_ any, err error) {
	for i := 0; i < len(keys) && err == nil; i++ {
		if err = r.noteList(site, collection); err == nil {
			collection, err = r.Index(collection, keys[i])
		}
	}
	return collection, err
}

var mustSlice, _ = originals["mustSlice"].(func(list any, positions ...any) (any, error))

// slice is Sprig's, and notes its list.
func (r *Recorder) slice(site string, list any, positions ...any) (any, error) {
	if err := r.noteList(site, list); err != nil {
		return nil, err
	}
	return mustSlice(list, positions...)
}

// noteList is for what is about to be read by position.
func (r *Recorder) noteList(site string, collection any) error {
	// Sprig's split gives its list as a map, with the keys _0, _1 and so on.
	if pieces, _ := collection.(map[string]string); pieces != nil {
		list := make([]string, len(pieces))
		for i := range list {
			list[i] = pieces[fmt.Sprint("_", i)]
		}
		collection = list
	}
	if reflect.ValueOf(collection).Kind() != reflect.Slice {
		return nil
	} else if r.replay.Miscounted[site] {
		return errors.New("a list that is read by position bears on its loop, whatever its length")
	}
	for i := r.stack.file(); i < len(r.stack); i++ {
		loop := &r.stack[i]
		if _, isNumber := loop.element.(int); isNumber {
			name := listName{site, loop.readings[site]}
			loop.readings[site]++
			if loop.indexed[name] == nil {
				loop.indexed[name] = collection
			}
		}
	}
	return nil
}

// noteItems adds to Counted for one of the frames around the call. A loop may begin at 1 and mean the first item, or the second.
// One that is shorter than a list may have skipped that list's first items.
func (c *Call) noteItems(loop *frame, all []counted) {
	var positions []int
	switch element := loop.element.(type) {
	case int:
		positions = slices.Compact([]int{loop.iteration, element})
	case string:
		if _, err := strconv.Atoi(element); err == nil {
			positions = []int{loop.iteration}
		}
	}
	if positions == nil {
		return
	}
	if c.Counted == nil {
		c.Counted = map[string]string{}
	}
	noted, number, iteration := c.Counted, loop.element, loop.iteration
	note := func(list counted, reading any, position int) {
		if item, exists := itemAt(list.collection, position); exists {
			noted[fmt.Sprint(list.site, " ", list.occurrence, " ", number, " ", reading)] = item.Label()
		}
	}
	loop.atEnd = append(loop.atEnd, func(last frame) {
		lists := slices.Clone(all)
		for name, list := range last.indexed {
			lists = append(lists, counted{name, list})
		}
		for _, list := range lists {
			for i, position := range positions {
				note(list, i, position)
			}
		}
		for _, list := range all {
			if skipped := reflect.ValueOf(list.collection).Len() - last.iteration - 1; skipped > 0 {
				note(list, "skipping", iteration+skipped)
			}
		}
	})
}

// itemAt goes through a map in the order of its keys, as range, keys and values do.
func itemAt(collection any, position int) (item Element, exists bool) {
	list, fields := reflect.ValueOf(collection), asMap(collection)
	switch {
	case position < 0 || position >= list.Len():
		return item, false
	case fields != nil:
		return describe(slices.Sorted(maps.Keys(fields))[position], nil), true
	}
	return describe(nil, list.Index(position).Interface()), true
}

// Doubts lists the len actions by which a call's number may stand for another item than an earlier call's did. If the two have no
// action in common, they must at least have an item.
func (c Call) Doubts(earlier Call) (sites []string) {
	isRelated := len(earlier.Counted) == 0
	for where, item := range c.Counted {
		isRelated = isRelated || earlier.Counted[where] != "" || slices.Contains(slices.Collect(maps.Values(earlier.Counted)), item)
	}
	for where, item := range c.Counted {
		if theirs := earlier.Counted[where]; !isRelated || theirs != "" && theirs != item {
			sites = append(sites, siteOf(where))
		}
	}
	return sites
}

// Uncount takes the items of some len actions out of Counted.
func (c *Call) Uncount(sites map[string]bool) {
	c.Counted = maps.Clone(c.Counted)
	maps.DeleteFunc(c.Counted, func(where, _ string) bool { return sites[siteOf(where)] })
}

func siteOf(where string) string { return strings.Fields(where)[0] }
