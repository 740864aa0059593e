package children_test

import (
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
