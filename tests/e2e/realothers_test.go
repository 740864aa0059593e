//go:build operators

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

func TestWithRealOperatorsAPrometheus(t *testing.T) {
	withRealOperators(t, map[string]func(*lab){"lives its life": func(l *lab) {
		l.args = l.with(Args{"rollbackOnFailure": true, "drift": "repair", "stuckSeconds": 6})
		l.expect(invariant.SparesPods, "StatefulSet/prometheus-main lost a pod") // in the rollback, which writes only the Prometheus
		runs := func(image string) {
			assert.Equal(l.t, image, l.image("StatefulSet/prometheus-main"))
			assert.True(l.t, l.isReady("StatefulSet/prometheus-main"))
		}
		for _, tag := range []string{"1", "2"} {
			l.chart(prometheus(tag))
			l.up()
			runs("prometheus:" + tag)
		}
		l.chart(prometheus("missing"))
		assert.Regexp(l.t, `(?s)Prometheus \S+ failed: a pod has been stuck in ImagePullBackOff.*Pod \S+/prometheus-main-0.*is ready again`, l.upFails())
		runs("prometheus:2")
		l.saveRecording("Prometheus/main", "StatefulSet/prometheus-main")

		l.chart(prometheus("2").spec("serviceAccountName: absent"))
		assert.Regexp(l.t, `(?s)its pods could not be created.*is ready again`, l.upFails())
		l.settlesOn(prometheus("2"))
		l.patchAs("kubectl-edit", "Prometheus/main", `{"spec": {"image": "prometheus:3"}}`)
		l.eventually("the edit has reached the pods", func() bool { return l.image("StatefulSet/prometheus-main") == "prometheus:3" })
		l.up()
		runs("prometheus:2")
		l.destroy()
		assert.Nil(l.t, l.get("Prometheus/main"))
	}})
}

func TestWithRealOperatorsACertificate(t *testing.T) {
	withRealOperators(t, map[string]func(*lab){
		"lives its life": func(l *lab) {
			l.args = l.with(Args{"rollbackOnFailure": true, "drift": "repair", "stuckSeconds": 6})
			l.settlesOn(selfSigned, certificate("web", "own"))
			l.settlesOn(selfSigned, certificate("web", "own").spec("commonName: web"))
			assert.Equal(l.t, "web", l.live("Secret/tls").GetAnnotations()["cert-manager.io/common-name"])
			l.chart(selfSigned, certificate("web", "absent").spec("commonName: web"))
			assert.Regexp(l.t, `(?s)Certificate \S+ failed: its operator has reported an error for 6s.*"absent" not found.*is ready again`, l.upFails())
			l.saveRecording("Certificate/web", "CertificateRequest/")

			l.settlesOn(selfSigned, certificate("web", "own").spec("commonName: web"))
			l.remove("Certificate/web")
			l.up()
			require.NotNil(l.t, l.get("Certificate/web"))
			l.destroy()
			assert.Empty(l.t, l.names("Certificate", "Issuer"))
		},
		"is renamed": func(l *lab) {
			l.settlesOn(selfSigned, certificate("old", "own"))
			defer l.survives("Secret/tls")()
			assert.Contains(l.t, l.settlesOn(selfSigned, certificate("new", "own")), "/old is deleted before Certificate")
			l.rollsBack(selfSigned, certificate("newer", "own"))
			assert.Equal(l.t, []string{"Certificate/new"}, l.names("Certificate"))
		},
		"takes over a Secret of the chart's": func(l *lab) {
			l.settlesOn(selfSigned, secret("tls", "placeholder"))
			defer l.survives("Secret/tls")()
			assert.Contains(l.t, l.settlesOn(selfSigned, certificate("web", "own")), "/web takes it over")
			l.settlesOn(selfSigned, certificate("web", "own"), configMap("more", ""))
		},
	})
}

func TestWithRealOperatorsARolloutIsRecorded(t *testing.T) {
	withRealOperators(t, map[string]func(*lab){"": func(l *lab) {
		l.args["rollbackOnFailure"] = true
		web := rollout("web", atOnce).spec("progressDeadlineSeconds: 5, progressDeadlineAbort: true")
		l.settlesOn(web.image("app:1"))
		l.settlesOn(web.image("app:2"))
		l.chart(web.image("app:missing"))
		assert.Regexp(l.t, `(?s)Rollout \S+ failed: Degraded.*is ready again`, l.upFails())
		assert.Contains(l.t, l.settlesOn(rollout("web", untilPromotion).image("app:paused")), "is paused")
		l.saveRecording("Rollout/web")
	}})
}
