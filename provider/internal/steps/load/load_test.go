package load_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

const withToken = "ConfigMap conf {data: {token: '{{ randAlphaNum 12 }}', colour: '{{ .Values.colour }}', at: '{{ .Release.Revision }} {{ " +
	".Release.IsUpgrade }}'}}"

func data(s *runtest.Stack) object.Fields {
	return s.Preview().Facts.Loaded.Result.Objects[0].Body.Map("data")
}

func TestTheStoredRenderServesUntilAnInputChanges(t *testing.T) {
	s := runtest.New(t, withToken)
	s.Up()
	installed := s.Cluster.Get(runtest.ID("ConfigMap conf")).Map("data")
	assert.Equal(t, installed, data(s))
	assert.Equal(t, "1 false", installed["at"])

	s.In.Values["colour"] = "red"
	assert.Equal(t, "Upgrading: values changed", s.Preview().Facts.Decision.Headline())
	assert.Equal(t, "2 true", data(s)["at"])
	assert.NotEqual(t, installed["token"], data(s)["token"])
	assert.Equal(t, installed, s.Preview().Facts.Loaded.Previous[runtest.ID("ConfigMap conf")].Body.Map("data"))
}

func TestAnInstallKeepsTheGeneratedValuesOfARetainedObject(t *testing.T) {
	s := runtest.New(t, withToken)
	retained := objecttest.Body("ConfigMap conf {metadata: {annotations: {helm.sh/resource-policy: keep}}, data: {token: live}}")
	retained.SetOwner(object.Owner{Namespace: "ns", Name: "app"})
	s.Cluster.Put(retained)
	assert.Equal(t, "live", data(s)["token"])
}

func TestAGuessLeavesUnknownWhatAnUnknownReaches(t *testing.T) {
	s := runtest.New(t, withToken)
	s.In.Unknown, s.In.Values["colour"] = []string{"values"}, object.Unknown
	assert.Equal(t, object.Fields{"token": object.Unknown, "colour": object.Unknown, "at": "1 false"}, data(s))
}

func TestOnlyTheVersionTheValuesAndTheRenderMakeAnUpgrade(t *testing.T) {
	write := func(name, content string) func(release) {
		return func(r release) {
			path := filepath.Join(r.In.Chart, name)
			require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
			require.NoError(r.t, os.WriteFile(path, []byte(content), 0o600))
		}
	}
	patch := func(kind string) func(release) {
		return func(r release) {
			r.In.Rules = []plan.Rule{{Match: plan.Match{Kind: kind}, Patch: json.RawMessage(`{"metadata": {"labels": {"a": "b"}}}`)}}
		}
	}
	for name, c := range map[string]struct {
		change func(release)
		reason string
	}{
		"a README":                 {write("README.md", "new"), ""},
		"a folder of Git's":        {write(".git/HEAD", "new"), ""},
		"a comment":                {write("templates/note.yaml", "# new"), ""},
		"a default that is idle":   {write("values.yaml", "idle: 1"), ""},
		"kubeVersion":              {func(r release) { r.In.KubeVersion = "1.30.0" }, ""},
		"a mirror of no image":     {func(r release) { r.In.ImageRegistries = map[string]string{"quay.io": "mirror.example.com"} }, ""},
		"a file that is read":      {write("read.txt", "new"), "the chart changed"},
		"a branch for upgrades":    {write("templates/new.yaml", "{{ if .Release.IsUpgrade }}\n"+configMap("new", "a", "1")+"{{ end }}"), "the chart changed"},
		"the notes":                {write("templates/NOTES.txt", "new"), "the chart changed"},
		"a CRD":                    {write("crds/widget.yaml", widgetCRD), "the chart changed"},
		"the version":              {write("Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.1}"), "the chart changed"},
		"a value that is not read": {func(r release) { r.In.Values["idle"] = true }, "values changed"},
		"a patch of an object":     {patch("ConfigMap"), "patches changed"},
		"a patch of a hook":        {patch("Secret"), "patches changed"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, password, asHook("pre-install,pre-upgrade", secret("db", "pw", "$pw")),
				configMap("c", "file", `.Files.Get "read.txt"`, "time", "now.UnixNano", "random", "uuidv4", "revision", ".Release.Revision"))
			r.Up()
			c.change(r)
			if headline := r.Preview().Facts.Decision.Headline(); c.reason == "" {
				assert.Empty(t, headline)
			} else {
				assert.Equal(t, "Upgrading: "+c.reason, headline)
			}
		})
	}
}

func TestAfterAnIdleChangeToTheChart(t *testing.T) {
	t.Run("a change in the cluster is still no upgrade", func(t *testing.T) {
		r := newRelease(t, password, secret("db", "pw", "$pw"), configMap("c", "upgrade", ".Release.IsUpgrade"))
		r.Up()
		require.NoError(t, os.WriteFile(filepath.Join(r.In.Chart, "README.md"), []byte("new"), 0o600))
		r.set("Secret db pw", "set-by-hand-0123")
		assert.Empty(t, r.Preview().Facts.Decision.Headline())
	})
	t.Run("an upgrade for another reason stores that chart as its own", func(t *testing.T) {
		r := newRelease(t, configMap("c", "key", `"a"`))
		r.Up()
		r.file("note.yaml", "# new")
		r.postRender("s/key/other/")
		r.Up()
		require.NoError(t, os.WriteFile(filepath.Join(r.In.Chart, "README.md"), []byte("new"), 0o600))
		r.In.UpgradeTrigger = "now"
		assert.Equal(t, "Upgrading: the chart and upgradeTrigger changed", r.Preview().Facts.Decision.Headline())
		require.NoError(t, os.Remove(filepath.Join(r.In.Chart, "README.md")))
		assert.Equal(t, "Upgrading: upgradeTrigger changed", r.Preview().Facts.Decision.Headline())
	})
	t.Run("strictValues goes by that chart", func(t *testing.T) {
		r := newRelease(t, configMap("c", "key", ".Values.colour"))
		r.In.StrictValues = true
		r.up("colour: red")
		r.chart(configMap("c", "key", `"red"`))
		r.refuses("colour: red", "colour has no effect")
	})
}

const widgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true, storage: true}]}}`

func TestEachRunUnderRollbackToSaysWhatItHoldsBack(t *testing.T) {
	r := newRelease(t, configMap("c", "key", ".Values.image.tag"))
	r.up("{image: {tag: one}, same: 1}")
	r.up("{image: {tag: two}, same: 1}")
	r.goBackTo(1)
	assert.Contains(t, r.Messages.String(), "rollbackTo holds the release at what revision 1 ran")
	assert.Contains(t, r.Messages.String(), "rollbackTo holds back the program's values at image.tag. To deploy that")

	r.up("{image: {tag: one}, same: 1}")
	assert.Contains(t, r.Messages.String(), "rollbackTo holds the release")
	assert.NotContains(t, r.Messages.String(), "holds back")
	r.chart(configMap("c", "other", ".Values.image.tag"))
	r.Up()
	assert.Contains(t, r.Messages.String(), "rollbackTo holds back the program's changes to the chart.")

	r.In.RollbackTo = 0
	assert.Equal(t, "Upgrading: rollbackTo was taken out", r.Preview().Facts.Decision.Headline())
}

func TestAPostRendererRunsOneAtATimeOnHelmsText(t *testing.T) {
	folder := t.TempDir()
	// It fails if another run has its folder, and edits a comment, which only the text as it was rendered has.
	script := `mkdir "$0/lock" && sed 's/old  # mark/new/' && sleep 0.05 && rmdir "$0/lock"`
	for _, name := range []string{"a", "b", "c"} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, password, secret("db", "pw", "$pw"), "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  key: old  # mark")
			r.In.PostRenderer = &render.PostRenderer{Command: "sh", Args: []string{"-c", script, folder}}
			r.Up()
			assert.Equal(t, "new", r.get("ConfigMap c key"))
		})
	}
}

func TestAHookAndAnObjectOfOneNameAreQuietWithASecretInOne(t *testing.T) {
	r := newRelease(t, password, secret("db", "pw", "$pw"), configMap("c", "key", "$pw"), asHook("pre-upgrade", configMap("c", "key", `"plain"`)))
	r.Up()
	assert.Empty(t, r.Preview().Facts.Decision.Headline())
}

func TestHelm4sAddedFunctionsWork(t *testing.T) {
	r := newRelease(t, configMap("c", "key", `mustToYaml (dict "a" 1)`))
	r.Up()
	assert.Equal(t, "a: 1", r.get("ConfigMap c key"))
}
