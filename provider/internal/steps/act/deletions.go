package act

import (
	"context"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/backend"
)

// This file stores what a replacement would lose in a kill, such as a number of pods that was set by hand. The inventory has that only from
// just before the deletion until the successor is made. At any other time, somebody may change or delete the object, and it would be out of date.

// writeNotingDeletions is an operation's write.
func (x *executor) writeNotingDeletions(ctx context.Context, op *operation.Operation) (written backend.Written, err error) {
	node, r := op.Wanted.Node, x.at(op.Wanted.Node)
	if !x.isOpen() || !x.Checked.Operations.NeedsNote(op) {
		return x.write(ctx, node, op)
	}
	r.deleting.Store(true)
	if err := x.saveDeletions(ctx); err != nil {
		r.deleting.Store(false)
		return written, err
	}
	if written, err = x.write(ctx, node, op); err != nil || written.LeftOut {
		r.deleting.Store(x.mayHaveDeleted(ctx, op))
		return written, err
	}
	r.replaced.Store(true)
	if err := x.saveDeletions(ctx); err != nil && ctx.Err() == nil {
		// The object is written, and the attempt's end stores the inventory again.
		x.Log.Warn(err.Error())
	}
	return written, nil
}

func (x *executor) saveDeletions(ctx context.Context) error {
	x.noting.Lock()
	defer x.noting.Unlock()
	return x.attempt.save(ctx, x.withDeletions(nil), func(*record.Record) {})
}

// mayHaveDeleted follows a write that failed or was left out. After a cancellation nothing can be read, and the engine may still be running the step.
func (x *executor) mayHaveDeleted(ctx context.Context, op *operation.Operation) bool {
	return slices.ContainsFunc(op.Change().DeleteFirst, func(deletion apply.Deletion) bool {
		live, err := x.Cluster.Client.GetMetadata(ctx, deletion.ID)
		return err != nil || live == nil || live.UID() != deletion.UID || live.Terminating()
	})
}

// withDeletions is the inventory after the given outcomes, and after the deletions that may have been made.
func (x *executor) withDeletions(outcomes map[object.ID]operation.Outcome) inventory.Inventory {
	ops := x.Checked.Operations
	inv := ops.Inventory(outcomes)
	for _, op := range ops.Wanted {
		if r := x.at(op.Wanted.Node); r.deleting.Load() {
			ops.NoteDeletions(inv, op, r.replaced.Load())
		}
	}
	return inv
}
