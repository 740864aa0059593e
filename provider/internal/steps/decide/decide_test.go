package decide

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/load"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

const urn = "urn:pulumi:dev::test::chartwave:index:Chart::app"

// current is a release at revision 2 that the program wants as it is.
func current() (Observed, load.Wanted) {
	inputs := map[string]string{"the chart": "c", "values": "v"}
	rec := &record.Record{
		Owner: urn, Revision: 2, Attempt: 5, Installed: true, Finished: true, Closed: true, Layout: "l",
		Edition: record.Edition{Fingerprint: "f", Inputs: inputs},
	}
	return Observed{Known: observe.Known{
			Release: object.Owner{Namespace: "ns", Name: "app"}, Chart: urn, Record: rec, Proven: true, InState: true, Attempt: 5,
			History: record.History{{Number: 1, Status: record.Superseded}, {Number: 2, Status: record.Deployed}},
		}}, load.Wanted{
			Reused: true, Fingerprint: "f", Layout: "l", Inputs: inputs,
			Events: []render.Event{"pre-install", "post-install", "pre-upgrade", "post-upgrade", "test"},
		}
}

func absent(o *Observed, w *load.Wanted) {
	o.Record, o.History, o.Proven, o.InState, o.Attempt, w.Reused = nil, nil, false, false, 0, false
}

func helmUpgraded(o *Observed, w *load.Wanted) {
	o.History, w.Reused = append(o.History, record.Revision{Number: 3, Status: record.Deployed}), false
}

func TestEveryState(t *testing.T) {
	web := []object.ID{object.Named(object.Deployment, "ns", "web")}
	seen := map[State]bool{}
	for name, c := range map[string]struct {
		change   func(*Observed, *load.Wanted)
		state    State
		headline string
		// work is the revision, the attempt, the life and the hook events.
		work string
	}{
		"nothing changed": {func(*Observed, *load.Wanted) {}, Current, "", "2 5 0 []"},
		"a first install": {absent, Absent, "Installing: there is no release ns/app yet", "1 1 0 [pre-install post-install]"},
		"another chart's": {func(o *Observed, _ *load.Wanted) { o.Record.Owner, o.Proven = urn+"2", false }, OwnedElsewhere, "aliases: [", "0 0 0 []"},
		"another backend's, even with adopt": {func(o *Observed, w *load.Wanted) { o.Proven, w.Adopt = false, true },
			OwnedElsewhere, "in another stack of the same name", "0 0 0 []"},
		"killed before the state had the Release": {func(o *Observed, _ *load.Wanted) {
			*o.Record = record.Record{Owner: urn, Revision: 1, Attempt: 1, Install: true, Unrecorded: true}
			o.Proven, o.InState, o.Attempt, o.History = false, false, 0, nil
		}, Unfinished, "Resuming: the last update of revision 1 did not finish", "1 2 0 [pre-install post-install]"},
		"Helm has upgraded it": {helmUpgraded, Unmanaged, "Refusing: Helm has changed release ns/app since the last update: its revision 3", "0 0 0 []"},
		"Helm has installed it anew": {func(o *Observed, w *load.Wanted) {
			o.History, w.Reused = record.History{{Number: 1, Status: record.Deployed, Unmanaged: true}}, false
		}, Unmanaged, "Refusing: Helm has changed", "0 0 0 []"},
		"Helm is at work": {func(o *Observed, w *load.Wanted) {
			helmUpgraded(o, w)
			o.History[2].Status, w.Adopt = record.PendingUpgrade, true
		}, Unmanaged, "Refusing: Helm's release ns/app is pending-upgrade", "0 0 0 []"},
		"adopted as it runs": {func(o *Observed, w *load.Wanted) {
			helmUpgraded(o, w)
			w.Adopt, w.SameAsHelm = true, true
		}, Unmanaged, "Adopting: Helm's revision 3 is what the chart gives", "4 6 1 []"},
		"adopted with a change": {func(o *Observed, w *load.Wanted) {
			helmUpgraded(o, w)
			w.Adopt = true
		}, Unmanaged, "Adopting: the chart gives other objects", "4 6 1 [pre-upgrade post-upgrade]"},
		"a preview without the cluster": {func(o *Observed, w *load.Wanted) { o.Record, o.History, w.Reused, w.Guessed = nil, nil, false, true },
			Unknown, "", "1 6 0 [pre-upgrade post-upgrade]"},
		"from Chart v4": {func(o *Observed, w *load.Wanted) {
			absent(o, w)
			o.Inherited = true
		}, Inherited, "Adopting: the objects were those of Pulumi's own chart or YAML resource", "1 1 0 []"},
		"helm uninstall": {func(o *Observed, w *load.Wanted) {
			o.History, w.Reused = nil, false
			o.Record.Hooks.Begin(record.Round(1, 0, ""))
			o.Record.Hooks.Finish(render.PreInstall)
		}, Missing, "Installing: release ns/app is not in this cluster any more", "1 6 1 [pre-install post-install]"},
		"helm uninstall of a failed install": {func(o *Observed, w *load.Wanted) { o.History, o.Record.Installed, w.Reused = nil, false, false },
			Missing, "Installing", "1 6 1 [pre-install post-install]"},
		"the namespace was made anew": {func(o *Observed, w *load.Wanted) { o.Record, o.History, w.Reused = nil, nil, false },
			Missing, "Installing", "1 6 0 [pre-install post-install]"},
		"new values": {func(_ *Observed, w *load.Wanted) {
			w.Reused, w.Inputs = false, map[string]string{"the chart": "c", "values": "new"}
		},
			Outdated, "Upgrading: values changed", "3 6 0 [pre-upgrade post-upgrade]"},
		"new values, in format 1": {func(o *Observed, w *load.Wanted) { w.Reused, w.Fingerprint, o.Record.Inputs = false, "new", nil },
			Outdated, "Upgrading: the chart or its values changed", "3 6 0 [pre-upgrade post-upgrade]"},
		"a failed install is mended": {func(o *Observed, w *load.Wanted) { w.Reused, o.Record.Installed = false, false },
			Outdated, "no install has finished yet", "3 6 0 [pre-install post-install]"},
		"an upgrade failed after its pre hooks": {func(o *Observed, _ *load.Wanted) {
			o.Record.Finished, o.Record.Closed = false, false
			o.Record.Hooks.Begin(record.Round(2, 0, ""))
			o.Record.Hooks.Finish(render.PreUpgrade)
		}, Unfinished, "Resuming", "2 6 0 [post-upgrade]"},
		"a rollback was cut short": {func(o *Observed, _ *load.Wanted) {
			o.Record.Finished, o.Record.Fallback, o.Record.Rollback = false, &record.Fallback{Revision: 1}, &record.Rollback{}
		}, RollingBack, "Rolling back: the last update was interrupted while it rolled back to revision 1", "2 6 0 []"},
		"the old program, after a rollback": {func(o *Observed, _ *load.Wanted) {
			o.Record.Finished, o.Record.Fallback = false, &record.Fallback{Revision: 2}
		},
			Unfinished, "Resuming: the stack's state does not yet show the rollback", "2 6 0 []"},
		"the old program, after a failure": {func(o *Observed, w *load.Wanted) {
			o.Record.Finished, o.Record.Closed, o.Record.Fallback = false, false, &record.Fallback{Revision: 1}
			w.Reused, w.Reverted, w.Inputs = false, true, map[string]string{"the chart": "c", "values": "old"}
		}, Outdated, "Upgrading: values changed, back to what revision 1 ran", "3 6 0 [pre-upgrade post-upgrade]"},
		"a repair failed":         {func(o *Observed, _ *load.Wanted) { o.Record.Finished = false }, Unfinished, "Resuming", "2 6 0 []"},
		"a prune was cut short":   {func(o *Observed, _ *load.Wanted) { o.Unpruned = web }, Unfinished, "did not prune Deployment ns/web", "2 6 0 []"},
		"an object is gone":       {func(o *Observed, _ *load.Wanted) { o.Missing = web }, Drifted, "Repairing: the cluster has lost Deployment ns/web", "2 6 0 []"},
		"an edit is to be undone": {func(o *Observed, _ *load.Wanted) { o.Edited = web }, Drifted, "Repairing: others have edited Deployment ns/web", "2 6 0 []"},
		"Helm's own release": {func(o *Observed, w *load.Wanted) { o.Record, w.Reused = nil, false }, Unmanaged,
			"Refusing: Helm manages a release ns/app (revision 2)", "0 0 0 []"},
		"a child is gone":     {func(o *Observed, _ *load.Wanted) { o.Untracked = web }, Drifted, "Repairing: the stack's state has lost", "2 6 0 []"},
		"tests are turned on": {func(_ *Observed, w *load.Wanted) { w.Test = true }, SettingsChanged, "Reconfiguring: the tests", "2 6 0 [test]"},
		"a new prefix":        {func(_ *Observed, w *load.Wanted) { w.Layout = "new" }, SettingsChanged, "Reconfiguring", "2 6 0 []"},
		"a new provider":      {func(o *Observed, _ *load.Wanted) { o.NewProvider = true }, SettingsChanged, "the Kubernetes provider changed", "2 6 0 []"},
		"the state is ahead":  {func(o *Observed, w *load.Wanted) { o.Attempt, w.Layout = 9, "new" }, SettingsChanged, "Reconfiguring", "2 10 0 []"},
	} {
		observed, wanted := current()
		c.change(&observed, &wanted)
		d := Decide(observed, wanted)
		seen[d.State] = true
		assert.Equal(t, c.state, d.State, name)
		assert.Contains(t, d.Headline(), c.headline, name)
		assert.Equal(t, c.headline == "", d.Headline() == "", name)
		assert.Equal(t, c.work, fmt.Sprint(d.Revision, d.Attempt, d.Life, d.Events()), name)
	}
	for _, state := range States {
		assert.True(t, seen[state], "no row leads to %s", state)
	}
}
