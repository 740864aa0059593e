package await

import (
	"context"
	"fmt"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// soak is how a workload has fared since it was first ready.
type soak struct {
	// since is when it last became ready, or zero while it is not.
	since time.Time
	// restarts counts those of each pod, by UID, as of when it was first seen ready.
	restarts map[string]int64
}

// soaked reports whether a workload has stayed ready for long enough. A pod that crashes meanwhile fails it at once;
// anything else that makes it unready, such as a drained node, starts the time anew.
func (w *wait) soaked(ctx context.Context, live object.Fields, ready bool) (bool, error) {
	if w.Soak == 0 || !ready && w.soak.restarts == nil {
		return ready, nil
	}
	pods := w.pods(ctx, live)
	for _, pod := range pods {
		trouble, _ := readiness.Diagnose(pod)
		if before, known := w.soak.restarts[pod.UID()]; known && (trouble.Fault == readiness.CrashFault || readiness.Restarts(pod) > before) {
			if !w.isLenient() {
				return false, w.explain(ctx, live, fmt.Errorf("%s %w: %s crashed within %s of being ready", w.id, ErrFailed, pod.ID(), w.Soak))
			}
			w.soak = soak{}
		}
	}
	if !ready {
		w.soak.since = time.Time{}
		return false, nil
	}
	if w.soak.restarts == nil {
		w.soak.restarts = map[string]int64{}
		w.Timeout += w.Soak
		if w.Settled {
			w.soak.since = readiness.ReadySince(pods)
		}
	}
	for _, pod := range pods {
		if _, known := w.soak.restarts[pod.UID()]; !known {
			w.soak.restarts[pod.UID()] = readiness.Restarts(pod)
		}
	}
	if w.soak.since.IsZero() {
		w.soak.since = time.Now()
	}
	return time.Since(w.soak.since) >= w.Soak, nil
}
