package children

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/state"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// This file registers children without carrying out their operations.

// RegisterUnchanged registers the last release as the state has it, for a run that cannot render or cannot reach its
// cluster. It keeps the parts first and last, for the sake of a destroy. The order among the objects is not known.
func (b *Base) RegisterUnchanged(ctx context.Context) error {
	r, stack := b.Registrar, b.Stack
	if slices.Contains(stack.Providers, r.Kube.UpsertProviderName()) {
		if _, err := b.Engine.RegisterUpsertProvider(ctx, r.Kube); err != nil {
			return err
		}
	}
	var after engine.URN
	for _, p := range []*state.Part{stack.Release, stack.Prune} {
		if p != nil {
			done, err := r.RegisterChild(ctx, r.Unchanged(p.Entry, after))
			after = done.URN
			if err != nil {
				return err
			}
		}
	}
	entries := slices.Concat(slices.Collect(maps.Values(stack.Objects)), slices.Collect(maps.Values(stack.CRDs)), stack.Labels, stack.HookCopies)
	if stack.Review != nil {
		entries = append(entries, stack.Review.Entry)
	}
	if stack.Holder != nil {
		members := []engine.Member{}
		for _, id := range object.SortedIDs(stack.Members) {
			members = append(members, stack.Members[id].Member())
		}
		r.Members.Store(&members)
		entries = append(entries, stack.Holder.Entry)
	}
	unchanged := b.unchangedPolicyCopies(after)
	for _, e := range entries {
		unchanged = append(unchanged, r.Unchanged(e, after))
	}
	if err := r.RegisterAll(ctx, unchanged); err != nil || stack.Uninstall == nil {
		return err
	}
	_, err := r.RegisterChild(ctx, r.Unchanged(stack.Uninstall.Entry, r.Chart.URN, after))
	return err
}

// RegisterRest implements backend.Backend. The state does not tell their old order, so each follows all that lie less deep.
func (b *Base) RegisterRest(ctx context.Context, inv inventory.Inventory) (urns []engine.URN, err error) {
	rest, after := maps.Clone(b.Stack.Objects), []engine.URN{b.After}
	for _, c := range b.objects() {
		if c.sent && c.urn == "" && c.old != nil {
			return nil, fmt.Errorf("the step of %s has not succeeded", c.op.ID)
		} else if c.sent {
			delete(rest, c.op.ID)
			after = append(after, c.urn)
		}
	}
	for _, e := range slices.SortedStableFunc(slices.Values(inv.Sorted()), func(a, b *inventory.Entry) int { return a.Depth - b.Depth }) {
		old := rest[e.ID]
		// A refresh may have dropped an object that is gone, and the engine would create it.
		op := b.Checked.Operations.Find(e.ID)
		if old == nil || slices.Contains(b.held, old) || old.Held || op != nil && op.Live == nil {
			continue
		} else if b.providerShifts() {
			return nil, errors.New("the Kubernetes provider has changed")
		}
		child := b.Registrar.Unchanged(old, after...)
		child.Retain = child.Retain || e.EngineDeletes == inventory.No
		done, err := b.Registrar.RegisterChild(ctx, child)
		if err != nil {
			return nil, err
		}
		urns, after = append(urns, done.URN), []engine.URN{done.URN}
	}
	return urns, nil
}

// RegisterFiles registers a plan's objects as they are, for a provider with renderYamlToDirectory. If the plan is a
// guess, the old children that it lacks stay. It returns references to the objects' resources.
func (b *Base) RegisterFiles(ctx context.Context, planned *plan.Plan, guessed bool) (references []any, err error) {
	b.children = make([]*child, len(planned.Nodes))
	old := maps.Clone(b.Stack.Objects)
	for _, node := range planned.Nodes {
		if node.External {
			continue
		}
		c := &child{node: node}
		c.resourceType, c.name = b.Name(node, false)
		registration := b.registration(c)
		if node.InChart() {
			registration.Inputs, registration.IgnoreChanges, registration.Retain = engine.ConcealValues(node.Object, b.Secrets), node.IgnoreChanges, node.Retain
			registration.Hidden = node.Hidden
		}
		done, err := b.Registrar.RegisterChild(ctx, registration)
		if err != nil {
			return nil, fmt.Errorf("apply %s: %w", node.ID, err)
		}
		c.urn, b.children[node.Position] = done.URN, c
		maps.DeleteFunc(old, func(id object.ID, e *engine.Entry) bool { return id == node.ID || e.URN == done.URN })
		if node.InChart() {
			references = append(references, engine.Reference(done.URN, done.ID))
		}
	}
	var unchanged []engine.Child
	for _, e := range old {
		if guessed {
			unchanged = append(unchanged, b.Registrar.Unchanged(e))
		}
	}
	return references, b.Registrar.RegisterAll(ctx, unchanged)
}
