package children

import (
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

const waitForPath = `metadata.annotations["` + object.WaitFor + `"]`

// adjustPreview gives a child the inputs of a preview. A saved plan binds the update to them, so they differ from the
// update's only by being unknown.
func (b *Base) adjustPreview(c *child, sent *object.Object, registration *engine.Child) {
	generated, misleads := c.op.Wanted.Generated, b.misleadsProvider(c, registration)
	registration.Unchecked = !b.Registrar.Kube.IsConfigured()
	if misleads || registration.Unchecked || generated.In(sent.Body) || object.HasUnknown(map[string]any(sent.Body)) {
		// The provider respells a body in the update, but leaves one with an unknown as it is.
		sent.Body = normalize.Canonical(sent.Body)
	}
	sent.Body = generated.Replace(sent.Body, b.Secrets.UnknownFor)
	sent.Body.Set(c.node.Body.Get("metadata", "name"), "metadata", "name")
	if misleads {
		// The provider does not try a write that holds an unknown.
		sent.Body.Annotate(object.Rewrite, object.Unknown)
	}
	if registration.Unchecked || object.HasUnknown(map[string]any(sent.Body)) {
		// Nor does it then turn stringData into data, as it will in the update.
		sent.Body = drift.Stored(sent.Body)
	}
	// At most two lines of a diff are about chartwave's annotations.
	switch {
	case c.old == nil:
	case c.op.Action == operation.Keep && c.isStale():
		// Only the state changes: a rollback has made these changes in the cluster already.
		// With nothing left to show, the engine would print the old object whole.
		fields := slices.DeleteFunc(slices.Sorted(maps.Keys(sent.Body)), func(field string) bool { return field == "metadata" })
		registration.HideDiffs = slices.Concat(fields, []string{"metadata.labels", waitForPath})
	case b.stateShowsSecret(c):
		// The content hash may be all that changes, and the old object, printed whole, would show the secret.
		registration.HideDiffs = []string{waitForPath}
	case !b.Checked.DryRun.Of(c.op).Annotated && (sent.Body.PodTemplate() != nil || c.changesContent()):
		registration.HideDiffs = []string{"metadata.annotations"}
	default:
		registration.HideDiffs = []string{waitForPath}
	}
}

// changesContent reports whether the chart changes an object that the state has as it was last written.
func (c *child) changesContent() bool {
	return c.op.Action == operation.Update && c.old.Hash != c.op.Wanted.Hash && !c.isStale()
}

// misleadsProvider reports whether the provider's own dry run, against the cluster as it is, could fail for something
// that the update clears away before the provider's turn.
func (b *Base) misleadsProvider(c *child, registration *engine.Child) bool {
	op := c.op
	if b.Checked.DryRun.Of(op).Deferred || c.madeInStep || op.Action == operation.Recreate || len(op.Displaces) > 0 {
		return true
	}
	// A field that keeps its value is no conflict. Without its own dry run, the provider would show a Job as replaced.
	mayConflict := c.old == nil || changesAValue(map[string]any(drift.Stored(c.old.Inputs())), map[string]any(op.Wanted.Body))
	takesFields := op.Change().Claim != nil || c.takesOver() && (c.hasOtherManager() && mayConflict || !b.facts.Decision.Quiet)
	return takesFields && (registration.Import != "" || c.old != nil)
}

// changesAValue reports whether a field that both have differs.
func changesAValue(before, after any) bool {
	old, wasMap := before.(map[string]any)
	wanted, isMap := after.(map[string]any)
	if !wasMap || !isMap {
		return before != nil && after != nil && !drift.Alike(before, after)
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(old)), func(key string) bool { return changesAValue(old[key], wanted[key]) })
}
