package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/rollback"
)

// children registers a plan's resources with the engine, which all modes do, and keeps what came of each.
type children struct {
	Request
	// placed has an entry for each node. Only the goroutine that applies a node writes to its entry.
	placed  []placement
	release engine.URN
	// digests says that a rollback may follow, which needs them.
	digests bool
	// members are those that the Objects resource is being registered with.
	members []engine.Member
}

// placement is a child after its step.
type placement struct {
	urn engine.URN
	id  string
	// written is the type and metadata of the object as the step left it, and a Service's spec.
	written object.Fields
	// changed says that this run wrote to it, and behind that it does not carry this render: it was not targeted.
	changed, behind bool
	skipAwait       bool
	// completed says that it is a Job, and has. underWay says that its wait was called off.
	completed, underWay bool
	// digest is that of what the provider was given.
	digest string
	// member is set once it is written, in a compact chart.
	member *engine.Member
}

func newChildren(r Request) *children {
	c := &children{Request: r}
	if r.Checked.Plan != nil {
		c.placed = make([]placement, len(r.Checked.Plan.Nodes))
	}
	return c
}

func (c *children) at(node *plan.Node) *placement { return &c.placed[node.Position] }

// newRollout runs the plan through a mode.
func (c *children) newRollout(applier rollout.Applier, awaiter rollout.Awaiter) *rollout.Rollout {
	return &rollout.Rollout{Plan: c.Checked.Plan, Applier: applier, Awaiter: awaiter, Patience: c.In.Stuck(), Warn: c.Log.Warn}
}

// noWait is the rollout.Awaiter of a mode in which nothing starts.
type noWait struct{}

func (noWait) Await(context.Context, *plan.Node, func(bool)) error { return nil }

// newChild fills in what follows from a resource's type.
func (c *children) newChild(resourceType, name string, dependencies ...engine.URN) engine.Child {
	child := engine.Child{Type: resourceType, Name: name, Component: part.IsLabel(resourceType), DependsOn: dependencies}
	child.Unprotected = resourceType == part.DeleteHooksType
	if engine.IsKubernetes(resourceType) {
		child.Provider = c.Observed.Kube.Ref
	} else if !child.Component {
		// Without this dependency the part could outlive the cluster that it has to reach.
		child.Provider, child.DependsOn = c.Self, append(child.DependsOn, c.Observed.Kube.URN)
	}
	return child
}

// nodeChild is a node's resource, less its inputs.
func (c *children) nodeChild(node *plan.Node) engine.Child {
	checked, dependencies := c.Checked.Child(node), []engine.URN{c.release}
	for _, edge := range node.Needs {
		dependencies = append(dependencies, c.at(edge.On).urn)
	}
	child := c.newChild(checked.Type, checked.Name, dependencies...)
	child.Retain, child.Old, child.Replacement, child.IgnoreChanges = node.Retain, checked.Old, checked.Replacement, node.IgnoreChanges
	if checked.HandsOver {
		child.Retain, child.Unprotected = true, true
	}
	if checked.Writes {
		child.Writes = node.String()
	}
	if node.Is(object.Secret) {
		child.SecretOutputs = []string{"data", "stringData"}
	}
	return child
}

// objectChild is a node's resource in a cluster. found says that its object is there already.
func (c *children) objectChild(node *plan.Node, found bool) engine.Child {
	child := c.nodeChild(node)
	checked := c.Checked.Child(node)
	if child.IgnoreChanges = checked.Ignored; checked.UpsertProvider {
		child.Provider = c.UpsertProvider
	}
	if found && check.Importable(node.ID) {
		child.Import = node.Path()
	}
	return child
}

// applyBy registers a gate, and leaves the other two kinds of node to the mode.
func (c *children) applyBy(ctx context.Context, node *plan.Node, applyCRD, applyObject func(context.Context, *plan.Node) error) (err error) {
	switch child := c.Checked.Child(node); {
	case node.External, node.Gate && child.Direct:
	case node.Gate:
		var done engine.Registered
		done, err = c.Engine.RegisterChild(ctx, c.nodeChild(node))
		c.at(node).urn = done.URN
	case child.Type == part.CRDType:
		err = applyCRD(ctx, node)
	default:
		err = applyObject(ctx, node)
	}
	if _, named := errors.AsType[refusal](err); err == nil || named {
		return err
	}
	return fmt.Errorf("apply %s: %w", node.ID, err)
}

// registerObject returns once the API server has accepted the object. It gives what the provider was given, which
// is the object after any transforms.
func (c *children) registerObject(ctx context.Context, node *plan.Node, child engine.Child, sent *object.Object) (engine.Value, error) {
	handsOver := c.Checked.Child(node).HandsOver
	if handsOver {
		sent = sent.Draft()
		sent.Body.Annotate(object.HandedOver, "true")
	}
	child.Inputs = engine.Conceal(sent, c.Secrets)
	done, err := c.Engine.RegisterChild(ctx, child)
	if err != nil {
		return engine.Value{}, err
	}
	p, given := c.at(node), done.Outputs.At("__inputs")
	p.urn, p.id = done.URN, done.ID
	p.written = object.Fields{"apiVersion": node.Body["apiVersion"], "kind": node.Kind}
	for _, field := range []string{"name", "namespace", "uid", "generation", "resourceVersion"} {
		p.written.Set(done.Outputs.At("metadata", field).Plain(), "metadata", field)
	}
	if node.Is(object.Service) {
		p.written["spec"] = done.Outputs.At("spec").Plain()
	}
	if c.digests {
		p.digest = rollback.Digest(given.Object())
	}
	annotation := func(key string) string { return given.At("metadata", "annotations", key).Str() }
	p.written.Annotate(object.ContentHash, done.Outputs.At("metadata", "annotations", object.ContentHash).Str())
	p.written.Annotate(object.SpecHash, annotation(object.SpecHash))
	p.skipAwait = annotation(object.SkipAwait) == "true" && !node.Is(object.CRD)
	// A transform may drop the annotations, and Chart v4's child has none.
	hash := annotation(object.ContentHash)
	marked := !ignoresAnnotations(node) && (hash != "" || child.Old != nil && child.Old.Owner == object.Owner{})
	p.behind = done.Skipped || p.id == "" ||
		marked && (hash != node.Body.Annotation(object.ContentHash) || annotation(object.Rewrite) != node.Body.Annotation(object.Rewrite))
	if handsOver {
		c.enlistObject(node)
	}
	return given, nil
}

func ignoresAnnotations(node *plan.Node) bool {
	return slices.ContainsFunc(node.IgnoreChanges, func(path string) bool { return path == "metadata" || path == "metadata.annotations" })
}

// behind lists the objects that have been registered but do not carry this render.
func (c *children) behind() []object.ID {
	var ids []object.ID
	for _, node := range c.Checked.Plan.Objects() {
		if c.at(node).behind {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

// registerHeld registers old children with their old inputs.
func (c *children) registerHeld(ctx context.Context, all []check.Held) error {
	var registrations safely.Group
	registrations.SetLimit(16)
	for _, held := range all {
		if held.Holder != "" {
			continue
		}
		registrations.Go(func() error {
			_, err := c.Engine.RegisterChild(ctx, c.heldChild(held, c.release))
			return err
		})
	}
	return registrations.Wait()
}

func (c *children) heldChild(held check.Held, dependencies ...engine.URN) engine.Child {
	child := c.newChild(held.Type(), held.URN.Name(), dependencies...)
	child.Old, child.Inputs, child.Retain = held.Entry, held.Unchanged(), held.Retain
	if !engine.IsKubernetes(held.Type()) {
		delete(child.Inputs, part.TokenOutput)
		child.Inputs["metadata"] = part.Metadata(held.Owner.Name)
	}
	child.Unprotected = child.Unprotected || held.HandedOver
	if held.Untouched {
		child.IgnoreChanges, child.Replacement = []string{"*"}, held.Replacement
	}
	return child
}
