package act

import (
	"context"
	"fmt"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// This file deletes what a wait has found to stand in the way of a workload.

// freeQuota prunes early the workloads that take up a quota which a new one needs.
func (x *executor) freeQuota(ctx context.Context, op *operation.Operation) error {
	for _, old := range x.Checked.Operations.Leaving {
		if old.Action != operation.Delete || old.DataLoss || !old.IsWorkload() || old.Namespace != op.Namespace || !x.mayPrune {
			continue
		}
		if err := x.beforeWrite(ctx); err != nil {
			return err
		}
		x.Log.Warn(fmt.Sprintf("%s is pruned early, since the quota has no room for %s beside it", old.ID, op.ID))
		if _, err := apply.New(x.Cluster.Client).Delete(ctx, old.Early()); err != nil {
			return err
		}
	}
	return nil
}

// deleteBlocker deletes a pod of an earlier, bad template, on which a StatefulSet's controller would wait for ever.
func (x *executor) deleteBlocker(ctx context.Context, op *operation.Operation, pod object.Fields) {
	if x.beforeWrite(ctx) != nil {
		return // the next write tells of it
	}
	deletion := apply.Deletion{ID: pod.ID(), Cause: apply.Replaced, Ownership: object.Ownership{UID: pod.UID()}}
	if _, err := apply.New(x.Cluster.Client).Delete(ctx, deletion); err != nil {
		x.Log.Warn(fmt.Sprintf("%s cannot roll until you delete %s, which never became ready with an earlier template: %v", op.ID, pod.ID(), err))
		return
	}
	x.Log.Warn(fmt.Sprintf("deleted %s, which never became ready with an earlier template, so that %s can roll", pod.ID(), op.ID))
}
