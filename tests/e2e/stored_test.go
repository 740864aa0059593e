package e2e

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var recordFormat = flag.String("record-format", "", "write the fixture of this folder of testdata, which has only a chart so far")

// TestWhatEarlierVersionsStoredStillOpens loads each format's fixture, a stack's state and the objects of its
// cluster, the release record among them. A fixture is never written twice.
func TestWhatEarlierVersionsStoredStillOpens(t *testing.T) {
	folders, err := filepath.Glob("testdata/format-*")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		folder, err := filepath.Abs(folder)
		require.NoError(t, err)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			l := newLab(t)
			l.ns = filepath.Base(folder)
			values := Args{"version": 1, "token": pulumi.ToSecret("not-a-real-token")}
			l.args = Args{"chart": filepath.Join(folder, "chart"), "namespace": l.ns, "createNamespace": true, "values": values}
			if l.ns == *recordFormat {
				l.recordFixture(folder)
			} else {
				l.loadFixture(folder)
			}
			assert.Equal(t, []string{"1 deployed"}, l.revisions())
			l.preview("--expect-no-changes")

			assert.Contains(t, l.destroy("--target", l.urn("Uninstall", "")), "using [secret]", "the stored delete hook runs")
			values["version"] = 2
			l.up()
			assert.Equal(t, "app:2", l.image("Deployment/web"))
			assert.Equal(t, []string{"1 superseded", "2 deployed"}, l.revisions())
			l.destroy()
			assert.Empty(t, l.names("Secret", "ConfigMap", "Deployment"))
		})
	}
}

func (l *lab) loadFixture(folder string) {
	content, err := os.ReadFile(filepath.Join(folder, "cluster.json"))
	require.NoError(l.t, err)
	var objects []*unstructured.Unstructured
	require.NoError(l.t, json.Unmarshal(content, &objects))
	for _, o := range objects {
		_, err := l.api(o.GetKind()).Create(l.t.Context(), o, metav1.CreateOptions{})
		require.NoError(l.t, err)
		// A create makes its sender the owner of every field.
		owners, err := json.Marshal(o.GetManagedFields())
		require.NoError(l.t, err)
		l.patch(o.GetKind()+"/"+o.GetName(), `{"metadata": {"managedFields": `+string(owners)+`}}`)
	}
	l.must(l.Run("stack", "import", "--file", filepath.Join(folder, "state.json")))
}

func (l *lab) recordFixture(folder string) {
	require.NoFileExists(l.t, filepath.Join(folder, "state.json"))
	l.up()
	objects := []*unstructured.Unstructured{l.live("Namespace/" + l.ns), l.live("CustomResourceDefinition/relics." + l.ns + ".example.com")}
	for _, ref := range l.names("Secret", "ConfigMap", "Deployment") {
		objects = append(objects, l.live(ref))
	}
	for _, o := range objects {
		o.SetResourceVersion("")
		o.SetUID("")
	}
	content, err := json.MarshalIndent(objects, "", " ")
	require.NoError(l.t, err)
	require.NoError(l.t, os.WriteFile(filepath.Join(folder, "cluster.json"), content, 0o644))

	var state struct {
		Version    int                  `json:"version"`
		Deployment apitype.DeploymentV3 `json:"deployment"`
	}
	require.NoError(l.t, json.Unmarshal([]byte(l.must(l.Run("stack", "export", "--show-secrets"))), &state))
	for i := range state.Deployment.Resources {
		state.Deployment.Resources[i].SourcePosition, state.Deployment.Resources[i].StackTrace = "", nil
	}
	content, err = json.MarshalIndent(state, "", " ")
	require.NoError(l.t, err)
	require.NoError(l.t, os.WriteFile(filepath.Join(folder, "state.json"), content, 0o644))
}
