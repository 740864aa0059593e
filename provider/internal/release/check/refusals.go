package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
)

// This file refuses a child that would take another's object, or lose data.

func (r Request) checkChildren(ctx context.Context, checked *Checked) error {
	if !r.Decision.Opens() {
		return nil
	}
	var problems []error
	for _, node := range checked.Plan.Objects() {
		child := checked.Child(node)
		if child.Live != nil && node.Is(object.CRD) {
			problems = append(problems, r.checkCRD(ctx, node, child))
		}
		if child.Live == nil || !child.IsObject() {
			continue
		}
		problems = append(problems, r.checkFixed(node, child))
		// An object that has taken the place of a child's may be anybody's.
		usurped := child.Old != nil && child.Live.UID() != child.Old.UID && (r.relocates() || child.Live.Owner() != object.Owner{} && child.Live.Owner() != child.Old.Owner)
		if child.Found || usurped {
			problems = append(problems, r.checkOwner(node, child.Live))
		}
		if node.Is(object.PVC, object.PV) {
			problems = append(problems, r.checkVolume(ctx, node, child))
		} else if node.Is(object.StatefulSet) && (child.Old != nil || len(child.Immutable) > 0) {
			problems = append(problems, stamp.CheckClaimOwner(node, r.lastBody(node, child)))
		}
	}
	return errors.Join(problems...)
}

// chooseProviders sends through the upsert provider the children that need it. Once the stack has one, it stays, since its
// going would be a change; and then all ConfigMaps and Secrets use it, in case a transform changes their data.
func (r Request) chooseProviders(checked *Checked) error {
	kube := r.Observed.Kube
	checked.UpsertProvider = r.Observed.HasUpsertProvider() && (!r.In.Compact || r.hasChildren())
	upsertNeedsUpsertProvider, refusal := kube.Upserts()
	var upserted []object.ID
	for _, node := range checked.Plan.Objects() {
		child := checked.Child(node)
		if child.Direct {
			continue
		}
		changesData := r.changesData(node, child)
		// The create of a replacement meets the old object if the engine may not delete that.
		retainedAndReplaced := changesData && kube.ReplacesData(node.ID) && (child.Old.Retained || r.Chart.Retain)
		if child.Found && child.Discard == "" && !Importable(node.ID) || retainedAndReplaced {
			upserted, child.UpsertProvider = append(upserted, node.ID), upsertNeedsUpsertProvider
		}
		if r.mayMeetItsObject(node, child) {
			child.UpsertProvider = upsertNeedsUpsertProvider
		}
		if node.Is(object.ConfigMap, object.Secret) && kube.NeedsUpsertProviderFor(node.ID) && (changesData || r.Observed.HasUpsertProvider()) {
			child.UpsertProvider = true
		}
		checked.UpsertProvider = checked.UpsertProvider || child.UpsertProvider
	}
	if refusal != nil && len(upserted) > 0 {
		return fmt.Errorf("this update must take over %s, but %w", text.List(upserted), refusal)
	}
	return nil
}

// mayMeetItsObject reports whether the engine may create a child whose object exists by then, for a reason that a run
// cannot see beforehand. From 4.29 on, the Kubernetes provider fails on that.
func (r Request) mayMeetItsObject(node *plan.Node, child *Child) bool {
	// A controller makes these in every new Namespace.
	automatic := node.Is(object.ServiceAccount) && node.Name == "default" || node.Is(object.ConfigMap) && node.Name == "kube-root-ca.crt"
	// Under --replace, the engine does not delete the object of a retained child. One that holds data it may not replace.
	retained := (node.Retain || r.Chart.Retain) && (!node.HoldsData() || node.AllowReplace)
	// Under --refresh, the engine has dropped from the state the child whose object is put back first.
	return child.IsObject() && (automatic || retained || child.RestoredFirst())
}

// hasChildren reports whether the engine still writes any of the chart's objects.
func (r Request) hasChildren() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.Observed.Stack.Objects)), func(e *engine.Entry) bool { return !e.Direct() })
}

// checkOwner decides whether an object that exists, but is not in the state, may become a child.
func (r Request) checkOwner(node *plan.Node, live object.Fields) error {
	ours, owner, wasHook := r.Loaded.Release, live.Owner(), live.Annotation(object.HelmHook) != ""
	twin := slices.ContainsFunc(r.Loaded.Hooks, func(h *hooks.Hook) bool { return h.ID == node.ID })
	switch {
	case owner == object.Owner{} && (node.Is(object.CRD) || wasHook && twin || r.In.Manifests != nil && r.In.Adopts()):
	case owner == object.Owner{} && r.In.Manifests != nil:
		return fmt.Errorf("%s exists and belongs to no release. Delete it, exclude it with a rule, or set `adopt: true` to take it over", node.ID)
	case owner == object.Owner{}:
		return fmt.Errorf("%s exists and belongs to no release. Delete it, exclude it with a rule, or give it to this release "+
			"with the annotations %s=%s and %s=%s", node.ID, object.ReleaseName, ours.Name, object.ReleaseNamespace, ours.Namespace)
	case owner != ours:
		return fmt.Errorf("%s belongs to release %s, not to %s; rename it, or exclude it with a rule", node.ID, owner, ours)
	case r.Observed.Record == nil && !r.In.Adopt && !wasHook && !live.Kept() && !Importable(node.ID) && live.Annotation(object.ContentHash) == "":
		return fmt.Errorf("%s belongs to a Helm release %s whose record is not in a Secret; set `adopt: true` to take it over", node.ID, owner)
	}
	return nil
}

// lastBody is a child's object as it was last rendered, or else as it was last applied.
func (r Request) lastBody(node *plan.Node, child *Child) object.Fields {
	if before := r.Loaded.Previous[node.ID]; before != nil {
		return before.Body
	}
	if child.Old == nil {
		return child.Live
	}
	return child.Old.Inputs()
}

func (r Request) checkVolume(ctx context.Context, node *plan.Node, child *Child) error {
	live, err := r.Ask.Whole(ctx, node.ID)
	if err != nil {
		return err
	}
	var previous object.Fields
	if before := r.Loaded.Previous[node.ID]; before != nil {
		previous = before.Body
	}
	if err := stamp.CheckVolume(node, live, previous); err == nil || !node.AllowReplace {
		return err
	}
	if child.Wiped = true; !node.Is(object.PVC) {
		return nil
	}
	// The provider would wait in vain for the deletion of a claim that is in use.
	pod, err := r.Ask.Mounter(ctx, node.ID)
	if pod != "" {
		return fmt.Errorf("%s cannot be replaced while Pod %s mounts it; scale its users down first", node.ID, pod)
	}
	return err
}
