package observe

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// lister reads the cluster's objects with one request for each kind and namespace, however often it is asked. The
// list also proves a permission without which the Kubernetes provider would wait for ever.
type lister struct {
	client *cluster.Client
	// watches is nil once the run has written, since a watch may lag behind a write.
	watches *cluster.Watches
	// underWay merges a list with the same one of another chart.
	underWay *singleflight.Group
	scopes   map[object.ID]*scope
	wholes   map[wholeKey]wholeList
	// autoscalers are by namespace.
	autoscalers map[string][]*object.Object
}

// scope is the objects of one kind in one namespace.
type scope struct {
	get func(name string) object.Fields
	err error
}

func newLister(client *cluster.Client, watches *cluster.Watches, underWay *singleflight.Group) *lister {
	return &lister{
		client: client, watches: watches, underWay: underWay,
		scopes: map[object.ID]*scope{}, wholes: map[wholeKey]wholeList{}, autoscalers: map[string][]*object.Object{},
	}
}

func scopeOf(id object.ID) object.ID { return object.Named(id.GroupKind(), id.Namespace, "") }

// Objects is some of the cluster's objects at one moment: workloads, Jobs and Pods whole, and the metadata of others.
type Objects struct {
	// found has nil for an object that does not exist, and no entry for one that could not be looked up.
	found map[object.ID]object.Fields
	// Unlisted says which kinds could not be listed, although their API answers.
	Unlisted error
}

// Get returns an object, or nil.
func (o Objects) Get(id object.ID) object.Fields { return o.found[id] }

// Knows reports whether the object could be looked up.
func (o Objects) Knows(id object.ID) bool {
	_, known := o.found[id]
	return known
}

// Look finds objects in the cluster. Without a cluster, nothing is known of any.
func (c *Cluster) Look(ctx context.Context, ids []object.ID) Objects {
	if c.lister == nil {
		return Objects{}
	}
	problems := []error{c.lister.list(ctx, ids)}
	found, told := make(map[object.ID]object.Fields, len(ids)), map[*scope]bool{}
	for _, id := range ids {
		switch listed := c.lister.scopes[scopeOf(id)]; {
		case listed == nil || render.Nameless(id):
		case listed.err == nil:
			found[id] = listed.get(id.Name)
		case !told[listed] && !errors.Is(listed.err, cluster.ErrUnavailable):
			problems, told[listed] = append(problems, listed.err), true
		}
	}
	return Objects{found: found, Unlisted: errors.Join(problems...)}
}

func (l *lister) list(ctx context.Context, ids []object.ID) error {
	var lists safely.Group
	lists.SetLimit(8)
	for _, id := range ids {
		key := scopeOf(id)
		if l.scopes[key] != nil || render.Nameless(id) {
			continue
		}
		listed := &scope{get: func(string) object.Fields { return nil }}
		l.scopes[key] = listed
		if !l.client.Serves(key.GroupKind().WithVersion("")) {
			listed.err = l.client.CheckAvailable(key.Group)
			continue
		}
		lists.Go(func() error {
			get, err, _ := l.underWay.Do(key.Qualified(), func() (any, error) { return l.read(ctx, key) })
			listed.get, listed.err = get.(func(string) object.Fields), err
			return nil
		})
	}
	return lists.Wait()
}

func (l *lister) read(ctx context.Context, key object.ID) (get func(string) object.Fields, err error) {
	if key.IsWorkload() || key.Is(object.Job, object.Pod) {
		kind := key.GroupKind().WithVersion("v1")
		if key.Is(object.Rollout) {
			kind.Version = argo.Version
		}
		if l.watches == nil {
			all, err := l.client.List(ctx, kind, key.Namespace)
			return func(name string) object.Fields { return all[name] }, err
		}
		// The waits need this watch anyway.
		watch, err := l.watches.Of(kind, key.Namespace)
		return watch.Get, err
	}
	items := map[string]*metav1.PartialObjectMetadata{}
	err = l.client.ListMetadata(ctx, key.GroupKind(), key.Namespace, "", func(item *metav1.PartialObjectMetadata) {
		// A namespace may hold many objects that are not the chart's, and this annotation holds all of one.
		if item.Annotations[corev1.LastAppliedConfigAnnotation] != "" {
			item.Annotations[corev1.LastAppliedConfigAnnotation] = "{}"
		}
		items[item.Name] = item.DeepCopy()
	})
	return func(name string) object.Fields { return Trim(items[name]) }, err
}

// Trim decodes what a run goes by. It has no kind, which tells it from a whole object.
func Trim(item *metav1.PartialObjectMetadata) object.Fields {
	if item == nil {
		return nil
	}
	live := object.Fields{"metadata": map[string]any{"uid": string(item.UID)}}
	if item.DeletionTimestamp != nil {
		live.Set(item.DeletionTimestamp.String(), "metadata", "deletionTimestamp")
	}
	for key, value := range item.Labels {
		live.Set(value, "metadata", "labels", key)
	}
	for key, value := range item.Annotations {
		live.Annotate(key, value)
	}
	if owners, _ := object.Convert[[]any](item.OwnerReferences); owners != nil {
		live.Set(owners, "metadata", "ownerReferences")
	}
	managers, _ := object.Convert[[]any](item.ManagedFields) // they came as JSON
	live.Set(managers, "metadata", "managedFields")
	return live
}

type wholeKey struct {
	kind      schema.GroupVersionKind
	namespace string
}

// wholeList gives the answer to one list, which it asks for once.
type wholeList func() (map[string]object.Fields, error)

// whole lists the whole objects of a kind in a namespace, by name.
func (l *lister) whole(ctx context.Context, kind schema.GroupVersionKind, namespace string) (map[string]object.Fields, error) {
	key := wholeKey{kind, namespace}
	if l.wholes[key] == nil {
		l.wholes[key] = sync.OnceValues(func() (map[string]object.Fields, error) { return l.client.List(ctx, kind, namespace) })
	}
	return l.wholes[key]()
}
