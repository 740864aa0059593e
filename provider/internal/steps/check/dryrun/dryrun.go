// Package dryrun puts all that a run would write to the API server as a dry run. That gives every refusal before the
// first hook or write, shows which changes an object cannot take in place, and tells what each write would come to.
package dryrun

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// width is how many dry runs are under way at once.
const width = 8

// Writes is what to try.
type Writes struct {
	Client *cluster.Client
	// Operations are changed where the API server's answer calls for a Recreate.
	Operations operation.List
	Policy     operation.Policy
	// Hooks are those that are due. HasOldHooks says that earlier ones may still take up a quota.
	Hooks       []*hooks.Hook
	HasOldHooks bool
	Preview     bool
	Rules       []plan.Rule
	// Shipped reports whether another chart of the run has a kind's CRD.
	Shipped func(schema.GroupKind) bool
}

// Result is what the dry runs have shown. Its zero value knows of nothing.
type Result struct {
	// Refusal has every no, or is nil.
	Refusal error
	// Warnings are the API server's, and the refusals that the run may remove.
	Warnings []string
	// Took is the time of all dry runs, and PodsTook that of the pods' alone.
	Took, PodsTook time.Duration
	trials         map[*operation.Operation]Trial
}

// Trial is what is known of one object's write.
type Trial struct {
	// Accepted says that the API server has passed it.
	Accepted bool
	// Deferred says that the API server refuses a plain apply of it for now, for a reason that the run may remove.
	Deferred bool
	// Rolls says that a workload's pods are made anew, and Readdressed that a Service or an Ingress may get a new address.
	Rolls, Readdressed bool
	// Annotated says that annotations change which are not chartwave's.
	Annotated bool
}

// Of returns an operation's trial.
func (r Result) Of(op *operation.Operation) Trial { return r.trials[op] }

// Guess goes by the hashes, for a run that cannot ask the API server.
func Guess(ops operation.List) Result {
	result := Result{trials: map[*operation.Operation]Trial{}}
	for _, op := range ops.Wanted {
		result.trials[op] = guess(op)
	}
	return result
}

// run is one call to Run.
type run struct {
	Writes
	applier  apply.Applier
	coming   coming
	warnings *warnings
}

// task is one dry run. what and source name its object.
type task struct {
	what, source string
	try          func(context.Context) error
}

// Run tries the objects that change, the hooks that are due and the pruning, and then the new pods of those that passed.
func Run(ctx context.Context, request Writes) Result {
	started := time.Now()
	r := run{request, apply.New(request.Client).DryRun(), request.foresee(), &warnings{about: map[string][]string{}}}
	writing := slices.DeleteFunc(slices.Clone(r.Operations.Wanted), func(op *operation.Operation) bool { return !op.Writes() })
	trials := make([]Trial, len(writing))
	var tasks, podTasks []task
	for i, op := range writing {
		tasks = append(tasks, task{op.String(), op.Wanted.Source, func(ctx context.Context) (err error) {
			trials[i], err = r.tryWrite(ctx, op)
			return err
		}})
		podTasks = append(podTasks, task{op.String(), op.Wanted.Source, func(ctx context.Context) error { return r.tryPodOf(ctx, op, trials[i]) }})
	}
	for _, hook := range r.Hooks {
		if !plan.SkipsDryRun(r.Rules, hook.Rendered) && !object.HasUnknown(hook.Body.Get("spec")) {
			what := "hook " + hook.String()
			tasks = append(tasks, task{what, hook.Source, func(ctx context.Context) error { return r.tryHook(ctx, hook) }})
			podTasks = append(podTasks, task{what, hook.Source, func(ctx context.Context) error { return r.judgeHook(hook, r.tryPod(ctx, hook.Body)) }})
		}
	}
	for _, op := range r.Operations.Leaving {
		if op.Action == operation.Delete {
			tasks = append(tasks, task{op.String(), "to be pruned", func(ctx context.Context) error { return r.tryDelete(ctx, op) }})
		}
	}
	// An object and its pod have the same place in the two lists.
	refusals := make([]error, len(tasks))
	r.all(ctx, tasks, refusals)
	podsStarted := time.Now()
	r.all(ctx, podTasks, refusals)
	result := Result{trials: map[*operation.Operation]Trial{}, Refusal: refuse(refusals), Warnings: r.warnings.list()}
	for i, op := range writing {
		result.trials[op] = trials[i]
	}
	result.Took, result.PodsTook = time.Since(started), time.Since(podsStarted)
	return result
}

// Admits tries one write again, and reports whether it meets no refusal of a policy's or a webhook's.
func Admits(ctx context.Context, client *cluster.Client, op *operation.Operation) bool {
	_, _, err := run{Writes: Writes{Client: client}, applier: apply.New(client).DryRun()}.send(ctx, newWrite(op))
	return !strings.Contains(answer(err), "denied") && !apierrors.IsInternalError(err)
}

// all runs each task that has no refusal yet, and puts its refusal in its place.
func (r run) all(ctx context.Context, tasks []task, refusals []error) {
	var running safely.Group
	running.SetLimit(width)
	for i, t := range tasks {
		if refusals[i] != nil {
			continue
		}
		running.Go(func() error {
			ctx := cluster.OnWarning(ctx, func(message string) { r.warnings.add(t.what, "the API server warns: "+message) })
			if err := safely.Call(func() error { return t.try(ctx) }); err != nil {
				refusals[i] = fmt.Errorf("  %s (%s): %s", t.what, t.source, answer(err))
			}
			return nil
		})
	}
	_ = running.Wait() // no task returns an error to it
}

func refuse(refusals []error) error {
	refusals = slices.DeleteFunc(refusals, func(err error) bool { return err == nil })
	if len(refusals) == 0 {
		return nil
	}
	return fmt.Errorf("the cluster would refuse %s, so nothing is changed:\n%w\n"+
		"If one would pass when its turn comes, give it a rule with `skipDryRun: true`", text.Count(len(refusals), "object"), errors.Join(refusals...))
}

func (r run) tryWrite(ctx context.Context, op *operation.Operation) (Trial, error) {
	node := op.Wanted.Node
	switch {
	case op.Wanted.Digest == inventory.Uncertain:
		return guess(op), nil
	case plan.SkipsDryRun(r.Rules, node.Object):
		trial := guess(op)
		trial.Deferred = true
		return trial, nil
	// A new CRD of crds/ is an update's first write in any case, and the largest.
	case node.Preinstalled && op.Wanted.Shared && op.Live == nil && !r.Preview:
		return Trial{}, nil
	}
	w := newWrite(op)
	outcome, applies, err := r.send(ctx, w)
	// A successor gets what others have added, which the metadata does not show.
	if operation.IsForImmutableField(err) && op.InPlace() && !op.Live.IsWhole() {
		whole, unread := r.Client.Get(ctx, op.ID, op.Wanted.Body.GVK().Version)
		if whole == nil {
			return Trial{}, errors.Join(err, unread)
		}
		op.Live = whole
	}
	if op.Reconsider(err, r.Policy) {
		if !op.Writes() {
			return Trial{}, nil
		}
		w = newWrite(op)
		outcome, applies, err = r.send(ctx, w)
	}
	trial := w.foretell(outcome)
	trial.Accepted = err == nil
	if r.judge(op, err) != nil && (len(op.Displaces) == 0 || isMalformed(err)) {
		return trial, err
	}
	// The Kubernetes provider's own preview gets over a missing kind, namespace or permission.
	trial.Deferred = !applies && !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err) && !strings.HasPrefix(answer(err), "namespaces ")
	return trial, nil
}

func (r run) tryPodOf(ctx context.Context, op *operation.Operation, trial Trial) error {
	skips := op.Wanted.Body.PodTemplate() == nil || op.Wanted.Digest == inventory.Uncertain || plan.SkipsDryRun(r.Rules, op.Wanted.Node.Object)
	// A rollback goes ahead whatever the answer.
	if skips || r.Policy.RollsBack || !op.Writes() || !newWrite(op).makesNewPods(trial) {
		return nil
	}
	return r.judge(op, r.tryPod(ctx, op.Wanted.Body))
}

// judge returns a refusal unless the run may remove it.
func (r run) judge(op *operation.Operation, err error) error {
	node := op.Wanted.Node
	if !r.coming.stands(node.Object, err) || r.coming.awaitsWebhook(node) {
		return nil
	}
	if awaited := r.coming.awaited(node, err); awaited != nil {
		r.warnings.add(op.String(), fmt.Sprintf("the cluster refuses this for now, and may accept it after %s: %s", awaited, answer(err)))
		return nil
	}
	return err
}

// judgeHook is judge for a hook. All but the first to run wait for another change.
func (r run) judgeHook(hook *hooks.Hook, err error) error {
	if !r.coming.stands(hook.Object, err) {
		return nil
	}
	isFirst := hook == r.Hooks[0] && (hook.RunsAt(render.PreInstall) || hook.RunsAt(render.PreUpgrade))
	if !isFirst && isWebhookDenial(err) {
		r.warnings.add("hook "+hook.String(), "the cluster refuses this for now, and may accept it when its turn comes: "+answer(err))
		return nil
	}
	return err
}

// send makes the dry run, and returns the object as it would be, if that is to be had. applies says that the
// Kubernetes provider's own dry run would pass too.
func (r run) send(ctx context.Context, w write) (outcome object.Fields, applies bool, err error) {
	if !r.Client.Serves(w.Body.GVK()) {
		return nil, false, &meta.NoKindMatchError{GroupKind: w.op.GroupKind()}
	}
	if w.op.Deletion != nil || w.op.Is(object.CRD) && !w.Exists {
		err = r.createBeside(ctx, w)
		return nil, err == nil, err
	}
	// The steps before a write cannot be tried with it, since a dry run leaves nothing for the next.
	outcome, err = r.applier.Write(ctx, apply.Change{Body: w.Body, Manager: w.Manager, Exists: true})
	if err == nil {
		if w.keepsDroppedFields() && dropsAField(map[string]any(w.before), map[string]any(w.after())) {
			if _, err := r.patch(ctx, w); operation.IsForImmutableField(err) {
				return nil, false, err
			}
		}
		return outcome, true, nil
	}
	if IsNo(err) && !lacksPermission(err) && w.keepsDroppedFields() && w.before != nil {
		outcome, err = r.patch(ctx, w)
	}
	if apierrors.IsInvalid(err) && w.shedsFields() && !operation.IsForImmutableField(err) {
		err = r.createBeside(ctx, w)
	}
	return outcome, false, err
}

// patch tries a write as a merge patch, which removes the dropped fields whoever has them.
func (r run) patch(ctx context.Context, w write) (object.Fields, error) {
	return r.applier.Patch(ctx, apply.Patch{
		ID: w.op.ID, Version: w.Body.GVK().Version, Manager: w.Manager,
		Make: func(object.Fields) (object.Fields, error) { return apply.Difference(w.before, w.after()) },
	})
}

// createBeside tries an object as if its namesake were gone. The API server looks for that last of all.
func (r run) createBeside(ctx context.Context, w write) error {
	if _, err := r.applier.Create(ctx, drift.WithAdditions(w.Body, w.Carried), w.Manager); !apierrors.IsAlreadyExists(err) && !isCrowded(err) {
		return err
	}
	return nil
}

func (r run) tryHook(ctx context.Context, hook *hooks.Hook) error {
	if !r.Client.Serves(hook.Body.GVK()) {
		return nil
	}
	_, err := r.applier.Create(ctx, hook.Body, object.HookManager)
	// Hooks come and go, and so make room for each other.
	if isCrowded(err) && (len(r.Hooks) > 1 || r.HasOldHooks) {
		return nil
	}
	return r.judgeHook(hook, err)
}

func (r run) tryDelete(ctx context.Context, op *operation.Operation) error {
	// Any other no may rest on an object that goes before this one.
	if _, err := r.applier.Delete(ctx, *op.Deletion); lacksPermission(err) && r.coming.stands(&object.Object{ID: op.ID}, err) {
		return err
	}
	return nil
}
