// Package summary words what a run will do that the children's diffs do not show. It is pure.
package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// Update is the results of the earlier steps.
type Update struct {
	check.Facts
	Checked *check.Result
	// Notes and Warnings are the backend's.
	Notes, Warnings []string
	// Deployed is the revision to compare hooks and values with, or nil.
	Deployed *record.Content
}

// Tell says the gravest first. What an update shows as it happens, only a preview says.
func Tell(r Update, log engine.Log) {
	wantedNotes, wantedWarnings := r.wanted()
	leavingNotes, leavingWarnings := r.leaving()
	notes := r.replacements()
	if r.Chart.Preview {
		notes = slices.Concat(notes, r.adoption(), r.externalWaits(), r.rolls(), r.hookLists(), r.changes(), r.Loaded.Notes)
	}
	say := func(level func(string), messages ...[]string) {
		for _, message := range slices.Concat(messages...) {
			level(message)
		}
	}
	say(log.Warn, r.renaming(), r.losses(), r.outages(), leavingWarnings, r.runningHooks(), r.slips())
	say(log.Info, notes)
	say(log.Warn, r.Warnings, r.Checked.Warnings, r.Checked.DryRun.Warnings, wantedWarnings)
	say(log.Info, r.Notes, wantedNotes, leavingNotes)
}

func (r Update) renaming() []string {
	last, now := r.Observed.Stack.Release, r.Observed.Release
	if last == nil || last.Owner == now || r.In.IsUnknown("name", "namespace") {
		return nil
	}
	outcome := "a new release that starts empty"
	if r.Observed.Author() != observe.Nobody {
		outcome = "another release"
	}
	return []string{fmt.Sprintf("release %s becomes %s, %s: the old record is dropped, and no delete hook runs. To keep the release, set "+
		"`name: %q` and `namespace: %q`",
		last.Owner, now, outcome, last.Owner.Name, last.Owner.Namespace)}
}

func (r Update) runningHooks() []string {
	var warnings []string
	for _, live := range r.Live.Running {
		fate := "is left to run"
		replaced := slices.ContainsFunc(r.Decision.Events(), func(event render.Event) bool {
			return slices.ContainsFunc(slices.Concat(r.pending(event)...), func(hook *hooks.Hook) bool {
				return hook.ID == live.ID() || hook.Name == "" && strings.HasPrefix(live.ID().Name, hook.Body.Str("metadata", "generateName"))
			})
		})
		switch left := hooks.TimeLeft(live, r.In.Timeout()); {
		case replaced && left <= 0:
			fate = "will be stopped, since its time is up"
		case !r.Decision.New:
			fate = "is waited for"
		case left > 0 && (replaced || hooks.Precedes(live)):
			fate = fmt.Sprintf("is waited for, %s at most", left.Round(time.Second))
		}
		warnings = append(warnings, fmt.Sprintf("hook %s still runs from an earlier update, and %s", live.ID(), fate))
	}
	return warnings
}

func (r Update) adoption() []string {
	if r.Observed.Helms == nil {
		return nil
	}
	return []string{fmt.Sprintf("takes over Helm's release %s at revision %d; the objects shown as created exist, and are kept", r.Observed.Release,
		r.Observed.Helms.Number)}
}

// rolls names the workloads in the order in which they get their slots.
func (r Update) rolls() []string {
	rolling := slices.DeleteFunc(r.Checked.Plan.Objects(), func(node *plan.Node) bool { return !r.Checked.DryRun.Of(r.Checked.Operations.Of(node)).Rolls })
	if len(rolling) == 0 {
		return nil
	}
	turn := func(node *plan.Node) int {
		if readiness.Rolling(r.Checked.Operations.Of(node).Before()) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(rolling, func(a, b *plan.Node) int { return cmp.Or(a.Wave-b.Wave, turn(a)-turn(b)) })
	width := "with no limit"
	if limit := r.In.Rollout.MaxParallel; limit != nil {
		width = fmt.Sprintf("%d at a time", *limit)
	} else if r.Chart.Serial() {
		width = "1 at a time"
	}
	return []string{fmt.Sprintf("%s to roll, %s: %s", text.Count(len(rolling), "workload"), width, text.All(rolling))}
}

func (r Update) pending(event render.Event) []hooks.Batch {
	var journal hooks.Journal
	if r.Observed.Record != nil {
		journal = r.Observed.Record.Hooks
	}
	journal.Begin(record.Round(r.Decision.Revision, r.Decision.Life, r.Observed.Salt))
	runner := &hooks.Runner{Owner: r.Observed.Release, Hooks: r.Loaded.Hooks, Settings: r.In.Hooks, Ordinary: r.Loaded.Index}
	return runner.Pending(event, journal, r.Live.Get)
}

func (r Update) hookLists() []string {
	var lists []string
	for _, event := range r.Decision.Events() {
		if pending := r.pending(event); len(pending) > 0 {
			lists = append(lists, fmt.Sprintf("%s hooks to run: %s", event, hooks.Describe(pending)))
		}
	}
	return lists
}

// alternatives says what to use in place of a resource option that does nothing on a chart.
var alternatives = map[string]string{
	"ignoreChanges":       "use the input rules[].ignoreChanges",
	"customTimeouts":      "use the input timeoutSeconds, or rules[].timeoutSeconds",
	"replaceOnChanges":    "to run an upgrade and its hooks on a change, use the input upgradeTrigger",
	"deleteBeforeReplace": "an object that must be replaced is always deleted first",
}

// IdleOptions warns of each of the chart's resource options that does nothing.
func IdleOptions(chart engine.Declaration) []string {
	var warnings []string
	for _, option := range chart.Idle {
		warnings = append(warnings, fmt.Sprintf("the resource option %s has no effect on a chart; %s", option, alternatives[option]))
	}
	return warnings
}

// awaiting names what will wait for an external object in this run.
func (r Update) awaiting(external *plan.Node) (names []string) {
	for _, hook := range hooks.Objects(r.Loaded.Hooks, r.In.Hooks, r.Decision.Events()...) {
		if slices.ContainsFunc(r.Checked.Plan.HookNeeds[hook], func(edge plan.Edge) bool { return edge.On == external }) {
			names = append(names, "hook "+shown(hook))
		}
	}
	for _, node := range r.Checked.Awaiting(external) {
		names = append(names, node.String())
	}
	return names
}

func (r Update) externalWaits() (notes []string) {
	for _, node := range r.Checked.Plan.External {
		if names := r.awaiting(node); len(names) > 0 {
			notes = append(notes, fmt.Sprintf("%s must be ready before %s", node.Describe(), text.List(names)))
		}
	}
	return notes
}

// slips warns in a preview of a name that may be mistyped. An update's wait says so if the object is missing.
func (r Update) slips() (warnings []string) {
	for _, node := range r.Checked.Plan.External {
		if r.Chart.Preview && node.Hint != "" && len(r.awaiting(node)) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s is waited for; %s", node.Describe(), node.Hint))
		}
	}
	return warnings
}
