package record

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chartutil"
	corev1 "k8s.io/api/core/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster/clustertest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

func TestDerivedNamesAreValidDistinctAndFixed(t *testing.T) {
	assert.Equal(t, "already-valid", DeriveName("already-valid"))
	// A derived name is in users' clusters, so it can never change.
	assert.Equal(t, "mixed-case-32b7a9", DeriveName("Mixed_Case"))
	seen := map[string]bool{}
	for _, resource := range []string{"Mixed_Case", "mixed case", "__", "日本語", "-a-", strings.Repeat("a", 80), strings.Repeat("a", 81),
		strings.Repeat("a", 45) + "_B"} {
		name := DeriveName(resource)
		assert.NoError(t, chartutil.ValidateReleaseName(name), resource)
		assert.False(t, seen[name], resource)
		seen[name] = true
	}
}

func TestARecordThatCannotBeReadIsRefusedByName(t *testing.T) {
	for content, want := range map[string]string{
		`{"format": 99, "revision": "of another shape"}`: "has format 99, and this chartwave knows up to 4; upgrade chartwave",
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
	assert.Equal(t, "3-"+object.Hash("round", "salt")[:6], Round(3, 0, "salt"))
}

func TestTheInventoryHoldsTheLargestChart(t *testing.T) {
	require.GreaterOrEqual(t, 20_000, render.MaxObjects)
	inv := inventory.Inventory{Entries: map[object.ID]*inventory.Entry{}, Stored: true}
	for i := range 20_000 {
		noise := fmt.Sprintf("%x", sha256.Sum256([]byte{byte(i), byte(i >> 8)}))
		id := object.Named(object.ConfigMap, "production", "a-long-release-name-"+noise[:20])
		inv.Entries[id] = &inventory.Entry{ID: id, UID: noise[20:56], Deployed: true, Sent: inventory.Version{Body: object.Fields{"data": rand.Text()}}}
	}
	server := clustertest.New(t)
	store := NewStore(server.Client, object.Owner{Namespace: "ns", Name: "app"})

	nameIt, err := store.SaveInventory(t.Context(), inv, "salt")
	require.NoError(t, err)
	rec, err := store.Edit(t.Context(), true, nameIt)
	require.NoError(t, err)
	again, err := store.Inventory(t.Context(), rec)
	require.NoError(t, err)
	assert.True(t, reflect.DeepEqual(inv, again))
	assert.Greater(t, rec.Inventory.Parts, 1)
	assert.Len(t, server.History(object.Secret), rec.Inventory.Parts+1)
}

func TestTheListsOfFormat2BecomeEntries(t *testing.T) {
	orphan, claim, held := object.Named(object.ConfigMap, "ns", "orphan"), object.Named(object.PVC, "ns", "data"), object.Named(object.Secret, "ns", "held")
	encoded, err := json.Marshal(Record{Format: 2, Format2: Format2{Creating: PackedIDs{orphan, claim}, Retained: PackedIDs{held}}})
	require.NoError(t, err)
	rec, err := (&Store{}).decodeRecord(&corev1.Secret{Data: map[string][]byte{"book": encoded}})
	require.NoError(t, err)
	entries := rec.migrateInventory(object.Owner{}).Entries
	assert.Equal(t, []inventory.Entry{{ID: orphan}, {ID: claim, Retain: true}, {ID: held, Released: true}},
		[]inventory.Entry{*entries[orphan], *entries[claim], *entries[held]})
}
