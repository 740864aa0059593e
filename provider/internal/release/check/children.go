package check

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/normalize"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/lifecycle"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/observe"
)

// Child is how a node's resource stands, and how it is to be written.
type Child struct {
	Type, Name string
	// Old is its entry in the state, if any.
	Old *engine.Entry
	// Live is its object, or nil if that is gone or going. Doomed is the UID of one that is going.
	Live   object.Fields
	Doomed string
	// Before is a workload as the cluster has it; or, without the cluster, as the state does.
	Before object.Fields
	// Found says that only the cluster has the object, and Missing that only the state does.
	Found, Missing bool
	// Rewrite says that the engine must write the object although its inputs may not have changed.
	Rewrite bool
	// Writes says that the object is new, has changed or is rewritten. A transform may make the engine write another too.
	Writes bool
	// TakeOver says that others have managed it as a whole: Helm, Chart v4, a hook, or an earlier release.
	// Manager is Chart v4's field manager.
	TakeOver bool
	Manager  string
	// Claim, if set, takes single fields from others. HandsOverReplicas leaves that field to an autoscaler.
	Claim             *drift.Claim
	HandsOverReplicas bool
	// Ignored are the paths for the engine's ignoreChanges.
	Ignored []string

	// Immutable are the changed fields that call for a replacement, and Replacement is how the engine may make one.
	Immutable   []string
	Replacement engine.Replacement
	// Wiped says that it is a volume which a rule allows to be replaced, and that this is needed.
	Wiped bool
	// Discard is how chartwave deletes the object before its write, or "".
	Discard metav1.DeletionPropagation
	// Displaces are other objects that it deletes first.
	Displaces []Displaced
	// Direct says that it is a member of the Objects resource, and no resource of its own. HandsOver says that it is
	// about to be.
	Direct, HandsOver bool
	// UpsertProvider says that the child goes through the upsert provider.
	UpsertProvider bool
}

// IsObject reports whether the child is a resource of the Kubernetes provider.
func (c *Child) IsObject() bool { return engine.IsKubernetes(c.Type) }

// RestoredFirst reports whether an object that is gone must be put back before the engine's step, which protect allows
// to be an update only.
func (c *Child) RestoredFirst() bool {
	return !c.Direct && c.Old != nil && c.Rewrite && (c.Missing || c.Discard != "") && c.Replacement == engine.DeleteFirst
}

// isStale reports whether the cluster has another of the chart's versions of the object than the state.
func (c *Child) isStale() bool {
	hash := c.Live.Annotation(object.ContentHash)
	return c.Old != nil && hash != "" && hash != c.Old.Hash
}

// Importable kinds are brought into the state with Pulumi's import, which works on every version of the provider.
// On others, such as a Service, the fields that the server fills in make an import plan a replacement.
func Importable(id object.ID) bool { return id.HoldsData() }

// name gives Chart v4's type and name, but for a CRD that is kept out of the state.
func (r Request) name(node *plan.Node) Child {
	if node.External {
		return Child{Direct: true}
	}
	if node.Gate {
		return Child{Type: part.GateType, Name: r.Chart.Name + part.GateInfix + node.Name, Direct: r.In.Compact && !r.Observed.Kube.RendersToDirectory()}
	}
	id, gvk := node.ID, node.Body.GVK()
	id.Namespace = cmp.Or(id.Namespace, node.IgnoredNamespace)
	child := Child{Type: fmt.Sprintf("kubernetes:%s/%s:%s", cmp.Or(gvk.Group, "core"), gvk.Version, gvk.Kind), Name: id.Path()}
	if prefix := r.In.Prefix(r.Chart.Name); prefix != "" {
		child.Name = prefix + ":" + child.Name
	}
	if r.Observed.Kube.RendersToDirectory() {
		return child
	}
	child.Old = r.Observed.Stack.Find(node.ID, r.Live.Get(node.ID))
	child = r.route(node, child)
	// To drop a CRD from the state would delete it, and all its instances with it.
	if node.Is(object.CRD) && child.Old == nil && !r.In.CRDsAsResources {
		child.Type = part.CRDType
	}
	return child
}

// prepare compares a child with the cluster, and gives the node's object the form in which it is sent.
// definition is the CRD of a custom resource, or nil.
func (r Request) prepare(node *plan.Node, child Child, definition object.Fields) Child {
	if child.Live = r.Live.Get(node.ID); child.Live.Terminating() {
		child.Live, child.Doomed = nil, child.Live.UID()
	}
	if !child.IsObject() {
		stamp.DropForeignFields(node.Object)
		child.Rewrite = r.undoesEdits(node.ID)
		child.Writes = child.Rewrite || r.Decision.Opens() && !crd.Shipper{Owner: r.Observed.Release}.HasWritten(child.Live, stamp.Hash(node.Body, ""))
		if old := r.Observed.Stack.CRD(node.ID); child.Direct && (old == nil || old.Inputs().Str("hash") != stamp.Hash(node.Body, "")) {
			child.Writes = true
		}
		return child
	}
	child.Found = child.Old == nil && child.Live != nil
	child.Missing = child.Old != nil && r.Live.Lacks(node.ID)
	child.Rewrite = r.mustRewrite(node, child)
	if node.IsWorkload() {
		if child.Before = child.Live; r.Observed.Store == nil {
			child.Before = child.Old.Inputs()
		}
	}
	r.stamp(node, child)
	// This comes after the content hash, which stays as the stack's state has it.
	normalize.DropNulls(node.Body, definition, func() object.Fields {
		if child.Found {
			return r.Live.Inspections[node.ID].Whole
		}
		return child.Old.Inputs()
	})
	child.Writes = child.Old == nil || child.Rewrite || node.Body.Annotation(object.ContentHash) != child.Old.Hash
	child.Immutable = r.fixedChanges(node, child)
	child.Discard = r.discard(node, child)
	child = r.yield(node, child)
	if !child.Direct {
		child.Ignored = append(child.Ignored, r.overlookStale(node, child)...)
	}
	child.Replacement = r.replacement(node, child)
	manager := node.Body.Annotation(object.FieldManager)
	if child.Old != nil && child.Old.Manager != manager && manager != "" {
		child.Manager = child.Old.Manager
	}
	child.TakeOver = !child.Missing && (child.Found || child.Manager != "" || child.Old != nil && (r.Observed.Helms != nil || child.Live.IsHook()))
	return child
}

// mustRewrite reports whether the cluster lacks what the state says that it has. An interruption leaves it so, and
// so do Helm and an edit.
func (r Request) mustRewrite(node *plan.Node, child Child) bool {
	switch {
	case child.Missing:
		return !slices.Contains(r.Live.Expired, node.ID)
	case child.Old == nil || child.Live == nil:
		return false
	case r.undoesEdits(node.ID) || r.hasFailed(node, child):
		return true
	}
	return r.Decision.Enforces() &&
		(r.Observed.Helms != nil || child.Live.Annotation(object.ContentHash) != child.Old.Hash || child.Live.Annotation(object.Lent) != "")
}

// stamp is all that lies between what was rendered, with the rules' annotations, and what is sent.
func (r Request) stamp(node *plan.Node, child Child) {
	if node.IsWorkload() && r.In.Rollout.RestartOnConfigChange {
		stamp.Configuration{Salt: r.Observed.Salt, Objects: r.Loaded.Index, Previous: r.Loaded.Previous}.Stamp(node.Object, child.Before)
	}
	stamp.Stamper{Owner: r.Loaded.Release, Salt: r.Observed.Salt, Secrets: r.Secrets, AwaitAll: awaitAll()}.Stamp(node)
	switch hash := node.Body.Annotation(object.ContentHash); {
	case child.Rewrite:
		stamp.Rewrite(node.Body, r.Decision.Attempt)
	case child.Old != nil && child.Old.Rewrite != "" && (hash == child.Old.Hash || hash == ""):
		stamp.KeepRewrite(node.Body, child.Old.Inputs())
	}
}

// replacement settles how the engine may replace a child, should anything lead it to: a changed field, `--replace`,
// or a new provider.
func (r Request) replacement(node *plan.Node, child Child) engine.Replacement {
	switch {
	case child.Old == nil:
		return engine.DeleteFirst
	case r.relocates() && !child.Direct:
		return engine.CreateFirst
	case (child.Missing || child.Discard != "" || len(child.Immutable) > 0) && !r.Chart.Protect:
		return engine.OnAnyChange
	case child.Live == nil || child.Discard != "" || r.Decision.Action == lifecycle.Guess:
		return engine.DeleteFirst
	// Chart v4 has left no word of its provider, and no change of a custom resource calls for a replacement.
	case node.HoldsData() && !node.AllowReplace, node.IsCustom() && r.Decision.State == lifecycle.Inherited:
		return engine.Never
	case node.Is(object.Job, object.Pod) && child.isStale() && child.Live.Annotation(object.ContentHash) != node.Body.Annotation(object.ContentHash):
		return engine.OnAnyChange
	case r.providerShifts() && (!r.Observed.Kube.ReplacesData(node.ID) || !r.changesData(node, &child)):
		return engine.Never
	}
	return engine.DeleteFirst
}

// relocates reports whether the engine will make every child in a new cluster, and then delete it from the old.
// With a clusterIdentifier that stays, it keeps the provider, and so takes the new cluster for the old.
func (r Request) relocates() bool {
	return r.Live.Move == observe.Relocated && r.providerReplaced()
}

// providerReplaced reports whether Pulumi is sure to replace the provider for the move.
func (r Request) providerReplaced() bool {
	return r.Observed.Kube.Connection().Identifier == "" || r.Observed.Stack.Release.State.Connection.Identifier != ""
}

// providerShifts reports whether the children may be getting a provider for which the engine replaces them all.
func (r Request) providerShifts() bool {
	last := r.Observed.Stack.Uninstall
	return r.Observed.NewProvider || r.Live.Move != observe.Stayed ||
		last != nil && last.State.Connection.Differs(r.Observed.Kube.Connection())
}
