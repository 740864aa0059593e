package uninstall

import (
	"context"
	"fmt"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// removeDeadWebhooks deletes, ahead of their turn, the chart's webhooks that refuse every deletion for want of a pod.
// Their turn comes after the objects that they guard, and so would never come.
func (u *uninstaller) removeDeadWebhooks(ctx context.Context) error {
	for _, e := range u.Inventory.Sorted() {
		if !e.Is(object.ValidatingWebhook, object.MutatingWebhook) || e.Retain || e.Adopted || e.Released {
			continue
		}
		isDead := func(webhook object.Fields) bool {
			return guardsDeletions(webhook) && u.hasNoPod(ctx, webhook.Map("clientConfig", "service"))
		}
		if !slices.ContainsFunc(e.Sent.Body.List("webhooks"), isDead) {
			continue
		}
		u.Log.Warn(fmt.Sprintf("%s is deleted first, since no pod serves it and it would refuse the other deletions", e.ID))
		if _, err := apply.New(u.Client).Delete(ctx, operation.Removal(e, nil, u.Release, u.Timeout)); err != nil {
			return err
		}
	}
	return nil
}

func guardsDeletions(webhook object.Fields) bool {
	return webhook.Str("failurePolicy") != "Ignore" && slices.ContainsFunc(webhook.List("rules"), func(rule object.Fields) bool {
		operations := rule.Strings("operations")
		return slices.Contains(operations, "DELETE") || slices.Contains(operations, "*")
	})
}

// hasNoPod reports whether a webhook's Service is the chart's, and is known to have no ready pod.
func (u *uninstaller) hasNoPod(ctx context.Context, service object.Fields) bool {
	id := object.Named(object.Service, service.Str("namespace"), service.Str("name"))
	if u.Inventory.Entries[id] == nil {
		return false
	}
	options := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + id.Name}
	list, err := u.Client.Typed.DiscoveryV1().EndpointSlices(id.Namespace).List(ctx, options)
	return err == nil && !slices.ContainsFunc(list.Items, func(slice discoveryv1.EndpointSlice) bool {
		return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return e.Conditions.Ready == nil || *e.Conditions.Ready })
	})
}
