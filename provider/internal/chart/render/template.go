package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/version"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/taint"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// OfflineKubeVersion is what a chart is told without a cluster: the version whose built-in APIs Helm lists.
const OfflineKubeVersion = "v1.37.0"

// Configured is a chart with its values, which decide the subcharts that count.
type Configured struct {
	// Helm is the chart as a release record holds it.
	Helm   *chart.Chart
	Values Values
	Files  []*loader.BufferedFile
	// crds is the content of the crds/ folders, and crdManifest its text.
	crds        []*object.Object
	crdManifest string
	plain       *Output
}

// Configure applies values to the chart.
func (c *Chart) Configure(values Values, skipCRDs bool) (*Configured, error) {
	if c.plain != nil {
		return &Configured{Helm: &chart.Chart{Metadata: c.Metadata}, plain: c.plain}, nil
	}
	if err := checkDepth("values", values); err != nil {
		return nil, err
	}
	loaded := c.unused
	c.unused = nil
	if loaded == nil {
		var err error
		if loaded, err = loader.LoadFiles(c.files); err != nil {
			return nil, err
		}
	}
	if err := chartutil.ProcessDependenciesWithMerge(loaded, values); err != nil {
		return nil, fmt.Errorf("apply values to the subcharts: %w", err)
	}
	configured := &Configured{Helm: loaded, Values: values, Files: c.files}
	if skipCRDs {
		return configured, nil
	}
	return configured, configured.readCRDs()
}

// WithValues is the same chart, with the same subcharts, for a render with other values.
func (c *Configured) WithValues(values Values) *Configured {
	other := *c
	other.Values = values
	return &other
}

func (c *Configured) readCRDs() error {
	files := c.Helm.CRDObjects()
	parsed := make([][]*object.Object, len(files))
	var manifest strings.Builder
	var workers safely.Group
	for i, file := range files {
		source, text := filepath.ToSlash(file.Filename), DecodeText(file.File.Data)
		writeDocument(&manifest, source, text)
		workers.Go(func() (err error) {
			parsed[i], err = Parse(text, source)
			for _, o := range parsed[i] {
				o.Source, o.Preinstalled = source, true
			}
			return err
		})
	}
	err := workers.Wait()
	c.crds, c.crdManifest = slices.Concat(parsed...), manifest.String()
	return err
}

// Environment is what templates can see besides their values.
type Environment struct {
	Name      string
	Namespace string
	Revision  int
	Upgrade   bool
	// KubeVersion, unless it is "", overrides the version of the Server. That is nil without a cluster.
	KubeVersion string
	Server      *version.Info
	// Served are the cluster's APIs; nil means the built-in ones. ExtraAPIs are added to either.
	Served    []string
	ExtraAPIs []string
	// Unavailable are the cluster's APIs that do not answer. A template finds those, but fails if it asks for one of their kinds.
	Unavailable []string
	// Lookup serves the lookup function; with nil it finds nothing.
	Lookup Lookup
	// SkipSchema leaves values.schema.json out.
	SkipSchema bool
	Variation
}

// Variation is how renders of one chart, with one set of values, are made to differ.
type Variation struct {
	// Replay says what the random functions and the clock give.
	Replay draw.Replay
	// OmitsFailures leaves out the files that fail or give no YAML, unless they are many.
	OmitsFailures bool
	// LogsCalls fills the Output's Calls. Altered is as in a taint.Log.
	LogsCalls bool
	Altered   []taint.Call
}

// Output is what the templates gave, before any post-renderer.
type Output struct {
	Manifest string          `json:"manifest"`
	Hooks    []*release.Hook `json:"hooks,omitempty"`
	Notes    string          `json:"notes,omitempty"`
	// HasNotes, in a fresh render, says that those have not failed. They may be empty.
	HasNotes bool `json:"-"`
	// Warnings are not stored, so a render that is reused does not repeat them.
	Warnings []string `json:"-"`
	// Trace and Calls are not stored either. A render that has failed has the first too.
	Trace draw.Trace   `json:"-"`
	Calls []taint.Call `json:"-"`
	// digest is set for plain manifests.
	digest []byte
}

// Template runs the chart's templates.
func (c *Configured) Template(ctx context.Context, request Environment) (Output, error) {
	if c.plain != nil {
		return *c.plain, nil
	}
	output, err := c.template(ctx, request)
	if err != nil {
		if wantsInteger.MatchString(err.Error()) {
			err = fmt.Errorf("%w\nA number in the values is a float, as in any values file. If the template needs an integer there, "+
				"name that value in the input integerValues, or give it with --set", err)
		}
		return output, fmt.Errorf("render chart %q: %w", c.Helm.Name(), err)
	}
	return output, nil
}

var wantsInteger = regexp.MustCompile(`incompatible types for comparison|expected u?int\d*; got float64`)

func (c *Configured) template(ctx context.Context, request Environment) (Output, error) {
	offered, err := c.capabilities(request)
	if err != nil {
		return Output{}, err
	}
	done, err := runTemplates(ctx, job{
		Files: c.Files, Values: pack(c.Values), Capabilities: offered, SkipSchema: request.SkipSchema, Variation: request.Variation,
		Release: releaseOptions{
			Name: request.Name, Namespace: request.Namespace, Revision: request.Revision, IsInstall: !request.Upgrade, IsUpgrade: request.Upgrade,
		},
	}, request.Lookup)
	files := done.Rendered
	notes := path.Join(c.Helm.Name(), "templates", "NOTES.txt")
	output := Output{Notes: files[notes], HasNotes: !slices.Contains(done.Omitted, notes), Trace: done.Trace, Calls: done.Calls}
	if err != nil {
		return output, err
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	legalizeFiles(files)
	if request.OmitsFailures {
		maps.DeleteFunc(files, func(name, text string) bool { return !isReadable(name, text) })
	}
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return output, cmp.Or(quoteBadYAML(files), err)
	}
	var manifest strings.Builder
	for _, m := range manifests {
		writeDocument(&manifest, m.Name, m.Content)
	}
	output.Manifest, output.Hooks, output.Warnings = manifest.String(), hooks, hookMistakes(files)
	return output, nil
}

func isReadable(name, text string) bool {
	_, _, unsorted := releaseutil.SortManifests(map[string]string{name: text}, nil, nil)
	_, unparsed := Parse(text, name)
	return unsorted == nil && unparsed == nil
}

// checkRenderSize refuses an oversized render before the slow work of parsing it.
func checkRenderSize(files map[string]string) error {
	size, objects := 0, 0
	for _, content := range files {
		size += len(content)
		objects += strings.Count("\n"+content, "\nkind:")
	}
	if size > MaxRenderBytes {
		return fmt.Errorf("the chart renders %d MiB; the limit is %d MiB", size>>20, MaxRenderBytes>>20)
	}
	if objects > MaxObjects {
		return tooManyObjects(objects)
	}
	return nil
}

func (c *Configured) capabilities(request Environment) (capabilities, error) {
	server := cmp.Or(request.Server, &version.Info{GitVersion: OfflineKubeVersion})
	seen, err := chartutil.ParseKubeVersion(cmp.Or(request.KubeVersion, server.GitVersion))
	if err != nil {
		return capabilities{}, fmt.Errorf("kubeVersion is %q; expected a version such as 1.34.0", request.KubeVersion)
	}
	if wanted := c.Helm.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, seen.String()) {
		return capabilities{}, fmt.Errorf("it requires Kubernetes %s, but the version is %s; take another version of the chart, or override kubeVersion",
			wanted, seen)
	}
	// Templates see a server's version whole, as Helm's do: some look for a suffix such as "-gke".
	if request.Server != nil && request.KubeVersion == "" {
		seen = &chartutil.KubeVersion{Version: server.GitVersion, Major: server.Major, Minor: server.Minor}
	}
	served := request.Served
	if served == nil {
		served = chartutil.DefaultCapabilities.APIVersions
	}
	apis := slices.Concat(served, request.Unavailable, request.ExtraAPIs)
	// Helm installs crds/ before it renders, so templates expect to see them.
	for _, definition := range object.Definitions(c.crds) {
		apis = append(apis, definition.APIs()...)
	}
	slices.Sort(apis)
	return capabilities{KubeVersion: *seen, APIVersions: slices.Compact(apis), Unavailable: request.Unavailable}, nil
}
