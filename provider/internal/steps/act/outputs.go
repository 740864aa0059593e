package act

import (
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/images"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check"
)

// This file gives a Chart's outputs, as schema.json describes them.

// UnknownOutputs are those of a run that has no render.
func UnknownOutputs(release object.Owner, unknownInputs []string) map[string]any {
	outputs := map[string]any{"name": release.Name, "namespace": release.Namespace}
	for _, name := range []string{"resources", "version", "notes", "plan", "addresses", "revision", "allCurrent", "fields", "images"} {
		outputs[name] = object.Unknown
	}
	for _, name := range unknownInputs {
		if outputs[name] != nil {
			outputs[name] = object.Unknown
		}
	}
	return outputs
}

// PlannedOutputs has those that follow from the plan.
func PlannedOutputs(r check.Facts, planned *plan.Plan, references []any) map[string]any {
	outputs := UnknownOutputs(r.Loaded.Release, r.In.Unknown)
	_, outputs["version"] = r.Loaded.ChartVersion()
	outputs["resources"], outputs["notes"] = append([]any{}, references...), notesLike(r, object.Unknown)
	if !r.Decision.Guesses() {
		outputs["revision"], outputs["plan"] = r.Decision.Revision, waves(planned)
	}
	return outputs
}

// FileOutputs are those of a chart that is rendered to a directory, where nothing runs.
func FileOutputs(r check.Facts, planned *plan.Plan, references []any) map[string]any {
	outputs := PlannedOutputs(r, planned, references)
	if !r.Decision.Guesses() {
		outputs["notes"], outputs["addresses"], outputs["allCurrent"] = Notes(r), map[string]any{}, allCurrent([]any{}, []any{})
		var objects []*object.Object
		for _, node := range planned.Objects() {
			objects = append(objects, node.Object)
		}
		outputs["fields"], outputs["images"] = map[string]any{}, imageList(objects, r.Secrets, false)
	}
	return outputs
}

// secretsIn gives the secrets, and the texts of an object's hidden fields, for an output that is read from that object.
func secretsIn(secrets *secrecy.Set, rendered *render.Result, id object.ID) *secrecy.Set {
	all := &secrecy.Set{}
	all.AddStrings(secrets.Strings()...)
	for _, o := range rendered.Written() {
		if o.ID == id {
			all.AddStrings(o.HiddenLeaves()...)
		}
	}
	return all
}

// imageList is secret as a whole if an image is, since that is all that a guess can say of it.
func imageList(objects []*object.Object, secrets *secrecy.Set, guessed bool) any {
	var bodies []object.Fields
	for _, o := range objects {
		bodies = append(bodies, o.Body)
	}
	list := []any{}
	for _, image := range images.Of(bodies...) {
		list = append(list, image)
	}
	output := any(list)
	if guessed {
		output = object.Unknown
	}
	if secrets.RevealedIn(list) || slices.ContainsFunc(objects, hidesAnImage) {
		return engine.SecretField(output)
	}
	return output
}

func hidesAnImage(o *object.Object) bool {
	if o.Hidden == nil {
		return false
	}
	shown := o.Clone().Body
	for _, path := range o.Hidden {
		path.Replace(shown, object.MapLeaves(path.In(shown), func(any) any { return "hidden" }))
	}
	return !slices.Equal(images.Of(o.Body), images.Of(shown))
}

func (x *executor) references() (references []any) {
	for _, node := range x.Checked.Plan.Objects() {
		if r := x.at(node); r.URN != "" {
			references = append(references, engine.Reference(r.URN, r.ID))
		}
	}
	return references
}

func waves(planned *plan.Plan) []any {
	waves := []any{}
	for i, nodes := range planned.Waves() {
		var objects []any
		for _, node := range nodes {
			objects = append(objects, node.String())
		}
		waves = append(waves, map[string]any{"wave": i + 1, "objects": objects})
	}
	return waves
}

// Notes is that output, which is secret if it shows one.
func Notes(r check.Facts) any {
	return notesLike(r, r.Loaded.Result.Output.Notes)
}

// notesLike gives text, as a secret if the notes are one.
func notesLike(r check.Facts, text string) any {
	if r.Loaded.Result.NotesShowSecret(r.Secrets) {
		return engine.SecretField(text)
	}
	return text
}

func addressKey(op *operation.Operation) string { return op.Kind + "/" + op.Wanted.Node.Path() }

func (x *executor) addresses() (map[string]any, error) {
	addresses := map[string]any{}
	for _, op := range x.Checked.Operations.Wanted {
		if !op.HasAddress() {
			continue
		}
		r := x.at(op.Wanted.Node)
		live := r.Object
		if !x.Cluster.Client.Serves(op.Wanted.Body.GVK()) {
			continue // the update has left out a Gateway, and its CRD
		}
		if readiness.HasOwnRule(op.Wanted.Node.Object) || live["spec"] == nil || r.LeftOut {
			watch, err := x.Cluster.Watches.Of(op.Wanted.Body.GVK(), op.Namespace)
			if err != nil && !op.Writes() {
				// The run has warned that the kind may not be listed, and the last address stands.
				if last := x.Observed.Stack.Chart.Inputs().Get("addresses", addressKey(op)); last != nil {
					addresses[addressKey(op)] = engine.ConcealValue(last, secretsIn(x.Secrets, x.Loaded.Result, op.ID))
				}
				continue
			} else if err != nil {
				return nil, err
			}
			live = watch.Get(op.Name)
		}
		if address := readiness.Address(live); address != "" {
			addresses[addressKey(op)] = engine.ConcealValue(address, secretsIn(x.Secrets, x.Loaded.Result, op.ID))
		}
	}
	return addresses, nil
}

func (x *executor) allCurrent() map[string]any {
	stale, unknown := []any{}, []any{}
	for _, op := range x.Checked.Operations.Wanted {
		live := op.Before()
		if r := x.at(op.Wanted.Node); r.changed || x.waiter != nil && op.Writes() && !r.LeftOut {
			live = r.Object
		}
		switch hash := live.Annotation(object.SpecHash); {
		case !op.IsWorkload() || op.Wanted.Body.PodTemplate() == nil || live == nil:
		case hash == "":
			unknown = append(unknown, op.String())
		case hash != op.Wanted.Declared.Annotation(object.SpecHash):
			stale = append(stale, op.String())
		}
	}
	return allCurrent(stale, unknown)
}

func allCurrent(stale, unknown []any) map[string]any {
	status := "True"
	if len(stale) > 0 {
		status = "False"
	} else if len(unknown) > 0 {
		status = "Unknown"
	}
	return map[string]any{"status": status, "stale": stale, "unknown": unknown}
}
