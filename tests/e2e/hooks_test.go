package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

func TestSupportObjectsComeFirstAndAreCleanedUpAfterTheWholeEvent(t *testing.T) {
	l := newLab(t)
	l.chart(
		job("a-first").hook("pre-install").pod("serviceAccountName: z-account").cleanUp("hook-succeeded"),
		serviceAccount("z-account").hook("pre-install").cleanUp("hook-succeeded"),
		configMap("shared", "").hook("pre-install").weight(-1).cleanUp("hook-succeeded"),
		pod("second").hook("pre-install").weight(5).sim("needs", "ConfigMap/shared").sim("log", "all is well").
			annotate("helm.sh/hook-output-log-policy", "hook-succeeded"),
		l.widgetCRD().hook("pre-install").cleanUp("hook-succeeded"), l.widget("one"),
		claim("scratch", "ReadWriteOnce").hook("pre-install"), configMap("kept", "").hook("pre-install").keep(),
		deployment("web").sim("needs", "ConfigMap/made-by-hook"), configMap("made-by-hook", "").hook("post-install"),
	)
	assert.Contains(t, l.up(), "all is well")
	l.inOrder("ConfigMap/shared created", "ServiceAccount/z-account created", "Job/a-first created", "Job/a-first ready", "Pod/second created",
		"Job/a-first gone", "ServiceAccount/z-account gone", "ConfigMap/shared gone", "Deployment/web created", "ConfigMap/made-by-hook created",
		"Deployment/web ready")
	l.live("Pod/second")

	l.destroy()
	assert.Equal(t, []string{"ConfigMap/kept", "PersistentVolumeClaim/scratch"}, l.names("ConfigMap", "PersistentVolumeClaim", "Pod", "Job", "Secret"))
	l.live(l.widgetCRDRef())
}

func TestAHookThatHoldsDataIsDeletedOnlyByAPolicyThatItNames(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		hooked := func(name string) document {
			return claim(name, "ReadWriteOnce").hook("pre-install,pre-upgrade,pre-rollback").annotate("version", "{{ .Values.version }}")
		}
		l.expect(invariant.DeletesSafely, "PersistentVolumeClaim/scratch holds data")
		claims := []any{hooked("plain"), hooked("kept").cleanUp("before-hook-creation,hook-succeeded").keep(), hooked("scratch").cleanUp("before-hook-creation")}
		l.chart(append(claims, deployment("web").versioned())...)
		l.up()
		defer l.survives("PersistentVolumeClaim/plain", "PersistentVolumeClaim/kept")()
		scratch := l.live("PersistentVolumeClaim/scratch").GetUID()

		l.args["values"] = Args{"version": 2}
		l.up()
		assert.Equal(t, "2", l.live("PersistentVolumeClaim/plain").GetAnnotations()["version"])
		assert.NotEqual(t, scratch, l.live("PersistentVolumeClaim/scratch").GetUID())

		l.rollsBack(claims...)
		l.destroy()
		l.chart(claims...)
		l.up()
	}})
}

func TestOneRenderServesAHookSecretAndAWebhook(t *testing.T) {
	l := newLab(t)
	l.expect(invariant.HidesSecrets, `the state shows "LS0t`) // the certificate, which is public
	l.file("templates/all.yaml", `{{ $ca := genCA "webhook" 1 -}}`+"\n"+manifest(
		secret("certificate", "{{ $ca.Cert | b64enc }}").hook("pre-install,pre-upgrade"),
		l.webhook("{{ $ca.Cert | b64enc }}", 443),
	))
	for _, trigger := range []int{1, 2} {
		l.args["upgradeTrigger"] = trigger
		l.up()
		assert.Equal(t, l.data("Secret/certificate"), l.caBundle())
	}
}

func TestAHookMayShareANameOrHaveNone(t *testing.T) {
	l := newLab(t)
	const events = "pre-install,pre-upgrade,pre-delete"
	l.chart(
		configMap("settings", "ordinary"), configMap("settings", "hook").hook(events).cleanUp("before-hook-creation,hook-succeeded"),
		serviceAccount("account"), serviceAccount("account").hook(events),
		claim("data", "ReadWriteOnce"), claim("data", "ReadWriteOnce").hook(events),
		configMap("kept", "ordinary").keep(), configMap("kept", "hook").hook("post-delete"),
		job("migrate-*").hook(events).pod("serviceAccountName: account"),
	)
	l.up()
	before := l.uids("ConfigMap", "ServiceAccount", "PersistentVolumeClaim")
	l.args["upgradeTrigger"] = 1
	l.up()

	assert.Equal(t, before, l.uids("ConfigMap", "ServiceAccount", "PersistentVolumeClaim"))
	assert.Equal(t, "ordinary", l.data("ConfigMap/settings"))
	jobs := l.creations("Job")
	require.Len(t, jobs, 2)
	assert.Equal(t, []string{"Job/" + jobs[1]}, l.names("Job"), "the earlier one goes before the next is made")
	for _, name := range jobs {
		assert.Regexp(t, `^migrate-\w{6}$`, name)
		content := ""
		for _, s := range l.history("ConfigMap/settings") {
			if s.version < l.when("Job/"+name+" ready") {
				content = field(s.Unstructured, "data", "key")
			}
		}
		assert.Equal(t, "hook", content, "while %s ran", name)
	}
	l.destroy()
	assert.Equal(t, []string{"ConfigMap/kept"}, l.names("ConfigMap", "ServiceAccount", "Job", "Secret"))
	assert.Equal(t, "ordinary", l.data("ConfigMap/kept"))
}

func TestAFailedHookStopsTheChartAndRunsAgain(t *testing.T) {
	l := newLab(t)
	vanishing := func(name string) document { return job(name).hook("pre-install").spec("ttlSecondsAfterFinished: 0") }
	l.chart(vanishing("good"), vanishing("bad").weight(1).sim("exit", "4").sim("log", "duplicate column").cleanUp("hook-failed"), configMap("settings", ""))
	for range 2 {
		output := l.upFails()
		for _, want := range []string{"pre-install hook (app/templates/all.yaml): Job " + l.ns + "/bad failed", "(exit code 4)", "duplicate column"} {
			assert.Contains(t, output, want)
		}
	}
	assert.Equal(t, []string{"good", "bad", "good", "bad"}, l.creations("Job"))
	assert.Nil(t, l.get("ConfigMap/settings"))
	l.eventually("the Jobs expire", func() bool { return len(l.list("Job")) == 0 })

	l.chart(vanishing("stolen").sim("needs", "ConfigMap/never"))
	up := l.startUp()
	l.when("Job/stolen created")
	l.remove("Job/stolen")
	assert.Contains(t, l.mustFail(up.Wait()), "it was deleted before it was ready")
}

func TestThePolicyHookFailedPrintsTheLogOfAFailureAlone(t *testing.T) {
	l := newLab(t)
	logged := func(name string) document {
		return pod(name).hook("pre-install").sim("log", name+" speaks").annotate("helm.sh/hook-output-log-policy", "hook-failed")
	}
	l.chart(logged("good"), logged("bad").weight(1).sim("exit", "1"))
	output := diagnostics(l.upFails())
	assert.Regexp(t, `pre-install hook Pod \S+/bad: .*\s+bad speaks`, output)
	assert.NotContains(t, output, "good speaks")
}

func TestAHookOfAnUnknownEventIsLeftOutWithAWarning(t *testing.T) {
	l := newLab(t)
	l.chart(configMap("settings", ""), job("migrate").hook("pre-instal"))
	const warning = `Job hook (app/templates/all.yaml): helm.sh/hook has "pre-instal"`
	assert.Contains(t, l.plan(), warning)
	assert.Contains(t, l.preview(), warning)
	assert.Contains(t, l.up(), warning)
	assert.Equal(t, []string{"ConfigMap/settings"}, l.names("ConfigMap", "Job"))
	assert.NotContains(t, l.up("--expect-no-changes"), warning)
}

// Each Pod is made moments after its namesake was deleted, and must not be taken for it.
func TestPodHooksFollowTheirNamesakes(t *testing.T) {
	l := newLab(t)
	var documents []any
	for i := range 20 {
		documents = append(documents, pod(fmt.Sprint("hook", i)).hook("pre-install,post-install,pre-upgrade,post-upgrade"))
	}
	l.chart(documents...)
	l.up()
	l.args["upgradeTrigger"] = 1
	l.up()
	assert.Len(t, l.creations("Pod"), 4*len(documents))
}

func running(s sighting) bool { return !s.ready() }

func TestHooksRunTogetherWhereAllowed(t *testing.T) {
	const mark = "chartwave/parallel"
	for name, c := range map[string]struct {
		marks    []string
		settings Args
		together int
	}{
		"the author marks them":     {[]string{"true", "true", "true", ""}, Args{}, 3},
		"the operator caps them":    {[]string{"true", "true", "true"}, Args{"maxParallel": 2}, 2},
		"the operator opts in":      {[]string{"", "", "false"}, Args{"parallel": true}, 2},
		"nobody says that they may": {[]string{"", ""}, Args{}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.detectRaces()
			var documents []any
			for i, value := range c.marks {
				documents = append(documents, job(fmt.Sprint("hook", i)).hook("pre-install").sim("run", "1s").annotate(mark, value))
			}
			l.chart(append(documents, job("later").hook("pre-install").weight(1).annotate(mark, "true"))...)
			l.args["hooks"] = c.settings
			l.up()
			assert.Equal(t, c.together, l.mostAtOnce(running, "Job"))
			for i := range c.marks {
				l.inOrder(fmt.Sprint("Job/hook", i, " ready"), "Job/later created")
			}
		})
	}
}

func TestTestsAndLatePostHooksRunOnceTheChartIsReady(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web").sim("start", "2s"), job("announce").hook("post-install"),
		pod("a-passes").hook("test-success"), pod("b-decides").hook("test").sim("exit", "{{ .Values.exit | default 0 }}"), pod("c-follows").hook("test"))
	l.args["hooks"] = Args{"afterReady": true}
	l.up()
	l.inOrder("Deployment/web ready", "Job/announce created")
	assert.Nil(t, l.get("Pod/a-passes"))

	l.args["hooks"] = Args{"test": true}
	assert.Equal(t, 3, strings.Count(diagnostics(l.up()), "test PASS: Pod "))
	assert.Equal(t, []string{"1 deployed"}, l.revisions(), "turning tests on is no upgrade")
	l.up("--expect-no-changes")

	l.args["values"] = Args{"exit": 1}
	assert.Regexp(t, `(?s)test PASS: Pod \S+/a-passes.*test FAIL: Pod \S+/b-decides.*test SKIP: Pod \S+/c-follows`, l.upFails())
}

func TestMarkedTestsRunTogether(t *testing.T) {
	l := newLab(t)
	marked := func(name string) document {
		return pod(name).hook("test").annotate("chartwave/parallel", "true").sim("needs", "ConfigMap/go")
	}
	l.chart(marked("a"), marked("b"))
	l.args["hooks"] = Args{"test": true}
	up := l.startUp()
	l.when("Pod/a created")
	l.when("Pod/b created")
	l.create(configMap("go", ""))
	assert.Equal(t, 2, strings.Count(diagnostics(l.must(up.Wait())), "test PASS: Pod "))
	assert.Equal(t, map[string]any{"status": "True", "stale": []any{}, "unknown": []any{}}, l.output("allCurrent"), "it has no workloads")
}

// diagnostics is the end of a command's output, where each message stands once.
func diagnostics(output string) string {
	_, end, _ := strings.Cut(output, "\nDiagnostics:")
	return end
}

func TestDeleteHooksSurroundTheTeardown(t *testing.T) {
	for name, remove := range map[string]func(*lab){
		"destroy": func(l *lab) { l.destroy() },
		"the chart leaves the program": func(l *lab) {
			l.Program = func(*pulumi.Context) error { return nil }
			l.up()
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.chart(serviceAccount("account"), deployment("web"), job("drain").hook("pre-delete").pod("serviceAccountName: account"), job("sweep").hook("post-delete"))
			l.up()
			remove(l)
			l.inOrder("Job/drain ready", "Deployment/web deleting", "Deployment/web gone", "Job/sweep created", "Job/sweep ready", "Secret/chartwave.app gone")
			l.inOrder("Job/drain ready", "ServiceAccount/account deleting")
			assert.Empty(t, l.names("Job", "Secret", "ServiceAccount"))
		})
	}
}

func TestAFinishedHookDoesNotHoldUpTheDeletionOfItsClaim(t *testing.T) {
	for name, c := range map[string]struct {
		exit   string
		remove func(*lab)
	}{
		"destroy": {"0", func(l *lab) { l.destroy() }},
		"destroy after a failed install": {"1", func(l *lab) {
			l.destroy()
			assert.Equal(l.t, []string{"seed"}, l.creations("Job"), "the pre-delete hook is skipped")
		}},
		"prune": {"0", func(l *lab) {
			l.expect(invariant.DeletesSafely, `PersistentVolumeClaim/data holds data`)
			l.args["rules"] = deleteClaims
			l.chart()
			l.up()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.chart(claim("data", "ReadWriteOnce").annotate("pulumi.com/timeoutSeconds", "60"), job("goodbye").hook("pre-delete"),
				job("seed").hook("post-install").pod(mounting("data")).sim("exit", c.exit))
			output, err := l.Run(upArgs()...)
			require.Equal(t, c.exit == "0", err == nil, output)
			c.remove(l)
			assert.Empty(t, l.names("PersistentVolumeClaim"))
		})
	}
}

func TestADestroyCanGetPastABrokenDeleteHook(t *testing.T) {
	for way, destroy := range map[string]func(*lab){
		"the switch": func(l *lab) {
			l.onCLI()
			l.Env = append(l.Env, "CHARTWAVE_SKIP_DELETE_HOOKS=true")
			l.destroy()
		},
		"the input": func(l *lab) {
			l.args["hooks"] = Args{"disabled": true}
			l.destroy("--run-program")
		},
	} {
		t.Run(way, func(t *testing.T) {
			l := newLab(t)
			l.chart(configMap("settings", ""), job("broken").hook("pre-delete,post-delete,pre-upgrade").sim("exit", "1"))
			l.up()
			assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview")), "run the same command with CHARTWAVE_SKIP_DELETE_HOOKS=true")
			l.live("ConfigMap/settings")
			destroy(l)
			assert.Empty(t, l.names("ConfigMap", "Job", "Secret"))
			assert.Len(t, l.creations("Job"), 1)
		})
	}
}

func TestDisabledHooksRunAtNoEvent(t *testing.T) {
	l := newLab(t)
	l.chart(configMap("settings", "{{ .Release.Revision }}"), job("hook").hook("pre-install,post-install,pre-upgrade,post-upgrade,test,pre-delete,post-delete"))
	l.args["hooks"] = Args{"disabled": true, "test": true}
	l.up()
	l.args["upgradeTrigger"] = 1
	l.up()
	assert.Equal(t, "2", l.data("ConfigMap/settings"))
	l.destroy()
	assert.Empty(t, l.creations("Job"))
}

// TestHooksMatchHelm gives one chart to both tools, and compares what the cluster saw and what is left.
func TestHooksMatchHelm(t *testing.T) {
	ours := newLab(t)
	theirs := newSerialLab(t)
	const changes = "pre-install,pre-upgrade"
	for _, l := range []*lab{ours, theirs} {
		l.chart(
			configMap("a-support", "{{ .Release.Revision }}").hook(changes).weight(-5).cleanUp("hook-succeeded"),
			pod("z-light").hook(changes).weight(-1), pod("b-same").hook(changes), pod("a-same").hook(changes).cleanUp("hook-succeeded"),
			pod("decides").hook("pre-upgrade").weight(3).sim("exit", "{{ .Values.exit | default 0 }}").cleanUp("before-hook-creation,hook-failed"),
			pod("heavy").hook(changes).weight(10), pod("post").hook("post-install,post-upgrade"), pod("rollback").hook("pre-rollback"),
			pod("pre-delete").hook("pre-delete").cleanUp("hook-succeeded"), pod("post-delete").hook("post-delete").cleanUp("hook-succeeded"),
			configMap("ordinary", "{{ .Release.Revision }} {{ .Release.IsUpgrade }}"), unless("version", configMap("old", "")), configMap("kept", "").keep(),
		)
	}
	compare := func(step string) {
		assert.Equal(t, theirs.creations("Pod"), ours.creations("Pod"), "the order of hooks after the %s", step)
		assert.Equal(t, theirs.names("Pod", "ConfigMap"), ours.names("Pod", "ConfigMap"), "the objects after the %s", step)
		assert.Equal(t, theirs.data("ConfigMap/ordinary"), ours.data("ConfigMap/ordinary"), step)
		assert.Equal(t, theirs.revisions(), ours.revisions(), step)
	}
	theirs.helm("install", "app", theirs.dir)
	ours.up()
	compare("install")

	theirs.helm("upgrade", "app", theirs.dir, "--set", "version=2")
	ours.args["values"] = Args{"version": 2}
	ours.up()
	compare("upgrade")

	_, err := theirs.Helm("upgrade", "app", theirs.dir, "--set", "version=3,exit=1", "-n", theirs.ns)
	require.ErrorContains(t, err, "pod decides failed")
	ours.args["values"] = Args{"version": 3, "exit": 1}
	assert.Contains(t, ours.upFails(), "Pod "+ours.ns+"/decides failed")
	compare("failed upgrade")

	theirs.helm("uninstall", "app")
	ours.destroy()
	assert.Equal(t, theirs.creations("Pod"), ours.creations("Pod"))
	assert.Equal(t, theirs.names("ConfigMap", "Secret"), ours.names("ConfigMap", "Secret"))
	assert.Equal(t, []string{"Pod/b-same", "Pod/heavy", "Pod/post", "Pod/z-light"}, theirs.names("Pod"))
	assert.Empty(t, ours.names("Pod"), "the one difference here: hook objects go with the release")
}
