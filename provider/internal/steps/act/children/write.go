package children

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/backend"
)

// Write implements backend.Backend.
func (b *Base) Write(ctx context.Context, node *plan.Node, op *operation.Operation) (backend.Written, error) {
	c := b.children[node.Position]
	switch {
	case c == nil && op == nil:
		return backend.Written{}, nil
	case c == nil:
		return b.writeDirectly(ctx, op)
	case node.Gate:
		done, err := b.Registrar.RegisterChild(ctx, b.registration(c))
		c.urn = done.URN
		return backend.Written{}, err
	}
	c.op = op
	if !c.isObject() {
		return b.writeCRD(ctx, c)
	}
	return b.writeObject(ctx, c)
}

// writeDirectly is for an object that the Kubernetes provider does not write. It writes nothing in a preview, or in what is no real update.
func (b *Base) writeDirectly(ctx context.Context, op *operation.Operation) (backend.Written, error) {
	if preview := b.Registrar.Chart.Preview; op.Writes() && (preview || !b.IsOpen()) {
		return backend.Written{Outcome: operation.Outcome{Wrote: true}, Object: op.Wanted.Body, LeftOut: !preview}, nil
	}
	return backend.Direct(ctx, b.applier, op)
}

// registration is a node's resource, less its inputs.
func (b *Base) registration(c *child) engine.Child {
	dependencies := []engine.URN{b.After}
	for _, edge := range c.node.Needs {
		if needed := b.children[edge.On.Position]; needed != nil {
			dependencies = append(dependencies, needed.urn)
		}
	}
	registration := b.Registrar.Child(c.resourceType, c.name, dependencies...)
	registration.Old = c.old
	if c.node.Is(object.Secret) {
		registration.SecretOutputs = []string{"data", "stringData"}
	}
	return registration
}

// writeCRD registers a shared CRD's name, versions and hash. Its body would swell the state several times over, so it is
// written from here.
func (b *Base) writeCRD(ctx context.Context, c *child) (backend.Written, error) {
	registration := b.registration(c)
	registration.Retain = c.op.Retains()
	done, err := b.Registrar.RegisterPart(ctx, registration, part.State{CRD: c.op.Name}, b.CRDInputs(c.op))
	c.urn = done.URN
	if err != nil {
		return backend.Written{}, err
	}
	if !b.Registrar.Chart.Preview && (done.Skipped || done.Outputs.At("hash").Str() != c.op.Wanted.Hash) {
		return backend.Written{Object: c.op.Wanted.Body, LeftOut: true}, nil
	}
	return b.writeDirectly(ctx, c.op)
}

// CRDInputs is what the state holds of a shared CRD.
func (b *Base) CRDInputs(op *operation.Operation) map[string]any {
	versions := []any{}
	for _, version := range object.Define(op.Wanted.Body).Versions {
		versions = append(versions, version)
	}
	if b.Registrar.Chart.Preview && op.Wanted.Generated != nil {
		return map[string]any{"versions": versions, "hash": object.Unknown}
	}
	return map[string]any{"versions": versions, "hash": cmp.Or(op.Wanted.Hash, object.Unknown)}
}

func (b *Base) writeObject(ctx context.Context, c *child) (written backend.Written, err error) {
	op, preview := c.op, b.Registrar.Chart.Preview
	sent, ignored := c.inputs(b.Decision.Attempt)
	registration := b.registration(c)
	// The engine goes by the retainOnDelete of the old state, and asks nobody. So what may have to stay is retained
	// from the start, and chartwave deletes it, if at all.
	registration.Retain = op.Retains() || op.MayHoldData()
	registration.IgnoreChanges, registration.Replacement = ignored, b.replacement(c)
	if !c.unchanged {
		registration.Writes = op.String()
	}
	if c.upserts {
		registration.Provider = b.upsertProvider
	}
	// The engine would import it although the update does not target it.
	if b.imports(c) && b.IsOpen() {
		registration.Import = op.Path()
	}
	var change apply.Change
	switch {
	case c.mayHaveFailed && !preview:
		registration.Prepare = b.preparation(ctx, c, op.Change())
	case c.unchanged:
	case preview:
		b.adjustPreview(c, sent, &registration)
	default:
		change = op.Change()
		registration.Prepare = b.preparation(ctx, c, change)
	}
	if err := cmp.Or(b.showPolicies(ctx, c, sent), b.awaitPredecessor(ctx, c)); err != nil {
		return written, err
	}
	for _, path := range c.withheld {
		delete(sent.Body.Map(path[:2]...), path[2])
	}
	registration.Inputs, registration.Hidden = engine.ConcealValues(sent, b.Secrets), c.node.Hidden
	registration.Final, registration.Withheld = b.Final, c.withheld
	b.hideShapes(c, &registration)
	b.hideAsEarlier(c, &registration)
	b.hideOldOutputs(c, &registration)
	done, err := b.Registrar.RegisterChild(ctx, registration)
	if c.sent, c.urn = true, done.URN; err != nil {
		return written, err
	}
	written = c.written(sent.Body, done)
	switch {
	case preview && !render.Nameless(op.ID):
		// A saved plan takes an unknown ID in a reference for another one.
		done.ID = cmp.Or(done.ID, op.Path())
	case preview:
	case op.Action == operation.Update && ignoresAnnotations(c.node) && b.IsOpen():
		// The engine was told to overlook the annotations that ask for this write.
		written, err = backend.Direct(ctx, b.applier, op)
	case !c.unchanged && !written.LeftOut:
		err = b.complete(ctx, c, change, registration.Prepare)
	}
	written.URN, written.ID, written.EngineDeletes = done.URN, done.ID, inventory.Yes
	if registration.Retain {
		written.EngineDeletes = inventory.No
	}
	return written, err
}

// hideShapes keeps the keys of a child's hidden maps and lists out of its diff, and out of the managedFields in its outputs.
// A saved plan binds which outputs are secret, and a preview that lacks an input cannot tell a text from a map.
func (b *Base) hideShapes(c *child, registration *engine.Child) {
	shapes := engine.HiddenShapes(c.node.Object)
	registration.HideDiffs = append(registration.HideDiffs, shapes...)
	isListKey := func(path object.Path) bool {
		return path[len(path)-1] != "value" && len(path.ToList(c.node.Body)) < len(path)
	}
	// `kubectl apply` leaves a copy of the whole object in an annotation, which a refresh may read before any run has seen it.
	mayHaveCopy := c.op.Is(object.Secret) || c.op.Live.Annotation(corev1.LastAppliedConfigAnnotation) != "" &&
		(c.node.Hidden != nil || b.Secrets.RevealedIn(map[string]any(c.op.Wanted.Body)))
	mayHideShapes := c.node.Hidden != nil && b.Registrar.Chart.ContentFromOthers
	if mayHaveCopy || mayHideShapes || shapes != nil || c.withheld != nil || slices.ContainsFunc(c.node.Hidden, isListKey) {
		registration.SecretOutputs = append(registration.SecretOutputs, "metadata")
		registration.HideDiffs = append(registration.HideDiffs, "metadata.managedFields")
	}
}

// hideOldOutputs is for an update that makes a field secret. With --diff, the engine prints the outputs that change, and an output
// that only turns secret with its old value. chartwave's own annotations stay visible: with nothing to show, it prints the old inputs.
func (b *Base) hideOldOutputs(c *child, registration *engine.Child) {
	if b.Registrar.Chart.Preview || c.old == nil || c.unchanged || !b.stateShowsSecret(c) {
		return
	}
	stated := c.old.Inputs()
	fields := slices.DeleteFunc(slices.Sorted(maps.Keys(stated)), func(field string) bool { return field == "metadata" })
	registration.HideDiffs = slices.Concat(registration.HideDiffs, fields, []string{"metadata.labels"})
	for _, key := range slices.Sorted(maps.Keys(stated.Map("metadata", "annotations"))) {
		if key != object.ContentHash && key != object.Rewrite {
			registration.HideDiffs = append(registration.HideDiffs, drift.Path{"metadata", "annotations", key}.String())
		}
	}
}

// HiddenEarlier gives the fields of an object that only earlier revisions have hidden.
func (b *Base) HiddenEarlier(id object.ID) []object.Path {
	return b.facts.Loaded.Stored.HiddenEarlierIn(id)
}

// hideAsEarlier keeps secret what `helm rollback` would bring back. A field that the child lacks by now would show only in its outputs.
func (b *Base) hideAsEarlier(c *child, registration *engine.Child) {
	earlier := b.HiddenEarlier(c.op.ID)
	registration.HideDiffs = append(registration.HideDiffs, c.old.HiddenShapes(earlier)...)
	for _, path := range earlier {
		registration.Hidden = append(slices.Clip(registration.Hidden), path)
		if path.In(c.node.Body) == nil && !slices.Contains(registration.SecretOutputs, path[0]) {
			registration.SecretOutputs = append(registration.SecretOutputs, path[0])
		}
	}
}

// imports reports whether an object is taken over by an import, which works on every version of the provider. On other
// kinds, the fields that the server fills in make it plan a replacement. And it shows what it reads, secret or not.
func (b *Base) imports(c *child) bool {
	return c.old == nil && c.op.InPlace() && c.op.HoldsData() && c.node.Hidden == nil && !b.Checked.Secrets.RevealedIn(map[string]any(c.op.Wanted.Body))
}

// takesOver reports whether others have managed the object as a whole: Helm, Chart v4, a hook, or an earlier release.
func (c *child) takesOver() bool {
	return c.op.InPlace() && (c.old == nil || c.hasOtherManager() || c.op.TakesOver())
}

func (c *child) hasOtherManager() bool {
	manager := c.op.Wanted.Body.Annotation(object.FieldManager)
	return c.old != nil && manager != "" && c.old.Manager != manager
}

// written reads a child's outputs.
func (c *child) written(sent object.Fields, done engine.Registered) backend.Written {
	op, given := c.op, done.Outputs.At("__inputs")
	annotation := func(key string) string { return given.At("metadata", "annotations", key).Str() }
	w := backend.Written{
		SkipAwait: annotation(object.SkipAwait) == "true" && !op.Is(object.CRD),
		Object:    object.Fields{"apiVersion": sent["apiVersion"], "kind": op.Kind},
	}
	for _, field := range []string{"name", "namespace", "uid", "generation", "resourceVersion"} {
		w.Object.Set(done.Outputs.At("metadata", field).Plain(), "metadata", field)
	}
	if op.Is(object.Service) && !c.unchanged {
		w.Object["spec"] = done.Outputs.At("spec").Plain()
	}
	w.Object.Annotate(object.ContentHash, done.Outputs.At("metadata", "annotations", object.ContentHash).Str())
	if c.unchanged && op.Live != nil {
		// The state may have the version that a rollback has undone.
		w.Object.Annotate(object.ContentHash, op.Live.Annotation(object.ContentHash))
	}
	w.Object.Annotate(object.SpecHash, annotation(object.SpecHash))
	// A transform may drop the annotations, and Chart v4's child has none.
	hash := annotation(object.ContentHash)
	marked := !c.unchanged && !ignoresAnnotations(c.node) && (hash != "" || c.old != nil && c.old.Owner == object.Owner{} && op.Wanted.Hash != "")
	isOlder := hash != sent.Annotation(object.ContentHash) || annotation(object.Rewrite) != sent.Annotation(object.Rewrite)
	w.LeftOut = done.Skipped || done.ID == "" || marked && isOlder
	w.UID, w.Wrote = w.Object.UID(), !c.unchanged
	// A policy's remediation comes after the transforms.
	if w.Wrote && !w.LeftOut {
		if final := given.StatedObject(); final != nil && !c.isAsStated(final) {
			w.Sent = drift.Stored(stamp.WithoutRewriteMarks(final)).Draft()
			// The provider leaves these out of its inputs, since they are written apart.
			for _, shared := range op.Foreign.Shared {
				drift.Set(w.Sent, shared.Path(), op.Wanted.Body.Get(shared.Keys...))
			}
		}
	}
	return w
}
