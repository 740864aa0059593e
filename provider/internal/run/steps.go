package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/children"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check/summary"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/load"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// observe reads the release, and fetches the chart meanwhile.
func (r *run) observe(ctx context.Context) (*observe.Cluster, *observe.Observed, *load.Chart, error) {
	if r.Offline != nil {
		return &observe.Cluster{}, r.Offline.Observed, r.Offline.Chart, nil
	}
	request := observe.Target{Chart: r.Chart, In: r.In, Kube: r.Kube, Stack: r.Engine}
	hasWaited := len(r.Chart.Dependencies) > 0 || r.Chart.Nested || r.opening != nil
	connection := safely.Start(func() (*observe.Cluster, error) {
		return r.Shared.connections.Connect(ctx, r.Kube, request.Name(), r.Chart.Preview, hasWaited)
	})
	observation := safely.Start(func() (*observe.Observed, error) { return observe.Release(ctx, connection, request) })
	fetching := safely.Start(func() (*load.Chart, error) { return r.fetch(ctx, connection, observation) })
	observed, err := observation()
	if err != nil {
		return nil, nil, nil, err
	}
	if refusal := decide.Refusal(observed.Known, observed.Adopts(r.In)); refusal != nil {
		return nil, nil, nil, errors.New(refusal.Reason)
	}
	c, err := connection()
	if err != nil || observed.Skipped {
		return c, observed, nil, err
	}
	chart, err := fetching()
	if err != nil && r.In.RollbackTo > 0 && c.Online() {
		chart, err = load.Deployed(ctx, c.Store, observed, r.In, err)
	}
	return c, observed, chart, err
}

// fetch returns nil if the inputs do not say which chart it is.
func (r *run) fetch(ctx context.Context, connection func() (*observe.Cluster, error), observation func() (*observe.Observed, error)) (*load.Chart, error) {
	switch {
	case r.In.Blind:
		return nil, nil
	case r.In.Manifests != nil:
		return load.OpenManifests(ctx, r.In)
	}
	from, err := r.In.Source(r.Kube.HelmPaths())
	if err != nil {
		return nil, err
	}
	return load.Obtain(ctx, from, r.In, func() (*observe.Cluster, *observe.Observed, error) {
		observed, err := observation()
		c, _ := connection() // the observation has its error too
		return c, observed, err
	})
}

// load is Load, the second round of Observe, Decide, and the half of Check that orders the objects.
func (r *run) load(
	ctx context.Context, c *observe.Cluster, observed *observe.Observed, chart *load.Chart, guesses bool,
) (request check.Facts, planned *check.Result, err error) {
	read, prefix := load.Load, r.In.Prefix(r.Chart.Name)
	if guesses {
		read = load.Guess
	} else if r.Offline != nil {
		read = load.LoadStable
	}
	if guesses && c.Offline != nil && !r.Kube.RendersToDirectory() {
		r.Log.Warn(fmt.Sprintf("previewing without the cluster, so lookup finds nothing and the capabilities are Kubernetes' defaults: %v", c.Offline))
	}
	request = check.Facts{Chart: r.Chart, In: r.In, Secrets: r.Secrets, Cluster: c, Observed: observed}
	if request.Loaded, err = read(ctx, load.Inputs{
		Chart: chart, In: r.In, Cluster: c, Observed: observed, Prefix: prefix, Preview: r.Chart.Preview, OtherCharts: r.OtherCharts,
		Secrets: r.Secrets, Status: r.Log.Status,
	}); err != nil {
		return request, nil, err
	}
	wanted := observe.Wanted{Objects: request.Loaded.Result.Objects, Prefix: prefix, Helm: request.Loaded.Helm}
	if request.Live, err = c.Objects(ctx, observed, wanted); err != nil {
		return request, nil, err
	}
	request.Decision = decision(request, decide.Changes{})
	warnings := slices.Concat(summary.IdleOptions(r.Chart), request.Loaded.Warnings)
	if planned, err = check.Plan(request); err != nil {
		r.warn(warnings)
		return request, nil, err
	}
	planned.Warnings = append(warnings, planned.Warnings...)
	if r.OtherCharts == nil {
		return request, planned, nil
	}
	early := hooks.Objects(request.Loaded.Hooks, r.In.Hooks, request.Decision.Pre)
	return request, planned, r.OtherCharts.Planned(plan.Chart{Name: r.Chart.Name, Plan: planned.Plan, Early: early})
}

func decision(r check.Facts, changes decide.Changes) decide.Decision {
	found := decide.Observed{Known: r.Observed.Known, Inherited: r.Live.Inherited, NewProvider: r.Observed.NewProvider, Changes: changes}
	return decide.Decide(found, r.Loaded.Wanted)
}

// check gives each object its operation, and tells the user what will come of them, or every refusal at once.
func (r *run) check(ctx context.Context, request check.Facts, planned *check.Result) (work act.Work, err error) {
	work = act.Work{Log: r.Log, Credentials: r.Credentials, Serial: r.Shared.serial, Opening: r.opening, Started: r.started}
	config := r.backendConfig(request.Observed, request.Loaded.Release)
	config.TransformsReachAll, config.Final = request.Loaded.Stored.TransformsReachAll, request.Loaded.Stored.IsFinal
	work.Backend, work.Registrar = r.newBackend(config), config.Registrar
	request.Backend, request.OtherCharts = work.Backend, r.OtherCharts
	// The transforms reach a child through its parent.
	if err := r.Engine.Declare(ctx); err != nil {
		return work, err
	}
	if request.Loaded, err = check.TransformHooks(ctx, request); err != nil {
		return work, err
	}
	if work.Checked, err = check.Update(ctx, request, planned); err != nil {
		return work, err
	}
	changes := work.Checked.Changes()
	request.Decision = decision(request, changes)
	var refusal error
	work.Findings, refusal = work.Backend.Review(ctx, request, work.Checked)
	work.Facts = request
	// The policies have yet to see the hooks that a destroy would now run.
	last := request.Observed.Stack.Release
	turnsHooksOn := last != nil && last.State.Hooks.Disabled && !r.In.Hooks.Disabled
	changes.Untracked, changes.Other = work.Findings.Untracked, changes.Other || work.Findings.Lags || work.ReadsAnew() || turnsHooksOn
	request.Decision = decision(request, changes)
	work.Facts = request

	if headline := request.Decision.Headline(); headline != "" && request.Cluster.Online() {
		r.Log.Info(headline)
	}
	if r.In.RollbackTo > 0 && request.Decision.Action != decide.GoBack {
		r.Log.Info(fmt.Sprintf("rollbackTo holds the release at what revision %d ran", r.In.RollbackTo))
	}
	if unlisted := request.Live.Unlisted; unlisted != nil && request.Decision.Opens() && request.Decision.Action != decide.Report {
		return work, unlisted
	} else if unlisted != nil {
		r.Log.Warn(fmt.Sprintf("a missing or edited object may go unnoticed: %v", unlisted))
	}
	if err := errors.Join(refusal, work.Checked.Operations.Refusal()); err != nil {
		return work, err
	}
	told := summary.Update{Facts: request, Checked: work.Checked, Notes: work.Findings.Notes, Warnings: work.Findings.Warnings}
	if r.Chart.Preview && request.Decision.Enforces() {
		told.Deployed = observe.LastDeployed(request.Cluster, request.Observed)
	}
	summary.Tell(told, r.Log)
	return work, nil
}

// leaveUnchanged registers the last release as it is.
func (r *run) leaveUnchanged(ctx context.Context, observed *observe.Observed, through part.Engine) (*Result, error) {
	config := r.backendConfig(observed, observed.Release)
	config.Registrar.Engine = through
	r.serve(nil, config.Registrar, observed)
	if err := r.Engine.Declare(ctx); err != nil {
		return nil, err
	}
	outputs := act.UnknownOutputs(observed.Release, r.In.Unknown)
	switch last := observed.Stack.Chart; {
	case last == nil:
	case observed.Skipped:
		outputs = map[string]any{"fields": map[string]any{}, "images": []any{}}
		maps.Copy(outputs, last.Unchanged())
	case engine.Encode(last.Unchanged()).Field("notes").IsSecret():
		outputs["notes"] = engine.Secret(outputs["notes"])
	}
	return &Result{Outputs: outputs}, children.New(config).RegisterUnchanged(ctx)
}

// writeFiles is Act for renderYamlToDirectory: no record, no parts, no hooks and no waits.
func (r *run) writeFiles(ctx context.Context, request check.Facts, planned *check.Result) (*Result, error) {
	r.warn(planned.Warnings)
	config := r.backendConfig(request.Observed, request.Loaded.Release)
	r.serve(nil, config.Registrar, request.Observed)
	if err := r.Engine.Declare(ctx); err != nil {
		return nil, err
	}
	references, err := children.New(config).RegisterFiles(ctx, planned.Plan, request.Decision.Guesses())
	return &Result{Facts: request, Checked: planned, Outputs: act.FileOutputs(request, planned.Plan, references)}, err
}

func (r *run) serve(steps part.Run, registrar *part.Registrar, observed *observe.Observed) {
	parts := Parts{Run: steps, Registrar: registrar, Failed: r.failed}
	if prune := observed.Stack.Prune; prune != nil {
		parts.PruneToken = prune.State.Token
	}
	r.Engine.Serve(parts)
}
