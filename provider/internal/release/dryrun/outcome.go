package dryrun

import (
	"maps"
	"reflect"
	"regexp"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/check"
)

// This file tells what a write comes to.

// write is one object, as it would be sent.
type write struct {
	node  *plan.Node
	child *check.Child
	// before is what was sent last time, or nil.
	body, before object.Fields
}

func (w write) isReplaced() bool {
	return len(w.child.Immutable) > 0 || w.child.Discard != "" || w.child.Doomed != "" || w.child.Wiped
}

// keepsDroppedFields reports whether a dry run of an apply leaves the fields that the chart has dropped. Another
// manager has them until the real write.
func (w write) keepsDroppedFields() bool {
	return w.child.TakeOver || cluster.IsAsCreated(w.child.Live)
}

// sheds reports whether a refusal may be for fields of the live object that the real write removes first, or leaves alone.
func (w write) sheds(err error) bool {
	return w.child.Live != nil && (w.child.TakeOver || w.child.Claim != nil || w.node.Is(object.Pod, object.PVC, object.PV) || check.RefusesFixedField(w.node.ID, err))
}

// guess goes by the hashes, for an object that cannot be tried.
func guess(node *plan.Node, child *check.Child) Trial {
	hash := child.Before.Annotation(object.SpecHash)
	return Trial{Rolls: hash != "" && hash != node.Body.Annotation(object.SpecHash), Readdressed: true, Annotated: true}
}

// foretell is given the object as the dry run returned it, or nil.
func (w write) foretell(outcome object.Fields) Trial {
	return Trial{
		Rolls: w.rolls(outcome), Readdressed: w.child.Live == nil || w.isReplaced() || !reflect.DeepEqual(addressing(w.body), addressing(w.before)),
		Annotated: !maps.Equal(theirAnnotations(w.body), theirAnnotations(w.before)),
	}
}

func (w write) rolls(outcome object.Fields) bool {
	live := w.child.Before
	if !w.node.IsWorkload() || live == nil || w.body.Get("spec", "paused") == true || w.body.Str("spec", "updateStrategy", "type") == "OnDelete" {
		return false
	}
	template := func(body object.Fields) any { return map[string]any(body.PodTemplate()) }
	switch {
	case !w.child.Writes && drift.Alike(template(w.body), template(w.before)):
		return false
	case outcome == nil:
		return !drift.Satisfies(template(live), template(w.body)) || !drift.Satisfies(template(w.body), template(w.before))
	case !reflect.DeepEqual(template(outcome), template(live)):
		return true
	}
	return w.keepsDroppedFields() && !drift.Satisfies(template(w.body), template(w.before))
}

// placing matches the annotations by which controllers choose a load balancer.
var placing = regexp.MustCompile(`(?i)load-?balancer|ingress\.class|/scheme|/group\.name|static-ip|metallb|lbipam`)

// addressing picks the fields that decide a Service's or an Ingress's address.
func addressing(body object.Fields) map[string]string {
	fields := body.StringMap("metadata", "annotations")
	maps.DeleteFunc(fields, func(key, _ string) bool { return !placing.MatchString(key) })
	for _, key := range []string{"loadBalancerIP", "loadBalancerClass", "externalName", "ingressClassName"} {
		fields[key] = body.Str("spec", key)
	}
	if kind := body.Str("spec", "type"); kind == "LoadBalancer" || kind == "ExternalName" {
		fields["type"] = kind
	}
	return fields
}

func theirAnnotations(body object.Fields) map[string]string {
	annotations := body.StringMap("metadata", "annotations")
	for _, key := range []string{object.ContentHash, object.SpecHash, object.ConfigHash, object.Rewrite, object.AsInCluster, object.HandedOver, object.WaitFor} {
		delete(annotations, key)
	}
	return annotations
}
