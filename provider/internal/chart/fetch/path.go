package fetch

import (
	"net/url"
	"regexp"
	"strings"

	"runtime"
)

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
