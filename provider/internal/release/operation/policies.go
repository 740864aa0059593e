package operation

import (
	"fmt"
	"slices"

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
		case op.OwnsReplicaSets() && op.OrphansPods() && readiness.Serving(op.Live):
			l.guardNewPods(op, n, p)
		}
	}
}

// guardOldPods is for a policy that moves from pods which serve to pods which are yet to start.
func (l List) guardOldPods(policy *Operation, n Neighbours, p Policy) {
	before, after := policy.current(), policy.Wanted.Body
	movesToNewPods := func(names func(policy, workload object.Fields) bool) bool {
		return slices.ContainsFunc(l.Wanted, func(op *Operation) bool {
			return op.IsWorkload() && op.Writes() && op.Namespace == policy.Namespace && names(after, op.Wanted.Body) && !names(after, op.Before())
		})
	}
	for _, op := range l.All() {
		old := op.Before()
		if op.Namespace != policy.Namespace || !readiness.Serving(old) || op.Action == Recreate && !op.OrphansPods() {
			continue
		}
		isCutOff := hasPeer(before, old) && !hasPeer(after, old) && movesToNewPods(hasPeer)
		if appliesTo(before, old) && !appliesTo(after, old) && movesToNewPods(appliesTo) {
			// A pod that no policy applies to is open to all.
			others, err := l.policiesAfter(policy.Namespace, n)
			isCutOff = isCutOff || err != nil || slices.ContainsFunc(others, func(other object.Fields) bool { return isolates(other, before, old) })
		}
		if isCutOff {
			policy.interrupt(p, fmt.Sprintf("it stops allowing the traffic of the old pods of %s while they serve", op.ID),
				"Give the policy another name, so that both apply for a while")
			return
		}
	}
}

// guardNewPods is for a replaced workload whose old pods a policy outside the chart allows, and not its new ones.
func (l List) guardNewPods(op *Operation, n Neighbours, p Policy) {
	old, wanted := op.Live, op.Wanted.Body
	policies, err := l.policiesAfter(op.Namespace, n)
	if err != nil {
		op.interrupt(p, fmt.Sprintf("a NetworkPolicy may go by its old labels, and %v", err), "Allow that")
		return
	}
	some := func(condition func(object.Fields) bool) bool { return slices.ContainsFunc(policies, condition) }
	for _, policy := range policies {
		lacksOwn := appliesTo(policy, old) && !appliesTo(policy, wanted) && some(func(other object.Fields) bool { return isolates(other, policy, wanted) }) &&
			!some(func(other object.Fields) bool { return appliesTo(other, wanted) && !appliesTo(other, old) })
		isNoPeer := hasPeer(policy, old) && !some(func(other object.Fields) bool {
			return hasPeer(other, wanted) && object.Hash(other.Get("spec", "podSelector"), "") == object.Hash(policy.Get("spec", "podSelector"), "")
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

// isolates reports whether a policy applies to a workload's pods in a direction in which another has allowed something.
func isolates(policy, allowing, workload object.Fields) bool {
	types := policy.Strings("spec", "policyTypes")
	limitsIngress := types == nil || slices.Contains(types, "Ingress")
	limitsEgress := slices.Contains(types, "Egress") || types == nil && policy.List("spec", "egress") != nil
	return appliesTo(policy, workload) && (limitsIngress && allowing.List("spec", "ingress") != nil || limitsEgress && allowing.List("spec", "egress") != nil)
}

// hasPeer reports whether a policy names a workload's pods as a source or a destination.
func hasPeer(policy, workload object.Fields) bool {
	return workload != nil && slices.ContainsFunc(slices.Concat(policy.List("spec", "ingress"), policy.List("spec", "egress")), func(rule object.Fields) bool {
		return slices.ContainsFunc(slices.Concat(rule.List("from"), rule.List("to")), func(peer object.Fields) bool {
			return peer["podSelector"] != nil && selects(peer["podSelector"], workload)
		})
	})
}
