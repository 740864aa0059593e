// Package summary words what a run will do that the children's diffs do not show. It is pure.
package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/dryrun"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// Request is the results of the earlier steps.
type Request struct {
	check.Request
	Checked   *check.Checked
	Rehearsal dryrun.Result
	// Deployed is the revision to compare hooks and values with, or nil.
	Deployed *helmrelease.Release
}

// Tell says the gravest first. What an update shows as it happens, only a preview says.
func Tell(r Request, log engine.Log) {
	for _, warning := range slices.Concat(r.renaming(), r.losses(), r.runningHooks(), r.slips()) {
		log.Warn(warning)
	}
	notes := r.Checked.Replacements
	if r.Chart.Preview {
		notes = slices.Concat(notes, r.adoption(), r.externalWaits(), r.rolls(), r.hookLists(), r.changes())
	}
	for _, note := range notes {
		log.Info(note)
	}
}

func (r Request) renaming() []string {
	last, now := r.Observed.Stack.Release, r.Observed.Release
	if last == nil || last.Owner == now || r.In.IsUnknown("name", "namespace") {
		return nil
	}
	outcome := "a new release that starts empty"
	if r.Observed.Author() != lifecycle.Nobody {
		outcome = "another release"
	}
	return []string{fmt.Sprintf("release %s becomes %s, %s: the old record is dropped, and no delete hook runs. To keep the release, set `name: %q` and `namespace: %q`",
		last.Owner, now, outcome, last.Owner.Name, last.Owner.Namespace)}
}

// losses names what is deleted and cannot be rendered again.
func (r Request) losses() []string {
	var lost []string
	for _, id := range r.Checked.Pruned {
		switch live := r.Live.Get(id); {
		case live == nil || r.Chart.Retain:
		case id.Is(object.CRD, object.Namespace):
			lost = append(lost, id.String()+" and all objects of it")
		case id.HoldsData() || id.IsCustom():
			lost = append(lost, id.String())
		case live.DeletesClaims():
			lost = append(lost, "the volumes of "+id.String())
		}
	}
	for _, p := range r.Observed.Stack.Parts {
		id := object.Named(object.CRD, "", p.State.CRD)
		if id.Name != "" && r.Loaded.Index[id] == nil && r.In.DeleteCRDs && !p.Retained && !r.Chart.Retain && !r.Loaded.Wanted.Guessed {
			lost = append(lost, id.String()+" and all objects of it, unless it is retained or shared")
		}
	}
	for _, node := range r.Checked.Plan.Objects() {
		if child := r.Checked.Child(node); child.Wiped {
			lost = append(lost, node.String()+" (replaced by an empty one)")
		} else if len(child.Immutable) > 0 && child.Discard != metav1.DeletePropagationOrphan && child.Live.DeletesClaims() {
			lost = append(lost, "the volumes of "+node.String())
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return []string{"to be deleted, with any data: " + text.All(lost)}
}

func (r Request) runningHooks() []string {
	var warnings []string
	for _, live := range r.Live.Running {
		fate := "is left to run"
		replaced := slices.ContainsFunc(r.Decision.Events(), func(event helmrelease.HookEvent) bool {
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

func (r Request) adoption() []string {
	if r.Observed.Helms == nil {
		return nil
	}
	return []string{fmt.Sprintf("takes over Helm's release %s at revision %d; the objects shown as created exist, and are kept", r.Observed.Release, r.Observed.Helms.Version)}
}

// rolls names the workloads in the order in which they get their slots.
func (r Request) rolls() []string {
	rolling := slices.DeleteFunc(r.Checked.Plan.Objects(), func(node *plan.Node) bool { return !r.Rehearsal.Of(node).Rolls })
	if len(rolling) == 0 {
		return nil
	}
	turn := func(node *plan.Node) int {
		if readiness.Rolling(r.Checked.Child(node).Before) {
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

func (r Request) pending(event helmrelease.HookEvent) []hooks.Batch {
	var journal hooks.Journal
	if r.Observed.Record != nil {
		journal = r.Observed.Record.Hooks
	}
	journal.Begin(record.Round(r.Decision.Revision, r.Decision.Life, r.Observed.Salt))
	runner := &hooks.Runner{Owner: r.Observed.Release, Hooks: r.Loaded.Hooks, Settings: r.In.Hooks, Ordinary: r.Loaded.Index}
	return runner.Pending(event, journal, r.Live.Get)
}

func (r Request) hookLists() []string {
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

// IdleOptions warns of each such option that the chart has.
func IdleOptions(chart engine.Declaration) []string {
	var warnings []string
	for _, option := range chart.Idle {
		warnings = append(warnings, fmt.Sprintf("the resource option %s has no effect on a chart; %s", option, alternatives[option]))
	}
	return warnings
}
