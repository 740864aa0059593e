package operation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// This file settles who wins where others have written to a wanted object too.

func (d decision) subject() drift.Subject {
	s := drift.Subject{
		Want: d.Wanted.Declared, Given: d.Entry.Body(), Live: d.Live, Stated: d.found.Stated, Scaled: d.found.Scaled, Restoring: d.policy.Restores,
		Ignored: d.Wanted.Ignored, Immutable: volumePaths(d.ID), LiveValues: d.LiveValues, Argo: d.found.Argo,
	}
	if !d.Live.IsWhole() {
		s.Stated = nil
	}
	ours := []string{d.write.Manager, object.CreateManager, object.WithheldManager, managerOf(s.Given)}
	if d.Entry != nil {
		ours, s.StateLacksRemoved = append(ours, d.Entry.Manager), d.Entry.LeftRemoved
	}
	s.Ours = func(manager string) bool { return slices.Contains(ours, manager) }
	if !d.Wanted.Shared {
		return s
	}
	// The inventory has no body of a shared CRD. The wanted one serves if it is known to be the same.
	s.Given, s.Ours = nil, crd.IsManager
	if owner := d.Live.Owner(); d.carriesWanted() && (owner == d.policy.Release || owner == object.Owner{}) {
		s.Given = s.Want
	}
	return s
}

// DriftOf tells what others have done to an entry's object since it was written.
func DriftOf(f Found) drift.Report {
	if f.Entry.Sent.Body == nil {
		return drift.Report{}
	}
	return subjectAsSent(f).Inspect()
}

// subjectAsSent holds a live object against what was last written to it.
func subjectAsSent(f Found) drift.Subject {
	e := f.Entry
	return newDecision(e.ID, &Wanted{Version: e.Sent, Declared: e.Sent.Body}, f, Policy{Release: e.Release}).subject()
}

func (d decision) inspect() drift.Report {
	report := d.subject().Inspect()
	d.LiveValues = d.liveValues(report.Edits)
	if d.LiveValues != nil {
		report = d.subject().Inspect()
	}
	d.Edits, d.Foreign, d.write.HandsOverReplicas = report.Edits, report.Foreign, d.found.Scaled
	d.Foreign.Ignored = slices.Concat(d.Foreign.Ignored, volumePaths(d.ID))
	d.write.FormerManagers = d.formerManagers()
	leftovers := normalize.Leftovers(d.Wanted.Body, d.Entry.Body(), d.Live)
	// A forced apply is enough for a CRD, and to claim its fields would mean reading all of it once more.
	if report.Contested && !d.Wanted.Shared || len(leftovers) > 0 {
		d.write.Claim = &drift.Claim{Leftovers: leftovers}
	}
	return report
}

// formerManagers lists those whose place the release takes: Helm, a hook, Pulumi's own chart, a create.
func (d decision) formerManagers() []string {
	former := slices.Concat(drift.Deployers(d.Live), []string{object.CreateManager, object.HookManager, object.WithheldManager, managerOf(d.Entry.Body())})
	if d.Entry != nil {
		former = append(former, d.Entry.Manager)
	}
	if d.policy.Manifests && (d.Entry == nil || d.Entry.Adopted) {
		former = append(former, "kubectl", "kubectl-client-side-apply")
	}
	if d.Wanted.Shared {
		former = append(crd.FormerManagers(d.Live), crd.CreateManager(d.write.Manager))
		if d.Entry != nil {
			former = append(former, crd.Manager(d.Entry.Release), crd.CreateManager(crd.Manager(d.Entry.Release)))
		}
	}
	return slices.DeleteFunc(d.Live.Managers(), func(manager string) bool { return manager == d.write.Manager || !slices.Contains(former, manager) })
}

// presentData is what a Secret holds now, as far as that is known.
func presentData(f Found) object.Fields {
	if f.Live.IsWhole() {
		return f.Live.Map("data")
	}
	return f.Entry.Body().Map("data")
}

// HasOtherData reports whether a Secret holds another value than a stored render gives it. If the templates look that
// value up, a new render would keep it, and so must this run.
func HasOtherData(id object.ID, w *Wanted, f Found) bool {
	if !id.Is(object.Secret) || f.Live == nil {
		return false
	}
	present := presentData(f)
	for key, value := range w.Body.Map("data") {
		if present[key] != nil && present[key] != value {
			return true
		}
	}
	return false
}

// liveValues lists the values of a Secret that somebody has changed, and that the templates would keep.
func (d decision) liveValues(edits []drift.Edit) (values []drift.Value) {
	present, fresh, declared := presentData(d.found), drift.Stored(d.found.InUse).Map("data"), drift.Stored(d.Wanted.Declared).Map("data")
	for _, key := range slices.Sorted(maps.Keys(fresh)) {
		path := drift.Path{"data", key}
		edited := slices.ContainsFunc(edits, func(edit drift.Edit) bool { return slices.Equal(edit.Path, path) })
		if present[key] != nil && present[key] == fresh[key] && declared[key] != nil && (edited || declared[key] != present[key]) {
			values = append(values, drift.Value{Path: path, Value: present[key]})
		}
	}
	return values
}

// The rest of this file keeps the values of others that a write takes from an object, in the inventory's Others.

var countPath = drift.Replicas.String()

func hasCount(body object.Fields) bool { return body.Get("spec", "replicas") != nil }

func isCount(v inventory.OthersValue) bool { return v.Path == countPath && v.From == "" }

// othersCount is the number of pods for a revision that sets none, or nil.
func (op *Operation) othersCount() any {
	others := cmp.Or(op.Entry, &inventory.Entry{}).Others
	if i := slices.IndexFunc(others, isCount); i >= 0 {
		return others[i].Value
	}
	return nil
}

// mayStartWith is false for a stored number of pods that would keep the workload from running, since it may be out of date.
func (d decision) mayStartWith(count any) bool { return d.policy.Restores || !drift.Alike(count, 0) }

// restoreCount keeps the write of a revision that sets no number of pods from scaling the workload to one, which may delete the others' volumes.
func (d decision) restoreCount() {
	if count := d.othersCount(); !hasCount(d.Wanted.Body) && !d.found.Scaled && d.mayStartWith(count) {
		d.startWith(count)
	}
}

// startWith has the write set a number of pods that is not the chart's, unless that is nil.
func (d decision) startWith(count any) {
	if count != nil {
		d.Foreign.Resent = append(d.Foreign.Resent, drift.Value{Path: drift.Replicas, Value: count})
		d.Foreign.Paths = append(slices.Clip(d.Foreign.Paths), drift.Replicas)
	}
}

// resentCount is the number that startWith has set, or nil.
func (op *Operation) resentCount() any {
	resent := object.Fields{"spec": map[string]any{}}
	drift.SetAll(resent, op.Foreign.Resent)
	return resent.Get("spec", "replicas")
}

// owedAdditions gives the fields that others had added to a predecessor which is gone, or nil.
func (d decision) owedAdditions() (added map[string]any) {
	for _, v := range d.Entry.Others {
		if v.Path == "" && v.From != d.Live.UID() {
			added, _ = v.Value.(map[string]any)
		}
	}
	return added
}

// inherit gives a new object what the inventory has of its predecessor, as far as that is still others' to say.
func (d decision) inherit() {
	d.write.Carried = d.owedAdditions()
	wanted, sent := d.Wanted.Body.Get("spec", "replicas"), d.Entry.Body().Get("spec", "replicas")
	for _, v := range d.Entry.Others {
		switch path := drift.Patterns([]string{v.Path}); {
		case isCount(v) && (wanted != nil || !d.mayStartWith(v.Value) || len(d.found.Orphans) > 0):
		case v.Path == countPath && (wanted == nil || d.found.Scaled || drift.Alike(wanted, sent)):
			d.startWith(v.Value)
		case path != nil && d.Foreign.Covers(path[0]):
			d.Foreign.Resent = append(d.Foreign.Resent, drift.Value{Path: path[0], Value: v.Value})
		}
	}
}

// othersBefore brings an entry's Others up to date ahead of the write.
func (op *Operation) othersBefore(stored []inventory.OthersValue) []inventory.OthersValue {
	count, sent := op.resentCount(), op.Entry.Body()
	if hasCount(op.Wanted.Body) {
		count = nil
		if op.IsWorkload() && sent != nil && !hasCount(sent) {
			count = op.Live.Get("spec", "replicas")
		}
	}
	// What was taken from an object that is still there may be out of date.
	others := slices.DeleteFunc(slices.Clone(stored), func(v inventory.OthersValue) bool {
		return isCount(v) && count != nil || v.From != "" && v.From == op.Live.UID()
	})
	if count != nil && !drift.Alike(count, 1) {
		others = append(others, inventory.OthersValue{Path: countPath, Value: count})
	}
	return others
}

// owedToSuccessor is what others have set in the object that a Recreate deletes.
func (op *Operation) owedToSuccessor() (others []inventory.OthersValue) {
	if op.Action != Recreate {
		return nil
	}
	for _, resent := range op.Foreign.Resent {
		others = append(others, inventory.OthersValue{Path: resent.Path.String(), Value: resent.Value, From: op.Live.UID()})
	}
	if added := op.write.Carried; added != nil {
		others = append(others, inventory.OthersValue{Value: map[string]any(added), From: op.Live.UID()})
	}
	return others
}

// othersAfter is what is left of those after the write: the number of pods, unless the object has gone back to the default.
func (op *Operation) othersAfter(before []inventory.OthersValue) []inventory.OthersValue {
	defaults := op.Writes() && !hasCount(op.Wanted.Body) && op.resentCount() == nil && (hasCount(op.Entry.Body()) || !op.InPlace())
	return slices.DeleteFunc(before, func(v inventory.OthersValue) bool { return v.From != "" || defaults })
}

// NoteOthers is for an object that is displaced, and that a rollback may have to make again. live is all of it.
func (op *Operation) NoteOthers(live object.Fields) {
	subject := subjectAsSent(Found{Entry: op.Entry, Live: live})
	op.owed = slices.DeleteFunc(slices.Clone(op.Entry.Others), func(v inventory.OthersValue) bool { return !isCount(v) })
	if count := live.Get("spec", "replicas"); op.IsWorkload() && count != nil {
		op.owed = append(op.owed, inventory.OthersValue{Path: countPath, Value: count, From: live.UID()})
	}
	if added := subject.Additions(subject.Inspect().Foreign.Filled, drift.Patterns(append(ImmutablePaths(op.ID, nil), "spec.paused"))); added != nil {
		op.owed = append(op.owed, inventory.OthersValue{Value: map[string]any(added), From: live.UID()})
	}
}
