package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/images"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// templater renders one configuration of the chart, against the cluster if there is one.
type templater struct {
	Inputs
	chart   *render.Configured
	release object.Owner
	// now is the time in all renders of a load. view is nil if lookup finds the Secrets as they are.
	now     time.Time
	lookups *lookups
	view    secretView
	// placeholder is set for a render in which lookup must find no secret.
	placeholder secrecy.Placeholder
	// dropsErrors says that nobody is shown why a render has failed.
	dropsErrors bool
	// unplaced and unfound are as in a record.Recipe, for a render that repeats an earlier one.
	unplaced map[string]draw.Value
	unfound  []object.ID
	// recipe and comingBack are set for an earlier revision that is rendered again. The first takes the place of the program's
	// rules, and the second has its Secrets.
	recipe     *record.Recipe
	comingBack generated.Texts
}

func newTemplater(r Inputs, chart *render.Configured, release object.Owner) templater {
	return templater{Inputs: r, chart: chart, release: release, now: time.Now(),
		lookups: &lookups{answers: map[lookupKey]object.Fields{}, secrets: generated.Texts{}}}
}

// repeating gives a templater that sees what a recipe's did, but for the values that are in use in Secrets.
func (t templater) repeating(recipe *record.Recipe) (templater, render.Environment) {
	t.now, t.unplaced, t.unfound = recipe.Now, recipe.Unplaced, recipe.Unfound
	return t, t.environment(recipe.Revision, recipe.Upgrade)
}

func (t templater) environment(revision int, upgrade bool) render.Environment {
	return render.Environment{
		Name: t.release.Name, Namespace: t.release.Namespace, Revision: revision, Upgrade: upgrade,
		KubeVersion: t.In.KubeVersion, ExtraAPIs: t.In.APIVersions,
		// The schema would refuse a stand-in for an unknown value.
		SkipSchema: t.In.SkipSchemaValidation || t.In.IsUnknown("values"),
	}
}

// render runs the templates and completes their output. If that fails, the result has only the Output's Trace.
func (t templater) render(ctx context.Context, request render.Environment) (result *render.Result, err error) {
	request.Lookup = t.lookup()
	output, err := t.template(ctx, request)
	if err == nil {
		result, err = t.complete(ctx, output)
	}
	if err != nil {
		return &render.Result{Output: render.Output{Trace: output.Trace}}, err
	}
	return result, nil
}

func (t templater) template(ctx context.Context, request render.Environment) (output render.Output, err error) {
	if client := t.Cluster.Client; client != nil {
		request.Server, request.Unavailable = &client.Version, client.UnavailableAPIs()
		if request.Served, err = render.ServedAPIs(client.Discovery()); err != nil {
			return output, err
		}
	}
	// A chart announces its CRDs before it writes them, so all that the cluster had just now is accounted for.
	if t.OtherCharts != nil {
		added, hidden := t.OtherCharts.Capabilities(t.clusterName())
		request.Served = slices.DeleteFunc(request.Served, func(api string) bool { return slices.Contains(hidden, api) })
		request.ExtraAPIs = slices.Concat(request.ExtraAPIs, added)
	}
	return t.chart.Template(ctx, request)
}

// announce tells the other charts of the run about this one's CRDs.
func (t templater) announce(result *render.Result) (err error) {
	if t.OtherCharts == nil {
		return nil
	}
	objects := slices.Clone(result.Objects)
	for _, hook := range result.Hooks {
		objects = append(objects, hook.Object)
	}
	var served []string
	definitions := object.Definitions(objects)
	if t.Cluster.Client != nil && len(definitions) > 0 {
		served, err = render.ServedAPIs(t.Cluster.Client.Discovery())
	}
	t.OtherCharts.Announce(t.clusterName(), definitions, served)
	return err
}

// complete post-renders and parses the templates' output.
func (t templater) complete(ctx context.Context, output render.Output) (*render.Result, error) {
	var warnings []string
	type question struct {
		gvk     schema.GroupVersionKind
		patient bool
	}
	answers := map[question]scope{}
	result, err := t.chart.Finish(ctx, output, t.finishing(func(o *object.Object) (bool, error) {
		asked := question{o.Body.GVK(), plan.HasExternal(t.In.Rules, o) && o.Body.Annotation(object.HelmHook) == "" && !plan.Excludes(t.In.Rules, o)}
		answer, known := answers[asked]
		if !known {
			answer = t.scope(ctx, o, asked.patient)
			answers[asked] = answer
			if answer.warning != "" && !slices.Contains(warnings, answer.warning) {
				warnings = append(warnings, answer.warning)
			}
		}
		return answer.namespaced, answer.err
	}))
	if err == nil {
		result.Warnings = warnings
	}
	return result, err
}

func (t templater) finishing(scope func(*object.Object) (bool, error)) render.Finishing {
	if t.recipe != nil {
		// A patch may fit only what the revision's own post-renderer has made.
		patch := t.patchAndMirror(t.recipe.Patches, t.recipe.Registries)
		// The render has what the revision's rules excluded, which may be of a kind that the cluster lacks.
		anyScope := func(o *object.Object) (bool, error) {
			if namespaced, err := scope(o); err == nil {
				return namespaced, nil
			}
			return render.OfflineScope(o)
		}
		finishing := render.Finishing{Namespace: t.release.Namespace, Scope: anyScope, Patch: func(o *object.Object) (bool, error) {
			if _, err := patch(o.Clone()); err == nil {
				return patch(o)
			}
			return false, nil
		}}
		// No command is run on the word of a Secret, so the program must still have it.
		if t.recipe.PostRenderer == t.postRendererHash() {
			finishing.PostRenderer = t.In.PostRenderer
		}
		return finishing
	}
	if t.In.RollbackTo > 0 {
		// An earlier revision has had its patches. Only the CRDs of crds/ are today's.
		patchCRD := func(o *object.Object) (bool, error) {
			if !o.Preinstalled {
				return false, nil
			}
			return t.patchAndMirror(plan.PatchesOf(t.In.Rules), t.In.ImageRegistries)(o)
		}
		isExcluded := func(o *object.Object) bool {
			return (o.Preinstalled || o.Body.Annotation(object.HelmHook) != "") && plan.Excludes(t.In.Rules, o)
		}
		return render.Finishing{Namespace: t.release.Namespace, Scope: scope, Patch: patchCRD, Exclude: isExcluded}
	}
	return render.Finishing{
		Namespace: t.release.Namespace, PostRenderer: t.In.PostRenderer, Scope: scope,
		Patch:    t.patchAndMirror(plan.PatchesOf(t.In.Rules), t.In.ImageRegistries),
		Exclude:  func(o *object.Object) bool { return plan.Excludes(t.In.Rules, o) },
		StandIns: t.In.IsUnknown("values", "name", "namespace"),
	}
}

func (t templater) postRendererHash() string { return object.Hash(t.In.PostRenderer, t.Observed.Salt) }

// patchAndMirror gives what is done to each object. An image that a patch adds is moved too.
func (t templater) patchAndMirror(patches plan.Patches, registries images.Registries) func(*object.Object) (bool, error) {
	return func(o *object.Object) (patched bool, err error) {
		for _, patch := range patches {
			before := o.Body
			applies, err := patch.Apply(o)
			if err != nil {
				return false, err
			}
			if patched = patched || applies; applies && patch.IsSecret {
				t.hidePatched(o, before)
			}
		}
		return registries.Rewrite(o.Body) || patched, nil
	}
}

// scope is whether a kind is namespaced. A child's name depends on it.
type scope struct {
	namespaced bool
	warning    string
	err        error
}

// scope waits for the kind of an object that is patient: it waits for something outside the chart, which may bring its CRD.
func (t templater) scope(ctx context.Context, o *object.Object, patient bool) scope {
	gvk := o.Body.GVK()
	if t.Cluster.Client != nil {
		namespaced, err := t.Cluster.Client.Namespaced(gvk)
		for id := range t.Observed.Inventory.Entries {
			if errors.Is(err, cluster.ErrUnavailable) && id.Is(o.GroupKind()) {
				return scope{namespaced: id.Namespace != ""}
			}
		}
		if !meta.IsNoMatchError(err) {
			return scope{namespaced: namespaced, err: err}
		}
	}
	custom := o.IsCustom()
	if custom && t.OtherCharts != nil {
		if definition, ok := t.OtherCharts.Definition(ctx, gvk); ok {
			return scope{namespaced: definition.Namespaced}
		}
	}
	var guess scope
	guess.namespaced, guess.err = render.OfflineScope(o)
	missing := fmt.Errorf("the cluster does not serve %s in %s, and no chart of this run defines it", gvk.Kind, gvk.GroupVersion())
	switch {
	case !t.Cluster.Online():
	case custom && t.Preview:
		guess.warning = missing.Error() + "; the preview takes it to be namespaced, and to come with another resource"
	case custom && patient:
		return t.awaitScope(ctx, gvk, missing)
	case custom:
		guess.err = fmt.Errorf("%w. Install its CRD first, or make the object wait for that as an external dependency", missing)
	default:
		guess.err = fmt.Errorf("%w. Take a newer chart, or patch its apiVersion with a rule", missing)
	}
	return guess
}

func (t templater) awaitScope(ctx context.Context, gvk schema.GroupVersionKind, missing error) (found scope) {
	t.Status(text.GivesUp(fmt.Sprintf("waiting for the CRD of %s in %s", gvk.Kind, gvk.GroupVersion()), time.Now().Add(t.In.Timeout())))
	defer t.Status("")
	found.err = cluster.Poll(ctx, t.In.Timeout(), func() (bool, error) {
		if t.OtherCharts != nil {
			if definition, ok := t.OtherCharts.Definition(ctx, gvk); ok {
				found.namespaced = definition.Namespaced
				return true, nil
			}
		}
		namespaced, err := t.Cluster.Client.Namespaced(gvk)
		found.namespaced = namespaced
		return err == nil, nil
	})
	if errors.Is(found.err, cluster.ErrTimeout) {
		found.err = fmt.Errorf("after %s, %w. Install its CRD, or raise timeoutSeconds", t.In.Timeout(), missing)
	}
	return found
}

// clusterName names the cluster for the other charts of the run.
func (t templater) clusterName() string {
	if t.Cluster.Client != nil {
		return t.Cluster.Client.Address
	}
	return fmt.Sprint("provider ", t.Observed.Kube.Ref)
}
