package readiness

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// comparison is one expression of helm.sh/readiness-success or -failure, such as "{.succeeded} >= 1".
type comparison struct {
	path           *jsonpath.Path
	operator, want string
}

var comparisonSyntax = regexp.MustCompile(`^\{(.+?)\}\s*(==|!=|<=|>=|<|>)\s*(\S.*)$`)

// ParseComparisons reads a list of them, as one condition that any of them meets. An empty list gives none.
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
