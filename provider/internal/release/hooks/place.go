package hooks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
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
	return r.placeOver(ctx, j, live, left)
}

// placeOver deals with what has the hook's name already. live is nil if nothing has.
func (r *Runner) placeOver(ctx context.Context, j *job, live object.Fields, left []Leftover) (err error) {
	twin := r.Ordinary[j.id]
	// A child that has become this hook is the hook's now. A retained object is no hook's to delete.
	inherited := live != nil && slices.Contains(r.Inherited, j.id) && !j.HoldsData()
	if twin == nil && !inherited && !j.runs() && !live.IsHook() && live.Owner() == r.Owner {
		twin = object.New(live, "")
	}
	switch {
	case live == nil:
	case j.Is(object.CRD):
		return r.update(ctx, j)
	case twin != nil && !live.IsHook():
		j.live = live
		return r.borrow(ctx, j, twin)
	case inherited && !live.IsHook():
		err = r.makeRoom(ctx, j.id, live)
	case j.joins(live):
		j.live = live
	case live.Owner() != r.Owner && !r.isOurHook(live):
		return fmt.Errorf("%s exists and is not part of release %s, so it is left alone; delete or rename it", j.id, r.Owner)
	case !j.runs() && !j.deletes(render.BeforeCreation):
		err = r.update(ctx, j)
	default:
		err = r.Outlast(ctx, live)
		if err == nil {
			err = r.makeRoom(ctx, j.id, live)
		}
	}
	if err == nil && j.live == nil {
		err = r.create(ctx, j, left)
	}
	if err == nil && twin != nil && !j.HoldsData() {
		// The ordinary object is yet to be created, and this one would be in its way.
		j.restore = func(ctx context.Context) error { return r.makeRoom(ctx, j.id, j.live) }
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
	body := j.Body.Clone()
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
	_, err := r.applier().Patch(ctx, apply.Patch{ID: j.id, Make: apply.Constant(object.Fields{"spec": object.Fields{ttl: seconds}})})
	return err
}

func (r *Runner) applier() apply.Applier { return apply.New(r.Client) }

func (r *Runner) update(ctx context.Context, j *job) (err error) {
	j.live, err = r.applier().Write(ctx, apply.Change{Body: r.body(j), Manager: object.HookManager, Exists: true})
	return err
}

func (r *Runner) create(ctx context.Context, j *job, left []Leftover) error {
	for _, earlier := range left {
		sibling := earlier.Family != "" && earlier.Family == j.family() && earlier.Kind == j.Kind && earlier.Namespace == j.Namespace
		if !sibling || strings.HasPrefix(j.mark, earlier.Round+"/") || !j.deletes(render.BeforeCreation) {
			continue
		}
		live, err := r.Client.Get(ctx, earlier.ID, "")
		if err = cmp.Or(err, r.Outlast(ctx, live)); err != nil {
			return err
		}
		if err := r.remove(ctx, earlier.ID, apply.HookPolicy); err != nil {
			return err
		}
		j.ousted = append(j.ousted, earlier.ID)
	}
	var err error
	j.live, err = r.applier().Create(ctx, r.body(j), object.HookManager)
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	// A create whose answer was lost is sent again, and then finds its own object.
	if live, _ := r.Client.Get(ctx, j.id, j.Body.GVK().Version); live.Annotation(object.HookRun) == j.tryMark {
		j.live, err = live, nil
	}
	return err
}

// makeRoom deletes the object that has a hook's name. Like a delete policy, that is the chart's own wish.
func (r *Runner) makeRoom(ctx context.Context, id object.ID, live object.Fields) error {
	_, err := r.applier().Delete(ctx, apply.Deletion{
		ID: id, Cause: apply.Replaced, Ownership: object.Ownership{UID: live.UID()}, AllowsDataLoss: true, Timeout: r.Timeout,
	})
	return err
}

// remove deletes a hook object, unless a filter spares it.
func (r *Runner) remove(ctx context.Context, id object.ID, cause apply.Cause) error {
	_, err := r.applier().Delete(ctx, apply.Deletion{
		ID: id, Cause: cause, Ownership: object.Ownership{Releases: []object.Owner{r.Owner}},
		AllowsDataLoss: cause == apply.HookPolicy, Timeout: r.Timeout,
	})
	return err
}

// lendable lists the fields of an ordinary object that hold a hook's content while the event runs.
var lendable = []string{"data", "binaryData", "stringData", "rules"}

// borrow serves a hook with the ordinary object of the same name, which must keep its UID and its content.
func (r *Runner) borrow(ctx context.Context, j *job, twin *object.Object) error {
	original := j.live.Clone()
	// After an interruption the live content is the hook's, and the chart's is the best there is to go back to.
	if original.Annotation(object.Lent) != "" {
		original = twin.Body
	}
	managers := j.live.List("metadata", "managedFields")
	j.borrowed, j.restore = true, func(context.Context) error { return nil }
	differs := slices.ContainsFunc(lendable, func(field string) bool { return !reflect.DeepEqual(j.Body[field], j.live[field]) })
	if !differs && j.live.Annotation(object.Lent) == "" || j.live["immutable"] == true {
		return nil
	}
	j.restore = func(ctx context.Context) error {
		if err := r.setContent(ctx, j, original, false); err != nil {
			return err
		}
		_, err := r.applier().Patch(ctx, apply.Patch{ID: j.id, Make: apply.Constant(apply.SetManagers(managers))})
		return err
	}
	return r.setContent(ctx, j, j.Body, true)
}

func (r *Runner) setContent(ctx context.Context, j *job, from object.Fields, lent bool) error {
	content := func(body object.Fields) object.Fields {
		picked := maps.Clone(body)
		maps.DeleteFunc(picked, func(field string, value any) bool { return value == nil || !slices.Contains(lendable, field) })
		return picked
	}
	// Should the managers not be restored, the Kubernetes provider takes this one's fields for its own.
	_, err := r.applier().Patch(ctx, apply.Patch{ID: j.id, Manager: object.CreateManager, Make: func(live object.Fields) (object.Fields, error) {
		before, after := content(live), content(from)
		before.Annotate(object.Lent, "true")
		after.Set(map[string]any{}, "metadata", "annotations")
		if lent {
			after.Annotate(object.Lent, "true")
		}
		return apply.Difference(before, after)
	}})
	if err != nil {
		return fmt.Errorf("share %s between the chart and its hook: %w", j.id, err)
	}
	return nil
}
