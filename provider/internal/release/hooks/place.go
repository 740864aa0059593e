package hooks

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/prune"
)

const ttl = "ttlSecondsAfterFinished"

// place makes the hook's object exist, and sets j.live.
func (r *Runner) place(ctx context.Context, j *job, left []Leftover) error {
	if r.Before != nil {
		if err := r.Before(ctx, j.Hook); err != nil {
			return err
		}
	}
	if j.runs() {
		// The watch starts first, so that it cannot miss a Pod that ends at once.
		if _, err := r.Waiter.Watches.Of(j.Body.GVK(), j.Namespace); err != nil {
			return fmt.Errorf("%s: %w", j.id, err)
		}
	}
	live, err := r.Client.Get(ctx, j.id, j.Body.GVK().Version)
	if err != nil {
		return err
	}
	twin := r.Ordinary[j.id]
	// A child that has become this hook is the hook's now. A retained object is no hook's to delete.
	inherited := live != nil && slices.Contains(r.Inherited, j.id) && !j.HoldsData()
	if twin == nil && !inherited && !j.runs() && !live.IsHook() && live.Owner() == r.Owner {
		twin = object.New(live, "")
	}
	switch {
	case live == nil:
	case j.Is(object.CRD):
		return r.apply(ctx, j)
	case twin != nil && !live.IsHook():
		j.live = live
		return r.borrow(ctx, j, twin)
	case inherited && !live.IsHook():
		err = r.Client.Delete(ctx, j.id, live.UID(), r.Timeout)
	case j.joins(live):
		j.live = live
	case live.Owner() != r.Owner && !r.isOurHook(live):
		return fmt.Errorf("%s exists and is not part of release %s, so it is left alone; delete or rename it", j.id, r.Owner)
	case !j.runs() && !j.deletes(release.HookBeforeHookCreation):
		err = r.apply(ctx, j)
	default:
		if err = r.Outlast(ctx, live); err == nil {
			err = r.Client.Delete(ctx, j.id, live.UID(), r.Timeout)
		}
	}
	if err == nil && j.live == nil {
		err = r.create(ctx, j, left)
	}
	if err == nil && twin != nil && !j.HoldsData() {
		// The ordinary object is yet to be created, and this one would be in its way.
		j.restore = func(ctx context.Context) error { return r.Client.Delete(ctx, j.id, j.live.UID(), r.Timeout) }
	}
	return err
}

// joins reports whether live is this very hook, from a run that was interrupted or that gave up on it.
func (j *job) joins(live object.Fields) bool {
	mark := live.Annotation(object.HookRun)
	if !strings.HasPrefix(mark, j.mark) || live.Terminating() {
		return false
	}
	if !j.runs() {
		return mark == j.tryMark
	}
	state := readiness.Judge(live, readiness.Criteria{Completion: true}).State
	return state == readiness.Waiting || state == readiness.Ready && mark == j.tryMark
}

// isOurHook also accepts a hook object without an owner, since Helm marks none.
func (r *Runner) isOurHook(live object.Fields) bool {
	return live.IsHook() && (live.Owner() == r.Owner || live.Owner() == object.Owner{})
}

func (r *Runner) body(j *job) object.Fields {
	body := j.Clone().Body
	body.Set(j.id.Name, "metadata", "name")
	delete(body.Map("metadata"), "generateName")
	body.Annotate(object.HookRun, j.tryMark)
	body.SetOwner(r.Owner)
	// The Job must outlast the reading of its result and its log; restoreTTL hands it to the cluster afterwards.
	if j.Is(object.Job) {
		delete(body.Map("spec"), ttl)
	}
	return body
}

func (r *Runner) restoreTTL(ctx context.Context, j *job) error {
	seconds, ok := j.Body.Int("spec", ttl)
	if !ok || !j.Is(object.Job) {
		return nil
	}
	_, err := r.Client.Merge(ctx, j.id, object.Fields{"spec": object.Fields{ttl: seconds}})
	return err
}

func (r *Runner) apply(ctx context.Context, j *job) (err error) {
	j.live, err = r.Client.Writer(cluster.HookManager).Apply(ctx, r.body(j))
	return err
}

func (r *Runner) create(ctx context.Context, j *job, left []Leftover) error {
	for _, earlier := range left {
		sibling := earlier.Family != "" && earlier.Family == j.family() && earlier.Kind == j.Kind && earlier.Namespace == j.Namespace
		if !sibling || strings.HasPrefix(j.mark, earlier.Round+"/") || !j.deletes(release.HookBeforeHookCreation) {
			continue
		}
		live, err := r.Client.Get(ctx, earlier.ID, "")
		if err = cmp.Or(err, r.Outlast(ctx, live)); err != nil {
			return err
		}
		if err := r.remove(ctx, earlier.ID, prune.HookPolicy); err != nil {
			return err
		}
		j.ousted = append(j.ousted, earlier.ID)
	}
	var err error
	if j.live, err = r.Client.Writer(cluster.HookManager).Create(ctx, r.body(j)); !apierrors.IsAlreadyExists(err) {
		return err
	}
	// A create whose answer was lost is sent again, and then finds its own object.
	if live, _ := r.Client.Get(ctx, j.id, j.Body.GVK().Version); live.Annotation(object.HookRun) == j.tryMark {
		j.live, err = live, nil
	}
	return err
}

// remove deletes a hook object, unless a check says to keep it.
func (r *Runner) remove(ctx context.Context, id object.ID, cause prune.Cause) error {
	live, err := r.Client.GetMetadata(ctx, id)
	if err != nil || live == nil {
		return err
	}
	guard := prune.Guard{Owners: []object.Owner{r.Owner}}
	if guard.Keeps(prune.Candidate{Cause: cause, Object: &object.Object{ID: id, Body: live}, Live: live}) != nil {
		return nil
	}
	return r.Client.Delete(ctx, id, live.UID(), r.Timeout)
}

// lendable lists the fields of an ordinary object that hold a hook's content while the event runs.
var lendable = []string{"data", "binaryData", "stringData", "rules"}

// borrow serves a hook with the ordinary object of the same name, which must keep its UID and its content.
func (r *Runner) borrow(ctx context.Context, j *job, twin *object.Object) error {
	original := object.Fields(runtime.DeepCopyJSON(j.live))
	// After an interruption the live content is the hook's, and the chart's is the best there is to go back to.
	if original.Annotation(object.Lent) != "" {
		original = twin.Body
	}
	managers := j.live.Get("metadata", "managedFields")
	j.borrowed, j.restore = true, func(context.Context) error { return nil }
	differs := slices.ContainsFunc(lendable, func(field string) bool { return !reflect.DeepEqual(j.Body[field], j.live[field]) })
	if !differs && j.live.Annotation(object.Lent) == "" || j.live["immutable"] == true {
		return nil
	}
	j.restore = func(ctx context.Context) error {
		if err := r.setContent(ctx, j, original, false); err != nil {
			return err
		}
		_, err := r.Client.Merge(ctx, j.id, object.Fields{"metadata": object.Fields{"managedFields": managers}})
		return err
	}
	return r.setContent(ctx, j, j.Body, true)
}

func (r *Runner) setContent(ctx context.Context, j *job, from object.Fields, lent bool) error {
	resource, err := r.Client.Resource(j.Body.GVK(), j.Namespace)
	if err != nil {
		return err
	}
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := resource.Get(ctx, j.id.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		body := object.Fields(live.Object)
		for _, field := range lendable {
			if delete(body, field); from[field] != nil {
				body[field] = from[field]
			}
		}
		if delete(body.Map("metadata", "annotations"), object.Lent); lent {
			body.Annotate(object.Lent, "true")
		}
		// Should the managers not be restored, the Kubernetes provider takes this one's fields for its own.
		_, err = resource.Update(ctx, live, metav1.UpdateOptions{FieldManager: cluster.Creating})
		return err
	})
	if err != nil {
		return fmt.Errorf("share %s between the chart and its hook: %w", j.id, err)
	}
	return nil
}
