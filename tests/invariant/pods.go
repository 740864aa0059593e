package invariant

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
)

// needlessRestarts lists the workloads that ran well, have the same pod template as before, and yet lost a pod.
func (c *command) needlessRestarts() (details []string) {
	if c.disturbed || c.has("--replace") {
		return nil
	}
	kinds := []string{"Deployment", "StatefulSet", "DaemonSet"}
	for _, old := range c.before.sorted(kinds...) {
		now := find(c.after.sorted(kinds...), old)
		if now == nil || !isSettled(old) || !reflect.DeepEqual(get(old, "spec", "template"), get(now, "spec", "template")) {
			continue
		}
		shrunk := count(now, "spec", "replicas") < count(old, "spec", "replicas")
		switch {
		case shrunk && c.before.isAutoscaled(old) && c.after.isAutoscaled(now):
			details = append(details, fmt.Sprintf("%s was scaled down under its autoscaler", ref(old)))
		case shrunk, (c.failed || strings.Contains(c.output, "Rolling back: ")) && c.wrote(old):
			// A rollback puts a template back that did change, and an upgrade may follow it.
		case c.lostPod(old):
			details = append(details, ref(old)+" lost a pod")
		}
	}
	return details
}

func count(o object, path ...string) int64 {
	n, _ := get(o, path...).(int64)
	return n
}

// isSettled reports whether a workload's controller has no pod left to stop.
func isSettled(workload object) bool {
	current, updated, wanted := "replicas", "updatedReplicas", count(workload, "spec", "replicas")
	if workload.GetKind() == "DaemonSet" {
		current, updated, wanted = "currentNumberScheduled", "updatedNumberScheduled", count(workload, "status", "desiredNumberScheduled")
	}
	return count(workload, "status", "observedGeneration") == workload.GetGeneration() && workload.GetDeletionTimestamp() == nil &&
		count(workload, "status", current) == wanted && count(workload, "status", updated) == wanted
}

func (c *command) wrote(o object) bool {
	return slices.ContainsFunc(c.writes, func(write cluster.Write) bool { return c.before.objects[write.Resource+"/"+write.Name] == o })
}

func (c *command) lostPod(workload object) bool {
	selector := labels.Set{}
	wanted, _ := get(workload, "spec", "selector", "matchLabels").(map[string]any)
	for key, value := range wanted {
		selector[key] = fmt.Sprint(value)
	}
	return slices.ContainsFunc(c.before.sorted("Pod"), func(pod object) bool {
		controller := metav1.GetControllerOf(pod)
		running := pod.GetDeletionTimestamp() == nil && get(pod, "status", "phase") == "Running" && controller != nil && controller.Kind != "Job"
		now := c.after.objects["pods/"+pod.GetName()]
		stopped := now == nil || now.GetUID() != pod.GetUID() || now.GetDeletionTimestamp() != nil
		return running && stopped && selector.AsSelector().Matches(labels.Set(pod.GetLabels()))
	})
}
