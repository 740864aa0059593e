package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/observe"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/prune"
)

// Pruning is what becomes of the objects that the chart had and no longer renders.
type Pruning struct {
	// Held are old children that are registered once more, so that the engine does not delete them.
	Held []Held
	// Pruned are those that the engine will delete, and Inherited those that hooks take over.
	Pruned, Inherited []object.ID
	// Yielding are the pruned workloads, which go early if a quota has no room for both them and the new ones.
	Yielding []Displaced
	// Strays are to be deleted by chartwave, since the engine does not know of them.
	Strays []*object.Object
	// Retained are the old children that an earlier run held, and that this one lets go.
	Retained []object.ID
	// Notes and Doubts are for the user; the second are warnings.
	Notes, Doubts []string
}

// Held is an old child that is registered as it is.
type Held struct {
	*engine.Entry
	// Retain lets it go from the state at the next update. The engine deletes by the flag in the old state, so the
	// flag must be written in one update, and the child left out in the next.
	Retain bool
	// Untouched says that the object may be another's, so that not even a transform is to reach it.
	Untouched   bool
	Replacement engine.Replacement
}

// prune puts every object that is about to go to the guard.
func (r Request) prune(checked *Checked) Pruning {
	if r.Decision.Action == lifecycle.Guess {
		return r.holdUnguessed(checked)
	}
	var p Pruning
	guard := r.guard()
	for _, node := range checked.Plan.External {
		guard.Awaited = append(guard.Awaited, node.ID)
	}
	if rec := r.Observed.Record; rec != nil {
		p.Retained = slices.DeleteFunc(slices.Clone(rec.Retained), func(id object.ID) bool { return r.Observed.Stack.Objects[id] == nil || guard.Wanted(id) })
	}
	// What is in no namespace is judged last, since a Namespace stays for what stays in it.
	leaving := slices.Clone(r.Live.Leaving)
	slices.SortStableFunc(leaving, func(a, b object.ID) int { return cmp.Compare(b.Namespace, a.Namespace) })
	p.sortStrays(r, guard)
	for _, id := range leaving {
		entry := r.Observed.Stack.Objects[id]
		reprieve := guard.Keeps(prune.Candidate{
			Cause: prune.LeftChart, Object: &object.Object{ID: id, Body: entry.Inputs()}, Live: r.Live.Get(id), Spared: r.Observed.Record.Spares(id),
		})
		if reprieve == nil || r.relocates() {
			p.Pruned = append(p.Pruned, id)
			continue
		}
		guard.InUse[id.Namespace] = true
		note := fmt.Sprintf("%s has left the chart and is retained", id)
		if reprieve.Check != prune.Retained {
			note += ", since " + reprieve.Reason
		}
		if !entry.Direct() {
			held := Held{Entry: entry, Retain: true, Untouched: true}
			if r.Live.Get(id) != nil {
				held.Replacement = engine.Never
			}
			p.Held, note = append(p.Held, held), note+"; the next update drops it from the state"
		}
		p.Notes = append(p.Notes, note)
		if reprieve.Check == prune.NowAHook {
			p.Inherited = append(p.Inherited, id)
		}
	}
	return p
}

// sortStrays finds what an unfinished attempt made, and neither the state nor the render has.
func (p *Pruning) sortStrays(r Request, guard prune.Guard) {
	tracked := map[string]bool{}
	for _, e := range r.Observed.Stack.Others {
		tracked[e.UID] = true
	}
	for _, id := range slices.Backward(r.Live.Unrecorded) {
		live := r.Live.Get(id)
		if live == nil || guard.Wanted(id) || r.Observed.Stack.Find(id, live) != nil || tracked[live.UID()] {
			continue
		}
		stray := &object.Object{ID: id, Body: live}
		if reprieve := guard.Keeps(prune.Candidate{Cause: prune.Stray, Object: stray, Live: live}); reprieve != nil {
			guard.InUse[id.Namespace] = true
			p.Doubts = append(p.Doubts, fmt.Sprintf("%s is left over from Helm or from an update that was cut short, and stays, since %s", id, reprieve.Reason))
		} else {
			p.Strays = append(p.Strays, stray)
		}
	}
	if len(p.Strays) > 0 {
		p.Notes = append(p.Notes, "left over from Helm or from an update that was cut short, and to be deleted: "+text.List(p.Strays))
	}
}

func (r Request) guard() prune.Guard {
	guard := prune.Guard{
		Owners: []object.Owner{r.Loaded.Release}, Wanted: func(id object.ID) bool { return r.Loaded.Index[id] != nil },
		Retention: r.In.Retention(), Rules: r.In.Rules, Protected: r.Chart.Protect || r.Chart.Retain,
		CRDs: map[schema.GroupKind]object.Fields{}, InUse: map[string]bool{r.Loaded.Release.Namespace: true},
	}
	if last := r.Observed.Stack.Release; last != nil {
		guard.Owners = append(guard.Owners, last.Owner)
	}
	maps.Copy(guard.CRDs, r.Live.CRDs)
	for _, o := range r.Loaded.Result.Objects {
		guard.InUse[o.Namespace] = true
		if o.Is(object.CRD) && o.Body.Annotation(object.Prunable)+o.Body.Annotation(object.KranePrunable) != "" {
			guard.CRDs[object.Define(o.Body).Kind] = o.Body
		}
	}
	for id, e := range r.Observed.Stack.Objects {
		guard.InUse[id.Namespace] = guard.InUse[id.Namespace] || r.Observed.Retains(e)
	}
	for _, hook := range r.Loaded.Hooks {
		// A ConfigGroup has made even the hooks its children.
		if r.Decision.State == lifecycle.Inherited {
			guard.Hooks = append(guard.Hooks, hook.ID)
		}
	}
	for _, event := range r.Decision.Events() {
		for _, hook := range slices.Concat(hooks.Schedule(r.Loaded.Hooks, event, r.In.Hooks)...) {
			guard.Hooks = append(guard.Hooks, hook.ID)
		}
	}
	return guard
}

// HoldAll keeps the whole of the last release as it is, for a run that cannot render.
func HoldAll(seen *observe.Observed, chart engine.Declaration, in *inputs.Chart) []Held {
	var held []Held
	for _, p := range seen.Stack.Parts {
		held = append(held, Held{Entry: p.Entry, Retain: chart.Retain || p.HandedOver || p.Type() == part.CRDType && (!in.DeleteCRDs || seen.Skipped)})
	}
	for _, id := range object.SortedIDs(seen.Stack.Objects) {
		e := seen.Stack.Objects[id]
		held = append(held, Held{Entry: e, Retain: chart.Retain || e.Retained || e.HandedOver})
	}
	return held
}

// holdUnguessed keeps the children that a guessed render lacks: none is shown as deleted on the word of a guess.
func (r Request) holdUnguessed(checked *Checked) Pruning {
	taken := map[string]bool{}
	for _, child := range checked.Children {
		taken[child.Type+"::"+child.Name] = true
	}
	var p Pruning
	var names []string
	for _, held := range HoldAll(r.Observed, r.Chart, r.In) {
		if kind := held.Type(); kind != part.ReleaseType && kind != part.UninstallType && kind != part.ObjectsType && r.Loaded.Index[held.ID] == nil && !taken[kind+"::"+held.URN.Name()] {
			if p.Held = append(p.Held, held); kind != part.DeleteHooksType {
				names = append(names, held.URN.Name())
			}
		}
	}
	if len(names) > 0 {
		p.Doubts = []string{"the preview cannot tell whether these stay, and shows them unchanged: " + text.List(names)}
	}
	return p
}
