package plan

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// This file reads the order of Helm's proposal for sequencing, HIP-25: resource groups, and subcharts.

// helmOrdering is its name among the orderingAnnotations.
const helmOrdering = "helm"

// ReadsHelm reports whether the orderingAnnotations ask for Helm's sequencing.
func ReadsHelm(tools []string) bool { return slices.Contains(tools, helmOrdering) }

// SubchartOrder says that one chart waits for a subchart. A chart is the path of names from the top, as in "db/metrics".
type SubchartOrder struct {
	Chart, After string
	// Whole says that the chart's own subcharts wait too.
	Whole bool
}

func (g *graph) addSequence() error {
	if !ReadsHelm(g.options.OrderingAnnotations) {
		return nil
	}
	charts := map[string][]*Node{}
	for _, node := range g.nodes {
		if !node.Gate && node.Stage == MainStage {
			chart := strings.Join(node.Subcharts(), "/")
			charts[chart] = append(charts[chart], node)
		}
	}
	g.addSubcharts(charts)
	var problems []error
	for _, chart := range slices.Sorted(maps.Keys(charts)) {
		problems = append(problems, g.addGroups(chart, charts[chart]))
	}
	return errors.Join(problems...)
}

// addSubcharts spares what the awaited subchart uses, such as its Secret in the parent chart.
func (g *graph) addSubcharts(charts map[string][]*Node) {
	if len(g.options.Subcharts) == 0 {
		return
	}
	within := func(top string) (nodes []*Node) {
		for _, chart := range slices.Sorted(maps.Keys(charts)) {
			if strings.HasPrefix(chart+"/", top+"/") {
				nodes = append(nodes, charts[chart]...)
			}
		}
		return nodes
	}
	gates, references := map[string]*Node{}, g.references()
	for _, order := range g.options.Subcharts {
		members, waiting, label := within(order.After), charts[order.Chart], "subchart "+order.After
		if order.Whole {
			waiting = within(order.Chart)
		}
		spared := closure(members, references)
		for _, node := range waiting {
			if len(members) == 0 || spared[node] || node.isFoundation() {
				continue
			}
			if gates[order.After] == nil {
				gates[order.After] = g.addGate("dependents-of-subchart-"+order.After, label, "in "+label, members)
			}
			g.require(node, gates[order.After], "depends-on in Chart.yaml")
		}
	}
}

// group is the objects of one chart that share a resource group. An object that waits for groups and is in none has a
// group to itself, without a name.
type group struct {
	name    string
	members []*Node
	after   []string
}

func readGroups(nodes []*Node) (groups []*group, named map[string]*group, err error) {
	named = map[string]*group{}
	for _, node := range nodes {
		name := strings.TrimSpace(node.Body.Annotation(object.ResourceGroup))
		after, problem := object.ParseList(node.Body.Annotation(object.AfterGroups))
		if problem != nil {
			err = errors.Join(err, nodeError(node, fmt.Errorf("annotation %s: %w", object.HelmAfterGroups, problem)))
		}
		if name == "" && len(after) == 0 {
			continue
		}
		own := named[name]
		if own == nil {
			own = &group{name: name}
			groups = append(groups, own)
		}
		own.members, own.after = append(own.members, node), append(own.after, after...)
		if name != "" {
			named[name] = own
		}
	}
	return groups, named, err
}

// addGroups orders the groups of one chart, and puts all its other objects behind them.
func (g *graph) addGroups(chart string, nodes []*Node) error {
	groups, named, err := readGroups(nodes)
	gates, broken := map[*group]*Node{}, map[*group]bool{}
	for _, waiting := range groups {
		waiting.after = slices.Compact(slices.Sorted(slices.Values(waiting.after)))
		for _, name := range waiting.after {
			awaited, label := named[name], "group "+path.Join(chart, name)
			if awaited == nil {
				broken[waiting] = true
				g.warnings = append(g.warnings, missingGroup(waiting.members[0], name, named))
				continue
			}
			if gates[awaited] == nil {
				gates[awaited] = g.addGate("dependents-of-group-"+path.Join(chart, name), label, "in "+label, awaited.members)
			}
			for _, node := range waiting.members {
				g.require(node, gates[awaited], "depends-on/resource-groups annotation")
			}
		}
	}
	var sequenced []*Node
	for _, one := range groups {
		if gates[one] != nil || len(one.after) > 0 && !broken[one] {
			sequenced = append(sequenced, one.members...)
		}
	}
	g.addUnsequenced(chart, nodes, sequenced)
	return err
}

func missingGroup(node *Node, name string, named map[string]*group) string {
	warning := fmt.Sprintf("%s waits for the resource group %q, which its chart does not have", node.ID, name)
	if nearest := text.Nearest(name, slices.Collect(maps.Keys(named))); text.Alike(name, nearest) {
		warning += fmt.Sprintf("; did you mean %q?", nearest)
	}
	return warning
}

// addUnsequenced adds edges that give way to all others, so that what a group's pods use still comes before them.
func (g *graph) addUnsequenced(chart string, nodes, sequenced []*Node) {
	if len(sequenced) == 0 {
		return
	}
	var gate *Node
	inOrder := closure(sequenced, nil)
	for _, node := range nodes {
		if inOrder[node] || node.isFoundation() {
			continue
		}
		if gate == nil {
			gate = g.addGate(path.Join("the-ungrouped", chart), strings.TrimSuffix("the groups of "+chart, " of "), "in an ordered group", sequenced)
		}
		g.weakest = append(g.weakest, candidate{node, Edge{On: gate, Until: Ready, Reason: "in no ordered group"}})
	}
}

// helmCriteria reads the proposal's readiness annotations, for an object that says nothing else about its readiness.
func (g *graph) helmCriteria(node *Node) error {
	success, failure := node.Body.Annotation(object.ReadinessSuccess), node.Body.Annotation(object.ReadinessFailure)
	if !ReadsHelm(g.options.OrderingAnnotations) || success == "" && failure == "" {
		return nil
	}
	if success == "" || failure == "" {
		g.warnings = append(g.warnings,
			fmt.Sprintf("%s has only one of %s and %s, which is ignored; give it both", node.ID, object.ReadinessSuccess, object.ReadinessFailure))
		return nil
	}
	var problems []error
	criteria := map[string]*[]readiness.Condition{object.ReadinessSuccess: &node.Criteria.WaitFor, object.ReadinessFailure: &node.Criteria.FailWhen}
	for key, conditions := range criteria {
		either, err := readiness.ParseComparisons(node.Body.Annotation(key))
		if err != nil {
			problems = append(problems, fmt.Errorf("annotation %s: %w", key, err))
		} else if len(*conditions) == 0 {
			*conditions = either
		}
	}
	return errors.Join(problems...)
}
