// Package backend is the interface between an update and the two ways in which a chart's objects reach the cluster and
// the stack's state: as children, or compact. Nothing above it knows which of the two it has.
package backend

import (
	"context"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
)

// Backend carries out the operations of a chart's wanted objects.
type Backend interface {
	check.Backend
	// Review works out what the operations ask of the stack's state. Its error is a refusal. It writes nothing.
	Review(context.Context, check.Facts, *check.Result) (Findings, error)

	// Start comes before all that follows. isOpen reports whether the Release's step has shown that this is a real update of the chart,
	// or a preview of one. Construct also runs in a targeted update, a refresh and a destroy, and must then write nothing itself.
	Start(ctx context.Context, final decide.Decision, isOpen func() bool) error
	// Hold makes sure that the engine deletes no object which is to stay. after is the part that all objects follow.
	Hold(ctx context.Context, after engine.URN) error
	// HoldPostponed does the same for the deletions that have been postponed since.
	HoldPostponed(context.Context) error
	// Write carries out a node's operation, which is nil for a gate. It returns once the API server has accepted the object.
	Write(context.Context, *plan.Node, *operation.Operation) (Written, error)
	// RegisterRest follows a failure. It registers the old children that the update has not come to, as they are, and lists them.
	RegisterRest(context.Context, inventory.Inventory) ([]engine.URN, error)
	// Record brings the state in line with an inventory. It returns false if the engine has left that out of the update.
	Record(context.Context, inventory.Inventory) (recorded bool, err error)

	// HasResource reports whether a node is a resource of its own.
	HasResource(*plan.Node) bool
	// EngineDeletes reports whether a Delete can be left to the engine, at the end of the update.
	EngineDeletes(*operation.Operation) bool
	// Provider is the engine's reference to the Kubernetes provider, if a change of address could replace it.
	Provider(context.Context) string
}

// Findings are what Review has found.
type Findings struct {
	// Untracked are the objects that exist, and that the state lacks. Lags says that it differs in some other way.
	Untracked []object.ID
	Lags      bool
	// Predecessor is the helm.v3.Release that the Release continues, or nil.
	Predecessor *engine.Entry
	// CRDChildren and Sharers are for the record.
	CRDChildren, Sharers []string
	Notes, Warnings      []string
}

// Written is an object after its operation.
type Written struct {
	operation.Outcome
	// Object has the type and the metadata that the write left, and a Service's spec.
	Object object.Fields
	// URN and ID are those of the object's own resource, if it has one.
	URN engine.URN
	ID  string
	// LeftOut says that the object does not have the wanted content, since the update has not targeted it.
	LeftOut bool
	// SkipAwait says that the object, transforms and all, asks not to be waited for.
	SkipAwait bool
}

// Direct carries an operation out from this process, as a compact chart and a rollback do.
func Direct(ctx context.Context, applier apply.Applier, op *operation.Operation) (written Written, err error) {
	live := op.Live
	if op.Writes() {
		if live, err = applier.Write(ctx, op.Change()); err != nil {
			return written, err
		}
	}
	written = Written{
		Outcome:   operation.Outcome{UID: live.UID(), Wrote: op.Writes()},
		SkipAwait: op.Wanted.Node.SkipAwait || op.Wanted.Body.Annotation(object.SkipAwait) == "true" && !op.Is(object.CRD),
		Object:    object.Fields{"apiVersion": op.Wanted.Body["apiVersion"], "kind": op.Kind},
	}
	written.Object["metadata"] = map[string]any{"name": op.Name, "namespace": op.Namespace, "uid": live.UID()}
	for _, key := range []string{object.ContentHash, object.SpecHash} {
		written.Object.Annotate(key, live.Annotation(key))
	}
	switch {
	case op.Is(object.CRD):
		written.Object = op.Wanted.Body
	case op.Writes():
		written.Object.Set(live.Get("metadata", "generation"), "metadata", "generation")
		written.Object.Set(live.Get("metadata", "resourceVersion"), "metadata", "resourceVersion")
		if op.Is(object.Service) {
			written.Object["spec"] = live["spec"]
		}
	}
	return written, nil
}
