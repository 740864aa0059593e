package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// URN names a resource of a stack.
type URN = resource.URN

// The types of the two components, and of Pulumi's own chart.
const (
	ChartType     = "chartwave:index:Chart"
	ManifestsType = "chartwave:index:Manifests"
	ChartV4Type   = "kubernetes:helm.sh/v4:Chart"
)

// predecessors are the types that each component continues without an alias. Their children have the same names.
var predecessors = map[string][]string{
	ChartType:     {ChartV4Type},
	ManifestsType: {"kubernetes:yaml/v2:ConfigGroup", "kubernetes:yaml/v2:ConfigFile", "kubernetes:kustomize/v2:Directory"},
}

// IsChart reports whether a type is one of the two components. Past Load, a Manifests is a chart like any other.
func IsChart(resourceType string) bool { return predecessors[resourceType] != nil }

// Declaration is how the program has declared a chart, its inputs aside.
type Declaration struct {
	URN  URN
	Name string
	// Identities are the URNs that the chart has or may have had.
	Identities []URN
	// Dependencies are the resources that it waited for. Nested says that it may have waited for a parent's too.
	Dependencies []URN
	Nested       bool
	// ContentFromOthers says that its values, rules or objects come from other resources, so that a preview may not have known them.
	ContentFromOthers bool
	// Protect and Retain are its resource options.
	Protect, Retain bool
	// Idle names the resource options that it has been given, and that do nothing on a component.
	Idle []string
	// SelfManaged says that the backend is a folder or a bucket, which gets the whole state at every step.
	SelfManaged bool
	// Preview says that the run is one, and Workers is its --parallel.
	Preview bool
	Workers int
}

// Serial reports whether the run has one worker.
func (d Declaration) Serial() bool { return d.Workers <= 1 }

// Component is a chart that the engine has asked for.
type Component struct {
	Declaration
	Inputs Value
	// Log is the chart's row. It cleans the error of a child's Prepare.
	Log Log

	req     *pulumirpc.ConstructRequest
	monitor *monitor
	shared  *Shared
	// failureHook and stepHook are set by WatchFailures and WatchSteps.
	failureHook, stepHook string
	// registered says that Declare has been called.
	registered bool
	// refreshed remembers the answers of Refreshed, since a resource that has been registered looks refreshed too.
	refreshed map[URN]*Entry
}

// OpenComponent reads the request, and connects to its engine.
func OpenComponent(req *pulumirpc.ConstructRequest, shared *Shared) (c *Component, err error) {
	if !IsChart(req.GetType()) {
		return nil, fmt.Errorf("chartwave has no component %q", req.GetType())
	}
	c = &Component{Inputs: Struct(req.GetInputs()), req: req, shared: shared, refreshed: map[URN]*Entry{}}
	c.Declaration = Declaration{
		URN: c.newURN(req.GetParent(), req.GetType(), req.GetName()), Name: req.GetName(), Nested: parentType(req.GetParent()) != "",
		Protect: req.GetProtect(), Retain: req.GetRetainOnDelete(), Preview: req.GetDryRun(), Workers: int(req.GetParallel()),
	}
	// Those backends know one organization, by this name.
	c.Identities, c.Idle, c.SelfManaged = c.identities(), idleOptions(req), req.GetOrganization() == "organization"
	for _, urn := range c.dependencies() {
		c.Dependencies = append(c.Dependencies, URN(urn))
	}
	c.ContentFromOthers = slices.ContainsFunc([]string{"values", "rules", "objs"}, func(input string) bool {
		return len(req.GetInputDependencies()[input].GetUrns()) > 0
	})
	c.monitor, err = dialMonitor(req.GetMonitorEndpoint())
	return c, err
}

func idleOptions(req *pulumirpc.ConstructRequest) []string {
	given := map[string]bool{
		"ignoreChanges": len(req.GetIgnoreChanges()) > 0, "replaceOnChanges": len(req.GetReplaceOnChanges()) > 0,
		"customTimeouts": proto.Size(req.GetCustomTimeouts()) > 0, "deleteBeforeReplace": req.GetDeleteBeforeReplace(),
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(given)), func(name string) bool { return !given[name] })
}

// Close ends the connection.
func (c *Component) Close() { _ = c.monitor.conn.Close() }

func parentType(parent string) tokens.Type {
	if urn := URN(parent); urn.IsValid() && urn.QualifiedType() != resource.RootStackType {
		return urn.QualifiedType()
	}
	return ""
}

func (c *Component) newURN(parent, resourceType, name string) URN {
	return resource.NewURN(tokens.QName(c.req.GetStack()), tokens.PackageName(c.req.GetProject()), parentType(parent), tokens.Type(resourceType), name)
}

func (c *Component) dependencies() []string {
	dependencies := slices.Clone(c.req.GetDependencies())
	for _, input := range c.req.GetInputDependencies() {
		dependencies = append(dependencies, input.GetUrns()...)
	}
	return dependencies
}

// aliases are the program's, and for each identity the same under each predecessor's type.
func (c *Component) aliases() []*pulumirpc.Alias {
	aliases, specs := slices.Clone(c.req.GetAliases()), []*pulumirpc.Alias_Spec{{}}
	for _, alias := range aliases {
		if spec := alias.GetSpec(); spec != nil && spec.GetType() == "" {
			specs = append(specs, spec)
		}
	}
	for _, spec := range specs {
		for _, predecessor := range predecessors[c.req.GetType()] {
			spec = proto.CloneOf(spec)
			spec.Type = predecessor
			aliases = append(aliases, &pulumirpc.Alias{Alias: &pulumirpc.Alias_Spec_{Spec: spec}})
		}
	}
	return aliases
}

func (c *Component) identities() []URN {
	urns := []URN{c.URN}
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
		urns = append(urns, c.newURN(parent, cmp.Or(spec.GetType(), c.req.GetType()), cmp.Or(spec.GetName(), c.Name)))
	}
	return urns
}

// Declare registers the chart itself, once however often it is called.
func (c *Component) Declare(ctx context.Context) error {
	if c.registered {
		return nil
	}
	c.registered = true
	req := &pulumirpc.RegisterResourceRequest{
		Type: c.req.GetType(), Name: c.Name, Parent: c.req.GetParent(), Aliases: c.aliases(), Dependencies: c.dependencies(),
		Providers: c.req.GetProviders(), Protect: c.req.Protect, RetainOnDelete: c.req.RetainOnDelete,
		DeletedWith: c.req.GetDeletedWith(), ReplaceWith: c.req.GetReplaceWith(),
	}
	if bound := c.req.GetResourceHooks(); bound != nil {
		req.Hooks = &pulumirpc.RegisterResourceRequest_ResourceHooksBinding{
			BeforeCreate: bound.GetBeforeCreate(), AfterCreate: bound.GetAfterCreate(), BeforeUpdate: bound.GetBeforeUpdate(),
			AfterUpdate: bound.GetAfterUpdate(), BeforeDelete: bound.GetBeforeDelete(), AfterDelete: bound.GetAfterDelete(),
			OnError: bound.GetOnError(),
		}
	}
	response, err := c.monitor.register(ctx, req, nil)
	if err == nil && response.GetUrn() != string(c.URN) {
		return fmt.Errorf("the engine named the chart %s, where %s was expected", response.GetUrn(), c.URN)
	}
	return err
}

// Declared reports whether the program has declared a resource so far, and with which provider.
func (c *Component) Declared(ctx context.Context, urn URN) (provider string, declared bool) {
	found, err := c.monitor.resource(ctx, urn)
	return found.At("provider").Str(), err == nil
}

// AwaitDeclared gives the provider of each of the resources that the program still declares. It waits a while for the rest.
func (c *Component) AwaitDeclared(ctx context.Context, urns ...URN) map[URN]string {
	providers := map[URN]string{}
	_ = cluster.Poll(ctx, c.shared.DeclarationWait, func() (bool, error) {
		for _, urn := range urns {
			// Another chart may have let go of the object.
			for _, name := range []URN{urn, urn + HeldSuffix} {
				if provider, declared := c.Declared(ctx, name); declared {
					providers[urn] = provider
				}
			}
		}
		return len(providers) == len(urns), nil
	})
	return providers
}

// Respond gives the engine the chart's outputs.
func (c *Component) Respond(ctx context.Context, outputs map[string]any) (*pulumirpc.ConstructResponse, error) {
	state, err := structpb.NewStruct(outputs)
	if err != nil {
		return nil, err
	}
	response := &pulumirpc.ConstructResponse{
		Urn: string(c.URN), State: state, StateDependencies: map[string]*pulumirpc.ConstructResponse_PropertyDependencies{},
	}
	for name := range outputs {
		response.StateDependencies[name] = &pulumirpc.ConstructResponse_PropertyDependencies{Urns: []string{string(c.URN)}}
	}
	// A plan binds what is registered. A map that is unknown as a whole matches any, whichever of its values turn out to be secret.
	registered := &structpb.Struct{Fields: maps.Clone(state.GetFields())}
	for name, output := range Struct(state).Fields() {
		if !output.IsSecret() && output.Fields() != nil && object.HasUnknown(output.Plain()) {
			registered.Fields[name] = structpb.NewStringValue(object.Unknown)
		}
	}
	return response, c.monitor.registerOutputs(ctx, c.URN, registered)
}
