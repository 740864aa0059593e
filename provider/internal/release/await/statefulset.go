package await

import (
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// unblock hands the target's Blocked the pods that keep a StatefulSet from rolling. Its controller waits for a pod to be ready before it
// replaces any, and so waits for ever on one that an earlier, bad template has made.
func (w *wait) unblock(live object.Fields) {
	if w.Blocked == nil || !w.id.Is(object.StatefulSet) || !w.suspicious.Load() {
		return
	}
	watch, err := w.Watches.Of(object.Pod.WithVersion("v1"), w.id.Namespace)
	if err != nil {
		return // the wait has warned of that
	}
	for _, pod := range readiness.Blockers(live, watch.OwnedBy(live.UID())) {
		if w.blockers[pod.UID()] {
			continue
		}
		w.blockers[pod.UID()] = true
		w.Blocked(pod)
	}
}
