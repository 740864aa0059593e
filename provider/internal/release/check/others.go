package check

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// This file settles who wins where others have written to an object too.

// undoesEdits reports whether this run puts the chart's values back in an object.
func (r Request) undoesEdits(id object.ID) bool {
	inspection := r.Live.Inspections[id]
	return len(inspection.Edits) > 0 && (r.Decision.Enforces() || inspection.Refreshed || r.In.Drift == inputs.DriftRepair)
}

// describeEdits tells of an object's drift.
func (r Request) describeEdits(id object.ID) (notes, warnings []string) {
	switch edits := r.Live.Inspections[id].Edits; {
	case len(edits) == 0:
	case r.undoesEdits(id):
		notes = []string{fmt.Sprintf("%s was edited, and takes the chart's values again: %s", id, drift.Describe(edits))}
	case r.In.Drift == inputs.DriftWarn:
		warnings = []string{fmt.Sprintf("%s was edited: %s. The next upgrade undoes that, as `drift: repair` would now; "+
			"to keep it, name the field in a rule's ignoreChanges", id, drift.Describe(edits))}
	}
	return notes, warnings
}

// yield takes out of a stamped object what stays with others, and claims the rest. None of this shows in its content
// hash, and an object that is not written anyway stays as the state has it: the preview must be quiet whatever others do.
func (r Request) yield(node *plan.Node, child Child) Child {
	inspection := r.Live.Inspections[node.ID]
	child.Ignored = slices.Concat(node.IgnoreChanges, stamp.VolumeIgnores(node))
	normalize.DropEmpty(node.Object)
	omitted := slices.Clone(inspection.Filled)
	// Once what it held is no longer managed, the server drops an empty rollingUpdate, and the provider would miss it.
	for _, strategy := range []string{"strategy", "updateStrategy"} {
		if update := node.Body.Map("spec", strategy, "rollingUpdate"); node.IsWorkload() && update != nil && len(update) == 0 {
			omitted = append(omitted, drift.Path{"spec", strategy, "rollingUpdate"})
		}
	}
	if len(omitted) == 0 && child.Live == nil {
		return child
	}
	var given object.Fields
	if child.Writes || len(omitted) > 0 {
		given = child.Old.Inputs()
	}
	for _, path := range omitted {
		if child.Writes || !drift.Has(given, node.Body, path) {
			drift.Set(node.Body, path, nil)
		}
	}
	for _, kept := range inspection.Kept {
		if child.Writes {
			drift.Set(node.Body, kept.Path, kept.Value)
		}
	}
	if child.Writes {
		child.Ignored = slices.DeleteFunc(child.Ignored, func(pattern string) bool { return slices.Contains(inspection.Overruled, pattern) })
	} else if inspection.Grown {
		child.Ignored = append(child.Ignored, "spec.resources.requests.storage")
	}
	child = r.yieldReplicas(node, child)
	if defaults := normalize.Defaults(node.Body, child.Live); child.Writes && child.Live != nil && child.Discard == "" && (inspection.Contested || defaults != nil) {
		child.Claim = &drift.Claim{Manager: node.Body.Annotation(object.FieldManager), Want: node.Body, Given: given, Spared: inspection.Spared, Defaults: defaults}
	}
	return child
}

// yieldReplicas leaves the number of replicas to an autoscaler.
func (r Request) yieldReplicas(node *plan.Node, child Child) Child {
	const path = "spec.replicas"
	inspection := r.Live.Inspections[node.ID]
	replicas := inspection.Whole.Get("spec", "replicas")
	switch {
	case !inspection.Scaled:
	case node.Body.Get("spec", "replicas") == nil && child.Discard == "":
		// The apply would remove the field, and the server would then default it to 1.
		child.HandsOverReplicas = child.Writes
	case replicas != nil && (child.Found || len(child.Immutable) > 0):
		// ignoreChanges does not reach a create.
		node.Body.Set(replicas, "spec", "replicas")
	case !slices.Contains(child.Ignored, path):
		child.Ignored = append(child.Ignored, path)
	}
	return child
}

// changesData reports whether the Kubernetes provider may see a change in what a ConfigMap or a Secret holds. As it is
// set by default, it would delete the object for that, with the keys that others have added. To it, a field that is
// empty or null differs from one that is missing.
func (r Request) changesData(node *plan.Node, child *Child) bool {
	if !node.Is(object.ConfigMap, object.Secret) || child.Old == nil || child.Live == nil {
		return false
	}
	want, given := drift.Stored(node.Body), drift.Stored(child.Old.Inputs())
	return slices.ContainsFunc([]string{"data", "binaryData"}, func(field string) bool {
		before, had := given[field]
		after, has := want[field]
		return had != has || child.Writes && !reflect.DeepEqual(before, after)
	})
}
