package rollout

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// world is an engine with one worker, and a cluster in which each object takes its time.
type world struct {
	worker chan struct{}
	// become is how an object becomes ready. The default takes a second.
	become map[string]func(ctx context.Context, progress func(bool)) error

	mu             sync.Mutex
	applied, ready map[*plan.Node]time.Time
	order          []string
	warnings       []string
}

func newRollout(p *plan.Plan) (*Rollout, *world) {
	w := &world{
		worker: make(chan struct{}, 1), become: map[string]func(context.Context, func(bool)) error{},
		applied: map[*plan.Node]time.Time{}, ready: map[*plan.Node]time.Time{},
	}
	warn := func(warning string) { w.warnings = append(w.warnings, warning) }
	return &Rollout{Plan: p, Applier: w, Awaiter: w, Patience: time.Minute, Warn: warn, Claims: map[*plan.Node]Claim{}}, w
}

func build(t *testing.T, specs ...string) (*Rollout, *world) {
	p, err := plan.Build(objecttest.Objects(specs...), plan.Options{})
	require.NoError(t, err)
	return newRollout(p)
}

func (w *world) Apply(_ context.Context, node *plan.Node) error {
	w.worker <- struct{}{}
	defer func() { <-w.worker }()
	time.Sleep(time.Millisecond)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.applied[node], w.ready[node], w.order = time.Now(), time.Now(), append(w.order, node.Name)
	return nil
}

func (w *world) Await(ctx context.Context, node *plan.Node, progress func(bool)) (err error) {
	if become := w.become[node.Name]; become != nil {
		err = become(ctx, progress)
	} else {
		time.Sleep(time.Second)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ready[node] = time.Now()
	return err
}

// once makes an object ready only when another has been applied.
func (w *world) once(name string) func(context.Context, func(bool)) error {
	return func(ctx context.Context, _ func(bool)) error {
		for ; ctx.Err() == nil; time.Sleep(time.Second) {
			w.mu.Lock()
			found := slices.Contains(w.order, name)
			w.mu.Unlock()
			if found {
				return nil
			}
		}
		return ctx.Err()
	}
}

func (r *Rollout) claimAll(claims map[string]Claim) {
	for _, node := range r.Plan.Nodes {
		if node.IsWorkload() {
			r.Claims[node] = Rolling
		}
		if claim, ok := claims[node.Name]; ok {
			r.Claims[node] = claim
		}
	}
}

func TestRandomPlansFinishWithOneWorkerWithinTheirLimits(t *testing.T) {
	for seed := range uint64(300) {
		synctest.Test(t, func(t *testing.T) {
			objects, _ := objecttest.Random(rand.New(rand.NewPCG(seed, 0)))
			p, err := plan.Build(objects, plan.Options{})
			require.NoError(t, err)
			r, w := newRollout(p)
			limit := int(seed % 3)
			if limit > 0 {
				r.Slots = HardLimit(limit)
				r.claimAll(nil)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			start := time.Now()
			require.NoError(t, r.Run(ctx, plan.MainStage, nil), "seed %d", seed)
			require.Len(t, w.order, len(objects))
			if limit == 0 {
				require.Less(t, time.Since(start), time.Duration(len(p.Waves()))*time.Second+100*time.Millisecond, "seed %d: the time is the critical path", seed)
			}
			for node, applied := range w.applied {
				for _, edge := range node.Needs {
					met := map[plan.Event]time.Time{plan.Applied: w.applied[edge.On], plan.Ready: w.ready[edge.On]}[edge.Until]
					require.True(t, met.Before(applied), "seed %d: %s waits for %s", seed, node.ID, edge.On.ID)
				}
				rolling := 0
				for other := range r.Claims {
					if !w.applied[other].After(applied) && w.ready[other].After(applied) {
						rolling++
					}
				}
				require.LessOrEqual(t, rolling, limit, "seed %d", seed)
			}
		})
	}
}

func TestKindOrderHoldsButNeverWaitsForReadinessOrASlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := build(t, "Ingress ingress", "Deployment a", "Deployment b", "Service service", "Secret secret",
			"ConfigMap late {metadata: {annotations: {config.kubernetes.io/depends-on: apps/namespaces/ns/Deployment/b}}}")
		r.Slots = HardLimit(1)
		r.claimAll(nil)
		require.NoError(t, r.Run(t.Context(), plan.MainStage, nil))
		assert.Equal(t, []string{"secret", "service", "a", "ingress", "b", "late"}, w.order)

		var path []string
		for _, step := range r.CriticalPath(plan.MainStage) {
			path = append(path, step.What)
		}
		assert.Equal(t, []string{"applied up to Service ns/service", "Deployment ns/a ready", "Deployment ns/b ready", "applied up to ConfigMap ns/late"}, path)
	})
}

func TestSlotsGoFirstToWhatIsHalfRolledOrUnchanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := build(t, "DaemonSet changed", "Deployment same", "StatefulSet half", "Deployment new")
		r.Slots = HardLimit(1)
		r.claimAll(map[string]Claim{"same": Passing, "half": Resuming, "new": NoClaim})
		require.NoError(t, r.Run(t.Context(), plan.MainStage, nil))
		assert.Equal(t, []string{"new", "half", "same", "changed"}, w.order)
	})
}

func TestOnlyAYieldingSlotWithAHealthyHolderAdmitsAnother(t *testing.T) {
	for name, c := range map[string]struct {
		slots              func() *Slots
		troubled, finishes bool
	}{
		"yielding": {OneAtATime, false, true},
		"troubled": {OneAtATime, true, false},
		"hard":     {func() *Slots { return HardLimit(1) }, false, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			r, w := build(t, "Deployment a", "Deployment b")
			r.Slots = c.slots()
			r.claimAll(nil)
			w.become["a"] = func(ctx context.Context, progress func(bool)) error {
				progress(c.troubled)
				return w.once("b")(ctx, progress)
			}
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
			defer cancel()
			assert.Equal(t, c.finishes, r.Run(ctx, plan.MainStage, nil) == nil, name)
			assert.Equal(t, c.finishes, len(w.warnings) == 1, name)
		})
	}
}

func TestTheFirstFailureStopsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := build(t, "Deployment a", "Deployment b", "Deployment c")
		r.Slots = HardLimit(1)
		r.claimAll(nil)
		broken := errors.New("broken")
		w.become["b"] = func(context.Context, func(bool)) error { return broken }
		require.ErrorIs(t, r.Run(t.Context(), plan.MainStage, func(context.Context) error { panic("not everything was applied") }), broken)
		require.Len(t, r.Unapplied(), 1)
		assert.Equal(t, "c", r.Unapplied()[0].Name)
	})
}

func TestWhenAppliedRunsBesideTheWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := build(t, "Deployment a")
		hook := make(chan struct{})
		w.become["a"] = func(ctx context.Context, _ func(bool)) error {
			<-hook
			return ctx.Err()
		}
		late := errors.New("the hook failed after everything was ready")
		require.ErrorIs(t, r.Run(t.Context(), plan.MainStage, func(context.Context) error {
			close(hook)
			time.Sleep(time.Minute)
			return late
		}), late)
	})
}

func TestAPanicInAWaitOrAHookFailsTheRollout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := build(t, "Deployment a")
		w.become["a"] = func(context.Context, func(bool)) error { panic("in a wait") }
		assert.ErrorContains(t, r.Run(t.Context(), plan.MainStage, nil), "please report it: in a wait")
		r, _ = build(t, "ConfigMap a")
		assert.ErrorContains(t, r.Run(t.Context(), plan.MainStage, func(context.Context) error { panic("in a hook") }), "please report it: in a hook")
	})
}

func TestARolloutSharesTheSlotOfItsTemplate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := build(t, "Deployment a", "Deployment b", "Rollout of-a {spec: {workloadRef: {name: a}}}", "Rollout of-b {spec: {workloadRef: {name: b}}}")
		named := map[string]*plan.Node{}
		for _, node := range r.Plan.Nodes {
			named[node.Name], r.Claims[node] = node, Rolling
		}
		r.Slots, r.Heirs = HardLimit(1), map[*plan.Node]*plan.Node{named["a"]: named["of-a"], named["b"]: named["of-b"]}
		require.NoError(t, r.Run(t.Context(), plan.MainStage, nil))
		assert.Equal(t, []string{"a", "of-a", "b", "of-b"}, w.order)
		assert.True(t, w.applied[named["b"]].After(w.ready[named["of-a"]]))
	})
}
