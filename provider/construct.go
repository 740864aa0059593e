package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run"
)

// Construct builds a Chart or a Manifests. It holds none of the engine's workers, so all waiting happens here.
func (s *server) Construct(ctx context.Context, req *pulumirpc.ConstructRequest) (response *pulumirpc.ConstructResponse, err error) {
	s.active.RLock()
	defer s.active.RUnlock()
	if err := s.host.RequireCLI(ctx); err != nil {
		return nil, err
	}
	chart, err := engine.OpenComponent(req, &s.engine)
	if err != nil {
		return nil, err
	}
	defer chart.Close()
	s.isUpdate.Store(!chart.Preview)
	request := run.Setup{Chart: chart.Declaration, Secrets: &secrecy.Set{}, Credentials: &secrecy.Set{}, Self: s.engine.Self, Shared: s.shared}
	request.Log = s.host.Log(chart.URN).Of(chart.Name).Hiding(request.Secrets, request.Credentials)
	chart.Log, request.Engine = request.Log, &component{chart, s}
	request.OtherCharts = s.shared.Charts.Join(chart.Declaration)
	defer request.OtherCharts.Leave()
	err = s.guard(ctx, func(ctx context.Context) error {
		var result *run.Result
		err := safely.Call(func() (err error) {
			result, err = s.run(ctx, chart, &request)
			return err
		})
		if err != nil {
			result, err = run.Failure{
				Setup: request, Cause: err, Result: result, CanContinue: func() bool { return s.host.TakesReportedErrors(ctx) },
				StoreOutputs: func(outputs map[string]any) { _, _ = chart.Respond(ctx, outputs) }, // an engine that is ending takes none
			}.Tell(ctx)
		}
		if err != nil {
			return err
		}
		if request.In.Manifests != nil {
			delete(result.Outputs, "version")
			delete(result.Outputs, "notes")
		}
		response, err = chart.Respond(ctx, result.Outputs)
		return err
	})
	if errors.Is(err, run.ErrContinues) {
		err = errors.Join(err, engine.MarkReported(ctx))
	}
	return response, request.Log.CleanError(err)
}

// run completes the setup, and takes the steps. It leaves the setup without In unless that is complete.
func (s *server) run(ctx context.Context, chart *engine.Component, r *run.Setup) (*run.Result, error) {
	in, err := inputs.Read(string(chart.URN.Type()), chart.Inputs, r.Secrets, r.Credentials)
	if err != nil {
		return nil, err
	}
	if r.Kube, err = chart.KubeProvider(ctx); err != nil {
		return nil, err
	}
	if err := cmp.Or(chart.WatchFailures(ctx), chart.WatchSteps(ctx)); err != nil {
		return nil, err
	}
	// Rendering without the input would register the wrong children, and the engine would delete the right ones.
	r.In = in
	if len(in.Unknown) > 0 && !chart.Preview {
		return nil, fmt.Errorf("input %s is unknown, since a resource that it comes from failed or was left out; nothing was changed", text.List(in.Unknown))
	}
	return run.Run(ctx, *r)
}

// component is a chart's run.Engine.
type component struct {
	*engine.Component
	server *server
}

// Serve also files the run under its old Prune part's token, since the chart may have a new URN by that part's delete.
func (c *component) Serve(parts run.Parts) {
	chart := declared{parts, c.Log}
	c.server.charts.Store(c.URN, chart)
	if parts.PruneToken != "" {
		c.server.pruners.Store(parts.PruneToken, chart)
	}
}
