package act_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
)

const (
	generated = "ConfigMap conf {data: {version: 'v{{ .Values.version }}', password: '{{ randAlphaNum 8 }}'}}"
	constant  = "ConfigMap constant"
	// failing is a hook whose wait runs out.
	failing = "Pod check {metadata: {annotations: {helm.sh/hook: post-upgrade, pulumi.com/timeoutSeconds: '1'}}}"
)

func failUpgrade(t *testing.T, s *runtest.Stack, added ...string) (before object.Fields) {
	s.Write(generated, constant)
	s.In.RollbackOnFailure, s.In.SkipAwait = true, true
	s.Up()
	before = s.Cluster.Get(runtest.ID("ConfigMap conf"))
	s.Write(append(added, generated, constant, failing)...)
	s.In.Values["version"] = "2"
	require.ErrorContains(t, s.Run(), "rolled back: what revision 1 ran is ready again, as revision 3")
	return before
}

func TestRollbackWritesOnlyWhatTheUpgradeReached(t *testing.T) {
	runtest.InBothModes(t, func(t *testing.T, s *runtest.Stack) {
		before := failUpgrade(t, s)
		assert.Equal(t, before["data"], s.Cluster.Get(before.ID())["data"])
		assert.ElementsMatch(t, []string{"ADDED conf", "ADDED constant", "MODIFIED conf", "MODIFIED conf"}, s.Cluster.History(object.ConfigMap))
		assert.Equal(t, decide.Upgrade, s.Preview().Facts.Decision.Action)

		s.Write(generated, constant)
		delete(s.In.Values, "version")
		assert.Equal(t, decide.Resume, s.Preview().Facts.Decision.Action)
		s.Up()
		assert.Equal(t, before["data"], s.Cluster.Get(before.ID())["data"])
		assert.Nil(t, s.Preview().Facts.Observed.Record.Fallback)
	})
}

func TestRollbackDeletesWhatWasAddedUnlessItMayHoldData(t *testing.T) {
	stays := map[string]bool{
		"Service added": false, "StatefulSet plain": false, "PersistentVolumeClaim data": true,
		"Secret kept {metadata: {annotations: {helm.sh/resource-policy: keep}}}":                  true,
		"StatefulSet owner {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}": true,
	}
	runtest.InBothModes(t, func(t *testing.T, s *runtest.Stack) {
		failUpgrade(t, s, slices.Collect(maps.Keys(stays))...)
		for spec, want := range stays {
			assert.Equal(t, want, s.Cluster.Get(runtest.ID(spec)) != nil, spec)
		}
		s.Write(generated, constant)
		delete(s.In.Values, "version")
		s.Up()
		s.Up()
		for spec, want := range stays {
			assert.Equal(t, want, s.Cluster.Get(runtest.ID(spec)) != nil, "%s, under the old program", spec)
		}
	})
}
