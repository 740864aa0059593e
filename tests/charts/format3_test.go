//go:build charts

package charts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// format3 is the last commit whose plugin stored no draws.
const format3 = "dc22d7a"

// buildPluginOf builds a commit's plugin with today's dependencies, and gives its folder. It needs the repository's history.
func buildPluginOf(t *testing.T, commit string) string {
	dir := filepath.Join(tools.Root(), ".tools", "plugin-"+commit)
	require.NoError(t, os.MkdirAll(dir, 0o755))
	output, err := stack.Shell(dir, nil, "sh", "-ec",
		`git -C "$1" archive -o "$PWD/source.tar" "$2"; tar -xf source.tar; cp "$1/go.mod" "$1/go.sum" .; go build -o bin/ ./provider/cmd/pulumi-resource-chartwave`,
		"build", tools.Root(), commit)
	require.NoError(t, err, output)
	return filepath.Join(dir, "bin")
}

func TestReleasesOfFormat3KeepWhatTheyHaveGenerated(t *testing.T) {
	t.Parallel()
	earlier := buildPluginOf(t, format3)
	for _, name := range []string{"bitnami-redis", "bitnami-wordpress", "harbor", "kube-prometheus-stack", "opentelemetry-kube-stack"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPublic(t, startCluster(t), name)
			p.args["createNamespace"] = true
			env, observe := p.Env, p.Observe
			p.Env, p.Observe = append(slices.Clip(env), "PATH="+strings.Join([]string{earlier, tools.Bin(), os.Getenv("PATH")}, string(os.PathListSeparator))), nil
			p.must(p.Run("up", "--skip-preview", "-p", "16"))
			before := p.secretsAndPods()
			require.False(t, p.hasMemory(), "the earlier plugin has not run")

			p.Env, p.Observe = env, observe
			assert.NotContains(t, p.must(p.Run("up", "--skip-preview", "-p", "16")), "Upgrading")
			assert.Equal(t, before, p.secretsAndPods())

			p.args["upgradeTrigger"] = 1
			assert.Contains(t, p.must(p.Run("up", "--skip-preview", "-p", "16")), "Upgrading")
			assert.Equal(t, before, p.secretsAndPods())
			assert.True(t, p.hasMemory())
		})
	}
}

// secretsAndPods has the data of the chart's Secrets, and the UIDs of its pods.
func (p *public) secretsAndPods() map[string]any {
	found := map[string]any{}
	for _, secret := range p.list("secrets.v1.") {
		if name := secret.GetName(); !strings.HasPrefix(name, "sh.helm.") && !strings.HasPrefix(name, "chartwave.") {
			found["Secret/"+name] = secret.Object["data"]
		}
	}
	for _, pod := range p.list("pods.v1.") {
		if owner := metav1.GetControllerOf(&pod); owner != nil && owner.Kind != "Job" {
			found["Pod/"+pod.GetName()] = pod.GetUID()
		}
	}
	return found
}

func (p *public) hasMemory() bool {
	return slices.ContainsFunc(p.list("secrets.v1."), func(secret unstructured.Unstructured) bool { return strings.HasSuffix(secret.GetName(), ".generated") })
}
