package observe

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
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
	// CRDs holds, for their custom kinds, the definition in the cluster; of one that the chart ships, the metadata.
	CRDs map[schema.GroupKind]object.Fields
	Move Move
	// Leaving are the children that the chart no longer renders, and that the engine would delete.
	Leaving []object.ID
	// Unrecorded are the objects that the release may have although the state does not.
	Unrecorded []object.ID
	// Inspections tell what others have done to the objects that are there.
	Inspections map[object.ID]Inspection
	// Expired are the Jobs that finished, and that their time to live has removed.
	Expired []object.ID
	// Running are the hooks that an earlier update has left running.
	Running []object.Fields
	// Facts are what the decision goes by.
	Facts    lifecycle.Observed
	Warnings []string
}

// Wanted is what the cluster is compared with.
type Wanted struct {
	In      *inputs.Chart
	Objects []*object.Object
	// Prefix begins the children's names.
	Prefix string
	// Abandoned are the objects that Helm has added to the release behind the program's back.
	Abandoned []object.ID
}

// Cluster compares the rendered objects with the cluster and the state.
func Cluster(ctx context.Context, seen *Observed, wanted Wanted) (*Live, error) {
	rendered := wanted.Objects
	live := &Live{Leaving: seen.leaving(rendered, wanted.Prefix), Facts: lifecycle.Observed{Known: seen.Known, NewProvider: seen.NewProvider}}
	if seen.Record != nil {
		live.Unrecorded = slices.Concat(seen.Record.Creating, wanted.Abandoned)
	}
	ids := slices.Concat(object.IDs(rendered), live.Leaving, live.Unrecorded)
	left := seen.leftHooks()
	live.Objects = seen.Look(ctx, slices.Concat(ids, left))
	for _, id := range left {
		if hooks.Runs(live.Get(id)) {
			live.Running = append(live.Running, live.Get(id))
		}
	}
	live.compare(seen, rendered)
	if seen.Store == nil {
		return live, nil
	}
	live.inspect(ctx, seen, rendered, wanted.In)
	live.Move = seen.move(ctx, live.Objects)
	return live, live.readCRDs(ctx, seen, ids, object.Definitions(rendered))
}

// leftHooks lists the hook Jobs and Pods that an unfinished release may have.
func (s *Observed) leftHooks() (ids []object.ID) {
	if s.Record == nil || s.Record.Finished {
		return nil
	}
	for _, left := range s.Record.Hooks.Left {
		if left.Is(object.Job, object.Pod) {
			ids = append(ids, left.ID)
		}
	}
	return ids
}

func (s *Observed) leaving(rendered []*object.Object, prefix string) []object.ID {
	index := object.Index(rendered)
	return slices.DeleteFunc(object.SortedIDs(s.Stack.Objects), func(id object.ID) bool {
		// Without a prefix or a mark, a child of Chart v4 cannot be told from another chart's.
		e := s.Stack.Objects[id]
		return index[id] != nil || s.Retains(e) || prefix == "" && e.Owner == object.Owner{}
	})
}

// Retains reports whether the engine has been told not to delete a child's object.
func (s *Observed) Retains(e *engine.Entry) bool {
	// An update that passed the release over could not know what was held, and has taken the flag back.
	skipped := s.Stack.Uninstall != nil && s.Stack.Uninstall.State.Skipped
	return e.Retained || !skipped && s.Record != nil && slices.Contains(s.Record.Retained, e.ID)
}

func (l *Live) compare(seen *Observed, rendered []*object.Object) {
	facts := &l.Facts
	facts.Unpruned = l.Leaving
	for _, o := range rendered {
		live := l.Get(o.ID)
		entry := seen.Stack.Find(o.ID, live)
		switch tracked := entry != nil || seen.Stack.HasCRD(o.ID); {
		case tracked && l.Lacks(o.ID) && seen.expires(o, entry.Inputs()):
			l.Expired = append(l.Expired, o.ID)
		case tracked && l.Lacks(o.ID):
			facts.Missing = append(facts.Missing, o.ID)
		case !tracked && live != nil:
			facts.Untracked = append(facts.Untracked, o.ID)
		case entry != nil && live != nil && !o.Is(object.CRD) && seen.Stack.Release == nil:
			facts.Inherited = true
		}
	}
}

// expires reports whether o is a Job that has had its run, and is meant to vanish afterwards.
func (s *Observed) expires(o *object.Object, given object.Fields) bool {
	const ttl = "ttlSecondsAfterFinished"
	ran := s.Author() != lifecycle.Nobody && (s.Record == nil || s.Record.Finished || slices.Contains(s.Record.Completed, o.ID))
	return o.Is(object.Job) && given.Get("spec", ttl) != nil && (ran || s.Stack.Release == nil)
}

func (s *Observed) move(ctx context.Context, objects Objects) Move {
	if s.Stack.Release == nil || !s.Stack.Release.State.Connection.Differs(s.Kube.Connection()) {
		return Stayed
	}
	for id, e := range s.Stack.Objects {
		if objects.Get(id).UID() == e.UID {
			return Readdressed
		}
	}
	// No object is left to tell by, so the record must. A cluster that cannot be asked is not this one.
	before, err := cluster.Connect(ctx, s.Stack.Release.State.Connection)
	if err != nil {
		return Relocated
	}
	theirs, err := record.NewStore(before, s.Release).Record(ctx)
	if err != nil || (theirs == nil) != (s.Record == nil) || theirs != nil && theirs.UID != s.Record.UID {
		return Relocated
	}
	return Readdressed
}

// readCRDs reads the CRDs that custom resources have in the cluster.
func (l *Live) readCRDs(ctx context.Context, seen *Observed, ids []object.ID, shipped map[schema.GroupKind]object.Definition) error {
	l.CRDs = map[schema.GroupKind]object.Fields{}
	for _, id := range ids {
		kind := id.GroupKind()
		if _, done := l.CRDs[kind]; done || !id.IsCustom() || !seen.Client.Serves(kind.WithVersion("")) {
			continue
		}
		mapping, err := seen.Client.Mapping(kind.WithVersion(""))
		if err != nil {
			return err
		}
		var definition object.Fields
		_, ours := shipped[kind]
		if name := object.Named(object.CRD, "", mapping.Resource.GroupResource().String()); ours {
			definition, err = seen.Client.GetMetadata(ctx, name)
		} else {
			definition, err = seen.Client.Get(ctx, name, "")
		}
		if apierrors.IsForbidden(err) {
			l.Warnings = append(l.Warnings, fmt.Sprintf("the CRD of %s may not be read, so its annotations on pruning and readiness do not apply", kind))
		} else if err != nil {
			return err
		}
		if ours {
			definition = crd.Shipper{Owner: seen.Release}.WithoutOwnAnnotations(definition)
		}
		l.CRDs[kind] = definition
	}
	return nil
}
