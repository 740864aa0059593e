//go:build charts

package charts

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/manual"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// This file does what the README and docs/getting-started.md say, outside the checkout. Only the repository's address
// and the namespace are changed.

const (
	podinfoRepository = "https://stefanprodan.github.io/podinfo"
	platform          = runtime.GOOS + "-" + runtime.GOARCH
)

// outside is what a new user has at hand.
type outside struct {
	cluster          *cluster.Cluster
	dist, repository string
}

// newOutside builds the packages, and serves podinfo.
func newOutside(t *testing.T) outside {
	dir := t.TempDir()
	o := outside{cluster: sharedCluster(t), dist: filepath.Join(dir, "dist")}
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(dir, "repository"))))
	t.Cleanup(server.Close)
	o.repository = server.URL
	_, err := stack.Shell(dir, []string{"ROOT=" + tools.Root(), "CHART=" + filepath.Join(folder, "podinfo.tgz")}, "sh", "-ec", `
		make -C "$ROOT" dist PLATFORMS=`+platform+` DIST="$PWD/dist"
		mkdir repository && cp "$CHART" repository/ && "$ROOT/.tools/bin/helm" repo index repository`)
	require.NoError(t, err)
	return o
}

type user struct {
	*public
	outside
}

func (o outside) newUser(t *testing.T, namespace string, files map[string]string) user {
	u := user{&public{t: t, cluster: o.cluster, ns: namespace}, o}
	dir, home := t.TempDir(), t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(u.localize(content)), 0o600))
	}
	var err error
	u.Stack, err = stack.NewForUser(home, dir, o.cluster.Kubeconfig)
	require.NoError(t, err)
	u.Env = append(u.Env, "DIST="+o.dist, "GOPROXY="+os.Getenv("GOPROXY"))
	t.Cleanup(u.DownloadPluginsFrom(o.dist))
	return u
}

func (u user) localize(text string) string {
	text = regexp.MustCompile(`(?i)(namespace(:? +|=)(pulumi.String\()?"?)podinfo`).ReplaceAllString(text, "${1}"+u.ns)
	return strings.ReplaceAll(text, podinfoRepository, u.repository)
}

// A project is what `pulumi new` makes, with the README's program in it.
var projects = []struct {
	language, file string
	others         map[string]string
	prepare        func(*stack.Stack) error
}{
	{"YAML", "Pulumi.yaml", map[string]string{}, nil},
	{"TypeScript", "index.ts", map[string]string{
		"Pulumi.yaml":  "{name: podinfo, runtime: nodejs}",
		"package.json": `{"name": "podinfo", "main": "index.ts", "dependencies": {"@pulumi/pulumi": "3.246.0", "@types/node": "^20.0.0", "typescript": "^5.9.0"}}`,
	}, (*stack.Stack).PinNodeModules},
	{"Python", "__main__.py", map[string]string{"Pulumi.yaml": "{name: podinfo, runtime: {name: python, options: {virtualenv: venv}}}"}, (*stack.Stack).MakeVenv},
	{"Go", "main.go", map[string]string{
		"Pulumi.yaml": "{name: podinfo, runtime: go}", "go.mod": "module podinfo\n\ngo 1.26\n\nrequire github.com/pulumi/pulumi/sdk/v3 v3.281.0\n",
	}, nil},
}

func TestANewUserFollowsTheManual(t *testing.T) {
	t.Parallel()
	o, readme := newOutside(t), manual.Read(t, "README.md")
	for _, project := range projects {
		t.Run(project.language, func(t *testing.T) {
			programs := readme.Code(strings.ToLower(project.language))
			project.others[project.file] = programs[len(programs)-1]
			u := o.newUser(t, strings.ToLower(project.language), project.others)
			if project.prepare != nil {
				require.NoError(t, project.prepare(u.Stack))
			}
			for _, row := range readme.Rows() {
				if strings.HasPrefix(strings.TrimSpace(row[0]), project.language) {
					u.must(u.Sh(manual.Quoted(row[2])[0]))
				}
			}
			u.installsPodinfo()
		})
	}
	t.Run("getting started", func(t *testing.T) {
		page := manual.Read(t, "docs/getting-started.md")
		o.newUser(t, "podinfo", map[string]string{"Pulumi.yaml": page.Code("yaml")[0]}).walksThrough(page)
	})
}

func (u user) installsPodinfo() {
	assert.NotContains(u.t, u.must(u.Run("up", "--skip-preview")), "pulumi-resource-chartwave from $PATH")
	assert.Equal(u.t, "1\n", u.must(u.Run("stack", "output", "revision")))
	live, err := u.public.cluster.Typed.AppsV1().Deployments(u.ns).Get(u.t.Context(), "podinfo", metav1.GetOptions{})
	require.NoError(u.t, err)
	assert.EqualValues(u.t, 2, live.Status.ReadyReplicas)
	requests := live.Spec.Template.Spec.Containers[0].Resources.Requests
	assert.True(u.t, requests.Cpu().IsZero() && !requests.Memory().IsZero(), "unsetValues removes one default of %v", requests)
}

// walksThrough runs the page's commands. What it shows as their output must be there word for word, but for its numbers.
func (u user) walksThrough(page manual.Page) {
	u.must(u.Run("stack", "rm"))
	var output string
	for _, block := range page.Blocks() {
		switch block.Language {
		case "sh":
			output = u.must(u.Sh(strings.ReplaceAll(block.Text, "helm ", tools.Bin()+"/helm ")))
		case "text":
			for _, word := range regexp.MustCompile(`[A-Za-z][A-Za-z:/.]{2,}`).FindAllString(block.Text, -1) {
				assert.Contains(u.t, output, word)
			}
		}
	}
	assert.Empty(u.t, u.list("deployments.v1.apps"))
}
