package summary

import (
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
)

// This file tells of the waits for objects outside the chart.

// awaiting names what will wait for an external object in this run.
func (r Update) awaiting(external *plan.Node) (names []string) {
	for _, hook := range hooks.Objects(r.Loaded.Hooks, r.In.Hooks, r.Decision.Events()...) {
		if slices.ContainsFunc(r.Checked.Plan.HookNeeds[hook], func(edge plan.Edge) bool { return edge.On == external }) {
			names = append(names, "hook "+shown(hook))
		}
	}
	for _, node := range r.Checked.Awaiting(external) {
		names = append(names, node.String())
	}
	return names
}

func (r Update) externalWaits() (notes []string) {
	for _, node := range r.Checked.Plan.External {
		if names := r.awaiting(node); len(names) > 0 {
			notes = append(notes, fmt.Sprintf("%s must be ready before %s", node.Describe(), text.List(names)))
		}
	}
	return notes
}

// slips warns in a preview of a name that may be mistyped. An update's wait says so if the object is missing.
func (r Update) slips() (warnings []string) {
	for _, node := range r.Checked.Plan.External {
		if r.Chart.Preview && node.Hint != "" && len(r.awaiting(node)) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s is waited for; %s", node.Describe(), node.Hint))
		}
	}
	return warnings
}
