package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
)

// Lookup serves a chart's lookup function, and shows its caller each Secret that the chart is given.
type Lookup struct {
	Client   *Client
	OnSecret func(object.Fields)
}

// GetClientFor implements Helm's engine.ClientProvider.
func (l Lookup) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	// The kind may be in crds/, which Helm would have installed by now. It has no objects yet.
	if !l.Client.Serves(gvk) {
		return lookupClient{}, false, nil
	}
	mapping, err := l.Client.Mapping(gvk)
	if err != nil {
		return nil, false, err
	}
	all := l.Client.dynamic.Resource(mapping.Resource)
	return lookupClient{ResourceInterface: all, all: all, onSecret: l.OnSecret}, mapping.Scope.Name() == meta.RESTScopeNameNamespace, nil
}

type lookupClient struct {
	dynamic.ResourceInterface
	all      dynamic.NamespaceableResourceInterface
	onSecret func(object.Fields)
}

func (c lookupClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.ResourceInterface = c.all.Namespace(namespace)
	return c
}

func (c lookupClient) Get(ctx context.Context, name string, options metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	if c.all == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, name)
	}
	found, err := c.ResourceInterface.Get(ctx, name, options)
	if err == nil {
		c.note(found.Object)
	}
	return found, err
}

func (c lookupClient) List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	if c.all == nil {
		return &unstructured.UnstructuredList{}, nil
	}
	found, err := c.ResourceInterface.List(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, item := range found.Items {
		c.note(item.Object)
	}
	return found, nil
}

func (c lookupClient) note(found object.Fields) {
	if found.ID().Is(object.Secret) {
		c.onSecret(found)
	}
}
