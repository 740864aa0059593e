// Package children is the backend in which each object is a kubernetes:* resource below its chart. The engine has the
// Kubernetes provider write it, so that transforms, policies and --target reach it. All that makes up for the ways of
// those two is here.
package children

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/state"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/backend"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
)

// Engine is what the backend asks of Pulumi's engine, besides registrations.
type Engine interface {
	// Transform gives a child as the program's transforms leave it.
	Transform(context.Context, engine.Child) (engine.Transformed, error)
	// Declared reports whether the program has declared a resource so far, and with which provider.
	Declared(context.Context, engine.URN) (provider string, declared bool)
	// AwaitDeclared is Declared for resources that the program may be about to declare.
	AwaitDeclared(context.Context, ...engine.URN) map[engine.URN]string
	RegisterUpsertProvider(context.Context, engine.KubeProvider) (string, error)
}

// Config is what the backend is made from.
type Config struct {
	Engine    Engine
	Registrar *part.Registrar
	In        *inputs.Chart
	Stack     state.State
	// Secrets may show in an object. Hidden gains those that transforms add, since a refusal may quote one.
	Secrets, Hidden *secrecy.Set
	// TransformsReachAll and Final are as in the stored render.
	TransformsReachAll, Final bool
}

// Base registers the nodes that are children, and holds the old children that have ceased to be. Both backends build on it.
type Base struct {
	Config
	isChild func(*plan.Node) bool
	// added has the secrets that transforms put in.
	added secrecy.Set
	// These are set by Review.
	facts    check.Facts
	Checked  *check.Result
	applier  apply.Applier
	children []*child
	held     []*engine.Entry
	upserts  bool

	// These are set by Start, and After by Hold.
	Decision       decide.Decision
	IsOpen         func() bool
	After          engine.URN
	upsertProvider string
}

// NewBase makes a base for the nodes that isChild accepts.
func NewBase(config Config, isChild func(*plan.Node) bool) *Base {
	return &Base{Config: config, isChild: isChild}
}

// HasResource implements backend.Backend.
func (b *Base) HasResource(node *plan.Node) bool {
	return !node.External && b.isChild(node)
}

// Name gives Chart v4's type and name, but for a gate and a shared CRD.
func (b *Base) Name(node *plan.Node, shared bool) (resourceType, name string) {
	chart := b.Registrar.Chart.Name
	if node.Gate {
		return part.GateType, chart + part.Labels[part.GateType] + node.Name
	}
	id := node.ID
	id.Namespace = cmp.Or(id.Namespace, node.IgnoredNamespace)
	name = id.Path()
	if b.In.Prefix(chart) != "" {
		name = b.In.Prefix(chart) + ":" + name
	}
	if shared {
		return part.CRDType, name
	}
	return engine.KubernetesType(node.Body), name
}

// SharesCRD implements check.Backend. A CRD that is a child stays one, since policies and transforms may rely on that.
func (b *Base) SharesCRD(id object.ID, live object.Fields) bool {
	old := b.Stack.Find(id, live)
	return !b.In.CRDsAsResources && (old == nil || old.Held)
}

// Stated implements check.Backend.
func (b *Base) Stated(id object.ID, live object.Fields) object.Fields {
	return b.Stack.Find(id, live).Inputs()
}

// Start implements backend.Backend.
func (b *Base) Start(ctx context.Context, final decide.Decision, isOpen func() bool) (err error) {
	b.Decision, b.IsOpen = final, isOpen
	if b.upserts {
		b.upsertProvider, err = b.Engine.RegisterUpsertProvider(ctx, b.Registrar.Kube)
	}
	return err
}

// EngineDeletes implements backend.Backend.
func (b *Base) EngineDeletes(op *operation.Operation) bool {
	old := b.Stack.Find(op.ID, op.Live)
	return old != nil && !old.Held && !old.Retained && op.Entry != nil && op.Entry.EngineDeletes == inventory.Yes
}

// Provider implements backend.Backend.
func (b *Base) Provider(ctx context.Context) string {
	kube := b.Registrar.Kube
	if connection := kube.Connection(); connection.Kubeconfig == "" && connection.Identifier == "" {
		return ""
	}
	for _, c := range b.children {
		if kube.Ref == "" && c != nil && c.isObject() && !c.upserts && c.urn != "" {
			provider, _ := b.Engine.Declared(ctx, c.urn)
			return provider
		}
	}
	return kube.Ref
}

// Backend implements backend.Backend with every node as a child.
type Backend struct{ *Base }

// New makes the backend.
func New(config Config) Backend {
	return Backend{NewBase(config, func(*plan.Node) bool { return true })}
}

// large is the number of objects from which a self-managed backend takes most of an update's time.
const large = 100

// Review implements backend.Backend. It adds what concerns a chart that leaves compact mode, or should enter it.
func (b Backend) Review(ctx context.Context, r check.Facts, checked *check.Result) (backend.Findings, error) {
	findings, err := b.Base.Review(ctx, r, checked)
	b.upserts = b.upserts || slices.Contains(b.Stack.Providers, b.Registrar.Kube.UpsertProviderName())
	switch holder, objects := b.Stack.Holder, len(checked.Operations.Wanted); {
	case holder != nil:
		note := "leaving compact mode: the objects shown as created, and as deleted from the Objects resource, are kept"
		if holder.State.Protected {
			b.held = append(b.held, holder.Entry)
			note += ". That resource is protected, so it takes a second update to drop it from the state"
		}
		findings.Notes, findings.Lags = slices.Insert(findings.Notes, 0, note), true
	case b.Registrar.Chart.SelfManaged && r.Decision.New && objects >= large && r.Cluster.Online():
		findings.Notes = append(findings.Notes,
			fmt.Sprintf("this backend rewrites the whole state for each of the chart's %d objects; `compact: true` is much faster", objects))
	}
	return findings, err
}

// Record implements backend.Backend. Each child's own step has done that.
func (Backend) Record(context.Context, inventory.Inventory) (bool, error) { return true, nil }
