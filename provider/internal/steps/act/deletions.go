package act

import (
	"context"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// This file stores what a replacement would lose in a kill, such as a number of pods that was set by hand. It does so just before the deletion.
// An attempt that ends sooner must leave no word of one: somebody may change or delete the object before the next.

// noteDeletions comes before an operation's write.
func (x *executor) noteDeletions(ctx context.Context, op *operation.Operation) error {
	if !x.isOpen() || !x.Checked.Operations.LosesFacts(op) {
		return nil
	}
	x.noting.Lock()
	defer x.noting.Unlock()
	x.at(op.Wanted.Node).deleting.Store(true)
	return x.attempt.save(ctx, x.withDeletions(nil), func(*record.Record) {})
}

// forgetUnmadeDeletions follows a write that failed or was left out. The note stays unless all that was to be deleted is seen to be there.
func (x *executor) forgetUnmadeDeletions(ctx context.Context, op *operation.Operation) {
	r := x.at(op.Wanted.Node)
	if !r.deleting.Load() || ctx.Err() != nil {
		return // the engine may still be running the step
	}
	r.deleting.Store(slices.ContainsFunc(op.Change().DeleteFirst, func(deletion apply.Deletion) bool {
		live, err := x.Cluster.Client.GetMetadata(ctx, deletion.ID)
		return err != nil || live == nil || live.Terminating()
	}))
}

// withDeletions is the inventory after the given outcomes, and after the deletions that may have been made.
func (x *executor) withDeletions(outcomes map[object.ID]operation.Outcome) inventory.Inventory {
	ops := x.Checked.Operations
	inv := ops.Inventory(outcomes)
	for _, op := range ops.Wanted {
		if _, isDone := outcomes[op.ID]; x.at(op.Wanted.Node).deleting.Load() {
			ops.NoteDeletions(inv, op, isDone)
		}
	}
	return inv
}
