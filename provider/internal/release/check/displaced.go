package check

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Pruning comes last, so that the old stays until the new works. This file finds the old objects for which that
// cannot be, since they hold something that a new one needs.

// Displaced is an object that is to be pruned, and must go before a child is written.
type Displaced struct {
	object.ID
	UID string
}

// displace gives each child the objects that stand in its way. It leaves them to the engine if that may have been
// told to keep them.
func (r Request) displace(checked *Checked) {
	if r.Chart.Protect || r.Chart.Retain || r.relocates() {
		return
	}
	for _, id := range checked.Pruned {
		live := r.Live.Get(id)
		if live == nil || !id.IsWorkload() && !id.Is(object.Service, object.Ingress) {
			continue
		}
		displaced, old := Displaced{ID: id, UID: live.UID()}, r.Observed.Stack.Objects[id].Inputs()
		if id.IsWorkload() {
			checked.Yielding = append(checked.Yielding, displaced)
		}
		held := r.exclusives(old)
		for _, node := range checked.Plan.Objects() {
			child := checked.Child(node)
			if !child.Writes || node.IsWorkload() != id.IsWorkload() {
				continue
			}
			shared := slices.DeleteFunc(r.exclusives(node.Body), func(what string) bool { return !slices.Contains(held, what) })
			if node.Namespace == id.Namespace && (shuns(node.Body, old) || shuns(old, node.Body)) {
				shared = append(shared, "its nodes")
			}
			if len(shared) > 0 {
				child.Displaces = append(child.Displaces, displaced)
				checked.Replacements = append(checked.Replacements, fmt.Sprintf("%s is deleted before %s is written, which needs %s", id, node.ID, shared[0]))
			}
		}
	}
}

// exclusives names what an object holds that no second one can.
func (r Request) exclusives(body object.Fields) []string {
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
				if add("the host port", port["hostPort"]); pod["hostNetwork"] == true {
					add("the host port", port["containerPort"])
				}
			}
		}
		for _, claim := range body.Claims() {
			if o := r.Loaded.Index[claim]; o == nil || !slices.ContainsFunc(o.Body.Strings("spec", "accessModes"), isShared) {
				add("the volume of", claim)
			}
		}
	}
	return held
}

func isShared(accessMode string) bool {
	return accessMode == "ReadWriteMany" || accessMode == "ReadOnlyMany"
}

// shuns reports whether one workload's pods may not be placed beside another's.
func shuns(one, other object.Fields) bool {
	terms := one.PodTemplate().List("spec", "affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
	return slices.ContainsFunc(terms, func(term object.Fields) bool {
		spelt, err := object.Convert[*metav1.LabelSelector](term["labelSelector"])
		selector, again := metav1.LabelSelectorAsSelector(spelt)
		return err == nil && again == nil && selector.Matches(labels.Set(other.PodTemplate().Labels()))
	})
}
