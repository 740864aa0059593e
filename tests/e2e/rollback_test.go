package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// brokenIf gives a workload pods that never start while the value "broken" is set.
func brokenIf(d document) string {
	return "{{ if .Values.broken }}\n" + d.sim("error", "ImagePullBackOff").String() + "\n{{ else }}\n" + d.String() + "\n{{ end }}"
}

func onlyIf(value string, d document) string {
	return fmt.Sprintf("{{ if .Values.%s }}\n%s\n{{ end }}", value, d)
}

// newAtomicLab is a lab whose upgrades are rolled back, and whose bad pods are soon given up on.
func newAtomicLab(t *testing.T) *lab {
	l := newLab(t)
	l.args["rollbackOnFailure"], l.args["stuckSeconds"] = true, 2
	return l
}

func TestAFailedUpgradeIsRolledBackAndTheStateStaysTrue(t *testing.T) {
	l := newAtomicLab(t)
	l.detectRaces()
	l.options = []pulumi.ResourceOption{transforming("Deployment", func(props pulumi.Map) { props["spec"].(pulumi.Map)["replicas"] = pulumi.Int(2) })}
	replicas := 2
	if l.args["compact"] == true {
		replicas = 1 // no transform reaches a member
	}
	l.chart(
		deployment("a").versioned(), brokenIf(deployment("b").versioned()), deployment("c").versioned(),
		configMap("settings", "v{{ .Values.version }}"), secret("password", "{{ randAlphaNum 16 }}"), l.widgetCRD().annotate("version", "v{{ .Values.version }}"),
		unless("version", service("dropped")), onlyIf("version", service("added")), onlyIf("version", claim("added", "ReadWriteOnce")),
		onlyIf("version", configMap("kept", "").keep()),
		job("migrate").hook("pre-upgrade"), job("before").versioned().hook("pre-rollback"), job("after").hook("post-rollback"),
	)
	l.args["rollout"] = Args{"maxParallel": 1}
	l.up()
	password, untouched, dropped := l.data("Secret/password"), l.live("Deployment/c").GetResourceVersion(), l.uids("Service")
	isAsBefore := func() {
		t.Helper()
		for _, ref := range []string{"Deployment/a", "Deployment/b", "Deployment/c"} {
			assert.Equal(t, []any{"app:1", replicas, true}, []any{l.image(ref), l.replicas(ref), l.isReady(ref)}, ref)
		}
		assert.Equal(t, []string{"v", password, "v"},
			[]string{l.data("ConfigMap/settings"), l.data("Secret/password"), l.live(l.widgetCRDRef()).GetAnnotations()["version"]})
		assert.Equal(t, dropped, l.uids("Service"))
		assert.Nil(t, l.live("PersistentVolumeClaim/added").GetDeletionTimestamp())
		l.live("ConfigMap/kept")
	}

	l.args["values"] = Args{"version": 2, "broken": true}
	assert.Regexp(t, `revision 2 failed: Deployment \S+/b failed: a pod has been stuck in ImagePullBackOff(?s:.*)\n\s*`+
		`rolled back: what revision 1 ran is ready again, as revision 3; .* these stay: .*PersistentVolumeClaim`, l.upFails())
	isAsBefore()
	assert.Equal(t, []string{"1 superseded", "2 failed", "3 deployed"}, l.revisions())
	assert.Contains(t, l.helm("history", "app"), "Rollback to 1")
	assert.Equal(t, l.helm("get", "manifest", "app", "--revision", "1"), l.helm("get", "manifest", "app"))
	assert.Equal(t, []string{"migrate", "before", "after"}, l.creations("Job"))
	assert.Equal(t, "app:1", l.image("Job/before"), "the hooks are those of the revision that comes back")
	l.inOrder("Job/before ready", "Service/added gone", "Job/after created")

	assert.Contains(t, l.upFails("-p", "8"), "what revision 3 ran is ready again, as revision 5", "the same program is a second try")
	isAsBefore()
	assert.Len(t, l.creations("Job"), 6)
	assert.Equal(t, untouched, l.live("Deployment/c").GetResourceVersion())
	assert.Equal(t, 1, l.mostAtOnce(rolling, "Deployment"))

	pods := len(l.creations("Pod"))
	delete(l.args, "values")
	assert.NotRegexp(t, "was edited|to roll|hooks to run", l.previewAndUp())
	isAsBefore()
	assert.Len(t, l.creations("Pod"), pods, "the old program restarts no pod and runs no hook")
	assert.Len(t, l.revisions(), 5)

	l.args["values"] = Args{"version": 2}
	l.previewAndUp()
	assert.Equal(t, []string{"app:2", "app:2", "v2"}, []string{l.image("Deployment/a"), l.image("Deployment/b"), l.data("ConfigMap/settings")})
	assert.Equal(t, []string{"Service/added"}, l.names("Service"))
	l.preview("--expect-no-changes")
}

func TestEachKindOfFailureIsRolledBack(t *testing.T) {
	for name, c := range map[string]struct {
		failing any
		workers string
		says    string
	}{
		"a pre hook":                 {job("hook").hook("pre-upgrade").sim("exit", "1"), "1", "pre-upgrade hook"},
		"a post hook":                {job("hook").hook("post-upgrade").sim("exit", "1"), "1", "post-upgrade hook"},
		"a test":                     {pod("check").hook("test").sim("exit", "1"), "1", "test hook"},
		"refused writes, one worker": {refusedLate, "1", "exceeded quota"},
		"refused writes, two":        {refusedLate, "2", "exceeded quota"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newAtomicLab(t)
			stays := []any{deployment("web").versioned(), configMap("settings", "v{{ .Values.version }}"), quota("{ count/ingresses.networking.k8s.io: 1 }")}
			l.chart(stays...)
			l.args["hooks"] = Args{"test": true}
			l.up()
			l.chart(append(stays, c.failing)...)
			l.args["values"] = Args{"version": 2}
			output := l.upFails("-p", c.workers)
			assert.Regexp(t, `revision 2 failed: .*`+c.says+`(?s:.*)\n\s*rolled back: what revision 1 ran is ready again`, output)
			assert.Equal(t, []any{"app:1", true, "v"}, []any{l.image("Deployment/web"), l.isReady("Deployment/web"), l.data("ConfigMap/settings")})
			assert.Empty(t, l.names("Ingress"))

			l.chart(stays...)
			l.previewAndUp()
			assert.Equal(t, "app:2", l.image("Deployment/web"))
			assert.Equal(t, []string{"1 superseded", "2 failed", "3 superseded", "4 deployed"}, l.revisions())
		})
	}
}

// refusedLate are writes that a quota allows one by one, and so in a dry run, but not together.
var refusedLate = manifest(ingress("a"), ingress("b"), ingress("c"), ingress("d"))

func TestARollbackUndoesReplacements(t *testing.T) {
	l := newAtomicLab(t)
	db := func(size string) document {
		return statefulSet("db").spec("volumeClaimTemplates: [{ metadata: { name: data }, spec: { accessModes: [ReadWriteOnce], resources: { " +
			"requests: { storage: " + size + " } } } }]")
	}
	ports := hostPort()
	agent := func(name string) document { return workload("DaemonSet", name).container(ports) }
	old := []any{deployment("web"), service("web"), db("1Gi"), agent("old"), deployment("scaled").versioned().spec("replicas: 1"),
		autoscaler("scaled", 1), job("once").versioned()}
	l.chart(old...)
	l.up("-p", "8")
	l.scale("kube-controller-manager", "Deployment/scaled", 3)
	database := l.podsOf("db")

	l.chart(reselected(deployment("web")), service("web").spec("clusterIP: None"), db("2Gi"), agent("new"), old[4], old[5], old[6],
		job("hook").hook("post-upgrade").sim("exit", "1"))
	l.args["values"] = Args{"version": 2}
	assert.Contains(t, l.upFails("-p", "8"), "rolled back")
	assert.Equal(t, "webx", field(l.live("Deployment/web"), "spec", "selector", "matchLabels", "app"))
	assert.NotEqual(t, "None", field(l.live("Service/web"), "spec", "clusterIP"))
	assert.Contains(t, fmt.Sprint(l.live("StatefulSet/db").Object["spec"]), "1Gi")
	assert.Equal(t, []any{database, []string{"DaemonSet/old"}, 3}, []any{l.podsOf("db"), l.names("DaemonSet"), l.replicas("Deployment/scaled")})

	kinds := []string{"Deployment", "Service", "StatefulSet", "DaemonSet", "Job"}
	before, pods := l.uids(kinds...), len(l.creations("Pod"))
	l.chart(old...)
	delete(l.args, "values")
	l.previewAndUp()
	l.preview("--expect-no-changes")
	assert.Equal(t, before, l.uids(kinds...))
	assert.Len(t, l.creations("Pod"), pods)

	old[2] = db("1Gi").annotate("later", "change")
	l.chart(old...)
	l.previewAndUp()
	assert.Equal(t, before["StatefulSet/db"], l.live("StatefulSet/db").GetUID())
}

func TestAKilledRollbackIsFinishedByTheNextUp(t *testing.T) {
	for program, c := range map[string]struct {
		values    Args
		image     string
		revisions []string
	}{
		"the same": {Args{"version": 2, "broken": true}, "app:1", []string{"1 superseded", "2 failed", "3 deployed"}},
		"the old":  {Args{}, "app:1", []string{"1 superseded", "2 failed", "3 deployed"}},
		"a mended": {Args{"version": 3}, "app:3", []string{"1 superseded", "2 failed", "3 superseded", "4 deployed"}},
	} {
		t.Run(program, func(t *testing.T) {
			l := newAtomicLab(t)
			l.expectKills()
			l.chart(brokenIf(deployment("web").versioned()), onlyIf("broken", service("added")),
				job("before").hook("pre-rollback").sim("needs", "ConfigMap/go"), job("after").hook("post-rollback"))
			l.up()
			l.args["values"] = Args{"version": 2, "broken": true}
			up := l.startUp()
			l.when("Job/before created")
			l.kill(up)
			l.create(configMap("go", ""))

			l.args["values"] = c.values
			output, err := l.Run("up", "-p", "1")
			assert.Equal(t, c.values["broken"] == true, err != nil, output)
			assert.Contains(t, output, "Rolling back: the last update was interrupted while it rolled back to revision 1")
			assert.Contains(t, output, "rolled back: what revision 1 ran is ready again")
			assert.Equal(t, []any{c.image, true}, []any{l.image("Deployment/web"), l.isReady("Deployment/web")})
			assert.Empty(t, l.names("Service"))
			assert.Equal(t, []string{"before", "after"}, l.creations("Job"))
			assert.Equal(t, c.revisions, l.revisions())
			if err == nil {
				l.preview("--expect-no-changes")
			}
		})
	}
}

func TestCtrlCInARollbackStillTellsWhyTheUpgradeFailed(t *testing.T) {
	l := newAtomicLab(t).onCLI()
	l.chart(brokenIf(deployment("web").versioned()), job("before").hook("pre-rollback").sim("needs", "ConfigMap/go"))
	l.up()
	l.args["values"] = Args{"version": 2, "broken": true}
	up := l.startUp()
	l.when("Job/before created")
	up.Interrupt()
	assert.Regexp(t, `app: revision 2 failed: Deployment \S+/web failed: a pod has been stuck in ImagePullBackOff`, l.mustFail(up.Wait()))
}

func TestARollbackThatFailsSaysWhereAndKeepsNoProgramOut(t *testing.T) {
	l := newAtomicLab(t)
	l.chart(brokenIf(deployment("web").versioned()), job("before").hook("pre-rollback").sim("exit", "1"))
	l.args["values"] = Args{"broken": true}
	assert.NotContains(t, l.upFails(), "oll", "a first install is left to be looked at")
	l.live("Deployment/web")
	delete(l.args, "values")
	l.up()

	l.args["values"] = Args{"version": 2, "broken": true}
	assert.Regexp(t, `(?s)the rollback to revision 2 stopped: pre-rollback hook.*no object has been put back`, l.upFails())
	assert.Equal(t, []string{"1 failed", "2 deployed", "3 failed", "4 failed"}, l.revisions())
	delete(l.args, "values")
	assert.Contains(t, l.up(), "back to what revision 2 ran")
	assert.Equal(t, []any{"app:1", true}, []any{l.image("Deployment/web"), l.isReady("Deployment/web")})
}

func TestAFailedAdoptionGoesBackToHelmsRevision(t *testing.T) {
	l := newAtomicLab(t)
	l.chart(brokenIf(deployment("web").versioned()), secret("password", "{{ randAlphaNum 16 }}"))
	l.helm("install", "app", l.dir)
	l.awaitReady("Deployment/web")
	password, pods := l.data("Secret/password"), l.podsOf("web")
	l.args["adopt"], l.args["values"] = true, Args{"version": 2, "broken": true}
	assert.Contains(t, l.upFails(), "what revision 1 ran is ready again")
	assert.Equal(t, "app:1", l.image("Deployment/web"))

	delete(l.args, "values")
	assert.Contains(t, l.previewAndUp(), "Adopting: Helm's revision 3 is what the chart gives")
	l.awaitReady("Deployment/web")
	assert.Equal(t, []any{password, pods}, []any{l.data("Secret/password"), l.podsOf("web")})
	l.preview("--expect-no-changes")
}

func TestARevertedProgramBringsBackThePasswordThatLastRan(t *testing.T) {
	l := newLab(t)
	l.chart(brokenIf(deployment("web")), secret("password", "{{ randAlphaNum 16 }}"))
	l.args["stuckSeconds"] = 2
	l.up()
	password := l.data("Secret/password")
	l.args["values"], l.args["rules"] = Args{"broken": true}, []any{Args{"match": Args{"kind": "Secret"}, "rotate": "now"}}
	l.upFails()
	require.NotEqual(t, password, l.data("Secret/password"))
	delete(l.args, "values")
	delete(l.args, "rules")
	assert.Contains(t, l.previewAndUp(), "values changed, back to what revision 1 ran")
	assert.Equal(t, password, l.data("Secret/password"))
	l.preview("--expect-no-changes")
}

func TestGoingBack(t *testing.T) {
	mirrored := func(l *lab) {
		l.options = []pulumi.ResourceOption{mirroring}
		patch := Args{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "once"}
		l.args["rules"] = []any{Args{"match": Args{"name": "undo"}, "patch": []any{patch}}}
		l.chart(deployment("web").versioned(), job("undo").hook("pre-rollback").image("tool").container("args: [run]"))
		l.up()
		l.args["values"] = Args{"version": 2}
		l.up()
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"applies no patch and no transform twice": func(t *testing.T, l *lab) {
			mirrored(l)
			ranOnce := func() {
				assert.Equal(t, []string{"mirror/app:1", "mirror/tool"}, []string{l.image("Deployment/web"), l.image("Job/undo")})
				assert.Contains(t, fmt.Sprint(podTemplate(l.live("Job/undo"))), "args:[run once]")
			}
			l.args["rollbackTo"] = 1
			l.previewAndUp()
			ranOnce()
			l.options = nil
			l.preview("--expect-no-changes")

			delete(l.args, "rollbackTo")
			l.rollsBack(deployment("web").versioned())
			ranOnce()
		},
		"with Helm keeps what a transform did": func(t *testing.T, l *lab) {
			mirrored(l)
			l.helm("rollback", "app", "1")
			assert.Equal(t, "mirror/app:1", l.image("Deployment/web"))
		},
		"has the CRDs that a post-renderer gave, and deletes none": func(t *testing.T, l *lab) {
			l.args["postRenderer"], l.args["deleteCrds"] = Args{"command": "cat"}, true
			l.settlesOn(l.widgetCRD().annotate("version", "1"), l.widget("one"))
			l.settlesOn(l.widgetCRD().annotate("version", "2"), l.widget("one"), l.crd("Gadget", "Namespaced", "v1"))
			defer l.survives(l.widgetCRDRef(), "Widget/one", "CustomResourceDefinition/gadgets."+l.group())()
			l.args["rollbackTo"] = 1
			l.up()
			assert.Equal(t, "1", l.live(l.widgetCRDRef()).GetAnnotations()["version"])
		},
		"leaves out a transform that has failed": func(t *testing.T, l *lab) {
			l.args["stuckSeconds"] = 1
			l.settlesOn(deployment("web"))
			l.options = []pulumi.ResourceOption{transforming("Deployment", breakPods)}
			l.upFails()
			l.args["rollbackTo"] = 1
			l.up()
			assert.NotContains(t, fmt.Sprint(podTemplate(l.live("Deployment/web"))), "ImagePullBackOff")
		},
		"needs no room in Helm's record": func(t *testing.T, l *lab) {
			var documents []any
			for i := range 3 {
				noise := make([]byte, 350<<10)
				_, _ = rand.Read(noise)
				documents = append(documents, configMap(fmt.Sprint("large", i), base64.StdEncoding.EncodeToString(noise)))
			}
			l.Observe = nil
			l.chart(append(documents, configMap("settings", "first"))...)
			assert.Contains(t, l.up(), "the manifest and the hooks")
			l.chart(configMap("settings", "second"))
			l.up()
			l.args["rollbackTo"] = 1
			l.up()
			assert.Equal(t, "first", l.data("ConfigMap/settings"))
			assert.Len(t, l.names("ConfigMap"), 4)
			l.preview("--expect-no-changes")
		},
		"outlasts a policy that the failed upgrade added": func(t *testing.T, l *lab) {
			l.settlesOn(configMap("settings", "old"))
			l.args["rollbackOnFailure"] = true
			l.chart(append(l.policyAgainst("object.data.key == 'old'", "no old data"), configMap("settings", "new"),
				failingHook.sim("needs", "Secret/go"))...)
			up := l.startUp()
			l.when("Job/failing created")
			l.awaitPolicy("settings", "old")
			l.create(secret("go", ""))
			assert.Contains(t, l.mustFail(up.Wait()), "is ready again")
			assert.Equal(t, "old", l.data("ConfigMap/settings"))
		},
	})
}

func breakPods(props pulumi.Map) {
	template := props["spec"].(pulumi.Map)["template"].(pulumi.Map)
	template["metadata"] = merged(template["metadata"].(pulumi.Map), "annotations", pulumi.Map{"sim/error": pulumi.String("ImagePullBackOff")})
}
