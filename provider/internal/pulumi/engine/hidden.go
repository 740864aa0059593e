package engine

import (
	"errors"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file makes the fields secret that an object's Hidden names. For a child that happens after the program's
// transforms, which must read those fields as they would any other.

// hide is for a body that ConcealValues has returned.
func hide(value any, path object.Path) any {
	fields, isMap := value.(map[string]any)
	items, isList := value.([]any)
	switch {
	case value == nil, isMarked(value):
	case len(path) == 0:
		return SecretField(reveal(value))
	case isMap && fields[path[0]] != nil:
		fields[path[0]] = hide(fields[path[0]], path[1:])
	case isList:
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(items) {
			items[i] = hide(items[i], path[1:])
		}
	}
	return value
}

// reveal drops the marks below a value that is to be secret as a whole.
func reveal(value any) any {
	if isMarked(value) {
		return object.At(value, "value")
	}
	return object.MapChildren(value, reveal)
}

// isName reports whether a path is of the name or the namespace, which the URN has anyway.
func isName(path object.Path) bool {
	return len(path) == 2 && path[0] == "metadata" && (path[1] == "name" || path[1] == "namespace")
}

// hideOnWire ends each path at a list, since the Kubernetes provider hides one as a whole.
func hideOnWire(inputs *structpb.Struct, paths []object.Path) (err error) {
	for _, path := range slices.DeleteFunc(slices.Clone(paths), isName) {
		if holder, key := holderOf(inputs, path); holder != nil {
			err = errors.Join(err, Set(holder, key, Secret(Value{holder.GetFields()[key]}.Plain())))
		}
	}
	return err
}

// holderOf finds the field at which a path is to be hidden. holder is nil if there is none, or if it is secret already.
// An unknown on the way stays plain, as the map will be for which it stands.
func holderOf(inputs *structpb.Struct, path object.Path) (holder *structpb.Struct, key string) {
	for i, step := range path {
		value := Value{inputs.GetFields()[step]}
		switch {
		case value.IsSecret() || value.Plain() == nil:
			return nil, ""
		case i == len(path)-1 || value.Items() != nil:
			return inputs, step
		}
		inputs = value.wire.GetStructValue()
	}
	return nil, ""
}

// HiddenShapes gives the paths of an object's hidden maps and lists, for a Child's HideDiffs: the engine would print which
// keys come and go. below leads to the object in the inputs.
func HiddenShapes(o *object.Object, below ...any) (paths []string) {
	for _, path := range o.Hidden {
		if !object.IsLeaf(path.In(o.Body)) {
			paths = append(paths, resource.PropertyPath(slices.Concat(below, path.Steps(o.Body))).String())
		}
	}
	return paths
}

// HiddenShapes is the same for those of an earlier revision's hidden fields that the state has as secrets. It is nil for a nil entry.
func (e *Entry) HiddenShapes(earlier []object.Path, below ...any) []string {
	if e == nil || earlier == nil {
		return nil
	}
	hidden := slices.DeleteFunc(slices.Clone(earlier), func(path object.Path) bool { return e.Shows(&object.Object{Hidden: []object.Path{path}}) })
	return HiddenShapes(&object.Object{Body: e.Inputs(), Hidden: hidden}, below...)
}

// Shows reports whether the state has one of an object's hidden fields in the plain.
func (e *Entry) Shows(o *object.Object) bool {
	return slices.ContainsFunc(o.Hidden, func(path object.Path) bool {
		holder, _ := holderOf(e.wireInputs(), path)
		return holder != nil && !isName(path)
	})
}
