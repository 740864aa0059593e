// Package normalize makes an object that Helm 3 would install acceptable to server-side apply, which is stricter. It is pure.
package normalize

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Objects mends a chart's objects in place, and warns of each change. crd returns a custom kind's definition, or nil.
func Objects(objects []*object.Object, crd func(*object.Object) object.Fields) (warnings []string) {
	for _, o := range objects {
		if o.Is(object.Secret, object.ConfigMap) {
			fillNullData(o.Body)
		}
		var notes []string
		if o.IsCustom() {
			notes = dropUndeclared(o, crd(o))
		} else if !o.Is(object.CRD) {
			notes = dropDuplicates(o, objects)
		}
		for _, note := range notes {
			warnings = append(warnings, fmt.Sprintf("%s (%s): %s", o.ID, o.Source, note))
		}
	}
	return warnings
}

// Unknown warns of the fields that an object of a built-in kind cannot have. The Kubernetes provider drops them
// silently, as Helm 3 does.
func Unknown(o *object.Object) []string {
	if _, unknown := decode(o.Body); len(unknown) > 0 {
		return []string{fmt.Sprintf("%s (%s): left out: %s", o.ID, o.Source, text.List(unknown))}
	}
	return nil
}

// UnknownKeys gives the last key of each field that an object of a built-in kind cannot have.
func UnknownKeys(o *object.Object) (keys []string) {
	_, unknown := decode(o.Body)
	for _, field := range unknown {
		path := strings.TrimSuffix(field.Error(), `"`)
		keys = append(keys, path[strings.LastIndexAny(path, `."`)+1:])
	}
	return keys
}

// Canonical gives the fields of a built-in kind as the Kubernetes provider's Check returns them: in the API's own
// spelling, and without the zeroes that the API leaves out. Unknowns stay. Any other body is returned as it is.
func Canonical(body object.Fields) object.Fields {
	// An unknown is a string, where the kind may have a number or a map.
	known, _ := object.MapLeaves(map[string]any(body), func(leaf any) any {
		if object.IsUnknown(leaf) {
			return nil
		}
		return leaf
	}).(map[string]any)
	typed, err := scheme.Scheme.New(body.GVK())
	if err != nil || body.ID().Is(object.Secret) || runtime.DefaultUnstructuredConverter.FromUnstructured(known, typed) != nil {
		return body
	}
	canonical, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // it was made from the like
	intersect(canonical, known)
	restored, _ := withUnknownsOf(map[string]any(body), canonical).(map[string]any)
	return restored
}

// withUnknownsOf puts the unknowns of original in their places in value.
func withUnknownsOf(original, value any) any {
	if !object.HasUnknown(original) {
		return value
	}
	fields, isMap := value.(map[string]any)
	items, _ := value.([]any)
	switch v := original.(type) {
	case map[string]any:
		for key, child := range v {
			if isMap && object.HasUnknown(child) {
				fields[key] = withUnknownsOf(child, fields[key])
			}
		}
		if isMap {
			return fields
		}
	case []any:
		for i := range min(len(v), len(items)) {
			items[i] = withUnknownsOf(v[i], items[i])
		}
		if len(v) == len(items) {
			return items
		}
	}
	return original
}

func decode(body object.Fields) (typed runtime.Object, unknown []error) {
	typed, err := scheme.Scheme.New(body.GVK())
	if err != nil {
		return nil, nil
	}
	if strict, ok := runtime.AsStrictDecodingError(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(body, typed, true)); ok {
		unknown = strict.Errors()
	}
	return typed, unknown
}

// DropUnknown removes the fields that a built-in kind cannot have, as the Kubernetes provider would.
func DropUnknown(body object.Fields) {
	if typed, unknown := decode(body); len(unknown) > 0 {
		known, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // it was made from the like
		intersect(map[string]any(body), known)
	}
}

// intersect removes from value, at any depth, the keys that known lacks.
func intersect(value, known any) {
	fields, _ := value.(map[string]any)
	for step, child := range object.Children(value) {
		if counterpart, found := object.Child(known, step); found {
			intersect(child, counterpart)
		} else {
			delete(fields, fmt.Sprint(step))
		}
	}
}

// metadataFields are those that a chart may give a custom resource.
var metadataFields = []string{"name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences", "creationTimestamp"}

// dropUndeclared removes the fields that a custom resource's CRD lacks, as the API server would on a create.
func dropUndeclared(o *object.Object, crd object.Fields) []string {
	var dropped []string
	if schema := schemaOf(o.Body, crd); schema != nil {
		dropped = prune(map[string]any(o.Body), schema, "", true)
	}
	for _, key := range slices.Sorted(maps.Keys(o.Body.Map("metadata"))) {
		if !slices.Contains(metadataFields, key) {
			delete(o.Body.Map("metadata"), key)
			dropped = append(dropped, "metadata."+key)
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	return []string{"left out, since its CRD has no such field: " + text.List(dropped)}
}

// schemaOf returns the schema that a CRD has for the version of a custom resource, or nil.
func schemaOf(body, crd object.Fields) object.Fields {
	for _, version := range crd.List("spec", "versions") {
		if version.Str("name") == body.GVK().Version {
			return version.Map("schema", "openAPIV3Schema")
		}
	}
	return nil
}

// fieldSchema returns the schema of an object's field, or nil if it has none.
func fieldSchema(schema object.Fields, key string) object.Fields {
	if declared := schema.Map("properties", key); declared != nil {
		return declared
	}
	return schema.Map("additionalProperties")
}

func preservesUnknown(schema object.Fields) bool {
	return schema["x-kubernetes-preserve-unknown-fields"] == true || schema["additionalProperties"] == true
}

func prune(value any, schema object.Fields, path string, isResource bool) (dropped []string) {
	if items, ok := value.([]any); ok && schema.Map("items") != nil {
		for i, item := range items {
			dropped = append(dropped, prune(item, schema.Map("items"), fmt.Sprintf("%s[%d]", path, i), false)...)
		}
	}
	fields, _ := value.(map[string]any)
	isResource = isResource || schema["x-kubernetes-embedded-resource"] == true
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		declared, at := fieldSchema(schema, key), strings.TrimPrefix(path+"."+key, ".")
		switch {
		case isResource && (key == "apiVersion" || key == "kind" || key == "metadata"):
		case declared != nil:
			dropped = append(dropped, prune(fields[key], declared, at, false)...)
		case !preservesUnknown(schema):
			delete(fields, key)
			dropped = append(dropped, at)
		}
	}
	return dropped
}

// DropEmpty removes the empty lists and maps that the API server does not return. The Kubernetes provider would show
// each as a change for ever, and replace a Secret for it.
func DropEmpty(o *object.Object) {
	drop := func(holder object.Fields, key string) {
		if list, ok := holder[key].([]any); ok && len(list) == 0 {
			delete(holder, key)
		}
	}
	if o.IsCustom() {
		return
	}
	for _, strategy := range strategies {
		if update := o.Body.Map("spec", strategy, "rollingUpdate"); update != nil && len(update) == 0 {
			delete(o.Body.Map("spec", strategy), "rollingUpdate")
		}
	}
	for _, key := range dataFields {
		if entries := o.Body.Map(key); o.Is(object.Secret, object.ConfigMap) && entries != nil && len(entries) == 0 {
			delete(o.Body, key)
		}
	}
	for _, key := range []string{"rules", "endpoints", "ports"} {
		drop(o.Body, key)
	}
	drop(o.Body.Map("spec"), "limits")
	for _, volume := range o.Body.PodTemplate().List("spec", "volumes") {
		drop(volume.Map("projected"), "sources")
	}
}
