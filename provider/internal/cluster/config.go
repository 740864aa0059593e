package cluster

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/homedir"
)

// Config says which cluster to reach, in the terms of Pulumi's Kubernetes provider. It is kept in stack state.
type Config struct {
	// Kubeconfig is a path or a file's content. Empty means the ambient one.
	Kubeconfig     string  `json:"kubeconfig,omitempty"`
	Context        string  `json:"context,omitempty"`
	Cluster        string  `json:"cluster,omitempty"`
	Namespace      string  `json:"namespace,omitempty"`
	QPS            float32 `json:"qps,omitempty"`
	Burst          int     `json:"burst,omitempty"`
	TimeoutSeconds int     `json:"timeoutSeconds,omitempty"`
	// DeleteUnreachable lets a release be forgotten when its cluster is gone.
	DeleteUnreachable bool `json:"deleteUnreachable,omitempty"`
}

// DefaultNamespace is where objects go that name no namespace.
func (c Config) DefaultNamespace() string {
	if loader, err := c.loader(); err == nil {
		if namespace, _, err := loader.Namespace(); err == nil {
			return namespace
		}
	}
	return cmp.Or(c.Namespace, "default")
}

func (c Config) loader() (clientcmd.ClientConfig, error) {
	overrides := &clientcmd.ConfigOverrides{
		CurrentContext: c.Context,
		Context:        api.Context{Cluster: c.Cluster, Namespace: c.Namespace},
	}
	if c.Kubeconfig == "" {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.MigrationRules = nil
		return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides), nil
	}
	path, content := c.Kubeconfig, []byte(c.Kubeconfig)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(homedir.HomeDir(), rest)
	}
	if read, err := os.ReadFile(path); err == nil {
		content = read
	} else if len(path) < 256 && !strings.ContainsAny(path, "\n{") {
		// Anything else is content, which is secret and must not be quoted as a path.
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	parsed, err := clientcmd.Load(content)
	if err != nil {
		return nil, fmt.Errorf("parse the kubeconfig: %w", err)
	}
	return clientcmd.NewDefaultClientConfig(*parsed, overrides), nil
}
