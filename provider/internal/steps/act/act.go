// Package act is the last step of a run. It takes a release through its phases, and has a backend carry out the
// operations that Check has given it. It decides nothing about an object.
package act

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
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
	Shared      *Shared
	// Opening is set in the run that follows an Again.
	Opening *Opening
	Started time.Time
}

// Deployment is an update or a preview. The steps of the chart's parts come back to it.
type Deployment interface {
	// Deploy registers every child, and returns the chart's outputs. It succeeds only if no child is missing, since
	// the engine deletes those that are. With an error, it may return outputs that are to be stored all the same.
	Deploy(context.Context) (map[string]any, error)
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

// Shared is what all charts of a run have in common.
type Shared struct {
	// serial is the one slot of --parallel 1.
	serial *rollout.Slots
	// rollbacks is held for reading by each that is under way.
	rollbacks sync.RWMutex
	// failed names the first chart that has failed.
	failed atomic.Pointer[string]
}

// NewShared is for the start of a run.
func NewShared() *Shared { return &Shared{serial: rollout.OneAtATime()} }

// Fail notes that a chart has failed, which ends the update for all.
func (s *Shared) Fail(chart string) { s.failed.CompareAndSwap(nil, &chart) }

// whyEnded words the reason for which the engine has called a chart off.
func (s *Shared) whyEnded(ctx context.Context, cause error) string {
	// A registration may be turned down a moment before the call that says why.
	select {
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
	switch why, chart := context.Cause(ctx), s.failed.Load(); {
	case chart != nil:
		return fmt.Sprintf("chart %q failed", *chart)
	case errors.Is(why, engine.ErrCancelled), why != nil && !errors.Is(cause, engine.ErrEnded):
		return why.Error()
	}
	return text.FirstLine(cause.Error())
}

// AwaitRollbacks returns once no chart is rolling back. An error ends the whole update, and so must wait for that.
func (s *Shared) AwaitRollbacks() {
	s.rollbacks.Lock()
	defer s.rollbacks.Unlock()
}
