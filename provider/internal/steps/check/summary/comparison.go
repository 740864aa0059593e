package summary

import (
	"fmt"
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
		if text.JSON(before) != text.JSON(after) {
			c.lines = append(c.lines, fmt.Sprintf("~ %s: %s", text.Line(path.String()), hidden))
		}
	case (wasMap || before == nil) && (isMap || after == nil):
		for _, key := range object.Keys(oldFields, newFields) {
			c.compare(oldFields[key], newFields[key], append(slices.Clip(path), key))
		}
	case (wasList || before == nil) && (isList || after == nil):
		for i := range max(len(oldItems), len(newItems)) {
			c.compare(object.At(before, i), object.At(after, i), append(slices.Clip(path), i))
		}
	case text.JSON(before) == text.JSON(after):
	case slices.ContainsFunc(c.hiddenPaths, func(below object.Path) bool { return below.HasPrefix(steps(path)) }):
		c.lines = append(c.lines, fmt.Sprintf("~ %s: %s", text.Line(path.String()), hidden))
	default:
		c.leaf(before, after, text.Line(path.String()))
	}
}

func steps(path resource.PropertyPath) (all object.Path) {
	for _, step := range path {
		all = append(all, fmt.Sprint(step))
	}
	return all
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
		return fmt.Sprintf("%.*s", shownRunes, text.JSON(value))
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
