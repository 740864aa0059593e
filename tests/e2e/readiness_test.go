package e2e

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

var operatorsOnce sync.Once

// useOperators defines some operators' kinds, for all tests, and replays what the real operators wrote.
func (l *lab) useOperators() {
	operatorsOnce.Do(func() {
		for _, kind := range []string{"Rollout", "Certificate", "CertificateRequest", "Prometheus", "Gateway"} {
			l.define(kind)
		}
		require.NoError(l.t, errors.Join(replay("Rollout"), replay("Certificate"), replay("Prometheus")))
	})
}

// argoRollout is deleted in the background, as an operated document is. With the tag "missing" it is aborted, and with "paused" it waits for a person.
func argoRollout(name, tag string) document {
	strategy := atOnce
	if tag == "paused" {
		strategy = untilPromotion
	}
	return rollout(name, strategy).image("app:"+tag).spec("progressDeadlineAbort: true").annotate("pulumi.com/deletionPropagationPolicy", "background")
}

func TestOperatorsResources(t *testing.T) {
	unanswered := operated("Certificate", "tls").spec("secretName: tls")
	const issued = `{"status": {"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]}}`
	cases := map[string]func(*testing.T, *lab){}
	for name, test := range map[string]func(l *lab){
		"a Degraded Rollout fails, holds up the next, and is rolled back": func(l *lab) {
			l.args = l.with(Args{"rollbackOnFailure": true, "rollout": Args{"maxParallel": 1}})
			l.chart(argoRollout("a", "1"), argoRollout("b", "1"))
			l.up()
			l.chart(argoRollout("a", "missing"), argoRollout("b", "missing"))
			assert.Contains(l.t, l.preview(), "2 workloads to roll, 1 at a time")
			output := l.upFails()
			assert.Contains(l.t, output, "Rollout "+l.ns+"/a failed: Degraded: ")
			assert.Contains(l.t, output, "kubectl argo rollouts retry rollout a -n "+l.ns)
			assert.Contains(l.t, output, "is ready again")
			assert.Equal(l.t, "Healthy", field(l.live("Rollout/a"), "status", "phase"))
			assert.EqualValues(l.t, 1, l.live("Rollout/b").GetGeneration())
		},
		"a Rollout soaks, and one that waits for a person ends the wait": func(l *lab) {
			l.args["rollout"] = Args{"soakSeconds": 1}
			l.chart(argoRollout("a", "1"))
			l.up()
			l.chart(argoRollout("a", "paused"))
			output := l.up()
			assert.Contains(l.t, output, "ready, and must stay so for 1s")
			assert.Contains(l.t, output, "Rollout "+l.ns+"/a is paused, and waits for a person")
		},
		"a paused Rollout keeps what has left the chart": func(l *lab) {
			l.settlesOn(argoRollout("a", "1"), configMap("old", ""))
			l.settlesOn(argoRollout("a", "paused"))
			require.NotNil(l.t, l.get("ConfigMap/old"))
			l.settlesOn(argoRollout("a", "2"))
			assert.Nil(l.t, l.get("ConfigMap/old"))
		},
		"a route that a Rollout selects keeps its weights": func(l *lab) {
			l.define("HTTPRoute")
			l.expect(invariant.SucceedsTruly, "HTTPRoute/web differs in .spec.rules")
			l.args["drift"] = "repair"
			web := rollout("web", "canary: { stableService: old, canaryService: new, trafficRouting: "+
				"{ plugins: { argoproj-labs/gatewayAPI: { httpRouteSelector: { matchLabels: { app: web } } } } } }").
				annotate("pulumi.com/deletionPropagationPolicy", "background")
			const rules = `[{"backendRefs": [{"name": "old", "weight": %d}, {"name": "new", "weight": %d}]}]`
			route := func(host string) string {
				d := operated("HTTPRoute", "web").annotate("pulumi.com/skipAwait", "true").spec(fmt.Sprintf("hostnames: [%s], rules: "+rules, host, 100, 0))
				return strings.Replace(d.String(), "metadata: { ", "metadata: { labels: { app: web }, ", 1)
			}
			l.settlesOn(web, route("a"))
			l.patchAs("gatewayAPI", "HTTPRoute/web", fmt.Sprintf(`{"spec": {"rules": `+rules+`}}`, 70, 30))
			l.preview("--expect-no-changes")
			l.settlesOn(web, route("b"))
			assert.Contains(l.t, fmt.Sprint(l.live("HTTPRoute/web").Object["spec"]), "name:new weight:30")
		},
		"a Prometheus is as ready as its pods": func(l *lab) {
			l.args = l.with(Args{"rollbackOnFailure": true, "stuckSeconds": 4})
			l.expect(invariant.SparesPods, "StatefulSet/prometheus-main lost a pod") // in the rollback, which writes only the Prometheus
			for _, tag := range []string{"1", "2"} {
				l.chart(prometheus(tag))
				l.up()
				assert.Equal(l.t, "prometheus:"+tag, l.image("StatefulSet/prometheus-main"))
				assert.True(l.t, l.isReady("StatefulSet/prometheus-main"))
			}
			l.chart(prometheus("missing"))
			assert.Regexp(l.t, `(?s)Prometheus \S+ failed: a pod has been stuck in ImagePullBackOff.*is ready again`, l.upFails())
		},
		"a Certificate's Issuer does not exist": func(l *lab) {
			l.args["stuckSeconds"] = 2
			l.settlesOn(certificate("web", "own"))
			l.chart(certificate("web", "absent"))
			assert.Regexp(l.t, `its operator has reported an error for 2s.*"absent" not found`, l.upFails())
		},
		"an operator falls silent": func(l *lab) {
			l.args["stuckSeconds"] = 2
			l.settlesOn(certificate("web", "own"))
			l.chart(operated("Certificate", "web").spec("secretName: other"))
			assert.Contains(l.t, l.upFails(), "its operator has reported on it before, and for 2s has said nothing of this change")
		},
		"a Certificate holds up what depends on it, and a Gateway has an address": func(l *lab) {
			l.chart(unanswered, operated("Gateway", "edge").spec("gatewayClassName: x").after("cert-manager.io/Certificate/tls"))
			up := l.startUp()
			l.when("Certificate/tls created")
			l.patch("Certificate/tls", `{"status": {"conditions": [{"type": "Ready", "status": "False", "message": "not issued yet"}]}}`, "status")
			l.awaitOutput(up, "Ready is False: not issued yet")
			assert.Nil(l.t, l.get("Gateway/edge"))
			l.patch("Certificate/tls", issued, "status")
			l.when("Gateway/edge created")
			l.patch("Gateway/edge", `{"status": {"addresses": [{"value": "192.0.2.7"}], "conditions": [{"type": "Programmed", "status": "True"}]}}`, "status")
			l.must(up.Wait())
			assert.Equal(l.t, Args{"Gateway/" + l.ns + "/edge": "192.0.2.7"}, l.output("addresses"))
			l.preview("--expect-no-changes")
		},
		"an error that lasts fails the wait": func(l *lab) {
			l.args["stuckSeconds"] = 4
			l.chart(unanswered, deployment("operator").sim("needs", "ConfigMap/never"))
			up := l.startUp()
			l.when("Certificate/tls created")
			l.patch("Certificate/tls", `{"status": {"conditions": [{"type": "Issuing", "status": "False", "reason": "Failed", "message": "rate limited"}]}}`, "status")
			assert.Contains(l.t, l.mustFail(up.Wait()), "its operator has reported an error for 4s (Issuing is False: rate limited)")
		},
		"no operator runs": func(l *lab) {
			l.args["stuckSeconds"] = 1
			l.chart(unanswered, operated("Certificate", "skipped").spec("secretName: x").annotate("pulumi.com/skipAwait", "true"))
			output := l.up()
			assert.Contains(l.t, output, "no operator has reported on Certificate "+l.ns+"/tls")
			assert.NotContains(l.t, output, "reported on Certificate "+l.ns+"/skipped")
			assert.NotContains(l.t, l.up(), "no operator")
		},
		"it needs a post hook that waits for it": func(l *lab) {
			l.args = l.with(Args{"stuckSeconds": 6, "hooks": Args{"afterReady": true}})
			l.chart(unanswered, job("make-issuer").hook("post-install"))
			up := l.startUp()
			l.when("Certificate/tls created")
			l.patch("Certificate/tls", `{"status": {"conditions": [{"type": "Ready", "status": "False", "message": "no issuer"}]}}`, "status")
			l.when("Job/make-issuer ready")
			l.patch("Certificate/tls", issued, "status")
			assert.Contains(l.t, l.must(up.Wait()), "makes no progress, and may need a post hook")
		},
		"a kind of no known operator is awaited by what depends on it": func(l *lab) {
			l.chart(l.widgetCRD(), l.widget("one"), configMap("later", "").after(l.group()+"/Widget/one"))
			up := l.startUp()
			l.awaitOutput(up, "its controller has not seen the change yet")
			require.Nil(l.t, l.get("ConfigMap/later"))
			l.patch("Widget/one", `{"status": {"observedGeneration": "1"}}`, "status")
			assert.NotContains(l.t, l.must(up.Wait()), "no operator")
		},
	} {
		cases[name] = func(_ *testing.T, l *lab) {
			l.useOperators()
			test(l)
		}
	}
	inBothModes(t, cases)
}
