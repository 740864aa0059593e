package operation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// This file decides on the objects of the inventory that the run does not want.

// Surroundings is what else bears on them.
type Surroundings struct {
	// Hooks are the hook objects that the run makes, and Awaited the objects outside the chart that it waits for.
	Hooks, Awaited []object.ID
	// Retention, Rules and CRDs, the definitions of custom kinds, are the present program's word on what is retained.
	Retention plan.Retention
	Rules     []plan.Rule
	CRDs      map[schema.GroupKind]object.Fields
	// ManagedElsewhere has the UIDs of the objects that other resources of the stack manage.
	ManagedElsewhere map[string]bool
	// NamespacesInUse hold a wanted object, or the release's record.
	NamespacesInUse map[string]bool
	// TakenOver has the Secrets that a controller is to write, with the wanted object that asks for it.
	TakenOver map[object.ID]object.ID

	leaving map[object.ID]bool
}

// ForLeaving gives operations to the objects that have left the chart. One that is gone gets none, unless it may have left its pods running.
func ForLeaving(all []Found, s Surroundings, p Policy) (ops []*Operation) {
	inUse := map[string]bool{}
	maps.Copy(inUse, s.NamespacesInUse)
	s.NamespacesInUse = inUse
	s.leaving = map[object.ID]bool{}
	for _, left := range all {
		s.leaving[left.Entry.ID] = !left.Entry.Released
	}
	// A Namespace stays for what stays in it, so it is judged last.
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b Found) int { return cmp.Compare(b.Entry.Namespace, a.Entry.Namespace) })
	for _, left := range all {
		if op := forLeaving(left, s, p); op != nil {
			ops = append(ops, op)
			inUse[op.Namespace] = inUse[op.Namespace] || op.Action != Delete
		}
	}
	return ops
}

func forLeaving(left Found, s Surroundings, p Policy) *Operation {
	e := left.Entry
	op := &Operation{ID: e.ID, Action: Release, Entry: e, Live: left.Live, release: p.Release}
	switch {
	case slices.Contains(s.Hooks, e.ID) && !e.Released:
		op.Reason = apply.IsAHook
	case left.Known && !e.Orphaning && (left.Live == nil || left.Live.Terminating() && !isBeingPruned(e)):
		return nil
	case e.Successor != "":
		return forPredecessor(e, left.Live, p.Release)
	case e.Released, e.Deployed && p.RollsBack:
		op.Action = Keep
	case !left.Known:
		// Its entry stays, for a later update.
		op.Postpone(apply.IsUnknown)
	default:
		op.decideLeaving(s, p)
	}
	return op
}

// isBeingPruned reports whether an update has begun to delete the entry's object, and would have waited for it to go.
func isBeingPruned(e *inventory.Entry) bool {
	return e.Dropped && !e.Released && !e.HoldsData() && e.Sent.Body.Annotation(object.SkipAwait) != "true"
}

func (op *Operation) decideLeaving(s Surroundings, p Policy) {
	e := op.Entry
	last := &object.Object{ID: e.ID, Body: e.Sent.Body, Source: e.Sent.Source}
	if last.Body == nil {
		last.Body = op.Live
	}
	retains, unreadable := s.Retention.Retains(last, s.CRDs[e.GroupKind()], s.Rules)
	op.retained = retains || p.Retain
	mayLoseData := s.allowsDataLoss(last, p)
	deletion := Removal(e, op.Live, p.Release, p.Timeout)
	deletion.AllowsDataLoss = mayLoseData
	deletion.SparesTakenOver = s.mayBeTakenOver(last, op.Live)
	switch spared := deletion.Spares(op.Live); {
	case slices.Contains(s.Awaited, e.ID):
		op.Reason = "the chart waits for it as an external object"
	case spared != "" && spared != apply.HoldsData:
		op.Reason = spared
	case s.TakenOver[e.ID].Name != "":
		op.Reason = apply.Reason(fmt.Sprintf("%s takes it over", s.TakenOver[e.ID]))
	case e.Adopted:
		op.Reason = "the update that adopted it did not finish"
	case s.ManagedElsewhere[op.Live.UID()]:
		op.Reason = "another resource of the stack manages it"
	case unreadable != nil:
		op.Reason = apply.Reason(unreadable.Error())
	case e.HasPassword && !op.retained && !mayLoseData:
		op.retained, op.Reason = true, "it holds a generated value, which data elsewhere may depend on"
	case op.retained || e.Retain && !e.HoldsData():
		op.Reason = apply.IsRetained
	case spared != "" || e.Retain:
		op.Reason = cmp.Or(spared, apply.IsRetained)
	case e.Is(object.Namespace) && s.NamespacesInUse[e.Name]:
		op.Reason = "it is still in use"
	case p.Protect && !e.Deployed:
		op.Reason = "the chart is protected"
	case p.Protect:
		op.Refusef("this update would delete %s, and the chart is protected. Keep that in the chart, retain it with a rule, or lift `protect`", e.ID)
	default:
		op.Action, op.Deletion, op.DataLoss = Delete, &deletion, op.MayHoldData()
	}
}

// allowsDataLoss goes by the program that is now running, which says nothing of an earlier revision.
func (s Surroundings) allowsDataLoss(last *object.Object, p Policy) bool {
	return (plan.RuleDeletes(s.Rules, last) || last.Is(object.CRD)) && !p.RollsBack && !p.GoesBack
}

// mayBeTakenOver is false if the chart itself has given the object a controller, or if that leaves too.
func (s Surroundings) mayBeTakenOver(last *object.Object, live object.Fields) bool {
	return last.Body.Controller(last.Namespace).Name == "" && !s.leaving[live.Controller(last.Namespace)]
}

// Removal is the deletion of an entry's object. live is needed only for a CRD, which bears no release's name.
func Removal(e *inventory.Entry, live object.Fields, release object.Owner, timeout time.Duration) apply.Deletion {
	sent := e.Sent.Body
	own, _ := sent.Timeout() // it was checked before the object was written
	d := apply.Deletion{
		ID: e.ID, Cause: apply.Unwanted, Ownership: e.Ownership(release), Propagation: propagation(e), Timeout: cmp.Or(own, timeout),
		OverridesAnnotation: !e.Retain && (sent.AsksToStay() || e.Shared),
	}
	if sent.Annotation(object.SkipAwait) == "true" {
		d.Timeout = 0
	}
	if e.Is(object.CRD) && e.Owns(live, release) {
		d.UID, d.Releases = live.UID(), append(d.Releases, live.Owner())
	}
	return d
}

// propagation reads the Kubernetes provider's annotation. By default a deletion waits for the pods, if there are any.
func propagation(e *inventory.Entry) metav1.DeletionPropagation {
	policies := []metav1.DeletionPropagation{metav1.DeletePropagationOrphan, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground}
	for _, policy := range policies {
		if strings.EqualFold(e.Sent.Body.Annotation("pulumi.com/deletionPropagationPolicy"), string(policy)) {
			return policy
		}
	}
	if e.IsWorkload() || e.Is(object.Job, object.CronJob) || e.IsCustom() && e.Deployed {
		return metav1.DeletePropagationForeground
	}
	return metav1.DeletePropagationBackground
}

// ForUninstall gives the operations that end a release. As with Helm, data goes too, unless it is to be kept.
func ForUninstall(inv inventory.Inventory, release object.Owner, timeout time.Duration) (ops []*Operation) {
	for _, e := range inv.Sorted() {
		op := &Operation{ID: e.ID, Action: Release, Entry: e, release: release}
		switch {
		case e.Released, e.EngineDeletes == inventory.Yes:
			continue
		case e.Successor != "":
			op = forPredecessor(e, nil, release)
		case e.Adopted:
		case e.Retain:
			op.Action = Keep
		default:
			op.Action, op.Deletion = Delete, new(Removal(e, nil, release, timeout))
			op.Deletion.AllowsDataLoss = true
		}
		ops = append(ops, op)
	}
	return ops
}

// Prunes reports whether the operation is carried out with the pruning: it deletes, gives an adopted object back, or
// takes the release's mark off a CRD.
func (op *Operation) Prunes() bool {
	return op.Action == Delete || op.Action == Release && (op.Entry.Original != nil || op.Entry.Shared)
}

// IsOurs reports whether the live object is the entry's.
func (op *Operation) IsOurs() bool {
	return op.Entry != nil && op.Live != nil && op.Entry.Owns(op.Live, op.release)
}
