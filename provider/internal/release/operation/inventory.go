package operation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// This file says what the operations make of the inventory.

// Outcome is what has come of an operation.
type Outcome struct {
	// UID is that of the object, if it was written.
	UID string
	// Wrote says that it was, which a backend may do for a Keep too.
	Wrote bool
	// Sent is set if what was written is not what was wanted, as a policy's remediation has it.
	Sent object.Fields
	// EngineDeletes is set if the object has been registered as a child.
	EngineDeletes inventory.Answer
}

// Inventory is the inventory once the operations with the given outcomes are done. It says of the others that they may
// have been, and so, with no outcomes, is what to store before the first write.
func (l List) Inventory(outcomes map[object.ID]Outcome) inventory.Inventory {
	inv := inventory.Inventory{Entries: make(map[object.ID]*inventory.Entry, len(l.byID)), Stored: true}
	for _, op := range l.Wanted {
		if op.LeftAsIs != "" && op.Entry != nil && !op.IsOurs() && !op.Wanted.Shared {
			continue
		}
		e := op.begun()
		if outcome, done := outcomes[op.ID]; done {
			op.complete(e, outcome)
		}
		inv.Entries[op.ID] = e
	}
	for _, op := range l.Leaving {
		e := *op.Entry
		if e.Released && !op.IsOurs() {
			continue
		}
		e.Retain, inv.Entries[op.ID] = e.Retain || op.retained, &e
		// Such an object's resource is about to be held, as a retained one.
		if e.EngineDeletes != "" && (op.retained || op.IsPostponed()) {
			e.EngineDeletes = cmp.Or(outcomes[op.ID].EngineDeletes, inDoubt(e.EngineDeletes))
		}
	}
	return inv
}

// NeedsNote reports whether the stored inventory must follow an operation's write: it deletes an object whose successor is owed something, or
// makes such a successor.
func (l List) NeedsNote(op *Operation) bool {
	isOwed := op.Writes() && op.Entry != nil && (op.Entry.Orphaning || slices.ContainsFunc(op.Entry.Others, isOwedToSuccessor))
	return isOwed || op.owedToSuccessor() != nil || op.orphansStatefulSetPods() ||
		slices.ContainsFunc(op.Displaces, func(displaced Displacement) bool { return l.Find(displaced.ID).owed != nil })
}

// NoteDeletions adds to an inventory what a later run could not learn once an operation has deleted the objects in its way.
// hasSuccessor says that the operation has gone on to write its own object, which is then owed nothing.
func (l List) NoteDeletions(inv inventory.Inventory, op *Operation, hasSuccessor bool) {
	for _, displaced := range op.Displaces {
		if e, owed := inv.Entries[displaced.ID], l.Find(displaced.ID).owed; e != nil && owed != nil {
			e.Others = owed
		}
	}
	if e := inv.Entries[op.ID]; hasSuccessor {
		e.Others, e.Orphaning = slices.DeleteFunc(e.Others, isOwedToSuccessor), false
	} else {
		e.Others, e.Orphaning = append(e.Others, op.owedToSuccessor()...), e.Orphaning || op.orphansStatefulSetPods()
	}
}

func isOwedToSuccessor(v inventory.OthersValue) bool { return v.From != "" }

func (op *Operation) orphansStatefulSetPods() bool {
	return op.Is(object.StatefulSet) && op.OrphansPods()
}

func inDoubt(engineDeletes inventory.Answer) inventory.Answer {
	if engineDeletes == inventory.Yes {
		return inventory.Maybe
	}
	return engineDeletes
}

// Finish notes in an inventory that its revision has finished. That alone takes back a Retain, and ends an adoption.
func (l List) Finish(inv inventory.Inventory) {
	for id, e := range inv.Entries {
		// A child that the revision has not registered is held by now.
		if e.EngineDeletes == inventory.Maybe {
			e.EngineDeletes = inventory.No
		}
		switch op := l.Find(id); {
		case op.Wanted != nil:
			e.Deployed, e.Retain, e.Adopted, e.Original, e.PodsBefore = true, op.Wanted.Retain, false, nil, 0
		case op.Action == Release && !op.Prunes():
			inv.Release(id)
		default:
			e.Dropped = true
		}
	}
}

// ChangesInventory reports whether the operation must be stored although it may write nothing.
func (op *Operation) ChangesInventory() bool {
	return op.Action != Keep || op.Wanted != nil && op.Entry != nil && op.Entry.Retain != op.Wanted.Retain
}

// Retains reports whether a wanted object is to outlive its chart for as long as this revision has not finished.
func (op *Operation) Retains() bool {
	return op.Wanted.Retain || op.IsAdoption() || op.Entry != nil && (op.Entry.Retain || op.Entry.Adopted)
}

// WritesNewVersion reports whether the operation writes other content than was last sent, and so is no mere repair.
func (op *Operation) WritesNewVersion() bool {
	return op.Writes() && (op.Entry == nil || op.Entry.Sent.Hash != op.Wanted.Hash || op.Entry.Sent.Digest != op.Wanted.Digest)
}

func (op *Operation) begun() *inventory.Entry {
	e := &inventory.Entry{ID: op.ID, Release: op.release}
	if op.Entry != nil {
		*e = *op.Entry
	}
	w := op.Wanted
	if op.IsAdoption() {
		e.UID, e.Release, e.Adopted, e.Deployed, e.Original = op.Live.UID(), op.release, true, false, original(op)
	}
	e.Shared, e.Depth, e.Retain, e.HasPassword = w.Shared, w.Depth, e.Retain || w.Retain, e.HasPassword || w.HasPassword
	e.Deployed = e.Deployed && (!e.Dropped || op.Action != Create)
	e.Dropped, e.Released, e.EngineDeletes, e.Others = false, false, inDoubt(e.EngineDeletes), op.othersBefore(e.Others)
	e.Claimed = e.Claimed || op.Writes() && op.TakesOver() || len(op.UndoneEdits()) > 0
	e.Orphaning = e.Orphaning && op.Live == nil
	if op.WritesNewVersion() {
		e.Pending = new(op.version())
	}
	if count := op.Live.Count("spec", "replicas"); op.Is(object.StatefulSet) && op.Live.IsWhole() && count != op.Entry.Body().Count("spec", "replicas") {
		e.PodsBefore = count
	}
	return e
}

// IsAdoption reports whether the operation takes an object that was not the release's, in place or by replacing it.
func (op *Operation) IsAdoption() bool {
	return op.Action == Adopt || op.Action == Recreate && !op.Live.IsHook() && (!op.IsOurs() || op.Entry.Released)
}

func original(op *Operation) object.Fields {
	if op.Is(object.CRD) || !op.Live.IsWhole() {
		return nil
	}
	body := maps.Clone(op.Live)
	delete(body, "status")
	return body
}

func (op *Operation) version() inventory.Version {
	version := op.Wanted.Version
	switch {
	case op.Wanted.Shared:
		version.Body = nil
	case len(op.LiveValues) > 0:
		version.Body = object.New(version.Body, "").Clone().Body
		drift.SetAll(version.Body, op.LiveValues)
	}
	return version
}

func (op *Operation) complete(e *inventory.Entry, outcome Outcome) {
	last := e.Sent
	e.Others, e.Claimed = op.othersAfter(e.Others), e.Claimed && !outcome.Wrote && !op.Writes()
	e.Orphaning = e.Orphaning && !outcome.Wrote
	e.Sent, e.Pending, e.EngineDeletes = op.version(), nil, cmp.Or(outcome.EngineDeletes, e.EngineDeletes)
	switch {
	case outcome.Wrote:
		e.UID, e.Release, e.Manager, e.LeftAt = cmp.Or(outcome.UID, e.UID), op.release, "", ""
		e.LeftRemoved = slices.ContainsFunc(op.LeftEdits(), func(edit drift.Edit) bool { return edit.Live == nil })
		if outcome.Sent != nil {
			e.Sent.Body = outcome.Sent
		}
	case last.Hash == e.Sent.Hash && last.Body != nil:
		e.Sent.Body = last.Body
		if e.Sent.Digest == inventory.Untransformed {
			e.Sent.Digest = last.Digest
		}
	}
	if op.LeftAsIs != "" {
		e.LeftAt = op.Live.Annotation(object.ContentHash)
	}
}
