package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This file gathers what the operations are decided by. Most of it the lists of metadata have shown. The rest costs a
// request, and is read only for the objects that need it.

// gatherer is one call to operate.
type gatherer struct {
	Facts
	policy operation.Policy
	// scaled has what the wanted autoscalers target, and leaving the objects that are to be deleted.
	scaled, leaving map[object.ID]bool
	rollouts        rollouts
	warnings        []string
}

func (r Facts) operate(ctx context.Context, checked *Result, wanted []*operation.Wanted, policy operation.Policy) (warnings []string) {
	g := &gatherer{Facts: r, policy: policy, scaled: map[object.ID]bool{}, leaving: map[object.ID]bool{}}
	for _, w := range wanted {
		if w.Node.Is(object.Scalers...) {
			g.scaled[w.Node.ScaleTarget()] = true
		}
	}
	g.rollouts = r.findRollouts(wanted)
	leaving := g.leavingOperations(checked.Plan, wanted)
	for _, op := range leaving {
		g.leaving[op.ID] = op.Action == operation.Delete
	}
	ops := make([]*operation.Operation, len(wanted))
	for i, w := range wanted {
		id := identity(w)
		found, unknown := g.found(ctx, id, w)
		ops[i] = operation.For(id, w, found, policy)
		if unknown != nil && ops[i].Writes() {
			ops[i].Refusef("%s cannot be written without a guess: %v", id, unknown)
		}
		g.checkUnmounted(ctx, ops[i])
	}
	list := operation.NewList(ops, leaving)
	if r.Cluster.Online() {
		list.LiveClaim = func(id object.ID) object.Fields {
			claim, err := r.Cluster.Whole(ctx, id, "v1")
			g.warn("a new workload may wait for a volume that an old one has", err)
			return claim
		}
	}
	neighbours := operation.Neighbours{
		All: func(kind schema.GroupKind, namespace string) ([]*object.Object, error) {
			return r.Cluster.All(ctx, kind, namespace)
		},
		ReplicaSets: func(op *operation.Operation) ([]object.Fields, error) { return r.Cluster.ReplicaSets(ctx, op.Live) },
	}
	list.GuardRollouts(policy)
	list.ClaimScaleDown()
	list = list.OverlapPods(neighbours, policy)
	list.Displace()
	// A rollback prunes by itself, and can look first.
	if !policy.RollsBack {
		g.warn("a Service outside the chart may lose its pods", list.PostponeForOtherServices(neighbours))
	}
	g.warn("a Service outside the chart may lose its pods", list.NoteOtherServices(neighbours))
	if !policy.RollsBack && list.ExpectsPause(policy) {
		for _, op := range list.Postponable() {
			op.Postpone(apply.AwaitsPromotion)
		}
	}
	g.spareProtected(ctx, list)
	g.noteDisplaced(ctx, list)
	list.GuardNetworkPolicies(neighbours, policy)
	list.DeferServices(checked.Plan, policy)
	checked.Operations = list
	return g.warnings
}

// noteDisplaced reads the objects that go before the update has finished.
func (g *gatherer) noteDisplaced(ctx context.Context, list operation.List) {
	for _, op := range list.Wanted {
		for _, displaced := range op.Displaces {
			old := list.Find(displaced.ID)
			if old.IsPredecessor() || !g.Cluster.Online() {
				continue
			}
			if live, err := g.Cluster.Whole(ctx, old.ID, old.Entry.Body().GVK().Version); err != nil {
				op.Refusef("%s must go before %s is written, and cannot be read: %v", old.ID, op.ID, err)
			} else if live != nil {
				old.NoteOthers(live)
			}
		}
	}
}

func (g *gatherer) warn(loss string, err error) {
	if warning := fmt.Sprintf("%s: %v", loss, err); err != nil && !slices.Contains(g.warnings, warning) {
		g.warnings = append(g.warnings, warning)
	}
}

// found gives an error for what could not be learned, and what a write of the object depends on.
func (g *gatherer) found(ctx context.Context, id object.ID, w *operation.Wanted) (_ operation.Found, unknown error) {
	objects := g.Live.Objects
	if id != w.Node.ID {
		objects = g.Cluster.Look(ctx, []object.ID{id})
	}
	f := operation.Found{
		Entry: g.Live.Inventory.Entries[id], Live: objects.Get(id), Known: objects.Knows(id),
		HasRun: g.hasRun(id), Scaled: g.scaled[id],
		HasHookNamesake: slices.ContainsFunc(g.Loaded.Hooks, func(hook *hooks.Hook) bool { return hook.ID == id }),
	}
	if !f.Known && g.Cluster.Online() && !g.shipsAPI(id.Group) {
		return f, g.Cluster.Client.CheckAvailable(id.Group)
	}
	if id.Is(object.StatefulSet) && f.Entry != nil && g.Cluster.Online() && (f.Live == nil || f.Live.Terminating()) {
		f.Orphans, unknown = g.Cluster.Client.StatefulSetPods(ctx, id)
		// An install that failed before it made the object can be retried by those who may not list pods.
		if f.Entry.UID == "" && f.Entry.Body() == nil {
			unknown = nil
		}
	}
	f.Rollout, f.StaysScaledDown, f.Argo = g.rollouts.scaledDownBy[id], g.rollouts.toScaleDown[id], g.rollouts.shares[id]
	if f.Live == nil {
		return f, unknown
	}
	var shareUnknown error
	f.Argo, shareUnknown = g.argoShare(ctx, id, f.Live)
	if !g.policy.RollsBack && id.Is(object.StatefulSet) {
		f.Stated = g.Backend.Stated(id, f.Live)
	}
	if operation.NeedsWholeObject(id, w, f, g.policy) {
		whole, err := g.Cluster.Whole(ctx, id, w.Body.GVK().Version)
		g.warn("an edit may go unnoticed", err)
		unknown = err
		if whole != nil {
			f.Live = whole
		}
	}
	if f.Live.IsWhole() && !g.policy.RollsBack && f.Stated == nil {
		f.Stated = g.Backend.Stated(id, f.Live)
	}
	var ownerUnknown, scalerUnknown, secretUnknown error
	// Helm may have given a CRD the name that this release had before.
	if w.Shared && (f.Entry == nil || f.Live.Owner() != f.Entry.Release) {
		f.OtherRelease, ownerUnknown = observe.OtherHelmRelease(ctx, g.Cluster.Client, f.Live, g.policy.Release)
	}
	if !f.Scaled {
		f.Scaled, scalerUnknown = g.isScaled(ctx, id, w, f.Live)
	}
	f.InUse, secretUnknown = g.secretInUse(id, w, f)
	return f, cmp.Or(unknown, shareUnknown, ownerUnknown, scalerUnknown, secretUnknown)
}

// shipsAPI reports whether the chart has the APIService of a group. This update may then be the one that repairs its server.
func (g *gatherer) shipsAPI(group string) bool {
	return slices.ContainsFunc(g.Loaded.Result.Objects, func(o *object.Object) bool { return o.Is(object.APIService) && o.Body.Str("spec", "group") == group })
}

// hasRun reports whether a Job that is gone has been seen to complete.
func (g *gatherer) hasRun(id object.ID) bool {
	o := g.Observed
	if o.Stack.Release == nil {
		return true
	}
	return o.Author() != observe.Nobody && (o.Record == nil || o.Record.Finished || slices.Contains(o.Record.Completed, id))
}

// isScaled reports whether an autoscaler in the cluster, which this run does not delete, targets the object.
func (g *gatherer) isScaled(ctx context.Context, id object.ID, w *operation.Wanted, live object.Fields) (bool, error) {
	wanted, sent := w.Body.Get("spec", "replicas"), g.Live.Inventory.Entries[id].Body().Get("spec", "replicas")
	if !id.IsWorkload() && wanted == nil && sent == nil {
		return false, nil
	}
	autoscalers, err := g.Cluster.Autoscalers(ctx, id.Namespace)
	isTargeted := slices.ContainsFunc(autoscalers, func(autoscaler *object.Object) bool {
		return !g.leaving[autoscaler.ID] && autoscaler.ScaleTarget() == id
	})
	// It does not matter who sets the number, as long as nobody has changed it.
	count := live.Get("spec", "replicas")
	if err == nil || isTargeted || drift.Satisfies(count, cmp.Or(sent, wanted)) || wanted != nil && drift.Satisfies(count, wanted) ||
		slices.Contains(w.Ignored, "spec.replicas") {
		return isTargeted, nil
	}
	g.warn("an autoscaler may go unnoticed", err)
	return false, fmt.Errorf("it has been scaled, perhaps by an autoscaler: %w. Allow that, or name spec.replicas in a rule's ignoreChanges", err)
}

// secretInUse is a Secret with the generated values that are in use. Only a render that is reused may lack those.
func (g *gatherer) secretInUse(id object.ID, w *operation.Wanted, f operation.Found) (object.Fields, error) {
	switch {
	case !id.Is(object.Secret) || g.policy.RollsBack:
		return nil, nil
	case g.Loaded.SecretsInUse == nil:
		return w.Declared, nil
	case !operation.HasOtherData(id, w, f):
		return nil, nil
	}
	objects, err := g.Loaded.SecretsInUse()
	return cmp.Or(objects[w.Node.ID], &object.Object{}).Body, err
}

// spareProtected refuses to delete a workload or a displaced object that a transform protects. The engine would say so only at the end,
// and those may go sooner.
func (g *gatherer) spareProtected(ctx context.Context, ops operation.List) {
	for _, op := range ops.Leaving {
		if op.Action != operation.Delete || !op.MayGoEarly() || op.IsPredecessor() || op.Entry.Body() == nil || g.policy.RollsBack {
			continue
		}
		// A transform that fails on an object of an earlier chart protects nothing of it.
		last := &plan.Node{Object: &object.Object{ID: op.ID, Body: op.Entry.Body()}}
		if transformed, _ := g.Backend.Transform(ctx, last); transformed.Protect {
			op.Refusef("this update would delete %s, which is protected. Keep that in the chart, retain it with a rule, or lift `protect`", op.ID)
		}
	}
}

// checkUnmounted refuses to replace a claim that is in use, whose deletion would never end.
func (g *gatherer) checkUnmounted(ctx context.Context, op *operation.Operation) {
	if op.Action != operation.Recreate || !op.Is(object.PVC) {
		return
	}
	if pod, err := g.Cluster.Mounter(ctx, op.ID); err != nil {
		op.Refusef("%v", err)
	} else if pod != "" {
		op.Refusef("%s cannot be replaced while Pod %s mounts it; scale its users down first", op.ID, pod)
	}
}

func (g *gatherer) leavingOperations(planned *plan.Plan, wanted []*operation.Wanted) []*operation.Operation {
	s := operation.Surroundings{
		Retention: g.In.Retention(), Rules: g.In.Rules, CRDs: g.definitionsWhere(saysIfPrunable), ManagedElsewhere: g.Observed.Stack.ManagedElsewhere(),
		NamespacesInUse: map[string]bool{g.policy.Release.Namespace: true}, Hooks: g.comingHooks(), TakenOver: map[object.ID]object.ID{},
	}
	for _, node := range planned.External {
		s.Awaited = append(s.Awaited, node.ID)
	}
	isWanted := map[object.ID]bool{}
	for _, w := range wanted {
		id := identity(w)
		isWanted[id], s.NamespacesInUse[id.Namespace] = true, true
		for _, secret := range w.Body.WrittenSecrets() {
			s.TakenOver[secret] = id
		}
	}
	var left []operation.Found
	for _, e := range g.Live.Inventory.Sorted() {
		if !isWanted[e.ID] {
			left = append(left, operation.Found{Entry: e, Live: g.Live.Get(e.ID), Known: g.Live.Knows(e.ID)})
		}
	}
	if !g.Decision.Guesses() {
		return operation.ForLeaving(left, s, g.policy)
	}
	// Nothing is shown as deleted on the word of a guess.
	return nil
}

// saysIfPrunable reports whether a CRD's annotations say whether its instances are pruned.
func saysIfPrunable(crd object.Fields) bool {
	return crd.Annotation(object.Prunable)+crd.Annotation(object.KranePrunable) != ""
}

func (g *gatherer) comingHooks() (ids []object.ID) {
	coming := g.DueHooks()
	switch {
	case g.policy.RollsBack:
		return nil
	case g.Decision.State == decide.Inherited:
		// A ConfigGroup has made even the hooks its children.
		coming = g.Loaded.Hooks
	}
	for _, hook := range coming {
		ids = append(ids, hook.ID)
	}
	return ids
}
