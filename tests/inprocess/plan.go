package inprocess

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	pulumistack "github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// savePlan and loadPlan use the CLI's format.
func (s *state) savePlan(plan *deploy.Plan, path string) error {
	serialized, err := pulumistack.SerializePlan(plan, s.secrets.Encrypter(), false)
	if err != nil {
		return err
	}
	content, err := json.Marshal(serialized)
	return errors.Join(err, os.WriteFile(path, content, 0o600))
}

func (s *state) loadPlan(path string) (*deploy.Plan, error) {
	var serialized apitype.DeploymentPlanV1
	content, err := os.ReadFile(path)
	if err = errors.Join(err, json.Unmarshal(content, &serialized)); err != nil {
		return nil, err
	}
	return pulumistack.DeserializePlan(serialized, s.secrets.Decrypter())
}
