package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Lookup serves a chart's lookup function. It returns the named object, or nil; or with no name, a list.
func (c *Client) Lookup(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (object.Fields, error) {
	// The kind may be in crds/, which Helm would have installed by now. It has no objects yet.
	if !c.Serves(gvk) {
		return nil, c.CheckAvailable(gvk.Group)
	}
	resource, err := c.Resource(gvk, namespace)
	if err != nil {
		return nil, err
	}
	var found interface{ UnstructuredContent() map[string]any }
	if name == "" {
		found, err = resource.List(ctx, metav1.ListOptions{})
	} else {
		found, err = resource.Get(ctx, name, metav1.GetOptions{})
	}
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return found.UnstructuredContent(), nil
}
