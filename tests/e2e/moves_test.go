package e2e

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// In these tests the engine has a reason of its own to delete, by name, an object that is still wanted.

func TestReplacingAChildLeavesItsObjectInPlace(t *testing.T) {
	l := newChildLab(t)
	l.chart(service("web"), claim("data", "ReadWriteOnce"))
	l.up()
	before := l.uids("Service", "PersistentVolumeClaim")
	l.up("--replace", l.urn("Service", "/web"))
	assert.NotEqual(t, before["Service/web"], l.live("Service/web").GetUID())

	l.upFails("--replace", l.urn("PersistentVolumeClaim", "/data"))
	l.up()
	assert.Equal(t, before["PersistentVolumeClaim/data"], l.live("PersistentVolumeClaim/data").GetUID())
	l.preview("--expect-no-changes")
}

func TestANewAddressForTheSameClusterDeletesNothing(t *testing.T) {
	kinds := []string{"PersistentVolumeClaim", "Deployment", "ConfigMap", "Service"}
	// setUp installs through the cluster's own address, and returns the provider's settings, another kubeconfig, and a check.
	setUp := func(l *lab, explicit bool) (settings Args, other string, nothingLost func()) {
		proxy, err := shared.NewProxy()
		require.NoError(l.t, err)
		l.t.Cleanup(proxy.Stop)
		l.chart(claim("data", "ReadWriteOnce"), deployment("web"), configMap("settings", ""), service("web"))
		settings = Args{"kubeconfig": encode(l.t, shared.KubeconfigFor(shared.Config.Host, ""))}
		if explicit {
			l.Program = func(ctx *pulumi.Context) error { return l.declare(ctx, kubeProvider(ctx, "cluster", settings)) }
			l.up()
		} else {
			l.up("--config", "kubernetes:kubeconfig="+shared.Kubeconfig)
		}
		before := l.uids(kinds...)
		return settings, encode(l.t, shared.KubeconfigFor(proxy.URL, "")), func() { assert.Equal(l.t, before, l.uids(kinds...)) }
	}
	const refusal = "has another address or CA but reaches the same cluster"

	t.Run("a clusterIdentifier comes first", func(t *testing.T) {
		l := newChildLab(t)
		settings, other, nothingLost := setUp(l, true)
		defer nothingLost()
		first := settings["kubeconfig"]
		settings["kubeconfig"] = other
		assert.Contains(t, l.mustFail(l.Run("up", "-p", "1")), refusal)
		settings["kubeconfig"], settings["clusterIdentifier"] = first, "production"
		l.up()
		settings["kubeconfig"] = other
		l.up()
		l.preview("--expect-no-changes")
		settings["clusterIdentifier"] = "renamed"
		assert.Contains(t, l.upFails(), `Set it back to "production"`)
	})
	t.Run("a clusterIdentifier comes with it", func(t *testing.T) {
		l := newChildLab(t)
		settings, other, nothingLost := setUp(l, true)
		defer nothingLost()
		settings["kubeconfig"], settings["clusterIdentifier"] = other, "production"
		assert.Contains(t, l.upFails(), "Then run `pulumi up` again")
		l.up()
		l.preview("--expect-no-changes")
	})
	t.Run("a mistyped address is corrected", func(t *testing.T) {
		l := newChildLab(t)
		settings, _, nothingLost := setUp(l, true)
		defer nothingLost()
		first := settings["kubeconfig"]
		settings["kubeconfig"] = encode(t, nowhere())
		assert.Contains(t, l.upFails(), "the cluster is unreachable")
		settings["kubeconfig"] = first
		assert.Contains(t, l.upFails(), "Then run `pulumi up` again")
		l.up()
		l.preview("--expect-no-changes")
	})
	t.Run("the default provider", func(t *testing.T) {
		l := newChildLab(t).onCLI()
		_, other, nothingLost := setUp(l, false)
		defer nothingLost()
		l.preview("--expect-no-changes")
		assert.Contains(t, l.upFails("--config", "kubernetes:kubeconfig="+write(t, filepath.Join(t.TempDir(), "other"), other)), refusal)
		l.upFails("--config", "kubernetes:kubeconfig="+shared.Kubeconfig)
		l.up()
	})
}

func TestAProviderThatIsPointedAtAnotherClusterInstallsThere(t *testing.T) {
	l := newChildLab(t)
	l.expect(invariant.SucceedsTruly, `\w+/web is missing`)
	l.expect(invariant.DeletesSafely, `\w+/web is still wanted`) // in the other cluster
	second, err := cluster.Start(cluster.Options{})
	require.NoError(t, err)
	t.Cleanup(second.Stop)
	l.chart(deployment("web"), service("web"), claim("web", "ReadWriteOnce"), job("prepare").hook("pre-install"), job("migrate").hook("pre-upgrade"))
	l.args["createNamespace"] = true
	settings := Args{"kubeconfig": encode(t, shared.KubeconfigFor(shared.Config.Host, ""))}
	l.Program = func(ctx *pulumi.Context) error { return l.declare(ctx, kubeProvider(ctx, "cluster", settings)) }
	l.up()

	settings["kubeconfig"] = encode(t, second.KubeconfigFor(second.Config.Host, ""))
	output := l.must(l.Run("up", "-p", "1"))
	assert.Contains(t, output, "its record and its data stay there until you run `helm uninstall app -n "+l.ns+"`")
	assert.Equal(t, []string{"PersistentVolumeClaim/web"}, l.names("Deployment", "Service", "PersistentVolumeClaim"))
	web, err := second.Typed.AppsV1().Deployments(l.ns).Get(t.Context(), "web", metav1.GetOptions{})
	require.NoError(t, err)
	assert.EqualValues(t, 1, web.Status.ReadyReplicas)
	jobs, err := second.Typed.BatchV1().Jobs(l.ns).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, jobs.Items, 1)
	assert.Equal(t, "prepare", jobs.Items[0].Name)
	l.preview("--expect-no-changes")
}

func TestACRDThatMovesIntoTheChartKeepsItsInstances(t *testing.T) {
	for name, shareFirst := range map[string]bool{"in one update": false, "in two": true} {
		t.Run(name, func(t *testing.T) {
			l := newChildLab(t)
			inGroup := true
			l.Program = func(ctx *pulumi.Context) error {
				if !inGroup {
					return l.declare(ctx)
				}
				group, err := stack.NewChart(ctx, "kubernetes:yaml/v2:ConfigGroup", "crds", Args{"yaml": manifest(l.widgetCRD())})
				return errors.Join(err, l.declare(ctx, pulumi.DependsOn([]pulumi.Resource{group})))
			}
			l.chart(configMap("settings", ""))
			l.up()
			l.create(l.widget("precious"))
			l.chart(configMap("settings", ""), l.widgetCRD())
			if shareFirst {
				l.up()
			}

			inGroup = false
			urn := l.urn("CustomResourceDefinition", "")
			assert.Contains(t, l.upFails(), "drop that resource first: pulumi state delete '"+urn+"'")
			l.must(l.Run("state", "delete", urn, "--target-dependents"))
			l.up()
			l.live("Widget/precious")
			assert.Nil(t, l.live(l.widgetCRDRef()).GetDeletionTimestamp())
		})
	}
}

func TestACRDThatBecomesAResourceIsNotDeletedWithItsPart(t *testing.T) {
	l := newLab(t)
	l.chart(l.widgetCRD(), l.widget("one"))
	l.args["deleteCrds"], l.options = true, []pulumi.ResourceOption{pulumi.Protect(true)}
	l.up()
	before := l.uids("Widget")
	l.args["crdsAsResources"], l.options = true, nil
	l.up()
	l.preview("--expect-no-changes")
	l.settlesOn(l.widgetCRD(), l.widget("one"), configMap("more", ""))
	assert.Equal(t, before, l.uids("Widget"))
	assert.Nil(t, l.live(l.widgetCRDRef()).GetDeletionTimestamp())
}

func TestACRDWhoseWriteWasSkippedIsWrittenOnceItsOwnerHasGone(t *testing.T) {
	l := newLab(t)
	l.helm("install", "other", l.otherChart(l.widgetCRD().keep()))
	l.chart(l.crd("Widget", "Namespaced", "v1", "v2"))
	assert.Contains(t, l.up(), "stays as it is, since it belongs to Helm's release")
	l.helm("uninstall", "other")
	l.args["upgradeTrigger"] = 1
	assert.Contains(t, l.up(), "it gains v2")
	assert.EqualValues(t, 2, l.live(l.widgetCRDRef()).GetGeneration())
}

func TestAVolumeMovesBetweenTwoCharts(t *testing.T) {
	for name, flags := range map[string][]string{"plain": nil, "with a refresh": {"--refresh"}} {
		t.Run(name, func(t *testing.T) {
			l := newChildLab(t)
			data := claim("data", "ReadWriteOnce")
			l.chart(configMap("first", ""), data)
			other := l.otherChart(configMap("second", ""))
			l.Program = func(ctx *pulumi.Context) error {
				_, err := stack.NewChart(ctx, stack.Chartwave, "other", l.with(Args{"chart": other}))
				return errors.Join(err, l.declare(ctx))
			}
			l.up()
			uid := l.live("PersistentVolumeClaim/data").GetUID()

			l.patch("PersistentVolumeClaim/data", `{"metadata": {"annotations": {"meta.helm.sh/release-name": "other"}}}`)
			l.chart(configMap("first", ""))
			other = l.otherChart(configMap("second", ""), data)
			assert.Contains(t, l.must(l.Run(append([]string{"up", "-p", "1"}, flags...)...)), "since it belongs to release "+l.ns+"/other now")
			l.preview("--expect-no-changes")
			l.args["upgradeTrigger"] = "drops the old child from the state"
			l.up()
			live := l.live("PersistentVolumeClaim/data")
			assert.Equal(t, []any{uid, true}, []any{live.GetUID(), live.GetDeletionTimestamp() == nil})
			assert.Equal(t, "other:"+l.ns+"/data", l.resource("PersistentVolumeClaim", "").URN.Name())
		})
	}
}

func TestAnObjectMovesOutOfAChartThatIsSlowToLetGoOfIt(t *testing.T) {
	l := newChildLab(t)
	token := secret("token", "same")
	l.chart(deployment("web"), token)
	other := l.otherChart(configMap("second", ""))
	l.Program = func(ctx *pulumi.Context) error {
		_, err := stack.NewChart(ctx, stack.Chartwave, "other", l.with(Args{"chart": other}))
		return errors.Join(err, l.declare(ctx))
	}
	l.up()
	defer l.survives("Secret/token")()

	l.giveTo("other", "Secret/token")
	l.chart(deployment("web"), job("slow").hook("pre-upgrade").sim("run", "6s"))
	other = l.otherChart(configMap("second", ""), token)
	l.must(l.Run("up", "--skip-preview"))
	assert.Equal(t, "other", l.live("Secret/token").GetAnnotations()["meta.helm.sh/release-name"])
}

func TestAConfigMapThatBecomesAHookStays(t *testing.T) {
	l := newLab(t)
	l.chart(configMap("settings", "ordinary"), deployment("web"))
	l.up()
	l.chart(configMap("settings", "hook").hook("pre-install,pre-upgrade"), deployment("web"))
	for range 2 {
		l.must(l.Run("up", "-p", "1"))
		assert.Equal(t, "hook", l.data("ConfigMap/settings"))
	}
	l.preview("--expect-no-changes")

	l.chart(configMap("settings", "ordinary"), deployment("web"))
	l.up()
	assert.Equal(t, "ordinary", l.data("ConfigMap/settings"))
	l.destroy()
	assert.Empty(t, l.names("ConfigMap"))
}

func TestAReleaseResourceWithAnotherDriverIsNotUninstalled(t *testing.T) {
	l := newLab(t).onCLI()
	l.chart(claim("data", "ReadWriteOnce"), deployment("web"))
	l.Env = append(l.Env, "PULUMI_K8S_HELM_DRIVER=configmap")
	l.Program = l.helmRelease()
	l.up()
	l.live("ConfigMap/sh.helm.release.v1.app.v1")
	before := l.uids("PersistentVolumeClaim", "Deployment")

	l.Program, l.args["adopt"] = func(ctx *pulumi.Context) error { return l.declare(ctx) }, true
	l.up()
	assert.Equal(t, before, l.uids("PersistentVolumeClaim", "Deployment"))
}
