package deploy

import (
	"context"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/check"
)

// asItIs is the mode of a preview that cannot render yet, and of a run that may pass over a cluster it cannot reach.
type asItIs struct {
	*children
	inert
}

// AsItIs is the mode that leaves the last release unchanged. It needs no result of Load, Decide or Check.
func AsItIs(r Request) Mode { return asItIs{children: &children{Request: r}} }

// Deploy keeps the parts first and last, for the sake of a destroy. The order among the objects is not known.
func (a asItIs) Deploy(ctx context.Context) (map[string]any, error) {
	all := check.HoldAll(a.Observed, a.Chart, a.In)
	for _, held := range all {
		if held.Type() == part.ReleaseType {
			done, err := a.Engine.RegisterChild(ctx, a.heldChild(held))
			if a.release = done.URN; err != nil {
				return nil, err
			}
		}
	}
	isEnd := func(held check.Held) bool {
		return held.Type() == part.ReleaseType || held.Type() == part.UninstallType || held.Type() == part.ObjectsType
	}
	if err := a.registerHeld(ctx, slices.DeleteFunc(slices.Clone(all), isEnd)); err != nil {
		return nil, err
	}
	if a.Observed.Stack.Holder != nil {
		if err := a.holdMembers(ctx); err != nil {
			return nil, err
		}
	}
	for _, held := range all {
		if held.Type() != part.UninstallType {
			continue
		}
		child := a.heldChild(held, a.Chart.URN, a.release)
		if a.Observed.Skipped {
			child.Inputs["skipped"] = true
		}
		if _, err := a.Engine.RegisterChild(ctx, child); err != nil {
			return nil, err
		}
	}
	if last := a.Observed.Stack.Chart; a.Observed.Skipped && last != nil {
		return last.Unchanged(), nil
	}
	return a.unknownOutputs(a.Observed.Release), nil
}
