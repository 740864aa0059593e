// Package prune carries out the operations of the objects that have left a chart: at the end of an update, in a
// rollback, and in a destroy.
package prune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// width is how many deletions are under way at once.
const width = 64

// Pruner prunes for one release.
type Pruner struct {
	Client  *cluster.Client
	Release object.Owner
	// Inventory tells what stays in a Namespace. Run brings it up to date.
	Inventory inventory.Inventory
	Timeout   time.Duration
	Log       engine.Log
}

// Run carries out those of the operations that prune. Each object goes once all that may need it is gone.
func (p Pruner) Run(ctx context.Context, ops []*operation.Operation) error {
	levels := map[int][]*operation.Operation{}
	for _, op := range ops {
		if op.Prunes() {
			levels[level(op)] = append(levels[level(op)], op)
		}
	}
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(levels))) {
		if err := p.runLevel(ctx, levels[depth]); err != nil {
			return err
		}
	}
	return nil
}

// level puts data last, whatever the order was when it was written.
func level(op *operation.Operation) int {
	switch {
	case op.Is(object.Namespace):
		return -2
	case op.HoldsData():
		return -1
	}
	return op.Entry.Depth
}

func (p Pruner) runLevel(ctx context.Context, ops []*operation.Operation) error {
	deleted, isSelected, problems := make([]bool, len(ops)), make([]bool, len(ops)), make([]error, len(ops))
	var tasks safely.Group
	tasks.SetLimit(width)
	for i, op := range ops {
		tasks.Go(func() error {
			if isSelected[i], problems[i] = p.isStillSelected(ctx, op); !isSelected[i] && problems[i] == nil {
				deleted[i], problems[i] = p.carryOut(ctx, op)
			}
			return nil
		})
	}
	if err := tasks.Wait(); err != nil {
		return err
	}
	for i, op := range ops {
		switch {
		case problems[i] != nil, isSelected[i]:
		case deleted[i]:
			delete(p.Inventory.Entries, op.ID)
		default:
			p.Inventory.Release(op.ID)
		}
	}
	return errors.Join(problems...)
}

func (p Pruner) carryOut(ctx context.Context, op *operation.Operation) (deleted bool, err error) {
	deletion, reason := op.Deletion, apply.Reason("")
	switch {
	case op.Is(object.CRD):
		deletion, reason, err = p.leaveCRD(ctx, op)
	case op.Action == operation.Release:
		err = p.giveBack(ctx, op.Entry)
	case op.Is(object.Namespace):
		reason, err = p.namespaceInUse(ctx, op.Name)
	}
	if err != nil || op.Action == operation.Release {
		return false, err
	}
	if reason == "" {
		reason, err = apply.New(p.Client).Delete(ctx, *deletion)
	}
	if op.Entry.Orphaning && reason == "" && err == nil {
		err = p.deleteOrphans(ctx, *deletion)
	}
	if op.IsPredecessor() {
		return true, err // if it stays, it is a Deployment's business again
	}
	if reason != "" {
		p.Log.Info(fmt.Sprintf("%s stays, since %s", op.ID, reason))
	}
	return reason == "", err
}
