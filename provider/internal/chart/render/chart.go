// Package render turns a Helm chart and its values into objects and hooks, with Helm's own library.
package render

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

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

// Unpack loads an archive that has been downloaded before.
func Unpack(archive []byte) (*Chart, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	return NewChart(loaded, archive), err
}

// NewChart wraps a chart that Helm has loaded, or gives nil for nil. archive is nil for a local chart.
func NewChart(loaded *chart.Chart, archive []byte) *Chart {
	if loaded == nil {
		return nil
	}
	c := &Chart{Metadata: loaded.Metadata, Archive: archive, unused: loaded}
	for _, file := range loaded.Raw {
		c.files = append(c.files, &loader.BufferedFile{Name: file.Name, Data: file.Data})
	}
	return c
}

// FromRecord gives a chart that Helm has stored without its raw files.
func FromRecord(stored *chart.Chart) *Chart {
	metadata, _ := json.Marshal(stored.Metadata) // both were decoded from JSON
	values, _ := json.Marshal(stored.Values)
	c := &Chart{Metadata: stored.Metadata, files: []*loader.BufferedFile{{Name: ChartFile, Data: metadata}, {Name: chartutil.ValuesfileName, Data: values}}}
	for _, file := range slices.Concat(stored.Templates, stored.Files) {
		c.files = append(c.files, &loader.BufferedFile{Name: file.Name, Data: file.Data})
	}
	return c
}

// Pack gives an archive for Unpack: the one that was downloaded, or else one of the chart's files.
func (c *Chart) Pack() ([]byte, error) {
	if c.Archive != nil {
		return c.Archive, nil
	}
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipper)
	for _, file := range c.files {
		if err := files.WriteHeader(&tar.Header{Name: "chart/" + file.Name, Size: int64(len(file.Data))}); err != nil {
			return nil, err
		}
		if _, err := files.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(files.Close(), zipper.Close())
	return archive.Bytes(), err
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

// ErrTooSlow ends a step that has taken MaxStepTime.
var ErrTooSlow = fmt.Errorf("gave up after %s", MaxStepTime)

// Bounded runs a call into Helm or Kustomize, which take no context and may panic on malformed input.
func Bounded[T any](ctx context.Context, call func() (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, MaxStepTime, ErrTooSlow)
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
