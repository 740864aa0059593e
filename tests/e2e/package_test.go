package e2e

import (
	"os"
	"os/exec"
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

func shell(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "MAKEFLAGS=")
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s: %s", args, output)
	return string(output)
}

// exampleLab copies an example out of the checkout, into the lab's namespace. The plugin is not on its PATH.
func exampleLab(t *testing.T, outside, language, program string) *lab {
	l := newLab(t)
	dir := filepath.Join(outside, "examples", language)
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(tools.Root(), "examples", language))))
	source, err := os.ReadFile(filepath.Join(dir, program))
	require.NoError(t, err)
	write(t, filepath.Join(dir, program), regexp.MustCompile(`(?i)(namespace: +(pulumi.String\()?"?)shop`).ReplaceAllString(string(source), "${1}"+l.ns))

	l.Stack, err = stack.New(t.TempDir(), dir, shared.Kubeconfig)
	require.NoError(t, err)
	bin := t.TempDir()
	links, _ := filepath.Glob(filepath.Join(tools.Bin(), "pulumi*"))
	for _, link := range links {
		if !strings.HasSuffix(link, "chartwave") {
			require.NoError(t, os.Symlink(link, filepath.Join(bin, filepath.Base(link))))
		}
	}
	l.Env = append(l.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "CGO_ENABLED=0")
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
	outputs := l.resource("Stack", "").Outputs
	assert.Equal(l.t, "True", outputs["current"])
	assert.Contains(l.t, outputs["notes"], "revision 2")
}

func TestTheExamplesRunOutsideTheCheckoutFromWhatIsShipped(t *testing.T) {
	t.Parallel()
	outside, version, platform := t.TempDir(), chartwave.Version(), runtime.GOOS+"-"+runtime.GOARCH
	dist := filepath.Join(outside, "dist")
	shell(t, tools.Root(), "make", "dist", "PLATFORMS="+platform, "DIST="+dist)
	require.NoError(t, os.CopyFS(filepath.Join(outside, "examples", "charts"), os.DirFS(filepath.Join(tools.Root(), "examples", "charts"))))
	shell(t, outside, "tar", "-xzf", filepath.Join(dist, "chartwave-v"+version+"-"+platform+".tar.gz"))
	assert.Contains(t, shell(t, outside, "./chartwave", "--version"), version)
	installPlugin := func(l *lab) {
		l.must(l.Run("plugin", "install", "resource", "chartwave", version, "--file", filepath.Join(dist, "pulumi-resource-chartwave-v"+version+"-"+platform+".tar.gz")))
	}

	t.Run("TypeScript", func(t *testing.T) {
		l := exampleLab(t, outside, "typescript", "index.ts")
		installPlugin(l)
		// The lock file pins the dependencies to those that make has already fetched, so that none is downloaded.
		lock, err := os.ReadFile(filepath.Join(tools.Root(), ".tools", "node", "package-lock.json"))
		require.NoError(t, err)
		write(t, filepath.Join(l.Dir, "package-lock.json"), string(lock))
		shell(t, l.Dir, "npm", "install", "--package-lock", "--offline", "--ignore-scripts", "--no-audit")
		l.runShop()
	})
	t.Run("Go", func(t *testing.T) {
		l := exampleLab(t, outside, "go", "main.go")
		installPlugin(l)
		shell(t, l.Dir, "go", "mod", "edit", "-replace", "github.com/chartwave/pulumi-chartwave/sdk="+filepath.Join(tools.Root(), "sdk"))
		l.runShop()
	})
	t.Run("YAML, after make install from a clone", func(t *testing.T) {
		l := exampleLab(t, outside, "yaml", "Pulumi.yaml")
		clone := filepath.Join(t.TempDir(), "clone")
		shell(t, outside, "git", "clone", "--quiet", "--depth", "1", "file://"+tools.Root(), clone)
		shell(t, clone, "make", "install", "PULUMI_HOME="+filepath.Join(l.Home, "pulumi"), "PREFIX="+l.Home)
		assert.Contains(t, shell(t, l.Dir, filepath.Join(l.Home, "bin", "chartwave"), "plan", "../charts/shop", "--rules", "../charts/shop.rules.yaml"), "Wave 2")
		l.runShop()
	})
}
