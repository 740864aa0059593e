package record

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/packing"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// partSize leaves room below the 1 MiB that a Secret holds.
const partSize = 900 << 10

// Render is a revision's render, kept so that generated values stay as they are.
type Render struct {
	Output render.Output `json:"output"`
	Pins   []render.Pin  `json:"pins,omitempty"`
	// Patches are those that the revision had.
	Patches plan.Patches `json:"patches,omitempty"`
	// DeleteHooks, Twins and Secrets serve a destroy, which sees neither the chart nor its inputs.
	DeleteHooks []*helmrelease.Hook `json:"deleteHooks,omitempty"`
	// Twins are the ordinary objects that share a name with a delete hook.
	Twins   []*object.Object `json:"twins,omitempty"`
	Secrets [][]byte         `json:"secrets,omitempty"`
}

func (s *Store) partName(render string, part int) string {
	return fmt.Sprintf("%s.render-%s-%d", s.recordName(), render, part)
}

// SaveRender writes a render, and returns its name and the number of its parts. Until the record names it, it has
// no effect.
func (s *Store) SaveRender(ctx context.Context, stored Render, salt string) (name string, parts int, err error) {
	return save(ctx, s, stored, salt)
}

func save[T any](ctx context.Context, s *Store, stored T, salt string) (name string, parts int, err error) {
	packed, err := packing.Pack(stored)
	if err != nil {
		return "", 0, err
	}
	sum := sha256.Sum256(append([]byte(salt), packed...))
	name = fmt.Sprintf("%x", sum[:5])
	for part := range slices.Chunk(packed, partSize) {
		secret := s.secret(s.partName(name, parts), "chartwave/render", map[string][]byte{"render": part})
		if _, err := s.secrets.Create(ctx, secret, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return "", 0, fmt.Errorf("write the record of release %s: %w", s.owner, err)
		}
		parts++
	}
	return name, parts, nil
}

// Render reads an edition's render. It returns nil if a part of it has been deleted.
func (s *Store) Render(ctx context.Context, edition Edition) (*Render, error) {
	return read[Render](ctx, s, edition.Render, edition.RenderParts)
}

func read[T any](ctx context.Context, s *Store, name string, parts int) (*T, error) {
	if parts == 0 {
		return nil, nil
	}
	var packed bytes.Buffer
	for part := range parts {
		secret, err := s.secrets.Get(ctx, s.partName(name, part), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil, nil
		} else if err != nil {
			return nil, fmt.Errorf("read the record of release %s: %w", s.owner, err)
		}
		packed.Write(secret.Data["render"])
	}
	stored := new(T)
	if err := packing.Unpack(packed.Bytes(), stored); err != nil {
		return nil, fmt.Errorf("Secret %s/%s is damaged (%w); delete it to render the chart afresh",
			s.owner.Namespace, s.partName(name, 0), err)
	}
	return stored, nil
}

// DropRendersBut deletes every stored render, snapshot and archive but the named ones.
func (s *Store) DropRendersBut(ctx context.Context, keep ...string) error {
	var names []string
	err := s.client.ListMetadata(ctx, object.Secret, s.owner.Namespace, Label+"="+s.owner.Name, func(secret *metav1.PartialObjectMetadata) {
		rest, ok := strings.CutPrefix(secret.Name, s.recordName()+".render-")
		if name, _, _ := strings.Cut(rest, "-"); ok && !slices.Contains(keep, name) {
			names = append(names, secret.Name)
		}
	})
	for _, name := range names {
		err = errors.Join(err, s.delete(ctx, name))
	}
	return err
}
