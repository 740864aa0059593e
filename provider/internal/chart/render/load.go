// Package render turns a Helm chart and its values into objects and hooks, with Helm's own library.
package render

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/downloader"
	"helm.sh/helm/v3/pkg/getter"
	"helm.sh/helm/v3/pkg/ignore"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
)

// Limits on a chart, far above real ones. Helm adds its own: 100 MiB unpacked, and 5 MiB for one file.
const (
	MaxObjects     = 20_000
	MaxDepth       = 200
	MaxRenderBytes = 64 << 20
	// MaxTemplateMemory bounds the process in which the templates run.
	MaxTemplateMemory = 1 << 30
	// MaxStepTime bounds a download, the templates and a post-renderer, each.
	MaxStepTime = 5 * time.Minute
)

// Chart is a loaded chart.
type Chart struct {
	Metadata *chart.Metadata
	// Archive is the chart as it was downloaded, or nil for a local one.
	Archive []byte
	// DigestAsSaved is the Digest of a folder before its line ends were made line feeds, or nil.
	DigestAsSaved []byte
	files         []*loader.BufferedFile
	// unused saves Configure its first parse.
	unused *chart.Chart
	// plain is all that a chart without templates gives, or nil.
	plain *Output
}

// Load finds the chart, downloads it if need be, and checks that it can be installed.
func Load(ctx context.Context, source Source) (*Chart, error) {
	loaded, err := Bounded(ctx, func() (*Chart, error) {
		f, err := newFetcher(source)
		if err != nil {
			return nil, err
		}
		defer f.close()
		loaded, err := f.load()
		c := newChart(loaded, f.archive)
		if info, _ := os.Stat(strings.TrimSpace(source.Chart)); c != nil && info != nil && info.IsDir() {
			c.useLineFeeds()
		}
		return c, err
	})
	if err != nil {
		return nil, fmt.Errorf("load chart %q: %w", withoutPassword(source.Chart), advise(markUnavailable(err)))
	}
	return loaded, nil
}

// Unpack loads an archive that Load has given before.
func Unpack(archive []byte) (*Chart, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	return newChart(loaded, archive), err
}

func newChart(loaded *chart.Chart, archive []byte) *Chart {
	if loaded == nil {
		return nil
	}
	c := &Chart{Metadata: loaded.Metadata, Archive: archive, unused: loaded}
	for _, file := range loaded.Raw {
		c.files = append(c.files, &loader.BufferedFile{Name: file.Name, Data: file.Data})
	}
	return c
}

// Digest identifies the chart's content, wherever it came from.
func (c *Chart) Digest() []byte {
	if c.plain != nil {
		return c.plain.digest
	}
	hash := sha256.New()
	byName := func(a, b *loader.BufferedFile) int { return cmp.Compare(a.Name, b.Name) }
	for _, file := range slices.SortedFunc(slices.Values(c.files), byName) {
		fmt.Fprintf(hash, "%q %d\n", file.Name, len(file.Data))
		hash.Write(file.Data)
	}
	return hash.Sum(nil)
}

// folders keeps a chart from reading a folder whose dependencies another is updating.
var folders sync.RWMutex

func (f *fetcher) load() (*chart.Chart, error) {
	path, err := f.locate()
	if err != nil {
		return nil, err
	}
	if err := checkFolderSize(path); err != nil {
		return nil, err
	}
	folders.RLock()
	loaded, err := loader.Load(path)
	if err != nil && strings.Contains(err.Error(), "Metadata.annotations") {
		if quoted, again := f.loadQuoted(path); again == nil {
			loaded, err = quoted, nil
		}
	}
	folders.RUnlock()
	if err != nil {
		return nil, err
	}
	if kind := loaded.Metadata.Type; kind != "" && kind != "application" {
		return nil, fmt.Errorf("it is a %s chart, which cannot be installed", kind)
	}
	missing := action.CheckDependencies(loaded, loaded.Metadata.Dependencies)
	if missing == nil {
		return loaded, nil
	}
	if !f.DependencyUpdate && loaded.Lock == nil {
		return nil, fmt.Errorf("%w; set dependencyUpdate, or run `helm dependency build`", missing)
	}
	return f.fetchDependencies(path, loaded.Metadata.Dependencies)
}

// fetchDependencies follows Chart v4: dependencyUpdate resolves versions anew, and a lock file alone is obeyed.
func (f *fetcher) fetchDependencies(path string, dependencies []*chart.Dependency) (*chart.Chart, error) {
	// A local chart's password can only be meant for the registry of its dependencies, if they have just one.
	registries := slices.DeleteFunc(slices.Clone(dependencies), func(d *chart.Dependency) bool {
		return !strings.Contains(d.Repository, "://") || strings.HasPrefix(d.Repository, "file://")
	})
	elsewhere := func(d *chart.Dependency) bool { return !sameServer(d.Repository, registries[0].Repository) }
	client, err := f.newRegistryClient(f.archive == nil && !slices.ContainsFunc(registries, elsewhere))
	if err != nil {
		return nil, err
	}
	folders.Lock()
	defer folders.Unlock()
	manager := &downloader.Manager{
		Out: io.Discard, ChartPath: path, Keyring: f.keyring, Getters: getter.All(f.settings),
		RepositoryConfig: f.settings.RepositoryConfig, RepositoryCache: f.scratch, RegistryClient: client,
	}
	fetch := manager.Build
	if f.DependencyUpdate {
		fetch = manager.Update
	}
	if err := fetch(); err != nil {
		return nil, fmt.Errorf("fetch its dependencies: %w", err)
	}
	return loader.Load(path)
}

// checkFolderSize gives a folder the limit that Helm gives an archive, before any of it is read.
func checkFolderSize(root string) error {
	rules, err := ignore.ParseFile(filepath.Join(root, ignore.HelmIgnore))
	if err != nil {
		rules = ignore.Empty()
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return err
	}
	var total int64
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case rules.Ignore(path, info) && entry.IsDir():
			return fs.SkipDir
		case rules.Ignore(path, info):
			return nil
		}
		if total += info.Size(); total > loader.MaxDecompressedChartSize {
			return fmt.Errorf("the folder holds more than the limit of %d MiB", loader.MaxDecompressedChartSize>>20)
		}
		return nil
	})
}

var errTooSlow = fmt.Errorf("gave up after %s", MaxStepTime)

// Bounded runs a call into Helm or Kustomize, which take no context and may panic on malformed input.
func Bounded[T any](ctx context.Context, call func() (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, MaxStepTime, errTooSlow)
	defer cancel()
	var value T
	done := make(chan error, 1)
	safely.Go(func() (err error) {
		defer func() {
			if r := recover(); r != nil {
				err = errors.New("it is malformed: " + fmt.Sprint(r))
			}
		}()
		value, err = call()
		return err
	}, func(err error) { done <- err })
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		var zero T
		return zero, context.Cause(ctx)
	}
}
