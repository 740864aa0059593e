// Package lifecycle names the state that a release is in, and picks the one action that follows. It is pure.
package lifecycle

import (
	"fmt"
	"maps"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// State is how a release stands to the program.
type State string

// The states, in the order in which Decide tries them.
const (
	// Claimed is the release of another chart or stack.
	Claimed State = "Claimed"
	// Foreign is a release whose latest revision is Helm's.
	Foreign State = "Foreign"
	// Unknown is any release in a preview that lacks an input or the cluster.
	Unknown State = "Unknown"
	// Retreating has a rollback that was cut short.
	Retreating State = "Retreating"
	// Inherited has no release yet, but running children of Chart v4, a ConfigGroup or the like.
	Inherited State = "Inherited"
	// Vanished was installed, and is not in the cluster any more.
	Vanished State = "Vanished"
	// Absent was never installed.
	Absent State = "Absent"
	// Outdated has a revision that the program no longer gives.
	Outdated State = "Outdated"
	// Unfinished has the right revision, but its last attempt failed or was cut short.
	Unfinished State = "Unfinished"
	// Drifted is finished, but the cluster or the state has lost one of its objects, or an edit is to be undone.
	Drifted State = "Drifted"
	// Rearranged runs as it should, but a setting has changed that needs no new revision.
	Rearranged State = "Rearranged"
	// Current is as the program wants it.
	Current State = "Current"
)

// States lists them all.
var States = []State{Claimed, Foreign, Unknown, Retreating, Inherited, Vanished, Absent, Outdated, Unfinished, Drifted, Rearranged, Current}

// Action is what a run does about the state. Its value begins the first line of the update.
type Action string

// The actions.
const (
	Refuse      Action = "Refusing"
	Guess       Action = "Guessing"
	Install     Action = "Installing"
	Adopt       Action = "Adopting"
	Upgrade     Action = "Upgrading"
	Resume      Action = "Resuming"
	RollBack    Action = "Rolling back"
	Repair      Action = "Repairing"
	Reconfigure Action = "Reconfiguring"
	Nothing     Action = ""
)

// Observed is what there is.
type Observed struct {
	Record
	// Inherited says that children of Chart v4 run the chart's objects.
	Inherited bool
	// NewProvider says that the children's provider is not the one that the book names.
	NewProvider bool
	// Missing objects are in the stack's state alone, and Untracked ones in the cluster alone.
	Missing, Untracked []object.ID
	// Edited objects have been changed by others, and are to be put back.
	Edited []object.ID
	// Unpruned children have left the chart, and are still to be deleted.
	Unpruned []object.ID
	// Unwritten says that Check has found writes which only an attempt may make: those of a compact chart.
	Unwritten bool
}

// Wanted is what the program asks for.
type Wanted struct {
	Adopt bool
	// Guessed says that the render is a guess.
	Guessed bool
	// Reused says that the render is that of the book's revision, and SameAsHelm that it gives what Helm last applied.
	Reused, SameAsHelm bool
	// Reverted says that it is the one that last ran, before a revision that did not finish.
	Reverted bool
	// Salt, Fingerprint, Inputs, Outcome and Layout are as in the book.
	Salt, Fingerprint, Outcome, Layout string
	Inputs                             map[string]string
	// Events are those that have hooks. Test asks for the tests.
	Events []helmrelease.HookEvent
	Test   bool
}

// Decision is a state, and all that follows from it. With RollBack, the rest describes the update that is to follow.
type Decision struct {
	State  State
	Reason string
	Action Action

	// Revision is the one to work on. New says that the book has yet to begin it.
	Revision int
	New      bool
	// Install, Quiet, Life and Attempt are as in the book. An Attempt ahead of the state's is what makes the engine
	// run the Release's step.
	Install, Quiet bool
	Life, Attempt  int
	// Pre, Post and Test are the hook events to get through, or "".
	Pre, Post, Test helmrelease.HookEvent
}

// Opens reports whether the run makes an attempt.
func (d Decision) Opens() bool { return d.Action != Nothing && d.Action != Refuse }

// Enforces reports whether every object must end up with the chart's content, not only exist.
func (d Decision) Enforces() bool { return d.New || d.Action == Resume || d.Action == RollBack }

// Events lists the hook events to get through, in order.
func (d Decision) Events() []helmrelease.HookEvent {
	return slices.DeleteFunc([]helmrelease.HookEvent{d.Pre, d.Post, d.Test}, func(event helmrelease.HookEvent) bool { return event == "" })
}

// Headline is what the user is told first, or "".
func (d Decision) Headline() string {
	if d.Action == Nothing || d.Action == Guess {
		return ""
	}
	return fmt.Sprintf("%s: %s", d.Action, d.Reason)
}

// Decide names the state, and says what to do.
func Decide(o Observed, w Wanted) Decision {
	if refusal := o.Refusal(w.Adopt); refusal != nil {
		return *refusal
	}
	var d Decision
	if o.Book != nil {
		d.Life, d.Attempt = o.Book.Life, o.Book.Attempt
	}
	if w.Reused {
		d.Revision, d.Install, d.Quiet = o.Book.Revision, o.Book.Install, o.Book.Quiet
	} else {
		d.Revision, d.Install = o.Next()
		d.New, d.Quiet = true, w.SameAsHelm || o.Keeper() == Nobody && o.Inherited
		// Without the cluster, the state is all that tells an upgrade from an install.
		d.Install = d.Install && !d.Quiet && (!w.Guessed || o.Book != nil || !o.InState)
		if o.Keeper() != Chartwave && o.Book != nil {
			d.Life++
		}
	}
	d.Pre, d.Post, d.Test = due(o, w, d)
	d.State, d.Action, d.Reason = classify(o, w, d)
	if d.Opens() {
		d.Attempt = max(d.Attempt, o.Attempt) + 1
	}
	return d
}

func classify(o Observed, w Wanted, d Decision) (State, Action, string) {
	switch keeper := o.Keeper(); {
	case w.Guessed:
		return Unknown, Guess, "an input or the cluster is not known"
	case keeper == Chartwave && o.Book.Rollback != nil:
		return Retreating, RollBack, fmt.Sprintf("the last update was cut short on its way back to revision %d", o.Book.Fallback.Revision)
	case keeper == Helm && d.Quiet:
		return Foreign, Adopt, fmt.Sprintf("Helm's revision %d is what the chart gives", d.Revision-1)
	case keeper == Helm:
		return Foreign, Adopt, fmt.Sprintf("the chart gives other objects than Helm's revision %d", d.Revision-1)
	case keeper == Nobody && o.Inherited:
		return Inherited, Adopt, "the objects were those of Pulumi's own chart or YAML resource"
	case keeper == Nobody && (o.InState || o.Book != nil):
		return Vanished, Install, fmt.Sprintf("release %s is not in this cluster any more", o.Release)
	case keeper == Nobody:
		return Absent, Install, fmt.Sprintf("there is no release %s yet", o.Release)
	case d.New && d.Install:
		return Outdated, Install, changes(o.Book, w) + ", and no install has finished yet"
	case w.Reverted:
		return Outdated, Upgrade, fmt.Sprintf("%s, back to what revision %d ran", changes(o.Book, w), o.Book.Fallback.Revision)
	case d.New:
		return Outdated, Upgrade, changes(o.Book, w)
	case o.Book.Closed && o.Book.Fallback != nil:
		return Unfinished, Resume, fmt.Sprintf("the stack's state has yet to follow the rollback of revision %d", d.Revision)
	case !o.Book.Finished:
		return Unfinished, Resume, fmt.Sprintf("the last update of revision %d did not finish", d.Revision)
	case len(o.Unpruned) > 0:
		return Unfinished, Resume, "the last update did not prune " + text.List(o.Unpruned)
	case len(o.Missing) > 0:
		return Drifted, Repair, "the cluster has lost " + text.List(o.Missing)
	case len(o.Untracked) > 0:
		return Drifted, Repair, "the stack's state has lost " + text.List(o.Untracked)
	case len(o.Edited) > 0:
		return Drifted, Repair, "others have edited " + text.List(o.Edited)
	case d.Test != "":
		return Rearranged, Reconfigure, fmt.Sprintf("the tests of revision %d have not run", d.Revision)
	case o.NewProvider:
		return Rearranged, Reconfigure, "the Kubernetes provider changed"
	case o.Unwritten:
		return Rearranged, Reconfigure, "an option or a rule changed"
	case o.Book.Layout != w.Layout || !o.InState:
		return Rearranged, Reconfigure, "the chart's place in the stack, its delete hooks, its secrets, its labels or its description changed"
	}
	return Current, Nothing, "nothing changed"
}

// changes says why the book's revision is not the wanted one.
func changes(book *record.Book, w Wanted) string {
	var changed []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(book.Inputs)), maps.Keys(w.Inputs))))) {
		if book.Inputs != nil && book.Inputs[name] != w.Inputs[name] {
			changed = append(changed, name)
		}
	}
	switch {
	case len(changed) > 0:
		return text.All(changed) + " changed"
	case book.Fingerprint == "":
		return "the last rollback failed"
	case book.Fingerprint != w.Fingerprint:
		return "the chart or its values changed"
	}
	return "what the post-renderer or the rules leave of the chart changed, or its stored render is gone"
}

// due gives the hook events that the revision has yet to get through.
func due(o Observed, w Wanted, d Decision) (pre, post, test helmrelease.HookEvent) {
	unlessDone := func(event helmrelease.HookEvent) helmrelease.HookEvent {
		done := o.Book != nil && o.Book.Hooks.Round == record.Round(d.Revision, d.Life, w.Salt) && o.Book.Hooks.Finished(event)
		if done || !slices.Contains(w.Events, event) {
			return ""
		}
		return event
	}
	if !d.Quiet && (d.New || !o.Book.Closed) {
		before, after := hooks.Around(d.Install)
		pre, post = unlessDone(before), unlessDone(after)
	}
	if w.Test {
		test = unlessDone(helmrelease.HookTest)
	}
	return pre, post, test
}
