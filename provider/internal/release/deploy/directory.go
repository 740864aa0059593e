package deploy

import (
	"context"

	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// directory is the mode of renderYamlToDirectory: no record, no parts, no hooks and no waits.
type directory struct {
	*children
	inert
}

func (d *directory) Deploy(ctx context.Context) (map[string]any, error) {
	run := d.newRollout(d, noWait{})
	for _, stage := range []plan.Stage{plan.HomeStage, plan.CRDStage, plan.MainStage} {
		if err := run.Run(ctx, stage, nil); err != nil {
			return nil, err
		}
	}
	outputs := d.plannedOutputs()
	if !d.Loaded.Wanted.Guessed {
		outputs["notes"], outputs["addresses"], outputs["allCurrent"] = d.notes(), map[string]any{}, d.allCurrent()
	}
	return outputs, d.registerHeld(ctx, d.Checked.Held)
}

func (d *directory) Apply(ctx context.Context, node *plan.Node) error {
	return d.applyBy(ctx, node, nil, func(ctx context.Context, node *plan.Node) error {
		_, err := d.registerObject(ctx, node, d.nodeChild(node), node.Object)
		return err
	})
}
