package deploy

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/uninstall"
)

// This file holds the steps of the Release and the Uninstall in an update.

// WriteRelease opens the attempt, if the run makes one.
func (u *update) WriteRelease(ctx context.Context, step part.Step) error {
	if err := u.admit(step); err != nil {
		return err
	}
	if u.Decision.Action == lifecycle.RollBack {
		u.owed.Store(&step)
	}
	if !u.Decision.Opens() || u.Decision.Action == lifecycle.RollBack {
		return u.attempt.keepToken(ctx, step)
	}
	ours := u.Observed.Release
	if u.Observed.Record == nil && u.In.CreateNamespace {
		if err := createNamespace(ctx, u.Observed.Client, ours.Namespace); err != nil {
			return err
		}
	}
	err := u.attempt.open(ctx, step)
	if apierrors.IsNotFound(err) && !u.attempt.isOpen() {
		return fmt.Errorf("namespace %q does not exist; create it, or set `createNamespace: true`", ours.Namespace)
	}
	if err != nil || step.Old == nil || step.Old.Release() == ours {
		return err
	}
	abandoned := part.Step{State: *step.Old, Log: step.Log}
	abandoned.Connection, abandoned.Hooks.Disabled = step.Connection, true
	return uninstall.Finish(ctx, abandoned, u.Wants)
}

func (u *update) WriteUninstall(ctx context.Context, step part.Step) error {
	_, err := u.Observed.Store.Edit(ctx, false, func(rec *record.Record) { rec.UninstallToken = step.Token })
	return err
}

// createNamespace is Helm's --create-namespace. The namespace is no child and is never deleted: it may come to
// hold volumes, and other releases.
func createNamespace(ctx context.Context, client *cluster.Client, name string) error {
	_, err := client.Typed.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if apierrors.IsForbidden(err) {
		// A user who may not create namespaces may still have been given this one.
		if _, denied := client.Typed.CoreV1().Secrets(name).List(ctx, metav1.ListOptions{Limit: 1}); denied == nil {
			return nil
		}
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("create namespace %q: %w", name, err)
	}
	// A Pod is refused until a controller has made the default ServiceAccount. A cluster without one goes on.
	_ = cluster.Poll(ctx, 3*time.Second, func() (bool, error) {
		live, err := client.GetMetadata(ctx, object.Named(object.ServiceAccount, name, "default"))
		return live != nil, err
	})
	return nil
}
