package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// As it is set by default, the Kubernetes provider replaces a ConfigMap or a Secret whose data changes and, from 4.29
// on, refuses to create over an object that exists. Only settings of the provider change that. So the first update that
// needs it adds an upsert provider: a second provider with the user's configuration and those settings, which all charts of
// that provider share. A child can move between the two without a change.

const kubeProviderType = "pulumi:providers:kubernetes"

// upsertSettings maps each to the environment variable that stands for it.
var upsertSettings = map[string]string{
	"enableConfigMapMutable": "PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE", "enableSecretMutable": "PULUMI_K8S_ENABLE_SECRET_MUTABLE",
	"upsertExistingObjects": "PULUMI_K8S_UPSERT_EXISTING_OBJECTS",
}

// isUnset reports whether the user has said nothing about a setting of the upsert provider's.
func (k KubeProvider) isUnset(name string) bool {
	return k.setting(upsertSettings[name], name) == ""
}

// NeedsUpsertProviderFor reports whether only the upsert provider changes the data of a ConfigMap or a Secret in place.
func (k KubeProvider) NeedsUpsertProviderFor(id object.ID) bool {
	return k.isUnset("enable" + id.Kind + "Mutable")
}

// ReplacesData reports whether the user has told the provider to replace such an object.
func (k KubeProvider) ReplacesData(id object.ID) bool {
	name := "enable" + id.Kind + "Mutable"
	return k.setting(upsertSettings[name], name) == "false"
}

// Upserts tells how an object that exists can be taken over: by the upsert provider, by the provider itself, or not at all.
func (k KubeProvider) Upserts() (needsUpsertProvider bool, err error) {
	const name = "upsertExistingObjects"
	switch {
	case k.setting("PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY", "enableServerSideApply") == "false":
		return false, errors.New("with enableServerSideApply off, the Kubernetes provider cannot take over an object that exists; turn it on")
	case k.setting(upsertSettings[name], name) == "false":
		return false, errors.New("the Kubernetes provider has upsertExistingObjects turned off; turn it on for this update, or leave it unset")
	}
	return k.isUnset(name), nil
}

// UpsertProviderName is the name of the upsert provider's resource.
func (k KubeProvider) UpsertProviderName() string {
	switch {
	case k.Ref == "":
		return "chartwave"
	case string(k.URN.QualifiedType()) == kubeProviderType:
		return "chartwave-" + k.URN.Name()
	}
	sum := sha256.Sum256([]byte(k.URN.QualifiedType()))
	return fmt.Sprintf("chartwave-%s-%x", k.URN.Name(), sum[:3])
}

// RegisterUpsertProvider declares the upsert provider, unless another chart has, and returns the reference to it.
func (c *Component) RegisterUpsertProvider(ctx context.Context, k KubeProvider) (string, error) {
	inputs := maps.Clone(map[string]any(k.settings))
	maps.DeleteFunc(inputs, func(name string, _ any) bool { return strings.HasPrefix(name, "__") || name == "version" })
	if kubeconfig := inputs["kubeconfig"]; kubeconfig != nil {
		inputs["kubeconfig"] = Secret(kubeconfig)
	}
	for name := range upsertSettings {
		if k.isUnset(name) {
			inputs[name] = "true"
		}
	}
	req := &pulumirpc.RegisterResourceRequest{
		Type: kubeProviderType, Name: k.UpsertProviderName(), Custom: true, Version: k.setting("", "version"),
		PluginDownloadURL: k.setting("", "__internal", "pluginDownloadURL"),
	}
	if k.Ref != "" {
		req.Dependencies = []string{string(k.URN)}
	}
	urn, id, err := c.registerOnce(ctx, req, inputs)
	if err != nil {
		return "", fmt.Errorf("declare the provider %s: %w", req.GetName(), err)
	}
	return string(urn) + "::" + cmp.Or(id, object.Unknown), nil
}

// registerOnce declares a resource without a parent, unless another chart has done that in this run. It returns the
// resource's URN and ID. A second registration would end the update, and the other chart may be in another process, as
// each of a program's chartwave providers is. So the charts take turns, through a file.
func (c *Component) registerOnce(ctx context.Context, req *pulumirpc.RegisterResourceRequest, inputs map[string]any) (URN, string, error) {
	urn := c.newURN("", req.GetType(), req.GetName())
	key := sha256.Sum256([]byte(c.req.GetMonitorEndpoint() + string(urn)))
	lock := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("chartwave-%d-%x.lock", os.Getuid(), key[:8])))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return "", "", err
	}
	defer os.Remove(lock.Path())
	defer lock.Close()
	first, err := c.monitor.isFirstToClaim(ctx, "chartwave declares "+string(urn))
	if err != nil {
		return "", "", err
	}
	if !first {
		found, err := c.monitor.resource(ctx, urn)
		return urn, found.At("id").Str(), err
	}
	response, err := c.monitor.register(ctx, req, inputs)
	return urn, response.GetId(), err
}

// isFirstToClaim is true once in a run for each name. It registers a resource hook that nothing uses, since the engine
// refuses a second of the same name and goes on. getResource cannot tell: it also finds what was only refreshed.
func (m *monitor) isFirstToClaim(ctx context.Context, name string) (bool, error) {
	_, err := m.client.RegisterResourceHook(ctx, &pulumirpc.RegisterResourceHookRequest{Name: name, Callback: &pulumirpc.Callback{Target: "127.0.0.1:0"}})
	if err != nil && strings.Contains(err.Error(), "already registered") {
		return false, nil
	}
	return err == nil, err
}
