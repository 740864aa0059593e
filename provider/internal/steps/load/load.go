// Package load is the second step of a run. It turns the inputs into objects, hooks and notes: from the stored
// render if that still holds, and else from the chart. It writes nothing.
package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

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
	// WayBack gives what an upgrade stores of the revision before it, whose objects the inventory has. With amends, it gives
	// the same of the revision that is about to be changed in place.
	WayBack func(ctx context.Context, inv inventory.Inventory, amends bool) (*WayBack, error)
	// Helm is the latest revision, if Helm wrote it.
	Helm *inventory.HelmRevision
	// SecretsInUse is set if the render is a stored one. It gives the Secrets with the generated values that are in use.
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
	// recipe, isFinal and secretShapes are as in record.Render, and memory and unforeseen as in Loaded.
	secretShapes []object.Path
	recipe       *record.Recipe
	isFinal      bool
	memory       generated.Memory
	unforeseen   object.Generated
}

func (r rendering) final() *render.Result { return r.result.With(r.asFound) }

// Load reuses the stored render if its inputs are unchanged, which is what keeps randAlphaNum, genCA, now and lookup
// quiet. Otherwise it renders a new revision.
func Load(ctx context.Context, r Inputs) (*Loaded, error) {
	t := newTemplater(r, r.Chart.configured, r.Observed.Release)
	fingerprint, parts := r.fingerprint()
	given := r.Secrets.Strings()
	chosen, err := t.reuse(ctx, fingerprint)
	if rec := r.Observed.Record; err == nil && chosen.result == nil && rec != nil && rec.Fingerprint != fingerprint {
		chosen, err = t.reuseIfAlike(ctx, parts)
		if chosen.reused {
			fingerprint, parts = rec.Fingerprint, rec.Inputs
		}
	}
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
		loaded.Helm = t.helmsRevision(loaded.Index)
		if loaded.Helm.Applied {
			loaded.Previous = loaded.Helm.Objects
		}
	case o.Stored == nil || !o.Record.Closed:
	case chosen.reused:
		loaded.Previous = loaded.Index
	default:
		loaded.Previous = t.previous(ctx, o.Stored)
	}
	loaded.Stored.HiddenEarlier = t.hiddenEarlier(loaded)
	loaded.WayBack = func(ctx context.Context, inv inventory.Inventory, amends bool) (*WayBack, error) {
		return t.wayBack(ctx, inv, loaded, amends)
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
		chosen.warnings = slices.Concat(chosen.warnings, chosen.unread, chosen.hideSecrets(ctx), t.unrotated())
	} else if was := cmp.Or(chosen.from, t.Observed.Stored, t.Observed.BeforeHelm); was != nil {
		t.hideNewSecrets(ctx, chosen, was, given)
	}
	if t.In.StrictValues && len(chosen.unread) > 0 {
		return nil, fmt.Errorf("strictValues is set, and the chart does not read all its values:\n%s", text.Indent(strings.Join(chosen.unread, "\n"), "  "))
	}
	chosen.warnings = slices.Concat(chosen.warnings, t.unrenewed(ctx, chosen))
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
	loaded.Earlier = chosen.revision
	switch {
	case t.In.RollbackTo > 0 && chosen.reused && t.Observed.History.Has(t.Observed.Record.Revision):
		loaded.Earlier, err = t.Cluster.Store.Revision(t.Observed.Record.Revision)
	case t.In.RollbackTo > 0 && chosen.reverted:
		loaded.Earlier, err = t.Cluster.Store.Revision(t.Observed.Record.Fallback.Revision)
	}
	if loaded.Earlier != nil {
		loaded.Warnings = append(loaded.Warnings, t.heldBack(loaded.Earlier, loaded.Stored.SecretShapes)...)
	}
	return loaded, err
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

// finish prepares the hooks of the chosen render, and derives what is stored and what is compared.
func (t templater) finish(chosen rendering) (*Loaded, error) {
	result := chosen.final()
	l := &Loaded{Release: t.release, Chart: t.chart, Result: result,
		Stored: record.Render{Output: result.Output, AsFound: chosen.asFound, Recipe: chosen.recipe, IsFinal: chosen.isFinal}}
	if t.In.RollbackTo == 0 {
		l.Stored.Patches, l.Stored.Registries = plan.PatchesOf(t.In.Rules), t.In.ImageRegistries
	}
	if t.In.RollbackTo == 0 && t.In.PostRenderer != nil {
		l.Stored.PostRendered = append([]*object.Object{}, secretsAmong(result.Objects)...)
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

// unmatchedRules says nothing under rollbackTo, since the rules may be newer than the objects.
func (t templater) unmatchedRules(result *render.Result) []string {
	if t.In.RollbackTo > 0 {
		return nil
	}
	return plan.Unmatched(t.In.Rules, result.Everything())
}
