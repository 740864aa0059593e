// Package decide is the third step of a run. It names the state that a release is in, and picks the one action that follows. It is pure.
package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/load"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// State is how a release stands to the program.
type State string

// The states, in the order in which Decide tries them.
const (
	// OwnedElsewhere is the release of another chart or stack.
	OwnedElsewhere State = "OwnedElsewhere"
	// Unmanaged is a release whose latest revision is Helm's.
	Unmanaged State = "Unmanaged"
	// Unknown is any release in a preview that lacks an input or the cluster.
	Unknown State = "Unknown"
	// RollingBack has a rollback that was cut short.
	RollingBack State = "RollingBack"
	// Inherited has no release yet, but running children of Chart v4, a ConfigGroup or the like.
	Inherited State = "Inherited"
	// Missing was installed, and is not in the cluster any more.
	Missing State = "Missing"
	// Absent was never installed.
	Absent State = "Absent"
	// Outdated has a revision that the program no longer gives.
	Outdated State = "Outdated"
	// Unfinished has the right revision, but its last attempt failed or was cut short.
	Unfinished State = "Unfinished"
	// Drifted is finished, but the cluster or the state has lost one of its objects, or an edit is to be undone.
	Drifted State = "Drifted"
	// SettingsChanged runs as it should, but a setting has changed that needs no new revision.
	SettingsChanged State = "SettingsChanged"
	// Current is as the program wants it.
	Current State = "Current"
)

// States lists every state.
var States = []State{OwnedElsewhere, Unmanaged, Unknown, RollingBack, Inherited, Missing, Absent, Outdated, Unfinished, Drifted, SettingsChanged, Current}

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
	GoBack      Action = "Going back"
	Repair      Action = "Repairing"
	Report      Action = "Reporting drift"
	Reconfigure Action = "Reconfiguring"
	Nothing     Action = ""
)

// Observed is what there is.
type Observed struct {
	observe.Known
	// Inherited says that children of Chart v4 run the chart's objects.
	Inherited bool
	// NewProvider says that the children's provider is not the one that the record names.
	NewProvider bool
	// Changes are empty until Check has run.
	Changes
}

// Changes are what Check has found to do.
type Changes struct {
	// Missing objects are gone from the cluster, and Untracked ones from the stack's state.
	Missing, Untracked []object.ID
	// Edited objects have been changed by others, and are to be put back.
	Edited []object.ID
	// Unpruned objects have left the chart, and are still to be deleted or let go of.
	Unpruned []object.ID
	// Other says that there is more that only an attempt may do.
	Other bool
	// Refused says that `drift: "fail"` has found drift. Only the Release's step may say so, and the engine runs that only for an attempt.
	Refused bool
}

// Decision is a state, and all that follows from it. With RollBack, the rest describes the update that is to follow.
type Decision struct {
	State  State
	Reason string
	Action Action

	// Revision is the one to work on. New says that the record has yet to begin it.
	Revision int
	New      bool
	// Install, Quiet, Life and Attempt are as in the record. An Attempt ahead of the state's is what makes the engine
	// run the Release's step.
	Install, Quiet bool
	Life, Attempt  int
	// Pre, Post and Test are the hook events to get through, or "".
	Pre, Post, Test render.Event
}

// Opens reports whether the run makes an attempt.
func (d Decision) Opens() bool { return d.Action != Nothing && d.Action != Refuse }

// Guesses reports whether the run is a preview that lacks an input or the cluster.
func (d Decision) Guesses() bool { return d.Action == Guess }

// Enforces reports whether every object must end up with the chart's content, not only exist.
func (d Decision) Enforces() bool { return d.New || d.Action == Resume || d.Action == RollBack }

// Events lists the hook events to get through, in order.
func (d Decision) Events() []render.Event {
	return slices.DeleteFunc([]render.Event{d.Pre, d.Post, d.Test}, func(event render.Event) bool { return event == "" })
}

// Headline is what the user is told first, or "".
func (d Decision) Headline() string {
	if d.Action == Nothing || d.Action == Guess {
		return ""
	}
	return fmt.Sprintf("%s: %s", d.Action, d.Reason)
}

// Decide names the state, and says what to do.
func Decide(o Observed, w load.Wanted) Decision {
	if refusal := Refusal(o.Known, w.Adopt); refusal != nil {
		return *refusal
	}
	var d Decision
	if o.Record != nil {
		d.Life, d.Attempt = o.Record.Life, o.Record.Attempt
	}
	if w.Reused {
		d.Revision, d.Install, d.Quiet = o.Record.Revision, o.Record.Install, o.Record.Quiet
	} else {
		d.Revision, d.Install = o.Next()
		d.New, d.Quiet = true, w.SameAsHelm || o.Author() == observe.Nobody && o.Inherited
		// Without the cluster, the state is all that tells an upgrade from an install.
		d.Install = d.Install && !d.Quiet && (!w.Guessed || o.Record != nil || !o.InState)
		if o.Author() != observe.Chartwave && o.Record != nil {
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

func classify(o Observed, w load.Wanted, d Decision) (State, Action, string) {
	switch author := o.Author(); {
	case w.Guessed:
		return Unknown, Guess, "an input or the cluster is not known"
	case author == observe.Chartwave && o.Record.Rollback != nil:
		return RollingBack, RollBack, fmt.Sprintf("the last update was interrupted while it rolled back to revision %d", o.Record.Fallback.Revision)
	case author == observe.Helm && d.Quiet && w.RollbackTo > 0:
		return Unmanaged, Adopt, fmt.Sprintf("Helm has rolled back to revision %d, as rollbackTo asks", w.RollbackTo)
	case author == observe.Helm && d.Quiet:
		return Unmanaged, Adopt, fmt.Sprintf("Helm's revision %d is what the chart gives", d.Revision-1)
	case author == observe.Helm:
		return Unmanaged, Adopt, fmt.Sprintf("the chart gives other objects than Helm's revision %d", d.Revision-1)
	case author == observe.Nobody && o.Inherited:
		return Inherited, Adopt, "the objects were those of Pulumi's own chart or YAML resource"
	case author == observe.Nobody && (o.InState || o.Record != nil):
		return Missing, Install, fmt.Sprintf("release %s is not in this cluster any more", o.Release)
	case author == observe.Nobody:
		return Absent, Install, fmt.Sprintf("there is no release %s yet", o.Release)
	case d.New:
		return classifyNew(o, w, d)
	case o.Record.Closed && o.Record.Fallback != nil:
		return Unfinished, Resume, fmt.Sprintf("the stack's state does not yet show the rollback of revision %d", d.Revision)
	case !o.Record.Finished:
		return Unfinished, Resume, fmt.Sprintf("the last update of revision %d did not finish", d.Revision)
	}
	return classifyFinished(o, w, d)
}

// classifyNew is for a release of chartwave's that needs a new revision.
func classifyNew(o Observed, w load.Wanted, d Decision) (State, Action, string) {
	switch {
	case w.RollbackTo > 0:
		return Outdated, GoBack, fmt.Sprintf("rollbackTo asks for revision %d", w.RollbackTo)
	case d.Install:
		return Outdated, Install, changes(o.Record, w) + ", and no install has finished yet"
	case w.Reverted:
		return Outdated, Upgrade, fmt.Sprintf("%s, back to what revision %d ran", changes(o.Record, w), o.Record.Fallback.Revision)
	}
	return Outdated, Upgrade, changes(o.Record, w)
}

// classifyFinished is for a release whose wanted revision has finished.
func classifyFinished(o Observed, w load.Wanted, d Decision) (State, Action, string) {
	switch {
	case o.Refused:
		return Drifted, Report, "the cluster is not as the last update left it"
	case len(o.Unpruned) > 0:
		return Unfinished, Resume, "the last update did not prune " + text.List(o.Unpruned)
	case len(o.Missing) > 0:
		return Drifted, Repair, "the cluster has lost " + text.List(o.Missing)
	case len(o.Untracked) > 0:
		return Drifted, Repair, "the stack's state has lost " + text.List(o.Untracked)
	case len(o.Edited) > 0:
		return Drifted, Repair, "others have edited " + text.List(o.Edited)
	case d.Test != "":
		return SettingsChanged, Reconfigure, fmt.Sprintf("the tests of revision %d have not run", d.Revision)
	case o.NewProvider:
		return SettingsChanged, Reconfigure, "the Kubernetes provider changed"
	case o.Other:
		return SettingsChanged, Reconfigure, "an option, a rule or a transform changed"
	case o.Record.Layout != w.Layout || !o.InState:
		return SettingsChanged, Reconfigure, "the chart's place in the stack, its delete hooks, its secrets, its labels or its description changed"
	}
	return Current, Nothing, "nothing changed"
}

// changes says why the record's revision is not the wanted one.
func changes(rec *record.Record, w load.Wanted) string {
	var changed []string
	for _, name := range object.Keys(rec.Inputs, w.Inputs) {
		if rec.Inputs != nil && rec.Inputs[name] != w.Inputs[name] {
			changed = append(changed, name)
		}
	}
	switch {
	case slices.Contains(changed, load.RollbackToInput):
		return "rollbackTo was taken out"
	case len(changed) > 0:
		return strings.Join(changed, " and ") + " changed"
	case w.Renews:
		return "a generated certificate is due for renewal"
	case rec.Fingerprint == "":
		return "the last rollback failed"
	case rec.Fingerprint != w.Fingerprint:
		return "the chart or its values changed"
	}
	return "what the post-renderer or the rules leave of the chart changed, or its stored render is gone"
}

// due gives the hook events that the revision has yet to get through.
func due(o Observed, w load.Wanted, d Decision) (pre, post, test render.Event) {
	unlessDone := func(event render.Event) render.Event {
		done := o.Record != nil && o.Record.Hooks.Round == record.Round(d.Revision, d.Life, w.Salt) && o.Record.Hooks.Finished(event)
		if done || !slices.Contains(w.Events, event) {
			return ""
		}
		return event
	}
	if !d.Quiet && (d.New || !o.Record.Closed) {
		before, after := hooks.Around(d.Install)
		if w.RollbackTo > 0 {
			before, after = render.PreRollback, render.PostRollback
		}
		pre, post = unlessDone(before), unlessDone(after)
	}
	if w.Test {
		test = unlessDone(render.Test)
	}
	return pre, post, test
}
