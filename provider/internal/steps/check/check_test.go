package check_test

import (
	"fmt"
	"strings"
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

// spell prints the operations of a preview.
func spell(s *runtest.Stack) string {
	var lines []string
	for _, op := range s.Preview().Checked.Operations.All() {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(op.Action, " ", op.Name, " ", strings.Join(op.Immutable, ","), " ", op.Reason)), " "))
	}
	return strings.Join(lines, "; ")
}

func TestOperations(t *testing.T) {
	const web = "Deployment web {spec: {replicas: 1, selector: {matchLabels: {app: %s}}}}"
	for name, c := range map[string]struct {
		before, after []string
		meanwhile     func(*runtest.Stack)
		want          string
	}{
		"nothing changes":           {[]string{"ConfigMap a"}, []string{"ConfigMap a"}, nil, "Keep a"},
		"a field changes":           {[]string{"ConfigMap a"}, []string{"ConfigMap a {data: {k: v}}"}, nil, "Update a"},
		"one takes another's place": {[]string{"ConfigMap a"}, []string{"ConfigMap b"}, nil, "Create b; Delete a"},
		"a selector changes":        {[]string{fmt.Sprintf(web, "a")}, []string{fmt.Sprintf(web, "b")}, nil, "Recreate web spec.selector"},
		"a claim leaves":            {[]string{"PersistentVolumeClaim data", "ConfigMap a"}, []string{"ConfigMap a"}, nil, "Keep a; Release data it may hold data"},
		"an object turns into a hook": {
			[]string{"ConfigMap a"}, []string{"ConfigMap a {metadata: {annotations: {helm.sh/hook: pre-upgrade}}}"}, nil, "Release a it is a hook now",
		},
		"an object is gone": {[]string{"ConfigMap a"}, []string{"ConfigMap a"}, func(s *runtest.Stack) { s.Cluster.Remove(runtest.ID("ConfigMap a")) }, "Create a"},
		"one that leaves has been given away": {
			[]string{"ConfigMap a", "ConfigMap b"}, []string{"ConfigMap b"},
			func(s *runtest.Stack) {
				s.Edit("ConfigMap a", func(live object.Fields) { live.Annotate(object.ReleaseName, "other") })
			},
			"Keep b; Release a it belongs to release ns/other now",
		},
	} {
		t.Run(name, func(t *testing.T) {
			runtest.InBothModes(t, func(t *testing.T, s *runtest.Stack) {
				s.In.SkipAwait = true
				s.Write(c.before...)
				s.Up()
				s.Write(c.after...)
				if c.meanwhile != nil {
					c.meanwhile(s)
				}
				assert.Equal(t, c.want, spell(s))
			})
		})
	}
}
