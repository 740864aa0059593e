// Package hooks orders and runs a chart's Helm hooks.
package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// Settings are the chart's hooks input.
type Settings struct {
	Disabled bool `json:"disabled,omitempty"`
	// Parallel lets the hooks run together whose author said nothing.
	Parallel bool `json:"parallel,omitempty"`
	// MaxParallel is nil for no cap.
	MaxParallel *int `json:"maxParallel,omitempty"`
	Test        bool `json:"test,omitempty"`
	AfterReady  bool `json:"afterReady,omitempty"`
}

// Hook is a hook object with its annotations parsed.
type Hook struct {
	render.Hook
	// Rendered is its object before any transform, by which the plan knows it.
	Rendered *object.Object
	// parallel is the author's word, if any.
	parallel *bool
	// timeout is 0 for the chart's default.
	timeout time.Duration
}

// Prepare applies the rules' annotations to hooks and parses them.
func Prepare(rendered []render.Hook, rules []plan.Rule) ([]*Hook, error) {
	var hooks []*Hook
	var problems []error
	for _, r := range rendered {
		plan.Annotate(rules, r.Object)
		hook := &Hook{Hook: r, Rendered: r.Object}
		var parallelErr, timeoutErr error
		hook.parallel, parallelErr = r.Body.Flag(object.Parallel)
		hook.timeout, timeoutErr = r.Body.Timeout()
		if err := errors.Join(parallelErr, timeoutErr); err != nil {
			problems = append(problems, fmt.Errorf("hook %s (%s): %w", hook, r.Source, err))
		}
		hooks = append(hooks, hook)
	}
	return hooks, errors.Join(problems...)
}

// Replace gives the hook the body that a transform or a policy has made of it.
func (h *Hook) Replace(body object.Fields) error {
	rendered, err := h.WithBody(body)
	if err != nil {
		return err
	}
	prepared, err := Prepare([]render.Hook{rendered}, nil)
	prepared[0].Rendered = h.Rendered
	*h = *prepared[0]
	return err
}

// Freeze writes down hooks as they are now, for a run that has no chart at hand. If events are given, it takes only their hooks.
func Freeze(hooks []*Hook, events ...render.Event) (render.StoredHooks, error) {
	var frozen render.StoredHooks
	for _, hook := range hooks {
		if events != nil && !slices.ContainsFunc(events, hook.RunsAt) {
			continue
		}
		var err error
		if frozen, err = frozen.WithFinal(hook.Hook); err != nil {
			return nil, err
		}
	}
	return frozen, nil
}

// Thaw undoes Freeze.
func Thaw(frozen render.StoredHooks) ([]*Hook, error) {
	rendered, err := render.ParseHooks(frozen)
	if err != nil {
		return nil, err
	}
	return Prepare(rendered, nil)
}

// Copy returns hooks with Helm records of their own, in which a runner can note its runs.
func Copy(hooks []*Hook) []*Hook {
	copyOf, copies := render.Copier(), make([]*Hook, len(hooks))
	for i, hook := range hooks {
		copies[i] = new(*hook)
		copies[i].Hook = copyOf(hook.Hook)
	}
	return copies
}

// Events lists the events at which any hook would run.
func Events(hooks []*Hook, settings Settings) []render.Event {
	var events []render.Event
	for _, hook := range hooks {
		if !settings.Disabled {
			events = append(events, hook.Events()...)
		}
	}
	slices.Sort(events)
	return slices.Compact(events)
}

// Shown is the hook's identity, with "*" for the part of its name that is generated.
func (h *Hook) Shown() object.ID {
	id := h.ID
	id.Name = cmp.Or(id.Name, h.family()+"*")
	return id
}

func (h *Hook) String() string { return h.Shown().String() }

// family is the generateName of a hook that has no name.
func (h *Hook) family() string {
	if h.Name != "" {
		return ""
	}
	return h.Body.Str("metadata", "generateName")
}

// runs reports whether the hook is work to be awaited, not an object that supports such work.
func (h *Hook) runs() bool { return h.Is(object.Job, object.Pod) }

// deletes reports whether a delete policy applies. A hook that may hold data has none by default, and none if it is kept.
func (h *Hook) deletes(policy render.Policy) bool {
	if h.Is(object.CRD) || h.HoldsData() && (!h.HasDeletePolicy() || h.Body.AsksToStay()) {
		return false
	}
	return h.IsDeleted(policy)
}

// Batch is hooks that start together. One batch ends before the next begins.
type Batch []*Hook

// Schedule orders the hooks of an event. Within a weight, supporting objects come first, in kind order; then the
// serial Jobs and Pods, by name; then the parallel ones, as one batch.
func Schedule(hooks []*Hook, event render.Event, settings Settings) []Batch {
	const supporting, serial, parallel = 0, 1, 2
	class := func(h *Hook) int {
		switch {
		case !h.runs():
			return supporting
		case *cmp.Or(h.parallel, &settings.Parallel):
			return parallel
		}
		return serial
	}
	kindRank := func(h *Hook) int {
		if h.runs() {
			return 0
		}
		return plan.KindRank(h.Kind)
	}
	chosen := slices.DeleteFunc(slices.Clone(hooks), func(h *Hook) bool { return settings.Disabled || !h.RunsAt(event) })
	slices.SortStableFunc(chosen, func(a, b *Hook) int {
		return cmp.Or(cmp.Compare(a.Weight(), b.Weight()), class(a)-class(b), kindRank(a)-kindRank(b), cmp.Compare(a.Name, b.Name))
	})
	var batches []Batch
	for i, hook := range chosen {
		if i > 0 && class(hook) == parallel && class(chosen[i-1]) == parallel && chosen[i-1].Weight() == hook.Weight() {
			batches[len(batches)-1] = append(batches[len(batches)-1], hook)
		} else {
			batches = append(batches, Batch{hook})
		}
	}
	return batches
}

// Describe names the Jobs and Pods of some batches, and counts the other objects.
func Describe(batches []Batch) string {
	var steps []string
	others := 0
	for _, batch := range batches {
		switch {
		case !batch[0].runs():
			others++
		case len(batch) > 1:
			steps = append(steps, text.All(batch)+" (in parallel)")
		default:
			steps = append(steps, batch[0].String())
		}
	}
	words, counted := strings.Join(steps, "; then "), text.Count(others, "supporting object")
	if others > 0 && words != "" {
		return words + "; with " + counted
	}
	return cmp.Or(words, counted)
}

// Around returns the events before and after an install or an upgrade.
func Around(install bool) (pre, post render.Event) {
	if install {
		return render.PreInstall, render.PostInstall
	}
	return render.PreUpgrade, render.PostUpgrade
}

// Objects gives the objects of the hooks that run at any of the events.
func Objects(hooks []*Hook, settings Settings, events ...render.Event) (objects []*object.Object) {
	for _, hook := range hooks {
		if !settings.Disabled && slices.ContainsFunc(events, hook.RunsAt) {
			objects = append(objects, hook.Rendered)
		}
	}
	return objects
}
