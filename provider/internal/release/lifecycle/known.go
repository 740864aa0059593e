package lifecycle

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// Known is what is known of a release before its chart is rendered.
type Known struct {
	Release object.Owner
	// Chart is the URN of the chart resource.
	Chart string
	// Record is nil if the cluster has none.
	Record  *record.Record
	History record.History
	// Description is that of the latest revision, if that is Helm's.
	Description string
	// Proven says that this stack's state has one of the record's tokens. A URN alone proves nothing: two backends
	// can each have a stack of the same name.
	Proven bool
	// InState says that the state has the chart's Release part for this very release, and Attempt is that part's.
	InState bool
	Attempt int
}

// Author is who wrote a release's latest revision.
type Author int

// The authors.
const (
	Nobody Author = iota
	Helm
	Chartwave
)

// Author tells whose release it is.
func (r Known) Author() Author {
	switch latest := r.History.Latest(); {
	case latest.Status == record.Uninstalled:
		return Nobody
	case latest.Number > 0 && (r.Record == nil || latest.Number > r.Record.Revision || latest.Unmanaged):
		return Helm
	case r.Record == nil:
		return Nobody
	// The record is written just before the first revision, and `helm uninstall` leaves it behind.
	case latest.Number == 0 && (r.Record.Installed || !r.Record.Unrecorded):
		return Nobody
	}
	return Chartwave
}

// Next gives the number of a new revision, and whether it is an install. A render needs both.
func (r Known) Next() (revision int, install bool) {
	latest := r.History.Latest().Number
	switch r.Author() {
	case Helm:
		return latest + 1, r.History.Deployed().Number == 0
	case Chartwave:
		return max(r.Record.Revision, latest) + 1, !r.Record.Installed
	}
	return latest + 1, true
}

// HelmRolledBackTo reports whether the latest revision is that of a `helm rollback` to the given one.
func (r Known) HelmRolledBackTo(revision int) bool {
	return r.Record != nil && r.History.Latest().Status == record.Deployed && r.Description == fmt.Sprint("Rollback to ", revision)
}

// Refusal is Decide for the states that no render could change. It returns nil in all others.
func (r Known) Refusal(adopt bool) *Decision {
	refuse := func(state State, format string, args ...any) *Decision {
		return &Decision{State: state, Action: Refuse, Reason: fmt.Sprintf(format, args...)}
	}
	switch latest := r.History.Latest(); {
	case r.Record != nil && !r.Proven && (r.Record.Owner != r.Chart || !r.Record.Unrecorded):
		return refuse(OwnedElsewhere, "%s", OwnedBy(r.Release, r.Record.Owner, r.Chart))
	case r.Author() != Helm:
		return nil
	case !adopt && r.Record != nil:
		return refuse(Unmanaged, "Helm has changed release %s since the last update: its revision %d says %q. "+
			"Set `adopt: true` to put the program's release back; or, after a rollback, set rollbackTo to stay there", r.Release, latest.Number, r.Description)
	case !adopt:
		return refuse(Unmanaged, "Helm manages a release %s (revision %d). Set `adopt: true` to take it over as it runs, "+
			"or give this chart another name or namespace", r.Release, latest.Number)
	case latest.Status.IsPending(), latest.Status == record.Uninstalling:
		return refuse(Unmanaged, "Helm's release %s is %s; let that finish, or run `helm rollback`, before adopting it", r.Release, latest.Status)
	}
	return nil
}

// OwnedBy words the refusal of a release that the chart with the URN theirs has.
func OwnedBy(owner object.Owner, theirs, ours string) string {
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
