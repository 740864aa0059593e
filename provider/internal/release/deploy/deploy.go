// Package deploy is the last step of a run. It carries a checked plan out, in one of three modes: an update, a
// preview, or files in a directory.
package deploy

import (
	"context"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/source"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/dryrun"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/observe"
)

// Engine registers a chart's children. *engine.Component is the real one.
type Engine interface {
	RegisterChild(context.Context, engine.Child) (engine.Registered, error)
	Declared(context.Context, engine.URN) (provider string, declared bool)
}

// Request is the results of the earlier steps, and what to act with.
type Request struct {
	Chart     engine.Declaration
	In        *inputs.Chart
	Secrets   *secrecy.Set
	Observed  *observe.Observed
	Loaded    *source.Loaded
	Decision  lifecycle.Decision
	Live      *observe.Live
	Checked   *check.Checked
	Rehearsal dryrun.Result

	Engine Engine
	Log    engine.Log
	// UpsertProvider is the reference to the upsert provider, if Checked asks for it.
	UpsertProvider string
	// Self is the engine's reference to this plugin. A chart's parts must come back to this very process.
	Self   string
	Shared *Shared
	// Opening is set in the run that follows an Again.
	Opening *Opening
	Started time.Time
}

// Mode is one way to carry a plan out.
type Mode interface {
	// Deploy registers every child, and returns the chart's outputs. It succeeds only if no child is missing, since
	// the engine deletes those that are.
	Deploy(context.Context) (map[string]any, error)
	part.Run
}

// New picks the mode.
func New(r Request) Mode {
	switch {
	case r.Observed.Kube.RendersToDirectory():
		return &directory{children: newChildren(r)}
	case r.Chart.Preview:
		return &preview{children: newChildren(r)}
	}
	return newUpdate(r)
}

// Deletion implements part.Run.
func (r Request) Deletion() part.Deletion {
	given := r.In.Hooks
	return part.Deletion{
		Hooks:          hooks.Settings{Disabled: given.Disabled, Parallel: given.Parallel, MaxParallel: given.MaxParallel},
		TimeoutSeconds: r.In.TimeoutSeconds, StuckSeconds: r.In.StuckSeconds,
	}
}

// Connection implements part.Run.
func (r Request) Connection() cluster.Config { return r.Observed.Kube.Connection() }

// inert is the steps of a mode that writes nothing to a cluster.
type inert struct{}

func (inert) WriteRelease(context.Context, part.Step) error   { return nil }
func (inert) WriteUninstall(context.Context, part.Step) error { return nil }
func (inert) WriteCRD(context.Context, part.Step) error       { return nil }
func (inert) WriteObjects(context.Context, part.Step) error   { return nil }
func (inert) Wants(object.ID) bool                            { return false }
