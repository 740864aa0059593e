package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	chartwave "github.com/chartwave/pulumi-chartwave"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// exampleLab copies an example out of the checkout, into the lab's namespace. Pulumi has to download the plugin.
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
	t.Cleanup(l.DownloadPluginsFrom(filepath.Join(outside, "dist")))
	if program == "Pulumi.yaml" {
		l.must(l.Run("package", "add", "chartwave@"+chartwave.Version(), "--server", "github://api.github.com/chartwave/pulumi-chartwave"))
	}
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

	// A chart that is refused registers no child. Only the program's own failure keeps the engine from deleting them.
	before := l.uids("Deployment", "Service")
	l.patch("Deployment/storefront", `{"spec": {"paused": true}}`)
	assert.Contains(l.t, l.upFails("--continue-on-error", "--config", "tag=1.29"), "kubectl rollout resume")
	assert.Equal(l.t, before, l.uids("Deployment", "Service"))
	l.patch("Deployment/storefront", `{"spec": {"paused": false}}`)
}

func TestTheExamplesRunOutsideTheCheckoutFromWhatIsShipped(t *testing.T) {
	t.Parallel()
	outside, version, platform := t.TempDir(), chartwave.Version(), runtime.GOOS+"-"+runtime.GOARCH
	dist := filepath.Join(outside, "dist")
	_, err := stack.Shell(tools.Root(), nil, "make", "dist", "PLATFORMS="+platform, "DIST="+dist)
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(filepath.Join(outside, "examples", "charts"), os.DirFS(filepath.Join(tools.Root(), "examples", "charts"))))
	output, err := stack.Shell(outside, nil, "sh", "-ec",
		"(cd dist && shasum -c *_checksums.txt); tar -xzf dist/chartwave-v"+version+"-"+platform+".tar.gz; ./chartwave --version")
	require.NoError(t, err)
	assert.Contains(t, output, version)

	t.Run("TypeScript", func(t *testing.T) {
		l := exampleLab(t, outside, "typescript", "index.ts")
		require.NoError(t, l.PinNodeModules())
		l.must(l.Sh("npm install --ignore-scripts ../../dist/chartwave-pulumi-*.tgz"))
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
	l.must(l.Sh("venv/bin/pip install --find-links ../../dist -r requirements.txt"))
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
	assert.Equal(l.t, []string{"Secret/chartwave.shop.generated"}, l.names("Deployment", "StatefulSet", "Secret"), "the database's claim stays")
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
	assert.Equal(l.t, []string{"Secret/chartwave.shop.generated", "Secret/payments"}, l.names("Deployment", "Secret", "Queue"))
}

// A new version of the plugin is another default provider to the engine.
func TestANewVersionOfThePluginChangesNothing(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.onCLI().chart(deployment("web"), secret("login", "{{ randAlphaNum 16 }}"), job("hook").hook("pre-install,pre-upgrade,pre-delete"))
		l.options = []pulumi.ResourceOption{pulumi.Version("0.1.0")}
		l.up()
		before, password := l.uids("Pod", "Job", "Deployment", "Secret"), l.data("Secret/login")
		l.options = []pulumi.ResourceOption{pulumi.Version(chartwave.Version()), pulumi.PluginDownloadURL("http://127.0.0.1:1")}
		assert.NotRegexp(t, `to (replace|delete)`, l.previewAndUp())
		assert.Equal(t, before, l.uids("Pod", "Job", "Deployment", "Secret"))
		assert.Equal(t, password, l.data("Secret/login"))
		l.destroy()
		assert.Equal(t, []string{"hook", "hook"}, l.creations("Job"))
	}})
}

func TestAChartThroughTheAutomationAPI(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web").versioned())
	l.args["chart"] = "file://" + l.dir
	env := map[string]string{}
	for _, entry := range l.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	cli, err := auto.NewPulumiCommand(&auto.PulumiCommandOptions{Root: filepath.Dir(tools.Bin())})
	require.NoError(t, err)
	driven, err := auto.UpsertStackInlineSource(t.Context(), "dev", "driven", l.Program, auto.Pulumi(cli), auto.EnvVars(env), auto.WorkDir(t.TempDir()))
	require.NoError(t, err)
	for revision := 1; revision <= 2; revision++ {
		l.args["values"] = Args{"version": revision}
		result, err := driven.Up(t.Context())
		require.NoError(t, err)
		assert.EqualValues(t, revision, result.Outputs["chart"].Value.(Args)["revision"])
	}
	assert.Equal(t, "app:2", l.image("Deployment/web"))
	_, err = driven.Destroy(t.Context())
	require.NoError(t, err)
	assert.Empty(t, l.names("Deployment", "Secret"))
}

func TestAChartMovesToAnotherStack(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.onCLI().chart(deployment("web").versioned(), secret("login", "{{ randAlphaNum 16 }}"), job("hook").hook("pre-install,pre-upgrade,pre-delete"))
		// The invariants know the stack dev only.
		old := *l.Stack
		old.Observe = nil
		l.must(old.Run("stack", "init", "old", "--no-select"))
		l.must(old.Run("up", "--skip-preview", "--stack", "old"))
		before, password := l.uids("Pod", "Job", "Deployment", "Secret"), l.data("Secret/login")
		l.must(old.Run("state", "move", "--source", "old", "--dest", "dev", "--yes", "urn:pulumi:old::test::chartwave:index:Chart::app"))
		l.must(old.Run("destroy", "--stack", "old"))
		assert.NotRegexp(t, `to (replace|delete)`, l.previewAndUp())
		assert.Equal(t, before, l.uids("Pod", "Job", "Deployment", "Secret"))

		l.args["values"] = Args{"version": 2}
		l.up()
		assert.Equal(t, []any{"app:2", password}, []any{l.image("Deployment/web"), l.data("Secret/login")})
		l.destroy()
		assert.Empty(t, l.names("Deployment", "Secret"))
	}})
}
