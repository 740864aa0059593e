package apply

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// This file writes the Secrets that hold a release's record.

// SaveSecret creates a Secret, or updates one that was read from the cluster.
func (a Applier) SaveSecret(ctx context.Context, secret *corev1.Secret) (err error) {
	if secrets := a.Secrets(secret.Namespace); secret.ResourceVersion == "" {
		_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	} else {
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	return err
}

// Secrets is what Helm's storage driver reads and writes its revisions with.
func (a Applier) Secrets(namespace string) typedcorev1.SecretInterface {
	return a.client.Typed.CoreV1().Secrets(namespace)
}
