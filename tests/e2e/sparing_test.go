package e2e

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// In these tests an update or a destroy goes wrong half way, and must lose nothing for that.

func TestAFailedPreDeleteHookSparesWhatAFailedUpdateLeft(t *testing.T) {
	token, added, backup := secret("token", "x"), secret("added", "x"), job("backup").hook("pre-delete").sim("exit", "1")
	failsFirst := job("migrate").hook("pre-install,pre-upgrade").sim("exit", "1")
	failsLast := job("seed").hook("post-install").sim("exit", "1")
	cases := map[string]func(*testing.T, *lab){}
	for name, charts := range map[string][][]any{
		"the hook is new":                    {{token}, {token, backup, failingHook}},
		"the hook is new, and nothing else":  {{token, added}, {token, backup, failsFirst}},
		"an object is new, and one has left": {{token, backup}, {added, backup, failingHook}},
	} {
		cases[name] = func(t *testing.T, l *lab) {
			l.onCLI().chart(charts[0]...)
			l.up()
			l.chart(charts[1]...)
			l.upFails()
			defer l.survives(l.names("Secret")...)()
			assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview", "--continue-on-error")), "pre-delete hook")
		}
	}
	cases["the next update finishes it"] = func(t *testing.T, l *lab) {
		l.chart(token, added, backup, failsLast)
		l.upFails()
		l.chart(token, backup, failsFirst)
		assert.NotContains(t, l.upFails(), "--continue-on-error")
		l.settlesOn(token, backup)
		assert.Nil(t, l.get("Secret/added"))
	}
	inBothModes(t, cases)
}

func TestAnUpdateFailsIfHelmRollsBackBeforeItsDeletions(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.Observe = nil
		later := l.withLaterChart()
		l.chart(configMap("settings", ""), secret("old", "x"))
		l.up()
		l.chart(configMap("settings", "2"))
		later(job("slow").hook("pre-upgrade").sim("needs", "ConfigMap/go"))
		up := l.startUp()
		l.when("Job/slow created")
		l.helm("rollback", "app", "1")
		l.create(configMap("go", ""))
		output := l.mustFail(up.Wait())
		assert.Contains(t, output, "has been changed by someone else")
		assert.Equal(t, l.get("Secret/old") == nil, strings.Contains(output, "Pulumi has deleted Secret "+l.ns+"/old"), output)
	}})
}

func TestATargetedUpdateDeletesNothingEarly(t *testing.T) {
	ports := hostPort()
	for name, c := range map[string]struct {
		named   func(name string) document
		besides []any
		failure string
	}{
		"DaemonSet":  {func(name string) document { return workload("DaemonSet", name).container(ports) }, nil, "leaves out the chart's Prune"},
		"Deployment": {deployment, []any{quota("{ pods: 1 }")}, "exceeded quota"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newChildLab(t).onCLI()
			l.chart(append(c.besides, c.named("old"))...)
			l.up()
			defer l.survives(name + "/old")()
			l.args["timeoutSeconds"] = 5
			l.chart(append(c.besides, c.named("new"))...)
			successor := strings.TrimSuffix(l.urn(name, "/old"), "old") + "new"
			assert.Contains(t, l.upFails("--target", l.urn("Review", ""), "--target", l.urn("Release", ""), "--target", successor), c.failure)
		})
	}
}

func TestAPreviewNamesAnObjectThatIsHiddenWhole(t *testing.T) {
	l := newCompactLab(t)
	// This program has none of the lab's secret values.
	l.Program = func(ctx *pulumi.Context) error {
		_, err := stack.NewChart(ctx, stack.Chartwave, l.name, l.args, l.options...)
		return err
	}
	l.settlesOn(configMap("settings", "1"))
	l.options = []pulumi.ResourceOption{transforming("ConfigMap", func(props pulumi.Map) {
		props["data"].(pulumi.Map)["token"] = pulumi.ToSecret(pulumi.String("swordfish"))
	})}
	l.chart(configMap("settings", "2"), failingHook)
	l.upFails()
	l.options = nil
	l.settlesOn(configMap("settings", "3"))
	l.args["rollbackTo"] = 2
	assert.Contains(t, l.preview(), "ConfigMap "+l.ns+"/settings")
	l.up()
	l.preview("--expect-no-changes")
}

func TestASuccessorGetsWhatOthersAddedAfterAnInterruption(t *testing.T) {
	l := newChildLab(t)
	proxy := l.throughProxy()
	l.settlesOn(service("db"))
	l.patchAs("kubectl-annotate", "Service/db", `{"metadata": {"annotations": {"team": "shop"}}}`)
	l.chart(service("db").spec("clusterIP: None"))
	proxy.Intercept.Store(new(func(out http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Get("fieldManager") == "chartwave-carried" {
			http.Error(out, "cut off", http.StatusUnauthorized)
			return
		}
		server.ServeHTTP(out, r)
	}))
	l.upFails()
	proxy.Intercept.Store(nil)
	l.settlesOn(service("db").spec("clusterIP: None"))
	assert.Equal(t, "shop", l.live("Service/db").GetAnnotations()["team"])
}

func TestACountThatWasTakenBackDoesNotReturn(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		web := deployment("web")
		l.settlesOn(web)
		l.scale("kubectl", "Deployment/web", 3)
		l.settlesOn(web.spec("replicas: 2"))
		l.settlesOn(web.annotate("note", "no count"))
		l.scale("kubectl", "Deployment/web", 1)
		l.settlesOn(web.spec("replicas: 2"))
		l.settlesOn(web.annotate("note", "no count"))
		l.remove("Deployment/web")
		l.rollsBack(web.spec("replicas: 2"))
		assert.Equal(t, 1, l.replicas("Deployment/web"))
	}})
}

func TestADestroyThatRunsTheProgramSparesALaterInstall(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.onCLI().chart(configMap("settings", ""))
		l.up()
		stale := l.saveState()
		l.destroy()
		l.up()
		defer l.survives("ConfigMap/settings", "Secret/chartwave.app")()
		l.loadState(stale)
		assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview", "--run-program", "--continue-on-error")), "in another stack of the same name")
		assert.NotContains(t, l.saveState(), "targeted")
	}})
}

func TestHelmsRecordHasWhatAPolicyRemediated(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.Observe = nil
		for _, value := range []string{"1", "2"} {
			l.chart(deployment("web"), configMap("settings", value))
			l.must(l.Run(upArgs(l.policyPack(remediating))...))
			assert.Contains(t, l.image("Deployment/web"), "mirror/")
			assert.Contains(t, l.helm("get", "manifest", "app"), l.image("Deployment/web"))
		}
	}})
}

func TestAChildThatMustNotBeWritten(t *testing.T) {
	migration, backup := job("migrate").hook("pre-upgrade").sim("exit", "1"), job("backup").hook("pre-delete")
	for name, test := range map[string]func(*testing.T, *lab){
		"is not, although a transform replaces its ignoreChanges": func(t *testing.T, l *lab) {
			l.options = []pulumi.ResourceOption{mirroring, pulumi.Transforms([]pulumi.ResourceTransform{
				func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
					args.Opts.IgnoreChanges = []string{"metadata.labels"}
					return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
				},
			})}
			l.chart(deployment("web"), backup)
			l.up()
			before := l.live("Deployment/web").GetGeneration()
			l.chart(deployment("web").image("app:2"), backup, migration)
			l.upFails()
			l.chart(deployment("web"), backup)
			l.args["compact"] = true
			l.up()
			assert.Equal(t, before, l.live("Deployment/web").GetGeneration())
		},
		"is not made anew after a refresh and a failure": func(t *testing.T, l *lab) {
			once := job("once").spec("ttlSecondsAfterFinished: 0")
			l.chart(backup, once)
			l.up()
			l.eventually("the Job has expired", func() bool { return l.get("Job/once") == nil })
			l.chart(backup, once.image("app:2"), migration)
			l.upFails("--refresh")
			assert.Equal(t, []string{"once", "migrate"}, l.creations("Job"))
		},
		"is not taken for retained if the update leaves it out": func(t *testing.T, l *lab) {
			l.chart(configMap("settings", ""), secret("token", "x"))
			l.up()
			l.args["rules"] = []any{Args{"match": Args{"name": "token"}, "retain": true}}
			l.chart(configMap("settings", ""))
			assert.Contains(t, l.upFails("--target", l.urn("Review", ""), "--target", l.urn("Release", "")), "must be marked as retained")
			defer l.survives("Secret/token")()
			assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview")), "did not finish")
		},
	} {
		t.Run(name, func(t *testing.T) { test(t, newChildLab(t).onCLI()) })
	}
}

func TestTheNumberOfPodsThatOthersHaveSet(t *testing.T) {
	store := statefulSet("db").spec(ownClaims("1Gi")).spec("persistentVolumeClaimRetentionPolicy: { whenScaled: Delete }")
	inBothModes(t, map[string]func(*testing.T, *lab){
		"comes back when a finished revision is reverted": func(t *testing.T, l *lab) {
			l.chart(store)
			l.up()
			l.scale("kubectl", "StatefulSet/db", 3)
			l.settlesOn(store.spec("replicas: 3"))
			l.settlesOn(store)
			assert.Equal(t, 3, l.replicas("StatefulSet/db"))
			l.chart(store.spec("replicas: 1"))
			assert.Contains(t, l.preview(), "then deletes their volumes")
			l.chart(store.spec("ordinals: { start: 1 }"))
			assert.Contains(t, l.preview(), "then deletes their volumes")
		},
		"goes down with a warning for a policy and an ordinal that were set by hand": func(t *testing.T, l *lab) {
			plain := statefulSet("db").spec(ownClaims("1Gi"))
			l.chart(plain.spec("replicas: 2"))
			l.up()
			l.patchAs("kubectl-edit", "StatefulSet/db", `{"spec": {"ordinals": {"start": 1}, "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}}`)
			l.chart(plain.spec("replicas: 3"))
			assert.NotContains(t, l.preview(), "then deletes their volumes")
			for _, smaller := range []document{plain.spec("replicas: 1"), plain.spec("replicas: 2").spec("ordinals: { start: 0 }")} {
				l.chart(smaller)
				assert.Contains(t, l.preview(), "then deletes their volumes")
			}
		},
		"is 1 otherwise, with a warning for the volumes": func(t *testing.T, l *lab) {
			l.chart(store)
			l.up()
			l.scale("kubectl", "StatefulSet/db", 0)
			l.settlesOn(store.spec("replicas: 2"))
			l.chart(store)
			assert.Contains(t, l.preview(), "then deletes their volumes")
			l.up()
			assert.Equal(t, 1, l.replicas("StatefulSet/db"))
		},
		"keeps no repaired workload from running": func(t *testing.T, l *lab) {
			l.chart(deployment("web"))
			l.up()
			l.scale("kubectl", "Deployment/web", 0)
			l.settlesOn(reselected(deployment("web")))
			l.scale("kubectl", "Deployment/web", 2)
			l.remove("Deployment/web")
			l.up()
			assert.Equal(t, 1, l.replicas("Deployment/web"))
		},
	})
}
