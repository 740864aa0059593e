package draw

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
)

// In a loop such as `range until (len .users)`, a number may stand for an item of any list that the templates have counted. Nothing says of which.
// So each len notes its argument, and a draw for a number notes what all those lists have at that position.

// counted is the argument of a len, with a name that is the same in the next render.
type counted struct {
	site       string
	occurrence int
	collection any
}

// noteCount passes on the argument of a len.
func (s *stack) noteCount(site string, collection any) any {
	if reflect.ValueOf(collection).Kind() != reflect.Slice && asMap(collection) == nil {
		return collection
	}
	file, noted := &(*s)[s.file()], counted{site: site, collection: collection}
	for _, earlier := range slices.Backward(file.counted) {
		if earlier.site == site {
			noted.occurrence = earlier.occurrence + 1
			break
		}
	}
	file.counted = append(file.counted, noted)
	return collection
}

// noteItems adds to Counted for one of the frames around the call. A loop may begin at 1 and mean the first item, or the second.
func (c *Call) noteItems(loop frame, all []counted) {
	var positions []int
	switch element := loop.element.(type) {
	case int:
		positions = []int{loop.iteration, element}
	case string:
		if _, err := strconv.Atoi(element); err == nil {
			positions = []int{loop.iteration}
		}
	}
	for i, position := range slices.Compact(positions) {
		for _, list := range all {
			if item, exists := itemAt(list.collection, position); exists {
				if c.Counted == nil {
					c.Counted = map[string]string{}
				}
				c.Counted[Digest(list.site, fmt.Sprint(list.occurrence, " ", loop.element, " ", i))] = item.Label()
			}
		}
	}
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

// MayBeForAnother reports whether two calls were made for the same number, and a list that was counted has had another item there.
func (c Call) MayBeForAnother(other Call) bool {
	for where, item := range c.Counted {
		if theirs := other.Counted[where]; theirs != "" && theirs != item {
			return true
		}
	}
	return false
}
