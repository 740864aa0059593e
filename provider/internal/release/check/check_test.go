package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

func TestEveryRefusalComesAtOnce(t *testing.T) {
	s := runtest.New(t, "ConfigMap old")
	s.Up()
	s.Cluster.Put(objecttest.Body("ConfigMap nobodys"))
	s.Cluster.Put(objecttest.Body("ConfigMap theirs {metadata: {annotations: {meta.helm.sh/release-name: other, meta.helm.sh/release-namespace: ns}}}"))
	s.State.Object("kubernetes:yaml/v2:ConfigGroup", "crds", s.Cluster.Put(objecttest.Body("CustomResourceDefinition grouped")))
	s.Cluster.Config.Kubeconfig = s.Cluster.Readdressed()
	s.Write("ConfigMap old", "ConfigMap nobodys", "ConfigMap theirs", "CustomResourceDefinition grouped")
	_, err := s.Check()
	require.ErrorAs(t, err, &check.Refusal{})
	for _, want := range []string{"belongs to no release", "belongs to release ns/other", "pulumi state delete", "reaches the same cluster"} {
		assert.ErrorContains(t, err, want)
	}
}

func TestHowEachChildMayBeReplaced(t *testing.T) {
	const claim = " {status: {phase: Bound}}"
	s := runtest.New(t, "ConfigMap plain", "ConfigMap missing", "PersistentVolumeClaim data"+claim, "PersistentVolumeClaim scratch"+claim)
	s.In.Rules = []plan.Rule{{Match: plan.Match{Name: "scratch"}, AllowReplace: new(true)}}
	s.Up()
	s.Cluster.Remove(runtest.ID("ConfigMap missing"))
	checked, err := s.Check()
	require.NoError(t, err)
	got := map[string]engine.Replacement{}
	for _, node := range checked.Plan.Objects() {
		got[node.Name] = checked.Child(node).Replacement
		assert.Equal(t, node.Name == "missing", node.Body.Annotation(object.Rewrite) == "2", node.Name)
	}
	assert.Equal(t, map[string]engine.Replacement{"plain": engine.DeleteFirst, "missing": engine.OnAnyChange, "data": engine.Never, "scratch": engine.DeleteFirst}, got)
}

func TestWhatLeavesTheChartIsHeldIfACheckSaysSo(t *testing.T) {
	s := runtest.New(t, "ConfigMap pruned", "ConfigMap given", "ConfigMap hook")
	s.Up()
	s.Edit("ConfigMap given", func(live object.Fields) { live.Annotate(object.ReleaseName, "other") })
	s.Write("ConfigMap hook {metadata: {annotations: {helm.sh/hook: pre-upgrade}}}")
	checked, err := s.Check()
	require.NoError(t, err)
	require.Len(t, checked.Held, 2)
	assert.Equal(t, [][]object.ID{{runtest.ID("ConfigMap pruned")}, {runtest.ID("ConfigMap hook")}}, [][]object.ID{checked.Pruned, checked.Inherited})
}

func TestCheckLeavesTheRenderAsItIs(t *testing.T) {
	s := runtest.New(t, "Deployment web {spec: {template: {spec: {volumes: [{configMap: {name: c}}]}}}}", "ConfigMap c")
	s.In.Rules, s.In.Rollout.RestartOnConfigChange = []plan.Rule{{Annotations: map[string]string{"a": "b"}}}, true
	r := s.Decide()
	before := r.Loaded.Index[runtest.ID("Deployment web")].Clone()
	checked, err := check.Check(t.Context(), r)
	require.NoError(t, err)
	assert.NotEmpty(t, checked.Plan.Nodes[1].Body.PodTemplate().Annotation(object.ConfigHash))
	assert.Equal(t, before, r.Loaded.Index[before.ID])
}

func TestWhichChangesCallForAReplacement(t *testing.T) {
	for _, c := range []struct {
		before, after string
		fixed         []string
	}{
		{"Service s {spec: {ports: [{port: 1}]}}", "Service s {spec: {ports: [{port: 2}]}}", nil},
		{"Service s", "Service s {spec: {clusterIP: None}}", []string{"spec.clusterIP"}},
		{"Secret s {type: a}", "Secret s {type: b}", []string{"type"}},
		{"ConfigMap c {data: {k: a}}", "ConfigMap c {data: {k: b}}", nil},
		{"ConfigMap c {data: {k: a}, immutable: true}", "ConfigMap c {data: {k: b}, immutable: true}", []string{"data"}},
		{"Job j {spec: {template: {spec: {a: b, c: d}}}}", "Job j {spec: {template: {spec: {a: b}}}}", []string{"spec.template"}},
	} {
		s := runtest.New(t, c.before)
		s.Up()
		s.Write(c.after)
		checked, err := s.Check()
		require.NoError(t, err)
		assert.ElementsMatch(t, c.fixed, checked.Children[0].Immutable, c.after)

		s.Chart.Protect = true
		_, err = s.Check()
		assert.Equal(t, c.fixed != nil, err != nil, "%s under protect: %v", c.after, err)
	}
}

func TestAnOldWorkloadGoesFirstOnlyIfItHoldsWhatTheNewOneNeeds(t *testing.T) {
	for pod, displaces := range map[string]bool{
		"containers: [{ports: [{containerPort: 80}]}]":                                                                              false,
		"containers: [{ports: [{containerPort: 80, hostPort: 80}]}]":                                                                true,
		"hostNetwork: true, containers: [{ports: [{containerPort: 80}]}]":                                                           true,
		"volumes: [{persistentVolumeClaim: {claimName: data}}]":                                                                     true,
		"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {app: a}}}]}}": true,
	} {
		body := " {spec: {template: {metadata: {labels: {app: a}}, spec: {" + pod + "}}}}"
		s := runtest.New(t, "Deployment old"+body)
		s.In.SkipAwait = true
		s.Up()
		s.Write("Deployment new" + body)
		checked, err := s.Check()
		require.NoError(t, err)
		assert.Equal(t, displaces, len(checked.Children[0].Displaces) > 0, pod)
	}
}
