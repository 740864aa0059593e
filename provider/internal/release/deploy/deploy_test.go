package deploy_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

const (
	versioned = "ConfigMap conf {data: {version: 'v{{ .Values.version }}'}}"
	migration = "Job migrate {metadata: {annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}}"
)

// failAt cuts a run short between the write of an object and its record in the state.
func failAt(t *testing.T, s *runtest.Stack, name string, fail func() error) error {
	s.Intercept = func(child engine.Child) error {
		if strings.HasSuffix(child.Name, name) {
			return fail()
		}
		return nil
	}
	defer func() { s.Intercept = nil }()
	err := s.Run()
	require.Error(t, err)
	return err
}

func cut() error { return errors.New("cut short") }

func TestAPreviewWritesNothingAndASecondUpNeither(t *testing.T) {
	s := runtest.New(t, versioned, migration)
	s.Chart.Preview = true
	s.Up()
	assert.Contains(t, s.Messages.String(), "pre-install hooks to run: Job ns/migrate")
	assert.Empty(t, s.Cluster.History(object.Secret))

	s.Chart.Preview = false
	s.Up()
	record := s.Cluster.History(object.Secret)
	s.Up()
	assert.Equal(t, record, s.Cluster.History(object.Secret))
	assert.Equal(t, []string{"ADDED migrate"}, s.Cluster.History(object.Job))
}

func TestARevertUndoesWhatAnUnfinishedAttemptDid(t *testing.T) {
	s := runtest.New(t, versioned)
	s.In.Values["version"] = "1"
	s.Up()
	s.In.Values["version"] = "2"
	_ = failAt(t, s, "conf", cut)
	s.Write(versioned, "Secret added")
	_ = failAt(t, s, "added", cut)
	require.Equal(t, "v2", s.Cluster.Get(runtest.ID("ConfigMap conf")).Str("data", "version"))
	require.NotNil(t, s.Cluster.Get(runtest.ID("Secret added")))

	s.In.Values["version"] = "1"
	s.Write(versioned)
	s.Up()
	assert.Equal(t, "v1", s.Cluster.Get(runtest.ID("ConfigMap conf")).Str("data", "version"))
	assert.Nil(t, s.Cluster.Get(runtest.ID("Secret added")))
	assert.Equal(t, lifecycle.Current, s.Decide().Decision.State)
}

func TestAPanicFailsTheUpdateAndDeletesNothing(t *testing.T) {
	s := runtest.New(t, "ConfigMap old")
	s.Up()
	s.Write("ConfigMap new")
	assert.ErrorContains(t, failAt(t, s, "new", func() error { panic("boom") }), "chartwave has a bug, please report it: boom")
	assert.NotNil(t, s.Cluster.Get(runtest.ID("ConfigMap old")))
	assert.Equal(t, helmrelease.StatusFailed, s.Decide().Observed.History.Latest().Status)
}

func TestAResumedAttemptRunsNoHookTwice(t *testing.T) {
	s := runtest.New(t, versioned, migration)
	_ = failAt(t, s, "conf", cut)
	assert.Equal(t, lifecycle.Resume, s.Decide().Decision.Action)
	s.Up()
	assert.Equal(t, []string{"ADDED migrate"}, s.Cluster.History(object.Job))
}

func TestAHeldChildIsLetGoByTheNextUpdate(t *testing.T) {
	s := runtest.New(t, "ConfigMap given")
	s.Up()
	s.Edit("ConfigMap given", func(live object.Fields) { live.Annotate(object.ReleaseName, "other") })
	s.Write()
	s.Up()
	require.Equal(t, lifecycle.Current, s.Decide().Decision.State)
	s.Up()
	assert.Empty(t, s.Decide().Observed.Stack.Objects)
	assert.Equal(t, []string{"ADDED given", "MODIFIED given"}, s.Cluster.History(object.ConfigMap))
}
