package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/text"
)

// preview is the mode that registers all that an update would, and writes nothing.
type preview struct {
	*children
	inert
}

func (p *preview) Deploy(ctx context.Context) (map[string]any, error) {
	p.announce()
	run := p.newRollout(p, noWait{})
	if err := p.registerOpening(ctx, run); err != nil {
		return nil, err
	}
	for _, stage := range []plan.Stage{plan.CRDStage, plan.MainStage} {
		if err := run.Run(ctx, stage, nil); err != nil {
			return nil, err
		}
	}
	if err := p.registerUninstall(ctx); err != nil {
		return nil, err
	}
	outputs := p.plannedOutputs()
	// The up renders afresh, and the notes may hold a generated value.
	if !p.Decision.New {
		outputs["notes"] = p.notes()
	}
	if p.Decision.Opens() {
		return outputs, nil
	}
	return outputs, p.addLiveOutputs(outputs)
}

func (p *preview) Apply(ctx context.Context, node *plan.Node) error {
	return p.applyBy(ctx, node, func(ctx context.Context, node *plan.Node) error {
		_, _, err := p.registerCRD(ctx, node)
		return err
	}, p.applyObject)
}

// applyObject makes up for what an update does to the object before the provider's turn, since the provider tries
// its write against the cluster as it is.
func (p *preview) applyObject(ctx context.Context, node *plan.Node) error {
	checked := p.Checked.Child(node)
	child, sent := p.objectChild(node, checked.Found), node.Object
	untriable := restoredFirst(checked) || checked.Discard != "" || len(checked.Displaces)+len(checked.Fixed) > 0 || checked.Claim != nil && checked.Claim.Defaults != nil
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

func (p *preview) WriteRelease(_ context.Context, step part.Step) error { return p.checkRename(step) }

func (p *preview) WriteCRD(ctx context.Context, step part.Step) error {
	_, _, err := p.inspectCRD(ctx, step)
	return err
}

// announce tells what the diffs do not: the hooks, and the order in which workloads roll.
func (p *preview) announce() {
	if adopted := p.Seen.Helms; adopted != nil {
		p.Log.Info(fmt.Sprintf("takes over Helm's release %s at revision %d; the objects shown as created exist, and are kept", p.Seen.Release, adopted.Version))
	}
	for _, event := range p.Decision.Events() {
		var batches []string
		for _, batch := range hooks.Schedule(p.Loaded.Hooks, event, p.In.Hooks) {
			if batches = append(batches, text.All(batch)); len(batch) > 1 {
				batches[len(batches)-1] += " (in parallel)"
			}
		}
		p.Log.Info(fmt.Sprintf("%s hooks to run: %s", event, strings.Join(batches, "; then ")))
	}
	rolling := slices.DeleteFunc(p.Checked.Plan.Objects(), func(node *plan.Node) bool {
		return !p.stale(node) && !p.revertsPods(node) || p.Checked.Child(node).Before.Annotation(object.SpecHash) == ""
	})
	if len(rolling) == 0 {
		return
	}
	claims := p.claims()
	slices.SortStableFunc(rolling, func(a, b *plan.Node) int { return cmp.Or(a.Wave-b.Wave, int(claims[a]-claims[b])) })
	width := "with no limit"
	if limit := p.In.Rollout.MaxParallel; limit != nil {
		width = fmt.Sprintf("%d at a time", *limit)
	} else if p.Chart.Serial() {
		width = "1 at a time"
	}
	p.Log.Info(fmt.Sprintf("%s to roll, %s: %s", text.Count(len(rolling), "workload"), width, text.All(rolling)))
}

// revertsPods reports whether an edit to a workload's pod template is about to be undone.
func (p *preview) revertsPods(node *plan.Node) bool {
	return p.Checked.Child(node).Rewrite && slices.ContainsFunc(p.Live.Inspections[node.ID].Edits, func(edit drift.Edit) bool {
		return drift.Path{"spec", "template"}.Contains(edit.Path)
	})
}
