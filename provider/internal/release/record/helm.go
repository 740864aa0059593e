package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Revision is a line of `helm history`.
type Revision struct {
	Number int
	Status Status
	// Unmanaged says that chartwave has never written to it.
	Unmanaged bool
}

// History is a release's revisions, oldest first.
type History []Revision

// Latest returns the newest revision, or the zero value.
func (h History) Latest() Revision {
	if len(h) == 0 {
		return Revision{}
	}
	return h[len(h)-1]
}

// Deployed returns the newest revision that finished, or the zero value.
func (h History) Deployed() Revision {
	for _, revision := range slices.Backward(h) {
		if revision.Status == Deployed || revision.Status == Superseded {
			return revision
		}
	}
	return Revision{}
}

// Has reports whether a revision is still there.
func (h History) Has(number int) bool {
	return slices.ContainsFunc(h, func(revision Revision) bool { return revision.Number == number })
}

func (r Revision) String() string { return fmt.Sprintf("%d (%s)", r.Number, r.Status) }

// Releases names the releases that chartwave has a record of, in a namespace or with "" in all.
func Releases(ctx context.Context, client *cluster.Client, namespace string) (releases []object.Owner, err error) {
	err = client.ListMetadata(ctx, object.Secret, namespace, Label, func(secret *metav1.PartialObjectMetadata) {
		if name := secret.Labels[Label]; secret.Name == "chartwave."+name {
			releases = append(releases, object.Owner{Namespace: secret.Namespace, Name: name})
		}
	})
	return releases, err
}

func (s *Store) revisionName(number int) string {
	return fmt.Sprintf("sh.helm.release.v1.%s.v%d", s.owner.Name, number)
}

// History lists Helm's revisions by their labels, without reading their content.
func (s *Store) History(ctx context.Context) (History, error) {
	var history History
	selector := "owner=helm,name=" + s.owner.Name
	err := s.client.ListMetadata(ctx, object.Secret, s.owner.Namespace, selector, func(secret *metav1.PartialObjectMetadata) {
		if number, err := strconv.Atoi(secret.Labels["version"]); err == nil {
			ours := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == cluster.Agent }
			foreign := len(secret.ManagedFields) > 0 && !slices.ContainsFunc(secret.ManagedFields, ours)
			history = append(history, Revision{number, Status(secret.Labels["status"]), foreign})
		}
	})
	if err != nil {
		return nil, fmt.Errorf("read the record of release %s: %w", s.owner, err)
	}
	slices.SortFunc(history, func(a, b Revision) int { return cmp.Compare(a.Number, b.Number) })
	return history, nil
}

// ErrNoRevision is what Revision wraps for one that is not there.
var ErrNoRevision = driver.ErrReleaseNotFound

// Revision reads one of Helm's revisions.
func (s *Store) Revision(number int) (*Content, error) {
	revision, err := s.get(number)
	if err != nil {
		return nil, err
	}
	return contentOf(revision), nil
}

func (s *Store) get(number int) (*helmrelease.Release, error) {
	revision, err := driver.NewSecrets(s.secrets).Get(s.revisionName(number))
	if err != nil {
		return nil, fmt.Errorf("read revision %d of release %s: %w", number, s.owner, err)
	}
	return revision, nil
}

// PutRevision writes one of Helm's revisions. If it is too large for a Secret, parts of it are cut, from
// revision itself, until it fits; the warning says which.
func (s *Store) PutRevision(revision *Content, status Status) (warning string, err error) {
	cuts := []struct {
		lost string
		cut  func()
	}{
		{"the chart's files, which only `helm upgrade --reuse-values` and `helm get all` read", func() {
			revision.chart = &chart.Chart{Metadata: revision.chart.Metadata}
		}},
		{"the chart's files, the manifest and the hooks: `helm get manifest` is empty, and Helm cannot take the release back", func() {
			revision.Manifest, revision.Hooks = "", nil
		}},
		{"all but its status: `helm get` shows nothing, and Helm cannot take the release back", func() {
			revision.Values, revision.Notes = nil, ""
		}},
	}
	put := func() error { return s.put(revision.forHelm(s.owner, status)) }
	for err = put(); tooLarge(err) && len(cuts) > 0; err, cuts = put(), cuts[1:] {
		cuts[0].cut()
		warning = fmt.Sprintf("the release is too large for Helm's record, which therefore lacks %s. chartwave's own record is whole", cuts[0].lost)
	}
	if err != nil {
		return "", fmt.Errorf("write revision %d of release %s: %w", revision.Number, s.owner, err)
	}
	return warning, nil
}

func (s *Store) put(revision *helmrelease.Release) error {
	secrets, name := driver.NewSecrets(s.secrets), s.revisionName(revision.Version)
	if !revision.Info.Status.IsPending() {
		if err := secrets.Update(name, revision); !apierrors.IsNotFound(err) {
			return err
		}
	}
	err := secrets.Create(name, revision)
	if !errors.Is(err, driver.ErrReleaseExists) {
		return err
	}
	// The create is Helm's only lock. The revision is ours if an earlier attempt has made it, or if the answer was lost.
	history, err := s.History(context.Background())
	if err != nil {
		return err
	}
	if slices.ContainsFunc(history, func(r Revision) bool { return r.Number == revision.Version && r.Unmanaged }) {
		return Overtaken(s.owner)
	}
	return secrets.Update(name, revision)
}

func tooLarge(err error) bool {
	return apierrors.IsRequestEntityTooLargeError(err) || apierrors.HasStatusCause(err, metav1.CauseTypeTooLong)
}

// Amend changes a revision that has finished. It writes nothing if change leaves it as it is.
func (s *Store) Amend(number int, change func(*Content)) error {
	revision, err := s.Revision(number)
	if err != nil {
		return err
	}
	before := *revision
	change(revision)
	if maps.Equal(before.Labels, revision.Labels) && before.Description == revision.Description && before.Manifest == revision.Manifest {
		return nil
	}
	_, err = s.PutRevision(revision, Deployed)
	return err
}

// Retire deals with the revisions before current: none stays pending, none stays deployed if current is, and
// only the newest few and the last that finished are kept. With a limit of 0, all are.
func (s *Store) Retire(ctx context.Context, current, limit int, deployed bool) error {
	history, err := s.History(ctx)
	if err != nil {
		return err
	}
	for i, old := range history {
		var status Status
		switch {
		case old.Number >= current:
		case limit > 0 && i < len(history)-limit && old != history.Deployed():
			err = s.delete(ctx, s.revisionName(old.Number))
		case old.Status.IsPending():
			status = Failed
		case old.Status == Deployed && deployed:
			status = Superseded
		}
		if status != "" {
			var revision *helmrelease.Release
			revision, err = s.get(old.Number)
			if err == nil {
				revision.Info.Status = helmrelease.Status(status)
				err = s.put(revision)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
