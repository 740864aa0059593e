package render

import (
	"bytes"
	"net/url"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"helm.sh/helm/v3/pkg/chart/loader"
)

// This file makes a chart on Windows the same as on any other system.

// LocalPath gives the path that a file:// URL names. Anything else stays as it is.
func LocalPath(address string) string { return localPath(address, runtime.GOOS) }

var drive = regexp.MustCompile(`^/[A-Za-z]:`)

func localPath(address, system string) string {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || !strings.HasPrefix(address, "file://"):
		return address
	case system == "windows" && drive.MatchString(parsed.Path):
		return parsed.Path[1:]
	}
	return parsed.Host + parsed.Path
}

// useLineFeeds undoes what Git does to a folder's text files on Windows. The chart's own file tells whether it has.
func (c *Chart) useLineFeeds() {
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
