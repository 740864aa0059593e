package object

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
)

// Hide adds a path to Hidden. What says which object it is cannot be hidden, so the body and its metadata stand for their other fields.
func (o *Object) Hide(path Path) {
	switch path.String() {
	case "", "metadata":
		fields, _ := path.In(o.Body).(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if !slices.Contains([]string{"apiVersion", "kind", "name", "namespace"}, key) {
				o.Hide(append(slices.Clip(path), key))
			}
		}
	case "apiVersion", "kind":
	default:
		if !slices.ContainsFunc(o.Hidden, path.HasPrefix) {
			o.Hidden = append(slices.DeleteFunc(slices.Clone(o.Hidden), func(below Path) bool { return below.HasPrefix(path) }), path)
		}
	}
}

// HiddenLeaves lists the values at the hidden paths and below them, as text.
func (o *Object) HiddenLeaves() (leaves []string) {
	for _, path := range o.Hidden {
		Leaves(path.In(o.Body), func(leaf any) { leaves = append(leaves, fmt.Sprint(leaf)) })
	}
	return leaves
}

// Hides reports whether value, which was taken from the object, has one of its hidden leaves.
func (o *Object) Hides(value any) bool {
	hidden := o.HiddenLeaves()
	return AnyLeaf(value, func(leaf any) bool { return slices.Contains(hidden, fmt.Sprint(leaf)) })
}

// SecretData gives the values of a Secret by key, decoded.
func (f Fields) SecretData() map[string]string {
	data := map[string]string{}
	for key, encoded := range f.StringMap("data") {
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			data[key] = string(decoded)
		}
	}
	maps.Copy(data, f.StringMap("stringData"))
	return data
}
