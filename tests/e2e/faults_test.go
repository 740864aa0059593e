package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// expectKills keeps the file backend from rewriting the state's metadata file in place. It cannot open the stack if
// a kill tears that.
func (l *lab) expectKills() {
	l.onCLI()
	l.Env = append(l.Env, "PULUMI_BACKEND_URL=file://"+l.Home+"?metadata=skip")
	l.must(l.Run("stack", "select", "dev"))
}

// kill ends an update with no chance to clean up, and unlocks the stack.
func (l *lab) kill(up *stack.Process) {
	up.Kill()
	l.mustFail(up.Wait())
	l.must(l.Run("cancel"))
}

// cancel is Ctrl-C.
func (l *lab) cancel(up *stack.Process) {
	up.Interrupt()
	l.mustFail(up.Wait())
}

// TestAKilledUpConverges kills one install in each of its phases in turn. Each is held open by a ConfigMap that
// the test makes only after the kill.
func TestAKilledUpConverges(t *testing.T) {
	l := newLab(t)
	l.expectKills()
	l.file("crds/widget.yaml", manifest(l.widgetCRD()))
	l.chart(
		secret("password", "{{ randAlphaNum 16 }}"), claim("data", "ReadWriteOnce"), service("db"), l.widget("one"),
		deployment("db").sim("needs", "ConfigMap/db"), deployment("web").after("apps/Deployment/db").sim("needs", "ConfigMap/web"),
		unless("slim", deployment("extra").sim("stop", "3s")),
		pod("quick").hook("pre-install").weight(-1), job("migrate").hook("pre-install").sim("needs", "ConfigMap/migrate"),
		job("seed-*").hook("post-install").sim("needs", "ConfigMap/seed"), pod("check").hook("test").sim("needs", "ConfigMap/check"),
	)
	l.args["hooks"] = Args{"test": true}
	exists := func(ref string) func() bool { return func() bool { return l.get(ref) != nil } }
	for _, phase := range []struct {
		name    string
		reached func() bool
		then    string
	}{
		{"the record is being opened", exists("Secret/chartwave.app"), ""},
		{"a migration runs", exists("Job/migrate"), "migrate"},
		{"objects are being applied", exists("Secret/password"), ""},
		{"a wave is awaited", exists("Deployment/db"), "db"},
		{"a post hook runs", func() bool { return len(l.list("Job")) == 2 }, "seed"},
		{"the last wait runs", func() bool { return l.mostAtOnce(sighting.ready, "Job") == 2 }, "web"},
		{"a test runs", exists("Pod/check"), "check"},
	} {
		up := l.startUp()
		l.eventually(phase.name, phase.reached)
		l.kill(up)
		if phase.then != "" {
			l.create(configMap(phase.then, ""))
		}
	}
	l.up()

	assert.Equal(t, []string{"1 deployed"}, l.revisions())
	assert.Len(t, l.creations("Job"), 2, "each hook Job was joined, not repeated")
	for _, ref := range []string{"Pod/quick", "Pod/check", "Secret/password", "PersistentVolumeClaim/data", "Deployment/db", "Deployment/web"} {
		kind, name, _ := strings.Cut(ref, "/")
		assert.Equal(t, 1, strings.Count(" "+strings.Join(l.creations(kind), "  ")+" ", " "+name+" "), ref)
	}
	assert.Equal(t, field(l.history("Secret/password")[0].Unstructured, "data", "key"), field(l.live("Secret/password"), "data", "key"))

	l.args["values"] = Args{"slim": true}
	up := l.startUp()
	l.when("Deployment/extra deleting")
	l.kill(up)
	l.up()
	assert.Nil(t, l.get("Deployment/extra"), "a killed prune is finished too")
	assert.Equal(t, []string{"1 superseded", "2 deployed"}, l.revisions())
	l.preview("--expect-no-changes")
	l.destroy()
	assert.Empty(t, l.names("Secret", "Deployment", "Service", "PersistentVolumeClaim", "Job", "Widget"))
}

func TestAWaitSurvivesABrokenConnection(t *testing.T) {
	l := newLab(t)
	proxy := l.throughProxy()
	l.chart(job("migrate").hook("pre-install").sim("needs", "ConfigMap/migrate"), deployment("web").sim("needs", "ConfigMap/web"))
	l.args["rules"] = []any{Args{"match": Args{"kind": "Job"}, "timeoutSeconds": 5}}

	// The line stays down until the hook's wait has run out, and the next up must find that the Job succeeded.
	up := l.startUp()
	l.when("Job/migrate created")
	l.eventually("it waits", func() bool { return strings.Contains(up.Output(), "0/1 pods completed") })
	proxy.SetDown(true)
	l.create(configMap("migrate", ""))
	assert.Contains(t, l.mustFail(up.Wait()), "/migrate is not ready after 5s")
	proxy.SetDown(false)

	// The line comes back in time, with the news that it missed.
	up = l.startUp()
	l.eventually("it waits", func() bool { return strings.Contains(up.Output(), "0/1 pods ready") })
	proxy.SetDown(true)
	l.create(configMap("web", ""))
	l.when("Deployment/web ready")
	proxy.SetDown(false)
	l.must(up.Wait())
	assert.Equal(t, []string{"1 deployed"}, l.revisions())
	assert.Equal(t, []string{"migrate"}, l.creations("Job"))
}
