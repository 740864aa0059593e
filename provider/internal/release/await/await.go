// Package await waits for one object to be ready, tells what it waits for, and explains a failure.
package await

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

const (
	// glance is how often a wait looks at its pods, which are mirrored in memory.
	glance = 500 * time.Millisecond
	// lull is how long nothing may become ready before the pods are looked at.
	lull = 3 * time.Second
	// unseenPatience is how long an object may be missing from its watch before the API server is asked.
	unseenPatience = 5 * time.Second
	// relist is how often a mount that is missing is looked for.
	relist = 2 * time.Second
)

// Waiter waits for objects of one cluster.
type Waiter struct {
	Client  *cluster.Client
	Watches *cluster.Watches
	// Stuck is how long a pod may stay in an error.
	Stuck time.Duration
	// Lenient, if set, says when a crash or a missing key may be the want of something that is on its way.
	Lenient func() bool
	// Expects, if set, says that a ConfigMap or a Secret which is missing may yet be made.
	Expects func(object.ID) bool
	Warn    func(string)

	// moved is when an object last became ready, and starting when a workload was last seen on its way, in Unix nanoseconds.
	moved, starting atomic.Int64
	// watchesPods is set once pods are watched.
	watchesPods    atomic.Bool
	warnOfUnlisted sync.Once
	classes        sync.Map
	// owners has the metadata of custom resources that own others, by UID.
	owners    sync.Map
	mountable mountable
}

// Target is one wait.
type Target struct {
	// Written is the object as the API server returned it. Only its type and metadata are read.
	Written  object.Fields
	Criteria readiness.Criteria
	Timeout  time.Duration
	// Soak is how long it must stay ready. Settled counts the time for which its pods have been ready already.
	Soak    time.Duration
	Settled bool
	// Progress is called once for each change of state. Pulse, which may be nil, is too, and all through a soak.
	// troubled says that a pod is in an error.
	Progress func(state string)
	Pulse    func(troubled bool)
	// OverQuota, which may be nil, is called for as long as a quota keeps a Deployment's pods from being made.
	OverQuota func() error
	// Blocked, which may be nil, is called once with each pod that keeps a workload from rolling. why follows "which".
	Blocked func(pod object.Fields, why string)
	// MayHaveAdopted says that a StatefulSet may have pods that its predecessor made.
	MayHaveAdopted bool
	// Images is what the write has done to those of an operator's workload.
	Images readiness.ImageChange
	// OldHashes are the InputHashes from before a write that has changed its spec.
	OldHashes []string
	// HoldsUpHooks, which may be nil, reports whether post hooks cannot begin until this wait has ended.
	HoldsUpHooks func() bool
}

// ErrFailed marks an error that says that the object itself failed, not that the wait ran out or was cut short.
var ErrFailed = errors.New("failed")

// Wait returns once the object is ready.
func (w *Waiter) Wait(ctx context.Context, target Target) error {
	id := target.Written.ID()
	if id.Is(object.CRD) {
		return w.established(ctx, target)
	}
	watch, err := w.Watches.Of(target.Written.GVK(), id.Namespace)
	if err != nil {
		return fmt.Errorf("wait for %s: %w", id, err)
	}
	ticker := time.NewTicker(glance)
	defer ticker.Stop()
	wait := &wait{Waiter: w, Target: target, id: id, start: time.Now(), faults: map[faultKey]time.Time{}, blockers: map[string]bool{}}
	wait.noteFailingPods(ctx)
	for {
		sighting := watch.Look(id.Name, target.Written.UID())
		if done, err := wait.step(ctx, sighting); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-sighting.Changed:
		case <-ticker.C:
		}
	}
}

// wait is the state of one call to Wait.
type wait struct {
	*Waiter
	Target
	id    object.ID
	start time.Time
	// faults holds when each was first seen.
	faults map[faultKey]time.Time
	// blockers has the UIDs of the pods that unblock has dealt with.
	blockers map[string]bool
	// failedBefore has the UIDs of an operator's pods that were failing when the wait began.
	failedBefore []string
	soak         soak
	operator     operatorWait
	state        string
	confirmed    bool
	// verdict is that on the resource version judged.
	judged  string
	verdict readiness.Verdict
}

const deletedEarly = "it was deleted before it was ready"

func (w *wait) failure(why string) error { return fmt.Errorf("%s %w: %s", w.id, ErrFailed, why) }

func (w *wait) step(ctx context.Context, sighting cluster.Sighting) (done bool, err error) {
	live := sighting.Live
	verdict := w.checkPods(ctx, live, w.judge(ctx, live))
	if w.mayBeOldStatus(live, verdict) {
		return false, nil
	}
	ready, err := w.soaked(ctx, live, verdict.State == readiness.Ready)
	switch {
	case err != nil:
		return true, err
	case sighting.Deleted && !w.id.Is(object.Job, object.Pod):
		return true, w.failure(deletedEarly)
	case ready:
		w.moved.Store(time.Now().UnixNano())
		if verdict.Detail != "" {
			w.Warn(fmt.Sprintf("%s %s; the update goes on without waiting for that", w.id, verdict.Detail))
		}
		return true, nil
	case verdict.State == readiness.Failed:
		return true, w.explain(ctx, live, w.failure(verdict.Detail+readiness.RetryAdvice(live)))
	case sighting.Deleted:
		return true, w.failure(deletedEarly)
	case sighting.Refusal != nil:
		return true, fmt.Errorf("wait for %s: %w", w.id, sighting.Refusal)
	case live == nil && !w.confirmed && time.Since(w.start) > min(unseenPatience, w.Timeout/2):
		current, err := w.Client.GetMetadata(ctx, w.id)
		w.confirmed = err == nil
		if w.confirmed && current.UID() != w.Written.UID() {
			return true, w.failure(deletedEarly)
		}
	}
	if done, err := w.givesUp(live, verdict); done {
		return true, err
	}
	return w.stillWaiting(ctx, live, verdict)
}

// stillWaiting looks into an object that is not ready, and fails the wait if it is stuck or its time is up.
func (w *wait) stillWaiting(ctx context.Context, live object.Fields, verdict readiness.Verdict) (done bool, err error) {
	worst, stuck := w.inspect(ctx, live)
	if stuck {
		return true, w.explain(ctx, live, fmt.Errorf("%s %w: %s (%s)", w.id, ErrFailed, worst.Lasting(w.Stuck), verdict.Detail))
	}
	w.unblock(ctx, live)
	if w.OverQuota != nil && strings.Contains(live.Condition("ReplicaFailure").Str("message"), "exceeded quota") {
		if err := w.OverQuota(); err != nil {
			return true, err
		}
	}
	state := verdict.Detail
	if verdict.State == readiness.Ready {
		state = fmt.Sprintf("ready, and must stay so for %s", w.Soak)
	} else if worst.Reason != "" {
		state += ": " + worst.Brief()
	}
	if time.Since(w.start) >= w.Timeout {
		return true, w.explain(ctx, live, fmt.Errorf("%s is not ready after %s: %s\n  If it only needs longer, raise timeoutSeconds.", w.id, w.Timeout, state))
	}
	if live != nil {
		w.report(state, verdict, worst)
	}
	return false, nil
}

// report tells the listeners how far the object has come, and when the wait will end if it comes no further.
func (w *wait) report(state string, verdict readiness.Verdict, worst readiness.Trouble) {
	if w.Pulse != nil && (state != w.state || verdict.State == readiness.Ready) {
		w.Pulse(worst.Fault != readiness.NoFault)
	}
	if state == w.state {
		return
	}
	w.state = state
	if verdict.Delay == readiness.TimedPause {
		w.Progress(state) // the timeout does not run meanwhile
		return
	}
	deadline := w.start.Add(w.Timeout)
	if since, isFault := w.faults[faultKey{worst.UID, worst.Fault}]; isFault && !w.excuses(worst) && since.Add(w.Stuck).Before(deadline) {
		deadline = since.Add(w.Stuck)
	}
	w.Progress(text.GivesUp(state, deadline))
}

// judge gives the verdict on the written object or a later version of it, and remembers it until there is news.
func (w *wait) judge(ctx context.Context, live object.Fields) readiness.Verdict {
	isOtherVersion := live.Annotation(object.ContentHash) != w.Written.Annotation(object.ContentHash)
	if live == nil || live.Generation() < w.Written.Generation() || isOtherVersion && live.ResourceVersion() < w.Written.ResourceVersion() {
		return readiness.Verdict{Detail: "not seen in the cluster yet"}
	}
	if isOtherVersion {
		return readiness.Verdict{State: readiness.Failed, Detail: "something has overwritten it with another version"}
	}
	if live.Terminating() {
		// A Job that has ended may be on its way out at once.
		if verdict := readiness.Judge(live, w.Criteria); verdict.State == readiness.Waiting || !w.id.Is(object.Job, object.Pod) {
			return readiness.Verdict{State: readiness.Failed, Detail: deletedEarly}
		}
	}
	late := w.id.Is(object.PVC) && w.bindsLate(ctx, live)
	if version := live.Str("metadata", "resourceVersion"); version != w.judged || version == "" || late {
		w.Criteria.LateBinding = late
		w.judged, w.verdict = version, readiness.Judge(live, w.Criteria)
	}
	return w.verdict
}
