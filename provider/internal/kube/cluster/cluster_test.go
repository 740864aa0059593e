package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster/clustertest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func kubeconfig(server, token string) string {
	return fmt.Sprintf(`{"current-context": "a", "users": [{"name": "u", "user": {"token": %q}}],
		"contexts": [{"name": "a", "context": {"cluster": "a", "user": "u", "namespace": "shop"}}, {"name": "b", "context": {"cluster": "b"}}],
		"clusters": [{"name": "a", "cluster": {"server": %q}}, {"name": "b", "cluster": {"server": "https://127.0.0.1:3"}}]}`, token, server)
}

func TestWhichConfigurationsTheProviderTakesForTwoClusters(t *testing.T) {
	one, two := kubeconfig("https://127.0.0.1:1", "t"), kubeconfig("https://127.0.0.1:2", "t")
	for name, c := range map[string]struct {
		before, after cluster.Config
		differs       bool
	}{
		"a new token":        {cluster.Config{Kubeconfig: one}, cluster.Config{Kubeconfig: kubeconfig("https://127.0.0.1:1", "new")}, false},
		"a new address":      {cluster.Config{Kubeconfig: one}, cluster.Config{Kubeconfig: two}, true},
		"another context":    {cluster.Config{Kubeconfig: one}, cluster.Config{Kubeconfig: one, Context: "b"}, true},
		"the ambient one":    {cluster.Config{}, cluster.Config{Kubeconfig: two}, false},
		"a fixed identifier": {cluster.Config{Kubeconfig: one, Identifier: "x"}, cluster.Config{Kubeconfig: two, Identifier: "x"}, false},
		"a first identifier": {cluster.Config{Kubeconfig: one}, cluster.Config{Kubeconfig: two, Identifier: "x"}, true},
		"another identifier": {cluster.Config{Identifier: "x"}, cluster.Config{Identifier: "y"}, true},
	} {
		assert.Equal(t, c.differs, c.before.Differs(c.after), name)
	}
	assert.Equal(t, "shop", cluster.Config{Kubeconfig: one}.DefaultNamespace())
}

func TestABadKubeconfigIsNamedButNeverQuoted(t *testing.T) {
	_, err := cluster.Connect(t.Context(), cluster.Config{Kubeconfig: "/no/such/file"})
	assert.ErrorContains(t, err, "read the kubeconfig: open /no/such/file")
	_, err = cluster.Connect(t.Context(), cluster.Config{Kubeconfig: "token: hunter2\n: ["})
	require.ErrorIs(t, err, cluster.ErrUnreachable)
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestPollTellsItsThreeEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		asked, never := 0, func() (bool, error) { return false, nil }
		require.NoError(t, cluster.Poll(t.Context(), time.Hour, func() (bool, error) { asked++; return asked == 30, nil }))
		assert.ErrorIs(t, cluster.Poll(t.Context(), time.Hour, never), cluster.ErrTimeout)
		ctx, cancel := context.WithCancelCause(t.Context())
		cause := errors.New("Ctrl-C")
		time.AfterFunc(time.Minute, func() { cancel(cause) })
		assert.ErrorIs(t, cluster.Poll(ctx, time.Hour, never), cause)
	})
}

func TestAWaitForADeletionNamesTheFinalizers(t *testing.T) {
	o := objecttest.Objects("ConfigMap a {metadata: {finalizers: [example.com/hold]}}")[0]
	s := clustertest.New(t, o)
	assert.ErrorContains(t, s.Client.AwaitGone(t.Context(), o.ID, s.Get(o.ID).UID(), 200*time.Millisecond), "its finalizers are [example.com/hold]")
}

func TestAWatchFollowsAnObjectToItsEnd(t *testing.T) {
	o := objecttest.Objects("Pod a {metadata: {ownerReferences: [{uid: boss}]}}")[0]
	s := clustertest.New(t, o)
	first := s.Get(o.ID)
	watch, err := s.Client.NewWatches(t.Context()).Of(o.Body.GVK(), "ns")
	require.NoError(t, err)
	assert.False(t, watch.WrittenSinceStart(first))
	assert.Len(t, watch.OwnedBy("boss"), 1)

	sighting := watch.Look("a", first.UID())
	s.Remove(o.ID)
	<-sighting.Changed
	assert.Empty(t, watch.OwnedBy("boss"))
	sighting = watch.Look("a", first.UID())
	assert.True(t, watch.WrittenSinceStart(s.Put(o.Body)))
	<-sighting.Changed
	assert.True(t, watch.Look("a", first.UID()).Deleted, "its successor is not taken for it")
}

func TestLookupFindsNothingWhereThereIsNothing(t *testing.T) {
	s := clustertest.New(t, objecttest.Objects("Secret a", "Secret b")...)
	list, err := s.Client.Lookup(t.Context(), object.Secret.WithVersion("v1"), "ns", "")
	require.NoError(t, err)
	assert.Len(t, list.List("items"), 2)
	for _, kind := range []object.ID{{Kind: "Secret"}, {Group: "new.example.com", Kind: "Thing"}} {
		found, err := s.Client.Lookup(t.Context(), kind.GroupKind().WithVersion("v1"), "ns", "c")
		assert.True(t, found == nil && err == nil, kind)
	}
}
