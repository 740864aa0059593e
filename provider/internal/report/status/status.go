// Package status tells how a release stands, from its record and the cluster alone. It writes nothing.
package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// Health is how an object stands.
type Health string

// The kinds of health. Pending is an object that an update is yet to write.
const (
	Ready    Health = "ready"
	NotReady Health = "not ready"
	Failed   Health = "failed"
	Missing  Health = "missing"
	Pending  Health = "pending"
)

// Release is the report on one release. Its JSON is what `chartwave status -o json` prints.
type Release struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Revision  int    `json:"revision"`
	Chart     string `json:"chart"`
	// Status and Description are those of `helm history`.
	Status      record.Status `json:"status"`
	Description string        `json:"description"`
	// Ready says that the revision is deployed, and that all its objects are ready.
	Ready bool `json:"ready"`
	// WaitingFor is what an update that has not ended still needs.
	WaitingFor []string `json:"waitingFor"`
	Objects    []Object `json:"objects"`
	Owner      Owner    `json:"owner"`
	// RollbackTo is the revision to which that input pins the release, or 0.
	RollbackTo int `json:"rollbackTo"`
	// Revisions are the last few, oldest first.
	Revisions []Revision `json:"revisions"`
	// FailedHooks has, for each event that failed in the last update, the error with the end of the hook's log.
	FailedHooks map[render.Event]string `json:"failedHooks"`
}

// Owner is the Pulumi resource that has the release.
type Owner struct {
	Project  string `json:"project"`
	Stack    string `json:"stack"`
	Resource string `json:"resource"`
	URN      string `json:"urn"`
}

// Revision is a line of the release's history.
type Revision struct {
	Revision int           `json:"revision"`
	Time     time.Time     `json:"time"`
	Status   record.Status `json:"status"`
	Chart    string        `json:"chart"`
	// Reason is the first line of the update that began it. Where Helm or an earlier chartwave did, it is Helm's description.
	Reason string `json:"reason"`
	// Failure says why a revision with a reason of chartwave's failed.
	Failure string `json:"failure,omitempty"`
}

// Object is the report on one object.
type Object struct {
	object.ID
	Health Health `json:"health"`
	Reason string `json:"reason,omitempty"`
	Edits  []Edit `json:"edits,omitempty"`
	// Additions are what people have added to a pod template, a role or a binding.
	Additions []Edit `json:"additions,omitempty"`
}

// Edit is a field that somebody else has changed or added. By is its field manager, or "" if it was removed.
type Edit struct {
	Path string `json:"path"`
	By   string `json:"by"`
	// Name is that of an added item of a list.
	Name string `json:"name,omitempty"`
}

// reader makes one report.
type reader struct {
	*observe.Cluster
	waiter  *await.Waiter
	secrets secrecy.Set
}

// Of reports on a release, and on so many of its last revisions.
func Of(ctx context.Context, client *cluster.Client, name object.Owner, revisions int) (*Release, error) {
	ctx, stopWatches := context.WithCancel(ctx)
	defer stopWatches()
	r := &reader{Cluster: observe.Connected(ctx, client, name)}
	r.waiter = &await.Waiter{Client: client, Watches: r.Watches, Warn: func(string) {}}
	rec, err := r.Store.Record(ctx)
	if err != nil {
		return nil, err
	} else if rec == nil {
		return nil, fmt.Errorf("chartwave has no release %s; `chartwave status -A` lists those that it has", name)
	}
	report := &Release{
		Name: name.Name, Namespace: name.Namespace, Revision: rec.Revision, Owner: ownerOf(resource.URN(rec.Owner)), RollbackTo: rec.RollbackTo,
		WaitingFor: []string{}, Objects: []Object{}, Revisions: []Revision{}, FailedHooks: map[render.Event]string{},
	}
	inv, err := r.readRecord(ctx, rec, report, revisions)
	if err != nil {
		return nil, err
	}
	for event, failure := range rec.Hooks.Failures {
		report.FailedHooks[event] = r.secrets.Redact(failure)
	}
	for _, e := range inv.Sorted() {
		if e.Released || e.Successor != "" || e.Dropped {
			continue
		}
		o, err := r.object(ctx, e, report.Status.IsPending())
		if err != nil {
			return nil, err
		}
		report.Objects = append(report.Objects, o)
	}
	if report.Status.IsPending() {
		report.WaitingFor, err = r.waits(ctx, rec, report.Objects)
	}
	report.Ready = report.Status == record.Deployed && !slices.ContainsFunc(report.Objects, func(o Object) bool { return o.Health != Ready })
	return report, err
}

func ownerOf(urn resource.URN) Owner {
	if !urn.IsValid() {
		return Owner{URN: string(urn)}
	}
	return Owner{Project: string(urn.Project()), Stack: string(urn.Stack()), Resource: urn.Name(), URN: string(urn)}
}

// readRecord fills in the last revisions, and returns what is deployed.
func (r *reader) readRecord(ctx context.Context, rec *record.Record, report *Release, revisions int) (inv inventory.Inventory, err error) {
	history, err := r.Store.History(ctx)
	if err != nil {
		return inv, err
	}
	stored, err := r.Store.Render(ctx, rec.Edition)
	if err != nil {
		return inv, err
	} else if stored != nil {
		r.secrets.AddStrings(stored.Unprintable().Strings()...)
	}
	// The record is written just before the first revision.
	revision := &record.Content{}
	report.Status = record.PendingInstall
	for _, listed := range history[max(0, len(history)-revisions):] {
		content, err := r.Store.Revision(listed.Number)
		if errors.Is(err, record.ErrNoRevision) {
			continue // a running update has just retired it
		} else if err != nil {
			return inv, err
		}
		revision = content
		chart, version := revision.Chart()
		report.Revision, report.Status, report.Chart = revision.Number, listed.Status, chart+"-"+version
		report.Description = r.secrets.Redact(revision.Description)
		line := Revision{Revision: listed.Number, Time: revision.Written.UTC(), Status: listed.Status, Chart: report.Chart, Reason: rec.Reasons[listed.Number]}
		if line.Reason == "" || listed.Unmanaged {
			line.Reason = report.Description
		} else if listed.Status == record.Failed {
			line.Failure = report.Description
		}
		report.Revisions = append(report.Revisions, line)
	}
	if history.Latest().Unmanaged {
		report.RollbackTo = 0
	}
	inv, err = r.Store.Inventory(ctx, rec)
	if err != nil || inv.Stored && revision.Number <= rec.Revision {
		return inv, err
	}
	// Helm wrote the latest revision, or a chartwave that kept no inventory.
	objects, err := render.Parse(revision.Manifest, "")
	inv.Entries = map[object.ID]*inventory.Entry{}
	for _, o := range objects {
		if _, namespaced := r.Scope(o.GroupKind()); namespaced && o.Namespace == "" {
			o.Namespace = report.Namespace
		}
		inv.Entries[o.ID] = &inventory.Entry{ID: o.ID}
	}
	return inv, err
}

func (r *reader) object(ctx context.Context, e *inventory.Entry, updating bool) (Object, error) {
	o := Object{ID: e.ID}
	live, err := r.Whole(ctx, e.ID, e.Sent.Body.GVK().Version)
	isWritten := e.Pending == nil || e.IsLive(*e.Pending, live)
	switch {
	case err != nil:
		return o, err
	case !isWritten && updating:
		o.Health, o.Reason = Pending, "it is not written yet"
		return o, nil
	case live == nil && e.Sent.Body.Get("spec", "ttlSecondsAfterFinished") != nil:
		o.Health, o.Reason = Ready, "it has run, and ttlSecondsAfterFinished has removed it"
		return o, nil
	case live == nil || live.Terminating():
		o.Health = Missing
		return o, nil
	case e.Pending != nil && isWritten:
		e.Sent = *e.Pending
	}
	verdict := r.waiter.Verdict(ctx, live)
	o.Health, o.Reason = map[readiness.State]Health{readiness.Ready: Ready, readiness.Waiting: NotReady, readiness.Failed: Failed}[verdict.State], verdict.Detail
	if o.Health != Ready {
		if why := r.waiter.Why(ctx, live); why != "" {
			o.Reason += ": " + why
		}
	}
	o.Reason = r.secrets.Redact(o.Reason)
	autoscalers, _ := r.Autoscalers(ctx, e.Namespace) // without them, a count that one has set shows as an edit
	scaled := slices.ContainsFunc(autoscalers, func(autoscaler *object.Object) bool { return autoscaler.ScaleTarget() == e.ID })
	share, _ := r.ArgoShare(ctx, e.ID, live) // and so do Argo's weights
	found := operation.DriftOf(operation.Found{Entry: e, Live: live, Scaled: scaled, Argo: share})
	o.Edits, o.Additions = r.edits(found.Edits), r.edits(found.Added)
	return o, nil
}

func (r *reader) edits(found []drift.Edit) (edits []Edit) {
	for _, edit := range found {
		edits = append(edits, Edit{Path: r.secrets.Redact(edit.Path.String()), By: edit.By, Name: r.secrets.Redact(edit.Name)})
	}
	return edits
}

// waits lists the hooks that run, and the objects that are written or outside the chart, and not ready.
func (r *reader) waits(ctx context.Context, rec *record.Record, objects []Object) (waits []string, err error) {
	waits = []string{}
	for _, left := range rec.Hooks.Left {
		if !left.Is(object.Job, object.Pod) {
			continue
		}
		if live, err := r.Whole(ctx, left.ID, "v1"); err != nil {
			return nil, err
		} else if hooks.Runs(live) {
			waits = append(waits, "hook "+left.String())
		}
	}
	for _, id := range rec.External {
		if live, err := r.Client.Get(ctx, id, ""); err != nil {
			return nil, err
		} else if live == nil || r.waiter.Verdict(ctx, live).State != readiness.Ready {
			waits = append(waits, "external "+id.String())
		}
	}
	for _, o := range objects {
		if o.Health == NotReady {
			waits = append(waits, o.String())
		}
	}
	return waits, nil
}
