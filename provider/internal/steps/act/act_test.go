package act_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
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
	writes := s.Cluster.History(object.Secret)
	s.Up()
	assert.Equal(t, writes, s.Cluster.History(object.Secret))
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
	assert.Equal(t, decide.Current, s.Preview().Facts.Decision.State)
}

func TestAPanicFailsTheUpdateAndDeletesNothing(t *testing.T) {
	s := runtest.New(t, "ConfigMap old")
	s.Up()
	s.Write("ConfigMap new")
	assert.ErrorContains(t, failAt(t, s, "new", func() error { panic("boom") }), "chartwave has a bug, please report it: boom")
	assert.NotNil(t, s.Cluster.Get(runtest.ID("ConfigMap old")))
	assert.Equal(t, record.Failed, s.Preview().Facts.Observed.History.Latest().Status)
}

func TestAResumedAttemptRunsNoHookTwice(t *testing.T) {
	s := runtest.New(t, versioned, migration)
	_ = failAt(t, s, "conf", cut)
	assert.Equal(t, decide.Resume, s.Preview().Facts.Decision.Action)
	s.Up()
	assert.Equal(t, []string{"ADDED migrate"}, s.Cluster.History(object.Job))
}

func TestAHeldChildLeavesTheStateWithTheNextChange(t *testing.T) {
	s := runtest.New(t, "ConfigMap given")
	s.Up()
	s.Edit("ConfigMap given", func(live object.Fields) { live.Annotate(object.ReleaseName, "other") })
	s.Write()
	s.Up()
	s.Up()
	require.Equal(t, decide.Current, s.Preview().Facts.Decision.State)
	require.True(t, s.Preview().Facts.Observed.Stack.Objects[runtest.ID("ConfigMap given")].Held)
	s.In.UpgradeTrigger = 1
	s.Up()
	assert.Empty(t, s.Preview().Facts.Observed.Stack.Objects)
	assert.Equal(t, []string{"ADDED given", "MODIFIED given"}, s.Cluster.History(object.ConfigMap))
}

func TestTheRecordsWritesDoNotGrowWithTheObjects(t *testing.T) {
	runtest.InBothModes(t, func(t *testing.T, s *runtest.Stack) {
		writes := func(objects int) int {
			var specs []string
			for i := range objects {
				specs = append(specs, fmt.Sprintf("ConfigMap c%d {data: {of: '%d'}}", i, objects))
			}
			s.Write(specs...)
			before := len(s.Cluster.History(object.Secret))
			s.Up()
			return len(s.Cluster.History(object.Secret)) - before
		}
		writes(1)
		assert.Equal(t, writes(2), writes(60))
	})
}

func TestAChangeOfModeKeepsEveryObject(t *testing.T) {
	runtest.InBothModes(t, func(t *testing.T, s *runtest.Stack) {
		s.Write(versioned, "Service web")
		s.In.SkipAwait = true
		s.Up()
		s.In.Compact = !s.In.Compact
		assert.Empty(t, s.Preview().Checked.Operations.Where(func(op *operation.Operation) bool { return op.Action != operation.Keep }))
		s.Up()
		s.Up()
		assert.Equal(t, decide.Current, s.Preview().Facts.Decision.State)
		assert.NotContains(t, s.Cluster.History(object.Service), "DELETED web")
	})
}

func TestAnAttemptThatHasBeenOvertakenWritesNoMore(t *testing.T) {
	for name, overtake := range map[string]func(*runtest.Stack){
		"by another run": func(s *runtest.Stack) {
			store := record.NewStore(s.Cluster.Client, object.Owner{Namespace: "ns", Name: "app"})
			_, _ = store.Edit(context.Background(), false, func(rec *record.Record) { rec.Attempt++ })
		},
		"by helm uninstall": func(s *runtest.Stack) {
			s.Cluster.Remove(runtest.ID("Secret sh.helm.release.v1.app.v1"))
			s.Cluster.Remove(runtest.ID("Secret sh.helm.release.v1.app.v2"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			runtest.InBothModes(t, func(t *testing.T, s *runtest.Stack) {
				s.Write("ConfigMap a {data: {k: first}}")
				s.Up()
				s.Write("ConfigMap a {data: {k: second}}")
				s.In.RollbackOnFailure = true
				s.Intercept = func(child engine.Child) error {
					if child.Type == part.ReleaseType {
						overtake(s)
					}
					return nil
				}
				assert.ErrorIs(t, s.Run(), record.ErrOvertaken)
				assert.Equal(t, "first", s.Cluster.Get(runtest.ID("ConfigMap a")).Str("data", "k"))
			})
		})
	}
}
