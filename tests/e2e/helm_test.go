package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/kube"
)

// These tests pass a release back and forth between chartwave and the programs that embed Helm.

func TestWhatHelmDidBehindOurBackIsToldAndUndone(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web").versioned(), unless("version", service("old")), "{{ if .Values.version }}\n"+service("new").String()+"\n{{ end }}")
	l.up()
	l.args["values"] = Args{"version": 2}
	l.up()
	for said, command := range map[string][]string{"Rollback to 1": {"rollback", "app", "1"}, "Upgrade complete": {"upgrade", "app", l.dir, "--reset-values"}} {
		l.helm(command...)
		require.Equal(t, "app:1", l.image("Deployment/web"))
		l.args["adopt"] = false
		assert.Regexp(t, `Helm has changed release \S+ since the last update: its revision \d says "`+said+"\".*[Ss]et `adopt: true`", l.upFails())
		l.args["adopt"] = true
		l.previewAndUp()
		assert.Equal(t, "app:2", l.image("Deployment/web"))
		assert.True(t, l.isReady("Deployment/web"))
		assert.Equal(t, []string{"Service/new"}, l.names("Service"))
		assert.NotContains(t, l.preview("--expect-no-changes"), "was edited")
	}
}

func TestOneUpdateAdoptsAndUpgradesWhoeverInstalled(t *testing.T) {
	for installer, install := range map[string]func(*lab){
		"Helm 3": func(l *lab) { l.helm("install", "app", l.dir) },
		"Helm 4": func(l *lab) { l.helm4("install", "app", l.dir) },
		// Helm's field manager is the name of the program that it runs in.
		"Flux": func(l *lab) {
			kube.ManagedFieldsManager = "helm-controller"
			settings, config := cli.New(), &action.Configuration{}
			settings.KubeConfig = shared.Kubeconfig
			settings.SetNamespace(l.ns)
			require.NoError(l.t, config.Init(settings.RESTClientGetter(), l.ns, "secret", l.t.Logf))
			install := action.NewInstall(config)
			install.ReleaseName, install.Namespace = "app", l.ns
			chart, err := loader.Load(l.dir)
			require.NoError(l.t, err)
			_, err = install.Run(chart, nil)
			require.NoError(l.t, err)
			require.Equal(l.t, "helm-controller", l.live("ConfigMap/settings").GetManagedFields()[0].Manager)
		},
	} {
		t.Run(installer, func(t *testing.T) {
			l := newLab(t)
			stays := []any{
				statefulSet("db").versioned().spec("updateStrategy: { type: RollingUpdate, rollingUpdate: {} }"), service("db"),
				configMap("settings", "v{{ .Values.version }}").body("{{ if not .Values.version }}binaryData: { dropped: eA== }{{ end }}"),
			}
			l.chart(append(stays, deployment("web"))...)
			install(l)
			l.awaitReady("StatefulSet/db", "Deployment/web")
			before := l.uids("StatefulSet", "Service", "ConfigMap")

			l.chart(append(stays, reselected(deployment("web")))...)
			l.args["adopt"], l.args["values"] = true, Args{"version": 2}
			assert.Contains(t, l.previewAndUp(), "/web is replaced, since spec.selector cannot change")
			assert.Equal(t, before, l.uids("StatefulSet", "Service", "ConfigMap"))
			assert.Equal(t, "app:2", l.image("StatefulSet/db"))
			assert.Equal(t, "webx", field(l.live("Deployment/web"), "spec", "selector", "matchLabels", "other"))
			assert.True(t, l.isReady("Deployment/web"))
			assert.Nil(t, l.live("ConfigMap/settings").Object["binaryData"])
			assert.NotContains(t, l.preview("--expect-no-changes"), "was edited")
		})
	}
}

func TestHelm4UpgradesAndUninstallsOurRelease(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web").versioned(), service("web"), configMap("settings", "v{{ .Values.version }}"))
	l.up()
	before := l.uids("Deployment", "Service", "ConfigMap")
	l.helm4("upgrade", "app", l.dir, "--set", "version=2")
	assert.Equal(t, []string{"app:2", "v2"}, []string{l.image("Deployment/web"), l.data("ConfigMap/settings")})
	assert.Equal(t, before, l.uids("Deployment", "Service", "ConfigMap"))
	l.helm4("uninstall", "app", "--wait")
	assert.Empty(t, l.names("Deployment", "Service", "ConfigMap"))
	l.destroy()
	assert.Empty(t, l.names("Secret"))
}
