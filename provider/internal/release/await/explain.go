package await

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	k8swait "k8s.io/apimachinery/pkg/util/wait"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

const (
	explainTimeout = 10 * time.Second
	shownPods      = 3
	shownEvents    = 5
	tailLines      = 20
	logLines       = 1000
	logBytes       = 256 << 10
)

// explain adds to cause what an operator would look up first: the pods' reasons, warnings and a log tail.
func (w *Waiter) explain(ctx context.Context, live object.Fields, cause error) error {
	if live == nil {
		return cause
	}
	ctx, cancel := context.WithTimeout(ctx, explainTimeout)
	defer cancel()
	var report strings.Builder
	pods := w.freshPods(ctx, live)
	troubles := w.diagnose(pods)
	involved := []string{live.UID()}
	for _, below := range slices.Concat(pods, w.made(ctx, live)) {
		involved = append(involved, below.UID())
	}
	for _, trouble := range troubles[:min(len(troubles), shownPods)] {
		fmt.Fprintf(&report, "\n  %s", trouble)
	}
	if live.ID().OwnsReplicaSets() {
		// A pod that a quota or a policy refuses is reported on the ReplicaSet.
		if sets, err := w.Watches.Of(object.ReplicaSet.WithVersion("v1"), live.ID().Namespace); err == nil {
			for _, set := range sets.OwnedBy(live.UID()) {
				involved = append(involved, set.UID())
			}
		}
	}
	if events := w.warnings(ctx, live.ID().Namespace, involved); len(events) > 0 {
		report.WriteString("\n  recent warnings:\n" + text.Indent(strings.Join(events, "\n"), "    "))
	}
	for _, log := range w.logsOfTrouble(ctx, pods, troubles) {
		report.WriteString("\n" + text.Indent(log, "  "))
	}
	return fmt.Errorf("%w%s", cause, report.String())
}

// logsOfTrouble gives the logs that may have the cause: of the run that has crashed, and of one that runs and is not ready.
func (w *Waiter) logsOfTrouble(ctx context.Context, pods []object.Fields, troubles []readiness.Trouble) (logs []string) {
	if i := slices.IndexFunc(troubles, func(t readiness.Trouble) bool { return t.ExitCode != 0 || t.Restarted }); i >= 0 {
		return []string{w.crashLog(ctx, troubles[i].Pod, troubles[i].Container)}
	}
	if pod, container := lastCrashed(pods); container != "" {
		logs = append(logs, w.crashLog(ctx, pod, container))
	}
	if i := slices.IndexFunc(troubles, func(t readiness.Trouble) bool { return t.Probe != "" }); i >= 0 {
		return append(logs, w.log(ctx, troubles[i].Pod, corev1.PodLogOptions{Container: troubles[i].Container}, tailLines))
	}
	if len(pods) == 0 || len(troubles) > 0 {
		return logs
	}
	pod := pods[max(0, slices.IndexFunc(pods, func(pod object.Fields) bool { return !readiness.IsReady(pod) }))]
	// What keeps a pod from starting shows in the init container that runs.
	containers := slices.DeleteFunc(pod.List("status", "initContainerStatuses"), func(container object.Fields) bool {
		return !readiness.Initializes(pod) || container.Map("state", "running") == nil
	})
	if containers = append(containers, pod.List("spec", "containers")...); len(containers) > 0 {
		logs = append(logs, w.log(ctx, pod.ID(), corev1.PodLogOptions{Container: containers[0].Str("name")}, tailLines))
	}
	return logs
}

func containerStatuses(pod object.Fields) []object.Fields {
	return slices.Concat(pod.List("status", "containerStatuses"), pod.List("status", "initContainerStatuses"))
}

// lastCrashed finds the container that runs again after the latest crash. Its name is "" if there is none.
func lastCrashed(pods []object.Fields) (pod object.ID, container string) {
	latest := ""
	for _, one := range pods {
		for _, status := range containerStatuses(one) {
			crash := status.Map("lastState", "terminated")
			if status.Map("state", "running") != nil && crash.Count("exitCode") != 0 && crash.Str("finishedAt") >= latest {
				pod, container, latest = one.ID(), status.Str("name"), crash.Str("finishedAt")
			}
		}
	}
	return pod, container
}

// crashLog gives the log of the run that has crashed. The kubelet may start the next at any moment, so the pod is asked afterwards which run was read.
func (w *Waiter) crashLog(ctx context.Context, id object.ID, container string) string {
	current := w.log(ctx, id, corev1.PodLogOptions{Container: container}, tailLines)
	// A role that may list pods need not be allowed to get one. A pod that is gone has no other log.
	pods, _ := w.listPods(ctx, id.Namespace, metav1.ListOptions{FieldSelector: "metadata.name=" + id.Name})
	if len(pods) > 0 && slices.ContainsFunc(containerStatuses(pods[0]), func(status object.Fields) bool {
		return status.Str("name") == container && status.Map("state", "terminated") == nil && status.Map("lastState", "terminated") != nil
	}) {
		return w.log(ctx, id, corev1.PodLogOptions{Container: container, Previous: true}, tailLines)
	}
	return current
}

// freshPods is pods, but a Job's are read anew: the news of its end can outrun that of its pod's.
func (w *Waiter) freshPods(ctx context.Context, live object.Fields) []object.Fields {
	if !live.ID().Is(object.Job) {
		return w.pods(ctx, live)
	}
	selector := labels.Set(live.StringMap("spec", "selector", "matchLabels")).String()
	pods, err := w.listPods(ctx, live.ID().Namespace, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return w.pods(ctx, live)
	}
	const created = "creationTimestamp"
	slices.SortStableFunc(pods, func(a, b object.Fields) int {
		return cmp.Compare(b.Str("metadata", created), a.Str("metadata", created))
	})
	return pods
}

// listPods asks the API server, and not the watch.
func (w *Waiter) listPods(ctx context.Context, namespace string, options metav1.ListOptions) (pods []object.Fields, err error) {
	resource, err := w.Client.Resource(object.Pod.WithVersion("v1"), namespace)
	if err != nil {
		return nil, err
	}
	list, err := resource.List(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, item := range list.Items {
		pods = append(pods, item.Object)
	}
	return pods, nil
}

func (w *Waiter) warnings(ctx context.Context, namespace string, uids []string) []string {
	list, err := w.Client.Typed.CoreV1().Events(cmp.Or(namespace, metav1.NamespaceDefault)).
		List(ctx, metav1.ListOptions{FieldSelector: "type=" + corev1.EventTypeWarning})
	if err != nil {
		return []string{"could not be read: " + err.Error()}
	}
	events := slices.DeleteFunc(list.Items, func(e corev1.Event) bool { return !slices.Contains(uids, string(e.InvolvedObject.UID)) })
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	var lines []string
	for _, event := range events[max(0, len(events)-shownEvents):] {
		lines = append(lines, fmt.Sprintf("%s %s: %s: %s", event.InvolvedObject.Kind, event.InvolvedObject.Name, event.Reason, event.Message))
	}
	return lines
}

func (w *Waiter) log(ctx context.Context, pod object.ID, options corev1.PodLogOptions, lines int64) string {
	heading := fmt.Sprintf("log of %s, container %s:", pod, options.Container)
	if options.Previous {
		heading = fmt.Sprintf("log of %s, container %s, before its restart:", pod, options.Container)
	}
	content, err := w.readLog(ctx, pod, options, lines)
	switch {
	case err != nil:
		return heading + " could not be read: " + err.Error()
	case len(content) == 0:
		return heading + " empty"
	}
	return heading + "\n" + text.Indent(content, "  ")
}

func (w *Waiter) readLog(ctx context.Context, pod object.ID, options corev1.PodLogOptions, lines int64) (string, error) {
	options.TailLines, options.LimitBytes = &lines, new(int64(logBytes))
	content, err := w.Client.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &options).Do(ctx).Raw()
	if err != nil {
		return "", err
	}
	return string(content), nil
}

// Logs returns the log of each container of a Job's pods, or of a Pod.
func (w *Waiter) Logs(ctx context.Context, live object.Fields) []string {
	ctx, cancel := context.WithTimeout(ctx, explainTimeout)
	defer cancel()
	var logs []string
	for _, pod := range w.freshPods(ctx, live) {
		for _, container := range pod.List("spec", "containers") {
			logs = append(logs, w.log(ctx, pod.ID(), corev1.PodLogOptions{Container: container.Str("name")}, logLines))
		}
	}
	return logs
}

// Tail gives show the last line of a Job's or a Pod's log whenever there is a new one. The function that it returns
// ends that, and gives the last lines that were read, which outlive the pod.
func (w *Waiter) Tail(ctx context.Context, written object.Fields, show func(line string)) (stop func() string) {
	ctx, cancel := context.WithCancel(ctx)
	tail := safely.Start(func() (last string, _ error) {
		_ = k8swait.PollUntilContextCancel(ctx, time.Second, false, func(ctx context.Context) (bool, error) {
			if lines := strings.TrimSpace(w.runningLog(ctx, written)); lines != "" && lines != last {
				last = lines
				show(lines[strings.LastIndex(lines, "\n")+1:])
			}
			return false, nil
		})
		return last, nil
	})
	return func() string {
		cancel()
		last, _ := tail()
		return last
	}
}

// runningLog returns the end of the log of the first container that runs. What cannot be read is empty.
func (w *Waiter) runningLog(ctx context.Context, written object.Fields) string {
	watch, err := w.Watches.Of(object.Pod.WithVersion("v1"), written.ID().Namespace)
	if err != nil {
		return ""
	}
	for _, pod := range append(watch.OwnedBy(written.UID()), watch.Look(written.ID().Name, written.UID()).Live) {
		for _, container := range containerStatuses(pod) {
			if container.Map("state", "running") != nil {
				content, _ := w.readLog(ctx, pod.ID(), corev1.PodLogOptions{Container: container.Str("name")}, tailLines)
				return content
			}
		}
	}
	return ""
}
