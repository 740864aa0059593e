// Package dryrun puts all that a run would write to the API server as a dry run. That gives every refusal before the
// first hook or write, and tells what each write would come to. It changes nothing.
package dryrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
)

// width is how many dry runs are under way at once.
const width = 8

// Request is the results of the earlier steps.
type Request struct {
	check.Request
	Checked *check.Checked
	// Transform gives a child as the program's transforms leave it.
	Transform func(context.Context, engine.Child) (engine.Transformed, error)
	// Shipped reports whether another chart of the run has a kind's CRD.
	Shipped func(schema.GroupKind) bool
	// Hidden gains the secrets that transforms add, since a refusal may quote one.
	Hidden *secrecy.Set
}

// Result is what the dry runs have shown. Its zero value knows of nothing.
type Result struct {
	// Refusal has every no, or is nil.
	Refusal error
	Took    time.Duration
	// trials has an entry for each of the plan's nodes.
	trials []Trial
}

// Trial is what is known of one object's write.
type Trial struct {
	// Deferred says that the API server refuses a plain apply of it for now, for a reason that the run may remove.
	Deferred bool
	// Rolls says that a workload's pods are made anew, and Readdressed that a Service or an Ingress may get a new address.
	Rolls, Readdressed bool
	// Annotated says that annotations change which are not chartwave's.
	Annotated bool
}

// Of returns a node's trial.
func (r Result) Of(node *plan.Node) Trial {
	if r.trials == nil {
		return Trial{}
	}
	return r.trials[node.Position]
}

// rehearsal is one call to Run.
type rehearsal struct {
	Request
	coming coming
}

// Run rehearses the objects that change, the hooks that are due, and the pruning.
func Run(ctx context.Context, request Request) Result {
	started, nodes := time.Now(), request.Checked.Plan.Objects()
	result := Result{trials: make([]Trial, len(request.Checked.Plan.Nodes))}
	if request.Observed.Store == nil || request.Loaded.Wanted.Guessed {
		for _, node := range nodes {
			result.trials[node.Position] = guess(node, request.Checked.Child(node))
		}
		return result
	}
	due := request.dueHooks()
	r := rehearsal{request, request.foresee(due)}
	var tasks []func() error
	for _, node := range nodes {
		// A preview also looks for what only a transform changes.
		if child := r.Checked.Child(node); child.Writes || r.Chart.Preview && !child.Direct {
			tasks = append(tasks, func() (err error) {
				result.trials[node.Position], err = r.tryNode(ctx, node)
				return named(node.String(), node.Source, err)
			})
		}
	}
	for _, hook := range due {
		tasks = append(tasks, func() error { return named("hook "+hook.String(), hook.Source, r.tryHook(ctx, hook)) })
	}
	for _, id := range r.Checked.Pruned {
		tasks = append(tasks, func() error { return named(id.String(), "to be pruned", r.tryPruning(ctx, id)) })
	}
	if refusals := all(tasks); len(refusals) > 0 {
		result.Refusal = fmt.Errorf("the cluster would refuse %s, so nothing is changed:\n%w", text.Count(len(refusals), "object"), errors.Join(refusals...))
	}
	result.Took = time.Since(started)
	return result
}

// all runs the tasks, and returns their errors in order.
func all(tasks []func() error) []error {
	problems := make([]error, len(tasks))
	var running safely.Group
	running.SetLimit(width)
	for i, task := range tasks {
		running.Go(func() error {
			problems[i] = safely.Call(task)
			return nil
		})
	}
	_ = running.Wait() // no task returns an error to it
	return slices.DeleteFunc(problems, func(err error) bool { return err == nil })
}

func named(what, source string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("  %s (%s): %s", what, source, answer(err))
}

func (r Request) dueHooks() []*hooks.Hook {
	var due []*hooks.Hook
	for _, event := range r.Decision.Events() {
		for _, hook := range slices.Concat(hooks.Schedule(r.Loaded.Hooks, event, r.In.Hooks)...) {
			if !slices.Contains(due, hook) {
				due = append(due, hook)
			}
		}
	}
	return due
}

func (r rehearsal) tryNode(ctx context.Context, node *plan.Node) (Trial, error) {
	child := r.Checked.Child(node)
	if !child.IsObject() {
		return Trial{}, r.tryCRD(ctx, node, child)
	}
	w := write{node: node, child: child, before: child.Old.Inputs()}
	if previous := r.Loaded.Previous[node.ID]; previous != nil && (w.before == nil || r.Observed.Helms != nil) {
		w.before = previous.Body
	}
	var known bool
	if w.body, known = r.transformed(ctx, w); !known {
		return guess(node, child), nil
	}
	if !child.Writes && drift.Alike(map[string]any(drift.Stored(w.body)), map[string]any(drift.Stored(w.before))) {
		return Trial{}, nil
	}
	outcome, applies, err := r.send(ctx, w)
	trial := w.foretell(outcome)
	if r.coming.stands(node.Object, err) && !r.coming.awaitsWebhook(node) && (len(child.Displaces) == 0 || isMalformed(err)) {
		return trial, err
	}
	// The Kubernetes provider's own preview gets over a missing kind, namespace or permission.
	trial.Deferred = !applies && !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err) && !strings.HasPrefix(answer(err), "namespaces ")
	return trial, nil
}

// transformed gives the body that the provider would send, or false if that cannot be known yet.
func (r rehearsal) transformed(ctx context.Context, w write) (object.Fields, bool) {
	body, ignored := w.node.Draft().Body, w.child.Ignored
	if !w.child.Direct {
		given, err := r.Transform(ctx, engine.Child{
			Type: w.child.Type, Name: w.child.Name, Provider: r.Observed.Kube.Ref, Inputs: engine.Conceal(w.node.Object, r.Secrets), IgnoreChanges: ignored,
		})
		body, ignored = given.Inputs.Object(), given.IgnoreChanges
		// A transform that fails does so again when the child is registered.
		if err != nil || body.ID() != w.node.ID || object.HasUnknown(map[string]any(body)) && !object.HasUnknown(map[string]any(w.node.Body)) {
			return nil, false
		}
		if !w.node.Is(object.Secret) {
			given.Inputs.CollectSecrets(r.Hidden)
		}
	}
	normalize.DropUnknown(body)
	if present := r.Live.Inspections[w.node.ID].Whole; w.child.Old != nil && present != nil && w.child.Writes {
		drift.Keep(body, present, ignored)
	} else if w.child.Old != nil {
		drift.Keep(body, w.before, ignored)
	}
	return body, true
}

// send makes the dry run, and returns the object as it would be, if that is to be had. applies says that the
// Kubernetes provider's own dry run would pass too.
func (r rehearsal) send(ctx context.Context, w write) (outcome object.Fields, applies bool, err error) {
	if !r.Observed.Client.Serves(w.body.GVK()) {
		return nil, false, &meta.NoKindMatchError{GroupKind: w.node.GroupKind()}
	}
	writer := r.Observed.Client.Writer(cmp.Or(w.body.Annotation(object.FieldManager), cluster.ChildManager)).DryRun()
	if w.isReplaced() {
		err = createBeside(ctx, writer, w.body)
		return nil, err == nil, err
	}
	if outcome, err = writer.Apply(ctx, w.body); err == nil {
		return outcome, true, nil
	}
	if isNo(err) && !lacksPermission(err) && w.keepsDroppedFields() && w.before != nil {
		outcome, err = writer.Change(ctx, drift.Stored(w.before), drift.Stored(w.body))
	}
	if apierrors.IsInvalid(err) && w.sheds(err) {
		err = createBeside(ctx, writer, w.body)
	}
	return outcome, false, err
}

// createBeside tries an object as if its namesake were gone. The API server looks for that last of all.
func createBeside(ctx context.Context, writer cluster.Writer, body object.Fields) error {
	if _, err := writer.Create(ctx, body); !apierrors.IsAlreadyExists(err) && !isCrowded(err) {
		return err
	}
	return nil
}

func (r rehearsal) tryCRD(ctx context.Context, node *plan.Node, child *check.Child) error {
	// A new CRD of crds/ is an update's first write in any case, and the largest.
	first := node.Preinstalled && child.Live == nil && !r.Chart.Preview
	if owner := child.Live.Owner(); !child.Writes || first || owner != r.Observed.Release && owner != (object.Owner{}) {
		return nil
	}
	writer := r.Observed.Client.Writer(cluster.ChildManager).DryRun()
	if child.Live == nil {
		return r.coming.unlessExcused(node.Object, createBeside(ctx, writer, node.Body))
	}
	_, err := writer.Apply(ctx, node.Body)
	return r.coming.unlessExcused(node.Object, err)
}

func (r rehearsal) tryHook(ctx context.Context, hook *hooks.Hook) error {
	if !r.Observed.Client.Serves(hook.Body.GVK()) {
		return nil
	}
	_, err := r.Observed.Client.Writer(cluster.HookManager).DryRun().Create(ctx, hook.Body)
	// Hooks come and go, and so make room for each other.
	if isCrowded(err) && (len(r.coming.hooks) > 1 || r.Observed.Record != nil && len(r.Observed.Record.Hooks.Left) > 0 || r.Observed.Helms != nil) {
		return nil
	}
	return r.coming.unlessExcused(hook.Object, err)
}

func (r rehearsal) tryPruning(ctx context.Context, id object.ID) error {
	if r.Live.Get(id) == nil || !r.Decision.Opens() {
		return nil
	}
	// Any other no may rest on an object that goes before this one.
	if err := r.Observed.Client.TryDelete(ctx, id); lacksPermission(err) {
		return r.coming.unlessExcused(&object.Object{ID: id}, err)
	}
	return nil
}
