package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// graph is a plan under construction. Until order runs, a node's Position is its index in nodes, which are
// sorted so that nothing depends on the order of the input.
type graph struct {
	options  Options
	nodes    []*Node
	byID     map[object.ID]*Node
	crds     map[schema.GroupKind]*Node
	pods     podIndex
	required []candidate
	// inferred is strongest first: an earlier edge wins a cycle.
	inferred []candidate
	// weakest are inferred edges that go behind all others.
	weakest []candidate
	// external nodes join nodes last, so that no edge is inferred from them.
	external  map[object.ID]*Node
	hookNeeds map[*object.Object][]Edge
	warnings  []string
}

type candidate struct {
	from *Node
	Edge
}

func newGraph(objects []*object.Object, options Options) *graph {
	g := &graph{options: options, byID: make(map[object.ID]*Node, len(objects)), crds: map[schema.GroupKind]*Node{}}
	g.external, g.hookNeeds = map[object.ID]*Node{}, map[*object.Object][]Edge{}
	sorted := slices.SortedFunc(slices.Values(objects), func(a, b *object.Object) int { return a.Compare(b.ID) })
	for _, o := range sorted {
		node := g.add(&Node{Object: o, Stage: MainStage})
		g.byID[o.ID] = node
		switch {
		case o.ID == object.Named(object.Namespace, "", options.Namespace):
			node.Stage = HomeStage
		case o.Preinstalled && o.Is(object.CRD):
			node.Stage = CRDStage
		}
		if o.Is(object.CRD) {
			g.crds[object.Define(o.Body).Kind] = node
		}
	}
	rank(g.nodes)
	return g
}

func (g *graph) add(node *Node) *Node {
	node.Position = len(g.nodes)
	g.nodes = append(g.nodes, node)
	return node
}

// addGate adds a node that is ready once all its members are. name must be the same in every run, as it names a child.
func (g *graph) addGate(name, label, reason string, members []*Node) *Node {
	gate := g.add(&Node{Object: &object.Object{ID: object.ID{Kind: "Gate", Name: name}}, Gate: true, Label: label, Stage: MainStage})
	for _, member := range members {
		g.require(gate, member, reason)
	}
	return gate
}

func (g *graph) require(from, on *Node, reason string) {
	g.required = append(g.required, candidate{from, Edge{On: on, Until: Ready, Reason: reason}})
}

// infer adds an edge that gives way to a cycle. An edge to an object that is not in the chart is left out.
func (g *graph) infer(from *Node, edge Edge) {
	if edge.On != nil && edge.On != from {
		g.inferred = append(g.inferred, candidate{from, edge})
	}
}

// resolve turns the candidates into edges. Only an edge inside a strongly connected component of all
// candidates can close a cycle, so the others are taken without a search.
func (g *graph) resolve() error {
	component := g.components()
	type pair struct{ from, on *Node }
	taken := make(map[pair]int, len(g.required)+len(g.inferred))
	for i, c := range slices.Concat(g.required, g.inferred) {
		required := i < len(g.required)
		if at, ok := taken[pair{c.from, c.On}]; ok {
			if c.from.Needs[at].Until == Applied && c.Until == Ready {
				c.from.Needs[at] = c.Edge
			}
			continue
		}
		if c.On.Stage > c.from.Stage {
			if required {
				return fmt.Errorf("%s cannot wait for %s (%s): the release's Namespace and the CRDs in crds/ precede all else",
					c.from.ID, c.On.Describe(), c.Reason)
			}
			continue
		}
		if component[c.from.Position] == component[c.On.Position] {
			if path, cyclic := findPath(c.On, c.from, component); cyclic && required {
				return cycleError(c.from, append([]Edge{c.Edge}, path...))
			} else if cyclic {
				c.from.Dropped = append(c.from.Dropped, c.Edge)
				continue
			}
		}
		taken[pair{c.from, c.On}] = len(c.from.Needs)
		c.from.Needs = append(c.from.Needs, c.Edge)
	}
	return nil
}

// components labels each node with its strongly connected component, by Tarjan's algorithm.
func (g *graph) components() []int {
	next := make([][]int, len(g.nodes))
	for _, c := range slices.Concat(g.required, g.inferred) {
		next[c.from.Position] = append(next[c.from.Position], c.On.Position)
	}
	entered, lowest, component := make([]int, len(next)), make([]int, len(next)), make([]int, len(next))
	var stack []int
	clock := 0
	var visit func(int)
	visit = func(v int) {
		clock++
		entered[v], lowest[v] = clock, clock
		base := len(stack)
		stack = append(stack, v)
		for _, w := range next[v] {
			if entered[w] == 0 {
				visit(w)
			}
			if component[w] == 0 {
				lowest[v] = min(lowest[v], lowest[w])
			}
		}
		if lowest[v] == entered[v] {
			for _, w := range stack[base:] {
				component[w] = entered[v]
			}
			stack = stack[:base]
		}
	}
	for v := range next {
		if entered[v] == 0 {
			visit(v)
		}
	}
	return component
}

// findPath returns a shortest chain of accepted edges between two nodes of one component.
func findPath(from, to *Node, component []int) ([]Edge, bool) {
	reachedBy := map[*Node]candidate{from: {}}
	for queue := []*Node{from}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == to {
			var path []Edge
			for node := to; node != from; node = reachedBy[node].from {
				path = append(path, reachedBy[node].Edge)
			}
			slices.Reverse(path)
			return path, true
		}
		for _, edge := range queue[0].Needs {
			if _, seen := reachedBy[edge.On]; !seen && component[edge.On.Position] == component[from.Position] {
				reachedBy[edge.On] = candidate{queue[0], edge}
				queue = append(queue, edge.On)
			}
		}
	}
	return nil, false
}

func cycleError(start *Node, path []Edge) error {
	var message strings.Builder
	fmt.Fprintf(&message, "dependency cycle: %s", start.Describe())
	for _, edge := range path {
		fmt.Fprintf(&message, "\n  waits for %s (%s)", edge.On.Describe(), edge.Reason)
	}
	return errors.New(message.String() + "\nDrop one of these waits")
}
