// Package check is the fourth step of a run. It orders the wanted objects, and gives each object its operation, with
// the API server's answer to a dry run taken in. It writes nothing.
package check

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/crosschart"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check/dryrun"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/load"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// Backend is what Check must know of how the objects reach the cluster.
type Backend interface {
	// Transform gives a node's object as the program's transforms leave it.
	Transform(context.Context, *plan.Node) (Transformed, error)
	TransformHook(context.Context, *object.Object) (Transformed, error)
	// AddedSecrets lists the secrets that the transforms have put in so far.
	AddedSecrets() []string
	// SharesCRD reports whether a CRD is kept out of the stack's state, as one that other releases may ship too.
	SharesCRD(id object.ID, live object.Fields) bool
	// Stated is an object as Pulumi's engine has it, or nil.
	Stated(id object.ID, live object.Fields) object.Fields
}

// Transformed is what transforms make of an object. Its zero value says that none can reach it.
type Transformed struct {
	Body            object.Fields
	IgnoreChanges   []string
	Retain, Protect bool
	// Changed says that Body is not what they were given, and Unknown that they need a value that a preview lacks.
	Changed, Unknown bool
}

// Facts is the results of the earlier steps.
type Facts struct {
	Chart    engine.Declaration
	In       *inputs.Chart
	Secrets  *secrecy.Set
	Cluster  *observe.Cluster
	Observed *observe.Observed
	Loaded   *load.Loaded
	Live     *observe.Live
	Decision decide.Decision
	Backend  Backend
	// OtherCharts are those of the same run.
	OtherCharts *crosschart.Chart
}

// Result is all that Act needs besides the decision.
type Result struct {
	Plan       *plan.Plan
	Operations operation.List
	DryRun     dryrun.Result
	// Drift is the refusal of `drift: "fail"`, or nil.
	Drift error
	// Secrets are the chart's and the transforms'.
	Secrets  *secrecy.Set
	Warnings []string
}

// ReleaseRefusal is what the Release's step raises, so that it stops no destroy, refresh or update of something else.
func (c *Result) ReleaseRefusal() error { return errors.Join(c.Drift, c.DryRun.Refusal) }

// Awaiting lists the objects that wait for an external one and are to be written. Nothing else need wait for it again.
func (c *Result) Awaiting(external *plan.Node) []*plan.Node {
	return slices.DeleteFunc(c.Plan.Objects(), func(node *plan.Node) bool {
		return !c.Operations.Of(node).Writes() || !slices.ContainsFunc(node.Needs, func(edge plan.Edge) bool { return edge.On == external })
	})
}

// Changes sums the operations up for the decision.
func (c *Result) Changes() decide.Changes {
	where := c.Operations.Where
	return decide.Changes{
		Missing:  where(func(op *operation.Operation) bool { return op.Missing }),
		Edited:   where(func(op *operation.Operation) bool { return len(op.UndoneEdits()) > 0 }),
		Unpruned: where(func(op *operation.Operation) bool { return op.Wanted == nil && op.Action != operation.Keep }),
		Other:    where((*operation.Operation).ChangesInventory) != nil,
		Refused:  c.Drift != nil,
	}
}

// Update gives the operations that lead to the program's render, which Plan has ordered.
func Update(ctx context.Context, r Facts, planned *Result) (*Result, error) {
	wanted, err := r.declare(ctx, planned.Plan)
	if err != nil {
		return nil, err
	}
	policy, checked := r.policy(), &Result{Plan: planned.Plan, Secrets: &secrecy.Set{}}
	checked.Secrets.AddStrings(append(r.Secrets.Strings(), r.Backend.AddedSecrets()...)...)
	checked.Secrets.Traces().AddStrings(r.Secrets.Traces().Strings()...)
	warnings := r.operate(ctx, checked, wanted, policy)
	checked.Warnings = slices.Concat(planned.Warnings, warnings)
	r.reserveNewObjects(checked.Operations)
	checked.Drift = r.refuseDrift(checked.Operations)
	if checked.Operations.Refusal() == nil {
		checked.DryRun = r.dryRun(ctx, checked, policy, r.DueHooks())
	}
	return checked, nil
}

// reserveNewObjects refuses those that another chart of the run is about to create too. Of one that exists, the cluster knows the owner.
func (r Facts) reserveNewObjects(ops operation.List) {
	if r.Decision.Guesses() {
		return
	}
	created := ops.Where(func(op *operation.Operation) bool { return op.Action == operation.Create && !op.Is(object.CRD) })
	for id, other := range r.OtherCharts.Reserve(r.Loaded.Release, created) {
		ops.Find(id).Refusef("%s belongs to release %s, not to %s; rename it, or exclude it with a rule", id, other, r.Loaded.Release)
	}
}

// Rollback gives the operations that lead back to a snapshot. It orders the old objects by the program's present rules.
func Rollback(ctx context.Context, r Facts, snapshot *record.Snapshot) (*Result, error) {
	policy := r.policy()
	policy.Enforces, policy.UndoesEdits, policy.Restores, policy.RollsBack, policy.HasRecord = true, false, true, true, true
	planned, wanted, err := r.declareSnapshot(snapshot)
	if err := cmp.Or(err, r.Live.Unlisted); err != nil {
		return nil, err
	}
	checked := &Result{Plan: planned}
	checked.Warnings = r.operate(ctx, checked, wanted, policy)
	checked.DryRun = r.dryRun(ctx, checked, policy, nil)
	return checked, nil
}

func (r Facts) policy() operation.Policy {
	wanted, rec := r.Loaded.Wanted, r.Observed.Record
	return operation.Policy{
		Release: r.Loaded.Release, Enforces: r.Decision.Enforces(), UndoesEdits: r.Decision.Enforces() || r.In.Drift == inputs.DriftRepair,
		Restores: wanted.Reverted || wanted.RollbackTo > 0 || wanted.Reused && rec.Closed && rec.Fallback != nil, HasRecord: rec != nil,
		GoesBack: wanted.RollbackTo > 0,
		Adopt:    r.In.Adopts(), Manifests: r.In.Manifests != nil, Protect: r.Chart.Protect, Retain: r.Chart.Retain, Timeout: r.In.Timeout(),
	}
}

func (r Facts) dryRun(ctx context.Context, checked *Result, policy operation.Policy, due []*hooks.Hook) dryrun.Result {
	if !r.Cluster.Online() || r.Decision.Guesses() && !policy.RollsBack {
		return dryrun.Guess(checked.Operations)
	}
	rec := r.Observed.Record
	return dryrun.Run(ctx, dryrun.Writes{
		Client: r.Cluster.Client, Operations: checked.Operations, Policy: policy, Hooks: due, Preview: r.Chart.Preview, Shipped: r.OtherCharts.Ships,
		Rules: r.In.Rules, HasOldHooks: rec != nil && len(rec.Hooks.Left) > 0 || r.Observed.Helms != nil,
	})
}

// DueHooks lists the hooks of the events that the run has to get through.
func (r Facts) DueHooks() (due []*hooks.Hook) {
	for _, event := range r.Decision.Events() {
		for _, hook := range slices.Concat(hooks.Schedule(r.Loaded.Hooks, event, r.In.Hooks)...) {
			if !slices.Contains(due, hook) {
				due = append(due, hook)
			}
		}
	}
	return due
}
