package observe_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster/clustertest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

func TestObjectsAreSortedByWhoHasThem(t *testing.T) {
	stay := []string{"ConfigMap fine", "ConfigMap missing", "ConfigMap going", "ConfigMap untracked", "Job expired {spec: {ttlSecondsAfterFinished: 0}}",
		"Job deleted"}
	s := runtest.New(t, append(stay, "ConfigMap leaving")...)
	s.Up()
	s.Write(stay...)
	for _, spec := range []string{"ConfigMap missing", "Job expired", "Job deleted"} {
		s.Cluster.Remove(runtest.ID(spec))
	}
	s.Edit("ConfigMap going", func(live object.Fields) { live.Set("2026-01-01T00:00:00Z", "metadata", "deletionTimestamp") })
	for urn := range s.State {
		if urn.Name() == "app:ns/untracked" {
			delete(s.State, urn)
		}
	}
	result := s.Preview()
	changes := result.Checked.Changes()
	assert.ElementsMatch(t, []object.ID{runtest.ID("ConfigMap missing"), runtest.ID("ConfigMap going"), runtest.ID("Job deleted")}, changes.Missing)
	assert.Equal(t, []object.ID{runtest.ID("ConfigMap leaving")}, changes.Unpruned)
	assert.True(t, result.Checked.Operations.Find(runtest.ID("Job expired")).Expired)
	assert.Equal(t, operation.Keep, result.Checked.Operations.Find(runtest.ID("ConfigMap untracked")).Action)
}

func TestAKindThatCannotBeListedIsNotTakenForMissing(t *testing.T) {
	s := runtest.New(t, "ConfigMap a", "ConfigMap b")
	s.Up()
	s.Cluster.Refuse("list configmaps")
	live := s.Preview().Facts.Live
	require.ErrorContains(t, live.Unlisted, "list ConfigMap objects")
	assert.Empty(t, s.Preview().Checked.Changes().Missing)
}

func TestClustersAreToldApartByWhatIsInThem(t *testing.T) {
	s := runtest.New(t, "ConfigMap a")
	s.Up()
	assert.Equal(t, observe.Stayed, s.Preview().Facts.Live.Move)
	first := s.Cluster
	first.Config.Kubeconfig = first.Readdressed()
	assert.ErrorContains(t, s.Run(), "reaches the same cluster")
	first.Remove(runtest.ID("ConfigMap a"))
	assert.Equal(t, observe.Readdressed, s.Preview().Facts.Live.Move, "by its record")
	s.Cluster = clustertest.New(t)
	assert.Equal(t, observe.Relocated, s.Preview().Facts.Live.Move)
}
