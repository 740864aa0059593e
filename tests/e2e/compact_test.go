package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

// TestInCompactMode repeats the tests that tell most about it. The flag -compact repeats them all.
func TestInCompactMode(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*testing.T){
		"edits": TestAnUpgradeWinsOverEditsAndKeepsWhatTheChartDoesNotSet, "immutable fields": TestObjectsWhoseImmutableFieldsChangeAreReplacedAsThePreviewSays,
		"pruning": TestPruningComesLastAndSparesWhatIsRetained, "rollback": TestARollbackUndoesReplacements,
		"external": TestAnObjectWaitsForASecretThatSomeoneElseMakes, "manifests": TestManifestsAreUpgradedRepairedAndRolledBackLikeAChart,
		"teardown": TestAnInstanceComesAfterItsWebhookAndGoesBeforeItsOperator, "kills": TestAKilledUpConverges,
		"releases": TestAChartIsAHelmReleaseAndASecondUpChangesNothing, "patches": TestRulesPatchObjectsHooksAndCRDs,
		"ordering": TestOneRuleMakesTheAppWaitForItsSubchart, "hooks": TestAFailedHookStopsTheChartAndRunsAgain,
		"rollouts": TestASoakStopsTheRolloutAtTheFirstWorkloadThatCrashes, "adoption": TestOneUpdateAdoptsAndUpgradesWhoeverInstalled,
	} {
		t.Run(name, test)
	}
}

func newCompactLab(t *testing.T) *lab {
	l := newLab(t)
	l.args["compact"] = true
	return l
}

func (l *lab) hasChildren() bool {
	return slices.ContainsFunc(l.resources(), func(r apitype.ResourceV3) bool { return previewStep{URN: string(r.URN)}.ref() != "" })
}

func TestACompactChartIsAFewResourcesWithADiffForEachObject(t *testing.T) {
	l := newCompactLab(t)
	l.detectRaces()
	stays := []any{secret("login", "{{ .Values.password }}"), job("goodbye").hook("pre-delete"), l.widgetCRD(), l.widget("one"),
		deployment("web").versioned().container("args: ['--password={{ .Values.password }}']")}
	for i := range 20 {
		name := fmt.Sprint("s", i)
		stays = append(stays, deployment(name), service(name), configMap(name, ""))
	}
	l.chart(append(stays, service("old"), service("reshaped"))...)
	l.args["values"] = Args{"password": pulumi.ToSecret("first-hunter2")}
	l.up()
	assert.LessOrEqual(t, len(l.resources()), 11, "the stack, two providers, the chart, six parts and the policy copy of the hook")
	assert.Len(t, l.output("addresses"), 22)
	l.preview("--expect-no-changes")

	l.chart(append(stays, configMap("new", "fresh"), service("reshaped").spec("clusterIP: None"))...)
	l.args["values"] = Args{"version": 2, "password": pulumi.ToSecret("second-hunter2")}
	output := l.preview("--diff", "--suppress-outputs")
	for _, want := range []string{
		`(?s)~ Deployment \S+/web *: \{[^}]*image: "app:1" => "app:2"`, `- Service \S+/old`, `\+ ConfigMap \S+/new`,
		`(?s)~ Service \S+/reshaped *: \{.*\+ replaced`, `(?s)~ Secret \S+/login *: \{[^}]*key: \[secret\] => \[secret\]`,
	} {
		assert.Regexp(t, want, strings.ReplaceAll(output, "}", ""))
	}
	assert.NotContains(t, output, "/s7")
	output += l.up()
	state, err := os.ReadFile(l.StateFile())
	require.NoError(t, err)
	assert.NotRegexp(t, "hunter2|aHVudGVyM|h1bnRlcj|odW50ZXIy", output+string(state))
	assert.Nil(t, l.get("Service/old"))
	assert.Equal(t, "second-hunter2", l.data("Secret/login"))
	l.up("--refresh", "--expect-no-changes")

	l.destroy()
	assert.Empty(t, l.names("Deployment", "Service", "ConfigMap", "Secret", "Widget", "Pod"))
	l.live(l.widgetCRDRef())
}

func TestCompactIsTurnedOnAndOffWithNothingRecreated(t *testing.T) {
	l := newChildLab(t)
	l.expectKills()
	proxy := l.throughProxy()
	l.production()
	l.options = []pulumi.ResourceOption{pulumi.Protect(true)}
	l.up("-p", "8")
	before := l.snapshot()

	l.args["compact"] = true
	// Turning it on writes no object, so the update is cut short as it opens its attempt.
	l.kill(l.upUntilWrite(proxy, func(r *http.Request) bool {
		return r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/chartwave.app")
	}))
	assert.Contains(t, l.previewAndUp(), "turning compact takes two updates")
	assert.True(t, l.hasChildren())
	second := l.previewAndUp()
	assert.NotContains(t, second, "takes two updates")
	assert.False(t, l.hasChildren(), second)
	l.preview("--expect-no-changes")
	assert.Equal(t, before, l.snapshot())

	delete(l.args, "compact")
	assert.Regexp(t, "leaving compact mode.*it takes a second update", l.preview())
	l.kill(l.upUntil(proxy, "apply", "/services/web"))
	l.previewAndUp()
	l.previewAndUp()
	l.preview("--expect-no-changes")
	assert.Equal(t, before, l.snapshot())
	assert.Equal(t, []string{"1 deployed"}, l.revisions())
}

func TestADestroyBetweenTheTwoUpdatesLeavesNothing(t *testing.T) {
	l := newChildLab(t)
	l.chart(deployment("web"), claim("data", "ReadWriteOnce"), configMap("kept", "").keep())
	l.up()
	l.args["compact"] = true
	l.up()
	l.destroy()
	assert.Equal(t, []string{"ConfigMap/kept"}, l.names("Deployment", "PersistentVolumeClaim", "ConfigMap", "Secret"))
}

func TestACompactInstallThatIsKilledConverges(t *testing.T) {
	l := newCompactLab(t)
	l.expectKills()
	proxy := l.throughProxy()
	l.chart(claim("data", "ReadWriteOnce"), service("web"), deployment("web").pod(mounting("data")), deployment("later").after("apps/Deployment/web"))
	l.kill(l.upUntil(proxy, "apply", "/deployments/web"))
	claims := l.uids("PersistentVolumeClaim")
	l.up()
	assert.True(t, l.isReady("Deployment/later"))
	assert.Equal(t, claims, l.uids("PersistentVolumeClaim"))
	l.destroy()
	assert.Empty(t, l.names("Deployment", "Service", "PersistentVolumeClaim", "Secret"))
}

func TestACompactChartObeysTheEngine(t *testing.T) {
	l := newCompactLab(t).onCLI()
	l.expect(invariant.SucceedsTruly, `PersistentVolumeClaim/data is left`) // by retainOnDelete
	l.chart(claim("data", "ReadWriteOnce"), configMap("settings", "v{{ .Values.version }}"), service("web"))
	l.options = []pulumi.ResourceOption{pulumi.Protect(true)}
	l.up()
	before := l.uids("PersistentVolumeClaim", "ConfigMap", "Service")
	l.chart(claim("data", "ReadWriteOnce"), configMap("settings", "v{{ .Values.version }}"))
	assert.Regexp(t, `would delete Service \S+/web, and the chart is protected`, l.upFails())
	assert.Contains(t, l.mustFail(l.Run("destroy")), "protect")

	l.chart(claim("data", "ReadWriteOnce"), configMap("settings", "v{{ .Values.version }}"), service("web"))
	l.options, l.args["rules"] = nil, []any{Args{"match": Args{"kind": "Service"}, "annotations": Args{"by": "rule"}}}
	assert.Contains(t, l.up(), "Reconfiguring: an option, a rule or a transform changed")
	assert.Equal(t, "rule", l.live("Service/web").GetAnnotations()["by"])
	l.up("--replace", l.urn("Objects", "app"))

	l.args["values"] = Args{"version": 2}
	l.up("--target", l.urn("Objects", "app"))
	assert.Equal(t, "v", l.data("ConfigMap/settings"), "nothing is written without the Release")
	assert.Contains(t, l.up("--exclude", l.urn("Objects", "app")), "stays unfinished")
	delete(l.args, "values")
	l.options = []pulumi.ResourceOption{pulumi.RetainOnDelete(true)}
	l.chart(configMap("settings", "v{{ .Values.version }}"), service("web"))
	l.up()
	assert.Equal(t, "v", l.data("ConfigMap/settings"))
	l.destroy()
	assert.Equal(t, before, l.uids("PersistentVolumeClaim", "ConfigMap", "Service"))
}

func TestALargeChartOnASelfManagedBackendIsAdvisedToBeCompact(t *testing.T) {
	l := newChildLab(t)
	const advice = "`compact: true` is much faster"
	var documents []any
	for i := range 100 {
		documents = append(documents, configMap(fmt.Sprint("c", i), ""))
	}
	l.chart(documents[:99]...)
	assert.NotContains(t, l.preview(), advice)

	l.chart(documents...)
	assert.Contains(t, l.preview(), "each of the chart's 100 objects; "+advice)

	l.args["compact"] = true
	assert.NotContains(t, l.preview(), advice)
}
