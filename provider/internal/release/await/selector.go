package await

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"
	k8swait "k8s.io/apimachinery/pkg/util/wait"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// A rolling update stops an old pod as soon as a new one is ready, so the Service must follow within moments. A look goes
// through all pods of the namespace, so all Services together get a limited number in a second.
const selectorGlance = 100 * time.Millisecond

var looks = rate.NewLimiter(200, 1)

// SelectorChange is the wait of a Service for the pods that its new selector selects.
type SelectorChange struct {
	Service  object.ID
	From, To map[string]string
	// Ended reports whether the waits for those pods' workloads are over. It is nil if those are another chart's, and Timeout is then set.
	Ended    func() bool
	Timeout  time.Duration
	Progress func(state string)
}

// WaitForPods returns once the Service loses nothing by the change, or once waiting will not help. It reports
// whether the workloads' waits have ended with no ready pod for the new selector, while the old one has some.
func (w *Waiter) WaitForPods(ctx context.Context, change SelectorChange) (emptied bool, err error) {
	pods, err := w.Watches.Of(object.Pod.WithVersion("v1"), change.Service.Namespace)
	if err != nil {
		w.Warn(fmt.Sprintf("%s changes its selector at once, since its pods cannot be listed: %v", change.Service, err))
		return false, nil
	}
	ready := func(selector map[string]string) int {
		return len(slices.DeleteFunc(pods.Labelled(selector), func(pod object.Fields) bool { return !readiness.IsReady(pod) }))
	}
	if ready(change.To) > 0 || ready(change.From) == 0 {
		return false, nil
	}
	state := fmt.Sprintf("%s keeps its selector until the new pods are ready", change.Service)
	last, moved := 0, time.Now()
	// The waits for the chart's own workloads show their own deadlines.
	if start := time.Now(); change.Ended == nil {
		state = text.GivesUp(state, start.Add(change.Timeout))
		change.Ended = func() bool {
			return time.Since(start) >= change.Timeout || time.Since(start) >= w.Stuck && len(pods.Labelled(change.To)) == 0
		}
	}
	change.Progress(state)
	defer change.Progress("")
	err = k8swait.PollUntilContextCancel(ctx, selectorGlance, true, func(ctx context.Context) (bool, error) {
		ended, before, after := change.Ended(), ready(change.From), ready(change.To)
		if after != last {
			last, moved = after, time.Now()
		}
		// A Service without a ready pod answers nobody, so it can help only pods that look for their peers, or at the Service
		// itself before they start. A pod that cannot start at all, or fails its probe, must not cost the old ones their traffic.
		switch {
		case ended, after >= before:
			emptied = after == 0 && before > 0
			return true, nil
		case time.Since(moved) >= w.Stuck && (after > 0 || slices.ContainsFunc(pods.Labelled(change.To), readiness.Initializes)):
			w.Warn(fmt.Sprintf("%s changes its selector although its new pods have made no progress for %s, in case they need it", change.Service, w.Stuck))
			return true, nil
		}
		return false, looks.Wait(ctx)
	})
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	return emptied, err
}
