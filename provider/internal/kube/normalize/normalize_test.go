package normalize_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func TestObjects(t *testing.T) {
	crd := objecttest.Body(`CustomResourceDefinition widgets {spec: {versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {
		size: {}, free: {x-kubernetes-preserve-unknown-fields: true}, byName: {additionalProperties: {}}, parts: {items: {properties: {a: {}}}}}}}}}}]}}`)
	for _, c := range []struct{ before, after, warning string }{
		{"Pod p {spec: {containers: [{env: [{name: A, value: a}, {name: B}, {name: A, value: b}]}]}}",
			"Pod p {spec: {containers: [{env: [{name: B}, {name: A, value: b}]}]}}", "spec.containers[0].env has A twice"},
		{"Pod p {spec: {containers: [{ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}]}}", "", ""},
		{"Pod p {spec: {containers: [{ports: [{name: a, containerPort: 80}, {name: b, containerPort: 80}], livenessProbe: {httpGet: {port: a}}}]}}",
			"Pod p {spec: {containers: [{ports: [{name: b, containerPort: 80}], livenessProbe: {httpGet: {port: 80}}}]}}", "80/TCP twice"},
		{"Pod p {spec: {hostAliases: [{ip: x, hostnames: [a]}, {ip: x, hostnames: [b]}]}}", "Pod p {spec: {hostAliases: [{ip: x, hostnames: [a, b]}]}}", "x twice"},
		{"ConfigMap c {metadata: {finalizers: [a, a]}}", "ConfigMap c {metadata: {finalizers: [a]}}", "metadata.finalizers has a twice"},
		{"Widget w {spec: {size: 1, free: {any: 1}, byName: {any: 1}}}", "", ""},
		{"Widget w {spec: {colour: red, parts: [{a: 1, b: 2}]}}", "Widget w {spec: {parts: [{a: 1}]}}", "no such field: spec.colour, spec.parts[0].b"},
	} {
		objects := objecttest.Objects(c.before)
		warnings := normalize.Objects(objects, func(*object.Object) object.Fields { return crd })
		if c.after == "" {
			c.after = c.before
			assert.Empty(t, warnings)
		}
		assert.Equal(t, objecttest.Body(c.after), objects[0].Body)
		assert.Contains(t, strings.Join(warnings, "\n"), c.warning)
	}
}

func TestAServiceFollowsAPortWhoseNameIsDropped(t *testing.T) {
	objects := objecttest.Objects("Service s {spec: {selector: {app: a}, ports: [{port: 1, targetPort: first}]}}", `Deployment d {spec: {template: {
		metadata: {labels: {app: a}}, spec: {containers: [{ports: [{name: first, containerPort: 80}, {name: last, containerPort: 80}]}]}}}}`)
	normalize.Objects(objects, nil)
	assert.EqualValues(t, 80, objects[0].Body.List("spec", "ports")[0]["targetPort"])
}

func TestADefaultThatContradictsTheChart(t *testing.T) {
	live := objecttest.Body("Deployment d {spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%}}}}")
	assert.Equal(t, []drift.Path{{"spec", "strategy", "rollingUpdate"}},
		normalize.Leftovers(objecttest.Body("Deployment d {spec: {strategy: {type: Recreate}}}"), nil, live))
	assert.Nil(t, normalize.Leftovers(objecttest.Body("Deployment d"), nil, live))
}

func TestDropNulls(t *testing.T) {
	crd := objecttest.Body(`CustomResourceDefinition widgets {spec: {versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {
		size: {}, unset: {nullable: true}, free: {x-kubernetes-preserve-unknown-fields: true}, parts: {items: {properties: {a: {}}}}}}}}}}]}}`)
	const nulls = "Pod p {metadata: {labels: {a: null}}, spec: {containers: [{env: null, resources: null}], volumes: [{emptyDir: null}]}}"
	for name, c := range map[string]struct{ before, last, after string }{
		"new":            {nulls, "", "Pod p {metadata: {labels: {}}, spec: {containers: [{}], volumes: [{}]}}"},
		"dropped before": {nulls, "Pod p {spec: {containers: [{}]}}", "Pod p {metadata: {labels: {}}, spec: {containers: [{}], volumes: [{}]}}"},
		"had other values": {nulls, "Pod p {metadata: {labels: {a: b}}, spec: {volumes: [{emptyDir: {}}]}}",
			"Pod p {metadata: {labels: {}}, spec: {containers: [{}], volumes: [{}]}}"},
		"written as zeroes": {nulls, "Pod p {metadata: {labels: {a: ''}}, spec: {containers: [{resources: {}}]}}",
			"Pod p {metadata: {labels: {a: ''}}, spec: {containers: [{resources: {}}], volumes: [{}]}}"},
		"a zero that is defaulted": {"Service s {spec: {ports: [{targetPort: null}]}}", "Service s {spec: {ports: [{targetPort: 0}]}}",
			"Service s {spec: {ports: [{}]}}"},
		"custom": {"Widget w {metadata: {labels: null}, spec: {size: null, unset: null, free: {a: [{b: null}]}, parts: [{a: null}]}}", "",
			"Widget w {spec: {unset: null, free: {a: [{b: null}]}, parts: [{}]}}"},
	} {
		body := objecttest.Body(c.before)
		normalize.DropNulls(body, crd, func() object.Fields {
			if c.last == "" {
				return nil
			}
			return objecttest.Body(c.last)
		})
		assert.Equal(t, objecttest.Body(c.after), body, name)
	}
}
