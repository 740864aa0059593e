package inprocess

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	pulumistack "github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/pkg/v3/secrets"
	"github.com/pulumi/pulumi/pkg/v3/secrets/passphrase"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// state is a stack's state during one update. It uses the file of the CLI's backend, so a test can use both.
type state struct {
	file    string
	secrets secrets.Manager
	// latest is nil for a stack that was never updated. changed says that the file lags.
	latest  atomic.Pointer[apitype.TypedDeployment]
	changed atomic.Bool
}

func openState(s *stack.Stack) (*state, error) {
	opened := &state{file: s.StateFile()}
	var settings struct{ EncryptionSalt string }
	content, err := os.ReadFile(filepath.Join(s.Dir, "Pulumi.dev.yaml"))
	if err := errors.Join(err, yaml.Unmarshal(content, &settings)); err != nil {
		return nil, err
	}
	if opened.secrets, err = passphrase.GetPassphraseSecretsManager(context.Background(), stack.Passphrase, settings.EncryptionSalt); err != nil {
		return nil, err
	}
	if content, err = os.ReadFile(opened.file); err != nil {
		return nil, err
	}
	checkpoint, version, features, err := pulumistack.UnmarshalVersionedCheckpointToLatestCheckpoint(encoding.JSON, content)
	if err == nil && checkpoint.Latest != nil {
		opened.latest.Store(&apitype.TypedDeployment{Version: version, Features: features, Deployment: checkpoint.Latest})
	}
	return opened, err
}

func (s *state) snapshot() (*deploy.Snapshot, error) {
	latest := s.latest.Load()
	if latest == nil {
		return nil, nil
	}
	snapshot, err := pulumistack.DeserializeDeploymentV3(context.Background(), *latest.Deployment, s)
	if err != nil {
		return nil, err
	}
	return snapshot, snapshot.VerifyIntegrity()
}

func (s *state) write() error {
	if !s.changed.Load() {
		return nil
	}
	latest := s.latest.Load()
	checkpoint, err := pulumistack.DeploymentV3ToCheckpoint("organization/test/dev", latest.Deployment, latest.Version, latest.Features)
	if err != nil {
		return err
	}
	content, err := json.Marshal(checkpoint)
	return errors.Join(err, os.WriteFile(s.file, content, 0o600))
}

// Save implements backend.SnapshotPersister.
func (s *state) Save(deployment apitype.TypedDeployment) error {
	s.latest.Store(&deployment)
	s.changed.Store(true)
	return nil
}

// OfType implements secrets.Provider.
func (s *state) OfType(context.Context, string, json.RawMessage) (secrets.Manager, error) {
	return s.secrets, nil
}

// GetStackOutputs implements deploy.BackendClient.
func (*state) GetStackOutputs(context.Context, string, func(error) error) (property.Map, error) {
	return property.Map{}, errors.New("only the CLI can read another stack")
}

// GetStackResourceOutputs implements deploy.BackendClient, for the stack itself.
func (s *state) GetStackResourceOutputs(context.Context, string) (property.Map, error) {
	snapshot, err := s.snapshot()
	if snapshot == nil {
		return property.Map{}, err
	}
	resources := map[string]property.Value{}
	for _, r := range snapshot.Resources {
		if !r.Delete {
			outputs := property.New(resource.FromResourcePropertyMap(r.Outputs))
			resources[string(r.URN)] = property.New(map[string]property.Value{"outputs": outputs})
		}
	}
	return property.NewMap(resources), err
}
