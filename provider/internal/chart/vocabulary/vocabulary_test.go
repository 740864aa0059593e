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
	vocabulary := ReadVocabulary(&chart.Chart{
		Metadata: &chart.Metadata{Name: "app"}, Values: values("broker: {persistence: {size: 1Gi}}"),
		Templates: []*chart.File{{Name: "templates/all.yaml", Data: []byte(template)}},
	})
	for given, want := range map[string]string{
		"broker: {persistence: {size: 2Gi}}": "[]",
		"extra: x":                           "[]",
		"global: {domain: x}":                "[]",
		"global: {imageRegistry: x}":         "[{global.imageRegistry }]",
		"persistence: {size: 2Gi}":           "[{persistence broker.persistence}]",
		"borker: {}":                         "[{borker broker}]",
	} {
		assert.Equal(t, want, fmt.Sprint(vocabulary.Unread(values(given))), given)
	}
}
