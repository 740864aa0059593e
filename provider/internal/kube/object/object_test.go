package object_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func TestReadersTakeAnyShape(t *testing.T) {
	f := objecttest.Body("Widget w {spec: {count: 3, half: 2.0, text: a, list: [{a: 1}, b, 2], map: {k: v, count: 1}}}")
	assert.Equal(t, []int64{3, 2, 0}, []int64{f.Count("spec", "count"), f.Count("spec", "half"), f.Count("spec", "text")})
	assert.Equal(t, []string{"b"}, f.Strings("spec", "list"))
	assert.Len(t, f.List("spec", "list"), 1)
	assert.Equal(t, map[string]string{"k": "v"}, f.StringMap("spec", "map"))
	assert.Nil(t, f.Get("spec", "text", "below"))
	assert.Empty(t, object.Fields(nil).UID())
	assert.Equal(t, object.ID{Group: "example.com", Kind: "Widget", Namespace: "ns", Name: "w"}, f.ID())
}

func TestNothingIsWrittenBelowAnUnknown(t *testing.T) {
	f := object.Fields{"metadata": map[string]any{"annotations": object.Unknown}}
	f.Annotate("a", "b")
	assert.Equal(t, object.Unknown, f.Get("metadata", "annotations"))
	assert.True(t, object.HasUnknown(map[string]any(f)))
}

func TestAnnotationsAreParsedOrRefused(t *testing.T) {
	with := func(annotations string) object.Fields {
		return objecttest.Body("Pod p {metadata: {annotations: {" + annotations + "}}}")
	}
	for annotations, kept := range map[string]bool{
		"helm.sh/resource-policy: ' Keep '": true, "cli-utils.sigs.k8s.io/on-remove: keep": true, "helm.sh/resource-policy: delete": false, "": false,
	} {
		assert.Equal(t, kept, with(annotations).AsksToStay(), annotations)
	}
	assert.True(t, with("helm.sh/hook: test").IsHook())
	assert.False(t, with("helm.sh/hook: test, chartwave/content-hash: a").IsHook())
	for _, bad := range []string{"0", "-1", "1s", "99999999999"} {
		_, err := with("pulumi.com/timeoutSeconds: '" + bad + "'").Timeout()
		assert.ErrorContains(t, err, "expected a whole number above 0", bad)
	}
}

func TestADraftCanBeChangedWithoutItsOriginal(t *testing.T) {
	for _, spec := range []string{"CustomResourceDefinition a {spec: {conversion: {x: 1}, versions: [{name: v1}]}}", "Widget w {spec: {conversion: {x: 1}}}"} {
		original := objecttest.Objects(spec)[0]
		draft := original.Draft()
		require.Equal(t, original, draft)
		draft.Body.Annotate("a", "b")
		delete(draft.Body.Map("spec", "conversion"), "x")
		assert.Equal(t, objecttest.Objects(spec)[0], original)
	}
}

func TestWhatAPodUses(t *testing.T) {
	o := objecttest.Objects(`CronJob c {spec: {jobTemplate: {spec: {template: {spec: {
		volumes: [{configMap: {name: a}}, {projected: {sources: [{secret: {name: b}}]}}, {persistentVolumeClaim: {claimName: v}}],
		initContainers: [{envFrom: [{configMapRef: {name: a}}]}], containers: [{env: [{valueFrom: {secretKeyRef: {name: c}}}]}]}}}}}}`)[0]
	assert.Equal(t, object.IDs(objecttest.Objects("ConfigMap a", "Secret b", "Secret c")), o.Configuration())
	assert.Equal(t, object.IDs(objecttest.Objects("PersistentVolumeClaim v")), o.Body.Claims())
}

func TestADefinitionHasTheServedVersions(t *testing.T) {
	definition := object.Define(objecttest.Body(
		"CustomResourceDefinition a {spec: {group: g, scope: Cluster, names: {kind: K}, versions: [{name: v1}, {name: v0, served: false}]}}"))
	assert.False(t, definition.Namespaced)
	assert.Equal(t, []string{"g/v1", "g/v1/K"}, definition.APIs())
	assert.Equal(t, []string{"db", "lib"}, (&object.Object{Source: "app/charts/db/charts/lib/templates/a.yaml"}).Subcharts())
}
