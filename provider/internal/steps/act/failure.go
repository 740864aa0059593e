package act

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// This file ends an update that has failed, or that the engine has called off.

// GracePeriod is how long such an update has to say so in the record.
const GracePeriod = 10 * time.Second

// withGracePeriod gives a context that outlasts a cancellation by that time.
func withGracePeriod(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), GracePeriod)
}

// fail marks the revision failed, since a pending one locks Helm out, and adds to cause what was left undone.
func (u *update) fail(ctx context.Context, cause error) error {
	switch {
	case u.pendingRollback.Load() != nil:
		return cause
	case !u.isOpen():
		return errors.Join(cause, u.leftUndone())
	case ctx.Err() != nil || errors.Is(cause, engine.ErrEnded):
		return u.stopShort(ctx, cause)
	}
	recording, cancel := withGracePeriod(ctx)
	defer cancel()
	if err := u.stop(recording, "Failed: "+text.FirstLine(u.Log.Clean(cause.Error()))); err != nil {
		return errors.Join(cause, u.leftUndone(), err)
	}
	inv := u.executor.inventory()
	if u.mayRollBack() && !errors.Is(cause, record.ErrOvertaken) {
		// An engine that has called the rollback off shows no error of ours, but a warning.
		if inv, cause = u.startRollback(ctx, inv, cause); ctx.Err() != nil {
			u.Log.Warn(cause.Error())
		}
	} else {
		cause = u.staysFailed(cause)
	}
	// The engine refuses these if it is already ending, and would show a failure of theirs in place of the cause.
	recording, cancel = withGracePeriod(ctx)
	defer cancel()
	_, _ = u.Backend.Record(recording, inv)
	if err := u.prepareDestroy(recording, inv); err != nil && u.hasPreDeleteHooks() {
		u.Log.Warn(fmt.Sprintf("until an update finishes, `destroy --continue-on-error` may delete objects past a failed pre-delete hook, since %v. "+
			"This one has failed: %s", err, text.FirstLine(cause.Error())))
	}
	return cause
}

// prepareDestroy registers the Uninstall after a failure, if there may be none, or if it must name children that the old one does not.
func (u *update) prepareDestroy(ctx context.Context, inv inventory.Inventory) (err error) {
	var rest []engine.URN
	switch {
	case u.hasPreDeleteHooks() && u.executor.held:
		if rest, err = u.Backend.RegisterRest(ctx, inv); err != nil {
			return err
		}
	case !u.Decision.Install:
		return nil
	}
	return u.registerUninstall(ctx, u.executor, rest)
}

// outputsAfterFailure are the chart's last outputs, with the revision that the record now has. They are nil if it has none.
func (u *update) outputsAfterFailure(ctx context.Context) map[string]any {
	last := u.Observed.Stack.Chart
	if last == nil || last.Inputs()["revision"] == nil || !u.isOpen() {
		return nil
	}
	rec, _ := u.Cluster.Store.Record(ctx) // the failure is what the user must hear of
	if rec == nil {
		return nil
	}
	outputs := last.Unchanged()
	outputs["revision"] = rec.Revision
	return outputs
}

// stopShort ends an attempt that the engine has called off. The engine shows no error of ours by now, but a warning.
func (u *update) stopShort(ctx context.Context, cause error) error {
	why := whyEnded(ctx, cause)
	ctx, cancel := withGracePeriod(ctx)
	defer cancel()
	u.Log.Warn(u.whereStopped(why))
	return errors.Join(fmt.Errorf("%w: %s", engine.ErrEnded, why), u.stop(ctx, "Stopped: "+u.Log.Clean(why)))
}

// whyEnded words the reason for which the engine has called a chart off.
func whyEnded(ctx context.Context, cause error) string {
	// A registration may be turned down a moment before the call that says why.
	select {
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
	if why := context.Cause(ctx); errors.Is(why, engine.ErrCancelled) || why != nil && !errors.Is(cause, engine.ErrEnded) {
		return why.Error()
	}
	return text.FirstLine(cause.Error())
}

// mayRollBack reports whether the run works on an upgrade that is to be rolled back if it fails.
func (u *update) mayRollBack() bool {
	return u.In.RollbackOnFailure && u.hasRevision() && !u.Decision.Install && !u.Decision.Quiet
}

// startRollback follows an upgrade that has failed. It returns the inventory as it then is, and the update's error.
func (u *update) startRollback(ctx context.Context, inv inventory.Inventory, cause error) (inventory.Inventory, error) {
	if !u.hasFallback.Load() {
		return inv, u.staysFailed(errors.Join(cause, errors.New("nothing is rolled back, since the revision before this one did not finish either")))
	}
	summary := text.FirstLine(u.Log.Clean(cause.Error()))
	recording, cancel := withGracePeriod(ctx)
	defer cancel()
	// From here on the record describes the revision that the rollback leads to.
	if err := u.edit(recording, func(rec *record.Record) {
		rec.Rollback = &record.Rollback{Fingerprint: rec.Fingerprint, Outcome: rec.Outcome, Cause: summary, Hooks: u.hooksThatRan()}
		rec.Revision, rec.Edition, rec.Closed = rec.Revision+1, rec.Fallback.Edition, true
		rec.Explain("Rolling back: " + summary)
	}); err != nil {
		return inv, u.staysFailed(errors.Join(cause, fmt.Errorf("the rollback could not begin: %w", err)))
	}
	u.Log.Info(fmt.Sprintf("Rolling back: revision %d has failed", u.Decision.Revision))
	outcome, inv, err := u.rollBack(ctx, inv)
	if err == nil {
		err = fmt.Errorf("%w: %s\nThe next `pulumi up` tries the upgrade again, so first correct the cause, or revert the program", ErrRolledBack, outcome)
	}
	return inv, errors.Join(u.ofRevision(cause), err)
}

// hooksThatRan names those of the revision's hooks that have begun, in this attempt or in an earlier one.
func (u *update) hooksThatRan() (names []string) {
	for _, hook := range u.hooks {
		ranBefore := !u.Decision.New && slices.ContainsFunc(hook.Events(), u.Observed.Record.Hooks.Finished)
		if name := u.Log.Clean(hook.String()); (hook.HasBegun() || ranBefore) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
