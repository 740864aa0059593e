// Package act is the last step of a run. It takes a release through its phases, and has a backend carry out the
// operations that Check has given it. It decides nothing about an object.
package act

import (
	"context"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/backend"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check"
)

// Work is the results of the earlier steps, and what to act with.
type Work struct {
	check.Facts
	Checked  *check.Result
	Findings backend.Findings

	Backend   backend.Backend
	Registrar *part.Registrar
	Log       engine.Log
	// Credentials are kept out of the log.
	Credentials *secrecy.Set
	// Serial is the one slot for a rolling workload at --parallel 1, which all charts share.
	Serial *rollout.Slots
	// Opening is set in the run that follows an Again.
	Opening *Opening
	Started time.Time
}

// Deployment is an update or a preview. The steps of the chart's parts come back to it.
type Deployment interface {
	// Deploy registers every child, and returns the chart's outputs. It succeeds only if no child is missing, since
	// the engine deletes those that are. With an error, it may return outputs that are to be stored all the same.
	Deploy(context.Context) (map[string]any, error)
	// IsIncluded reports whether the engine has let it change or refuse anything, and IsOpen whether it has let it make an attempt.
	IsIncluded() bool
	IsOpen() bool
	part.Run
}

// New makes the deployment.
func New(r Work) Deployment {
	a := &attempt{parts: parts{Work: r, hooks: hooks.Copy(r.Loaded.Hooks), remediated: map[object.ID]object.Fields{}}}
	if r.Chart.Preview {
		return &preview{a}
	}
	return newUpdate(a)
}
