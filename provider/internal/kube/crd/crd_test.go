package crd

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func TestMarks(t *testing.T) {
	a, b := object.Owner{Namespace: "ns", Name: "a"}, object.Owner{Namespace: "ns", Name: "b"}
	live := objecttest.Body("CustomResourceDefinition w")
	Mark(live, a, "first")
	Mark(live, b, "second")
	assert.ElementsMatch(t, []object.Owner{a, b}, Shippers(live))
	assert.Equal(t, []bool{true, false}, []bool{HasWritten(live, a, "first"), HasWritten(live, a, "second")})

	maps.Copy(live.Map("metadata", "annotations"), Unmark(live, a, true).Map("metadata", "annotations"))
	assert.Equal(t, []object.Owner{b}, Shippers(live))
	assert.Contains(t, FormerManagers(live), Manager(a))
}

func TestAChangeIsDescribedByItsVersions(t *testing.T) {
	after := objecttest.Body("CustomResourceDefinition w {spec: {versions: [{name: v2}, {name: v1}]}}")
	before := objecttest.Body("CustomResourceDefinition w {spec: {versions: [{name: v1}, {name: v0}]}}")
	assert.Equal(t, "CustomResourceDefinition w is updated; it gains v2; it loses v0", Describe(after, before, false))
}
