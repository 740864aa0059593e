package apply

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster/clustertest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func TestFilters(t *testing.T) {
	const (
		ours   = "meta.helm.sh/release-name: app, meta.helm.sh/release-namespace: ns"
		child  = ours + ", chartwave/content-hash: a"
		hook   = ours + ", helm.sh/hook: test"
		keep   = ", helm.sh/resource-policy: keep"
		theirs = "meta.helm.sh/release-name: other, meta.helm.sh/release-namespace: ns"
	)
	sameUID := object.Ownership{UID: "uid"}
	for name, c := range map[string]struct {
		deletion          Deletion
		kind, annotations string
		want              Reason
	}{
		"a written object":              {Deletion{}, "ConfigMap", child, ""},
		"one without marks, by its UID": {Deletion{Ownership: sameUID}, "ConfigMap", "", ""},
		"one without either":            {Deletion{}, "ConfigMap", "", "somebody else has made it"},
		"one that is only marked":       {Deletion{}, "ConfigMap", ours, "somebody else has made it"},
		"another release's":             {Deletion{Ownership: sameUID}, "ConfigMap", theirs, "it belongs to release ns/other now"},
		"a hook has made it":            {Deletion{}, "ConfigMap", hook, IsAHook},
		"it is marked to be kept":       {Deletion{}, "ConfigMap", child + keep, IsRetained},
		"a rule overrides that":         {Deletion{OverridesAnnotation: true}, "ConfigMap", child + keep, ""},
		"a claim":                       {Deletion{}, "PersistentVolumeClaim", child, HoldsData},
		"a claim that may go":           {Deletion{AllowsDataLoss: true}, "PersistentVolumeClaim", child, ""},
		"a claim's replacement":         {Deletion{Cause: Replaced, Ownership: sameUID}, "PersistentVolumeClaim", child, HoldsData},
		"a kept object's replacement":   {Deletion{Cause: Replaced, Ownership: sameUID}, "ConfigMap", child + keep, ""},
		"a successor":                   {Deletion{Cause: Replaced}, "ConfigMap", child, "it has been deleted and created again"},
		"a hook by its policy":          {Deletion{Cause: HookPolicy}, "ConfigMap", hook + keep, ""},
		"a kept hook's leftover":        {Deletion{Cause: HookLeftover}, "ConfigMap", hook + keep, IsRetained},
		"a hook's claim":                {Deletion{Cause: HookLeftover}, "PersistentVolumeClaim", hook, HoldsData},
		"a hook has become a child":     {Deletion{Cause: HookLeftover}, "ConfigMap", hook + ", chartwave/content-hash: a", "it is no hook"},
	} {
		live := objecttest.Body(c.kind + " a {metadata: {uid: uid, annotations: {" + c.annotations + "}}}")
		c.deletion.ID, c.deletion.Releases = live.ID(), []object.Owner{{Namespace: "ns", Name: "app"}}
		assert.Equal(t, c.want, c.deletion.Spares(live), name)
	}
}

func TestADeleteSparesASuccessorOfTheSameName(t *testing.T) {
	o := objecttest.Objects("ConfigMap a")[0]
	s := clustertest.New(t, o)
	remove := func(uid string) Reason {
		spared, err := New(s.Client).Delete(t.Context(), Deletion{ID: o.ID, Cause: Replaced, Ownership: object.Ownership{UID: uid}, Timeout: time.Minute})
		require.NoError(t, err)
		return spared
	}
	assert.NotEmpty(t, remove("an-earlier-one"))
	uid := s.Get(o.ID).UID()
	assert.Empty(t, remove(uid)+remove(uid))
	assert.Nil(t, s.Get(o.ID))
}

func TestAChangeTakesItsFormerManagersFieldsAndNobodyElses(t *testing.T) {
	entry := func(manager, field string) string {
		return fmt.Sprintf(`{manager: %s, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:data": {"f:%s": {}}}}`, manager, field)
	}
	o := objecttest.Objects("ConfigMap a {metadata: {managedFields: [" + entry("helm", "a") + ", " + entry("operator", "b") + "]}}")[0]
	s := clustertest.New(t, o)
	require.NoError(t, New(s.Client).Prepare(t.Context(), Change{Body: o.Body, Manager: "ours", Exists: true, FormerManagers: []string{"helm"}}))
	assert.ElementsMatch(t, []string{"ours", "operator"}, s.Get(o.ID).Managers())
}
