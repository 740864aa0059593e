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

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/readiness"
)

const (
	// glance is how often a wait looks at its pods, which are mirrored in memory.
	glance = 500 * time.Millisecond
	// lull is how long nothing may become ready before the pods are looked at.
	lull = 3 * time.Second
	// unseenPatience is how long an object may be missing from its watch before the API server is asked.
	unseenPatience = 5 * time.Second
)

// Waiter waits for objects of one cluster.
type Waiter struct {
	Client  *cluster.Client
	Watches *cluster.Watches
	// Stuck is how long a pod may stay in an error.
	Stuck time.Duration
	// Lenient, if set, says when a crash or a missing key may be the want of something that is on its way.
	Lenient func() bool
	Warn    func(string)

	// moved is when an object last became ready, in Unix nanoseconds. suspicious is set once pods are watched.
	moved      atomic.Int64
	suspicious atomic.Bool
	blind      sync.Once
	classes    sync.Map
}

// Target is one wait.
type Target struct {
	// Written is the object as the API server returned it. Only its type and metadata are read.
	Written  object.Fields
	Criteria readiness.Criteria
	Timeout  time.Duration
	// Progress is called once for each change of state. troubled says that a pod is in an error.
	Progress func(state string, troubled bool)
	// OverQuota, which may be nil, is called for as long as a quota keeps a Deployment's pods from being made.
	OverQuota func() error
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
	wait := &wait{Waiter: w, Target: target, id: id, start: time.Now(), faults: map[faultKey]time.Time{}, evicted: map[string]bool{}}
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

type faultKey struct {
	pod   string
	fault readiness.Fault
}

// wait is the state of one call to Wait.
type wait struct {
	*Waiter
	Target
	id    object.ID
	start time.Time
	// faults holds when each was first seen, since a crashing pod leaves its error state at every restart.
	faults map[faultKey]time.Time
	// evicted has the UIDs of the pods that unblock has dealt with.
	evicted   map[string]bool
	state     string
	confirmed bool
	// verdict is that on the resource version judged.
	judged  string
	verdict readiness.Verdict
}

func (w *wait) step(ctx context.Context, sighting cluster.Sighting) (done bool, err error) {
	live := sighting.Live
	verdict := w.judge(ctx, live)
	switch {
	case sighting.Deleted && !w.id.Is(object.Job, object.Pod):
		return true, fmt.Errorf("%s %w: it was deleted before it was ready", w.id, ErrFailed)
	case verdict.State == readiness.Ready:
		w.moved.Store(time.Now().UnixNano())
		return true, nil
	case verdict.State == readiness.Failed:
		return true, w.explain(ctx, live, fmt.Errorf("%s %w: %s", w.id, ErrFailed, verdict.Detail))
	case sighting.Deleted:
		return true, fmt.Errorf("%s %w: it was deleted before it was ready", w.id, ErrFailed)
	case sighting.Refusal != nil:
		return true, fmt.Errorf("wait for %s: %w", w.id, sighting.Refusal)
	case live == nil && !w.confirmed && time.Since(w.start) > min(unseenPatience, w.Timeout/2):
		current, err := w.Client.GetMetadata(ctx, w.id)
		if w.confirmed = err == nil; w.confirmed && current.UID() != w.Written.UID() {
			return true, fmt.Errorf("%s %w: it was deleted before it was ready", w.id, ErrFailed)
		}
	}
	worst, stuck := w.inspectPods(live)
	if stuck {
		return true, w.explain(ctx, live, fmt.Errorf("%s %w: a pod has been stuck in %s for %s (%s)",
			w.id, ErrFailed, worst.Reason, w.Stuck, verdict.Detail))
	}
	w.unblock(ctx, live)
	if w.OverQuota != nil && strings.Contains(live.Condition("ReplicaFailure").Str("message"), "exceeded quota") {
		if err := w.OverQuota(); err != nil {
			return true, err
		}
	}
	state := verdict.Detail
	if worst.Reason != "" {
		state += ": " + worst.Reason
	}
	if time.Since(w.start) >= w.Timeout {
		return true, w.explain(ctx, live, fmt.Errorf("%s is not ready after %s: %s", w.id, w.Timeout, state))
	}
	if state != w.state && live != nil {
		w.state = state
		w.Progress(state, worst.Fault != readiness.NoFault)
	}
	return false, nil
}

// judge gives the verdict on the written object or a later version of it, and remembers it until there is news.
func (w *wait) judge(ctx context.Context, live object.Fields) readiness.Verdict {
	if live == nil || live.Generation() < w.Written.Generation() {
		return readiness.Verdict{Detail: "not seen in the cluster yet"}
	}
	if live.Annotation(object.ContentHash) != w.Written.Annotation(object.ContentHash) {
		if live.ResourceVersion() < w.Written.ResourceVersion() {
			return readiness.Verdict{Detail: "not seen in the cluster yet"}
		}
		return readiness.Verdict{State: readiness.Failed, Detail: "something has overwritten it with another version"}
	}
	if live.Terminating() {
		// A Job that has ended may be on its way out at once.
		if verdict := readiness.Judge(live, w.Criteria); verdict.State == readiness.Waiting || !w.id.Is(object.Job, object.Pod) {
			return readiness.Verdict{State: readiness.Failed, Detail: "it was deleted before it was ready"}
		}
	}
	late := w.id.Is(object.PVC) && w.bindsLate(ctx, live)
	if version := live.Str("metadata", "resourceVersion"); version != w.judged || version == "" || late {
		w.Criteria.LateBinding = late
		w.judged, w.verdict = version, readiness.Judge(live, w.Criteria)
	}
	return w.verdict
}

// inspectPods returns the trouble most worth telling, and whether it has lasted too long. Pods are a cluster's
// busiest objects, so they are not watched for as long as a rollout keeps moving.
func (w *wait) inspectPods(live object.Fields) (worst readiness.Trouble, stuck bool) {
	waited := time.Since(w.start)
	if waited > w.Stuck/4 || min(waited, time.Since(time.Unix(0, w.moved.Load()))) > lull {
		w.suspicious.Store(true)
	}
	if !w.suspicious.Load() {
		return worst, false
	}
	for _, trouble := range readiness.DiagnoseAll(w.pods(live)) {
		if trouble.Fault != readiness.NoFault {
			key := faultKey{trouble.UID, trouble.Fault}
			excused := trouble.Fault != readiness.ImageFault && w.Lenient != nil && w.Lenient()
			if _, known := w.faults[key]; !known || excused {
				w.faults[key] = time.Now()
			}
			if time.Since(w.faults[key]) >= w.Stuck {
				return trouble, true
			}
		}
		if worst.Fault == readiness.NoFault {
			worst = trouble
		}
	}
	return worst, false
}

// pods lists the current pods of an object. Without leave to list them, the wait goes on without them.
func (w *Waiter) pods(live object.Fields) []object.Fields {
	if live.PodTemplate() == nil {
		return nil
	}
	id := live.ID()
	return readiness.CurrentPods(live, func(uid string) []object.Fields {
		kind := object.Pod
		if id.Is(object.Deployment) && uid == live.UID() {
			kind = object.ReplicaSet
		}
		watch, err := w.Watches.Of(kind.WithVersion("v1"), id.Namespace)
		if err != nil {
			w.blind.Do(func() { w.Warn("stuck pods will go unnoticed for as long as they cannot be listed: " + err.Error()) })
			return nil
		}
		return watch.OwnedBy(uid)
	})
}

// bindsLate reports whether a pending claim is waiting for a pod. If its class may not be read, it says yes:
// the pod that needs the claim is awaited anyway.
func (w *Waiter) bindsLate(ctx context.Context, claim object.Fields) bool {
	name := claim.Str("spec", "storageClassName")
	if name == "" || claim.Str("status", "phase") == "Bound" {
		return false
	}
	if late, ok := w.classes.Load(name); ok {
		return late == true
	}
	class, err := w.Client.Get(ctx, object.ID{Group: "storage.k8s.io", Kind: "StorageClass", Name: name}, "v1")
	late := apierrors.IsForbidden(err) || class.Str("volumeBindingMode") == "WaitForFirstConsumer"
	if class != nil || late {
		w.classes.Store(name, late)
	}
	return late
}
