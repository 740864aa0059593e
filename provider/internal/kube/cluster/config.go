package cluster

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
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
	// Identifier is the provider's clusterIdentifier.
	Identifier string `json:"clusterIdentifier,omitempty"`
	// SkipUnreachable lets an update pass a release over when its cluster cannot be reached.
	SkipUnreachable bool `json:"skipUpdateUnreachable,omitempty"`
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
	parsed, err := c.parse()
	if err != nil {
		return nil, err
	}
	return clientcmd.NewDefaultClientConfig(*parsed, overrides), nil
}

// parse reads a kubeconfig that is not the ambient one.
func (c Config) parse() (*api.Config, error) {
	path, content := c.Kubeconfig, []byte(c.Kubeconfig)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(homedir.HomeDir(), rest)
	}
	if read, err := os.ReadFile(path); err == nil {
		content = read
	} else if len(path) < 256 && !strings.ContainsAny(path, "\n{") {
		// Anything else is content, which is secret and must not be quoted as a path.
		return nil, fmt.Errorf("read the kubeconfig: %w. Set KUBECONFIG, or the Kubernetes provider's kubeconfig and context", err)
	}
	parsed, err := clientcmd.Load(content)
	if err != nil {
		return nil, fmt.Errorf("parse the kubeconfig: %w", err)
	}
	return parsed, nil
}

// sameEndpoint reports whether the Kubernetes provider finds one address and CA in both configurations. It does
// not look into an ambient kubeconfig.
func (c Config) sameEndpoint(other Config) bool {
	ours, theirs := c.endpoint(), other.endpoint()
	return ours == nil || theirs == nil || reflect.DeepEqual(ours, theirs)
}

func (c Config) endpoint() *api.Cluster {
	if c.Kubeconfig == "" {
		return nil
	}
	parsed, err := c.parse()
	if err != nil {
		return nil
	}
	context := parsed.Contexts[cmp.Or(c.Context, parsed.CurrentContext)]
	if context == nil {
		return nil
	}
	return parsed.Clusters[cmp.Or(c.Cluster, context.Cluster)]
}

// Differs reports whether the Kubernetes provider takes the two configurations for two clusters. It goes by their
// clusterIdentifier if both have one.
func (c Config) Differs(other Config) bool {
	if c.Identifier != "" && other.Identifier != "" {
		return c.Identifier != other.Identifier
	}
	return !c.sameEndpoint(other)
}
