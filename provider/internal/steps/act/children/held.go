package children

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// The engine deletes the object of any child that is not registered, by name, unless the old state has it as retained.
// So a child whose object is to stay is held: it is registered once more, retained and under a name that says so. A later
// update can then leave it out. That is the next one that changes anything, so that the one after this is quiet.

// findHeld lists the old resources that no node continues, and that must be registered all the same.
func (b *Base) findHeld() (held []*engine.Entry) {
	continued := map[*engine.Entry]bool{}
	for _, c := range b.objects() {
		continued[c.old] = true
	}
	old := slices.Concat(slices.Collect(maps.Values(b.Stack.Objects)), slices.Collect(maps.Values(b.Stack.CRDs)))
	for _, op := range b.Checked.Operations.All() {
		if e := b.Stack.Find(op.ID, op.Live); e != nil && b.Stack.Objects[op.ID] == nil {
			old = append(old, e)
		}
	}
	held = slices.DeleteFunc(old, func(e *engine.Entry) bool { return continued[e] || !b.mustHold(e) })
	slices.SortFunc(held, func(a, b *engine.Entry) int { return cmp.Compare(a.URN, b.URN) })
	return held
}

// keptResources lists the old resources that a node continues, or that are held.
func (b *Base) keptResources() (urns []engine.URN) {
	for _, c := range b.objects() {
		if c.old != nil {
			urns = append(urns, c.old.URN)
		}
	}
	for _, e := range b.held {
		urns = append(urns, e.URN)
	}
	return urns
}

func (b *Base) mustHold(e *engine.Entry) bool {
	op := b.Checked.Operations.Find(e.ID)
	switch {
	case b.facts.Decision.Guesses():
		// Nothing is shown as deleted on the word of a guess.
		return op == nil || !e.Held
	case op == nil, op.Action == operation.Delete, op.Expired, b.relocates():
		return false
	case e.Held:
		// The part of a CRD that has become a resource of its own waits for the next change, like a child that has left.
		return (op.Wanted == nil || e.Type() == part.CRDType && b.HasResource(op.Wanted.Node)) && op.Live != nil
	}
	return true
}

// Holds reports whether the run begins to hold a child whose object is still wanted.
func (b *Base) Holds() bool {
	return slices.ContainsFunc(b.held, func(e *engine.Entry) bool {
		op := b.Checked.Operations.Find(e.ID)
		return op != nil && op.Wanted != nil && !e.Held
	})
}

func (b *Base) guessWarnings() []string {
	var names []string
	for _, e := range b.held {
		if !e.Held && b.Checked.Operations.Find(e.ID) == nil {
			names = append(names, e.URN.Name())
		}
	}
	if names == nil {
		return nil
	}
	return []string{"the preview cannot tell whether these stay, and shows them unchanged: " + text.List(names)}
}

// Hold implements backend.Backend.
func (b *Base) Hold(ctx context.Context, after engine.URN) error {
	b.After = after
	return b.hold(ctx, b.held)
}

// HoldPostponed implements backend.Backend.
func (b *Base) HoldPostponed(ctx context.Context) error {
	more := slices.DeleteFunc(b.findHeld(), func(e *engine.Entry) bool { return slices.Contains(b.held, e) })
	if len(more) == 0 {
		return nil
	}
	b.held = append(b.held, more...)
	return b.hold(ctx, more)
}

func (b *Base) hold(ctx context.Context, entries []*engine.Entry) error {
	after := b.After
	renames := b.IsOpen() && !b.Decision.Guesses()
	var registrations []engine.Child
	for _, e := range entries {
		if e.Held && renames {
			continue
		}
		held := b.Registrar.Unchanged(e, after)
		held.Retain = true
		if renames {
			held.Name, held.Unprotected = held.Name+engine.HeldSuffix, true
		}
		// A new provider must not replace it: the object may be another's by now.
		if op := b.Checked.Operations.Find(e.ID); op != nil && op.Live != nil && engine.IsKubernetes(e.Type()) {
			held.Replacement = engine.Never
		}
		registrations = append(registrations, held)
	}
	// These too leave with the next update that changes anything.
	if !b.IsOpen() {
		registrations = append(registrations, b.unchangedPolicyCopies(after)...)
	}
	return b.Registrar.RegisterAll(ctx, registrations)
}
