package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

func TestInstancesWaitForEachOtherByTheirCRDsConditions(t *testing.T) {
	l := newLab(t)
	go record(t.Context(), "widgets.v1."+l.group())
	l.file("crds/widget.yaml", manifest(l.widgetCRD().annotate("pulumi.com/waitFor", "jsonpath={.status.phase}=Ready").
		annotate("chartwave/fail-when", "jsonpath={.status.phase}=Broken")))
	second := l.widget("second").after(l.group() + "/Widget/first")
	l.chart(l.widget("first"), second, configMap("capable", `{{ .Capabilities.APIVersions.Has "`+l.group()+`/v1/Widget" }}`))
	l.args["rules"] = []any{Args{"match": Args{"name": "second"}, "waitFor": "condition=Up", "failWhen": "condition=Down"}}
	up := l.startUp()
	l.when("Widget/first created")
	l.patch("Widget/first", `{"status": {"phase": "Broken", "observedGeneration": 0}}`, "status")
	l.eventually("it sees a stale status", func() bool { return strings.Contains(up.Output(), "its controller has not seen the change yet") })
	l.patch("Widget/first", `{"status": {"phase": "Ready", "observedGeneration": 1}}`, "status")
	l.inOrder("Widget/first ready", "Widget/second created")
	l.patch("Widget/second", `{"status": {"conditions": [{"type": "Down", "status": "True", "message": "no disk"}]}}`, "status")
	assert.Contains(t, l.mustFail(up.Wait()), `Widget `+l.ns+`/second failed: it met its failure condition condition=Down (found "True no disk")`)

	l.patch("Widget/second", `{"status": {"conditions": [{"type": "Up", "status": "True"}]}}`, "status")
	l.up()
	assert.Equal(t, "true", l.data("ConfigMap/capable"))
	state, err := os.ReadFile(l.StateFile())
	require.NoError(t, err)
	assert.NotContains(t, string(state), "openAPIV3Schema")
}

func TestAFailureConditionOnACRDEndsTheWaitForItsInstance(t *testing.T) {
	l := newLab(t)
	go record(t.Context(), "widgets.v1."+l.group())
	l.chart(l.widgetCRD().annotate("chartwave/fail-when", "jsonpath={.status.phase}=Broken"), l.widget("one").annotate("pulumi.com/waitFor", "condition=Up"))
	up := l.startUp()
	l.when("Widget/one created")
	l.patch("Widget/one", `{"status": {"phase": "Broken"}}`, "status")
	assert.Contains(t, l.mustFail(up.Wait()), "Widget "+l.ns+"/one failed: it met its failure condition jsonpath={.status.phase}=Broken")
}

func TestAnObjectKeepsItsUIDAcrossAPIVersions(t *testing.T) {
	l := newChildLab(t)
	old := l.widget("one")
	old.apiVersion = l.group() + "/v1beta1"
	autoscaler := document{apiVersion: "autoscaling/v1", kind: "HorizontalPodAutoscaler", name: "web"}.
		spec("maxReplicas: 2, scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }")
	l.chart(l.crd("Widget", "Namespaced", "v1beta1", "v1alpha1"), old, autoscaler)
	l.up()
	before, widget := l.history("HorizontalPodAutoscaler/web")[0].GetUID(), l.resource("Widget", "one").Outputs["metadata"].(map[string]any)["uid"]

	autoscaler.apiVersion = "autoscaling/v2"
	l.chart(l.crd("Widget", "Namespaced", "v1", "v1beta1"), l.widget("one"), autoscaler)
	preview := l.preview()
	assert.Contains(t, preview, "is updated; it gains v1; it loses v1alpha1")
	assert.NotRegexp(t, `to (delete|replace|create)`, preview)
	l.up()
	assert.Equal(t, before, l.live("HorizontalPodAutoscaler/web").GetUID())
	assert.EqualValues(t, widget, l.live("Widget/one").GetUID())
	l.preview("--expect-no-changes")
}

func TestPruningComesLastAndSparesWhatIsRetained(t *testing.T) {
	l := newLab(t)
	l.create(l.crd("Foreign", "Namespaced", "v1").annotate("kubernetes-deploy.shopify.io/prunable", "false"))
	l.create(l.crd("Late", "Namespaced", "v1"))
	crds := []any{l.widgetCRD(), l.crd("Precious", "Namespaced", "v1").annotate("chartwave/prunable", "false")}
	l.chart(append(crds, deployment("old"), l.widget("x"), l.custom("Precious", "x"), l.custom("Foreign", "x"), l.custom("Late", "x"),
		configMap("removed", "").annotate("cli-utils.sigs.k8s.io/on-remove", "keep"), configMap("ruled", ""),
		configMap("detached", "").annotate("client.lifecycle.config.k8s.io/deletion", "detach"))...)
	l.args["rules"] = []any{Args{"match": Args{"name": "ruled"}, "retain": true}}
	l.up()
	l.create(l.widget("made-elsewhere"))
	l.patch("CustomResourceDefinition/lates."+l.group(), `{"metadata": {"annotations": {"chartwave/prunable": "false"}}}`)

	l.chart(deployment("new").sim("start", "1s"))
	l.up()
	l.inOrder("Deployment/new ready", "Deployment/old deleting")
	l.up()
	l.preview("--expect-no-changes")
	l.destroy()
	assert.Equal(t, []string{"Widget/made-elsewhere", "Foreign/x", "Late/x", "ConfigMap/detached", "ConfigMap/removed", "ConfigMap/ruled"},
		l.names("Widget", "Foreign", "Late", "ConfigMap"))
	_, err := shared.Dynamic.Resource(parseResource("preciouss.v1."+l.group())).Namespace(l.ns).Get(t.Context(), "x", metav1.GetOptions{})
	assert.NoError(t, err)
}

func TestPruneCustomResourcesDecidesWhereTheCRDDoesNot(t *testing.T) {
	l := newLab(t)
	crds := []any{l.widgetCRD(), l.crd("Cheap", "Namespaced", "v1").annotate("chartwave/prunable", "true")}
	l.chart(append(crds, l.widget("x"), l.custom("Cheap", "x"))...)
	l.args["pruneCustomResources"] = false
	l.up()
	l.chart(crds...)
	l.up()
	assert.Equal(t, []string{"Widget/x"}, l.names("Widget", "Cheap"))
}

func TestRetainedCRDsAndVolumesAreTakenUpOnPurpose(t *testing.T) {
	for name, c := range map[string]struct{ asResources, oldProvider bool }{
		"out of state": {false, false}, "as resources": {true, false}, "out of state, before 4.29": {false, true}, "as resources, before 4.29": {true, true},
	} {
		t.Run(name, func(t *testing.T) {
			l := newChildLab(t)
			l.chart(l.widgetCRD(), claim("data", "ReadWriteOnce").keep().annotate("version", "{{ .Values.version }}"), l.widget("one"))
			l.args["crdsAsResources"] = c.asResources
			if c.oldProvider {
				l.onOldProvider()
			}
			l.up()
			volume, crd := l.live("PersistentVolumeClaim/data").GetUID(), l.live(l.widgetCRDRef()).GetUID()
			l.destroy()

			l.args["values"] = Args{"version": 2}
			output := l.must(l.Run("up", "-p", "1"))
			assert.Regexp(t, `PersistentVolumeClaim \S+ imported`, output)
			assert.Regexp(t, map[bool]string{false: `exists, and is taken up`, true: `CustomResourceDefinition \S+ imported`}[c.asResources], output)
			assert.Equal(t, volume, l.live("PersistentVolumeClaim/data").GetUID())
			assert.Equal(t, "2", l.live("PersistentVolumeClaim/data").GetAnnotations()["version"])
			assert.Equal(t, crd, l.live(l.widgetCRDRef()).GetUID())

			l.args["crdsAsResources"] = false
			l.up()
			l.preview("--expect-no-changes")
			assert.Equal(t, c.asResources, strings.Contains(l.must(l.Run("stack", "export")), "openAPIV3Schema"), "a CRD that is a resource stays one")
		})
	}
}

func TestTheLastOfTwoChartsDeletesTheirCRD(t *testing.T) {
	l := newLab(t)
	l.chart(l.widgetCRD(), l.widget("{{ .Release.Name }}"))
	l.args["deleteCrds"] = true
	names := []string{"a", "b"}
	l.Program = func(ctx *pulumi.Context) error {
		for _, name := range names {
			if _, err := stack.NewChart(ctx, stack.Chartwave, name, l.args); err != nil {
				return err
			}
		}
		return nil
	}
	l.up()
	names = names[1:]
	l.up()
	assert.Equal(t, []string{"Widget/b"}, l.names("Widget"))
	l.destroy()
	assert.Nil(t, l.get(l.widgetCRDRef()))
}
