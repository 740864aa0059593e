package await

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// External is the wait for an object that is not the chart's. It may not exist yet, and neither may its kind.
type External struct {
	*plan.Node
	Timeout time.Duration
	// Progress is called at once, and then for each change of state.
	Progress func(state string)
}

// WaitExternal returns once the object exists and is ready. It polls, which needs leave to read that one object only.
func (w *Waiter) WaitExternal(ctx context.Context, target External) error {
	var state string
	var failingSince, silentSince time.Time
	var definition object.Fields
	var hasAsked bool
	deadline := time.Now().Add(target.Timeout)
	err := cluster.Poll(ctx, target.Timeout, func() (bool, error) {
		live, err := w.Client.Get(ctx, target.ID, "")
		if apierrors.IsForbidden(err) {
			return true, fmt.Errorf("wait for %s: %w. Grant `get` on it", target.Describe(), err)
		}
		if live != nil && !hasAsked {
			definition, err = w.definition(ctx, target.ID)
			hasAsked = err == nil
		}
		verdict := w.judgeAbsent(target.Node, live, err)
		if verdict.Detail == "" {
			verdict = w.judgeExternal(ctx, target.Node, live, definition)
		}
		if verdict.Delay != readiness.Unreported || !readiness.MayGoOn(live, plan.ExternalCriteria(target.Node, live, definition)) {
			silentSince = time.Time{}
		} else if silentSince = cmp.Or(silentSince, time.Now()); time.Since(silentSince) >= min(operatorPatience, w.Stuck, target.Timeout/2) {
			w.warnOfSilence(target.Describe())
			return true, nil
		}
		// Whoever has the object may be about to mend it, even in this very update.
		if verdict.State != readiness.Failed {
			failingSince = time.Time{}
		} else if failingSince = cmp.Or(failingSince, time.Now()); time.Since(failingSince) >= w.Stuck || len(target.Criteria.FailWhen) > 0 {
			return true, fmt.Errorf("%s %w: %s", target.Describe(), ErrFailed, verdict.Detail)
		}
		if verdict.State != readiness.Ready && verdict.Detail != state {
			state = verdict.Detail
			target.Progress(text.GivesUp(fmt.Sprintf("waiting for %s: %s", target.Describe(), state), deadline))
		}
		return verdict.State == readiness.Ready, nil
	})
	if errors.Is(err, cluster.ErrTimeout) {
		return fmt.Errorf("%s is not ready after %s: %s\nCreate it, correct its name, or raise timeoutSeconds", target.Describe(), target.Timeout, state)
	}
	return err
}

// judgeAbsent says why an object is not there to be judged. The detail is empty if it is.
func (w *Waiter) judgeAbsent(node *plan.Node, live object.Fields, err error) (verdict readiness.Verdict) {
	switch {
	case err != nil:
		verdict.Detail = err.Error()
	case live.Terminating():
		verdict.Detail = "it is being deleted"
	case live != nil:
	case !w.Client.Serves(node.GroupKind().WithVersion("")):
		verdict.Detail = strings.TrimSuffix(fmt.Sprintf("the cluster has no CRD for %s yet; %s", node.GroupKind(), node.Hint), "; ")
	default:
		verdict.Detail = strings.TrimSuffix("it does not exist; "+node.Hint, "; ")
	}
	return verdict
}

func (w *Waiter) judgeExternal(ctx context.Context, node *plan.Node, live, crd object.Fields) readiness.Verdict {
	if node.SkipAwait {
		return readiness.Verdict{State: readiness.Ready}
	}
	criteria := plan.ExternalCriteria(node, live, crd)
	criteria.LateBinding = node.Is(object.PVC) && w.bindsLate(ctx, live)
	return readiness.Judge(live, criteria)
}

// definition reads a custom resource's CRD. If that is forbidden, its annotations do not apply.
func (w *Waiter) definition(ctx context.Context, id object.ID) (object.Fields, error) {
	if !id.IsCustom() {
		return nil, nil
	}
	mapping, err := w.Client.Mapping(id.GroupKind().WithVersion(""))
	if err != nil {
		return nil, err
	}
	crd, err := w.Client.Get(ctx, object.Named(object.CRD, "", mapping.Resource.GroupResource().String()), "")
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return crd, err
}
