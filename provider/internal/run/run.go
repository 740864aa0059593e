// Package run wires the five steps of a chart's run: Observe, Load, Decide, Check and Act. The plugin, the chartwave
// command and the tests all come here. Each step returns a value that the later ones only read, and only the last writes.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/crosschart"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/children"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/load"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// Engine is Pulumi's engine, as one chart sees it.
type Engine interface {
	observe.Stack
	children.Engine
	part.Engine
	// Declare registers the chart itself, once however often it is called.
	Declare(context.Context) error
	// WarmUp has the engine start the default Kubernetes provider, and returns a function that waits for that.
	WarmUp(context.Context, engine.KubeProvider) (wait func() error)
	// Serve makes the steps of the chart's parts reach this run.
	Serve(Parts)
}

// Parts is a run, as the steps of its chart's parts need it.
type Parts struct {
	// Run is nil if they have nothing to do.
	part.Run
	Registrar *part.Registrar
	// PruneToken is that of the Prune part in the state.
	PruneToken string
	// Failed says that the chart could not be run, and is registered as the state has it.
	Failed bool
}

// Shared is what the charts of one update have in common. Its zero value is not ready for use.
type Shared struct {
	Charts crosschart.Run
	// serial is the one slot for a rolling workload at --parallel 1.
	serial      *rollout.Slots
	connections observe.Connections
}

// NewShared is for the start of an update.
func NewShared() *Shared { return &Shared{serial: rollout.OneAtATime()} }

// Setup is one chart's run.
type Setup struct {
	Chart engine.Declaration
	In    *inputs.Chart
	// Secrets may show in a render, and Load adds to them. Credentials are only kept out of messages.
	Secrets, Credentials *secrecy.Set
	Log                  engine.Log

	// Offline is set for a run without an engine or a cluster, which ends after Check. The fields below it are for any other.
	Offline *Offline

	Engine Engine
	Kube   engine.KubeProvider
	// Self is the engine's reference to this plugin.
	Self   string
	Shared *Shared
	// OtherCharts is how this chart has joined them.
	OtherCharts *crosschart.Chart
}

// Offline is what such a run is told in place of what it would observe and fetch.
type Offline struct {
	Observed *observe.Observed
	Chart    *load.Chart
}

// Result is what a run has come to.
type Result struct {
	// Facts and Checked are empty for a chart that was left unchanged.
	Facts   check.Facts
	Checked *check.Result
	Outputs map[string]any
	// IsIncluded says that the engine has let the run change or refuse something.
	IsIncluded bool
}

// run is one call to Run.
type run struct {
	Setup
	started time.Time
	// opening is set when the steps are taken a second time, after a rollback.
	opening *act.Opening
	// failed is as in Parts.
	failed bool
}

// Run takes a chart through the five steps. It decides everything before it registers the first child, so that bad input
// changes nothing.
func Run(ctx context.Context, request Setup) (*Result, error) {
	r := &run{Setup: request, started: time.Now()}
	if r.Offline == nil {
		defer r.warmUp(ctx)()
	}
	for {
		result, err := r.steps(ctx)
		again, isAgain := errors.AsType[act.Again](err)
		if isAgain {
			r.opening = again.Opening
			continue
		}
		if r.opening != nil {
			result = cmp.Or(result, &Result{})
			result.IsIncluded = true
		}
		if err == nil && r.OtherCharts != nil {
			r.OtherCharts.SetOutcome(outcomeOfSuccess(result))
			r.OtherCharts.Leave()
		}
		return result, err
	}
}

func (r *run) steps(ctx context.Context) (*Result, error) {
	c, observed, chart, err := r.observe(ctx)
	if err != nil {
		return nil, err
	}
	if observed.Skipped {
		r.Log.Warn(fmt.Sprintf("the chart is left as it is, as skipUpdateUnreachable asks: %v", c.Offline))
		return r.leaveUnchanged(ctx, observed, r.Engine)
	}

	guesses := r.Offline == nil && (len(r.In.Unknown) > 0 || !c.Online() && !r.Kube.RendersToDirectory())
	request, planned, err := r.load(ctx, c, observed, chart, guesses)
	switch {
	case err != nil && guesses:
		// Where even a guess fails, the up may yet succeed.
		r.Log.Warn(fmt.Sprintf("the chart cannot be rendered yet, so the preview shows its last release as it is: %v", err))
		return r.leaveUnchanged(ctx, observed, r.Engine)
	case err != nil:
		return nil, err
	case r.Offline != nil:
		r.warn(planned.Warnings)
		return &Result{Facts: request, Checked: planned}, nil
	case r.Kube.RendersToDirectory():
		return r.writeFiles(ctx, request, planned)
	}

	work, err := r.check(ctx, request, planned)
	if err != nil {
		r.warn(planned.Warnings)
		return nil, err
	}

	if !r.Chart.Preview {
		if err := r.OtherCharts.Begin(ctx, r.In.RollbackOnFailure && work.Decision.Enforces()); err != nil {
			return nil, err
		}
	}
	deployment := act.New(work)
	r.serve(deployment, work.Registrar, observed)
	outputs, err := deployment.Deploy(ctx)
	if d := work.Decision; err == nil && d.Opens() && !d.Guesses() && !deployment.IsOpen() {
		r.sayLeftOut(observed, outputs)
	}
	return &Result{Facts: work.Facts, Checked: work.Checked, Outputs: outputs, IsIncluded: deployment.IsIncluded()}, err
}

func (r *run) warn(warnings []string) {
	for _, warning := range warnings {
		r.Log.Warn(warning)
	}
}
