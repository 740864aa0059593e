// Package rollback returns the cluster to the last revision that was deployed. It writes from this process, so the
// stack's state keeps what the failed upgrade gave it. The record stays unfinished, which makes the next update check
// every child against the cluster.
package rollback

import (
	"context"
	"errors"
	"fmt"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/observe"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// Request is the release to roll back.
type Request struct {
	Observed *observe.Observed
	In       *inputs.Chart
	Log      engine.Log
	// Protected says that the chart has the resource option protect or retainOnDelete.
	Protected bool
	// Slots, which may be nil, are the rollback's own: a workload that fails never returns its slot.
	Slots *rollout.Slots
	// Planned are the objects of the failed revision, in order. Given has the Digest of those that this run has sent.
	Planned []object.ID
	Given   map[object.ID]string
	// CRDs are the definitions of their custom kinds.
	CRDs map[schema.GroupKind]object.Fields
	// Subcharts is as in plan.Options.
	Subcharts []plan.SubchartOrder
}

// Begin writes down that a rollback is owed. From here on the record describes the revision that it leads to.
func Begin(ctx context.Context, store *record.Store, cause string) error {
	_, err := store.Edit(ctx, false, func(rec *record.Record) {
		rec.Rollback = &record.Rollback{Fingerprint: rec.Fingerprint, Outcome: rec.Outcome, Cause: cause}
		rec.Revision, rec.Edition, rec.Closed = rec.Revision+1, rec.Fallback.Edition, true
	})
	return err
}

// run is one go at a rollback.
type run struct {
	Request
	rec      *record.Record
	revision *helmrelease.Release
	// spared are the added objects that stay, and expiring the Jobs that must not run again if they vanish.
	spared, expiring []object.ID
}

// Finish carries out the rollback that the record owes, or what is left of it. It returns what to tell the user of a
// success; an error says where it stopped.
func Finish(ctx context.Context, request Request) (string, error) {
	rec, err := request.Observed.Store.Record(ctx)
	if err != nil || rec == nil {
		return "", errors.Join(errors.New("the rollback could not begin, since the release's record cannot be read"), err)
	}
	r, target := &run{Request: request, rec: rec}, rec.Fallback.Revision
	if err = safely.Call(func() error { return r.phases(ctx) }); err == nil {
		err = r.succeed(ctx)
	}
	if err != nil {
		return "", r.Log.CleanError(fmt.Errorf("the rollback to revision %d stopped: %w", target, r.stop(ctx, err)))
	}
	outcome := fmt.Sprintf("rolled back: what revision %d ran is ready again, as revision %d", target, rec.Revision)
	if len(r.spared) > 0 {
		outcome += "; of what the failed revision added, these stay: " + text.List(r.spared)
	}
	return outcome, nil
}

func (r *run) phases(ctx context.Context) error {
	store, fallback := r.Observed.Store, r.rec.Fallback
	snapshot, err := store.Snapshot(ctx, fallback)
	if err != nil {
		return err
	}
	secrets := &secrecy.Set{}
	for _, value := range snapshot.Secrets {
		secrets.AddStrings(string(value))
	}
	r.Log = r.Log.Hiding(secrets)
	if r.revision, err = store.Revision(fallback.Revision); err != nil {
		return err
	}
	r.revision.Version, r.revision.Info.LastDeployed = r.rec.Revision, helmtime.Now()
	if err := r.record(helmrelease.StatusPendingRollback, ""); err != nil {
		return err
	}

	restorer, err := r.newRestorer(ctx, snapshot)
	if err != nil {
		return err
	}
	runner := &hooks.Runner{
		Client: r.Observed.Client, Owner: r.Observed.Release, Settings: r.In.Hooks, Timeout: r.In.Timeout(), Waiter: restorer.waiter,
		Ordinary: restorer.wanted, Log: r.Log, Edit: store.EditJournal(record.Round(r.rec.Revision, r.rec.Life, r.rec.Salt)),
	}
	if runner.Hooks, err = hooks.Thaw(snapshot.Hooks); err != nil {
		return err
	}
	early, late, err := r.sortAdded(ctx, snapshot, restorer)
	if err != nil {
		return err
	}
	if err := runner.Run(ctx, helmrelease.HookPreRollback); err != nil {
		return errors.Join(err, errors.New("no object has been put back"))
	}
	if err := r.remove(ctx, early); err != nil {
		return err
	}
	if err := restorer.restore(ctx); err != nil {
		return err
	}
	if err := r.remove(ctx, late); err != nil {
		return errors.Join(err, errors.New("all else is back, and ready"))
	}
	if err := runner.Run(ctx, helmrelease.HookPostRollback); err != nil {
		return errors.Join(err, errors.New("every object is back, and ready"))
	}
	return nil
}

func (r *run) record(status helmrelease.Status, detail string) error {
	r.revision.SetStatus(status, fmt.Sprintf("Rollback to %d%s", r.rec.Fallback.Revision, detail))
	_, err := r.Observed.Store.PutRevision(r.revision)
	return err
}

func (r *run) succeed(ctx context.Context) error {
	if err := r.record(helmrelease.StatusDeployed, ""); err != nil {
		return err
	}
	if _, err := r.Observed.Store.Edit(ctx, false, func(rec *record.Record) {
		rec.Rollback, rec.Completed = nil, r.expiring
		rec.Fallback.Revision, rec.Fallback.Spared = rec.Revision, r.spared
		// A record that is behind Helm's record gives the release back to Helm, to be adopted again.
		if rec.Render == "" {
			rec.Revision--
		}
	}); err != nil {
		return err
	}
	return r.Observed.Store.Retire(ctx, r.rec.Revision, r.In.MaxHistory, true)
}

// farewell is how long a rollback that has stopped has to say so in the record.
const farewell = 5 * time.Second

// stop ends a rollback that met an error. One that was interrupted is still owed. One that failed is not, or it could
// keep a mended program out for ever.
func (r *run) stop(ctx context.Context, cause error) error {
	interrupted := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	if r.revision != nil {
		cause = errors.Join(cause, r.record(helmrelease.StatusFailed, " failed: "+text.FirstLine(r.Log.Clean(cause.Error()))))
	}
	if interrupted {
		return errors.Join(cause, errors.New("the next `pulumi up` finishes it"))
	}
	_, err := r.Observed.Store.Edit(ctx, false, func(rec *record.Record) {
		rec.Rollback, rec.Closed, rec.Fingerprint, rec.Inputs, rec.Fallback.Spared = nil, false, "", nil, r.spared
	})
	return errors.Join(cause, err, errors.New("the next `pulumi up` upgrades from here: to go back, revert the program first"))
}
