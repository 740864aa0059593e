package e2e

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
)

// These tests have a bad release noticed before its wait runs out.

func TestASoakStopsTheRolloutAtTheFirstWorkloadThatCrashes(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("a"), deployment("b"), deployment("c"))
	l.args["rollout"] = Args{"maxParallel": 1, "soakSeconds": 5}
	l.up("-p", "8")
	crashing := func(name string) document { return deployment(name).sim("crash", "2s") }
	l.chart(crashing("a"), crashing("b"), crashing("c"))
	assert.Regexp(t, `Deployment \S+/a failed: Pod \S+ crashed within 5s of being ready`, l.upFails("-p", "8"))
	assert.Equal(t, []int64{1, 1}, []int64{l.live("Deployment/b").GetGeneration(), l.live("Deployment/c").GetGeneration()})

	l.chart(deployment("a").image("app:2"), deployment("b"), deployment("c"))
	assert.Contains(t, l.up("-p", "8"), "ready, and must stay so for 5s")
}

func TestPodsThatCannotStartFailTheWaitWithTheCause(t *testing.T) {
	const mounts = "volumes: [{ name: v, secret: { secretName: absent } }]"
	l := newLab(t)
	l.patch("Namespace/"+l.ns, `{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}}`)
	l.create(quota("{ requests.example.com/gpu: 0 }"))
	l.awaitQuotas()
	l.args["stuckSeconds"], l.args["rules"] = 2, []any{Args{"match": Args{"name": "b"}, "skipDryRun": true}}
	for _, c := range []struct {
		broken document
		says   string
	}{
		{deployment("a").pod("serviceAccountName: absent"), `for 2s its pods could not be created: .*serviceaccount "absent" not found`},
		{statefulSet("b").pod("hostNetwork: true"), `for 2s its pods could not be created: .*violates PodSecurity`},
		{job("c").hook("pre-install").container("resources: { limits: { example.com/gpu: 1 } }"), `for 2s its pods could not be created: .*exceeded quota`},
		{deployment("d").pod(mounts).sim("needs", "ConfigMap/never"), `stuck in FailedMount for 2s: Secret \S+/absent does not exist`},
		{deployment("e").sim("error", "OOMKilled"), `stuck in OOMKilled for 2s`},
	} {
		l.chart(c.broken)
		assert.Regexp(t, c.says, l.upFails())
	}
}

func TestWhatMayBeOnItsWayShowsItsReasonAndIsWaitedFor(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("nodeless").pod("nodeSelector: { pool: "+l.ns+" }"), claim("data", "ReadWriteOnce").spec("storageClassName: absent"),
		l.widgetCRD(), l.widget("certificate").spec("secretName: issued"),
		deployment("tls").pod("volumes: [{ name: v, secret: { secretName: issued } }]").sim("needs", "ConfigMap/never"))
	l.args["stuckSeconds"], l.args["timeoutSeconds"] = 1, 12
	output := l.upFails("-p", "8")
	assert.Regexp(t, `Unschedulable: 0/3 nodes are available`, output)
	assert.Regexp(t, `waiting for a volume: ProvisioningFailed: .*"absent" not found`, output)
	assert.Contains(t, output, "FailedMount: Secret "+l.ns+"/issued does not exist")
	assert.Contains(t, output, "is not ready after 12s")
}

func TestAHooksLogShowsWhileItRunsAndOutlivesItsPod(t *testing.T) {
	l := newLab(t)
	l.chart(job("migrate").hook("pre-install").sim("run", "1h").sim("log", "step 1 with {{ .Values.password }} <{%bold%}>"))
	l.args["values"] = Args{"password": pulumi.ToSecret("hunter2-hunter2")}
	up := l.startUp()
	l.eventually("the log shows", func() bool { return strings.Contains(up.Output(), "/migrate: step 1 with [secret] <{ %bold%}>") })
	l.patch("Job/migrate", `{"spec": {"activeDeadlineSeconds": 1}}`)
	output := l.mustFail(up.Wait())
	assert.Regexp(t, `(?s)DeadlineExceeded.*step 1 with \[secret\]`, output)
	assert.NotContains(t, output, "hunter2")
}
