package manifests

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
)

func folder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

func settings(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  key: |\n    {{ $labels.instance }}\n"
}

func asJSON(name string) string {
	return "{\n\t\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\", \"metadata\": {\"name\": \"" + name + "\"},\n\t\"data\": {\"key\": \"{{ " +
		"$labels.instance }}\\n\"}}\n"
}

func names(t *testing.T, source Source) (names []string) {
	chart, err := source.Load(t.Context())
	require.NoError(t, err)
	configured, err := chart.Configure(nil, false)
	require.NoError(t, err)
	output, err := configured.Template(t.Context(), render.Environment{})
	require.NoError(t, err)
	result, err := configured.Finish(t.Context(), output, render.Finishing{Scope: render.OfflineScope})
	require.NoError(t, err)
	for _, o := range result.Objects {
		names = append(names, o.Name)
		assert.Equal(t, "{{ $labels.instance }}\n", o.Body.Str("data", "key"), o.Name)
	}
	return names
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	folder(t, map[string]string{
		"k8s/a.yaml": "\ufeff" + strings.ReplaceAll("---\n# nothing\n---\n"+settings("a")+"---\n", "\n", "\r\n"), "k8s/empty.yml": "",
		"k8s/deep/b.json": asJSON("b") + asJSON("c"), "k8s/d.json": "[" + asJSON("d") + "]", "k8s/README.md": "no manifest", "k8s/.git/x.json": "3",
		"k8s/e.yaml":                 "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(settings("e"), "\n", "\n  "),
		"k8s/F.YAML":                 strings.ReplaceAll(settings("f")+"---\n"+settings("g"), "\n", "\r"),
		"overlay/kustomization.yaml": "namePrefix: x-\nresources: [../k8s/a.yaml]",
	})
	server := httptest.NewServer(http.FileServer(http.Dir("k8s")))
	defer server.Close()
	assert.Equal(t, []string{"a", "b", "c", "d", "e", "f", "g"}, names(t, Source{Files: []string{"k8s", "k8s/a.yaml"}}))
	assert.Equal(t, []string{"b", "c"}, names(t, Source{Files: []string{"k8s/**/b.*"}}))
	assert.Equal(t, []string{"d", "x-a"}, names(t, Source{Files: []string{server.URL + "/d.json?token=1"}, Kustomize: "overlay"}))
}

func TestBadFilesAreNamedWithTheirLine(t *testing.T) {
	for want, content := range map[string]string{
		`a.yaml: line 10: the object "b" lacks an apiVersion or a kind`: settings("a") + "---\n# a comment\napiVersion: v1\nmetadata: {name: b}",
		"line 10: ": settings("a") + "---\na: b\n\tc: d\n", "a.yaml: line 1: a document is not a map": "<html>", "line 2: ": "{\"a\": 1,\n\"b\": @}",
		"a.yaml: line 9: a second kind": settings("a") + settings("b"), "a.yaml: line 1: Pod: metadata.name is missing": "{apiVersion: v1, kind: Pod}",
		"give its folder as the input kustomize": "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}",
		"there is no object in a.yaml":           "",
		"the limit of 64 MiB":                    strings.Repeat("#", render.MaxRenderBytes+1),
	} {
		folder(t, map[string]string{"a.yaml": content})
		_, err := Source{Files: []string{"a.yaml"}}.Load(t.Context())
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "a.yaml")
	}
	_, err := Source{Files: []string{"*.yml", "missing.yaml"}, Kustomize: "."}.Load(t.Context())
	for _, want := range []string{`files[0]: "*.yml" matches no file`, `files[1]: "missing.yaml" matches no file`, "kustomize .: unable to find"} {
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyTheObjectsDecideTheDigest(t *testing.T) {
	folder(t, map[string]string{"one.yaml": settings("a") + "---\n" + settings("b"), "two.json": asJSON("b") + asJSON("a"), "three.yaml": settings("a")})
	digest := func(file string) []byte {
		chart, err := Source{Files: []string{file}}.Load(t.Context())
		require.NoError(t, err)
		return chart.Digest()
	}
	assert.Equal(t, digest("one.yaml"), digest("two.json"))
	assert.NotEqual(t, digest("one.yaml"), digest("three.yaml"))
}

func FuzzParseFile(f *testing.F) {
	for _, seed := range []string{settings("a"), asJSON("a") + "[]", "{a: [", "---\n...\nkind: List\nitems: [3]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if _, err := render.ParseFile("file", content); err != nil {
			require.Regexp(t, `^file: .*(line \d+|the limit is)`, err.Error())
		}
	})
}
