package children

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/backend"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check"
)

// Review implements backend.Backend.
func (b *Base) Review(ctx context.Context, r check.Facts, checked *check.Result) (backend.Findings, error) {
	b.facts, b.Checked, b.children = r, checked, make([]*child, len(checked.Plan.Nodes))
	b.applier = apply.New(r.Cluster.Client)
	for _, node := range checked.Plan.Nodes {
		if b.HasResource(node) {
			b.children[node.Position] = b.newChild(node, checked.Operations.Of(node))
		}
	}
	findings := backend.Findings{Warnings: b.moveWarnings()}
	for _, c := range b.objects() {
		if c.old == nil && c.op.InPlace() && !b.Stack.Has(c.op.ID) {
			findings.Untracked = append(findings.Untracked, c.op.ID)
		}
		if c.op.Is(object.CRD) && c.isObject() {
			findings.CRDChildren = append(findings.CRDChildren, c.op.Name)
		}
		if c.changesData && c.op.Action != operation.Recreate && b.Registrar.Kube.ReplacesData(c.op.ID) {
			findings.Notes = append(findings.Notes, fmt.Sprintf("%s is replaced, since the Kubernetes provider is set not to change its data in place", c.op.ID))
		}
		findings.Lags = findings.Lags || c.lags
	}
	b.held = b.findHeld()
	r.OtherCharts.Keep(b.keptResources())
	findings.Lags = findings.Lags || slices.ContainsFunc(b.held, func(e *engine.Entry) bool { return !e.Held })
	if r.Decision.Guesses() {
		findings.Warnings = append(findings.Warnings, b.guessWarnings()...)
	}
	var otherOwners, helmReleases error
	findings.Sharers, otherOwners = b.checkOtherOwners(ctx)
	findings.Predecessor, helmReleases = b.findPredecessor(ctx)
	providers := b.chooseProviders(r)
	findings.Notes = append(findings.Notes, b.upsertProviderNote()...)
	return findings, errors.Join(b.checkAddress(), otherOwners, helmReleases, providers)
}

// upsertProviderNote says why the stack gains that provider.
func (b *Base) upsertProviderNote() []string {
	name, objects := b.Registrar.Kube.UpsertProviderName(), b.objects()
	first := slices.IndexFunc(objects, func(c *child) bool { return c.upserts })
	if first < 0 || slices.Contains(b.Stack.Providers, name) {
		return nil
	}
	need := "write %s although that may exist already"
	if c := objects[first]; c.changesData || b.Registrar.Chart.ContentFromOthers && c.op.Is(object.ConfigMap, object.Secret) {
		need = "change %s without deleting it first"
	}
	return []string{fmt.Sprintf("the stack gains a second Kubernetes provider, %q, for the same cluster: it is set to "+need, name, objects[first].op.ID)}
}

// objects lists the children that stand for an object.
func (b *Base) objects() []*child {
	return slices.DeleteFunc(slices.Clone(b.children), func(c *child) bool { return c == nil || c.op == nil })
}

// chooseProviders sends through the upsert provider the children that need it. Once the stack has one, it stays, since
// its going would be a change; and then all ConfigMaps and Secrets use it, in case a refresh changes their data.
func (b *Base) chooseProviders(r check.Facts) error {
	kube := b.Registrar.Kube
	exists := slices.Contains(b.Stack.Providers, kube.UpsertProviderName())
	b.upserts = exists && len(b.objects())+len(b.held) > 0
	needed, refusal := kube.Upserts()
	// A preview that lacks an input cannot tell which data will change, and a saved plan binds each child's provider.
	mayChangeData := b.Registrar.Chart.ContentFromOthers && (r.Decision.New || r.Decision.Guesses())
	var upserted []object.ID
	for _, c := range b.objects() {
		if !c.isObject() {
			continue
		}
		// The create of a replacement meets the old object if the engine may not delete that.
		retainedAndReplaced := c.changesData && kube.ReplacesData(c.op.ID) && !b.EngineDeletes(c.op) && c.op.InPlace()
		if c.old == nil && c.op.InPlace() && !b.imports(c) || retainedAndReplaced || c.madeAhead {
			upserted, c.upserts = append(upserted, c.op.ID), needed
		}
		if b.mayMeetItsObject(c) {
			c.upserts = needed
		}
		if c.op.Is(object.ConfigMap, object.Secret) && kube.NeedsUpsertProviderFor(c.op.ID) && (c.changesData || exists || mayChangeData) {
			c.upserts = true
		}
		b.upserts = b.upserts || c.upserts
	}
	if refusal != nil && len(upserted) > 0 {
		return fmt.Errorf("this update must take over %s, but %w", text.List(upserted), refusal)
	}
	return nil
}

// mayMeetItsObject reports whether the engine may create a child whose object exists by then, for a reason that a run
// cannot see beforehand. From 4.29 on, the Kubernetes provider fails on that.
func (b *Base) mayMeetItsObject(c *child) bool {
	// Under --replace, the engine does not delete the object of a retained child. One that holds data it may not replace.
	retained := c.op.Wanted.Retain && !c.op.MayHoldData()
	// Under --refresh, the engine has dropped from the state the child whose object chartwave makes.
	return c.op.IsAutomatic() || retained || c.madeInStep
}
