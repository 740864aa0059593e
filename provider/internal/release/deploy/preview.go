package deploy

import (
	"cmp"
	"context"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
)

// preview is the mode that registers all that an update would, and writes nothing.
type preview struct {
	*children
	inert
}

func (p *preview) Deploy(ctx context.Context) (map[string]any, error) {
	run := p.newRollout(p, noWait{})
	if err := p.registerOpening(ctx, run); err != nil {
		return nil, err
	}
	for _, stage := range []plan.Stage{plan.CRDStage, plan.MainStage} {
		if err := run.Run(ctx, stage, nil); err != nil {
			return nil, err
		}
	}
	if p.In.Compact || p.isGuarded() {
		if _, err := p.registerMembers(ctx, p.gather(true)); err != nil {
			return nil, err
		}
	}
	if err := p.registerClosing(ctx); err != nil {
		return nil, err
	}
	outputs := p.plannedOutputs()
	// The up renders afresh, and the notes may hold a generated value.
	if !p.Decision.New {
		outputs["notes"] = p.notes()
	}
	if !p.Decision.Opens() {
		outputs["allCurrent"] = p.allCurrent()
	}
	if !p.Loaded.Wanted.Guessed {
		outputs["addresses"] = p.keptAddresses()
	}
	return outputs, nil
}

func (p *preview) Apply(ctx context.Context, node *plan.Node) error {
	return p.applyBy(ctx, node, func(ctx context.Context, node *plan.Node) error {
		hash, token, err := p.registerCRD(ctx, node)
		child, old := p.Checked.Child(node), p.Observed.Stack.CRD(node.ID)
		// The engine makes a step only for a Crd that is new or has changed.
		if stepless := child.Direct || old != nil && old.Inputs().Str("hash") == hash; err == nil && stepless && child.Writes {
			return p.WriteCRD(ctx, p.crdStep(node, token))
		}
		return err
	}, p.applyObject)
}

// applyObject makes up for what an update does to the object before the provider's turn, since the provider tries
// its write against the cluster as it is.
func (p *preview) applyObject(ctx context.Context, node *plan.Node) error {
	checked := p.Checked.Child(node)
	if checked.Direct {
		p.enlistObject(node)
		return nil
	}
	child, sent := p.objectChild(node, checked.Found), node.Object
	child.HideDiffs = p.folded(node)
	untriable := p.Rehearsal.Of(node).Deferred || checked.RestoredFirst() || checked.Discard != "" || len(checked.Displaces)+len(checked.Immutable) > 0 || checked.Claim != nil && checked.Claim.Defaults != nil
	if checked.TakeOver || checked.Claim != nil || untriable {
		sent = node.Draft()
	}
	switch {
	case untriable:
		// The provider does not try a write that holds an unknown. Nor does it then turn stringData into data.
		sent.Body = drift.Stored(sent.Body)
		sent.Body.Annotate(object.Rewrite, object.Unknown)
	case checked.TakeOver && checked.Manager != "" && checked.Claim == nil:
		delete(sent.Body.Map("metadata", "annotations"), object.FieldManager)
	case (child.Import != "" || child.Old != nil) && (checked.Claim != nil || checked.TakeOver && !p.Decision.Quiet):
		sent.Body.Annotate("pulumi.com/patchForce", "true")
	}
	_, err := p.registerObject(ctx, node, child, sent)
	return err
}

func (p *preview) WriteRelease(_ context.Context, step part.Step) error { return p.admit(step) }

func (p *preview) WriteCRD(ctx context.Context, step part.Step) error {
	_, _, err := p.inspectCRD(ctx, step)
	return err
}

// folded picks the annotations of ours that a diff folds away, so that at most two lines of it are about them.
func (p *preview) folded(node *plan.Node) []string {
	checked := p.Checked.Child(node)
	switch {
	case checked.Old == nil || !checked.Writes:
		return nil
	case node.Body.PodTemplate() != nil && !p.Rehearsal.Of(node).Annotated:
		return []string{"metadata.annotations"}
	}
	return []string{`metadata.annotations["` + object.WaitFor + `"]`}
}

// keptAddresses has the address of each Service and Ingress that keeps it. The others are unknown.
func (p *preview) keptAddresses() map[string]any {
	addresses := map[string]any{}
	for _, node := range p.Checked.Plan.Objects() {
		if !node.Is(object.Service, object.Ingress) || node.Body.Str("spec", "clusterIP") == "None" {
			continue
		}
		address := ""
		if watch, err := p.Observed.Watches.Of(node.Body.GVK(), node.Namespace); err == nil && !p.Rehearsal.Of(node).Readdressed {
			address = readiness.Address(watch.Get(node.Name))
		}
		// One that has none gets none, unless the update waits for it.
		if child := p.Checked.Child(node); address != "" || child.Writes || p.Observed.Record == nil || !p.Observed.Record.Finished {
			addresses[addressKey(node)] = engine.ConcealValue(cmp.Or(address, object.Unknown), p.Secrets)
		}
	}
	return addresses
}
