package draw

import (
	"fmt"
	"io"
	"text/template"
)

// Builtin reaches one of Go's own template functions, which are not exported, through a template that calls it.
func Builtin(name string) func(args ...any) (any, error) {
	byCount := map[int]*template.Template{}
	return func(args ...any) (any, error) {
		if byCount[len(args)] == nil {
			text := name
			for i := range args {
				text += fmt.Sprintf(" (index .Args %d)", i)
			}
			byCount[len(args)] = template.Must(template.New(name).Parse("{{ .Return (" + text + ") }}"))
		}
		call := &builtinCall{Args: args}
		err := byCount[len(args)].Execute(io.Discard, call)
		return call.result, err
	}
}

type builtinCall struct {
	Args   []any
	result any
}

// Return is called by the template.
func (c *builtinCall) Return(result any) string {
	c.result = result
	return ""
}
