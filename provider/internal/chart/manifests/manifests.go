// Package manifests finds and reads the objects of a Manifests resource: files, text, objects and a Kustomize folder.
package manifests

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/fetch"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Source is where the objects are.
type Source struct {
	// Files are paths, folders, globs and URLs.
	Files     []string `json:"files"`
	Kustomize string   `json:"kustomize"`
	// Inline are the objects of the inputs yaml and objs.
	Inline []*object.Object `json:"-"`
}

// Load reads them all, as a chart without templates.
func (s Source) Load(ctx context.Context) (*render.Chart, error) {
	return render.Bounded(ctx, func() (*render.Chart, error) {
		r := reader{seen: map[string]bool{}, objects: slices.Clone(s.Inline)}
		var problems []error
		for i, entry := range s.Files {
			problems = append(problems, r.readEntry(fmt.Sprintf("files[%d]", i), entry))
		}
		if s.Kustomize != "" {
			problems = append(problems, r.build(s.Kustomize))
		}
		if err := errors.Join(problems...); err != nil {
			return nil, err
		}
		if len(r.objects) == 0 {
			return nil, fmt.Errorf("there is no object in %s, which would delete the whole release; if you mean that, remove the resource",
				cmp.Or(text.List(r.names), "the manifests"))
		}
		return render.Plain(r.objects)
	})
}

// reader gathers objects.
type reader struct {
	objects []*object.Object
	// names are those of all that was read, as messages give them.
	names []string
	// seen has the files that were read, since two entries may match one. size counts their bytes.
	seen map[string]bool
	size int
}

func (r *reader) add(name string, content []byte) error {
	r.size += len(content)
	if r.size > render.MaxRenderBytes {
		return fmt.Errorf("%s: the manifests hold more than the limit of %d MiB", name, render.MaxRenderBytes>>20)
	}
	objects, err := render.ParseFile(name, content)
	r.objects, r.names = append(r.objects, objects...), append(r.names, name)
	return err
}

func (r *reader) readEntry(input, entry string) error {
	if address, err := url.Parse(entry); err == nil && strings.Contains(entry, "://") {
		// The name goes into messages and the record, and these may hold a token.
		address.User, address.RawQuery = nil, ""
		content, err := fetch.ReadURL(entry)
		if err != nil {
			return fmt.Errorf("%s: read %s: %s", input, address, strings.ReplaceAll(err.Error(), entry, address.String()))
		}
		return r.add(address.String(), content)
	}
	files, err := find(entry)
	if err != nil {
		return fmt.Errorf("%s: %w", input, err)
	}
	var problems []error
	for _, file := range files {
		// A link may lead to a file that has been read under its own name.
		target, _ := filepath.EvalSymlinks(file)
		if absolute, _ := filepath.Abs(cmp.Or(target, file)); !r.seen[absolute] && r.size <= render.MaxRenderBytes {
			r.seen[absolute], problems = true, append(problems, r.readFile(file))
		}
	}
	return errors.Join(problems...)
}

func (r *reader) readFile(name string) error {
	if isKustomization(name) {
		return fmt.Errorf("%s is a Kustomization; give its folder as the input kustomize, or list the other files", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, render.MaxRenderBytes+1))
	if err != nil {
		return err
	}
	return r.add(filepath.ToSlash(name), content)
}

// find lists the files of a path, a folder or a glob. To find none is an error, since it would prune all that they held.
func find(entry string) (files []string, err error) {
	matches := []string{entry}
	if _, missing := os.Stat(entry); missing != nil {
		if matches, err = doublestar.FilepathGlob(entry, doublestar.WithFailOnIOErrors()); err != nil {
			return nil, fmt.Errorf("%q: %w", entry, err)
		}
	}
	for _, match := range matches {
		if info, err := os.Stat(match); err != nil || !info.IsDir() {
			files = append(files, match)
			continue
		}
		below, err := doublestar.Glob(os.DirFS(match), "**/*.{yaml,yml,json}",
			doublestar.WithCaseInsensitive(), doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
		if err != nil {
			return nil, err
		}
		for _, name := range below {
			if !strings.Contains("/"+name, "/.") {
				files = append(files, filepath.Join(match, name))
			}
		}
	}
	if len(files) == 0 {
		here, _ := os.Getwd()
		return nil, fmt.Errorf("%q matches no file. A path is relative to %s, and a folder stands for its .yaml, .yml and .json files", entry, here)
	}
	slices.Sort(files)
	return files, nil
}

// At tells what a path or a URL holds. It returns nil for what may be a chart.
func At(place string) *Source {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(place, name))
		return err == nil
	}
	address, _, _ := strings.Cut(place, "?")
	switch info, err := os.Stat(place); {
	case has(render.ChartFile):
	case slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), has):
		return &Source{Kustomize: place}
	case err == nil && info.IsDir(), slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(address))), strings.Contains(address, "*"):
		return &Source{Files: []string{place}}
	}
	return nil
}
