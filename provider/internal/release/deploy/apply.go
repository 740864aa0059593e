package deploy

import (
	"context"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
)

// This file puts one object in the cluster, in an update.

func (u *update) Apply(ctx context.Context, node *plan.Node) error {
	return u.applyBy(ctx, node, u.applyCRD, u.applyObject)
}

func (u *update) applyCRD(ctx context.Context, node *plan.Node) error {
	hash, token, err := u.registerCRD(ctx, node)
	if err != nil {
		return err
	}
	// The engine had no step for it, yet the cluster lacks it: somebody deleted or edited it, or a write was skipped or cut short.
	p, child := u.at(node), u.Checked.Child(node)
	p.behind = p.behind || child.Direct && child.Writes && !u.attempt.isOpen()
	lacks := child.Rewrite || child.Direct && child.Writes || !u.shipper().HasWritten(child.Live, hash)
	if _, dealtWith := u.crdsWritten.Load(node.Name); !dealtWith && u.attempt.isOpen() && !p.behind && lacks {
		if err = u.WriteCRD(ctx, u.crdStep(node, token)); err != nil {
			p.member = nil
		}
	}
	written, _ := u.crdsWritten.Load(node.Name)
	p.changed = written == true
	return err
}

func (u *update) WriteCRD(ctx context.Context, step part.Step) error {
	node, live, err := u.inspectCRD(ctx, step)
	if node != nil && err == nil {
		err = u.shipper().Write(ctx, node.Object, live, stamp.Hash(node.Body, ""), step.Token)
	}
	u.crdsWritten.Store(step.CRD, node != nil && err == nil)
	return err
}

func (u *update) applyObject(ctx context.Context, node *plan.Node) error {
	if err := u.awaitKind(ctx, node); err != nil {
		return err
	}
	found, err := u.makeWay(ctx, node)
	if err != nil {
		return err
	}
	watch, err := u.watch(node)
	if err != nil {
		return err
	}
	var before object.Fields
	if watch != nil {
		before = watch.Get(node.Name)
	}
	write := u.writeDirectly
	if !u.Checked.Child(node).Direct {
		write = func(ctx context.Context, node *plan.Node) error { return u.writeAsChild(ctx, node, found) }
	}
	if err := write(ctx, node); err != nil {
		return err
	}
	p := u.at(node)
	if watch == nil || p.written.ID() != node.ID {
		p.changed = u.attempt.isOpen() && !p.behind
		return nil
	}
	// An unchanged child comes back with the outputs of its last step, which are older than the watch.
	sameSpec := before.UID() == p.written.UID() && p.written.Generation() > 0 && before.Generation() == p.written.Generation()
	written := watch.WrittenSinceStart(p.written)
	if p.changed = written && !sameSpec; !written && before != nil && before.UID() != p.written.UID() {
		// Somebody has made the object anew since.
		for _, field := range []string{"uid", "generation", "resourceVersion"} {
			p.written.Set(before.Get("metadata", field), "metadata", field)
		}
	}
	return nil
}

func (u *update) writeAsChild(ctx context.Context, node *plan.Node, found bool) error {
	given, err := u.registerObject(ctx, node, u.objectChild(node, found), node.Object)
	if err == nil && u.Checked.Child(node).Rewrite && ignoresAnnotations(node) && u.attempt.isOpen() {
		// The engine was told to overlook the annotation that asks for this write.
		u.at(node).written, err = u.writer(node).Overwrite(ctx, given.Object(), u.Checked.Child(node).Live)
	}
	return err
}

func (u *update) writer(node *plan.Node) cluster.Writer {
	return u.Observed.Client.Writer(node.Body.Annotation(object.FieldManager))
}

// awaitKind waits until the cluster serves a kind whose CRD is new.
func (u *update) awaitKind(ctx context.Context, node *plan.Node) error {
	gvk := node.Body.GVK()
	leftOut := func(edge plan.Edge) bool { return u.at(edge.On).behind }
	if u.Observed.Client.Serves(gvk) || !u.attempt.isOpen() || slices.ContainsFunc(node.Needs, leftOut) {
		return nil
	}
	return u.waiter.Served(ctx, gvk, u.timeout(node))
}

// watch starts the watch by which a wait will follow the object, if there may be one.
func (u *update) watch(node *plan.Node) (*cluster.Watch, error) {
	if !node.Awaited || node.Is(object.CRD) || !u.Observed.Client.Serves(node.Body.GVK()) {
		return nil, nil
	}
	return u.Observed.Watches.Of(node.Body.GVK(), node.Namespace)
}
