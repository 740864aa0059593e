package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file changes an earlier revision's objects as the render with today's values differs from the one with its own. A field is
// replaced whole, by what the templates give, or not at all.

// carrier is that work in progress.
type carrier struct {
	objects []*object.Object
	byID    map[object.ID]*object.Object
	// rendered has the objects that the templates give with the revision's values, and today those with today's.
	rendered, today map[object.ID]*object.Object
	memory          generated.Memory
	// left are the fields that are not known to have today's values.
	left []render.Difference
}

// carryOver changes objects in place. stale has the keys that have other texts today.
func carryOver(ctx context.Context, then, now rendering, objects []*object.Object, stale map[generated.Key]string, why purpose) (*carrier, error) {
	before, err := renderBefore(ctx, then, now)
	if err != nil {
		return nil, err
	}
	varied, values := renderVaried(ctx, then, now, why)
	after := now.final()
	c := &carrier{objects: objects, byID: object.Index(objects), memory: now.outcome.Memory}
	c.rendered, c.today = object.Index(before.Written()), object.Index(after.Written())
	changed := before.Differences(after)
	// A map comes after its keys, and must be replaced before those.
	for _, d := range slices.Backward(changed) {
		c.carry(d, false)
	}
	// Nothing tells what is in an object that the templates do not give again. A Secret's keys are seen to one by one.
	hasChanged := changed != nil || slices.ContainsFunc(slices.Collect(maps.Keys(stale)), func(key generated.Key) bool {
		isGenerated, _ := c.memory.Has(key)
		return isGenerated && c.rendered[key.Secret] == nil
	})
	for _, o := range objects {
		isRendered := slices.ContainsFunc(before.Written(), func(rendered *object.Object) bool { return c.mayBe(o, rendered) })
		if hasChanged && !isRendered && o.Name != "" && !o.Is(object.Secret) {
			c.left = append(c.left, render.Difference{Object: o})
		}
	}
	for _, d := range after.Differences(varied) {
		if d.Reshaped && c.lacks(d.Object, values) {
			c.left = append(c.left, d)
		}
		d.Ours, d.Theirs = d.Theirs, d.Ours
		c.carry(d, true)
	}
	return c, nil
}

// settled gives a test for the keys that have been seen to. The templates may leave out a Secret that exists. had are the revision's texts.
func (c *carrier) settled(now rendering, had generated.Texts) func(generated.Key, string) bool {
	rendered, texts := generated.TextsOf(now.result.Written()), generated.TextsOf(c.objects)
	return func(key generated.Key, _ string) bool {
		isLeft := slices.ContainsFunc(c.left, func(d render.Difference) bool {
			return d.IsSecretData() && key == generated.Key{Secret: d.Object.ID, Name: d.Path[1]}
		})
		return !isLeft && (rendered[key.Secret][key.Name] != "" || texts[key.Secret][key.Name] != had[key.Secret][key.Name])
	}
}

// renderBefore repeats the first render with the second's values for the draws that it has not recovered. The two then differ
// only in what is known to have changed.
func renderBefore(ctx context.Context, then, now rendering) (_ *render.Result, err error) {
	result, request := then.result, then.request
	if unknown := result.Output.Trace.Where(isNew); len(unknown) > 0 {
		request.Replay.Values = maps.Clone(request.Replay.Values)
		for _, call := range unknown {
			if today, isDrawn := now.request.Replay.Values[call.ID]; isDrawn {
				request.Replay.Values[call.ID] = today
			}
		}
		result, err = then.by.render(ctx, request)
	}
	// The templates may also have missed a key since something has rewritten it.
	return result.With(slices.DeleteFunc(slices.Clone(then.asFound), func(field render.AsFound) bool {
		key := generated.Key{Secret: field.Object, Name: field.Path[1]}
		_, isBare := now.outcome.Memory.Has(key)
		return !isBare && !now.outcome.Memory.Knows(key, now.by.comingBack[key.Secret][key.Name])
	})), err
}

// renderVaried repeats the second render with other values for all that may have changed unnoticed: the kept draws that the first
// has not recovered, and what the templates look up in Secrets that the revision does not have. It also gives today's values of those.
func renderVaried(ctx context.Context, then, now rendering, why purpose) (_ *render.Result, values []string) {
	t, request, unknown := now.by, now.request, draw.Trace{Calls: then.result.Output.Trace.Where(isNew)}.Values()
	calls := now.result.Output.Trace.Where(func(call draw.Call) bool {
		_, isUnknown := unknown[call.ID]
		return isUnknown && now.outcome.Keeps(call) && (call.Replayed || now.outcome.Rotated != nil)
	})
	isForeign := func(id object.ID) bool { return why == forGoingBack && t.comingBack[id] == nil }
	for _, call := range calls {
		values = append(values, string(call.Text))
	}
	for id, data := range t.lookups.secrets {
		if isForeign(id) {
			values = slices.AppendSeq(values, maps.Values(data))
		}
	}
	if values == nil {
		return now.final(), nil
	}
	t.view = func(id object.ID, data map[string]string) map[string]string {
		data = maps.Clone(now.by.view(id, data))
		for key, value := range data {
			if isForeign(id) {
				data[key] = fmt.Sprint(secrecy.SameShape(value, id.Path()+"/"+key))
			}
		}
		return data
	}
	request.Replay, request.OmitsFailures = request.Replay.Varying(calls), true
	// After a failure, nothing has a twin.
	result, _ := t.render(ctx, request)
	return result.With(now.asFound), values
}

// lacks reports whether a rendered object has one of the values, and the revision's has not.
func (c *carrier) lacks(rendered *object.Object, values []string) bool {
	counterparts := c.counterparts(rendered)
	return len(counterparts) > 0 && slices.ContainsFunc(values, func(value string) bool {
		var one secrecy.Set
		one.AddStrings(value)
		has := func(o *object.Object) bool { return one.RevealedIn(map[string]any(o.Body)) }
		return has(rendered) && !slices.ContainsFunc(counterparts, has)
	})
}

// carry gives a field d.Theirs in place of d.Ours. With isUnknown, what the revision had is not known, and d.Ours is only an example.
func (c *carrier) carry(d render.Difference, isUnknown bool) {
	old, today := textIn(d, d.Ours), textIn(d, d.Theirs)
	if d.Reshaped && isUnknown || d.Ours == nil || d.Theirs == nil || d.IsSecretData() && today == "" {
		return
	}
	var missed []*object.Object
	isDone := false
	for _, o := range c.counterparts(d.Object) {
		hasMoved := c.replaceEverywhere(o, d)
		switch found, isThere := fieldOf(o, d); {
		case isThere && (found == old || found == today):
			set(o, d, today)
			isDone = true
		case hasMoved:
			isDone = true
		case isThere:
			missed = append(missed, o)
		}
	}
	if isDone || missed == nil {
		return
	}
	// No render gives a checksum that Helm has made of other draws, or a password that is no longer remembered.
	found, _ := fieldOf(missed[0], d)
	isChecksum := slices.Contains(d.Path, "annotations") && len(found) == len(today) && generated.DiffersOnlyAs(found, today, old)
	isBare := false
	if isUnknown && d.IsSecretData() {
		_, isBare = c.memory.Has(generated.Key{Secret: d.Object.ID, Name: d.Path[1]})
	}
	d.Object = missed[0]
	if len(missed) == 1 && (isChecksum || isBare && c.rendered[d.Object.ID] != nil) {
		set(d.Object, d, today)
	} else {
		c.left = append(c.left, d)
	}
}

// counterparts gives the objects with a rendered one's name, or else those that a transform may have renamed it to.
func (c *carrier) counterparts(rendered *object.Object) []*object.Object {
	return slices.DeleteFunc(slices.Clone(c.objects), func(o *object.Object) bool { return !c.mayBe(o, rendered) })
}

func (c *carrier) mayBe(o, rendered *object.Object) bool {
	return o.ID == rendered.ID || o.Kind == rendered.Kind && c.rendered[o.ID] == nil && c.byID[rendered.ID] == nil
}

// replaceEverywhere is for a field that a transform has moved or copied, as by adding to a list. It reports whether the object has
// d.Theirs afterwards. Only a long text is nowhere by chance, and only if the templates no longer give it anywhere in the object.
func (c *carrier) replaceEverywhere(o *object.Object, d render.Difference) (has bool) {
	text, _ := d.Ours.(string)
	if len(text) < draw.Findable || d.IsSecretData() || hasLeaf(cmp.Or(c.today[d.Object.ID], &object.Object{}).Body, text) {
		return false
	}
	o.Body, _ = object.MapLeaves(map[string]any(o.Body), func(leaf any) any {
		if leaf != d.Ours && leaf != d.Theirs {
			return leaf
		}
		has = true
		return d.Theirs
	}).(map[string]any)
	return has
}

func set(o *object.Object, d render.Difference, text string) {
	field := render.AsFound{Path: d.Path, Value: d.Theirs}
	if d.IsSecretData() {
		field = render.SecretKey(o, d.Path[1], text)
	}
	field.Path.Replace(o.Body, field.Value)
}

// textIn spells one side of a difference, and fieldOf what an object has there. Both decode a Secret's data.
func textIn(d render.Difference, value any) string {
	if d.IsSecretData() {
		return object.Fields{d.Path[0]: map[string]any{d.Path[1]: value}}.SecretData()[d.Path[1]]
	}
	return fmt.Sprint(value)
}

func fieldOf(o *object.Object, d render.Difference) (text string, isThere bool) {
	if d.IsSecretData() {
		text, isThere = o.Body.SecretData()[d.Path[1]]
		return text, isThere
	}
	return fmt.Sprint(d.Path.In(o.Body)), d.Path.In(o.Body) != nil
}

// refusal names a field that is not known to have today's values, or is nil.
func (c *carrier) refusal() error {
	if c.left == nil {
		return nil
	}
	where := strings.TrimPrefix(fmt.Sprintf("%s of %s", c.left[0].Path, c.left[0].Object.ID), " of ")
	return unknownValue(where+" may depend on a generated or looked-up value, and is not known to have today's", nil)
}
