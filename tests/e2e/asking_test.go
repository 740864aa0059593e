package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// In these tests the cluster holds a fact that chartwave must ask for before it acts.

func TestAReplacementKeepsTheNumberOfPods(t *testing.T) {
	store := func(size string) document {
		return statefulSet("db").spec(ownClaims(size)).spec("persistentVolumeClaimRetentionPolicy: { whenScaled: Delete }")
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"of a Deployment, also in later updates": func(t *testing.T, l *lab) {
			l.settlesOn(deployment("web"))
			l.scale("kubectl", "Deployment/web", 3)
			for _, web := range []document{deployment("web"), deployment("web").image("app:2")} {
				l.settlesOn(reselected(web))
				assert.Equal(t, 3, l.replicas("Deployment/web"))
			}
		},
		"of a StatefulSet, also after a kill": func(t *testing.T, l *lab) {
			l.expectKills()
			l.settlesOn(store("1Gi"))
			l.scale("kubectl", "StatefulSet/db", 3)
			l.awaitReady("StatefulSet/db")
			defer l.survives("PersistentVolumeClaim/own-db-2", "Pod/db-2")()
			l.chart(store("2Gi"))
			l.kill(l.upUntil(l.throughProxy(), "delete", "/statefulsets/db"))
			l.eventually("it is gone", func() bool { return l.get("StatefulSet/db") == nil })
			l.up()
			assert.Equal(t, 3, l.replicas("StatefulSet/db"))
		},
	})
}

func TestAPolicysWordForImmutableDeletesNothing(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.settlesOn(configMap("settings", "first"))
		defer l.survives("ConfigMap/settings")()
		const version = "admissionregistration.k8s.io/v1"
		l.create(document{apiVersion: version, kind: "ValidatingAdmissionPolicy", name: l.ns}.spec(fmt.Sprintf(
			`matchConstraints: { namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: %s } },
  resourceRules: [{ apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [UPDATE] }] },
  validations: [{ expression: "object.data == oldObject.data", message: the data is immutable }]`, l.ns)))
		l.create(document{apiVersion: version, kind: "ValidatingAdmissionPolicyBinding", name: l.ns}.spec("validationActions: [Deny], policyName: " + l.ns))
		l.eventually("the policy holds", func() bool {
			probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"key": "probe"}}
			_, err := shared.Typed.CoreV1().ConfigMaps(l.ns).Update(t.Context(), probe, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
			return err != nil
		})
		l.chart(configMap("settings", "second"))
		assert.Contains(t, l.upFails(), "the data is immutable")
	}})
}

func TestAnotherWriter(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"upgrades with Helm during the render": func(t *testing.T, l *lab) {
			l.chart(`{{ $_ := lookup "v1" "ConfigMap" .Release.Namespace "signal" }}`, configMap("settings", "{{ .Values.by }}"))
			l.up()
			// Helm's own render asks too.
			var asked atomic.Bool
			l.throughProxy().Intercept.Store(new(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if strings.HasSuffix(r.URL.Path, "/configmaps/signal") && !asked.Swap(true) {
					l.helm("upgrade", "app", l.dir, "--set", "by=helm")
				}
				server.ServeHTTP(w, r)
			}))
			l.Observe, l.args["values"] = nil, Args{"by": "pulumi"}
			assert.Contains(t, l.upFails(), "has been changed by someone else")
			assert.Equal(t, "helm", l.data("ConfigMap/settings"))
			assert.Equal(t, []string{"1 superseded", "2 deployed"}, l.revisions())
		},
		"installs the release anew with Helm before a destroy": func(t *testing.T, l *lab) {
			l.settlesOn(configMap("settings", ""))
			l.helm("uninstall", "app")
			l.helm("install", "app", l.dir)
			defer l.survives("ConfigMap/settings", "Secret/sh.helm.release.v1.app.v1")()
			assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview")), "pulumi state delete")
		},
	})
}
