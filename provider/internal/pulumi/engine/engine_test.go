package engine

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func encode(t *testing.T, fields map[string]any) Value {
	wire, err := structpb.NewStruct(fields)
	require.NoError(t, err)
	return Struct(wire)
}

func TestValuesAreReadThroughSecretsAndUnknowns(t *testing.T) {
	v := encode(t, map[string]any{"a": Secret(map[string]any{"b": Secret("c")}), "n": plugin.UnknownNumberValue, "list": []any{}})
	assert.Equal(t, "c", v.At("a", "b").Str())
	assert.Equal(t, object.Fields{"a": map[string]any{"b": "c"}, "n": object.Unknown, "list": []any{}}, v.Object())
	assert.NotNil(t, v.At("list").Items())
	assert.Nil(t, v.At("nothing", "below").Plain())
}

func TestOnlyFieldsThatShowASecretAreConcealed(t *testing.T) {
	secrets := &secrecy.Set{}
	secrets.AddStrings("hunter2")
	data := encode(t, Conceal(objecttest.Objects("ConfigMap hunter2 {data: {a: 'is hunter2', b: plain}}")[0], secrets))
	assert.True(t, data.At("data").Field("a").IsSecret())
	assert.False(t, data.At("data").Field("b").IsSecret() || data.At("metadata").Field("name").IsSecret())
	assert.True(t, encode(t, Conceal(objecttest.Objects("Secret s {data: {a: eA==}}")[0], secrets)).Field("data").IsSecret())
}

func TestAnUnknownKeepsItsSecretnessOnTheWayToTheEngineAndBack(t *testing.T) {
	o := objecttest.Objects("Pod p {spec: {}}")[0]
	o.Body["spec"] = map[string]any{"plain": object.Unknown, "secret": object.UnknownSecret, "list": []any{"known", object.UnknownSecret}}
	concealed := Conceal(o, &secrecy.Set{})
	assert.Equal(t, map[string]any{"plain": object.Unknown, "secret": Secret(object.Unknown), "list": []any{"known", Secret(object.Unknown)}}, concealed["spec"])
	assert.Equal(t, o.Body["spec"], encode(t, concealed).Body()["spec"])
	assert.Equal(t, []string{".spec.list[1]", ".spec.secret"}, SecretPaths(concealed, false))
	assert.Equal(t, []string{".spec.list", ".spec.secret"}, SecretPaths(concealed, true))
}

func component(t *testing.T, aliases ...*pulumirpc.Alias) *Component {
	c, err := OpenComponent(&pulumirpc.ConstructRequest{Type: ChartType, Name: "app", Stack: "dev", Project: "p", MonitorEndpoint: "127.0.0.1:1",
		Aliases: aliases}, &Shared{})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func TestEachIdentityIsAChartV4sToo(t *testing.T) {
	c := component(t, &pulumirpc.Alias{Alias: &pulumirpc.Alias_Spec_{Spec: &pulumirpc.Alias_Spec{Name: "old"}}})
	const ours, v4 = "urn:pulumi:dev::p::" + ChartType, "urn:pulumi:dev::p::" + ChartV4Type
	assert.ElementsMatch(t, []URN{ours + "::app", ours + "::old", v4 + "::app", v4 + "::old"}, c.Identities)
}

func TestANamedObjectIsDeletedFirstOrNotAtAll(t *testing.T) {
	c, old := component(t), &Entry{URN: "urn:pulumi:dev::p::" + ChartType + "$kubernetes:core/v1:Service::web", ResourceID: "ns/web"}
	for replacement, want := range map[Replacement][]any{
		DeleteFirst: {true, "", 0}, OnAnyChange: {true, "", 1}, Never: {true, "ns/web", 0}, CreateFirst: {false, "", 1},
	} {
		req := c.request(Child{Type: "kubernetes:core/v1:Service", Name: "web", Old: old, Replacement: replacement})
		assert.Equal(t, want, []any{req.GetDeleteBeforeReplace(), req.GetImportId(), len(req.GetReplaceOnChanges())}, replacement)
		assert.Empty(t, req.GetAliases())
	}
	assert.Len(t, c.request(Child{Type: "kubernetes:core/v1:Service", Name: "renamed", Old: old}).GetAliases(), 1)
}

func TestEntriesHaveTheEnginesOwnIDsAndNoPatches(t *testing.T) {
	const prefix = "urn:pulumi:dev::p::"
	resource := func(outputs map[string]any) map[string]any { return map[string]any{"outputs": outputs} }
	service := func(name string) map[string]any { return resource(objecttest.Body("Service " + name)) }
	imported := prefix + ChartType + "$kubernetes:core/v1:Service::imported"
	entries := Entries(encode(t, map[string]any{
		prefix + ChartType + "::app": resource(map[string]any{"resources": []any{Reference(URN(imported), "by-another-id")}}),
		imported:                     service("imported"), prefix + ChartType + "$kubernetes:core/v1:Service::made": service("made"),
		prefix + "kubernetes:core/v1:ServicePatch::patch": service("patched"), prefix + "aws:s3:Bucket::b": resource(nil),
	}))
	require.Len(t, entries, 3)
	assert.Equal(t, []string{"by-another-id", "ns/made"}, []string{entries[0].ResourceID, entries[1].ResourceID})
}

func TestALogHidesSecretsAndEscapes(t *testing.T) {
	secrets, said := &secrecy.Set{}, ""
	secrets.AddStrings("hunter2")
	NewLog("", func(_ Level, _ URN, message string) { said = message }).Hiding(secrets).Warn("hunter2\x1b")
	assert.Equal(t, `[secret]\u001b`, said)
}
