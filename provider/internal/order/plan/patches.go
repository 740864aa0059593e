package plan

import (
	"encoding/json"
	"errors"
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
}

// Patches are those of all rules, in order.
type Patches []Patch

func (r Rule) patches() bool { return r.Patch != nil && string(r.Patch) != "null" }

// PatchesOf picks the rules' patches.
func PatchesOf(rules []Rule) (all Patches) {
	for i, rule := range rules {
		if rule.patches() {
			all = append(all, Patch{i, rule.Match, rule.Patch})
		}
	}
	return all
}

// Apply patches o in place, and reports whether any patch was for it.
func (all Patches) Apply(o *object.Object) (patched bool, err error) {
	for _, p := range all {
		if !p.Match.Matches(o) {
			continue
		}
		body, err := patch.Apply(o.Body, p.Patch)
		if err == nil && body.ID() != o.Body.ID() {
			err = errors.New("it changes the object's kind, name or namespace, which only a postRenderer or Kustomize can. To drop the object, set exclude")
		}
		if err != nil {
			return false, fmt.Errorf("rules[%d].patch does not apply: %w", p.Rule, err)
		}
		o.Body, patched = body, true
	}
	return patched, nil
}

// Content is what of the patches decides their result.
func (all Patches) Content() (content []any) {
	for _, p := range all {
		content = append(content, p.Match.String(), p.Patch)
	}
	return content
}
