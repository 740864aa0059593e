package operation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// This file holds a Service back until the pods that it is to select are ready.

// Selectors gives a Service's selector as it is and as it is wanted, or nil if that does not change.
func (op *Operation) Selectors() (from, to map[string]string) {
	if !op.Is(object.Service) || !op.Writes() || !op.InPlace() || slices.Contains(op.Wanted.Ignored, "spec.selector") {
		return nil, nil
	}
	from, to = op.current().StringMap("spec", "selector"), op.Wanted.Body.StringMap("spec", "selector")
	if op.Foreign.Shared != nil {
		// A controller's keys stay.
		from = op.Entry.Body().StringMap("spec", "selector")
	}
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
func (l List) DeferServices(planned *plan.Plan, p Policy) {
	for _, op := range l.Wanted {
		switch _, to := op.Selectors(); {
		case !op.Is(object.Service) || !op.Writes() || op.Live == nil:
		case op.Action == Recreate:
			op.Outage = "it is deleted and created again, and its address changes"
		case op.Wanted.Body.Get("spec", "publishNotReadyAddresses") == true:
			// It serves the pods that are starting, which is how they find each other.
		case to != nil:
			l.deferService(planned, op, p)
		default:
			op.Outage = l.movingPort(op)
		}
	}
}

func (l List) deferService(planned *plan.Plan, service *Operation, p Policy) {
	from, to := service.Selectors()
	backends := l.backends(service)
	if slices.ContainsFunc(backends, func(op *Operation) bool { return l.serves(op, to) }) {
		service.Outage = l.movingPort(service)
		return
	}
	interrupt := func(why, wayOut string) {
		if service.Outage = why; slices.ContainsFunc(l.All(), func(op *Operation) bool { return op.Namespace == service.Namespace && l.hasPods(op, from) }) {
			service.interrupt(p, why, wayOut)
		}
	}
	workloads := []*plan.Node{}
	for _, op := range backends {
		isManaged := op.Is(object.Rollout) && argo.Shares(nil, op.Object())[service.ID] != nil
		switch {
		case isManaged && !l.TemplateOf(op).Wanted.Body.PodTemplate().HasLabels(from):
			interrupt(fmt.Sprintf("Argo starts no pod of %s that this Service does not select already", op.ID), "Give the new pods the old labels too")
			return
		case op.InPlace() && op.Is(object.Rollout) && argo.HasStablePods(op.Live):
			interrupt(fmt.Sprintf("the stable pods of %s lack the new labels", op.ID), "Change the selector once pods that have those are promoted")
		}
		if op.Wanted.Node.Awaited {
			workloads = append(workloads, op.Wanted.Node)
		}
	}
	switch {
	case backends == nil && (p.Restores || service.Wanted.Node.AllowDowntime):
	case backends != nil && len(workloads) == 0:
		if slices.ContainsFunc(backends, (*Operation).Writes) {
			interrupt(fmt.Sprintf("its selector changes at once, since with skipAwait nothing tells when the pods of %s are ready", backends[0].ID), "Lift skipAwait")
		}
	case !planned.Defer(service.Wanted.Node, workloads):
		interrupt("its selector changes before the new pods start, since their workload is declared to wait for it", "Drop that wait")
	}
}

// hasPods reports whether a workload has ready pods, and gives its pods the labels of a selector.
func (l List) hasPods(op *Operation, selector map[string]string) bool {
	template := op.Before()
	if op.Wanted != nil {
		template = l.TemplateOf(op).Before()
	}
	return readiness.Serving(op.Before()) && template.PodTemplate().HasLabels(selector)
}

// serves is hasPods for a workload whose pods all have those. After a failed upgrade, the ready ones do not, nor do a Rollout's stable ones.
func (l List) serves(op *Operation, selector map[string]string) bool {
	if op.Is(object.Rollout) {
		return l.hasPods(op, selector) && !argo.IsUnpromoted(op.Live)
	}
	return l.hasPods(op, selector) && readiness.ServesTemplate(op.Before())
}

// backends lists the workloads and Pods that a Service is to select.
func (l List) backends(service *Operation) (selected []*Operation) {
	selector := service.Wanted.Body.StringMap("spec", "selector")
	for _, op := range l.Wanted {
		if op.Namespace == service.Namespace && (op.IsWorkload() || op.Is(object.Pod)) && l.TemplateOf(op).Wanted.Body.PodTemplate().HasLabels(selector) {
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
