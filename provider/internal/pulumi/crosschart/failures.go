package crosschart

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
)

// The engine ends the whole update when it hears of a failure, and does not say beforehand whether --continue-on-error is set. So a chart
// that has failed tells it only once all that have begun have ended, and until then no other begins.

type stage int

const (
	// preparing is until a chart begins to change things, and working from then on.
	preparing stage = iota
	working
	// failing is while it waits to tell the engine of its failure, and telling from then on.
	failing
	telling
	ended
)

func (c *Chart) isWorking() bool { return c.stage == working }

// holdsOthersBack is false while a chart that has changed nothing waits: the update may turn out to leave it out.
func (c *Chart) holdsOthersBack() bool {
	return c.stage == failing && c.isIncluded || c.stage == telling || c.stage == working && c.failedStep != nil
}

// Begin waits until the chart may change things. rollsBack says that it needs the time for a rollback if one of its steps fails.
func (c *Chart) Begin(ctx context.Context, rollsBack bool) error {
	return c.await(ctx, func() bool {
		// A chart that waits for something outside it may be waiting for this one.
		isAwaited := c.anyOther(func(other *Chart) bool { return other.isWorking() && other.planned.Plan != nil })
		isHeldBack := c.run.ends || c.anyOther((*Chart).holdsOthersBack) && !c.run.continues
		if c.run.workers.unguarded > 0 || isHeldBack && !isAwaited {
			return c.isWorking()
		}
		c.stage, c.rollsBack = working, rollsBack
		return true
	})
}

// Fail waits until the engine may hear of the chart's failure, and lets go of the steps that were held. isIncluded says that the update is
// known not to leave it out. waiting is told for whom it waits.
func (c *Chart) Fail(ctx context.Context, isIncluded bool, waiting func(charts []string)) error {
	var others []string
	c.set(func() {
		c.stage, c.isIncluded, c.rendering = failing, isIncluded, false
		for _, other := range c.run.charts {
			if other.isWorking() && !c.run.continues {
				others = append(others, other.declared.Name)
			}
		}
	})
	if others != nil {
		waiting(slices.Sorted(slices.Values(others)))
	}
	defer c.set(func() { c.stage = telling })
	// A preview waits for all, so that it tells of every chart's failure.
	mustEnd := func(other *Chart) bool { return other.isWorking() || other.stage == preparing && c.declared.Preview }
	return c.await(ctx, func() bool {
		if c.run.continues || !c.anyOther(mustEnd) {
			c.stage = telling
		}
		return c.stage == telling
	})
}

// End waits until the engine may hear of an error that ends the update whatever its flags are. No other chart begins from then on.
func (c *Chart) End(ctx context.Context) error {
	c.set(func() { c.run.ends = true })
	return c.await(ctx, func() bool { return !c.anyOther((*Chart).isWorking) })
}

// quietTime is how long a program is given to declare a chart that has been waiting for another.
const quietTime = 5 * time.Second

// Continue lets the other charts begin, since the engine has gone on after this one's failure. It returns once no more come: a program
// may exit at its first error, as one in Python does.
func (c *Chart) Continue(ctx context.Context) error {
	c.set(func() { c.run.continues = true })
	for {
		var known int
		if err := c.await(ctx, func() bool {
			known = len(c.run.charts)
			return !c.anyOther(func(other *Chart) bool { return other.stage < telling })
		}); err != nil {
			return err
		}
		quiet, cancel := context.WithTimeout(ctx, quietTime)
		err := c.await(quiet, func() bool { return len(c.run.charts) > known })
		cancel()
		if err != nil {
			return context.Cause(ctx)
		}
	}
}

// Outcome is what has become of a chart.
type Outcome string

// The outcomes.
const (
	Installed  Outcome = "installed"
	Upgraded   Outcome = "upgraded"
	Updated    Outcome = "updated"
	Unchanged  Outcome = "unchanged"
	LeftOut    Outcome = "left out"
	RolledBack Outcome = "rolled back"
	Failed     Outcome = "failed"
	Stopped    Outcome = "stopped half way"
	NotStarted Outcome = "not started"
)

// SetOutcome is for Outcomes.
func (c *Chart) SetOutcome(outcome Outcome) { c.set(func() { c.outcome = outcome }) }

// Expect notes the charts of the stack's state, which a program that has failed may never declare.
func (c *Chart) Expect(entries []*engine.Entry) {
	undeclared := map[engine.URN]string{}
	for _, e := range entries {
		if engine.IsChart(e.Type()) {
			undeclared[e.URN] = e.URN.Name()
		}
	}
	c.set(func() { c.run.undeclared = undeclared })
}

// Outcomes has a line for each outcome, with its charts. It is "" unless an update has had several charts, and one has not succeeded.
func (r *Run) Outcomes() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	names, undeclared := map[Outcome][]string{}, maps.Clone(r.undeclared)
	for _, c := range r.charts {
		if c.declared.Preview {
			return ""
		}
		names[c.outcome] = append(names[c.outcome], c.declared.Name)
		maps.DeleteFunc(undeclared, func(urn engine.URN, _ string) bool { return slices.Contains(c.declared.Identities, urn) })
	}
	if len(r.charts)+len(undeclared) < 2 || names[RolledBack] == nil && names[Failed] == nil && names[Stopped] == nil && names[NotStarted] == nil {
		return ""
	}
	names[NotStarted] = slices.AppendSeq(names[NotStarted], maps.Values(undeclared))
	lines := []string{"what became of each chart:"}
	for _, outcome := range []Outcome{Failed, Stopped, RolledBack, NotStarted, Installed, Upgraded, Updated, Unchanged, LeftOut} {
		slices.Sort(names[outcome])
		if names[outcome] != nil {
			lines = append(lines, "  "+string(outcome)+": "+strings.Join(names[outcome], ", "))
		}
	}
	return strings.Join(lines, "\n")
}
