package main

import (
	"bytes"
	"os"
	"regexp"
)

// chatter is what Pulumi prints without a terminal and a reader can do without: where it found each plugin, and
// the steps that have begun but have nothing to say.
var chatter = regexp.MustCompile(`from \$PATH|Found \{|^@ |pulumi:pulumi:Stack.*(warnings?|:)\s*$|ing \(\d+s\)( \[diff.*\];?)?\s*$`)

// quiet prints the lines that are not chatter.
type quiet struct{ pending []byte }

func (q *quiet) Write(text []byte) (int, error) {
	q.pending = append(q.pending, text...)
	whole := bytes.LastIndexByte(q.pending, '\n') + 1
	for line := range bytes.Lines(q.pending[:whole]) {
		if chatter.Match(line) {
			continue
		}
		if _, err := os.Stdout.Write(line); err != nil {
			return 0, err
		}
	}
	q.pending = q.pending[whole:]
	return len(text), nil
}
