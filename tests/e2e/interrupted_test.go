package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// These tests cut an update short at the worst moment: the cluster has taken a write, and the state has not.

// upUntil starts an update, and returns it once the API server has done a write of which the update will not hear.
// For a Deployment, verb is "apply" or "delete".
func (l *lab) upUntil(proxy *cluster.Proxy, verb, path string) *stack.Process {
	l.t.Helper()
	return l.upUntilWrite(proxy, func(r *http.Request) bool {
		did, target := describeWrite(r)
		return did == verb && strings.HasSuffix(target, path)
	})
}

func (l *lab) upUntilWrite(proxy *cluster.Proxy, matches func(*http.Request) bool) *stack.Process {
	l.t.Helper()
	done := proxy.Swallow(matches)
	up := l.startUp()
	select {
	case <-done:
	case <-time.After(3 * time.Minute):
		require.FailNow(l.t, "the write never came", up.Output())
	}
	return up
}

// describeWrite tells an "apply", which may be a create, from a "delete", and gives the path of its object.
func describeWrite(r *http.Request) (verb, path string) {
	switch {
	case r.Method == http.MethodDelete:
		return "delete", r.URL.Path
	case strings.HasPrefix(r.Header.Get("Content-Type"), "application/apply-patch"):
		return "apply", r.URL.Path
	case r.Method == http.MethodPost:
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var created struct{ Metadata struct{ Name string } }
		if json.Unmarshal(body, &created) == nil {
			return "apply", r.URL.Path + "/" + created.Metadata.Name
		}
	}
	return "", ""
}

func eachInterruption(t *testing.T, test func(l *lab, proxy *cluster.Proxy, interrupt func(*stack.Process))) {
	for name, interrupt := range map[string]func(*lab, *stack.Process){"Ctrl-C": (*lab).cancel, "a kill": (*lab).kill} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.expectKills()
			test(l, l.throughProxy(), func(up *stack.Process) { interrupt(l, up) })
		})
	}
}

func TestARevertedProgramUndoesAWriteThatTheStateMissed(t *testing.T) {
	eachInterruption(t, func(l *lab, proxy *cluster.Proxy, interrupt func(*stack.Process)) {
		l.chart(deployment("web").versioned())
		assert.Contains(l.t, l.up(), "Installing: there is no release "+l.ns+"/app yet")
		l.args["values"] = Args{"version": 2}
		interrupt(l.upUntil(proxy, "apply", "/deployments/web"))
		require.Equal(l.t, "app:2", l.image("Deployment/web"))

		delete(l.args, "values")
		assert.Regexp(l.t, `\n\s+chartwave:index:Chart \(app\):\s+app: Upgrading: values changed`, l.up())
		assert.Equal(l.t, "app:1", l.image("Deployment/web"))
		assert.True(l.t, sighting{Unstructured: l.live("Deployment/web")}.ready())
		l.preview("--expect-no-changes")
	})
}

func TestAnObjectWhosePruningWasCutShortComesBack(t *testing.T) {
	eachInterruption(t, func(l *lab, proxy *cluster.Proxy, interrupt func(*stack.Process)) {
		l.chart(configMap("settings", ""), unless("slim", deployment("extra").sim("stop", "4s")))
		l.up()
		first := l.live("Deployment/extra").GetUID()
		l.args["values"] = Args{"slim": true}
		interrupt(l.upUntil(proxy, "delete", "/deployments/extra"))

		delete(l.args, "values")
		l.up()
		extra := l.live("Deployment/extra")
		assert.NotEqual(l.t, first, extra.GetUID())
		assert.True(l.t, sighting{Unstructured: extra}.ready() && extra.GetDeletionTimestamp() == nil)
		l.preview("--expect-no-changes")
	})
}

func TestAnObjectThatTheStateNeverHeardOfGoesWithItsTemplate(t *testing.T) {
	for name, then := range map[string]func(*lab){
		"up": func(l *lab) {
			delete(l.args, "values")
			assert.Contains(l.t, l.must(l.Run("up", "-p", "1")), "and to be deleted: Deployment "+l.ns+"/extra")
			l.preview("--expect-no-changes")
		},
		"destroy": func(l *lab) { l.destroy() },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.expectKills()
			proxy := l.throughProxy()
			l.chart(configMap("settings", ""), "{{ if .Values.more }}\n"+deployment("extra").String()+"\n{{ end }}")
			l.up()
			l.args["values"] = Args{"more": true}
			l.kill(l.upUntil(proxy, "apply", "/deployments/extra"))
			l.live("Deployment/extra")
			then(l)
			assert.Nil(t, l.get("Deployment/extra"))
		})
	}
}

func TestARevertedProgramUndoesAWriteToACRD(t *testing.T) {
	l := newLab(t)
	l.expectKills()
	proxy := l.throughProxy()
	l.chart(l.widgetCRD().annotate("version", "{{ .Values.version | default 1 }}"))
	l.up()
	l.args["values"] = Args{"version": 2}
	l.kill(l.upUntil(proxy, "apply", "/widgets."+l.group()))
	require.Equal(t, "2", l.live(l.widgetCRDRef()).GetAnnotations()["version"])
	delete(l.args, "values")
	l.up()
	assert.Equal(t, "1", l.live(l.widgetCRDRef()).GetAnnotations()["version"])
}

func TestAnObjectThatAHookHasBorrowedGetsItsContentBack(t *testing.T) {
	chart := func(l *lab, web document) {
		l.chart(web, configMap("settings", "ordinary"), configMap("settings", "hook").hook("post-upgrade"),
			job("seed").hook("post-upgrade").weight(1).sim("needs", "ConfigMap/go"))
	}
	t.Run("when the upgrade fails", func(t *testing.T) {
		l := newLab(t)
		chart(l, deployment("web"))
		l.up()
		chart(l, deployment("web").sim("needs", "ConfigMap/never"))
		up := l.startUp()
		l.when("Job/seed created")
		require.Equal(t, "hook", l.data("ConfigMap/settings"))
		l.remove("Deployment/web")
		assert.Contains(t, l.mustFail(up.Wait()), "it was deleted before it was ready")
		assert.Equal(t, "ordinary", l.data("ConfigMap/settings"))
	})
	t.Run("after a kill, when the hook is dropped", func(t *testing.T) {
		l := newLab(t)
		l.expectKills()
		chart(l, deployment("web"))
		l.up()
		l.args["upgradeTrigger"] = 1
		up := l.startUp()
		l.when("Job/seed created")
		l.kill(up)
		require.Equal(t, "hook", l.data("ConfigMap/settings"))
		l.chart(deployment("web"), configMap("settings", "ordinary"))
		l.must(l.Run("up", "-p", "1"))
		assert.Equal(t, "ordinary", l.data("ConfigMap/settings"))
		assert.NotContains(t, l.live("ConfigMap/settings").GetAnnotations(), "chartwave/lent-to-hook")
	})
}
