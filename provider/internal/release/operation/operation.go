// Package operation gives each object of a run one operation, from what is wanted, the inventory's entry and the live
// object. An upgrade, a retry, a repair, a rollback and a change of mode all come here. The preview prints the
// operations, and the update carries them out; neither decides anything. It is pure.
package operation

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// Action is what is done with an object.
type Action string

// The actions.
const (
	// Keep leaves the object as it is.
	Keep Action = "Keep"
	// Create, Update and Recreate write it: anew, in place, or after deleting it.
	Create   Action = "Create"
	Update   Action = "Update"
	Recreate Action = "Recreate"
	// Adopt writes an object that exists, and was not the release's.
	Adopt Action = "Adopt"
	// Release lets go of an object that has left the chart, and Delete deletes it.
	Release Action = "Release"
	Delete  Action = "Delete"
	// Refuse stops the update before its first write.
	Refuse Action = "Refuse"
)

// Policy is what holds for all operations of a run.
type Policy struct {
	Release object.Owner
	// Enforces says that every object must end up with the wanted content, whatever it has now.
	Enforces bool
	// UndoesEdits says that an edit is reason enough for a write.
	UndoesEdits bool
	// Restores says that an earlier revision is wanted back: by a reverted program, by rollbackTo (GoesBack), or after a failure (RollsBack).
	Restores, GoesBack, RollsBack bool
	// HasRecord says that chartwave has a record of the release.
	HasRecord bool
	// Adopt is that input, and Manifests says that the resource is one.
	Adopt, Manifests bool
	// Protect and Retain are the chart's resource options.
	Protect, Retain bool
	Timeout         time.Duration
}

// Wanted is an object as the run wants it.
type Wanted struct {
	Node *plan.Node
	// Version has the body after the program's transforms, and Declared is the body before them.
	inventory.Version
	Declared object.Fields
	// Transformed says that the two differ, and Protect that a transform has set that option.
	Transformed, Protect bool
	// Ignored are the paths of ignoreChanges.
	Ignored []string
	// Generated includes the body's hashes, if it has a generated field.
	Generated object.Generated
	// Retain, Shared, HasPassword and Depth are as in the inventory.
	Retain, Shared, HasPassword bool
	Depth                       int
}

// Operation is what becomes of one object. After Check, only Postpone changes it.
type Operation struct {
	object.ID
	Action Action
	// Refusal is the message of a Refuse, and Reason says why an object that has left the chart stays.
	Refusal string
	Reason  apply.Reason
	// Wanted is nil for an object that has left the chart, and Entry for one that the release has never had.
	Wanted *Wanted
	Entry  *inventory.Entry
	// Live is nil if the object is gone or going, or if the cluster cannot be asked.
	Live object.Fields

	// Missing says that the release had the object, and the cluster has lost it.
	Missing bool
	// Expired says that it is a Job which its time to live has removed, and which must not run again.
	Expired bool
	// LeftAsIs, on a Keep, says why the object cannot be given the wanted content. Warns says that it is worth telling.
	LeftAsIs string
	Warns    bool
	// Immutable are the changed fields that call for a Recreate. Without any, it is a Job or a Pod that has failed.
	Immutable []string
	// DataLoss says that it deletes data, as the user has allowed.
	DataLoss bool
	// Edits are what others have changed. LiveValues are the changes that the chart looks up, and so keeps.
	Edits      []drift.Edit
	LiveValues []drift.Value
	// Added is what people have added, as in drift.Report. It is empty for an object that is yet to be adopted.
	Added []drift.Edit
	// Foreign are the fields that a write leaves to others.
	Foreign drift.Foreign
	// Deletion is set for Delete and Recreate, and for a Create whose predecessor is still terminating.
	Deletion *apply.Deletion
	// Displaces are the deletions that cannot wait until the end, since this object needs what they free.
	Displaces []Displacement
	// Outage says why requests will fail while the operation is carried out, if they will.
	Outage string
	// SelectedBy are the Services outside the chart for which the old pods of a replaced workload run on, until those select others.
	SelectedBy []object.ID
	// holdsOtherService says that a Rollout has its hash in such a Service.
	holdsOtherService bool

	// write is the Change but for its body, and for what the fields above say.
	write    apply.Change
	release  object.Owner
	retained bool
	// owed is what others have set in an object that is displaced.
	owed []inventory.OthersValue
	// orphans is the number of pods that a StatefulSet must have, to take up all that its predecessor has left running.
	orphans int64
}

// Writes reports whether the operation writes its object.
func (op *Operation) Writes() bool {
	return op.Action == Create || op.Action == Update || op.Action == Recreate || op.Action == Adopt
}

// UndoneEdits are the edits that its write takes back.
func (op *Operation) UndoneEdits() []drift.Edit {
	return slices.DeleteFunc(slices.Clone(op.Edits), op.leaves)
}

// LeftEdits are the others.
func (op *Operation) LeftEdits() []drift.Edit {
	return slices.DeleteFunc(slices.Clone(op.Edits), func(edit drift.Edit) bool { return !op.leaves(edit) })
}

func (op *Operation) leaves(edit drift.Edit) bool {
	return !op.Writes() || op.Foreign.Covers(edit.Path)
}

// InPlace reports whether the object is there, and stays.
func (op *Operation) InPlace() bool { return op.Live != nil && op.Action != Recreate }

// MayHoldData reports whether deleting the object, as it is or as it is wanted, could lose data.
func (op *Operation) MayHoldData() bool {
	return op.HoldsData() || op.Live.DeletesClaims() || op.Entry.Body().DeletesClaims() || op.Wanted != nil && op.Wanted.Body.DeletesClaims()
}

// Before is a workload as the run found it: in the cluster, or without the cluster in the inventory.
func (op *Operation) Before() object.Fields {
	switch {
	case !op.IsWorkload(), op.Missing:
		return nil
	case op.Live == nil:
		return op.Entry.Body()
	}
	return op.Live
}

// Object is a wanted object as the transforms have left it.
func (op *Operation) Object() *object.Object {
	o := op.Wanted.Node.WithBody(op.Wanted.Body)
	o.ID = op.ID
	return o
}

// WithBody is the same operation with another body to write, such as a policy has made.
func (op *Operation) WithBody(body object.Fields) *Operation {
	other := *op
	other.Wanted = new(*op.Wanted)
	other.Wanted.Body = body
	return &other
}

// Change is the write of a wanted object. A Keep has one too, for a backend whose state lacks the object.
func (op *Operation) Change() apply.Change {
	body := op.Object().Draft().Body
	op.Foreign.Leave(body)
	if op.Wanted.Shared {
		crd.Mark(body, op.release, op.Wanted.Hash)
	}
	change := op.write
	change.Body, change.Exists = body, op.InPlace()
	for _, displaced := range op.Displaces {
		change.DeleteFirst = append(change.DeleteFirst, displaced.Deletion)
	}
	if op.Deletion != nil {
		change.DeleteFirst = append(change.DeleteFirst, *op.Deletion)
	}
	if !change.Exists {
		return apply.Change{Body: body, Manager: change.Manager, DeleteFirst: change.DeleteFirst, Carried: change.Carried}
	}
	change.Ignored = op.Foreign.Ignored
	// The Kubernetes provider would store a shared field that was claimed as its own input, and later remove the controller's part.
	spared := slices.Clone(op.Foreign.Paths)
	for _, shared := range op.Foreign.Shared {
		if !op.Foreign.Omits(shared.Path()) {
			change.Shared, spared = append(change.Shared, shared), append(spared, shared.Path())
		}
	}
	if claim := change.Claim; claim != nil {
		change.Claim = &drift.Claim{Manager: change.Manager, Want: body, Given: op.Entry.Body(), Spared: spared, Leftovers: claim.Leftovers}
	}
	return change
}

// TakesOver reports whether the write takes the place of another manager than the one that created the object for it.
func (op *Operation) TakesOver() bool {
	return slices.ContainsFunc(op.write.FormerManagers, func(manager string) bool { return manager != object.CreateManager })
}

// AfterHook is what a Create comes to if a hook of the same name has made its object, live, since the cluster was observed.
func (op *Operation) AfterHook(live object.Fields) *Operation {
	other := *op
	if live.IsHook() && live.Owner() == op.release {
		other.Action, other.Live, other.write.FormerManagers = Update, live, []string{object.HookManager}
	}
	return &other
}

// Refusef turns the operation into a refusal.
func (op *Operation) Refusef(format string, args ...any) {
	op.Action, op.Refusal, op.Deletion, op.DataLoss = Refuse, fmt.Sprintf(format, args...), nil, false
}

// List is the operations of a run.
type List struct {
	// Wanted are in the order of the plan. Leaving are for the other objects of the inventory that are still there.
	Wanted, Leaving []*Operation
	// LiveClaim reads a claim that the chart does not have. It is nil without a cluster.
	LiveClaim func(object.ID) object.Fields
	byNode    map[*plan.Node]*Operation
	byID      map[object.ID]*Operation
}

// NewList indexes operations.
func NewList(wanted, leaving []*Operation) List {
	l := List{Wanted: wanted, Leaving: leaving, byNode: map[*plan.Node]*Operation{}, byID: map[object.ID]*Operation{}}
	for _, op := range l.All() {
		l.byID[op.ID] = op
	}
	for _, op := range wanted {
		l.byNode[op.Wanted.Node] = op
	}
	return l
}

// All lists them all.
func (l List) All() []*Operation { return slices.Concat(l.Wanted, l.Leaving) }

// Of returns a node's operation, or nil for a gate or an external object.
func (l List) Of(node *plan.Node) *Operation { return l.byNode[node] }

// Find returns an object's operation, or nil.
func (l List) Find(id object.ID) *Operation { return l.byID[id] }

// Where lists the objects whose operations meet a condition.
func (l List) Where(condition func(*Operation) bool) (ids []object.ID) {
	for _, op := range l.All() {
		if condition(op) {
			ids = append(ids, op.ID)
		}
	}
	return ids
}

// Refusal joins the reasons of all refusals, or is nil.
func (l List) Refusal() error {
	var refusals []error
	for _, op := range l.All() {
		if op.Action == Refuse {
			refusals = append(refusals, errors.New(op.Refusal))
		}
	}
	return errors.Join(refusals...)
}
