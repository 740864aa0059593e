package children

import (
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This file deals with a Kubernetes provider that has a new address, or is a new resource.

// relocates reports whether the engine will make every child in a new cluster, and then delete it from the old.
// With a clusterIdentifier that stays, it keeps the provider, and so takes the new cluster for the old.
func (b *Base) relocates() bool {
	return b.facts.Live.Move == observe.Relocated && b.providerReplaced()
}

// providerReplaced reports whether Pulumi is sure to replace the provider for the move.
func (b *Base) providerReplaced() bool {
	return b.Registrar.Kube.Connection().Identifier == "" || b.Stack.Release.State.Connection.Identifier != ""
}

// providerShifts reports whether the children may be getting a provider for which the engine replaces them all.
func (b *Base) providerShifts() bool {
	last := b.Stack.Uninstall
	return b.facts.Observed.NewProvider || b.facts.Live.Move != observe.Stayed ||
		last != nil && last.State.Connection.Differs(b.Registrar.Kube.Connection())
}

// checkAddress refuses a new address for which the engine would delete what must stay.
func (b *Base) checkAddress() error {
	release, ids := b.facts.Observed.Release, object.SortedIDs(b.Stack.Objects)
	// The Prune part came with the rule that data is always retained.
	isUnretainedData := func(id object.ID) bool {
		e := b.Stack.Objects[id]
		return !e.Retained && (id.HoldsData() || e.Inputs().DeletesClaims())
	}
	if b.relocates() && b.Stack.Prune == nil && slices.ContainsFunc(ids, isUnretainedData) {
		return fmt.Errorf("the Kubernetes provider now reaches another cluster, and Pulumi would delete the data of release %s from the old one. "+
			"Run `pulumi up` once with the old address first", release)
	}
	anyLives := slices.ContainsFunc(ids, func(id object.ID) bool { return b.facts.Live.Get(id) != nil })
	if b.facts.Live.Move != observe.Readdressed || !b.providerReplaced() || !anyLives {
		return nil
	}
	if was := b.Stack.Release.State.Connection.Identifier; was != "" && b.Registrar.Kube.Connection().Identifier != "" {
		return fmt.Errorf("the Kubernetes provider has another clusterIdentifier but reaches the same cluster, so Pulumi would "+
			"replace, and thus delete, every object of release %s. Set it back to %q", release, was)
	}
	return fmt.Errorf("the Kubernetes provider has another address or CA but reaches the same cluster, so Pulumi would replace, and thus "+
		"delete, every object of release %s. Set `clusterIdentifier` on the provider, to any text that you will not change; "+
		"if you can, do that in an update before the one that changes the kubeconfig", release)
}

func (b *Base) moveWarnings() []string {
	observed, move, hasChildren := b.facts.Observed, b.facts.Live.Move, len(b.Stack.Objects) > 0
	release := observed.Release
	uninstall := fmt.Sprintf("`helm uninstall %s -n %s`", release.Name, release.Namespace)
	switch {
	case move == observe.Relocated && !hasChildren:
		return []string{fmt.Sprintf("the Kubernetes provider now reaches another cluster. Release %s stays in the old one until you run %s there",
			release, uninstall)}
	case b.relocates():
		return []string{fmt.Sprintf("the Kubernetes provider now reaches another cluster. Pulumi deletes the objects of release %s from the old one, "+
			"and no delete hook runs; its record and its data stay there until you run %s", release, uninstall)}
	case b.facts.Decision.State == decide.Missing && observed.Record == nil:
		return []string{fmt.Sprintf("if the Kubernetes provider now reaches another cluster, release %s stays in the old one until you run %s there",
			release, uninstall)}
	case (observed.NewProvider || move == observe.Readdressed) && hasChildren:
		return []string{"the Kubernetes provider has changed, and the cluster has not. Should Pulumi want to replace the objects for that, which " +
			"would delete them, it stops instead, with an error about `import`. Then run `pulumi up` again"}
	}
	return nil
}
