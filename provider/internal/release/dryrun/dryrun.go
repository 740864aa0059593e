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

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// width is how many dry runs are under way at once.
const width = 8

// Request is what to try.
type Request struct {
	Client *cluster.Client
	// Operations are changed where the API server's answer calls for a Recreate.
	Operations operation.List
	Policy     operation.Policy
	// Hooks are those that are due. HasOldHooks says that earlier ones may still take up a quota.
	Hooks       []*hooks.Hook
	HasOldHooks bool
	Preview     bool
	// Shipped reports whether another chart of the run has a kind's CRD.
	Shipped func(schema.GroupKind) bool
}

// Result is what the dry runs have shown. Its zero value knows of nothing.
type Result struct {
	// Refusal has every no, or is nil.
	Refusal error
	Took    time.Duration
	trials  map[*operation.Operation]Trial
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
	Request
	applier apply.Applier
	coming  coming
}

// Run tries the objects that change, the hooks that are due, and the pruning.
func Run(ctx context.Context, request Request) Result {
	started, r := time.Now(), run{request, apply.New(request.Client).DryRun(), request.foresee()}
	writing := slices.DeleteFunc(slices.Clone(r.Operations.Wanted), func(op *operation.Operation) bool { return !op.Writes() })
	trials := make([]Trial, len(writing))
	var tasks []func() error
	for i, op := range writing {
		tasks = append(tasks, func() (err error) {
			trials[i], err = r.tryWrite(ctx, op)
			return named(op.String(), op.Wanted.Source, err)
		})
	}
	for _, hook := range r.Hooks {
		tasks = append(tasks, func() error { return named("hook "+hook.String(), hook.Source, r.tryHook(ctx, hook)) })
	}
	for _, op := range r.Operations.Leaving {
		if op.Action == operation.Delete {
			tasks = append(tasks, func() error { return named(op.String(), "to be pruned", r.tryDelete(ctx, op)) })
		}
	}
	result := Result{trials: map[*operation.Operation]Trial{}}
	if refusals := all(tasks); len(refusals) > 0 {
		result.Refusal = fmt.Errorf("the cluster would refuse %s, so nothing is changed:\n%w", text.Count(len(refusals), "object"), errors.Join(refusals...))
	}
	for i, op := range writing {
		result.trials[op] = trials[i]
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

func (r run) tryWrite(ctx context.Context, op *operation.Operation) (Trial, error) {
	node := op.Wanted.Node
	switch {
	case op.Wanted.Digest == inventory.Uncertain:
		return guess(op), nil
	// A new CRD of crds/ is an update's first write in any case, and the largest.
	case node.Preinstalled && op.Wanted.Shared && op.Live == nil && !r.Preview:
		return Trial{}, nil
	}
	w := newWrite(op)
	outcome, applies, err := r.send(ctx, w)
	if op.Reconsider(err, r.Policy) {
		if !op.Writes() {
			return Trial{}, nil
		}
		w = newWrite(op)
		outcome, applies, err = r.send(ctx, w)
	}
	trial := w.foretell(outcome)
	if r.coming.stands(node.Object, err) && !r.coming.awaitsWebhook(node) && (len(op.Displaces) == 0 || isMalformed(err)) {
		return trial, err
	}
	// The Kubernetes provider's own preview gets over a missing kind, namespace or permission.
	trial.Deferred = !applies && !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err) && !strings.HasPrefix(answer(err), "namespaces ")
	return trial, nil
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
	if outcome, err = r.applier.Write(ctx, apply.Change{Body: w.Body, Manager: w.Manager, Exists: true}); err == nil {
		if w.keepsDroppedFields() && dropsAField(map[string]any(w.before), map[string]any(w.Body)) {
			if _, err := r.patch(ctx, w); operation.IsForImmutableField(err) {
				return nil, false, err
			}
		}
		return outcome, true, nil
	}
	if isNo(err) && !lacksPermission(err) && w.keepsDroppedFields() && w.before != nil {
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
		Make: func(object.Fields) (object.Fields, error) { return apply.Difference(w.before, w.Body) },
	})
}

// createBeside tries an object as if its namesake were gone. The API server looks for that last of all.
func (r run) createBeside(ctx context.Context, w write) error {
	if _, err := r.applier.Create(ctx, w.Body, w.Manager); !apierrors.IsAlreadyExists(err) && !isCrowded(err) {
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
	return r.coming.unlessTolerated(hook.Object, err)
}

func (r run) tryDelete(ctx context.Context, op *operation.Operation) error {
	// Any other no may rest on an object that goes before this one.
	if _, err := r.applier.Delete(ctx, *op.Deletion); lacksPermission(err) {
		return r.coming.unlessTolerated(&object.Object{ID: op.ID}, err)
	}
	return nil
}
