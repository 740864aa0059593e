package operation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// This file finds the NetworkPolicies that would cut off old or new pods while both run. A policy has one selector for both.

// GuardNetworkPolicies refuses such changes.
func (l List) GuardNetworkPolicies(n Neighbours, p Policy) {
	for _, op := range l.Wanted {
		switch {
		case op.Is(object.NetworkPolicy) && op.Action == Update:
			l.guardOldPods(op, n, p)
		case op.IsWorkload() && (op.Action == Create || op.OrphansPods()):
			for _, old := range l.replacedBy(op) {
				l.guardNewPods(op, old, n, p)
			}
		}
	}
}

// replacedBy gives the workloads whose pods serve until those of a wanted one are ready: itself as it is, or those from which a Service moves to it.
func (l List) replacedBy(op *Operation) (old []object.Fields) {
	if op.Action != Create {
		if readiness.Serving(op.Before()) && (op.Action != Recreate || op.OrphansPods()) {
			old = append(old, l.runningPods(op))
		}
		return old
	}
	for _, left := range l.Leaving {
		if readiness.Serving(left.Before()) && left.Namespace == op.Namespace && slices.ContainsFunc(l.Wanted, func(service *Operation) bool {
			return service.Is(object.Service) && service.InPlace() && slices.Contains(l.backends(service), op) &&
				l.runningPods(left).PodTemplate().HasLabels(service.Entry.Body().StringMap("spec", "selector"))
		}) {
			old = append(old, l.runningPods(left))
		}
	}
	return old
}

// guardOldPods is for a policy that moves from pods which serve to the pods that take their place.
func (l List) guardOldPods(policy *Operation, n Neighbours, p Policy) {
	before, after := policy.current(), policy.Wanted.Body
	for _, op := range l.Wanted {
		if !op.IsWorkload() || op.Namespace != policy.Namespace {
			continue
		}
		for _, old := range l.replacedBy(op) {
			moves := func(names func(policy, workload object.Fields) bool) bool {
				return names(before, old) && !names(after, old) && names(after, l.TemplateOf(op).Wanted.Body)
			}
			isCutOff := moves(hasPeer)
			if moves(appliesTo) {
				others, err := l.policiesAfter(policy.Namespace, n)
				isCutOff = isCutOff || err != nil ||
					slices.ContainsFunc(directions, func(direction string) bool { return !allowAsMuch(others, before, old, direction) })
			}
			if isCutOff {
				policy.interrupt(p, fmt.Sprintf("it stops allowing the traffic of the old pods of %s while they serve", old.ID()),
					"Give the policy another name, so that both apply for a while")
				return
			}
		}
	}
}

// guardNewPods is for a workload whose old pods a policy outside the chart allows, and not its new ones.
func (l List) guardNewPods(op *Operation, old object.Fields, n Neighbours, p Policy) {
	wanted := l.TemplateOf(op).Wanted.Body
	if wanted.PodTemplate().HasLabels(old.PodTemplate().Labels()) || op.Is(object.StatefulSet) && op.OrphansPods() {
		return
	}
	policies, err := l.policiesAfter(op.Namespace, n)
	if err != nil {
		op.interrupt(p, fmt.Sprintf("a NetworkPolicy may go by its old labels, and %v", err), "Allow that")
		return
	}
	some := func(condition func(object.Fields) bool) bool { return slices.ContainsFunc(policies, condition) }
	for _, policy := range policies {
		lacksOwn := appliesTo(policy, old) && slices.ContainsFunc(directions, func(direction string) bool {
			// One that is for the new pods alone says what they need.
			isStated := some(func(other object.Fields) bool {
				return limits(other, direction) && appliesTo(other, wanted) && !appliesTo(other, old)
			})
			return !isStated && !allowAsMuch(policies, policy, wanted, direction)
		})
		isNoPeer := hasPeer(policy, old) && !some(func(other object.Fields) bool {
			return hasPeer(other, wanted) && drift.Alike(other.Get("spec", "podSelector"), policy.Get("spec", "podSelector"))
		})
		if l.Find(policy.ID()) == nil && (lacksOwn || isNoPeer) {
			op.interrupt(p, fmt.Sprintf("%s allows the traffic of its old pods, and not of the new ones", policy.ID()), "Have a policy allow the new ones first")
			return
		}
	}
}

// policiesAfter lists the NetworkPolicies of a namespace as they will be until the pruning.
func (l List) policiesAfter(namespace string, n Neighbours) (policies []object.Fields, err error) {
	live, err := n.All(object.NetworkPolicy, namespace)
	for _, policy := range live {
		if op := l.Find(policy.ID); op == nil || op.Wanted == nil {
			policies = append(policies, policy.Body)
		}
	}
	for _, op := range l.Wanted {
		if op.Is(object.NetworkPolicy) && op.Namespace == namespace {
			policies = append(policies, op.Wanted.Body)
		}
	}
	return policies, err
}

func appliesTo(policy, workload object.Fields) bool {
	selector := policy.Get("spec", "podSelector")
	return workload != nil && (selector == nil || selects(selector, workload))
}

// directions are the fields of a policy's spec that have its rules.
var directions = []string{"ingress", "egress"}

// limits reports whether a policy allows only what its rules say in one of those.
func limits(policy object.Fields, direction string) bool {
	types := policy.Strings("spec", "policyTypes")
	return slices.ContainsFunc(types, func(named string) bool { return strings.EqualFold(named, direction) }) ||
		types == nil && (direction == "ingress" || policy.List("spec", direction) != nil)
}

// allowAsMuch reports whether some policies let a workload's pods do all that another policy has allowed. In a direction that none limits, all is allowed.
func allowAsMuch(policies []object.Fields, allowing, workload object.Fields, direction string) bool {
	var rules []object.Fields
	isLimited := false
	for _, policy := range policies {
		if appliesTo(policy, workload) && limits(policy, direction) {
			isLimited, rules = true, append(rules, policy.List("spec", direction)...)
		}
	}
	return !isLimited || !slices.ContainsFunc(allowing.List("spec", direction), func(needed object.Fields) bool {
		// The API server gives a port its protocol.
		return !slices.ContainsFunc(rules, func(rule object.Fields) bool {
			return len(rule) == 0 || len(rule) == len(needed) && drift.Satisfies(map[string]any(needed), map[string]any(rule))
		})
	})
}

// hasPeer reports whether a policy names a workload's pods as a source or a destination.
func hasPeer(policy, workload object.Fields) bool {
	return slices.ContainsFunc(slices.Concat(policy.List("spec", "ingress"), policy.List("spec", "egress")), func(rule object.Fields) bool {
		return slices.ContainsFunc(slices.Concat(rule.List("from"), rule.List("to")), func(peer object.Fields) bool {
			namespace := peer.Str("namespaceSelector", "matchLabels", "kubernetes.io/metadata.name")
			return peer["podSelector"] != nil && selects(peer["podSelector"], workload) && (namespace == "" || namespace == policy.ID().Namespace)
		})
	})
}
