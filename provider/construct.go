package provider

import (
	"context"
	"errors"
	"fmt"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act"
)

// Construct builds a Chart or a Manifests. It holds none of the engine's workers, so all waiting happens here.
func (s *server) Construct(ctx context.Context, req *pulumirpc.ConstructRequest) (response *pulumirpc.ConstructResponse, err error) {
	s.active.RLock()
	defer s.active.RUnlock()
	chart, err := engine.OpenComponent(req, &s.engine)
	if err != nil {
		return nil, err
	}
	defer chart.Close()
	request := run.Setup{Chart: chart.Declaration, Secrets: &secrecy.Set{}, Credentials: &secrecy.Set{}, Self: s.engine.Self, Shared: s.shared}
	request.Log = s.host.Log(chart.URN).Hiding(request.Secrets, request.Credentials)
	chart.Log, request.Engine = request.Log, &component{chart, s}
	request.OtherCharts = s.shared.Charts.Join(chart.Declaration)
	defer request.OtherCharts.Leave()
	err = s.guard(ctx, func(ctx context.Context) (err error) {
		response, err = s.construct(ctx, chart, request)
		return err
	})
	if err != nil {
		s.shared.AwaitRollbacks()
		if ctx.Err() == nil && s.lifetime.Err() == nil && !errors.Is(err, engine.ErrEnded) {
			s.shared.Fail(chart.Name)
			err = tellOnce(request.Log, chart.Name, err)
		}
	}
	return response, request.Log.CleanError(err)
}

// tellOnce puts a failure on the chart's row, which then reads as failed. It returns a short error in its place, since the
// engine and the program each print that again.
func tellOnce(log engine.Log, name string, err error) error {
	if !errors.Is(err, act.ErrTold) {
		log.Error(err.Error())
	}
	return fmt.Errorf("chart %q failed; its own error says why", name)
}

func (s *server) construct(ctx context.Context, chart *engine.Component, r run.Setup) (_ *pulumirpc.ConstructResponse, err error) {
	if err := s.host.RequireCLI(ctx); err != nil {
		return nil, err
	}
	if r.In, err = inputs.Read(string(chart.URN.Type()), chart.Inputs, r.Secrets, r.Credentials); err != nil {
		return nil, err
	}
	// Rendering without the input would register the wrong children, and the engine would delete the right ones.
	if len(r.In.Unknown) > 0 && !chart.Preview {
		return nil, fmt.Errorf("input %s is unknown, since a resource that it comes from failed or was left out; nothing was changed", text.List(r.In.Unknown))
	}
	if r.Kube, err = chart.KubeProvider(ctx); err != nil {
		return nil, err
	}
	if r.In.RollbackOnFailure {
		err = chart.WatchFailures(ctx)
	}
	if err == nil && !chart.Preview {
		err = chart.WatchSteps(ctx)
	}
	if err != nil {
		return nil, err
	}
	result, err := run.Run(ctx, r)
	if err != nil {
		if result != nil && result.Outputs != nil {
			_, _ = chart.Respond(ctx, result.Outputs) // an engine that is ending takes none
		}
		return nil, err
	}
	if r.In.Manifests != nil {
		delete(result.Outputs, "version")
		delete(result.Outputs, "notes")
	}
	return chart.Respond(ctx, result.Outputs)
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
