package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

func rolling(s sighting) bool { return s.GetGeneration() > 1 && !s.ready() }

func (l *lab) image(ref string) string {
	containers, _, _ := unstructured.NestedSlice(l.live(ref).Object, "spec", "template", "spec", "containers")
	return containers[0].(map[string]any)["image"].(string)
}

func TestALimitedRolloutStopsAtAFailureAndResumesThere(t *testing.T) {
	l := newLab(t)
	l.detectRaces()
	build := func(third document) {
		documents := []any{third.versioned(), statefulSet("f").versioned().sim("start", "1s")}
		for _, name := range []string{"a", "b", "d", "e"} {
			documents = append(documents, deployment(name).versioned().sim("start", "1s"))
		}
		l.chart(documents...)
	}
	build(deployment("c"))
	l.args["rollout"], l.args["stuckSeconds"] = Args{"maxParallel": 2}, 3
	l.up("-p", "8")
	assert.Greater(t, l.mostAtOnce(running, "Deployment", "StatefulSet"), 2, "new workloads are not limited")
	assert.Regexp(t, `^[0-9a-f]{16}$`, l.live("Deployment/a").GetAnnotations()["chartwave/spec-hash"])

	l.args["values"] = Args{"version": 2}
	assert.Regexp(t, `6 workloads to roll, 2 at a time: Deployment \S+/a, Deployment \S+/b, .*StatefulSet \S+/f`, l.preview())
	l.up("-p", "8")
	assert.Equal(t, 2, l.mostAtOnce(rolling, "Deployment", "StatefulSet"))
	assert.Equal(t, map[string]any{"status": "True", "stale": []any{}, "unknown": []any{}}, l.output("allCurrent"))

	l.args["values"], l.args["rollout"] = Args{"version": 3}, Args{"maxParallel": 1}
	build(deployment("c").sim("error", "ImagePullBackOff"))
	assert.Contains(t, l.upFails("-p", "8"), fmt.Sprintf("still stale: Deployment %[1]s/d, Deployment %[1]s/e, StatefulSet %[1]s/f", l.ns))
	assert.Equal(t, []string{"app:3", "app:2"}, []string{l.image("Deployment/b"), l.image("Deployment/d")})

	build(deployment("c"))
	l.up("-p", "8")
	assert.Equal(t, "app:3", l.image("StatefulSet/f"))
	assert.EqualValues(t, 3, l.live("Deployment/a").GetGeneration(), "it was not rolled again")
	assert.Equal(t, 2, l.mostAtOnce(rolling, "Deployment", "StatefulSet"))
}

func TestUnavailableWorkloadsAreNotLimited(t *testing.T) {
	l := newLab(t)
	blocked := func(name string) document { return deployment(name).versioned().sim("needs", "ConfigMap/go") }
	l.chart(blocked("a"), blocked("b"))
	l.args["skipAwait"] = true
	l.up()

	l.args["skipAwait"], l.args["values"], l.args["rollout"] = false, Args{"version": 2}, Args{"maxParallel": 1}
	up := l.startUp()
	l.eventually("both roll while neither can be ready", func() bool { return l.image("Deployment/a") == "app:2" && l.image("Deployment/b") == "app:2" })
	l.create(configMap("go", ""))
	l.must(up.Wait())
}

func TestOneWorkerRollsOneWorkloadOfTheStackAtATime(t *testing.T) {
	l := newLab(t)
	l.detectRaces()
	slow := func(name string) document { return deployment(name).versioned().sim("start", "1s") }
	l.chart(slow("a"), slow("b"))
	other := l.otherChart(slow("c"))
	l.Program = func(ctx *pulumi.Context) error {
		_, err := stack.NewChart(ctx, stack.Chartwave, "other", l.with(Args{"chart": other}))
		return errors.Join(err, l.declare(ctx))
	}
	l.up()
	l.args["values"] = Args{"version": 2}
	l.up()
	assert.Equal(t, 1, l.mostAtOnce(rolling, "Deployment"))
	l.args["values"] = Args{"version": 3}
	l.up("-p", "8")
	assert.Greater(t, l.mostAtOnce(rolling, "Deployment"), 1, "with more workers there is no limit")
}

func TestOneWorkerFinishesAnUpgradeWhosePodsWaitForAHookOrEachOther(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("a"), deployment("b"), statefulSet("unchanged"))
	l.up()

	l.chart(deployment("a").sim("needs", "ConfigMap/migrated"), deployment("b"), statefulSet("unchanged"), configMap("migrated", "").hook("post-upgrade"))
	assert.NotContains(t, l.up(), "no progress", "unchanged workloads pass first, so nothing stalls")

	// The new pods of each start only once the other has begun to roll.
	l.chart(deployment("a").sim("needs", "ConfigMap/b-rolls"), deployment("b").sim("needs", "ConfigMap/a-rolls"), statefulSet("unchanged"))
	l.args["stuckSeconds"] = 2
	up := l.startUp()
	l.eventually("both roll", func() bool { return l.live("Deployment/b").GetGeneration() == 2 })
	l.create(configMap("a-rolls", ""))
	l.create(configMap("b-rolls", ""))
	assert.Contains(t, l.must(up.Wait()), "no progress for 2s from Deployment "+l.ns+"/a")
}

func TestExactlyTheUsersOfChangedConfigurationRoll(t *testing.T) {
	l := newLab(t)
	l.chart(
		configMap("changing", "{{ .Values.level }}"), secret("password", "{{ .Values.level }}"), configMap("constant", ""),
		deployment("volume").pod("volumes: [{ name: v, configMap: { name: changing } }]"),
		deployment("projected").pod("volumes: [{ name: v, projected: { sources: [{ secret: { name: password } }] } }]"),
		deployment("env").container("env: [{ name: A, valueFrom: { secretKeyRef: { name: password, key: key } } }]"),
		deployment("from").container("envFrom: [{ configMapRef: { name: changing } }]"),
		deployment("spared").container("envFrom: [{ configMapRef: { name: constant } }]"),
	)
	l.args["values"] = Args{"level": "one"}
	l.up("-p", "8")
	l.args["rollout"] = Args{"restartOnConfigChange": true}
	l.up("-p", "8")
	assert.Len(t, l.creations("Pod"), 5, "turning the option on restarts nothing")

	l.args["values"] = Args{"level": "two"}
	l.up("-p", "8")
	var rolled []string
	for _, name := range l.creations("Pod")[5:] {
		rolled = append(rolled, strings.Split(name, "-")[0])
	}
	assert.ElementsMatch(t, []string{"volume", "projected", "env", "from"}, rolled)
	l.preview("--expect-no-changes")
}

func TestTheSpecHashIgnoresKeyOrderAndHidesASecret(t *testing.T) {
	l := newLab(t)
	l.args["rollout"] = Args{"restartOnConfigChange": true}
	hashes := map[string][]string{}
	for _, fields := range []string{"tty: true, stdin: true", "stdin: true, tty: true"} {
		l.chart(deployment("plain").container(fields), secret("password", "guessable"), deployment("user").container("envFrom: [{ secretRef: { name: password } }]"))
		l.up()
		for _, live := range l.list("Deployment") {
			hashes[live.GetName()] = append(hashes[live.GetName()], live.GetAnnotations()["chartwave/spec-hash"])
		}
		l.destroy()
	}
	assert.Len(t, hashes["plain"][0], 16)
	assert.Equal(t, hashes["plain"][0], hashes["plain"][1])
	assert.NotEqual(t, hashes["user"][0], hashes["user"][1], "a guess at the Secret cannot be checked by installing it")
}

func TestAllCurrentTellsOfLiveWorkloadsWithAnotherHashOrNone(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("a"), deployment("b"))
	l.up()
	a, b := []any{"Deployment " + l.ns + "/a"}, []any{"Deployment " + l.ns + "/b"}
	l.patch("Deployment/a", `{"metadata": {"annotations": {"chartwave/spec-hash": null}}}`)
	l.up()
	assert.Equal(t, map[string]any{"status": "Unknown", "stale": []any{}, "unknown": a}, l.output("allCurrent"))
	l.patch("Deployment/b", `{"metadata": {"annotations": {"chartwave/spec-hash": "other"}}}`)
	l.up()
	assert.Equal(t, map[string]any{"status": "False", "stale": b, "unknown": a}, l.output("allCurrent"))
}

func TestFieldsThatOthersOwnCauseNoConflict(t *testing.T) {
	t.Run("plain", func(t *testing.T) { upgradeBesideOtherOwners(t) })
	t.Run("with a refresh", func(t *testing.T) { upgradeBesideOtherOwners(t, "--refresh") })
}

func upgradeBesideOtherOwners(t *testing.T, flags ...string) {
	l := newLab(t)
	l.expect(invariant.SucceedsTruly, `Deployment/manual differs in .spec.replicas`) // a rule ignores it
	l.chart(deployment("web").versioned().spec("replicas: 1"), autoscaler("web", 1), deployment("manual").versioned().spec("replicas: 1"),
		l.webhook("", 443).annotate("version", "{{ .Values.version }}"))
	l.args["rules"] = []any{Args{"match": Args{"name": "manual"}, "ignoreChanges": []any{"spec.replicas"}}}
	l.up()
	l.patch("Deployment/web", `{"spec": {"replicas": 3}}`, "scale")
	l.patch("Deployment/manual", `{"spec": {"replicas": 2}}`, "scale")
	l.patch("ValidatingWebhookConfiguration/"+l.ns, `[{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "ZmlsbGVk"}]`)

	l.args["values"] = Args{"version": 2}
	l.up(flags...)
	assert.Equal(t, "app:2", l.image("Deployment/web"))
	assert.EqualValues(t, 3, sighting{Unstructured: l.live("Deployment/web")}.count("spec", "replicas"))
	assert.EqualValues(t, 2, sighting{Unstructured: l.live("Deployment/manual")}.count("spec", "replicas"))
	assert.Equal(t, "ZmlsbGVk", l.caBundle())
}
