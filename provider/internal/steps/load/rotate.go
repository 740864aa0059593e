package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This file sees to it that a rule's rotate either reaches all copies of a value, or is refused.

func (t templater) rotationChanged() bool {
	_, inputs := t.fingerprint()
	return t.Observed.Record != nil && t.Observed.Record.Inputs[rotateInput] != inputs[rotateInput]
}

// doneRotations gives the rules whose rotations have been carried out, if the release tells.
func (t templater) doneRotations() (rules []plan.Rule, known bool) {
	last, rec := cmp.Or(t.Observed.Stored, t.Observed.BeforeHelm), t.Observed.Record
	if last == nil || last.Rotations == nil {
		return plan.Rotating(t.In.Rules), rec != nil && t.Observed.Author() != observe.Nobody && !t.rotationChanged()
	}
	return slices.Concat(t.lastRotations(), t.revertedRotations()), true
}

func (t templater) rotations() *record.Rotations {
	return cmp.Or(cmp.Or(t.Observed.Stored, t.Observed.BeforeHelm, &record.Render{}).Rotations, &record.Rotations{})
}

// lastRotations gives those of the last revision that finished.
func (t templater) lastRotations() []plan.Rule {
	if t.Observed.Record != nil && t.Observed.Record.Closed {
		return t.rotations().Own
	}
	return t.rotations().Before
}

// revertedRotations gives the program's rules that have a rotate of an earlier revision again. A reverted program keeps the passwords in use.
func (t templater) revertedRotations() []plan.Rule {
	return slices.DeleteFunc(plan.Rotating(t.In.Rules), func(rule plan.Rule) bool {
		return !slices.ContainsFunc(t.rotations().Earlier, rule.RotatesAs) || slices.ContainsFunc(t.lastRotations(), rule.RotatesAs)
	})
}

// unrotated warns of each of those.
func (t templater) unrotated() (warnings []string) {
	for _, rule := range t.revertedRotations() {
		warnings = append(warnings, fmt.Sprintf("the passwords of %s stay as they are, since its rotate has been %s before. To rotate, give it a new value",
			rule.Match, rule.Rotate))
	}
	return warnings
}

// checkReverted refuses such a rule if nothing else has changed: that may as well be meant as a rotation.
func (t templater) checkReverted() error {
	reverted := t.revertedRotations()
	if len(reverted) == 0 || t.In.RollbackTo > 0 || !t.Observed.Record.Closed {
		return nil
	}
	_, inputs := t.fingerprint()
	inputs[rotateInput] = t.Observed.Record.Inputs[rotateInput]
	maps.DeleteFunc(inputs, func(_, hash string) bool { return hash == "" })
	if !maps.Equal(inputs, t.Observed.Record.Inputs) {
		return nil
	}
	return fmt.Errorf("rotate would do nothing: the rule for %s has had the value %s before. To rotate, give it a new one; to keep the passwords, take it out",
		reverted[0].Match, reverted[0].Rotate)
}

// storedRotations is what a render is stored with. With rollbackTo, a rule for a Secret that the revision lacks waits for the next upgrade.
func (t templater) storedRotations(chosen rendering) *record.Rotations {
	if chosen.reused {
		return chosen.from.Rotations
	}
	rotations := &record.Rotations{Own: plan.Rotating(t.In.Rules)}
	before, known := t.doneRotations()
	rotations.Before = before
	if !known && t.Observed.Author() != observe.Nobody {
		rotations.Before = nil
	}
	rotations.Earlier = slices.Clone(t.rotations().Earlier)
	for _, rule := range before {
		if known && !slices.ContainsFunc(rotations.Earlier, rule.RotatesAs) {
			rotations.Earlier = append(rotations.Earlier, rule)
		}
	}
	if t.In.RollbackTo > 0 {
		rotations.Own = slices.DeleteFunc(rotations.Own, func(rule plan.Rule) bool {
			return !known || !slices.ContainsFunc(chosen.result.Written(), rule.Match.Matches)
		})
		rotations.Own = append(rotations.Own, rotations.Before...)
	}
	return rotations
}

func rotatesNothing(*object.Object, string) bool { return false }

// rotates makes a generated.Known's Rotates. Where the release does not tell, the Secret says which rotations it has had.
func (t templater) rotates(live func(object.ID) object.Fields) func(*object.Object, string) bool {
	done, known := t.doneRotations()
	return func(secret *object.Object, key string) bool {
		wanted := plan.Rotation(t.In.Rules, secret, key)
		switch {
		case t.comingBack != nil && t.comingBack[secret.ID] == nil:
			return false
		case wanted == "" || t.In.RollbackTo > 0 && !known || known && !plan.Rotates(secret, key, done, t.In.Rules):
			return false
		case known && (t.Observed.Record.Closed || secret.Body.IsHook()):
			return true
		}
		found := live(secret.ID)
		return (found != nil || t.Observed.Author() != observe.Nobody) && !strings.Contains(found.Annotation(object.Rotation), wanted)
	}
}

// rotationIsDue reports whether a rule asks for a rotation in one of the Secrets, which no finished revision has had.
func (t templater) rotationIsDue(objects []*object.Object) bool {
	done, known := t.doneRotations()
	return known && t.rotatesBeyond(done, objects)
}

// wasRotating reports whether a stored render is that of an unfinished revision which has all of today's rotations.
func (t templater) wasRotating(stored rendering) bool {
	return stored.reused && !t.Observed.Record.Closed && !t.rotatesBeyond(t.rotations().Own, stored.result.Written())
}

func (t templater) rotatesBeyond(done []plan.Rule, objects []*object.Object) bool {
	return slices.ContainsFunc(objects, func(o *object.Object) bool {
		return o.Is(object.Secret) && slices.ContainsFunc(slices.Collect(maps.Keys(o.Body.SecretData())), func(key string) bool {
			return plan.Rotates(o, key, done, t.In.Rules)
		})
	})
}

// checkRotatable refuses to rotate a Secret of an earlier revision that the rule does not find in what the templates give.
func (t templater) checkRotatable(objects []*object.Object, rendered *render.Result) error {
	for _, o := range objects {
		namesakes := slices.DeleteFunc(rendered.Written(), func(other *object.Object) bool { return other.ID != o.ID })
		if t.rotationIsDue([]*object.Object{o}) && !t.rotationIsDue(namesakes) {
			return fmt.Errorf("its templates do not give %s as the rule matches it, perhaps since a post-renderer or a transform has changed it", o.ID)
		}
	}
	return nil
}

// rotateLookups rotates the values that the templates look up instead of drawing. A render that finds none of the chart's
// Secrets draws them, and the true render then looks up what that gave. It returns the templater that sees those.
func (t templater) rotateLookups(
	ctx context.Context, request render.Environment, known generated.Known, out *generated.Outcome,
) (templater, *generated.Outcome, error) {
	own, keys, rotated := generated.TextsOf(out.Result.Written()), out.Keys, out.Rotated
	if slices.ContainsFunc(out.Result.Written(), func(o *object.Object) bool {
		return o.Is(object.Secret) && len(t.lookups.secrets) > 0 && slices.ContainsFunc(slices.Collect(maps.Keys(own[o.ID])), func(key string) bool {
			return known.Rotates(o, key)
		})
	}) {
		blind, asInstall := t, request
		blind.view, asInstall.Upgrade = hiding(own), false
		drawn, err := blind.replay(ctx, asInstall, known)
		switch {
		case err != nil:
			return t, nil, fmt.Errorf("%s cannot be carried out, since the chart does not render without the values that it looks up: %w", rotateInput, err)
		case drawn.Rotated != nil:
			if t, out, err = t.lookingUp(ctx, request, known, drawn); err != nil {
				return t, nil, err
			}
			rotated = slices.Concat(drawn.Rotated, out.Rotated)
		}
		keys = slices.Concat(keys, drawn.Keys)
	}
	out.Refusal = errors.Join(out.Refusal, t.checkReverted(), t.checkRotation(out.Result, known, keys, rotated))
	return t, out, nil
}

func hiding(secrets generated.Texts) secretView {
	return func(id object.ID, data map[string]string) map[string]string {
		if secrets[id] != nil {
			return nil
		}
		return data
	}
}

func (t templater) replay(ctx context.Context, request render.Environment, known generated.Known) (*generated.Outcome, error) {
	probe, err := generated.NewProbe(ctx, t.renderer(request), t.now)
	if err != nil {
		return nil, err
	}
	return probe.Replay(ctx, known)
}

// lookingUp renders as if the rotated keys of drawn had been written.
func (t templater) lookingUp(
	ctx context.Context, request render.Environment, known generated.Known, drawn *generated.Outcome,
) (templater, *generated.Outcome, error) {
	texts, live, view := generated.TextsOf(drawn.Result.Written()), known.Live, t.view
	t.view = func(id object.ID, data map[string]string) map[string]string {
		if view != nil {
			data = view(id, data)
		}
		seen := map[string]string{}
		maps.Copy(seen, data)
		for _, key := range drawn.Rotated {
			if key.Secret == id {
				seen[key.Name] = texts[id][key.Name]
			}
		}
		return seen
	}
	// Those keys have had their rotation.
	rotates := known.Rotates
	known.Rotates = func(secret *object.Object, key string) bool {
		return rotates(secret, key) && !slices.Contains(drawn.Rotated, generated.Key{Secret: secret.ID, Name: key})
	}
	known.LastFinished = false
	known.Memory, known.Live = known.Memory.Rotating(drawn), func(id object.ID, isHook bool) map[string]string { return t.view(id, live(id, isHook)) }
	out, err := t.replay(ctx, request, known)
	return t, out, err
}

// checkRotation refuses a rotation that would do nothing, or leave a copy behind.
func (t templater) checkRotation(result *render.Result, known generated.Known, keys, rotated []generated.Key) error {
	var problems []error
	secrets, texts := object.Index(result.Written()), generated.TextsOf(result.Written())
	for _, key := range rotated {
		live := known.Live(key.Secret, false)[key.Name]
		isInstallHook := slices.ContainsFunc(result.Hooks, func(hook render.Hook) bool {
			runs := func(events ...render.Event) bool { return slices.ContainsFunc(events, hook.RunsAt) }
			return hook.ID == key.Secret && runs(render.PreInstall, render.PostInstall) && !runs(render.PreUpgrade, render.PostUpgrade)
		})
		switch {
		case live == "":
		case isInstallHook && t.Observed.Record != nil && t.Observed.Record.Installed:
			problems = append(problems, fmt.Errorf("%s cannot be rotated, since that Secret is a hook which runs only at an install. "+
				"Take the rule's rotate back, and set the new value in the Secret itself", key))
		case live == texts[key.Secret][key.Name]:
			problems = append(problems, fmt.Errorf("%s cannot be rotated, since the chart gives it the same value again. Give the new value to the chart", key))
		}
	}
	done, isKnown := t.doneRotations()
	for i, rule := range t.In.Rules {
		isAsked := t.rotationChanged()
		if t.In.RollbackTo > 0 {
			isAsked = isKnown && slices.ContainsFunc(result.Written(), rule.Match.Matches)
		}
		for _, name := range rule.RotatedKeys() {
			if isAsked && (!isKnown || !rule.IsDone(nil, name, done, t.In.Rules)) && !slices.ContainsFunc(keys, func(key generated.Key) bool {
				return secrets[key.Secret] != nil && rule.Match.Matches(secrets[key.Secret]) && (name == "" || name == key.Name)
			}) {
				problems = append(problems, t.idleRotation(result, i, name))
			}
		}
	}
	return errors.Join(problems...)
}

func (t templater) idleRotation(result *render.Result, rule int, key string) error {
	for _, o := range secretsAmong(result.Written()) {
		for name, text := range o.Body.SecretData() {
			for id, data := range t.lookups.secrets {
				isCopy := id != o.ID && text != "" && !t.isGiven(text) && slices.Contains(slices.Collect(maps.Values(data)), text)
				if isCopy && t.In.Rules[rule].Match.Matches(o) && (key == "" || key == name) {
					return fmt.Errorf("rules[%d].rotate would do nothing: the chart copies %s from %s, which it looks up. Change the value there, "+
						"or delete that Secret if it is left over from an earlier name", rule, generated.Key{Secret: o.ID, Name: name}, id)
				}
			}
		}
	}
	where := "a Secret that the rule matches"
	if key != "" {
		where = fmt.Sprintf("key %s of %s", key, where)
	}
	return fmt.Errorf("rules[%d].rotate would do nothing: the chart generates no value for %s. Correct the rule, or change the value "+
		"where it comes from: in the Secret itself, if the chart renders that only once", rule, where)
}

// unrenewed warns of each certificate that is due, and that no upgrade renews, as when the chart looks it up.
func (t templater) unrenewed(ctx context.Context, chosen rendering) (warnings []string) {
	if t.In.RollbackTo > 0 || !chosen.renewAt.IsZero() && chosen.renewAt.Before(t.now) {
		return nil
	}
	for _, o := range secretsAmong(chosen.final().Written()) {
		data := o.Body.SecretData()
		for _, name := range slices.Sorted(maps.Keys(data)) {
			if due := draw.DueAt(data[name]); due.IsZero() || due.After(t.now) || t.isGiven(data[name]) {
				continue
			}
			memory, key := chosen.memory, generated.Key{Secret: o.ID, Name: name}
			if memory.IsEmpty() {
				memory, _ = t.memory(ctx) // a warning is no reason to stop
			}
			if memory.Knows(key, data[name]) {
				warnings = append(warnings, fmt.Sprintf("the certificate in %s is due, and no upgrade renews it, since the chart keeps the one that is there. "+
					"For a new one, change a rule's rotate for that Secret", key))
			}
		}
	}
	return warnings
}
