package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/source"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/crosschart"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/deploy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/dryrun"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/observe"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/summary"
)

// run is what one chart's steps are given. None of it changes, but that Load may add to the secrets.
type run struct {
	server *server
	chart  *engine.Component
	in     *inputs.Chart
	kube   engine.KubeProvider
	// secrets may show in a render; credentials are only kept out of messages.
	secrets, credentials *secrecy.Set
	// declare registers the chart itself, once.
	declare     func() error
	otherCharts *crosschart.Chart
	log         engine.Log
	started     time.Time
	// opening is set when the steps are taken a second time, after a rollback.
	opening *deploy.Opening
}

// Construct builds a Chart or a Manifests. It holds none of the engine's workers, so all waiting happens here.
func (s *server) Construct(ctx context.Context, req *pulumirpc.ConstructRequest) (response *pulumirpc.ConstructResponse, err error) {
	s.active.RLock()
	defer s.active.RUnlock()
	chart, err := engine.OpenComponent(req)
	if err != nil {
		return nil, err
	}
	defer chart.Close()
	secrets, credentials := &secrecy.Set{}, &secrecy.Set{}
	r := run{
		server: s, chart: chart, secrets: secrets, credentials: credentials, otherCharts: s.otherCharts.Join(chart.Declaration),
		log: s.host.Log(chart.URN).Hiding(secrets, credentials), started: time.Now(),
	}
	defer r.otherCharts.Leave()
	err = s.guard(ctx, func(ctx context.Context) (err error) {
		if err := s.host.RequireCLI(ctx); err != nil {
			return err
		}
		if r.in, err = inputs.Read(string(chart.URN.Type()), chart.Inputs, secrets, credentials); err != nil {
			return err
		}
		// Rendering without the input would register the wrong children, and the engine would delete the right ones.
		if len(r.in.Unknown) > 0 && !chart.Preview {
			return fmt.Errorf("input %s is unknown, since a resource that it comes from failed or was left out; nothing was changed", text.List(r.in.Unknown))
		}
		if r.kube, err = chart.KubeProvider(ctx); err != nil {
			return err
		}
		if r.in.RollbackOnFailure {
			if chart.Failures, err = s.listenForFailures(ctx, chart); err != nil {
				return err
			}
		}
		r.declare = sync.OnceValue(func() error { return chart.Register(ctx) })
		response, err = r.construct(ctx)
		return err
	})
	if err != nil {
		s.shared.AwaitRollbacks()
		if ctx.Err() == nil && s.lifetime.Err() == nil && !errors.Is(err, engine.ErrEnded) {
			s.shared.Fail(chart.Name)
		}
	}
	return response, r.log.CleanError(err)
}

// construct decides everything before the first registration, so that bad input changes nothing, and then acts.
func (r run) construct(ctx context.Context) (*pulumirpc.ConstructResponse, error) {
	warm := func() error { return nil }
	if !r.in.Compact {
		warm = r.chart.WarmUp(ctx, r.kube)
	}
	mode, err := r.prepare(ctx)
	if err != nil {
		return nil, err
	}
	r.server.charts.Store(r.chart.URN, declared{mode, r.log})
	if err := r.declare(); err != nil {
		return nil, err
	}
	outputs, err := mode.Deploy(ctx)
	if again, ok := errors.AsType[deploy.Again](err); ok {
		r.opening = again.Opening
		return r.construct(ctx)
	}
	if err != nil {
		return nil, err
	}
	if err := warm(); err != nil {
		return nil, err
	}
	if r.in.Manifests != nil {
		delete(outputs, "version")
		delete(outputs, "notes")
	}
	return r.chart.Respond(ctx, outputs)
}

// prepare takes the steps that write nothing, and returns the mode in which to act.
func (r run) prepare(ctx context.Context) (deploy.Mode, error) {
	observed := safely.Start(func() (*observe.Observed, error) {
		return observe.Release(ctx, observe.Request{
			Chart: r.chart, In: r.in, Kube: r.kube, State: func() ([]*engine.Entry, error) { return r.server.readState(ctx, r.chart) },
		})
	})
	opening := safely.Start(func() (*source.Chart, error) { return r.open(ctx, observed) })
	seen, err := observed()
	if err != nil {
		return nil, err
	}
	if refusal := seen.Refusal(r.in.Adopts()); refusal != nil {
		return nil, errors.New(refusal.Reason)
	}
	if seen.Skipped {
		r.log.Warn(fmt.Sprintf("the chart is left as it is, as skipUpdateUnreachable asks: %v", seen.Offline))
		return r.asItIs(ctx, seen)
	}
	chart, err := opening()
	if err != nil {
		return nil, err
	}
	if len(r.in.Unknown) > 0 || seen.Store == nil && !r.kube.RendersToDirectory() {
		return r.guess(ctx, seen, chart)
	}
	return r.plan(ctx, seen, chart, source.Load)
}

// open returns nil if the inputs do not say which chart it is.
func (r run) open(ctx context.Context, observed func() (*observe.Observed, error)) (*source.Chart, error) {
	if r.in.Blind {
		return nil, nil
	}
	if r.in.Manifests != nil {
		return source.OpenManifests(ctx, r.in)
	}
	from, err := r.in.Source(r.kube.HelmPaths())
	if err != nil {
		return nil, err
	}
	return source.Obtain(ctx, from, r.in, observed)
}

// plan is Load, the second round of Observe, Decide and Check.
func (r run) plan(
	ctx context.Context, seen *observe.Observed, chart *source.Chart, load func(context.Context, source.Request) (*source.Loaded, error),
) (deploy.Mode, error) {
	prefix := r.in.Prefix(r.chart.Name)
	loaded, err := load(ctx, source.Request{
		Chart: chart, In: r.in, Observed: seen, Prefix: prefix, Preview: r.chart.Preview, OtherCharts: r.otherCharts, Secrets: r.secrets,
		Status: r.log.Status,
	})
	if err != nil {
		return nil, err
	}
	live, err := observe.Cluster(ctx, seen, observe.Wanted{In: r.in, Objects: loaded.Result.Objects, Prefix: prefix, Abandoned: loaded.Abandoned})
	if err != nil {
		return nil, err
	}
	decided, checked, err := check.Settle(ctx, check.Request{
		Chart: r.chart.Declaration, In: r.in, Secrets: r.secrets, Observed: seen, Loaded: loaded, Live: live, Ask: observe.Inquiry{Observed: seen, Chart: r.chart},
	})
	if headline := decided.Decision.Headline(); headline != "" && seen.Store != nil {
		r.log.Info(headline)
	}
	if err == nil {
		early := hooks.Objects(loaded.Hooks, r.in.Hooks, decided.Decision.Pre)
		err = r.otherCharts.Planned(plan.Chart{Name: r.chart.Name, Plan: checked.Plan, Early: early})
	}
	var rehearsal dryrun.Result
	if err == nil && !r.kube.RendersToDirectory() {
		rehearsal, err = r.rehearse(ctx, decided, checked)
	}
	r.warn(slices.Concat(summary.IdleOptions(decided.Chart), loaded.Warnings))
	if err != nil {
		return nil, err
	}
	r.warn(slices.Concat(checked.Warnings, checked.Doubts))
	for _, note := range checked.Notes {
		r.log.Info(note)
	}
	request, err := r.request(ctx, seen, checked.UpsertProvider)
	if err != nil {
		return nil, err
	}
	request.Loaded, request.Decision, request.Live, request.Checked, request.Rehearsal = loaded, decided.Decision, live, checked, rehearsal
	return deploy.New(request), nil
}

// rehearse tries the plan on the API server, and tells the user what will come of it.
func (r run) rehearse(ctx context.Context, decided check.Request, checked *check.Checked) (dryrun.Result, error) {
	// The transforms reach a child through its parent.
	if err := r.declare(); err != nil {
		return dryrun.Result{}, err
	}
	rehearsal := dryrun.Run(ctx, dryrun.Request{
		Request: decided, Checked: checked, Shipped: r.otherCharts.Ships, Hidden: r.credentials,
		Transform: func(ctx context.Context, child engine.Child) (engine.Transformed, error) {
			return r.server.transform(ctx, r.chart, child)
		},
	})
	told := summary.Request{Request: decided, Checked: checked, Rehearsal: rehearsal}
	if r.chart.Preview && decided.Decision.Enforces() {
		told.Deployed = decided.Observed.LastDeployed()
	}
	summary.Tell(told, r.log)
	return rehearsal, nil
}

// guess previews a chart that lacks an input or its cluster. Where even a guess fails, the up may yet succeed.
func (r run) guess(ctx context.Context, seen *observe.Observed, chart *source.Chart) (deploy.Mode, error) {
	if seen.Offline != nil && !r.kube.RendersToDirectory() {
		r.log.Warn(fmt.Sprintf("previewing without the cluster, so lookup finds nothing and the capabilities are Kubernetes' defaults: %v", seen.Offline))
	}
	mode, err := r.plan(ctx, seen, chart, source.Guess)
	if _, refused := errors.AsType[check.Refusal](err); err == nil || refused {
		return mode, err
	}
	r.log.Warn(fmt.Sprintf("the chart cannot be rendered yet, so the preview shows its last release as it is: %v", err))
	return r.asItIs(ctx, seen)
}

func (r run) asItIs(ctx context.Context, seen *observe.Observed) (deploy.Mode, error) {
	request, err := r.request(ctx, seen, seen.HasUpsertProvider())
	if err != nil {
		return nil, err
	}
	return deploy.AsItIs(request), nil
}

// request gathers what any mode acts with. All has been checked by now, so the upsert provider may be declared.
func (r run) request(ctx context.Context, seen *observe.Observed, upsertProvider bool) (request deploy.Request, err error) {
	request = deploy.Request{
		Chart: r.chart.Declaration, In: r.in, Secrets: r.secrets, Observed: seen,
		Engine: r.chart, Log: r.log, Self: r.server.self, Shared: r.server.shared, Opening: r.opening, Started: r.started,
	}
	if upsertProvider {
		request.UpsertProvider, err = r.chart.RegisterUpsertProvider(ctx, r.kube)
	}
	return request, err
}

func (r run) warn(warnings []string) {
	for _, warning := range warnings {
		r.log.Warn(warning)
	}
}
