package e2e

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

func TestTriplesAreAllAppliedWithinOnePodStart(t *testing.T) {
	l := newChildLab(t).onCLI()
	var documents []any
	for _, name := range []string{"a", "b", "c"} {
		// No pod starts before the last object exists, so any wait between the applies would hang.
		documents = append(documents, ingress(name).annotate("sim/needs", "Endpoints/"+name), service(name), deployment(name).sim("needs", "ConfigMap/go"))
	}
	l.chart(documents...)
	l.file("templates/NOTES.txt", "Installed {{ .Release.Name }}.")
	up := l.startUp()
	for _, name := range []string{"a", "b", "c"} {
		l.inOrder("Service/"+name+" created", "Deployment/a created", "Ingress/"+name+" created")
	}
	l.eventually("the row says what it waits for", func() bool { return strings.Contains(up.Output(), "0/1 pods ready") })
	l.create(configMap("go", ""))
	output := l.must(up.Wait())

	assert.Len(t, regexp.MustCompile(`Ingress \S+/a .*waiting for an address`).FindAllString(output, -1), 1, "a state is told once")
	assert.Regexp(t, `revision 1 ready in [\d.]+s; critical path:(?s).*s  (Ingress|Deployment) lab\d+/\w ready`, output)
	assert.Equal(t, []any{"app", l.ns, "1.0.0", "Installed app.", 1.0},
		[]any{l.output("name"), l.output("namespace"), l.output("version"), l.output("notes"), l.output("revision")})
	assert.Len(t, l.output("resources"), 9)
	assert.Len(t, l.output("plan"), 1)
	addresses := l.output("addresses").(map[string]any)
	assert.Equal(t, cluster.Address, addresses["Ingress/"+l.ns+"/b"])
	assert.Equal(t, field(l.live("Service/b"), "spec", "clusterIP"), addresses["Service/"+l.ns+"/b"])
	assert.Equal(t, "urn:pulumi:dev::test::chartwave:index:Chart$kubernetes:apps/v1:Deployment::app:"+l.ns+"/a", l.urn("Deployment", "/a"))
}

func TestUndeclaredNeedsNeverBlockOneWorker(t *testing.T) {
	l := newLab(t).onCLI()
	peers := "Service/left,Service/right"
	l.chart(
		statefulSet("left").sim("needs", peers), statefulSet("right").sim("needs", peers),
		service("left").spec("clusterIP: None"), service("right").spec("clusterIP: None"),
		deployment("a").sim("needs", "Endpoints/b,Deployment/b"), deployment("b").sim("needs", "Endpoints/c,Deployment/c"),
		deployment("c"), service("b"), service("c"),
		service("front").spec("type: LoadBalancer").annotate("sim/needs", "Endpoints/balancer"), deployment("balancer"), service("balancer"),
		claim("late", "ReadWriteOnce").spec("storageClassName: late"), claim("unused", "ReadWriteOnce").spec("storageClassName: late"),
		deployment("user").pod(mounting("late")),
		service("nobody"), statefulSet("zero").spec("replicas: 0").sim("error", "ImagePullBackOff"),
		deployment("paused").spec("paused: true"), workload("DaemonSet", "daemon").spec("updateStrategy: { type: OnDelete }"),
	)
	l.up()

	l.inOrder("Service/right created", "StatefulSet/left created")
	l.inOrder("Service/left created", "StatefulSet/right created")
	l.inOrder("Deployment/c ready", "Deployment/b ready", "Deployment/a ready")
	for _, ref := range []string{"StatefulSet/left", "StatefulSet/right", "Deployment/a", "Deployment/user"} {
		assert.True(t, sighting{Unstructured: l.live(ref)}.ready(), ref)
	}
	assert.Equal(t, "Bound", field(l.live("PersistentVolumeClaim/late"), "status", "phase"))
	assert.Equal(t, cluster.Address, l.output("addresses").(map[string]any)["Service/"+l.ns+"/front"])
}

func TestTwoChartsThatNeedEachOtherFinishWithOneWorker(t *testing.T) {
	l := newLab(t).onCLI()
	l.chart(service("a"), deployment("a").sim("needs", "Endpoints/b,Deployment/b"), configMap("from-a", ""))
	other := l.otherChart(service("b"), deployment("b").sim("needs", "Service/a,ConfigMap/from-a"), deployment("c").sim("needs", "Endpoints/a,Deployment/a"))
	l.Program = func(ctx *pulumi.Context) error {
		second, err := stack.NewChart(ctx, stack.Chartwave, "other", l.with(Args{"chart": other}))
		if err != nil {
			return err
		}
		_, err = stack.NewChart(ctx, stack.Chartwave, "last", l.with(Args{"chart": l.otherChart(configMap("last", ""))}), pulumi.DependsOn([]pulumi.Resource{second}))
		return errors.Join(err, l.declare(ctx))
	}
	l.up()
	l.inOrder("Deployment/b ready", "Deployment/a ready", "Deployment/c ready", "ConfigMap/last created")
}

func TestDependsOnBeatsKindOrderAndDestroyGoesInReverse(t *testing.T) {
	l := newLab(t)
	l.chart(
		deployment("db").sim("start", "1s"), service("db").after("apps/Deployment/db"), configMap("settings", ""),
		job("migrate").after("/Service/db").sim("run", "1s"),
		deployment("web").after("batch/Job/migrate").sim("stop", "1s").container("envFrom: [{ configMapRef: { name: settings } }]"),
	)
	l.up()
	l.inOrder("Deployment/db ready", "Service/db created", "Job/migrate created", "Job/migrate ready", "Deployment/web created")
	assert.Len(t, l.output("plan"), 4)

	webPod := "Pod/" + l.list("Pod")[2].GetName()
	require.Contains(t, webPod, "web-")
	l.destroy()
	l.inOrder(webPod+" gone", "Deployment/web gone", "Job/migrate deleting", "Job/migrate gone", "Service/db deleting", "Deployment/db deleting")
	l.inOrder("Deployment/web gone", "ConfigMap/settings deleting")
	assert.Empty(t, l.names("Pod", "Deployment", "Service", "ConfigMap", "Secret"))
}

func TestAnUpFollowsTheOrderThatThePlanCommandPrints(t *testing.T) {
	l := newLab(t)
	l.chart(
		ingress("web").after("apps/Deployment/web"), deployment("web").after("batch/Job/seed"), job("seed").after("apps/StatefulSet/db"),
		configMap("late", "").after("apps/StatefulSet/db"), statefulSet("db").sim("needs", "Service/db"), service("db"), secret("password", "x"),
		job("a-last").hook("pre-install").weight(1), job("b-second").hook("pre-install"), serviceAccount("c-first").hook("pre-install"),
	)
	type step struct{ Objects []struct{ Kind, Name string } }
	var plan struct{ Hooks, Waves []step }
	require.NoError(t, json.Unmarshal([]byte(l.plan("-o", "json")), &plan))
	var printed []string
	for _, s := range append(plan.Hooks, plan.Waves...) {
		for _, o := range s.Objects {
			printed = append(printed, o.Kind+"/"+o.Name+" created")
		}
	}
	require.Len(t, printed, 10)
	l.up()
	l.inOrder(printed...)
	assert.Len(t, l.output("plan"), len(plan.Waves))
}

func TestOneRuleMakesTheAppWaitForItsSubchart(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web"), service("web"), secret("password", "x"), configMap("unwanted", ""), deployment("slow").sim("needs", "ConfigMap/never"))
	l.file("charts/postgresql/Chart.yaml", "apiVersion: v2\nname: postgresql\nversion: 1.0.0\n")
	l.file("charts/postgresql/templates/db.yaml",
		manifest(service("db"), statefulSet("db").sim("start", "1s").container("envFrom: [{ secretRef: { name: password } }]")))
	l.args["rules"] = []any{
		Args{"match": Args{}, "dependsOn": []any{Args{"subchart": "postgresql"}}},
		Args{"match": Args{"name": "sl*"}, "skipAwait": true},
		Args{"match": Args{"kind": "ConfigMap"}, "exclude": true},
		Args{"match": Args{"kind": "Service", "name": "web"}, "annotations": Args{"team": "shop"}},
		Args{"match": Args{"kind": "CronJob"}, "skipAwait": true},
	}
	output := l.up()

	l.inOrder("Secret/password created", "StatefulSet/db created", "StatefulSet/db ready", "Service/web created", "Deployment/web created")
	assert.Contains(t, output, `rules[4].match {kind: "CronJob"} matches no object`)
	assert.Nil(t, l.get("ConfigMap/unwanted"))
	assert.NotContains(t, l.helm("get", "manifest", "app"), "unwanted")
	assert.Equal(t, "shop", l.live("Service/web").GetAnnotations()["team"])
}

func TestARuleMatchesByGroupNamespaceAndLabels(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web"), `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {tier: front}}}`)
	var rules []any
	for mark, match := range map[string]Args{
		"apps": {"group": "apps"}, "core": {"group": ""}, "here": {"namespace": l.ns}, "elsewhere": {"namespace": "other"},
		"front": {"labels": Args{"tier": "front"}}, "back": {"labels": Args{"tier": "back"}},
	} {
		rules = append(rules, Args{"match": match, "annotations": Args{mark: "matched"}})
	}
	l.args["rules"] = rules
	l.up()
	for ref, want := range map[string][]string{"Deployment/web": {"apps", "here"}, "ConfigMap/settings": {"core", "here", "front"}} {
		var marks []string
		for key, value := range l.live(ref).GetAnnotations() {
			if value == "matched" {
				marks = append(marks, key)
			}
		}
		assert.ElementsMatch(t, want, marks, ref)
	}
}

func TestOrderingAnnotationsWaitForLowerValues(t *testing.T) {
	l := newLab(t)
	l.chart(
		deployment("first").annotate("argocd.argoproj.io/sync-wave", "-1").sim("start", "1s"),
		deployment("second").sim("start", "1s"), configMap("third", "").annotate("werf.io/weight", "10"),
	)
	l.args["orderingAnnotations"] = []any{"argocd", "werf"}
	l.up()
	l.inOrder("Deployment/first ready", "Deployment/second created", "Deployment/second ready", "ConfigMap/third created")
	l.destroy()
	l.inOrder("ConfigMap/third gone", "Deployment/second deleting", "Deployment/second gone", "Deployment/first deleting")
}

func TestOneUpdateEditsAServiceAndMendsItsUnreadyDeployment(t *testing.T) {
	l := newLab(t)
	l.chart(service("web"), deployment("web").sim("error", "CrashLoopBackOff"))
	l.args["skipAwait"] = true
	l.up()
	l.eventually("the old pod crashes", func() bool { return len(l.list("Pod")) == 1 && field(&l.list("Pod")[0], "status", "startTime") != "" })

	l.chart(serviceOnPort("web", 8080), deployment("web").sim("start", "3s"))
	l.args["skipAwait"], l.args["stuckSeconds"] = false, 1
	l.up()
	assert.True(t, sighting{Unstructured: l.live("Deployment/web")}.ready())
}
