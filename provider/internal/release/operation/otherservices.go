package operation

import (
	"cmp"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// This file keeps old pods running for the Services that the chart does not have.

// ownSelector is a Service's without Argo's hash, which follows the Rollout.
func ownSelector(service *object.Object) map[string]string {
	selector := service.Body.StringMap("spec", "selector")
	delete(selector, argo.HashLabel)
	return selector
}

// servicesOf lists the live Services that select a workload's pods.
func servicesOf(workload object.Fields, n Neighbours) (selecting []*object.Object, err error) {
	services, err := n.All(object.Service, workload.ID().Namespace)
	for _, service := range services {
		if workload.PodTemplate().HasLabels(ownSelector(service)) {
			selecting = append(selecting, service)
		}
	}
	return selecting, err
}

// awaitOtherServices keeps old pods for the Services of other charts that do not select the new ones. A later chart of the update may change that.
func (l List) awaitOtherServices(n Neighbours) {
	for _, op := range l.Wanted {
		for _, old := range l.Predecessors(op) {
			if old.Entry.Body() == nil || op.Wanted.Node.AllowDowntime {
				continue
			}
			services, err := servicesOf(old.Entry.Body(), n)
			if err != nil && op.Action == Recreate {
				op.Refusef("%s must be replaced, and the Services of its old pods cannot be found: %v. Allow that, or accept failed requests with the rule %s",
					op.ID, err, rule(op.ID, "allowDowntime"))
			}
			for _, service := range services {
				if l.Find(service.ID) == nil && !l.TemplateOf(op).Wanted.Body.PodTemplate().HasLabels(ownSelector(service)) {
					old.SelectedBy = append(old.SelectedBy, service.ID)
				}
			}
			if old.SelectedBy != nil && !op.Writes() {
				old.Postpone(apply.IsStillSelected)
			}
		}
	}
}

// PostponeForOtherServices does the same for a workload that a new one takes the place of, and keeps what any such old pods may use.
// It returns the error of a list that was refused.
func (l List) PostponeForOtherServices(n Neighbours) (unknown error) {
	isKept := slices.ContainsFunc(l.Leaving, func(old *Operation) bool { return old.SelectedBy != nil })
	for _, old := range l.Postponable() {
		hasSuccessor := slices.ContainsFunc(l.Wanted, func(op *Operation) bool {
			return op.IsWorkload() && op.Namespace == old.Namespace && (op.isNew() || old.Entry.Dropped)
		})
		if !hasSuccessor || !readiness.Serving(old.Before()) {
			continue
		}
		services, err := servicesOf(l.runningPods(old), n)
		if err != nil {
			unknown = err
		}
		for _, service := range services {
			if l.Find(service.ID) == nil && !l.goesOnServing(service) {
				old.Postpone(apply.IsStillSelected)
				old.SelectedBy, isKept = append(old.SelectedBy, service.ID), true
			}
		}
	}
	for _, op := range l.Postponable() {
		if isKept {
			op.Postpone(apply.ServesOldPods)
		}
	}
	return unknown
}

// NoteOtherServices finds the Rollouts that are to be deleted, and have their hash in a Service outside the chart.
// It returns the error of a list that was refused.
func (l List) NoteOtherServices(n Neighbours) (unknown error) {
	for _, old := range l.Leaving {
		if old.Is(object.Rollout) && old.Action == Delete {
			services, err := n.All(object.Service, old.Namespace)
			unknown = cmp.Or(unknown, err)
			old.holdsOtherService = slices.ContainsFunc(services, func(service *object.Object) bool {
				return l.Find(service.ID) == nil && service.Body.Annotation(argo.ManagedBy) == old.Name
			})
		}
	}
	return unknown
}

// isNew reports whether a wanted object is made by this update, or by an attempt that has not finished.
func (op *Operation) isNew() bool {
	return op.Action == Create || op.Entry != nil && !op.Entry.Deployed
}

// goesOnServing reports whether a live Service selects the pods of a wanted workload, or the rule of a new one accepts that it does not.
func (l List) goesOnServing(service *object.Object) bool {
	return slices.ContainsFunc(l.Wanted, func(op *Operation) bool {
		return op.IsWorkload() && op.Namespace == service.Namespace &&
			(op.isNew() && op.Wanted.Node.AllowDowntime || l.TemplateOf(op).Wanted.Body.PodTemplate().HasLabels(ownSelector(service)))
	})
}
