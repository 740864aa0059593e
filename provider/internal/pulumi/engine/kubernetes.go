package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/fetch"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// KubeProvider is the Kubernetes provider of a chart's children. chartwave must reach the same cluster.
type KubeProvider struct {
	// Ref and URN are "" for the default provider.
	Ref      string
	URN      URN
	settings object.Fields
}

// NewKubeProvider describes the provider with the given reference and configuration.
func NewKubeProvider(ref string, settings object.Fields) KubeProvider {
	return KubeProvider{Ref: ref, URN: providerURN(ref), settings: settings}
}

// KubeProvider reads an explicit provider's configuration from the engine, or else the stack's.
func (c *Component) KubeProvider(ctx context.Context) (KubeProvider, error) {
	ref := c.req.GetProviders()["kubernetes"]
	if ref == "" {
		settings := object.Fields{}
		for key, value := range c.req.GetConfig() {
			if name, ok := strings.CutPrefix(key, "kubernetes:"); ok {
				settings[strings.TrimPrefix(name, "config:")] = value
			}
		}
		k := NewKubeProvider("", settings)
		return k, mayUseDefaultProvider(c.req.GetConfig(), k)
	}
	found, err := c.monitor.resource(ctx, providerURN(ref))
	if err != nil {
		return KubeProvider{}, fmt.Errorf("read the configuration of the Kubernetes provider: %w", err)
	}
	return NewKubeProvider(ref, found.At("state").Object()), nil
}

// WarmUp has the engine start the default provider now, while the chart renders, and returns a function that waits
// for that. A provider that starts after the chart's CRDs first has to wait for their schemas, and download them.
func (c *Component) WarmUp(ctx context.Context, k KubeProvider) (wait func() error) {
	var call safely.Group
	if k.Ref == "" {
		call.Go(func() error {
			// Any cheap function will do, and what goes wrong here is reported by the first child.
			_, _ = c.monitor.invoke(ctx, "kubernetes:yaml:decode", "text", "")
			return nil
		})
	}
	return call.Wait
}

// setting returns a setting as text, or else the environment variable that the provider would fall back on.
// SDKs send a nested one as an object or as JSON.
func (k KubeProvider) setting(variable string, path ...string) string {
	value := k.settings.Get(path...)
	if encoded := k.settings.Str(path[0]); len(path) > 1 && encoded != "" {
		var nested object.Fields
		_ = json.Unmarshal([]byte(encoded), &nested)
		value = nested.Get(path[1:]...)
	}
	switch v := value.(type) {
	case nil:
		return os.Getenv(variable)
	case map[string]any:
		encoded, _ := json.Marshal(v)
		return string(encoded)
	}
	return fmt.Sprint(value)
}

func (k KubeProvider) number(variable, name string) float64 {
	n, _ := strconv.ParseFloat(k.setting(variable, "kubeClientSettings", name), 64)
	return n
}

// Unknown reports whether it is not yet known which cluster the provider reaches.
func (k KubeProvider) Unknown() bool {
	return object.HasUnknown([]any{k.settings["kubeconfig"], k.settings["context"], k.settings["cluster"], k.settings["namespace"]})
}

// IsConfigured reports whether all its settings are known. Until then, the engine does not call it.
func (k KubeProvider) IsConfigured() bool { return !object.HasUnknown(map[string]any(k.settings)) }

// DefaultNamespace is where objects go that name none, as far as that is known.
func (k KubeProvider) DefaultNamespace() string {
	if k.Unknown() {
		return cmp.Or(strings.ReplaceAll(k.setting("", "namespace"), object.Unknown, ""), "default")
	}
	return k.Connection().DefaultNamespace()
}

// RendersToDirectory reports whether the provider writes files in place of objects.
func (k KubeProvider) RendersToDirectory() bool { return k.setting("", "renderYamlToDirectory") != "" }

// Connection says which cluster the provider reaches.
func (k KubeProvider) Connection() cluster.Config {
	return cluster.Config{
		Kubeconfig: k.setting("", "kubeconfig"), Context: k.setting("", "context"),
		Cluster: k.setting("", "cluster"), Namespace: k.setting("", "namespace"),
		Identifier:        k.setting("", "clusterIdentifier"),
		QPS:               float32(k.number("PULUMI_K8S_CLIENT_QPS", "qps")),
		Burst:             int(k.number("PULUMI_K8S_CLIENT_BURST", "burst")),
		TimeoutSeconds:    int(k.number("PULUMI_K8S_CLIENT_TIMEOUT", "timeout")),
		SkipUnreachable:   k.setting("PULUMI_K8S_SKIP_UPDATE_UNREACHABLE", "skipUpdateUnreachable") == "true",
		DeleteUnreachable: k.setting("PULUMI_K8S_DELETE_UNREACHABLE", "deleteUnreachable") == "true",
	}
}

// HelmPaths are where the provider reads Helm's configuration.
func (k KubeProvider) HelmPaths() fetch.HelmPaths {
	const settings = "helmReleaseSettings"
	return fetch.HelmPaths{
		Plugins:          k.setting("PULUMI_K8S_HELM_PLUGINS_PATH", settings, "pluginsPath"),
		RegistryConfig:   k.setting("PULUMI_K8S_HELM_REGISTRY_CONFIG_PATH", settings, "registryConfigPath"),
		RepositoryConfig: k.setting("PULUMI_K8S_HELM_REPOSITORY_CONFIG_PATH", settings, "repositoryConfigPath"),
		RepositoryCache:  k.setting("PULUMI_K8S_HELM_REPOSITORY_CACHE", settings, "repositoryCache"),
	}
}

// IsProvider reports whether ref, which the children had, is still their provider.
func (c *Component) IsProvider(ctx context.Context, k KubeProvider, ref string) bool {
	if k.Ref != "" {
		return k.Ref == ref
	}
	_ = c.WarmUp(ctx, k)()
	urn := providerURN(ref)
	found, err := c.monitor.resource(ctx, urn)
	return err == nil && string(urn)+"::"+found.At("id").Str() == ref
}

func providerURN(ref string) URN { return URN(ref[:max(0, strings.LastIndex(ref, "::"))]) }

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
