package compact

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// Record implements backend.Backend. It registers the Objects resource with a member for each entry that the chart has, or has yet to prune.
// It comes after the writes, so the state may lag behind the cluster, but never leads.
func (b Backend) Record(ctx context.Context, inv inventory.Inventory) (recorded bool, err error) {
	members, guessed := []engine.Member{}, b.Decision.Guesses()
	for _, e := range inv.Sorted() {
		op, old := b.Checked.Operations.Find(e.ID), b.Stack.Members[e.ID]
		isWanted := op != nil && op.Wanted != nil
		switch {
		case isWanted && b.HasResource(op.Wanted.Node), e.Released, e.Dropped && !isWanted && (op == nil || !op.IsPostponed()):
		case isWanted && e.Sent.Hash == op.Wanted.Hash && e.Pending == nil && (old == nil || b.IsOpen() || guessed):
			members = append(members, b.member(op, old))
		case old != nil:
			members = append(members, old.Member())
		}
	}
	for _, id := range object.SortedIDs(b.Stack.Members) {
		// Nothing is shown as deleted on the word of a guess.
		if guessed && inv.Entries[id] == nil {
			members = append(members, b.Stack.Members[id].Member())
		}
	}
	for i, member := range members {
		if e := inv.Entries[memberID(member)]; e != nil && b.IsOpen() {
			members[i].UID, members[i].Retain = e.UID, e.Retain || e.Adopted
		}
	}
	return b.register(ctx, members)
}

func (b Backend) member(op *operation.Operation, old *engine.Entry) engine.Member {
	w := op.Wanted
	member := engine.Member{Depth: w.Depth, Retain: w.Retain}
	member.Type, member.Name = b.Name(w.Node, w.Shared)
	if w.Shared {
		member.Inputs = b.CRDInputs(op)
		maps.Copy(member.Inputs, map[string]any{"name": b.Registrar.Release.Name, "namespace": b.Registrar.Release.Namespace, "crd": op.Name})
	} else {
		body := w.Body
		if b.Registrar.Chart.Preview {
			body = w.Generated.Replace(body, b.Checked.Secrets.UnknownFor)
			body.Set(op.Name, "metadata", "name")
		}
		member.Inputs = concealLeaves(op.Object().WithBody(body), b.Checked.Secrets)
	}
	if old == nil {
		return member
	}
	// A write must show in the diff, also where the object reads as it did.
	last, attempt := old.Member(), fmt.Sprintf("in attempt %d", b.Decision.Attempt)
	member.Replaced, member.Rewritten = last.Replaced, last.Rewritten
	switch {
	case op.Action == operation.Recreate:
		member.Replaced = attempt
	case op.Writes() && readsAlike(member, last):
		member.Rewritten = attempt
	}
	return member
}

// readsAlike reports whether the engine shows no difference between two members. It shows none in what is secret alone.
func readsAlike(a, b engine.Member) bool {
	return reflect.DeepEqual(engine.Encode(shown(a)).Plain(), engine.Encode(shown(b)).Plain())
}

// concealLeaves leaves the keys of a Secret's data readable, so that a diff can say which of them changes.
func concealLeaves(o *object.Object, secrets *secrecy.Set) map[string]any {
	inputs, data := engine.Conceal(o, secrets), o.Body.Map("data")
	if slices.ContainsFunc(o.Hidden, object.Path{"data"}.HasPrefix) {
		return inputs
	}
	if o.Is(object.Secret) && object.IsUnknown(o.Body["data"]) {
		// It will be a plain map of secrets.
		inputs["data"] = object.Unknown
	}
	if !o.Is(object.Secret) || data == nil {
		return inputs
	}
	leaves := map[string]any{}
	for key, value := range data {
		if secrets.Reveals(key) {
			return inputs
		}
		leaves[key] = engine.SecretField(value)
	}
	inputs["data"] = leaves
	return inputs
}

func hashOf(member *engine.Entry) string {
	if member.Type() == part.CRDType {
		return member.Inputs().Str("hash")
	}
	return member.Hash
}

func memberID(member engine.Member) object.ID {
	body := object.Fields(member.Inputs)
	if member.Type == part.CRDType {
		return object.Named(object.CRD, "", body.Str("crd"))
	}
	return body.ID()
}

func (b Backend) register(ctx context.Context, members []engine.Member) (recorded bool, err error) {
	slices.SortFunc(members, func(a, b engine.Member) int { return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name)) })
	objects, unshown := map[string]any{}, []any{}
	for _, member := range members {
		objects[memberID(member).Qualified()] = shown(member)
		hash := engine.Encode(object.Fields(member.Inputs).Map("metadata")).At("annotations", object.ContentHash).Str()
		if object.HasUnknown(member.Inputs) {
			hash = object.Unknown
		}
		unshown = append(unshown, member.Type, member.Name, member.Retain, member.Depth, hash)
	}
	inputs := map[string]any{part.DigestInput: object.Hash(unshown, "")}
	b.Registrar.Members.Store(&members)
	child := b.Registrar.Child(part.ObjectsType, b.Registrar.Chart.Name, b.After)
	for _, op := range b.members() {
		// Only the state changes for a member that a rollback, or an update that was cut short, has written.
		if old := b.Stack.Members[op.ID]; old != nil && op.Action == operation.Keep && hashOf(old) != op.Wanted.Hash {
			child.HideDiffs = append(child.HideDiffs, drift.Path{op.Qualified()}.String())
		}
		child.HideDiffs = append(child.HideDiffs, engine.HiddenShapes(op.Wanted.Node.Object, op.Qualified())...)
		child.HideDiffs = append(child.HideDiffs, b.Stack.Members[op.ID].HiddenShapes(b.HiddenEarlier(op.ID), op.Qualified())...)
	}
	b.Registrar.Objects.Set(objects, child.HideDiffs...)
	if b.Stack.Holder != nil {
		child.Old = b.Stack.Holder.Entry
	}
	done, err := b.Registrar.RegisterPart(ctx, child, part.State{Deletion: b.Registrar.Deletion, Protected: b.Registrar.Chart.Protect}, inputs)
	return err == nil && done.Outputs.At(part.DigestInput).Str() == inputs[part.DigestInput], err
}

// unreviewed are the annotations that say nothing to a reviewer.
var unreviewed = []string{
	object.ContentHash, object.SpecHash, object.ConfigHash, object.WaitFor, object.FieldManager, object.ReleaseName, object.ReleaseNamespace,
}

// shown is a member as the Objects resource's input has it.
func shown(member engine.Member) map[string]any {
	body := object.Fields(member.Inputs)
	input := map[string]any{"versions": body["versions"], "hash": body["hash"]}
	if member.Type != part.CRDType {
		metadata, annotations := maps.Clone(map[string]any(body.Map("metadata"))), maps.Clone(map[string]any(body.Map("metadata", "annotations")))
		maps.DeleteFunc(annotations, func(key string, _ any) bool { return slices.Contains(unreviewed, key) })
		switch {
		case object.IsUnknown(metadata["annotations"]):
		case len(annotations) == 0:
			delete(metadata, "annotations")
		default:
			metadata["annotations"] = annotations
		}
		input = maps.Clone(member.Inputs)
		input["metadata"] = metadata
	}
	if member.Replaced != "" {
		input["replaced"] = member.Replaced
	}
	if member.Rewritten != "" {
		input["rewritten"] = member.Rewritten
	}
	return input
}
