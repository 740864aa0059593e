package plan

import (
	"encoding/json"
	"fmt"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/patch"
)

// Patch is a rule's patch.
type Patch struct {
	// Rule is the rule's index.
	Rule  int             `json:"rule"`
	Match Match           `json:"match"`
	Patch json.RawMessage `json:"patch"`
	// IsSecret says that its keys are secret too.
	IsSecret bool `json:"isSecret,omitempty"`
}

// Patches are those of all rules, in order.
type Patches []Patch

// HasPatch reports whether the rule patches its objects.
func (r Rule) HasPatch() bool { return r.Patch != nil && string(r.Patch) != "null" }

// PatchesOf picks the rules' patches.
func PatchesOf(rules []Rule) (all Patches) {
	for i, rule := range rules {
		if rule.HasPatch() {
			all = append(all, Patch{i, rule.Match, rule.Patch, rule.PatchIsSecret})
		}
	}
	return all
}

// Apply patches o in place, and reports whether the patch was for it.
func (p Patch) Apply(o *object.Object) (patched bool, err error) {
	if !p.Match.Matches(o) {
		return false, nil
	}
	body, err := patch.Apply(o.Body, p.Patch)
	switch {
	case err != nil && p.IsSecret:
		return false, fmt.Errorf("rules[%d].patch does not apply. It is secret, so the details are left out", p.Rule)
	case err != nil:
		return false, fmt.Errorf("rules[%d].patch does not apply: %w", p.Rule, err)
	case body.ID() != o.Body.ID():
		return false, fmt.Errorf("rules[%d].patch does not apply: it changes the object's kind, name or namespace, which only a postRenderer or "+
			"Kustomize can. To drop the object, set exclude", p.Rule)
	}
	o.Body = body
	return true, nil
}

// Content is what of the patches decides their result.
func (all Patches) Content() (content []any) {
	for _, p := range all {
		content = append(content, p.Match.String(), p.Patch)
	}
	return content
}
