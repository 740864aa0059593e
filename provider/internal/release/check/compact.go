package check

import (
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// A compact chart writes its objects itself. The engine deletes the object of a child that is left out, and goes by the
// retainOnDelete of the old state. So a child is first handed over, which retains it, and left out by the next update.

// large is the number of objects from which a self-managed backend takes most of an update's time.
const large = 100

// route settles who writes a node: the engine, or chartwave.
func (r Request) route(node *plan.Node, child Child) Child {
	// The Namespace that holds the record must come before the attempt, and go after it.
	compact := r.In.Compact && node.Stage != plan.HomeStage && (!node.Is(object.CRD) || !r.In.CRDsAsResources)
	old := child.Old
	if crd := r.Observed.Stack.CRD(node.ID); old == nil && crd != nil {
		old = crd.Entry
	}
	child.Direct = compact && (old == nil || old.Direct())
	child.HandsOver = compact && !child.Direct
	if child.Old != nil && (!compact && child.Old.Holder != "" || child.Direct && node.Is(object.CRD)) {
		child.Old = nil
	}
	return child
}

// unwritten reports whether the run has anything to do that needs an attempt for want of a child's step.
func (r Request) unwritten(checked *Checked) bool {
	if !r.In.Compact {
		return r.Observed.Stack.Holder != nil && r.Observed.Record != nil && r.Observed.Record.ObjectsToken != ""
	}
	return slices.ContainsFunc(checked.Children, func(child Child) bool { return child.HandsOver || child.Direct && child.Writes })
}

// describeMode tells of a switch, or advises one.
func (r Request) describeMode(checked *Checked) []string {
	switch objects := len(checked.Plan.Objects()); {
	case slices.ContainsFunc(checked.Children, func(child Child) bool { return child.HandsOver }):
		return []string{"turning compact takes two updates: this one retains the children, and the next drops them from the state. No object is deleted"}
	case !r.In.Compact && r.unwritten(checked):
		note := "leaving compact mode: the objects shown as created, and as deleted from the Objects resource, are kept"
		if r.Observed.Stack.Holder.State.Protected {
			note += ". That resource is protected, so it takes a second update to drop it from the state"
		}
		return []string{note}
	case !r.In.Compact && r.Chart.SelfManaged && r.Decision.New && objects >= large && r.Observed.Store != nil:
		return []string{fmt.Sprintf("this backend rewrites the whole state for each of the chart's %d objects; `compact: true` is much faster", objects)}
	}
	return nil
}

// checkProtected does for the members what the engine does for a protected child.
func (r Request) checkProtected(checked *Checked) error {
	pruned := slices.DeleteFunc(slices.Clone(checked.Pruned), func(id object.ID) bool { return !r.Observed.Stack.Objects[id].Direct() || r.Live.Get(id) == nil })
	for _, node := range checked.Plan.Objects() {
		if child := checked.Child(node); child.Direct && child.Wiped {
			pruned = append(pruned, node.ID)
		}
	}
	for _, p := range r.Observed.Stack.Parts {
		if id := object.Named(object.CRD, "", p.State.CRD); p.Holder != "" && !p.Retained && r.Loaded.Index[id] == nil && !r.Loaded.Wanted.Guessed {
			pruned = append(pruned, id)
		}
	}
	if len(pruned) == 0 || !r.Chart.Protect {
		return nil
	}
	return fmt.Errorf("this update would delete %s, and the chart is protected. Keep that in the chart, retain it with a rule, or lift `protect`", text.List(pruned))
}
