package deploy

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
)

// This file decides which children are awaited, and which must take a slot.

func (u *update) timeout(node *plan.Node) time.Duration { return cmp.Or(node.Timeout, u.In.Timeout()) }

// Await waits for an object if this run changed it, or the last rollout did not finish. An update that changes
// nothing must not fail because a pod is unhealthy today.
func (u *update) Await(ctx context.Context, node *plan.Node, progress func(troubled bool)) error {
	if node.External {
		return u.awaitExternal(ctx, node)
	}
	p, rec := u.at(node), u.Observed.Record
	resuming := u.attempt.isOpen() && rec != nil && !rec.Finished && !slices.Contains(rec.Completed, node.ID)
	if p.skipAwait || p.behind || !p.changed && !resuming {
		return nil
	}
	u.awaited.Store(true)
	if err := u.attempt.beginAside(ctx); err != nil {
		return err
	}
	show, log := u.reporter(node)
	told, soak := false, time.Duration(0)
	if node.IsWorkload() && !u.Decision.Quiet && rec != nil && rec.Installed {
		soak = u.In.Soak()
	}
	err := u.waiter.Wait(ctx, await.Target{
		Soak: soak, Settled: !u.stale(node) && u.Checked.Child(node).Before != nil, Pulse: progress,
		OverQuota: sync.OnceValue(func() error { return u.yieldQuota(ctx, node) }),
		Written:   p.written, Criteria: node.Criteria, Timeout: u.timeout(node),
		Progress: func(state string) {
			show(state)
			told = true
		},
	})
	p.completed, p.underWay = err == nil && node.Is(object.Job), err != nil && ctx.Err() != nil
	if err == nil && told {
		show("ready")
	} else if err != nil && !p.underWay && p.urn != "" {
		log.Error(text.FirstLine(err.Error()))
	}
	return err
}

// awaitExternal waits for an object outside the chart if something that needs it is about to be written. The chart's own
// Namespace is written before an attempt opens.
func (u *update) awaitExternal(ctx context.Context, node *plan.Node) error {
	if !u.attempt.isOpen() && node.Stage != plan.HomeStage || len(u.Checked.Awaiting(node)) == 0 {
		return nil
	}
	u.awaited.Store(true)
	return u.waitExternal(ctx, node)
}

// awaitHookNeeds waits for the external objects of a hook.
func (u *update) awaitHookNeeds(ctx context.Context, hook *hooks.Hook) error {
	for _, edge := range u.Checked.Plan.HookNeeds[hook.Object] {
		if err := u.waitExternal(ctx, edge.On); err != nil {
			return err
		}
	}
	return nil
}

func (u *update) waitExternal(ctx context.Context, node *plan.Node) error {
	defer u.Log.Status("")
	return u.waiter.WaitExternal(ctx, await.External{Node: node, Timeout: u.timeout(node), Progress: u.Log.Status})
}

// expects reports whether a ConfigMap or a Secret is the chart's, or is named by something of the chart's that a
// controller may make it for, such as a Certificate.
func (u *update) expects(id object.ID) bool {
	return u.Loaded.Index[id] != nil || slices.ContainsFunc(u.Loaded.Result.Objects, func(o *object.Object) (names bool) {
		if o.IsCustom() || o.Is(object.Ingress) {
			object.Leaves(map[string]any(o.Body), func(leaf any) { names = names || leaf == id.Name })
		}
		return names
	})
}

// slots are the user's hard limit; or else, at --parallel 1, the given one.
func (u *update) slots(serial *rollout.Slots) *rollout.Slots {
	switch limit := u.In.Rollout.MaxParallel; {
	case limit != nil:
		return rollout.HardLimit(*limit)
	case u.Chart.Serial():
		return serial
	}
	return nil
}

// claims lists the workloads that are serving, which are the only ones that an update can disturb.
func (c *children) claims() map[*plan.Node]rollout.Claim {
	claims := map[*plan.Node]rollout.Claim{}
	for _, node := range c.Checked.Plan.Nodes {
		switch before := c.Checked.Child(node).Before; {
		case !readiness.Serving(before):
		case c.Observed.Record != nil && !c.Observed.Record.Finished && readiness.Rolling(before):
			claims[node] = rollout.Resuming
		case c.stale(node):
			claims[node] = rollout.Rolling
		default:
			claims[node] = rollout.Passing
		}
	}
	return claims
}

// stale reports whether a workload ran another pod template than the chart's when the run began.
func (c *children) stale(node *plan.Node) bool {
	before := c.Checked.Child(node).Before
	return before != nil && before.Annotation(object.SpecHash) != node.Body.Annotation(object.SpecHash)
}
