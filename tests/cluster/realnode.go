package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// tests/tools/real-node has made the bridge "pods" with the node's address, and a route for the Services.
const (
	realNodeAddress = "10.244.0.1"
	realPods        = "10.244.0.0/24"
	realServices    = "10.96.0.0/16"
)

// The node has no cgroups of its own, so limits on CPU and memory are not enforced. It has no DNS either.
const (
	containerdConfig = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "` + Box + `:pause"
  disable_apparmor = true
  disable_cgroup = true
  disable_hugetlb_controller = true
  restrict_oom_score_adj = true
  [plugins."io.containerd.grpc.v1.cri".containerd]
    snapshotter = "native"
  [plugins."io.containerd.grpc.v1.cri".cni]
    bin_dir = %q
    conf_dir = %q
`
	networkConfig = `{"cniVersion": "0.4.0", "name": "pods", "plugins": [
  {"type": "bridge", "bridge": "pods", "isDefaultGateway": true, "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "` + realPods + `"}}]}`
	kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: ` + realNodeAddress + `
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
clusterDNS: [10.96.0.10]
resolvConf: ""
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {memory.available: 0%}
failSwapOn: false
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
volumePluginDir: /var/lib/volume-plugins
`
	proxyConfig = `apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
mode: nftables
# An answer from one pod to another would cross the bridge, and miss the rule that gives it the Service's address.
nftables: {masqueradeAll: true}
clusterCIDR: ` + realPods + `
clientConnection: {kubeconfig: %q}
conntrack: {maxPerCore: 0, tcpCloseWaitTimeout: 0s, tcpEstablishedTimeout: 0s}
`
)

// startRealNode runs containerd, the kubelet and kube-proxy.
func (c *Cluster) startRealNode(ctx context.Context) error {
	write := func(name, content string) error { return os.WriteFile(c.path(name), []byte(content), 0o600) }
	err := errors.Join(
		os.Mkdir(c.path("cni"), 0o700), write("cni/pods.conflist", networkConfig),
		write("containerd.toml", fmt.Sprintf(containerdConfig, filepath.Join(tools.Bin(), "cni"), c.path("cni"))),
		write("kubelet.yaml", kubeletConfig), write("proxy.yaml", fmt.Sprintf(proxyConfig, c.path("controllers"))),
		c.run("containerd", "--config", c.path("containerd.toml")),
	)
	if err != nil {
		return err
	}
	box := Image{Names: []string{Box + ":pause", Box + ":1", Box + ":2"}, Command: []string{"sh", "-c", "trap exit TERM; sleep 1d & wait"}}
	if err := until(ctx, "containerd", func() error { return c.Import(box) }); err != nil {
		return err
	}
	return errors.Join(
		c.run("kubelet", "--config", c.path("kubelet.yaml"), "--kubeconfig", c.path("controllers"), "--node-ip", realNodeAddress),
		c.run("kube-proxy", "--config", c.path("proxy.yaml")),
	)
}
