// Package observe is the first step of a run. It reads what there is: the release's record, the stack's state, and
// the objects in the cluster. It writes nothing.
package observe

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/state"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// Request names the release to observe.
type Request struct {
	Chart *engine.Component
	In    *inputs.Chart
	Kube  engine.KubeProvider
	// State reads the stack's state.
	State func() ([]*engine.Entry, error)
}

// Observed is a release as the run found it.
type Observed struct {
	lifecycle.Known
	Kube engine.KubeProvider
	// Client is nil without a cluster, and Offline says why. Store and Watches are nil with renderYamlToDirectory too.
	Client  *cluster.Client
	Offline error
	// Skipped says that the release is to be passed over for that, as skipUpdateUnreachable asks.
	Skipped bool
	Store   *record.Store
	Watches *cluster.Watches

	Stack state.State
	// Stored is the render of chartwave's revision, and Helms the latest revision if that is Helm's. Either may be nil.
	Stored *record.Render
	Helms  *helmrelease.Release
	// Earlier is the render that last ran, if a later revision has not finished.
	Earlier *record.Render
	// Salt keys the hashes of secret content.
	Salt string
	// NewProvider says that the children's provider is not the one that the record names.
	NewProvider bool

	lister *lister
}

// Release reaches the children's cluster, and reads the record and the state. A preview goes on without the cluster.
func Release(ctx context.Context, r Request) (*Observed, error) {
	seen := &Observed{Kube: r.Kube}
	seen.Chart = string(r.Chart.URN)
	seen.Release = object.Owner{Name: cmp.Or(r.In.Name, record.DeriveName(r.Chart.Name)), Namespace: r.In.Namespace}
	if seen.Release.Namespace == "" {
		seen.Release.Namespace = r.Kube.DefaultNamespace()
	}
	state := safely.Start(r.State)
	if r.Kube.Unknown() {
		seen.Offline = errors.New("the Kubernetes provider's configuration is not known yet")
	} else {
		seen.Client, seen.Offline = cluster.Connect(ctx, r.Kube.Connection())
	}
	switch {
	case r.Kube.RendersToDirectory(), r.Kube.Unknown() && r.Chart.Preview:
	case errors.Is(seen.Offline, cluster.ErrUnreachable) && (r.Chart.Preview || r.Kube.Connection().SkipUnreachable):
	case seen.Offline != nil:
		return nil, seen.Offline
	default:
		if err := seen.readRecord(ctx, r); err != nil {
			return nil, err
		}
	}
	entries, err := state()
	if err != nil {
		return nil, err
	}
	seen.readStack(entries, r)
	seen.Skipped = errors.Is(seen.Offline, cluster.ErrUnreachable) && r.Kube.Connection().SkipUnreachable && seen.Stack.Uninstall != nil
	if seen.Store == nil && !seen.Skipped && !r.Chart.Preview && !r.Kube.RendersToDirectory() {
		return nil, seen.Offline
	}
	return seen, seen.readRevision(ctx)
}

func (s *Observed) readRecord(ctx context.Context, r Request) error {
	s.Watches, s.Store = s.Client.NewWatches(ctx), record.NewStore(s.Client, s.Release)
	s.lister = newLister(s.Client, s.Watches)
	if r.In.IsUnknown("name", "namespace") {
		return nil
	}
	var err error
	if s.Record, err = s.Store.Record(ctx); err != nil {
		return err
	}
	s.NewProvider = s.Record != nil && s.Record.Provider != "" && !r.Chart.IsProvider(ctx, r.Kube, s.Record.Provider)
	s.History, err = s.Store.History(ctx)
	return err
}

func (s *Observed) readStack(entries []*engine.Entry, r Request) {
	chart := state.Chart{Identities: r.Chart.Identities, Prefix: r.In.ResourcePrefix, Owner: s.Release, Compact: r.In.Compact}
	if s.Record != nil {
		chart.CRDs, chart.ObjectsToken = s.Record.CRDChildren, s.Record.ObjectsToken
	}
	s.Stack = state.Take(entries, chart)
	last := s.Stack.Release
	if last != nil {
		if r.In.Namespace == "" && r.Kube.Unknown() {
			s.Release.Namespace = last.Owner.Namespace
		}
		s.InState, s.Attempt, s.Salt = last.Owner == s.Release, last.Attempt, last.Salt
	}
	switch {
	case s.Record != nil:
		s.Salt, s.Proven = s.Record.Salt, s.Stack.HasToken(s.Record.ReleaseToken, s.Record.UninstallToken)
		// A Release that the engine finds through its parent's alias is in the state all the same.
		s.InState = s.Stack.HasToken(s.Record.ReleaseToken)
	case r.Chart.Preview && last == nil && len(s.Stack.Objects) == 0:
		// Elsewhere an unknown would make the provider compare a Secret's stringData with its data, and plan a replace.
		s.Salt = object.Unknown
	default:
		s.Salt = cmp.Or(s.Salt, rand.Text())
	}
}

func (s *Observed) readRevision(ctx context.Context) (err error) {
	switch s.Author() {
	case lifecycle.Helm:
		if s.Helms, err = s.Store.Revision(s.History.Latest().Number); err == nil {
			s.Description = s.Helms.Info.Description
		}
	case lifecycle.Chartwave:
		s.Stored, err = s.Store.Render(ctx, s.Record.Edition)
		if fallback := s.Record.Fallback; err == nil && fallback != nil && !s.Record.Closed {
			s.Earlier, err = s.Store.Render(ctx, fallback.Edition)
		}
	}
	return err
}

// Cluster names the cluster for the other charts of the run.
func (s *Observed) Cluster() string {
	if s.Client != nil {
		return s.Client.Address
	}
	return fmt.Sprint("provider ", s.Kube.Ref)
}

// Scope tells whether the cluster served a kind when it was last asked, and whether that is namespaced.
func (s *Observed) Scope(kind schema.GroupKind) (served, namespaced bool) {
	if s.Client == nil || !s.Client.Serves(kind.WithVersion("")) {
		return false, false
	}
	namespaced, err := s.Client.Namespaced(kind.WithVersion(""))
	return err == nil, namespaced
}

// Imagined is a release in no cluster: one that is absent, or else one that has been installed once.
func Imagined(owner object.Owner, installed bool) *Observed {
	seen := &Observed{Known: lifecycle.Known{Release: owner}}
	if installed {
		seen.Record, seen.Proven = &record.Record{Revision: 1, Installed: true, Finished: true, Closed: true}, true
		seen.History = record.History{{Number: 1, Status: helmrelease.StatusDeployed}}
	}
	return seen
}

// HasUpsertProvider reports whether the stack has the upsert provider of the chart's provider.
func (s *Observed) HasUpsertProvider() bool {
	return slices.Contains(s.Stack.Providers, s.Kube.UpsertProviderName())
}

// LastDeployed reads the newest revision that finished. It returns nil if there is none, or none that can be read.
func (s *Observed) LastDeployed() *helmrelease.Release {
	if s.Store == nil || s.Author() == lifecycle.Nobody || s.History.Deployed().Number == 0 {
		return nil
	}
	revision, _ := s.Store.Revision(s.History.Deployed().Number)
	return revision
}
