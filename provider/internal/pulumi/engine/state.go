package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// HelmReleaseType is the type of a helm.v3.Release.
const HelmReleaseType = "kubernetes:helm.sh/v3:Release"

// CRDType is the type of the part that stands for a CRD.
const CRDType = "chartwave:index:Crd"

// HeldSuffix ends the name of a child that has been registered once more, as retained, so that the engine can drop it
// without deleting its object. A provider cannot read retainOnDelete from the state, but it can read a name.
const HeldSuffix = " (retained)"

// PolicyCopy follows the chart's name in that of a component which only shows an object to the policies.
const PolicyCopy = ": policy check of "

// HookPrefix begins the words for a hook, in the name of its policy copy and among the inputs of the Review.
const HookPrefix = "hook "

// Entry is a resource in the stack's state: a Kubernetes resource, a Kubernetes provider, a helm.v3.Release, a chart,
// or a part of one.
type Entry struct {
	URN URN
	// ResourceID is the engine's ID of a chart's child.
	ResourceID string
	// ID and UID are those of a Kubernetes resource's object. A Crd part has an ID too.
	ID  object.ID
	UID string
	// Owner is the release that it is, or belongs to.
	Owner object.Owner
	// Hash and AsInCluster are the annotations that a child was last given, and Manager its field manager.
	Hash, AsInCluster, Manager string
	// Lags says that the object did not have that Hash when the provider last saw it, as after a step that has failed.
	Lags bool
	// Retained says that it was to outlive its chart, and Held that its name has HeldSuffix.
	Retained, Held bool
	// Holder is the Objects resource that has it as a member, or "" for a resource of its own.
	Holder URN
	member Member
	// packed holds a child's inputs in the wire format, which is a fraction of their decoded size.
	packed []byte
}

func (e *Entry) wireInputs() *structpb.Struct {
	inputs := &structpb.Struct{}
	_ = proto.Unmarshal(e.packed, inputs) // this process packed them
	return inputs
}

// Inputs returns what a chart's child was last given, after any transforms and with secrets in the plain. For a part
// it includes the outputs, and for a chart it is those. It is nil for a nil entry.
func (e *Entry) Inputs() object.Fields {
	if e == nil {
		return nil
	}
	return Struct(e.wireInputs()).StatedObject()
}

// Unchanged is Inputs with the secrets still marked, to be registered again.
func (e *Entry) Unchanged() map[string]any { return e.wireInputs().AsMap() }

// Reveals reports whether the inputs show one of the secrets without marking it.
func (e *Entry) Reveals(secrets *secrecy.Set) bool { return Struct(e.wireInputs()).reveals(secrets) }

// IgnoreAll is the ignoreChanges with which a resource that is given its old inputs has no step.
func (e *Entry) IgnoreAll() []string {
	// The provider cannot overlook the labels that the API server gives a Job's pods, which such inputs have.
	if e.ID.Is(object.Job) && e.AsInCluster != "" {
		return []string{"metadata"}
	}
	return []string{"*"}
}

// Type is the resource's own type.
func (e *Entry) Type() string { return string(e.URN.Type()) }

// IsProvider reports whether the resource is a Kubernetes provider.
func (e *Entry) IsProvider() bool { return e.Type() == kubeProviderType }

// IsPolicyCopy reports whether the resource only shows an object to the policies.
func (e *Entry) IsPolicyCopy() bool { return strings.Contains(e.URN.Name(), PolicyCopy) && e.InChart() }

// ParentType is the chain of types above the resource.
func (e *Entry) ParentType() string {
	chain := string(e.URN.QualifiedType())
	return chain[:max(0, strings.LastIndex(chain, resource.URNTypeDelimiter))]
}

func (e *Entry) parent() string {
	chain := e.ParentType()
	return chain[strings.LastIndex(chain, resource.URNTypeDelimiter)+1:]
}

// InChart reports whether the resource's parent is one of the two components, or a Chart v4.
func (e *Entry) InChart() bool { return IsChart(e.parent()) || e.parent() == ChartV4Type }

// ReadState reads the stack's state, of which the engine shows a component nothing by itself.
func (c *Component) ReadState(ctx context.Context) ([]*Entry, error) {
	return c.shared.state.do(func() ([]*Entry, error) { return c.readState(ctx) })
}

func (c *Component) readState(ctx context.Context) ([]*Entry, error) {
	const function = "pulumi:pulumi:readStackResourceOutputs"
	found, err := c.monitor.invoke(ctx, function, "stackName", c.req.GetOrganization()+"/"+c.req.GetProject()+"/"+c.req.GetStack())
	if err != nil && c.SelfManaged {
		// A self-managed backend in the old layout knows stacks by their name alone. On Pulumi Cloud, that name may be
		// another organization's stack.
		if byName, again := c.monitor.invoke(ctx, function, "stackName", c.req.GetStack()); again == nil {
			found, err = byName, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("read the stack's state: %w", err)
	}
	return Entries(found.At("outputs")), nil
}

// Refreshed gives an entry as `up --refresh` has left it, or nil in a run without that flag. ReadState has the state
// from before the refresh. Once the chart is registered, this only repeats its earlier answers.
func (c *Component) Refreshed(ctx context.Context, e *Entry) *Entry {
	if c.registered {
		return c.refreshed[e.URN]
	}
	var refreshed *Entry
	if found, err := c.monitor.resource(ctx, e.URN); err == nil {
		refreshed = newEntry(e.URN, found.At("state"))
	}
	if refreshed != nil {
		refreshed.ResourceID = e.ResourceID
	}
	c.refreshed[e.URN] = refreshed
	return refreshed
}

// Entries decodes a map from URNs to resources, each with its "outputs".
func Entries(state Value) []*Entry {
	var entries []*Entry
	resources, ids := state.Fields(), map[URN]string{}
	for _, urn := range slices.Sorted(maps.Keys(resources)) {
		outputs := resources[urn].At("outputs")
		for _, reference := range outputs.At("resources").Items() {
			ids[URN(reference.At("urn").Str())] = reference.At("id").Str()
		}
		if e := newEntry(URN(urn), outputs); e != nil {
			entries = append(entries, e)
		}
		if URN(urn).Type() == ObjectsType {
			// Objects that the state has lost are taken up again, and never deleted.
			members, _ := Members(URN(urn), outputs)
			entries = append(entries, members...)
		}
	}
	for _, e := range entries {
		// Only a chart's outputs have the IDs. A child that they lack was created, which gives it this one.
		e.ResourceID = cmp.Or(ids[e.URN], e.ID.Path())
	}
	return entries
}

func newEntry(urn URN, outputs Value) *Entry {
	e := &Entry{URN: urn, Held: strings.HasSuffix(urn.Name(), HeldSuffix)}
	str := func(path ...string) string { return outputs.At(path...).Str() }
	inputs := outputs
	switch {
	case e.Type() == HelmReleaseType:
		e.Owner = object.Owner{Namespace: str("status", "namespace"), Name: str("status", "name")}
		return e
	case e.IsProvider():
		return e
	case IsChart(e.Type()), e.IsPolicyCopy():
		e.packed, _ = proto.Marshal(outputs.wire.GetStructValue())
		return e
	case IsKubernetes(e.Type()):
		head := object.Fields{"apiVersion": str("apiVersion"), "kind": str("kind")}
		e.ID, e.UID = object.Named(head.GVK().GroupKind(), str("metadata", "namespace"), str("metadata", "name")), str("metadata", "uid")
		// The deletion of a patch leaves its object.
		if e.ID.Name == "" || strings.HasSuffix(e.Type(), ":"+e.ID.Kind+"Patch") {
			return nil
		}
		inputs = outputs.At("__inputs")
		given := object.Fields{"metadata": map[string]any{"annotations": inputs.At("metadata", "annotations").Plain()}}
		e.Owner, e.Manager = given.Owner(), str("__fieldManager")
		e.Hash, e.AsInCluster = given.Annotation(object.ContentHash), given.Annotation(object.AsInCluster)
		e.Lags = e.Hash != str("metadata", "annotations", object.ContentHash)
		e.Retained = e.InChart() &&
			(given.Annotation(object.Retained) != "" || given.Annotation("helm.sh/resource-policy") == "keep" && e.Owner == object.Owner{})
	case !e.InChart():
		return nil
	default:
		e.Owner = object.Owner{Namespace: str("namespace"), Name: str("name")}
		if e.Type() == CRDType {
			e.ID = object.Named(object.CRD, "", str("crd"))
		}
	}
	if e.InChart() || slices.Contains(predecessors[ManifestsType], e.parent()) {
		e.packed, _ = proto.Marshal(inputs.wire.GetStructValue()) // it came off the wire
	}
	return e
}
