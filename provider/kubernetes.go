package provider

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"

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

var strictCreates = semver.MustParse("4.29.0-0")

// checkUpserts says why the provider's create would fail on an object that exists, or returns nil.
func (k kubeProvider) checkUpserts(ctx context.Context) error {
	if k.setting("PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY", "enableServerSideApply") == "false" {
		return errors.New("with enableServerSideApply off, the Kubernetes provider cannot take over an object that exists; turn it on")
	}
	if k.setting("PULUMI_K8S_UPSERT_EXISTING_OBJECTS", "upsertExistingObjects") == "true" {
		return nil
	}
	version := k.setting("", "version")
	if version == "" {
		version = installedKubeProvider(ctx)
	}
	if parsed, err := semver.NewVersion(version); err == nil && parsed.LessThan(strictCreates) {
		return nil
	}
	return fmt.Errorf("from 4.29 on, the Kubernetes provider (here %s) takes over an object that exists only with "+
		"upsertExistingObjects. Set that on the provider for this one update, or run it with PULUMI_K8S_UPSERT_EXISTING_OBJECTS=true",
		cmp.Or(version, "of an unknown version"))
}

// installedKubeProvider returns the newest version that a provider without a pinned one may have, or "".
func installedKubeProvider(ctx context.Context) string {
	if path, err := exec.LookPath("pulumi-resource-kubernetes"); err == nil {
		return pluginVersion(ctx, path)
	}
	var newest *workspace.PluginInfo
	plugins, _ := workspace.GetPlugins()
	for _, plugin := range plugins {
		if plugin.Kind == apitype.ResourcePlugin && plugin.Name == "kubernetes" && plugin.Version != nil &&
			(newest == nil || plugin.Version.GT(*newest.Version)) {
			newest = &plugin
		}
	}
	if newest == nil {
		return ""
	}
	return newest.Version.String()
}

// pluginVersion starts a plugin and asks it, since one on PATH has no version in its name.
func pluginVersion(ctx context.Context, path string) string {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, path)
	stdout, err := command.StdoutPipe()
	if err != nil || command.Start() != nil {
		return ""
	}
	defer func() {
		cancel()
		_ = command.Wait()
	}()
	port, _ := bufio.NewReader(stdout).ReadString('\n')
	conn, err := grpc.NewClient("127.0.0.1:"+strings.TrimSpace(port), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return ""
	}
	defer conn.Close()
	info, _ := pulumirpc.NewResourceProviderClient(conn).GetPluginInfo(ctx, &emptypb.Empty{})
	return info.GetVersion()
}
