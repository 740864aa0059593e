package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/load"
)

// This file gives each planned object the form in which it is sent.

// declaring is how many objects are prepared at once. Each may wait for the program's transforms.
const declaring = 8

// declare stamps the plan's objects in place, and puts them through the transforms.
func (r Facts) declare(ctx context.Context, planned *plan.Plan) ([]*operation.Wanted, error) {
	nodes, crds, depths := planned.Objects(), r.definitions(), depths(planned)
	wanted := make([]*operation.Wanted, len(nodes))
	var tasks safely.Group
	tasks.SetLimit(declaring)
	for i, node := range nodes {
		w := &operation.Wanted{Node: node, Ignored: node.IgnoreChanges, Retain: node.Retain || r.Chart.Retain, Depth: depths[node.Position]}
		w.HasPassword, wanted[i] = r.Loaded.WithPasswords[node.ID], w
		tasks.Go(func() error {
			if node.Is(object.CRD) && r.Backend.SharesCRD(node.ID, r.Live.Get(node.ID)) {
				share(w)
				w.Generated = r.generatedIn(w)
				return nil
			}
			if earlier := r.Loaded.Index[node.ID]; r.Loaded.Stored.IsFinal && isStamped(earlier) && !r.lacksConfigHash(earlier) {
				restore(node, earlier)
			} else {
				r.stamp(node, crds[node.GroupKind()])
			}
			transformed, err := r.Backend.Transform(ctx, node)
			transform(w, transformed)
			w.Generated = r.generatedIn(w)
			return err
		})
	}
	return wanted, tasks.Wait()
}

// generatedIn gives what a preview cannot know of an object, or nil. A hash of what is generated counts too.
func (r Facts) generatedIn(w *operation.Wanted) object.Generated {
	generated := r.Loaded.Generated
	usesGenerated := w.Declared.Annotation(object.ConfigHash) != "" && slices.ContainsFunc(w.Node.Configuration(), func(id object.ID) bool {
		return r.Loaded.Index[id] != nil && generated.In(r.Loaded.Index[id].Body)
	})
	if !usesGenerated && !generated.In(w.Declared) {
		return nil
	}
	return generated.With(append(stamp.Hashes(w.Declared), w.Hash)...)
}

// depths gives each node a number that is higher than those of all that it needs.
func depths(planned *plan.Plan) []int {
	depths := make([]int, len(planned.Nodes))
	for _, node := range planned.Nodes {
		for _, edge := range node.Needs {
			depths[node.Position] = max(depths[node.Position], depths[edge.On.Position]+1)
		}
	}
	return depths
}

// share wants a CRD as one that other releases may ship too. It gets no mark of ownership, and no transform.
func share(w *operation.Wanted) {
	node := w.Node
	stamp.DropForeignFields(node.Object)
	w.Shared, w.Declared = true, node.Body
	w.Version = inventory.Version{Body: node.Body, Source: node.Source, Hash: object.Hash(node.Body, "")}
}

// stamp is all that lies between what was rendered, with the rules' annotations, and what the transforms are given.
// definition is the CRD of a custom resource, or nil.
func (r Facts) stamp(node *plan.Node, definition object.Fields) {
	sent, live := r.Live.Inventory.Entries[node.ID].Body(), r.Live.Get(node.ID)
	r.stampConfiguration(node)
	stamp.Stamper{Owner: r.Loaded.Release, Salt: r.Observed.Salt, Secrets: r.Secrets, AwaitAll: awaitAll()}.Stamp(node)
	// These come after the content hash, which stays as earlier versions gave it.
	normalize.DropNulls(node.Body, definition, func() object.Fields {
		if sent == nil {
			return live
		}
		return sent
	})
	normalize.DropEmpty(node.Object)
}

// stampConfiguration carries out restartOnConfigChange.
func (r Facts) stampConfiguration(node *plan.Node) {
	if !node.IsWorkload() || !r.In.Rollout.RestartOnConfigChange {
		return
	}
	before := r.Live.Get(node.ID)
	if !r.Cluster.Online() {
		before = r.Live.Inventory.Entries[node.ID].Body()
	}
	stamp.Configuration{Salt: r.Observed.Salt, Objects: r.Loaded.Index, Previous: r.Loaded.Previous}.Stamp(node.Object, before)
}

// lacksConfigHash reports whether a workload of an earlier revision ran without restartOnConfigChange, and must be stamped anew for it.
func (r Facts) lacksConfigHash(earlier *object.Object) bool {
	return earlier.IsWorkload() && r.In.Rollout.RestartOnConfigChange && earlier.Body.Annotation(object.ConfigHash) == "" &&
		slices.ContainsFunc(earlier.Configuration(), func(id object.ID) bool { return r.Loaded.Index[id] != nil })
}

// restore is stamp for an object that comes back as it was. Of today's rules, it takes only what must stay true of it.
func restore(node *plan.Node, earlier *object.Object) {
	rotation := node.Body.Annotation(object.Rotation)
	node.Body = earlier.Body.Draft()
	if rotation != "" {
		node.Body.Annotate(object.Rotation, rotation)
	}
	if node.Retain {
		node.Body.Annotate(object.Retained, "true")
	}
}

func transform(w *operation.Wanted, t Transformed) {
	node, body := w.Node, t.Body
	if body == nil {
		body = node.Body.Draft()
	} else {
		w.Ignored, w.Retain, w.Transformed, w.Protect = t.IgnoreChanges, w.Retain || t.Retain, t.Changed, t.Protect
	}
	normalize.DropUnknown(body)
	body = drift.Stored(body)
	w.Declared = node.Body
	w.Version = inventory.Version{Body: body, Source: node.Source, Hash: body.Annotation(object.ContentHash), Digest: inventory.Untransformed}
	switch {
	case t.Unknown:
		w.Digest = inventory.Uncertain
	case t.Body != nil:
		w.Digest = stamp.Digest(node, body, w.Ignored)
	}
}

// identity is that of the object which is written. A transform may rename it.
func identity(w *operation.Wanted) object.ID {
	id, final := w.Node.ID, w.Body.ID()
	id.Name = cmp.Or(final.Name, id.Name)
	if id.Namespace != "" {
		id.Namespace = cmp.Or(final.Namespace, id.Namespace)
	}
	return id
}

// declareSnapshot is Plan and declare for a rollback, whose objects have been through all that before.
func (r Facts) declareSnapshot(snapshot *record.Snapshot) (*plan.Plan, []*operation.Wanted, error) {
	all := slices.Concat(snapshot.Objects, snapshot.CRDs)
	old, shared, copies := object.Index(all), object.Index(snapshot.CRDs), drafts(all)
	options := r.planOptions()
	options.Installed, options.Partial = r.Live.CRDs, true
	planned, err := plan.Build(copies, options)
	if err != nil {
		return nil, nil, err
	}
	var wanted []*operation.Wanted
	depths := depths(planned)
	for _, node := range planned.Objects() {
		w := &operation.Wanted{Node: node, Ignored: node.IgnoreChanges, Depth: depths[node.Position]}
		wanted = append(wanted, w)
		if shared[node.ID] != nil {
			share(w)
			continue
		}
		w.Version = inventory.Found(old[node.ID].Draft())
		// Helm's manifest is as its templates gave it.
		normalize.Objects([]*object.Object{{ID: node.ID, Body: w.Body}}, func(*object.Object) object.Fields { return r.Live.CRDs[node.GroupKind()] })
		normalize.DropNulls(w.Body, r.Live.CRDs[node.GroupKind()], func() object.Fields { return r.Live.Get(node.ID) })
		normalize.DropUnknown(w.Body)
		w.Declared = w.Body
	}
	return planned, wanted, nil
}

// TransformHooks gives the release with its hooks as the program's transforms leave them.
func TransformHooks(ctx context.Context, r Facts) (*load.Loaded, error) {
	if !r.Loaded.Stored.TransformsReachAll || r.In.Hooks.Disabled || r.In.RollbackTo > 0 {
		return r.Loaded, nil
	}
	final := hooks.Copy(r.Loaded.Hooks)
	for _, hook := range final {
		t, err := r.Backend.TransformHook(ctx, hook.Object)
		// Two bodies with an unknown have the same hash, whatever else they have.
		if hash := object.Hash(t.Body, ""); err == nil && (hash == object.Unknown || hash != object.Hash(hook.Body, "")) {
			err = hook.Replace(t.Body)
		}
		if err != nil {
			return nil, fmt.Errorf("hook %s: %w", hook, err)
		}
	}
	return r.Loaded.WithHooks(final)
}
