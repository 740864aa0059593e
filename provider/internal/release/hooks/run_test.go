package hooks

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster/clustertest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/await"
)

type statusLog struct{ status func(string) }

func (l statusLog) Status(message string) { l.status(message) }
func (statusLog) Info(string)             {}
func (statusLog) Warn(string)             {}
func (statusLog) Clean(s string) string   { return s }

var owner = object.Owner{Namespace: "ns", Name: "app"}

// newRunner has pre-install hooks of rising weight. A Job named bad fails, one named slow never ends, and others succeed.
func newRunner(t *testing.T, policy render.Policy, specs ...string) (*Runner, *clustertest.Server) {
	s := clustertest.New(t)
	s.React(func(o object.Fields) {
		if outcome := map[bool]string{false: "Complete", true: "Failed"}[o.ID().Name == "bad"]; o.ID().Is(object.Job) && o.ID().Name != "slow" {
			o.Set([]any{map[string]any{"type": outcome, "status": "True"}}, "status", "conditions")
		}
	})
	var stored render.StoredHooks
	for i, o := range objecttest.Objects(specs...) {
		o.Body.Annotate(object.HelmHook, "pre-install")
		manifest, err := json.Marshal(o.Body)
		require.NoError(t, err)
		stored = append(stored, &release.Hook{
			Manifest: string(manifest), Weight: i,
			Events: []release.HookEvent{release.HookPreInstall}, DeletePolicies: []release.HookDeletePolicy{release.HookDeletePolicy(policy)},
		})
	}
	prepared, err := Thaw(stored)
	require.NoError(t, err)
	var mu sync.Mutex
	journal := Journal{Round: "1"}
	return &Runner{
		Client: s.Client, Owner: owner, Hooks: prepared, Timeout: time.Minute, Log: statusLog{func(string) {}},
		Waiter: &await.Waiter{Client: s.Client, Watches: s.Client.NewWatches(t.Context()), Stuck: time.Hour},
		Edit: func(_ context.Context, change func(*Journal)) (Journal, error) {
			mu.Lock()
			defer mu.Unlock()
			change(&journal)
			return journal, nil
		},
	}, s
}

// interrupt runs the event until it waits for a hook.
func interrupt(t *testing.T, r *Runner, meanwhile func()) {
	ctx, cancel := context.WithCancel(t.Context())
	r.Log = statusLog{func(message string) {
		if strings.Contains(message, "slow: 0/1") {
			meanwhile()
			cancel()
		}
	}}
	require.ErrorIs(t, r.Run(ctx, render.PreInstall), context.Canceled)
	r.Log = statusLog{func(string) {}}
}

func TestAnEventRunsOnceAndCleansUpLastHookFirst(t *testing.T) {
	r, s := newRunner(t, render.OnSuccess, "Job a", "Job b")
	for range 2 {
		require.NoError(t, r.Run(t.Context(), render.PreInstall))
	}
	assert.Equal(t, []string{"ADDED a", "ADDED b", "DELETED b", "DELETED a"}, s.History(object.Job))
}

func TestAFailedEventStartsAgainFromItsFirstHook(t *testing.T) {
	r, s := newRunner(t, render.BeforeCreation, "Job a", "Job bad", "Job never")
	for range 2 {
		assert.ErrorContains(t, r.Run(t.Context(), render.PreInstall), "Job ns/bad failed")
	}
	assert.Equal(t, []string{"ADDED a", "ADDED bad", "DELETED a", "ADDED a", "DELETED bad", "ADDED bad"}, s.History(object.Job))
}

func TestAnInterruptedEventIsJoined(t *testing.T) {
	r, s := newRunner(t, render.BeforeCreation, "Job a", "Job slow", "Job c")
	interrupt(t, r, func() {})
	slow := s.Get(r.Hooks[1].ID)
	slow.Set([]any{map[string]any{"type": "Complete", "status": "True"}}, "status", "conditions")
	s.Put(slow)
	require.NoError(t, r.Run(t.Context(), render.PreInstall))
	assert.Equal(t, []string{"ADDED a", "ADDED slow", "MODIFIED slow", "ADDED c"}, s.History(object.Job))
}

func TestABorrowedObjectIsGivenBackAlsoWhenInterrupted(t *testing.T) {
	r, s := newRunner(t, render.OnSuccess, "ConfigMap c {data: {k: hook}}", "Job slow")
	ordinary := objecttest.Objects("ConfigMap c {data: {k: ordinary}}")
	ordinary[0].Body.SetOwner(owner)
	r.Ordinary = object.Index(ordinary)
	uid := s.Put(ordinary[0].Body).UID()
	interrupt(t, r, func() { assert.Equal(t, "hook", s.Get(ordinary[0].ID).Str("data", "k")) })
	live := s.Get(ordinary[0].ID)
	assert.Equal(t, []string{uid, "ordinary", ""}, []string{live.UID(), live.Str("data", "k"), live.Annotation(object.Lent)})
}

func TestAHookTakesTheObjectOfAFormerChildAndNobodyElses(t *testing.T) {
	r, s := newRunner(t, render.BeforeCreation, "ConfigMap c {data: {k: hook}}")
	there := objecttest.Body("ConfigMap c {data: {k: before}}")
	s.Put(there)
	assert.ErrorContains(t, r.Run(t.Context(), render.PreInstall), "exists and is not part of release ns/app")

	there.SetOwner(owner)
	s.Put(there)
	r.Inherited = []object.ID{there.ID()}
	require.NoError(t, r.Run(t.Context(), render.PreInstall))
	assert.Equal(t, "hook", s.Get(there.ID()).Str("data", "k"))
}

func TestAPanicInAHookFailsItsEvent(t *testing.T) {
	r, _ := newRunner(t, render.OnSuccess, "Job slow")
	r.Log = statusLog{func(message string) {
		if message != "" {
			panic("boom")
		}
	}}
	assert.ErrorContains(t, r.Run(t.Context(), render.PreInstall), "chartwave has a bug, please report it: boom")
}

func TestLeftoversGoUnlessTheyAreKeptOrHoldData(t *testing.T) {
	r, s := newRunner(t, render.BeforeCreation,
		"ConfigMap gone", "ConfigMap kept {metadata: {annotations: {helm.sh/resource-policy: keep}}}", "PersistentVolumeClaim data")
	require.NoError(t, r.Run(t.Context(), render.PreInstall))
	journal, _ := r.Edit(t.Context(), func(*Journal) {})
	require.NoError(t, r.RemoveLeftovers(t.Context(), journal.Left))
	assert.Equal(t, []string{"ADDED gone", "ADDED kept", "DELETED gone"}, s.History(object.ConfigMap))
	assert.Equal(t, []string{"ADDED data"}, s.History(object.PVC))
}
