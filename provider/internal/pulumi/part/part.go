// Package part describes and registers a chart's own resources: Review, Release, Prune, Uninstall, Crd, Objects and Failure. The
// engine runs their steps when it does not run Construct, and skips them when a chart is not targeted.
//
// Each create draws a token and writes it to the cluster, and a delete acts only on its own token, so the delete that
// follows `up --replace` does nothing.
package part

import (
	"context"
	"maps"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// The types of the parts.
const (
	ReviewType    = "chartwave:index:Review"
	ReleaseType   = "chartwave:index:Release"
	PruneType     = "chartwave:index:Prune"
	UninstallType = "chartwave:index:Uninstall"
	FailureType   = "chartwave:index:Failure"
	CRDType       = engine.CRDType
	ObjectsType   = engine.ObjectsType
)

// The types of the labels: components that have a name and no more. A gate stands between two sync waves. The other two
// tell a preview of a destroy, which calls no provider, what hooks will run and what data will go.
const (
	GateType        = "chartwave:index:Gate"
	DeleteHooksType = "chartwave:index:DeleteHooks"
	DeleteDataType  = "chartwave:index:DeleteData"
)

// Labels has what follows the chart's name in the name of each label.
var Labels = map[string]string{GateType: ":before-", DeleteHooksType: ": runs ", DeleteDataType: ": a destroy deletes "}

// IsLabel reports whether a type is that of a label.
func IsLabel(resourceType string) bool { return Labels[resourceType] != "" }

// OwnerInput is the input that has the URN of a part's chart.
const OwnerInput = "owner"

// PruningInput is the input of the Prune part whose change replaces it.
const PruningInput = "pruning"

// These inputs make the engine take a step where nothing else may differ: that of the Release for each attempt, and that of the Objects
// resource for what its other inputs do not show.
const (
	AttemptInput = "attempt"
	DigestInput  = "digest"
)

// TokenOutput is a part's one output that is no input.
const TokenOutput = "token"

// State is the state of a part. Each kind uses some of the fields.
type State struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Owner is the chart's URN.
	Owner      engine.URN     `json:"owner"`
	Connection cluster.Config `json:"connection"`
	Token      string         `json:"token,omitempty"`
	Deletion
	CRD string `json:"crd,omitempty"`
	// Retained is the Uninstall's hash of the retained children. The record has it too, and so tells a state that is older.
	Retained string `json:"retained,omitempty"`
	// Attempt is the last that the Release has opened. The record has it too.
	Attempt int `json:"attempt,omitempty"`
	// Protected mirrors that option of the Objects resource, which a provider cannot read from the state.
	Protected bool `json:"protected,omitempty"`
}

// Deletion holds the inputs that a destroy needs, since it does not see the program.
type Deletion struct {
	Hooks          hooks.Settings `json:"hooks,omitzero"`
	TimeoutSeconds int32          `json:"timeoutSeconds,omitempty"`
	StuckSeconds   int32          `json:"stuckSeconds,omitempty"`
}

// Release is the release that the part belongs to.
func (s State) Release() object.Owner { return object.Owner{Namespace: s.Namespace, Name: s.Name} }

// IsObjectKey reports whether an input of the Objects resource shows an object, as "Service shop/web" does.
func IsObjectKey(key string) bool { return strings.Contains(key, " ") }

// Decode leaves out what a preview does not know.
func Decode(fields object.Fields) (State, error) {
	known := maps.Clone(fields)
	maps.DeleteFunc(known, func(key string, value any) bool { return IsObjectKey(key) || object.HasUnknown(value) })
	return object.Convert[State](known)
}

// Inputs encodes the state, and adds extra.
func (s State) Inputs(extra map[string]any) (map[string]any, error) {
	inputs, err := object.Convert[map[string]any](s)
	if err != nil {
		return nil, err
	}
	inputs["connection"] = engine.Secret(inputs["connection"])
	inputs["metadata"] = Metadata(s.Name)
	maps.Copy(inputs, extra)
	return inputs, nil
}

// Metadata is an input that transforms written for Chart v4 expect every child to have. Check drops it again.
func Metadata(name string) map[string]any {
	return map[string]any{"name": name, "labels": map[string]any{}, "annotations": map[string]any{}}
}

// Step is one create, update or delete of a part.
type Step struct {
	State
	// Old is nil in a create and a delete.
	Old *State
	// Entries are what an Objects resource or a Crd that is being deleted says of its objects.
	Entries []inventory.Entry
	// Declared are the charts that the program has declared, and that have not failed. A destroy has none, but for `destroy --run-program`.
	Declared []engine.URN
	Log      engine.Log
}

// Run is what a part's step may ask of the run that has declared its chart.
type Run interface {
	// These are the creates and updates of the Release and the Uninstall.
	WriteRelease(context.Context, Step) error
	WriteUninstall(context.Context, Step) error
	// Prune is the delete of a Prune part that has been replaced. The engine comes to that once all else has succeeded.
	Prune(context.Context) error
}
