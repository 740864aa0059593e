package observe

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
)

// declaring is how long a program is given to declare a resource that it had last time.
const declaring = 15 * time.Second

// Inquiry answers the questions that few runs have, and that cost too much to ask of every run.
type Inquiry struct {
	Observed *Observed
	Chart    *engine.Component
}

// Whole reads all of a volume or a CRD.
func (q Inquiry) Whole(ctx context.Context, id object.ID) (object.Fields, error) {
	return q.Observed.Client.Get(ctx, id, "v1")
}

// Mounter names a pod that mounts a claim, or returns "".
func (q Inquiry) Mounter(ctx context.Context, claim object.ID) (string, error) {
	pods, err := q.Observed.Client.Typed.CoreV1().Pods(claim.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", fmt.Errorf("find the pods that mount %s: %w", claim, err)
	}
	for _, pod := range pods.Items {
		if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
		}) {
			return pod.Name, nil
		}
	}
	return "", nil
}

// Declared gives the provider of each of the resources that the program still declares. It waits a while for the rest.
func (q Inquiry) Declared(ctx context.Context, urns []engine.URN) map[engine.URN]string {
	providers := map[engine.URN]string{}
	_ = cluster.Poll(ctx, declaring, func() (bool, error) {
		for _, urn := range urns {
			if provider, declared := q.Chart.Declared(ctx, urn); declared {
				providers[urn] = provider
			}
		}
		return len(providers) == len(urns), nil
	})
	return providers
}

// DeclaredYet is Declared for one resource, without the wait.
func (q Inquiry) DeclaredYet(ctx context.Context, urn engine.URN) (provider string, declared bool) {
	return q.Chart.Declared(ctx, urn)
}
