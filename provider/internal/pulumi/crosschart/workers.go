package crosschart

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
)

// A step that fails ends the update too. So it is held: its error hook does not return until its chart may tell the engine. Such a step
// keeps its worker. A registration that queued behind it would never return, and might be written in the middle of a rollback. So no more
// are sent than there are workers, and the last worker is kept for when all others are held.

// workers counts the registrations that have been sent and have not returned.
type workers struct {
	// busy are those whose step would be held, and held those of them that are. unguarded are those of a chart that was alone.
	busy, held, unguarded int
}

var errNoWorker = errors.New("each of Pulumi's workers is taken by another chart's failed step. With a higher --parallel, this chart would go on")

// Guard gives an engine that holds the chart's failed steps.
func (c *Chart) Guard(inner part.Engine) part.Engine { return guarded{inner, c} }

type guarded struct {
	inner part.Engine
	chart *Chart
}

func (g guarded) RegisterChild(ctx context.Context, child engine.Child) (engine.Registered, error) {
	c, isAlone := g.chart, false
	c.set(func() {
		if child.Old != nil {
			c.registered[child.Old.URN] = true
		}
		isAlone = !c.isWorking() || !c.rollsBack && c.failedStep == nil && !c.anyOther(func(other *Chart) bool { return other.stage != ended })
		if isAlone {
			c.run.workers.unguarded++
		}
	})
	if isAlone {
		defer c.set(func() { c.run.workers.unguarded-- })
		return g.inner.RegisterChild(ctx, child)
	}
	var done engine.Registered
	if err := c.WithWorker(ctx, func(onFailure func(error)) (err error) {
		child.OnFailure = func(err error) {
			if child.Writes != "" {
				err = apply.Error{Err: fmt.Errorf("apply %s: %w", child.Writes, err)}
			}
			onFailure(err)
		}
		done, err = g.inner.RegisterChild(ctx, child)
		return err
	}); err != nil {
		return engine.Registered{}, err
	}
	return done, nil
}

// WithWorker makes a registration once a worker is free for it. If that calls onFailure, which holds its step, WithWorker returns at once.
func (c *Chart) WithWorker(ctx context.Context, register func(onFailure func(error)) error) error {
	if err := c.takeWorker(ctx); err != nil {
		return err
	}
	returned := make(chan error, 2)
	onFailure := func(err error) {
		c.set(func() {
			c.failedStep = cmp.Or(c.failedStep, err)
			c.run.workers.held++
			returned <- c.failedStep
		})
		_ = c.await(context.Background(), func() bool { return c.stage >= telling }) // every chart leaves
		c.set(func() { c.run.workers.held-- })
	}
	safely.Go(func() error {
		defer c.set(func() { c.run.workers.busy-- })
		return register(onFailure)
	}, func(err error) { returned <- err })
	return <-returned
}

func (c *Chart) takeWorker(ctx context.Context) (refusal error) {
	c.queue.Lock()
	defer c.queue.Unlock()
	w, all := &c.run.workers, max(1, c.declared.Workers)
	err := c.await(ctx, func() bool {
		switch {
		case c.failedStep != nil:
			refusal = c.failedStep
		case w.held >= all && !c.run.continues:
			refusal = errNoWorker
		case w.busy < all-1 || w.busy == w.held && w.busy < all:
			w.busy++
		default:
			return false
		}
		return true
	})
	return cmp.Or(err, refusal)
}

// HasFailedStep reports whether one of the chart's steps has been held.
func (c *Chart) HasFailedStep() (has bool) {
	c.set(func() { has = c.failedStep != nil })
	return has
}

// HasRegistered reports whether the chart has registered a resource of the state again.
func (c *Chart) HasRegistered(urn engine.URN) (has bool) {
	c.set(func() { has = c.registered[urn] })
	return has
}
