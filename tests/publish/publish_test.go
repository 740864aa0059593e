// Package publish runs .ci/publish with the real gh, git, npm and uv, against stand-ins on loopback.
package publish

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	chartwave "github.com/chartwave/pulumi-chartwave"
	"github.com/chartwave/pulumi-chartwave/tests/manual"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

var (
	version    = chartwave.Version()
	tag        = "v" + version
	npmArchive = "chartwave-pulumi-" + version + ".tgz"
	wheel      = "pulumi_chartwave-" + version + "-py3-none-any.whl"
	plugin     = "pulumi-resource-chartwave-" + tag + "-linux-amd64.tar.gz"
)

// checkout is a tagged clone with its packages built. Its origin is a folder beside it.
type checkout struct {
	*registries
	t    *testing.T
	home string
}

func newCheckout(t *testing.T) *checkout {
	t.Parallel()
	c := &checkout{registries: newRegistries(t), t: t, home: t.TempDir()}
	for _, name := range []string{npmArchive, wheel} {
		require.FileExists(t, filepath.Join(tools.Root(), "dist", name), "run `make npm wheel`")
	}
	c.must(c.run(workflow, fmt.Sprintf(`
		git init --quiet --bare origin && git clone --quiet origin clone && cd clone && mkdir .ci dist
		for file in .ci/publish Makefile schema.json CHANGELOG.md dist/%s dist/%s; do cp "$ROOT/$file" "$file"; done
		echo plugin >dist/%s
		git -c user.name=test -c user.email=test@example.com commit --quiet --allow-empty --message release`, npmArchive, wheel, plugin)))
	return c
}

// run gives a script none of the user's settings or credentials. The stand-in is its proxy too, so nothing leaves the machine.
func (c *checkout) run(npmToken, script string) (string, error) {
	npmrc := fmt.Appendf(nil, "%s/npm/:_authToken=%s\n", strings.TrimPrefix(c.url, "http:"), npmToken)
	require.NoError(c.t, os.WriteFile(filepath.Join(c.home, ".npmrc"), npmrc, 0o600))
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = c.home, []string{
		"ROOT=" + tools.Root(), "HOME=" + c.home, "TMPDIR=" + c.home, "PATH=" + tools.Bin() + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HTTP_PROXY=" + c.url, "HTTPS_PROXY=" + c.url, "NO_PROXY=127.0.0.1", "DO_NOT_TRACK=1",
		"GH_HOST=github.localhost", "GH_REPO=chartwave/pulumi-chartwave", "GH_TOKEN=workflow", "GH_NO_UPDATE_NOTIFIER=1",
		"npm_config_registry=" + c.url + "/npm/", "npm_config_update_notifier=false", "UV_PUBLISH_URL=" + c.url + "/pypi/", "UV_PUBLISH_TOKEN=workflow",
	}
	output, err := command.CombinedOutput()
	return string(output), err
}

func (c *checkout) must(output string, err error) string {
	c.t.Helper()
	require.NoError(c.t, err, output)
	return output
}

func (c *checkout) publish() (string, error) { return c.run(workflow, "clone/.ci/publish "+tag) }

func (c *checkout) mustFail(output string, err error) string {
	c.t.Helper()
	require.Error(c.t, err, output)
	return output
}

// rebuild changes the bytes of each package, as another build does.
func (c *checkout) rebuild() {
	c.must(c.run(workflow, `for file in clone/dist/*; do echo rebuilt >>"$file"; done`))
}

func (c *checkout) assertPublished() {
	c.t.Helper()
	require.Len(c.t, c.releases, 1)
	files := c.releases[0].files
	assert.False(c.t, c.releases[0].draft)
	assert.ElementsMatch(c.t, []string{npmArchive, wheel, plugin}, slices.Collect(maps.Keys(files)))
	assert.Equal(c.t, files[npmArchive], c.npm[version])
	assert.Equal(c.t, map[string][]byte{wheel: files[wheel]}, c.pypi)
	assert.Equal(c.t, c.must(c.run(workflow, "git -C clone rev-parse HEAD")), c.must(c.run(workflow, "git -C origin rev-parse sdk/"+tag)))
}

func TestTheFirstRelease(t *testing.T) {
	c := newCheckout(t)
	assert.Contains(t, c.mustFail(c.publish()), `npm does not list @chartwave/pulumi, so nothing was published`)
	assert.Zero(t, c.changes)

	commands := manual.Read(t, "docs/architecture.md").Code("sh")
	c.must(c.run(maintainer, commands[slices.IndexFunc(commands, func(text string) bool { return strings.Contains(text, "npm publish") })]))
	c.must(c.publish())
	c.assertPublished()

	changes := c.changes
	c.rebuild()
	c.must(c.publish())
	assert.Equal(t, changes, c.changes, "a second run changes nothing")
}

func TestATagOfAnotherVersionPublishesNothing(t *testing.T) {
	c := newCheckout(t)
	assert.Contains(t, c.mustFail(c.run(workflow, "clone/.ci/publish v99.0.0")), "schema.json has the version "+version)
	assert.Zero(t, c.changes)
}

func TestASecondRunFinishesAFailedOne(t *testing.T) {
	for name, failure := range map[string]struct {
		refused []string
		// released says that the plugin is out after the first run, and with it each SDK that is not refused.
		released bool
	}{
		"GitHub does not list the releases":     {refused: []string{"GET " + repository}},
		"GitHub leaves a draft with some files": {refused: []string{"PATCH " + repository, "DELETE " + repository}},
		"npm":                                   {refused: []string{"PUT /npm"}, released: true},
		"PyPI":                                  {refused: []string{"POST /pypi"}, released: true},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t)
			c.npm["0.0.0"] = []byte("placeholder")
			c.refuse(failure.refused...)
			output := c.mustFail(c.publish())
			assert.Equal(t, failure.released && name != "npm", c.npm[version] != nil, output)
			assert.Equal(t, failure.released && name != "PyPI", c.pypi[wheel] != nil, output)

			if c.refuse(); failure.released {
				assert.Contains(t, output, "Not published for: "+name+".")
				c.rebuild()
			}
			c.must(c.publish())
			c.assertPublished()
		})
	}
}
