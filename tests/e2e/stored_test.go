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
			l := newLab(t).onCLI()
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
			l.args["rollbackTo"] = 1
			l.up()
			assert.Equal(t, "app:1", l.image("Deployment/web"))
			l.preview("--expect-no-changes")
			l.destroy()
			assert.Empty(t, l.names("Secret", "ConfigMap", "Deployment"))
		})
	}
}

// The fixture was recorded by the plugin of format 2, which sent its nulls, and a build of the Kubernetes provider 4.32.
func TestProviderStackOfAnEarlierVersionHeals(t *testing.T) {
	l := newChildLab(t).onCLI()
	folder, err := filepath.Abs("testdata/provider-4.32")
	require.NoError(t, err)
	l.ns = "format-2-nulls"
	l.args = Args{"chart": filepath.Join(folder, "chart"), "namespace": l.ns, "createNamespace": true, "values": Args{"port": 80}}
	if *recordFormat == filepath.Base(folder) {
		l.recordFixture(folder)
		return
	}
	l.loadFixture(folder)
	l.awaitReady("Deployment/web")
	for _, ref := range []string{"Secret/tokens", "Secret/braces"} {
		l.patchAs("operator", ref, `{"data": {"key": "dG9rZW4="}}`)
	}
	before, login := l.uids("Secret", "Service", "Pod"), l.live("Secret/login").Object["data"]

	l.previewAndUp()
	l.preview("--expect-no-changes")
	assert.Equal(t, login, l.live("Secret/login").Object["data"])
	assert.Nil(t, l.get("ConfigMap/migration"), "no hook ran")

	l.args["values"] = Args{"port": 8080}
	l.previewAndUp()
	l.preview("--expect-no-changes")
	assert.Equal(t, before, l.uids("Secret", "Service", "Pod"))
	assert.Equal(t, []string{"token", "token"}, []string{l.data("Secret/tokens"), l.data("Secret/braces")})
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
	l.up()
	l.saveFixture(folder)
}

func (l *lab) saveFixture(folder string) {
	require.NoFileExists(l.t, filepath.Join(folder, "state.json"))
	objects := []*unstructured.Unstructured{l.live("Namespace/" + l.ns)}
	for _, ref := range []string{"CustomResourceDefinition/relics." + l.group(), l.widgetCRDRef()} {
		if crd := l.get(ref); crd != nil {
			objects = append(objects, crd)
		}
	}
	for _, ref := range l.names("Secret", "ConfigMap", "Service", "Deployment", "PersistentVolumeClaim") {
		objects = append(objects, l.live(ref))
	}
	for _, o := range objects {
		o.SetResourceVersion("")
		o.SetUID("")
		// The volume that a claim is bound to is not a part of the fixture.
		unstructured.RemoveNestedField(o.Object, "spec", "volumeName")
		unstructured.RemoveNestedField(o.Object, "metadata", "annotations", "pv.kubernetes.io/bind-completed")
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
