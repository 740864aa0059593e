package object

import (
	"fmt"
	"maps"
)

// Generated has the text of each field that comes out differently in every render, such as a random password or the
// time. A preview cannot know what the update will have there.
type Generated map[string]bool

// With is a copy that has more texts.
func (g Generated) With(texts ...string) Generated {
	more := Generated{}
	maps.Copy(more, g)
	for _, text := range texts {
		if text != "" {
			more[text] = true
		}
	}
	return more
}

func (g Generated) has(leaf any) bool {
	if text, isText := leaf.(string); isText {
		return g[text]
	}
	return g[fmt.Sprint(leaf)]
}

// In reports whether a body has a generated field.
func (g Generated) In(body Fields) bool { return len(g) > 0 && AnyLeaf(map[string]any(body), g.has) }

// Replace gives a body with a placeholder for each generated field. It returns body itself if there is none.
func (g Generated) Replace(body Fields, placeholderFor func(value any) string) Fields {
	if !g.In(body) {
		return body
	}
	replaced, _ := MapLeaves(map[string]any(body), func(leaf any) any {
		if g.has(leaf) {
			return placeholderFor(leaf)
		}
		return leaf
	}).(map[string]any)
	return replaced
}
