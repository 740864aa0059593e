package children

import (
	"context"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check"
)

// This file shows an object to the program's transforms as the child that it is, or would be.

// Transform implements check.Backend.
func (b *Base) Transform(ctx context.Context, node *plan.Node) (check.Transformed, error) {
	if !b.HasResource(node) && !b.TransformsReachAll {
		return check.Transformed{}, nil
	}
	return b.transform(ctx, node)
}

// TransformHook implements check.Backend.
func (b *Base) TransformHook(ctx context.Context, hook *object.Object) (check.Transformed, error) {
	return b.transform(ctx, &plan.Node{Object: hook})
}

func (b *Base) transform(ctx context.Context, node *plan.Node) (check.Transformed, error) {
	child := b.Registrar.Child(b.Name(node, false))
	child.Inputs, child.IgnoreChanges = engine.ConcealValues(node.Object, b.Secrets), node.IgnoreChanges
	given, err := b.Engine.Transform(ctx, child)
	if err != nil {
		return check.Transformed{}, err
	}
	t := check.Transformed{Body: given.Inputs.Body(), IgnoreChanges: given.IgnoreChanges, Retain: given.Retain, Protect: given.Protect}
	if hash := object.Hash(t.Body, ""); b.Final || hash != object.Unknown && hash == object.Hash(node.Body, "") {
		// The engine would have turned each integer into a float.
		t.Body = node.Draft().Body
		return t, nil
	}
	t.Changed, t.Unknown = true, object.HasUnknown(map[string]any(t.Body)) && !object.HasUnknown(map[string]any(node.Body))
	followHidden(node.Object, t.Body)
	searched := given.Inputs
	if node.Is(object.Secret) {
		// Its data is always secret.
		searched = searched.Field("metadata")
	}
	searched.CollectNewSecrets(b.Secrets, b.Hidden, &b.added)
	return t, nil
}

// followHidden keeps an object's hidden fields hidden in what the transforms have made of it. Those may have moved the
// items of a list, or copied a field.
func followHidden(o *object.Object, transformed object.Fields) {
	var leaves secrecy.Set
	leaves.AddStrings(o.HiddenLeaves()...)
	hidden := o.Hidden
	object.Differences(transformed, o.Body, func(changed object.Path, _ bool) {
		changed = changed.ToList(transformed)
		_, isMap := changed.In(o.Body).(map[string]any)
		holdsHidden := slices.ContainsFunc(hidden, func(path object.Path) bool { return path.HasPrefix(changed) })
		if hidden != nil && !isMap && (holdsHidden || leaves.RevealedIn(changed.In(transformed))) {
			o.Hide(changed)
		}
	})
}

// AddedSecrets implements check.Backend.
func (b *Base) AddedSecrets() []string { return b.added.Strings() }
