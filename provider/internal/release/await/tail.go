package await

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	k8swait "k8s.io/apimachinery/pkg/util/wait"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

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
		for _, container := range slices.Concat(pod.List("status", "containerStatuses"), pod.List("status", "initContainerStatuses")) {
			if container.Map("state", "running") != nil {
				content, _ := w.readLog(ctx, pod.ID(), corev1.PodLogOptions{Container: container.Str("name")}, tailLines)
				return content
			}
		}
	}
	return ""
}
