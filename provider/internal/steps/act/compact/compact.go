// Package compact is the backend in which chartwave writes a chart's objects itself, and one resource, Objects, stands
// for them in the stack's state. That resource's inputs show each object, for the engine to compare.
package compact

import (
	"context"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/backend"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/children"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check"
)

// Backend implements backend.Backend. It leaves to its base the few objects that stay children, and the old
// children of a chart that is turning compact.
type Backend struct{ *children.Base }

// New makes the backend.
func New(config children.Config) Backend {
	// The Namespace that holds the record must come before the Release, which opens the attempt.
	isChild := func(node *plan.Node) bool {
		return node.InChart() && node.Stage == plan.HomeStage || node.Is(object.CRD) && config.In.CRDsAsResources
	}
	return Backend{children.NewBase(config, isChild)}
}

// SharesCRD implements check.Backend.
func (b Backend) SharesCRD(object.ID, object.Fields) bool { return !b.In.CRDsAsResources }

// Stated implements check.Backend. A refresh reads no member.
func (b Backend) Stated(object.ID, object.Fields) object.Fields { return nil }

// Review implements backend.Backend.
func (b Backend) Review(ctx context.Context, r check.Facts, checked *check.Result) (backend.Findings, error) {
	findings, err := b.Base.Review(ctx, r, checked)
	if b.Holds() {
		findings.Notes = append(findings.Notes,
			"turning compact takes two updates: this one marks the objects' resources as retained, and the next drops them from the state. No object is deleted")
	}
	// The engine does not tell whether the stack has a policy pack.
	if b.Stack.Holder == nil {
		findings.Notes = append(findings.Notes, "a policy on kubernetes:* types sees a compact chart's objects only if its pack uses chartwave's `withCompactCharts`")
	}
	for _, op := range b.members() {
		old := b.Stack.Members[op.ID]
		if op.InPlace() && !b.Stack.Has(op.ID) {
			findings.Untracked = append(findings.Untracked, op.ID)
		}
		// The engine's summary leaves out a member that differs only in the paths of HideDiffs.
		if old != nil && op.Writes() && (engine.HiddenShapes(op.Wanted.Node.Object) != nil || old.HiddenShapes(b.HiddenEarlier(op.ID)) != nil) {
			findings.Notes = append(findings.Notes, op.String()+" is written, and has fields that are hidden from the diff")
		}
		findings.Lags = findings.Lags || old == nil || hashOf(old) != op.Wanted.Hash
	}
	return findings, err
}

// members lists the operations of the objects that are written from here.
func (b Backend) members() []*operation.Operation {
	return slices.DeleteFunc(slices.Clone(b.Checked.Operations.Wanted), func(op *operation.Operation) bool { return b.HasResource(op.Wanted.Node) })
}
