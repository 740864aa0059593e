package normalize

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// A template that prints nothing after a key leaves a null. Up to 4.29 the Kubernetes provider drops every null. Later
// ones keep them, and then see a change in each run, for which they replace a Secret. Server-side apply refuses some.
// So no null is sent, unless it means something.

// dataFields hold the entries of a Secret or a ConfigMap.
var dataFields = []string{"data", "stringData", "binaryData"}

// fillNullData gives a Secret or a ConfigMap an empty entry for a null one, as Helm does. A pod may need the key.
func fillNullData(body object.Fields) {
	for _, field := range dataFields {
		entries := body.Map(field)
		for key, value := range entries {
			if value == nil {
				entries[key] = ""
			}
		}
	}
}

// DropNulls removes the nulls of a body. crd is the definition of a custom resource, or nil. last gives the body as
// it was last written, or nil.
func DropNulls(body, crd object.Fields, last func() object.Fields) {
	switch id := body.ID(); {
	case id.Is(object.CRD) || !HasNull(body):
	case id.IsCustom():
		dropUndeclaredNulls(map[string]any(body), schemaOf(body, crd), false)
	default:
		var zeroes map[string]any
		if typed, _ := decode(body); typed != nil {
			zeroes, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // it was made from the like
		}
		dropBuiltInNulls(map[string]any(body), zeroes, map[string]any(last()))
	}
}

// HasNull reports whether a body has a null anywhere.
func HasNull(body object.Fields) bool {
	return object.AnyLeaf(map[string]any(body), func(leaf any) bool { return leaf == nil })
}

// dropBuiltInNulls is also given the value with each null as Go's types read it, and as it was last written. Where
// Helm or a provider has already written such a zero value, it stays: to drop it would restart pods, or run a Job again.
func dropBuiltInNulls(value, zeroes, last any) {
	fields, isMap := value.(map[string]any)
	for step, child := range object.Children(value) {
		written, wasWritten := object.Child(last, step)
		switch zero := lastingZero(object.At(zeroes, step)); {
		case child != nil || !isMap:
			dropBuiltInNulls(child, object.At(zeroes, step), written)
		case zero != nil && wasWritten && (written == nil || reflect.DeepEqual(written, zero)):
			fields[step.(string)] = zero
		default:
			delete(fields, step.(string))
		}
	}
}

// lastingZero returns nil for a zero value that the API server replaces with a default, as it does a targetPort of 0.
func lastingZero(zero any) any {
	switch zero.(type) {
	case string:
		return zero
	case map[string]any:
		return map[string]any{}
	}
	return nil
}

// dropUndeclaredNulls keeps the nulls that the API server would store: in a nullable field, and in free-form content.
func dropUndeclaredNulls(value any, schema object.Fields, freeForm bool) {
	items, _ := value.([]any)
	for _, item := range items {
		dropUndeclaredNulls(item, schema.Map("items"), schema.Map("items") == nil && (freeForm || preservesUnknown(schema)))
	}
	fields, _ := value.(map[string]any)
	for key, child := range fields {
		declared := fieldSchema(schema, key)
		isMetadata := key == "metadata" && fields["kind"] != nil && !freeForm
		free := declared == nil && !isMetadata && (freeForm || preservesUnknown(schema))
		if child == nil && !free && declared["nullable"] != true {
			delete(fields, key)
		}
		dropUndeclaredNulls(child, declared, free)
	}
}
