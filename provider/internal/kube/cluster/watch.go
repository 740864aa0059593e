package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// relistPause is how often a kind is listed when its watch is refused or has expired.
const relistPause = time.Second

// Watches shares one watch among all that wait for objects of a kind in a namespace.
type Watches struct {
	client *Client
	// lifetime ends the watches.
	lifetime context.Context
	mu       sync.Mutex
	started  map[watchKey]func() (*Watch, error)
}

type watchKey struct {
	kind      schema.GroupVersionKind
	namespace string
}

// NewWatches makes an empty set of watches that last as long as ctx.
func (c *Client) NewWatches(ctx context.Context) *Watches {
	return &Watches{client: c, lifetime: ctx, started: map[watchKey]func() (*Watch, error){}}
}

// Of returns the watch of a kind in a namespace, filled with the objects that exist. A failure to start it stands
// for relistPause, and then the next call tries again.
func (ws *Watches) Of(kind schema.GroupVersionKind, namespace string) (*Watch, error) {
	key := watchKey{kind, namespace}
	ws.mu.Lock()
	if ws.started[key] == nil {
		ws.started[key] = sync.OnceValues(func() (*Watch, error) {
			w, err := ws.start(key)
			if err != nil {
				time.AfterFunc(relistPause, func() { ws.forget(key) })
			}
			return w, err
		})
	}
	start := ws.started[key]
	ws.mu.Unlock()
	return start()
}

func (ws *Watches) forget(key watchKey) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	delete(ws.started, key)
}

func (ws *Watches) start(key watchKey) (*Watch, error) {
	resource, namespace, err := ws.client.locate(key.kind, key.namespace)
	if err != nil {
		return nil, err
	}
	w := &Watch{
		lister:   ws.client.dynamic.Resource(resource).Namespace(namespace),
		streamer: ws.client.streaming.Resource(resource).Namespace(namespace),
		objects:  map[string]object.Fields{}, gone: map[string]object.Fields{},
		owned: map[string]map[string]object.Fields{}, changed: map[string]chan struct{}{},
	}
	version, err := w.list(ws.lifetime)
	if err != nil {
		return nil, fmt.Errorf("list %s objects: %w", key.kind.Kind, err)
	}
	w.since, _ = strconv.ParseUint(version, 10, 64)
	safely.Go(func() error {
		w.follow(ws.lifetime, version)
		return nil
	}, w.refuse)
	return w, nil
}

// Watch mirrors the objects of one kind in one namespace. What it returns must not be changed.
type Watch struct {
	lister, streamer dynamic.ResourceInterface
	// since is the resource version of the first list.
	since uint64

	mu      sync.Mutex
	objects map[string]object.Fields
	// gone holds the last state of deleted objects by UID, since a finished Job can vanish at once.
	gone    map[string]object.Fields
	owned   map[string]map[string]object.Fields
	changed map[string]chan struct{}
	refusal error
}

// WrittenSinceStart reports whether this version of an object is newer than the watch.
func (w *Watch) WrittenSinceStart(written object.Fields) bool {
	return written.ResourceVersion() > w.since
}

// Get returns an object, or nil.
func (w *Watch) Get(name string) object.Fields {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.objects[name]
}

// Sighting is the latest that a watch knows of one object.
type Sighting struct {
	// Live is nil if the watch has not seen the object.
	Live    object.Fields
	Deleted bool
	// Changed is closed when there is news under the object's name.
	Changed <-chan struct{}
	// Refusal is set once the API server no longer lets the kind be listed, or the watch has broken down.
	Refusal error
}

// Look finds the object with the given name and UID.
func (w *Watch) Look(name, uid string) Sighting {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.changed[name] == nil {
		w.changed[name] = make(chan struct{})
	}
	sighting := Sighting{Live: w.objects[name], Changed: w.changed[name], Refusal: w.refusal}
	if sighting.Live.UID() != uid {
		sighting.Live, sighting.Deleted = w.gone[uid], w.gone[uid] != nil
	}
	return sighting
}

// All lists every object.
func (w *Watch) All() []object.Fields {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.objects))
}

// Labelled lists the objects that a Service with the given selector would select.
func (w *Watch) Labelled(selector map[string]string) (selected []object.Fields) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, item := range w.objects {
		if item.HasLabels(selector) {
			selected = append(selected, item)
		}
	}
	return selected
}

// OwnedBy lists the objects that have the given owner, or the events that are about it.
func (w *Watch) OwnedBy(uid string) []object.Fields {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.owned[uid]))
}

func (w *Watch) list(ctx context.Context) (version string, err error) {
	seen := map[string]bool{}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := w.lister.List(ctx, options)
		if err == nil {
			version = cmp.Or(page.GetResourceVersion(), "0")
		}
		return page, err
	})
	pages.PageSize, pages.PageBufferSize = 250, 1
	err = pages.EachListItem(ctx, metav1.ListOptions{}, func(listed runtime.Object) error {
		item := listed.(*unstructured.Unstructured)
		seen[item.GetName()] = true
		w.store(item.Object, false)
		return nil
	})
	if err != nil {
		return "", err
	}
	w.mu.Lock()
	known := maps.Clone(w.objects)
	w.mu.Unlock()
	for name, last := range known {
		if !seen[name] {
			w.store(last, true)
		}
	}
	return version, nil
}

// follow keeps the mirror current through broken connections, expired versions and refused watches.
func (w *Watch) follow(ctx context.Context, version string) {
	w.stream(ctx, version)
	_ = wait.PollUntilContextCancel(ctx, relistPause, false, func(ctx context.Context) (bool, error) {
		version, err := w.list(ctx)
		switch {
		case err == nil:
			w.refuse(nil)
			w.stream(ctx, version)
		case apierrors.IsForbidden(err):
			w.refuse(err)
		}
		return false, nil
	})
}

func (w *Watch) refuse(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.refusal = err
}

func (w *Watch) stream(ctx context.Context, version string) {
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, version, &cache.ListWatch{WatchFuncWithContext: w.streamer.Watch})
	if err != nil {
		return
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		item, ok := event.Object.(*unstructured.Unstructured)
		if event.Type == watch.Error || !ok {
			return
		}
		w.store(item.Object, event.Type == watch.Deleted)
	}
}

func (w *Watch) store(item object.Fields, deleted bool) {
	// What a controller has made is no object of a chart's, and there are many.
	if item.Get("metadata", "ownerReferences") != nil && item.ID().Is(object.Pod, object.ReplicaSet) {
		delete(item.Map("metadata"), "managedFields")
	}
	name := item.ID().Name
	w.mu.Lock()
	defer w.mu.Unlock()
	old := w.objects[name]
	for _, owner := range owners(old) {
		delete(w.owned[owner.Str("uid")], name)
	}
	if old != nil && old.UID() != item.UID() {
		w.gone[old.UID()] = old
	}
	if deleted {
		delete(w.objects, name)
		w.gone[item.UID()] = item
	} else {
		w.objects[name] = item
		for _, owner := range owners(item) {
			if w.owned[owner.Str("uid")] == nil {
				w.owned[owner.Str("uid")] = map[string]object.Fields{}
			}
			w.owned[owner.Str("uid")][name] = item
		}
	}
	if changed := w.changed[name]; changed != nil {
		close(changed)
		delete(w.changed, name)
	}
}

func owners(item object.Fields) []object.Fields {
	if item.ID().Is(object.Event) {
		return []object.Fields{item.Map("involvedObject")}
	}
	return item.List("metadata", "ownerReferences")
}
