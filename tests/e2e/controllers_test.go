package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// These tests are of what Kubernetes' own controllers do, and leave undone, in a change.

func TestAStatefulSetGainsAClaimTemplate(t *testing.T) {
	store := statefulSet("db").spec("replicas: 3").sim("start", "300ms").pod("volumes: [{ name: own, emptyDir: {} }]")
	persistent := store.spec(ownClaims("1Gi"))
	with := func(change func(*lab)) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			l.expect(invariant.SparesPods, `StatefulSet/db lost a pod`)
			l.args["stuckSeconds"] = 8
			l.settlesOn(store)
			since := l.moment()
			change(l)
			for _, pod := range l.list("Pod") {
				assert.Contains(t, fmt.Sprint(pod.Object["spec"]), "claimName:own-"+pod.GetName())
			}
			serving := map[string]bool{}
			for _, s := range l.settled("Pod") {
				if delete(serving, s.GetName()); field(s.Unstructured, "status", "phase") == "Running" && !moments["deleting"](s) {
					serving[s.GetName()] = true
				}
				require.True(t, s.version <= since || len(serving) >= 2, "only %v serve", serving)
			}
			l.preview("--expect-no-changes")
		}
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"and has its pods replaced one at a time": with(func(l *lab) {
			assert.Contains(l.t, l.settlesOn(persistent), "its pods are replaced one at a time")
		}),
		"that cannot bind, and is rolled back": func(t *testing.T, l *lab) {
			l.args = l.with(Args{"rollbackOnFailure": true, "timeoutSeconds": 20})
			l.settlesOn(store)
			l.chart(strings.Replace(persistent.String(), "accessModes", "storageClassName: absent, accessModes", 1))
			assert.Contains(t, l.upFails(), "is ready again")
			assert.True(t, l.isReady("StatefulSet/db"))
		},
		"with a new image, and a kill": with(func(l *lab) {
			l.expectKills()
			proxy := l.throughProxy()
			l.chart(persistent.image("app:2"))
			l.kill(l.upUntilWrite(proxy, func(r *http.Request) bool {
				return r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, "/pods/db-1")
			}))
			l.up()
		}),
	})
}

func networkPolicy(name, spec string) document {
	return document{apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", name: name}.spec(spec)
}

func allowingDowntime(kind string) []any {
	return []any{Args{"match": Args{"kind": kind}, "allowDowntime": true}}
}

func TestASelectorChangesBeside(t *testing.T) {
	allowed := func(name string) document {
		return networkPolicy(name, "podSelector: { matchLabels: { app: 'webx' } }, ingress: [{}]")
	}
	denyAll := networkPolicy("deny", "podSelector: {}")
	refused := func(l *lab, why string) {
		before := l.uids("Deployment", "Pod")
		assert.Regexp(l.t, "cannot change its selector without failed requests: "+why+`.*allowDowntime: true`, l.upFails())
		assert.Equal(l.t, before, l.uids("Deployment", "Pod"))
	}
	forOtherStack := func(successor any) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			l.create(service("web"))
			l.settlesOn(usingConfig(slowWeb, "one"), configMap("one", ""))
			since := l.moment()
			assert.Contains(t, l.settlesOn(successor, configMap("two", "")), "selects its pods, and not the new ones")
			l.up()
			require.NotNil(t, l.get("ConfigMap/one"))
			labels := l.list("Deployment")[0].Object["spec"].(Args)["selector"].(Args)["matchLabels"]
			selector, err := json.Marshal([]Args{{"op": "replace", "path": "/spec/selector", "value": labels}})
			require.NoError(t, err)
			l.patch("Service/web", string(selector))
			l.settlesOn(successor, configMap("two", ""))
			assert.False(t, l.hadAGap(since))
			assert.Len(t, l.list("ReplicaSet"), 1)
			assert.Nil(t, l.get("ConfigMap/one"))
		}
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"its NetworkPolicy": func(t *testing.T, l *lab) {
			l.create(denyAll)
			l.settlesOn(slowWeb, service("web"), allowed("web"))
			l.chart(reselected(slowWeb), reselected(service("web")), reselected(allowed("web")))
			refused(l, "it stops allowing the traffic of the old pods")
			l.settlesOn(reselected(slowWeb), reselected(service("web")), reselected(allowed("web-2")))
			assert.Equal(t, []string{"NetworkPolicy/deny", "NetworkPolicy/web-2"}, l.names("NetworkPolicy"))
		},
		"the only NetworkPolicy": func(_ *testing.T, l *lab) {
			l.settlesOn(slowWeb, service("web"), allowed("web"))
			l.settlesOn(reselected(slowWeb), reselected(service("web")), reselected(allowed("web")))
		},
		"somebody else's NetworkPolicy": func(_ *testing.T, l *lab) {
			l.create(denyAll)
			l.create(allowed("theirs"))
			l.settlesOn(slowWeb, service("web"))
			l.chart(reselected(slowWeb), reselected(service("web")))
			refused(l, `NetworkPolicy \S+/theirs allows the traffic of its old pods`)
			outwards := networkPolicy("out", "podSelector: { matchLabels: { app: 'webx' } }, policyTypes: [Egress], egress: [{}]")
			l.chart(reselected(slowWeb), reselected(service("web")), reselected(outwards))
			refused(l, `NetworkPolicy \S+/theirs allows the traffic of its old pods`)
		},
		"somebody else's Service, and a rule for another workload": func(t *testing.T, l *lab) {
			l.create(service("web"))
			l.args["rules"] = []any{Args{"match": Args{"kind": "Deployment", "name": "agent"}, "allowDowntime": true}}
			l.settlesOn(slowWeb, deployment("agent"), ingress("web"))
			assert.Contains(t, l.settlesOn(deployment("front"), deployment("agent")), "Change the selector of Service "+l.ns+"/web, or stop those pods with")
			l.up()
			assert.Equal(t, []string{"Deployment/agent", "Deployment/front", "Deployment/web"}, l.names("Deployment", "Ingress"))
		},
		"a Deployment that would adopt the old pods": func(t *testing.T, l *lab) {
			l.settlesOn(slowWeb, service("web"))
			l.create(strings.Replace(deployment("web").String(), "name: 'web'", "name: neighbour", 1))
			l.awaitReady("Deployment/neighbour")
			l.chart(reselected(slowWeb), reselected(service("web")))
			refused(l, `its old pods stop before the new ones start, since Deployment \S+/neighbour selects them too`)
			l.args["rules"] = allowingDowntime("Deployment")
			l.expect(invariant.SparesPods, "Deployment/neighbour lost a pod") // that goes by the selector, which the two share
			assert.Contains(t, l.up(), "will be down for a while")
		},
		"a Service in a later chart": func(t *testing.T, l *lab) {
			l.withOtherChart(service("web"), true)
			l.settlesOn(slowWeb)
			since := l.moment()
			l.withOtherChart(reselected(service("web")), true)
			l.settlesOn(reselected(slowWeb))
			assert.False(t, l.hadAGap(since))
			assert.Empty(t, l.ownerless())
		},
		"a Service in a chart that runs at the same time": func(t *testing.T, l *lab) {
			l.withOtherChart(service("web"), false)
			l.settlesOn(slowWeb)
			since := l.moment()
			l.withOtherChart(reselected(service("web")), false)
			l.chart(reselected(slowWeb))
			l.up("-p", "8")
			assert.False(t, l.hadAGap(since))
			assert.Empty(t, l.ownerless())
		},
		"a Service in another stack": forOtherStack(reselected(usingConfig(slowWeb, "two"))),
		"that, and a new name":       forOtherStack(usingConfig(deployment("front"), "two")),
		"a policy that takes another peer": func(_ *testing.T, l *lab) {
			from := func(app string) document {
				return networkPolicy("db", "podSelector: {}, ingress: [{ from: [{ podSelector: { matchLabels: { app: "+app+" } } }] }]")
			}
			l.settlesOn(slowWeb, from("webx"))
			l.settlesOn(slowWeb, deployment("api"), from("apix"))
		},
		"no pods of its own": func(t *testing.T, l *lab) {
			l.args["stuckSeconds"] = 2
			l.create(deployment("web"))
			l.awaitReady("Deployment/web")
			l.settlesOn(service("web"))
			since := l.moment()
			l.chart(reselected(service("web")))
			assert.Contains(t, l.upFails(), "keeps its selector, since no pod for the other one is ready, and this chart makes none")
			assert.False(t, l.hadAGap(since))
			l.args["rules"] = allowingDowntime("Service")
			l.up()
		},
	})
}

// withOtherChart has the program declare a second chart, after the lab's or beside it.
func (l *lab) withOtherChart(document any, after bool) {
	args := l.with(Args{"chart": l.otherChart(document)})
	l.Program = func(ctx *pulumi.Context) error {
		first, err := l.newChart(ctx)
		var options []pulumi.ResourceOption
		if after {
			options = append(options, pulumi.DependsOn([]pulumi.Resource{first}))
		}
		if err == nil {
			_, err = stack.NewChart(ctx, stack.Chartwave, "other", args, options...)
		}
		return err
	}
}

func TestWhatAControllerHasTakenOverIsNotPruned(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.create(configMap("owner", ""))
		l.settlesOn(secret("taken", "x"), configMap("a", ""))
		l.patch("Secret/taken", fmt.Sprintf(`{"metadata": {"ownerReferences": [
			{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": %q, "controller": true}]}}`,
			l.live("ConfigMap/owner").GetUID()))
		defer l.survives("Secret/taken")()
		assert.Contains(t, l.settlesOn(configMap("a", "")), "since ConfigMap owner has taken it over")
		l.destroy()
	}})
}

func TestThePodsThatAreTriedMeetNoFalseRefusal(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"of a policy that lets only controllers create pods": func(t *testing.T, l *lab) {
			const group = "apiVersion: admissionregistration.k8s.io/v1"
			l.create(fmt.Sprintf(`{%s, kind: ValidatingAdmissionPolicy, metadata: {name: %s}, spec: {
matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]},
validations: [{expression: "request.userInfo.username != 'admin'", message: only controllers create pods}]}}`, group, l.ns))
			l.create(fmt.Sprintf(`{%s, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %s}, spec: {policyName: %[2]s, validationActions: [Deny],
matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}}}}}`, group, l.ns))
			l.chart(deployment("web"))
			l.eventually("the policy applies", func() bool { return strings.Contains(l.preview(), "judges them by who creates them") })
			l.up()
			assert.True(t, l.isReady("Deployment/web"))
		},
		"for a PriorityClass of the chart's with a long name": func(t *testing.T, l *lab) {
			name := (l.ns + strings.Repeat("x", 60))[:60]
			l.settlesOn(deployment("web").pod("priorityClassName: "+name),
				document{apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", name: name}.body("value: 1"))
			assert.True(t, l.isReady("Deployment/web"))
		},
	})
}

func TestARollbackThatChangesNothingSaysThatItHasMendedNothing(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		web := deployment("web").sim("needs", "ConfigMap/outside")
		l.create(configMap("outside", ""))
		l.settlesOn(web)
		l.rollsBack(web, configMap("a", ""))
		l.remove("ConfigMap/outside")
		l.remove(l.names("Pod")[slices.IndexFunc(l.names("Pod"), func(name string) bool { return strings.HasPrefix(name, "Pod/web") })])
		l.eventually("it is down", func() bool { return !l.isReady("Deployment/web") })
		l.args["timeoutSeconds"] = 3
		l.chart(web, configMap("b", ""))
		output := l.upFails()
		assert.Contains(t, output, "but that has not mended Deployment "+l.ns+"/web")
		assert.NotContains(t, output, "is ready again")
	}})
}
