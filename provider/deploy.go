package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/rollout"
)

// deploy registers the chart and every child. It returns nil only if none is missing, since the engine deletes
// those that are.
func (c *construction) deploy(ctx context.Context) error {
	if err := c.registerComponent(ctx); err != nil {
		return err
	}
	if c.plan == nil {
		return c.registerHeld(ctx)
	}
	c.waiter = &await.Waiter{
		Client: c.client, Watches: c.watches, Stuck: seconds(c.in.StuckSeconds), Lenient: c.postHooksRun.Load, Warn: c.log.Warn,
	}
	c.rollout = &rollout.Rollout{Plan: c.plan, Applier: c, Awaiter: c, Patience: seconds(c.in.StuckSeconds), Warn: c.log.Warn}
	if c.kube.rendersToDirectory() {
		return errors.Join(c.runStages(ctx, plan.HomeStage, plan.CRDStage, plan.MainStage), c.registerHeld(ctx))
	}
	c.rollout.Slots, c.rollout.Claims = c.slots(), c.claims()
	if c.preview() {
		c.announce()
	}
	if err := c.install(ctx); err != nil {
		return c.fail(ctx, err)
	}
	if err := c.close(ctx); err != nil {
		return err
	}
	c.summarize()
	return c.registerUninstall(ctx)
}

func (c *construction) registerComponent(ctx context.Context) error {
	dependencies := slices.Clone(c.req.GetDependencies())
	for _, input := range c.req.GetInputDependencies() {
		dependencies = append(dependencies, input.GetUrns()...)
	}
	req := &pulumirpc.RegisterResourceRequest{
		Type: chartType, Name: c.req.GetName(), Parent: c.req.GetParent(), Aliases: c.aliases(), Dependencies: dependencies,
		Providers: c.req.GetProviders(), Protect: c.req.Protect, RetainOnDelete: c.req.RetainOnDelete,
		DeletedWith: c.req.GetDeletedWith(), ReplaceWith: c.req.GetReplaceWith(),
	}
	if bound := c.req.GetResourceHooks(); bound != nil {
		req.Hooks = &pulumirpc.RegisterResourceRequest_ResourceHooksBinding{
			BeforeCreate: bound.GetBeforeCreate(), AfterCreate: bound.GetAfterCreate(), BeforeUpdate: bound.GetBeforeUpdate(),
			AfterUpdate: bound.GetAfterUpdate(), BeforeDelete: bound.GetBeforeDelete(), AfterDelete: bound.GetAfterDelete(),
			OnError: bound.GetOnError(),
		}
	}
	response, err := c.monitor.register(ctx, req, nil)
	if err == nil && response.GetUrn() != string(c.urn) {
		return fmt.Errorf("the engine named the chart %s, where %s was expected", response.GetUrn(), c.urn)
	}
	return err
}

// install goes through a release's phases in order.
func (c *construction) install(ctx context.Context) error {
	if err := c.registerHomeAndRelease(ctx); err != nil {
		return err
	}
	pre, post, test := c.events()
	if !c.opened.Load() {
		pre, post, test = "", "", ""
	}
	if err := c.runStages(ctx, plan.CRDStage); err != nil {
		return err
	}
	if err := c.runHooks(ctx, pre); err != nil {
		return err
	}
	// As with a plain `helm install`, post hooks do not wait for readiness: some charts' pods wait for them.
	var whenApplied func(context.Context) error
	if early := post; post != "" && !c.in.Hooks.AfterReady {
		post, whenApplied = "", func(ctx context.Context) error {
			c.postHooksRun.Store(true)
			defer c.postHooksRun.Store(false)
			return c.runHooks(ctx, early)
		}
	}
	if err := c.rollout.Run(ctx, plan.MainStage, whenApplied); err != nil {
		return err
	}
	c.addSteps(c.rollout.CriticalPath(plan.MainStage)...)
	for _, event := range []helmrelease.HookEvent{post, test} {
		if err := c.runHooks(ctx, event); err != nil {
			return err
		}
	}
	return errors.Join(c.freeLeavingClaims(ctx), c.registerHeld(ctx))
}

// registerHomeAndRelease puts the chart's own Namespace before the Release, whose record it holds. But under a
// new URN the Release goes first: if it refuses the rename, the Namespace must not have gained a second owner.
func (c *construction) registerHomeAndRelease(ctx context.Context) error {
	renamed := c.book != nil && c.book.Owner != string(c.urn)
	home := ""
	if !renamed {
		if err := c.runStages(ctx, plan.HomeStage); err != nil {
			return err
		}
		if first := c.plan.Nodes; len(first) > 0 && first[0].Stage == plan.HomeStage {
			home = c.children[first[0]].urn
		}
	}
	if err := c.registerRelease(ctx, home); err != nil {
		return err
	}
	// The record is current but the state has lost the release, so its children may be missing there too.
	if c.releaseCreated.Load() && !c.revision.opens {
		if err := c.survey(ctx); err != nil {
			return err
		}
	}
	if renamed {
		return c.runStages(ctx, plan.HomeStage)
	}
	return nil
}

func (c *construction) runStages(ctx context.Context, stages ...plan.Stage) error {
	for _, stage := range stages {
		if err := c.rollout.Run(ctx, stage, nil); err != nil {
			return err
		}
		c.addSteps(c.rollout.CriticalPath(stage)...)
	}
	return nil
}

// runHooks runs an event, unless it is "" or a child has been left out of the update.
func (c *construction) runHooks(ctx context.Context, event helmrelease.HookEvent) error {
	if event == "" || len(c.behind()) > 0 {
		return nil
	}
	start := time.Now()
	err := c.hookRunner().Run(ctx, event)
	c.addSteps(rollout.Step{What: fmt.Sprintf("%s hooks", event), Start: start, End: time.Now()})
	return err
}

func (c *construction) hookRunner() *hooks.Runner {
	return &hooks.Runner{
		Client: c.client, Owner: c.owner, Hooks: c.hooks, Settings: c.in.Hooks, Timeout: seconds(c.in.TimeoutSeconds),
		Waiter:   &await.Waiter{Client: c.client, Watches: c.watches, Stuck: seconds(c.in.StuckSeconds), Warn: c.log.Warn},
		Ordinary: object.Index(c.result.Objects), Edit: c.store.EditJournal(c.round()), Log: c.log,
	}
}

// behind lists the objects that have been registered but do not carry this render.
func (c *construction) behind() []object.ID {
	var ids []object.ID
	for _, node := range c.plan.Objects() {
		if c.children[node].behind {
			ids = append(ids, node.ID)
		}
	}
	return ids
}
