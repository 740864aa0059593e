package children_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

func TestHowEachChildIsRegistered(t *testing.T) {
	stay := []string{"ConfigMap plain", "ConfigMap missing", "ConfigMap changed {data: {k: '{{ .Values.k }}'}}", "PersistentVolumeClaim data"}
	s := runtest.New(t, append(stay, "ConfigMap pruned", "ConfigMap given", "ConfigMap hook")...)
	s.In.SkipAwait = true
	s.Up()
	s.Cluster.Remove(runtest.ID("ConfigMap missing"))
	s.Edit("ConfigMap given", func(live object.Fields) { live.Annotate(object.ReleaseName, "other") })
	s.Write(append(stay, "ConfigMap hook {metadata: {annotations: {helm.sh/hook: pre-upgrade}}}")...)
	s.In.Values["k"] = "new"

	type registration struct {
		replacement                engine.Replacement
		retain, unchanged, rewrite bool
	}
	got := map[string]registration{}
	s.Intercept = func(child engine.Child) error {
		if name, isObject := strings.CutPrefix(child.Name, "app:ns/"); isObject {
			rewrite := object.Fields(child.Inputs).Annotation(object.Rewrite) != ""
			got[name] = registration{child.Replacement, child.Retain, slices.Contains(child.IgnoreChanges, "*"), rewrite}
		}
		return nil
	}
	s.Preview()
	held := registration{replacement: engine.Never, retain: true, unchanged: true}
	assert.Equal(t, map[string]registration{
		"plain": {unchanged: true}, "changed": {}, "missing": {replacement: engine.OnAnyChange, rewrite: true},
		"data": held, "given (retained)": held, "hook (retained)": held,
	}, got)
}

func TestWhoReplacesAChild(t *testing.T) {
	const db = "StatefulSet it {spec: {serviceName: %s}}"
	for name, c := range map[string]struct {
		before, after   string
		protected, gone bool
		replacement     engine.Replacement
		overlooked      string
	}{
		"the engine, if nothing need run on": {before: "Secret it {type: a}", after: "Secret it {type: b}", replacement: engine.OnAnyChange},
		"the engine, if it is gone":          {before: "Secret it {type: a}", after: "Secret it {type: b}", gone: true, replacement: engine.OnAnyChange},
		"chartwave, if its pods stay": {
			before: fmt.Sprintf(db, "a"), after: fmt.Sprintf(db, "b"), replacement: engine.Never, overlooked: "spec.serviceName",
		},
		"chartwave, if it is gone and protected": {
			before: "Secret it {type: a}", after: "Secret it {type: b}", protected: true, gone: true, replacement: engine.DeleteFirst, overlooked: "type",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := runtest.New(t, c.before)
			s.In.SkipAwait, s.Chart.Protect = true, c.protected
			s.Up()
			if c.gone {
				s.Cluster.Remove(runtest.ID(c.before))
			}
			s.Write(c.after)
			registered := map[string]engine.Child{}
			s.Intercept = func(child engine.Child) error {
				registered[child.Name] = child
				return nil
			}
			s.Preview()
			child := registered["app:ns/it"]
			assert.Equal(t, c.replacement, child.Replacement)
			assert.Equal(t, c.overlooked, strings.Join(child.IgnoreChanges, " "))
			_, hasCopy := registered["app"+engine.PolicyCopy+runtest.ID(c.after).String()]
			assert.Equal(t, c.overlooked != "", hasCopy, "the policies see what the engine overlooks")
		})
	}
}
