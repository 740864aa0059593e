package await

import (
	"errors"
	"fmt"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// This file keeps the wait for a custom resource from hanging on an operator that will not answer.

const (
	// operatorPatience is how long a running operator may take to report. A new one must first win its leader election.
	operatorPatience = 30 * time.Second
	// statusLag is how long a status that names no generation is taken for the old one, unless it has been seen not ready.
	statusLag = 5 * time.Second
)

// ErrPostponed ends a wait that may need the hooks which it holds up.
var ErrPostponed = errors.New("it is awaited after them")

// operatorWait is how a wait for a custom resource has gone.
type operatorWait struct {
	// detail is the last verdict's, and changed is when that was first given.
	detail          string
	changed, looked time.Time
	// wasBusy says that the written version has been seen not ready.
	wasBusy bool
	// confirmed is the resource version for which the API server has shown ready pods.
	confirmed uint64
}

// givesUp reports whether a wait that is not over should end all the same. It has told the user, unless it postpones the wait.
func (w *wait) givesUp(live object.Fields, verdict readiness.Verdict) (bool, error) {
	now := time.Now()
	if verdict.Detail != w.operator.detail {
		w.operator.detail, w.operator.changed = verdict.Detail, now
	}
	if verdict.Delay == readiness.TimedPause && !w.operator.looked.IsZero() {
		w.Timeout += now.Sub(w.operator.looked)
		w.operator.changed = now
	}
	w.operator.looked = now
	// What is starting may be an operator, or what a post hook makes may be what an operator lacks.
	if verdict.State == readiness.Waiting && verdict.Delay != readiness.Unreported && readiness.RunsPods(w.id) || w.isLenient() {
		w.starting.Store(now.UnixNano())
	}
	isUnknown := verdict.Delay == readiness.Unreported && !verdict.WasReported
	switch waited := now.Sub(w.start); {
	case verdict.State != readiness.Waiting || live == nil || !readiness.MayGoOn(live, w.Criteria):
	case verdict.WasReported && w.isSilent(w.start) && waited >= w.Stuck:
		return true, w.failure(fmt.Sprintf("its operator has reported on it before, and for %s has said nothing of this change. Is it running? "+
			"To go on without it, give the object a rule with skipAwait", w.Stuck))
	case isUnknown && (w.isSilent(w.start) || waited >= w.Timeout || !w.Criteria.ByDefault && waited >= w.Stuck):
		w.warnOfSilence(w.id.String())
		return true, nil
	case w.HoldsUpHooks != nil && w.HoldsUpHooks() && (now.Sub(w.operator.changed) >= w.Stuck/2 || waited >= w.Timeout):
		return true, fmt.Errorf("%w (%s)", ErrPostponed, verdict.Detail)
	}
	return false, nil
}

// isSilent reports whether an operator that was running would have reported by now.
func (w *Waiter) isSilent(since time.Time) bool {
	return min(time.Since(since), time.Since(time.Unix(0, w.starting.Load()))) >= min(operatorPatience, w.Stuck)
}

func (w *Waiter) warnOfSilence(what string) {
	w.Warn(fmt.Sprintf("no operator has reported on %s, so the update goes on without knowing whether it is ready. Is its operator running? "+
		"To wait for it anyway, give it a rule with waitFor; to skip the wait, one with skipAwait", what))
}

// mayBeOldStatus reports whether the operator has had no time to take back a status that does not say which generation it is of.
// That it has written to the object proves nothing: KEDA and CloudNativePG do so first, and leave the old verdict in place.
func (w *wait) mayBeOldStatus(live object.Fields, verdict readiness.Verdict) bool {
	w.operator.wasBusy = w.operator.wasBusy || verdict.State == readiness.Waiting && live.Generation() >= w.Written.Generation() && live != nil
	return verdict.Undated && live.Generation() > 1 && !w.operator.wasBusy && time.Since(w.start) < min(statusLag, w.Stuck)
}

// operatorError is the trouble of a custom resource whose operator reports an error.
func (w *wait) operatorError() []readiness.Trouble {
	if w.verdict.Delay != readiness.OperatorError {
		return nil
	}
	return []readiness.Trouble{{Pod: w.id, Fault: readiness.OperatorFault}}
}
