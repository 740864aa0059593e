// Package load is the second step of a run. It turns the inputs into objects, hooks and notes: from the stored
// render if that still holds, and else from the chart. It writes nothing.
package load

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/fetch"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/crosschart"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// Chart is a chart that has been fetched. That needs no cluster, so it can be done while the release is observed.
type Chart struct {
	*render.Chart
	// configured is nil if an input is unknown.
	configured *render.Configured
	// origin is as fetch.Source gives it.
	origin   string
	warnings []string
}

// Open fetches a chart and applies the values.
func Open(ctx context.Context, from fetch.Source, in *inputs.Chart) (*Chart, error) {
	loaded, err := fetch.Load(ctx, from)
	if err != nil {
		return nil, err
	}
	return configure(&Chart{Chart: loaded}, in)
}

// OpenManifests is Open for plain manifests.
func OpenManifests(ctx context.Context, in *inputs.Chart) (*Chart, error) {
	loaded, err := in.Manifests.Load(ctx)
	if err != nil {
		return nil, err
	}
	return configure(&Chart{Chart: loaded}, in)
}

func configure(chart *Chart, in *inputs.Chart) (_ *Chart, err error) {
	if len(in.Unknown) == 0 {
		chart.configured, err = chart.Configure(in.Values, in.SkipCRDs)
	}
	return chart, err
}

// Inputs is what a load goes by.
type Inputs struct {
	Chart    *Chart
	In       *inputs.Chart
	Cluster  *observe.Cluster
	Observed *observe.Observed
	// Prefix begins the children's names.
	Prefix  string
	Preview bool
	// OtherCharts is nil outside a Pulumi run.
	OtherCharts *crosschart.Chart
	// Secrets gains what lookup puts in the render, even if the load then fails.
	Secrets *secrecy.Set
	// Status, which is needed only with a cluster, says what the load waits for.
	Status func(string)
}

// Loaded is the release as the program wants it.
type Loaded struct {
	// Release is the one that was observed, but for what a guess does not know of it.
	Release object.Owner
	Chart   *render.Configured
	// Archive is the chart as it was downloaded from Origin, or as its recipe needs it.
	Archive []byte
	Origin  string
	Result  *render.Result
	// Index has the result's objects by identity.
	Index map[object.ID]*object.Object
	Hooks []*hooks.Hook
	// Subcharts is empty unless the inputs ask for Helm's sequencing.
	Subcharts []plan.SubchartOrder
	// Manifest goes into Helm's record, and Stored into chartwave's.
	Manifest string
	Stored   record.Render
	// Previous holds the objects of the revision before, if they are known.
	Previous map[object.ID]*object.Object
	// WayBack gives what an upgrade stores of the revision before it, whose objects the inventory has.
	WayBack func(context.Context, inventory.Inventory) (*WayBack, error)
	// Helm is the latest revision, if Helm wrote it.
	Helm *inventory.HelmRevision
	// SecretsInUse is set if the render is a stored one. It gives the objects with the generated values that are in use.
	SecretsInUse func() (map[object.ID]*object.Object, error)
	// Generated is empty for a stored render, which an update has just as its preview had it.
	Generated object.Generated
	// WithPasswords has the Secrets with a generated value. It too is empty for a stored render.
	WithPasswords map[object.ID]bool
	// Memory is what the release must remember of its generated values. It is empty if that has not changed.
	Memory generated.Memory
	// UnknownShapes is empty but in a guess.
	UnknownShapes map[object.ID]render.UnknownShape
	Wanted        Wanted
	// Notes are for a preview.
	Warnings, Notes []string
	// Earlier is the revision that rollbackTo names, if Helm's record has it.
	Earlier *record.Content

	// layout gives Wanted.Layout for the given delete hooks.
	layout func(deleteHooks render.StoredHooks) string
}

// Wanted is what the program asks for.
type Wanted struct {
	Adopt bool
	// Guessed says that the render is a guess.
	Guessed bool
	// Reused says that the render is that of the record's revision, and SameAsHelm that it gives what Helm last applied.
	Reused, SameAsHelm bool
	// Reverted says that it is the one that last ran, before a revision that did not finish.
	Reverted bool
	// RollbackTo is that input. Renews says that a generated certificate is due.
	RollbackTo int
	Renews     bool
	// Salt, Fingerprint, Inputs, Outcome and Layout are as in the record.
	Salt, Fingerprint, Outcome, Layout string
	Inputs                             map[string]string
	// Events are those that have hooks. Test asks for the tests.
	Events []render.Event
	Test   bool
}

// WithHooks is a copy that has the hooks as transforms or policies have left them.
func (l *Loaded) WithHooks(final []*hooks.Hook) (_ *Loaded, err error) {
	changed := *l
	changed.Hooks = final
	changed.Stored.DeleteHooks, err = hooks.Freeze(final, render.PreDelete, render.PostDelete)
	changed.Wanted.Layout = l.layout(changed.Stored.DeleteHooks)
	return &changed, err
}

// rendering is a render, with the fields that are to stay as they were found.
type rendering struct {
	result  *render.Result
	asFound []render.AsFound
	// reused, reverted and sameAsHelm are as in Wanted, and from is the stored render of the first two.
	reused, reverted, sameAsHelm bool
	from                         *record.Render
	warnings                     []string
	// by and request give a fresh render again. outcome is nil for any other.
	by            templater
	request       render.Environment
	outcome       *generated.Outcome
	withPasswords map[object.ID]bool
	// unread and renewAt are as in record.Render, and revision is the one that rollbackTo names.
	unread   []string
	renewAt  time.Time
	revision *record.Content
	// recipe and isFinal are as in record.Render, and memory and unforeseen as in Loaded.
	recipe     *record.Recipe
	isFinal    bool
	memory     generated.Memory
	unforeseen object.Generated
}

func (r rendering) final() *render.Result { return r.result.With(r.asFound) }

// Load reuses the stored render if its inputs are unchanged, which is what keeps randAlphaNum, genCA, now and lookup
// quiet. Otherwise it renders a new revision.
func Load(ctx context.Context, r Inputs) (*Loaded, error) {
	t := newTemplater(r, r.Chart.configured, r.Observed.Release)
	fingerprint, parts := r.fingerprint()
	given := r.Secrets.Strings()
	chosen, err := t.reuse(ctx, fingerprint)
	if err != nil {
		return nil, err
	}
	switch {
	case chosen.result != nil:
	case r.In.RollbackTo > 0:
		chosen, err = t.earlierRevision(ctx)
	case r.Observed.Author() == observe.Helm:
		chosen, err = t.adopt(ctx)
	default:
		chosen, err = t.afresh(ctx, fingerprint)
	}
	if err != nil {
		return nil, err
	}
	loaded, err := t.settle(ctx, chosen, given)
	if err != nil {
		return nil, err
	}
	switch o := r.Observed; {
	case o.Helms != nil:
		if loaded.Helm = t.helmsRevision(loaded.Index); loaded.Helm.Applied {
			loaded.Previous = loaded.Helm.Objects
		}
	case o.Stored == nil || !o.Record.Closed:
	case chosen.reused:
		loaded.Previous = loaded.Index
	default:
		loaded.Previous = t.previous(ctx, o.Stored)
	}
	loaded.WayBack = func(ctx context.Context, inv inventory.Inventory) (*WayBack, error) {
		return t.wayBack(ctx, inv, loaded)
	}
	if loaded.Helm != nil && len(loaded.Helm.Unclaimed) > 0 {
		loaded.Warnings = append(loaded.Warnings,
			"Helm's release has objects that this chart does not render; they stay in the cluster, unmanaged: "+text.List(loaded.Helm.Unclaimed))
	}
	loaded.Wanted.Fingerprint, loaded.Wanted.Inputs = fingerprint, parts
	return loaded, nil
}

// settle looks into the chosen render, and finishes it. given are the secrets that the inputs have.
func (t templater) settle(ctx context.Context, chosen rendering, given []string) (loaded *Loaded, err error) {
	var notes []string
	isFresh := chosen.outcome != nil
	if isFresh {
		fresh := chosen
		repeated := safely.Start(func() (object.Generated, error) { return fresh.unforeseeable(ctx) })
		chosen.unread, notes = chosen.checkValues(ctx)
		if chosen.unforeseen, err = repeated(); err != nil {
			return nil, err
		}
		if chosen.recipe, err = chosen.newRecipe(); err != nil {
			return nil, err
		}
		chosen.memory = chosen.outcome.Memory
		chosen.warnings = slices.Concat(chosen.warnings, chosen.unread, chosen.hideSecrets(ctx))
	} else if t.In.RollbackTo == 0 {
		t.hideNewSecrets(ctx, chosen, given)
	}
	if t.In.StrictValues && len(chosen.unread) > 0 {
		return nil, fmt.Errorf("strictValues is set, and the chart does not read all its values:\n%s", text.Indent(strings.Join(chosen.unread, "\n"), "  "))
	}
	if loaded, err = t.finish(chosen); err != nil {
		return nil, err
	}
	loaded.Notes, loaded.Generated, loaded.WithPasswords, loaded.Memory = notes, chosen.unforeseen, chosen.withPasswords, chosen.memory
	if chosen.reused {
		loaded.SecretsInUse = t.secretsInUse(ctx, chosen)
	}
	if recipe := chosen.recipe; recipe != nil && recipe.Generates && t.In.RollbackTo == 0 {
		if loaded.Archive, err = t.Chart.Pack(); err != nil {
			return nil, err
		}
		if loaded.Origin == "" && len(loaded.Archive) > maxLocalArchive {
			loaded.Archive = nil
		}
	}
	// The revision that rollbackTo has made has the chart and the values of the one that it names, which may be gone by now.
	switch loaded.Earlier = chosen.revision; {
	case t.In.RollbackTo > 0 && chosen.reused && t.Observed.History.Has(t.Observed.Record.Revision):
		loaded.Earlier, err = t.Cluster.Store.Revision(t.Observed.Record.Revision)
	case t.In.RollbackTo > 0 && chosen.reverted:
		loaded.Earlier, err = t.Cluster.Store.Revision(t.Observed.Record.Fallback.Revision)
	}
	return loaded, err
}

// maxLocalArchive limits what is stored of a chart's folder.
const maxLocalArchive = 4 << 20

// newRecipe is for a fresh render. Its chart is named when that is stored.
func (r rendering) newRecipe() (*record.Recipe, error) {
	if len(r.result.Output.Trace.Calls) == 0 && !r.by.lookups.asksForSecret() {
		return &record.Recipe{}, nil
	}
	values, err := render.PackValues(r.by.chart.Values)
	return &record.Recipe{Generates: true, Values: values, Revision: r.request.Revision, Upgrade: r.request.Upgrade}, err
}

// ChartVersion gives the name and the version of the chart whose objects are wanted.
func (l *Loaded) ChartVersion() (name, version string) {
	if l.Earlier != nil {
		return l.Earlier.Chart()
	}
	return l.Chart.Helm.Metadata.Name, l.Chart.Helm.Metadata.Version
}

// LoadStable loads twice and masks the names that differ, so that the same input gives the same names.
func LoadStable(ctx context.Context, r Inputs) (*Loaded, error) {
	first, err := Load(ctx, r)
	if err != nil {
		return nil, err
	}
	second, err := Load(ctx, r)
	if err != nil {
		return nil, err
	}
	first.Result.MaskNames(second.Result)
	return first, nil
}

// fingerprint covers what goes into the templates, as a whole and piece by piece.
func (r Inputs) fingerprint() (string, map[string]string) {
	digest := r.Chart.Digest()
	// A release that was stored with a folder's CRLF in it has not changed for that.
	if rec, saved := r.Observed.Record, r.Chart.DigestAsSaved; rec != nil && saved != nil {
		if fingerprint, parts := r.fingerprintWith(saved); fingerprint == rec.Fingerprint {
			return fingerprint, parts
		}
	}
	return r.fingerprintWith(digest)
}

func (r Inputs) fingerprintWith(digest []byte) (string, map[string]string) {
	names := []string{"the chart", "values", "kubeVersion", "apiVersions", "upgradeTrigger"}
	pieces := []any{digest, r.In.Values, r.In.KubeVersion, r.In.APIVersions, r.In.UpgradeTrigger}
	if r.In.Manifests != nil {
		names[0] = "the manifests"
	}
	if patches := plan.PatchesOf(r.In.Rules); patches != nil {
		names, pieces = append(names, "patches"), append(pieces, patches.Content())
	}
	// These count only if they are set, so that the fingerprints of releases without them stay the same.
	if rotations := plan.Rotations(r.In.Rules); rotations != nil {
		names, pieces = append(names, rotateInput), append(pieces, rotations)
	}
	if len(r.In.ImageRegistries) > 0 {
		names, pieces = append(names, "imageRegistries"), append(pieces, r.In.ImageRegistries)
	}
	if len(r.In.IntegerValues) > 0 {
		names, pieces = append(names, "integerValues"), append(pieces, r.In.IntegerValues)
	}
	if r.In.RollbackTo > 0 {
		names, pieces = []string{"rollbackTo"}, []any{r.In.RollbackTo}
	}
	hashes := map[string]string{}
	for i, name := range names {
		hashes[name] = object.Hash(pieces[i], r.Observed.Salt)
	}
	return object.Hash(pieces, ""), hashes
}

// afresh renders a new revision.
func (t templater) afresh(ctx context.Context, fingerprint string) (rendering, error) {
	revision, install := t.Observed.Next()
	request, o := t.environment(revision, !install), t.Observed
	if o.Author() == observe.Chartwave && (o.Stored != nil || o.Record.Fingerprint != fingerprint) {
		return t.generate(ctx, request, forUpgrade)
	}
	// Nothing has changed but that the stored render is gone; or it is an install, which may find objects in place:
	// those of Chart v4, and those that an earlier release retained.
	fresh, err := t.generate(ctx, request, forTakeOver)
	if err != nil {
		return fresh, err
	}
	// The cluster is about to be looked at in any case, and what fails here is reported then.
	there := t.Cluster.Look(ctx, object.IDs(fresh.result.Objects))
	if slices.ContainsFunc(fresh.result.Objects, func(wanted *object.Object) bool {
		live := there.Get(wanted.ID)
		return live != nil && !wanted.Is(object.CRD) && (o.Stack.Find(wanted.ID, live) != nil || live.Owner() == t.release || t.wasOurs(wanted.ID, live))
	}) {
		return fresh.withUnrecoverable(ctx)
	}
	return fresh, nil
}

// wasOurs reports whether the release had an object under its former name.
func (t templater) wasOurs(id object.ID, live object.Fields) bool {
	e := t.Observed.Inventory.Entries[id]
	return e != nil && e.Owns(live, t.release)
}

// finish prepares the hooks of the chosen render, and derives what is stored and what is compared.
func (t templater) finish(chosen rendering) (*Loaded, error) {
	result := chosen.final()
	l := &Loaded{Release: t.release, Chart: t.chart, Result: result,
		Stored: record.Render{Output: result.Output, AsFound: chosen.asFound, Recipe: chosen.recipe, IsFinal: chosen.isFinal}}
	if t.In.RollbackTo == 0 {
		l.Stored.Patches, l.Stored.Registries = plan.PatchesOf(t.In.Rules), t.In.ImageRegistries
	}
	l.Stored.TransformsReachAll = !chosen.reused || t.Observed.Stored.TransformsReachAll
	l.Stored.Unread, l.Stored.RenewAt = chosen.unread, chosen.renewAt
	l.Stored.Rotations = t.storedRotations(chosen)
	t.storeSecrets(&l.Stored, chosen)
	l.Archive, l.Origin = t.Chart.Archive, t.Chart.origin
	if t.Chart.Metadata.Deprecated {
		l.Warnings = []string{fmt.Sprintf("chart %q is deprecated", t.Chart.Metadata.Name)}
	}
	l.Warnings = slices.Concat(l.Warnings, t.Chart.warnings, chosen.warnings, result.Output.Warnings, t.unmatchedRules(result))
	var err error
	if l.Manifest, err = result.Manifest(); err != nil {
		return nil, err
	}
	if l.Hooks, err = hooks.Prepare(result.Hooks, t.In.Rules); err != nil {
		return nil, err
	}
	if plan.ReadsHelm(t.In.OrderingAnnotations) {
		if l.Subcharts, err = t.chart.SubchartOrder(); err != nil {
			return nil, err
		}
	}
	l.Index = object.Index(result.Objects)
	for _, hook := range l.Hooks {
		if twin := l.Index[hook.ID]; twin != nil && hook.RunsAt(render.PreDelete) {
			l.Stored.Twins = append(l.Stored.Twins, twin)
		}
	}
	l.Wanted = Wanted{
		RollbackTo: t.In.RollbackTo, Renews: t.renews(),
		Adopt: t.Observed.Adopts(t.In), Reused: chosen.reused, Reverted: chosen.reverted, SameAsHelm: chosen.sameAsHelm, Salt: t.Observed.Salt,
		Outcome: object.Hash(l.Manifest, ""), Events: hooks.Events(l.Hooks, t.In.Hooks), Test: t.In.Hooks.Test,
	}
	l.layout = t.layout(result)
	if l, err = l.WithHooks(l.Hooks); err != nil {
		return nil, err
	}
	return l, t.announce(result)
}

// storeSecrets puts in what a later run needs to hide the same, of this revision and of the earlier ones.
func (t templater) storeSecrets(stored *record.Render, chosen rendering) {
	stored.Secrets, stored.SecretValues = record.NewSecrets(t.Secrets.Strings()), t.secretValuesHash()
	stored.Hidden, stored.Traces = chosen.result.Hidden(), record.NewSecrets(t.Secrets.Traces().Strings())
	stored.Traced = chosen.from == nil || chosen.from.Traced
	stored.EarlierSecrets = t.earlierSecrets()
	stored.DrawsNothing = chosen.from != nil && chosen.from.DrawsNothing || chosen.outcome != nil && len(chosen.outcome.Memory.Keys) == 0
}

// layout covers what changes the children's place in the stack, a destroy, or Helm's record, without a new render.
func (t templater) layout(result *render.Result) func(deleteHooks render.StoredHooks) string {
	var placed []string
	for _, o := range result.Objects {
		if o.Preinstalled {
			placed = append(placed, o.String())
		}
	}
	slices.Sort(placed)
	secrets, hidden := t.Secrets.Strings(), result.Hidden()
	return func(deleteHooks render.StoredHooks) string {
		pieces := []any{t.Observed.Chart, t.Prefix, t.In.CRDsAsResources, placed, deleteHooks, secrets}
		if len(t.In.Labels) > 0 || t.In.Description != "" {
			pieces = append(pieces, t.In.Labels, t.In.Description)
		}
		if hidden != nil {
			pieces = append(pieces, hidden)
		}
		return object.Hash(pieces, t.Observed.Salt)
	}
}

// unmatchedRules says nothing under rollbackTo, since the rules may be newer than the objects.
func (t templater) unmatchedRules(result *render.Result) []string {
	if t.In.RollbackTo > 0 {
		return nil
	}
	return plan.Unmatched(t.In.Rules, result.Everything())
}
