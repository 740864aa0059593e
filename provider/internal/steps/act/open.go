package act

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/uninstall"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
)

// This file opens an update: the steps of the Release and the Uninstall.

// Opening is the Release after its step, which can be taken only once in a run.
type Opening struct {
	urn  engine.URN
	step part.Step
}

// Again is what Deploy returns once it has finished an earlier update's rollback. All that was observed is out of date
// then, and no child has been registered: the steps are to be taken again, with this Opening.
type Again struct{ Opening *Opening }

func (Again) Error() string { return "the rollback is finished" }

// start registers what precedes the rollout. A pending rollback comes first, if the Release's step shows that this is a
// real update.
func (u *update) start(ctx context.Context) error {
	if u.Decision.Action == decide.RollBack {
		if err := u.registerRelease(ctx, ""); err != nil {
			return err
		}
	}
	if step := u.pendingRollback.Load(); step != nil {
		return u.finishRollback(ctx, &Opening{u.release, *step})
	}
	if err := u.registerReview(ctx); err != nil {
		return err
	}
	if u.Opening != nil {
		u.release = u.Opening.urn
		if err := u.WriteRelease(ctx, u.Opening.step); err != nil {
			return err
		}
	}
	return u.registerOpening(ctx, u.executor)
}

func (u *update) finishRollback(ctx context.Context, opening *Opening) error {
	outcome, _, err := u.rollBack(ctx, u.Live.Inventory)
	if err != nil {
		return err
	}
	// To try the same again at once could end in the same way, and the release would never be left rolled back.
	if failed := u.Observed.Record.Rollback; failed.Fingerprint == u.Loaded.Wanted.Fingerprint {
		return fmt.Errorf("the last upgrade failed: %s\n%s. Run `pulumi up` to try the upgrade again", failed.Cause, outcome)
	}
	u.Log.Info(outcome)
	return Again{opening}
}

// WriteRelease opens the attempt, if the run makes one.
func (u *update) WriteRelease(ctx context.Context, step part.Step) error {
	if err := u.admit(step); err != nil {
		return err
	}
	if u.Decision.Action == decide.RollBack {
		u.pendingRollback.Store(&step)
	}
	if !u.Decision.Opens() || u.Decision.Action == decide.RollBack {
		return u.edit(ctx, func(rec *record.Record) { u.setToken(rec, step) })
	}
	ours := u.Observed.Release
	if u.Observed.Record == nil && u.In.CreateNamespace {
		if err := createNamespace(ctx, u.Cluster.Client, ours.Namespace); err != nil {
			return err
		}
	}
	err := u.open(ctx, step)
	if apierrors.IsNotFound(err) && !u.isOpen() {
		return fmt.Errorf("namespace %q does not exist; create it, or set `createNamespace: true`", ours.Namespace)
	}
	if err != nil || step.Old == nil || step.Old.Release() == ours {
		return err
	}
	// The release has a new name, whose inventory has the old one's objects by now.
	renamed := part.Step{State: *step.Old, Log: step.Log}
	renamed.Connection = step.Connection
	return uninstall.DropRecord(ctx, renamed, ours)
}

func (u *update) WriteUninstall(ctx context.Context, step part.Step) error {
	return u.edit(ctx, func(rec *record.Record) { rec.UninstallToken, rec.RetainedChildren = step.Token, step.Retained })
}

// createNamespace is Helm's --create-namespace. The namespace is in no inventory and is never deleted: it may come to
// hold volumes, and other releases.
func createNamespace(ctx context.Context, client *cluster.Client, name string) error {
	_, err := apply.New(client).Create(ctx, object.NewNamespace(name).Body, "")
	if apierrors.IsForbidden(err) {
		// A user who may not create namespaces may still have been given this one.
		if _, denied := client.Typed.CoreV1().Secrets(name).List(ctx, metav1.ListOptions{Limit: 1}); denied == nil {
			return nil
		}
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	} else if err != nil {
		return err
	}
	// A Pod is refused until a controller has made the default ServiceAccount. A cluster without one goes on.
	_ = cluster.Poll(ctx, 3*time.Second, func() (bool, error) {
		live, err := client.GetMetadata(ctx, object.Named(object.ServiceAccount, name, "default"))
		return live != nil, err
	})
	return nil
}
