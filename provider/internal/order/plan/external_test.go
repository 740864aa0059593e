package plan

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func build(t *testing.T, options Options, specs ...string) *Plan {
	t.Helper()
	options.Namespace = "ns"
	p, err := Build(objecttest.Objects(specs...), options)
	require.NoError(t, err)
	return p
}

func TestExternalObjectsAreWaitedForAndAreNoneOfTheChart(t *testing.T) {
	hook := objecttest.Objects("Job migrate " + after("/namespaces/ns/Secret/own,apps/namespaces/ns/Deployment/web"))
	p := build(t, Options{Hooks: hook, Rules: []Rule{
		{DependsOn: []Match{{External: true, Kind: "statefulset", Name: "db"}}},
		{Match: Match{External: true, Name: "db"}, WaitFor: "condition=Up"},
		{Match: Match{Name: "a"}, TimeoutSeconds: new(int32(7))},
	}}, web, crd, "Job a "+after("apps/namespaces/ns/Deployment/wep,core/Namespace/jobs,other.io/Thing/x"))

	var external []string
	for _, node := range p.External {
		external = append(external, fmt.Sprint(reference(node.ID), " ", node.Timeout, node.Criteria.WaitFor, node.Hint))
	}
	assert.Equal(t, []string{
		`apps/namespaces/ns/Deployment/wep 7s []did you mean "apps/namespaces/ns/Deployment/web", which is in the chart?`,
		"/Namespace/jobs 7s []", "/namespaces/ns/Secret/own 0s []", "apps/namespaces/ns/StatefulSet/db 7s [condition=Up]", "other.io/namespaces/ns/Thing/x 7s []",
	}, external)
	assert.Len(t, p.Objects(), 3)
	assert.Len(t, p.HookNeeds[hook[0]], 2)
	assert.NotContains(t, graphOf(p), "Secret/own", "only a hook needs it")
	assert.Contains(t, graphOf(p), "1 Deployment/web >StatefulSet/db")

	assert.Empty(t, build(t, Options{Partial: true}, "Job a "+after("/Namespace/jobs")).External)
	_, err := Build(objecttest.Objects("Job a "+after("batch/namespaces/ns/Job/migrate")), Options{Hooks: hook})
	assert.ErrorContains(t, err, "which is a hook")
}

func TestACycleAcrossChartsIsPrinted(t *testing.T) {
	on := func(name string) string { return after("batch/namespaces/ns/Job/" + name) }
	one := Chart{Name: "one", Plan: build(t, Options{}, "Job a "+on("x"), "Job b")}
	assert.NoError(t, CycleAcross(one, []Chart{{Name: "two", Plan: build(t, Options{}, "Job x "+on("b"), "Job y "+on("a"))}}))
	assert.EqualError(t, CycleAcross(one, []Chart{{Name: "two", Plan: build(t, Options{}, "Job x "+on("y"), "Job y "+on("a"))}}),
		`dependency cycle: Job ns/x of chart "two"
  waits for Job ns/y of chart "two" (depends-on annotation)
  waits for Job ns/a of chart "one" (depends-on annotation)
  waits for Job ns/x of chart "two" (depends-on annotation)
Drop one of these waits`)

	hook := objecttest.Objects("Job pre " + on("a"))
	assert.ErrorContains(t, CycleAcross(one, []Chart{{Name: "two", Plan: build(t, Options{Hooks: hook}, "Job x"), Early: hook}}), "on the hook Job ns/pre")
}
