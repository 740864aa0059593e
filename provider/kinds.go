package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/render"
)

// siblingGrace is how long a program is given to declare the chart that brings a missing kind.
const siblingGrace = 2 * time.Second

// sharedKinds tells the charts of one run about each other's CRDs, which the cluster may not have yet.
type sharedKinds struct {
	mu sync.Mutex
	// defined is keyed by the reference of the Kubernetes provider.
	defined map[string]map[schema.GroupKind]object.Definition
	// rendering counts the charts that may yet announce a CRD.
	rendering int
}

// beginRender counts a chart as rendering until the returned function is first called.
func (k *sharedKinds) beginRender() func() {
	k.countRendering(1)
	return sync.OnceFunc(func() { k.countRendering(-1) })
}

func (k *sharedKinds) countRendering(delta int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.rendering += delta
}

func (k *sharedKinds) announce(provider string, objects []*object.Object) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.defined == nil {
		k.defined = map[string]map[schema.GroupKind]object.Definition{}
	}
	if k.defined[provider] == nil {
		k.defined[provider] = map[schema.GroupKind]object.Definition{}
	}
	maps.Copy(k.defined[provider], object.Definitions(objects))
}

func (k *sharedKinds) apis(provider string) []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	var apis []string
	for _, definition := range k.defined[provider] {
		apis = append(apis, definition.APIs()...)
	}
	return apis
}

// await looks for a kind among the other charts' CRDs, for as long as one of them is still rendering.
func (k *sharedKinds) await(ctx context.Context, gvk schema.GroupVersionKind, since time.Time) (object.Definition, bool) {
	k.countRendering(-1)
	defer k.countRendering(1)
	for {
		k.mu.Lock()
		rendering := k.rendering
		for _, definitions := range k.defined {
			if definition := definitions[gvk.GroupKind()]; slices.Contains(definition.Versions, gvk.Version) {
				k.mu.Unlock()
				return definition, true
			}
		}
		k.mu.Unlock()
		if rendering <= 0 && time.Since(since) > siblingGrace || cluster.Sleep(ctx, 50*time.Millisecond) != nil {
			return object.Definition{}, false
		}
	}
}

// scope returns the function that tells whether a kind is namespaced. A child's name depends on the answer.
func (c *construction) scope(ctx context.Context) func(schema.GroupVersionKind) (bool, error) {
	type answer struct {
		namespaced bool
		err        error
	}
	answers := map[schema.GroupVersionKind]answer{}
	return func(gvk schema.GroupVersionKind) (bool, error) {
		known, ok := answers[gvk]
		if !ok {
			known.namespaced, known.err = c.findScope(ctx, gvk)
			answers[gvk] = known
		}
		return known.namespaced, known.err
	}
}

func (c *construction) findScope(ctx context.Context, gvk schema.GroupVersionKind) (bool, error) {
	if c.client != nil {
		if namespaced, err := c.client.Namespaced(gvk); !meta.IsNoMatchError(err) {
			return namespaced, err
		}
	}
	custom := object.Named(gvk.GroupKind(), "", "").IsCustom()
	if custom {
		if definition, ok := c.server.kinds.await(ctx, gvk, c.started); ok {
			return definition.Namespaced, nil
		}
	}
	missing := fmt.Errorf("the cluster does not serve %s in %s, and no chart of this run defines it", gvk.Kind, gvk.GroupVersion())
	switch {
	case c.store == nil:
	case custom && c.preview():
		c.log.Warn(missing.Error() + "; the preview takes it to be namespaced, and to come with another resource")
	default:
		return false, missing
	}
	return render.OfflineScope(gvk)
}
