// Package runtest takes a chart through the steps of a run in memory, so that each step's tests can start from
// what the earlier ones really give. Its engine only compares inputs and writes; the real one is tested in tests/.
package runtest

import (
	"context"
	"crypto/rand"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster/clustertest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine/enginetest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run"
)

// Stack has one chart, "app", in the namespace "ns" of a cluster in which every Job completes at once.
type Stack struct {
	Cluster  *clustertest.Server
	State    enginetest.State
	Chart    engine.Declaration
	In       *inputs.Chart
	Messages *enginetest.Messages
	// Secrets are those of the last run, with which the plugin cleans its messages.
	Secrets *secrecy.Set
	// Intercept, if set, sees each child after its object is written and before the state has it, and may fail it.
	Intercept func(engine.Child) error

	t  testing.TB
	mu sync.Mutex
}

// New makes a stack whose chart has the given objects, as objecttest spells them.
func New(t testing.TB, specs ...string) *Stack {
	s := &Stack{t: t, Cluster: clustertest.New(t), State: enginetest.State{}, Chart: enginetest.Declared("app"), In: inputs.Defaults()}
	s.In.Chart, s.In.Namespace, s.In.Values = t.TempDir(), "ns", render.Values{}
	s.Cluster.React(func(o object.Fields) {
		if o.ID().Is(object.Job) {
			o.Set([]any{map[string]any{"type": "Complete", "status": "True"}}, "status", "conditions")
		}
	})
	require.NoError(t, os.Mkdir(filepath.Join(s.In.Chart, "templates"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(s.In.Chart, "Chart.yaml"), []byte("{apiVersion: v2, name: app, version: 1.0.0}"), 0o600))
	s.Write(specs...)
	return s
}

// Write replaces the chart's objects. Their strings may hold template actions.
func (s *Stack) Write(specs ...string) {
	objects := objecttest.Objects(specs...)
	for _, o := range objects {
		o.Source = "app/templates/all.yaml"
	}
	manifest, err := render.Serialize(objects)
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(filepath.Join(s.In.Chart, "templates", "all.yaml"), []byte(manifest), 0o600))
}

// ID names an object given as "Kind name".
func ID(spec string) object.ID { return objecttest.Objects(spec)[0].ID }

// Edit changes an object behind the stack's back.
func (s *Stack) Edit(spec string, change func(object.Fields)) {
	live := s.Cluster.Get(ID(spec))
	change(live)
	s.Cluster.Put(live)
}

// Run takes all steps, and then the deletions as the engine would.
func (s *Stack) Run() error {
	_, err := s.run(s.Chart)
	return err
}

// Preview takes all steps as a preview, which must succeed.
func (s *Stack) Preview() *run.Result {
	chart := s.Chart
	chart.Preview = true
	result, err := s.run(chart)
	require.NoError(s.t, err)
	return result
}

func (s *Stack) run(chart engine.Declaration) (*run.Result, error) {
	s.Messages, s.Secrets = &enginetest.Messages{}, &secrecy.Set{}
	secrecy.Replace(s.In.Values, s.In.SecretValues, func(secret any, _ string) any {
		s.Secrets.Add(secret)
		return secret
	})
	e, shared := &fakeEngine{Stack: s, preview: chart.Preview, registered: map[engine.URN]bool{}}, run.NewShared()
	result, err := run.Run(s.t.Context(), run.Setup{
		Chart: chart, In: s.In, Secrets: s.Secrets, Credentials: &secrecy.Set{}, Log: s.Messages.Log(), Engine: e,
		Kube: engine.NewKubeProvider("", object.Fields{"kubeconfig": s.Cluster.Config.Kubeconfig}), Shared: shared, OtherCharts: shared.Charts.Join(chart),
	})
	if err != nil || chart.Preview {
		return result, err
	}
	for _, entry := range s.State.Entries() {
		if !e.registered[entry.URN] && !entry.IsMember() {
			if s.State[entry.URN]["retainOnDelete"] != true && s.Cluster.Get(entry.ID) != nil {
				s.Cluster.Remove(entry.ID)
			}
			delete(s.State, entry.URN)
		}
	}
	return result, e.parts.Prune(s.t.Context())
}

// Up is a Run that must succeed.
func (s *Stack) Up() { require.NoError(s.t, s.Run()) }

// Part returns the step of a delete of the Release or the Uninstall.
func (s *Stack) Part(partType string) part.Step {
	state, err := part.Decode(enginetest.Value(s.State[enginetest.URN(engine.ChartType, partType, "app")]).Object())
	require.NoError(s.t, err)
	return part.Step{State: state, Log: s.Messages.Log()}
}

type fakeEngine struct {
	*Stack
	preview    bool
	parts      run.Parts
	registered map[engine.URN]bool
}

func (*fakeEngine) Declare(context.Context) error                                { return nil }
func (*fakeEngine) Declared(context.Context, engine.URN) (string, bool)          { return "", false }
func (*fakeEngine) Refreshed(context.Context, *engine.Entry) *engine.Entry       { return nil }
func (*fakeEngine) IsProvider(context.Context, engine.KubeProvider, string) bool { return true }
func (e *fakeEngine) Serve(parts run.Parts)                                      { e.parts = parts }
func (e *fakeEngine) ReadState(context.Context) ([]*engine.Entry, error) {
	return e.State.Entries(), nil
}

func (*fakeEngine) AwaitDeclared(context.Context, ...engine.URN) map[engine.URN]string { return nil }

func (*fakeEngine) WarmUp(context.Context, engine.KubeProvider) func() error {
	return func() error { return nil }
}

func (*fakeEngine) RegisterUpsertProvider(context.Context, engine.KubeProvider) (string, error) {
	return "", nil
}

func (*fakeEngine) Transform(_ context.Context, child engine.Child) (engine.Transformed, error) {
	return engine.Transformed{Inputs: enginetest.Value(child.Inputs), IgnoreChanges: child.IgnoreChanges}, nil
}

func (e *fakeEngine) RegisterChild(ctx context.Context, child engine.Child) (engine.Registered, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	urn, given := enginetest.URN(engine.ChartType, child.Type, child.Name), enginetest.Value(child.Inputs).Object()
	step := e.partStep
	if engine.IsKubernetes(child.Type) {
		step = e.objectStep
	}
	if child.IsPolicyCopy() {
		step = func(context.Context, engine.Child, object.Fields, object.Fields) (object.Fields, error) {
			return maps.Clone(given), nil
		}
	}
	old := urn
	if child.Old != nil {
		old = child.Old.URN
	}
	outputs, err := step(ctx, child, given, enginetest.Value(e.State[old]).Object())
	if err == nil && e.Intercept != nil {
		err = e.Intercept(child)
	}
	if err != nil {
		return engine.Registered{}, err
	}
	e.registered[urn], outputs["retainOnDelete"] = true, child.Retain
	if !e.preview {
		delete(e.State, old)
		e.State[urn] = outputs
	}
	if child.IsPolicyCopy() {
		return engine.Registered{URN: urn, Outputs: enginetest.Value(given), Stepped: true}, nil
	}
	return engine.Registered{URN: urn, ID: child.Name, Outputs: enginetest.Value(outputs)}, nil
}

func (e *fakeEngine) objectStep(ctx context.Context, child engine.Child, given, old object.Fields) (object.Fields, error) {
	if reflect.DeepEqual(old.Map("__inputs"), given) || slices.Contains(child.IgnoreChanges, "*") {
		return old, nil
	}
	if e.preview {
		return enginetest.Outputs(given, given), nil
	}
	if child.Prepare != nil {
		if err := child.Prepare(); err != nil {
			return nil, err
		}
	}
	live, err := apply.New(e.Cluster.Client).Write(ctx, apply.Change{Body: given, Manager: object.ChildManager, Exists: true})
	if err != nil {
		return nil, err
	}
	return enginetest.Outputs(given, live), nil
}

func (e *fakeEngine) partStep(ctx context.Context, child engine.Child, given, old object.Fields) (object.Fields, error) {
	given[part.TokenOutput], given["retainOnDelete"] = rand.Text(), old["retainOnDelete"]
	step := part.Step{Log: e.Messages.Log()}
	if len(old) > 0 {
		before, _ := part.Decode(old)
		given[part.TokenOutput], step.Old = before.Token, &before
	}
	step.State, _ = part.Decode(given)
	if review := &e.parts.Registrar.Review; child.Type == part.ReviewType {
		review.Pass(engine.Encode(review.Inputs()))
	}
	switch {
	case reflect.DeepEqual(given, old), child.Component:
		return given, nil
	case child.Type == part.ReleaseType:
		return given, e.parts.WriteRelease(ctx, step)
	case child.Type == part.UninstallType:
		return given, e.parts.WriteUninstall(ctx, step)
	}
	if members := e.parts.Registrar.Members.Load(); child.Type == part.ObjectsType {
		packed, err := engine.PackMembers(*members)
		given[engine.MembersOutput] = packed
		return given, err
	}
	return given, nil
}

// InBothModes runs a test on a stack with children, and on a compact one.
func InBothModes(t *testing.T, test func(*testing.T, *Stack)) {
	for name, compact := range map[string]bool{"children": false, "compact": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := New(t)
			s.In.Compact = compact
			test(t, s)
		})
	}
}
