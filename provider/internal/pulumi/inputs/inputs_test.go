package inputs

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"

	chartwave "github.com/chartwave/pulumi-chartwave"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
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
	all["drift"], all["values"], all["unsetValues"] = DriftRepair, map[string]any{"werf": 1}, []any{"other"}
	rule := object.Fields(all).List("rules")[0]
	rule["waitFor"], rule["failWhen"] = "condition=A", "condition=B"
	rule["patch"], rule.Map("match")["external"], rule.List("dependsOn")[0]["external"] = "{}", false, false
	rule.List("dependsOn")[0]["name"] = "*"
	wire, err := structpb.NewStruct(all)
	require.NoError(t, err)
	in, err := Read(engine.ChartType, engine.Struct(wire), &secrecy.Set{}, &secrecy.Set{})
	require.NoError(t, err)
	assert.Equal(t, "werf", in.RepositoryOpts.Username)
}

func TestBadInputsAreNamed(t *testing.T) {
	for given, want := range map[string]string{
		`{}`:                                    "input chart is missing",
		`{"chart": "c", "timeoutSeconds": "9"}`: "input timeoutSeconds: expected a whole number, got string",
		`{"chart": "c", "stuckSeconds": 0}`:     "input stuckSeconds is 0; expected a number above 0",
		`{"chart": "c", "rollout": {"maxParallel": 0}}`:                                                 "input rollout.maxParallel is 0",
		`{"chart": "c", "hooks": {"tests": true}}`:                                                      `no input "hooks.tests"; the nearest is "test"`,
		`{"chart": "c", "drift": "fix"}`:                                                                `input drift is "fix"; expected "warn"`,
		`{"chart": "c", "value": {}}`:                                                                   `the nearest is "values"`,
		`{"chart": "c", "name": "Not_Valid"}`:                                                           `input name is "Not_Valid"`,
		`{"chart": "c", "files": []}`:                                                                   `no input "files"`,
		`{"chart": "c", "unsetValues": ["a[0]"]}`:                                                       "expected a path of keys",
		`{"chart": "c", "maxHistory": -1}`:                                                              "input maxHistory is -1",
		`{"chart": "c", "labels": {"owner": "me"}}`:                                                     "one of Helm's own",
		`{"chart": "c", "labels": {"team": "a b"}}`:                                                     `input labels: Invalid value: "a b"`,
		`{"chart": "c", "rules": [{"patch": 3}]}`:                                                       "rules[0].patch: expected an object",
		`{"chart": "c", "rules": [{"dependsOn": [{"external": true, "kind": "Secret"}]}]}`:              "needs a kind and an exact name",
		`{"chart": "c", "rules": [{"dependsOn": [{"external": true, "kind": "Widget", "name": "a"}]}]}`: "give its group too",
		`{"chart": "c", "values": [1]}`:                                                                 "input values: expected a map",
		`{"chart": "c", "valueYamlFiles": ["a.yaml"]}`:                                                  "input valueYamlFiles[0]: expected an asset",
	} {
		wire := &structpb.Struct{}
		require.NoError(t, wire.UnmarshalJSON([]byte(given)))
		_, err := Read(engine.ChartType, engine.Struct(wire), &secrecy.Set{}, &secrecy.Set{})
		assert.ErrorContains(t, err, want, given)
	}
}

func read(t *testing.T, resourceType string, given map[string]any) (*Chart, *secrecy.Set, error) {
	wire, err := structpb.NewStruct(given)
	require.NoError(t, err)
	secrets := &secrecy.Set{}
	in, err := Read(resourceType, engine.Struct(wire), secrets, &secrecy.Set{})
	return in, secrets, err
}

func TestTheDefaultsInTheSchemaAreTheRealOnes(t *testing.T) {
	var schema object.Fields
	require.NoError(t, json.Unmarshal([]byte(chartwave.Schema), &schema))
	defaults, err := object.Convert[object.Fields](Defaults())
	require.NoError(t, err)
	for _, resourceType := range []string{engine.ChartType, engine.ManifestsType} {
		for name := range schema.Map("resources", resourceType, "inputProperties") {
			_, said, _ := strings.Cut(schema.Str("resources", resourceType, "inputProperties", name, "description"), " Default: ")
			if value := defaults[name]; value != nil && value != "" && value != false && defaults.Map(name) == nil {
				assert.Equal(t, fmt.Sprint(value), strings.Trim(said, "`."), name)
			}
		}
	}
}

func TestUnsetValuesPutsANullOverAllElse(t *testing.T) {
	in, _, err := read(t, engine.ChartType, map[string]any{
		"chart": "c", "values": map[string]any{"a": map[string]any{"b": 1, "c": 2}}, "unsetValues": []any{"a.b", `labels["x.io/y"]`},
	})
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"a": map[string]any{"b": nil, "c": 2.0}, "labels": map[string]any{"x.io/y": nil}}, in.Values)
}

func TestRulesKeepWhatIsKnownOfThem(t *testing.T) {
	external := func(name string) any { return map[string]any{"external": true, "kind": "Secret", "name": name} }
	rule := map[string]any{
		"dependsOn": []any{external(object.Unknown), external("known")}, "timeoutSeconds": object.Unknown,
		"patch": map[string]any{"data": map[string]any{"a": object.Unknown, "b": engine.Secret("hunter2"), "c": "plain"}},
	}
	in, secrets, err := read(t, engine.ChartType, map[string]any{"chart": "c", "rules": []any{rule}})
	require.NoError(t, err)
	assert.Equal(t, []any{false, []string{"rules"}, []string{"hunter2"}, 1}, []any{in.Blind, in.Unknown, secrets.Strings(), len(in.Rules[0].DependsOn)})
	assert.Contains(t, string(in.Rules[0].Patch), object.Unknown)

	rule["patch"] = object.Unknown
	in, _, err = read(t, engine.ChartType, map[string]any{"chart": "c", "rules": []any{rule}})
	require.NoError(t, err)
	assert.True(t, in.Blind)

	_, secrets, err = read(t, engine.ChartType, map[string]any{"chart": "c", "rules": engine.Secret([]any{map[string]any{"patch": "data: {a: hunter2}"}})})
	require.NoError(t, err)
	assert.Contains(t, secrets.Strings(), "hunter2")
}

func TestManifestsHaveInputsOfTheirOwn(t *testing.T) {
	in, secrets, err := read(t, engine.ManifestsType, map[string]any{
		"yaml": engine.Secret("{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {a: hunter2}}"), "files": []any{"a.yaml"},
	})
	require.NoError(t, err)
	assert.Equal(t, []any{[]string{"hunter2"}, []string{"a.yaml"}, "web"}, []any{secrets.Strings(), in.Manifests.Files, in.Manifests.Inline[0].Name})

	for want, given := range map[string]map[string]any{
		"give files, yaml, objs or kustomize": {}, `no input "values"`: {"yaml": "", "values": map[string]any{}}, "input files: expected a list": {"files": "a"},
		"input objs[1]: the object": {"objs": []any{map[string]any{}, map[string]any{"kind": "A"}}}, "input yaml: line 2": {"yaml": "\nkind: A"},
	} {
		_, _, err := read(t, engine.ManifestsType, given)
		assert.ErrorContains(t, err, want)
	}
}
