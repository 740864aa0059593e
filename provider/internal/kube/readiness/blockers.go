package readiness

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file finds the pods that a StatefulSet's controller, or an operator, would never replace.

// Blockers picks, from a StatefulSet's pods, those of an earlier template that will never be ready. A pod of the last
// template that worked counts only if it is in an error: it may merely be slow.
func Blockers(live object.Fields, pods []object.Fields) []object.Fields {
	if live.Count("status", "observedGeneration") < live.Generation() || live.Str("spec", "updateStrategy", "type") == "OnDelete" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(pods), func(pod object.Fields) bool {
		revision := pod.Labels()["controller-revision-hash"]
		trouble, _ := Diagnose(pod)
		if !pod.Terminating() && pod.Str("status", "phase") == "Pending" && hasDroppedClaim(live, pod) {
			return false
		}
		return pod.Terminating() || revision == live.Str("status", "updateRevision") || pod.Condition("Ready").Str("status") == "True" ||
			ordinal(pod) < live.Count("spec", "updateStrategy", "rollingUpdate", "partition") ||
			revision == live.Str("status", "currentRevision") && trouble.Fault == NoFault && trouble.Reason != "Unschedulable"
	})
}

// FailingPods picks, from what an operator has made for a resource, the pods that it runs by itself and that are in an error or have no node.
// CloudNativePG waits for such a pod before it looks at a new spec.
func FailingPods(live object.Fields, owned []object.Fields) []object.Fields {
	isOwner := func(reference object.Fields) bool { return reference.Str("uid") == live.UID() }
	return slices.DeleteFunc(slices.Clone(owned), func(pod object.Fields) bool {
		trouble, _ := Diagnose(pod)
		// A database that runs again after a crash may be recovering.
		runsAgain := slices.ContainsFunc(pod.List("status", "containerStatuses"), func(container object.Fields) bool {
			return container.Str("name") == trouble.Container && container.Get("state", "running") != nil
		})
		return runsAgain || !pod.ID().Is(object.Pod) || !slices.ContainsFunc(pod.List("metadata", "ownerReferences"), isOwner) ||
			pod.Terminating() || pod.Condition("Ready").Str("status") == "True" || trouble.Fault == NoFault && trouble.Reason != "Unschedulable"
	})
}

// hasDroppedClaim reports whether a pod has the claim of a template that its StatefulSet has lost. Those templates are no part of a revision.
func hasDroppedClaim(live, pod object.Fields) bool {
	return slices.ContainsFunc(pod.List("spec", "volumes"), func(volume object.Fields) bool {
		claim := object.Named(object.PVC, pod.ID().Namespace, volume.Str("persistentVolumeClaim", "claimName"))
		isTemplate := func(template object.Fields) bool { return template.Str("metadata", "name") == volume.Str("name") }
		return claim.Name == volume.Str("name")+"-"+pod.ID().Name && !slices.Contains(live.Claims(), claim) &&
			!slices.ContainsFunc(live.List("spec", "volumeClaimTemplates"), isTemplate)
	})
}

func ordinal(pod object.Fields) int64 {
	name := pod.ID().Name
	number, _ := strconv.ParseInt(name[strings.LastIndex(name, "-")+1:], 10, 64)
	return number
}

// RollsAllPods is false for a StatefulSet with OnDelete or a partition, where replacing pods is the user's business.
func RollsAllPods(set object.Fields) bool {
	return set.Str("spec", "updateStrategy", "type") != "OnDelete" && set.Count("spec", "updateStrategy", "rollingUpdate", "partition") == 0
}

// WithoutClaims picks, from a StatefulSet's pods, those that lack the claim of one of its templates, the lowest ordinal first. Its controller
// cannot give a running pod a volume, and does nothing for the pods after it.
func WithoutClaims(live object.Fields, pods []object.Fields) []object.Fields {
	if !RollsAllPods(live) {
		return nil
	}
	lacking := slices.DeleteFunc(slices.Clone(pods), func(pod object.Fields) bool {
		return !slices.ContainsFunc(live.List("spec", "volumeClaimTemplates"), func(template object.Fields) bool {
			return !slices.Contains(pod.Claims(), object.Named(object.PVC, pod.ID().Namespace, template.Str("metadata", "name")+"-"+pod.ID().Name))
		})
	})
	slices.SortFunc(lacking, func(a, b object.Fields) int { return cmp.Compare(ordinal(a), ordinal(b)) })
	return lacking
}

// NextWithoutClaims is the one of those that may be deleted now, or nil. All pods before it must be there and available, and all after it ready.
func NextWithoutClaims(live object.Fields, pods []object.Fields) object.Fields {
	lacking := WithoutClaims(live, pods)
	if len(lacking) == 0 || lacking[0].Terminating() {
		return nil
	}
	next, replaced := lacking[0], int64(0)
	isReady := func(pod object.Fields) bool {
		return !pod.Terminating() && pod.Condition("Ready").Str("status") == "True"
	}
	for _, pod := range pods {
		if ordinal(pod) < ordinal(next) {
			if !isReady(pod) || time.Since(ReadySince([]object.Fields{pod})) < time.Duration(live.Count("spec", "minReadySeconds"))*time.Second {
				return nil
			}
			replaced++
		} else if !isReady(pod) && isReady(next) {
			return nil
		}
	}
	if replaced < ordinal(next)-live.Count("spec", "ordinals", "start") {
		return nil
	}
	return next
}
