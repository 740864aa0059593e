package act

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
)

// parts registers what stands before and after a chart's objects, alike in an update and in a preview.
type parts struct {
	Work
	// hooks are the run's own copies, which note their runs and take a policy's remediations.
	hooks   []*hooks.Hook
	release engine.URN
	// remediated has the bodies that a policy has made of the wanted ones.
	remediated map[object.ID]object.Fields
	// unreviewed is set if the engine has left the Review, or the policy copy of a changed hook, out of the run.
	unreviewed error
	// refusal is that of the Release's step in a preview.
	refusal atomic.Pointer[error]
}

// final is a wanted object's operation, with any remediation.
func (p *parts) final(op *operation.Operation) *operation.Operation {
	if body := p.remediated[op.ID]; body != nil {
		return op.WithBody(body)
	}
	return op
}

// finalResult has the wanted objects and the hooks, as the transforms and the policies have left them.
func (p *parts) finalResult() *render.Result {
	final := &render.Result{NotesAreHidden: p.Loaded.Result.NotesAreHidden}
	for _, op := range p.Checked.Operations.Wanted {
		final.Objects = append(final.Objects, p.final(op).Object())
	}
	for _, hook := range p.hooks {
		final.Hooks = append(final.Hooks, hook.Hook)
	}
	return final
}

// registerOpening registers what follows the Review and precedes the rollout: the Release, the Prune part, and the held
// children, for which another chart may be waiting. A new Namespace that is to hold the record must come even before the
// Release. Any other comes after it, since only the Release's step may refuse the update, or show that it is one.
func (p *parts) registerOpening(ctx context.Context, x *executor) error {
	if err := p.Backend.Start(ctx, p.Decision, x.isOpen); err != nil {
		return err
	}
	writeHome := sync.OnceValue(func() error { return x.rollout.Run(ctx, plan.HomeStage, nil) })
	if nodes := p.Checked.Plan.Objects(); p.release == "" {
		var home engine.URN
		if p.Checked.ReleaseRefusal() == nil && len(nodes) > 0 && nodes[0].Stage == plan.HomeStage && p.Checked.Operations.Of(nodes[0]).Live == nil {
			if err := writeHome(); err != nil {
				return err
			}
			home = x.at(nodes[0]).URN
		}
		if err := p.registerRelease(ctx, home); err != nil {
			return err
		}
	}
	if err := writeHome(); err != nil {
		return err
	}
	after, err := p.registerPrune(ctx, x)
	if err == nil {
		err = p.Backend.Hold(ctx, after)
	}
	x.held = err == nil
	return err
}

func (p *parts) registerRelease(ctx context.Context, home engine.URN) error {
	name, version := p.Loaded.ChartVersion()
	extra := map[string]any{
		"chart": name + "-" + version, "revision": p.Decision.Revision, part.AttemptInput: p.Decision.Attempt,
		"resourcePrefix": p.In.Prefix(p.Chart.Name), "createNamespace": p.In.CreateNamespace, "salt": engine.Secret(p.Observed.Salt),
	}
	if p.Decision.Guesses() {
		extra["revision"], extra[part.AttemptInput] = object.Unknown, object.Unknown
	}
	child := p.Registrar.Child(part.ReleaseType, p.Chart.Name, home)
	child.Old = p.Findings.Predecessor
	// A refused rename has left the new component in the state, and the engine no longer follows its alias.
	if last := p.Observed.Stack.Release; last != nil {
		child.Old = last.Entry
	}
	done, err := p.Registrar.RegisterPart(ctx, child, part.State{Deletion: p.Registrar.Deletion}, extra)
	if err != nil {
		return fmt.Errorf("open release %s: %w", p.Loaded.Release, err)
	}
	p.release = done.URN
	if refusal := p.refusal.Load(); refusal != nil {
		return *refusal
	}
	return nil
}

// admit has the refusals that only the Release's step may make. One is a new URN that has no alias: the engine also
// follows the aliases of a chart's parents. The others are the dry runs' and drift's, which must not stop a destroy, a refresh, a
// rollback, or an update that targets something else.
func (p *parts) admit(step part.Step) error {
	rec := p.Observed.Record
	if rec != nil && rec.Owner != string(p.Chart.URN) && (step.Old == nil || step.Old.Release() != p.Loaded.Release) {
		return errors.New(decide.OwnedBy(p.Loaded.Release, rec.Owner, string(p.Chart.URN)))
	}
	if p.Decision.Action == decide.RollBack {
		return nil
	}
	if p.unreviewed != nil && p.Decision.Opens() {
		return p.unreviewed
	}
	return p.Checked.ReleaseRefusal()
}

// pruning lists the operations that come at the end of the update: those that chartwave carries out, and the deletions that the engine makes.
func (p *parts) pruning() (ours []*operation.Operation, engines []object.ID) {
	for _, op := range p.Checked.Operations.Leaving {
		if op.Action == operation.Delete && p.Backend.EngineDeletes(op) {
			engines = append(engines, op.ID)
		} else if op.Prunes() {
			ours = append(ours, op)
		}
	}
	return ours, engines
}

// registerPrune replaces the Prune part if there is anything to prune. The engine deletes the old one once the whole
// program has succeeded, when a later chart has taken what it wants. It returns the part that the objects follow.
func (p *parts) registerPrune(ctx context.Context, x *executor) (engine.URN, error) {
	old := p.Observed.Stack.Prune
	if old == nil && !p.Decision.Opens() {
		return p.release, nil
	}
	child, pruning := p.Registrar.Child(part.PruneType, p.Chart.Name, p.release), ""
	if old != nil {
		child.Old, pruning = old.Entry, old.Inputs().Str(part.PruningInput)
	}
	if ids := p.Checked.Operations.Where((*operation.Operation).Prunes); ids != nil {
		pruning = fmt.Sprintf("%s in attempt %d", text.Count(len(ids), "object"), p.Decision.Attempt)
	}
	child.Inputs = map[string]any{"metadata": part.Metadata(p.Loaded.Release.Name), part.PruningInput: pruning}
	done, err := p.Registrar.RegisterChild(ctx, child)
	// The engine tells nobody whether it will delete a child that has left. It does show whether the update has this part.
	leftOut := err == nil && !p.Chart.Preview && (done.Skipped || done.Outputs.At(part.PruningInput).Str() != pruning)
	x.mayPrune = x.isOpen() && !leftOut
	displacing := p.Checked.Operations.Where(func(op *operation.Operation) bool { return op.Displaces != nil })
	if displacing != nil && leftOut && x.isOpen() {
		return "", fmt.Errorf("what has left the chart must be deleted before %s can be written, and this update leaves out the chart's Prune resource; "+
			"target the whole chart, with --target-dependents", text.List(displacing))
	}
	if done.Skipped {
		return p.release, err
	}
	return done.URN, err
}

// registerClosing registers what follows the rollout, and returns the outputs that an update and its preview have in common.
func (p *parts) registerClosing(ctx context.Context, x *executor) (map[string]any, error) {
	if err := p.registerUninstall(ctx, x, nil); err != nil {
		return nil, err
	}
	var events []string
	for _, event := range []render.Event{render.PreDelete, render.PostDelete} {
		if batches := hooks.Schedule(p.Loaded.Hooks, event, p.In.Hooks); len(batches) > 0 {
			events = append(events, fmt.Sprintf("%s %s", event, hooks.Describe(batches)))
		}
	}
	// The preview of a destroy shows these children as retained.
	data := p.Checked.Operations.Where(func(op *operation.Operation) bool {
		return op.Wanted != nil && !op.Wanted.Retain && (op.HoldsData() || op.Wanted.Body.DeletesClaims())
	})
	outputs := PlannedOutputs(p.Facts, p.Checked.Plan, x.references())
	outputs["images"] = imageList(p.finalResult().Written(), p.Checked.Secrets, p.Decision.Guesses())
	p.addSources(outputs)
	return outputs, errors.Join(p.registerLabel(ctx, part.DeleteHooksType, strings.Join(events, "; ")),
		p.registerLabel(ctx, part.DeleteDataType, text.List(data)))
}

// registerLabel puts words in a resource's name. A stack that lacks the resource gets it with its next change.
func (p *parts) registerLabel(ctx context.Context, labelType, words string) error {
	old := p.Observed.Stack.Label(labelType)
	name := p.Chart.Name + part.Labels[labelType] + text.Line(p.Log.Clean(words))
	switch {
	// A preview that lacks an input may lack the objects, too.
	case p.Decision.Guesses() && words == "" && old != nil:
		name = old.URN.Name()
	case words == "" || p.Chart.Retain || old == nil && !p.Decision.Opens() && !p.Decision.Guesses():
		return nil
	}
	child := p.Registrar.Child(labelType, name)
	child.Old, child.Inputs = old, map[string]any{"metadata": part.Metadata("")}
	_, err := p.Registrar.RegisterChild(ctx, child)
	return err
}

func (p *parts) hasPreDeleteHooks() bool {
	return hooks.Schedule(p.Loaded.Hooks, render.PreDelete, p.In.Hooks) != nil
}

// registerUninstall depends on the chart, which the engine expands for the order of deletion. It does not for --continue-on-error,
// so it names each child too. rest are those that x has not come to.
func (p *parts) registerUninstall(ctx context.Context, x *executor, rest []engine.URN) error {
	child := p.Registrar.Child(part.UninstallType, p.Chart.Name, append(rest, p.Chart.URN, p.release)...)
	for _, node := range p.Checked.Plan.Objects() {
		if r := x.at(node); r.done.Load() && (!r.LeftOut || r.ID != "" || p.Chart.Preview) {
			child.DependsOn = append(child.DependsOn, r.URN)
		}
	}
	_, err := p.Registrar.RegisterPart(ctx, child, part.State{Deletion: p.Registrar.Deletion, Retained: p.retainedChildren()}, nil)
	return err
}

// retainedChildren is a hash of the children whose objects the engine must not delete, or "". It changes only with an attempt.
func (p *parts) retainedChildren() string {
	if last := p.Observed.Stack.Uninstall; last != nil && !p.Decision.Opens() {
		return last.State.Retained
	}
	retained := p.Checked.Operations.Where(func(op *operation.Operation) bool {
		if op.Wanted == nil {
			return op.Action != operation.Delete && op.Live != nil && p.Backend.HasResource(&plan.Node{Object: &object.Object{ID: op.ID}})
		}
		return op.Wanted.Retain && !op.Wanted.Shared && p.Backend.HasResource(op.Wanted.Node)
	})
	switch {
	case p.Decision.Guesses():
		return object.Unknown
	case retained == nil:
		return ""
	}
	return object.Hash(retained, "")
}
