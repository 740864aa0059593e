package rollout

import (
	"slices"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// Step is a stretch of a critical path.
type Step struct {
	What       string
	Start, End time.Time
}

// eventTime is when the event that let a node go took place.
func (r *Rollout) eventTime(s *state) time.Time {
	switch {
	case s.cause == nil:
		return time.Time{}
	case s.causeUntil == plan.Ready:
		return r.states[s.cause.Position].ready
	}
	return r.states[s.cause.Position].applied
}

// CriticalPath returns the chain of events, each let go by the one before, that ends with the stage's last
// object. A run of applies is one step.
func (r *Rollout) CriticalPath(stage plan.Stage) []Step {
	var node *plan.Node
	for _, candidate := range r.Plan.Nodes {
		if candidate.Stage == stage && (node == nil || r.states[candidate.Position].ready.After(r.states[node.Position].ready)) {
			node = candidate
		}
	}
	var steps []Step
	merging := false
	for until := plan.Ready; node != nil; {
		s := &r.states[node.Position]
		switch waited := until == plan.Ready && node.Awaited; {
		case node.Gate:
		case waited:
			steps, merging = append(steps, Step{node.Describe() + " ready", s.started, s.ready}), false
		case merging:
			steps[len(steps)-1].Start = s.started
		default:
			steps, merging = append(steps, Step{"applied up to " + node.String(), s.started, s.applied}), true
		}
		node, until = s.cause, s.causeUntil
	}
	slices.Reverse(steps)
	return steps
}
