package rollback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/await"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/rollout"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// restorer puts the snapshot's objects back, in a rollout of its own.
type restorer struct {
	*run
	plan   *plan.Plan
	waiter *await.Waiter
	wanted map[object.ID]*object.Object
	// touched are the objects that the upgrade has reached, and missing those of them that are gone.
	touched map[object.ID]bool
	missing []object.ID
	claims  map[*plan.Node]rollout.Claim
	scaled  map[object.ID]bool
	// written has an entry for each of the plan's nodes.
	written []object.Fields
}

func (r *run) newRestorer(ctx context.Context, snapshot *record.Snapshot) (_ *restorer, err error) {
	all := slices.Concat(snapshot.Objects, snapshot.CRDs)
	rs := &restorer{
		run: r, wanted: object.Index(all), touched: map[object.ID]bool{}, claims: map[*plan.Node]rollout.Claim{},
		waiter: &await.Waiter{Client: r.Observed.Client, Watches: r.Observed.Watches, Stuck: r.In.Stuck(), Warn: r.Log.Warn},
	}
	if rs.plan, err = r.order(all); err != nil {
		return nil, err
	}
	rs.written = make([]object.Fields, len(rs.plan.Nodes))
	there := r.Observed.LookAgain(ctx, object.IDs(snapshot.Objects))
	for _, node := range rs.plan.Objects() {
		live := there.Get(node.ID)
		switch {
		case node.Is(object.Job) && node.Body.Get("spec", "ttlSecondsAfterFinished") != nil:
			r.expiring = append(r.expiring, node.ID)
			continue
		case there.Lacks(node.ID):
			rs.missing = append(rs.missing, node.ID)
		case r.isPart(node.ID):
		case !r.reached(rs.wanted[node.ID], live):
			continue
		}
		if rs.touched[node.ID] = true; node.IsWorkload() && readiness.Serving(live) {
			rs.claims[node] = rollout.Rolling
			if readiness.Rolling(live) {
				rs.claims[node] = rollout.Resuming
			}
		}
	}
	return rs, there.Unlisted
}

func (r *run) isPart(id object.ID) bool { return r.Observed.Stack.HasCRD(id) && r.rec.Render != "" }

// reached reports whether an upgrade has written to an object. The hash does not show a change that a transform made.
func (r *run) reached(old *object.Object, live object.Fields) bool {
	latest := r.Given[old.ID]
	if entry := r.Observed.Stack.Objects[old.ID]; latest == "" && entry != nil {
		latest = Digest(entry.Inputs())
	}
	return live.Annotation(object.ContentHash) != old.Body.Annotation(object.ContentHash) || latest != "" && latest != Digest(old.Body)
}

// order plans the old objects by the program's present rules.
func (r *run) order(objects []*object.Object) (*plan.Plan, error) {
	drafts := make([]*object.Object, len(objects))
	for i, o := range objects {
		if drafts[i] = o.Draft(); o.Body.Annotation(object.ContentHash) != "" {
			drafts[i].Body.Annotate(object.WaitFor, o.Body.Annotation(object.OwnWaitFor))
		}
	}
	return plan.Build(drafts, plan.Options{
		Rules: r.In.Rules, Namespace: r.Observed.Release.Namespace, SkipAwait: r.In.SkipAwait, OrderingAnnotations: r.In.OrderingAnnotations,
		Installed: r.CRDs, Subcharts: r.Subcharts, Partial: true,
	})
}

func (r *restorer) restore(ctx context.Context) error {
	// The state may have lost one whose replacement failed.
	if _, err := r.Observed.Store.Edit(ctx, false, func(rec *record.Record) { rec.Creating = append(rec.Creating, r.missing...) }); err != nil {
		return err
	}
	r.scaled = r.Observed.Autoscaled(ctx, object.SortedIDs(r.touched))
	run := &rollout.Rollout{Plan: r.plan, Applier: r, Awaiter: r, Slots: r.Slots, Claims: r.claims, Patience: r.In.Stuck(), Warn: r.Log.Warn}
	for _, stage := range []plan.Stage{plan.HomeStage, plan.CRDStage, plan.MainStage} {
		if err := run.Run(ctx, stage, nil); err != nil {
			left := slices.DeleteFunc(run.Unapplied(), func(node *plan.Node) bool { return !r.touched[node.ID] })
			if len(left) > 0 {
				err = errors.Join(err, errors.New("not put back: "+text.List(left)))
			}
			return err
		}
	}
	return nil
}

// Apply implements rollout.Applier.
func (r *restorer) Apply(ctx context.Context, node *plan.Node) error {
	if node.Gate || !r.touched[node.ID] {
		return nil
	}
	client, version := r.Observed.Client, node.Body.GVK().Version
	live, err := client.Get(ctx, node.ID, version)
	if live.Terminating() {
		live, err = nil, client.AwaitGone(ctx, node.ID, live.UID(), r.In.Timeout())
	}
	if err != nil {
		return err
	}
	if node.Is(object.CRD) && live != nil {
		if err := crd.CheckStored(node.Object, live); err != nil {
			r.Log.Warn(fmt.Sprintf("%s stays as the failed revision left it, since objects may be stored in its new version", node.ID))
			return nil //nolint:nilerr // to leave it is the safe outcome
		}
	}
	if r.isPart(node.ID) {
		stamp.DropForeignFields(node.Object)
		return crd.Shipper{Client: client, Owner: r.Observed.Release}.Restore(ctx, node.Object, live)
	}
	r.written[node.Position], err = r.write(ctx, node, r.body(node, live), live)
	return err
}

// body is the old object, with the present values of the fields that stay with others.
func (r *restorer) body(node *plan.Node, live object.Fields) object.Fields {
	body := r.wanted[node.ID].Draft().Body
	normalize.DropNulls(body, r.CRDs[node.GroupKind()], func() object.Fields { return live })
	if live == nil {
		return body
	}
	ours := func(manager string) bool { return manager == managerOf(body) || manager == cluster.Creating }
	report := drift.Subject{Want: body, Live: live, Ignored: node.IgnoreChanges, Ours: ours}.Inspect()
	for _, path := range report.Filled {
		drift.Set(body, path, nil)
	}
	for _, kept := range report.Kept {
		drift.Set(body, kept.Path, kept.Value)
	}
	if replicas := live.Get("spec", "replicas"); r.scaled[node.ID] && replicas != nil {
		body.Set(replicas, "spec", "replicas")
	}
	return body
}

func managerOf(body object.Fields) string {
	return cmp.Or(body.Annotation(object.FieldManager), cluster.ChildManager)
}

// write applies a body, and replaces the object if the upgrade has changed a immutable field.
func (r *restorer) write(ctx context.Context, node *plan.Node, body, live object.Fields) (object.Fields, error) {
	client, writer := r.Observed.Client, r.Observed.Client.Writer(managerOf(body))
	if defaults := normalize.Defaults(body, live); defaults != nil {
		claim := drift.Claim{Manager: managerOf(body), Want: body, Defaults: defaults}
		if err := writer.Amend(ctx, node.ID, body.GVK().Version, func(live object.Fields) (object.Fields, error) { return claim.Patch(live), nil }); err != nil {
			return nil, err
		}
	}
	written, err := writer.Overwrite(ctx, body, live)
	switch {
	case err == nil && written.Str("spec", "clusterIP") == "None" && body.Str("spec", "clusterIP") != "None":
		// The API server keeps a clusterIP that a write leaves out.
	case live == nil || !apierrors.IsInvalid(err):
		return written, err
	case node.HoldsData():
		r.Log.Warn(fmt.Sprintf("%s stays as the failed revision left it, since only a new, empty one could be as before", node.ID))
		return nil, nil
	case !check.RefusesFixedField(node.ID, err):
		return nil, err
	}
	dependents := metav1.DeletePropagationForeground
	if node.Is(object.StatefulSet) && reflect.DeepEqual(live.StringMap("spec", "selector", "matchLabels"), body.StringMap("spec", "selector", "matchLabels")) {
		dependents = metav1.DeletePropagationOrphan
	} else if live.DeletesClaims() {
		return nil, fmt.Errorf("%s would have to be replaced, which would delete its volumes", node.ID)
	}
	if err := client.StartDelete(ctx, node.ID, live.UID(), dependents); err != nil {
		return nil, err
	}
	if err := client.AwaitGone(ctx, node.ID, live.UID(), r.In.Timeout()); err != nil {
		return nil, err
	}
	return writer.Apply(ctx, body)
}

// Await implements rollout.Awaiter.
func (r *restorer) Await(ctx context.Context, node *plan.Node, progress func(troubled bool)) error {
	written := r.written[node.Position]
	if written == nil || node.SkipAwait {
		return nil
	}
	return r.waiter.Wait(ctx, await.Target{
		Written: written, Criteria: node.Criteria, Timeout: cmp.Or(node.Timeout, r.In.Timeout()), Pulse: progress,
		Progress: func(state string) { r.Log.Status(fmt.Sprintf("rolling back %s: %s", node.ID, state)) },
	})
}
