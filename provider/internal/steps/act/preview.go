package act

import (
	"cmp"
	"context"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
)

// preview registers all that an update would, and writes nothing.
type preview struct{ *attempt }

func (p *preview) Deploy(ctx context.Context) (map[string]any, error) {
	if err := p.registerReview(ctx); err != nil {
		return nil, err
	}
	x := newExecutor(p.Work, p.attempt, p.Backend.Write)
	if err := p.registerOpening(ctx, x); err != nil {
		return nil, err
	}
	for _, stage := range []plan.Stage{plan.CRDStage, plan.MainStage} {
		if err := x.rollout.Run(ctx, stage, nil); err != nil {
			return nil, err
		}
	}
	inv := p.Live.Inventory
	if p.isOpen() || p.Decision.Guesses() {
		inv = x.inventory()
		p.Checked.Operations.Finish(inv)
	}
	if _, err := p.Backend.Record(ctx, inv); err != nil {
		return nil, err
	}
	outputs, err := p.registerClosing(ctx, x)
	if err != nil {
		return nil, err
	}
	// The up renders afresh, and the notes may hold a generated value.
	if !p.Decision.New {
		outputs["notes"] = Notes(p.Facts)
	}
	if !p.Decision.Opens() {
		outputs["allCurrent"] = x.allCurrent()
	}
	if !p.Decision.Guesses() {
		outputs["addresses"] = p.unchangedAddresses()
	}
	if outputs["fields"], err = p.unchangedFields(ctx); err != nil {
		return nil, err
	}
	return outputs, nil
}

// WriteRelease leaves its refusal to registerRelease. A step that failed would end the other charts' previews.
func (p *preview) WriteRelease(_ context.Context, step part.Step) error {
	p.opened.Store(p.Decision.Opens())
	if err := p.admit(step); err != nil {
		p.refusal.Store(&err)
	}
	return nil
}

func (p *preview) IsIncluded() bool                              { return p.refusal.Load() != nil }
func (*preview) WriteUninstall(context.Context, part.Step) error { return nil }
func (*preview) Prune(context.Context) error                     { return nil }

// unchangedAddresses has the address of each Service, Ingress and Gateway that keeps it. The others are unknown.
func (p *preview) unchangedAddresses() map[string]any {
	addresses := map[string]any{}
	for _, op := range p.Checked.Operations.Wanted {
		if !op.HasAddress() || op.Wanted.Body.Str("spec", "clusterIP") == "None" {
			continue
		}
		address := ""
		if watch, err := p.Cluster.Watches.Of(op.Wanted.Body.GVK(), op.Namespace); err == nil && !p.Checked.DryRun.Of(op).Readdressed {
			address = readiness.Address(watch.Get(op.Name))
		}
		// One that has none gets none, unless the update waits for it.
		if rec := p.Observed.Record; address != "" || op.Writes() || rec == nil || !rec.Finished {
			addresses[addressKey(op)] = engine.ConcealValue(cmp.Or(address, object.Unknown), secretsIn(p.Secrets, p.Loaded.Result, op.ID))
		}
	}
	return addresses
}
