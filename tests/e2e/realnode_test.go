//go:build realnode

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/traffic"
)

// These tests run containers. `make test-real` starts them, in namespaces of their own.

func init() { clusterOptions.RealNode = true }

// url waits until a Service answers on a path.
func (l *lab) url(service, path string) string {
	url := "http://" + field(l.live("Service/"+service), "spec", "clusterIP") + path
	require.NoError(l.t, traffic.Await(url))
	return url
}

// losesNoRequest makes requests all through a change, and on until its old pods are gone.
func (l *lab) losesNoRequest(request func() error, change func()) {
	l.t.Helper()
	result := traffic.During(func() {
		change()
		l.awaitReady()
	}, request)
	assert.Positive(l.t, result.Requests)
	assert.Empty(l.t, result.Failures, "of %d requests", result.Requests)
}

func getting(url string) func() error {
	return func() error {
		_, err := traffic.Call(http.MethodGet, url, "")
		return err
	}
}

func TestOnARealNodeNoRequestFails(t *testing.T) {
	t.Parallel()
	for _, change := range traffic.Changes {
		for _, compact := range []bool{false, true} {
			// The modes differ only in how a selector's change is written.
			if compact && change.Values["app"] == nil && change.Values["tier"] == nil {
				continue
			}
			t.Run(fmt.Sprintf("%s, compact %t", change.Name, compact), func(t *testing.T) {
				l := newLab(t)
				l.args = l.with(Args{"compact": compact, "rollbackOnFailure": true, "stuckSeconds": 4})
				l.chart(traffic.Template)
				l.up()
				before := l.uids("Pod")

				l.args["values"] = change.Values
				l.losesNoRequest(getting(l.url("web", "/")), func() {
					if change.Fails {
						assert.Contains(t, l.upFails(), "is ready again")
					} else {
						l.up()
					}
				})
				if after := l.uids("Pod"); change.Fails {
					assert.Equal(t, before, after, "the old pods never stopped")
				} else {
					assert.Len(t, after, len(before), "the old pods are gone")
				}
			})
		}
	}
}

func TestOnARealNodeAServiceGivesWayToPodsThatWaitForIt(t *testing.T) {
	l := newLab(t)
	l.args["stuckSeconds"] = 4
	onePod := strings.Replace(traffic.Template, "replicas: 2", "replicas: 1", 1)
	l.chart(onePod)
	l.up()
	l.url("web", "/")
	// The new pod starts only once the Service no longer leads to the old one.
	l.chart(strings.Replace(onePod, "      containers:", `      initContainers:
        - {name: wait, image: "`+cluster.Box+`:1", command: [sh, -c, 'while timeout 3 wget -qO- $WEB_SERVICE_HOST; do sleep 1; done']}
      containers:`, 1))
	l.args["values"] = Args{"tier": "front"}
	assert.Contains(t, l.up(), "changes its selector although its new pods have made no progress")
	l.url("web", "/")
}

func TestOnARealNodeTheLogIsOfTheRunThatCrashed(t *testing.T) {
	l := newLab(t)
	web := deployment("web").pod("volumes: [{ name: v, emptyDir: {} }]").container("volumeMounts: [{ name: v, mountPath: /v }]")
	l.chart(runningScript(web, "sleep 1d"))
	l.up()
	l.args["rollout"] = Args{"soakSeconds": 60}
	l.chart(runningScript(web, "if [ -e /v/ran ]; then sleep 1d; fi; touch /v/ran; sleep 10; echo no database; exit 7"))
	assert.Regexp(t, `(?s)crashed within 1m0s of being ready.*no database`, l.upFails())
}

func TestOnARealNodeFailuresAreAsSimulated(t *testing.T) {
	t.Parallel()
	testKubeletFailures(t, func(failure kubeletFailure) document { return failure.real })
}
