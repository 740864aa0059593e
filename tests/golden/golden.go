// Package golden compares what Pulumi prints with a file in the test's folder testdata/golden.
package golden

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update-golden", false, "write the golden files anew")

// Transcript is a series of commands and their output.
type Transcript struct{ text strings.Builder }

// Add takes a command's output, without what differs from run to run.
func (t *Transcript) Add(command, output string) {
	for _, v := range varying {
		output = v.pattern.ReplaceAllString(output, v.standIn)
	}
	t.text.WriteString("$ pulumi " + command + "\n" + strings.TrimSpace(sortDiagnostics(lastRows(output))) + "\n\n")
}

// Check fails the test unless the named file has the transcript. names are pairs of a name in this run, and what the file has for it.
func (t *Transcript) Check(test testing.TB, file string, names ...string) {
	test.Helper()
	got, path := strings.NewReplacer(names...).Replace(t.text.String()), filepath.Join("testdata", "golden", file+".txt")
	if *update {
		require.NoError(test, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(test, os.WriteFile(path, []byte(got), 0o600))
	}
	want, err := os.ReadFile(path)
	require.NoError(test, err)
	assert.Equal(test, string(want), got, "if the new output reads well, run this test with -update-golden")
}

// varying has what depends on the machine, the clock or chance, and what a file has in its place.
var varying = []struct {
	pattern *regexp.Regexp
	standIn string
}{
	{regexp.MustCompile(`(?m)^(.*from \$PATH|Duration: |@ ).*\n`), ""},
	{regexp.MustCompile(`(?m)( |; )\d+ warnings?$| \([\d.]+s\)|[ ;]+$`), ""},
	{regexp.MustCompile(`(?m) +$`), ""},
	{regexp.MustCompile(`(?m)ready in [\d.]+s; critical path:\n(^ +[\d.]+s  .*\n)*`), "ready in SECONDS; critical path: STEPS\n"},
	{regexp.MustCompile(`\[id=[A-Z2-7]{26}]`), "[id=TOKEN]"},
	{regexp.MustCompile(`::[0-9a-f-]{36}\b`), "::ID"},
	{regexp.MustCompile(`(Pod \S+?)-[a-z0-9]{6,10}-[a-z0-9]{5}\b`), "$1-SUFFIX"},
	// An event may come a moment after the status that it goes with.
	{regexp.MustCompile(`(?m)^ +recent warnings:\n(^ {8}.*\n)+`), ""},
}

// row matches a line of the display without a terminal: the sign of a step, a resource's type and name, what has become of it, and a message.
var row = regexp.MustCompile(`^ ([ +~-][ +-]) ([\w./]+:[\w./]+:\w+ \S+(?: policy check of (?:hook )?\w+ \S+)?)` +
	`((?: (?:\*\*[\w ]+\*\*|(?:creat|updat|delet|replac)\w+))?(?: \[diff: [^]]+])?)`)

// lastRows keeps the last line of each resource that has had a step, as the interactive display does, and sorts those.
// It leaves out their messages, which the diagnostics repeat.
func lastRows(output string) string {
	var lines []string
	rows, first := map[string]string{}, 0
	for line := range strings.Lines(output) {
		switch match := row.FindStringSubmatch(line); {
		case match == nil || strings.Contains(line, "::"):
			lines = append(lines, line)
		case match[3] != "":
			rows[match[2]], first = match[0]+"\n", len(lines)
		}
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(rows))) {
		lines = slices.Insert(lines, first, rows[name])
	}
	return strings.Join(lines, "")
}

// sortDiagnostics sorts the resources' blocks, whose order is a map's, and drops the empty ones.
func sortDiagnostics(output string) string {
	before, rest, found := strings.Cut(output, "Diagnostics:\n")
	if !found {
		return output
	}
	diagnostics, after, _ := strings.Cut(rest, "Resources:\n")
	blocks := slices.DeleteFunc(strings.Split(diagnostics, "\n\n"), func(block string) bool { return !strings.Contains(strings.TrimSpace(block), "\n") })
	if len(blocks) > 0 {
		slices.Sort(blocks)
		before += "\nDiagnostics:\n" + strings.Join(blocks, "\n\n") + "\n"
	}
	return before + "\nResources:\n" + after
}
