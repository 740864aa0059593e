package render

import (
	"encoding/base64"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// AsFound is a field that keeps the value which the cluster has, since the draws that gave it cannot be recovered.
type AsFound struct {
	Object object.ID   `json:"object"`
	Path   object.Path `json:"path"`
	Value  any         `json:"value"`
	// InPlaceOf is set for a checksum. That stays as it was found for as long as the templates give this.
	InPlaceOf string `json:"inPlaceOf,omitempty"`
}

// StillAsFound picks the checksums that are to stay in the result.
func (r *Result) StillAsFound(fields []AsFound) []AsFound {
	objects := object.Index(r.Objects)
	return slices.DeleteFunc(slices.Clone(fields), func(f AsFound) bool {
		return f.InPlaceOf == "" || objects[f.Object] == nil || f.Path.In(objects[f.Object].Body) != f.InPlaceOf
	})
}

// With returns the result with those fields as they were found.
func (r *Result) With(fields []AsFound) *Result {
	changed := *r
	changed.Objects, changed.Hooks = slices.Clone(r.Objects), slices.Clone(r.Hooks)
	set := func(o *object.Object) *object.Object {
		for _, field := range fields {
			if field.Object == o.ID && len(field.Path) > 0 {
				o = o.Clone()
				field.Path.Replace(o.Body, field.Value)
			}
		}
		return o
	}
	for i, o := range r.Objects {
		changed.Objects[i] = set(o)
		changed.rewritten = changed.rewritten || changed.Objects[i] != o
	}
	for i, hook := range r.Hooks {
		changed.Hooks[i].Object = set(hook.Object)
	}
	return &changed
}

// SecretKey is the field in which a Secret has a key, with another text.
func SecretKey(secret *object.Object, key, text string) AsFound {
	if secret.Body.Get("stringData", key) != nil {
		return AsFound{Object: secret.ID, Path: object.Path{"stringData", key}, Value: text}
	}
	return AsFound{Object: secret.ID, Path: object.Path{"data", key}, Value: base64.StdEncoding.EncodeToString([]byte(text))}
}
