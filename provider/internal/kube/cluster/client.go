// Package cluster reaches the API server: it connects, reads and watches. The package apply writes.
package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
)

const (
	connectTimeout = 20 * time.Second
	requestTimeout = time.Minute
)

// Agent is the client's name, and so the field manager of a write that names none.
const Agent = "chartwave"

// ErrUnreachable wraps the reason why Connect failed, unless the cluster has answered and said no.
var ErrUnreachable = errors.New("the cluster is unreachable")

// Client is a connection to one cluster. Every request but a watch has a time limit, and is tried again.
type Client struct {
	// Address and Version are the API server's.
	Address string
	Version version.Info
	Typed   kubernetes.Interface

	dynamic   dynamic.Interface
	streaming dynamic.Interface
	metadata  metadata.Interface
	discovery discovery.CachedDiscoveryInterface
	mapper    *restmapper.DeferredDiscoveryRESTMapper
}

// Connect reaches the cluster and asks for its version.
func Connect(ctx context.Context, config Config) (*Client, error) {
	client, err := connect(ctx, config)
	if apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("the cluster refuses the kubeconfig's credentials: %w. If they have expired since the last `up`, "+
			"renew them in the program, and add --run-program to a destroy or a refresh", err)
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return client, nil
}

func connect(ctx context.Context, config Config) (*Client, error) {
	loader, err := config.loader()
	if err != nil {
		return nil, err
	}
	streaming, err := loader.ClientConfig()
	if err != nil {
		return nil, err
	}
	streaming.QPS, streaming.Burst = cmp.Or(config.QPS, 1000), cmp.Or(config.Burst, 2000)
	streaming.UserAgent = Agent
	streaming.WarningHandlerWithContext = warningHandler{}
	limited := rest.CopyConfig(streaming)
	limited.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return retrier{next: next, timeout: cmp.Or(time.Duration(config.TimeoutSeconds)*time.Second, requestTimeout)}
	})

	c := &Client{Address: streaming.Host}
	var problems [4]error
	c.Typed, problems[0] = kubernetes.NewForConfig(limited)
	c.dynamic, problems[1] = dynamic.NewForConfig(limited)
	c.metadata, problems[2] = metadata.NewForConfig(limited)
	c.streaming, problems[3] = dynamic.NewForConfig(streaming)
	if err := cmp.Or(problems[:]...); err != nil {
		return nil, err
	}
	c.discovery = memory.NewMemCacheClient(c.Typed.Discovery())
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(c.discovery)

	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	body, err := c.Typed.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Raw()
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(body, &c.Version); err != nil {
		return nil, fmt.Errorf("%s is no Kubernetes API server: %w", streaming.Host, err)
	}
	return c, nil
}

// Discovery tells what the cluster serves.
func (c *Client) Discovery() discovery.ServerResourcesInterface { return c.discovery }

// Mapping resolves a kind; an empty version means the preferred one. An unfamiliar kind is looked up afresh,
// since its CRD may be new.
func (c *Client) Mapping(gvk schema.GroupVersionKind) (*meta.RESTMapping, error) {
	mapping, err := c.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	if meta.IsNoMatchError(err) {
		c.mapper.Reset()
		mapping, err = c.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	}
	if meta.IsNoMatchError(err) {
		err = cmp.Or(c.CheckAvailable(gvk.Group), err)
	}
	return mapping, err
}

// ErrUnavailable marks an API that the cluster has, and that does not answer. Nothing is known of its kinds or its objects.
var ErrUnavailable = errors.New("does not answer")

// UnavailableAPIs lists the APIs that do not answer, each as a group and a version.
func (c *Client) UnavailableAPIs() (apis []string) {
	_, _, err := c.discovery.ServerGroupsAndResources()
	failed, _ := discovery.GroupDiscoveryFailedErrorGroups(err)
	for api := range failed {
		apis = append(apis, api.String())
	}
	slices.Sort(apis)
	return apis
}

// NamespacedKinds lists the kinds that the deletion of a Namespace takes along. It fails if an API does not answer.
func (c *Client) NamespacedKinds() (kinds []schema.GroupKind, err error) {
	lists, err := c.discovery.ServerPreferredNamespacedResources()
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists) {
		for _, resource := range list.APIResources {
			kinds = append(kinds, schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind).GroupKind())
		}
	}
	return kinds, err
}

// CheckAvailable returns ErrUnavailable if a version of the group does not answer.
func (c *Client) CheckAvailable(group string) error {
	for _, api := range c.UnavailableAPIs() {
		if version, ok := strings.CutPrefix(api, group+"/"); ok {
			return fmt.Errorf("the API %s %w. Repair its server, or if that is gone for good, delete the APIService %s.%s", api, ErrUnavailable, version, group)
		}
	}
	return nil
}

// Serves reports whether the kind could be used when the cluster was last asked. If not, CheckAvailable tells whether it is absent.
func (c *Client) Serves(gvk schema.GroupVersionKind) bool {
	_, err := c.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	return !meta.IsNoMatchError(err)
}

// Discovers reports whether the cluster names a custom resource among those of its group and version just now.
func (c *Client) Discovers(ctx context.Context, resource schema.GroupVersionResource) bool {
	var list metav1.APIResourceList
	err := c.Typed.Discovery().RESTClient().Get().AbsPath("/apis", resource.Group, resource.Version).Do(ctx).Into(&list)
	return err == nil && slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Resource })
}

// Namespaced reports whether objects of a kind live in namespaces.
func (c *Client) Namespaced(gvk schema.GroupVersionKind) (bool, error) {
	mapping, err := c.Mapping(gvk)
	return err == nil && mapping.Scope.Name() == meta.RESTScopeNameNamespace, err
}

func (c *Client) locate(gvk schema.GroupVersionKind, namespace string) (schema.GroupVersionResource, string, error) {
	mapping, err := c.Mapping(gvk)
	if err != nil {
		return schema.GroupVersionResource{}, "", err
	}
	if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		namespace = ""
	}
	return mapping.Resource, namespace, nil
}

// Resource gives access to the objects of a kind in a namespace.
func (c *Client) Resource(gvk schema.GroupVersionKind, namespace string) (dynamic.ResourceInterface, error) {
	resource, namespace, err := c.locate(gvk, namespace)
	if err != nil {
		return nil, err
	}
	return c.dynamic.Resource(resource).Namespace(namespace), nil
}

type warningsKey struct{}

// OnWarning gives hear the warnings with which the API server answers the requests made under the returned context.
func OnWarning(ctx context.Context, hear func(string)) context.Context {
	return context.WithValue(ctx, warningsKey{}, hear)
}

// warningHandler drops a warning that nobody has asked for.
type warningHandler struct{}

func (warningHandler) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, message string) {
	if hear, ok := ctx.Value(warningsKey{}).(func(string)); ok {
		hear(message)
	}
}
