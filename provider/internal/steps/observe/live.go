package observe

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/state"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// Move is what a new address or CA of the Kubernetes provider has turned out to mean.
type Move int

// The moves. Clusters are told apart by the UIDs of what is in them.
const (
	Stayed Move = iota
	// Readdressed is the same cluster as before.
	Readdressed
	// Relocated is another.
	Relocated
)

// Live is the second round of observing, which needs the render: the objects that the chart has or had.
type Live struct {
	Objects
	// Inventory is what the release has deployed.
	Inventory inventory.Inventory
	// CRDs holds, for their custom kinds, the definition in the cluster; of one that the chart ships, the metadata.
	CRDs map[schema.GroupKind]object.Fields
	Move Move
	// Inherited says that children of Chart v4, or of Pulumi's YAML resources, run the chart's objects.
	Inherited bool
	// Running are the hooks that an earlier update has left running.
	Running  []object.Fields
	Warnings []string
}

// Wanted is what the cluster is compared with.
type Wanted struct {
	Objects []*object.Object
	// Prefix begins the children's names.
	Prefix string
	// Helm is the latest revision, if Helm wrote it.
	Helm *inventory.HelmRevision
}

// Objects finds the rendered objects and the inventory's in the cluster, and brings the inventory up to date.
func (c *Cluster) Objects(ctx context.Context, o *Observed, wanted Wanted) (*Live, error) {
	ids := slices.Concat(object.IDs(wanted.Objects), object.SortedIDs(o.Inventory.Entries), o.Stack.IDs())
	if wanted.Helm != nil {
		ids = append(ids, object.SortedIDs(wanted.Helm.Objects)...)
	}
	leftHooks := o.leftHooks()
	live := &Live{Objects: c.Look(ctx, slices.Concat(ids, leftHooks))}
	for _, id := range leftHooks {
		if hooks.Runs(live.Get(id)) {
			live.Running = append(live.Running, live.Get(id))
		}
	}
	rendered := object.Index(wanted.Objects)
	evidence := inventory.Evidence{Release: o.Release, Helm: wanted.Helm, State: o.Stack.Evidence(state.Circumstances{
		Release: o.Release, Prefix: wanted.Prefix, Rendered: rendered, Live: live.Get, Inventory: o.Inventory,
		EarlierFormat: o.Record != nil && !o.Inventory.Stored, Unfinished: o.Record != nil && !o.Record.Finished,
	})}
	if o.snapshot != nil {
		evidence.Earlier = object.Index(slices.Concat(o.snapshot.Objects, o.snapshot.CRDs))
	}
	live.Inventory = o.Inventory.Reconcile(evidence, live.Get)
	live.Inherited = o.Stack.Release == nil && slices.ContainsFunc(evidence.State, func(e inventory.Entry) bool {
		return rendered[e.ID] != nil && live.Get(e.ID) != nil && !e.Is(object.CRD)
	})
	if !c.Online() {
		return live, nil
	}
	live.Move = o.move(ctx, evidence.State, live.Objects)
	return live, live.readCRDs(ctx, c.Client, o.Release, ids, object.Definitions(wanted.Objects))
}

// Again looks at the inventory's objects, and at some more, once the run has written to them.
func (l *Live) Again(ctx context.Context, c *Cluster, inv inventory.Inventory, release object.Owner, more []object.ID) *Live {
	again := &Live{Objects: c.Look(ctx, slices.Concat(object.SortedIDs(inv.Entries), more)), CRDs: l.CRDs}
	again.Inventory = inv.Reconcile(inventory.Evidence{Release: release}, again.Get)
	return again
}

// leftHooks lists the hook Jobs and Pods that an unfinished release may have.
func (o *Observed) leftHooks() (ids []object.ID) {
	if o.Record == nil || o.Record.Finished {
		return nil
	}
	for _, left := range o.Record.Hooks.Left {
		if left.Is(object.Job, object.Pod) {
			ids = append(ids, left.ID)
		}
	}
	return ids
}

func (o *Observed) move(ctx context.Context, stated []inventory.Entry, objects Objects) Move {
	if o.Stack.Release == nil || !o.Stack.Release.State.Connection.Differs(o.Kube.Connection()) {
		return Stayed
	}
	if slices.ContainsFunc(stated, func(e inventory.Entry) bool { return e.UID != "" && objects.Get(e.ID).UID() == e.UID }) {
		return Readdressed
	}
	// No object is left to tell by, so the record must. A cluster that cannot be asked is not this one.
	before, err := cluster.Connect(ctx, o.Stack.Release.State.Connection)
	if err != nil {
		return Relocated
	}
	theirs, err := record.NewStore(before, o.Release).Record(ctx)
	if err != nil || (theirs == nil) != (o.Record == nil) || theirs != nil && theirs.UID != o.Record.UID {
		return Relocated
	}
	return Readdressed
}

// readCRDs reads the CRDs that custom resources have in the cluster.
func (l *Live) readCRDs(
	ctx context.Context, client *cluster.Client, release object.Owner, ids []object.ID, shipped map[schema.GroupKind]object.Definition,
) error {
	l.CRDs = map[schema.GroupKind]object.Fields{}
	for _, id := range ids {
		kind := id.GroupKind()
		if _, done := l.CRDs[kind]; done || !id.IsCustom() || !client.Serves(kind.WithVersion("")) {
			continue
		}
		mapping, err := client.Mapping(kind.WithVersion(""))
		if err != nil {
			return err
		}
		name := object.Named(object.CRD, "", mapping.Resource.GroupResource().String())
		if _, ours := shipped[kind]; ours {
			l.CRDs[kind], err = client.GetMetadata(ctx, name)
			l.CRDs[kind] = crd.WithoutOwnAnnotations(l.CRDs[kind], release)
		} else {
			l.CRDs[kind], err = client.Get(ctx, name, "")
		}
		if apierrors.IsForbidden(err) {
			l.Warnings = append(l.Warnings, fmt.Sprintf("the CRD of %s may not be read, so its annotations on pruning and readiness do not apply", kind))
		} else if err != nil {
			return err
		}
	}
	return nil
}
