package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file finds a cycle through the plans of several charts, which can wait for each other's objects.

// Chart is the plan of one of a run's charts.
type Chart struct {
	Name string
	*Plan
	// Early are the hooks that precede its objects.
	Early []*object.Object
}

// needs lists the edges that can hold a node up for ever.
func (c Chart) needs(node *Node) []Edge {
	edges := slices.DeleteFunc(slices.Clone(node.Needs), func(edge Edge) bool { return edge.Soft })
	if node.Stage != MainStage {
		return edges
	}
	for _, hook := range c.Early {
		for _, edge := range c.HookNeeds[hook] {
			edge.Reason = fmt.Sprintf("%s, on the hook %s that precedes it", edge.Reason, hook.ID)
			edges = append(edges, edge)
		}
	}
	return edges
}

// CycleAcross returns a cycle through one of own's external objects as an error, or nil.
func CycleAcross(own Chart, others []Chart) error {
	type place struct {
		chart *Chart
		node  *Node
	}
	homes := map[object.ID]place{}
	for _, chart := range append(slices.Clone(others), own) {
		for _, node := range chart.Objects() {
			homes[node.ID] = place{&chart, node}
		}
	}
	// path has the steps that lead to the node being visited, and entered the length that it had at each of them.
	var path []string
	entered, cleared := map[*Node]int{}, map[*Node]bool{}
	var visit func(at place, reason string) error
	visit = func(at place, reason string) error {
		if at.node.External {
			at = homes[at.node.ID]
		}
		if at.node == nil || cleared[at.node] {
			return nil
		}
		name := fmt.Sprintf("%s of chart %q", at.node.Describe(), at.chart.Name)
		path = append(path, fmt.Sprintf("\n  waits for %s (%s)", name, reason))
		if start, again := entered[at.node]; again {
			return errors.New("dependency cycle: " + name + strings.Join(path[start:], "") + "\nDrop one of these waits")
		}
		entered[at.node] = len(path)
		for _, edge := range at.chart.needs(at.node) {
			if err := visit(place{at.chart, edge.On}, edge.Reason); err != nil {
				return err
			}
		}
		path, cleared[at.node] = path[:len(path)-1], true
		return nil
	}
	for _, node := range own.External {
		if err := visit(place{node: node}, ""); err != nil {
			return err
		}
	}
	return nil
}
