package uninstall

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// A volume is of no use without its password. So a release's generated values outlast it while a claim does.

// hasClaims reports whether a namespace of the release's has a claim, or may have. Nothing says whose a claim is.
func (u *uninstaller) hasClaims(ctx context.Context) (found bool) {
	namespaces := []string{u.Release.Namespace}
	for id := range u.Inventory.Entries {
		if id.Namespace != "" && !slices.Contains(namespaces, id.Namespace) {
			namespaces = append(namespaces, id.Namespace)
		}
	}
	for _, namespace := range namespaces {
		err := u.Client.ListMetadata(ctx, object.PVC, namespace, "", func(claim *metav1.PartialObjectMetadata) {
			found = found || claim.DeletionTimestamp == nil
		})
		found = found || err != nil
	}
	return found
}

// noteLiveValues stores what the Secrets hold before they are deleted, which may have been changed by hand.
func (u *uninstaller) noteLiveValues(ctx context.Context) error {
	memory, err := u.store.Generated(ctx)
	if err != nil {
		return err
	}
	secrets := memory.Secrets()
	for id, e := range u.Inventory.Entries {
		if e.HasPassword && !slices.Contains(secrets, id) {
			secrets = append(secrets, id)
		}
	}
	if len(secrets) == 0 || !u.hasClaims(ctx) {
		return nil
	}
	for _, id := range secrets {
		live, err := u.Client.Get(ctx, id, "v1")
		if err != nil {
			return err
		}
		memory = memory.WithTexts(id, live.SecretData())
	}
	return u.store.SaveGenerated(ctx, memory)
}

func (u *uninstaller) dropGenerated(ctx context.Context) error {
	if memory, err := u.store.Generated(ctx); err != nil || memory.IsEmpty() {
		return err
	}
	if !u.hasClaims(ctx) {
		return u.store.DropGenerated(ctx)
	}
	u.Log.Info(fmt.Sprintf("Secret %s/%s stays, since a claim does: it has the chart's generated values, for the next install",
		u.Release.Namespace, u.store.GeneratedName()))
	return nil
}
