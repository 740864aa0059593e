package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/render"
)

// kubeProvider is the Kubernetes provider of a chart's children. chartwave must reach the same cluster.
type kubeProvider struct {
	// ref and urn are "" for the default provider.
	ref, urn string
	settings object.Fields
}

// findKubeProvider reads an explicit provider's configuration from the engine, or else the stack's.
func findKubeProvider(ctx context.Context, m *monitor, req *pulumirpc.ConstructRequest) (kubeProvider, error) {
	k := kubeProvider{ref: req.GetProviders()["kubernetes"], settings: object.Fields{}}
	if k.ref == "" {
		for key, value := range req.GetConfig() {
			if name, ok := strings.CutPrefix(key, "kubernetes:"); ok {
				k.settings[strings.TrimPrefix(name, "config:")] = value
			}
		}
		return k, nil
	}
	k.urn = k.ref[:max(0, strings.LastIndex(k.ref, "::"))]
	found, err := m.ask(ctx, "getResource", "urn", k.urn)
	if err != nil {
		return k, fmt.Errorf("read the configuration of the Kubernetes provider: %w", err)
	}
	k.settings = unwrapStruct(descend(found, "state").GetStructValue())
	return k, nil
}

// warmUp has the engine start the default provider now, while the chart renders, and returns a function that waits
// for that. A provider that starts after the chart's CRDs first has to wait for their schemas, and download them.
func (k kubeProvider) warmUp(ctx context.Context, m *monitor) (wait func()) {
	var call sync.WaitGroup
	if k.ref == "" {
		// Any cheap function will do, and what goes wrong here is reported by the first child.
		call.Go(func() { _, _ = m.invoke(ctx, "kubernetes:yaml:decode", "text", "") })
	}
	return call.Wait
}

// setting returns a setting as text, or else the environment variable that the provider would fall back on.
// SDKs send a nested one as an object or as JSON.
func (k kubeProvider) setting(variable string, path ...string) string {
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

func (k kubeProvider) number(variable, name string) float64 {
	n, _ := strconv.ParseFloat(k.setting(variable, "kubeClientSettings", name), 64)
	return n
}

// unknown reports whether it is not yet known which cluster the provider reaches.
func (k kubeProvider) unknown() bool {
	return hasUnknown([]any{k.settings["kubeconfig"], k.settings["context"], k.settings["cluster"], k.settings["namespace"]})
}

func (k kubeProvider) rendersToDirectory() bool { return k.setting("", "renderYamlToDirectory") != "" }

func (k kubeProvider) connection() cluster.Config {
	return cluster.Config{
		Kubeconfig: k.setting("", "kubeconfig"), Context: k.setting("", "context"),
		Cluster: k.setting("", "cluster"), Namespace: k.setting("", "namespace"),
		QPS:               float32(k.number("PULUMI_K8S_CLIENT_QPS", "qps")),
		Burst:             int(k.number("PULUMI_K8S_CLIENT_BURST", "burst")),
		TimeoutSeconds:    int(k.number("PULUMI_K8S_CLIENT_TIMEOUT", "timeout")),
		DeleteUnreachable: k.setting("PULUMI_K8S_DELETE_UNREACHABLE", "deleteUnreachable") == "true",
	}
}

func (k kubeProvider) helmPaths() render.HelmPaths {
	const settings = "helmReleaseSettings"
	return render.HelmPaths{
		Plugins:          k.setting("PULUMI_K8S_HELM_PLUGINS_PATH", settings, "pluginsPath"),
		RegistryConfig:   k.setting("PULUMI_K8S_HELM_REGISTRY_CONFIG_PATH", settings, "registryConfigPath"),
		RepositoryConfig: k.setting("PULUMI_K8S_HELM_REPOSITORY_CONFIG_PATH", settings, "repositoryConfigPath"),
		RepositoryCache:  k.setting("PULUMI_K8S_HELM_REPOSITORY_CACHE", settings, "repositoryCache"),
	}
}

// updatesData reports whether the provider changes the data of a ConfigMap or a Secret in place.
func (k kubeProvider) updatesData(id object.ID) bool {
	if id.Is(object.Secret) {
		return k.setting("PULUMI_K8S_ENABLE_SECRET_MUTABLE", "enableSecretMutable") == "true"
	}
	return k.setting("PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE", "enableConfigMapMutable") == "true"
}
