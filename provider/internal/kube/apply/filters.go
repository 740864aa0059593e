package apply

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// The reasons to spare an object that callers tell apart. Each completes "it stays, since".
const (
	IsAHook    = "it is a hook now"
	IsRetained = "it is retained"
	HoldsData  = "it may hold data"
)

// filters each return a reason not to delete the live object, or "".
var filters = []func(Deletion, object.Fields) string{isAHook, isNotOurs, isRetained, holdsData}

// Spares returns the first reason not to delete live, or "". It is pure, so that a preview can ask too.
func (d Deletion) Spares(live object.Fields) string {
	for _, filter := range filters {
		if reason := filter(d, live); reason != "" {
			return reason
		}
	}
	return ""
}

func when(condition bool, reason string) string {
	if condition {
		return reason
	}
	return ""
}

func isAHook(d Deletion, live object.Fields) string {
	return when(d.Cause == Unwanted && live.IsHook() && live.UID() != d.UID, IsAHook)
}

// isNotOurs looks at the object that has the name now, which need not be the one that was written.
func isNotOurs(d Deletion, live object.Fields) string {
	switch owner := live.Owner(); {
	case d.Cause == OldRecord:
		return ""
	case d.Cause == Replaced:
		return when(live.UID() != d.UID, "it has been deleted and created again")
	case d.Cause == Superseded:
		return when(live.UID() != d.UID || len(live.List("metadata", "ownerReferences")) > 0, "a Deployment runs it")
	case owner != object.Owner{} && !slices.Contains(d.Releases, owner):
		return fmt.Sprintf("it belongs to release %s now", owner)
	case d.Cause == Unwanted:
		return when(!d.Covers(live), "somebody else has made it")
	}
	// Helm marks no hook with its release.
	return when(!live.IsHook(), "it is no hook")
}

func isRetained(d Deletion, live object.Fields) string {
	asksToStay := live.Kept() || live.Annotation(object.Retained) != ""
	return when((d.Cause == Unwanted || d.Cause == HookLeftover) && asksToStay && !d.OverridesKeep, IsRetained)
}

func holdsData(d Deletion, live object.Fields) string {
	takesClaims := live.DeletesClaims() && d.Propagation != metav1.DeletePropagationOrphan
	return when((d.HoldsData() || takesClaims) && !d.AllowsDataLoss && !live.Terminating(), HoldsData)
}
