package operation

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// Pruning comes last, so that the old stays until the new works. This file finds the old objects for which that
// cannot be, since they hold something that a new one needs.

// Displacement is a deletion that must come before another object's write.
type Displacement struct {
	apply.Deletion
	// Needed is what the two cannot both have.
	Needed string
}

// isExclusive reports whether a claim is known to serve only one node at a time.
func (l List) isExclusive(id object.ID) bool {
	var claim object.Fields
	if op := l.Find(id); op != nil && op.Wanted != nil {
		claim = op.Wanted.Body
	} else if l.LiveClaim != nil {
		claim = l.LiveClaim(id)
	}
	return claim != nil && !slices.ContainsFunc(claim.Strings("spec", "accessModes"), isShared)
}

// Displace gives each write the deletions that stand in its way.
func (l List) Displace() {
	for _, old := range l.Leaving {
		if old.Action != Delete || old.DataLoss || old.Entry.Body() == nil || !old.MayGoEarly() {
			continue
		}
		for _, op := range l.Wanted {
			if !op.Writes() || op.IsWorkload() != old.IsWorkload() || old.IsPredecessor() && takesOverPods(op.Wanted.Body, old.Entry.Body()) {
				continue
			}
			needed := l.contested(old.Entry.Body(), op.Wanted.Body)
			if needed == "" || op.runsBeside(old) && needed == l.contested(old.Entry.Body(), op.Entry.Body()) {
				continue
			}
			op.Displaces = append(op.Displaces, Displacement{old.Early(), needed})
		}
	}
}

// MayGoEarly reports whether the object is of a kind that may hold something which another needs.
func (op *Operation) MayGoEarly() bool {
	return op.IsWorkload() || op.Is(object.Service, object.Ingress, object.Certificate, object.ExternalSecret)
}

// runsBeside reports whether a workload that is changed in place has ready pods, as another has.
func (op *Operation) runsBeside(old *Operation) bool {
	return op.Action == Update && op.IsWorkload() && op.Entry.Body() != nil && readiness.Serving(op.Live) && readiness.Serving(old.Live)
}

// contested names something that two objects cannot both have, or returns "".
func (l List) contested(old, wanted object.Fields) string {
	if one, other := ingressClass(old), ingressClass(wanted); one != other && one != "" && other != "" {
		return ""
	}
	held := exclusives(old)
	for _, what := range exclusives(wanted) {
		if slices.Contains(held, what) {
			return what
		}
	}
	for _, claim := range wanted.Claims() {
		if slices.Contains(old.Claims(), claim) && l.isExclusive(claim) {
			return fmt.Sprint("the volume of ", claim)
		}
	}
	if old.ID().Namespace == wanted.ID().Namespace && (avoids(wanted, old) || avoids(old, wanted)) {
		return "its nodes"
	}
	return ""
}

// Early is a Delete's deletion for when a write is waiting for it.
func (op *Operation) Early() apply.Deletion {
	deletion := *op.Deletion
	deletion.Propagation = metav1.DeletePropagationBackground
	deletion.Leaves = op.Entry.Body().OwnedSecret()
	return deletion
}

// exclusives names what an object holds that no second one can.
func exclusives(body object.Fields) []string {
	var held []string
	add := func(what string, value any) {
		if value != nil && value != "" && value != "None" && fmt.Sprint(value) != "0" {
			held = append(held, fmt.Sprint(what, " ", value))
		}
	}
	switch id := body.ID(); {
	case id.Is(object.Service):
		add("the address", body.Get("spec", "clusterIP"))
		add("the address", body.Get("spec", "loadBalancerIP"))
		for _, port := range body.List("spec", "ports") {
			add("the node port", port["nodePort"])
		}
	case body.OwnedSecret().Name != "":
		held = append(held, body.OwnedSecret().String())
	case id.Is(object.Ingress):
		for _, rule := range body.List("spec", "rules") {
			for _, path := range rule.List("http", "paths") {
				add("the route", rule.Str("host")+path.Str("path"))
			}
		}
	case id.IsWorkload():
		pod := body.PodTemplate().Map("spec")
		for _, container := range pod.List("containers") {
			for _, port := range container.List("ports") {
				what := "the host port"
				if protocol := cmp.Or(port.Str("protocol"), "TCP"); protocol != "TCP" {
					what = "the " + protocol + " host port"
				}
				add(what, port["hostPort"])
				if pod["hostNetwork"] == true {
					add(what, port["containerPort"])
				}
			}
		}
	}
	return held
}

// ingressClass is "" for an Ingress of the default class, which may be any.
func ingressClass(body object.Fields) string {
	return cmp.Or(body.Str("spec", "ingressClassName"), body.Annotation("kubernetes.io/ingress.class"))
}

func isShared(accessMode string) bool {
	return accessMode == "ReadWriteMany" || accessMode == "ReadOnlyMany"
}

// avoids reports whether one workload's pods may not be placed beside another's.
func avoids(one, other object.Fields) bool {
	terms := one.PodTemplate().List("spec", "affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
	return slices.ContainsFunc(terms, func(term object.Fields) bool { return selects(term["labelSelector"], other) })
}

// selects reports whether a label selector selects a workload's pods.
func selects(labelSelector any, workload object.Fields) bool {
	return object.Selects(labelSelector, workload.PodTemplate().Labels())
}
