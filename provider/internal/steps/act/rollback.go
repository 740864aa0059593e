package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/backend"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check/dryrun"
)

// A rollback is Check and Act once more, with the last deployed revision as what is wanted. It writes from this process,
// since a child can be registered only once in a run. So the stack's state may keep what the failed upgrade gave it. The
// record stays unfinished, and the next update brings the state up to date.

// rollback is one go at it.
type rollback struct {
	Work
	attempt   *attempt
	record    *record.Record
	revision  *record.Content
	inventory inventory.Inventory

	mu sync.Mutex
	// problems are the failures of single objects. notBack are the objects that cannot be as they were, stay those that
	// the failed revision added and that are not deleted, and expiring the Jobs that must not run again if they vanish.
	problems                []error
	notBack, stay, expiring []object.ID
	// unpromoted are the Rollouts that go back only with a person's approval.
	unpromoted []object.ID
	// unawaited are the objects that it has not seen ready, since it has not changed them.
	unawaited []object.ID
}

// ErrRolledBack is in the error of an upgrade whose rollback has succeeded.
var ErrRolledBack = errors.New("rolled back")

// rollBack carries out the rollback that the record has pending, or what is left of it. It returns what to tell the user
// of a success, and the inventory as it then is. An error says where it stopped.
func (u *update) rollBack(ctx context.Context, inv inventory.Inventory) (string, inventory.Inventory, error) {
	rec, err := u.Cluster.Store.Record(ctx)
	if rec == nil {
		return "", inv, errors.Join(errors.New("the rollback could not begin, since the release's record cannot be read"), err)
	}
	r, target := &rollback{Work: u.Work, attempt: u.attempt, record: rec, inventory: inv}, rec.Fallback.Revision
	err = safely.Call(func() error { return r.phases(ctx) })
	if err == nil {
		err = r.succeed(ctx)
	}
	if err != nil {
		return "", r.inventory, r.Log.CleanError(fmt.Errorf("the rollback to revision %d stopped: %w", target, r.stop(ctx, err)))
	}
	outcome := fmt.Sprintf("what revision %d ran is ready again, as revision %d", target, rec.Revision)
	if unmended := u.Checked.Operations.Where(func(op *operation.Operation) bool {
		return op.Wanted != nil && u.executor.at(op.Wanted.Node).failed && slices.Contains(r.unawaited, op.ID)
	}); unmended != nil {
		outcome = fmt.Sprintf("what revision %d ran is back, as revision %d, but that has not mended %s", target, rec.Revision, text.List(unmended))
	}
	if len(r.unpromoted) > 0 {
		outcome += "; these serve from the version that was last promoted, until you promote them: " + text.List(r.unpromoted)
	}
	if len(r.notBack) > 0 {
		outcome += "; these cannot go back, and are as the failed revision left them: " + text.List(r.notBack)
	}
	if len(r.stay) > 0 {
		outcome += "; of what the failed revision added, these stay: " + text.List(r.stay)
	}
	if hooks := rec.Rollback.Hooks; hooks != nil {
		outcome += "; these hooks of the failed revision have run, and what they did is not undone: " + strings.Join(hooks, ", ")
	}
	return outcome, r.inventory, nil
}

func (r *rollback) phases(ctx context.Context) error {
	store, fallback := r.Cluster.Store, r.record.Fallback
	snapshot, err := store.Snapshot(ctx, fallback.Ref())
	if snapshot == nil {
		return cmp.Or(err, fmt.Errorf("the Secret that held the objects of revision %d has been deleted", fallback.Revision))
	}
	secrets := &secrecy.Set{}
	secrets.AddStrings(slices.Concat(snapshot.Secrets, snapshot.Traces).Strings()...)
	r.Log = r.Log.Hiding(secrets)
	if r.revision, err = store.Revision(fallback.Revision); err != nil {
		return err
	}
	r.revision.Number = r.record.Revision
	if err := r.writeRevision(record.PendingRollback, ""); err != nil {
		return err
	}
	runner := &hooks.Runner{
		Client: r.Cluster.Client, Owner: r.Observed.Release, Settings: r.In.Hooks, Timeout: r.In.Timeout(), Waiter: r.newWaiter(),
		Ordinary: object.Index(snapshot.Objects), Log: r.Log, Edit: store.EditJournal(record.Round(r.record.Revision, r.record.Life, r.record.Salt)),
		Before: func(ctx context.Context, _ *hooks.Hook) error { return r.attempt.checkClaim(ctx) },
	}
	if runner.Hooks, err = hooks.Thaw(snapshot.Hooks); err != nil {
		return err
	}
	if err := runner.Run(ctx, render.PreRollback); err != nil {
		return errors.Join(err, errors.New("no object has been put back"))
	}
	if err := r.restore(ctx, snapshot); err != nil {
		return err
	}
	if err := runner.Run(ctx, render.PostRollback); err != nil {
		return errors.Join(err, errors.New("every object is back, and ready"))
	}
	return nil
}

// restore puts the snapshot's objects back, as far as they can be, and then prunes what the failed revision has added.
func (r *rollback) restore(ctx context.Context, snapshot *record.Snapshot) error {
	request := r.Facts
	request.Cluster = r.Cluster.Again()
	request.Live = r.Live.Again(ctx, request.Cluster, r.inventory, r.Observed.Release, object.IDs(slices.Concat(snapshot.Objects, snapshot.CRDs)))
	checked, err := check.Rollback(ctx, request, snapshot)
	if err != nil {
		return err
	}
	ops := checked.Operations
	r.inventory = ops.Inventory(nil)
	if err := r.attempt.save(ctx, r.inventory, func(*record.Record) {}); err != nil {
		return err
	}
	early := slices.DeleteFunc(slices.Clone(ops.Leaving), func(op *operation.Operation) bool { return !mayRefuseWrites(op) })
	if err := r.pruner(r.inventory).Run(ctx, early); err != nil {
		return err
	}
	if slices.ContainsFunc(early, func(op *operation.Operation) bool {
		return op.Action == operation.Delete && op.Group == object.ValidatingWebhook.Group
	}) {
		r.awaitAdmission(ctx, checked)
	}
	x := r.newExecutor(checked)
	for _, stage := range []plan.Stage{plan.HomeStage, plan.CRDStage, plan.MainStage} {
		err := x.rollout.Run(ctx, stage, nil)
		if r.inventory = x.inventory(); err != nil {
			return err
		}
	}
	r.note(ops)
	r.unawaited = ops.Where(func(op *operation.Operation) bool {
		return op.Wanted != nil && op.LeftAsIs == "" && !op.Expired && !op.Writes() && !x.at(op.Wanted.Node).ready.Load()
	})
	// What the failed revision added may be all that serves.
	if len(r.problems) > 0 {
		return errors.Join(append(r.problems, errors.New("all else is back"))...)
	}
	if err := r.attempt.checkClaim(ctx); err != nil {
		return err
	}
	if r.unpromoted, err = x.postponeForRollouts(ctx); err != nil {
		return err
	}
	if err := errors.Join(x.handBackServices(ctx), r.pruner(r.inventory).Run(ctx, ops.Leaving)); err != nil {
		return errors.Join(err, errors.New("all else is back, and ready"))
	}
	return nil
}

// mayRefuseWrites reports whether an added object must go first, since it could keep the old ones from coming back.
func mayRefuseWrites(op *operation.Operation) bool {
	return op.Group == object.ValidatingWebhook.Group || op.Is(object.ResourceQuota, object.LimitRange, object.HPA)
}

// admissionLag is how long the API server may go on enforcing a policy or a webhook that has been deleted.
const admissionLag = 15 * time.Second

// awaitAdmission gives the API server that time to accept each write that its dry run has not passed. The write itself reports a refusal.
func (r *rollback) awaitAdmission(ctx context.Context, checked *check.Result) {
	refused := slices.DeleteFunc(slices.Clone(checked.Operations.Wanted), func(op *operation.Operation) bool {
		return !op.Writes() || checked.DryRun.Of(op).Accepted
	})
	_ = cluster.Poll(ctx, admissionLag, func() (bool, error) {
		refused = slices.DeleteFunc(refused, func(op *operation.Operation) bool { return dryrun.Admits(ctx, r.Cluster.Client, op) })
		return len(refused) == 0, nil
	})
}

func (r *rollback) newExecutor(checked *check.Result) *executor {
	work := r.Work
	work.Checked = checked
	x := newExecutor(work, r.attempt, func(ctx context.Context, _ *plan.Node, op *operation.Operation) (backend.Written, error) {
		switch {
		case op == nil:
			return backend.Written{}, nil
		case op.Action == operation.Refuse:
			return backend.Written{}, apply.Error{Err: errors.New(op.Refusal)}
		}
		return backend.Direct(ctx, apply.New(r.Cluster.Client), op)
	})
	x.waiter = r.newWaiter()
	x.waiter.Expects, x.mayPrune = nil, true
	// The slots are the rollback's own: a workload that has failed never returns its slot.
	x.limit(rollout.OneAtATime(), true)
	x.onError = func(op *operation.Operation, err error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if operation.CannotGoBack(op, err) {
			r.Log.Warn(err.Error())
			r.notBack = append(r.notBack, op.ID)
		} else {
			r.problems = append(r.problems, err)
		}
	}
	return x
}

func (r *rollback) note(ops operation.List) {
	for _, op := range ops.Wanted {
		if op.LeftAsIs != "" && op.Warns {
			r.Log.Warn(fmt.Sprintf("%s stays as it is, since %s", op.ID, op.LeftAsIs))
			r.notBack = append(r.notBack, op.ID)
		}
		if op.Is(object.Job) && op.Wanted.Body.Get("spec", "ttlSecondsAfterFinished") != nil {
			r.expiring = append(r.expiring, op.ID)
		}
	}
	for _, op := range ops.Leaving {
		if op.Action != operation.Release {
			continue
		}
		r.stay = append(r.stay, op.ID)
		if !op.Prunes() {
			r.inventory.Release(op.ID)
		}
	}
}

func (r *rollback) writeRevision(status record.Status, detail string) error {
	r.revision.Description = fmt.Sprintf("Rollback to %d%s", r.record.Fallback.Revision, detail)
	_, err := r.Cluster.Store.PutRevision(r.revision, status)
	return err
}

func (r *rollback) succeed(ctx context.Context) error {
	if err := r.attempt.checkClaim(ctx); err != nil {
		return err
	}
	if err := r.writeRevision(record.Deployed, ""); err != nil {
		return err
	}
	if err := r.attempt.save(ctx, r.inventory, func(rec *record.Record) {
		if stored, isFiled := rec.Snapshots[rec.Fallback.Revision]; isFiled {
			rec.Snapshots[rec.Revision] = stored
		}
		rec.Rollback, rec.Completed, rec.Fallback.Revision = nil, r.expiring, rec.Revision
		// A record that is behind Helm's gives the release back to Helm, to be adopted again.
		if rec.Render == "" {
			rec.Revision--
		}
	}); err != nil {
		return err
	}
	return r.Cluster.Store.Retire(ctx, r.record.Revision, r.In.MaxHistory, true)
}

// stop ends a rollback that met an error. One that was interrupted is still pending. One that failed is not, or it could
// keep a mended program out for ever.
func (r *rollback) stop(ctx context.Context, cause error) error {
	interrupted := ctx.Err() != nil
	ctx, cancel := withGracePeriod(ctx)
	defer cancel()
	if r.revision != nil && r.attempt.checkClaim(ctx) == nil {
		cause = errors.Join(cause, r.writeRevision(record.Failed, " failed: "+text.FirstLine(r.Log.Clean(cause.Error()))))
	}
	if interrupted {
		return errors.Join(cause, errors.New("the next `pulumi up` finishes it"))
	}
	err := r.attempt.save(ctx, r.inventory, func(rec *record.Record) {
		rec.Rollback, rec.Closed, rec.Fingerprint, rec.Inputs = nil, false, "", nil
	})
	return errors.Join(cause, err, errors.New("the next `pulumi up` upgrades from here: to go back, revert the program first"))
}
