package record

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/packing"
)

// This file stores the release's generated values. Their Secret has a fixed name, so that a later install finds it with no record.

// GeneratedName names the Secret that has the generated values.
func (s *Store) GeneratedName() string { return s.recordName() + ".generated" }

// Generated reads the generated values. It gives an empty memory if there are none.
func (s *Store) Generated(ctx context.Context) (memory generated.Memory, err error) {
	secret, err := s.secrets.Get(ctx, s.GeneratedName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return memory, nil
	} else if err != nil {
		return memory, fmt.Errorf("read the generated values of release %s: %w", s.owner, err)
	}
	if err := packing.Unpack(secret.Data["generated"], &memory); err != nil {
		return memory, fmt.Errorf("Secret %s/%s is damaged (%w); delete it, and the next upgrade reads the generated values from the chart's Secrets",
			s.owner.Namespace, secret.Name, err)
	}
	return memory, nil
}

// SaveGenerated writes the generated values, unless there are none.
func (s *Store) SaveGenerated(ctx context.Context, memory generated.Memory) error {
	if memory.IsEmpty() {
		return nil
	}
	packed, err := packing.Pack(memory)
	if err != nil {
		return err
	}
	// A write whose answer was lost is sent again, and then conflicts with itself.
	err = retry.OnError(retry.DefaultBackoff, isConflict, func() error {
		secret := s.secret(s.GeneratedName(), "chartwave/generated", map[string][]byte{"generated": packed})
		old, err := s.secrets.Get(ctx, secret.Name, metav1.GetOptions{})
		if err == nil {
			secret.ResourceVersion = old.ResourceVersion
		} else if !apierrors.IsNotFound(err) {
			return err
		}
		return s.applier.SaveSecret(ctx, secret)
	})
	if err != nil {
		return fmt.Errorf("write the generated values of release %s: %w", s.owner, err)
	}
	return nil
}

// DropGenerated deletes the generated values.
func (s *Store) DropGenerated(ctx context.Context) error { return s.delete(ctx, s.GeneratedName()) }
