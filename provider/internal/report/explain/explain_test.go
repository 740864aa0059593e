package explain

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

func report(t *testing.T, specs ...string) *Report {
	planned, err := plan.Build(objecttest.Objects(specs...), plan.Options{Namespace: "ns"})
	require.NoError(t, err)
	return &Report{Release: object.Owner{Namespace: "ns", Name: "app"}, Chart: "app-1", Install: true, Plan: planned}
}

const web = "Deployment web {metadata: {annotations: {config.kubernetes.io/depends-on: apps/namespaces/ns/StatefulSet/db}}}"

func TestTheFormatsAgreeOnWavesAndEdges(t *testing.T) {
	r := report(t, web, "StatefulSet db")
	assert.Equal(t, "Release ns/app of app-1: 2 objects in 2 waves, 0 hooks\n\nWave 1\n  StatefulSet db\n\nWave 2\n  Deployment web  (after "+
		"StatefulSet db)\n", r.Text())
	var document struct{ Waves []jsonWave }
	require.NoError(t, json.Unmarshal([]byte(r.JSON()), &document))
	assert.Equal(t, []jsonEdge{{On: r.Plan.Nodes[0].ID, Until: plan.Ready, Reason: "depends-on annotation"}}, document.Waves[1].Objects[0].Needs)
	assert.Contains(t, r.Dot(), "->")
	assert.Contains(t, r.Mermaid(), ">")
}

func TestWhyFindsItsObjectOrTheNearest(t *testing.T) {
	r := report(t, web, "StatefulSet db")
	why, err := r.Why("deployment/web")
	require.NoError(t, err)
	assert.Equal(t, "Deployment web is in wave 2\n  waits for StatefulSet db to be ready: depends-on annotation\n", why)
	_, err = r.Why("Deployment/wbe")
	assert.ErrorContains(t, err, "the nearest is Deployment/web")
}

func TestANameStaysTextInEveryFormat(t *testing.T) {
	r := report(t, "ConfigMap a\"];\x1b[2J")
	for name, write := range Formats {
		assert.NotContains(t, write(r), "\x1b", name)
	}
	assert.NotContains(t, r.Dot()+r.Mermaid(), `a"]`)
}
