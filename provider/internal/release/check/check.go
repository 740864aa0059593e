// Package check is the fourth step of a run. It turns the render into a plan, settles how each child is to be
// written and what may be deleted, and gives every refusal at once. It writes nothing.
package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/source"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/observe"
)

// Inquiry answers the questions that few runs have. observe.Inquiry describes them.
type Inquiry interface {
	Whole(context.Context, object.ID) (object.Fields, error)
	Mounter(ctx context.Context, claim object.ID) (string, error)
	Declared(context.Context, []engine.URN) map[engine.URN]string
	DeclaredYet(context.Context, engine.URN) (provider string, declared bool)
}

// Request is the results of the earlier steps.
type Request struct {
	Chart    engine.Declaration
	In       *inputs.Chart
	Secrets  *secrecy.Set
	Observed *observe.Observed
	Loaded   *source.Loaded
	Live     *observe.Live
	Decision lifecycle.Decision
	// Ask is used only about objects that are in the cluster or the state.
	Ask Inquiry
}

// Checked is all that Act needs besides the decision.
type Checked struct {
	// Plan has its own copy of each object, in the form in which it is sent.
	Plan *plan.Plan
	// Children has an entry for each of the plan's nodes, in their order.
	Children []Child
	Pruning
	// Predecessor is the helm.v3.Release that the Release continues, or nil.
	Predecessor *engine.Entry
	// UpsertProvider says that the upsert provider is to be declared.
	UpsertProvider bool
	// Creating, CRDChildren and Sharers are for the record.
	Creating    []object.ID
	CRDChildren []string
	Sharers     []string
	// Replacements and Warnings are for the user.
	Replacements, Warnings []string
}

// Child returns a node's child.
func (c *Checked) Child(node *plan.Node) *Child { return &c.Children[node.Position] }

// Awaiting lists the objects that wait for an external one and are to be written. Nothing else need wait for it again.
func (c *Checked) Awaiting(external *plan.Node) []*plan.Node {
	return slices.DeleteFunc(c.Plan.Objects(), func(node *plan.Node) bool {
		return !c.Child(node).Writes || !slices.ContainsFunc(node.Needs, func(edge plan.Edge) bool { return edge.On == external })
	})
}

// Refusal is a no that rests on the cluster or the state, and so stands even where the render was a guess.
type Refusal struct{ error }

// Settle decides, and checks. Should that find a compact chart's objects changed although nothing else is, it does both
// again. It returns the request with its decision.
func Settle(ctx context.Context, r Request) (Request, *Checked, error) {
	facts := r.Live.Facts
	r.Decision = lifecycle.Decide(facts, r.Loaded.Wanted)
	checked, err := Check(ctx, r)
	if err == nil && !r.Decision.Opens() && r.unwritten(checked) {
		facts.Unwritten = true
		r.Decision = lifecycle.Decide(facts, r.Loaded.Wanted)
		checked, err = Check(ctx, r)
	}
	return r, checked, err
}

// Check plans the release.
func Check(ctx context.Context, r Request) (*Checked, error) {
	if r.Observed.Kube.RendersToDirectory() {
		return r.checkFiles()
	}
	options := r.planOptions()
	options.Installed, options.Kinds = r.Live.CRDs, r.Observed.Scope
	// A destroy and a rollback wait for nothing outside: it may be gone, or be the very thing that has failed.
	options.Hooks = hooks.Objects(r.Loaded.Hooks, r.In.Hooks,
		helmrelease.HookPreInstall, helmrelease.HookPostInstall, helmrelease.HookPreUpgrade, helmrelease.HookPostUpgrade, helmrelease.HookTest)
	checked, err := r.plan(r.Loaded.Result.Objects, options)
	if err != nil {
		return nil, err
	}
	crds := r.definitions()
	checked.Warnings = slices.Concat(r.Live.Warnings, r.moveWarnings(), r.mend(checked.Plan, crds), checked.Plan.Warnings)
	if unlisted := r.Live.Unlisted; unlisted != nil && r.Decision.Opens() {
		return nil, Refusal{unlisted}
	} else if unlisted != nil {
		checked.Warnings = append(checked.Warnings, fmt.Sprintf("a missing or edited object may go unnoticed: %v", unlisted))
	}
	var notes []string
	for _, node := range checked.Plan.Objects() {
		child := checked.Child(node)
		*child = r.prepare(node, *child, crds[node.GroupKind()])
		undone, drifted := r.describeEdits(node.ID)
		notes, checked.Replacements = append(notes, undone...), append(checked.Replacements, r.describeReplacement(node, *child)...)
		checked.Warnings = append(checked.Warnings, slices.Concat(r.exposure(node), drifted)...)
		if node.Is(object.CRD) && child.IsObject() {
			checked.CRDChildren = append(checked.CRDChildren, node.Name)
		}
	}
	checked.Pruning = r.prune(checked)
	checked.Notes = slices.Concat(r.describeMode(checked), notes, checked.Notes)
	r.displace(checked)
	checked.Creating = r.creating(checked)
	var rivalry error
	checked.Sharers, rivalry = r.checkRivals(ctx, checked)
	if err := errors.Join(r.checkAddress(), rivalry, r.checkChildren(ctx, checked), r.checkProtected(checked), r.chooseProviders(checked)); err != nil {
		return nil, Refusal{err}
	}
	return checked, nil
}

// checkFiles is Check for renderYamlToDirectory. The objects stay as rendered, and beside them is written what
// chartwave would have done in a cluster.
func (r Request) checkFiles() (*Checked, error) {
	objects, warnings := slices.Clone(r.Loaded.Result.Objects), []string(nil)
	present := object.Index(objects)
	if namespace := object.NewNamespace(r.Loaded.Release.Namespace); r.In.CreateNamespace && present[namespace.ID] == nil {
		objects = append(objects, namespace)
	}
	for _, hook := range r.Loaded.Hooks {
		switch {
		case !r.In.IncludeHooks || slices.Contains(hook.Helm.Events, helmrelease.HookTest):
		case hook.Name == "" || present[hook.ID] != nil:
			warnings = append(warnings, fmt.Sprintf("hook %s is left out: a file needs an object with a name of its own", hook))
		default:
			objects, present[hook.ID] = append(objects, hook.Object), hook.Object
		}
	}
	options := r.planOptions()
	options.Retention.DeleteCRDs = true
	checked, err := r.plan(objects, options)
	if err != nil {
		return nil, err
	}
	checked.Warnings = warnings
	if r.Loaded.Wanted.Guessed {
		checked.Pruning = r.holdUnguessed(checked)
	}
	return checked, nil
}

func (r Request) planOptions() plan.Options {
	return plan.Options{
		Rules: r.In.Rules, Namespace: r.Loaded.Release.Namespace, SkipAwait: r.In.SkipAwait, AwaitAll: awaitAll(),
		OrderingAnnotations: r.In.OrderingAnnotations, Retention: r.In.Retention(), Excluded: r.Loaded.Result.ExcludedIDs(),
		Subcharts: r.Loaded.Subcharts,
	}
}

func awaitAll() bool { return os.Getenv("PULUMI_K8S_AWAIT_ALL") == "true" }

// plan orders copies of the objects, and names their children.
func (r Request) plan(objects []*object.Object, options plan.Options) (*Checked, error) {
	drafts := make([]*object.Object, len(objects))
	for i, o := range objects {
		drafts[i] = o.Draft()
	}
	planned, err := plan.Build(drafts, options)
	if err != nil {
		return nil, err
	}
	checked := &Checked{Plan: planned, Children: make([]Child, len(planned.Nodes))}
	for _, node := range planned.Nodes {
		*checked.Child(node) = r.name(node)
	}
	return checked, nil
}

// definitions gives the CRD of each custom kind: the chart's, or else the cluster's.
func (r Request) definitions() map[schema.GroupKind]object.Fields {
	crds := map[schema.GroupKind]object.Fields{}
	maps.Copy(crds, r.Live.CRDs)
	for _, o := range r.Loaded.Result.Objects {
		if o.Is(object.CRD) {
			crds[object.Define(o.Body).Kind] = o.Body
		}
	}
	return crds
}

// mend makes the plan's objects acceptable to server-side apply. It warns once, when they are new.
func (r Request) mend(planned *plan.Plan, crds map[schema.GroupKind]object.Fields) []string {
	var objects []*object.Object
	for _, node := range planned.Objects() {
		objects = append(objects, node.Object)
	}
	warnings := normalize.Objects(objects, func(o *object.Object) object.Fields { return crds[o.GroupKind()] })
	if !r.Decision.New {
		return nil
	}
	for _, o := range objects {
		warnings = append(warnings, normalize.Unknown(o)...)
	}
	return warnings
}

// creating lists what this attempt, or an unfinished one before it, may make without the state coming to know.
func (r Request) creating(checked *Checked) []object.ID {
	ids, earlier := object.IDs(checked.Strays), map[object.ID]bool{}
	if r.Observed.Record != nil {
		for _, id := range r.Observed.Record.Creating {
			earlier[id] = true
		}
	}
	for _, node := range checked.Plan.Objects() {
		if child := checked.Child(node); child.IsObject() && (child.HandsOver || child.Old == nil && (!child.Found || earlier[node.ID])) {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

// exposure points out the two places where a secret cannot be hidden from the stack's state.
func (r Request) exposure(node *plan.Node) []string {
	switch {
	case !r.Decision.New:
	case r.Secrets.Reveals(node.Name):
		return []string{fmt.Sprintf("%s has a secret in its name, which Pulumi cannot hide", node.ID)}
	case node.Is(object.Secret) && r.Secrets.RevealedIn(node.Body.Get("metadata", "annotations")):
		return []string{fmt.Sprintf("%s has a secret in an annotation; on a Secret, the Kubernetes provider hides only the data", node.ID)}
	}
	return nil
}
