// Package runtest takes a chart through the steps of a run in memory, so that each step's tests can start from
// what the earlier ones really give. Its engine only compares inputs and writes; the real one is tested in tests/.
package runtest

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/source"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster/clustertest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine/enginetest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/deploy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/dryrun"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/observe"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/summary"
)

// Stack has one chart, "app", in the namespace "ns" of a cluster in which every Job completes at once.
type Stack struct {
	Cluster  *clustertest.Server
	State    enginetest.State
	Chart    engine.Declaration
	In       *inputs.Chart
	Messages *enginetest.Messages
	// Intercept, if set, sees each child after its object is written and before the state has it, and may fail it.
	Intercept func(engine.Child) error

	t  *testing.T
	mu sync.Mutex
}

// New makes a stack whose chart has the given objects, as objecttest spells them.
func New(t *testing.T, specs ...string) *Stack {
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

// Decide takes the steps up to Decide, which must succeed.
func (s *Stack) Decide() check.Request {
	ctx, secrets := s.t.Context(), &secrecy.Set{}
	seen, err := observe.Release(ctx, observe.Request{
		Chart: &engine.Component{Declaration: s.Chart}, In: s.In,
		Kube:  engine.NewKubeProvider("", object.Fields{"kubeconfig": s.Cluster.Config.Kubeconfig}),
		State: func() ([]*engine.Entry, error) { return s.State.Entries(), nil },
	})
	require.NoError(s.t, err)
	chart, err := source.Open(ctx, render.Source{Chart: s.In.Chart}, s.In)
	require.NoError(s.t, err)
	load := source.Load
	if len(s.In.Unknown) > 0 {
		load = source.Guess
	}
	loaded, err := load(ctx, source.Request{Chart: chart, In: s.In, Observed: seen, Prefix: "app", Secrets: secrets})
	require.NoError(s.t, err)
	live, err := observe.Cluster(ctx, seen, observe.Wanted{In: s.In, Objects: loaded.Result.Objects, Prefix: "app"})
	require.NoError(s.t, err)
	return check.Request{
		Chart: s.Chart, In: s.In, Secrets: secrets, Observed: seen, Loaded: loaded, Live: live,
		Decision: lifecycle.Decide(live.Facts, loaded.Wanted), Ask: inquiry{observe.Inquiry{Observed: seen}},
	}
}

// inquiry is for a program that declares nothing but the chart.
type inquiry struct{ observe.Inquiry }

func (inquiry) Declared(context.Context, []engine.URN) map[engine.URN]string { return nil }

func (inquiry) DeclaredYet(context.Context, engine.URN) (string, bool) { return "", false }

// Check takes the steps up to Check.
func (s *Stack) Check() (*check.Checked, error) {
	return check.Check(s.t.Context(), s.Decide())
}

// Run takes all steps, and then prunes as the engine would.
func (s *Stack) Run() error {
	r := s.Decide()
	checked, err := check.Check(s.t.Context(), r)
	if err != nil {
		return err
	}
	s.Messages = &enginetest.Messages{}
	rehearsal := dryrun.Run(s.t.Context(), dryrun.Request{
		Request: r, Checked: checked, Shipped: func(schema.GroupKind) bool { return false }, Hidden: &secrecy.Set{},
		Transform: func(_ context.Context, child engine.Child) (engine.Transformed, error) {
			return engine.Transformed{Inputs: enginetest.Value(child.Inputs), IgnoreChanges: child.IgnoreChanges}, nil
		},
	})
	summary.Tell(summary.Request{Request: r, Checked: checked, Rehearsal: rehearsal, Deployed: r.Observed.LastDeployed()}, s.Messages.Log())
	e := &fakeEngine{Stack: s, registered: map[engine.URN]bool{}}
	e.mode = deploy.New(deploy.Request{
		Chart: r.Chart, In: r.In, Secrets: r.Secrets, Observed: r.Observed, Loaded: r.Loaded, Decision: r.Decision, Checked: checked,
		Rehearsal: rehearsal, Live: r.Live, Shared: deploy.NewShared(), Engine: e, Log: s.Messages.Log(),
	})
	if _, err := e.mode.Deploy(s.t.Context()); err != nil {
		return err
	}
	for _, entry := range s.State.Entries() {
		if !e.registered[entry.URN] && !s.Chart.Preview {
			if s.State[entry.URN]["retainOnDelete"] != true && s.Cluster.Get(entry.ID) != nil {
				s.Cluster.Remove(entry.ID)
			}
			delete(s.State, entry.URN)
		}
	}
	return nil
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
	mode       deploy.Mode
	registered map[engine.URN]bool
}

func (*fakeEngine) Declared(context.Context, engine.URN) (string, bool) { return "", false }

func (e *fakeEngine) RegisterChild(ctx context.Context, child engine.Child) (engine.Registered, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	urn, given := enginetest.URN(engine.ChartType, child.Type, child.Name), enginetest.Value(child.Inputs).Object()
	step := e.partStep
	if engine.IsKubernetes(child.Type) {
		step = e.objectStep
	}
	outputs, err := step(ctx, child, given, enginetest.Value(e.State[urn]).Object())
	if err == nil && e.Intercept != nil {
		err = e.Intercept(child)
	}
	if err != nil {
		return engine.Registered{}, err
	}
	if e.registered[urn], outputs["retainOnDelete"] = true, child.Retain; !e.Chart.Preview {
		e.State[urn] = outputs
	}
	return engine.Registered{URN: urn, ID: child.Name, Outputs: enginetest.Value(outputs)}, nil
}

func (e *fakeEngine) objectStep(ctx context.Context, _ engine.Child, given, old object.Fields) (object.Fields, error) {
	if reflect.DeepEqual(old.Map("__inputs"), given) {
		return old, nil
	}
	if e.Chart.Preview {
		return enginetest.Outputs(given, given), nil
	}
	live, err := e.Cluster.Client.Writer(cluster.ChildManager).Apply(ctx, given)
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
	switch {
	case reflect.DeepEqual(given, old), child.Component:
		return given, nil
	case child.Type == part.ReleaseType:
		return given, e.mode.WriteRelease(ctx, step)
	case child.Type == part.UninstallType:
		return given, e.mode.WriteUninstall(ctx, step)
	}
	return given, e.mode.WriteCRD(ctx, step)
}
