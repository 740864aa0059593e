package load

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/fetch"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This file gets a chart, whose repository may be down. What was downloaded is kept in two places: in the release's
// record, for any machine, and in a cache on this one, for any release.

// Chart is a chart that has been fetched. That needs no cluster, so it can be done while the release is observed.
type Chart struct {
	*render.Chart
	// configured is nil if an input is unknown.
	configured *render.Configured
	// origin is as fetch.Source gives it.
	origin   string
	warnings []string
}

// Open fetches a chart and applies the values.
func Open(ctx context.Context, from fetch.Source, in *inputs.Chart) (*Chart, error) {
	loaded, err := fetch.Load(ctx, from)
	if err != nil {
		return nil, err
	}
	return configure(&Chart{Chart: loaded}, in)
}

// OpenManifests is Open for plain manifests.
func OpenManifests(ctx context.Context, in *inputs.Chart) (*Chart, error) {
	loaded, err := in.Manifests.Load(ctx)
	if err != nil {
		return nil, err
	}
	return configure(&Chart{Chart: loaded}, in)
}

func configure(chart *Chart, in *inputs.Chart) (_ *Chart, err error) {
	if len(in.Unknown) == 0 {
		chart.configured, err = chart.Configure(in.Values, in.SkipCRDs)
	}
	return chart, err
}

// downloadTimeout is how long a repository gets when there is a copy to fall back on.
const downloadTimeout = 30 * time.Second

// Obtain is Open for a run. observed, which waits for the release's record, is called only for a remote chart.
func Obtain(ctx context.Context, from fetch.Source, in *inputs.Chart, observed func() (*observe.Cluster, *observe.Observed, error)) (*Chart, error) {
	origin := from.Origin()
	if origin == "" {
		return Open(ctx, from, in)
	}
	c, seen, err := observed()
	if err != nil {
		return nil, err
	}
	kept := recall(ctx, c.Store, seen, origin, from.Exact())
	if kept != nil && from.Exact() && (in.RollbackTo > 0 || isUnchanged(kept, in, seen)) {
		return configure(&Chart{Chart: kept, origin: origin}, in)
	}
	if kept != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, downloadTimeout)
		defer cancel()
	}
	chart := &Chart{origin: origin}
	chart.Chart, err = fetch.Load(ctx, from)
	switch {
	case kept != nil && errors.Is(err, fetch.ErrUnavailable):
		chart.Chart = kept
		chart.warnings = []string{fmt.Sprintf("using the copy of %s %s that was pulled before: %v", kept.Metadata.Name, kept.Metadata.Version, err)}
	case err != nil:
		return nil, err
	case from.Exact():
		_ = cache(origin, chart.Archive) // a home that cannot be written to only goes without
	}
	return configure(chart, in)
}

func editions(seen *observe.Observed) []record.Edition {
	switch rec := seen.Record; {
	case rec == nil:
		return nil
	case rec.Fallback != nil:
		return []record.Edition{rec.Edition, rec.Fallback.Edition}
	default:
		return []record.Edition{rec.Edition}
	}
}

func isUnchanged(chart *render.Chart, in *inputs.Chart, seen *observe.Observed) bool {
	fingerprint, _ := Inputs{Chart: &Chart{Chart: chart}, In: in, Observed: seen}.fingerprint()
	return slices.ContainsFunc(editions(seen), func(edition record.Edition) bool { return edition.Fingerprint == fingerprint })
}

// recall returns a copy, or nil. For a range of versions only the record's will do: the cache's may be older than what runs.
func recall(ctx context.Context, store *record.Store, seen *observe.Observed, origin string, exact bool) *render.Chart {
	var archive []byte
	for _, edition := range editions(seen) {
		if edition.Archive.Origin == origin && archive == nil {
			archive, _ = store.Archive(ctx, edition.Archive)
		}
	}
	if archive == nil && exact {
		archive = cached(origin)
	}
	if chart, err := render.Unpack(archive); err == nil {
		return chart
	}
	return nil
}

// The cache has each archive under its digest, and for each origin a file that holds the digest.
func cachePath(name string) string {
	path, _ := workspace.GetPulumiPath("chartwave", "charts", name) // "" is no file
	return path
}

func digest(archive []byte) string { return fmt.Sprintf("%x", sha256.Sum256(archive)) }

func cache(origin string, archive []byte) error {
	return errors.Join(
		os.MkdirAll(cachePath(""), 0o700),
		os.WriteFile(cachePath(digest(archive)+".tgz"), archive, 0o600), os.WriteFile(cachePath(origin), []byte(digest(archive)), 0o600),
	)
}

// cached returns nil for an archive that is missing or damaged.
func cached(origin string) []byte {
	name, _ := os.ReadFile(cachePath(origin))
	if archive, _ := os.ReadFile(cachePath(filepath.Base(string(name)) + ".tgz")); digest(archive) == string(name) {
		return archive
	}
	return nil
}

// Deployed is for rollbackTo when the program's chart does not load, which cause says. Only the CRDs of crds/ are needed of
// that, so the chart of the last revision serves as well.
func Deployed(ctx context.Context, store *record.Store, seen *observe.Observed, in *inputs.Chart, cause error) (*Chart, error) {
	if len(seen.History) == 0 {
		return nil, cause
	}
	revision, err := store.Revision(seen.History.Latest().Number)
	if err != nil {
		return nil, errors.Join(cause, err)
	}
	stored := cmp.Or(seen.Record, &record.Record{}).Archive
	chart := &Chart{Chart: cmp.Or(recall(ctx, store, seen, stored.Origin, false), revision.TopChart()), origin: stored.Origin}
	chart.warnings = []string{fmt.Sprintf("rollbackTo goes on without the program's chart: %v", cause)}
	if chart.configured, err = chart.Configure(revision.Values, in.SkipCRDs); err != nil {
		return nil, errors.Join(cause, err)
	}
	// The next revision of Helm's has the earlier chart.
	if chart.Archive, err = chart.Pack(); err != nil {
		return nil, err
	}
	for _, e := range seen.Inventory.Sorted() {
		if inCRDsFolder.MatchString(e.Sent.Source) && !e.Released && !in.SkipCRDs && !chart.configured.HasCRD(e.ID) {
			return nil, fmt.Errorf("%w\nrollbackTo needs the chart for %s, which is not stored", cause, e.ID)
		}
	}
	return chart, nil
}
