package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/repo"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/report/explain"
)

const (
	shop  = "../../../examples/charts/shop"
	rules = "../../../examples/charts/shop.rules.yaml"
)

func command(t *testing.T, args ...string) (output string, code int) {
	var out strings.Builder
	code = execute(t.Context(), append([]string{"plan"}, args...), strings.NewReader("services: [piped]"), &out, &out)
	return out.String(), code
}

func succeeds(t *testing.T, args ...string) string {
	output, code := command(t, args...)
	require.Zero(t, code, output)
	return output
}

func chartOf(t *testing.T, template string) string {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "templates"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("apiVersion: v2\nname: app\nversion: 1.0.0\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "templates", "a.yaml"), []byte(template), 0o600))
	return dir
}

func TestPlanPrintsHooksAndThenWaves(t *testing.T) {
	assert.Equal(t, `Release shop/shop of shop-1.0.0: 5 objects in 2 waves, 1 hook

post-install hooks (once everything is applied)
  weight 0   Job migrate

pre-upgrade hooks (after crds/, before the waves)
  weight 0   Job migrate

Wave 1
  Secret database
  Service cart
  Service database
  StatefulSet database

Wave 2
  Deployment cart  (after Secret database, Service database, StatefulSet database)
`, succeeds(t, "shop", shop, "-n", "shop", "--set", "services={cart}", "--rules", rules))
	assert.Contains(t, succeeds(t, shop, "-f", "-"), "Deployment piped")

	var document struct {
		Waves []struct {
			Objects []struct {
				Name  string
				Needs []struct{ Until, Reason string }
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(succeeds(t, shop, "--rules", rules, "-o", "json")), &document))
	assert.Equal(t, "{cart [{ready rules[0]} {applied selects its pods} {ready rules[0]} {ready rules[0]}]}", fmt.Sprint(document.Waves[1].Objects[0]))
}

func TestPlanFetchesAVersionFromARepositoryAndRendersItForAKubernetesVersion(t *testing.T) {
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(t.TempDir(), "none"))
	chart, err := loader.Load(chartOf(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Chart.Version }}-on-{{ .Capabilities.KubeVersion }}"}}`))
	require.NoError(t, err)
	packages := t.TempDir()
	for _, version := range []string{"1.0.0", "2.0.0"} {
		chart.Metadata.Version = version
		_, err := chartutil.Save(chart, packages)
		require.NoError(t, err)
	}
	index, err := repo.IndexDirectory(packages, "")
	require.NoError(t, err)
	require.NoError(t, index.WriteFile(filepath.Join(packages, "index.yaml"), 0o600))
	server := httptest.NewServer(http.FileServer(http.Dir(packages)))
	defer server.Close()

	assert.Contains(t, succeeds(t, "app", "--repo", server.URL), "ConfigMap 2.0.0-on-"+render.OfflineKubeVersion)
	assert.Contains(t, succeeds(t, "app", "--repo", server.URL, "--version", "1.x", "--kube-version", "1.30.2"), "ConfigMap 1.0.0-on-v1.30.2")
}

const tangled = `apiVersion: v1
kind: Service
metadata: {name: web, annotations: {config.kubernetes.io/depends-on: apps/namespaces/default/Deployment/web}}
spec: {selector: {app: web}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {template: {metadata: {labels: {app: web}}, spec: {serviceAccountName: web}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
`

func TestWhyGivesTheChainAndWhatWasDropped(t *testing.T) {
	assert.Equal(t, `Service web is in wave 2
  waits for Deployment web to be ready: depends-on annotation
    waits for ServiceAccount web to be applied: its ServiceAccount

Dropped, since each would close a cycle:
  Deployment web would have waited for Service web to be applied: selects its pods
`, succeeds(t, chartOf(t, tangled), "--why", "service/web"))
}

func TestTheSameInputGivesTheSameBytes(t *testing.T) {
	chart := chartOf(t, `{{ range until 5 }}
---
{apiVersion: v1, kind: Pod, metadata: {name: "test-{{ randAlphaNum 9 | lower }}", annotations: {helm.sh/hook: pre-install}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: "job-{{ randAlphaNum 9 | lower }}"}}
{{ end }}`)
	for format := range explain.Formats {
		first := succeeds(t, chart, "-o", format)
		assert.Equal(t, first, succeeds(t, chart, "-o", format), format)
	}
}

func TestMermaidKeepsHooksAndWavesInOrder(t *testing.T) {
	chart := chartOf(t, tangled+"---\n{apiVersion: v1, kind: Pod, metadata: {name: first, annotations: {helm.sh/hook: pre-install}}}")
	picture := succeeds(t, chart, "-o", "mermaid")
	for _, line := range []string{`n0["<b>Pod`, `n1["<b>ServiceAccount`, `n0 ~~~ gap1[" "]:::unseen ~~~ n1`, "n1 -.-> n2", "n2 ==> n3"} {
		assert.Contains(t, picture, line)
	}
}

func TestNamesStayTextInEveryFormat(t *testing.T) {
	chart := chartOf(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "a\"]<img>\e[2J\nend"}}`)
	assert.Contains(t, succeeds(t, chart), `Role a"]<img>\u001b[2J\nend`)
	assert.Contains(t, succeeds(t, chart, "-o", "dot"), `<br/>a&#34;]&lt;img&gt;\\u001b[2J\\nend>]`)
	assert.Contains(t, succeeds(t, chart, "-o", "mermaid"), `<br/>a#34;#93;#60;img#62;#92;u001b#91;2J#92;nend"]`)
}

func TestBadInputExitsNonZero(t *testing.T) {
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "rules.yaml")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	for want, args := range map[string][]string{
		"dependency cycle": {chartOf(t, tangled), "--rules",
			file("\ufeffrules:\r\n- {match: {kind: Deployment}, dependsOn: [{kind: Service}]}")},
		`the group "a" has no kind b`:                         {chartOf(t, strings.Replace(tangled, "apps/namespaces/default/Deployment/web", "a/b/c", 1))},
		`chartwave/parallel is "maybe"`:                       {shop, "--rules", file("- annotations: {chartwave/parallel: maybe}")},
		`the nearest is "dependsOn"`:                          {shop, "--rules", file("- dependson: []")},
		"rules.skipAwait: expected true or false, got string": {shop, "--rules", file("- skipAwait: 'yes'")},
		"the nearest is Deployment/cart":                      {shop, "--why", "Deployment/kart"},
		"expected text, json, dot or mermaid":                 {shop, "-o", "svg"},
		`expected "argocd", "werf" or "helm"`:                 {shop, "--ordering-annotations", "flux"},
	} {
		output, code := command(t, args...)
		assert.Equal(t, 1, code, want)
		assert.Contains(t, output, want)
	}
}

func TestPlanTakesManifestsAndShowsExternalEdges(t *testing.T) {
	folder := filepath.Join(chartOf(t, strings.Replace(tangled, "Deployment/web", "Deployment/wep", 1)+
		"---\n{apiVersion: v1, kind: Pod, metadata: {name: first, annotations: {helm.sh/hook: pre-install, config.kubernetes.io/depends-on: "+
		"/Namespace/db}}}"), "templates")
	for _, place := range []string{folder, filepath.Join(folder, "a.yaml"), filepath.Join(folder, "*.yaml")} {
		output := succeeds(t, place)
		for _, want := range []string{"Service web  (after external Deployment wep)", "Pod first  (after external Namespace db)",
			`did you mean "apps/namespaces/default/Deployment/web"`} {
			assert.Contains(t, output, want)
		}
	}
	assert.Contains(t, succeeds(t, folder, "--why", "Service/web"), "waits for external Deployment wep to be ready")
	assert.Contains(t, succeeds(t, folder, "-o", "json"), `"external": true`)
	assert.Contains(t, succeeds(t, folder, "-o", "mermaid"), "n1 ==> n2")
	require.NoError(t, os.WriteFile(filepath.Join(folder, "kustomization.yaml"), []byte("{resources: [a.yaml], namePrefix: x-}"), 0o600))
	assert.Contains(t, succeeds(t, folder), "Deployment x-web")
}

func FuzzParseRules(f *testing.F) {
	for _, seed := range []string{"- match: {name: 'a*'}\n  waitFor: condition=A", "rules: [{ignoreChanges: ['a[*].b']}]\n---\n[]", "- match: {a: {b: 1}}", "3"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		parsed, err := parseRules(content)
		if err != nil {
			return
		}
		encoded, err := json.Marshal(parsed)
		require.NoError(t, err)
		again, err := parseRules(encoded)
		if err == nil {
			require.Len(t, again, len(parsed))
		}
	})
}

func TestTemplatePrintsObjectsAndHooksWithTheRulesApplied(t *testing.T) {
	rulesFile := filepath.Join(t.TempDir(), "rules.yaml")
	require.NoError(t, os.WriteFile(rulesFile, []byte(`[{match: {kind: Service}, exclude: true}, {annotations: {team: "\e[31mshop"}}]`), 0o600))
	var out, warnings strings.Builder
	args := []string{"template", "shop", shop, "-n", "store", "--rules", rulesFile, "--image-registry", "docker.io=mirror.example.com"}
	require.Zero(t, execute(t.Context(), args, nil, &out, &warnings), warnings.String())
	objects, err := render.Parse(out.String(), "")
	require.NoError(t, err)
	var kinds []string
	for _, o := range objects {
		kinds = append(kinds, o.Kind)
		assert.Equal(t, []string{"store", "\x1b[31mshop"}, []string{o.Namespace, o.Body.Annotation("team")})
	}
	assert.Equal(t, "Job", kinds[len(kinds)-1])
	assert.NotContains(t, kinds, "Service")
	assert.Contains(t, out.String(), "image: mirror.example.com/")
	assert.NotContains(t, out.String(), "\x1b")
}
