//go:build operators

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

func TestWithRealOperatorsARollout(t *testing.T) {
	web := rollout("web", blueGreenByHand)
	canary := rollout("web", untilPromotion)
	withRealOperators(t, map[string]func(*lab){
		"lives its life": func(l *lab) {
			l.args = l.with(Args{"rollbackOnFailure": true, "drift": "repair", "stuckSeconds": 4})
			simple := rollout("web", atOnce)
			l.settlesOn(simple, service("web"))
			l.settlesOn(simple.image("app:2"), service("web"))
			l.chart(simple.image("app:missing"), service("web"))
			assert.Regexp(l.t, `(?s)stuck in ImagePullBackOff.*is ready again`, l.upFails())
			l.settlesOn(simple.image("app:2"), service("web"))
			l.patchAs("kubectl-patch", "Rollout/web", `{"spec": {"replicas": 1}}`)
			assert.Contains(l.t, l.up(), "was edited")
			assert.Equal(l.t, 2, l.replicas("Rollout/web"))
			l.destroy()
			assert.Empty(l.t, l.names("Pod", "Rollout"))
		},
		"stays paused through an upgrade, a repair and a rollback": func(l *lab) {
			l.args["drift"] = "repair"
			l.settlesOn(web, service("web"))
			since, stable := l.moment(), l.rolloutStatus("stableRS")
			assert.Contains(l.t, l.settlesOn(web.image("app:2"), service("web")), "is paused, and waits for a person")
			assert.NotContains(l.t, l.settlesOn(web.image("app:2"), service("web").annotate("note", "new"), configMap("added", "")), "edited")
			l.patchAs("kubectl-edit", "Service/web", `{"spec": {"selector": {"app": "typo"}}}`)
			l.up()
			l.preview("--expect-no-changes")
			assert.Equal(l.t, "webx", field(l.live("Service/web"), "spec", "selector", "app"))
			assert.Contains(l.t, l.rollsBack(web.image("app:2"), service("web").annotate("note", "newer")), "until you promote them")
			assert.Equal(l.t, []string{stable}, l.hashesSelected(since))
			l.promote()
		},
		"keeps what its stable pods use until the promotion": func(l *lab) {
			l.settlesOn(usingConfig(canary, "one"), configMap("one", ""))
			l.chart(usingConfig(canary, "two"), configMap("two", ""))
			assert.Contains(l.t, l.up("--plan", l.savePlan()), "ConfigMap "+l.ns+"/one has left the chart, and waits for a later update")
			l.preview("--expect-no-changes")
			l.up()
			require.NotNil(l.t, l.get("ConfigMap/one"))
			l.promote()
			l.settlesOn(usingConfig(canary, "two"), configMap("two", ""))
			assert.Nil(l.t, l.get("ConfigMap/one"))
		},
		"keeps that too when a person pauses it": func(l *lab) {
			slow := rollout("web", "canary: { steps: [{ setWeight: 50 }, { pause: { duration: 1h } }] }")
			l.settlesOn(usingConfig(slow, "one"), configMap("one", ""))
			l.chart(usingConfig(slow, "two"), configMap("two", ""))
			up := l.startUp()
			l.eventually("it is at its pause", func() bool { return l.rolloutStatus("phase") == "Paused" })
			l.patchAs("kubectl-argo-rollouts", "Rollout/web", `{"spec": {"paused": true}}`)
			l.must(up.Wait())
			l.preview("--expect-no-changes")
			assert.NotNil(l.t, l.get("ConfigMap/one"))
		},
		"stays paused through a kill": func(l *lab) {
			l.expectKills()
			l.settlesOn(usingConfig(web, "one"), configMap("one", ""), service("web"))
			since, stable := l.moment(), l.rolloutStatus("stableRS")
			next := []any{usingConfig(web, "two").sim("start", "3s"), configMap("two", ""), service("web").annotate("note", "new")}
			l.chart(next...)
			up := l.startUp()
			l.when("Rollout/web changed")
			l.kill(up)
			assert.Contains(l.t, l.up(), "is paused, and waits for a person")
			assert.Equal(l.t, []string{stable}, l.hashesSelected(since))
			require.NotNil(l.t, l.get("ConfigMap/one"))
			l.promote()
			l.up()
			assert.Nil(l.t, l.get("ConfigMap/one"))
		},
		"prunes at once if it promotes itself": func(l *lab) {
			l.settlesOn(usingConfig(rollout("web", atOnce), "one"), configMap("one", ""))
			l.settlesOn(usingConfig(rollout("web", atOnce), "two"), configMap("two", ""))
			assert.Nil(l.t, l.get("ConfigMap/one"))
		},
		"takes a Deployment's place, with new labels": func(l *lab) {
			l.settlesOn(slowWeb, service("web"))
			since := l.moment()
			l.chart(reselected(web), reselected(service("web")))
			assert.Contains(l.t, l.upFails(), "Argo starts no pod")
			l.settlesOn(reselected(canary.sim("start", "1s")), reselected(service("web")))
			assert.False(l.t, l.hadAGap(since))
		},
		"changes its selector": func(l *lab) {
			l.settlesOn(canary, service("web"))
			since := l.moment()
			l.chart(reselected(canary.sim("start", "1s")), reselected(service("web")))
			assert.Contains(l.t, l.upFails(), "without waiting for a promotion")
			l.args["rules"] = []any{Args{"match": Args{"kind": "Rollout"}, "allowReplace": true}}
			l.up()
			assert.False(l.t, l.hadAGap(since))
			assert.Empty(l.t, l.ownerless())
			l.preview("--expect-no-changes")
		},
		"refuses a Service's new label that its stable pods lack": func(l *lab) {
			l.settlesOn(web, service("web"))
			since := l.moment()
			l.chart(withTier(web), withTier(service("web")))
			assert.Contains(l.t, l.upFails(), "lack the new labels")
			l.settlesOn(withTier(web), service("web"))
			l.promote()
			l.settlesOn(withTier(web), withTier(service("web")))
			assert.False(l.t, l.hadAGap(since))
			assert.NotContains(l.t, l.hashesSelected(since), "")
		},
		"gets its Service back without being promoted": func(l *lab) {
			l.settlesOn(web, service("web"))
			l.settlesOn(web.image("app:2"), service("web"))
			since, stable := l.moment(), l.rolloutStatus("stableRS")
			l.remove("Service/web")
			l.up()
			l.settlesOn(web.image("app:2").annotate("note", "new"), service("web").annotate("note", "new"))
			assert.Equal(l.t, []string{stable}, l.hashesSelected(since))
			l.promote()
		},
		"skips no approval under another name": func(l *lab) {
			l.settlesOn(web, service("web"))
			renamed := strings.NewReplacer("name: 'web'", "name: front", "activeService: web", "activeService: front")
			next := web.image("app:2").String()
			for says, documents := range map[string][]any{
				"gets another activeService": {strings.Replace(next, "activeService: web", "activeService: front", 1), renamed.Replace(service("web").String())},
				"cannot start while":         {strings.Replace(next, "name: 'web'", "name: front", 1), service("web")},
				"comes as Rollout":           {renamed.Replace(next), renamed.Replace(service("web").String())},
			} {
				l.chart(documents...)
				assert.Contains(l.t, l.upFails(), says)
			}
		},
		"hands its Service to a Deployment while another is paused": func(l *lab) {
			l.settlesOn(web, service("web"), rollout("other", untilPromotion))
			since := l.moment()
			l.chart(slowWeb, service("web"), rollout("other", untilPromotion).image("app:2"))
			l.up()
			l.eventually("the hash is gone", func() bool {
				return field(l.live("Service/web"), "spec", "selector", "rollouts-pod-template-hash") == ""
			})
			assert.Len(l.t, l.hashesSelected(since), 2)
		},
		"gives way to a Deployment with new labels": func(l *lab) {
			l.settlesOn(web, service("web"))
			since := l.moment()
			l.settlesOn(reselected(slowWeb), reselected(service("web")), job("check").hook("post-upgrade").sim("run", "3s"))
			assert.False(l.t, l.hadAGap(since))
		},
		"takes its Service back in a rollback, without being promoted": func(l *lab) {
			l.settlesOn(web, service("web"))
			l.settlesOn(web.image("app:2"), service("web"))
			since, stable := l.moment(), l.rolloutStatus("stableRS")
			l.args["hooks"] = Args{"afterReady": true}
			l.rollsBack(reselected(slowWeb), reselected(service("web")))
			assert.Equal(l.t, stable, field(l.live("Service/web"), "spec", "selector", "rollouts-pod-template-hash"))
			l.settlesOn(web.image("app:3"), service("web"))
			assert.Equal(l.t, stable, l.rolloutStatus("stableRS"))
			assert.False(l.t, l.hadAGap(since))
		},
		"keeps the hash in a Service that a rollback has made again": func(l *lab) {
			l.settlesOn(web, service("web"))
			l.settlesOn(web.image("app:2"), service("web"))
			since, stable := l.moment(), l.rolloutStatus("stableRS")
			l.rollsBack(web.image("app:2"), service("web").spec("clusterIP: None"))
			l.settlesOn(web.image("app:2"), service("web"))
			l.settlesOn(web.image("app:2"), service("web").annotate("note", "new"))
			assert.Equal(l.t, []string{stable}, l.hashesSelected(since))
		},
		"leaves no hash in a Service that is made again": func(l *lab) {
			l.settlesOn(web, service("web"))
			l.remove("Service/web")
			l.settlesOn(reselected(slowWeb), reselected(service("web")))
			assert.Empty(l.t, field(l.live("Service/web"), "spec", "selector", "rollouts-pod-template-hash"))
		},
		"hands back a Service outside the chart": func(l *lab) {
			// The pods that stop are the Rollout's, which have the Deployment's labels.
			l.expect(invariant.SparesPods, `Deployment/web`)
			l.create(service("web"))
			l.settlesOn(web)
			l.settlesOn(web, slowWeb.image("app:2"))
			since, pods := l.moment(), l.podsOf("web")
			l.settlesOn(slowWeb.image("app:2"))
			assert.Nil(l.t, l.get("Rollout/web"))
			assert.Subset(l.t, pods, l.podsOf("web"), "the Deployment has made no new pod")
			assert.False(l.t, l.hadAGap(since))
			l.eventually("the hash is gone", func() bool {
				return field(l.live("Service/web"), "spec", "selector", "rollouts-pod-template-hash") == ""
			})
		},
		"hands that back in a rollback": func(l *lab) {
			l.create(service("web"))
			l.settlesOn(slowWeb)
			since := l.moment()
			l.args["hooks"] = Args{"afterReady": true}
			l.rollsBack(web)
			assert.False(l.t, l.hadAGap(since))
		},
		"hands back a Service that was made again": func(l *lab) {
			l.settlesOn(rollout("web", "canary: { stableService: web }"), service("web"))
			l.remove("Service/web")
			l.up()
			since := l.moment()
			l.settlesOn(slowWeb, service("web"))
			l.eventually("the hash is gone", func() bool {
				return field(l.live("Service/web"), "spec", "selector", "rollouts-pod-template-hash") == ""
			})
			assert.False(l.t, l.hadAGap(since))
		},
		"is refused another name, with other labels and Services too": func(l *lab) {
			l.settlesOn(web, service("web"))
			l.chart(rollout("front", strings.Replace(blueGreenByHand, "web", "front", 1)).image("app:2"), service("front"))
			assert.Contains(l.t, l.upFails(), "without waiting for a promotion")
		},
		"rolls for its configuration": func(l *lab) {
			l.args["rollout"] = Args{"restartOnConfigChange": true}
			l.settlesOn(usingConfig(rollout("web", atOnce), "one"), configMap("one", "1"))
			before := l.rolloutStatus("stableRS")
			l.settlesOn(usingConfig(rollout("web", atOnce), "one"), configMap("one", "2"))
			assert.NotEqual(l.t, before, l.rolloutStatus("stableRS"))
		},
		"is not judged by its last version": func(l *lab) {
			l.args["stuckSeconds"] = 4
			l.settlesOn(canary)
			l.settlesOn(canary.image("app:2"))
			l.chart(canary.image("app:missing"))
			assert.Contains(l.t, l.upFails(), "stuck in ImagePullBackOff")
			l.abort()
			assert.Contains(l.t, l.upFails(), "kubectl argo rollouts retry rollout web -n "+l.ns)
			assert.Contains(l.t, l.settlesOn(canary.image("app:3")), "is paused")
		},
	})
}

func TestWithRealOperatorsARolloutByReference(t *testing.T) {
	template := func(name, tag string) document {
		return deployment(name).spec("replicas: 0").image("app:"+tag).sim("start", "1s")
	}
	withRealOperators(t, map[string]func(*lab){
		"takes its turn": func(l *lab) {
			l.args["rollout"] = Args{"maxParallel": 1}
			l.settlesOn(template("a", "1"), rolloutOf("a", atOnce, "never"), template("b", "1"), rolloutOf("b", atOnce, "never"))
			l.chart(template("a", "2"), rolloutOf("a", atOnce, "never"), template("b", "2"), rolloutOf("b", atOnce, "never"))
			l.up("-p", "8")
			history := l.history("Rollout/a")
			require.Equal(l.t, "Healthy", field(history[len(history)-1].Unstructured, "status", "phase"))
			for _, s := range history {
				if field(s.Unstructured, "status", "phase") != "Healthy" {
					assert.Less(l.t, s.version, l.when("Deployment/b changed"))
				}
			}
		},
		"is not judged by its last version": func(l *lab) {
			l.args["stuckSeconds"] = 6
			web := rolloutOf("web", untilPromotion, "never")
			l.settlesOn(template("web", "1"), web)
			l.settlesOn(template("web", "2"), web)
			l.chart(template("web", "missing"), web)
			assert.Contains(l.t, l.upFails(), "stuck in ImagePullBackOff")
			l.abort()
			assert.Contains(l.t, l.settlesOn(template("web", "3"), web), "is paused")
		},
		"keeps its Deployment scaled down, and hands the pods back": func(l *lab) {
			l.args["drift"] = "repair"
			l.expect(invariant.SucceedsTruly, `Deployment/web differs in .spec.replicas`)
			l.expect(invariant.SparesPods, `Deployment/web`)
			web := rolloutOf("web", atOnce, "onsuccess")
			l.settlesOn(slowWeb, service("web"))
			since := l.moment()
			l.chart(slowWeb, web, service("web"))
			l.up()
			l.eventually("it is scaled down", func() bool { return l.replicas("Deployment/web") == 0 })
			assert.NotContains(l.t, l.preview("--expect-no-changes"), "edited")
			l.settlesOn(slowWeb.annotate("note", "new"), web, service("web"))
			l.remove("Deployment/web")
			l.up()
			assert.Zero(l.t, l.replicas("Deployment/web"))
			l.settlesOn(slowWeb, service("web"))
			assert.Equal(l.t, 2, l.replicas("Deployment/web"))
			assert.False(l.t, l.hadAGap(since))
		},
		"refuses a selector of its own at which the Deployment would take its pods": func(l *lab) {
			web := rolloutOf("web", atOnce, "never")
			l.settlesOn(withTier(template("web", "1")), web, service("web"))
			l.chart(withTier(template("web", "1")), strings.Replace(web.String(), "app: 'webx'", "tier: front", 1), service("web"))
			assert.Contains(l.t, l.upFails(), "would take them over")
		},
		"hands the pods back under an autoscaler": func(l *lab) {
			l.expect(invariant.SparesPods, `Deployment/web`)
			scaler := strings.NewReplacer("apps/v1", "argoproj.io/v1alpha1", "Deployment", "Rollout").Replace(autoscaler("web", 2).String())
			l.chart(deployment("web"), rolloutOf("web", atOnce, "onsuccess"), service("web"), scaler)
			l.up()
			l.eventually("it is scaled down", func() bool { return l.replicas("Deployment/web") == 0 })
			since := l.moment()
			l.settlesOn(deployment("web"), service("web"), autoscaler("web", 2))
			assert.Equal(l.t, 2, l.replicas("Deployment/web"))
			assert.False(l.t, l.hadAGap(since))
		},
		"names another Deployment, and leaves the first its pods": func(l *lab) {
			l.expect(invariant.SparesPods, `Deployment/(web|next)`)
			l.chart(deployment("web"), rolloutOf("web", atOnce, "onsuccess"), service("web"))
			l.up()
			l.eventually("it is scaled down", func() bool { return l.replicas("Deployment/web") == 0 })
			next := strings.Replace(deployment("web").image("app:2").String(), "'web'", "'next'", 1)
			l.chart(deployment("web"), next, strings.Replace(rolloutOf("web", atOnce, "onsuccess").String(), "name: web,", "name: next,", 1), service("web"))
			l.up()
			assert.Equal(l.t, "onsuccess", field(l.live("Rollout/web"), "spec", "workloadRef", "scaleDown"))
			assert.NotZero(l.t, l.replicas("Deployment/web"))
		},
		"gets a template of its own, and loses it again": func(l *lab) {
			l.expect(invariant.SparesPods, `Deployment/web`)
			l.chart(deployment("web"), rolloutOf("web", atOnce, "onsuccess"), service("web"))
			l.up()
			l.eventually("it is scaled down", func() bool { return l.replicas("Deployment/web") == 0 })
			l.settlesOn(deployment("web"), rollout("web", atOnce).image("app:2"), service("web"))
			assert.Empty(l.t, field(l.live("Rollout/web"), "spec", "workloadRef", "scaleDown"))
			l.settlesOn(template("web", "3"), rolloutOf("web", atOnce, "never"), service("web"))
			assert.Equal(l.t, "Healthy", l.rolloutStatus("phase"))
		},
		"hands the pods back after a kill": func(l *lab) {
			l.expectKills()
			l.expect(invariant.SparesPods, `Deployment/web`)
			proxy := l.throughProxy()
			l.chart(deployment("web"), rolloutOf("web", atOnce, "onsuccess"), service("web"))
			l.up()
			l.eventually("it is scaled down", func() bool { return l.replicas("Deployment/web") == 0 })
			since := l.moment()
			l.chart(deployment("web"), service("web"))
			l.kill(l.upUntilWrite(proxy, func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/rollouts/web") }))
			l.up()
			assert.Equal(l.t, 2, l.replicas("Deployment/web"))
			assert.False(l.t, l.hadAGap(since))
		},
		"hands the pods back in a rollback": func(l *lab) {
			l.expect(invariant.SparesPods, `Deployment/web`)
			l.settlesOn(slowWeb, service("web"))
			since := l.moment()
			l.args = l.with(Args{"rollbackOnFailure": true, "hooks": Args{"afterReady": true}})
			l.chart(slowWeb, rolloutOf("web", atOnce, "onsuccess"), service("web"), failingHook.sim("run", "2s"))
			assert.Contains(l.t, l.upFails(), "is ready again")
			assert.Equal(l.t, 2, l.replicas("Deployment/web"))
			assert.False(l.t, l.hadAGap(since))
		},
	})
}

func TestWithRealOperatorsArgosRoutes(t *testing.T) {
	routed := func(routing string) document {
		return rollout("web", "canary: { steps: [{ setWeight: 30 }, { pause: {} }], "+routing+" }")
	}
	withRealOperators(t, map[string]func(*lab){
		"in Istio": func(l *lab) {
			l.args["drift"] = "repair"
			l.expect(invariant.SucceedsTruly, `VirtualService/web differs in .*weight`)
			web := routed("trafficRouting: { istio: { virtualService: { name: web }, destinationRule: { name: web, stableSubsetName: old, canarySubsetName: new } } }")
			chart := func(image, timeout string) []any {
				return []any{web.image(image), service("web"), operated("VirtualService", "web").spec(fmt.Sprintf("hosts: [web], http: [{ timeout: %s, route: ["+
					"{ destination: { host: web, subset: old }, weight: 100 }, { destination: { host: web, subset: new }, weight: 0 }] }]", timeout)),
					operated("DestinationRule", "web").spec(fmt.Sprintf("host: web, subsets: [{ name: old, labels: { app: webx }, trafficPolicy: { tls: { sni: %s } } }, "+
						"{ name: new, labels: { app: webx } }]", timeout))}
			}
			l.settlesOn(chart("app:1", "1s")...)
			l.settlesOn(chart("app:2", "1s")...)
			since := l.moment()
			assert.Regexp(l.t, `timeout: +"1s" => "2s"`, l.must(func() (string, error) { l.chart(chart("app:2", "2s")...); return l.Run("preview", "--diff") }()))
			l.settlesOn(chart("app:2", "2s")...)
			l.rollsBack(chart("app:2", "3s")...)
			assert.Contains(l.t, fmt.Sprint(l.live("VirtualService/web").Object["spec"]), "timeout:2s")
			for _, s := range append(l.history("VirtualService/web"), l.history("DestinationRule/web")...) {
				if spec := fmt.Sprint(s.Object["spec"]); s.version > since {
					assert.True(l.t, strings.Contains(spec, "weight:30") || strings.Count(spec, "rollouts-pod-template-hash") == 2, spec)
				}
			}
			l.settlesOn(chart("app:2", "2s")...)
			l.remove("DestinationRule/web")
			l.up()
			l.eventually("the hashes are back", func() bool {
				return strings.Count(fmt.Sprint(l.live("DestinationRule/web").Object["spec"]), "rollouts-pod-template-hash") == 2
			})
			l.preview("--expect-no-changes")
		},
		"in nginx": func(l *lab) {
			l.args["drift"] = "repair"
			web := routed("stableService: web, canaryService: next, trafficRouting: { nginx: { stableIngress: web } }")
			next := strings.Replace(service("web").String(), "name: 'web'", "name: next", 1)
			route := document{apiVersion: "networking.k8s.io/v1", kind: "Ingress", name: "web"}.
				spec("rules: [{ http: { paths: [{ path: /, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }] } }]")
			l.settlesOn(web, service("web"), next, route)
			l.settlesOn(web.image("app:2"), service("web"), next, route)
			since := l.moment()
			l.settlesOn(web.image("app:2"), service("web").annotate("note", "new"), next, route.annotate("note", "new"))
			assert.Equal(l.t, "30", l.live("Ingress/web-web-canary").GetAnnotations()["nginx.ingress.kubernetes.io/canary-weight"])
			assert.Len(l.t, l.hashesSelected(since), 1)
		},
	})
}
