package deploy

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/observe"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/rollback"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/uninstall"
)

// This file does for a compact chart's members what the engine and the Kubernetes provider do for a child.

// writeDirectly is registerObject for a member.
func (u *update) writeDirectly(ctx context.Context, node *plan.Node) (err error) {
	child, p := u.Checked.Child(node), u.at(node)
	live := child.Live
	switch {
	case !child.Writes:
	case !u.attempt.isOpen():
		p.behind = true
	default:
		body := asStored(node).Body
		if u.digests {
			p.digest = rollback.Digest(body)
		}
		if live, err = u.write(ctx, node, body); err != nil {
			return err
		}
	}
	p.id, p.written = node.Path(), object.Fields{"apiVersion": node.Body["apiVersion"], "kind": node.Kind}
	p.written["metadata"] = map[string]any{"name": node.Name, "namespace": node.Namespace, "uid": live.UID()}
	if child.Writes {
		for _, field := range []string{"generation", "resourceVersion"} {
			p.written.Set(live.Get("metadata", field), "metadata", field)
		}
		if node.Is(object.Service) {
			p.written["spec"] = live["spec"]
		}
	}
	for _, key := range []string{object.ContentHash, object.SpecHash} {
		p.written.Annotate(key, live.Annotation(key))
	}
	p.skipAwait = node.SkipAwait
	u.enlistObject(node)
	return nil
}

// write applies a body, in place of the live object if that cannot take it.
func (u *update) write(ctx context.Context, node *plan.Node, body object.Fields) (object.Fields, error) {
	child, writer := u.Checked.Child(node), u.writer(node)
	stays := child.Live != nil && child.Discard == ""
	replaceable := stays && !u.Chart.Protect && !u.Chart.Retain && child.Old != nil && !child.Old.Retained
	if !replaceable || !child.Wiped && child.Replacement != engine.OnAnyChange {
		if stays && len(child.Ignored) > 0 {
			live, err := u.Observed.Client.Get(ctx, node.ID, body.GVK().Version)
			if err != nil {
				return nil, err
			} else if live != nil {
				drift.Yield(body, live, child.Ignored, body.Annotation(object.FieldManager))
			}
		}
		written, err := writer.Overwrite(ctx, body, child.Live)
		// Nearly all of a Pod is fixed.
		if !replaceable || !node.Is(object.Pod) || !apierrors.IsInvalid(err) {
			return written, unwrapped(err)
		}
	}
	if err := u.discard(ctx, node, check.Displaced{ID: node.ID, UID: child.Live.UID()}, metav1.DeletePropagationForeground); err != nil {
		return nil, err
	}
	written, err := writer.Apply(ctx, asStored(node).Body)
	return written, unwrapped(err)
}

// unwrapped marks an error of the writer's, which names its object already.
func unwrapped(err error) error {
	if err == nil {
		return nil
	}
	return refusal{err}
}

// pruneMembers deletes those that have left the chart.
func (u *update) pruneMembers(ctx context.Context) error {
	leaving := slices.DeleteFunc(u.oldMembers(), func(e *engine.Entry) bool {
		if e.Type() == part.CRDType {
			return u.Loaded.Index[memberID(e)] != nil || e.Holder == ""
		}
		return !slices.Contains(u.Checked.Pruned, e.ID)
	})
	if u.Chart.Retain || u.Live.Move == observe.Relocated {
		return nil
	}
	return uninstall.Remover{Client: u.Observed.Client, Timeout: u.In.Timeout(), Log: u.Log, Wanted: u.Wants}.Remove(ctx, leaving)
}

// recordMembers registers the Objects resource, if the chart has one. ended says that the rollout and the pruning have.
func (u *update) recordMembers(ctx context.Context, ended bool) (err error) {
	switch holds := u.Observed.Record == nil || u.Observed.Record.ObjectsToken != ""; {
	case u.In.Compact:
		u.recorded, err = u.registerMembers(ctx, u.gather(ended))
	case u.Observed.Stack.Holder != nil && holds && !ended:
		// Some objects have no child yet, and would go with it.
		err = u.holdMembers(ctx)
	case u.isGuarded():
		_, err = u.registerMembers(ctx, nil)
	}
	return err
}

// WriteObjects gives the record a new token. An attempt that opens renews an old one.
func (u *update) WriteObjects(ctx context.Context, step part.Step) error {
	if step.Old != nil {
		return nil
	}
	return u.attempt.edit(ctx, func(rec *record.Record) { rec.ObjectsToken = step.Token })
}

// Members share the chart's row. Past this many status lines, it gets one a second.
const statusBurst = 50

// reporter gives the function that shows how a node's wait stands, and the log for its failure.
func (u *update) reporter(node *plan.Node) (show func(string), log engine.Log) {
	if !u.Checked.Child(node).Direct {
		log = u.Log.At(u.at(node).urn)
		return log.Status, log
	}
	return func(state string) {
		if state != "ready" && u.statuses.Allow() {
			u.Log.Status(fmt.Sprintf("%s: %s", node.ID, state))
		}
	}, u.Log
}
