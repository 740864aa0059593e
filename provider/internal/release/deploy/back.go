package deploy

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/rollback"
)

// This file decides when an update rolls back. The rollback package does it.

// Opening is the Release after its step, which can be taken only once in a run.
type Opening struct {
	urn  engine.URN
	step part.Step
}

// Again is what Deploy returns once it has finished an earlier update's rollback. All that was observed is out of date
// then, and no child has been registered: the steps are to be taken again, with this Opening.
type Again struct{ Opening *Opening }

func (Again) Error() string { return "the rollback is finished" }

// open registers what precedes the rollout. A rollback that is owed comes first, if the Release's step shows that this
// is a real update.
func (u *update) open(ctx context.Context) (err error) {
	if u.Opening != nil {
		u.release, err = u.Opening.urn, u.WriteRelease(ctx, u.Opening.step)
	} else if u.Decision.Action == lifecycle.RollBack {
		err = u.registerRelease(ctx, "")
	}
	if step := u.owed.Load(); step != nil && err == nil {
		return u.finishRollback(ctx, &Opening{u.release, *step})
	}
	if err != nil {
		return err
	}
	return u.registerOpening(ctx, u.rollout)
}

func (u *update) finishRollback(ctx context.Context, opening *Opening) error {
	outcome, err := u.rollBack(ctx)
	failed, wanted := u.Observed.Record.Rollback, u.Loaded.Wanted
	if err != nil {
		return err
	}
	// To try the same again at once could end in the same way, and the release would never be left rolled back.
	if failed.Fingerprint == wanted.Fingerprint {
		return fmt.Errorf("the last upgrade failed: %s\n%s. Run `pulumi up` to try the upgrade again", failed.Cause, outcome)
	}
	u.Log.Info(outcome)
	return Again{opening}
}

// mayRollBack reports whether the run works on an upgrade that is to be rolled back if it fails.
func (u *update) mayRollBack() bool {
	return u.In.RollbackOnFailure && u.attempt.hasRevision() && !u.Decision.Install && !u.Decision.Quiet
}

// engageBrake makes the registrations from here on survivable.
func (u *update) engageBrake() {
	if u.mayRollBack() {
		u.brake = newBrake(u.Engine, u.Shared, u.Chart.Workers)
		u.Engine, u.digests = u.brake, true
	}
}

// retreat follows an upgrade that has failed, and returns the update's error.
func (u *update) retreat(ctx context.Context, cause error) error {
	if !u.attempt.hasFallback.Load() {
		return errors.Join(cause, u.leftUndone(), errors.New("nothing is rolled back, since the revision before this one did not finish either"))
	}
	summary := text.FirstLine(u.Log.Clean(cause.Error()))
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), Farewell)
	defer cancel()
	if err := rollback.Begin(recording, u.Observed.Store, summary); err != nil {
		return errors.Join(cause, u.leftUndone(), fmt.Errorf("the rollback could not begin: %w", err))
	}
	u.Log.Info("Rolling back: " + summary)
	outcome, err := u.rollBack(ctx)
	if err == nil {
		err = errors.New(outcome)
	}
	return errors.Join(cause, fmt.Errorf("revision %d failed: %s", u.Decision.Revision, summary), err)
}

func (u *update) rollBack(ctx context.Context) (string, error) {
	u.Shared.rollbacks.RLock()
	defer u.Shared.rollbacks.RUnlock()
	request := rollback.Request{
		Observed: u.Observed, In: u.In, Log: u.Log, Protected: u.Chart.Protect || u.Chart.Retain, Slots: u.slots(rollout.OneAtATime()),
		Given: map[object.ID]string{}, CRDs: u.Live.CRDs, Subcharts: u.Loaded.Subcharts,
	}
	for _, node := range u.Checked.Plan.Objects() {
		request.Planned = append(request.Planned, node.ID)
		if p := u.at(node); p.digest != "" {
			request.Given[p.written.ID()] = p.digest
		}
	}
	return rollback.Finish(ctx, request)
}

// releaseBrake lets the engine hear of a failed step. It then stops listening, so the error is told first.
func (u *update) releaseBrake(err error) error {
	if u.brake == nil {
		return err
	}
	defer close(u.brake.released)
	if u.brake.halted.Err() == nil {
		return err
	}
	u.Shared.AwaitRollbacks()
	u.Log.Error(err.Error())
	lines := strings.Split(err.Error(), "\n")
	return errors.New(lines[len(lines)-1])
}
