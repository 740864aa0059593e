package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/registry"
	"helm.sh/helm/v3/pkg/repo"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
)

// ErrUnavailable marks a download that failed for a reason that lies with the repository, or with the way to it.
var ErrUnavailable = errors.New("the repository is unavailable")

// serverError matches how Helm's getter and its registry client word a status of 429 or 5xx.
var serverError = regexp.MustCompile(`( : |status code |status: )(429|5\d\d)\b`)

func markUnavailable(err error) error {
	if _, lost := errors.AsType[net.Error](err); lost && !errors.As(err, new(*fs.PathError)) || serverError.MatchString(err.Error()) ||
		errors.Is(err, render.ErrTooSlow) || errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// advise says how to mend a failed download, where an input can.
func advise(err error) error {
	switch said := err.Error(); {
	case strings.Contains(said, "x509: "):
		return fmt.Errorf("%w. Give the server's CA as repositoryOpts.caFile, or set insecureSkipTlsVerify", err)
	case strings.Contains(said, "server gave HTTP response to HTTPS client"):
		return fmt.Errorf("%w. For a registry without TLS, set plainHttp", err)
	case unauthorized.MatchString(said):
		return fmt.Errorf("%w. Check repositoryOpts.username and password; if the chart is on another host than the index, set passCredentials", err)
	}
	return err
}

var unauthorized = regexp.MustCompile(`( : |status code |status: )40[13]\b|basic credential not found`)

// Origin stands for all that decides which chart is downloaded, and how it is verified. It is "" for a local chart.
func (s Source) Origin() string {
	name, address := strings.TrimSpace(s.Chart), s.Repo
	if _, err := os.Stat(name); err == nil && s.Repo == "" || filepath.IsAbs(name) || strings.HasPrefix(name, ".") {
		return ""
	}
	if known, err := repo.LoadFile(cmp.Or(s.Paths.RepositoryConfig, cli.New().RepositoryConfig)); err == nil && address == "" {
		if alias, _, _ := strings.Cut(name, "/"); known.Has(alias) {
			address = known.Get(alias).URL
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %t %t %q", withoutPassword(address), withoutPassword(name), s.Version, s.Devel,
		s.Verify, s.Keyring)))
}

// Exact reports whether the source names one version, and so the same chart every day.
func (s Source) Exact() bool {
	version := s.Version
	if _, tag, tagged := strings.Cut(path.Base(s.Chart), ":"); registry.IsOCI(s.Chart) && tagged {
		version = tag
	}
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil || registry.IsOCI(s.Chart) && strings.Contains(s.Chart, "@sha256:")
}

// explainMissing says which of a chart's name and version an index lacks.
func explainMissing(index *repo.IndexFile, where, name, version string) error {
	var versions []string
	for _, entry := range index.Entries[name] {
		versions = append(versions, entry.Version)
	}
	if len(versions) > 0 {
		return noSuchVersion(where, version, versions)
	}
	err := fmt.Errorf("the repository %s has no chart of that name", where)
	if nearest := text.Nearest(name, slices.Collect(maps.Keys(index.Entries))); nearest != "" {
		err = fmt.Errorf("%w; the nearest is %q", err, nearest)
	}
	return err
}

// nearVersions is how many versions an error lists.
const nearVersions = 5

var versionInRange = regexp.MustCompile(`\d+(\.\d+){0,2}`)

func noSuchVersion(where, wanted string, available []string) error {
	var versions semver.Collection
	for _, spelt := range available {
		if version, err := semver.NewVersion(spelt); err == nil {
			versions = append(versions, version)
		}
	}
	slices.SortFunc(versions, (*semver.Version).Compare)
	at := len(versions)
	if target, err := semver.NewVersion(versionInRange.FindString(wanted)); err == nil {
		at, _ = slices.BinarySearchFunc(versions, target, (*semver.Version).Compare)
	}
	from := max(0, min(at-nearVersions/2, len(versions)-nearVersions))
	return fmt.Errorf("the repository %s has that chart, but no version %q of it; the nearest are %s",
		where, cmp.Or(wanted, "that is not a pre-release"), text.All(versions[from:min(len(versions), from+nearVersions)]))
}
