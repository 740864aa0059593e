package deploy

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
)

// Shared is what all charts of a run have in common.
type Shared struct {
	// serial is the one slot of --parallel 1.
	serial *rollout.Slots
	// turns has room for as many registrations as the engine has workers.
	turns     chan struct{}
	makeTurns sync.Once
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

// brake is an Engine that holds a failed step back, so that the update goes on until the rollback is over.
//
// Such a step keeps its worker. A registration that queued behind it would never return, and might be written in the
// middle of the rollback. So no more are sent than there are workers.
type brake struct {
	Engine
	turns chan struct{}
	// halted ends with the first step that fails.
	halted   context.Context
	halt     context.CancelCauseFunc
	released chan struct{}
}

func newBrake(inner Engine, shared *Shared, workers int) *brake {
	shared.makeTurns.Do(func() { shared.turns = make(chan struct{}, max(1, workers)) })
	b := &brake{Engine: inner, turns: shared.turns, released: make(chan struct{})}
	b.halted, b.halt = context.WithCancelCause(context.Background())
	return b
}

func (b *brake) RegisterChild(ctx context.Context, child engine.Child) (engine.Registered, error) {
	select {
	case b.turns <- struct{}{}:
	case <-b.halted.Done():
		return engine.Registered{}, context.Cause(b.halted)
	case <-ctx.Done():
		return engine.Registered{}, context.Cause(ctx)
	}
	ended := make(chan error, 2)
	if child.Writes != "" {
		child.OnFailure = func(err error) {
			b.halt(refusal{fmt.Errorf("apply %s: %w", child.Writes, err)})
			ended <- context.Cause(b.halted)
			<-b.released
		}
	}
	registered := make(chan engine.Registered, 1)
	safely.Go(func() error {
		defer func() { <-b.turns }()
		done, err := b.Engine.RegisterChild(ctx, child)
		registered <- done
		return err
	}, func(err error) { ended <- err })
	if err := <-ended; err != nil {
		return engine.Registered{}, err
	}
	return <-registered, nil
}

// refusal is a step that failed. It names its object.
type refusal struct{ error }
