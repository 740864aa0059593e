package engine

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Conceal returns an object's body with each field that shows a secret, or is hidden, marked as one. The fields that name the
// object stay plain, since its URN has them anyway.
func Conceal(o *object.Object, secrets *secrecy.Set) map[string]any {
	body := ConcealValues(o, secrets)
	for _, path := range o.Hidden {
		if !isName(path) {
			hide(body, path)
		}
	}
	return body
}

// ConcealValues is Conceal without the hidden fields, for a Child that names those.
func ConcealValues(o *object.Object, secrets *secrecy.Set) map[string]any {
	body := map[string]any{}
	for key, value := range o.Body {
		switch {
		case key == "apiVersion", key == "kind":
			body[key] = value
		case key == "metadata":
			metadata := map[string]any{}
			for field, value := range o.Body.Map(key) {
				metadata[field] = value
				if field != "name" && field != "namespace" {
					metadata[field] = ConcealValue(value, secrets)
				}
			}
			body[key] = metadata
		case o.Is(object.Secret) && (key == "data" || key == "stringData") && value != nil:
			body[key] = SecretField(value)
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
	fields, _ := value.(map[string]any)
	for key := range fields {
		if len(key) >= shortKey && secrets.Reveals(key) {
			return SecretField(value)
		}
	}
	if object.IsLeaf(value) && secrets.Reveals(value) {
		return SecretField(value)
	}
	return object.MapChildren(value, func(child any) any { return ConcealValue(child, secrets) })
}

// isMarked reports whether a decoded value is one that Secret has returned.
func isMarked(value any) bool { return object.At(value, resource.SigKey) == resource.SecretSig }

// SecretField is Secret for a field of an object, which may have an object.UnknownSecret in it.
func SecretField(value any) map[string]any {
	return Secret(object.MapLeaves(value, func(leaf any) any {
		if leaf == object.UnknownSecret {
			return object.Unknown
		}
		return leaf
	}))
}

// SecretPaths lists the fields that are marked as secret in what Conceal has returned. With wholeLists, a list counts
// as one field, as it does for the Kubernetes provider.
func SecretPaths(concealed any, wholeLists bool) (paths []string) {
	if isMarked(concealed) {
		return []string{""}
	}
	for step, child := range object.Children(concealed) {
		for _, below := range SecretPaths(child, wholeLists) {
			if key, isKey := step.(string); isKey {
				paths = append(paths, "."+key+below)
			} else if wholeLists {
				return []string{""}
			} else {
				paths = append(paths, fmt.Sprintf("[%d]%s", step, below))
			}
		}
	}
	return paths
}

// CollectSecrets adds each secret below the value to secrets.
func (v Value) CollectSecrets(secrets *secrecy.Set) {
	if v.IsSecret() {
		secrets.Add(v.Plain())
		return
	}
	for _, child := range v.children() {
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
	children := v.children()
	switch {
	case v.IsSecret():
		return false
	case len(children) == 0:
		return secrets.Reveals(v.Plain())
	}
	return slices.ContainsFunc(children, func(child Value) bool { return child.reveals(secrets) })
}
