package e2e

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

func TestAReleaseThatIsMissingIsInstalledAgain(t *testing.T) {
	uninstall := func(l *lab) { l.helm("uninstall", "app", "--wait") }
	for name, c := range map[string]struct {
		remove func(*lab)
		flags  []string
	}{
		"helm uninstall":                  {uninstall, nil},
		"helm uninstall, and a refresh":   {uninstall, []string{"--refresh"}},
		"helm uninstall, keeping history": {func(l *lab) { l.helm("uninstall", "app", "--wait", "--keep-history") }, nil},
		"the namespace is made anew": {func(l *lab) {
			l.remove("Namespace/" + l.ns)
			_, err := shared.Typed.CoreV1().Namespaces().Create(l.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: l.ns}}, metav1.CreateOptions{})
			require.NoError(l.t, err)
			l.eventually("the default ServiceAccount exists", func() bool { return l.get("ServiceAccount/default") != nil })
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.chart(deployment("web"), service("web"), configMap("settings", "x"), job("prepare").hook("pre-install"))
			l.up()
			c.remove(l)
			assert.Contains(t, l.must(l.Run(append([]string{"up", "-p", "1"}, c.flags...)...)), "Installing: release "+l.ns+"/app is not in this cluster any more")
			assert.True(t, sighting{Unstructured: l.live("Deployment/web")}.ready())
			assert.Equal(t, "x", l.data("ConfigMap/settings"))
			assert.Equal(t, field(l.live("Service/web"), "spec", "clusterIP"), l.output("addresses").(map[string]any)["Service/"+l.ns+"/web"])
			assert.Equal(t, []string{"prepare", "prepare"}, l.creations("Job"))
			l.preview("--expect-no-changes")
		})
	}
}

func TestAMissingObjectComesBack(t *testing.T) {
	for name, protect := range map[string]bool{"plain": false, "under protect": true} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.options = []pulumi.ResourceOption{pulumi.Protect(protect)}
			l.chart(deployment("web").versioned(), service("web"), secret("password", "{{ .Values.password | default (randAlphaNum 12) }}"),
				job("once").spec("ttlSecondsAfterFinished: 0"), job("hook").hook("pre-upgrade"))
			l.up()
			password := l.data("Secret/password")
			removeAll := func() {
				for _, ref := range []string{"Deployment/web", "Service/web", "Secret/password"} {
					l.remove(ref)
				}
			}
			l.when("Job/once gone")
			l.preview("--expect-no-changes")

			removeAll()
			assert.Contains(t, l.mustFail(l.Run("preview", "--expect-no-changes")), "Repairing: the cluster has lost Secret "+l.ns+"/password")
			l.up()
			assert.True(t, sighting{Unstructured: l.live("Deployment/web")}.ready())
			assert.Equal(t, password, l.data("Secret/password"))
			assert.Equal(t, []string{"once"}, l.creations("Job"))
			assert.Equal(t, []string{"1 deployed"}, l.revisions())
			l.preview("--expect-no-changes")

			removeAll()
			l.args["values"] = Args{"version": 2, "password": password}
			l.must(l.Run("up", "-p", "1"))
			assert.Equal(t, "app:2", l.image("Deployment/web"))
			l.live("Service/web")
			assert.Equal(t, []string{"once", "hook"}, l.creations("Job"))
		})
	}
}

func TestAReleaseThatHelmHasInstalledAnewIsNotTakenForOurs(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web").versioned())
	l.up()
	l.helm("uninstall", "app", "--wait")
	l.helm("install", "app", l.dir, "--set", "version=9")
	assert.Contains(t, l.upFails(), "Helm has changed release")
	l.args["adopt"] = true
	l.must(l.Run("up", "-p", "1"))
	assert.Equal(t, "app:1", l.image("Deployment/web"))
	assert.True(t, sighting{Unstructured: l.live("Deployment/web")}.ready())
	l.preview("--expect-no-changes")
}

func TestAStackOfTheSameNameInAnotherBackendIsRefused(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web").versioned())
	l.up()
	first, before := l.Stack, l.uids("Deployment", "Secret")
	second, err := stack.New(t.TempDir(), "", shared.Kubeconfig)
	require.NoError(t, err)
	l.Stack, second.Program = second, first.Program
	l.watch()
	proxy := l.throughProxy()
	l.args["values"], l.args["adopt"] = Args{"version": 2}, true
	assert.Contains(t, l.upFails(), "in another stack of the same name")
	l.destroy()
	assert.Zero(t, proxy.Writes.Load())

	l.Stack = first
	l.up()
	assert.Equal(t, before, l.uids("Deployment", "Secret"))
}
