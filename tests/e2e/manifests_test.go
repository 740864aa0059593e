package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// newManifestsLab declares a Manifests of the lab's folder.
func newManifestsLab(t *testing.T) *lab {
	l := newLab(t)
	require.NoError(t, os.Remove(filepath.Join(l.dir, "Chart.yaml")))
	delete(l.args, "chart")
	l.chartType, l.args["files"] = stack.Manifests, []any{l.dir}
	return l
}

func TestAFolderWithACRDAnInstanceAndPodsThatNeedEachOtherInstallsWithOneWorker(t *testing.T) {
	l := newManifestsLab(t).onCLI()
	const alert = "{{ $labels.instance }} is down"
	peers := "Service/left,Service/right"
	l.file("a.yaml", manifest(l.widget("one"), deployment("left").sim("needs", peers), service("left"), configMap("alerts", alert)))
	l.file("more/b.yml", manifest(deployment("right").sim("needs", peers), service("right"), l.widgetCRD(), job("check").hook("post-install")))
	l.args["yaml"] = manifest(configMap("from-text", alert))
	l.Program = func(ctx *pulumi.Context) error {
		data := Args{"key": pulumi.ToSecret("hunter2-hunter2"), "source": l.source(ctx, "source")}
		l.args["objs"] = []any{Args{"apiVersion": "v1", "kind": "ConfigMap", "metadata": Args{"name": "from-object"}, "data": data}}
		return l.declare(ctx)
	}
	assert.Regexp(t, `source *: \[unknown\]`, l.preview("--diff"))
	assert.Contains(t, l.plan(), "Wave 2\n  Widget one")
	l.up()
	assert.True(t, l.isReady("Deployment/left") && l.isReady("Deployment/right") && l.isReady("Job/check"))
	l.live("Widget/one")
	assert.Equal(t, []string{alert, alert, "hunter2-hunter2"},
		[]string{l.data("ConfigMap/alerts"), l.data("ConfigMap/from-text"), l.data("ConfigMap/from-object")})
	state, err := os.ReadFile(l.StateFile())
	require.NoError(t, err)
	assert.NotContains(t, string(state), "hunter2")

	require.NoError(t, os.Rename(filepath.Join(l.dir, "a.yaml"), filepath.Join(l.dir, "z.yaml")))
	l.preview("--expect-no-changes")

	proxy := l.throughProxy()
	l.file("bad.yaml", manifest(configMap("fine", ""), "metadata: {name: kindless}"))
	l.args["files"] = []any{l.dir, filepath.Join(l.dir, "*.json")}
	assert.Regexp(t, `(?s)bad.yaml: line 6: the object "kindless" lacks.*files\[1\]: .* matches no file`, l.upFails())
	assert.Zero(t, proxy.Writes.Load())
	l.destroy()
	assert.Empty(t, l.names("Deployment", "ConfigMap", "Secret", "Widget", "Job"))
}

func TestManifestsAreUpgradedRepairedAndRolledBackLikeAChart(t *testing.T) {
	l := newManifestsLab(t)
	delete(l.args, "files")
	l.args["kustomize"], l.args["rollbackOnFailure"], l.args["stuckSeconds"], l.args["drift"] = l.dir, true, 2, "repair"
	l.file("all.yaml", manifest(deployment("web").container("envFrom: [{ configMapRef: { name: settings } }]"), job("migrate").hook("pre-upgrade").image("tool")))
	overlay := func(tag string) {
		l.file("kustomization.yaml",
			fmt.Sprintf("resources: [all.yaml]\nimages: [{name: app, newTag: %q}]\nconfigMapGenerator: [{name: settings, literals: [key=%[1]s]}]", tag))
	}
	overlay("1")
	l.up()
	overlay("2")
	assert.Contains(t, l.previewAndUp(), "Upgrading: the manifests changed")
	assert.Equal(t, []string{"migrate"}, l.creations("Job"))
	settings := l.names("ConfigMap")
	require.Len(t, settings, 1)

	l.hotfix("Deployment/web")
	l.up()
	assert.Equal(t, "app:2", l.image("Deployment/web"))

	overlay("missing")
	assert.Contains(t, l.upFails(), "rolled back")
	assert.Equal(t, []any{"app:2", settings}, []any{l.image("Deployment/web"), l.names("ConfigMap")})
}

func TestPulumisOwnYAMLResourcesGiveWayWithNothingRecreated(t *testing.T) {
	for _, kind := range []string{"yaml/v2:ConfigGroup", "yaml/v2:ConfigFile", "kustomize/v2:Directory"} {
		t.Run(filepath.Base(kind), func(t *testing.T) {
			l := newManifestsLab(t).onCLI()
			file, ours := filepath.Join(l.dir, "all.yaml"), l.with(Args{})
			documents := []any{
				l.widgetCRD(), l.widget("one"), deployment("web"), service("web"), claim("data", "ReadWriteOnce"), secret("password", "x"),
				job("once"), serviceAccount("hook").hook("pre-install"), configMap("kept", "x").keep(),
			}
			l.file("all.yaml", manifest(documents...))
			if ours["files"] = []any{file}; strings.HasSuffix(kind, "Directory") {
				l.file("kustomization.yaml", "resources: [all.yaml]")
				ours["files"], ours["kustomize"] = nil, l.dir
			}
			l.chartType, l.args = "kubernetes:"+kind,
				map[string]Args{"Group": {"files": []any{file}}, "gFile": {"file": file}, "ctory": {"directory": l.dir}}[kind[len(kind)-5:]]
			l.Program = func(ctx *pulumi.Context) error {
				return l.declare(ctx, kubeProvider(ctx, "k8s", Args{"namespace": l.ns}))
			}
			l.args["skipAwait"] = true
			l.up("-p", "8")
			l.when("Job/once ready")
			l.awaitReady("Deployment/web")
			kinds := []string{"Deployment", "Service", "Secret", "ConfigMap", "PersistentVolumeClaim", "Pod", "Job", "Widget", "ServiceAccount"}
			before := l.uids(kinds...)

			l.chartType, l.args = stack.Manifests, ours
			delete(l.args, "compact")
			l.file("all.yaml", manifest(documents[:len(documents)-1]...))
			assert.NotRegexp(t, `to (delete|replace)|hooks to run|to roll`, l.preview())
			l.up()
			l.up()
			assert.Equal(t, before, l.uids(kinds...))
			l.preview("--expect-no-changes")

			documents[2] = deployment("web").image("app:2")
			l.file("all.yaml", manifest(documents[:len(documents)-1]...))
			l.previewAndUp()
			assert.Equal(t, "app:2", l.image("Deployment/web"))
		})
	}
}

func TestManifestsAdoptWhatKubectlApplied(t *testing.T) {
	l := newManifestsLab(t)
	l.create(configMap("settings", "old"))
	l.patchAs("kubectl-client-side-apply", "ConfigMap/settings", `{"data": {"key": "applied", "dropped": "later"}}`)
	uid := l.live("ConfigMap/settings").GetUID()
	l.file("all.yaml", manifest(configMap("settings", "new")))
	assert.Contains(t, l.upFails(), "set `adopt: true` to take it over")
	l.args["adopt"] = true
	l.previewAndUp()
	live := l.live("ConfigMap/settings")
	assert.Equal(t, []any{uid, map[string]any{"key": "new"}}, []any{live.GetUID(), live.Object["data"]})
}
