package record

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chartutil"
	corev1 "k8s.io/api/core/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/stamp"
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
		`{"format": 99, "revision": "of another shape"}`: "has format 99, and this chartwave knows up to 2; upgrade chartwave",
		`{}`: "is not a chartwave record", `not JSON`: "is not a chartwave record",
	} {
		_, err := (&Store{}).decodeRecord(&corev1.Secret{Data: map[string][]byte{"book": []byte(content)}})
		assert.ErrorContains(t, err, want)
	}
}

func TestFormat1IsMigrated(t *testing.T) {
	for content, unrecorded := range map[string]bool{`{"format": 1}`: true, `{"format": 1, "installed": true}`: false, `{"format": 2}`: false} {
		rec, err := (&Store{}).decodeRecord(&corev1.Secret{Data: map[string][]byte{"book": []byte(content)}})
		require.NoError(t, err)
		assert.Equal(t, unrecorded, rec.Unrecorded, content)
	}
	// Journals in users' clusters name their round so.
	assert.Equal(t, "3-"+stamp.Hash("round", "salt")[:6], Round(3, 0, "salt"))
}

func TestTheBookOfTheLargestChartFitsInItsSecret(t *testing.T) {
	var rec, again Record
	for i := range render.MaxObjects {
		rec.Creating = append(rec.Creating, object.Named(object.Deployment, "production", fmt.Sprintf("a-long-release-name-%x", sha256.Sum256([]byte{byte(i), byte(i >> 8)}))[:40]))
	}
	encoded, err := json.Marshal(rec)
	require.NoError(t, err)
	assert.Less(t, len(encoded), partSize)
	require.NoError(t, json.Unmarshal(encoded, &again))
	assert.Equal(t, rec, again)
}
