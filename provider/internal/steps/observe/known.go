package observe

import (
	"fmt"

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
	return r.Record != nil && r.LatestIsRollbackTo(revision)
}

// LatestIsRollbackTo is the same for a release whose record may have been deleted.
func (r Known) LatestIsRollbackTo(revision int) bool {
	return r.History.Latest().Status == record.Deployed && r.Description == fmt.Sprint("Rollback to ", revision)
}
