package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAStuckPodFailsTheWaitUntilItIsMended(t *testing.T) {
	l := newLab(t)
	later := configMap("later", "").after("apps/Deployment/web")
	l.chart(deployment("web").sim("error", "CrashLoopBackOff").sim("log", "cannot open <{%bold%}> the database"), later)
	l.args["stuckSeconds"] = 2
	output := l.upFails()
	for _, want := range []string{
		"0/1 pods ready: CrashLoopBackOff", "Deployment " + l.ns + "/web failed: a pod has been stuck in CrashLoopBackOff for 2s", "(exit code 7)",
		"BackOff: Back-off restarting failed container", "cannot open <{ %bold%}> the database", "left unapplied: ConfigMap " + l.ns + "/later",
	} {
		assert.Contains(t, output, want)
	}
	assert.Contains(t, l.helm("status", "app"), "STATUS: failed")

	assert.Contains(t, l.upFails(), "stuck in CrashLoopBackOff", "the rollout is still unfinished")
	assert.Nil(t, l.get("ConfigMap/later"))

	l.chart(deployment("web"), later)
	l.up()
	l.live("ConfigMap/later")
}

func TestAConfigurationErrorFailsTheWait(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web").sim("error", "CreateContainerConfigError"))
	l.args["stuckSeconds"] = 2
	assert.Contains(t, l.upFails(), "a pod has been stuck in CreateContainerConfigError for 2s")
}

func TestAFailedJobAndATimeoutEndTheWait(t *testing.T) {
	l := newLab(t)
	l.chart(job("migrate").sim("exit", "3").sim("log", "no such table"))
	output := l.upFails()
	assert.Contains(t, output, "Job "+l.ns+"/migrate failed: BackoffLimitExceeded")
	assert.Contains(t, output, "(exit code 3)")
	assert.Contains(t, output, "no such table")

	l.chart(ingress("web").annotate("sim/needs", "ConfigMap/never").annotate("pulumi.com/timeoutSeconds", "1"))
	assert.Contains(t, l.upFails(), "Ingress "+l.ns+"/web is not ready after 1s: waiting for an address")

	l.chart(ingress("web").annotate("sim/needs", "ConfigMap/never"))
	l.args["timeoutSeconds"] = 3
	assert.Contains(t, l.upFails(), "Ingress "+l.ns+"/web is not ready after 3s: waiting for an address")
}

func TestAnUnchangedUpDoesNotWaitForAnUnhealthyPod(t *testing.T) {
	l := newLab(t)
	l.create(configMap("disk", ""))
	l.chart(deployment("web").sim("needs", "ConfigMap/disk"), configMap("other", "{{ .Values.other }}"))
	l.up()
	l.remove("ConfigMap/disk")
	l.remove("Pod/" + l.list("Pod")[0].GetName())
	l.eventually("it is unready", func() bool { return !sighting{Unstructured: l.live("Deployment/web")}.ready() })

	l.args["values"] = Args{"other": "changed"}
	l.up()
	assert.Equal(t, "changed", l.data("ConfigMap/other"))
	assert.NotContains(t, l.destroy("--run-program"), "pods ready")
	assert.Empty(t, l.names("Deployment", "Secret"))
}

func TestCtrlCEndsAWaitAndMarksTheRevisionFailed(t *testing.T) {
	l := newLab(t)
	l.detectRaces()
	l.chart(deployment("web").sim("needs", "ConfigMap/go"))
	up := l.startUp()
	l.eventually("it waits", func() bool { return strings.Contains(up.Output(), "0/1 pods ready") })
	up.Interrupt()
	assert.NotContains(t, l.mustFail(up.Wait()), "is not ready after")
	assert.Contains(t, l.helm("status", "app"), "STATUS: failed")

	l.create(configMap("go", ""))
	l.up()
	assert.Contains(t, l.helm("status", "app"), "STATUS: deployed\nREVISION: 1")
}

func TestRequestsDoNotGrowWhileObjectsAreAwaited(t *testing.T) {
	l := newLab(t)
	proxy := l.throughProxy()
	var documents []any
	for i := range 20 {
		documents = append(documents, deployment(fmt.Sprint("web", i)).sim("needs", "ConfigMap/go"))
	}
	l.chart(documents...)
	up := l.startUp("-p", "8")
	l.eventually("all wait", func() bool { return strings.Count(up.Output(), "0/1 pods ready") >= len(documents) })
	before := proxy.Reads.Load()
	l.create(configMap("go", ""))
	l.must(up.Wait())
	assert.Less(t, proxy.Reads.Load()-before, int64(10))
}
