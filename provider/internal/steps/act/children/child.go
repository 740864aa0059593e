package children

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
)

// This file works out how the engine is brought to carry out one operation. It compares new inputs with old inputs,
// never with the cluster. So it must be made to write where the two are alike, and kept from it where they differ.

// child is the resource of one node.
type child struct {
	resourceType, name string
	node               *plan.Node
	// op is nil for a gate, and old for a resource that the state lacks.
	op  *operation.Operation
	old *engine.Entry

	// unchanged says that the engine is to write nothing, whatever the inputs are.
	unchanged bool
	// sentAnyway says that an unchanged child is registered as if it changed, for the engine to find that it does not. A
	// preview that lacked an input has had to do so, and a saved plan binds a resource's options. mayHaveFailed is the other reason for it.
	sentAnyway, mayHaveFailed bool
	// lags says that the state must be brought up to date, although the object may be.
	lags bool
	// changesData says that the Kubernetes provider may see a change in what a ConfigMap or a Secret holds.
	changesData bool
	upserts     bool
	// withheld are the paths of a Secret's labels and annotations that the engine is not given.
	withheld []object.Path
	// madeInStep says that chartwave creates its object, in a step that the engine takes for an update. madeAhead says that it does so
	// just before the provider would: an immutable object takes the keys that others had added to its predecessor only when it is created.
	madeInStep, madeAhead bool

	// sent says that the engine has been asked to register it, and urn is set once that has.
	sent bool
	urn  engine.URN
}

func (c *child) isObject() bool { return engine.IsKubernetes(c.resourceType) }

// newChild returns nil for an object that gets no resource in this run, since a create would be the wrong thing for it.
func (b *Base) newChild(node *plan.Node, op *operation.Operation) *child {
	c := &child{node: node, op: op}
	c.resourceType, c.name = b.Name(node, op != nil && op.Wanted.Shared)
	switch {
	case op == nil:
		return c
	case op.Wanted.Shared:
		c.old = b.Stack.CRDs[op.ID]
		c.lags = c.old == nil || c.old.Held
		return c
	}
	c.old, c.withheld = b.Stack.Find(op.ID, op.Live), c.secretMetadata(b.Checked.Secrets)
	isCurrent := c.old != nil && (c.old.Hash == op.Wanted.Hash || ignoresAnnotations(node))
	switch {
	case op.Writes():
	case op.Expired && !isCurrent, c.hasOtherVersion() && c.old == nil:
		return nil
	case op.Expired, c.hasOtherVersion():
		c.unchanged = true
	case c.old == nil:
	case op.Is(object.Pod) && c.isStale(), op.Is(object.StatefulSet) && op.DropsAllTemplates(c.old.Inputs()):
		// The provider would replace the object for the fields that a rollback has put back. The state catches up at its next change.
		c.unchanged = true
	default:
		c.unchanged = isCurrent && b.isStatedWell(c)
		c.mayHaveFailed = c.unchanged && b.mayHaveFailed(c)
		c.sentAnyway = c.mayHaveFailed || c.unchanged && b.Registrar.Chart.ContentFromOthers && c.isUntouched()
	}
	c.madeInStep = c.old != nil && b.makesInStep(op)
	c.lags = c.old == nil || c.old.Held || !isCurrent && !c.unchanged
	c.inspectData()
	return c
}

// mayHaveFailed reports whether a child's last step may have failed although it wrote the object. The engine then keeps the inputs from before that
// step, which it shows to nobody, and repeats the step in any case. If it were told to ignore all changes, it would write those old inputs.
func (b *Base) mayHaveFailed(c *child) bool {
	rec := b.facts.Observed.Record
	return b.facts.Decision.Opens() && (c.old.Lags || rec != nil && !rec.Finished)
}

// makesInStep reports whether chartwave creates an object itself, in the step of a resource that the state has. The engine's own
// replacement would stop the old pods, and under protect it allows none, even of an object that is gone.
func (b *Base) makesInStep(op *operation.Operation) bool {
	isProtected := b.Registrar.Chart.Protect || op.Wanted.Protect
	return op.Writes() && !op.InPlace() && b.facts.Cluster.Online() && !b.relocates() &&
		(op.OrphansPods() || isProtected && op.Entry != nil && op.Action != operation.Update)
}

// isStatedWell reports whether the state has the wanted object, in the form that is sent today, with its secrets hidden.
func (b *Base) isStatedWell(c *child) bool {
	stated := c.old.Inputs()
	showsSecret := b.facts.Decision.Opens() && b.stateShowsSecret(c)
	return c.isAsStated(stated) && !c.differsInForm(stated) && !showsSecret
}

// stateShowsSecret reports whether the state has in the plain what has become secret since.
func (b *Base) stateShowsSecret(c *child) bool {
	return c.old.Reveals(b.Secrets) || c.old.Shows(c.node.Object)
}

// isUntouched reports whether the state and the cluster have the object as it was first sent: with no edit, and no mark of a repair.
func (c *child) isUntouched() bool {
	return len(c.op.Edits) == 0 && len(c.op.LiveValues) == 0 && c.old.AsInCluster == "" && c.old.Inputs().Annotation(object.Rewrite) == "" && !c.isStale()
}

// hasOtherVersion reports whether an object that is kept as it is carries another version than the wanted one.
func (c *child) hasOtherVersion() bool {
	hash := c.op.Live.Annotation(object.ContentHash)
	return c.op.LeftAsIs != "" || hash != "" && hash != c.op.Wanted.Hash && !ignoresAnnotations(c.node)
}

// isAsStated reports whether the state has the wanted object, but for the fields that stay with others.
func (c *child) isAsStated(stated object.Fields) bool {
	except := slices.Concat(c.op.Foreign.Paths, drift.Patterns(strings.Fields(stated.Annotation(object.AsInCluster))))
	if c.op.Is(object.Service) {
		// One that was made again has been sent with Argo's hash, which the state keeps when the Rollout has gone.
		except = append(except, drift.Path{"spec", "selector", argo.HashLabel})
	}
	for _, shared := range c.op.Foreign.Shared {
		except = append(except, shared.Path())
	}
	for _, path := range c.withheld {
		except = append(except, drift.Path{path[0], path[1], path[2]})
	}
	return drift.Same(stamp.WithoutRewriteMarks(stated), c.op.Wanted.Body, except)
}

// differsInForm reports whether the state has a null or an empty field, in which the provider sees a change at every run.
func (c *child) differsInForm(stated object.Fields) bool {
	hasOneOnly := func(field string) bool {
		_, had := drift.Stored(stated)[field]
		_, has := c.op.Wanted.Body[field]
		return had != has && len(c.op.Wanted.Body.Map(field)) == 0
	}
	isData := c.op.Is(object.ConfigMap, object.Secret)
	return normalize.HasNull(stated) && !normalize.HasNull(c.op.Wanted.Body) || isData && slices.ContainsFunc(dataFields, hasOneOnly)
}

var dataFields = []string{"data", "binaryData"}

// inspectData is for a ConfigMap or a Secret that is sent. As it is set by default, the provider would delete the object for a change of its data,
// with the keys that others have added. To it, a field that is empty or null differs from one that is missing.
func (c *child) inspectData() {
	if c.unchanged || !c.op.Is(object.ConfigMap, object.Secret) {
		return
	}
	change, stated := c.op.Change(), drift.Stored(c.old.Inputs())
	c.madeAhead = change.Body["immutable"] == true && change.Carried != nil
	c.changesData = c.old != nil && c.op.Live != nil && (len(c.op.Edits) > 0 || slices.ContainsFunc(dataFields, func(field string) bool {
		before, had := stated[field]
		after, has := change.Body[field]
		return had != has || !reflect.DeepEqual(before, after)
	}))
}

func ignoresAnnotations(node *plan.Node) bool {
	return slices.ContainsFunc(node.IgnoreChanges, func(path string) bool { return path == "metadata" || path == "metadata.annotations" })
}

// inputs gives the object as it is registered, before the transforms, and the paths for the engine to ignore.
func (c *child) inputs(attempt int) (sent *object.Object, ignored []string) {
	op := c.op
	sent = c.node.Draft()
	if c.unchanged && !c.sentAnyway {
		c.overlookStale(sent.Body)
		return sent, c.old.IgnoreAll()
	}
	if op.Foreign.Leave(sent.Body); c.unchanged && !c.mayHaveFailed {
		// The state may have other values for those fields, as the number of pods that the object was created with. A diff would write them.
		for _, path := range op.Foreign.Omitted {
			drift.Set(sent.Body, path, drift.At(c.old.Inputs(), path))
		}
		for _, value := range op.Foreign.Resent {
			drift.Set(sent.Body, value.Path, drift.At(c.old.Inputs(), value.Path))
		}
	}
	if c.old == nil {
		// A create heeds no ignoreChanges.
		drift.SetAll(sent.Body, op.Foreign.IgnoredValues)
		return sent, op.Foreign.Ignored
	}
	ignored = slices.Concat(op.Foreign.Ignored, c.overlookStale(sent.Body))
	if sent.Body.Get("spec", "replicas") == nil && op.Foreign.Omits(drift.Replicas) && c.isScaledByTransform() {
		ignored = append(ignored, "spec.replicas")
	}
	// The content hash cannot tell this write from one that the state or the cluster has had, or will have by then.
	stateHasIt, clusterHasIt := c.old.Hash == op.Wanted.Hash, op.Live.Annotation(object.ContentHash) == op.Wanted.Hash || c.madeInStep
	if op.Wanted.Hash != "" && (op.Writes() && stateHasIt || clusterHasIt && !stateHasIt) {
		stamp.Rewrite(sent.Body, attempt)
	} else if last, err := strconv.Atoi(c.old.Inputs().Annotation(object.Rewrite)); c.sentAnyway && err == nil {
		stamp.Rewrite(sent.Body, last)
	}
	return sent, ignored
}

func (c *child) isScaledByTransform() bool {
	return !drift.Alike(c.op.Wanted.Body.Get("spec", "replicas"), c.node.Body.Get("spec", "replicas"))
}

// isStale reports whether the cluster has another of the chart's versions than the state, as a rollback leaves it.
func (c *child) isStale() bool {
	return c.op.Entry != nil && c.op.Entry.Sent.Hash != c.old.Hash
}

// overlookStale returns the immutable fields that the engine must overlook, and marks the body with them. They are right
// in the cluster and wrong in the state, and the engine would replace the object for them. Once they are ignored, the
// provider reads them from the cluster with all their defaults, so they stay ignored for as long as the object lives.
func (c *child) overlookStale(body object.Fields) []string {
	if c.op.Writes() && !c.op.InPlace() && !c.madeInStep || c.unchanged && c.old.AsInCluster == "" {
		return nil
	}
	stated, overlooked := drift.Stored(c.old.Inputs()), strings.Fields(c.old.AsInCluster)
	stale := slices.DeleteFunc(operation.ImmutablePaths(c.op.ID, stated), func(path string) bool {
		keys := strings.Split(path, ".")
		before, after := stated.Get(keys...), c.op.Wanted.Body.Get(keys...)
		// The engine would stop all pods of a StatefulSet for a mere change of spelling.
		respelt := c.op.Is(object.StatefulSet) && object.Hash(before, "") != object.Hash(after, "") && !object.HasUnknown(after)
		return !slices.Contains(overlooked, path) && !respelt && drift.Alike(before, after)
	})
	if len(stale) == 0 {
		return nil
	}
	body.Annotate(object.AsInCluster, strings.Join(stale, " "))
	if !c.op.Is(object.Job) || c.isStale() || c.madeInStep {
		return stale
	}
	// The provider cannot ignore the labels that the API server gives a Job's pods, so it is sent them back.
	for _, path := range stale {
		keys := strings.Split(path, ".")
		body.Set(stated.Get(keys...), keys...)
	}
	return nil
}

// replacement settles how the engine may replace a child, should anything lead it to: a changed field, `--replace`,
// or a new provider.
func (b *Base) replacement(c *child) engine.Replacement {
	op := c.op
	switch {
	case c.old == nil:
		return engine.DeleteFirst
	case b.relocates():
		return engine.CreateFirst
	case c.madeInStep && op.OrphansPods():
		return engine.Never
	case (op.Action == operation.Create || op.Action == operation.Recreate) && !c.madeInStep:
		return engine.OnAnyChange
	// An unknown field may look like one that cannot change.
	case !op.InPlace() || b.facts.Decision.Guesses() && (object.HasUnknown(map[string]any(op.Wanted.Body)) || !b.facts.Cluster.Online()):
		return engine.DeleteFirst
	// Chart v4 has left no word of its provider, and no change of a custom resource calls for a replacement.
	case op.MayHoldData(), op.IsCustom() && b.facts.Decision.State == decide.Inherited:
		return engine.Never
	case b.providerShifts() && (!b.Registrar.Kube.ReplacesData(op.ID) || !c.changesData):
		return engine.Never
	}
	return engine.DeleteFirst
}
