package await

import (
	"context"
	"fmt"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// unblock deletes the pods that keep a StatefulSet from rolling. Its controller waits for a pod to be ready before it
// replaces any, and so waits for ever on one that an earlier, bad template has made.
func (w *wait) unblock(ctx context.Context, live object.Fields) {
	if !w.id.Is(object.StatefulSet) || !w.suspicious.Load() {
		return
	}
	watch, err := w.Watches.Of(object.Pod.WithVersion("v1"), w.id.Namespace)
	if err != nil {
		return // the wait has warned of that
	}
	for _, pod := range readiness.Blockers(live, watch.OwnedBy(live.UID())) {
		if w.evicted[pod.UID()] {
			continue
		}
		w.evicted[pod.UID()] = true
		message := fmt.Sprintf("deleted %s, which never became ready with an earlier template, so that %s can roll", pod.ID(), w.id)
		deletion := apply.Deletion{ID: pod.ID(), Cause: apply.Replaced, Ownership: object.Ownership{UID: pod.UID()}}
		if _, err := apply.New(w.Client).Delete(ctx, deletion); err != nil {
			message = fmt.Sprintf("%s cannot roll until you delete %s, which never became ready with an earlier template: %v", w.id, pod.ID(), err)
		}
		w.Warn(message)
	}
}
