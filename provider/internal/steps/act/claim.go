package act

import (
	"context"
	"errors"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
)

// This file stops a run that another writer has overtaken: Helm, another run of the stack, or another stack.

// checkUnchanged refuses to begin on a release that has got another revision since it was observed.
func (a *attempt) checkUnchanged(ctx context.Context) error {
	history, err := a.Cluster.Store.History(ctx)
	if err != nil || history.Latest().Number == a.Observed.History.Latest().Number {
		return err
	}
	rec, _ := a.Cluster.Store.Record(ctx) // it is a refusal all the same
	return a.overtakenBy(rec)
}

// overtakenBy is the refusal for a record that is no longer as it was observed. If there was none, another chart has begun to install the release.
func (a *attempt) overtakenBy(rec *record.Record) error {
	if rec != nil && a.Observed.Record == nil {
		return errors.New(decide.OwnedBy(a.Observed.Release, rec.Owner, a.Observed.Chart))
	}
	return record.Overtaken(a.Observed.Release)
}

// claimAge is how long an answer of checkClaim serves, so that a burst of writes asks once.
const claimAge = 100 * time.Millisecond

// checkClaim comes before each write. It fails once someone else has begun to change the release.
func (a *attempt) checkClaim(ctx context.Context) error {
	a.claim.Lock()
	defer a.claim.Unlock()
	if a.isOpen() && (a.claim.err != nil || time.Since(a.claim.asked) > claimAge) {
		a.claim.err, a.claim.asked = a.Cluster.Store.CheckClaim(ctx, a.Observed.History), time.Now()
	}
	return a.claim.err
}
