package children

import (
	"context"
	"fmt"
	"sync"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
)

// The engine ends the update when a step fails. So that a rollback can follow, the step's error hook does not return
// until that is over. Such a step keeps its worker. A registration that queued behind it would never return, and might be
// written in the middle of the rollback. So no more are sent than there are workers.

// Workers are the engine's, which all charts of a run share. The zero value is ready for use.
type Workers struct {
	once sync.Once
	busy chan struct{}
}

// DelayFailures implements backend.Backend.
func (b *Base) DelayFailures() (release func(lastWords func()) (delayed bool)) {
	b.Workers.once.Do(func() { b.Workers.busy = make(chan struct{}, max(1, b.Registrar.Chart.Workers)) })
	gate := &failureGate{Engine: b.Registrar.Engine, busy: b.Workers.busy, released: make(chan struct{})}
	gate.failed, gate.fail = context.WithCancelCause(context.Background())
	b.Registrar.Engine = gate
	return gate.release
}

// failureGate is an engine that delays a failed step.
type failureGate struct {
	part.Engine
	busy chan struct{}
	// failed ends with the first step that fails.
	failed   context.Context
	fail     context.CancelCauseFunc
	released chan struct{}
}

func (g *failureGate) RegisterChild(ctx context.Context, child engine.Child) (engine.Registered, error) {
	if g.failed.Err() != nil {
		return engine.Registered{}, context.Cause(g.failed)
	}
	select {
	case g.busy <- struct{}{}:
	case <-g.failed.Done():
		return engine.Registered{}, context.Cause(g.failed)
	case <-ctx.Done():
		return engine.Registered{}, context.Cause(ctx)
	}
	ended := make(chan error, 2)
	if child.Writes != "" {
		child.OnFailure = func(err error) {
			g.fail(apply.Error{Err: fmt.Errorf("apply %s: %w", child.Writes, err)})
			ended <- context.Cause(g.failed)
			<-g.released
		}
	}
	registered := make(chan engine.Registered, 1)
	safely.Go(func() error {
		defer func() { <-g.busy }()
		done, err := g.Engine.RegisterChild(ctx, child)
		registered <- done
		return err
	}, func(err error) { ended <- err })
	if err := <-ended; err != nil {
		return engine.Registered{}, err
	}
	return <-registered, nil
}

func (g *failureGate) release(lastWords func()) (delayed bool) {
	defer close(g.released)
	delayed = g.failed.Err() != nil
	if delayed {
		lastWords()
	}
	return delayed
}
