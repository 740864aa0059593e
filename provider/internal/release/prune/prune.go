// Package prune holds the reasons not to delete an object. Whatever is about to go, by chartwave's hand or by the
// engine's at the end of an update, is put to all of them. It is pure.
package prune

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// Cause is why an object is up for deletion.
type Cause int

// The causes.
const (
	// LeftChart is an old child that the render lacks. The engine deletes it, by its name.
	LeftChart Cause = iota
	// Stray is an object that a failed or unfinished attempt, or Helm, has added to the release. chartwave deletes it itself.
	Stray
	// Member is an object of a compact chart that is being pruned or destroyed. Whether it is retained has been settled.
	Member
	// Unshipped is a CRD whose Crd part is being deleted.
	Unshipped
	// HookPolicy is a hook object whose delete policy applies, and HookLeftover one whose release is going.
	HookPolicy
	HookLeftover
)

// Candidate is an object that is up for deletion.
type Candidate struct {
	Cause Cause
	// Object is as chartwave last wrote it, and Live is its metadata in the cluster, or nil.
	*object.Object
	Live object.Fields
	// Spared says that a rollback has left it, so that going back to the old program must not take it either.
	Spared bool
}

// Guard is what the checks know of the run. What a caller does not know, it leaves out.
type Guard struct {
	// Owners are the release, and what it was called before.
	Owners []object.Owner
	// Wanted reports whether the run wants the object. Hooks are the hook objects that it makes.
	Wanted func(object.ID) bool
	Hooks  []object.ID
	// Awaited are the objects outside the chart that it waits for.
	Awaited []object.ID
	// Retention, Rules and CRDs, the metadata of custom kinds' definitions, decide what is retained.
	Retention plan.Retention
	Rules     []plan.Rule
	CRDs      map[schema.GroupKind]object.Fields
	// Protected says that the chart has the resource option protect or retainOnDelete.
	Protected bool
	// InUse are the namespaces that hold something that stays.
	InUse map[string]bool
	// Shippers are the other releases that ship a CRD.
	Shippers []object.Owner
}

// Reprieve is a check's reason to keep an object.
type Reprieve struct {
	// Check is the name of the check.
	Check string
	// Reason completes "it stays, since".
	Reason string
}

// The names of the checks.
const (
	StillWanted  = "still-wanted"
	NowAHook     = "now-a-hook"
	Awaited      = "awaited"
	NotOurs      = "not-ours"
	Shipped      = "shipped"
	Retained     = "retained"
	HoldsData    = "holds-data"
	Protected    = "protected"
	SheltersSome = "shelters"
)

// checks each return a reason to keep the candidate, or "".
var checks = []struct {
	name  string
	keeps func(Guard, Candidate) string
}{
	{StillWanted, stillWanted}, {NowAHook, nowAHook}, {Awaited, awaited}, {NotOurs, notOurs}, {Shipped, shipped},
	{Retained, retained}, {HoldsData, holdsData}, {Protected, protected}, {SheltersSome, shelters},
}

// Keeps returns the first reason to keep the candidate, or nil if it may go.
func (g Guard) Keeps(c Candidate) *Reprieve {
	for _, check := range checks {
		if reason := check.keeps(g, c); reason != "" {
			return &Reprieve{Check: check.name, Reason: reason}
		}
	}
	return nil
}

func when(condition bool, reason string) string {
	if condition {
		return reason
	}
	return ""
}

func (c Candidate) isHook() bool { return c.Cause == HookPolicy || c.Cause == HookLeftover }

func stillWanted(g Guard, c Candidate) string {
	return when(g.Wanted != nil && g.Wanted(c.ID), "the chart still has it")
}

func nowAHook(g Guard, c Candidate) string {
	return when(!c.isHook() && c.Cause != Unshipped && (slices.Contains(g.Hooks, c.ID) || c.Live.IsHook()), "it is a hook now")
}

func awaited(g Guard, c Candidate) string {
	return when(slices.Contains(g.Awaited, c.ID), "the chart waits for it as an external object")
}

// notOurs looks at the object that has the name now, which need not be the one that chartwave made.
func notOurs(g Guard, c Candidate) string {
	switch owner := c.Live.Owner(); {
	case c.Live == nil:
	case owner != object.Owner{} && !slices.Contains(g.Owners, owner):
		return fmt.Sprintf("it belongs to release %s now", owner)
	case c.isHook() && !c.Live.IsHook():
		return "it is no hook"
	case (c.Cause == Stray || c.Cause == Member && c.Live.Annotation(object.ContentHash) == "") && owner == object.Owner{}:
		return "it belongs to no release"
	}
	return ""
}

func shipped(g Guard, _ Candidate) string {
	if len(g.Shippers) == 0 {
		return ""
	}
	return fmt.Sprintf("release %s ships it too", g.Shippers[0])
}

func retained(g Guard, c Candidate) string {
	if c.Live == nil || c.Cause == HookPolicy || c.Cause == Member {
		return ""
	}
	if c.Cause == Unshipped || c.Cause == HookLeftover {
		// Had the chart's own word on a CRD been to keep it, the engine would not have come this far.
		return when(c.Cause == HookLeftover && c.Live.Kept(), "it is retained")
	}
	retain, err := g.Retention.Retains(c.Object, g.CRDs[c.GroupKind()], g.Rules)
	if err != nil {
		return err.Error()
	}
	return when(retain || c.Live.Kept() || c.Cause == Stray && c.Live.Annotation(object.Retained) != "", "it is retained")
}

// holdsData spares what no preview has shown as deleted.
func holdsData(_ Guard, c Candidate) string {
	return when((c.Cause == Stray || c.Cause == HookLeftover || c.Spared) && (c.HoldsData() || c.Live.DeletesClaims()), "it may hold data")
}

// protected does for a stray what the engine does for a child.
func protected(g Guard, c Candidate) string {
	return when(c.Cause == Stray && g.Protected, "the chart is protected or retained")
}

func shelters(g Guard, c Candidate) string {
	return when(c.Live != nil && c.Is(object.Namespace) && g.InUse[c.Name], "it is still in use")
}
