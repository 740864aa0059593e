package provider

import (
	"context"
	"slices"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/secrecy"
)

// outputs are a Chart's outputs, as schema.json describes them.
func (c *construction) outputs() (map[string]any, error) {
	outputs := map[string]any{"name": c.owner.Name, "namespace": c.owner.Namespace}
	for _, name := range []string{"resources", "version", "notes", "plan", "addresses", "revision", "allCurrent"} {
		outputs[name] = object.Unknown
	}
	for _, name := range c.in.unknown {
		if outputs[name] != nil {
			outputs[name] = object.Unknown
		}
	}
	if c.plan == nil {
		return outputs, nil
	}
	outputs["version"], outputs["resources"] = c.chart.Metadata.Version, c.resources()
	if !c.revision.guessed {
		outputs["revision"], outputs["plan"] = c.revision.number, c.waves()
	}
	// The up renders afresh, and the notes may hold a generated value.
	if !c.preview() || !c.revision.fresh {
		outputs["notes"] = c.notes()
	}
	if c.preview() && c.revision.opens {
		return outputs, nil
	}
	var err error
	outputs["allCurrent"] = c.allCurrent()
	outputs["addresses"], err = c.addresses()
	return outputs, err
}

func (c *construction) respond(ctx context.Context) (*pulumirpc.ConstructResponse, error) {
	outputs, err := c.outputs()
	if err != nil {
		return nil, err
	}
	response := &pulumirpc.ConstructResponse{Urn: string(c.urn), StateDependencies: map[string]*pulumirpc.ConstructResponse_PropertyDependencies{}}
	if response.State, err = structpb.NewStruct(outputs); err != nil {
		return nil, err
	}
	for name := range outputs {
		response.StateDependencies[name] = &pulumirpc.ConstructResponse_PropertyDependencies{Urns: []string{string(c.urn)}}
	}
	return response, c.monitor.registerOutputs(ctx, string(c.urn), response.GetState())
}

func (c *construction) resources() []any {
	references := []any{}
	for _, node := range c.plan.Objects() {
		if child := c.children[node]; child.resourceType != crdType {
			references = append(references, reference(child.urn, child.id))
		}
	}
	return references
}

func (c *construction) waves() []any {
	waves := []any{}
	for i, nodes := range c.plan.Waves() {
		var objects []any
		for _, node := range nodes {
			objects = append(objects, node.String())
		}
		waves = append(waves, map[string]any{"wave": i + 1, "objects": objects})
	}
	return waves
}

// A Secret's shorter values are more often a user name or a port than a generated password.
const shortPassword = 8

// notes are secret if they show a secret input, or a password from one of the chart's own Secrets.
func (c *construction) notes() any {
	notes := c.result.Output.Notes
	shows := func(value string) bool { return len(value) >= shortPassword && secrecy.Occurs(value, notes) }
	if notes != "" && (c.secrets.Reveals(notes) || slices.ContainsFunc(c.result.Everything(), func(o *object.Object) bool {
		return o.Is(object.Secret) && slices.ContainsFunc(secrecy.SecretData(o.Body), shows)
	})) {
		return secret(notes)
	}
	return notes
}

func (c *construction) addresses() (map[string]any, error) {
	addresses := map[string]any{}
	for _, node := range c.plan.Objects() {
		if c.store == nil || !node.Is(object.Service, object.Ingress) {
			continue
		}
		live := c.children[node].written
		if readiness.HasOwnRule(node.Object) {
			watch, err := c.watches.Of(node.Body.GVK(), live.ID().Namespace)
			if err != nil {
				return nil, err
			}
			live = watch.Get(live.ID().Name)
		}
		if address := readiness.Address(live); address != "" {
			addresses[node.Kind+"/"+node.Path()] = concealValue(address, &c.secrets)
		}
	}
	return addresses, nil
}

func (c *construction) allCurrent() map[string]any {
	stale, unknown := []any{}, []any{}
	for _, node := range c.plan.Objects() {
		child := c.children[node]
		live := child.before
		if child.changed && !c.preview() {
			live = child.written
		}
		switch hash := live.Annotation(object.SpecHash); {
		case !node.IsWorkload() || live == nil || c.store == nil:
		case hash == "":
			unknown = append(unknown, node.String())
		case hash != node.Body.Annotation(object.SpecHash):
			stale = append(stale, node.String())
		}
	}
	status := "True"
	if len(stale) > 0 {
		status = "False"
	} else if len(unknown) > 0 {
		status = "Unknown"
	}
	return map[string]any{"status": status, "stale": stale, "unknown": unknown}
}
