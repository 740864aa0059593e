package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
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
	err := s.Run()
	for _, want := range []string{"belongs to no release", "belongs to release ns/other", "pulumi state delete", "reaches the same cluster"} {
		assert.ErrorContains(t, err, want)
	}
}

func TestCheckLeavesTheRenderAsItIs(t *testing.T) {
	s := runtest.New(t, "Deployment web {spec: {template: {spec: {volumes: [{configMap: {name: c}}]}}}}", "ConfigMap c")
	s.In.Rules, s.In.Rollout.RestartOnConfigChange = []plan.Rule{{Annotations: map[string]string{"a": "b"}}}, true
	result, id := s.Preview(), runtest.ID("Deployment web")
	assert.NotEmpty(t, result.Checked.Operations.Find(id).Wanted.Body.PodTemplate().Str("metadata", "annotations", object.ConfigHash))
	rendered := result.Facts.Loaded.Index[id].Body
	assert.Empty(t, rendered.Annotation("a")+rendered.PodTemplate().Str("metadata", "annotations", object.ConfigHash))
}
