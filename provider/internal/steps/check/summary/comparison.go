package summary

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

const (
	hidden = "[secret]"
	// shownLines and shownRunes bound one message, and one value in it.
	shownLines, shownRunes = 60, 200
)

// comparison words the differences of two decoded values, a line for each leaf.
type comparison struct {
	secrets []*secrecy.Set
	// sensitive reports whether all below a path is hidden. hidesFlags hides every true and false, and hidesOld every old value.
	sensitive            func(path string) bool
	hidesFlags, hidesOld bool
	// hiddenPaths are shown as one value each.
	hiddenPaths []object.Path
	lines       []string
}

func (c *comparison) under(heading string) string {
	if more := len(c.lines) - shownLines; more > 0 {
		c.lines = append(c.lines[:shownLines], "and "+text.Count(more, "more line"))
	}
	return heading + "\n" + text.Indent(strings.Join(c.lines, "\n"), "  ")
}

func (c *comparison) compare(before, after any, path resource.PropertyPath) {
	oldFields, wasMap := before.(map[string]any)
	newFields, isMap := after.(map[string]any)
	oldItems, wasList := before.([]any)
	newItems, isList := after.([]any)
	switch {
	case slices.ContainsFunc(c.hiddenPaths, steps(path).HasPrefix):
		if encode(before) != encode(after) {
			c.lines = append(c.lines, fmt.Sprintf("~ %s: %s", text.Line(path.String()), hidden))
		}
	case (wasMap || before == nil) && (isMap || after == nil):
		keys := slices.AppendSeq(slices.Collect(maps.Keys(oldFields)), maps.Keys(newFields))
		for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
			c.compare(oldFields[key], newFields[key], append(slices.Clip(path), key))
		}
	case (wasList || before == nil) && (isList || after == nil):
		padding := make([]any, max(len(oldItems), len(newItems)))
		oldItems, newItems = slices.Concat(oldItems, padding), slices.Concat(newItems, padding)
		for i := range padding {
			c.compare(oldItems[i], newItems[i], append(slices.Clip(path), i))
		}
	case slices.ContainsFunc(c.hiddenPaths, func(below object.Path) bool { return below.HasPrefix(steps(path)) }):
		c.lines = append(c.lines, fmt.Sprintf("~ %s: %s", text.Line(path.String()), hidden))
	case encode(before) != encode(after):
		c.leaf(before, after, text.Line(path.String()))
	}
}

func steps(path resource.PropertyPath) (all object.Path) {
	for _, step := range path {
		all = append(all, fmt.Sprint(step))
	}
	return all
}

func encode(value any) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from the like
	return strings.TrimSpace(encoded.String())
}

func (c *comparison) leaf(before, after any, path string) {
	oldText, _ := before.(string)
	newText, _ := after.(string)
	// The old value of what is secret now was most likely one too.
	reveals := slices.ContainsFunc(c.secrets, func(secrets *secrecy.Set) bool { return secrets.RevealedIn([]any{before, after}) })
	if !reveals && (!c.hidesOld || before == nil) && !c.sensitive(path) && strings.Contains(strings.TrimSpace(oldText+newText), "\n") {
		c.lines = append(c.lines, "~ "+path+":")
		for _, line := range strings.Split(string(diff.Diff("", []byte(oldText), "", []byte(newText))), "\n")[3:] {
			if strings.HasPrefix(line, "-") || strings.HasPrefix(line, "+") {
				c.lines = append(c.lines, fmt.Sprintf("    %c %.*s", line[0], shownRunes, line[1:]))
			}
		}
		return
	}
	show := func(value any) string {
		if _, isFlag := value.(bool); reveals || isFlag && c.hidesFlags || !isFlag && c.sensitive(path) {
			return hidden
		}
		return fmt.Sprintf("%.*s", shownRunes, encode(value))
	}
	old := show(before)
	if c.hidesOld {
		old = hidden
	}
	switch {
	case before == nil:
		c.lines = append(c.lines, fmt.Sprintf("+ %s: %s", path, show(after)))
	case after == nil:
		c.lines = append(c.lines, fmt.Sprintf("- %s: %s", path, old))
	default:
		c.lines = append(c.lines, fmt.Sprintf("~ %s: %s => %s", path, old, show(after)))
	}
}
