// Package observe is the first step of a run. It reads what there is: the release's record, the stack's state, and
// the objects in the cluster. It writes nothing, and what it returns is data.
package observe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// Cluster is the connection with which a run observes, and later acts. Its zero value is no cluster.
type Cluster struct {
	// Client is nil without a cluster, and Offline says why.
	Client  *cluster.Client
	Offline error
	// Store and Watches are nil then, and with renderYamlToDirectory too.
	Store   *record.Store
	Watches *cluster.Watches

	lister *lister
}

// Connect reaches the cluster of a Kubernetes provider. A preview goes on without it.
// hasWaited says that the chart comes after something else in the update.
func (all *Connections) Connect(ctx context.Context, kube engine.KubeProvider, release object.Owner, preview, hasWaited bool) (*Cluster, error) {
	c := &Cluster{Offline: errors.New("the Kubernetes provider's configuration is not known yet")}
	var shared *connection
	if !kube.Unknown() {
		shared = all.join(ctx, kube.Connection(), hasWaited)
		c.Client, c.Offline = shared.reach()
	}
	switch {
	case kube.RendersToDirectory(), kube.Unknown() && preview:
	case errors.Is(c.Offline, cluster.ErrUnreachable) && (preview || kube.Connection().SkipUnreachable):
	case c.Offline != nil:
		return nil, c.Offline
	default:
		c.Watches, c.Store, c.lister = shared.watches, record.NewStore(c.Client, release), newLister(c.Client, shared.watches, &shared.lists)
	}
	return c, nil
}

// Connected is a cluster that has been reached. Its watches last as long as ctx.
func Connected(ctx context.Context, client *cluster.Client, release object.Owner) *Cluster {
	watches := client.NewWatches(ctx)
	return &Cluster{Client: client, Store: record.NewStore(client, release), Watches: watches, lister: newLister(client, watches, &singleflight.Group{})}
}

// Online reports whether the release's objects can be read.
func (c *Cluster) Online() bool { return c.Store != nil }

// Again is the same connection for when the run has written since it last looked.
func (c *Cluster) Again() *Cluster {
	return &Cluster{Client: c.Client, Store: c.Store, Watches: c.Watches, lister: newLister(c.Client, nil, &singleflight.Group{})}
}

// Scope tells whether the cluster served a kind when it was last asked, and whether that is namespaced.
func (c *Cluster) Scope(kind schema.GroupKind) (served, namespaced bool) {
	if c.Client == nil || !c.Client.Serves(kind.WithVersion("")) {
		return false, false
	}
	namespaced, err := c.Client.Namespaced(kind.WithVersion(""))
	return err == nil, namespaced
}

// Whole reads all of an object, with one request for each kind and namespace. It returns nil if the cluster does not
// serve that version yet.
func (c *Cluster) Whole(ctx context.Context, id object.ID, version string) (object.Fields, error) {
	kind := id.GroupKind().WithVersion(version)
	switch {
	case id.Namespace == "":
		// A list would download every CRD of the cluster.
		return c.Client.Get(ctx, id, version)
	case !c.Client.Serves(kind):
		return nil, nil
	}
	all, err := c.lister.whole(ctx, kind, id.Namespace)
	return all[id.Name], err
}

// All lists the whole objects of a kind in a namespace, in the order of their names.
func (c *Cluster) All(ctx context.Context, kind schema.GroupKind, namespace string) (objects []*object.Object, err error) {
	if !c.Online() || !c.Client.Serves(kind.WithVersion("")) {
		return nil, nil
	}
	all, err := c.lister.whole(ctx, kind.WithVersion(""), namespace)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		objects = append(objects, object.New(all[name], ""))
	}
	return objects, err
}

// Autoscalers lists the objects of a namespace that may set another's number of pods.
func (c *Cluster) Autoscalers(ctx context.Context, namespace string) (autoscalers []*object.Object, err error) {
	if known, listed := c.lister.autoscalers[namespace]; listed {
		return known, nil
	}
	for _, kind := range object.Scalers {
		all, problem := c.All(ctx, kind, namespace)
		autoscalers, err = append(autoscalers, all...), errors.Join(err, problem)
	}
	if err == nil {
		c.lister.autoscalers[namespace] = autoscalers
	}
	return autoscalers, err
}

// ArgoShare gives the part of a live object that Argo writes for the Rollouts of its namespace, or nil.
func (c *Cluster) ArgoShare(ctx context.Context, id object.ID, live object.Fields) (*argo.Share, error) {
	switch {
	case id.Is(object.Service) && live.Annotation(argo.ManagedBy) != "":
		return &argo.Share{}, nil
	case id.Is(object.Service), argo.Paths(id) == nil:
		return nil, nil
	}
	rollouts, err := c.All(ctx, object.Rollout, id.Namespace)
	return argo.Shares([]*object.Object{object.New(live, "")}, rollouts...)[id], err
}

// Mounter names a pod that mounts a claim, or returns "".
func (c *Cluster) Mounter(ctx context.Context, claim object.ID) (string, error) {
	pods, err := c.lister.whole(ctx, object.Pod.WithVersion("v1"), claim.Namespace)
	if err != nil {
		return "", fmt.Errorf("find the pods that mount %s: %w", claim, err)
	}
	for _, name := range slices.Sorted(maps.Keys(pods)) {
		if slices.Contains(pods[name].Claims(), claim) {
			return name, nil
		}
	}
	return "", nil
}

// ReplicaSets lists the ReplicaSets that a live Deployment or Rollout owns.
func (c *Cluster) ReplicaSets(ctx context.Context, deployment object.Fields) (sets []object.Fields, err error) {
	all, err := c.lister.whole(ctx, object.ReplicaSet.WithVersion("v1"), deployment.ID().Namespace)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if all[name].IsOwnedBy(deployment.UID()) {
			sets = append(sets, all[name])
		}
	}
	return sets, err
}

// OtherRelease returns the Helm release that a CRD belongs to, if that is not the given one and still exists.
func OtherRelease(ctx context.Context, client *cluster.Client, live object.Fields, release object.Owner) (object.Owner, error) {
	owner := live.Owner()
	if owner == release || owner == (object.Owner{}) {
		return object.Owner{}, nil
	}
	// A CRD that Helm kept still names the release that is gone. A record that may not be read may well exist.
	history, err := record.NewStore(client, owner).History(ctx)
	if len(history) > 0 || apierrors.IsForbidden(err) {
		return owner, nil
	}
	return object.Owner{}, err
}

// OtherHelmRelease is OtherRelease for one that chartwave does not run. With one that it does, a CRD is shared in the
// usual way, even if Helm has marked it: that release would delete it, unless this one's mark is there too.
func OtherHelmRelease(ctx context.Context, client *cluster.Client, live object.Fields, release object.Owner) (object.Owner, error) {
	owner, err := OtherRelease(ctx, client, live, release)
	if owner == (object.Owner{}) {
		return owner, err
	}
	rec, err := record.NewStore(client, owner).Record(ctx)
	if rec == nil && (err == nil || apierrors.IsForbidden(err)) {
		return owner, nil
	}
	return object.Owner{}, err
}
