package operation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file has what sets a Rollout apart from a Deployment: its old pods may serve long after the update, and its template may be in another object.

// TemplateOf gives the operation of the object that has a wanted workload's pod template. That is its own, unless it is a Rollout with a workloadRef.
func (l List) TemplateOf(op *Operation) *Operation {
	if source := l.Find(op.Wanted.Node.TemplateSource()); source != nil && source.Wanted != nil {
		return source
	}
	return op
}

// Rollouts lists the wanted ones.
func (l List) Rollouts() []*Operation {
	return slices.DeleteFunc(slices.Clone(l.Wanted), func(op *Operation) bool { return !op.Is(object.Rollout) })
}

// stayScaledDown makes a Deployment again without pods, if its Rollout has taken those over. Argo scales it down only once.
func (d decision) stayScaledDown() {
	if d.found.StaysScaledDown && argo.HasStablePods(d.found.Rollout) {
		d.startWith(int64(0))
	}
}

// takesBackPods reports whether a Deployment is to run the pods again, in place of a Rollout that is going.
func (d decision) takesBackPods() bool {
	count, isSet := d.Wanted.Body.Int("spec", "replicas")
	if !isSet || d.found.Scaled {
		count = 1
	}
	return d.found.Rollout != nil && !d.found.StaysScaledDown && d.Live.Count("spec", "replicas") < count
}

// scaleUpAgain gives such a Deployment the Rollout's number of pods, unless that is the chart's to say. No autoscaler starts from none.
// The Rollout serves until they are ready.
func (d decision) scaleUpAgain() {
	if !d.takesBackPods() {
		return
	}
	if d.write.ScaledDownBy = d.found.Rollout.ID(); !hasCount(d.Wanted.Body) || d.found.Scaled {
		d.write.ScalesUpTo = max(1, d.found.Rollout.Count("spec", "replicas"))
	}
}

// ClaimScaleDown lets a Rollout that stays take back its scaleDown, which the write of its former Deployment may have set just before.
func (l List) ClaimScaleDown() {
	for _, former := range l.Wanted {
		if op := l.Find(former.write.ScaledDownBy); op != nil && op.Action == Update {
			op.write.Claim = cmp.Or(op.write.Claim, &drift.Claim{})
		}
	}
}

// skipsApproval reports whether replacing a Rollout would put a version in service that a person was to approve.
func (d decision) skipsApproval() bool {
	return d.Is(object.Rollout) && argo.WaitsForApproval(d.Wanted.Body) && argo.HasStablePods(d.Live) && !d.Wanted.Node.AllowReplace && !d.policy.Restores
}

// GuardRollouts refuses the changes at which Argo would start over, and so skip an approval, or would not go on at all.
func (l List) GuardRollouts(p Policy) {
	for _, op := range l.Rollouts() {
		switch {
		case p.RollsBack:
		case op.Action == Create:
			l.guardNewRollout(op, p)
		case op.InPlace() && argo.HasStablePods(op.Live):
			l.guardRunningRollout(op)
		}
	}
}

func (l List) guardRunningRollout(op *Operation) {
	template := l.TemplateOf(op)
	if template != op && op.Wanted.Body.Get("spec", "selector") == nil && template.Action == Recreate {
		template.Refusef("%s cannot change its selector while %s takes that from it: Argo would skip its steps, and leave its old pods running. "+
			"Restore the selector, or give both another name", template.ID, op.ID)
	}
	active := argo.ActiveService(op.Wanted.Body)
	hasNewVersion := argo.IsUnpromoted(op.Live) || template.Writes() && template.changesPods()
	if active != "" && active != argo.ActiveService(op.Live) && hasNewVersion && argo.WaitsForApproval(op.Wanted.Body) && !op.Wanted.Node.AllowReplace {
		op.Refusef("%s gets another activeService, and Argo would give that to its newest version without waiting for a promotion. "+
			"Make this change by itself once all is promoted, or approve this version with the rule %s", op.ID, rule(op.ID, "allowReplace"))
	}
}

// guardNewRollout is for one that may take the place of another.
func (l List) guardNewRollout(op *Operation, p Policy) {
	for _, old := range l.Leaving {
		if !old.Is(object.Rollout) || old.Namespace != op.Namespace || old.Action != Delete || !argo.HasStablePods(old.Live) {
			continue
		}
		for _, id := range object.SortedIDs(argo.Shares(nil, op.Object())) {
			if service := l.Find(id); service != nil && service.Live.Annotation(argo.ManagedBy) == old.Name {
				op.Refusef("%s cannot start while %s has %s. Restore the Rollout's name, or give it Services of its own", op.ID, old.ID, id)
				return
			}
		}
		// Nothing tells a new Rollout from an old one with another name and other labels.
		if argo.WaitsForApproval(op.Wanted.Body) && !op.Wanted.Node.AllowReplace && !p.Restores {
			op.Refusef("%s comes as %s goes, and Argo gives a new Rollout all traffic without waiting for a promotion. "+
				"Restore the name, or approve this version with the rule %s", op.ID, old.ID, rule(op.ID, "allowReplace"))
		}
	}
}

// selectStablePods makes a Rollout's Service again with the hash that it had.
func (d decision) selectStablePods() {
	if share := d.found.Argo; share != nil && share.StableHash != "" {
		d.Foreign.Resent = append(d.Foreign.Resent, drift.Value{Path: drift.Path{"spec", "selector", argo.HashLabel}, Value: share.StableHash})
		d.Foreign.Paths = append(d.Foreign.Paths, drift.Path{"spec", "selector", argo.HashLabel})
	}
}

// restoreManagedBy gives an object that is made again Argo's annotation, which that would not put back.
func (d decision) restoreManagedBy() {
	if share := d.found.Argo; share != nil && share.ManagedBy != "" {
		carried := object.Fields{}
		maps.Copy(carried, d.write.Carried.Clone())
		carried.Annotate(argo.ManagedBy, share.ManagedBy)
		d.write.Carried = carried
	}
}

// runningPods is a workload as the run found it, with the template of its pods wherever that is.
func (l List) runningPods(op *Operation) object.Fields {
	source := l.Find(object.New(op.Before(), "").TemplateSource())
	if source == nil || source.Before() == nil {
		return op.Before()
	}
	whole := op.Before().Clone()
	whole.Set(map[string]any(source.Before().PodTemplate()), "spec", "template")
	return whole
}

// ExpectsPause reports whether a Rollout will still serve from the pods of an earlier version when the update ends, as far as the chart tells.
func (l List) ExpectsPause(p Policy) bool {
	return slices.ContainsFunc(l.Rollouts(), func(op *Operation) bool {
		if !op.InPlace() || !argo.HasStablePods(op.Live) {
			return false
		}
		stops := argo.WaitsForApproval(op.Wanted.Body) || op.Live.Get("spec", "paused") == true || !op.Wanted.Node.Awaited
		if template := l.TemplateOf(op); template.Writes() && template.changesPods() {
			// Argo goes back to its stable version without any step.
			return stops && (!p.Restores || !argo.IsUnpromoted(op.Live))
		}
		return argo.IsUnpromoted(op.Live) && (stops || !p.Enforces)
	})
}

// Postponable lists the deletions of what old pods may use, such as a Rollout's stable ones.
// Nothing tells what they reach over the network, so that is nearly all. A way in from outside is not left open.
func (l List) Postponable() []*Operation {
	return slices.DeleteFunc(slices.Clone(l.Leaving), func(old *Operation) bool {
		isDisplaced := slices.ContainsFunc(l.Wanted, func(op *Operation) bool {
			return slices.ContainsFunc(op.Displaces, func(displaced Displacement) bool { return displaced.ID == old.ID })
		})
		return old.Action != Delete || old.IsPredecessor() || isDisplaced || l.HoldsServices(old) ||
			old.Is(object.HPA, object.ScaledObject, object.Job, object.CronJob, object.Ingress) || argo.IsGatewayRoute(old.ID)
	})
}

// Postpone leaves a deletion to a later update.
func (op *Operation) Postpone(reason apply.Reason) {
	op.Action, op.Reason, op.Deletion, op.DataLoss = Keep, reason, nil, false
}

// IsPostponed reports whether the object has left the chart, and waits for a later update.
func (op *Operation) IsPostponed() bool { return op.Action == Keep && op.Reason != "" }

// HoldsServices reports whether a Rollout that is to be deleted has its hash in the selector of a Service that stays. Argo takes that out only
// once the Rollout is gone, so it must go before its pods.
func (l List) HoldsServices(op *Operation) bool {
	return op.Is(object.Rollout) && op.Action == Delete && (op.holdsOtherService || slices.ContainsFunc(l.Wanted, func(service *Operation) bool {
		return service.Is(object.Service) && service.Namespace == op.Namespace && service.Live.Annotation(argo.ManagedBy) == op.Name
	}))
}
