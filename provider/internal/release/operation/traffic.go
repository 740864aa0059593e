package operation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// This file keeps requests answered through the changes that would leave a Service without a ready pod. Where that
// cannot be done, it says why in the operation's Outage.

// OverlapPods lets the pods of each Deployment that is replaced run on beside the new ones. The Deployment is deleted
// without its ReplicaSets, which join the inventory as objects that have left the chart. So whatever becomes of the
// update, a later one or a destroy removes them. replicaSetsOf lists those of a live Deployment.
func (l List) OverlapPods(replicaSetsOf func(*Operation) ([]object.Fields, error)) List {
	leaving := slices.Clone(l.Leaving)
	for _, op := range l.Wanted {
		if op.Action != Recreate || !op.IsWorkload() || op.OrphansPods() || !op.Live.IsWhole() {
			continue
		}
		if obstacle := l.obstacleToOverlap(op); obstacle != "" {
			if readiness.Serving(op.Live) {
				op.Outage = "its old pods stop before the new ones start, since " + obstacle
			}
			continue
		}
		sets, err := replicaSetsOf(op)
		if err != nil {
			op.Refusef("%s must be replaced, and its old pods cannot be kept serving: %v. Allow that, or give it the strategy Recreate", op.ID, err)
			continue
		}
		op.Deletion.Propagation = metav1.DeletePropagationOrphan
		for _, set := range sets {
			leaving = slices.DeleteFunc(leaving, func(known *Operation) bool { return known.ID == set.ID() })
			leaving = append(leaving, forPredecessor(predecessorEntry(op, set), set, op.release))
		}
	}
	overlapping := NewList(l.Wanted, leaving)
	overlapping.LiveClaim = l.LiveClaim
	return overlapping
}

// obstacleToOverlap says why a workload's old and new pods cannot run together, or returns "".
func (l List) obstacleToOverlap(op *Operation) string {
	before, after := op.Live, op.Wanted.Body
	switch {
	case !op.Is(object.Deployment):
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

// takesOverPods reports whether a Deployment's selector selects another workload's pods. Its controller then adopts the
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

// Predecessors lists the operations of the ReplicaSets that a wanted Deployment is the successor of.
func (l List) Predecessors(op *Operation) (old []*Operation) {
	for _, left := range l.Leaving {
		if op.Is(object.Deployment) && left.Entry.Successor == op.Name && left.Namespace == op.Namespace {
			old = append(old, left)
		}
	}
	return old
}

// Selectors gives a Service's selector as it is and as it is wanted, or nil if that does not change.
func (op *Operation) Selectors() (from, to map[string]string) {
	if !op.Is(object.Service) || !op.Writes() || !op.InPlace() || slices.Contains(op.Foreign.Ignored, "spec.selector") {
		return nil, nil
	}
	from, to = op.current().StringMap("spec", "selector"), op.Wanted.Body.StringMap("spec", "selector")
	if len(from) == 0 || len(to) == 0 || maps.Equal(from, to) {
		return nil, nil
	}
	return from, to
}

// current is the object before its operation.
func (op *Operation) current() object.Fields {
	if op.Live.IsWhole() {
		return op.Live
	}
	return op.Entry.Body()
}

// DeferServices puts each Service that is to select other pods behind the workloads that make those.
func (l List) DeferServices(planned *plan.Plan) {
	for _, op := range l.Wanted {
		switch _, to := op.Selectors(); {
		case !op.Is(object.Service) || !op.Writes() || op.Live == nil:
		case op.Action == Recreate:
			op.Outage = "it is deleted and created again, and its address changes"
		case op.Wanted.Body.Get("spec", "publishNotReadyAddresses") == true:
			// It serves the pods that are starting, which is how they find each other.
		case to != nil:
			l.deferService(planned, op, to)
		default:
			op.Outage = l.movingPort(op)
		}
	}
}

func (l List) deferService(planned *plan.Plan, service *Operation, selector map[string]string) {
	var workloads []*plan.Node
	wasServed := false
	for _, op := range l.backends(service) {
		wasServed = wasServed || op.Before().PodTemplate().HasLabels(selector) && readiness.ServesTemplate(op.Before())
		if op.Wanted.Node.Awaited {
			workloads = append(workloads, op.Wanted.Node)
		} else if op.Writes() {
			service.Outage = fmt.Sprintf("its selector changes at once, since with skipAwait nothing tells when the pods of %s are ready", op.ID)
		}
	}
	switch {
	case wasServed:
		service.Outage = l.movingPort(service)
	case workloads == nil:
	case planned.Defer(service.Wanted.Node, workloads):
		service.Outage = ""
	default:
		service.Outage = "its selector changes before the new pods start, since their workload is declared to wait for it"
	}
}

// backends lists the workloads and Pods that a Service is to select.
func (l List) backends(service *Operation) (selected []*Operation) {
	selector := service.Wanted.Body.StringMap("spec", "selector")
	for _, op := range l.Wanted {
		if op.Namespace == service.Namespace && (op.IsWorkload() || op.Is(object.Pod)) && op.Wanted.Body.PodTemplate().HasLabels(selector) {
			selected = append(selected, op)
		}
	}
	return selected
}

// movingPort tells of a numbered targetPort that changes together with the pods. A Service has one number for all its pods.
func (l List) movingPort(service *Operation) string {
	target := func(port object.Fields) any { return cmp.Or(port["targetPort"], port["port"]) }
	for _, after := range service.Wanted.Body.List("spec", "ports") {
		for _, before := range service.current().List("spec", "ports") {
			isSame := after.Str("name") == before.Str("name") || after.Count("port") == before.Count("port") && after.Str("protocol") == before.Str("protocol")
			to, isNumber := object.Fields{"port": target(after)}.Int("port")
			if !isSame || !isNumber || fmt.Sprint(target(before)) == fmt.Sprint(to) {
				continue
			}
			if slices.ContainsFunc(l.backends(service), func(op *Operation) bool {
				return op.Writes() && readiness.Serving(op.Before()) && op.changesPods() && !declaresPort(op.Before(), to)
			}) {
				return fmt.Sprintf("its targetPort moves from %v to %d while old pods still serve. A targetPort that names the container's port avoids that",
					target(before), to)
			}
		}
	}
	return ""
}

func declaresPort(workload object.Fields, number int64) bool {
	return slices.ContainsFunc(workload.PodTemplate().List("spec", "containers"), func(container object.Fields) bool {
		return slices.ContainsFunc(container.List("ports"), func(port object.Fields) bool { return port.Count("containerPort") == number })
	})
}
