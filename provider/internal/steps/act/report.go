package act

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// This file words what an update did, and left undone.

// ofRevision names the revision that has failed, if the attempt was one's.
func (u *update) ofRevision(cause error) error {
	if !u.hasRevision() {
		return cause
	}
	return fmt.Errorf("revision %d failed: %w", u.Decision.Revision, cause)
}

// staysFailed is the error of an attempt that is not rolled back: its cause, how it has left the cluster, and what to do.
func (u *update) staysFailed(cause error) error {
	told := errors.Join(u.ofRevision(cause), u.leftUndone())
	if errors.Is(cause, record.ErrOvertaken) {
		return told // the release is another writer's now
	}
	return fmt.Errorf("%w\nWhat was applied stays in the cluster. Correct the cause, and run `pulumi up` to go on", told)
}

func (u *update) leftUndone() error {
	unapplied := u.executor.rollout.Unapplied()
	if len(unapplied) == 0 {
		return nil
	}
	message := "left unapplied: " + text.List(unapplied)
	if stale := slices.DeleteFunc(unapplied, func(node *plan.Node) bool { return !isStale(u.Checked.Operations.Of(node)) }); len(stale) > 0 {
		message += "\nstill stale: " + text.All(stale)
	}
	return errors.New(message)
}

// whereStopped tells how an attempt that was called off has left the cluster.
func (u *update) whereStopped(why string) string {
	objects := u.Checked.Plan.Objects()
	where := fmt.Sprintf("with %d of %s applied", len(objects)-len(u.executor.rollout.Unapplied()), text.Count(len(objects), "object"))
	var names []string
	if event := u.event.Load(); event != nil {
		where = fmt.Sprintf("in its %s hooks, %s", *event, where)
		for _, hook := range u.hooks {
			if hook.IsRunning() {
				names = append(names, "hook "+hook.String())
			}
		}
	}
	lines := []string{fmt.Sprintf("revision %d stopped %s: %s", u.Decision.Revision, where, why)}
	for _, node := range slices.DeleteFunc(objects, func(node *plan.Node) bool { return !u.executor.at(node).underWay }) {
		names = append(names, node.String())
	}
	if len(names) > 0 {
		lines = append(lines, "still under way in the cluster: "+text.List(names))
	}
	if undone := u.leftUndone(); undone != nil {
		lines = append(lines, undone.Error())
	}
	return strings.Join(append(lines, "`pulumi up` resumes it"), "\n")
}

const shownSteps = 12

// summarize tells where the time of an update went.
func (u *update) summarize() {
	if len(u.steps) == 0 {
		return
	}
	// Post hooks run beside the last waits, so walk back from the end, each time to the step that finished last.
	slices.SortStableFunc(u.steps, func(a, b rollout.Step) int { return a.End.Compare(b.End) })
	var path []rollout.Step
	for _, step := range slices.Backward(u.steps) {
		if len(path) == 0 || !step.End.After(path[0].Start) {
			path = slices.Insert(path, 0, step)
		}
	}
	dryRuns := u.Checked.DryRun
	opening := fmt.Sprintf("render, plan and record, of which dry runs %.2fs (of pods %.2fs)", dryRuns.Took.Seconds(), dryRuns.PodsTook.Seconds())
	path = slices.Insert(path, 0, rollout.Step{What: opening, Start: u.Started, End: path[0].Start})
	lines := []string{fmt.Sprintf("revision %d ready in %.1fs; critical path:", u.Decision.Revision, time.Since(u.Started).Seconds())}
	if len(path) > shownSteps {
		middle := path[shownSteps/2 : len(path)-shownSteps/2+1]
		folded := rollout.Step{What: text.Count(len(middle), "more step"), Start: middle[0].Start, End: middle[len(middle)-1].End}
		path = slices.Replace(path, shownSteps/2, len(path)-shownSteps/2+1, folded)
	}
	for _, step := range path {
		lines = append(lines, fmt.Sprintf("  %5.1fs  %s", step.End.Sub(step.Start).Seconds(), step.What))
	}
	u.Log.Info(strings.Join(lines, "\n"))
}
