package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

var orderingAnnotations = map[string]string{"argocd": "argocd.argoproj.io/sync-wave", "werf": "werf.io/weight"}

// ValidateOrdering checks the names given as orderingAnnotations.
func ValidateOrdering(tools []string) error {
	for _, tool := range tools {
		if orderingAnnotations[tool] == "" && tool != helmOrdering {
			return fmt.Errorf(`orderingAnnotations has %q; expected "argocd", "werf" or "helm"`, tool)
		}
	}
	return nil
}

// addLevels puts a gate between each two values of Argo CD's sync waves and werf's weights.
func (g *graph) addLevels() error {
	if len(g.options.OrderingAnnotations) == 0 {
		return nil
	}
	var problems []error
	levels := map[int][]*Node{}
	for _, node := range g.nodes {
		level, declared, err := g.level(node)
		if err != nil {
			problems = append(problems, nodeError(node, err))
		}
		// Left at the default, a Namespace or a CRD would come after its own content of a negative value.
		if node.Stage == MainStage && (declared || !node.isFoundation()) {
			levels[level] = append(levels[level], node)
		}
	}
	values := slices.Sorted(maps.Keys(levels))
	for i := 1; i < len(values); i++ {
		name := strconv.Itoa(values[i])
		gate := g.addGate(name, "everything below "+name, fmt.Sprintf("ordering annotation %d is lower", values[i-1]), levels[values[i-1]])
		for _, node := range levels[values[i]] {
			g.require(node, gate, fmt.Sprintf("ordering annotation %d", values[i]))
		}
	}
	return errors.Join(problems...)
}

// level reads the first of the chosen annotations that a node has.
func (g *graph) level(node *Node) (level int, declared bool, err error) {
	for _, tool := range g.options.OrderingAnnotations {
		key := orderingAnnotations[tool]
		if value := strings.TrimSpace(node.Body.Annotation(key)); value != "" {
			if level, err = strconv.Atoi(value); err != nil {
				return 0, false, fmt.Errorf("annotation %s is %q; expected an integer", key, value)
			}
			return level, true, nil
		}
	}
	return 0, false, nil
}
