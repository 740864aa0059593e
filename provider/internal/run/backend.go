package run

import (
	"context"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/crosschart"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/backend"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/children"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/compact"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This is the one place outside the two backends that knows of the mode.

func (r *run) newBackend(config children.Config) backend.Backend {
	if r.In.Compact {
		return compact.New(config)
	}
	return children.New(config)
}

// warmUp starts the Kubernetes provider while the chart renders, if the chart's objects will need it.
func (r *run) warmUp(ctx context.Context) (wait func()) {
	if r.In.Compact {
		return func() {}
	}
	started := r.Engine.WarmUp(ctx, r.Kube)
	return func() { _ = started() } // what goes wrong is reported by the first child
}

func (r *run) backendConfig(observed *observe.Observed, release object.Owner) children.Config {
	given := r.In.Hooks
	registrar := &part.Registrar{Engine: r.OtherCharts.Guard(r.Engine), Chart: r.Chart, Kube: r.Kube, Release: release, Self: r.Self, Deletion: part.Deletion{
		Hooks:          hooks.Settings{Disabled: given.Disabled, Parallel: given.Parallel, MaxParallel: given.MaxParallel},
		TimeoutSeconds: r.In.TimeoutSeconds, StuckSeconds: r.In.StuckSeconds,
	}}
	return children.Config{
		Engine: sharingWorkers{r.Engine, r.OtherCharts}, Registrar: registrar, In: r.In, Stack: observed.Stack, Secrets: r.Secrets, Hidden: r.Credentials,
	}
}

// sharingWorkers is an engine on which the registration of a provider, too, waits for a worker that no failed step holds.
type sharingWorkers struct {
	children.Engine
	chart *crosschart.Chart
}

func (e sharingWorkers) RegisterUpsertProvider(ctx context.Context, kube engine.KubeProvider) (reference string, err error) {
	err = e.chart.WithWorker(ctx, func(func(error)) (err error) {
		reference, err = e.Engine.RegisterUpsertProvider(ctx, kube)
		return err
	})
	return reference, err
}
