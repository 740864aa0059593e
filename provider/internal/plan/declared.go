package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/cli-utils/pkg/object/dependson"

	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/text"
)

// maxEdges bounds what rules can multiply out to.
const maxEdges = 1_000_000

// addDependsOn reads cli-utils' depends-on annotation.
func (g *graph) addDependsOn() error {
	var problems []error
	for _, node := range g.nodes {
		if node.dependsOn == "" {
			continue
		}
		targets, err := dependson.ParseDependencySet(node.dependsOn)
		if err != nil {
			problems = append(problems, nodeError(node, fmt.Errorf(
				"annotation %s is %q; expected GROUP/namespaces/NAMESPACE/KIND/NAME or GROUP/KIND/NAME, separated by commas",
				object.DependsOn, node.dependsOn)))
			continue
		}
		for _, target := range targets {
			id := object.Named(target.GroupKind, target.Namespace, target.Name)
			if on := g.byID[id]; on != nil {
				g.require(node, on, "depends-on annotation")
			} else if !g.options.Partial && !slices.Contains(g.options.Excluded, id) {
				problems = append(problems, nodeError(node, g.noSuchObject(id, len(problems))))
			}
		}
	}
	return errors.Join(problems...)
}

// noSuchObject suggests a name for the first few mistakes only, since each costs a pass over the chart.
func (g *graph) noSuchObject(id object.ID, earlier int) error {
	err := fmt.Errorf("annotation %s names %q, which is no object of this chart", object.DependsOn, reference(id))
	if earlier >= 10 {
		return err
	}
	var names []string
	for _, node := range g.nodes {
		names = append(names, reference(node.ID))
	}
	return fmt.Errorf("%w; the nearest is %q", err, text.Nearest(reference(id), names))
}

func reference(id object.ID) string {
	if id.Namespace == "" {
		return id.Group + "/" + id.Kind + "/" + id.Name
	}
	return id.Group + "/namespaces/" + id.Namespace + "/" + id.Kind + "/" + id.Name
}

// addRules reads each rule's dependsOn. What a rule waits for never waits under that same rule. A match that
// names no kind and no name also spares what those objects use, such as a database's Secret in the parent chart.
func (g *graph) addRules() error {
	var problems []error
	for i, rule := range g.options.Rules {
		var targets []*Node
		for j, match := range rule.DependsOn {
			matched := g.matching(match)
			if len(matched) == 0 && !g.options.Partial {
				problems = append(problems, fmt.Errorf("rules[%d].dependsOn[%d] %s matches no object of the chart", i, j, match))
			}
			targets = append(targets, matched...)
		}
		if len(targets) == 0 {
			continue
		}
		broad := rule.Match.Kind == "" && rule.Match.Name == ""
		spared := g.closure(targets, broad)
		reason := fmt.Sprintf("rules[%d]", i)
		for _, node := range g.matching(rule.Match) {
			if spared[node] || broad && (node.Stage != MainStage || node.Is(object.Namespace, object.CRD)) {
				continue
			}
			if len(g.required)+len(targets) > maxEdges {
				return fmt.Errorf("%s makes more than %d edges; narrow its match or its dependsOn", reason, maxEdges)
			}
			for _, target := range targets {
				g.require(node, target, reason)
			}
		}
	}
	return errors.Join(problems...)
}

func (g *graph) matching(match Match) []*Node {
	var nodes []*Node
	for _, node := range g.nodes {
		if match.Matches(node.Object) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// closure returns nodes as a set and, if deep, all that they refer to or are declared to wait for.
func (g *graph) closure(nodes []*Node, deep bool) map[*Node]bool {
	uses := map[*Node][]*Node{}
	if deep {
		for _, c := range slices.Concat(g.required, g.references()) {
			uses[c.from] = append(uses[c.from], c.On)
		}
	}
	set := map[*Node]bool{}
	for queue := slices.Clone(nodes); len(queue) > 0; queue = queue[1:] {
		if !set[queue[0]] {
			set[queue[0]] = true
			queue = append(queue, uses[queue[0]]...)
		}
	}
	return set
}

var orderingAnnotations = map[string]string{"argocd": "argocd.argoproj.io/sync-wave", "werf": "werf.io/weight"}

// ValidateOrdering checks the names given as orderingAnnotations.
func ValidateOrdering(tools []string) error {
	for _, tool := range tools {
		if orderingAnnotations[tool] == "" {
			return fmt.Errorf(`orderingAnnotations has %q; expected "argocd" or "werf"`, tool)
		}
	}
	return nil
}

// addOrderingAnnotations puts a gate between each two values of Argo CD's sync waves and werf's weights.
func (g *graph) addOrderingAnnotations() error {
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
		if node.Stage == MainStage && (declared || !node.Is(object.Namespace, object.CRD)) {
			levels[level] = append(levels[level], node)
		}
	}
	values := slices.Sorted(maps.Keys(levels))
	for i := 1; i < len(values); i++ {
		id := object.ID{Kind: "Gate", Name: strconv.Itoa(values[i])}
		gate := g.add(&Node{Object: &object.Object{ID: id}, Gate: true, Stage: MainStage})
		for _, node := range levels[values[i-1]] {
			g.require(gate, node, fmt.Sprintf("ordering annotation %d is lower", values[i-1]))
		}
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

// addDefinitions makes each object wait for its Namespace and its CRD.
func (g *graph) addDefinitions() {
	for _, node := range g.nodes {
		if namespace := g.byID[object.Named(object.Namespace, "", node.Namespace)]; namespace != nil {
			g.require(node, namespace, "its Namespace")
		}
		if crd := g.crds[node.GroupKind()]; crd != nil {
			g.require(node, crd, "its CRD")
		}
	}
}
