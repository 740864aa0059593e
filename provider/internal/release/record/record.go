// Package record stores a release in its namespace: Helm's own revisions, and beside them chartwave's record, with its
// inventory and its render.
package record

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
)

// Format is the version of the record and of the stored render. A change to either needs a new version, and a
// migration in migrate.go.
const Format = 4

// Label marks the Secrets of a record with the release's name.
const Label = "chartwave/release"

// Record is what chartwave must remember that Helm's record has no place for.
type Record struct {
	Format int `json:"format"`
	// UID is that of its Secret, and so tells one cluster from another.
	UID string `json:"-"`
	// Owner is the URN of the chart resource.
	Owner string `json:"owner"`
	// Salt keys the hashes of secret content, which could otherwise be guessed.
	Salt string `json:"salt"`
	// ReleaseToken and UninstallToken tell the present Release and Uninstall resources from replaced ones.
	ReleaseToken   string `json:"releaseToken"`
	UninstallToken string `json:"uninstallToken,omitempty"`
	// RetainedChildren is the present Uninstall's hash of them.
	RetainedChildren string `json:"retainedChildren,omitempty"`
	// Unrecorded says that the stack's state may not have ReleaseToken yet.
	Unrecorded bool `json:"unrecorded,omitempty"`
	// Provider is the engine's reference to the children's provider, if a change of address could replace it.
	Provider string `json:"provider,omitempty"`
	// Life counts the times that the release was installed or adopted anew, since revision numbers may then repeat.
	Life int `json:"life,omitempty"`

	Revision int `json:"revision"`
	// Install says that this revision is an install; Installed, that some revision has finished.
	Install   bool `json:"install,omitempty"`
	Installed bool `json:"installed,omitempty"`
	// Quiet says that this revision only takes over what runs already, so that it has no hooks.
	Quiet bool `json:"quiet,omitempty"`
	// Attempt counts the runs that opened a revision or went on with one.
	Attempt int `json:"attempt"`
	// Finished says that the last rollout ended ready; Closed, that some rollout of this revision did.
	Finished      bool      `json:"finished,omitempty"`
	Closed        bool      `json:"closed,omitempty"`
	FirstDeployed time.Time `json:"firstDeployed,omitzero"`

	// RollbackTo is that input, as the last attempt had it.
	RollbackTo int `json:"rollbackTo,omitempty"`
	// Reasons has, for each of the last revisions, the first line of the update that began it.
	Reasons map[int]string `json:"reasons,omitempty"`

	Edition
	// Layout covers the inputs that change the children's place in the stack but not the render.
	Layout string `json:"layout"`
	// Fallback and Rollback may be nil.
	Fallback *Fallback `json:"fallback,omitempty"`
	Rollback *Rollback `json:"rollback,omitempty"`
	// Snapshots has one for each revision of Helm's history that has finished, from the opening of the next on.
	Snapshots map[int]SnapshotRef `json:"snapshots,omitempty"`
	// UntransformedUpTo is the last revision whose manifest in Helm's record may lack what the transforms did.
	UntransformedUpTo int `json:"untransformedUpTo,omitempty"`

	// CRDChildren are the CRDs that are Kubernetes resources in the stack's state, and must stay so.
	CRDChildren []string `json:"crdChildren,omitempty"`
	// Inventory is empty in a record that an earlier format began.
	Inventory Ref `json:"inventory,omitzero"`
	Format2
	// Sharers are the URNs of other resources of the stack that manage a CRD of the chart.
	Sharers []string `json:"sharers,omitempty"`
	// External are the objects outside the chart that the last attempt had to wait for.
	External []object.ID `json:"external,omitempty"`
	// Completed are the Jobs that an unfinished rollout saw complete, and that may since have expired.
	Completed []object.ID   `json:"completed,omitempty"`
	Hooks     hooks.Journal `json:"hooks"`
}

// Edition is what a revision was made from, and what came of it.
type Edition struct {
	// Fingerprint covers what goes into the templates, and Outcome the manifest after post-rendering.
	Fingerprint string `json:"fingerprint"`
	Outcome     string `json:"outcome"`
	// Inputs has a hash of each thing that Fingerprint covers, to tell the user which has changed.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Render names the stored render, which is in RenderParts Secrets.
	Render      string `json:"render"`
	RenderParts int    `json:"renderParts"`
	// Archive is empty for a local chart that generates nothing.
	Archive Archive `json:"archive,omitzero"`
	// RecipeChart names the archive that the render's recipe needs. Under rollbackTo, that is another.
	RecipeChart string `json:"recipeChart,omitempty"`
}

// AddSnapshot files a revision's snapshot, and forgets those of the revisions that a history lacks.
func (r *Record) AddSnapshot(revision int, stored SnapshotRef, history History) {
	kept := map[int]SnapshotRef{revision: stored}
	for number, earlier := range r.Snapshots {
		if number != revision && history.Has(number) {
			kept[number] = earlier
		}
	}
	r.Snapshots = kept
}

// RecentRevisions is how many revisions keep their reasons.
const RecentRevisions = 5

// Explain notes why the record's revision was begun.
func (r *Record) Explain(reason string) {
	kept := map[int]string{r.Revision: reason}
	for number, earlier := range r.Reasons {
		if number < r.Revision && number > r.Revision-RecentRevisions {
			kept[number] = earlier
		}
	}
	r.Reasons = kept
}

// Round names a revision in the hooks' journal. The salt and the life tell it from the same revision of an earlier
// install.
func Round(revision, life int, salt string) string {
	return fmt.Sprintf("%d-%.6s", revision, object.Hash("round"+strings.Repeat("+", life), salt))
}

// Store reads and writes the record of one release.
type Store struct {
	client  *cluster.Client
	applier apply.Applier
	secrets typedcorev1.SecretInterface
	owner   object.Owner
	// mu keeps parallel hooks from conflicting over the record.
	mu sync.Mutex
	// attempt is this run's, or 0 until it has begun one.
	attempt int
}

// Claim makes each later Edit fail once another run has begun an attempt.
func (s *Store) Claim(attempt int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.attempt = attempt
}

// ErrOvertaken is the error of a run that another writer has come before.
var ErrOvertaken = errors.New("has been changed by someone else since this update looked at it")

// Overtaken wraps ErrOvertaken with the release and with advice.
func Overtaken(release object.Owner) error {
	return fmt.Errorf("release %s %w, so the update stops here. Let the other one finish, and run `pulumi up` again", release, ErrOvertaken)
}

// CheckClaim returns ErrOvertaken if another run has begun an attempt since Claim, or if Helm has changed the history since it was as given.
func (s *Store) CheckClaim(ctx context.Context, observed History) error {
	if _, err := s.Edit(ctx, false, func(*Record) {}); err != nil {
		return err
	}
	history, err := s.History(ctx)
	latest := history.Latest()
	isHelms := latest.Unmanaged && latest.Number > observed.Latest().Number
	if err == nil && (isHelms || latest.Number == 0 || latest.Status == Uninstalling || latest.Status == Uninstalled) {
		return Overtaken(s.owner)
	}
	return err
}

// NewStore makes a store. It sends no request.
func NewStore(client *cluster.Client, owner object.Owner) *Store {
	applier := apply.New(client)
	return &Store{client: client, applier: applier, secrets: applier.Secrets(owner.Namespace), owner: owner}
}

func (s *Store) recordName() string { return "chartwave." + s.owner.Name }

func (s *Store) secret(name, secretType string, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: s.owner.Namespace, Labels: map[string]string{Label: s.owner.Name}},
		Type:       corev1.SecretType(secretType), Data: data,
	}
}

// Record returns the record, or nil if there is none.
func (s *Store) Record(ctx context.Context) (*Record, error) {
	secret, err := s.secrets.Get(ctx, s.recordName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the record of release %s: %w", s.owner, err)
	}
	return s.decodeRecord(secret)
}

func (s *Store) decodeRecord(secret *corev1.Secret) (*Record, error) {
	var version struct{ Format int }
	rec := &Record{UID: string(secret.UID)}
	err := json.Unmarshal(secret.Data["book"], &version)
	if err == nil && version.Format > Format {
		return nil, fmt.Errorf("the record of release %s has format %d, and this chartwave knows up to %d; upgrade chartwave",
			s.owner, version.Format, Format)
	}
	if err := cmp.Or(err, json.Unmarshal(secret.Data["book"], rec)); err != nil || rec.Format < 1 {
		return nil, fmt.Errorf("Secret %s/%s is not a chartwave record; delete it and set `adopt: true` to start a new one",
			s.owner.Namespace, secret.Name)
	}
	rec.migrate()
	return rec, nil
}

func isConflict(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// Edit changes the record, and returns it. Without a record it fails, unless create is set.
func (s *Store) Edit(ctx context.Context, create bool, change func(*Record)) (*Record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var rec *Record
	var encoded []byte
	err := retry.OnError(retry.DefaultBackoff, isConflict, func() error {
		secret, err := s.secrets.Get(ctx, s.recordName(), metav1.GetOptions{})
		if create && apierrors.IsNotFound(err) {
			secret, rec, err = s.secret(s.recordName(), "chartwave/book", nil), &Record{}, nil
		} else if err == nil {
			rec, err = s.decodeRecord(secret)
		}
		// A write whose answer was lost is sent again, and then conflicts with itself.
		if err != nil || encoded != nil && bytes.Equal(encoded, secret.Data["book"]) {
			return err
		}
		if s.attempt != 0 && rec.Attempt != s.attempt {
			return Overtaken(s.owner)
		}
		change(rec)
		rec.Format = Format
		encoded, err = json.Marshal(rec)
		if err != nil || bytes.Equal(encoded, secret.Data["book"]) {
			return err
		}
		secret.Data = map[string][]byte{"book": encoded}
		return s.applier.SaveSecret(ctx, secret)
	})
	if err != nil {
		return nil, fmt.Errorf("write the record of release %s: %w", s.owner, err)
	}
	return rec, nil
}

// EditJournal changes the hooks' part of the record, within the given round.
func (s *Store) EditJournal(round string) func(context.Context, func(*hooks.Journal)) (hooks.Journal, error) {
	return func(ctx context.Context, change func(*hooks.Journal)) (hooks.Journal, error) {
		rec, err := s.Edit(ctx, false, func(rec *Record) {
			rec.Hooks.Begin(round)
			change(&rec.Hooks)
		})
		if err != nil {
			return hooks.Journal{}, err
		}
		return rec.Hooks, nil
	}
}

// Purge deletes the whole record. The record goes last, so that an interrupted purge can be repeated.
func (s *Store) Purge(ctx context.Context) error {
	history, err := s.History(ctx)
	if err != nil {
		return err
	}
	for _, revision := range history {
		if err := s.delete(ctx, s.revisionName(revision.Number)); err != nil {
			return err
		}
	}
	if err := s.DropUnused(ctx, &Record{}); err != nil {
		return err
	}
	return s.delete(ctx, s.recordName())
}

func (s *Store) delete(ctx context.Context, name string) error {
	_, err := s.applier.Delete(ctx, apply.Deletion{ID: object.Named(object.Secret, s.owner.Namespace, name), Cause: apply.OldRecord})
	return err
}
