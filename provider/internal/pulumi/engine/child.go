package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Replacement is how the engine may replace a child.
type Replacement int

// Pulumi creates a replacement first and deletes the old resource last. Both have one name in the cluster, so that
// deletes the new one.
const (
	// DeleteFirst is therefore the default.
	DeleteFirst Replacement = iota
	// CreateFirst is for a child whose old object is in another cluster. Any change replaces it.
	CreateFirst
	// Never has the engine fail the update instead.
	Never
	// OnAnyChange is DeleteFirst in place of every update, which would fail on an object that is gone.
	OnAnyChange
)

// Child is a resource below a chart.
type Child struct {
	Type, Name string
	// Component is a child with no provider.
	Component bool
	// Provider is a reference, or "" for the default one.
	Provider  string
	Inputs    map[string]any
	DependsOn []URN
	// Old is the resource that it continues, whose type, name or parent may differ.
	Old *Entry
	// Import is the ID of an object to bring into the state.
	Import        string
	Replacement   Replacement
	Retain        bool
	IgnoreChanges []string
	SecretOutputs []string
	// HideDiffs are paths whose changes the CLI folds into one line each.
	HideDiffs []string
	// Unprotected keeps the chart's protect and retainOnDelete from it.
	Unprotected bool
	// Hidden are the fields that become secret once the program's transforms have run.
	Hidden []object.Path
	// Withheld are the labels and annotations that are taken out then.
	Withheld []object.Path
	// Final says that Inputs have been through the transforms, which must not change them again.
	Final bool
	// Unchecked says that this is a preview in which the engine does not call the provider's Check, since one of the
	// provider's settings is unknown.
	Unchecked bool
	// Writes names the object that its step is expected to write, if any.
	Writes string
	// Prepare, if set, is called when the engine begins to create or update it. Its error fails that step.
	Prepare func() error
	// OnFailure, if set, is told why the step has failed. The engine does not act on that until it returns.
	OnFailure func(error)
	// stepInputs takes the inputs with which the engine begins to create or update a policy copy.
	stepInputs chan Value
}

// IsPolicyCopy reports whether the child is a component that only shows an object to the policies.
func (c Child) IsPolicyCopy() bool { return c.Component && IsKubernetes(c.Type) }

// Registered is a child after its step.
type Registered struct {
	URN     URN
	ID      string
	Outputs Value
	// Skipped says that the child is new, and was left out of the update.
	Skipped bool
	// Stepped says that the engine has created or updated a policy copy. The Outputs of one are its inputs, with any remediations.
	Stepped bool
}

// IsKubernetes reports whether resources of a type are the Kubernetes provider's.
func IsKubernetes(resourceType string) bool { return strings.HasPrefix(resourceType, "kubernetes:") }

// KubernetesType is the type of an object's resource.
func KubernetesType(body object.Fields) string {
	gvk := body.GVK()
	return fmt.Sprintf("kubernetes:%s/%s:%s", cmp.Or(gvk.Group, "core"), gvk.Version, gvk.Kind)
}

// RegisterChild declares a child, and returns when the engine has done its step.
func (c *Component) RegisterChild(ctx context.Context, child Child) (Registered, error) {
	if child.Unchecked || child.Final || child.Withheld != nil || child.Hidden != nil || len(child.IgnoreChanges) > 0 {
		if err := c.watchTransforms(ctx); err != nil {
			return Registered{}, err
		}
		defer c.expect(&c.shared.finalizing, child, child)()
	}
	req := c.request(child)
	urn, bound := c.newURN(string(c.URN), child.Type, child.Name), &pulumirpc.RegisterResourceRequest_ResourceHooksBinding{}
	if child.OnFailure != nil {
		c.shared.failing.Store(urn, child.OnFailure)
	}
	// A part's step calls StepFailed itself.
	if child.OnFailure != nil && child.Writes != "" {
		req.Hooks, bound.OnError = bound, []string{c.failureHook}
	}
	if prepare := child.Prepare; prepare != nil {
		// With an OnFailure, the error becomes a part of the chart's own.
		told := c.Log.Failure
		if child.OnFailure != nil {
			told = c.Log.CleanError
		}
		child.Prepare = func() error { return told(prepare()) }
	}
	if child.IsPolicyCopy() {
		child.stepInputs = make(chan Value, 1)
	}
	if child.Prepare != nil || child.IsPolicyCopy() {
		c.shared.preparing.Store(urn, child)
		req.Hooks, bound.BeforeCreate, bound.BeforeUpdate = bound, []string{c.stepHook}, []string{c.stepHook}
	}
	response, err := c.monitor.register(ctx, req, child.Inputs)
	if err != nil {
		return Registered{}, err
	}
	if _, isSkipped := c.shared.skipped.Load(urn); isSkipped {
		return Registered{}, ErrSkipped
	}
	done := Registered{URN: URN(response.GetUrn()), ID: response.GetId(), Outputs: Struct(response.GetObject()), Skipped: response.GetUnknown()}
	if !child.Component {
		return done, nil
	}
	// A policy on the whole stack reads the outputs.
	select {
	case done.Outputs = <-child.stepInputs:
		done.Stepped = true
	default:
		if child.IsPolicyCopy() && child.Old != nil {
			done.Outputs = Struct(child.Old.wireInputs())
		}
	}
	err = c.monitor.registerOutputs(ctx, done.URN, done.Outputs.wire.GetStructValue())
	return done, err
}

func (c *Component) request(child Child) *pulumirpc.RegisterResourceRequest {
	req := &pulumirpc.RegisterResourceRequest{
		Type: child.Type, Name: child.Name, Parent: string(c.URN), Custom: !child.Component, Provider: child.Provider,
		ImportId: child.Import, IgnoreChanges: child.IgnoreChanges, AdditionalSecretOutputs: child.SecretOutputs, HideDiffs: child.HideDiffs,
	}
	for _, urn := range child.DependsOn {
		if urn != "" {
			req.Dependencies = append(req.Dependencies, string(urn))
		}
	}
	if child.Unprotected {
		req.Protect, req.RetainOnDelete = new(false), new(false)
	}
	if child.Retain {
		req.RetainOnDelete = new(true)
	}
	if child.Old != nil && child.Old.URN != c.newURN(string(c.URN), child.Type, child.Name) {
		req.Aliases = []*pulumirpc.Alias{{Alias: &pulumirpc.Alias_Urn{Urn: string(child.Old.URN)}}}
	}
	if IsKubernetes(child.Type) && !child.Component && child.Replacement != CreateFirst {
		req.DeleteBeforeReplace, req.DeleteBeforeReplaceDefined = true, true
	}
	switch child.Replacement {
	case Never:
		// The engine imports nothing under an ID that it has already, and replaces nothing that names one.
		req.ImportId = child.Old.ResourceID
	case OnAnyChange, CreateFirst:
		req.ReplaceOnChanges = []string{"*"}
	}
	return req
}
