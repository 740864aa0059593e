package readiness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Condition is one expression of pulumi.com/waitFor's language.
type Condition struct {
	text string
	// Either path or conditionType is set.
	path          *jsonpath.Path
	conditionType string
	// want is the value to match. For a path, "" asks only that the field exists.
	want string
	// either, if set, is all that counts: any one of them must hold.
	either []comparison
}

func (c Condition) String() string { return c.text }

// ParseConditions reads one expression, or a JSON list of them. An empty text gives none.
func ParseConditions(text string) ([]Condition, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	}
	expressions := []string{text}
	if strings.HasPrefix(text, "[") {
		if err := json.Unmarshal([]byte(text), &expressions); err != nil || len(expressions) == 0 {
			return nil, fmt.Errorf("%q is not a JSON list of one or more strings", text)
		}
	}
	var conditions []Condition
	for _, expression := range expressions {
		condition, err := parseCondition(expression)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", expression, err)
		}
		conditions = append(conditions, condition)
	}
	return conditions, nil
}

var errSyntax = errors.New("expected condition=TYPE, condition=TYPE=STATUS, jsonpath={.path} or jsonpath={.path}=VALUE")

func parseCondition(text string) (Condition, error) {
	if rest, ok := strings.CutPrefix(text, "condition="); ok {
		conditionType, want, explicit := strings.Cut(rest, "=")
		if !explicit {
			want = "True"
		}
		if conditionType == "" || want == "" {
			return Condition{}, errSyntax
		}
		return Condition{text: text, conditionType: conditionType, want: want}, nil
	}
	rest, ok := strings.CutPrefix(text, "jsonpath={")
	if !ok {
		return Condition{}, errSyntax
	}
	query, want, compared := strings.Cut(rest, "}=")
	if !compared {
		query, ok = strings.CutSuffix(rest, "}")
	}
	query = strings.TrimSpace(query)
	if !ok || query == "" || compared && want == "" {
		return Condition{}, errSyntax
	}
	path, err := jsonpath.Parse("$" + strings.TrimPrefix(query, "$"))
	if err != nil {
		return Condition{}, err
	}
	return Condition{text: text, path: path, want: want}, nil
}

func (c Condition) holds(live object.Fields) bool {
	holds, _ := c.Check(live)
	return holds
}

// Check reports whether the condition holds, and what was found in its place.
func (c Condition) Check(live object.Fields) (holds bool, found string) {
	if c.either != nil {
		return checkEither(c.either, live)
	}
	if c.path == nil {
		condition := live.Condition(c.conditionType)
		if observed, _ := generationIn(condition[observedGeneration]); 0 < observed && observed < live.Generation() {
			return false, ""
		}
		status := condition.Str("status")
		return strings.EqualFold(status, c.want), strings.TrimSpace(status + " " + condition.Str("message"))
	}
	matches := c.path.Select(map[string]any(live))
	if len(matches) == 0 {
		return false, ""
	}
	found = fmt.Sprint(matches[0])
	return c.want == "" || found == c.want, found
}

// AboutCRD reports whether only a CRD itself, and none of its instances, could meet the condition.
func (c Condition) AboutCRD() bool {
	return c.conditionType == "NamesAccepted" ||
		strings.Contains(c.text, "Established") || strings.Contains(c.text, ".acceptedNames") ||
		strings.Contains(c.text, ".storedVersions")
}

// comparison is one expression of helm.sh/readiness-success or -failure, such as "{.succeeded} >= 1".
type comparison struct {
	path           *jsonpath.Path
	operator, want string
}

var comparisonSyntax = regexp.MustCompile(`^\{(.+?)\}\s*(==|!=|<=|>=|<|>)\s*(\S.*)$`)

// ParseComparisons reads a list of comparisons, as one condition that any of them meets. An empty list gives none.
func ParseComparisons(annotation string) ([]Condition, error) {
	expressions, err := object.ParseList(annotation)
	if len(expressions) == 0 {
		return nil, err
	}
	condition := Condition{text: strings.Join(expressions, " or ")}
	for _, expression := range expressions {
		parts := comparisonSyntax.FindStringSubmatch(strings.TrimSpace(expression))
		if parts == nil {
			return nil, fmt.Errorf("%q: expected a path below status, an operator and a value, as in {.succeeded} >= 1", expression)
		}
		query, err := jsonpath.Parse("$.status" + strings.TrimSpace(parts[1]))
		if err != nil {
			return nil, fmt.Errorf("%q: %w", expression, err)
		}
		condition.either = append(condition.either, comparison{query, parts[2], strings.Trim(parts[3], `"'`)})
	}
	return []Condition{condition}, nil
}

// checkEither takes a field that is missing to meet no comparison.
func checkEither(either []comparison, live object.Fields) (holds bool, found string) {
	for _, c := range either {
		for _, match := range c.path.Select(map[string]any(live)) {
			found = fmt.Sprint(match)
			if c.holds(found) {
				return true, found
			}
		}
	}
	return false, found
}

// holds compares numbers as numbers, and all else as text.
func (c comparison) holds(found string) bool {
	order := strings.Compare(found, c.want)
	have, notNumber := strconv.ParseFloat(found, 64)
	if want, err := strconv.ParseFloat(c.want, 64); err == nil && notNumber == nil {
		order = cmp.Compare(have, want)
	}
	return map[string]bool{"==": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0}[c.operator]
}
