package observe

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/crd"
)

// This file finds what others have done to the chart's objects. The lists of metadata show which objects are suspect.
// Only then is more read, again with one request for each kind and namespace.

// Inspection is what is known of one object beyond its metadata.
type Inspection struct {
	drift.Report
	// Whole is the whole object, if it is a workload, a Job or a Pod, or is suspect.
	Whole object.Fields
	// Scaled says that an autoscaler sets its replicas.
	Scaled bool
}

func (l *Live) inspect(ctx context.Context, seen *Observed, rendered []*object.Object, in *inputs.Chart) {
	l.Inspections = map[object.ID]Inspection{}
	reader := newReader(seen.Client)
	chartScales := scaleTargets(rendered)
	for _, o := range rendered {
		subject, ok := seen.subject(o, l.Get(o.ID), in)
		if !ok {
			continue
		}
		if subject.Live["kind"] == nil && subject.Suspect() {
			whole := reader.whole(ctx, o)
			if whole == nil {
				continue
			}
			subject.Live = whole
		}
		// Where all agree on the number, it does not matter who sets it.
		replicas := o.Body.Get("spec", "replicas")
		disputed := replicas != nil && subject.Live["kind"] != nil && !drift.Satisfies(subject.Live.Get("spec", "replicas"), replicas) ||
			subject.Given != nil && fmt.Sprint(subject.Given.Get("spec", "replicas")) != fmt.Sprint(replicas) ||
			subject.Given == nil && o.IsWorkload()
		subject.Scaled = disputed && (chartScales[o.ID] || reader.scales(ctx, o.ID, seen.goesWithTheRender))
		inspection := Inspection{Report: subject.Inspect(), Scaled: subject.Scaled}
		// An update that was cut short, or a rollback, has left another version than the state's. That is nobody's edit.
		if hash := subject.Live.Annotation(object.ContentHash); hash != "" && hash != subject.Given.Annotation(object.ContentHash) && seen.Record != nil && !seen.Record.Finished {
			inspection.Edits = nil
		}
		if subject.Live["kind"] != nil {
			inspection.Whole = subject.Live
		}
		if l.Inspections[o.ID] = inspection; inspection.Refreshed || len(inspection.Edits) > 0 && in.Drift == inputs.DriftRepair {
			l.Facts.Edited = append(l.Facts.Edited, o.ID)
		}
	}
	l.Warnings = append(l.Warnings, reader.warnings...)
}

// subject returns false for an object that is not there, or that another release has the say on.
func (s *Observed) subject(o *object.Object, live object.Fields, in *inputs.Chart) (drift.Subject, bool) {
	if live == nil || live.Terminating() {
		return drift.Subject{}, false
	}
	subject := drift.Subject{Want: o.Body, Live: live, Ignored: plan.Ignored(in.Rules, o), Immutable: stamp.ImmutableVolumePaths(o.ID)}
	entry := s.Stack.Find(o.ID, live)
	// From 4.29 on, the Kubernetes provider creates under a name of its own.
	subject.Ours = func(manager string) bool {
		return manager == cluster.ChildManager || manager == cluster.Creating || entry != nil && manager == entry.Manager
	}
	if entry != nil || !o.Is(object.CRD) {
		// A member that becomes a child is taken over like any object that exists.
		if entry == nil || entry.Holder == "" || in.Compact {
			subject.Given = entry.Inputs()
		}
		return subject, true
	}
	// The state has no body of a CRD. The last release's is the one to compare, if that is known to be the same.
	draft := o.Draft()
	plan.Annotate(in.Rules, draft)
	stamp.DropForeignFields(draft)
	subject.Want, subject.Given, subject.Ours = draft.Body, draft.Body, crd.IsShipper
	owner := live.Owner()
	return subject, (owner == s.Release || owner == object.Owner{}) && (crd.Shipper{Owner: s.Release}).HasWritten(live, stamp.Hash(draft.Body, ""))
}

// Autoscaled tells which of some objects an autoscaler in the cluster targets.
func (s *Observed) Autoscaled(ctx context.Context, ids []object.ID) map[object.ID]bool {
	reader, scaled := newReader(s.Client), map[object.ID]bool{}
	for _, id := range ids {
		scaled[id] = (id.IsWorkload() || id.IsCustom()) && reader.scales(ctx, id, func(*object.Object) bool { return false })
	}
	return scaled
}

// goesWithTheRender reports whether a live object is deleted if the chart no longer has it.
func (s *Observed) goesWithTheRender(live *object.Object) bool {
	entry := s.Stack.Find(live.ID, live.Body)
	return entry != nil && !entry.Retained && live.Body.Owner() == s.Release && !live.Body.Kept()
}

var scaledObject = schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}

// scaleTargets finds what the autoscalers among objects scale.
func scaleTargets(objects []*object.Object) map[object.ID]bool {
	targets := map[object.ID]bool{}
	for _, o := range objects {
		if !o.Is(object.HPA, scaledObject) {
			continue
		}
		reference := o.Body.Map("spec", "scaleTargetRef")
		kind := reference.GVK().GroupKind()
		if reference.Str("apiVersion") == "" {
			kind.Group = "apps"
		}
		if kind.Kind == "" {
			kind.Kind = object.Deployment.Kind
		}
		targets[object.Named(kind, o.Namespace, reference.Str("name"))] = true
	}
	return targets
}

// reader lists whole objects, each kind and namespace once. What it may not list, it warns of.
type reader struct {
	client   *cluster.Client
	lists    map[listKey]map[string]object.Fields
	warnings []string
}

func newReader(client *cluster.Client) *reader {
	return &reader{client: client, lists: map[listKey]map[string]object.Fields{}}
}

type listKey struct {
	kind      schema.GroupVersionKind
	namespace string
}

func (r *reader) list(ctx context.Context, key listKey, loss string) map[string]object.Fields {
	if r.lists[key] == nil {
		var err error
		if r.lists[key], err = r.client.List(ctx, key.kind, key.namespace); err != nil {
			r.warnings = append(r.warnings, fmt.Sprintf("%s: %v", loss, err))
		}
	}
	return r.lists[key]
}

func (r *reader) whole(ctx context.Context, o *object.Object) object.Fields {
	const loss = "an edit may go unnoticed"
	if !o.Is(object.CRD) {
		// The chart may be about to add the version that it uses.
		kind := o.Body.GVK()
		if !r.client.Serves(kind) {
			return nil
		}
		return r.list(ctx, listKey{kind, o.Namespace}, loss)[o.Name]
	}
	// A list would download every CRD of the cluster.
	whole, err := r.client.Get(ctx, o.ID, "")
	if err != nil {
		r.warnings = append(r.warnings, fmt.Sprintf("%s: %v", loss, err))
	}
	return whole
}

// scales reports whether an autoscaler in the cluster targets the object, other than those to disregard.
func (r *reader) scales(ctx context.Context, id object.ID, disregard func(*object.Object) bool) bool {
	var autoscalers []*object.Object
	for _, kind := range []schema.GroupKind{object.HPA, scaledObject} {
		if gvk := kind.WithVersion(""); r.client.Serves(gvk) {
			for _, body := range r.list(ctx, listKey{gvk, id.Namespace}, "an autoscaler may go unnoticed") {
				autoscalers = append(autoscalers, object.New(body, ""))
			}
		}
	}
	return scaleTargets(slices.DeleteFunc(autoscalers, disregard))[id]
}
