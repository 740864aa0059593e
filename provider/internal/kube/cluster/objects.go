package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/pager"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Absent reports whether err says that an object, or its whole kind, does not exist.
func Absent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// Get reads an object in the given version, or in the preferred one for "". It returns nil if there is none.
func (c *Client) Get(ctx context.Context, id object.ID, version string) (object.Fields, error) {
	resource, err := c.Resource(id.GroupKind().WithVersion(version), id.Namespace)
	if err != nil {
		return nil, unlessAbsent(id, err)
	}
	live, err := resource.Get(ctx, id.Name, metav1.GetOptions{})
	if err != nil {
		return nil, unlessAbsent(id, err)
	}
	return live.Object, nil
}

// GetMetadata is Get for when the body, which can be large, is not needed.
func (c *Client) GetMetadata(ctx context.Context, id object.ID) (object.Fields, error) {
	resource, namespace, err := c.locate(id.GroupKind().WithVersion(""), id.Namespace)
	if err != nil {
		return nil, unlessAbsent(id, err)
	}
	live, err := c.metadata.Resource(resource).Namespace(namespace).Get(ctx, id.Name, metav1.GetOptions{})
	if err != nil {
		return nil, unlessAbsent(id, err)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	delete(fields, "kind")
	return fields, err
}

func unlessAbsent(id object.ID, err error) error {
	if err == nil || Absent(err) {
		return nil
	}
	return fmt.Errorf("read %s: %w", id, err)
}

// ListMetadata calls visit with the metadata of each object of a kind that the label selector matches.
func (c *Client) ListMetadata(
	ctx context.Context, kind schema.GroupKind, namespace, selector string, visit func(*metav1.PartialObjectMetadata),
) error {
	resource, namespace, err := c.locate(kind.WithVersion(""), namespace)
	if err == nil {
		err = pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return c.metadata.Resource(resource).Namespace(namespace).List(ctx, options)
		}).EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(item runtime.Object) error {
			visit(item.(*metav1.PartialObjectMetadata))
			return nil
		})
	}
	if err == nil || Absent(err) {
		return nil
	}
	return fmt.Errorf("list %s objects: %w", kind.Kind, err)
}

// StatefulSetPods gives, by their ordinals, the pods that a StatefulSet of that name has made, and that are not being deleted. It need not exist.
func (c *Client) StatefulSetPods(ctx context.Context, statefulSet object.ID) (map[int64]metav1.ObjectMeta, error) {
	pods := map[int64]metav1.ObjectMeta{}
	err := c.ListMetadata(ctx, object.Pod, statefulSet.Namespace, appsv1.StatefulSetPodNameLabel, func(pod *metav1.PartialObjectMetadata) {
		suffix, isNamesake := strings.CutPrefix(pod.Name, statefulSet.Name+"-")
		if ordinal, err := strconv.ParseUint(suffix, 10, 32); isNamesake && err == nil && pod.DeletionTimestamp == nil {
			pods[int64(ordinal)] = pod.ObjectMeta
		}
	})
	return pods, err
}

// List returns the whole objects of a kind in a namespace, by name. The map is never nil.
func (c *Client) List(ctx context.Context, kind schema.GroupVersionKind, namespace string) (map[string]object.Fields, error) {
	items := map[string]object.Fields{}
	resource, err := c.Resource(kind, namespace)
	if err == nil {
		err = pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return resource.List(ctx, options)
		}).EachListItem(ctx, metav1.ListOptions{}, func(listed runtime.Object) error {
			item := listed.(*unstructured.Unstructured)
			items[item.GetName()] = item.Object
			return nil
		})
	}
	if err != nil && !Absent(err) {
		return items, fmt.Errorf("list %s objects: %w", kind.Kind, err)
	}
	return items, nil
}

// AwaitGone waits for the end of the object with the given UID, which is being deleted.
func (c *Client) AwaitGone(ctx context.Context, id object.ID, uid string, timeout time.Duration) error {
	var live object.Fields
	err := Poll(ctx, timeout, func() (_ bool, err error) {
		live, err = c.GetMetadata(ctx, id)
		return live.UID() != uid, err
	})
	if errors.Is(err, ErrTimeout) {
		return fmt.Errorf("%s is still there %s after its deletion; its finalizers are %v. Check that their controllers run", id, timeout,
			live.Strings("metadata", "finalizers"))
	}
	return err
}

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
