package children

import (
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// adjustPreview makes up for what an update does to the object before the provider's turn, since in a preview the
// provider tries its write against the cluster as it is.
func (b *Backend) adjustPreview(c *child, sent *object.Object, registration *engine.Child) {
	if c.unchanged {
		return
	}
	op, trial := c.op, b.checked.DryRun.Of(c.op)
	claim := op.Change().Claim
	untriable := trial.Deferred || b.isRestoredFirst(c) || op.Action == operation.Recreate || len(op.Displaces) > 0 ||
		claim != nil && len(claim.Leftovers) > 0
	switch {
	case untriable:
		// The provider does not try a write that holds an unknown. Nor does it then turn stringData into data.
		sent.Body = drift.Stored(sent.Body)
		sent.Body.Annotate(object.Rewrite, object.Unknown)
	case c.takesOver() && c.hasOtherManager() && claim == nil:
		delete(sent.Body.Map("metadata", "annotations"), object.FieldManager)
	case (registration.Import != "" || c.old != nil) && (claim != nil || c.takesOver() && !b.request.Decision.Quiet):
		sent.Body.Annotate("pulumi.com/patchForce", "true")
	}
	// At most two lines of a diff are about chartwave's annotations.
	switch {
	case c.old == nil:
	case sent.Body.PodTemplate() != nil && !trial.Annotated:
		registration.HideDiffs = []string{"metadata.annotations"}
	default:
		registration.HideDiffs = []string{`metadata.annotations["` + object.WaitFor + `"]`}
	}
}
