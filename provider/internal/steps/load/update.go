package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// An earlier revision comes back with the generated values that are in use today. Its objects have been through transforms,
// so a render cannot simply take their place. Its templates run twice: with the values that it had, and with today's. Each field
// that has what the first render gave then gets what the second gave. One that may be out of date, and has neither, is a refusal.

// update is what has come of that.
type update struct {
	// objects has the given ones in their order, or is nil if none needs a change.
	objects []*object.Object
	// notes maps the first render's to the second's. traces are the second's draws.
	notes      map[string]string
	traces     []string
	memory     generated.Memory
	unforeseen object.Generated
	// unplaced is as in a record.Recipe.
	unplaced map[string]draw.Value
}

var errUnknownValue = errors.New("its generated values cannot be brought up to date")

// updateValues gives a revision's objects and hooks the values in use. With errUnknownValue, it still returns them, with the keys
// at issue as they are now.
func (t templater) updateValues(ctx context.Context, objects []*object.Object, revision int, recipe *record.Recipe, why purpose) (u update, err error) {
	had := generated.TextsOf(objects)
	if generates := cmp.Or(recipe, &record.Recipe{Generates: len(had) > 0}).Generates; !generates {
		return u, nil
	}
	view, err := t.viewInUse(ctx, had)
	if err != nil {
		return u, err
	}
	stale, err := t.staleKeys(ctx, had, view)
	rotates := why == forGoingBack && t.rotationIsDue(objects)
	if err != nil || len(stale) == 0 && !rotates && why != forGoingBack {
		return u, err
	}
	old, environment, cause := t.asOf(ctx, revision, recipe)
	var then, now rendering
	if cause == nil {
		then, now, cause = old.renderTwice(ctx, environment, objects, view, why)
	}
	if cause == nil && rotates {
		cause = t.checkRotatable(objects, now.result)
	}
	for _, o := range objects {
		u.objects = append(u.objects, o.Draft())
	}
	var carried *carrier
	if cause == nil {
		carried, cause = carryOver(ctx, then, now, u.objects, stale, why)
	}
	if cause != nil && rotates {
		return update{}, fmt.Errorf("%s cannot be carried out for that revision; take it back for now: %w", rotateInput, cause)
	}
	if cause != nil {
		err = t.keepStaleKeys(ctx, u.objects, stale, old.chart.Values, cause)
		if err == nil && why == forGoingBack {
			err = t.checkNothingIsStale(ctx, had, u.objects, cause)
		}
		return u, err
	}
	u.notes, u.memory = map[string]string{then.result.Output.Notes: now.result.Output.Notes}, now.outcome.Memory
	u.unplaced = now.outcome.Unplaced()
	for _, call := range now.outcome.Secret {
		u.traces = append(u.traces, secrecy.Long(4, string(call.Text), string(call.Key))...)
	}
	t.Secrets.Traces().AddStrings(u.traces...)
	maps.DeleteFunc(stale, carried.settled(now, had))
	if why == forGoingBack {
		if u.unforeseen, err = now.unforeseeable(ctx); err != nil {
			return u, err
		}
	}
	err = errors.Join(t.keepStaleKeys(ctx, u.objects, stale, old.chart.Values, nil), checkCopies(u.objects, had, old.chart.Values, nil))
	err = cmp.Or(err, carried.refusal())
	if err == nil {
		err = t.checkHooks(ctx, now, u.objects, why)
	}
	return u, err
}

// checkNothingIsStale is for a revision whose templates do not run again. A generated key has changed if it has been brought up to date in
// the objects, or if it has a text in the cluster that no draws and no value gave, as a copy of a password that was looked up has.
func (t templater) checkNothingIsStale(ctx context.Context, had generated.Texts, objects []*object.Object, cause error) error {
	differing, err := t.staleKeys(ctx, had, func(_ object.ID, data map[string]string) map[string]string { return data })
	memory, unread := t.memory(ctx)
	_, given, unknown := t.lastRender(ctx, &render.Result{})
	if err := errors.Join(err, unread, unknown); err != nil {
		return err
	}
	maps.DeleteFunc(differing, func(key generated.Key, text string) bool {
		isGenerated, _ := memory.Has(key)
		return !isGenerated || memory.Knows(key, text) || hasLeaf(given, text)
	})
	if len(differing) > 0 || !maps.EqualFunc(had, generated.TextsOf(objects), maps.Equal) {
		return unknownValue("a password has changed since, and only its templates can tell which fields have a copy or a hash of it", cause)
	}
	return nil
}

// viewInUse gives the texts that count as in use. Those are the live ones, but for what a revision that failed has written, what
// the last revision's values have given, and a key whose value has gone on under another name. had are those of the revision that comes back.
func (t templater) viewInUse(ctx context.Context, had generated.Texts) (secretView, error) {
	rec, last := cmp.Or(t.Observed.Record, &record.Record{}), cmp.Or(t.Observed.Stored, &record.Render{})
	var beforeFailure generated.Texts
	written, given, err := t.lastRender(ctx, &render.Result{})
	if err != nil {
		return nil, err
	}
	if !rec.Closed && rec.Fallback != nil {
		snapshot, err := t.Cluster.Store.Snapshot(ctx, rec.Fallback.Ref())
		if err != nil {
			return nil, err
		}
		beforeFailure = generated.TextsOf(cmp.Or(snapshot, &record.Snapshot{}).Objects)
	}
	memory, err := t.memory(ctx)
	texts, secrets, rotations := generated.TextsOf(written), object.Index(written), cmp.Or(last.Rotations, &record.Rotations{})
	return func(id object.ID, data map[string]string) map[string]string {
		// A rotation that the program still asks for stands.
		isUndone := func(key string) bool {
			return texts[id] != nil && texts[id][key] == data[key] && beforeFailure[id] != nil && !plan.Rotates(secrets[id], key, rotations.Before, t.In.Rules)
		}
		seen := map[string]string{}
		maps.Copy(seen, data)
		for key, value := range beforeFailure[id] {
			if slices.Contains(memory.Ended, generated.Key{Secret: id, Name: key}) && isUndone(key) {
				seen[key] = value
			}
		}
		for key, value := range data {
			stored := generated.Key{Secret: id, Name: key}
			wasGenerated, _ := memory.Has(stored)
			switch {
			case isUndone(key):
				seen[key] = beforeFailure[id][key]
			case memory.MovedTo(stored, texts) != nil:
				seen[key] = ""
			case wasGenerated && texts[id][key] == value && !memory.Knows(stored, value):
				seen[key] = memory.Latest(stored)
			case !wasGenerated && had[id][key] != "" && hasLeaf(given, value):
				seen[key] = had[id][key]
			}
		}
		maps.DeleteFunc(seen, func(key, value string) bool { return value == "" && data[key] != "" })
		if len(seen) == 0 {
			return nil
		}
		return seen
	}, err
}

// staleKeys gives the text in use of each key that had another.
func (t templater) staleKeys(ctx context.Context, had generated.Texts, view secretView) (map[generated.Key]string, error) {
	stale := map[generated.Key]string{}
	for id, data := range had {
		if id.Name == "" {
			continue
		}
		live, err := t.found(ctx, id, "v1")
		if err != nil {
			return nil, err
		}
		for name, inUse := range view(id, live.SecretData()) {
			if data[name] != "" && inUse != "" && inUse != data[name] {
				stale[generated.Key{Secret: id, Name: name}] = inUse
			}
		}
	}
	return stale, nil
}

// asOf gives the templates and the values of a revision. What is not stored, such as the post-renderer, is the program's: a field
// changes only where that gives what the revision had.
func (t templater) asOf(ctx context.Context, number int, recipe *record.Recipe) (_ templater, _ render.Environment, err error) {
	chart, values, environment := t.Chart.Chart, render.Values(nil), t.environment(number, number > 1)
	if recipe == nil {
		revision, err := t.Cluster.Store.Revision(number)
		if err != nil {
			return t, environment, err
		}
		values, chart = render.MergeValues(revision.Values, nil), cmp.Or(revision.WholeChart(), chart)
	} else {
		archive, err := t.Cluster.Store.Archive(ctx, recipe.Chart)
		if err == nil && archive != nil {
			chart, err = render.Unpack(archive)
		}
		if err == nil {
			values, err = render.UnpackValues(recipe.Values)
		}
		if err != nil {
			return t, environment, err
		}
		t, environment = t.repeating(recipe)
	}
	t.recipe = cmp.Or(recipe, &record.Recipe{Patches: plan.PatchesOf(t.In.Rules), PostRenderer: t.postRendererHash()})
	configured, err := chart.Configure(values, t.In.SkipCRDs || t.In.PostRenderer == nil)
	t.chart, environment.SkipSchema = cmp.Or(configured, t.chart), true
	return t, environment, err
}

// renderTwice renders with the values that some objects have, and with those in use.
func (t templater) renderTwice(
	ctx context.Context, environment render.Environment, objects []*object.Object, inUse secretView, why purpose,
) (then, now rendering, err error) {
	had := generated.TextsOf(objects)
	memory, err := t.memory(ctx)
	if err != nil {
		return then, now, err
	}
	earlier := t
	earlier.view = func(id object.ID, data map[string]string) map[string]string {
		if had[id] != nil {
			return maps.Clone(had[id])
		}
		return data
	}
	memory = memory.Knowing(had)
	if t.unplaced != nil {
		memory.Calls = nil
	}
	out, err := earlier.replay(ctx, environment, generated.Known{
		Memory: memory, Unplaced: t.unplaced, Live: nothingLive, Last: had, LastIsForeign: true, Recovers: true, Rotates: rotatesNothing,
		Candidates: certificatesAndHashes(objects), IsConstant: func(string) bool { return false },
	})
	if err != nil {
		return then, now, err
	}
	then = rendering{result: out.Result, asFound: out.AsFound, outcome: out, by: earlier, request: environment}
	then.request.Replay = out.Replay
	t.view, t.comingBack = inUse, had
	// What a rotation makes may expire.
	if why == forGoingBack && t.rotationIsDue(objects) {
		t.now = time.Now()
	}
	now, err = t.generate(ctx, environment, why)
	return then, now, err
}

// checkHooks refuses a revision whose hook has a Secret with another generated value in the cluster, if only an upgrade writes that.
func (t templater) checkHooks(ctx context.Context, now rendering, objects []*object.Object, why purpose) error {
	wanted, ordinary, memory := generated.TextsOf(objects), object.Index(now.result.Objects), now.outcome.Memory
	for _, hook := range now.result.Hooks {
		isWritten := ordinary[hook.ID] != nil || why == forGoingBack && (hook.RunsAt(render.PreRollback) || hook.RunsAt(render.PostRollback))
		if wanted[hook.ID] == nil || isWritten || !hook.RunsAt(render.PreUpgrade) && !hook.RunsAt(render.PostUpgrade) {
			continue
		}
		live, err := t.found(ctx, hook.ID, "v1")
		if err != nil {
			return err
		}
		for name, found := range live.SecretData() {
			key, text := generated.Key{Secret: hook.ID, Name: name}, wanted[hook.ID][name]
			_, isBare := memory.Has(key)
			isMissing := func(value string) bool { return !strings.Contains(found, value) }
			if found != text && isBare && memory.Knows(key, text) || slices.ContainsFunc(now.shownIn(text), isMissing) {
				return unknownValue(key.String()+" needs another value, and is in a hook that runs only at an upgrade", nil)
			}
		}
	}
	return nil
}

// shownIn lists the draws of a fresh render's Secrets that a text has as they are.
func (r rendering) shownIn(text string) (values []string) {
	for _, call := range r.outcome.Secret {
		if len(call.Text) >= draw.Findable && strings.Contains(text, string(call.Text)) {
			values = append(values, string(call.Text))
		}
	}
	return values
}

// keepStaleKeys is for the keys that the templates do not give. A key that was given goes back, and one that is a generated password stays.
func (t templater) keepStaleKeys(ctx context.Context, objects []*object.Object, stale map[generated.Key]string, values render.Values, cause error) error {
	memory, err := t.memory(ctx)
	if err != nil {
		return err
	}
	had, knowsAll := generated.TextsOf(objects), t.Observed.Stored != nil && t.Observed.Stored.DrawsNothing || !memory.IsEmpty()
	var problems []error
	for _, o := range objects {
		for _, name := range slices.Sorted(maps.Keys(had[o.ID])) {
			key := generated.Key{Secret: o.ID, Name: name}
			isGenerated, isBare := memory.Has(key)
			if stale[key] == "" || hasLeaf(values, had[o.ID][name]) || knowsAll && !isGenerated {
				continue
			}
			field := render.SecretKey(o, name, stale[key])
			field.Path.Replace(o.Body, field.Value)
			if !isBare {
				problems = append(problems, unknownValue(key.String()+" has changed since, and may hold one", cause))
			}
		}
	}
	return errors.Join(append(problems, checkCopies(objects, had, values, cause))...)
}

// checkCopies refuses objects that still have the earlier text of a key which has changed, unless the values give it.
func checkCopies(objects []*object.Object, had generated.Texts, values render.Values, cause error) error {
	for id, data := range generated.TextsOf(objects) {
		for name, text := range data {
			if text == had[id][name] || len(had[id][name]) < draw.Findable || strings.Contains(had[id][name], "\n") || hasLeaf(values, had[id][name]) {
				continue
			}
			var earlier secrecy.Set
			earlier.AddStrings(had[id][name])
			if i := slices.IndexFunc(objects, func(o *object.Object) bool { return earlier.RevealedIn(map[string]any(o.Body)) }); i >= 0 {
				return unknownValue(fmt.Sprintf("%s has the value that %s had then", objects[i].ID, generated.Key{Secret: id, Name: name}), cause)
			}
		}
	}
	return nil
}

func unknownValue(what string, cause error) error {
	return errors.Join(fmt.Errorf("%w: %s. Put that revision's chart and values into the program, and upgrade to them", errUnknownValue, what), cause)
}
