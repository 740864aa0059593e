package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
)

// This file registers the chart's parts, and holds what their steps do alike in an update and in a preview.

func (c *children) registerPart(ctx context.Context, child engine.Child, state part.State, extra map[string]any) (done engine.Registered, err error) {
	state.Name, state.Namespace = c.Observed.Release.Name, c.Observed.Release.Namespace
	if c.Loaded != nil {
		state.Name, state.Namespace = c.Loaded.Release.Name, c.Loaded.Release.Namespace
	}
	state.Owner, state.Connection = c.Chart.URN, c.Observed.Kube.Connection()
	if child.Inputs, err = state.Inputs(extra); err != nil {
		return done, err
	}
	return c.Engine.RegisterChild(ctx, child)
}

// registerOpening registers what precedes the rollout: the chart's own Namespace, which holds the record; the
// Release; and the held children, for which another chart may be waiting. Under a new URN the Release goes first: if
// it refuses the rename, the Namespace must not have gained a second owner. So it does when the dry runs have failed. After a rollback it is there already.
func (c *children) registerOpening(ctx context.Context, run *rollout.Rollout) error {
	releaseFirst := c.release != "" || c.Rehearsal.Refusal != nil || c.Observed.Record != nil && c.Observed.Record.Owner != string(c.Chart.URN)
	var home engine.URN
	if !releaseFirst {
		if err := run.Run(ctx, plan.HomeStage, nil); err != nil {
			return err
		}
		if nodes := c.Checked.Plan.Nodes; len(nodes) > 0 && nodes[0].Stage == plan.HomeStage {
			home = c.at(nodes[0]).urn
		}
	}
	if c.release == "" {
		if err := c.registerRelease(ctx, home); err != nil {
			return err
		}
	}
	if releaseFirst {
		if err := run.Run(ctx, plan.HomeStage, nil); err != nil {
			return err
		}
	}
	return c.registerHeld(ctx, c.Checked.Held)
}

func (c *children) registerRelease(ctx context.Context, home engine.URN) error {
	metadata := c.Loaded.Chart.Helm.Metadata
	extra := map[string]any{
		"chart": metadata.Name + "-" + metadata.Version, "revision": c.Decision.Revision, "attempt": c.Decision.Attempt,
		"resourcePrefix": c.In.Prefix(c.Chart.Name), "createNamespace": c.In.CreateNamespace, "salt": engine.Secret(c.Observed.Salt),
	}
	if c.Decision.Action == lifecycle.Guess {
		extra["revision"], extra["attempt"] = object.Unknown, object.Unknown
	}
	child := c.newChild(part.ReleaseType, c.Chart.Name, home)
	child.Old = c.Checked.Predecessor
	// A refused rename has left the new component in the state, and the engine no longer follows its alias.
	if last := c.Observed.Stack.Release; last != nil {
		child.Old = last.Entry
	}
	done, err := c.registerPart(ctx, child, part.State{Deletion: c.Deletion()}, extra)
	if err != nil {
		return fmt.Errorf("open release %s: %w", c.Loaded.Release, err)
	}
	c.release = done.URN
	return nil
}

// admit has the refusals that only the Release's step may make. One is a new URN that has no alias: the engine also
// follows the aliases of a chart's parents. The other is the dry runs', which must not stop a destroy, a refresh, a
// rollback, or an update that targets something else.
func (c *children) admit(step part.Step) error {
	rec := c.Observed.Record
	if rec != nil && rec.Owner != string(c.Chart.URN) && (step.Old == nil || step.Old.Release() != c.Loaded.Release) {
		return errors.New(lifecycle.OwnedBy(c.Loaded.Release, rec.Owner, string(c.Chart.URN)))
	}
	if c.Decision.Action == lifecycle.RollBack {
		return nil
	}
	return c.Rehearsal.Refusal
}

// registerClosing registers what follows the rollout.
func (c *children) registerClosing(ctx context.Context) error {
	if err := c.registerUninstall(ctx); err != nil {
		return err
	}
	return c.registerDeleteHooks(ctx)
}

// registerDeleteHooks puts the delete hooks in a resource's name. A preview of a destroy calls no provider, and shows
// nothing else. A stack that lacks the resource gets it with its next change.
func (c *children) registerDeleteHooks(ctx context.Context) error {
	var events []string
	for _, event := range []helmrelease.HookEvent{helmrelease.HookPreDelete, helmrelease.HookPostDelete} {
		if batches := hooks.Schedule(c.Loaded.Hooks, event, c.In.Hooks); len(batches) > 0 {
			events = append(events, fmt.Sprintf("%s %s", event, hooks.Describe(batches)))
		}
	}
	old := c.Observed.Stack.DeleteHooks
	if len(events) == 0 || c.Chart.Retain || c.Loaded.Wanted.Guessed || old == nil && !c.Decision.Opens() {
		return nil
	}
	child := c.newChild(part.DeleteHooksType, c.Chart.Name+part.DeleteHooksInfix+text.Line(c.Log.Clean(strings.Join(events, "; "))))
	child.Old, child.Inputs = old, map[string]any{"metadata": part.Metadata("")}
	_, err := c.Engine.RegisterChild(ctx, child)
	return err
}

// registerUninstall depends on the chart, not on each child: the engine expands that for the order of deletion,
// but not for --target.
func (c *children) registerUninstall(ctx context.Context) error {
	_, err := c.registerPart(ctx, c.newChild(part.UninstallType, c.Chart.Name, c.Chart.URN, c.release), part.State{Deletion: c.Deletion()}, nil)
	return err
}

// registerCRD registers a CRD's name, versions and hash, and returns the last with the part's token. Its body, which
// would swell the state several times over, reaches the part's step inside this process.
func (c *children) registerCRD(ctx context.Context, node *plan.Node) (hash, token string, err error) {
	versions := []any{}
	for _, version := range object.Define(node.Body).Versions {
		versions = append(versions, version)
	}
	child, hash := c.nodeChild(node), stamp.Hash(node.Body, "")
	checked, inputs := c.Checked.Child(node), map[string]any{"versions": versions, "hash": hash}
	if checked.Direct {
		return hash, c.placeCRD(node, inputs), nil
	}
	if child.IgnoreChanges = nil; checked.HandsOver {
		inputs[engine.HandedOverInput] = true
	}
	done, err := c.registerPart(ctx, child, part.State{CRD: node.Name}, inputs)
	p := c.at(node)
	p.urn, p.written, p.behind = done.URN, node.Body, done.Skipped || done.Outputs.At("hash").Str() != hash
	if token = done.Outputs.At(part.TokenOutput).Str(); checked.HandsOver && err == nil {
		c.enlistCRD(node, inputs, token)
	}
	return hash, token, err
}

// crdStep stands in for a Crd's step where the engine makes none.
func (c *children) crdStep(node *plan.Node, token string) part.Step {
	step := part.Step{State: part.State{CRD: node.Name, Token: token}, Log: c.Log.At(cmp.Or(c.at(node).urn, c.Chart.URN))}
	if c.Observed.Stack.HasCRD(node.ID) {
		step.Old = &step.State
	}
	return step
}

func (c *children) shipper() crd.Shipper {
	return crd.Shipper{Client: c.Observed.Client, Owner: c.Loaded.Release}
}

// inspectCRD tells what a Crd's step is about to do. It returns the CRD's node, or nil if it is not to be written,
// and the CRD as it is.
func (c *children) inspectCRD(ctx context.Context, step part.Step) (*plan.Node, object.Fields, error) {
	nodes := c.Checked.Plan.Nodes
	i := slices.IndexFunc(nodes, func(node *plan.Node) bool { return node.ID == object.Named(object.CRD, "", step.CRD) })
	if i < 0 || c.Observed.Store == nil {
		return nil, nil, nil
	}
	live, err := c.Observed.Client.Get(ctx, nodes[i].ID, "")
	if err != nil || live == nil {
		return nodes[i], nil, err
	}
	if owner, lives := c.shipper().OtherRelease(ctx, live); lives {
		step.Log.Warn(fmt.Sprintf("%s belongs to Helm's release %s, and is used as it is", nodes[i].ID, owner))
		return nil, nil, nil
	}
	step.Log.Info(crd.Describe(nodes[i].Object, live, step.Old == nil))
	return nodes[i], live, nil
}
