// Package part describes a chart's custom resources: Release, Uninstall, Crd and Objects. The engine runs their steps
// when it does not run Construct, and skips them when a chart is not targeted.
//
// No change of inputs replaces a part. Each create draws a token and writes it to the cluster, and a delete acts
// only on its own token, so the delete that follows `up --replace` does nothing.
package part

import (
	"context"
	"maps"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
)

// The types of the parts, of the component that stands between two sync waves, and of the one that names the delete hooks.
const (
	ReleaseType     = "chartwave:index:Release"
	UninstallType   = "chartwave:index:Uninstall"
	CRDType         = "chartwave:index:Crd"
	ObjectsType     = engine.ObjectsType
	GateType        = "chartwave:index:Gate"
	DeleteHooksType = "chartwave:index:DeleteHooks"
)

// These follow the chart's name in those of the two components.
const (
	GateInfix        = ":before-"
	DeleteHooksInfix = ": runs "
)

// IsLabel reports whether a type is that of one of the components, which have a name and no more.
func IsLabel(resourceType string) bool {
	return resourceType == GateType || resourceType == DeleteHooksType
}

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
	// Skipped is set on the Uninstall by an update that could not reach the cluster.
	Skipped bool   `json:"skipped,omitempty"`
	CRD     string `json:"crd,omitempty"`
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
	// Members are those of an Objects resource that is being deleted.
	Members []*engine.Entry
	Log     engine.Log
}

// Run is what a part's step may ask of the run that has declared its chart.
type Run interface {
	// These are the parts' creates and updates.
	WriteRelease(context.Context, Step) error
	WriteUninstall(context.Context, Step) error
	WriteCRD(context.Context, Step) error
	WriteObjects(context.Context, Step) error
	// Members are what the Objects resource is to hold. Like a CRD's body, they reach its step inside the process.
	Members() []engine.Member
	// Deletion and Connection give the program's settings, which are newer than the state's under `destroy --run-program`.
	Deletion() Deletion
	Connection() cluster.Config
	// Wants reports whether this run has put an object in the cluster to stay.
	Wants(object.ID) bool
}
