package act

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/stamp"
)

// The engine holds a resource against the saved plan and the policies when it is registered. That is too late for a
// child, by when hooks have run, and never happens for what chartwave writes itself. So the Review part comes first, and
// its inputs say all that the run will write. A policy copy of each hook follows it.

// registerReview registers it, and takes over what the policies' remediations have changed. A stack that lacks the part
// gets it with its next change.
func (p *parts) registerReview(ctx context.Context) error {
	if p.Observed.Stack.Review == nil && !p.Decision.Opens() {
		return nil
	}
	shown := p.reviewInputs()
	p.Registrar.Review.Set(shown)
	child := p.Registrar.Child(part.ReviewType, p.Chart.Name)
	child.Inputs = map[string]any{"metadata": part.Metadata(p.Loaded.Release.Name), part.OwnerInput: string(p.Chart.URN)}
	if _, err := p.Registrar.RegisterChild(ctx, child); err != nil {
		return fmt.Errorf("have Pulumi check what release %s will write: %w", p.Loaded.Release, err)
	}
	passed, ok := p.Registrar.Review.Passed()
	if !ok {
		// The policies would check a new copy although the update leaves it out.
		p.unreviewed = errUnreviewed
		return p.registerUnchanged(ctx, p.Observed.Stack.HookCopies)
	}
	copies, err := p.registerHookCopies(ctx)
	if err != nil {
		return err
	}
	return p.remediate(engine.Encode(shown), passed, copies)
}

const targetAll = "target the whole chart, with --target-dependents"

var errUnreviewed = errors.New("this update leaves out the chart's Review resource, so no plan or policy would see what it writes; " + targetAll)

// checkInput is the one input of a hook's copy that is no field of the hook. The engine tells what the policies have made of a
// component only in a step, and has none for one that is left out or unchanged. A new value here rules out the second.
const checkInput = "chartwaveCheck"

// registerHookCopies shows each hook to the policies that know only kubernetes:* types. It returns the copies as those have
// passed them, by the hooks' keys. A run that changes nothing adds no copy and drops none.
func (p *parts) registerHookCopies(ctx context.Context) (map[string]engine.Value, error) {
	passed, keyed, rest := map[string]engine.Value{}, p.reviewedHooks(), slices.Clone(p.Observed.Stack.HookCopies)
	for _, key := range slices.Sorted(maps.Keys(keyed)) {
		child, needsStep := p.hookCopy(key, keyed[key].Object)
		if child.Old == nil && !p.Decision.Opens() {
			continue
		}
		done, err := p.Registrar.RegisterChild(ctx, child)
		if err != nil {
			return nil, fmt.Errorf("have Pulumi check %s: %w", key, err)
		}
		if needsStep && !done.Stepped && p.unreviewed == nil {
			p.unreviewed = fmt.Errorf("this update leaves out the resource %q, so the hook would not run as the policies have passed it; %s", child.Name, targetAll)
		}
		if done.Stepped || !needsStep && len(done.Outputs.Fields()) > 0 {
			passed[key] = done.Outputs
		}
		rest = slices.DeleteFunc(rest, func(e *engine.Entry) bool { return e == child.Old })
	}
	if p.Decision.Opens() && !p.Decision.Guesses() {
		return passed, nil
	}
	return passed, p.registerUnchanged(ctx, rest)
}

func (p *parts) registerUnchanged(ctx context.Context, entries []*engine.Entry) error {
	var unchanged []engine.Child
	for _, e := range entries {
		unchanged = append(unchanged, p.Registrar.Unchanged(e))
	}
	return p.Registrar.RegisterAll(ctx, unchanged)
}

// hookCopy needs a step if the hook may run, and is not what the policies last passed.
func (p *parts) hookCopy(key string, hook *object.Object) (child engine.Child, needsStep bool) {
	hook = p.foreseen(hook, p.Loaded.Generated)
	child = p.Registrar.PolicyCopy(engine.KubernetesType(hook.Body), key)
	child.Inputs, child.Hidden, child.Old = engine.ConcealValues(hook, p.Checked.Secrets), hook.Hidden, p.Observed.Stack.CopyOf(child)
	last := child.Old.Inputs()
	if check := last[checkInput]; check != nil {
		child.Inputs[checkInput] = check
	}
	// The chart's summary has the hook's changes, without what is hidden. The engine would show a field that has only turned secret.
	child.HideDiffs = []string{"*"}
	needsStep = p.Decision.Opens() && !reflect.DeepEqual(engine.Encode(child.Inputs).Object(), last)
	switch {
	case !needsStep || child.Old == nil:
	case p.Chart.Preview:
		child.Inputs[checkInput] = object.Unknown
	default:
		child.Inputs[checkInput] = rand.Text()
	}
	return child, needsStep
}

// reviewInputs has a key for each hook, each write and each deletion.
func (p *parts) reviewInputs() map[string]any {
	inputs, guesses := map[string]any{}, p.Decision.Guesses()
	// This binds the fixed text of a field that is partly generated.
	inputs["chartAndValues"] = engine.Secret(p.Loaded.Wanted.Fingerprint)
	if guesses {
		inputs["chartAndValues"] = engine.Secret(object.Unknown)
	}
	maps.Copy(inputs, p.secretFields())
	for key, hook := range p.reviewedHooks() {
		inputs[key] = p.reviewedBody(hook.Object, p.Loaded.Generated)
	}
	for _, op := range p.Checked.Operations.All() {
		if op.Action == operation.Delete || op.Action == operation.Recreate {
			inputs["delete "+op.Qualified()] = true
		}
		// A plain unknown also matches a key that the update lacks. A secret one does not, on older versions of Pulumi.
		mayWrite := guesses && op.Wanted != nil && (!op.Writes() || op.InPlace() && object.HasUnknown(map[string]any(op.Wanted.Body)))
		switch {
		case op.Wanted == nil:
		case mayWrite && p.isReviewedWhole(op):
			inputs[op.Qualified()] = object.Unknown
		case mayWrite:
			inputs[op.Qualified()] = engine.Secret(object.Unknown)
		case !op.Writes() && (p.isReviewedWhole(op) || !p.Chart.ContentFromOthers):
		case p.isReviewedWhole(op):
			inputs[op.Qualified()] = p.reviewedBody(op.Object(), op.Wanted.Generated)
		default:
			// Each hash is secret, since a preview cannot always tell which will be of a secret.
			inputs[op.Qualified()] = engine.Secret(reviewedHash(op.Wanted))
		}
	}
	return inputs
}

// secretFields says which fields and outputs are secret. A plan takes an unknown only for a value of the same secretness,
// and an input that was a plain unknown may turn out to be secret. With these keys, the plan stops that update before
// its first write, and not at the object.
func (p *parts) secretFields() map[string]any {
	inputs := map[string]any{}
	if p.Loaded.Result.NotesShowSecret(p.Secrets) {
		inputs["secret output notes"] = true
	}
	for _, op := range p.Checked.Operations.Wanted {
		key, w := "secret fields of "+op.Qualified(), op.Wanted
		isChild, unknown := p.Backend.HasResource(w.Node), p.Loaded.UnknownShapes[w.Node.ID]
		switch {
		case w.Shared:
		// The paths below an unknown are not known. A child has none below a list.
		case unknown.Map || unknown.InList && !isChild:
			inputs[key] = object.Unknown
		default:
			concealed := engine.Conceal(op.Object(), p.Checked.Secrets)
			if paths := engine.SecretPaths(concealed, isChild); paths != nil {
				inputs[key] = strings.Join(paths, ", ")
			}
		}
	}
	return inputs
}

// isReviewedWhole reports whether a policy has no other chance to see an object before it is written. The rest, and the
// shared CRDs, would only swell the state.
func (p *parts) isReviewedWhole(op *operation.Operation) bool {
	return !op.Wanted.Shared && !p.Backend.HasResource(op.Wanted.Node)
}

func (p *parts) reviewedBody(o *object.Object, generated object.Generated) map[string]any {
	return engine.Conceal(p.foreseen(o, generated), p.Checked.Secrets)
}

// foreseen has, in a preview, an unknown for each field that the update will generate anew.
func (p *parts) foreseen(o *object.Object, generated object.Generated) *object.Object {
	if p.Chart.Preview {
		return o.WithBody(generated.Replace(o.Body, p.Checked.Secrets.UnknownFor))
	}
	return o
}

// reviewedHash is the same in a preview and in its update, unlike the content hash, which has the salt and what is generated.
func reviewedHash(w *operation.Wanted) string {
	if w.Shared && !w.Generated[w.Hash] {
		return w.Hash
	}
	return object.Hash(stamp.WithoutHashes(w.Generated.Replace(w.Body, func(any) string { return "" })), "")
}

// reviewedHooks gives each hook that may run, now or in a later run, its key.
func (p *parts) reviewedHooks() map[string]*hooks.Hook {
	keyed := map[string]*hooks.Hook{}
	for _, hook := range p.hooks {
		if p.In.Hooks.Disabled || !p.In.Hooks.Test && slices.Equal(hook.Events(), []render.Event{render.Test}) {
			continue
		}
		id := hook.Shown()
		if p.Loaded.Generated[id.Name] || object.IsUnknown(hook.Body.Str("metadata", "name")) {
			id.Name = "*"
		}
		key := engine.HookPrefix + p.Log.Clean(id.Qualified())
		for n := 2; keyed[key] != nil; n++ {
			key = fmt.Sprintf("%s%s (%d)", engine.HookPrefix, p.Log.Clean(id.Qualified()), n)
		}
		keyed[key] = hook
	}
	return keyed
}

// remediate makes each body that a policy has changed the one that is written. The policy has passed only that.
// A preview does so too, since a saved plan binds the output `images`.
func (p *parts) remediate(shown, passed engine.Value, copies map[string]engine.Value) error {
	var problems []error
	changed := func(key string, result engine.Value) object.Fields {
		before, after := shown.At(key).Object(), result.Object()
		delete(after, checkInput)
		switch {
		case reflect.DeepEqual(before, after):
			return nil
		case after.ID() != before.ID():
			problems = append(problems, fmt.Errorf("a policy's remediation drops or renames %s, which it may only change", key))
		}
		result.CollectNewSecrets(p.Checked.Secrets, p.Credentials)
		return after
	}
	for key, hook := range p.reviewedHooks() {
		body, asCopy := changed(key, passed.Field(key)), object.Fields(nil)
		if result, ok := copies[key]; ok {
			asCopy = changed(key, result)
		}
		if body != nil && asCopy != nil && !hasChanges(asCopy, shown.At(key).Object(), body) {
			problems = append(problems, fmt.Errorf("the policies' remediations change %s in one way in the chart's Review resource, and in another as a %s; "+
				"remediate hooks by their kubernetes:* type alone", key, engine.KubernetesType(hook.Body)))
		}
		if asCopy != nil {
			body = asCopy
		}
		if body != nil {
			problems = append(problems, hook.Replace(body))
		}
	}
	for _, op := range p.Checked.Operations.Wanted {
		if op.Writes() && p.isReviewedWhole(op) {
			p.remediated[op.ID] = changed(op.Qualified(), passed.Field(op.Qualified()))
		}
	}
	return errors.Join(problems...)
}

// hasChanges reports whether body has all that differs between before and after.
func hasChanges(body, before, after object.Fields) bool {
	has := true
	object.Differences(before, after, func(path object.Path, _ bool) { has = has && reflect.DeepEqual(path.In(body), path.In(after)) })
	return has
}
