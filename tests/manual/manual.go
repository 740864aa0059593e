// Package manual reads the README and the pages in docs, for the tests that keep them true.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// Page is the text of one page.
type Page string

// Read takes a path from the top of the checkout.
func Read(t *testing.T, path string) Page {
	content, err := os.ReadFile(filepath.Join(tools.Root(), path))
	require.NoError(t, err)
	return Page(content)
}

// Block is a fenced block.
type Block struct{ Language, Text string }

var (
	fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	inline = regexp.MustCompile("`([^`]+)`")
)

// Blocks gives the fenced blocks in order.
func (p Page) Blocks() (blocks []Block) {
	for _, match := range fenced.FindAllStringSubmatch(string(p), -1) {
		blocks = append(blocks, Block{match[1], match[2]})
	}
	return blocks
}

// Code gives the text of the blocks in one language.
func (p Page) Code(language string) (texts []string) {
	for _, block := range p.Blocks() {
		if block.Language == language {
			texts = append(texts, block.Text)
		}
	}
	return texts
}

// Prose is the page without its blocks.
func (p Page) Prose() string { return fenced.ReplaceAllString(string(p), "") }

// Rows gives the cells of every table's every row.
func (p Page) Rows() (rows [][]string) {
	for line := range strings.Lines(p.Prose()) {
		if cells, ok := strings.CutPrefix(strings.TrimSpace(line), "|"); ok {
			rows = append(rows, strings.Split(strings.TrimSuffix(cells, "|"), "|"))
		}
	}
	return rows
}

// Quoted gives what a text has in backticks.
func Quoted(text string) (spans []string) {
	for _, match := range inline.FindAllStringSubmatch(text, -1) {
		spans = append(spans, match[1])
	}
	return spans
}
