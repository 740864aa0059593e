package observe

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/state"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// Stack is what the engine can tell of the stack.
type Stack interface {
	// ReadState reads the stack's state. Refreshed gives an entry as `--refresh` has left it, or nil without that flag.
	ReadState(context.Context) ([]*engine.Entry, error)
	Refreshed(context.Context, *engine.Entry) *engine.Entry
	// IsProvider reports whether ref, which the children had, is still their provider.
	IsProvider(ctx context.Context, kube engine.KubeProvider, ref string) bool
}

// Target names the release to observe.
type Target struct {
	Chart engine.Declaration
	In    *inputs.Chart
	Kube  engine.KubeProvider
	Stack Stack
}

// Name is the release that the inputs name.
func (r Target) Name() object.Owner {
	name := object.Owner{Name: cmp.Or(r.In.Name, record.DeriveName(r.Chart.Name)), Namespace: r.In.Namespace}
	if name.Namespace == "" {
		name.Namespace = r.Kube.DefaultNamespace()
	}
	return name
}

// Observed is a release as the run found it.
type Observed struct {
	Known
	Kube  engine.KubeProvider
	Stack state.State
	// Skipped says that the cluster cannot be reached, and the release is to be passed over, as skipUpdateUnreachable asks.
	Skipped bool

	// Inventory is as it is stored. Live has the one to go by.
	Inventory inventory.Inventory
	// Stored is the render of chartwave's revision, and Helms the latest revision if that is Helm's. Either may be nil.
	Stored *record.Render
	Helms  *record.Content
	// BeforeHelm is chartwave's last render, if Helm has written a revision since.
	BeforeHelm *record.Render
	// Earlier is the render that last ran, if a later revision has not finished.
	Earlier *record.Render
	// Salt keys the hashes of secret content.
	Salt string
	// NewProvider says that the children's provider is not the one that the record names.
	NewProvider bool

	// snapshot is read only to migrate an unfinished upgrade.
	snapshot *record.Snapshot
}

// Adopts reports whether the inputs let a revision of Helm's be taken over.
func (o *Observed) Adopts(in *inputs.Chart) bool {
	return in.Adopts() || in.IsUnknown("rollbackTo") || o.HelmRolledBackTo(in.RollbackTo)
}

// Release reads the stack's state and, once connection has returned, the record.
func Release(ctx context.Context, connection func() (*Cluster, error), r Target) (*Observed, error) {
	o := &Observed{Kube: r.Kube, Known: Known{Chart: string(r.Chart.URN), Release: r.Name()}}
	stateRead := safely.Start(func() ([]*engine.Entry, error) { return r.Stack.ReadState(ctx) })
	c, err := connection()
	if err != nil {
		return nil, err
	}
	if c.Online() && !r.In.IsUnknown("name", "namespace") {
		if err := o.readRecord(ctx, c.Store, r); err != nil {
			return nil, err
		}
	}
	entries, err := stateRead()
	if err != nil {
		return nil, err
	}
	o.readStack(ctx, entries, r)
	o.Skipped = errors.Is(c.Offline, cluster.ErrUnreachable) && r.Kube.Connection().SkipUnreachable && o.Stack.Uninstall != nil
	if !c.Online() && !o.Skipped && !r.Chart.Preview && !r.Kube.RendersToDirectory() {
		return nil, c.Offline
	}
	if !c.Online() {
		return o, nil
	}
	var reads safely.Group
	reads.Go(func() error { return o.readRevision(ctx, c.Store) })
	reads.Go(func() error { return o.readInventory(ctx, c) })
	return o, reads.Wait()
}

// StateAlone is Release for a chart that is to be passed over, whatever its cluster says.
func StateAlone(ctx context.Context, r Target) (*Observed, error) {
	o := &Observed{Kube: r.Kube, Known: Known{Chart: string(r.Chart.URN), Release: r.Name()}, Skipped: true}
	entries, err := r.Stack.ReadState(ctx)
	o.readStack(ctx, entries, r)
	return o, err
}

func (o *Observed) readRecord(ctx context.Context, store *record.Store, r Target) (err error) {
	if o.Record, err = store.Record(ctx); err != nil {
		return err
	}
	o.NewProvider = o.Record != nil && o.Record.Provider != "" && !r.Stack.IsProvider(ctx, r.Kube, o.Record.Provider)
	o.History, err = store.History(ctx)
	return err
}

func (o *Observed) readStack(ctx context.Context, entries []*engine.Entry, r Target) {
	chart := state.Chart{Identities: r.Chart.Identities, Prefix: r.In.ResourcePrefix, Owner: o.Release}
	if o.Record != nil {
		chart.CRDs = o.Record.CRDChildren
	}
	o.Stack = state.Take(entries, chart)
	o.Stack.Refresh(func(e *engine.Entry) *engine.Entry { return r.Stack.Refreshed(ctx, e) })
	last := o.Stack.Release
	if last != nil {
		if r.In.Namespace == "" && r.Kube.Unknown() {
			o.Release.Namespace = last.Owner.Namespace
		}
		o.InState, o.Attempt, o.Salt = last.Owner == o.Release, last.Attempt, last.Salt
	}
	switch {
	case o.Record != nil:
		o.Salt, o.Proven = o.Record.Salt, o.Stack.HasToken(o.Record.ReleaseToken, o.Record.UninstallToken)
		// A Release that the engine finds through its parent's alias is in the state all the same.
		o.InState = o.Stack.HasToken(o.Record.ReleaseToken)
	case r.Chart.Preview && last == nil && len(o.Stack.IDs()) == 0:
		// Elsewhere an unknown would make the provider compare a Secret's stringData with its data, and plan a replace.
		o.Salt = object.Unknown
	default:
		o.Salt = cmp.Or(o.Salt, rand.Text())
	}
}

func (o *Observed) readRevision(ctx context.Context, store *record.Store) (err error) {
	switch o.Author() {
	case Helm:
		o.Helms, err = store.Revision(o.History.Latest().Number)
		if err == nil {
			o.Description = o.Helms.Description
		}
		if o.Record != nil && err == nil {
			o.BeforeHelm, err = store.Render(ctx, o.Record.Edition)
		}
	case Chartwave:
		o.Stored, err = store.Render(ctx, o.Record.Edition)
		if fallback := o.Record.Fallback; err == nil && fallback != nil && !o.Record.Closed {
			o.Earlier, err = store.Render(ctx, fallback.Edition)
		}
	}
	return err
}

// readInventory follows a release to its new name: until that has a record, the inventory is the old name's.
func (o *Observed) readInventory(ctx context.Context, c *Cluster) (err error) {
	store, rec, name := c.Store, o.Record, o.Release
	if last := o.Stack.Release; rec == nil && last != nil && last.Owner != o.Release {
		store, name = record.NewStore(c.Client, last.Owner), last.Owner
		rec, err = store.Record(ctx)
		if rec == nil || !o.Stack.HasToken(rec.ReleaseToken) {
			return err
		}
	}
	o.Inventory, err = store.Inventory(ctx, rec)
	if err != nil || o.Inventory.Stored || rec == nil || rec.Fallback == nil {
		return err
	}
	o.snapshot, err = store.Snapshot(ctx, rec.Fallback.Ref())
	if o.snapshot != nil {
		o.snapshot.MarkAdopted(o.Inventory, name)
	}
	return err
}

// Imagined is a release in no cluster: one that is absent, or else one that has been installed once.
func Imagined(owner object.Owner, installed bool) *Observed {
	o := &Observed{Known: Known{Release: owner}}
	if installed {
		o.Record, o.Proven = &record.Record{Revision: 1, Installed: true, Finished: true, Closed: true}, true
		o.History = record.History{{Number: 1, Status: record.Deployed}}
	}
	return o
}

// LastDeployed reads the newest revision that finished. It returns nil if there is none, or none that can be read.
func LastDeployed(c *Cluster, o *Observed) *record.Content {
	if !c.Online() || o.Author() == Nobody || o.History.Deployed().Number == 0 {
		return nil
	}
	revision, _ := c.Store.Revision(o.History.Deployed().Number)
	return revision
}
