package part_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine/enginetest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
)

func TestAStateSurvivesTheWireWithItsConnectionSecret(t *testing.T) {
	state := part.State{Name: "app", Namespace: "ns", Connection: cluster.Config{Kubeconfig: "token"}, Deletion: part.Deletion{TimeoutSeconds: 9}}
	inputs, err := state.Inputs(map[string]any{"revision": 1})
	require.NoError(t, err)
	assert.InDelta(t, 9, inputs["timeoutSeconds"], 0, "stacks have it at the top")
	wire := enginetest.Value(inputs)
	assert.True(t, wire.Field("connection").IsSecret())
	again, err := part.Decode(wire.Object())
	require.NoError(t, err)
	assert.Equal(t, state, again)

	again, err = part.Decode(object.Fields{"name": "app", "timeoutSeconds": object.Unknown})
	require.NoError(t, err)
	assert.Equal(t, part.State{Name: "app"}, again)
}
