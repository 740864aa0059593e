package provider

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release"
	"github.com/chartwave/pulumi-chartwave/provider/internal/rollout"
)

// This file decides which children are awaited, and which must take a slot.

func (c *construction) timeout(node *plan.Node) time.Duration {
	return cmp.Or(node.Timeout, seconds(c.in.TimeoutSeconds))
}

// Await waits for an object if this run changed it, or the last rollout did not finish. An update that changes
// nothing must not fail because a pod is unhealthy today.
func (c *construction) Await(ctx context.Context, node *plan.Node, progress func(troubled bool)) error {
	child := c.children[node]
	resuming := c.opened.Load() && c.book != nil && !c.book.Finished && !slices.Contains(c.book.Completed, node.ID)
	if c.store == nil || c.preview() || child.skipAwait || child.behind || !child.changed && !resuming {
		return nil
	}
	c.changed.Store(true)
	var err error
	if !c.opened.Load() && c.book != nil {
		// A transform, a refresh or --target has changed the object. Should this wait fail, the next run must resume it.
		c.markUnfinished.Do(func() { _, err = c.store.Edit(ctx, false, func(book *release.Book) { book.Finished = false }) })
	}
	log, told := c.log.at(child.urn), false
	err = cmp.Or(err, c.waiter.Wait(ctx, await.Target{
		Written: child.written, Criteria: node.Criteria, Timeout: c.timeout(node),
		Progress: func(state string, troubled bool) {
			progress(troubled)
			log.Status(state)
			told = true
		},
	}))
	if child.completed = err == nil && node.Is(object.Job); err == nil && told {
		log.Status("ready")
	}
	return err
}

// slots are the user's hard limit; or else, at --parallel 1, the one that the whole stack shares.
func (c *construction) slots() *rollout.Slots {
	switch limit := c.in.Rollout.MaxParallel; {
	case c.preview():
		return nil
	case limit != nil:
		return rollout.HardLimit(*limit)
	case c.req.GetParallel() <= 1:
		return c.server.serial
	}
	return nil
}

// claims lists the workloads that are serving, which are the only ones that an update can disturb.
func (c *construction) claims() map[*plan.Node]rollout.Claim {
	claims := map[*plan.Node]rollout.Claim{}
	for node, child := range c.children {
		switch {
		case !node.IsWorkload() || !readiness.Serving(child.before):
		case c.book != nil && !c.book.Finished && readiness.Rolling(child.before):
			claims[node] = rollout.Resuming
		case child.before.Annotation(object.SpecHash) == node.Body.Annotation(object.SpecHash):
			claims[node] = rollout.Passing
		default:
			claims[node] = rollout.Rolling
		}
	}
	return claims
}
