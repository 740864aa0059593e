package vocabulary

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
)

func TestWhichValuesSeemUnread(t *testing.T) {
	values := func(text string) map[string]any {
		parsed, err := chartutil.ReadValues([]byte(text))
		require.NoError(t, err)
		return parsed
	}
	const template = `{{ include "claim" (dict "persistence" .Values.broker.persistence) }} {{ .Values.global.domain }} {{ index .Values "extra" }}`
	app := &chart.Chart{
		Metadata:  &chart.Metadata{Name: "app", Dependencies: []*chart.Dependency{{Name: "cache", Condition: "metrics.enabled"}}},
		Values:    values("broker: {persistence: {size: 1Gi}, tags: x, metrics: x, extra: x}"),
		Templates: []*chart.File{{Name: "templates/all.yaml", Data: []byte(template)}},
	}
	app.AddDependency(&chart.Chart{
		Metadata: &chart.Metadata{Name: "cache"}, Values: values("memory: 1Gi"),
		Templates: []*chart.File{{Name: "templates/all.yaml", Data: []byte("{{ .Values.memory }}")}},
	})
	vocabulary := ReadVocabulary(app)
	vocabulary.noteDependencies([]byte("dependencies: [{name: cache, tags: [backend]}]"))
	for given, want := range map[string]string{
		"broker: {persistence: {size: 2Gi}}": "[]",
		"tags: {backend: true}":              "[]",
		"metrics: {enabled: true}":           "[]",
		"memory: 2Gi":                        "[{memory cache.memory}]",
		"extra: x":                           "[]",
		"global: {domain: x}":                "[]",
		"global: {imageRegistry: x}":         "[{global.imageRegistry }]",
		"persistence: {size: 2Gi}":           "[{persistence broker.persistence}]",
		"borker: {}":                         "[{borker broker}]",
	} {
		assert.Equal(t, want, fmt.Sprint(vocabulary.Unread(values(given))), given)
	}
	vocabulary.noteDependencies([]byte("dependencies: [{name: database}]"))
	assert.Empty(t, vocabulary.Unread(values("global: {imageRegistry: x}")))
}
