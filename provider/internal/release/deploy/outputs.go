package deploy

import (
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
)

// This file gives a Chart's outputs, as schema.json describes them. Each mode adds those that it knows.

func (c *children) unknownOutputs(release object.Owner) map[string]any {
	outputs := map[string]any{"name": release.Name, "namespace": release.Namespace}
	for _, name := range []string{"resources", "version", "notes", "plan", "addresses", "revision", "allCurrent"} {
		outputs[name] = object.Unknown
	}
	for _, name := range c.In.Unknown {
		if outputs[name] != nil {
			outputs[name] = object.Unknown
		}
	}
	return outputs
}

// plannedOutputs has those that follow from the plan.
func (c *children) plannedOutputs() map[string]any {
	outputs := c.unknownOutputs(c.Loaded.Release)
	outputs["version"], outputs["resources"] = c.Loaded.Chart.Helm.Metadata.Version, c.resources()
	if !c.Loaded.Wanted.Guessed {
		outputs["revision"], outputs["plan"] = c.Decision.Revision, c.waves()
	}
	return outputs
}

func (c *children) resources() []any {
	references := []any{}
	for _, node := range c.Checked.Plan.Objects() {
		if child := c.Checked.Child(node); child.IsObject() && !child.Direct {
			references = append(references, engine.Reference(c.at(node).urn, c.at(node).id))
		}
	}
	return references
}

func (c *children) waves() []any {
	waves := []any{}
	for i, nodes := range c.Checked.Plan.Waves() {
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
func (c *children) notes() any {
	notes := c.Loaded.Result.Output.Notes
	shows := func(value string) bool { return len(value) >= shortPassword && secrecy.Occurs(value, notes) }
	if notes != "" && (c.Secrets.Reveals(notes) || slices.ContainsFunc(c.Loaded.Result.Everything(), func(o *object.Object) bool {
		return o.Is(object.Secret) && slices.ContainsFunc(secrecy.SecretData(o.Body), shows)
	})) {
		return engine.Secret(notes)
	}
	return notes
}

func addressKey(node *plan.Node) string { return node.Kind + "/" + node.Path() }

func (c *children) addresses() (map[string]any, error) {
	addresses := map[string]any{}
	for _, node := range c.Checked.Plan.Objects() {
		if !node.Is(object.Service, object.Ingress) {
			continue
		}
		live := c.at(node).written
		if readiness.HasOwnRule(node.Object) || live["spec"] == nil {
			watch, err := c.Observed.Watches.Of(node.Body.GVK(), live.ID().Namespace)
			if err != nil && !c.Checked.Child(node).Writes {
				// The run has warned that the kind may not be listed, and the last address stands.
				if last := c.Observed.Stack.Chart.Inputs().Get("addresses", addressKey(node)); last != nil {
					addresses[addressKey(node)] = engine.ConcealValue(last, c.Secrets)
				}
				continue
			} else if err != nil {
				return nil, err
			}
			live = watch.Get(live.ID().Name)
		}
		if address := readiness.Address(live); address != "" {
			addresses[addressKey(node)] = engine.ConcealValue(address, c.Secrets)
		}
	}
	return addresses, nil
}

func (c *children) allCurrent() map[string]any {
	stale, unknown := []any{}, []any{}
	for _, node := range c.Checked.Plan.Objects() {
		live := c.Checked.Child(node).Before
		if c.at(node).changed {
			live = c.at(node).written
		}
		switch hash := live.Annotation(object.SpecHash); {
		case !node.IsWorkload() || live == nil:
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
