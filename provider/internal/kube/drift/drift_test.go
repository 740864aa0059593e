package drift_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

var converter = applyconfigurations.NewTypeConverter(scheme.Scheme)

// stored is one object under the API server's own field manager.
type stored struct {
	t       *testing.T
	manager *managedfields.FieldManager
	live    object.Fields
}

func store(t *testing.T, body object.Fields) *stored {
	s := &stored{t, managedfieldstest.NewFakeFieldManager(converter, body.GVK()), object.Fields{"apiVersion": body["apiVersion"], "kind": body["kind"]}}
	require.NoError(t, s.apply(body))
	return s
}

func wrap(body object.Fields) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(body)}
}

func (s *stored) apply(body object.Fields) error {
	live, err := s.manager.Apply(wrap(s.live), wrap(body), "ours", false)
	if err == nil {
		s.live = live.(*unstructured.Unstructured).Object
	}
	return err
}

func (s *stored) edit(manager string, change func(object.Fields)) {
	edited := wrap(s.live)
	change(edited.Object)
	live, err := s.manager.Update(wrap(s.live), edited, manager)
	require.NoError(s.t, err)
	s.live = live.(*unstructured.Unstructured).Object
}

func (s *stored) subject(body object.Fields) drift.Subject {
	return drift.Subject{Want: body, Given: body, Live: s.live, Ours: func(manager string) bool { return manager == "ours" }}
}

func web(image string) object.Fields {
	return objecttest.Body(`Deployment web {metadata: {annotations: {a.b/c: chart, blank: ""}}, spec: {replicas: 1, template: {spec: {nodeSelector: {zone: a},
		containers: [{name: main, image: ` + image + `, args: [run], ports: [{containerPort: 80}], resources: {limits: {memory: 1024Mi}}}]}}}}`)
}

func container(live object.Fields) object.Fields {
	return live.PodTemplate().List("spec", "containers")[0]
}

var edits = []struct {
	change func(object.Fields)
	named  string
}{
	{func(o object.Fields) { container(o)["image"] = "hotfix" }, "spec.template.spec.containers[0].image (by kubectl-edit)"},
	{func(o object.Fields) { container(o)["args"] = []any{"run", "-v"} }, "spec.template.spec.containers[0].args (by kubectl-edit)"},
	{func(o object.Fields) { o.Set(int64(3), "spec", "replicas") }, "spec.replicas (by kubectl-edit)"},
	{func(o object.Fields) { o.Annotate("a.b/c", "other") }, `metadata.annotations["a.b/c"] (by kubectl-edit)`},
	{func(o object.Fields) { o.Annotate("blank", "set") }, "metadata.annotations.blank (by kubectl-edit)"},
	{func(o object.Fields) { o.PodTemplate().Set("b", "spec", "nodeSelector", "disk") }, "spec.template.spec.nodeSelector (by kubectl-edit)"},
	{func(o object.Fields) { delete(container(o), "resources") }, "spec.template.spec.containers[0].resources.limits.memory (removed)"},
	{func(o object.Fields) { container(o).Set("1Gi", "resources", "limits", "memory") }, ""},
	{func(o object.Fields) { o.Annotate("theirs", "x") }, ""},
}

func TestAnEditIsNamedWithItsWriter(t *testing.T) {
	for _, edit := range edits {
		s := store(t, web("one"))
		require.False(t, s.subject(web("one")).Suspect())
		s.edit("kubectl-edit", edit.change)
		assert.Equal(t, edit.named, drift.Describe(s.subject(web("one")).Inspect().Edits))
	}
}

func TestWhatStaysWithOthersIsNoEdit(t *testing.T) {
	s := store(t, web("one"))
	s.edit("controller", func(o object.Fields) {
		container(o)["image"] = "newest"
		o.Set(int64(3), "spec", "replicas")
		o.Annotate("blank", "filled")
	})
	subject := s.subject(web("one"))
	subject.Ignored, subject.Scaled = []string{"spec.template.spec.containers[*].image"}, true
	report := subject.Inspect()
	assert.Empty(t, report.Edits)
	assert.Equal(t, []drift.Path{drift.Replicas, {"metadata", "annotations", "blank"}}, report.Foreign.Omitted)
	assert.Equal(t, []drift.Value{{Path: drift.Path{"spec", "template", "spec", "containers", 0, "image"}, Value: "newest"}}, report.Foreign.Resent)
}

func TestAfterAClaimAnApplyWinsAndKeepsTheRest(t *testing.T) {
	for seed := range uint64(200) {
		random, s := rand.New(rand.NewPCG(seed, 0)), store(t, web("one"))
		s.edit("kubectl-annotate", func(o object.Fields) { o.Annotate("own", "kept") })
		for range 1 + random.IntN(4) {
			s.edit([]string{"kubectl-edit", "helm", "someone"}[random.IntN(3)], edits[random.IntN(len(edits))].change)
		}
		want := web(fmt.Sprint("image", seed))
		delete(container(want), "args")
		if patch := (drift.Claim{Manager: "ours", Want: want, Given: web("one")}).Patch(s.live); patch != nil {
			managers, err := object.Convert[[]any](patch.Get("metadata", "managedFields"))
			require.NoError(t, err)
			s.live.Set(managers, "metadata", "managedFields")
		}
		require.NoError(t, s.apply(want), "seed %d", seed)
		require.True(t, drift.Satisfies(map[string]any(s.live), map[string]any(want)), "seed %d", seed)
		require.Nil(t, container(s.live)["args"], "seed %d", seed)
		require.Equal(t, "kept", s.live.Annotation("own"), "seed %d", seed)
	}
}

func TestSatisfies(t *testing.T) {
	for _, c := range []struct {
		have, want string
		holds      bool
	}{
		{"{a: 1, b: 2}", "{a: 1}", true}, {"{a: 1}", "{a: 2}", false}, {"{}", `{a: "", b: [], c: false}`, true}, {"{}", "{a: x}", false},
		{"{a: [1, 2]}", "{a: [1]}", false}, {"{resources: {cpu: 100m}}", "{resources: {cpu: 0.1}}", true}, {`{data: {a: "1.0"}}`, `{data: {a: "1"}}`, false},
		{`{tag: "12e1148264287"}`, `{tag: "a"}`, false}, {`{resources: {a: "1"}}`, `{resources: {a: "1e-1148264287"}}`, false},
		{`{limit: "12345678901234567890e1148264287"}`, `{limit: 1}`, false}, {`{resources: {a: "1k"}}`, `{resources: {a: "1e3"}}`, true},
	} {
		have, want := objecttest.Body("Pod p "+c.have), objecttest.Body("Pod p "+c.want)
		assert.Equal(t, c.holds, drift.Satisfies(map[string]any(have), map[string]any(want)), "%s and %s", c.have, c.want)
	}
}
