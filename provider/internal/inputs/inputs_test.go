package inputs

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"

	chartwave "github.com/chartwave/pulumi-chartwave"
	"github.com/chartwave/pulumi-chartwave/provider/internal/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/secrecy"
)

// sample makes a value of a schema's type, with every property set.
func sample(schema, spec object.Fields) any {
	switch ref := spec.Str("$ref"); {
	case strings.HasPrefix(ref, "#/types/"):
		return sample(schema, schema.Map("types", strings.TrimPrefix(ref, "#/types/")))
	case strings.HasSuffix(ref, "Asset"):
		return map[string]any{resource.SigKey: resource.AssetSig, "text": ""}
	case spec["properties"] != nil:
		fields := map[string]any{}
		for name := range spec.Map("properties") {
			fields[name] = sample(schema, spec.Map("properties", name))
		}
		return fields
	case spec["items"] != nil:
		return []any{sample(schema, spec.Map("items"))}
	}
	return map[string]any{"string": "werf", "integer": 1, "boolean": true, "object": map[string]any{}, "": "any"}[spec.Str("type")]
}

func TestEveryInputOfTheSchemaIsRead(t *testing.T) {
	var schema object.Fields
	require.NoError(t, json.Unmarshal([]byte(chartwave.Schema), &schema))
	all := sample(schema, object.Fields{"properties": schema.Get("resources", engine.ChartType, "inputProperties")}).(map[string]any)
	all["drift"] = DriftRepair
	rule := object.Fields(all).List("rules")[0]
	rule["waitFor"], rule["failWhen"] = "condition=A", "condition=B"
	wire, err := structpb.NewStruct(all)
	require.NoError(t, err)
	in, err := Read(engine.Struct(wire), &secrecy.Set{}, &secrecy.Set{})
	require.NoError(t, err)
	assert.Equal(t, "werf", in.RepositoryOpts.Username)
}

func TestBadInputsAreNamed(t *testing.T) {
	for given, want := range map[string]string{
		`{}`:                                    "input chart is missing",
		`{"chart": "c", "timeoutSeconds": "9"}`: "input timeoutSeconds: expected a whole number, got string",
		`{"chart": "c", "stuckSeconds": 0}`:     "input stuckSeconds is 0; expected a number above 0",
		`{"chart": "c", "rollout": {"maxParallel": 0}}`: "input rollout.maxParallel is 0",
		`{"chart": "c", "hooks": {"tests": true}}`:      `no input "hooks.tests"; the nearest is "test"`,
		`{"chart": "c", "drift": "fix"}`:                `input drift is "fix"; expected "warn"`,
		`{"chart": "c", "value": {}}`:                   `the nearest is "values"`,
		`{"chart": "c", "name": "Not_Valid"}`:           `input name is "Not_Valid"`,
		`{"chart": "c", "values": [1]}`:                 "input values: expected a map",
		`{"chart": "c", "valueYamlFiles": ["a.yaml"]}`:  "input valueYamlFiles[0]: expected an asset",
	} {
		wire := &structpb.Struct{}
		require.NoError(t, wire.UnmarshalJSON([]byte(given)))
		_, err := Read(engine.Struct(wire), &secrecy.Set{}, &secrecy.Set{})
		assert.ErrorContains(t, err, want, given)
	}
}
