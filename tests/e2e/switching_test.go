package e2e

import (
	"errors"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

var switchedKinds = []string{"Deployment", "StatefulSet", "Service", "Secret", "ConfigMap", "PersistentVolumeClaim", "Pod", "Job", "Widget"}

// production writes a chart with all that a switch could disturb.
func (l *lab) production() {
	l.generated()
	l.file("crds/widget.yaml", manifest(l.widgetCRD()))
	l.chart(service("web"), statefulSet("db").versioned(), service("db").spec("clusterIP: None"), claim("data", "ReadWriteOnce"), l.widget("one"),
		configMap("settings", "{{ .Values.version }}").body(`{{ if not .Values.version }}binaryData: { dropped: eA== }{{ end }}`),
		job("once"), job("hook").hook("pre-install,post-upgrade"))
}

// snapshot is what a switch must leave as it is.
func (l *lab) snapshot() []any {
	return []any{
		l.uids(switchedKinds...), l.live(l.widgetCRDRef()).GetUID(), l.live("Secret/generated").Object["data"], l.live("Secret/found").Object["data"],
		field(l.live("Service/web"), "spec", "clusterIP"),
	}
}

// upgradeWorks checks that a later upgrade changes and removes fields without a conflict.
func (l *lab) upgradeWorks() {
	l.args["values"] = Args{"version": 2}
	l.must(l.Run("up", "-p", "8"))
	assert.Equal(l.t, []string{"app:2", "app:2"}, []string{l.image("Deployment/web"), l.image("StatefulSet/db")})
	assert.Nil(l.t, l.live("ConfigMap/settings").Object["binaryData"])
}

func TestSwitchingFromChartV4IsChangingTheType(t *testing.T) {
	l := newChildLab(t).onCLI()
	l.production()
	delete(l.args, "timeoutSeconds")
	l.Program = func(ctx *pulumi.Context) error { return l.declare(ctx, kubeProvider(ctx, "cluster", Args{})) }
	l.chartType, l.args["skipAwait"] = stack.ChartV4, true
	l.up("-p", "8")
	l.when("Job/once ready")
	l.when("StatefulSet/db ready")
	l.when("Deployment/web ready")
	l.create(l.widget("made-elsewhere"))
	before := l.snapshot()

	l.chartType, l.args["skipAwait"] = stack.Chartwave, false
	assert.NotRegexp(t, `to (delete|replace)|hooks to run|to roll`, l.preview())
	l.up()
	assert.Equal(t, before, l.snapshot())
	l.preview("--expect-no-changes")
	l.resource("CustomResourceDefinition", "")

	l.upgradeWorks()
	l.destroy()
	assert.Equal(t, []string{"Widget/made-elsewhere"}, l.names("Widget", "Deployment", "Secret"))
}

func TestASwitchFromChartV4ThatDropsACRDKeepsIt(t *testing.T) {
	l := newChildLab(t).onCLI()
	l.chart(l.widgetCRD(), deployment("web"))
	delete(l.args, "timeoutSeconds")
	l.chartType = stack.ChartV4
	l.up()
	l.create(l.widget("made-elsewhere"))

	l.chartType = stack.Chartwave
	l.chart(deployment("web"))
	assert.Contains(t, l.up(), "has left the chart and is retained")
	l.up()
	l.preview("--expect-no-changes")
	l.live("Widget/made-elsewhere")
}

func TestAdoptingFromHelmAndGoingBack(t *testing.T) {
	l := newChildLab(t).onCLI()
	l.production()
	l.helm("install", "app", l.dir, "--wait", "--wait-for-jobs")
	before := l.snapshot()
	proxy := l.throughProxy()
	provider := Args{}
	l.Program = func(ctx *pulumi.Context) error { return l.declare(ctx, kubeProvider(ctx, "cluster", provider)) }

	assert.Contains(t, l.upFails(), "Set `adopt: true`")
	l.args["adopt"] = true
	provider["upsertExistingObjects"] = false
	assert.Contains(t, l.upFails(), "the Kubernetes provider has upsertExistingObjects turned off")
	assert.Zero(t, proxy.Writes.Load())

	delete(provider, "upsertExistingObjects")
	assert.NotRegexp(t, `to (delete|replace)|hooks to run`, l.preview())
	l.up()
	assert.Equal(t, before, l.snapshot())
	assert.Equal(t, []string{"1 superseded", "2 deployed"}, l.revisions())
	upserting := l.resource("kubernetes", "chartwave-cluster")
	assert.Equal(t, "true", upserting.Inputs["upsertExistingObjects"])
	assert.Contains(t, l.resource("Deployment", "web").Provider, string(upserting.URN))
	l.preview("--expect-no-changes")
	l.upgradeWorks()

	// The recipe in the manual.
	before = l.snapshot()
	l.options = []pulumi.ResourceOption{pulumi.RetainOnDelete(true)}
	l.up()
	l.Program = func(*pulumi.Context) error { return nil }
	l.up()
	require.NoError(t, l.api("Secret").DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "chartwave/release=app"}))
	assert.Equal(t, before, l.snapshot())
	l.helm("upgrade", "app", l.dir, "--set", "version=3", "--wait")
	assert.Equal(t, "app:3", l.image("Deployment/web"))
	l.helm("uninstall", "app")
	assert.Empty(t, l.names("Deployment", "Service", "Secret"))
}

func TestAdoptingWithChangedValuesIsAnUpgradeThatKeepsGeneratedOnes(t *testing.T) {
	l := newLab(t)
	l.production()
	l.helm("install", "app", l.dir, "--wait")
	password := l.data("Secret/generated")
	l.args["adopt"] = true
	l.upgradeWorks()
	assert.Equal(t, password, l.data("Secret/generated"))
	assert.Equal(t, []string{"hook", "once", "hook"}, l.creations("Job"))
	l.destroy()
	assert.Empty(t, l.names("Job", "Deployment", "Secret"))
}

func TestAReleaseResourceGivesWayInOneUpdate(t *testing.T) {
	for mode, compact := range map[string]bool{"ordinary": false, "compact": true} {
		t.Run(mode, func(t *testing.T) {
			l := newLab(t).onCLI()
			l.production()
			l.Program = l.helmRelease()
			l.up()
			before := l.snapshot()

			l.args["adopt"], l.args["compact"] = true, compact
			l.Program = func(ctx *pulumi.Context) error { return l.declare(ctx) }
			assert.NotContains(t, l.previewAndUp(), "v3:Release app delet")
			assert.Equal(t, before, l.snapshot())
			l.preview("--expect-no-changes")
			l.upgradeWorks()
		})
	}
}

func (l *lab) helmRelease() pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		args := Args{"chart": l.dir, "name": "app", "namespace": l.ns, "waitForJobs": true}
		return ctx.RegisterResource("kubernetes:helm.sh/v3:Release", "app", stack.ToInput(args), &pulumi.CustomResourceState{})
	}
}

func TestObjectsOfOthersAreNeverTaken(t *testing.T) {
	l := newLab(t)
	l.helm("install", "other", l.otherChart(configMap("theirs", "1"), configMap("their-hook", "1")))
	l.create(configMap("nobodys", "1"))
	l.args["adopt"] = true
	l.chart(configMap("theirs", "2"), configMap("nobodys", "2"))
	output := l.upFails()
	assert.Contains(t, output, "ConfigMap "+l.ns+"/theirs belongs to release "+l.ns+"/other")
	assert.Contains(t, output, "ConfigMap "+l.ns+"/nobodys exists and belongs to no release")

	l.chart(configMap("their-hook", "2").hook("pre-install"))
	assert.Contains(t, l.upFails(), "exists and is not part of release")
	l.destroy()
	for _, name := range []string{"theirs", "nobodys", "their-hook"} {
		assert.Equal(t, "1", l.data("ConfigMap/"+name))
	}
}

func TestTwoChartsCannotShareARelease(t *testing.T) {
	l := newLab(t)
	l.chart(configMap("settings", ""))
	l.Program = func(ctx *pulumi.Context) error {
		_, err := stack.NewChart(ctx, stack.Chartwave, "second", l.with(Args{"name": "app"}))
		return errors.Join(err, l.declare(ctx))
	}
	assert.Contains(t, l.upFails(), "release "+l.ns+"/app belongs to urn:")
}

func TestACRDOfAnotherHelmReleaseIsLeftAsItIs(t *testing.T) {
	l := newLab(t)
	l.helm("install", "other", l.otherChart(l.widgetCRD().keep()))
	l.chart(l.crd("Widget", "Namespaced", "v1", "v2"), l.widget("one"))
	assert.Contains(t, l.up(), "stays as it is, since it belongs to Helm's release "+l.ns+"/other")
	assert.EqualValues(t, 1, l.live(l.widgetCRDRef()).GetGeneration())

	l.helm("uninstall", "other")
	l.chart(l.crd("Widget", "Namespaced", "v1", "v3"), l.widget("one"))
	l.up()
	assert.EqualValues(t, 2, l.live(l.widgetCRDRef()).GetGeneration())
}
