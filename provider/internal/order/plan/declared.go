package plan

import (
	"errors"
	"fmt"
	"slices"

	cliobject "sigs.k8s.io/cli-utils/pkg/object"
	"sigs.k8s.io/cli-utils/pkg/object/dependson"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// maxEdges bounds what rules can multiply out to.
const maxEdges = 1_000_000

// addDependsOn reads cli-utils' depends-on annotation.
func (g *graph) addDependsOn() error {
	var problems []error
	for _, node := range g.nodes {
		targets, err := parseDependsOn(node.dependsOn)
		for _, id := range targets {
			on, problem := g.target(id)
			err = errors.Join(err, problem)
			if on != nil {
				g.require(node, on, annotationReason)
			}
		}
		if err != nil {
			problems = append(problems, nodeError(node, err))
		}
	}
	return errors.Join(problems...)
}

const annotationReason = "depends-on annotation"

func parseDependsOn(annotation string) (ids []object.ID, err error) {
	if annotation == "" {
		return nil, nil
	}
	targets, err := dependson.ParseDependencySet(annotation)
	if err != nil || slices.ContainsFunc(targets, func(target cliobject.ObjMetadata) bool { return target.Name == "" || target.GroupKind.Kind == "" }) {
		return nil, fmt.Errorf("annotation %s is %q; expected GROUP/namespaces/NAMESPACE/KIND/NAME or GROUP/KIND/NAME, separated by commas",
			object.DependsOn, annotation)
	}
	for _, target := range targets {
		ids = append(ids, object.Named(target.GroupKind, target.Namespace, target.Name))
	}
	return ids, nil
}

func reference(id object.ID) string {
	if id.Namespace == "" {
		return id.Group + "/" + id.Kind + "/" + id.Name
	}
	return id.Group + "/namespaces/" + id.Namespace + "/" + id.Kind + "/" + id.Name
}

// addRules reads each rule's dependsOn. A rule leaves out the objects that it waits for. A match that
// names no kind and no name also spares what those objects use, such as a database's Secret in the parent chart.
func (g *graph) addRules() error {
	var problems []error
	for i, rule := range g.options.Rules {
		var targets []*Node
		for j, match := range rule.DependsOn {
			matched, err := g.awaited(match)
			if err != nil {
				problems = append(problems, fmt.Errorf("rules[%d].dependsOn[%d] %s %w", i, j, match, err))
			}
			targets = append(targets, matched...)
		}
		if len(targets) == 0 {
			continue
		}
		broad := rule.Match.Kind == "" && rule.Match.Name == ""
		var uses []candidate
		if broad {
			uses = slices.Concat(g.required, g.references())
		}
		spared := closure(targets, uses)
		reason := fmt.Sprintf("rules[%d]", i)
		for _, node := range g.matching(rule.Match) {
			if spared[node] || broad && node.isFoundation() {
				continue
			}
			if len(g.required)+len(targets) > maxEdges {
				return fmt.Errorf("%s makes more than %d dependencies; narrow its match or its dependsOn", reason, maxEdges)
			}
			for _, target := range targets {
				g.require(node, target, reason)
			}
		}
	}
	return errors.Join(problems...)
}

// isFoundation reports whether an order for many objects at once must leave this one out, since others stand on it.
func (n *Node) isFoundation() bool { return n.Stage != MainStage || n.Is(object.Namespace, object.CRD) }

// awaited finds what an entry of a rule's dependsOn stands for. An error completes a sentence about the entry.
func (g *graph) awaited(match Match) ([]*Node, error) {
	if !match.External {
		matched := g.matching(match)
		if len(matched) == 0 && !g.options.Partial {
			return nil, errors.New("matches no object of the chart. For one outside it, add `external: true`")
		}
		return matched, nil
	}
	id, _ := match.outsider() // ValidateRules has reported that
	on, err := g.target(id)
	if on == nil {
		return nil, err
	}
	return []*Node{on}, nil
}

func (g *graph) matching(match Match) []*Node {
	return slices.DeleteFunc(slices.Clone(g.nodes), func(node *Node) bool { return !match.Matches(node.Object) })
}

// closure returns nodes as a set, with all that the edges lead to from them.
func closure(nodes []*Node, edges []candidate) map[*Node]bool {
	uses := map[*Node][]*Node{}
	for _, c := range edges {
		uses[c.from] = append(uses[c.from], c.On)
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
