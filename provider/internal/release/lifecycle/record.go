package lifecycle

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// Record is what is known of a release before its chart is rendered.
type Record struct {
	Release object.Owner
	// Chart is the URN of the chart resource.
	Chart string
	// Book is nil if the cluster has none.
	Book    *record.Book
	History record.History
	// Description is that of the latest revision, if that is Helm's.
	Description string
	// Proven says that this stack's state has one of the book's tokens. A URN alone proves nothing: two backends
	// can each have a stack of the same name.
	Proven bool
	// InState says that the state has the chart's Release part for this very release, and Attempt is that part's.
	InState bool
	Attempt int
}

// Keeper is who wrote a release's latest revision.
type Keeper int

// The keepers.
const (
	Nobody Keeper = iota
	Helm
	Chartwave
)

// Keeper tells whose release it is.
func (r Record) Keeper() Keeper {
	switch latest := r.History.Latest(); {
	case latest.Status == helmrelease.StatusUninstalled:
		return Nobody
	case latest.Number > 0 && (r.Book == nil || latest.Number > r.Book.Revision || latest.Foreign):
		return Helm
	case r.Book == nil:
		return Nobody
	// The book is written just before the first revision, and `helm uninstall` leaves it behind.
	case latest.Number == 0 && (r.Book.Installed || !r.Book.Unrecorded):
		return Nobody
	}
	return Chartwave
}

// Next gives the number of a new revision, and whether it is an install. A render needs both.
func (r Record) Next() (revision int, install bool) {
	latest := r.History.Latest().Number
	switch r.Keeper() {
	case Helm:
		return latest + 1, r.History.Deployed().Number == 0
	case Chartwave:
		return max(r.Book.Revision, latest) + 1, !r.Book.Installed
	}
	return latest + 1, true
}

// Refusal is Decide for the states that no render could change. It returns nil in all others.
func (r Record) Refusal(adopt bool) *Decision {
	refuse := func(state State, format string, args ...any) *Decision {
		return &Decision{State: state, Action: Refuse, Reason: fmt.Sprintf(format, args...)}
	}
	switch latest := r.History.Latest(); {
	case r.Book != nil && !r.Proven && (r.Book.Owner != r.Chart || !r.Book.Unrecorded):
		return refuse(Claimed, "%s", ClaimedBy(r.Release, r.Book.Owner, r.Chart))
	case r.Keeper() != Helm:
		return nil
	case !adopt && r.Book != nil:
		return refuse(Foreign, "Helm has changed release %s since the last update: its revision %d says %q. "+
			"Set `adopt: true` to put the program's release back", r.Release, latest.Number, r.Description)
	case !adopt:
		return refuse(Foreign, "Helm manages a release %s (revision %d). Set `adopt: true` to take it over as it runs, "+
			"or give this chart another name or namespace", r.Release, latest.Number)
	case latest.Status.IsPending(), latest.Status == helmrelease.StatusUninstalling:
		return refuse(Foreign, "Helm's release %s is %s; let that finish, or run `helm rollback`, before adopting it", r.Release, latest.Status)
	}
	return nil
}

// ClaimedBy words the refusal of a release that the chart with the URN theirs has.
func ClaimedBy(owner object.Owner, theirs, ours string) string {
	them, us := resource.URN(theirs), resource.URN(ours)
	advice := fmt.Sprintf("if that stack is gone, delete the Secret chartwave.%s in namespace %s and set `adopt: true`", owner.Name, owner.Namespace)
	switch {
	case them == us:
		theirs += " in another stack of the same name, or in a state that this stack no longer has"
	case them.IsValid() && them.Stack() == us.Stack() && them.Project() == us.Project():
		advice = fmt.Sprintf("if this chart is that one renamed or moved, add the resource option `aliases: [%q]`", theirs)
	}
	return fmt.Sprintf("release %s belongs to %s. Give this chart another name or namespace; or, %s", owner, theirs, advice)
}
