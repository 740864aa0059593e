package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// mayUseDefaultProvider is nil unless the stack's configuration forbids the default Kubernetes provider. The engine and
// that provider would say so only at the first child, and chartwave has a connection of its own.
func mayUseDefaultProvider(config map[string]string, k KubeProvider) error {
	const advice = ", so no cluster was contacted. Give the chart a Kubernetes provider, in its resource option `providers`"
	var disabled []string
	if listed := config["pulumi:disable-default-providers"]; listed != "" {
		if err := json.Unmarshal([]byte(listed), &disabled); err != nil {
			return fmt.Errorf("pulumi:disable-default-providers is not a list of names: %w", err)
		}
	}
	switch {
	case slices.Contains(disabled, "kubernetes"), slices.Contains(disabled, "*"):
		return errors.New("pulumi:disable-default-providers forbids the default Kubernetes provider" + advice)
	case k.setting("", "strictMode") == "true":
		return errors.New("kubernetes:strictMode forbids the default Kubernetes provider" + advice)
	}
	return nil
}
