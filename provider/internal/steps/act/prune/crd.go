package prune

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// leaveCRD takes the release's mark off a CRD. For a Delete it returns the deletion, or else why the CRD stays.
// The mark goes first, so that of two releases that leave at once, the later sees that it is the last.
func (p Pruner) leaveCRD(ctx context.Context, op *operation.Operation) (deletion *apply.Deletion, reason apply.Reason, err error) {
	e := op.Entry
	live, err := p.Client.GetMetadata(ctx, op.ID)
	if live == nil {
		return op.Deletion, "", err
	}
	if slices.Contains(crd.Shippers(live), e.Release) {
		unmark := func(live object.Fields) (object.Fields, error) {
			return crd.Unmark(live, e.Release, len(p.otherShippers(ctx, live, e.Release)) > 0), nil
		}
		live, err = apply.New(p.Client).Patch(ctx, apply.Patch{ID: op.ID, Make: unmark})
		if live == nil {
			return op.Deletion, "", err
		}
	}
	if op.Action != operation.Delete {
		return nil, "", nil
	}
	if others := p.otherShippers(ctx, live, e.Release); len(others) > 0 {
		return nil, apply.Reason(fmt.Sprintf("release %s ships it too", others[0])), nil
	}
	if other, err := observe.OtherRelease(ctx, p.Client, live, p.Release); err != nil {
		return nil, "", err
	} else if other != (object.Owner{}) {
		return nil, apply.Reason(fmt.Sprintf("it belongs to release %s now", other)), nil
	}
	if reason := p.heldAsResource(ctx, e, live); reason != "" {
		return nil, reason, nil
	}
	deletion = new(operation.Removal(e, live, p.Release, p.Timeout))
	deletion.AllowsDataLoss = op.Deletion.AllowsDataLoss
	return deletion, "", nil
}

// otherShippers lists the releases that still ship a CRD. One that was uninstalled has left its mark, so its record tells.
func (p Pruner) otherShippers(ctx context.Context, live object.Fields, formerName object.Owner) []object.Owner {
	return slices.DeleteFunc(crd.Shippers(live), func(release object.Owner) bool {
		if release == p.Release || release == formerName {
			return true
		}
		rec, err := record.NewStore(p.Client, release).Record(ctx)
		return rec == nil && err == nil
	})
}

// heldAsResource gives a reason to keep a shared CRD that another release has as a resource of its own. That leaves no mark with its
// name, so the records must tell.
func (p Pruner) heldAsResource(ctx context.Context, e *inventory.Entry, live object.Fields) apply.Reason {
	if !e.Shared || live.Annotation(object.ContentHash) == "" {
		return ""
	}
	releases, err := record.Releases(ctx, p.Client, "")
	for _, release := range releases {
		rec, unread := record.NewStore(p.Client, release).Record(ctx)
		if release != p.Release && rec != nil && slices.Contains(rec.CRDChildren, e.Name) {
			return apply.Reason(fmt.Sprintf("release %s ships it too", release))
		}
		err = cmp.Or(err, unread)
	}
	if err != nil {
		return apply.Reason(fmt.Sprintf("another release may ship it too: %v", err))
	}
	return ""
}
