//go:build realnode

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/tests/traffic"
)

// delivered is the chart of the traffic tests as a Rollout. Its pods answer with their version, which they read from a ConfigMap that is named after it.
func delivered(strategy string) string {
	return strings.NewReplacer(
		"apiVersion: apps/v1\nkind: Deployment", "apiVersion: argoproj.io/v1alpha1\nkind: Rollout",
		"  replicas: 2\n", "  replicas: 2\n  strategy: {"+strategy+"}\n",
		"echo ok", "echo -n $VERSION",
		"          ports: [{name", "          envFrom: [{configMapRef: {name: web-{{ .Values.version }} }}]\n          ports: [{name",
		"metadata: {name: web}", "metadata: {name: web, annotations: {note: '{{ .Values.note }}'}}",
	).Replace(traffic.Template) + `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: web-{{ .Values.version }} }, data: {VERSION: {{ .Values.version }} }}
---
{apiVersion: v1, kind: Service, metadata: {name: next}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}}
`
}

func TestOnARealNodeNoRequestFailsOrReachesAnUnapprovedVersion(t *testing.T) {
	tests := map[string]func(*lab){}
	for name, strategy := range map[string]string{
		"blue-green": blueGreenByHand,
		"canary":     "canary: { stableService: web, canaryService: next, steps: [{ setWeight: 50 }, { pause: {} }] }",
	} {
		tests[name] = func(l *lab) {
			l.args["drift"] = "repair"
			l.chart(delivered(strategy))
			release := func(version, note string) string {
				l.args["values"] = Args{"version": version, "note": note}
				return l.up()
			}
			release("one", "")
			url := l.url("web", "/")
			var approved atomic.Value
			approved.Store("one")
			l.losesNoRequest(func() error {
				version, err := traffic.Call(http.MethodGet, url, "")
				if err == nil && !strings.Contains(approved.Load().(string), version) {
					return fmt.Errorf("version %s has answered", version)
				}
				return err
			}, func() {
				assert.Contains(l.t, release("two", ""), "is paused")
				release("two", "while it is paused")
				approved.Store("one two")
				l.promote()
				release("two", "promoted")
				assert.Nil(l.t, l.get("ConfigMap/web-one"))

				assert.Contains(l.t, release("three", ""), "is paused")
				l.abort()
				l.args["values"] = Args{"version": "three", "note": "aborted"}
				l.up()
				assert.NotNil(l.t, l.get("ConfigMap/web-two"))
				release("two", "")
				assert.Equal(l.t, "Healthy", l.rolloutStatus("phase"))
			})
			version, err := traffic.Call(http.MethodGet, url, "")
			assert.NoError(l.t, err)
			assert.Equal(l.t, "two", version)
		}
	}
	withRealOperators(t, tests)
}
