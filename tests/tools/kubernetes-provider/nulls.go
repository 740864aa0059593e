package main

import (
	"slices"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/clients"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// 4.24 drops every null that it is given, and from 4.30 on the provider keeps them. This file puts them back.

// path leads to a field, by keys and indexes.
type path resource.PropertyPath

// revealed is what a secret holds, or else the value itself.
func revealed(value *structpb.Value) *structpb.Value {
	for value.GetStructValue().GetFields()[resource.SigKey].GetStringValue() == resource.SecretSig {
		value = value.GetStructValue().GetFields()["value"]
	}
	return value
}

// revealNulls turns each secret null of a request into a plain one, since 4.24 refuses to read the former.
func revealNulls(request proto.Message) {
	request.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if field.Message() != nil && field.Message().FullName() == "google.protobuf.Struct" && !field.IsList() {
			revealNullsIn(value.Message().Interface().(*structpb.Struct))
		}
		return true
	})
}

func revealNullsIn(fields *structpb.Struct) {
	for key, value := range fields.GetFields() {
		if _, isNull := revealed(value).GetKind().(*structpb.Value_NullValue); isNull {
			fields.Fields[key] = structpb.NewNullValue()
		}
		revealNullsIn(revealed(value).GetStructValue())
	}
}

// plain decodes the properties of a call, without their secrecy.
func plain(properties *structpb.Struct) map[string]any {
	fields := map[string]any{}
	for key, value := range properties.GetFields() {
		fields[key] = plainValue(value)
	}
	return fields
}

func plainValue(value *structpb.Value) any {
	value = revealed(value)
	if fields := value.GetStructValue(); fields != nil {
		return plain(fields)
	}
	if value.GetListValue() == nil {
		return value.AsInterface()
	}
	items := []any{}
	for _, item := range value.GetListValue().GetValues() {
		items = append(items, plainValue(item))
	}
	return items
}

func nullsOf(value any) []path {
	var nulls []path
	below := func(step, child any) {
		for _, rest := range nullsOf(child) {
			nulls = append(nulls, slices.Concat(path{step}, rest))
		}
	}
	switch v := value.(type) {
	case map[string]any:
		for key, child := range v {
			if child == nil {
				nulls = append(nulls, path{key})
			}
			below(key, child)
		}
	case []any:
		for i, child := range v {
			below(i, child)
		}
	}
	return nulls
}

func (p path) get(value any) (_ any, found bool) {
	for _, step := range p {
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		if key, isKey := step.(string); isKey {
			value, found = fields[key]
		} else if found = step.(int) < len(items); found {
			value = items[step.(int)]
		}
		if !found {
			return nil, false
		}
	}
	return value, true
}

func (p path) key() string { return p[len(p)-1].(string) }

// add puts a null in a body.
func (p path) add(body map[string]any) {
	parent, _ := p[:len(p)-1].get(body)
	if fields, ok := parent.(map[string]any); ok {
		fields[p.key()] = nil
	}
}

// fill sets a field of the properties of a call, unless it has a value or its parent is missing.
func (p path) fill(properties *structpb.Struct, value any) {
	parent := structpb.NewStructValue(properties)
	for _, step := range p[:len(p)-1] {
		if key, isKey := step.(string); isKey {
			parent = revealed(parent.GetStructValue().GetFields()[key])
		} else if items := parent.GetListValue().GetValues(); step.(int) < len(items) {
			parent = revealed(items[step.(int)])
		} else {
			return
		}
	}
	fields := parent.GetStructValue()
	if fields == nil || fields.Fields[p.key()] != nil {
		return
	}
	if fields.Fields == nil {
		fields.Fields = map[string]*structpb.Value{}
	}
	fields.Fields[p.key()], _ = structpb.NewValue(value) // it came from JSON
}

// keepCheckedNulls gives each null the value that the provider's normalization makes of it: a Go type's zero value,
// nothing, or still a null.
func keepCheckedNulls(given, checked *structpb.Struct) {
	body := plain(given)
	nulls := nullsOf(body)
	if len(nulls) == 0 {
		return
	}
	normalized, err := clients.Normalize(&unstructured.Unstructured{Object: body})
	if err != nil {
		return
	}
	for _, null := range nulls {
		value, found := null.get(normalized.Object)
		if _, isStruct := value.(map[string]any); isStruct {
			value = map[string]any{}
		}
		if found && null.key() != "creationTimestamp" {
			null.fill(checked, value)
		}
	}
}

func (w *write) keepNulls(outputs *structpb.Struct) {
	for _, null := range w.sent {
		slices.Concat(path{"__inputs"}, null).fill(outputs, nil)
	}
	for _, null := range w.stored {
		null.fill(outputs, nil)
	}
}

// diffNulls reports a deletion for each null of the inputs that the object in the state does not have too.
func (w *wrapper) diffNulls(request *pulumirpc.DiffRequest, response *pulumirpc.DiffResponse) {
	live, inputs := plain(request.GetOlds()), plain(request.GetNews())
	for _, null := range nullsOf(inputs) {
		if value, found := null.get(live); found && value == nil {
			continue
		}
		name, kind := resource.PropertyPath(null).String(), pulumirpc.PropertyDiff_DELETE
		if inputs["kind"] == "Secret" && (null[0] == "data" || null[0] == "stringData") && !w.mutableSecrets {
			kind = pulumirpc.PropertyDiff_DELETE_REPLACE
			response.Replaces, response.DeleteBeforeReplace = append(response.Replaces, name), true
		}
		if response.DetailedDiff == nil {
			response.DetailedDiff = map[string]*pulumirpc.PropertyDiff{}
		}
		response.Changes, response.DetailedDiff[name] = pulumirpc.DiffResponse_DIFF_SOME, &pulumirpc.PropertyDiff{Kind: kind, InputDiff: true}
	}
}
