package e2e

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

// These tests are about what people do by hand, and how the person on call hears of it.

// handValue is in no message. It is not invariant.Planted, since the Kubernetes provider copies a live object into the state.
const handValue = "typed-by-hand"

// setEnv is `kubectl set env` on a container that has no variables.
func (l *lab) setEnv() {
	l.t.Helper()
	l.patchAs("kubectl-set", "Deployment/web",
		`[{"op": "add", "path": "/spec/template/spec/containers/0/env", "value": [{"name": "DISABLE_AUTH", "value": "`+handValue+`"}]}]`)
}

const addedVariable = `/web has additions: spec.template.spec.containers[0].env[0] "DISABLE_AUTH" (by kubectl-set)`

func subject(name string) string {
	return fmt.Sprintf(`{"apiGroup": "rbac.authorization.k8s.io", "kind": "User", "name": %q}`, name)
}

func TestAdditions(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"to a binding or a role stay, and stop a change of their list": func(t *testing.T, l *lab) {
			chart := func(image, subjects, verbs string) []any {
				return []any{deployment("web").image(image), roleBinding("reader", subjects).annotate("image", image),
					document{apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role", name: "reader"}.annotate("image", image).
						body("rules: [{ apiGroups: [''], resources: [pods], verbs: [" + verbs + "] }]")}
			}
			granted := func() string {
				return fmt.Sprint(l.live("RoleBinding/reader").Object["subjects"], l.live("Role/reader").Object["rules"])
			}
			l.expect(invariant.SucceedsTruly, `Role(Binding)?/reader differs in .(subjects|rules)`)
			l.args["drift"] = "repair"
			l.settlesOn(chart("app:1", subject("ann"), "get")...)
			l.patchAs("kubectl-edit", "RoleBinding/reader", `{"subjects": [`+subject("ann")+", "+subject("bob")+`]}`)
			l.patchAs("kubectl-edit", "Role/reader", `[{"op": "add", "path": "/rules/0/verbs/-", "value": "delete"}]`)
			before := granted()
			l.up("--expect-no-changes")
			l.rollsBack(chart("app:2", subject("ann"), "get")...)
			l.settlesOn(chart("app:3", subject("ann"), "get")...)
			assert.Regexp(t, `(?s)Role \S+ has additions: rules\[0\] \(by kubectl-edit\).*subjects\[1\] "bob" \(by kubectl-edit\)`, l.preview())
			for _, subjects := range []string{subject("cat"), ""} {
				l.chart(chart("app:4", subjects, "list")...)
				assert.Regexp(t, `(?s)Role \S+ cannot take this change.*keep what was added by hand: subjects\[1\] "bob"`, l.upFails())
			}
			assert.Equal(t, []string{before, "app:3"}, []string{granted(), l.image("Deployment/web")})

			l.settlesOn(chart("app:4", subject("bob"), "delete, get")...)
			assert.NotContains(t, granted(), "ann")
			assert.NotContains(t, l.preview(), "has additions")
		},
		"are named": func(t *testing.T, l *lab) {
			l.chart(deployment("web"), deployment("quiet"), roleBinding("empty", ""), roleBinding("reader", subject("ann")))
			l.up("-p", "8")
			l.setEnv()
			l.patchAs("kubectl-rollout", "Deployment/quiet", `{"spec": {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "now"}}}}}`)
			l.patchAs("reloader", "Deployment/quiet", `{"spec": {"template": {"metadata": {"annotations": {"reloaded": "now"}}}}}`)
			l.patchAs("k9s", "RoleBinding/empty", `{"subjects": [`+subject("bob")+`]}`)
			l.patchAs("kubectl-edit", "RoleBinding/reader", `{"subjects": [`+subject("ann")+", "+subject("bob")+`]}`)

			output := l.preview("--expect-no-changes")
			assert.Contains(t, output, addedVariable)
			assert.NotContains(t, output, handValue)
			assert.Regexp(t, `/empty (was edited|has additions): subjects \(by k9s\)`, output)
			assert.Contains(t, output, `/reader has additions: subjects[1] "bob" (by kubectl-edit)`)
			assert.NotRegexp(t, "/quiet (was edited|has additions)", output)
			output, _ = l.status("app")
			assert.Contains(t, output, `env[0] "DISABLE_AUTH" was added by kubectl-set`)
			assert.NotContains(t, output, handValue)

			l.args["rules"] = []any{Args{"match": Args{"name": "web"}, "ignoreChanges": []any{"spec.template.spec.containers[*].env"}}}
			assert.NotContains(t, l.preview(), "/web has additions")
		},
		"stay and are still named": func(t *testing.T, l *lab) {
			l.settlesOn(deployment("web"))
			l.setEnv()
			l.awaitReady("Deployment/web")
			l.args["drift"] = "repair"
			for i, change := range []func(){
				func() { l.settlesOn(deployment("web").image("app:2")) },
				func() { l.rollsBack(deployment("web").image("app:3")) },
				func() { l.settlesOn(reselected(deployment("web"))) },
				func() { l.rollsBack(deployment("web")) },
			} {
				change()
				assert.Contains(t, l.preview(), addedVariable, "after change %d", i)
			}
		},
	})
}

func TestDriftFail(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"stops at any drift": func(t *testing.T, l *lab) {
			l.args["drift"] = "fail"
			l.settlesOn(deployment("web").versioned(), configMap("settings", "chart"), job("migrate").hook("pre-upgrade"))
			stops := func(finding string) {
				t.Helper()
				before := l.uids("ConfigMap", "Job")
				for _, output := range []string{l.mustFail(l.Run("preview")), l.upFails()} {
					assert.Contains(t, output, finding)
					assert.Contains(t, output, "run one update with `drift: \"repair\"`")
					assert.Contains(t, output, "error: app: ")
				}
				assert.Equal(t, before, l.uids("ConfigMap", "Job"))
				assert.Equal(t, []string{"1 deployed"}, l.revisions())
			}
			l.remove("ConfigMap/settings")
			stops("/settings is missing")
			l.args["drift"] = "repair"
			l.up()
			l.args["drift"] = "fail"

			l.setEnv()
			stops(addedVariable)
			l.patchAs("kubectl-set", "Deployment/web", `[{"op": "remove", "path": "/spec/template/spec/containers/0/env"}]`)
			l.preview("--expect-no-changes")

			l.hotfix("Deployment/web")
			l.awaitReady("Deployment/web")
			l.args["values"] = Args{"version": 2}
			stops("/web was edited: spec.template.spec.containers[0].image (by kubectl-set)")
			assert.Equal(t, "app:hotfix", l.image("Deployment/web"))
			l.args["values"] = Args{"version": "hotfix"}
			l.up()
			l.preview("--expect-no-changes")
		},
		"stops nothing else": func(t *testing.T, l *lab) {
			l.onCLI()
			l.args["drift"] = "fail"
			l.Program = func(ctx *pulumi.Context) error {
				l.source(ctx, "other")
				return l.declare(ctx)
			}
			l.chart(configMap("settings", "chart"), configMap("gone", ""))
			l.up()
			l.patchAs("kubectl-edit", "ConfigMap/settings", `{"data": {"key": "edited"}}`)
			l.remove("ConfigMap/gone")
			l.up("--target", l.urn("ConfigMap", "other"))
			l.must(l.Run("refresh", "--run-program", "--skip-preview"))
			assert.Contains(t, l.upFails(), "/settings was edited")
			assert.Equal(t, "edited", l.data("ConfigMap/settings"))
			assert.Nil(t, l.get("ConfigMap/gone"))
			l.destroy("--run-program")
			assert.Empty(t, l.names("ConfigMap"))
		},
		"stops at what Helm did": func(t *testing.T, l *lab) {
			l.args["drift"], l.args["adopt"] = "fail", true
			l.settlesOn(deployment("web").versioned())
			l.helm("upgrade", "app", l.dir, "--set", "version=2")
			assert.Contains(t, l.upFails(), "Helm has written revision 2")
			assert.Equal(t, "app:2", l.image("Deployment/web"))
			l.helm("uninstall", "app")
			assert.Contains(t, l.upFails(), `drift is "fail"`)
			assert.Nil(t, l.get("Deployment/web"))
		},
		"takes no killed replacement for drift": func(t *testing.T, l *lab) {
			l.expectKills()
			proxy := l.throughProxy()
			l.args["drift"] = "fail"
			l.chart(deployment("web"))
			l.up()
			l.chart(reselected(deployment("web")))
			l.kill(l.upUntil(proxy, "delete", "/deployments/web"))
			l.eventually("the Deployment is gone", func() bool { return l.get("Deployment/web") == nil })
			l.up()
			assert.True(t, l.isReady("Deployment/web"))
		},
		"takes no retry or rollback for drift": func(t *testing.T, l *lab) {
			l.args["drift"] = "fail"
			l.settlesOn(deployment("web"), configMap("settings", "first"))
			second := []any{reselected(deployment("web")), configMap("settings", "second"), configMap("new", "")}
			l.rollsBack(second...)
			l.args["rollbackOnFailure"] = false
			assert.Contains(t, l.upFails(), "/failing failed")
			l.settlesOn(second...)
			l.helm("rollback", "app", "4", "--no-hooks")
			l.args["rollbackTo"] = 4
			l.up()
			l.preview("--expect-no-changes")
		},
	})
}

func TestStatusAfterARollback(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.args["rollbackOnFailure"] = true
		l.chart(deployment("web").versioned(), job("migrate").hook("pre-upgrade").cleanUp("hook-failed").
			sim("exit", "{{ .Values.exit | default 0 }}").sim("log", "no login with {{ .Values.password }}"))
		l.up()
		l.args["values"] = Args{"version": 2, "exit": 1, "password": pulumi.ToSecret("new-" + invariant.Planted)}
		l.upFails()
		require.Nil(t, l.get("Job/migrate"))

		text, _ := l.status("app")
		assert.Regexp(t, `(?s)Owned by resource app of stack test/dev\n.*Failed pre-upgrade hook.*no login with`, text)
		encoded, _ := l.status("app", "-o", "json")
		assert.NotContains(t, text+encoded, invariant.Planted)
		var report struct {
			Owner     struct{ URN string }
			Revisions []struct {
				Time                    time.Time
				Status, Reason, Failure string
			}
			FailedHooks map[string]string
		}
		require.NoError(t, json.Unmarshal([]byte(encoded), &report))
		assert.Equal(t, l.urn("Chart", "app"), report.Owner.URN)
		assert.Contains(t, report.FailedHooks["pre-upgrade"], "no login with")
		require.Len(t, report.Revisions, 3)
		assert.Equal(t, "Upgrading: values changed", report.Revisions[1].Reason)
		assert.Contains(t, report.Revisions[1].Failure, "/migrate failed")
		assert.Contains(t, report.Revisions[2].Reason, "Rolling back: pre-upgrade hook")
		assert.WithinDuration(t, time.Now(), report.Revisions[2].Time, 10*time.Minute)

		l.args["values"] = Args{"version": 2}
		l.up()
		text, _ = l.status("app")
		assert.NotContains(t, text, "no login with")
	}})
}

func TestAPauseDuringAnUpgrade(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"stays": func(_ *testing.T, l *lab) {
			l.chart(deployment("web").versioned(), job("migrate").hook("pre-upgrade").sim("needs", "ConfigMap/go"))
			l.up()
			l.args["values"], l.args["timeoutSeconds"] = Args{"version": 2}, 20
			update := l.startUp()
			l.eventually("the hook runs", func() bool { return l.get("Job/migrate") != nil })
			l.patchAs("kubectl-rollout", "Deployment/web", `{"spec": {"paused": true}}`)
			l.create(configMap("go", ""))
			l.awaitOutput(update, "kubectl rollout resume deployment/web")
			l.patchAs("kubectl-rollout", "Deployment/web", `{"spec": {"paused": null}}`)
			l.must(update.Wait())
		},
		"is no success while no pod is ready": func(t *testing.T, l *lab) {
			l.chart(deployment("web").versioned().spec("strategy: { type: Recreate }"))
			l.up()
			l.args["values"], l.args["stuckSeconds"] = Args{"version": "missing"}, 10
			update := l.startUp()
			l.awaitOutput(update, "ImagePullBackOff")
			l.patchAs("a-console", "Deployment/web", `{"spec": {"paused": true}}`)
			assert.Contains(t, l.mustFail(update.Wait()), "paused by hand")
		},
	})
}

func TestAPreviewTellsOfEachChartsDrift(t *testing.T) {
	l := newLab(t)
	f := newFleet(l, 3, shared)
	l.args["drift"] = "fail"
	l.up("-p", "8")
	for _, m := range f.members {
		require.NoError(t, shared.Typed.CoreV1().ResourceQuotas(l.ns+"-"+m.name).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	}
	output := l.mustFail(l.Run("preview"))
	for _, m := range f.members {
		assert.Regexp(t, "ResourceQuota "+l.ns+"-"+m.name+`/\S+ is missing`, output)
	}
}

func TestAChartThatIsLeftOutSaysSoAndKeepsItsOutputs(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web").versioned())
	l.up()
	l.args["values"] = Args{"version": 2}
	assert.Contains(t, l.up("--target", l.urn("Chart", "app")), "this run leaves the chart's release out")
	outputs := l.resource("Chart", "app").Outputs
	assert.Equal(t, []any{1.0, []any{"app:1"}}, []any{outputs["revision"], outputs["images"]})
}

func TestAnExpiredJobIsNoDrift(t *testing.T) {
	l := newLab(t)
	l.args["drift"] = "fail"
	l.chart(job("once").spec("ttlSecondsAfterFinished: 0").versioned())
	l.up()
	l.eventually("the Job has expired", func() bool { return l.get("Job/once") == nil })
	l.args["values"] = Args{"version": 2}
	l.up()
	assert.Equal(t, []string{"once", "once"}, l.creations("Job"))
}

func TestAPinnedReleaseWhoseStateIsLostIsAdoptedWithNoHook(t *testing.T) {
	l := newLab(t)
	empty := l.saveState()
	l.chart(deployment("web").versioned(), job("undo").hook("pre-rollback"))
	l.up()
	l.args["values"] = Args{"version": 2}
	l.up()
	l.args["rollbackTo"] = 1
	l.up()
	l.loadState(empty)
	l.remove("Secret/chartwave.app")
	l.args["adopt"] = true
	l.up()
	assert.Equal(t, []string{"undo"}, l.creations("Job"))
}

func TestAnObjectThatGoesMissingAfterARollbackIsDrift(t *testing.T) {
	l := newLab(t)
	l.args["drift"] = "fail"
	l.settlesOn(configMap("settings", "1"), configMap("other", ""))
	l.rollsBack(configMap("settings", "2"), configMap("other", ""))
	l.chart(configMap("settings", "1"), configMap("other", ""))
	l.remove("ConfigMap/other")
	assert.Contains(t, l.upFails(), "/other is missing")
}

func TestDriftAfterAFailedUpgrade(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"is a revision of Helm's": func(t *testing.T, l *lab) {
			l.Observe, l.args["drift"], l.args["adopt"] = nil, "fail", true
			hotfix := "{{ if .Values.hotfix }}\n" + configMap("hotfix", "").String() + "\n{{ end }}"
			l.settlesOn(configMap("settings", "1"), hotfix)
			l.rollsBack(configMap("settings", "2"), hotfix)
			l.chart(configMap("settings", "1"), hotfix)
			l.helm("upgrade", "app", l.dir, "--reuse-values", "--set", "hotfix=true")
			assert.Contains(t, l.upFails(), "Helm has written revision")
			l.helm("uninstall", "app")
			l.helm("install", "app", l.dir, "--set", "hotfix=true")
			defer l.survives("ConfigMap/hotfix")()
			assert.Contains(t, l.upFails(), "Helm has written revision")
		},
		"is not an object that it has deleted to make room": func(t *testing.T, l *lab) {
			l.args["drift"] = "fail"
			ingress := func(name string) document {
				return document{apiVersion: "networking.k8s.io/v1", kind: "Ingress", name: name}.spec("rules: [{ host: " + l.ns + ".example, http: " +
					"{ paths: [{ path: /, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }] } }]")
			}
			l.args["skipAwait"] = true
			l.chart(ingress("old"))
			l.up()
			l.chart(ingress("new"), job("check").hook("post-upgrade").sim("exit", "1"))
			l.upFails()
			require.Equal(t, []string{"Ingress/new"}, l.names("Ingress"))
			l.chart(ingress("old"))
			l.up()
			assert.Equal(t, []string{"Ingress/old"}, l.names("Ingress"))
		},
		"is an object that it had no write for": func(t *testing.T, l *lab) {
			l.args["drift"] = "fail"
			l.settlesOn(configMap("settings", "1"), configMap("other", ""))
			l.chart(configMap("settings", "2"), configMap("other", ""), failingHook)
			l.upFails()
			l.remove("ConfigMap/other")
			assert.Contains(t, l.upFails(), "/other is missing")
		},
	})
}
