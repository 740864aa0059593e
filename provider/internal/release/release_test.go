package release

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"helm.sh/helm/v3/pkg/chartutil"
	corev1 "k8s.io/api/core/v1"
)

func TestDerivedNamesAreValidDistinctAndFixed(t *testing.T) {
	assert.Equal(t, "already-valid", DeriveName("already-valid"))
	// A derived name is in users' clusters, so it can never change.
	assert.Equal(t, "mixed-case-32b7a9", DeriveName("Mixed_Case"))
	seen := map[string]bool{}
	for _, resource := range []string{"Mixed_Case", "mixed case", "__", "日本語", "-a-", strings.Repeat("a", 80), strings.Repeat("a", 81), strings.Repeat("a", 45) + "_B"} {
		name := DeriveName(resource)
		assert.NoError(t, chartutil.ValidateReleaseName(name), resource)
		assert.False(t, seen[name], resource)
		seen[name] = true
	}
}

func TestABookThatCannotBeReadIsRefusedByName(t *testing.T) {
	for content, want := range map[string]string{
		`{"format": 99, "revision": "of another shape"}`: "has format 99, and this chartwave knows up to 1; upgrade chartwave",
		`{}`: "is not a chartwave record", `not JSON`: "is not a chartwave record",
	} {
		_, err := (&Store{}).decodeBook(&corev1.Secret{Data: map[string][]byte{"book": []byte(content)}})
		assert.ErrorContains(t, err, want)
	}
}
