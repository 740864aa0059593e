package uninstall_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/uninstall"
)

const goodbye = "Job goodbye {metadata: {annotations: {helm.sh/hook: pre-delete}}}"

func TestOnlyThePartWithTheTokenUninstalls(t *testing.T) {
	s := runtest.New(t, goodbye)
	s.Up()
	first, last := s.Part(part.UninstallType), s.Part(part.ReleaseType)
	replaced := first
	replaced.Token = "an earlier one"
	require.ErrorContains(t, uninstall.Begin(t.Context(), replaced), "installed anew")
	replaced.Declared = []engine.URN{replaced.Owner}
	require.NoError(t, errors.Join(uninstall.Begin(t.Context(), replaced), uninstall.Finish(t.Context(), replaced)))
	assert.Empty(t, s.Cluster.History(object.Job))

	require.NoError(t, errors.Join(uninstall.Begin(t.Context(), first), uninstall.Finish(t.Context(), last)))
	assert.Equal(t, []string{"ADDED goodbye", "DELETED goodbye"}, s.Cluster.History(object.Job))
	assert.Nil(t, s.Preview().Facts.Observed.Record)
}

func TestWhatTheStateMissedGoesWithTheRelease(t *testing.T) {
	for spec, stays := range map[string]bool{
		"ConfigMap orphan": false, "PersistentVolumeClaim orphan": false, "Secret kept {metadata: {annotations: {helm.sh/resource-policy: keep}}}": true,
	} {
		s := runtest.New(t, spec)
		s.Intercept = func(child engine.Child) error {
			if engine.IsKubernetes(child.Type) {
				return errors.New("cut short")
			}
			return nil
		}
		require.Error(t, s.Run())
		require.NoError(t, uninstall.Finish(t.Context(), s.Part(part.ReleaseType)))
		assert.Equal(t, stays, s.Cluster.Get(runtest.ID(spec)) != nil, spec)
	}
}

func TestADestroyStopsUntilTheStateRetainsWhatHasLeft(t *testing.T) {
	for failing, refused := range map[string]bool{part.PruneType: true, "kubernetes:core/v1:ConfigMap": false} {
		s := runtest.New(t, "Secret token")
		s.Up()
		s.Write("ConfigMap settings")
		s.Chart.Retain = true
		s.Intercept = func(child engine.Child) error {
			if child.Type == failing {
				return errors.New("cut short")
			}
			return nil
		}
		require.Error(t, s.Run())
		if err := uninstall.Begin(t.Context(), s.Part(part.UninstallType)); refused {
			require.ErrorContains(t, err, "was to retain Secret ns/token")
		} else {
			require.NoError(t, err)
		}
	}
}
