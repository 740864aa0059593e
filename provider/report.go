package provider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/text"
)

// This file words what a run will do, did, and left undone.

// announce tells, in a preview, what the diffs do not: the hooks, and the order in which workloads roll.
func (c *construction) announce() {
	if adopted := c.revision.adopted; adopted != nil {
		c.log.Info(fmt.Sprintf("takes over Helm's release %s at revision %d; the objects shown as created exist, and are kept", c.owner, adopted.Version))
	}
	pre, post, test := c.events()
	for _, event := range []helmrelease.HookEvent{pre, post, test} {
		var batches []string
		for _, batch := range hooks.Schedule(c.hooks, event, c.in.Hooks) {
			if batches = append(batches, text.All(batch)); len(batch) > 1 {
				batches[len(batches)-1] += " (in parallel)"
			}
		}
		if len(batches) > 0 {
			c.log.Info(fmt.Sprintf("%s hooks to run: %s", event, strings.Join(batches, "; then ")))
		}
	}
	rolling := slices.DeleteFunc(c.plan.Objects(), func(node *plan.Node) bool {
		return !c.stale(node) || c.children[node].before.Annotation(object.SpecHash) == ""
	})
	if len(rolling) == 0 {
		return
	}
	claims := c.rollout.Claims
	slices.SortStableFunc(rolling, func(a, b *plan.Node) int { return cmp.Or(a.Wave-b.Wave, int(claims[a]-claims[b])) })
	width := "with no limit"
	if limit := c.in.Rollout.MaxParallel; limit != nil {
		width = fmt.Sprintf("%d at a time", *limit)
	} else if c.req.GetParallel() <= 1 {
		width = "1 at a time"
	}
	c.log.Info(fmt.Sprintf("%s to roll, %s: %s", text.Count(len(rolling), "workload"), width, text.All(rolling)))
}

// stale reports whether a workload ran another pod template than the chart's when the run began.
func (c *construction) stale(node *plan.Node) bool {
	before := c.children[node].before
	return before != nil && before.Annotation(object.SpecHash) != node.Body.Annotation(object.SpecHash)
}

func (c *construction) leftUndone() error {
	unapplied := c.rollout.Unapplied()
	if len(unapplied) == 0 {
		return nil
	}
	message := "left unapplied: " + text.List(unapplied)
	if stale := slices.DeleteFunc(unapplied, func(node *plan.Node) bool { return !c.stale(node) }); len(stale) > 0 {
		message += "\nstill stale: " + text.All(stale)
	}
	return errors.New(message)
}

func (c *construction) addSteps(steps ...rollout.Step) {
	c.stepsMu.Lock()
	defer c.stepsMu.Unlock()
	c.steps = append(c.steps, steps...)
}

const shownSteps = 12

// summarize tells where the time of an update went.
func (c *construction) summarize() {
	r := c.revision
	if c.preview() || !c.changed.Load() && (!c.opened.Load() || r.record == nil) || len(c.steps) == 0 {
		return
	}
	// Post hooks run beside the last waits, so walk back from the end, each time to the step that finished last.
	slices.SortStableFunc(c.steps, func(a, b rollout.Step) int { return a.End.Compare(b.End) })
	var path []rollout.Step
	for _, step := range slices.Backward(c.steps) {
		if len(path) == 0 || !step.End.After(path[0].Start) {
			path = slices.Insert(path, 0, step)
		}
	}
	path = slices.Insert(path, 0, rollout.Step{What: "render, plan and record", Start: c.started, End: path[0].Start})
	lines := []string{fmt.Sprintf("revision %d ready in %.1fs; critical path:", r.number, time.Since(c.started).Seconds())}
	if len(path) > shownSteps {
		middle := path[shownSteps/2 : len(path)-shownSteps/2+1]
		folded := rollout.Step{What: text.Count(len(middle), "more step"), Start: middle[0].Start, End: middle[len(middle)-1].End}
		path = slices.Replace(path, shownSteps/2, len(path)-shownSteps/2+1, folded)
	}
	for _, step := range path {
		lines = append(lines, fmt.Sprintf("  %5.1fs  %s", step.End.Sub(step.Start).Seconds(), step.What))
	}
	c.log.Info(strings.Join(lines, "\n"))
}
