package engine

import (
	"maps"
	"reflect"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Conceal returns a child's body with each field that shows a secret marked as one. The fields that name the
// object stay plain, since its URN has them anyway.
func Conceal(o *object.Object, secrets *secrecy.Set) map[string]any {
	body := map[string]any{}
	for key, value := range o.Body {
		switch {
		case key == "apiVersion", key == "kind":
			body[key] = value
		case key == "metadata":
			metadata := map[string]any{}
			for field, value := range o.Body.Map(key) {
				if metadata[field] = value; field != "name" && field != "namespace" {
					metadata[field] = ConcealValue(value, secrets)
				}
			}
			body[key] = metadata
		case o.Is(object.Secret) && (key == "data" || key == "stringData") && value != nil:
			body[key] = Secret(value)
		default:
			body[key] = ConcealValue(value, secrets)
		}
	}
	return body
}

// A shorter key is more likely Kubernetes' own word, such as "name", than a secret that happens to match it.
const shortKey = 8

// ConcealValue marks as secret whatever shows one below value.
func ConcealValue(value any, secrets *secrecy.Set) any {
	switch v := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, child := range v {
			if len(key) >= shortKey && secrets.Reveals(key) {
				return Secret(v)
			}
			fields[key] = ConcealValue(child, secrets)
		}
		return fields
	case []any:
		list := make([]any, len(v))
		for i, child := range v {
			list[i] = ConcealValue(child, secrets)
		}
		return list
	}
	if value != object.Unknown && secrets.Reveals(value) {
		return Secret(value)
	}
	return value
}

// ConcealUnknowns marks as secret the unknowns of each list that has a secret in sample, which is the same object with
// its unknowns filled in. The Kubernetes provider hides such a list whole, and a saved plan tells that from a plain one.
func ConcealUnknowns(inputs map[string]any, sample object.Fields, secrets *secrecy.Set) {
	for key, value := range inputs {
		switch v := value.(type) {
		case map[string]any:
			ConcealUnknowns(v, sample.Map(key), secrets)
		case []any:
			if object.HasUnknown(v) && !reflect.DeepEqual(ConcealValue(sample[key], secrets), sample[key]) {
				inputs[key] = object.MapLeaves(v, concealUnknown)
			}
		}
	}
}

func concealUnknown(leaf any) any {
	if leaf == object.Unknown {
		return Secret(leaf)
	}
	return leaf
}

// CollectSecrets adds each secret below the value to secrets.
func (v Value) CollectSecrets(secrets *secrecy.Set) {
	if v.IsSecret() {
		secrets.Add(v.Plain())
		return
	}
	for _, child := range v.Fields() {
		child.CollectSecrets(secrets)
	}
	for _, child := range v.Items() {
		child.CollectSecrets(secrets)
	}
}

// CollectNewSecrets adds to each of the sets the secrets below the value that show none of the known ones.
func (v Value) CollectNewSecrets(known *secrecy.Set, sets ...*secrecy.Set) {
	var found secrecy.Set
	v.CollectSecrets(&found)
	texts := slices.DeleteFunc(found.Strings(), func(text string) bool { return known.Reveals(text) })
	for _, set := range sets {
		set.AddStrings(texts...)
	}
}

func (v Value) reveals(secrets *secrecy.Set) bool {
	children := append(slices.Collect(maps.Values(v.Fields())), v.Items()...)
	switch {
	case v.IsSecret():
		return false
	case len(children) == 0:
		return secrets.Reveals(v.Plain())
	}
	return slices.ContainsFunc(children, func(child Value) bool { return child.reveals(secrets) })
}
