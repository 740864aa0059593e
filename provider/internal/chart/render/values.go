package render

import (
	"fmt"
	"maps"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Values are a chart's values. As in a values file, a nil removes the chart's default and all numbers are floats.
type Values = map[string]any

// DecodeText reads a file as editors save it: UTF-8, or UTF-8 or UTF-16 with a byte order mark.
func DecodeText(content []byte) string {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return string(content)
	}
	return string(decoded)
}

// splitFile knows all the line ends that YAML does.
func splitFile(content []byte) []document {
	return splitDocuments(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(DecodeText(content)))
}

// DecodeDocuments reads the documents of a YAML file that are not empty.
func DecodeDocuments(content []byte) ([]any, error) {
	var documents []any
	for _, document := range splitFile(content) {
		var decoded any
		if err := document.decode(func(text []byte) error { return yaml.Unmarshal(text, &decoded) }); err != nil {
			return nil, err
		}
		if decoded != nil {
			documents = append(documents, decoded)
		}
	}
	return documents, nil
}

// ParseValues reads a values file. Later documents in it override earlier ones.
func ParseValues(name string, content []byte) (Values, error) {
	documents, err := DecodeDocuments(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	merged := Values{}
	for _, document := range documents {
		values, ok := document.(Values)
		if !ok {
			return nil, fmt.Errorf("%s: expected a map of values, as in `key: value`", name)
		}
		merged = MergeValues(merged, values)
	}
	return merged, nil
}

// MergeValues lays over on top of base, changing neither.
func MergeValues(base, over Values) Values {
	merged := make(Values, len(base)+len(over))
	maps.Copy(merged, base)
	for key, value := range over {
		upper, isMap := value.(Values)
		if lower, wasMap := merged[key].(Values); isMap && wasMap {
			value = MergeValues(lower, upper)
		}
		merged[key] = value
	}
	return merged
}

func checkDepth(what string, value any) error {
	if depth := object.Depth(value); depth > MaxDepth {
		return fmt.Errorf("%s: nested %d levels deep; the limit is %d", what, depth, MaxDepth)
	}
	return nil
}
