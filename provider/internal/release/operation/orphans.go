package operation

import (
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file is for a StatefulSet that is created while the pods of its predecessor run.

// takeUpOrphans starts a StatefulSet with the pods that its predecessor has left, unless their number is the chart's to say.
// A stored number may be out of date, except for the one that a replacement has taken from that predecessor.
func (d decision) takeUpOrphans() {
	for ordinal := range d.found.Orphans {
		d.orphans = max(d.orphans, ordinal-d.Wanted.Body.Count("spec", "ordinals", "start")+1)
	}
	if d.orphans == 0 || hasCount(d.Wanted.Body) && !d.found.Scaled && !d.Foreign.Covers(drift.Replicas) {
		return
	}
	count := d.orphans
	for _, v := range d.Entry.Others {
		if v.Path == countPath && v.From != "" {
			count = max(count, object.Fields{"replicas": v.Value}.Count("replicas"))
		}
	}
	if count > 1 || hasCount(d.Wanted.Body) {
		d.startWith(count)
	}
}

// guardOrphans refuses a StatefulSet that would take those pods' volumes from them, or could not adopt them. Their names would then stay taken for ever.
func (d decision) guardOrphans() {
	selector := d.Wanted.Body.Get("spec", "selector")
	var strays []string
	for _, ordinal := range slices.Sorted(maps.Keys(d.found.Orphans)) {
		if pod := d.found.Orphans[ordinal]; pod.OwnerReferences == nil && !object.HasUnknown(selector) && !object.Selects(selector, pod.Labels) {
			strays = append(strays, pod.Name)
		}
	}
	switch {
	case strays != nil:
		d.Refusef("%s is gone, and its spec.selector does not match the pods that it has left running: %s. Restore the selector, or delete those pods",
			d.ID, text.List(strays))
	case d.mustKeepVolumes():
		d.refuseEmptyVolumes()
	}
}
