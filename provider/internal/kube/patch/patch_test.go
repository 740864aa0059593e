package patch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/theory/jsonpath"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

const web = `Deployment web {spec: {replicas: 2, template: {spec: {containers: [{name: main, image: a, env: [{name: A}, {name: B}], ports: ` +
	`[{containerPort: 80}]}]}}}}`

func TestPatches(t *testing.T) {
	pod := func(spec string) string { return "{spec: {template: {spec: " + spec + "}}}" }
	for name, c := range map[string]struct{ object, patch, path, want string }{
		"a sidecar comes last":  {web, pod("{containers: [{name: side}]}"), "$.spec.template.spec.containers[*].name", "[main side]"},
		"a variable comes last": {web, pod("{containers: [{name: main, env: [{name: C}, {name: B, value: b}]}]}"), "$..env[*].name", "[A B C]"},
		"an order is obeyed": {web, pod("{containers: [{name: side}], $setElementOrder/containers: [{name: side}, {name: main}]}"),
			"$..containers[*].name", "[side main]"},
		"a number is a key": {web, pod("{containers: [{name: main, ports: [{containerPort: 80, name: http}]}]}"), "$..ports[*]",
			"[map[containerPort:80 name:http]]"},
		"an item is deleted":        {web, pod("{containers: [{name: main, env: [{name: A, $patch: delete}]}]}"), "$..env[*].name", "[B]"},
		"null removes":              {web, "{spec: {replicas: null}}", "$.spec.replicas", "[]"},
		"a custom list is replaced": {"Widget w {spec: {a: [{name: x}], b: 1}}", "{spec: {a: [{name: z}]}}", "$.spec", "[map[a:[map[name:z]] b:1]]"},
		"operations":                {web, "[{op: test, path: /spec/replicas, value: 2}, {op: replace, path: /spec/replicas, value: 3}]", "$.spec.replicas", "[3]"},
		"a string":                  {web, `"spec: {replicas: 5}"`, "$.spec.replicas", "[5]"},
	} {
		given, err := yaml.YAMLToJSON([]byte(c.patch))
		require.NoError(t, err, name)
		body := objecttest.Body(c.object)
		patched, err := Apply(body, given)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, fmt.Sprint(jsonpath.MustParse(c.path).Select(map[string]any(patched))), name)
		assert.Equal(t, objecttest.Body(c.object), body, name)
	}
}

func TestAPatchThatDoesNotApplyNamesItsPath(t *testing.T) {
	for patch, want := range map[string]string{
		`[{"op": "add", "path": "/a", "value": 1}, {"op": "replace", "path": "/spec/replica", "value": 1}]`: `operation 1, "replace" at /spec/replica`,
		`[{"op": "add", "path": "/spec/a/b", "value": 1}]`:                                                  "at /spec/a/b",
		`[{"op": "put", "path": "/a"}]`:                                                                     `"put" at /a`, `[3]`: "operation 0",
		`{"spec": {"replicas": 1, "template": {"spec": {"containers": [{"image": "b"}]}}}}`: "at spec.template.spec.containers: ",
		`{"spec": {"template": {"spec": {"containers": ["b"]}}}}`:                           "at spec.template.spec.containers: ",
	} {
		_, err := Apply(objecttest.Body(web), []byte(patch))
		assert.ErrorContains(t, err, want)
	}
}

func TestAPatchThatCopiesWithoutEndIsRefused(t *testing.T) {
	var operations []string
	for i := range 30 {
		operations = append(operations, fmt.Sprintf(`{"op": "copy", "from": "/data", "path": "/data/copy%d"}`, i))
	}
	body := objecttest.Body("ConfigMap c {data: {key: " + strings.Repeat("x", 1000) + "}}")
	_, err := Apply(body, []byte("["+strings.Join(operations, ",")+"]"))
	assert.ErrorContains(t, err, "beyond the limit of 4 MiB")
}
