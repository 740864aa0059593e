package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/state"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/observe"
)

// At the end of an update the engine deletes, by name, the object of every resource that has left the program or
// been replaced. This file refuses the update if that would be an object which the chart wants.

// checkAddress refuses a new address for the same cluster, since the engine would replace every child.
func (r Request) checkAddress() error {
	if r.Live.Move != observe.Readdressed || !r.providerReplaced() || !r.anyChildLives() {
		return nil
	}
	if was := r.Observed.Stack.Release.State.Connection.Identifier; was != "" && r.Observed.Kube.Connection().Identifier != "" {
		return fmt.Errorf("the Kubernetes provider has another clusterIdentifier but reaches the same cluster, so Pulumi would "+
			"replace, and thus delete, every object of release %s. Set it back to %q", r.Observed.Release, was)
	}
	return fmt.Errorf("the Kubernetes provider has another address or CA but reaches the same cluster, so Pulumi would replace, and thus "+
		"delete, every object of release %s. Set `clusterIdentifier` on the provider, to any text that you will not change; "+
		"if you can, do that in an update before the one that changes the kubeconfig", r.Observed.Release)
}

func (r Request) anyChildLives() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.Observed.Stack.Objects)), func(id object.ID) bool {
		return r.Live.Get(id) != nil && r.Observed.Stack.Objects[id].Holder == ""
	})
}

func (r Request) moveWarnings() []string {
	owner := r.Observed.Release
	uninstall := fmt.Sprintf("`helm uninstall %s -n %s`", owner.Name, owner.Namespace)
	switch {
	case r.In.Compact && !r.hasChildren() && r.Live.Move == observe.Relocated:
		return []string{fmt.Sprintf("the Kubernetes provider now reaches another cluster. Release %s stays in the old one until you run %s there", owner, uninstall)}
	case r.relocates():
		return []string{fmt.Sprintf("the Kubernetes provider now reaches another cluster. Pulumi deletes the objects of release %s from the old one, "+
			"and no delete hook runs; its record stays there until you run %s", owner, uninstall)}
	case r.Decision.State == lifecycle.Missing && r.Observed.Record == nil:
		return []string{fmt.Sprintf("if the Kubernetes provider now reaches another cluster, release %s stays in the old one until you run %s there",
			owner, uninstall)}
	case (r.Observed.NewProvider || r.Live.Move == observe.Readdressed) && (!r.In.Compact || r.hasChildren()):
		return []string{"the Kubernetes provider has changed, and the cluster has not. Should Pulumi want to replace the objects for that, which " +
			"would delete them, it stops instead, with an error about `import`. Then run `pulumi up` again"}
	}
	return nil
}

// rival is another resource of the stack whose deletion would take an object of the chart.
type rival struct {
	node *plan.Node
	// remembered says that the record is to name it, so that its leaving is noticed in a later update too.
	remembered bool
	// watched says that it must be declared. One that came after the chart may be waiting for the chart.
	watched bool
}

// checkRivals returns the resources that share a CRD with the chart, for the record.
func (r Request) checkRivals(ctx context.Context, checked *Checked) (sharers []string, err error) {
	rivals := r.rivals(checked)
	var watched []engine.URN
	for _, urn := range slices.Sorted(maps.Keys(rivals)) {
		if rivals[urn].watched {
			watched = append(watched, urn)
		}
	}
	problems := []error{r.checkHelmReleases(ctx, checked)}
	if len(watched) == 0 {
		return nil, problems[0]
	}
	declared := r.Ask.Declared(ctx, watched)
	for _, urn := range watched {
		if _, stays := declared[urn]; !stays {
			problems = append(problems, fmt.Errorf("%s is also the object of another resource, which the program has not declared, so Pulumi would delete it. "+
				"If it moves into this chart, drop that resource first: pulumi state delete %s. If that resource stays, make this chart depend on it",
				rivals[urn].node.ID, text.ShellQuote(string(urn))))
		} else if rivals[urn].remembered {
			sharers = append(sharers, string(urn))
		}
	}
	return sharers, errors.Join(problems...)
}

func (r Request) rivals(checked *Checked) map[engine.URN]rival {
	others := map[object.ID][]*engine.Entry{}
	for _, e := range r.Observed.Stack.Others {
		others[e.ID] = append(others[e.ID], e)
	}
	rivals := map[engine.URN]rival{}
	for _, node := range checked.Plan.Objects() {
		child := checked.Child(node)
		entries := slices.DeleteFunc(others[node.ID], func(e *engine.Entry) bool { return e.Retained || e.HandedOver || !r.inThisCluster(e, child.Live) })
		if node.Is(object.CRD) && child.Live.Owner() != r.Observed.Release && !child.Live.Kept() {
			entries = append(entries, r.helmReleases(child.Live.Owner())...)
		}
		for _, e := range entries {
			arriving := child.Old == nil && !r.Observed.Stack.HasCRD(node.ID)
			known := r.Observed.Record != nil && slices.Contains(r.Observed.Record.Sharers, string(e.URN))
			rivals[e.URN] = rival{node: node, remembered: node.Is(object.CRD), watched: arriving || known || rivals[e.URN].watched}
		}
	}
	return rivals
}

// inThisCluster tells an entry for the very object from one for a namesake in another cluster. An object that is
// gone has no UID to tell by, but a chart's part knows its cluster.
func (r Request) inThisCluster(e *engine.Entry, live object.Fields) bool {
	return live != nil && live.UID() == e.UID || r.Observed.Store != nil &&
		slices.ContainsFunc(r.Observed.Stack.Namers(e), func(p *state.Part) bool {
			return p.Owner != r.Observed.Release && p.State.Connection == r.Observed.Kube.Connection()
		})
}

func (r Request) helmReleases(owner object.Owner) []*engine.Entry {
	return slices.DeleteFunc(slices.Clone(r.Observed.Stack.HelmReleases), func(e *engine.Entry) bool { return e.Owner != owner || owner == object.Owner{} })
}

// checkHelmReleases finds the helm.v3.Release that the chart takes over from, wherever that keeps its record. Its
// deletion would uninstall the release, so the Release takes its place in the state.
func (r Request) checkHelmReleases(ctx context.Context, checked *Checked) error {
	takesOver := r.Observed.Helms != nil || r.Observed.Author() == lifecycle.Nobody &&
		slices.ContainsFunc(checked.Children, func(child Child) bool { return child.Live.Owner() == r.Observed.Release })
	// Without the cluster, a preview goes by the name.
	if !takesOver && (r.Observed.Store != nil || !r.In.Adopt) {
		return nil
	}
	candidates := r.helmReleases(r.Observed.Release)
	if i := slices.IndexFunc(candidates, func(e *engine.Entry) bool { return e.URN.Name() == r.Chart.Name }); i >= 0 {
		// The others are another cluster's, unless this one is.
		if _, declared := r.Ask.DeclaredYet(ctx, candidates[i].URN); !declared {
			candidates = candidates[i : i+1]
		}
	}
	for _, e := range candidates {
		// Under another name it may yet be declared, as a namesake in another cluster.
		provider, declared := r.Ask.DeclaredYet(ctx, e.URN)
		if !declared && r.Observed.Kube.Ref != "" && e.URN.Name() != r.Chart.Name {
			provider, declared = r.Ask.Declared(ctx, []engine.URN{e.URN})[e.URN]
		}
		switch {
		case declared && r.Observed.Kube.Ref != "" && provider != r.Observed.Kube.Ref:
		case declared:
			return fmt.Errorf("the program also declares release %s as the helm.v3.Release %q; remove that", r.Observed.Release, e.URN.Name())
		case checked.Predecessor != nil || r.Observed.Stack.Release != nil:
			return fmt.Errorf("release %s is still in this stack's state as a helm.v3.Release, whose deletion would uninstall it. "+
				"Drop that first: pulumi state delete %s", r.Observed.Release, text.ShellQuote(string(e.URN)))
		default:
			checked.Predecessor = e
		}
	}
	return nil
}
