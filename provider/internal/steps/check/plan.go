package check

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/stamp"
)

// Plan orders copies of the rendered objects, and makes them acceptable to server-side apply. It is the half of Check
// that needs no engine.
func Plan(r Facts) (*Result, error) {
	if r.Observed.Kube.RendersToDirectory() {
		return r.planFiles()
	}
	options := r.planOptions()
	options.Installed, options.Kinds = r.Live.CRDs, r.Cluster.Scope
	// A destroy and a rollback wait for nothing outside: it may be gone, or be the very thing that has failed.
	options.Hooks = hooks.Objects(r.Loaded.Hooks, r.In.Hooks, render.PreInstall, render.PostInstall, render.PreUpgrade, render.PostUpgrade, render.Test)
	options.Partial = r.In.RollbackTo > 0
	planned, err := plan.Build(drafts(r.Loaded.Result.Objects), options)
	if err != nil {
		return nil, err
	}
	return &Result{Plan: planned, Warnings: slices.Concat(r.Live.Warnings, r.normalize(planned), planned.Warnings)}, nil
}

// AsSent gives a planned object as a first install would send it, but for the transforms and chartwave's own hashes.
func (r Facts) AsSent(node *plan.Node) *object.Object {
	o := node.Draft()
	stamp.DropForeignFields(o)
	if !o.Is(object.CRD) {
		o.Body.SetOwner(r.Loaded.Release)
	}
	var definition object.Fields
	if o.IsCustom() {
		definition = r.definitions()[o.GroupKind()]
	}
	normalize.DropNulls(o.Body, definition, func() object.Fields { return nil })
	normalize.DropEmpty(o)
	normalize.DropUnknown(o.Body)
	return o
}

// planFiles is Plan for renderYamlToDirectory. The objects stay as rendered, and beside them is written what
// chartwave would have done in a cluster.
func (r Facts) planFiles() (*Result, error) {
	objects, warnings := slices.Clone(r.Loaded.Result.Objects), []string(nil)
	present := object.Index(objects)
	if namespace := object.NewNamespace(r.Loaded.Release.Namespace); r.In.CreateNamespace && present[namespace.ID] == nil {
		objects = append(objects, namespace)
	}
	for _, hook := range r.Loaded.Hooks {
		switch {
		case !r.In.IncludeHooks || hook.RunsAt(render.Test):
		case hook.Name == "" || present[hook.ID] != nil:
			warnings = append(warnings, fmt.Sprintf("hook %s is left out: a file needs an object with a name of its own", hook))
		default:
			objects, present[hook.ID] = append(objects, hook.Object), hook.Object
		}
	}
	options := r.planOptions()
	options.Retention.DeleteCRDs = true
	planned, err := plan.Build(drafts(objects), options)
	return &Result{Plan: planned, Warnings: warnings}, err
}

func (r Facts) planOptions() plan.Options {
	return plan.Options{
		Rules: r.In.Rules, Namespace: r.Loaded.Release.Namespace, SkipAwait: r.In.SkipAwait, AwaitAll: awaitAll(),
		OrderingAnnotations: r.In.OrderingAnnotations, Retention: r.In.Retention(), Excluded: r.Loaded.Result.ExcludedIDs(),
		Subcharts: r.Loaded.Subcharts,
	}
}

func awaitAll() bool { return os.Getenv("PULUMI_K8S_AWAIT_ALL") == "true" }

// drafts gives copies to plan with. One that has been stamped before gets the chart's own waitFor back.
func drafts(objects []*object.Object) []*object.Object {
	copies := make([]*object.Object, len(objects))
	for i, o := range objects {
		copies[i] = o.Draft()
		if isStamped(o) {
			copies[i].Body.Annotate(object.WaitFor, o.Body.Annotation(object.OwnWaitFor))
		}
	}
	return copies
}

// isStamped reports whether an object is one of a snapshot's, which chartwave has written before.
func isStamped(o *object.Object) bool {
	return o.Body.Annotation(object.ContentHash) != "" && o.Body.Annotation(object.FieldManager) != ""
}

// definitions gives the CRD of each custom kind: the chart's, or else the cluster's.
func (r Facts) definitions() map[schema.GroupKind]object.Fields {
	return r.definitionsWhere(func(object.Fields) bool { return true })
}

// definitionsWhere is definitions, with only those of the chart's CRDs that count.
func (r Facts) definitionsWhere(counts func(crd object.Fields) bool) map[schema.GroupKind]object.Fields {
	crds := map[schema.GroupKind]object.Fields{}
	maps.Copy(crds, r.Live.CRDs)
	for _, o := range r.Loaded.Result.Objects {
		if o.Is(object.CRD) && counts(o.Body) {
			crds[object.Define(o.Body).Kind] = o.Body
		}
	}
	return crds
}

// normalize warns of what it changes once, when the objects are new.
func (r Facts) normalize(planned *plan.Plan) []string {
	var objects []*object.Object
	for _, node := range planned.Objects() {
		objects = append(objects, node.Object)
	}
	crds := r.definitions()
	warnings := normalize.Objects(objects, func(o *object.Object) object.Fields { return crds[o.GroupKind()] })
	if !r.Decision.New {
		return nil
	}
	for _, o := range objects {
		warnings = slices.Concat(warnings, normalize.Unknown(o), r.exposure(o))
	}
	return warnings
}

// exposure points out the one place where a secret cannot be hidden from the stack's state.
func (r Facts) exposure(o *object.Object) []string {
	if r.Secrets.Reveals(o.Name) || slices.ContainsFunc(o.Hidden, object.Path{"metadata", "name"}.HasPrefix) {
		return []string{fmt.Sprintf("%s has a secret in its name, which Pulumi cannot hide", o.ID)}
	}
	return nil
}
