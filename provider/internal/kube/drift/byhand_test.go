package drift_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func addVariable(o object.Fields) {
	container(o)["env"] = []any{map[string]any{"name": "TOKEN", "value": "secret"}}
}

func TestAdditionsByHand(t *testing.T) {
	const pod = "spec.template.spec."
	for name, c := range map[string]struct {
		manager string
		change  func(object.Fields)
		named   string
	}{
		"a variable":       {"kubectl-set", addVariable, pod + `containers[0].env[0] "TOKEN" (by kubectl-set)`},
		"after an upgrade": {"by-kubectl-edit", addVariable, pod + `containers[0].env[0] "TOKEN" (by kubectl-edit)`},
		"by a controller":  {"reloader", addVariable, ""},
		"a container": {"k9s", func(o object.Fields) {
			o.PodTemplate().Set([]any{map[string]any{"name": "debug", "image": "shell"}, map[string]any(container(o))}, "spec", "containers")
		}, pod + `containers[0] "debug" (by k9s)`},
		"a zero": {"kubectl-patch", func(o object.Fields) {
			container(o).Set(int64(0), "securityContext", "runAsUser")
		}, pod + "containers[0].securityContext.runAsUser (by kubectl-patch)"},
		"a restart": {"kubectl-rollout", func(o object.Fields) { o.PodTemplate().Annotate("kubectl.kubernetes.io/restartedAt", "now") }, ""},
		"defaults": {"kubectl-create", func(o object.Fields) {
			o.PodTemplate().Set(int64(30), "spec", "terminationGracePeriodSeconds")
			o.PodTemplate().Set(map[string]any{}, "spec", "securityContext")
		}, ""},
		"outside the template": {"kubectl-annotate", func(o object.Fields) { o.Annotate("ticket", "mine") }, ""},
		"an edit":              {"kubectl-set", func(o object.Fields) { container(o)["image"] = "hotfix" }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := store(t, web("one"))
			s.edit(c.manager, c.change)
			subject := s.subject(web("one"))
			assert.Equal(t, c.named, drift.Describe(subject.Inspect().Added))
			assert.True(t, c.named == "" || subject.Suspect())
			c.change(subject.Want)
			assert.Empty(t, subject.Inspect().Added, "once the chart has it")
		})
	}
}

func TestAdditionsToRoles(t *testing.T) {
	const reading = `[{apiGroups: [""], resources: [pods], verbs: [get]}]`
	for name, c := range map[string]struct{ chart, rules, edited, added string }{
		"a first rule": {"{}", reading, "", "rules (by kubectl-edit)"},
		"a verb":       {"{rules: " + reading + "}", `[{apiGroups: [""], resources: [pods], verbs: [get, delete]}]`, "", "rules[0] (by kubectl-edit)"},
		"a rule":       {"{rules: " + reading + "}", `[{apiGroups: [""], resources: [secrets], verbs: [get]}, ` + reading[1:], "", "rules[0] (by kubectl-edit)"},
		"another verb": {"{rules: " + reading + "}", `[{apiGroups: [""], resources: [pods], verbs: [delete]}]`, "rules (by kubectl-edit)", ""},
		"a field":      {"{rules: " + reading + "}", `[{apiGroups: [""], resources: [pods], verbs: [get], resourceNames: [a]}]`, "rules (by kubectl-edit)", ""},
		"aggregated":   {"{aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}}", reading, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			role := objecttest.Body("ClusterRole reader " + c.chart)
			s := store(t, role)
			s.edit("kubectl-edit", func(o object.Fields) {
				o["rules"] = objecttest.Body("ClusterRole reader {rules: " + c.rules + "}")["rules"]
			})
			report := s.subject(role).Inspect()
			assert.Equal(t, []string{c.edited, c.added}, []string{drift.Describe(report.Edits), drift.Describe(report.Added)})
		})
	}
}
