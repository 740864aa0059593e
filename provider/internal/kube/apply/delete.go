package apply

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Cause is why an object is up for deletion.
type Cause int

// The causes.
const (
	// Unwanted is an object that has left its chart, or whose chart is being uninstalled.
	Unwanted Cause = iota
	// Replaced is one that makes room for a successor of the same name.
	Replaced
	// Superseded is what a replaced workload has left without an owner: a Deployment's ReplicaSet, or a StatefulSet's pod.
	Superseded
	// HookPolicy is a hook whose delete policy applies, and HookLeftover one whose release is going.
	HookPolicy
	HookLeftover
	// OldRecord is a Secret of a release's record that is no longer needed.
	OldRecord
)

// Deletion is the wish to delete one object.
type Deletion struct {
	object.ID
	Cause Cause
	object.Ownership
	// AllowsDataLoss says that the user has asked for this, although the object may hold data.
	AllowsDataLoss bool
	// OverridesAnnotation says that a rule counts for more than the object's own annotation.
	OverridesAnnotation bool
	// SparesTakenOver says that the object stays if a controller manages it for another one.
	SparesTakenOver bool
	// Generation, unless it is 0, makes the deletion fail if the object's spec has changed since it had that.
	Generation int64
	// Propagation is "" for a deletion in the background.
	Propagation metav1.DeletionPropagation
	// Leaves, if it has a name, is a Secret that must outlast the object, even if that owns it.
	Leaves object.ID
	// Timeout limits the wait until the object is gone. With 0 there is no wait.
	Timeout time.Duration
}

// Delete reads the object afresh, and deletes it unless a filter spares it. It returns that filter's reason, or "".
func (a Applier) Delete(ctx context.Context, d Deletion) (spared Reason, err error) {
	var live object.Fields
	if d.Is(object.StatefulSet) {
		live, err = a.client.Get(ctx, d.ID, "")
	} else {
		live, err = a.client.GetMetadata(ctx, d.ID)
	}
	if live == nil {
		return "", err
	}
	if reason := d.Spares(live); reason != "" {
		return reason, nil
	}
	if d.Generation != 0 && live.Generation() != d.Generation && !live.Terminating() {
		return "", Error{fmt.Errorf("%s has changed since this update looked at it, so it is not replaced; run `pulumi up` again", d.ID)}
	}
	// A second request could change what the first does to the object's dependents.
	if !live.Terminating() {
		if d.Propagation, err = a.propagation(ctx, d, live.UID()); err == nil {
			err = a.delete(ctx, d, live.UID())
		}
	}
	if err != nil || d.Timeout == 0 || a.dryRun != nil {
		return "", err
	}
	return "", a.client.AwaitGone(ctx, d.ID, live.UID(), d.Timeout)
}

// propagation orphans an object's dependents if the Secret that it leaves is one of them. A Certificate's requests go first,
// since they would keep a later namesake from making its own.
func (a Applier) propagation(ctx context.Context, d Deletion, uid string) (metav1.DeletionPropagation, error) {
	if d.Leaves.Name == "" {
		return d.Propagation, nil
	}
	secret, err := a.client.GetMetadata(ctx, d.Leaves)
	if !secret.IsOwnedBy(uid) {
		return d.Propagation, err
	}
	if d.Is(object.Certificate) {
		var requests map[string]object.Fields
		requests, err = a.client.List(ctx, object.CertificateRequest.WithVersion("v1"), d.Namespace)
		for _, request := range requests {
			if request.IsOwnedBy(uid) {
				err = cmp.Or(err, a.delete(ctx, Deletion{ID: request.ID()}, request.UID()))
			}
		}
	}
	return metav1.DeletePropagationOrphan, err
}

// delete deletes the very object that passed the filters, and no successor.
func (a Applier) delete(ctx context.Context, d Deletion, uid string) error {
	resource, err := a.client.Resource(d.GroupKind().WithVersion(""), d.Namespace)
	if err == nil {
		err = resource.Delete(ctx, d.Name, metav1.DeleteOptions{
			PropagationPolicy: new(cmp.Or(d.Propagation, metav1.DeletePropagationBackground)),
			Preconditions:     metav1.NewUIDPreconditions(uid), DryRun: a.dryRun,
		})
	}
	if err == nil || apierrors.IsConflict(err) || cluster.Absent(err) {
		return nil
	}
	return Error{fmt.Errorf("delete %s: %w", d.ID, err)}
}
