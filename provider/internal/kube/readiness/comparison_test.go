package readiness

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func TestComparisons(t *testing.T) {
	live := objecttest.Body("Widget w {status: {count: 10, up: true, conditions: [{type: A, status: 'True'}]}}")
	for annotation, want := range map[string]bool{
		"{.count} == 10": true, "{.count} != 10": false, "{.count} > 9": true, "{.count}<=9.5": false, "{.count} >= 10": true, "{.count} < 10": false,
		"{.up} == true": true, "{.missing} != 1": false, `["{.count} == 1", "{.count} == 10"]`: true, `{.conditions[?(@.type=="A")].status} == "True"`: true,
	} {
		conditions, err := ParseComparisons(annotation)
		require.NoError(t, err, annotation)
		holds, _ := conditions[0].Check(live)
		assert.Equal(t, want, holds, annotation)
	}
	for _, bad := range []string{"count == 1", "{.count} = 1", "{.a[} == 1", "[{a: b}]"} {
		_, err := ParseComparisons(bad)
		assert.Error(t, err, bad)
	}
}
