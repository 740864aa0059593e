package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/patch"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// Match selects the objects that have all of its given fields. An empty match selects everything.
type Match struct {
	// Group is a pointer because "" is the core group.
	Group *string `json:"group"`
	Kind  string  `json:"kind"`
	// Name is a glob.
	Name      string            `json:"name"`
	Namespace string            `json:"namespace"`
	Labels    map[string]string `json:"labels"`
	// Subchart is a subchart's name or alias, at any depth.
	Subchart string `json:"subchart"`
	// External selects among the objects outside the chart that something waits for. In a dependsOn, it names one.
	External bool `json:"external,omitempty"`
}

// Rule adjusts the objects of a chart that the user cannot edit. Where rules disagree, the later one wins, and
// a rule wins over an annotation.
type Rule struct {
	Match          Match             `json:"match"`
	DependsOn      []Match           `json:"dependsOn"`
	SkipAwait      *bool             `json:"skipAwait"`
	WaitFor        string            `json:"waitFor"`
	FailWhen       string            `json:"failWhen"`
	TimeoutSeconds *int32            `json:"timeoutSeconds"`
	AllowReplace   *bool             `json:"allowReplace"`
	AllowDowntime  *bool             `json:"allowDowntime,omitempty"`
	SkipDryRun     *bool             `json:"skipDryRun"`
	Exclude        *bool             `json:"exclude"`
	Retain         *bool             `json:"retain"`
	Annotations    map[string]string `json:"annotations"`
	IgnoreChanges  []string          `json:"ignoreChanges"`
	Patch          json.RawMessage   `json:"patch,omitempty"`
	Rotate         json.RawMessage   `json:"rotate,omitempty"`
	RotateKeys     []string          `json:"rotateKeys,omitempty"`
	// PatchIsSecret says that more of it is secret than single texts and numbers.
	PatchIsSecret bool `json:"-"`
}

// Matches reports whether m selects o.
func (m Match) Matches(o *object.Object) bool {
	if m.External != o.External || m.Group != nil && *m.Group != o.Group && (*m.Group != "core" || o.Group != "") ||
		m.Kind != "" && !strings.EqualFold(m.Kind, o.Kind) ||
		m.Namespace != "" && m.Namespace != o.Namespace ||
		m.Subchart != "" && !slices.Contains(o.Subcharts(), m.Subchart) {
		return false
	}
	for key, want := range m.Labels {
		if o.Body.Get("metadata", "labels", key) != want {
			return false
		}
	}
	named, _ := path.Match(m.Name, o.Name)
	return named || m.Name == ""
}

func (m Match) String() string {
	var fields []string
	if m.External {
		fields = append(fields, "external: true")
	}
	if m.Group != nil {
		fields = append(fields, fmt.Sprintf("group: %q", *m.Group))
	}
	for _, field := range [][2]string{
		{"kind", m.Kind}, {"name", m.Name}, {"namespace", m.Namespace},
		{"labels", labels.Set(m.Labels).String()}, {"subchart", m.Subchart},
	} {
		if field[1] != "" {
			fields = append(fields, fmt.Sprintf("%s: %q", field[0], field[1]))
		}
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// ValidateRules reports all that is wrong with rules, whatever the chart.
func ValidateRules(rules []Rule) error {
	var problems []error
	for i, rule := range rules {
		check := func(field string, err error) {
			if err != nil {
				problems = append(problems, fmt.Errorf("rules[%d].%s: %w", i, field, err))
			}
		}
		check("match.name", validateGlob(rule.Match.Name))
		for j, match := range rule.DependsOn {
			check(fmt.Sprintf("dependsOn[%d].name", j), validateGlob(match.Name))
			if match.External {
				_, err := match.outsider()
				check(fmt.Sprintf("dependsOn[%d]", j), err)
			}
		}
		if rule.HasPatch() {
			_, err := patch.Decode(rule.Patch)
			check("patch", err)
		}
		if rule.Match.External && (rule.HasPatch() || rule.DependsOn != nil || rule.Annotations != nil) {
			check("match", errors.New("an external object is never changed, so its rule may have only waitFor, failWhen, timeoutSeconds and skipAwait"))
		}
		if rule.RotateKeys != nil && (len(rule.RotateKeys) == 0 || slices.Contains(rule.RotateKeys, "")) {
			check("rotateKeys", errors.New("is empty; name a key, or leave it out for all keys"))
		}
		_, err := readiness.ParseConditions(rule.WaitFor)
		check("waitFor", err)
		_, err = readiness.ParseConditions(rule.FailWhen)
		check("failWhen", err)
		if rule.TimeoutSeconds != nil && *rule.TimeoutSeconds <= 0 {
			check("timeoutSeconds", fmt.Errorf("is %d; expected a number above 0", *rule.TimeoutSeconds))
		}
		for _, field := range rule.IgnoreChanges {
			if drift.ParsePath(field) == nil {
				check("ignoreChanges", fmt.Errorf("%q is not a property path such as spec.replicas", field))
			}
		}
	}
	return errors.Join(problems...)
}

func validateGlob(glob string) error {
	if _, err := path.Match(glob, ""); err != nil {
		return fmt.Errorf("%q is not a valid glob", glob)
	}
	return nil
}

// Unmatched warns of each rule that selects none of objects.
func Unmatched(rules []Rule, objects []*object.Object) []string {
	var warnings []string
	for i, rule := range rules {
		matches := func(o *object.Object) bool {
			return rule.Match.Matches(o) || rule.Retain != nil && *rule.Retain && slices.ContainsFunc(podClaims(o), rule.Match.Matches)
		}
		if !rule.Match.External && !slices.ContainsFunc(objects, matches) {
			warnings = append(warnings, fmt.Sprintf("rules[%d].match %s matches no object of the chart", i, rule.Match))
		}
	}
	return warnings
}

// lastWord gives a setting of the last rule that matches o and has it, or else otherwise.
func lastWord(rules []Rule, o *object.Object, otherwise bool, setting func(Rule) *bool) bool {
	for _, rule := range slices.Backward(rules) {
		if word := setting(rule); word != nil && rule.Match.Matches(o) {
			return *word
		}
	}
	return otherwise
}

// Excludes reports whether the rules leave o out of the release.
func Excludes(rules []Rule, o *object.Object) bool {
	return lastWord(rules, o, false, func(r Rule) *bool { return r.Exclude })
}

// SkipsDryRun reports whether the rules say to write o, an object or a hook, without trying it first.
func SkipsDryRun(rules []Rule, o *object.Object) bool {
	return lastWord(rules, o, false, func(r Rule) *bool { return r.SkipDryRun })
}

// Ignored lists the rules' ignoreChanges for o.
func Ignored(rules []Rule, o *object.Object) []string {
	var paths []string
	for _, rule := range rules {
		if rule.Match.Matches(o) {
			paths = append(paths, rule.IgnoreChanges...)
		}
	}
	return paths
}

// Annotate writes onto o what the rules say that an annotation can say too, so that each setting has one reader.
func Annotate(rules []Rule, o *object.Object) {
	if rotation := RotationMark(rules, o); rotation != "" {
		o.Body.Annotate(object.Rotation, rotation)
	}
	serial := o.Body.Annotation(object.Parallel) == "false"
	for _, rule := range rules {
		if !rule.Match.Matches(o) {
			continue
		}
		for key, value := range rule.Annotations {
			if key == object.HelmAfterGroups {
				key = object.AfterGroups
			}
			if key != object.Parallel || !serial {
				o.Body.Annotate(key, value)
			}
		}
		if rule.SkipAwait != nil {
			o.Body.Annotate(object.SkipAwait, strconv.FormatBool(*rule.SkipAwait))
		}
		if rule.WaitFor != "" {
			o.Body.Annotate(object.WaitFor, rule.WaitFor)
		}
		if rule.FailWhen != "" {
			o.Body.Annotate(object.FailWhen, rule.FailWhen)
		}
		if rule.TimeoutSeconds != nil {
			o.Body.Annotate(object.TimeoutSeconds, strconv.Itoa(int(*rule.TimeoutSeconds)))
		}
	}
}
