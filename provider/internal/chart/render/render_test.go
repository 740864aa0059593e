package render_test

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/fetch"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

func writeChart(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	files["Chart.yaml"] = cmp.Or(files["Chart.yaml"], "apiVersion: v2\nname: app\nversion: 1.0.0\n")
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func run(t *testing.T, chart *render.Chart, values render.Values, standIns bool) (*render.Result, error) {
	configured, err := chart.Configure(values, false)
	if err != nil {
		return nil, err
	}
	output, err := configured.Template(t.Context(), render.Environment{Name: "app", Namespace: "ns", Revision: 1})
	if err != nil {
		return nil, err
	}
	return configured.Finish(t.Context(), output, render.Finishing{Namespace: "ns", Scope: render.OfflineScope, StandIns: standIns})
}

func renderFiles(t *testing.T, files map[string]string) (*render.Result, error) {
	chart, err := fetch.Load(t.Context(), fetch.Source{Chart: writeChart(t, files)})
	if err != nil {
		return nil, err
	}
	return run(t, chart, nil, false)
}

const head = "apiVersion: v1\nkind: ConfigMap\n"

func TestBadChartsAreRefusedWithTheirCause(t *testing.T) {
	template := func(text string) map[string]string { return map[string]string{"templates/a.yaml": text} }
	for want, files := range map[string]map[string]string{
		"it is a library chart": {"Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\ntype: library"},
		"set dependencyUpdate": {"Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\ndependencies: " +
			"[{name: b, version: 1.0.0}]"},
		"it requires Kubernetes <1.0.0":                            {"Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\nkubeVersion: <1.0.0"},
		"values.yaml: error converting YAML to JSON: yaml: line 2": {"values.yaml": "a: 1\nb: [\n"},
		"app/crds/a.yaml: yaml: line 4":                            {"crds/a.yaml": "---\n---\na: 1\nb: [\n"},
		"app/templates/a.yaml:1":                                   template("{{ nothing }}"),
		"a.yaml does not render to valid YAML: line 1: ":           template("@a"),
		"\n     5 | b: c: d":                                       template("{{ repeat 3 \"\\n\" }}a: 1\nb: c: d"),
		"lacks an apiVersion or a kind":                            template("metadata: {name: a}"),
		"metadata.name is missing":                                 template(head),
		"only a hook may have generateName":                        template(head + "metadata: {generateName: a-}"),
		`metadata.labels["version"] is 1.5; expected a string`:     template(head + "metadata: {name: a, labels: {version: 1.5}}"),
		"the chart renders 20001 objects; the limit is 20000":      template("{{ range until 20001 }}\n---\n" + head + "{{ end }}"),
		"the limit is 64 MiB":                                      template(`{{ repeat 70000000 "#" }}`),
		"levels deep; the limit is 200":                            template(head + "data: " + strings.Repeat("[", 300) + strings.Repeat("]", 300)),
		"nested reference name":                                    template(`{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`),
	} {
		_, err := renderFiles(t, files)
		assert.ErrorContains(t, err, want)
	}
}

func TestHookAnnotationsThatHelmPassesOverAreWarnedOf(t *testing.T) {
	for annotations, c := range map[string]struct {
		warning string
		objects int
	}{
		"helm.sh/hook: 'Pre-Install, test-success', helm.sh/hook-weight: '-5', helm.sh/hook-delete-policy: 'hook-failed,hook-succeeded'": {"", 1},

		"helm.sh/hook-weight: heavy":                            {"", 1},
		"helm.sh/hook: 'pre-install,pre-upgade'":                {`helm.sh/hook has "pre-upgade", which Helm does not know, so the object is left out`, 0},
		"helm.sh/hook: ''":                                      {`helm.sh/hook has "", which Helm does not know, so the object is left out`, 0},
		"helm.sh/hook: test, helm.sh/hook-weight: '1.5'":        {`helm.sh/hook-weight is "1.5", which is no integer, so it counts as 0`, 1},
		"helm.sh/hook: test, helm.sh/hook-delete-policy: x":     {`helm.sh/hook-delete-policy has "x", which Helm does not know, so it has no effect`, 1},
		"helm.sh/hook: test, helm.sh/hook-output-log-policy: x": {`helm.sh/hook-output-log-policy has "x", which Helm does not know, so it has no effect`, 1},
	} {
		result, err := renderFiles(t, map[string]string{"templates/a.yaml": "# empty\n---\n" + head + "metadata: {name: a, annotations: {" + annotations + "}}"})
		require.NoError(t, err)
		assert.Equal(t, c.warning, strings.TrimPrefix(strings.Join(result.Output.Warnings, "\n"), "ConfigMap hook (app/templates/a.yaml): "), annotations)
		assert.Len(t, result.Everything(), c.objects, annotations)
	}
}

func TestAnOversizedFolderIsRefusedUnread(t *testing.T) {
	dir := writeChart(t, map[string]string{"huge": ""})
	require.NoError(t, os.Truncate(filepath.Join(dir, "huge"), 1<<33))
	_, err := fetch.Load(t.Context(), fetch.Source{Chart: dir})
	require.ErrorContains(t, err, "more than the limit of 100 MiB")

	require.NoError(t, os.WriteFile(filepath.Join(dir, ".helmignore"), []byte("huge\n"), 0o600))
	_, err = fetch.Load(t.Context(), fetch.Source{Chart: dir})
	assert.NoError(t, err)
}

func TestValuesFilesAsEditorsSaveThem(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune("a: é\r\nb: {c: 1}\r\n")) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, content := range []string{
		"a: é\nb: {c: 1}", "\ufeffa: é\r\nb:\r\n  c: 1\r\n", string(wide), "---\n---\na: é\nb: {c: 0}\n--- # more\nb: {c: 1}\n...\n",
		"# a comment\n%YAML 1.1\n---\na: é\nb: {c: 1}", `{"a": "é", "b": {"c": 1}}`,
	} {
		values, err := render.ParseValues("file", []byte(content))
		require.NoError(t, err, content)
		assert.Equal(t, render.Values{"a": "é", "b": render.Values{"c": 1.0}}, values, content)
	}
	_, err := render.ParseValues("file", []byte("- a list"))
	assert.ErrorContains(t, err, "file: expected a map")
}

func TestUnknownValuesReachTheirFieldsAndNoOthers(t *testing.T) {
	chart, err := fetch.Load(t.Context(), fetch.Source{Chart: writeChart(t, map[string]string{
		"values.yaml": "port: 80\nlabels: {}\nhosts: []\nextra: false\n",
		"templates/a.yaml": head + `metadata: {name: a, labels: {{ toJson .Values.labels }} }
data: {known: "yes", plain: "{{ .Values.text }}", encoded: {{ b64enc .Values.text }}, port: {{ int .Values.port }}, hosts: {{ toJson .Values.hosts }} }`,
		"templates/b.yaml": head + `metadata: {name: "b-{{ .Values.text }}"}`,
		"templates/c.yaml": "{{ if not .Values.extra }}" + head + "metadata: {name: c}{{ end }}",
	})})
	require.NoError(t, err)
	var results [2]*render.Result
	for i := range results {
		values, err := chart.WithStandIns(render.Values{"text": object.Unknown, "port": object.Unknown, "labels": object.Unknown, "hosts": object.Unknown,
			"extra": object.Unknown}, i)
		require.NoError(t, err)
		results[i], err = run(t, chart, values, true)
		require.NoError(t, err)
	}
	results[0].MarkUnknown(results[1], &secrecy.Set{})
	a := results[0].Objects[0].Body
	assert.Equal(t, object.Fields{"known": "yes", "plain": object.Unknown, "encoded": object.Unknown, "port": object.Unknown, "hosts": object.Unknown},
		a.Map("data"))
	assert.Equal(t, object.Unknown, a.Str("metadata", "labels"))
	assert.Equal(t, []string{"b-[unknown]", "c"}, []string{results[0].Objects[1].Name, results[0].Objects[2].Name})
}

func TestTheDigestFollowsContentAlone(t *testing.T) {
	digest := func(content string) []byte {
		chart, err := fetch.Load(t.Context(), fetch.Source{Chart: writeChart(t, map[string]string{
			"charts/sub/Chart.yaml": "apiVersion: v2\nname: sub\nversion: 1.0.0\n", "charts/sub/files/x": content,
		})})
		require.NoError(t, err)
		return chart.Digest()
	}
	first := digest("a")
	assert.Equal(t, first, digest("a"))
	assert.NotEqual(t, first, digest("b"))
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		head + "metadata: {name: a}\n---\n# Source: x\n" + head, "\ufeff---\r\n", "{apiVersion: v1, kind: ConfigMapList, items: [{}, null, 3]}",
		head + "data: {a: \"b\\n---\\nc\"}", "a: &a [*a]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		_, _ = render.ParseValues("fuzz", []byte(stream))
		objects, err := render.Parse(stream, "fuzz")
		if err != nil {
			return
		}
		text, err := render.Serialize(objects)
		if err != nil {
			return
		}
		again, err := render.Parse(text, "")
		require.NoError(t, err)
		require.Len(t, again, len(objects))
		for i, o := range objects {
			require.Equal(t, o.Body.GVK(), again[i].Body.GVK())
		}
	})
}

func TestTemplatesSeeValuesWithTheirTypes(t *testing.T) {
	chart, err := fetch.Load(t.Context(), fetch.Source{Chart: writeChart(t, map[string]string{
		"templates/NOTES.txt": `{{ .Values.whole }} {{ .Values.float }} {{ toJson .Values.list }} {{ toJson .Values.map }}`,
	})})
	require.NoError(t, err)
	result, err := run(t, chart, render.Values{"whole": int64(1e7), "float": 1e7, "list": []any{}, "map": render.Values{"in": []any{nil, render.Values{}}}}, false)
	require.NoError(t, err)
	assert.Equal(t, `10000000 1e+07 [] {"in":[null,{}]}`, result.Output.Notes)
}

func TestATemplateThatFillsTheStackOrTheHeapIsRefused(t *testing.T) {
	for want, template := range map[string]string{
		"the limit is 128 MiB of stack": `{{ $loop := dict }}{{ $_ := set $loop "self" $loop }}{{ print $loop }}`,
		"the limit is 1024 MiB":         `{{ until 10000000000 }}`,
	} {
		_, err := renderFiles(t, map[string]string{"templates/a.yaml": template})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "goroutine")
	}
}

func TestRendersShareAsManyProcessesAsThereAreCores(t *testing.T) {
	chart, err := fetch.Load(t.Context(), fetch.Source{Chart: writeChart(t, map[string]string{"templates/a.yaml": `{{ $_ := lookup "v1" "Secret" "ns" "a" }}`})})
	require.NoError(t, err)
	configured, err := chart.Configure(nil, false)
	require.NoError(t, err)
	// A render holds its process for as long as its lookup has no answer.
	limit := max(2, runtime.GOMAXPROCS(0))
	asking, answer := make(chan struct{}, 2*limit), make(chan struct{})
	var lookup render.Lookup = func(context.Context, schema.GroupVersionKind, string, string) (object.Fields, error) {
		asking <- struct{}{}
		<-answer
		return object.Fields{}, nil
	}
	var renders errgroup.Group
	for range 2 * limit {
		renders.Go(func() error {
			_, err := configured.Template(t.Context(), render.Environment{Name: "app", Namespace: "ns", Revision: 1, Lookup: lookup})
			return err
		})
	}
	for range limit {
		<-asking
	}
	assert.Never(t, func() bool { return len(asking) > 0 }, time.Second, 10*time.Millisecond)
	close(answer)
	require.NoError(t, renders.Wait())
	assert.Len(t, asking, limit)
}
