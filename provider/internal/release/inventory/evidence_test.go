package inventory_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

func TestAnEntryHasTheReleaseThatItsObjectNames(t *testing.T) {
	release := func(name string) object.Owner { return object.Owner{Namespace: "ns", Name: name} }
	for marked, want := range map[string]string{"old": "old", "renamed": "renamed", "another": "old"} {
		o := objecttest.Objects("ConfigMap c {metadata: {uid: one}}")[0]
		o.Body.Annotate(object.ReleaseName, marked)
		o.Body.Annotate(object.ReleaseNamespace, "ns")
		stored := inventory.Inventory{Stored: true, Entries: map[object.ID]*inventory.Entry{o.ID: {ID: o.ID, UID: "one", Release: release("old")}}}
		next := stored.Reconcile(inventory.Evidence{Release: release("renamed")}, func(object.ID) object.Fields { return o.Body })
		assert.Equal(t, release(want), next.Entries[o.ID].Release, marked)
	}
}
