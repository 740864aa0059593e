package deploy

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/check"
)

// This file registers the Objects resource of a compact chart. Its inputs show each object, for the engine to compare.
// Its output holds each as it was written, for later runs.

// Members implements part.Run.
func (c *children) Members() []engine.Member { return c.members }

// enlist notes that a node's object is as the given inputs say.
func (c *children) enlist(node *plan.Node, inputs map[string]any) {
	child, p := c.Checked.Child(node), c.at(node)
	p.member = &engine.Member{Type: child.Type, Name: child.Name, UID: p.written.UID(), Inputs: inputs, Retain: node.Retain}
	if child.Old != nil && !child.Writes {
		p.member.Replaced = child.Old.Member().Replaced
	} else if len(child.Immutable) > 0 || child.Wiped || child.Discard != "" {
		p.member.Replaced = fmt.Sprintf("in attempt %d", c.Decision.Attempt)
	}
}

// enlistObject is enlist for an object. One that does not change keeps the inputs that it has.
func (c *children) enlistObject(node *plan.Node) {
	switch child := c.Checked.Child(node); {
	case node.Is(object.CRD):
	case child.Direct && !child.Writes:
		c.enlist(node, child.Old.Unchanged())
	default:
		c.enlist(node, concealLeaves(asStored(node), c.Secrets))
	}
}

// asStored is a node's object in the form that the Kubernetes provider would give it.
func asStored(node *plan.Node) *object.Object {
	o := node.Draft()
	normalize.DropUnknown(o.Body)
	o.Body = drift.Stored(o.Body)
	return o
}

// concealLeaves leaves the keys of a Secret's data readable, so that a diff can say which of them changes.
func concealLeaves(o *object.Object, secrets *secrecy.Set) map[string]any {
	inputs := engine.Conceal(o, secrets)
	if data := o.Body.Map("data"); o.Is(object.Secret) && data != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(data)), func(key string) bool { return secrets.Reveals(key) }) {
		leaves := map[string]any{}
		for key, value := range data {
			leaves[key] = engine.Secret(value)
		}
		inputs["data"] = leaves
	}
	return inputs
}

// gather lists the members as they stand: what this run has written, and else what was there. pruned says that those
// which have left the chart are gone.
func (c *children) gather(pruned bool) []engine.Member {
	var members []engine.Member
	depths, planned := make([]int, len(c.placed)), map[object.ID]bool{}
	for _, node := range c.Checked.Plan.Nodes {
		for _, edge := range node.Needs {
			depths[node.Position] = max(depths[node.Position], depths[edge.On.Position]+1)
		}
		child, p := c.Checked.Child(node), c.at(node)
		if planned[node.ID] = p.member != nil && !p.behind || !child.Direct && !child.HandsOver; p.member != nil && !p.behind {
			p.member.Depth = depths[node.Position]
			members = append(members, *p.member)
		}
	}
	for _, old := range c.oldMembers() {
		held := slices.ContainsFunc(c.Checked.Held, func(held check.Held) bool { return held.Entry == old })
		if id := memberID(old); !planned[id] && (!pruned || held || c.Loaded.Index[id] != nil) {
			members = append(members, old.Member())
		}
	}
	return members
}

// oldMembers are the objects and the Crd parts that the engine would not delete.
func (c *children) oldMembers() []*engine.Entry {
	var entries []*engine.Entry
	for _, id := range object.SortedIDs(c.Observed.Stack.Objects) {
		if e := c.Observed.Stack.Objects[id]; e.Direct() && !id.Is(object.CRD) {
			entries = append(entries, e)
		}
	}
	for _, p := range c.Observed.Stack.Parts {
		if p.Direct() {
			entries = append(entries, p.Entry)
		}
	}
	return entries
}

func memberID(e *engine.Entry) object.ID {
	if e.Type() == part.CRDType {
		return object.Named(object.CRD, "", e.Inputs().Str("crd"))
	}
	return e.ID
}

// isGuarded reports whether the chart leaves compact mode, and the engine would refuse to drop the Objects resource.
// That then stays for one update, empty and unprotected.
func (c *children) isGuarded() bool {
	return !c.In.Compact && c.Observed.Stack.Holder != nil && c.Observed.Stack.Holder.State.Protected
}

// holdMembers registers the Objects resource as it is.
func (c *children) holdMembers(ctx context.Context) error {
	var members []engine.Member
	for _, old := range c.oldMembers() {
		members = append(members, old.Member())
	}
	_, err := c.registerMembers(ctx, members)
	return err
}

// registerMembers reports whether the state has them now. It has not if the resource was left out of the update.
func (c *children) registerMembers(ctx context.Context, members []engine.Member) (recorded bool, err error) {
	slices.SortFunc(members, func(a, b engine.Member) int { return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name)) })
	inputs, unseen := map[string]any{}, []any{}
	for _, member := range members {
		key, shown := show(member)
		inputs[key] = shown
		hash, _ := object.Fields(member.Inputs).Get("metadata", "annotations", object.ContentHash).(string)
		unseen = append(unseen, member.Type, member.Name, member.Retain, member.Depth, hash)
	}
	c.members, inputs["digest"] = members, stamp.Hash(unseen, "")
	child := c.newChild(part.ObjectsType, c.Chart.Name, c.release)
	if holder := c.Observed.Stack.Holder; holder != nil {
		child.Old = holder.Entry
	}
	child.Unprotected = !c.In.Compact && len(members) == 0
	state := part.State{Deletion: c.Deletion(), Protected: c.Chart.Protect && !child.Unprotected}
	done, err := c.registerPart(ctx, child, state, inputs)
	return err == nil && done.Outputs.At("digest").Str() == inputs["digest"], err
}

// show gives a member's input: its name, and its body less the annotations that say nothing to a reviewer.
func show(member engine.Member) (key string, shown map[string]any) {
	body := object.Fields(member.Inputs)
	if member.Type == part.CRDType {
		return object.Named(object.CRD, "", body.Str("crd")).String(), map[string]any{"versions": body["versions"], "hash": body["hash"]}
	}
	metadata, annotations := maps.Clone(map[string]any(body.Map("metadata"))), maps.Clone(map[string]any(body.Map("metadata", "annotations")))
	for _, key := range []string{
		object.ContentHash, object.SpecHash, object.ConfigHash, object.WaitFor, object.FieldManager, object.HandedOver, object.ReleaseName, object.ReleaseNamespace,
	} {
		delete(annotations, key)
	}
	if metadata["annotations"] = annotations; len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	shown = maps.Clone(member.Inputs)
	if shown["metadata"] = metadata; member.Replaced != "" {
		shown["replaced"] = member.Replaced
	}
	id := body.ID()
	if id.IsCustom() {
		id.Kind += "." + id.Group
	}
	return id.String(), shown
}

// placeCRD is registerCRD for a member.
func (c *children) placeCRD(node *plan.Node, inputs map[string]any) (token string) {
	token = rand.Text()
	if old := c.Observed.Stack.CRD(node.ID); old != nil {
		token = old.State.Token
	}
	c.at(node).written = node.Body
	c.enlistCRD(node, inputs, token)
	return token
}

func (c *children) enlistCRD(node *plan.Node, inputs map[string]any, token string) {
	release := c.Loaded.Release
	c.enlist(node, map[string]any{
		"name": release.Name, "namespace": release.Namespace, "crd": node.Name, part.TokenOutput: token, "versions": inputs["versions"], "hash": inputs["hash"],
	})
}
