package children

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/state"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// At the end of an update the engine deletes, by name, the object of every resource that has left the program or
// been replaced. This file refuses the update if that would be an object which the chart wants.

// checkOtherOwners returns the resources that share a CRD with the chart, so that a later update notices their leaving.
func (b *Base) checkOtherOwners(ctx context.Context) (sharers []string, err error) {
	owners := b.otherOwners()
	if len(owners) == 0 {
		return nil, nil
	}
	urns := slices.Sorted(maps.Keys(owners))
	declared := b.Engine.AwaitDeclared(ctx, urns...)
	for _, urn := range urns {
		_, stays := declared[urn]
		if !stays {
			var cancelled error
			if stays, cancelled = b.facts.OtherCharts.OthersKeep(ctx, urn); cancelled != nil {
				return nil, cancelled
			}
		}
		if !stays {
			err = errors.Join(err, fmt.Errorf("%s is also the object of another resource, which the program has not declared, so Pulumi would delete it. "+
				"If it moves into this chart, drop that resource first: pulumi state delete %s. If that resource stays, make this chart depend on it",
				owners[urn], text.ShellQuote(string(urn))))
		} else if owners[urn].Is(object.CRD) {
			sharers = append(sharers, string(urn))
		}
	}
	return sharers, err
}

// otherOwners finds the other resources whose deletion would take a wanted object, and which must therefore be declared.
// One that came after the chart need not be: it may be waiting for the chart.
func (b *Base) otherOwners() map[engine.URN]object.ID {
	others := map[object.ID][]*engine.Entry{}
	for _, e := range b.Stack.Others {
		others[e.ID] = append(others[e.ID], e)
	}
	owners, rec := map[engine.URN]object.ID{}, b.facts.Observed.Record
	for _, op := range b.Checked.Operations.Wanted {
		entries := slices.DeleteFunc(others[op.ID], func(e *engine.Entry) bool { return e.Retained || e.Held || !b.inThisCluster(e, op.Live) })
		if op.Is(object.CRD) && op.Live.Owner() != b.Registrar.Release && !op.Live.AsksToStay() {
			entries = append(entries, b.helmReleases(op.Live.Owner())...)
		}
		arriving := op.Entry == nil || !op.Entry.Deployed
		for _, e := range entries {
			if arriving || rec != nil && slices.Contains(rec.Sharers, string(e.URN)) {
				owners[e.URN] = op.ID
			}
		}
	}
	return owners
}

// inThisCluster tells an entry for the very object from one for a namesake in another cluster. An object that is
// gone has no UID to tell by, but a chart's part knows its cluster.
func (b *Base) inThisCluster(e *engine.Entry, live object.Fields) bool {
	if live != nil && live.UID() == e.UID {
		return true
	}
	return b.facts.Cluster.Online() && slices.ContainsFunc(b.Stack.Namers(e), func(p *state.Part) bool {
		return p.Owner != b.Registrar.Release && p.State.Connection == b.Registrar.Kube.Connection()
	})
}

func (b *Base) helmReleases(owner object.Owner) []*engine.Entry {
	return slices.DeleteFunc(slices.Clone(b.Stack.HelmReleases), func(e *engine.Entry) bool { return e.Owner != owner || owner == object.Owner{} })
}

// takesOverFromHelm reports whether the objects are Helm's, wherever that keeps its record.
func (b *Base) takesOverFromHelm() bool {
	observed := b.facts.Observed
	if !b.facts.Cluster.Online() {
		return b.In.Adopt
	}
	isMarked := func(op *operation.Operation) bool { return op.Live.Owner() == observed.Release }
	return observed.Helms != nil || observed.Author() == observe.Nobody && slices.ContainsFunc(b.Checked.Operations.Wanted, isMarked)
}

// findPredecessor finds the helm.v3.Release that the chart takes over from. Its deletion would uninstall the release,
// so the Release takes its place in the state.
func (b *Base) findPredecessor(ctx context.Context) (predecessor *engine.Entry, err error) {
	if !b.takesOverFromHelm() {
		return nil, nil
	}
	release, name, ourProvider := b.facts.Observed.Release, b.Registrar.Chart.Name, b.Registrar.Kube.Ref
	candidates := b.helmReleases(release)
	if i := slices.IndexFunc(candidates, func(e *engine.Entry) bool { return e.URN.Name() == name }); i >= 0 {
		// The others are another cluster's, unless this one is.
		if _, declared := b.Engine.Declared(ctx, candidates[i].URN); !declared {
			candidates = candidates[i : i+1]
		}
	}
	for _, e := range candidates {
		// Under another name it may yet be declared, as a namesake in another cluster.
		provider, declared := b.Engine.Declared(ctx, e.URN)
		if !declared && ourProvider != "" && e.URN.Name() != name {
			provider, declared = b.Engine.AwaitDeclared(ctx, e.URN)[e.URN]
		}
		switch {
		case declared && ourProvider != "" && provider != ourProvider:
		case declared:
			return nil, fmt.Errorf("the program also declares release %s as the helm.v3.Release %q; remove that", release, e.URN.Name())
		case predecessor != nil || b.Stack.Release != nil:
			return nil, fmt.Errorf("release %s is still in this stack's state as a helm.v3.Release, whose deletion would uninstall it. "+
				"Drop that first: pulumi state delete %s", release, text.ShellQuote(string(e.URN)))
		default:
			predecessor = e
		}
	}
	return predecessor, nil
}
