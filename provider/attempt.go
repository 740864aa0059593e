package provider

import (
	"context"
	"fmt"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/stamp"
)

// This file settles whether a run has anything to do, and which hooks are part of that.

// chooseAttempt advances the Release's attempt if there is work for it, which is what makes the engine run its step.
func (c *construction) chooseAttempt(ctx context.Context) (err error) {
	r := &c.revision
	r.stored.Output = c.result.Output
	if r.stored.DeleteHooks, err = hooks.Freeze(c.hooks, helmrelease.HookPreDelete, helmrelease.HookPostDelete); err != nil {
		return err
	}
	ordinary := object.Index(c.result.Objects)
	for _, hook := range c.hooks {
		if twin := ordinary[hook.ID]; twin != nil && slices.Contains(hook.Helm.Events, helmrelease.HookPreDelete) {
			r.stored.Twins = append(r.stored.Twins, twin.Clone())
		}
	}
	// The chart's crds/ and the rules can add, drop and move children without a new render.
	var placed []string
	for _, node := range c.plan.Objects() {
		if node.Preinstalled {
			placed = append(placed, node.String())
		}
	}
	slices.Sort(placed)
	r.layout = stamp.Hash([]any{c.urn, c.prefix, c.in.CRDsAsResources, placed, r.stored.DeleteHooks, c.secrets.Strings()}, r.salt)
	if c.book != nil {
		r.attempt = c.book.Attempt
	}
	if r.opens = r.fresh || !c.book.Finished || c.book.Layout != r.layout || c.testsDue(); !r.opens {
		return nil
	}
	if err := c.takeInventory(ctx); err != nil {
		return err
	}
	r.attempt = max(r.attempt, int(c.inventory.release.inputs().Count("attempt"))) + 1
	return nil
}

// round names the revision in the hooks' journal. The salt tells it from the same revision of an earlier install.
func (c *construction) round() string {
	return fmt.Sprintf("%d-%.6s", c.revision.number, stamp.Hash("round", c.revision.salt))
}

func (c *construction) due(event helmrelease.HookEvent) bool {
	done := c.book != nil && c.book.Hooks.Round == c.round() && c.book.Hooks.Finished(event)
	return !done && len(hooks.Schedule(c.hooks, event, c.in.Hooks)) > 0
}

func (c *construction) testsDue() bool { return c.in.Hooks.Test && c.due(helmrelease.HookTest) }

// events lists the hook events that this run has to get through, by their place in it. "" stands for none.
func (c *construction) events() (pre, post, test helmrelease.HookEvent) {
	r := c.revision
	if !r.opens {
		return "", "", ""
	}
	before, after := hooks.Around(r.install)
	unfinished := !r.quiet && (r.fresh || !c.book.Closed)
	if unfinished && c.due(before) {
		pre = before
	}
	if unfinished && c.due(after) {
		post = after
	}
	if c.testsDue() {
		test = helmrelease.HookTest
	}
	return pre, post, test
}
