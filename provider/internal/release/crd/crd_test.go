package crd

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster/clustertest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

func TestTheLastReleaseToLetGoDeletesACRD(t *testing.T) {
	s, o := clustertest.New(t), objecttest.Objects("CustomResourceDefinition widgets")[0]
	a, b := Shipper{s.Client, object.Owner{Namespace: "ns", Name: "a"}}, Shipper{s.Client, object.Owner{Namespace: "ns", Name: "b"}}
	require.NoError(t, a.Write(t.Context(), o, nil, "hash", "token-a"))
	assert.True(t, a.HasWritten(s.Get(o.ID), "hash"))
	assert.False(t, a.HasWritten(s.Get(o.ID), "other") || b.HasWritten(s.Get(o.ID), "hash") || a.HasWritten(nil, "hash"))
	// This server's apply keeps no other manager's fields.
	require.NoError(t, b.Write(t.Context(), object.New(s.Get(o.ID), ""), s.Get(o.ID), "hash", "token-b"))
	_, err := record.NewStore(s.Client, b.Owner).Edit(t.Context(), true, func(*record.Record) {})
	require.NoError(t, err)

	for _, c := range []struct {
		shipper     Shipper
		token, note string
		wanted      bool
	}{
		{b, "a replaced part's", "", false}, {a, "token-a", "release ns/b ships it too", false}, {b, "token-b", "the chart still has it", true},
	} {
		note, err := c.shipper.LetGo(t.Context(), o.Name, c.token, func(object.ID) bool { return c.wanted })
		require.NoError(t, err)
		assert.Contains(t, note, c.note)
		require.NotNil(t, s.Get(o.ID), c.token)
	}
	_, err = b.LetGo(t.Context(), o.Name, "token-b", nil)
	require.NoError(t, err)
	assert.Nil(t, s.Get(o.ID))
}

func TestAChangeIsDescribedByItsVersions(t *testing.T) {
	both := objecttest.Objects("CustomResourceDefinition w {spec: {versions: [{name: v2}, {name: v1}]}}", "CustomResourceDefinition w {spec: {versions: [{name: v1}, {name: v0}]}}")
	assert.Equal(t, "CustomResourceDefinition w is updated; it gains v2; it loses v0", Describe(both[0], both[1].Body, false))
}
