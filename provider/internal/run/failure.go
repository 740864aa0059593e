package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/crosschart"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// An error of Construct ends the whole update, whatever its flags are. So a chart fails by a step instead: the create of a Failure part, which
// never succeeds. The engine skips that if the update leaves the chart out, and goes on after it with --continue-on-error.

// Failure is a chart's run that has ended with an error.
type Failure struct {
	Setup
	Cause error
	// Result is nil if the run has not come to Act.
	*Result
	// StoreOutputs gives the engine the chart's outputs.
	StoreOutputs func(map[string]any)
	// CanContinue reports whether the engine takes an error of Construct without ending the update.
	CanContinue func() bool
}

// ErrContinues marks an error that the engine is to take so. The program gets it, and so declares nothing that depends on the chart.
var ErrContinues = errors.New("the update goes on without it")

// Told is the error of a chart whose cause has been logged.
func Told(chart string) error {
	return fmt.Errorf("%s: the chart has failed; its own error says why", text.Line(chart))
}

// Tell returns the error for Construct. If the update turns out to leave the chart out, it returns the chart as it last was.
func (f Failure) Tell(ctx context.Context) (*Result, error) {
	r, chart := &run{Setup: f.Setup, failed: true}, f.OtherCharts
	f.Result = cmp.Or(f.Result, &Result{})
	entries, _ := r.Engine.ReadState(ctx) // the failure is what the user must hear of
	chart.Expect(entries)
	hasBegun := f.IsIncluded || chart.HasFailedStep()
	if ctx.Err() != nil || errors.Is(f.Cause, engine.ErrEnded) {
		chart.SetOutcome(outcomeOfFailure(f.Cause, hasBegun, true))
		return nil, f.Cause
	}
	chart.SetOutcome(outcomeOfFailure(f.Cause, hasBegun, false))
	if errors.Is(f.Cause, engine.ErrSkipped) && !hasBegun {
		f.Cause = engine.ErrSkipped
	}
	var told sync.Once
	tell := func(error) { told.Do(func() { r.Log.Error(f.Cause.Error()) }) }
	if hasBegun {
		tell(nil)
	}
	answer := f.failStep(ctx, hasBegun, tell)
	if answer == nil && !hasBegun && r.In != nil {
		var result *Result
		if result, answer = r.leaveOut(ctx, tell); answer == nil {
			r.Log.Warn(fmt.Sprintf("this run leaves the chart out. One that includes it fails: %v", f.Cause))
			chart.SetOutcome(crosschart.LeftOut)
			return result, nil
		}
	}
	// An engine that is ending shows only a warning.
	if ctx.Err() != nil || errors.Is(answer, engine.ErrEnded) {
		told.Do(func() { r.Log.Warn(f.Cause.Error()) })
	}
	tell(nil)
	// The engine skips the step if a resource that the chart depends on has failed.
	chart.SetOutcome(outcomeOfFailure(f.Cause, hasBegun, errors.Is(answer, engine.ErrSkipped) && !hasBegun))
	return nil, f.lastError(ctx, answer)
}

// lastError waits until the engine may have Construct's error. answer is what the engine has made of the failed step.
func (f Failure) lastError(ctx context.Context, answer error) error {
	goesOn := errors.Is(answer, engine.ErrSkipped) || errors.Is(answer, engine.ErrStepFailed)
	if goesOn && f.CanContinue() && f.OtherCharts.Continue(ctx) == nil {
		return fmt.Errorf("%w; %w", Told(f.Chart.Name), ErrContinues)
	}
	if !errors.Is(answer, engine.ErrEnded) {
		_ = f.OtherCharts.End(ctx) // the chart's own error is the one to tell
	}
	return Told(f.Chart.Name)
}

// failStep returns nil if the update leaves the step out.
func (f Failure) failStep(ctx context.Context, isIncluded bool, onFailure func(error)) error {
	err := f.OtherCharts.Fail(ctx, isIncluded, func(others []string) {
		f.Log.Status(fmt.Sprintf("waiting for %s to end, since this chart's error would stop them: %s", text.List(others), text.FirstLine(f.Cause.Error())))
	})
	f.Log.Status("")
	if err != nil {
		return err
	}
	if f.Outputs != nil {
		f.StoreOutputs(f.Outputs)
	}
	if err := f.Engine.Declare(ctx); err != nil {
		return err
	}
	child := (&part.Registrar{Self: f.Self}).Child(part.FailureType, f.Chart.Name)
	child.Inputs, child.OnFailure = map[string]any{"metadata": part.Metadata(f.Chart.Name)}, onFailure
	_, err = f.Engine.RegisterChild(ctx, child)
	return err
}

// leaveOut registers what the run has not, as the state has it. That fails if the update targets a single one of the chart's resources.
func (r *run) leaveOut(ctx context.Context, onFailure func(error)) (*Result, error) {
	observed, err := observe.StateAlone(ctx, observe.Target{Chart: r.Chart, In: r.In, Kube: r.Kube, Stack: r.Engine})
	if err != nil {
		return nil, err
	}
	return r.leaveUnchanged(ctx, observed, &untargeted{run: r, onFailure: onFailure})
}

// untargeted is an engine on which the step of a resource fails before it writes. So a registration succeeds only if the update leaves it out.
type untargeted struct {
	*run
	onFailure func(error)

	mu       sync.Mutex
	children []engine.URN
}

func (u *untargeted) RegisterChild(ctx context.Context, child engine.Child) (engine.Registered, error) {
	// This may be a destroy. If the Uninstall refuses that, --continue-on-error spares only what it names.
	if child.Type == part.UninstallType {
		child.DependsOn = append(child.DependsOn, u.children...)
	}
	done, err := u.register(ctx, child)
	u.mu.Lock()
	defer u.mu.Unlock()
	u.children = append(u.children, done.URN)
	return done, err
}

func (u *untargeted) register(ctx context.Context, child engine.Child) (engine.Registered, error) {
	if child.Old != nil && u.OtherCharts.HasRegistered(child.Old.URN) {
		return engine.Registered{URN: child.Old.URN}, nil
	}
	// Only a change leads to a step. No provider replaces anything for this one.
	switch {
	case child.Component || child.Old == nil:
		return u.Engine.RegisterChild(ctx, child)
	case engine.IsKubernetes(child.Type):
		object.Fields(child.Inputs).Set("targeted-", "metadata", "generateName")
		child.Replacement = engine.Never
	default:
		child.Inputs["targeted"] = true
	}
	child.IgnoreChanges, child.Prepare = nil, func() error {
		u.onFailure(nil)
		return errors.New("the chart has failed; its own error says why")
	}
	return u.Engine.RegisterChild(ctx, child)
}

// outcomeOfFailure is told whether the engine has called the chart off, so that its error is not its own.
func outcomeOfFailure(cause error, hasBegun, isCalledOff bool) crosschart.Outcome {
	switch {
	case errors.Is(cause, act.ErrRolledBack):
		return crosschart.RolledBack
	case !isCalledOff:
		return crosschart.Failed
	case hasBegun:
		return crosschart.Stopped
	}
	return crosschart.NotStarted
}

func outcomeOfSuccess(result *Result) crosschart.Outcome {
	switch d := result.Facts.Decision; {
	case !result.IsIncluded && d.Opens():
		return crosschart.LeftOut
	case !result.IsIncluded:
		return crosschart.Unchanged
	case d.Install && d.Enforces():
		return crosschart.Installed
	case d.Enforces() && d.Action != decide.Adopt && result.Facts.In.RollbackTo == 0:
		return crosschart.Upgraded
	}
	return crosschart.Updated
}

// sayLeftOut follows a headline that the engine has not let come true. The outputs that describe a revision stay those of the last.
func (r *run) sayLeftOut(observed *observe.Observed, outputs map[string]any) {
	r.Log.Info("this run leaves the chart's release out: it makes no revision, and runs no hook. To target a whole chart, add --target-dependents")
	if last := observed.Stack.Chart; last != nil && last.Inputs()["revision"] != nil {
		kept := last.Unchanged()
		maps.DeleteFunc(kept, func(name string, _ any) bool {
			return !slices.Contains([]string{"revision", "version", "plan", "notes", "images"}, name)
		})
		maps.Copy(outputs, kept)
	}
}
