package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
)

// The engine shows a component nothing of its old children. This file reads them from the stack's last state,
// which tells an object that Pulumi manages from one that merely exists.

// entry is a resource in the stack's state.
type entry struct {
	urn resource.URN
	// id, uid, owner, retained and manager describe the object of a Kubernetes resource.
	id       object.ID
	uid      string
	owner    object.Owner
	retained bool
	manager  string
	// packed holds its inputs in the wire format, which is a fraction of their decoded size.
	packed []byte
}

func (e *entry) wireInputs() *structpb.Struct {
	inputs := &structpb.Struct{}
	if e != nil {
		_ = proto.Unmarshal(e.packed, inputs) // this process packed them
	}
	return inputs
}

// inputs returns what the resource was last given, secrets in the plain. It is nil for a nil entry.
func (e *entry) inputs() object.Fields {
	if e == nil {
		return nil
	}
	return unwrapStruct(e.wireInputs())
}

func (e *entry) isKubernetes() bool { return strings.HasPrefix(string(e.urn.Type()), "kubernetes:") }

// parentType is the chain of types above the resource.
func (e *entry) parentType() string {
	chain := string(e.urn.QualifiedType())
	return chain[:max(0, strings.LastIndex(chain, resource.URNTypeDelimiter))]
}

const helmReleaseType = "kubernetes:helm.sh/v3:Release"

// stackCache holds the state's charts' children and Helm releases. One reading serves every chart.
type stackCache struct {
	once    sync.Once
	entries []*entry
	err     error
}

func (c *construction) readStack(ctx context.Context) ([]*entry, error) {
	cache := &c.server.stack
	cache.once.Do(func() {
		const function = "readStackResourceOutputs"
		found, err := c.monitor.ask(ctx, function, "stackName", c.req.GetOrganization()+"/"+c.req.GetProject()+"/"+c.req.GetStack())
		if err != nil {
			// A self-managed backend in the old layout knows stacks by their name alone.
			var again error
			if found, again = c.monitor.ask(ctx, function, "stackName", c.req.GetStack()); again != nil {
				cache.err = fmt.Errorf("read the stack's state: %w", err)
				return
			}
		}
		resources := descend(found, "outputs").GetStructValue().GetFields()
		for _, urn := range slices.Sorted(maps.Keys(resources)) {
			if e := newEntry(resource.URN(urn), descend(resources[urn].GetStructValue(), "outputs").GetStructValue()); e != nil {
				cache.entries = append(cache.entries, e)
			}
		}
	})
	return cache.entries, cache.err
}

func newEntry(urn resource.URN, outputs *structpb.Struct) *entry {
	e := &entry{urn: urn}
	str := func(path ...string) string { return descend(outputs, path...).GetStringValue() }
	inputs := outputs
	switch parent := e.parentType(); {
	case urn.Type() == helmReleaseType:
		e.owner = object.Owner{Namespace: str("status", "namespace"), Name: str("status", "name")}
		return e
	case !strings.HasSuffix(parent, chartType) && !strings.HasSuffix(parent, chartV4Type):
		return nil
	case e.isKubernetes():
		metadata := object.Fields{"apiVersion": str("apiVersion"), "kind": str("kind"), "metadata": unwrap(descend(outputs, "metadata"))}
		given := object.Fields{"metadata": unwrap(descend(outputs, "__inputs", "metadata"))}
		e.id, e.uid, e.owner, e.manager = metadata.ID(), metadata.UID(), given.Owner(), str("__fieldManager")
		e.retained = given.Annotation(object.Retained) != "" || given.Annotation("helm.sh/resource-policy") == "keep" && e.owner == object.Owner{}
		inputs = descend(outputs, "__inputs").GetStructValue()
	default:
		e.owner = object.Owner{Namespace: str("namespace"), Name: str("name")}
		delete(inputs.GetFields(), tokenOutput)
	}
	e.packed, _ = proto.Marshal(inputs) // it came off the wire
	return e
}

// inventory is what the stack's state holds of one chart.
type inventory struct {
	// objects are its Kubernetes children, and parts its other ones.
	objects map[object.ID]*entry
	parts   []*entry
	release *entry
	// marked are children that bear the release's name under another URN, by UID: the chart has been renamed,
	// or its resourcePrefix changed.
	marked map[string]*entry
	// helmReleases are the stack's helm.v3.Release resources.
	helmReleases []*entry
}

// takeInventory picks the chart's own from the stack's state, under its present identity, under Chart v4's, and
// under its aliases.
func (c *construction) takeInventory(ctx context.Context) error {
	if c.inventory != nil {
		return nil
	}
	entries, err := c.readStack(ctx)
	if err != nil {
		return err
	}
	inv := &inventory{objects: map[object.ID]*entry{}, marked: map[string]*entry{}}
	identities := c.identities()
	for _, e := range entries {
		own := slices.ContainsFunc(identities, func(urn resource.URN) bool {
			return e.parentType() == string(urn.QualifiedType()) && e.urn.Name() == urn.Name()
		})
		if own && e.urn.Type() == releaseType {
			inv.release = e
		}
	}
	for _, e := range entries {
		switch {
		case e.urn.Type() == helmReleaseType:
			inv.helmReleases = append(inv.helmReleases, e)
		case !slices.ContainsFunc(identities, func(urn resource.URN) bool { return c.belongs(e, urn, inv.release) }):
			if e.isKubernetes() && (e.owner == c.owner || e.id.Is(object.CRD) && c.book != nil && slices.Contains(c.book.CRDChildren, e.id.Name)) {
				inv.marked[e.uid] = e
			}
		case e.isKubernetes():
			inv.objects[e.id] = e
		default:
			inv.parts = append(inv.parts, e)
		}
	}
	c.inventory = inv
	return nil
}

// identities lists the URNs that the chart has or may have had.
func (c *construction) identities() []resource.URN {
	urns := []resource.URN{c.urn}
	for _, alias := range c.aliases() {
		spec := alias.GetSpec()
		if spec == nil {
			if urn, err := resource.ParseURN(alias.GetUrn()); err == nil {
				urns = append(urns, urn)
			}
			continue
		}
		parent := cmp.Or(spec.GetParentUrn(), c.req.GetParent())
		if spec.GetNoParent() {
			parent = ""
		}
		urns = append(urns, c.newURN(parent, cmp.Or(spec.GetType(), chartType), cmp.Or(spec.GetName(), c.req.GetName())))
	}
	return urns
}

// belongs reports whether e is a child of the chart under the given identity. A URN does not name the parent,
// so this goes by the child's name, and by its marks where two charts share a prefix.
func (c *construction) belongs(e *entry, chart resource.URN, release *entry) bool {
	if e.parentType() != string(chart.QualifiedType()) {
		return false
	}
	switch e.urn.Type() {
	case releaseType, uninstallType:
		return e.urn.Name() == chart.Name()
	case gateType:
		return strings.HasPrefix(e.urn.Name(), chart.Name()+gateInfix)
	}
	prefixes, owners := []string{*cmp.Or(c.in.ResourcePrefix, new(chart.Name()))}, []object.Owner{c.owner, {}}
	if release != nil {
		prefixes, owners = append(prefixes, release.inputs().Str("resourcePrefix")), append(owners, release.owner)
	}
	return slices.Contains(owners, e.owner) && slices.ContainsFunc(prefixes, func(prefix string) bool {
		rest, ok := strings.CutPrefix(e.urn.Name(), prefix+":")
		if prefix == "" {
			rest, ok = e.urn.Name(), true
		}
		name := e.id.Name
		if !e.isKubernetes() {
			name = e.inputs().Str("crd")
		}
		namespace, _ := strings.CutSuffix(rest, name)
		return ok && strings.HasSuffix(rest, name) && (namespace == "" || strings.HasSuffix(namespace, "/") && !strings.Contains(namespace, ":"))
	})
}

// find returns the child that manages an object, or nil. live is the object in the cluster, if any.
func (inv *inventory) find(id object.ID, live object.Fields) *entry {
	if inv == nil {
		return nil
	}
	if e := inv.objects[id]; e != nil || live == nil {
		return e
	}
	return inv.marked[live.UID()]
}
