package e2e

import (
	"errors"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

func external(kind, name string) Args { return Args{"external": true, "kind": kind, "name": name} }

func (l *lab) awaitOutput(up *stack.Process, want string) {
	l.t.Helper()
	l.eventually("the update says "+want, func() bool { return strings.Contains(up.Output(), want) })
}

func TestAnObjectWaitsForASecretThatSomeoneElseMakes(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web").after("/Secret/credentials").versioned(), deployment("free"), configMap("settings", "{{ .Values.setting }}"))
	assert.Contains(t, l.preview(), "external Secret "+l.ns+"/credentials must be ready before Deployment "+l.ns+"/web")
	assert.Contains(t, l.plan(), "Deployment web  (after external Secret credentials)")

	up := l.startUp()
	l.awaitOutput(up, "waiting for external Secret "+l.ns+"/credentials: it does not exist")
	l.when("Deployment/free ready")
	l.create(secret("credentials", "theirs"))
	made := l.live("Secret/credentials")
	l.must(up.Wait())
	l.inOrder("Secret/credentials created", "Deployment/web created")
	l.preview("--expect-no-changes")
	l.destroy()
	assert.Equal(t, made, l.live("Secret/credentials"))
}

func TestAnExternalObjectIsWaitedForOnlyByWhatIsWritten(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web").after("/Secret/credentials").versioned(), configMap("settings", "{{ .Values.setting }}"))
	l.create(secret("credentials", "theirs"))
	l.args["rules"] = []any{Args{"match": Args{"external": true}, "timeoutSeconds": 2}}
	l.up()
	l.remove("Secret/credentials")
	l.args["values"] = Args{"setting": "new"}
	l.up()
	l.args["values"], l.args["rollbackOnFailure"] = Args{"version": 2, "setting": "newer"}, true
	assert.Regexp(t, `(?s)external Secret \S+ is not ready after 2s: it does not exist.*rolled back`, l.upFails())
	assert.Equal(t, []string{"app:1", "new"}, []string{l.image("Deployment/web"), l.data("ConfigMap/settings")})
}

func TestHooksWaitForAnExternalObjectWhoseCRDIsYetToCome(t *testing.T) {
	l := newLab(t)
	l.chart(job("migrate").hook("pre-install"), job("backup").hook("pre-delete"), deployment("web"))
	l.args["rules"] = []any{Args{"dependsOn": []any{Args{"external": true, "group": l.group(), "kind": "Widget", "name": "db"}}}}
	up := l.startUp()
	l.awaitOutput(up, "the cluster has no CRD for Widget."+l.group()+" yet")
	l.create(l.widgetCRD().annotate("pulumi.com/waitFor", "condition=Ready"))
	l.create(l.widget("db"))
	l.awaitOutput(up, "waiting for condition=Ready")
	assert.Empty(t, l.names("Job", "Deployment"))
	l.patch("Widget/db", `{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`, "status")
	l.must(up.Wait())
	l.inOrder("Job/migrate ready", "Deployment/web created")

	l.remove("Widget/db")
	l.destroy()
	l.when("Job/backup ready")
}

func TestAnInstanceWaitsForACRDFromOutside(t *testing.T) {
	l := newLab(t)
	l.chart(l.widget("one").annotate("config.kubernetes.io/depends-on", "apiextensions.k8s.io/"+l.widgetCRDRef()))
	l.preview()
	up := l.startUp()
	l.awaitOutput(up, "waiting for the CRD of Widget")
	l.create(l.widgetCRD())
	l.must(up.Wait())
	l.live("Widget/one")
	l.preview("--expect-no-changes")
}

func TestAMistypedNameGetsAHint(t *testing.T) {
	l := newLab(t)
	l.chart(configMap("user", "").after("/ConfigMap/setings").annotate("pulumi.com/timeoutSeconds", "1"), configMap("settings", ""))
	hint := `did you mean "/namespaces/` + l.ns + `/ConfigMap/settings"`
	assert.Contains(t, l.preview(), hint)
	assert.Contains(t, l.upFails(), "is not ready after 1s: it does not exist; "+hint)
	assert.Nil(t, l.get("ConfigMap/user"))
}

func TestAnObjectThatLeavesTheChartAndIsStillWaitedForStays(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web").after("/Secret/credentials"), secret("credentials", "x"))
	l.up()
	l.chart(deployment("web").after("/Secret/credentials"))
	assert.Contains(t, l.up(), "is retained, since the chart waits for it as an external object")
	l.up()
	l.destroy()
	l.live("Secret/credentials")
}

func TestTwoChartsWaitForEachOthersObjectsWithOneWorker(t *testing.T) {
	l := newLab(t)
	l.detectRaces()
	other := l.otherChart(deployment("b").after("apps/Deployment/a"))
	l.Program = func(ctx *pulumi.Context) error {
		_, err := stack.NewChart(ctx, stack.Chartwave, "other", l.with(Args{"chart": other}))
		return errors.Join(err, l.declare(ctx))
	}
	l.chart(deployment("a").after("apps/Deployment/b"))
	assert.Regexp(t, `dependency cycle: Deployment \S+ of chart "\w+"\s+waits for Deployment \S+ of chart "\w+" \(depends-on annotation\)\s+waits for`,
		l.upFails())
	assert.Empty(t, l.names("Deployment"))

	l.chart(deployment("a"), deployment("c"))
	l.args["rules"] = []any{Args{"match": Args{"name": "c"}, "dependsOn": []any{external("Deployment", "b")}}}
	l.up()
	l.inOrder("Deployment/a ready", "Deployment/b created", "Deployment/b ready", "Deployment/c created", "Deployment/c ready")
}
