package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
)

// kubeletFailure is one way for a pod to fail, as it is simulated and as it happens. Both must come to the same.
type kubeletFailure struct {
	simulated, real document
	// state is the pod's status and its warnings, in the words of describePod. said are parts of the update's output.
	state string
	said  []string
}

func runningScript(d document, script string) document {
	return d.image(cluster.Box + ":1").container("command: [sh, -c, '" + script + "']").pod("terminationGracePeriodSeconds: 1")
}

const (
	probed       = "readinessProbe: { httpGet: { path: /typo, port: 80 }, periodSeconds: 1, initialDelaySeconds: 1 }"
	probeGot404  = "Readiness probe failed: HTTP probe failed with statuscode: 404"
	needsAKey    = "env: [{ name: KEY, valueFrom: { secretKeyRef: { name: absent, key: key } } }]"
	needsAVolume = "volumes: [{ name: v, secret: { secretName: absent } }]"
)

// A container that is killed for its memory is only simulated, since the real node enforces no limit.
var kubeletFailures = map[string]kubeletFailure{
	"image": {
		deployment("web").image("app:missing"), deployment("web").image(cluster.Box + ":missing"),
		"Pending, Ready False; waiting ImagePullBackOff; warnings [Failed]", []string{"a pod has been stuck in ", "recent warnings"},
	},
	"crash": {
		deployment("web").sim("error", "CrashLoopBackOff").sim("log", "no database"), runningScript(deployment("web"), "echo no database; exit 7"),
		"Running, Ready False; waiting CrashLoopBackOff, restarted after exit 7; warnings [BackOff]", []string{"(exit code 7)", "no database"},
	},
	"key": {
		deployment("web").sim("error", "CreateContainerConfigError"), runningScript(deployment("web"), "sleep 1d").container(needsAKey),
		"Pending, Ready False; waiting CreateContainerConfigError; warnings [Failed]", []string{"stuck in CreateContainerConfigError"},
	},
	"mount": {
		deployment("web").sim("error", "FailedMount").pod(needsAVolume),
		runningScript(deployment("web"), "sleep 1d").pod(needsAVolume).container("volumeMounts: [{ name: v, mountPath: /v }]"),
		"Pending, Ready False; waiting ContainerCreating; warnings [FailedMount]", []string{"stuck in FailedMount", "MountVolume.SetUp failed"},
	},
	"probe": {
		deployment("web").sim("error", "Unhealthy").sim("log", "listening"), runningScript(deployment("web"), "echo listening; httpd -f -h /tmp").container(probed),
		"Running, Ready False; running; warnings [Unhealthy]", []string{"is not ready after 15s: 0/1 pods ready: Unhealthy: " + probeGot404, "listening"},
	},
	"exit": {
		job("web").sim("exit", "3").sim("log", "no table"), runningScript(job("web"), "echo no table; exit 3"),
		"Failed, Ready False; terminated Error 3; warnings []", []string{"BackoffLimitExceeded", "(exit code 3)", "no table"},
	},
}

func TestSimulatedFailuresAreExplained(t *testing.T) {
	t.Parallel()
	testKubeletFailures(t, func(failure kubeletFailure) document { return failure.simulated })
}

func testKubeletFailures(t *testing.T, pick func(kubeletFailure) document) {
	for name, failure := range kubeletFailures {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			if l.args["stuckSeconds"] = 3; name == "probe" {
				l.args["timeoutSeconds"] = 15
			}
			l.chart(pick(failure))
			output := l.upFails()
			for _, said := range failure.said {
				assert.Contains(t, output, said)
			}
			// A real pod goes back and forth between an error and its back-off.
			require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Equal(t, failure.state, l.describePod()) }, time.Minute, 200*time.Millisecond)
		})
	}
}

func (l *lab) describePod() string {
	pods, err := shared.Typed.CoreV1().Pods(l.ns).List(l.t.Context(), metav1.ListOptions{})
	events, again := shared.Typed.CoreV1().Events(l.ns).List(l.t.Context(), metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.kind=Pod"})
	if err != nil || again != nil || len(pods.Items) != 1 || len(pods.Items[0].Status.ContainerStatuses) != 1 {
		return fmt.Sprint("no single container: ", err, again)
	}
	status := pods.Items[0].Status
	var text strings.Builder
	text.WriteString(string(status.Phase))
	for _, condition := range status.Conditions {
		if condition.Type == corev1.PodReady {
			fmt.Fprint(&text, ", Ready ", condition.Status)
		}
	}
	switch container := status.ContainerStatuses[0]; {
	case container.State.Running != nil:
		text.WriteString("; running")
	case container.State.Terminated != nil:
		fmt.Fprint(&text, "; terminated ", container.State.Terminated.Reason, " ", container.State.Terminated.ExitCode)
	case container.RestartCount > 0 && container.LastTerminationState.Terminated != nil:
		fmt.Fprint(&text, "; waiting ", container.State.Waiting.Reason, ", restarted after exit ", container.LastTerminationState.Terminated.ExitCode)
	default:
		fmt.Fprint(&text, "; waiting ", container.State.Waiting.Reason)
	}
	reasons := []string{}
	for _, event := range events.Items {
		reasons = append(reasons, event.Reason)
	}
	return fmt.Sprint(text.String(), "; warnings ", slices.Compact(slices.Sorted(slices.Values(reasons))))
}
