package record

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/packing"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// This file stores what is too large for the record itself: renders, archives, snapshots and inventories. Each is named
// by its content, is split over as many Secrets as it needs, and has no effect until the record names it.

// partSize leaves room below the 1 MiB that a Secret holds.
const partSize = 900 << 10

// Ref names a value that is stored in parts.
type Ref struct {
	Name  string `json:"name"`
	Parts int    `json:"parts"`
}

func (s *Store) partName(name string, part int) string {
	return fmt.Sprintf("%s.render-%s-%d", s.recordName(), name, part)
}

func (s *Store) write(ctx context.Context, packed []byte, salt string) (Ref, error) {
	sum := sha256.Sum256(append([]byte(salt), packed...))
	ref := Ref{Name: fmt.Sprintf("%x", sum[:5])}
	for part := range slices.Chunk(packed, partSize) {
		secret := s.secret(s.partName(ref.Name, ref.Parts), "chartwave/render", map[string][]byte{"render": part})
		if err := s.applier.SaveSecret(ctx, secret); err != nil && !apierrors.IsAlreadyExists(err) {
			return Ref{}, fmt.Errorf("write the record of release %s: %w", s.owner, err)
		}
		ref.Parts++
	}
	return ref, nil
}

func save[T any](ctx context.Context, s *Store, value T, salt string) (Ref, error) {
	packed, err := packing.Pack(value)
	if err != nil {
		return Ref{}, err
	}
	return s.write(ctx, packed, salt)
}

// read returns nil if a part has been deleted.
func (s *Store) read(ctx context.Context, ref Ref) ([]byte, error) {
	var packed []byte
	for part := range ref.Parts {
		secret, err := s.secrets.Get(ctx, s.partName(ref.Name, part), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil, nil
		} else if err != nil {
			return nil, fmt.Errorf("read the record of release %s: %w", s.owner, err)
		}
		packed = append(packed, secret.Data["render"]...)
	}
	return packed, nil
}

func load[T any](ctx context.Context, s *Store, ref Ref) (*T, error) {
	packed, err := s.read(ctx, ref)
	if packed == nil {
		return nil, err
	}
	value := new(T)
	if err := packing.Unpack(packed, value); err != nil {
		return nil, s.damaged(ref, err)
	}
	return value, nil
}

func (s *Store) damaged(ref Ref, err error) error {
	return fmt.Errorf("Secret %s/%s is damaged (%w); delete it, and the next update writes it again", s.owner.Namespace, s.partName(ref.Name, 0), err)
}

// DropUnused deletes the stored values that the record does not name.
func (s *Store) DropUnused(ctx context.Context, rec *Record) error {
	used := []string{rec.Render, rec.Archive.Name, rec.RecipeChart, rec.Inventory.Name}
	if fallback := rec.Fallback; fallback != nil {
		used = append(used, fallback.Render, fallback.Archive.Name, fallback.RecipeChart, fallback.Snapshot)
	}
	for _, stored := range rec.Snapshots {
		used = append(used, stored.Name, stored.Chart)
	}
	var unused []string
	err := s.client.ListMetadata(ctx, object.Secret, s.owner.Namespace, Label+"="+s.owner.Name, func(secret *metav1.PartialObjectMetadata) {
		rest, ok := strings.CutPrefix(secret.Name, s.recordName()+".render-")
		if name, _, _ := strings.Cut(rest, "-"); ok && !slices.Contains(used, name) {
			unused = append(unused, secret.Name)
		}
	})
	for _, name := range unused {
		err = errors.Join(err, s.delete(ctx, name))
	}
	return err
}

// SaveInventory writes an inventory. The returned function makes a record name it.
func (s *Store) SaveInventory(ctx context.Context, inv inventory.Inventory, salt string) (func(*Record), error) {
	packed, err := inv.Pack()
	if err != nil {
		return nil, err
	}
	ref, err := s.write(ctx, packed, salt)
	return func(rec *Record) {
		rec.Inventory, rec.Format2 = ref, Format2{}
		if rec.Fallback != nil {
			rec.Fallback.Spared = nil
		}
	}, err
}

// Inventory reads the inventory of a record, which may be nil. If none is stored, it has what the record knows.
func (s *Store) Inventory(ctx context.Context, rec *Record) (inventory.Inventory, error) {
	if rec == nil {
		return inventory.Inventory{}, nil
	}
	packed, err := s.read(ctx, rec.Inventory)
	if packed == nil {
		return rec.migrateInventory(s.owner), err
	}
	inv, err := inventory.Unpack(packed)
	if err != nil {
		return inv, s.damaged(rec.Inventory, err)
	}
	return inv, nil
}

// Archive names a stored copy of a chart.
type Archive struct {
	// Origin stands for where it was downloaded from, if it was, and Digest for its content.
	Origin string `json:"origin"`
	Digest string `json:"digest"`
	Ref
}

// SaveArchive writes a chart's archive, unless that is nil or the record, which may be nil, has it already.
func (s *Store) SaveArchive(ctx context.Context, content []byte, origin string, rec *Record) (archive Archive, err error) {
	if content == nil {
		return archive, nil
	}
	archive.Origin, archive.Digest = origin, fmt.Sprintf("%x", sha256.Sum256(content))
	if rec != nil && rec.Archive.Digest == archive.Digest {
		archive.Ref = rec.Archive.Ref
		return archive, nil
	}
	archive.Ref, err = save(ctx, s, content, "")
	return archive, err
}

// Archive reads a stored archive. It returns nil if a part of it has been deleted.
func (s *Store) Archive(ctx context.Context, archive Archive) ([]byte, error) {
	content, err := load[[]byte](ctx, s, archive.Ref)
	if content == nil {
		return nil, err
	}
	return *content, nil
}
