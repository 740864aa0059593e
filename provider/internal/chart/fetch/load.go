// Package fetch finds a chart in a folder, a repository or a registry, and loads it with its dependencies.
package fetch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/downloader"
	"helm.sh/helm/v3/pkg/ignore"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Load finds the chart, downloads it if need be, and checks that it can be installed.
func Load(ctx context.Context, source Source) (*render.Chart, error) {
	loaded, err := render.Bounded(ctx, func() (*render.Chart, error) {
		f, err := newFetcher(source)
		if err != nil {
			return nil, err
		}
		defer f.close()
		loaded, err := f.load()
		c := render.NewChart(loaded, f.archive)
		if info, _ := os.Stat(strings.TrimSpace(source.Chart)); c != nil && info != nil && info.IsDir() {
			c.UseLineFeeds()
		}
		return c, err
	})
	if err != nil {
		return nil, fmt.Errorf("load chart %q: %w", withoutPassword(source.Chart), advise(markUnavailable(err)))
	}
	return loaded, nil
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
		Out: io.Discard, ChartPath: path, Keyring: f.keyring, Getters: f.getters,
		RepositoryConfig: f.settings.RepositoryConfig, RepositoryCache: f.scratch, RegistryClient: client,
	}
	download := manager.Build
	if f.DependencyUpdate {
		download = manager.Update
	}
	if err := download(); err != nil {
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
		total += info.Size()
		if total > loader.MaxDecompressedChartSize {
			return fmt.Errorf("the folder holds more than the limit of %d MiB", loader.MaxDecompressedChartSize>>20)
		}
		return nil
	})
}

// loadQuoted loads a copy of a chart's folder in which the lists among the annotations of Chart.yaml are quoted. Helm
// refuses those, so no archive has any.
func (f *fetcher) loadQuoted(folder string) (*chart.Chart, error) {
	copied := filepath.Join(f.scratch, "quoted")
	if err := os.CopyFS(copied, os.DirFS(folder)); err != nil {
		return nil, err
	}
	err := filepath.WalkDir(copied, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != chartutil.ChartfileName || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(file)
		var metadata object.Fields
		if err != nil || yaml.Unmarshal(content, &metadata) != nil || !render.QuoteLists(metadata.Map("annotations")) {
			return err
		}
		content, err = yaml.Marshal(metadata)
		return cmp.Or(err, os.WriteFile(file, content, 0o600))
	})
	if err != nil {
		return nil, err
	}
	return loader.Load(copied)
}
