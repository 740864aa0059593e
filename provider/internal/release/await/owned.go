package await

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// This file follows owner references from a custom resource to what its operator has made for it.

// ownerDepth is how many custom resources may stand between the two.
const ownerDepth = 2

// lister gives all objects of a kind in a namespace.
type lister func(ctx context.Context, kind schema.GroupVersionKind, namespace string) ([]object.Fields, error)

func (w *Waiter) fromWatch(_ context.Context, kind schema.GroupVersionKind, namespace string) ([]object.Fields, error) {
	watch, err := w.Watches.Of(kind, namespace)
	if err != nil {
		return nil, err
	}
	return watch.All(), nil
}

func (w *Waiter) fromServer(ctx context.Context, kind schema.GroupVersionKind, namespace string) ([]object.Fields, error) {
	all, err := w.Client.List(ctx, kind, namespace)
	return slices.Collect(maps.Values(all)), err
}

func (w *Waiter) owned(ctx context.Context, live object.Fields, list lister) (owned []object.Fields, err error) {
	for _, kind := range readiness.OwnedKinds(live) {
		all, err := list(ctx, kind, live.ID().Namespace)
		if err != nil {
			return owned, err
		}
		for _, item := range all {
			if w.descends(ctx, item, live, ownerDepth) {
				owned = append(owned, item)
			}
		}
	}
	slices.SortFunc(owned, func(a, b object.Fields) int { return a.ID().Compare(b.ID()) })
	return owned, nil
}

// descends reports whether an object is owned by ancestor, or by a custom resource that is. One that cannot be read ends the search.
func (w *Waiter) descends(ctx context.Context, item, ancestor object.Fields, depth int) bool {
	return slices.ContainsFunc(item.List("metadata", "ownerReferences"), func(reference object.Fields) bool {
		id, uid := object.Named(reference.GVK().GroupKind(), ancestor.ID().Namespace, reference.Str("name")), reference.Str("uid")
		if uid == ancestor.UID() || depth == 0 || !id.IsCustom() || id.Is(ancestor.ID().GroupKind()) {
			return uid == ancestor.UID()
		}
		owner, isKnown := w.owners.Load(uid)
		if !isKnown {
			owner, _ = w.Client.GetMetadata(ctx, id)
			w.owners.Store(uid, owner)
		}
		return w.descends(ctx, owner.(object.Fields), ancestor, depth-1)
	})
}

// InputHashes is for a Target's OldHashes. What cannot be listed fails the wait later.
func (w *Waiter) InputHashes(ctx context.Context, live object.Fields) []string {
	if !readiness.RunsPods(live.ID()) {
		return nil
	}
	owned, _ := w.owned(ctx, live, w.fromWatch)
	return readiness.InputHashes(live, owned)
}

// noteFailingPods remembers which pods an earlier spec has left failing. What cannot be listed fails the wait later.
func (w *wait) noteFailingPods(ctx context.Context) {
	if !slices.Contains(readiness.OwnedKinds(w.Written), object.Pod.WithVersion("v1")) {
		return
	}
	owned, _ := w.owned(ctx, w.Written, w.fromServer)
	for _, pod := range readiness.FailingPods(w.Written, owned) {
		w.failedBefore = append(w.failedBefore, pod.UID())
	}
}

// checkPods holds a verdict of ready against the pods.
func (w *wait) checkPods(ctx context.Context, live object.Fields, verdict readiness.Verdict) readiness.Verdict {
	switch {
	case w.id.Is(object.Rollout) && verdict.State != readiness.Waiting && len(w.Criteria.WaitFor) == 0:
		sets, err := w.Watches.Of(object.ReplicaSet.WithVersion("v1"), w.id.Namespace)
		if err != nil {
			return unseen(err)
		} else if !readiness.IsOfNewestVersion(live, sets.OwnedBy(live.UID())) && !live.Terminating() {
			return readiness.Verdict{Detail: "its status is still that of its last version"}
		}
		return verdict
	case verdict.State != readiness.Ready || verdict.Detail != "" || len(w.Criteria.WaitFor) > 0:
		return verdict
	case w.id.Is(object.StatefulSet) && w.MayHaveAdopted && live.List("spec", "volumeClaimTemplates") != nil:
		if lacking := readiness.WithoutClaims(live, w.ownedBy(live)(live.UID())); len(lacking) > 0 {
			return readiness.Verdict{Detail: fmt.Sprintf("%s lacks a volume", lacking[0].ID())}
		}
		return verdict
	case !readiness.RunsPods(w.id) || readiness.OwnedKinds(live) == nil:
		return verdict
	}
	// A watch may not yet have the operator's writes that came before this status, so the API server has the last word.
	lists := []lister{w.fromWatch, w.fromServer}
	if w.operator.confirmed == live.ResourceVersion() {
		lists = lists[:1]
	}
	for _, list := range lists {
		owned, err := w.owned(ctx, live, list)
		if err != nil {
			return unseen(err)
		}
		if theirs := readiness.JudgeOwned(live, owned, w.Images, w.OldHashes); theirs.State != readiness.Ready {
			return theirs
		}
		if theirs := checkStatefulSets(ctx, owned, list); theirs.State != readiness.Ready {
			return theirs
		}
	}
	w.operator.confirmed = live.ResourceVersion()
	return verdict
}

// checkStatefulSets counts their pods. Just after it has deleted one, a StatefulSet's controller may still report it as ready.
func checkStatefulSets(ctx context.Context, owned []object.Fields, list lister) readiness.Verdict {
	for _, set := range owned {
		if !set.ID().Is(object.StatefulSet) {
			continue
		}
		pods, err := list(ctx, object.Pod.WithVersion("v1"), set.ID().Namespace)
		if err != nil {
			return unseen(err)
		} else if verdict := readiness.JudgePodsOf(set, pods); verdict.State != readiness.Ready {
			return verdict
		}
	}
	return readiness.Verdict{State: readiness.Ready}
}

// unseen is the verdict on a workload whose pods cannot be listed. Only a refusal is final.
func unseen(err error) readiness.Verdict {
	verdict := readiness.Verdict{Detail: fmt.Sprintf("its pods cannot be seen: %v", err)}
	if apierrors.IsForbidden(err) {
		verdict.State, verdict.Detail = readiness.Failed, verdict.Detail+". Allow that, or give it a rule with waitFor"
	}
	return verdict
}
