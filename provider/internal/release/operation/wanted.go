package operation

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// This file decides on an object that the run wants.

// Found is what there is of an object. One that has left the chart has only the first three fields.
type Found struct {
	Entry *inventory.Entry
	// Live is the object in the cluster, or nil. Known is false if the cluster could not be asked.
	Live  object.Fields
	Known bool
	// Stated is the object as the stack's state has it, or nil. It is compared only with a live object that is whole.
	Stated object.Fields
	// Scaled says that an autoscaler which stays sets its replicas.
	Scaled bool
	// Argo is set if Argo Rollouts writes to it.
	Argo *argo.Share
	// Rollout is the live one that has scaled a Deployment down, and runs its pods. StaysScaledDown says that a wanted one goes on with that.
	Rollout         object.Fields
	StaysScaledDown bool
	// Orphans are the pods that a StatefulSet which is gone has left running, by their ordinals.
	Orphans map[int64]metav1.ObjectMeta
	// HasRun says that it is a Job which has had its run.
	HasRun bool
	// HasHookNamesake says that the chart has a hook of the same name.
	HasHookNamesake bool
	// OtherRelease is the Helm release that a shared CRD belongs to, if that is another and still exists.
	OtherRelease object.Owner
	// InUse is a Secret with the generated values that are in use. See HasOtherData.
	InUse object.Fields
}

// decision is one call to For.
type decision struct {
	*Operation
	found  Found
	policy Policy
}

func newDecision(id object.ID, w *Wanted, f Found, p Policy) decision {
	op := &Operation{ID: id, Action: Keep, Wanted: w, Entry: f.Entry, Live: f.Live, release: p.Release, write: apply.Change{Manager: managerOf(w.Body)}}
	if w.Shared {
		op.write.Manager = crd.Manager(p.Release)
	}
	if f.Live.Terminating() {
		op.Live = nil
	}
	// A number that chartwave has written on others' behalf is still not the chart's to take back.
	f.Scaled = f.Scaled || op.othersCount() != nil && !hasCount(w.Body) && !hasCount(f.Entry.Body())
	f.Scaled = f.Scaled || p.Restores && losesEarlierClaims(w, f)
	return decision{op, f, p}
}

func managerOf(body object.Fields) string {
	return cmp.Or(body.Annotation(object.FieldManager), object.ChildManager)
}

// For gives a wanted object its operation.
func For(id object.ID, w *Wanted, f Found, p Policy) *Operation {
	d := newDecision(id, w, f, p)
	if d.Live == nil {
		d.decideAbsent()
	} else {
		d.decidePresent()
	}
	if d.Action == Update || d.Action == Adopt {
		d.guardWrite()
	}
	if d.Writes() && !d.InPlace() {
		d.restoreManagedBy()
	}
	if d.Action == Keep {
		d.Foreign.LeaveEdits(d.Edits, w.Declared, f.Entry.Body())
	}
	return d.Operation
}

// NeedsWholeObject reports whether For must be given more of the live object than its metadata. It seldom must.
func NeedsWholeObject(id object.ID, w *Wanted, f Found, p Policy) bool {
	d := newDecision(id, w, f, p)
	switch {
	case d.Live == nil || d.Live.IsWhole():
		return false
	case id.Is(object.PVC, object.PV), !d.carriesWanted() && id.Is(object.CRD):
		return true
	}
	return d.subject().Suspect() || !w.Shared && (d.reliableSent() == nil || len(d.immutableChanges()) > 0)
}

func (d decision) decideAbsent() {
	isExpiring := d.Is(object.Job) && d.Entry.Body().Get("spec", "ttlSecondsAfterFinished") != nil
	d.Foreign = d.subject().IgnoredOnly()
	switch {
	case d.Entry == nil:
		d.Action = Create
	case !d.found.Known:
		if d.Entry.Differs(d.Wanted.Version, d.Foreign.Paths) {
			d.Action = Update
		}
	case isExpiring && (d.policy.RollsBack || d.found.HasRun && !d.Entry.Differs(d.Wanted.Version, d.Foreign.Paths)):
		d.Expired = true
	default:
		d.Action, d.Missing = Create, d.Entry.Deployed && !d.Entry.Dropped
	}
	if d.Action == Create && d.Entry != nil {
		d.inherit()
	}
	if d.Action == Create {
		d.takeUpOrphans()
		d.stayScaledDown()
		d.selectStablePods()
	}
	if d.Action == Create && d.found.Live != nil {
		d.Deletion = d.replacement(d.found.Live, "")
	}
	if d.orphans > 0 {
		d.guardOrphans()
	}
}

func (d decision) decidePresent() {
	isOurs := d.IsOurs() && !d.Entry.Released
	if !isOurs {
		d.checkAdoption()
	}
	if d.Action == Refuse || d.LeftAsIs != "" {
		return
	}
	report := d.inspect()
	if isOurs {
		d.Added = report.Added
	}
	if isOurs && !slices.Contains(d.Live.Managers(), object.CarriedManager) {
		d.write.Carried = d.owedAdditions()
	}
	switch {
	case !isOurs && !d.Live.IsHook():
		d.Action = Adopt
	case !isOurs, d.write.Carried != nil, d.Entry.Differs(d.Wanted.Version, d.Foreign.Paths):
		d.Action = Update
	case d.takesBackPods(), len(d.Edits) > 0 && report.Refreshed, d.policy.UndoesEdits && (len(d.Edits) > 0 || d.Entry.Claimed):
		d.Action = Update
	case d.policy.Enforces && (!d.carriesWanted() || d.Live.Annotation(object.Lent) != "" || d.hasFailed()):
		d.Action = Update
	}
	if d.Action == Update {
		d.restoreCount()
		d.scaleUpAgain()
		d.leaveEdits(report)
		d.guardLists(report)
	}
	if d.Is(object.CRD) && (d.Action != Keep || !d.carriesWanted()) {
		d.guardCRD()
	}
}

// leaveEdits keeps a write that is neither an upgrade nor a repair, such as one for a new rule or transform, from undoing them.
func (d decision) leaveEdits(report drift.Report) {
	if d.policy.UndoesEdits || d.policy.Enforces || report.Refreshed || !d.IsOurs() {
		return
	}
	declared, given := d.Wanted.Declared, d.Entry.Body()
	staying := slices.DeleteFunc(slices.Clone(d.Edits), func(edit drift.Edit) bool {
		return !edit.CanStay(declared, given) || !edit.CanStay(d.Wanted.Body, given)
	})
	d.Foreign.LeaveEdits(staying, declared, given)
}

// guardLists refuses an update that would drop what a person has added to a list that is written as a whole.
func (d decision) guardLists(report drift.Report) {
	if report.InLists != nil && (report.ChangesLists || len(d.immutableChanges()) > 0 && !d.policy.Restores) {
		d.Refusef("%s cannot take this change and keep what was added by hand: %s. Take that out, or put it into the chart", d.ID, drift.Describe(report.InLists))
	}
}

// carriesWanted reports whether the live object has the wanted version's hash.
func (d decision) carriesWanted() bool {
	return (&inventory.Entry{Shared: d.Wanted.Shared, Release: d.policy.Release}).IsLive(d.Wanted.Version, d.Live)
}

// reliableSent is what was last written, or nil if something else has written another version since.
func (op *Operation) reliableSent() object.Fields {
	if op.Entry == nil || op.Live != nil && !op.Entry.IsLive(op.Entry.Sent, op.Live) {
		return nil
	}
	return op.Entry.Sent.Body
}

// hasFailed reports whether the object is a Job or a Pod that would fail every wait for ever.
func (d decision) hasFailed() bool {
	return d.Is(object.Job, object.Pod) && d.Wanted.Node.Awaited && d.Live != nil && d.policy.Enforces && !d.policy.RollsBack &&
		readiness.Judge(d.Live, readiness.Criteria{}).State == readiness.Failed
}

// checkAdoption refuses an object that the release may not take.
func (d decision) checkAdoption() {
	p, owner, wasHook := d.policy, d.Live.Owner(), d.Live.Annotation(object.HelmHook) != ""
	unmarked := owner == object.Owner{}
	// Without a record of Helm's or of ours, a mark alone may be that of a release which keeps its record elsewhere.
	wasLeftBehind := wasHook || d.Live.AsksToStay() || d.HoldsData() || d.Live.Annotation(object.ContentHash) != ""
	switch {
	case d.Wanted.Shared, d.IsOurs():
	case unmarked && (d.Is(object.CRD) || wasHook && d.found.HasHookNamesake):
	case unmarked && p.Adopt && !p.RollsBack && (p.Manifests || d.Entry != nil):
	case unmarked && p.Manifests:
		d.Refusef("%s exists and belongs to no release. Delete it, exclude it with a rule, or set `adopt: true` to take it over", d.ID)
	case unmarked:
		d.Refusef("%s exists and belongs to no release. Delete it, exclude it with a rule, or give it to this release "+
			"with the annotations %s=%s and %s=%s", d.ID, object.ReleaseName, p.Release.Name, object.ReleaseNamespace, p.Release.Namespace)
	case owner != p.Release:
		d.Refusef("%s belongs to release %s, not to %s; rename it, or exclude it with a rule", d.ID, owner, p.Release)
	case !p.HasRecord && !p.Adopt && !wasLeftBehind:
		d.Refusef("%s belongs to a Helm release %s whose record is not in a Secret; set `adopt: true` to take it over", d.ID, owner)
	}
	if d.Action == Refuse && p.RollsBack {
		d.leaveAsIs("it is not this release's any more")
	}
}

func (d decision) leaveAsIs(reason string) {
	d.Warns = d.Action != Keep
	d.Action, d.Refusal, d.LeftAsIs, d.Immutable = Keep, "", reason, nil
}

func (d decision) guardCRD() {
	stranded := error(nil)
	if d.Live.IsWhole() && !object.HasUnknown(d.Wanted.Body.Get("spec", "scope")) {
		stranded = crd.CheckStored(d.Wanted.Body, d.Live)
	}
	switch {
	case d.found.OtherRelease != object.Owner{}:
		d.leaveAsIs(fmt.Sprintf("it belongs to Helm's release %s", d.found.OtherRelease))
	case d.policy.GoesBack && d.Wanted.Node.Preinstalled && d.Action == Update:
		d.leaveAsIs("rollbackTo changes no CRD of crds/")
	case d.policy.RollsBack && d.Wanted.Shared && !crd.IsShippedBy(d.Live, d.policy.Release):
		d.Action = Keep // the upgrade never reached it
	case stranded == nil:
	case d.policy.Restores || d.Entry != nil && d.Entry.Sent.Hash == d.Wanted.Hash:
		d.leaveAsIs("objects may be stored in a version that the chart's definition lacks")
	default:
		d.Refusef("%v", stranded)
	}
}
