package dryrun

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// This file tells what a write comes to.

// write is one object, as it would be sent.
type write struct {
	apply.Change
	op *operation.Operation
	// before is what was sent last time, or nil.
	before object.Fields
}

func newWrite(op *operation.Operation) write {
	w := write{Change: op.Change(), op: op, before: op.Entry.Body()}
	switch {
	case op.Live.IsWhole() && w.Exists:
		drift.CopyFields(w.Body, op.Live, w.Ignored)
	case w.before != nil:
		drift.CopyFields(w.Body, w.before, w.Ignored)
	}
	return w
}

// after is the body with the edits that it leaves out, since those stay.
func (w write) after() object.Fields {
	after := w.Body.Draft()
	for _, edit := range w.op.LeftEdits() {
		drift.Set(after, edit.Extent, edit.Live)
	}
	return after
}

// keepsDroppedFields reports whether a dry run of an apply leaves the fields that the chart has dropped. Another
// manager has them until the real write.
func (w write) keepsDroppedFields() bool { return len(w.FormerManagers) > 0 || w.Claim != nil }

// dropsAField reports whether before has a key or an item that after lacks.
func dropsAField(before, after any) bool {
	for step, child := range object.Children(before) {
		if next, found := object.Child(after, step); !found || dropsAField(child, next) {
			return true
		}
	}
	return false
}

// shedsFields reports whether a refusal may be for fields of the live object that the real write removes first.
func (w write) shedsFields() bool { return w.op.TakesOver() || w.Claim != nil }

// guess goes by the hashes, for an object that cannot be tried.
func guess(op *operation.Operation) Trial {
	hash := op.Before().Annotation(object.SpecHash)
	return Trial{Rolls: hash != "" && hash != op.Wanted.Body.Annotation(object.SpecHash), Readdressed: true, Annotated: true}
}

// foretell is given the object as the dry run returned it, or nil.
func (w write) foretell(outcome object.Fields) Trial {
	want := w.op.Wanted.Body
	return Trial{
		Rolls: w.rolls(outcome), Readdressed: !w.Exists || !maps.Equal(addressing(w.Body), addressing(w.before)),
		Annotated: !maps.Equal(theirAnnotations(want), theirAnnotations(w.before)),
	}
}

func (w write) rolls(outcome object.Fields) bool {
	live := w.op.Live
	if !w.op.IsWorkload() && readiness.RunsPods(w.op.ID) && live != nil {
		// Only its operator knows which fields reach the pods.
		return !drift.Satisfies(live["spec"], w.Body["spec"]) || dropsAField(w.before["spec"], w.Body["spec"])
	}
	if !w.op.IsWorkload() || live == nil || w.Body.Get("spec", "paused") == true || w.Body.Str("spec", "updateStrategy", "type") == "OnDelete" {
		return false
	}
	template := func(body object.Fields) any { return map[string]any(body.PodTemplate()) }
	dropsFields := !drift.Satisfies(template(w.op.Wanted.Body), template(w.before))
	switch {
	case outcome == nil:
		return !drift.Satisfies(template(live), template(w.Body)) || dropsFields
	case !reflect.DeepEqual(template(outcome), template(live)):
		return true
	}
	return w.keepsDroppedFields() && dropsFields
}

// placing matches the annotations by which controllers choose a load balancer.
var placing = regexp.MustCompile(`(?i)load-?balancer|ingress\.class|/scheme|/group\.name|static-ip|metallb|lbipam`)

// addressing picks the fields that decide the address of a Service, an Ingress or a Gateway.
func addressing(body object.Fields) map[string]string {
	fields := body.StringMap("metadata", "annotations")
	maps.DeleteFunc(fields, func(key, _ string) bool { return !placing.MatchString(key) })
	for _, key := range []string{"loadBalancerIP", "loadBalancerClass", "externalName", "ingressClassName", "gatewayClassName"} {
		fields[key] = body.Str("spec", key)
	}
	fields["gateway"] = fmt.Sprint(body.Get("spec", "addresses"), body.Get("spec", "infrastructure"))
	if kind := body.Str("spec", "type"); kind == "LoadBalancer" || kind == "ExternalName" {
		fields["type"] = kind
	}
	return fields
}

func theirAnnotations(body object.Fields) map[string]string {
	annotations := body.StringMap("metadata", "annotations")
	for _, key := range []string{object.ContentHash, object.SpecHash, object.ConfigHash, object.Rewrite, object.AsInCluster, object.WaitFor} {
		delete(annotations, key)
	}
	return annotations
}
