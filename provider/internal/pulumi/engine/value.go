// Package engine speaks Pulumi's wire protocol: it decodes values, registers resources, reads the stack's state and
// logs. No other package knows how.
package engine

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Value is a value as the engine sends it: JSON in which a secret, an unknown, an asset and a reference to a resource
// are values with a signature. Its readers return the zero value for what is missing or has another type.
type Value struct{ wire *structpb.Value }

// Struct wraps the properties of an RPC.
func Struct(wire *structpb.Struct) Value { return Value{structpb.NewStructValue(wire)} }

// Encode wraps decoded properties, as they would come back from the engine.
func Encode(properties map[string]any) Value {
	wire, _ := structpb.NewStruct(properties) // a registration reports what cannot be sent
	return Struct(wire)
}

// Secret marks a decoded value as secret.
func Secret(value any) map[string]any {
	return map[string]any{resource.SigKey: resource.SecretSig, "value": value}
}

// Reference stands for a resource in an output.
func Reference(urn URN, id string) map[string]any {
	return map[string]any{resource.SigKey: resource.ResourceReferenceSig, "urn": string(urn), "id": id}
}

func (v Value) signature() string { return v.Field(resource.SigKey).wire.GetStringValue() }

// IsSecret reports whether the value as a whole is secret.
func (v Value) IsSecret() bool {
	return v.signature() == resource.SecretSig || v.isOutput() && v.Field("secret").wire.GetBoolValue()
}

// isOutput reports whether the value comes with its dependencies, as it may from a transform.
func (v Value) isOutput() bool { return v.signature() == resource.OutputValueSig }

// IsOpaque reports whether the value is an asset, an archive or a resource.
func (v Value) IsOpaque() bool { return v.signature() != "" && !v.IsSecret() }

// hasByteString reports whether the value has, at any depth, a string that is not UTF-8.
func (v Value) hasByteString() bool {
	return v.signature() == resource.ByteStringSig || slices.ContainsFunc(v.children(), Value.hasByteString)
}

func (v Value) hasSecret() bool {
	return v.IsSecret() || slices.ContainsFunc(v.children(), Value.hasSecret)
}

func (v Value) children() []Value {
	return append(slices.Collect(maps.Values(v.Fields())), v.Items()...)
}

// Revealed is what a secret holds, or else the value itself.
func (v Value) Revealed() Value {
	for v.IsSecret() || v.isOutput() {
		if v.isOutput() && v.Field("value").wire == nil {
			return Value{structpb.NewStringValue(object.Unknown)}
		}
		v = v.Field("value")
	}
	return v
}

// Field returns a field of an object, secret or not.
func (v Value) Field(name string) Value { return Value{v.wire.GetStructValue().GetFields()[name]} }

// At follows a path, through any secrets, without decoding the rest.
func (v Value) At(path ...string) Value {
	for _, key := range path {
		v = v.Field(key).Revealed()
	}
	return v
}

// Str returns a string.
func (v Value) Str() string { return v.wire.GetStringValue() }

// Fields returns the fields of an object, or nil for any other value.
func (v Value) Fields() map[string]Value {
	if v.wire.GetStructValue() == nil {
		return nil
	}
	fields := map[string]Value{}
	for key, child := range v.wire.GetStructValue().GetFields() {
		fields[key] = Value{child}
	}
	return fields
}

// Items returns the items of a list, or nil for any other value.
func (v Value) Items() []Value {
	if v.wire.GetListValue() == nil {
		return nil
	}
	items := []Value{}
	for _, item := range v.wire.GetListValue().GetValues() {
		items = append(items, Value{item})
	}
	return items
}

// Plain decodes the value and drops its secrecy. An unknown of any type becomes object.Unknown.
func (v Value) Plain() any { return v.decode(object.Unknown, object.Unknown) }

// Body is Object for the fields of a Kubernetes object, in which a secret unknown becomes object.UnknownSecret.
func (v Value) Body() object.Fields {
	fields, _ := v.decode(object.Unknown, object.UnknownSecret).(map[string]any)
	return fields
}

func (v Value) decode(unknown, secretUnknown string) any {
	if v.IsSecret() {
		unknown = secretUnknown
	}
	v = v.Revealed()
	switch kind := v.wire.GetKind().(type) {
	case *structpb.Value_StructValue:
		fields := make(map[string]any, len(kind.StructValue.GetFields()))
		for key, child := range kind.StructValue.GetFields() {
			fields[key] = Value{child}.decode(unknown, secretUnknown)
		}
		return fields
	case *structpb.Value_ListValue:
		list := make([]any, len(kind.ListValue.GetValues()))
		for i, item := range kind.ListValue.GetValues() {
			list[i] = Value{item}.decode(unknown, secretUnknown)
		}
		return list
	case *structpb.Value_StringValue:
		if unknowns[kind.StringValue] {
			return unknown
		}
	}
	return v.wire.AsInterface()
}

var unknowns = map[string]bool{
	plugin.UnknownBoolValue: true, plugin.UnknownNumberValue: true, plugin.UnknownStringValue: true,
	plugin.UnknownArrayValue: true, plugin.UnknownAssetValue: true, plugin.UnknownArchiveValue: true,
	plugin.UnknownObjectValue: true,
}

// Object is Plain for an object.
func (v Value) Object() object.Fields {
	fields, _ := v.Plain().(map[string]any)
	return fields
}

// Asset is a Pulumi asset: a text, a file or a URL.
type Asset struct {
	Text, Path, URI string
	// Valid is false for a value that is no asset.
	Valid bool
}

// Asset reads an asset.
func (v Value) Asset() *Asset { return toAsset(v.Object()) }

func toAsset(f object.Fields) *Asset {
	return &Asset{Text: f.Str("text"), Path: f.Str("path"), URI: f.Str("uri"), Valid: f.Str(resource.SigKey) == resource.AssetSig}
}

// UnmarshalJSON implements json.Unmarshaler.
func (a *Asset) UnmarshalJSON(encoded []byte) error {
	var value any
	err := json.Unmarshal(encoded, &value)
	fields, _ := value.(map[string]any)
	*a = *toAsset(fields)
	return err
}

// Set adds a value to the properties of an RPC.
func Set(wire *structpb.Struct, key string, value any) (err error) {
	wire.Fields[key], err = structpb.NewValue(value)
	return err
}

// StatedObject is Object for the inputs that the Kubernetes provider has stored. It undoes what that has done to them: it spells
// the keys x-kubernetes-* with underscores, and adds a resourceVersion for its update of a CRD.
func (v Value) StatedObject() object.Fields {
	body := v.Object()
	delete(body.Map("metadata"), "resourceVersion")
	restoreDashes(map[string]any(body))
	return body
}

func restoreDashes(value any) {
	fields, _ := value.(map[string]any)
	for step, child := range object.Children(value) {
		restoreDashes(child)
		if key, _ := step.(string); strings.HasPrefix(key, "x_kubernetes_") {
			delete(fields, key)
			fields[strings.ReplaceAll(key, "_", "-")] = child
		}
	}
}
