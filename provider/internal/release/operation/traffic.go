package operation

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// This file keeps requests answered through the changes that would leave a Service without a ready pod. Where that cannot be done
// for a change of selector, it refuses, unless a rule accepts the gap. The operation's Outage then says why.

// Neighbours reads what the traffic of a chart's pods depends on, whoever it belongs to.
type Neighbours struct {
	// All lists the live objects of a kind in a namespace, and ReplicaSets those that a live workload owns.
	All         func(kind schema.GroupKind, namespace string) ([]*object.Object, error)
	ReplicaSets func(*Operation) ([]object.Fields, error)
}

// interrupt is for a change of selector through which requests will fail. wayOut is what avoids that. No way back is refused for it.
func (op *Operation) interrupt(p Policy, why, wayOut string) {
	op.Outage = why
	if !op.Wanted.Node.AllowDowntime && !p.Restores {
		op.Outage = ""
		op.Refusef("%s cannot change its selector without failed requests: %s. %s, or accept that with the rule %s",
			op.ID, why, wayOut, rule(op.ID, "allowDowntime"))
	}
}

// OverlapPods lets the pods of each Deployment or Rollout that is replaced run on beside the new ones. It is deleted
// without its ReplicaSets, which join the inventory as objects that have left the chart. So whatever becomes of the
// update, a later one or a destroy removes them.
func (l List) OverlapPods(n Neighbours, p Policy) List {
	leaving := slices.Clone(l.Leaving)
	for _, op := range l.Wanted {
		if op.Action != Recreate || !op.IsWorkload() || op.OrphansPods() || !op.Live.IsWhole() {
			continue
		}
		sets, err := l.overlap(op, n, p)
		if err != nil {
			op.Refusef("%s must be replaced, and its old pods cannot be kept serving: %v. Allow that, or give it the strategy Recreate", op.ID, err)
		}
		for _, set := range sets {
			leaving = slices.DeleteFunc(leaving, func(known *Operation) bool { return known.ID == set.ID() })
			leaving = append(leaving, forPredecessor(predecessorEntry(op, set), set, op.release))
		}
	}
	overlapping := NewList(l.Wanted, leaving)
	overlapping.LiveClaim = l.LiveClaim
	overlapping.awaitOtherServices(n)
	return overlapping
}

// overlap returns the ReplicaSets that are to run on.
func (l List) overlap(op *Operation, n Neighbours, p Policy) ([]object.Fields, error) {
	obstacle := l.obstacleToOverlap(op)
	if obstacle == "" {
		adopter, err := l.adopter(op, n)
		if err != nil {
			return nil, err
		} else if adopter == nil {
			op.Deletion.Propagation = metav1.DeletePropagationOrphan
			return n.ReplicaSets(op)
		}
		obstacle = fmt.Sprintf("%s selects them too, and would take them over", adopter.ID)
	}
	if !readiness.Serving(op.Live) {
		return nil, nil
	}
	op.Outage = "its old pods stop before the new ones start, since " + obstacle
	// The strategy Recreate asks for a gap, and a StatefulSet has had to be allowed one.
	if op.Wanted.Body.Str("spec", "strategy", "type") == "Recreate" || op.Is(object.StatefulSet) {
		return nil, nil
	}
	if services, err := servicesOf(l.runningPods(op), n); err != nil || services != nil {
		op.interrupt(p, op.Outage, "Restore the selector")
	}
	return nil, nil
}

// adopter finds another workload whose controller would adopt a replaced one's ReplicaSets, and scale them down.
func (l List) adopter(op *Operation, n Neighbours) (*object.Object, error) {
	others, err := n.All(object.Deployment, op.Namespace)
	rollouts, unlisted := n.All(object.Rollout, op.Namespace)
	others = append(others, rollouts...)
	for _, other := range l.Wanted {
		if other.OwnsReplicaSets() && other.Namespace == op.Namespace {
			others = append(others, other.Object())
		}
	}
	for _, other := range others {
		if other.ID != op.ID && takesOverPods(other.Body, l.runningPods(op)) {
			return other, nil
		}
	}
	return nil, cmp.Or(err, unlisted)
}

// obstacleToOverlap says why a workload's old and new pods cannot run together, or returns "".
func (l List) obstacleToOverlap(op *Operation) string {
	before, after := op.Live, op.Wanted.Body
	switch {
	case !op.OwnsReplicaSets():
		return fmt.Sprintf("a %s cannot run both", op.Kind)
	case after.Str("spec", "strategy", "type") == "Recreate":
		return "its strategy is Recreate"
	case takesOverPods(after, before):
		return ""
	case op.Wanted.Node.SkipAwait:
		return "with skipAwait nothing tells when those are ready"
	}
	if needed := l.contested(before, after); needed != "" {
		return "both need " + needed
	}
	return ""
}

// takesOverPods reports whether a Deployment's or a Rollout's selector selects another workload's pods. Its controller then adopts the
// ReplicaSet that has lost its owner, and replaces the pods as in any rolling update.
func takesOverPods(deployment, workload object.Fields) bool {
	return selects(deployment.Get("spec", "selector"), workload)
}

func predecessorEntry(successor *Operation, set object.Fields) *inventory.Entry {
	e := &inventory.Entry{ID: set.ID(), UID: set.UID(), Release: successor.release, Successor: successor.Name, Depth: successor.Wanted.Depth}
	if set.Count("spec", "replicas") > 0 {
		// The template tells what its pods hold, should a later write need that.
		e.Sent.Body = object.Fields{"apiVersion": set["apiVersion"], "kind": set["kind"], "spec": map[string]any{"template": set.Get("spec", "template")}}
		e.Sent.Body["metadata"] = map[string]any{"name": e.Name, "namespace": e.Namespace}
	}
	return e
}

// forPredecessor deletes a replaced Deployment's ReplicaSet, unless a Deployment has it by then.
func forPredecessor(e *inventory.Entry, live object.Fields, release object.Owner) *Operation {
	deletion := &apply.Deletion{ID: e.ID, Cause: apply.Superseded, Ownership: object.Ownership{UID: e.UID}}
	return &Operation{ID: e.ID, Action: Delete, Entry: e, Live: live, Deletion: deletion, release: release}
}

// IsPredecessor reports whether the operation is for a ReplicaSet of a replaced Deployment.
func (op *Operation) IsPredecessor() bool { return op.Wanted == nil && op.Entry.Successor != "" }

// Predecessors lists the operations of the ReplicaSets that a wanted Deployment or Rollout is the successor of.
func (l List) Predecessors(op *Operation) (old []*Operation) {
	for _, left := range l.Leaving {
		isRollouts := left.Live.Labels()[argo.HashLabel] != ""
		if op.OwnsReplicaSets() && op.Is(object.Rollout) == isRollouts && left.Entry.Successor == op.Name && left.Namespace == op.Namespace {
			old = append(old, left)
		}
	}
	return old
}
