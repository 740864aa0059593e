package part

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
)

// Engine registers a chart's children. *engine.Component is the real one.
type Engine interface {
	RegisterChild(context.Context, engine.Child) (engine.Registered, error)
}

// Registrar registers the resources below one chart.
type Registrar struct {
	Engine
	Chart   engine.Declaration
	Kube    engine.KubeProvider
	Release object.Owner
	// Deletion has the program's settings for a destroy.
	Deletion Deletion
	// Self is the engine's reference to this plugin. A chart's parts must come back to this very process.
	Self string
	// Members are what the Objects resource is about to hold. They reach its step inside the process.
	Members atomic.Pointer[[]engine.Member]
	// Review and Objects are what those parts show.
	Review, Objects Shown
}

// Child fills in what follows from a resource's type.
func (r *Registrar) Child(resourceType, name string, dependencies ...engine.URN) engine.Child {
	child := engine.Child{Type: resourceType, Name: name, Component: IsLabel(resourceType), DependsOn: dependencies}
	// The deletion of these loses nothing.
	child.Unprotected = child.Component || resourceType == PruneType || resourceType == ReviewType
	if engine.IsKubernetes(resourceType) {
		child.Provider = r.Kube.Ref
	} else if !child.Component {
		// Without this dependency the part could outlive the cluster that it has to reach.
		child.Provider, child.DependsOn = r.Self, append(child.DependsOn, r.Kube.URN)
	}
	return child
}

// PolicyCopy is a component of an object's type, which shows the policies what no Kubernetes resource has among its inputs.
// The object has been through the transforms.
func (r *Registrar) PolicyCopy(resourceType, shown string, dependencies ...engine.URN) engine.Child {
	return engine.Child{
		Type: resourceType, Name: r.Chart.Name + engine.PolicyCopy + shown, DependsOn: dependencies, Component: true, Unprotected: true, Final: true,
	}
}

// RegisterPart registers a part with the given state and further inputs.
func (r *Registrar) RegisterPart(ctx context.Context, child engine.Child, state State, extra map[string]any) (done engine.Registered, err error) {
	state.Name, state.Namespace, state.Owner, state.Connection = r.Release.Name, r.Release.Namespace, r.Chart.URN, r.Kube.Connection()
	if child.Inputs, err = state.Inputs(extra); err != nil {
		return done, err
	}
	return r.RegisterChild(ctx, child)
}

// Unchanged is a resource of the state, to be registered as it is. Not even a transform changes its inputs.
func (r *Registrar) Unchanged(e *engine.Entry, dependencies ...engine.URN) engine.Child {
	child := r.Child(e.Type(), e.URN.Name(), dependencies...)
	if _, shown, _ := strings.Cut(e.URN.Name(), engine.PolicyCopy); e.IsPolicyCopy() {
		child = r.PolicyCopy(e.Type(), shown, dependencies...)
	}
	child.Old, child.Inputs, child.IgnoreChanges, child.Final = e, e.Unchanged(), e.IgnoreAll(), true
	if !engine.IsKubernetes(e.Type()) {
		delete(child.Inputs, TokenOutput)
		delete(child.Inputs, engine.MembersOutput)
		child.Inputs["metadata"] = Metadata(e.Owner.Name)
	}
	child.Retain = !child.Component && (e.Retained || e.Held || e.ID.HoldsData() || e.Inputs().DeletesClaims())
	child.Unprotected = child.Unprotected || e.Held
	return child
}

// RegisterAll registers resources that need no order among them.
func (r *Registrar) RegisterAll(ctx context.Context, children []engine.Child) error {
	var registrations safely.Group
	registrations.SetLimit(16)
	for _, child := range children {
		registrations.Go(func() error {
			done, err := r.RegisterChild(ctx, child)
			// The engine answers with the old name for a resource that it has left out.
			if err == nil && strings.HasSuffix(child.Name, engine.HeldSuffix) && done.URN.Name() != child.Name {
				return fmt.Errorf("this update leaves out the resource %q, which must be marked as retained; target the whole chart, with --target-dependents",
					done.URN.Name())
			}
			return err
		})
	}
	return registrations.Wait()
}

// Shown carries the inputs that show objects, of the Review or the Objects part, between a run and that part's provider
// methods. They do not go with the registration, where a transform would change each object a second time. Check puts
// them in, and the engine then holds them against the plan and the policies.
type Shown struct {
	inputs    atomic.Pointer[map[string]any]
	hideDiffs atomic.Pointer[[]string]
	passed    atomic.Pointer[engine.Value]
}

// Set gives the inputs, and the paths in them that the part is registered to hide.
func (s *Shown) Set(inputs map[string]any, hideDiffs ...string) {
	s.inputs.Store(&inputs)
	s.hideDiffs.Store(&hideDiffs)
}

// HideDiffs gives those paths.
func (s *Shown) HideDiffs() []string {
	if paths := s.hideDiffs.Load(); paths != nil {
		return *paths
	}
	return nil
}

// Inputs is nil for a run that leaves the chart as it is.
func (s *Shown) Inputs() map[string]any {
	if inputs := s.inputs.Load(); inputs != nil {
		return *inputs
	}
	return nil
}

// Pass notes the inputs as the engine has accepted them, with any remediations.
func (s *Shown) Pass(inputs engine.Value) { s.passed.Store(&inputs) }

// Passed returns false if the engine has left the part out of the run.
func (s *Shown) Passed() (engine.Value, bool) {
	if passed := s.passed.Load(); passed != nil {
		return *passed, true
	}
	return engine.Value{}, false
}
