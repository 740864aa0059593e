// Package patch changes an object as `kubectl patch` would. It is pure.
package patch

import (
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	k8sjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Decode reads a patch as a map or a list. It may also be given as a string of YAML.
func Decode(given []byte) (decoded any, err error) {
	if err := json.Unmarshal(given, &decoded); err != nil {
		return nil, err
	}
	if spelt, ok := decoded.(string); ok {
		if err := yaml.Unmarshal([]byte(spelt), &decoded); err != nil {
			return nil, err
		}
	}
	switch decoded.(type) {
	case map[string]any, []any:
		return decoded, nil
	}
	return nil, errors.New("expected an object to merge, or a list of JSON patch operations")
}

// Apply returns the patched body. A list is a JSON patch. A map is a strategic merge patch for Kubernetes' own kinds,
// and a JSON merge patch for others.
func Apply(body object.Fields, given []byte) (object.Fields, error) {
	decoded, err := Decode(given)
	if err != nil {
		return nil, err
	}
	document, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	if operations, ok := decoded.([]any); ok {
		return decodeBody(applyOperations(document, operations))
	}
	changes := decoded.(map[string]any)
	typed, unregistered := scheme.Scheme.New(body.GVK())
	if unregistered != nil {
		return decodeBody(jsonpatch.MergePatch(document, encode(changes)))
	}
	return mergeStrategically(document, changes, typed)
}

// encode is for what has been decoded from JSON.
func encode(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

func decodeBody(document []byte, err error) (object.Fields, error) {
	var body map[string]any
	if err == nil {
		err = k8sjson.Unmarshal(document, &body)
	}
	return body, err
}

// maxResult is more than an API server takes. Each operation that copies may double the object.
const maxResult = 4 << 20

// applyOperations takes them one at a time, to name the one that fails.
func applyOperations(document []byte, operations []any) ([]byte, error) {
	for i, operation := range operations {
		one, err := jsonpatch.DecodePatch(encode([]any{operation}))
		if err == nil {
			document, err = one.Apply(document)
		}
		if err == nil && len(document) > maxResult {
			err = fmt.Errorf("the object grows beyond the limit of %d MiB", maxResult>>20)
		}
		if err != nil {
			fields, _ := operation.(map[string]any)
			return nil, fmt.Errorf("operation %d, %q at %s: %w", i, object.Fields(fields).Str("op"), object.Fields(fields).Str("path"), err)
		}
	}
	return document, nil
}
