package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	chartwave "github.com/chartwave/pulumi-chartwave"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// exampleLab copies an example out of the checkout, into the lab's namespace. The plugin is not on its PATH.
func exampleLab(t *testing.T, outside, language, program string) *lab {
	l := newLab(t)
	dir := filepath.Join(outside, "examples", language)
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(tools.Root(), "examples", language))))
	source, err := os.ReadFile(filepath.Join(dir, program))
	require.NoError(t, err)
	write(t, filepath.Join(dir, program), regexp.MustCompile(`(?i)(namespace(: +|=)(pulumi.String\()?"?)shop`).ReplaceAllString(string(source), "${1}"+l.ns))
	l.Stack, err = stack.NewForUser(t.TempDir(), dir, shared.Kubeconfig)
	require.NoError(t, err)
	l.watch()
	archives, _ := filepath.Glob(filepath.Join(outside, "dist", "pulumi-resource-*"))
	l.must(l.Run("plugin", "install", "resource", "chartwave", chartwave.Version(), "--file", archives[0]))
	return l
}

// runShop installs an example and upgrades it.
func (l *lab) runShop() {
	assert.NotContains(l.t, l.up(), "pulumi-resource-chartwave from $PATH")
	l.inOrder("StatefulSet/database ready", "Deployment/cart created", "Deployment/cart ready", "Job/migrate created")
	l.up("-p", "8", "--config", "tag=1.28")
	assert.Equal(l.t, "nginx:1.28", l.image("Deployment/storefront"))
	assert.Equal(l.t, 2, l.mostAtOnce(rolling, "Deployment"))
	assert.Equal(l.t, []string{"migrate", "migrate"}, l.creations("Job"))
	assert.NotContains(l.t, l.podField("Deployment/cart", "containers"), "limits", "unsetValues removes the default")
	outputs := l.resource("Stack", "").Outputs
	assert.Equal(l.t, "True", outputs["current"])
	assert.Contains(l.t, outputs["notes"], "revision 2")
}

func TestTheExamplesRunOutsideTheCheckoutFromWhatIsShipped(t *testing.T) {
	t.Parallel()
	outside, version, platform := t.TempDir(), chartwave.Version(), runtime.GOOS+"-"+runtime.GOARCH
	dist := filepath.Join(outside, "dist")
	_, err := stack.Shell(tools.Root(), nil, "make", "dist", "PLATFORMS="+platform, "DIST="+dist)
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(filepath.Join(outside, "examples", "charts"), os.DirFS(filepath.Join(tools.Root(), "examples", "charts"))))
	output, err := stack.Shell(outside, nil, "sh", "-ec", "tar -xzf dist/chartwave-v"+version+"-"+platform+".tar.gz; ./chartwave --version")
	require.NoError(t, err)
	assert.Contains(t, output, version)

	t.Run("TypeScript", func(t *testing.T) {
		l := exampleLab(t, outside, "typescript", "index.ts")
		require.NoError(t, l.PinNodeModules())
		l.must(l.Sh("npm install --ignore-scripts"))
		l.runShop()
	})
	t.Run("Go", func(t *testing.T) {
		l := exampleLab(t, outside, "go", "main.go")
		l.must(l.Sh("tar -xzf ../../dist/chartwave-go-v" + version + ".tar.gz; go mod edit -replace github.com/chartwave/pulumi-chartwave/sdk=./chartwave-sdk"))
		l.runShop()
	})
	t.Run("YAML", func(t *testing.T) {
		l := exampleLab(t, outside, "yaml", "Pulumi.yaml")
		l.runShop()
		assert.Contains(t, l.podField("Deployment/cart", "containers"), "requests:map[memory:32Mi]")
	})
	t.Run("Python", func(t *testing.T) { exampleLab(t, outside, "python", "__main__.py").runShopInPython() })
	t.Run("platform", func(t *testing.T) { exampleLab(t, outside, "platform", "Pulumi.yaml").runPlatform() })
}

func (l *lab) runShopInPython() {
	require.NoError(l.t, l.MakeVenv())
	l.must(l.Sh("venv/bin/pip install -r requirements.txt"))
	l.must(l.Run("config", "set", "--secret", "apiKey", "hunter2-hunter2"))
	l.runShop()
	assert.Regexp(l.t, "value:hunter2-hunter2.*requests", l.podField("Deployment/cart", "containers"))
	assert.NotContains(l.t, l.must(l.Run("stack", "export")), "hunter2")

	program := filepath.Join(l.Dir, "__main__.py")
	source, err := os.ReadFile(program)
	require.NoError(l.t, err)
	write(l.t, program, strings.Replace(string(source), `values={`, `values={"resources": {"requests": None}, `, 1))
	l.up("-p", "8")
	assert.NotContains(l.t, l.podField("Deployment/cart", "containers"), "requests", "None removes the default")
	l.destroy()
	assert.Empty(l.t, l.names("Deployment", "StatefulSet", "Secret"))
}

func (l *lab) runPlatform() {
	up := l.startUp()
	l.awaitOutput(up, "waiting for external Secret "+l.ns+"/payments")
	l.eventually("the queues exist", func() bool { return l.get("Queue/orders") != nil && l.get("Queue/emails") != nil })
	l.create(secret("payments", "x"))
	l.must(up.Wait())
	l.inOrder("Deployment/queue-operator ready", "Secret/payments created", "Deployment/checkout created", "Deployment/checkout ready")
	assert.Contains(l.t, l.podField("Deployment/checkout", "containers"), "name:payments")
	l.preview("--expect-no-changes")
	l.destroy()
	assert.Equal(l.t, []string{"Secret/payments"}, l.names("Deployment", "Secret", "Queue"))
}
