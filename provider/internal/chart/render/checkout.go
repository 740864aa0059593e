package render

import (
	"bytes"
	"path"
	"slices"
	"unicode/utf8"

	"helm.sh/helm/v3/pkg/chart/loader"
)

// This file makes a chart on Windows the same as on any other system.

// UseLineFeeds undoes what Git does to a folder's text files on Windows. The chart's own file tells whether it has.
func (c *Chart) UseLineFeeds() {
	crlf := []byte("\r\n")
	if !slices.ContainsFunc(c.files, func(file *loader.BufferedFile) bool { return file.Name == ChartFile && bytes.Contains(file.Data, crlf) }) {
		return
	}
	c.DigestAsSaved, c.unused = c.Digest(), nil
	for _, file := range c.files {
		isBatchFile := slices.Contains([]string{".bat", ".cmd"}, path.Ext(file.Name))
		if utf8.Valid(file.Data) && !slices.Contains(file.Data, 0) && !isBatchFile {
			file.Data = bytes.ReplaceAll(file.Data, crlf, []byte("\n"))
		}
	}
}
