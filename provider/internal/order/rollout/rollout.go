// Package rollout runs a plan: it applies each object when its prerequisites are met, and waits for readiness
// without holding anything that an apply needs.
package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// Applier puts an object in the cluster. It returns once the API server has accepted it.
type Applier interface {
	Apply(ctx context.Context, node *plan.Node) error
}

// Awaiter returns once an applied object is ready, or at once if there is no cause to wait for it.
type Awaiter interface {
	Await(ctx context.Context, node *plan.Node, progress func(troubled bool)) error
}

// Claim is how a workload stands to the slots. Lower claims are served first.
type Claim int

// The claims.
const (
	// NoClaim is for all but running workloads.
	NoClaim Claim = iota
	// Resuming is a workload that an earlier rollout left between two versions.
	Resuming
	// Passing is a workload that looks unchanged, and so will return its slot at once.
	Passing
	Rolling
)

const (
	// maxInFlight bounds the memory of requests that queue for the engine's workers.
	maxInFlight = 64
	// recheck is how often time alone is allowed to move things on.
	recheck = 250 * time.Millisecond
)

// Rollout runs a plan, stage by stage.
type Rollout struct {
	Plan    *plan.Plan
	Applier Applier
	Awaiter Awaiter
	// AwaitPods returns once a Service that follows workloads may be applied.
	AwaitPods func(context.Context, *plan.Node) error
	// Slots is nil for no limit. Claims lists the workloads that need one.
	Slots  *Slots
	Claims map[*plan.Node]Claim
	// Heirs has the workload that rolls when another is written, and so shares its slot: the Rollout that takes its template from a Deployment.
	Heirs map[*plan.Node]*plan.Node
	// Patience is how long a soft edge, or a yielding slot, waits.
	Patience time.Duration
	Warn     func(string)

	states []state
}

// state is how far one node has come.
type state struct {
	// hard and soft count the edges that it still waits on.
	hard, soft int
	dependents []dependent
	queued     bool
	slot       *slot
	// cause is the node whose event let this one go, if any.
	cause                   *plan.Node
	causeUntil              plan.Event
	started, applied, ready time.Time
}

type dependent struct {
	node *plan.Node
	edge plan.Edge
}

type event struct {
	node    *plan.Node
	reached plan.Event
	err     error
}

// podsReady is the event that lets a Service which follows workloads go.
const podsReady plan.Event = "its pods are ready"

// run is one call to Run.
type run struct {
	*Rollout
	ctx, waits context.Context
	workers    safely.Group
	events     chan event
	// free nodes go in kind order; parked ones have had their turn and wait for a slot.
	free, parked *plan.Queue
	// softDeadlines has the nodes that wait on soft edges alone, and the time until which they do.
	softDeadlines map[*plan.Node]time.Time
	// applying counts the applies under way by rank.
	applying           map[int]int
	inFlight           int
	unapplied, unready int
	lastApplied        *plan.Node
	lastFreed          *plan.Node
}

// Run rolls out one stage and returns when it is ready. Once all of it is applied, whenApplied (which may be
// nil) runs beside the remaining waits. The first error stops everything that has not been sent.
func (r *Rollout) Run(ctx context.Context, stage plan.Stage, whenApplied func(context.Context) error) error {
	waits, stop := context.WithCancel(ctx)
	defer stop()
	run := r.newRun(ctx, waits, stage)
	err := safely.Call(func() error { return run.loop(whenApplied) })
	stop()
	safely.Go(run.workers.Wait, func(error) { close(run.events) })
	for e := range run.events {
		if e.err == nil && e.reached == plan.Applied {
			r.states[e.node.Position].applied = time.Now()
		}
	}
	return err
}

func (r *Rollout) newRun(ctx, waits context.Context, stage plan.Stage) *run {
	if r.states == nil {
		r.states = make([]state, len(r.Plan.Nodes))
	}
	run := &run{Rollout: r, ctx: ctx, waits: waits, events: make(chan event), softDeadlines: map[*plan.Node]time.Time{}, applying: map[int]int{}}
	run.free = plan.NewQueue(func(a, b *plan.Node) int { return cmp.Or(run.rank(a)-run.rank(b), a.Position-b.Position) })
	run.parked = plan.NewQueue(func(a, b *plan.Node) int { return cmp.Or(int(r.Claims[a]-r.Claims[b]), a.Position-b.Position) })
	for _, node := range r.Plan.Nodes {
		if node.Stage != stage {
			continue
		}
		// A Service's new pods may be waiting for a post hook, so that does not wait for the Service.
		run.unready++
		if node.Follows == nil {
			run.unapplied++
		}
		for _, edge := range node.Needs {
			if edge.On.Stage == stage {
				waiter, on := &r.states[node.Position], &r.states[edge.On.Position]
				// Even a soft edge waits for its target to be applied, since the engine must know it first.
				waiter.hard++
				if edge.Soft {
					waiter.soft++
				}
				on.dependents = append(on.dependents, dependent{node, edge})
			}
		}
		run.consider(node)
	}
	return run
}

var lastWorkloadRank = plan.KindRank(object.StatefulSet.Kind)

// rank puts all workloads that need a slot at one place in kind order, so that they queue for it together.
func (r *run) rank(node *plan.Node) int {
	if r.limited(node) {
		return lastWorkloadRank
	}
	return node.Rank
}

func (r *run) limited(node *plan.Node) bool { return r.Slots != nil && r.Claims[node] != NoClaim }

func (r *run) loop(whenApplied func(context.Context) error) error {
	ticker := time.NewTicker(recheck)
	defer ticker.Stop()
	extra := 0
	for {
		freed := r.dispatch()
		if r.unapplied == 0 && whenApplied != nil {
			task := whenApplied
			r.workers.Go(func() error {
				r.events <- event{err: safely.Call(func() error { return task(r.waits) })}
				return nil
			})
			whenApplied, extra = nil, 1
		}
		if r.unready+extra == 0 {
			return nil
		}
		select {
		case <-r.ctx.Done():
			return context.Cause(r.ctx)
		case <-freed:
		case <-ticker.C:
			r.expireSoftEdges()
		case e := <-r.events:
			switch {
			case e.err != nil:
				r.fail()
				return e.err
			case e.node == nil:
				extra = 0
			case e.reached == podsReady:
				r.free.Add(e.node)
			default:
				r.reached(e.node, e.reached)
			}
		}
	}
}

// dispatch starts what may start. Kind order holds only among free nodes, so it never waits for readiness and
// cannot form a cycle.
func (r *run) dispatch() (freed <-chan struct{}) {
	for r.free.Len() > 0 && r.inFlight < maxInFlight {
		// A workload that gets a slot goes before the later kinds that are free beside it.
		if r.rank(r.free.Peek()) > lastWorkloadRank {
			r.admit()
		}
		if r.applyingBelow(r.rank(r.free.Peek())) {
			break
		}
		if node := r.free.Take(); r.limited(node) && r.states[node.Position].slot == nil {
			r.parked.Add(node)
		} else {
			r.start(node)
		}
	}
	return r.admit()
}

func (r *run) applyingBelow(rank int) bool {
	for other := range r.applying {
		if other < rank {
			return true
		}
	}
	return false
}

func (r *run) admit() (freed <-chan struct{}) {
	if r.free.Len() > 0 && r.rank(r.free.Peek()) <= lastWorkloadRank {
		return nil
	}
	for r.parked.Len() > 0 {
		taken, warning, freed := r.Slots.take(r.parked.Peek().String(), r.Patience)
		if taken == nil {
			return freed
		}
		if warning != "" {
			r.Warn(warning)
		}
		node := r.parked.Take()
		s := &r.states[node.Position]
		s.slot, taken.users = taken, 1
		// An heir that waits for anything else could keep the slot from that very thing.
		if heir := r.Heirs[node]; heir != nil && r.states[heir.Position].hard == 1 && r.states[heir.Position].soft == 0 {
			r.states[heir.Position].slot, taken.users = taken, 2
		}
		if r.lastFreed != nil && r.states[r.lastFreed.Position].ready.After(r.eventTime(s)) {
			s.cause, s.causeUntil = r.lastFreed, plan.Ready
		}
		r.start(node)
	}
	return nil
}

func (r *run) start(node *plan.Node) {
	s := &r.states[node.Position]
	s.started = time.Now()
	if r.lastApplied != nil && r.states[r.lastApplied.Position].applied.After(r.eventTime(s)) {
		s.cause, s.causeUntil = r.lastApplied, plan.Applied
	}
	r.applying[r.rank(node)]++
	r.inFlight++
	held := s.slot
	progress := func(troubled bool) {
		if held != nil {
			r.Slots.progress(held, troubled)
		}
	}
	r.workers.Go(func() error {
		// An apply is not cut short by another object's failure: the engine would finish it regardless.
		err := safely.Call(func() error { return r.Applier.Apply(r.ctx, node) })
		r.events <- event{node, plan.Applied, err}
		if err == nil && node.Awaited {
			r.events <- event{node, plan.Ready, safely.Call(func() error { return r.Awaiter.Await(r.waits, node, progress) })}
		}
		return nil
	})
}

func (r *run) reached(node *plan.Node, reached plan.Event) {
	s := &r.states[node.Position]
	if reached == plan.Applied {
		s.applied, r.lastApplied = time.Now(), node
		r.inFlight--
		if node.Follows == nil {
			r.unapplied--
		}
		r.applying[r.rank(node)]--
		if r.applying[r.rank(node)] == 0 {
			delete(r.applying, r.rank(node))
		}
	} else {
		s.ready = time.Now()
		r.unready--
		if s.slot != nil {
			if s.slot.users--; s.slot.users == 0 {
				r.Slots.giveBack(s.slot)
				r.lastFreed = node
			}
		}
	}
	for _, d := range s.dependents {
		waiter := &r.states[d.node.Position]
		switch {
		case waiter.queued:
			continue
		case d.edge.Soft && reached == plan.Ready:
			waiter.soft--
		case d.edge.Soft, d.edge.Until == reached:
			waiter.hard--
		default:
			continue
		}
		waiter.cause, waiter.causeUntil = node, reached
		r.consider(d.node)
	}
	if reached == plan.Applied && !node.Awaited {
		r.reached(node, plan.Ready)
	}
}

func (r *run) consider(node *plan.Node) {
	switch s := &r.states[node.Position]; {
	case s.hard > 0:
	case s.soft == 0:
		r.enqueue(node)
	case r.softDeadlines[node].IsZero():
		r.softDeadlines[node] = time.Now().Add(r.Patience)
	}
}

func (r *run) enqueue(node *plan.Node) {
	delete(r.softDeadlines, node)
	r.states[node.Position].queued = true
	if node.Follows == nil {
		r.free.Add(node)
		return
	}
	r.workers.Go(func() error {
		r.events <- event{node, podsReady, safely.Call(func() error { return r.AwaitPods(r.waits, node) })}
		return nil
	})
}

func (r *run) expireSoftEdges() {
	for node, deadline := range r.softDeadlines {
		if time.Now().Before(deadline) {
			continue
		}
		for _, edge := range node.Needs {
			if edge.Soft && r.states[edge.On.Position].ready.IsZero() {
				r.Warn(fmt.Sprintf("%s goes ahead after %s although %s, which %s, is not ready", node.ID, r.Patience, edge.On.ID, edge.Reason))
			}
		}
		r.enqueue(node)
	}
}

// fail leaves this rollout's slots taken until FreeSlots, so that no other chart starts on them during a rollback.
func (r *run) fail() {
	for i := range r.states {
		if s := &r.states[i]; s.slot != nil {
			r.Slots.progress(s.slot, true)
		}
	}
}

// FreeSlots gives back the slots that a failure has left taken.
func (r *Rollout) FreeSlots() {
	for _, s := range r.states {
		if s.slot != nil {
			r.Slots.giveBack(s.slot)
		}
	}
}

// Unapplied lists the objects that were not applied.
func (r *Rollout) Unapplied() []*plan.Node {
	return slices.DeleteFunc(r.Plan.Objects(), func(node *plan.Node) bool {
		return r.states != nil && !r.states[node.Position].applied.IsZero()
	})
}
