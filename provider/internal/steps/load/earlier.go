package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/vocabulary"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This file loads the revision that rollbackTo names.

// earlierRevision gives that revision's objects and hooks as they last ran. Only the CRDs of crds/ are the program's chart's.
func (t templater) earlierRevision(ctx context.Context) (earlier rendering, err error) {
	number, history := t.In.RollbackTo, t.Observed.History
	switch {
	case !t.Cluster.Online() || t.Observed.Author() == observe.Nobody:
		return earlier, fmt.Errorf("rollbackTo is %d, and release %s has no revision yet; leave that input out", number, t.release)
	case !history.Has(number):
		return earlier, fmt.Errorf("rollbackTo is %d, and release %s has only the revisions %s", number, t.release, text.All(history))
	}
	if earlier.revision, err = t.Cluster.Store.Revision(number); err != nil {
		return earlier, err
	}
	snapshot, isFinal, err := t.snapshotOf(ctx, earlier.revision)
	if err != nil {
		return earlier, err
	}
	t.Secrets.AddStrings(snapshot.Secrets.Strings()...)
	t.Secrets.Traces().AddStrings(snapshot.Traces.Strings()...)
	update, err := t.updateSnapshot(ctx, snapshot, number, forGoingBack)
	if err != nil {
		return earlier, fmt.Errorf("rollbackTo is %d: %w", number, err)
	}
	manifest, err := render.Serialize(slices.Concat(snapshot.Objects, snapshot.CRDs))
	if err != nil {
		return earlier, err
	}
	if earlier.result, err = t.complete(ctx, render.Output{Manifest: manifest, Hooks: snapshot.Hooks, Notes: snapshot.Notes}); err != nil {
		return earlier, err
	}
	earlier.result.Hide(snapshot.Hidden)
	earlier.secretShapes = snapshot.SecretShapes
	if err := t.hideAsLaterRevisions(ctx, &earlier, snapshot); err != nil {
		return earlier, err
	}
	if !snapshot.Traced || snapshot.SecretValues != t.secretValuesHash() {
		t.hideUntraced(ctx, earlier.revision, earlier.result, snapshot.Traced)
	}
	earlier.isFinal, earlier.recipe, earlier.warnings = isFinal, snapshot.Recipe, earlier.result.Warnings
	if rec := t.Observed.Record; rec != nil && rec.Revision == number && rec.Finished && number == history.Latest().Number {
		earlier.warnings = append(earlier.warnings, fmt.Sprintf("revision %d is what runs now, so rollbackTo can only undo edits. "+
			"A change of a transform makes no new revision: to undo one, revert it and leave rollbackTo out", number))
	}
	// A checksum that has been kept as found stays so for the next upgrade.
	objects := object.Index(earlier.result.Objects)
	for _, field := range cmp.Or(t.Observed.Stored, &record.Render{}).AsFound {
		if o := objects[field.Object]; o != nil && field.InPlaceOf != "" && field.Path.In(o.Body) == field.Value {
			earlier.asFound = append(earlier.asFound, field)
		}
	}
	earlier.memory, earlier.unforeseen = update.memory, update.unforeseen
	earlier.sameAsHelm = t.Observed.Author() == observe.Helm && t.Observed.LatestIsRollbackTo(number)
	return earlier, nil
}

// heldBack warns of what the program has, and the revision that runs in its place has not.
func (t templater) heldBack(runs *record.Content, secretShapes []object.Path) []string {
	var differing []string
	if !runs.IsOf(t.chart) {
		differing = append(differing, fmt.Sprintf("chart %s %s", t.chart.Helm.Name(), t.chart.Helm.Metadata.Version))
	} else if !runs.HasFilesOf(t.chart) {
		differing = append(differing, "changes to the chart")
	}
	var values []string
	for _, path := range slices.Concat(vocabulary.LeafPaths(t.In.Values), vocabulary.LeafPaths(runs.Values)) {
		if object.Hash(object.Fields(t.In.Values).Get(path...), "") != object.Hash(object.Fields(runs.Values).Get(path...), "") {
			values = append(values, spellValue(path, secretShapes))
		}
	}
	if values != nil {
		differing = append(differing, "values at "+text.List(slices.Compact(slices.Sorted(slices.Values(values)))))
	}
	if differing == nil {
		return nil
	}
	return []string{fmt.Sprintf("rollbackTo holds back the program's %s. To deploy that, take rollbackTo out", strings.Join(differing, ", and its "))}
}

// snapshotOf gives the stored form of a revision. For a revision that has none, it makes one of
// Helm's record. isFinal is false if that lacks what the transforms did.
func (t templater) snapshotOf(ctx context.Context, revision *record.Content) (_ *record.Snapshot, isFinal bool, err error) {
	o, rec := t.Observed, cmp.Or(t.Observed.Record, &record.Record{})
	last := cmp.Or(o.Stored, o.BeforeHelm)
	if snapshot, err := t.Cluster.Store.Snapshot(ctx, rec.Snapshots[revision.Number].Ref); snapshot != nil || err != nil {
		return snapshot, true, err
	}
	if revision.Number == rec.Revision && rec.Closed && rec.Fallback == nil && last != nil && o.Inventory.Stored {
		snapshot, err := t.takeSnapshot(o.Inventory, last, t.previous(ctx, last))
		return snapshot, true, err
	}
	if revision.Manifest == "" && revision.Hooks == nil {
		return nil, false, fmt.Errorf(
			"rollbackTo is %d, and Helm's record of that revision has no objects, perhaps since they were too large for it", revision.Number)
	}
	snapshot := &record.Snapshot{Notes: revision.Notes, Secrets: t.earlierSecrets()[revision.Number]}
	if snapshot.Objects, err = t.helmsObjects(revision); err != nil {
		return nil, false, err
	}
	snapshot.Hooks, err = t.freeze(revision.Hooks)
	isHelms := slices.ContainsFunc(o.History, func(r record.Revision) bool { return r.Number == revision.Number && r.Unmanaged })
	return snapshot, isHelms || revision.Number > rec.UntransformedUpTo, err
}

// hideAsLaterRevisions hides in an earlier revision what those after it have hidden, if they had other values marked as secret.
func (t templater) hideAsLaterRevisions(ctx context.Context, earlier *rendering, own *record.Snapshot) error {
	for number, stored := range cmp.Or(t.Observed.Record, &record.Record{}).Snapshots {
		if number <= earlier.revision.Number {
			continue
		}
		later, err := t.Cluster.Store.Snapshot(ctx, stored.Ref)
		if err != nil {
			return err
		}
		if later != nil && later.SecretValues != own.SecretValues {
			t.Secrets.AddStrings(later.Secrets.Strings()...)
			t.Secrets.Traces().AddStrings(later.Traces.Strings()...)
			earlier.result.Hide(later.Hidden)
			earlier.secretShapes = slices.Concat(earlier.secretShapes, later.SecretShapes)
		}
	}
	return nil
}

var password = regexp.MustCompile(`[\w+/-]{8,}`)

// hideUntraced is for a revision whose secrets were never traced, or were not today's. They are the values that are secret today, as they were then, and
// what its Secrets hold. If the release has any, or may have had others, that revision shows only what the last render shows too.
func (t templater) hideUntraced(ctx context.Context, revision *record.Content, result *render.Result, wasTraced bool) {
	if _, known := t.earlierSecrets()[revision.Number]; !known && !wasTraced {
		for _, data := range generated.TextsOf(result.Everything()) {
			for _, value := range data {
				t.Secrets.AddStrings(password.FindAllString(value, -1)...)
			}
		}
	}
	for _, path := range vocabulary.LeafPaths(t.In.Values) {
		if t.Secrets.RevealedIn(object.Fields(t.In.Values).Get(path...)) {
			t.Secrets.Add(object.Fields(revision.Values).Get(path...))
		}
	}
	last := cmp.Or(t.Observed.Stored, t.Observed.BeforeHelm, &record.Render{})
	if last.Final != nil {
		t.Secrets.AddStrings(last.Final.Secrets.Strings()...)
	}
	if !wasTraced && t.mayHaveLostSecrets(revision) {
		var others secrecy.Set
		for _, path := range vocabulary.LeafPaths(revision.Values) {
			if value := object.Fields(revision.Values).Get(path...); !reflect.DeepEqual(value, object.Fields(t.In.Values).Get(path...)) {
				others.Add(value)
			}
		}
		t.Secrets.Traces().AddStrings(secrecy.Long(4, others.Strings()...)...)
	} else if len(t.In.SecretValues) == 0 && last.Hidden == nil {
		return
	}
	shown, err := t.chart.Finish(ctx, last.Output, t.finishing(render.OfflineScope))
	if err != nil {
		shown = &render.Result{}
	}
	result.Hide(last.Hidden)
	result.NotesAreHidden = result.NotesAreHidden || result.Output.Notes != last.Output.Notes
	// The revision may have chartwave's annotations, which no render has.
	unstamped := &render.Result{Hooks: result.Hooks}
	for _, o := range result.Objects {
		unstamped.Objects = append(unstamped.Objects, o.WithBody(stamp.Without(o.Body)))
	}
	for _, d := range unstamped.Differences(shown) {
		if !d.IsSecretData() {
			d.Object.Hide(d.Path)
		}
	}
	result.Hide(unstamped.Hidden())
}

// mayHaveLostSecrets reports whether a revision that was not traced may have secrets that the program no longer names: it is one of chartwave's
// that has failed, or one that Helm has made from one of chartwave's.
func (t templater) mayHaveLostSecrets(revision *record.Content) bool {
	rec := t.Observed.Record
	followsOurs := slices.ContainsFunc(t.Observed.History, func(r record.Revision) bool { return !r.Unmanaged && r.Number <= revision.Number })
	return rec != nil && revision.Number > rec.UntransformedUpTo && (followsOurs || strings.HasPrefix(revision.Description, "Rollback to "))
}

// earlierSecrets has those of each revision of format 3 that Helm's record still has.
func (t templater) earlierSecrets() map[int]record.Secrets {
	last := cmp.Or(t.Observed.Stored, t.Observed.BeforeHelm)
	if last == nil {
		return nil
	}
	all := map[int]record.Secrets{}
	if last.Final == nil {
		all[t.Observed.Record.Revision] = last.Secrets
	}
	maps.Copy(all, last.EarlierSecrets)
	maps.DeleteFunc(all, func(number int, _ record.Secrets) bool { return !t.Observed.History.Has(number) })
	return all
}
