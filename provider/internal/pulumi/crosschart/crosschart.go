// Package crosschart tells the charts of one run about each other: their CRDs, which the cluster may not have yet, their plans,
// and their failures.
package crosschart

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
)

// grace is how long a program is given to declare the chart that brings a missing kind.
const grace = 2 * time.Second

// Run is the charts of one update or preview. Its zero value has none.
type Run struct {
	mu sync.Mutex
	// changed is signalled whenever anything that the mutex guards may have changed.
	changed sync.Cond
	charts  map[engine.URN]*Chart
	// wanted has the release that wants each object.
	wanted map[clusterObject]object.Owner
	// continues says that the engine has gone on after a failed step, as it does with --continue-on-error.
	continues bool
	// ends says that a chart has an error which ends the update all the same.
	ends    bool
	workers workers
	// undeclared has the name of each chart of the stack's state, by URN. It is set once a chart has failed.
	undeclared map[engine.URN]string
}

type clusterObject struct {
	cluster string
	object.ID
}

// Chart is one of a run's charts.
type Chart struct {
	run      *Run
	declared engine.Declaration
	joined   time.Time
	// before are the charts that it waited for.
	before map[*Chart]bool

	// queue lets one registration at a time wait for a worker.
	queue sync.Mutex

	// The rest is guarded by the run's mutex.
	stage   stage
	outcome Outcome
	// rollsBack is as given to Begin, and isIncluded to Fail. failedStep is the error of the first step that has been held.
	rollsBack, isIncluded bool
	failedStep            error
	// registered has the resources of the state that the chart has registered again.
	registered map[engine.URN]bool
	// keeps has those that it is going to. It is nil until the chart knows.
	keeps []engine.URN
	// rendering says that the chart may yet announce a CRD.
	rendering   bool
	cluster     string
	definitions map[schema.GroupKind]object.Definition
	// brought are the APIs that the cluster gets from this chart in this run.
	brought []string
	// planned is set only if the chart waits for something outside it.
	planned plan.Chart
}

// Join adds a chart.
func (r *Run) Join(declared engine.Declaration) *Chart {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := &Chart{
		run: r, declared: declared, joined: time.Now(), before: map[*Chart]bool{}, rendering: true, outcome: NotStarted, registered: map[engine.URN]bool{},
	}
	// What another kind of resource waited for cannot be seen from here. It may be any chart that is done.
	opaque := declared.Nested || slices.ContainsFunc(declared.Dependencies, func(urn engine.URN) bool { return r.charts[urn] == nil })
	for urn, other := range r.charts {
		if slices.Contains(declared.Dependencies, urn) || opaque && other.stage == ended {
			c.before[other] = true
			maps.Copy(c.before, other.before)
		}
	}
	if r.charts == nil {
		r.charts, r.changed.L = map[engine.URN]*Chart{}, &r.mu
	}
	r.charts[declared.URN] = c
	r.changed.Broadcast()
	return c
}

func (c *Chart) set(change func()) {
	c.run.mu.Lock()
	defer c.run.mu.Unlock()
	change()
	c.run.changed.Broadcast()
}

// await returns once a condition holds. That is tested with the mutex held, and may change what the mutex guards if it holds.
func (c *Chart) await(ctx context.Context, holds func() bool) (err error) {
	defer context.AfterFunc(ctx, func() { c.set(func() {}) })()
	c.set(func() {
		for err = context.Cause(ctx); err == nil && !holds(); err = context.Cause(ctx) {
			c.run.changed.Wait()
		}
	})
	return err
}

// anyOther reports whether another chart passes a test. The mutex must be held.
func (c *Chart) anyOther(test func(*Chart) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.run.charts)), func(other *Chart) bool { return other != c && test(other) })
}

// Announce tells the others of the chart's CRDs, before it writes any. served are the cluster's APIs.
func (c *Chart) Announce(cluster string, definitions map[schema.GroupKind]object.Definition, served []string) {
	var brought []string
	for _, definition := range definitions {
		brought = append(brought, slices.DeleteFunc(definition.APIs(), func(api string) bool { return slices.Contains(served, api) })...)
	}
	c.set(func() { c.rendering, c.cluster, c.definitions, c.brought = false, cluster, definitions, brought })
}

// Reserve notes the objects that the chart's release wants. For each that another release has reserved before, it gives that release.
func (c *Chart) Reserve(release object.Owner, ids []object.ID) map[object.ID]object.Owner {
	taken := map[object.ID]object.Owner{}
	c.set(func() {
		if c.run.wanted == nil {
			c.run.wanted = map[clusterObject]object.Owner{}
		}
		for _, id := range ids {
			key := clusterObject{c.cluster, id}
			c.run.wanted[key] = cmp.Or(c.run.wanted[key], release)
			if c.run.wanted[key] != release {
				taken[id] = c.run.wanted[key]
			}
		}
	})
	return taken
}

// Keep tells the others which resources of the state the chart is going to register again, which may take as long as its pods do.
func (c *Chart) Keep(urns []engine.URN) { c.set(func() { c.keeps = append([]engine.URN{}, urns...) }) }

// OthersKeep reports whether another chart is going to register a resource again. It waits for those that do not know yet.
func (c *Chart) OthersKeep(ctx context.Context, urn engine.URN) (isKept bool, err error) {
	err = c.await(ctx, func() bool {
		isKept = c.anyOther(func(other *Chart) bool { return slices.Contains(other.keeps, urn) })
		return isKept || !c.anyOther(func(other *Chart) bool { return other.stage == preparing && other.keeps == nil })
	})
	return isKept, err
}

// Leave says that the chart is done.
func (c *Chart) Leave() { c.set(func() { c.rendering, c.stage = false, ended }) }

// Capabilities returns the APIs that the chart's templates must see besides the served ones, and those that they must
// not. They see the CRDs of the charts that it waited for, and none that another brings in this run: that would
// depend on which of the two is faster.
func (c *Chart) Capabilities(cluster string) (added, hidden []string) {
	c.set(func() {
		for _, other := range c.run.charts {
			switch {
			case other == c || other.cluster != cluster:
			case c.before[other]:
				for _, definition := range other.definitions {
					added = append(added, definition.APIs()...)
				}
			default:
				hidden = append(hidden, other.brought...)
			}
		}
	})
	return added, hidden
}

// Definition looks for a kind among the other charts' CRDs, for as long as one of them is still rendering.
func (c *Chart) Definition(ctx context.Context, gvk schema.GroupVersionKind) (definition object.Definition, found bool) {
	c.set(func() { c.rendering = false })
	defer c.set(func() { c.rendering = true })
	_ = wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) {
		pending := time.Since(c.joined) <= grace
		c.set(func() {
			for _, other := range c.run.charts {
				if theirs := other.definitions[gvk.GroupKind()]; slices.Contains(theirs.Versions, gvk.Version) {
					definition, found = theirs, true
				}
				pending = pending || other.rendering
			}
		})
		return found || !pending, nil
	})
	return definition, found
}

// Ships reports whether another chart of the run has announced a kind's CRD.
func (c *Chart) Ships(kind schema.GroupKind) (found bool) {
	c.set(func() {
		for _, other := range c.run.charts {
			_, ships := other.definitions[kind]
			found = found || ships && other != c
		}
	})
	return found
}

// Planned tells the others of the chart's plan. It returns any cycle that this closes through theirs.
func (c *Chart) Planned(own plan.Chart) error {
	if len(own.External) == 0 {
		return nil
	}
	var others []plan.Chart
	c.set(func() {
		c.planned = own
		for _, urn := range slices.Sorted(maps.Keys(c.run.charts)) {
			if other := c.run.charts[urn]; other != c && other.cluster == c.cluster && other.planned.Plan != nil {
				others = append(others, other.planned)
			}
		}
	})
	return plan.CycleAcross(own, others)
}
