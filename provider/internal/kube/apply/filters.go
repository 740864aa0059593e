package apply

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Reason says why an object is not deleted. It completes "it stays, since".
type Reason string

// The reasons that callers tell apart.
const (
	IsAHook    Reason = "it is a hook now"
	IsRetained Reason = "it is retained"
	HoldsData  Reason = "it may hold data"
	IsUnknown  Reason = "the cluster cannot be asked about it"
	// These last only until a later update.
	AwaitsPromotion Reason = "the stable pods of a Rollout may use it until that is promoted"
	ServesOldPods   Reason = "old pods that run on for a Service outside the chart may use it"
	IsStillSelected Reason = "a Service outside the chart selects its pods, and not the new ones"
)

// filters each return a reason not to delete the live object, or "".
var filters = []func(Deletion, object.Fields) Reason{isAHook, isNotOurs, isRetained, isTakenOver, holdsData}

// Spares returns the first reason not to delete live, or "". It is pure, so that a preview can ask too.
func (d Deletion) Spares(live object.Fields) Reason {
	if live == nil {
		return ""
	}
	for _, filter := range filters {
		if reason := filter(d, live); reason != "" {
			return reason
		}
	}
	return ""
}

func when(condition bool, reason Reason) Reason {
	if condition {
		return reason
	}
	return ""
}

func isAHook(d Deletion, live object.Fields) Reason {
	return when(d.Cause == Unwanted && live.IsHook() && live.UID() != d.UID, IsAHook)
}

// isNotOurs looks at the object that has the name now, which need not be the one that was written.
func isNotOurs(d Deletion, live object.Fields) Reason {
	switch owner := live.Owner(); {
	case d.Cause == OldRecord:
		return ""
	case d.Cause == Replaced:
		return when(live.UID() != d.UID, "it has been deleted and created again")
	case d.Cause == Superseded:
		return when(live.UID() != d.UID || len(live.List("metadata", "ownerReferences")) > 0, "a workload owns it")
	case owner != object.Owner{} && !slices.Contains(d.Releases, owner):
		return Reason(fmt.Sprintf("it belongs to release %s now", owner))
	case d.Cause == Unwanted:
		return when(!d.Covers(live), "somebody else has made it")
	}
	// Helm marks no hook with its release.
	return when(!live.IsHook(), "it is no hook")
}

func isRetained(d Deletion, live object.Fields) Reason {
	asksToStay := live.AsksToStay() || live.Annotation(object.Retained) != ""
	return when((d.Cause == Unwanted || d.Cause == HookLeftover) && asksToStay && !d.OverridesAnnotation, IsRetained)
}

func isTakenOver(d Deletion, live object.Fields) Reason {
	controller := live.Controller(d.Namespace)
	return when(d.SparesTakenOver && controller.Name != "", Reason(fmt.Sprintf("%s %s has taken it over", controller.Kind, controller.Name)))
}

func holdsData(d Deletion, live object.Fields) Reason {
	takesClaims := live.DeletesClaims() && d.Propagation != metav1.DeletePropagationOrphan
	return when((d.HoldsData() || takesClaims) && !d.AllowsDataLoss && !live.Terminating(), HoldsData)
}
