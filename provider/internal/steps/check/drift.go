package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
)

// refuseDrift gives the error of `drift: "fail"`, or nil.
func (r Facts) refuseDrift(ops operation.List) error {
	if r.In.Drift != inputs.DriftFail || r.Decision.Guesses() {
		return nil
	}
	var found []string
	if r.Decision.State == decide.Missing {
		found = append(found, r.Decision.Reason)
	}
	// Without `adopt`, such a release has been refused already.
	o := r.Observed
	if r.Decision.State == decide.Unmanaged && o.Record != nil && !r.Decision.Quiet && !o.HelmRolledBackTo(r.In.RollbackTo) {
		found = append(found, fmt.Sprintf("Helm has written revision %d since the last update", o.History.Latest().Number))
	}
	if r.Live.Unlisted != nil {
		found = append(found, fmt.Sprintf("a missing or edited object may go unnoticed: %v", r.Live.Unlisted))
	}
	for _, op := range ops.Wanted {
		found = append(found, r.driftOf(op)...)
	}
	if found == nil {
		return nil
	}
	return fmt.Errorf("drift is \"fail\", so nothing is changed:\n  %s\n"+
		"To keep a change, put it into the program, or name its field in a rule's ignoreChanges. To undo an edit or bring an object back, run one update "+
		"with `drift: \"repair\"`; take an addition out by hand. To go on as things are, set `drift: \"warn\"`", strings.Join(found, "\n  "))
}

// driftOf leaves out a Job that has expired, and what an update that did not finish has done itself: it may have deleted an object to make room, or
// lent one to a hook.
func (r Facts) driftOf(op *operation.Operation) (found []string) {
	expires := op.Is(object.Job) && op.Entry.Body().Get("spec", "ttlSecondsAfterFinished") != nil
	// The operation's own entry no longer tells of a write that was about to be made.
	rec, stored := r.Observed.Record, r.Observed.Inventory.Entries[op.ID]
	isHook := slices.ContainsFunc(r.Loaded.Hooks, func(hook *hooks.Hook) bool { return hook.ID == op.ID })
	isHalfWay := rec != nil && (!rec.Closed && (isHook || op.Displaces != nil) || rec.Rollback != nil) || stored != nil && stored.Pending != nil
	if op.Missing && !expires && !isHalfWay {
		found = append(found, fmt.Sprintf("%s is missing", op.ID))
	}
	edits := slices.DeleteFunc(slices.Clone(op.Edits), func(edit drift.Edit) bool { return edit.IsWanted(op.Wanted.Body, op.Entry.Body()) })
	if len(edits) > 0 && op.Live.Annotation(object.Lent) == "" {
		found = append(found, fmt.Sprintf("%s was edited: %s", op.ID, drift.Describe(edits)))
	}
	if len(op.Added) > 0 {
		found = append(found, fmt.Sprintf("%s has additions: %s", op.ID, drift.Describe(op.Added)))
	}
	return found
}
