package render

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file tells what a chart's files have in them.

// Mentions reports whether a word is the chart's name, or is in one of its templates.
func (c *Configured) Mentions(word string) bool {
	return word == c.Helm.Name() || slices.ContainsFunc(c.Files, func(file *loader.BufferedFile) bool {
		return strings.Contains(file.Name, "templates/") && bytes.Contains(file.Data, []byte(word)) && utf8.ValidString(word) &&
			regexp.MustCompile(`\b`+regexp.QuoteMeta(word)+`\b`).Match(file.Data)
	})
}

// HasCRD reports whether a crds/ folder has an object of that kind and name.
func (c *Configured) HasCRD(id object.ID) bool {
	return slices.ContainsFunc(c.crds, func(o *object.Object) bool { return o.Kind == id.Kind && o.Name == id.Name })
}

// CRDDigest stands for the content of the crds/ folders. It is "" if there is none.
func (c *Configured) CRDDigest() string {
	if c.crdManifest == "" {
		return ""
	}
	return draw.Digest(c.crdManifest)
}

// codeFile matches those that Helm reads itself. Templates can read any other, but only through .Files.
var codeFile = regexp.MustCompile(`^(charts/[^/]+/)*(templates/|crds/|charts/[^/]+$|(Chart|values|requirements)\.[a-z.]+$)`)

// CodeDigest stands for the content of those files. For plain manifests it stands for all.
func (c *Configured) CodeDigest() string {
	if c.plain != nil {
		return draw.Digest(string(c.plain.digest))
	}
	var digests []string
	for _, file := range c.Files {
		if codeFile.MatchString(file.Name) {
			digests = append(digests, draw.Digest(file.Name, string(file.Data)))
		}
	}
	return draw.Digest(slices.Sorted(slices.Values(digests))...)
}

var filesObject = regexp.MustCompile(`[."]Files\b`)

// ReadsFiles reports whether a template, or a value that tpl may run, names .Files.
func (c *Configured) ReadsFiles() bool {
	return readsFiles(c.Helm) || filesObject.MatchString(text.JSON(c.Values))
}

func readsFiles(c *chart.Chart) bool {
	return filesObject.MatchString(text.JSON(c.Values)) || slices.ContainsFunc(c.Dependencies(), readsFiles) ||
		slices.ContainsFunc(c.Templates, func(file *chart.File) bool { return filesObject.Match(file.Data) })
}
