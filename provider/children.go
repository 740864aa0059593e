package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/stamp"
)

const gateInfix = ":before-"

// child is a node's resource in the stack.
type child struct {
	resourceType, name string
	// old is its entry in the state, if a survey found one. found says that only the cluster has the object.
	old   *entry
	found bool
	// before is a workload as it was when the run began.
	before object.Fields

	urn, id string
	// written is the type and metadata of the object as its step left it, and a Service's spec.
	written object.Fields
	// changed says that this run wrote to it, and behind that it does not carry this render: it was not targeted.
	changed, behind bool
	skipAwait       bool
	completed       bool
}

func (c *construction) makeChildren() {
	c.children = make(map[*plan.Node]*child, len(c.plan.Nodes))
	for _, node := range c.plan.Nodes {
		if node.Gate {
			c.children[node] = &child{resourceType: gateType, name: c.req.GetName() + gateInfix + node.Name}
			continue
		}
		inState := c.book != nil && slices.Contains(c.book.CRDChildren, node.Name)
		c.children[node] = &child{resourceType: c.typeOf(node, inState), name: c.childName(node.Object)}
	}
}

// typeOf gives Chart v4's type token, but for a CRD that is kept out of the state.
func (c *construction) typeOf(node *plan.Node, inState bool) string {
	if node.Is(object.CRD) && !inState && !c.in.CRDsAsResources && !c.kube.rendersToDirectory() {
		return crdType
	}
	gvk := node.Body.GVK()
	return fmt.Sprintf("kubernetes:%s/%s:%s", cmp.Or(gvk.Group, "core"), gvk.Version, gvk.Kind)
}

// childName gives Chart v4's name.
func (c *construction) childName(o *object.Object) string {
	id := o.ID
	id.Namespace = cmp.Or(id.Namespace, o.StrayNamespace)
	if c.prefix == "" {
		return id.Path()
	}
	return c.prefix + ":" + id.Path()
}

func (c *construction) newRequest(resourceType, name string, dependencies ...string) *pulumirpc.RegisterResourceRequest {
	req := &pulumirpc.RegisterResourceRequest{
		Type: resourceType, Name: name, Parent: string(c.urn), Custom: resourceType != gateType,
		Dependencies: slices.DeleteFunc(dependencies, func(urn string) bool { return urn == "" }),
	}
	switch {
	case strings.HasPrefix(resourceType, "kubernetes:"):
		req.Provider = c.kube.ref
	case req.GetCustom():
		req.Provider = c.server.self
		// Without this the part could outlive the cluster that it has to reach.
		if c.kube.urn != "" {
			req.Dependencies = append(req.Dependencies, c.kube.urn)
		}
	}
	return req
}

// continues makes a resource the successor of one in the state, whose type, name or parent may differ.
func (c *construction) continues(req *pulumirpc.RegisterResourceRequest, old *entry) {
	if old != nil && old.urn != c.newURN(req.GetParent(), req.GetType(), req.GetName()) {
		req.Aliases = []*pulumirpc.Alias{{Alias: &pulumirpc.Alias_Urn{Urn: string(old.urn)}}}
	}
}

// Apply registers a node's child. The engine's step returns as soon as the API server has accepted the object.
func (c *construction) Apply(ctx context.Context, node *plan.Node) error {
	child := c.children[node]
	dependencies := []string{c.releaseURN}
	for _, edge := range node.Needs {
		dependencies = append(dependencies, c.children[edge.On].urn)
	}
	req := c.newRequest(child.resourceType, child.name, dependencies...)
	if node.Retain {
		req.RetainOnDelete = new(true)
	}
	var err error
	switch child.resourceType {
	case gateType:
		err = c.applyGate(ctx, child, req)
	case crdType:
		err = c.applyCRD(ctx, node, req)
	default:
		err = c.applyObject(ctx, node, req)
	}
	if err != nil {
		return fmt.Errorf("apply %s: %w", node.ID, err)
	}
	return nil
}

func (c *construction) applyGate(ctx context.Context, child *child, req *pulumirpc.RegisterResourceRequest) error {
	response, err := c.monitor.register(ctx, req, nil)
	if err != nil {
		return err
	}
	child.urn = response.GetUrn()
	return c.monitor.registerOutputs(ctx, child.urn, nil)
}

func (c *construction) applyObject(ctx context.Context, node *plan.Node, req *pulumirpc.RegisterResourceRequest) error {
	child := c.children[node]
	req.IgnoreChanges = node.IgnoreChanges
	if !c.kube.rendersToDirectory() {
		req.IgnoreChanges = slices.Concat(node.IgnoreChanges, stamp.VolumeIgnores(node))
	}
	if node.Is(object.Secret) {
		req.AdditionalSecretOutputs = []string{"data", "stringData"}
	}
	c.continues(req, child.old)
	if err := c.takeUp(ctx, node, req); err != nil {
		return err
	}
	watch, err := c.watchBeforeApply(ctx, node)
	if err != nil {
		return err
	}
	var before object.Fields
	if watch != nil {
		before = watch.Get(node.Name)
	}
	response, err := c.monitor.register(ctx, req, conceal(node.Object, &c.secrets))
	if err != nil {
		return err
	}
	c.readResponse(node, response)
	if watch == nil || child.written.ID() != node.ID {
		child.changed = c.opened.Load() && !child.behind
		return nil
	}
	// An unchanged child comes back with the outputs of its last step, which are older than the watch.
	written := child.written
	sameSpec := before.UID() == written.UID() && written.Generation() > 0 && before.Generation() == written.Generation()
	child.changed = watch.WrittenSinceStart(written) && !sameSpec
	return nil
}

func (c *construction) readResponse(node *plan.Node, response *pulumirpc.RegisterResourceResponse) {
	child, outputs := c.children[node], response.GetObject()
	child.urn, child.id = response.GetUrn(), response.GetId()
	child.written = object.Fields{"apiVersion": node.Body["apiVersion"], "kind": node.Kind}
	for _, field := range []string{"name", "namespace", "uid", "generation", "resourceVersion"} {
		child.written.Set(unwrap(descend(outputs, "metadata", field)), "metadata", field)
	}
	if node.Is(object.Service) {
		child.written["spec"] = unwrap(descend(outputs, "spec"))
	}
	// What the provider was given is the object after any transforms.
	given := func(annotation string) string {
		return descend(outputs, "__inputs", "metadata", "annotations", annotation).GetStringValue()
	}
	child.written.Annotate(object.SpecHash, given(object.SpecHash))
	child.skipAwait = given(object.SkipAwait) == "true" && !node.Is(object.CRD)
	hash := given(object.ContentHash)
	hashIgnored := slices.ContainsFunc(node.IgnoreChanges, func(path string) bool { return path == "metadata" || path == "metadata.annotations" })
	child.behind = response.GetUnknown() || child.id == "" ||
		!hashIgnored && hash != node.Body.Annotation(object.ContentHash) && (hash != "" || child.old != nil && child.old.owner == object.Owner{})
}

// watchBeforeApply starts the watch by which a wait will follow the object, if there may be one.
func (c *construction) watchBeforeApply(ctx context.Context, node *plan.Node) (*cluster.Watch, error) {
	if c.store == nil || c.preview() {
		return nil, nil
	}
	gvk := node.Body.GVK()
	if !c.client.Serves(gvk) {
		leftOut := func(edge plan.Edge) bool { return c.children[edge.On].behind }
		if !c.opened.Load() || slices.ContainsFunc(node.Needs, leftOut) {
			return nil, nil
		}
		if err := c.waiter.Served(ctx, gvk, c.timeout(node)); err != nil {
			return nil, err
		}
	}
	if !node.Awaited || node.Is(object.CRD) {
		return nil, nil
	}
	return c.watches.Of(gvk, node.Namespace)
}

// takeUp readies an object that others have managed: Helm, Chart v4, a hook, or an earlier release.
func (c *construction) takeUp(ctx context.Context, node *plan.Node, req *pulumirpc.RegisterResourceRequest) error {
	child, manager := c.children[node], node.Body.Annotation(object.FieldManager)
	if c.opened.Load() && child.old == nil && !child.found && importable(node.ID) {
		// A pre hook of the same name may have made it since the survey.
		live, err := c.client.GetMetadata(ctx, node.ID)
		if err != nil {
			return err
		}
		child.found = live != nil && live.Owner() == c.owner
	}
	earlier := ""
	switch {
	case child.found:
		if importable(node.ID) {
			req.ImportId = node.Path()
		}
		// ignoreChanges does not reach a create, which would undo an autoscaler's work.
		if replicas := child.before.Get("spec", "replicas"); replicas != nil && slices.Contains(node.IgnoreChanges, "spec.replicas") {
			node.Body.Set(replicas, "spec", "replicas")
		}
	case child.old != nil && child.old.manager != manager && manager != "":
		earlier = child.old.manager
	case c.revision.adopted != nil:
		// Helm has been at a child since the last update.
	default:
		return nil
	}
	switch {
	case !c.preview():
		return c.client.HandOver(ctx, node.ID, node.Body.GVK().Version, earlier, manager)
	case earlier != "":
		// A preview hands nothing over, so its dry run must go under the old manager, or by force.
		delete(node.Body.Map("metadata", "annotations"), object.FieldManager)
	case (req.GetImportId() != "" || child.old != nil) && !c.revision.quiet:
		node.Body.Annotate("pulumi.com/patchForce", "true")
	}
	return nil
}
