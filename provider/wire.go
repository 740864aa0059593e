package provider

import (
	"encoding/json"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/secrecy"
)

// This file converts between decoded JSON and the engine's wire format, in which a secret, an unknown and a
// reference to a resource are values with a signature.

// secret wraps a decoded value as the wire has it.
func secret(value any) map[string]any {
	return map[string]any{resource.SigKey: resource.SecretSig, "value": value}
}

func reference(urn, id string) map[string]any {
	return map[string]any{resource.SigKey: resource.ResourceReferenceSig, "urn": urn, "id": id}
}

// unwrap decodes a wire value and drops its secrecy. An unknown of any type becomes object.Unknown.
func unwrap(value *structpb.Value) any {
	switch kind := value.GetKind().(type) {
	case *structpb.Value_StructValue:
		if isSecret(value) {
			return unwrap(kind.StructValue.GetFields()["value"])
		}
		return map[string]any(unwrapStruct(kind.StructValue))
	case *structpb.Value_ListValue:
		list := make([]any, len(kind.ListValue.GetValues()))
		for i, item := range kind.ListValue.GetValues() {
			list[i] = unwrap(item)
		}
		return list
	case *structpb.Value_StringValue:
		if unknowns[kind.StringValue] {
			return object.Unknown
		}
	}
	return value.AsInterface()
}

var unknowns = map[string]bool{
	plugin.UnknownBoolValue: true, plugin.UnknownNumberValue: true, plugin.UnknownStringValue: true,
	plugin.UnknownArrayValue: true, plugin.UnknownAssetValue: true, plugin.UnknownArchiveValue: true,
	plugin.UnknownObjectValue: true,
}

func unwrapStruct(wire *structpb.Struct) object.Fields {
	fields := make(object.Fields, len(wire.GetFields()))
	for key, value := range wire.GetFields() {
		fields[key] = unwrap(value)
	}
	return fields
}

func isSecret(value *structpb.Value) bool {
	return value.GetStructValue().GetFields()[resource.SigKey].GetStringValue() == resource.SecretSig
}

// descend follows a path through a wire object without decoding the rest.
func descend(wire *structpb.Struct, path ...string) *structpb.Value {
	value := structpb.NewStructValue(wire)
	for _, key := range path {
		for value = value.GetStructValue().GetFields()[key]; isSecret(value); {
			value = value.GetStructValue().GetFields()["value"]
		}
	}
	return value
}

func hasUnknown(value any) (found bool) {
	object.Leaves(value, func(leaf any) { found = found || leaf == object.Unknown })
	return found
}

// convert copies between two shapes of the same JSON, such as a struct and its decoded form.
func convert[T any](from any) (to T, err error) {
	encoded, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(encoded, &to)
	}
	if err != nil {
		return to, fmt.Errorf("convert %T to %T: %w", from, to, err)
	}
	return to, nil
}

// conceal returns a child's body with each field that shows a secret marked as one. The fields that name the
// object stay plain, since its URN has them anyway.
func conceal(o *object.Object, secrets *secrecy.Set) map[string]any {
	body := map[string]any{}
	for key, value := range o.Body {
		switch {
		case key == "apiVersion", key == "kind":
			body[key] = value
		case key == "metadata":
			metadata := map[string]any{}
			for field, value := range o.Body.Map(key) {
				if metadata[field] = value; field != "name" && field != "namespace" {
					metadata[field] = concealValue(value, secrets)
				}
			}
			body[key] = metadata
		case o.Is(object.Secret) && (key == "data" || key == "stringData") && value != nil:
			body[key] = secret(value)
		default:
			body[key] = concealValue(value, secrets)
		}
	}
	return body
}

// A shorter key is more likely Kubernetes' own word, such as "name", than a secret that happens to match it.
const shortKey = 8

func concealValue(value any, secrets *secrecy.Set) any {
	switch v := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, child := range v {
			if len(key) >= shortKey && secrets.Reveals(key) {
				return secret(v)
			}
			fields[key] = concealValue(child, secrets)
		}
		return fields
	case []any:
		list := make([]any, len(v))
		for i, child := range v {
			list[i] = concealValue(child, secrets)
		}
		return list
	}
	if value != object.Unknown && secrets.Reveals(value) {
		return secret(value)
	}
	return value
}
