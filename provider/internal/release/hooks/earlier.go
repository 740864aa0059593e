package hooks

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/await"
)

// This file deals with the hooks that an earlier update has left running.

// errorTolerance is how long such a hook may stay in an error. It is not half way through anything then.
const errorTolerance = 2 * time.Second

// Runs reports whether a hook object is a Job or a Pod that has yet to end.
func Runs(live object.Fields) bool {
	return live.IsHook() && live.ID().Is(object.Job, object.Pod) && !live.Terminating() &&
		readiness.Judge(live, readiness.Criteria{Completion: true}).State == readiness.Waiting
}

// TimeLeft is what remains of a running hook's timeout, or else of the given one.
func TimeLeft(live object.Fields, otherwise time.Duration) time.Duration {
	own, _ := live.Timeout() // it was checked before the hook was made
	created, _ := time.Parse(time.RFC3339, live.Str("metadata", "creationTimestamp"))
	return time.Until(created.Add(cmp.Or(own, otherwise)))
}

// Precedes reports whether a hook object was run before an install or an upgrade.
func Precedes(live object.Fields) bool {
	return strings.Contains(live.Annotation(object.HookRun), "/pre-")
}

// Outlast waits until a hook of an earlier update has ended, in whatever way, or its time is up.
func (r *Runner) Outlast(ctx context.Context, live object.Fields) error {
	left := TimeLeft(live, r.Timeout)
	if !Runs(live) || left <= 0 {
		return nil
	}
	defer r.Log.Status("")
	waiter := &await.Waiter{Client: r.Client, Watches: r.Waiter.Watches, Stuck: errorTolerance, Warn: r.Log.Warn}
	err := waiter.Wait(ctx, await.Target{
		Written: live, Criteria: readiness.Criteria{Completion: true}, Timeout: left,
		Progress: func(state string) {
			r.Log.Status(fmt.Sprintf("waiting for hook %s of an earlier update: %s", live.ID(), state))
		},
	})
	if err != nil && ctx.Err() == nil {
		r.Log.Warn("a hook of an earlier update did not succeed: " + text.FirstLine(err.Error()))
	}
	return context.Cause(ctx)
}

// Pending gives the batches of an event, less the hooks that have started in the journal's round and will not again.
// live finds a hook object that has been left.
func (r *Runner) Pending(event render.Event, journal Journal, live func(object.ID) object.Fields) []Batch {
	journal.Left = nil
	var pending []Batch
	for _, jobs := range r.enrol(Schedule(r.Hooks, event, r.Settings), event, &journal) {
		var batch Batch
		for _, j := range jobs {
			if !j.done && (live(j.id) == nil || !j.joins(live(j.id))) {
				batch = append(batch, j.Hook)
			}
		}
		if len(batch) > 0 {
			pending = append(pending, batch)
		}
	}
	return pending
}
