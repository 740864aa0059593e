package readiness

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file judges the custom resources that operators.yaml has an entry for.

//go:embed operators.yaml
var operatorsYAML []byte

// operatorKind is an entry of operators.yaml.
type operatorKind struct {
	// Groups are patterns. Without Kinds, the entry is for any kind in them. Only narrows it to the objects that meet all.
	Groups []string    `json:"groups"`
	Kinds  []string    `json:"kinds"`
	Only   expressions `json:"only"`
	// Workload says that the kind keeps pods running, which an upgrade disturbs.
	Workload bool `json:"workload"`
	// Owns names the kinds that its operator makes for it: Kubernetes' workloads and pods, or one of its own group that has an entry.
	Owns []string `json:"owns"`
	// InputHash names an annotation of those that the operator changes for each generation.
	InputHash string `json:"inputHash"`

	// Ready must all hold. Of each list below, one is enough.
	Ready expressions `json:"ready"`
	// Failed is final. Error is one that the operator may get over, so it counts only once it has lasted.
	Failed expressions `json:"failed"`
	Error  expressions `json:"error"`
	// Paused says that it waits for a person, and TimedPause that it goes on by itself.
	Paused     expressions `json:"paused"`
	TimedPause expressions `json:"timedPause"`
	// Unreported says that the status is not the operator's work.
	Unreported expressions `json:"unreported"`

	// ReportsLate says that the operator leaves the old status in place until it has carried out a change.
	ReportsLate bool `json:"reportsLate"`
	// ReadyGeneration names a field of the status that begins with the generation which last succeeded.
	ReadyGeneration string `json:"readyGeneration"`
	// IgnoresChanges says that the operator does not act on a new generation.
	IgnoresChanges expressions `json:"ignoresChanges"`
	// UndatedErrors says that the operator moves to a new generation only when it succeeds.
	UndatedErrors bool `json:"undatedErrors"`
}

type expressions []Condition

func (c *expressions) UnmarshalJSON(list []byte) (err error) {
	*c, err = ParseConditions(string(list))
	return err
}

func (c expressions) all(live object.Fields) bool {
	return !slices.ContainsFunc(c, func(one Condition) bool { return !one.holds(live) })
}

func (c expressions) some(live object.Fields) bool {
	return slices.ContainsFunc(c, func(one Condition) bool { return one.holds(live) })
}

var operatorKinds = sync.OnceValue(func() (table []operatorKind) {
	if err := yaml.UnmarshalStrict(operatorsYAML, &table); err != nil {
		panic(fmt.Errorf("operators.yaml: %w", err))
	}
	return table
})

// operatorKindOf returns an object's entry, or nil. Without the body, it finds none that has Only.
func operatorKindOf(id object.ID, body object.Fields) *operatorKind {
	if !id.IsCustom() {
		return nil
	}
	inGroup := func(pattern string) bool {
		matches, _ := path.Match(pattern, id.Group)
		return matches
	}
	for i, kind := range operatorKinds() {
		if (kind.Kinds == nil || slices.Contains(kind.Kinds, id.Kind)) && slices.ContainsFunc(kind.Groups, inGroup) && kind.Only.all(body) {
			return &operatorKinds()[i]
		}
	}
	return nil
}

// RunsPods reports whether an object is a workload: one of Kubernetes' own, or an operator's.
func RunsPods(id object.ID) bool {
	kind := operatorKindOf(id, nil)
	return id.IsWorkload() || kind != nil && kind.Workload
}

func (k *operatorKind) judge(s report, criteria Criteria) Verdict {
	live := withCurrentStep(s.live)
	said := describe(live)
	switch {
	case isBefore(live.Get("status", "workloadObservedGeneration"), criteria.TemplateGeneration):
		return outdated
	case k.UndatedErrors && k.Error.some(s.whole):
		return Verdict{Detail: describe(s.whole), Delay: OperatorError}
	case k.Failed.some(live):
		return failed("%s", said)
	case k.Paused.some(live):
		return Verdict{State: Ready, Detail: "is paused, and waits for a person"}
	case k.Error.some(live):
		return Verdict{Detail: said, Delay: OperatorError}
	case s.behind && k.ReportsLate:
		return waiting("its operator has not finished with the change yet")
	case !s.reported, k.Unreported.some(live):
		return s.silence()
	case k.TimedPause.some(live):
		return Verdict{Detail: said, Delay: TimedPause}
	case s.behind, !k.Ready.all(live):
		return waiting("%s", said)
	case isBefore(live.Get("status", k.ReadyGeneration), live.Generation()) && !k.IgnoresChanges.some(live):
		return outdated
	}
	return Verdict{State: Ready, Undated: !s.dated && live.Get("status", k.ReadyGeneration) == nil}
}

// withCurrentStep looks up a canary's step, which JSONPath cannot.
func withCurrentStep(live object.Fields) object.Fields {
	steps := live.List("spec", "strategy", "canary", "steps")
	if i, ok := live.Int("status", "currentStepIndex"); ok && 0 <= i && i < int64(len(steps)) {
		live.Set(map[string]any(steps[i]), "status", "currentStep")
	}
	return live
}

// describe quotes an operator: its phase and message, or else the conditions that tell of something amiss.
func describe(live object.Fields) string {
	status := live.Map("status")
	said := []string{status.Str("phase"), status.Str("phaseReason"), status.Str("message")}
	if health := status.Str("health"); health != "" {
		said = append(said, "health is "+health)
	}
	said = slices.DeleteFunc(said, func(s string) bool { return s == "" })
	if len(said) > 0 {
		return strings.Join(said, ": ")
	}
	all := status.List("conditions")
	for _, parent := range status.List("parents") {
		all = append(all, parent.List("conditions")...)
	}
	for _, c := range all {
		isBadWhenTrue := slices.Contains([]string{"NotReady", "Stalled", "Reconciling"}, c.Str("type"))
		if why := cmp.Or(c.Str("message"), c.Str("reason")); why != "" && isBadWhenTrue == (c.Str("status") == "True") {
			said = append(said, fmt.Sprintf("%s is %s: %s", c.Str("type"), c.Str("status"), why))
		}
	}
	return cmp.Or(strings.Join(said, "; "), "not ready")
}

// generationIn reads a generation that is spelt as a number, as a string, or as the start of one such as "7-ab12".
func generationIn(value any) (generation int64, ok bool) {
	if text, isText := value.(string); isText {
		number, _, _ := strings.Cut(text, "-")
		generation, err := strconv.ParseInt(number, 10, 64)
		return generation, err == nil
	}
	return object.Fields{"generation": value}.Int("generation")
}

func isBefore(value any, generation int64) bool {
	observed, ok := generationIn(value)
	return ok && observed < generation
}
