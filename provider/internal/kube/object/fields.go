package object

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Unknown stands in a preview for a field whose value cannot be known yet. It is Pulumi's own marker, so it
// reaches the engine as an unknown.
const Unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"

// UnknownSecret stands for a field that will be secret once it is known. A saved plan takes an unknown only for a value
// of the same secretness. It reaches the engine through engine.Conceal.
const UnknownSecret = Unknown + " (secret)"

// IsUnknown reports whether a value is Unknown or UnknownSecret.
func IsUnknown(value any) bool { return value == Unknown || value == UnknownSecret }

// HasUnknown reports whether anything below value is unknown.
func HasUnknown(value any) bool { return AnyLeaf(value, IsUnknown) }

// Fields is a decoded JSON object. Its readers return the zero value for a field that is missing or has
// another type, because a chart can render anything and a preview can leave anything unknown.
type Fields map[string]any

// Get returns the value at path.
func (f Fields) Get(path ...string) any {
	var value any = map[string]any(f)
	for _, key := range path {
		parent, _ := value.(map[string]any)
		value = parent[key]
	}
	return value
}

// Str returns the string at path.
func (f Fields) Str(path ...string) string {
	s, _ := f.Get(path...).(string)
	return s
}

// Int returns the number at path, and whether there is one.
func (f Fields) Int(path ...string) (int64, bool) {
	switch n := f.Get(path...).(type) {
	case int64:
		return n, true
	case float64:
		return int64(n), true
	}
	return 0, false
}

// Count returns the number at path, or 0.
func (f Fields) Count(path ...string) int64 {
	n, _ := f.Int(path...)
	return n
}

// Map returns the object at path.
func (f Fields) Map(path ...string) Fields {
	m, _ := f.Get(path...).(map[string]any)
	return m
}

// List returns the objects in the list at path.
func (f Fields) List(path ...string) []Fields {
	items, _ := f.Get(path...).([]any)
	var list []Fields
	for _, item := range items {
		if m, ok := item.(map[string]any); ok {
			list = append(list, m)
		}
	}
	return list
}

// Strings returns the strings in the list at path.
func (f Fields) Strings(path ...string) []string {
	items, _ := f.Get(path...).([]any)
	var list []string
	for _, item := range items {
		if s, ok := item.(string); ok {
			list = append(list, s)
		}
	}
	return list
}

// StringMap returns the string entries of the object at path.
func (f Fields) StringMap(path ...string) map[string]string {
	entries := map[string]string{}
	for key, value := range f.Map(path...) {
		if s, ok := value.(string); ok {
			entries[key] = s
		}
	}
	return entries
}

// Set writes value at path and makes the parents that are missing. Below an unknown parent it does nothing.
func (f Fields) Set(value any, path ...string) {
	parent := map[string]any(f)
	for _, key := range path[:len(path)-1] {
		if IsUnknown(parent[key]) {
			return
		}
		child, ok := parent[key].(map[string]any)
		if !ok {
			child = map[string]any{}
			parent[key] = child
		}
		parent = child
	}
	parent[path[len(path)-1]] = value
}

// Clone copies the fields deeply.
func (f Fields) Clone() Fields { return runtime.DeepCopyJSON(f) }

// Draft is a copy to annotate and trim. It shares a CRD's schemas, which are most of many a chart.
func (f Fields) Draft() Fields {
	versions, large := f.Map("spec")["versions"]
	if !large || !f.ID().Is(CRD) {
		return f.Clone()
	}
	light, spec := maps.Clone(f), maps.Clone(f.Map("spec"))
	spec["versions"], light["spec"] = nil, map[string]any(spec)
	draft := light.Clone()
	draft.Set(versions, "spec", "versions")
	return draft
}

// Annotation returns an annotation's value, or "" if it is missing or unknown.
func (f Fields) Annotation(key string) string {
	if value := f.Str("metadata", "annotations", key); !IsUnknown(value) {
		return value
	}
	return ""
}

// Annotate sets an annotation.
func (f Fields) Annotate(key, value string) { f.Set(value, "metadata", "annotations", key) }

// Labels returns the labels.
func (f Fields) Labels() map[string]string { return f.StringMap("metadata", "labels") }

// UID returns the identity that the cluster gave the object.
func (f Fields) UID() string { return f.Str("metadata", "uid") }

// Terminating reports whether the object is being deleted.
func (f Fields) Terminating() bool { return f.Get("metadata", "deletionTimestamp") != nil }

// Generation counts the changes to the object's spec.
func (f Fields) Generation() int64 { return f.Count("metadata", "generation") }

// ResourceVersion returns the version as a number, which grows with each write to objects of one kind.
func (f Fields) ResourceVersion() uint64 {
	version, _ := strconv.ParseUint(f.Str("metadata", "resourceVersion"), 10, 64)
	return version
}

// GVK returns the object's group, version and kind.
func (f Fields) GVK() schema.GroupVersionKind {
	group, version, ok := strings.Cut(f.Str("apiVersion"), "/")
	if !ok {
		group, version = "", group
	}
	return schema.GroupVersionKind{Group: group, Version: version, Kind: f.Str("kind")}
}

// ID returns the identity that the fields spell.
func (f Fields) ID() ID {
	return Named(f.GVK().GroupKind(), f.Str("metadata", "namespace"), f.Str("metadata", "name"))
}

// Condition returns the status condition of the given type.
func (f Fields) Condition(conditionType string) Fields {
	for _, condition := range f.List("status", "conditions") {
		if strings.EqualFold(condition.Str("type"), conditionType) {
			return condition
		}
	}
	return nil
}

// Convert copies between two shapes of the same JSON, such as a struct and its decoded form.
func Convert[T any](from any) (to T, err error) {
	encoded, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(encoded, &to)
	}
	if err != nil {
		return to, fmt.Errorf("convert %T to %T: %w", from, to, err)
	}
	return to, nil
}

// Hash is 16 characters that are the same for equal content in any key order. It is unknown if the content is.
func Hash(content any, salt string) string {
	encoded, _ := json.Marshal(content)
	if salt == Unknown || bytes.Contains(encoded, []byte(Unknown)) {
		return Unknown
	}
	mac := hmac.New(sha256.New, []byte(salt))
	mac.Write(encoded)
	return hex.EncodeToString(mac.Sum(nil)[:8])
}
