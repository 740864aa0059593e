package readiness

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/images"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// An operator may put a new generation on its old verdict. This file judges a custom resource by what the operator has made for it.

// OwnedKinds lists the kinds of those objects.
func OwnedKinds(live object.Fields) (kinds []schema.GroupVersionKind) {
	entry := operatorKindOf(live.ID(), live)
	if entry == nil {
		return nil
	}
	for _, name := range entry.Owns {
		kind := live.GVK().GroupVersion().WithKind(name)
		for _, builtin := range []schema.GroupKind{object.Deployment, object.StatefulSet, object.DaemonSet, object.Pod} {
			if builtin.Kind == name {
				kind = builtin.WithVersion("v1")
			}
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

// InputHashes gives the marks by which the operator tells what it has made its objects from. It is nil for an operator that sets none.
func InputHashes(live object.Fields, owned []object.Fields) (hashes []string) {
	for _, item := range owned {
		if hash := item.Annotation(operatorKindOf(live.ID(), live).InputHash); hash != "" {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// ImageChange is what a write does to the images that an object names.
type ImageChange struct{ Dropped, Added []string }

// ChangeOfImages compares two bodies. It is empty unless an image takes the place of another.
func ChangeOfImages(before, after object.Fields) ImageChange {
	old, wanted := images.Of(before), images.Of(after)
	change := ImageChange{Dropped: without(old, wanted), Added: without(wanted, old)}
	if len(change.Dropped) == 0 || len(change.Added) == 0 {
		return ImageChange{}
	}
	return change
}

func without(all, others []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(image string) bool { return slices.Contains(others, image) })
}

// isPending reports whether a pod or a workload has a dropped image and no added one.
// A webhook may respell an image, so the lack of the new one proves nothing.
func (c ImageChange) isPending(owned object.Fields) bool {
	has := images.Of(owned)
	return len(without(c.Dropped, has)) < len(c.Dropped) && len(without(c.Added, has)) == len(c.Added)
}

// JudgeOwned gives the verdict on the workloads and pods of a custom resource that says that it is ready. oldHashes are the InputHashes from before its write.
func JudgeOwned(live object.Fields, owned []object.Fields, change ImageChange, oldHashes []string) Verdict {
	if oldHashes != nil && slices.Equal(InputHashes(live, owned), oldHashes) {
		return waiting("its operator has not passed the change on yet")
	}
	if operatorKindOf(live.ID(), live).ReportsLate {
		change = ImageChange{} // its other workloads may keep that image
	}
	for _, item := range owned {
		id, counts := item.ID(), countReplicas(item)
		switch verdict := Judge(item, Criteria{}); {
		case id.IsCustom(), id.Is(object.Pod) && item.Str("status", "phase") == "Succeeded":
		case item.Terminating():
			return waiting("%s is stopping", id)
		case change.isPending(item):
			return waiting("%s still has the old image", id)
		case verdict.State != Ready:
			return waiting("%s: %s", id, verdict.Detail)
		case item.Str("spec", "updateStrategy", "type") == "OnDelete" && counts.updated < counts.wanted:
			// The operator replaces those pods itself.
			return waiting("%s: %d/%d pods updated", id, counts.updated, counts.wanted)
		}
	}
	return ready
}

// JudgePodsOf gives the verdict on a StatefulSet by those among some pods that it owns.
func JudgePodsOf(set object.Fields, pods []object.Fields) Verdict {
	isOwner := func(reference object.Fields) bool { return reference.Str("uid") == set.UID() }
	serving := slices.DeleteFunc(slices.Clone(pods), func(pod object.Fields) bool {
		return !slices.ContainsFunc(pod.List("metadata", "ownerReferences"), isOwner) || pod.Terminating() || pod.Condition("Ready").Str("status") != "True"
	})
	if wanted := countReplicas(set).wanted; int64(len(serving)) < wanted {
		return waiting("%s: %d/%d pods ready", set.ID(), len(serving), wanted)
	}
	return ready
}

// OwnedErrors gives the errors that an operator reports on the custom resources among owned.
func OwnedErrors(owned []object.Fields) (troubles []Trouble) {
	for _, item := range owned {
		if verdict := Judge(item, Criteria{}); item.ID().IsCustom() && verdict.Delay == OperatorError {
			troubles = append(troubles, Trouble{Pod: item.ID(), UID: item.UID(), Reason: item.ID().String(), Message: verdict.Detail, Fault: OperatorFault})
		}
	}
	return troubles
}

// IsOfNewestVersion reports whether a Rollout's status is about the ReplicaSet of its present template. When it scales, Argo puts a new generation
// on the verdict of the last one; but it has numbered the new ReplicaSet by then.
func IsOfNewestVersion(rollout object.Fields, sets []object.Fields) bool {
	const revision = "rollout.argoproj.io/revision"
	current := CurrentReplicaSet(rollout, func(string) []object.Fields { return sets })
	return current.Annotation(revision) == rollout.Annotation(revision) || rollout.Get("spec", "paused") == true
}

// RetryAdvice says how to go on after a Rollout was aborted, or is "".
func RetryAdvice(live object.Fields) string {
	// Argo reports a deadline that has passed a moment before it aborts for that.
	if id := live.ID(); id.Is(object.Rollout) && (live.Get("status", "abort") == true || live.Get("spec", "progressDeadlineAbort") == true) {
		return fmt.Sprintf("\n  To try this version again, run `kubectl argo rollouts retry rollout %s -n %s`, and then `pulumi up`. "+
			"After a rollback, `pulumi up` is enough.", id.Name, id.Namespace)
	}
	return ""
}
