package act

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
)

// The engine holds a resource against the saved plan and the policies when it is registered. That is too late for a
// child, by when hooks have run, and never happens for what chartwave writes itself. So the Review part comes first, and
// its inputs say all that the run will write.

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
	p.unreviewed = !ok
	if !ok || p.Chart.Preview {
		return nil
	}
	return p.remediate(engine.Encode(shown), passed)
}

var errUnreviewed = errors.New("this update leaves out the chart's Review resource, so no plan or policy would see what it writes; " +
	"target the whole chart, with --target-dependents")

// reviewInputs has a key for each hook, each write and each deletion.
func (p *parts) reviewInputs() map[string]any {
	inputs, guesses := map[string]any{}, p.Decision.Action == decide.Guess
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
	if p.Chart.Preview {
		o = o.WithBody(generated.Replace(o.Body, p.Checked.Secrets.UnknownFor))
	}
	return engine.Conceal(o, p.Checked.Secrets)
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
		key := "hook " + p.Log.Clean(id.Qualified())
		for n := 2; keyed[key] != nil; n++ {
			key = fmt.Sprintf("hook %s (%d)", p.Log.Clean(id.Qualified()), n)
		}
		keyed[key] = hook
	}
	return keyed
}

// remediate makes each body that a policy has changed the one that is written. The policy has passed only that.
func (p *parts) remediate(shown, passed engine.Value) error {
	var problems []error
	changed := func(key string) (body object.Fields) {
		before, after := shown.At(key).Object(), passed.At(key).Object()
		switch {
		case object.Hash(before, "") == object.Hash(after, ""):
			return nil
		case after.ID() != before.ID():
			problems = append(problems, fmt.Errorf("a policy's remediation drops or renames %s, which it may only change", key))
		}
		passed.Field(key).CollectNewSecrets(p.Checked.Secrets, p.Credentials)
		return after
	}
	for key, hook := range p.reviewedHooks() {
		if body := changed(key); body != nil {
			problems = append(problems, hook.Replace(body))
		}
	}
	for _, op := range p.Checked.Operations.Wanted {
		if op.Writes() && p.isReviewedWhole(op) {
			p.remediated[op.ID] = changed(op.Qualified())
		}
	}
	return errors.Join(problems...)
}
