package hooks

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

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
