// Package plan orders a chart's objects. It is pure: objects and rules go in, and edges, each with its reason,
// come out.
package plan

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// Event is what an edge waits for.
type Event string

// The two events in an object's rollout.
const (
	Applied Event = "applied"
	Ready   Event = "ready"
)

// Stage is a part of the rollout that ends before the next begins.
type Stage int

// The stages, in order.
const (
	// HomeStage is the release's own Namespace, which must precede even the release record.
	HomeStage Stage = iota
	// CRDStage is the content of crds/, which precedes the pre hooks.
	CRDStage
	MainStage
)

// Edge says that a node waits for another.
type Edge struct {
	On     *Node
	Until  Event
	Reason string
	// Soft edges stop waiting for readiness after stuckSeconds.
	Soft bool
}

// Node is one object with all that was decided about it, or a gate. One that is External is only ever read.
type Node struct {
	*object.Object
	// Gate marks a node without an object that stands for a set of objects, so that n objects after m others take
	// n+m edges. Label names that set.
	Gate  bool
	Label string
	// Hint, on an external node, names an object of the chart that may have been meant.
	Hint  string
	Stage Stage
	// Wave is the node's depth in ready-edges.
	Wave int
	// Rank is its place in Helm's kind order. Of the nodes that are free to go, the lowest ranks go first.
	Rank int
	// Position is its index in Plan.Nodes.
	Position int
	Needs    []Edge
	// Follows, on a Service, are the workloads whose new pods it waits for in this run. It is empty, and not nil, if those are not the chart's.
	Follows []*Node
	// Dropped are the inferred edges that would have closed a cycle.
	Dropped []Edge

	// Awaited says that the rollout waits for the object to be ready.
	Awaited   bool
	SkipAwait bool
	Criteria  readiness.Criteria
	// Timeout is 0 for the chart's default.
	Timeout       time.Duration
	AllowReplace  bool
	AllowDowntime bool
	Retain        bool
	IgnoreChanges []string
	// Autoscaled says that it sets replicas, and that a HorizontalPodAutoscaler of the chart targets it.
	Autoscaled bool

	// These are read from the body once. In a large chart, each pass over the bodies misses the processor's cache.
	podSpec   object.Fields
	podLabels object.Fields
	dependsOn string
}

// InChart reports whether the node is one of the chart's objects.
func (n *Node) InChart() bool { return !n.Gate && !n.External }

// Describe names the node in a message.
func (n *Node) Describe() string {
	if n.Gate {
		return n.Label
	}
	if n.External {
		return "external " + n.String()
	}
	return n.String()
}

// Plan is the order of a chart's objects.
type Plan struct {
	// Nodes are in an order that an up can follow: by wave, and never before a node they need.
	Nodes []*Node
	// External are the objects outside the chart that something waits for. Those that only hooks need are not in Nodes.
	External []*Node
	// HookNeeds has the edges of hooks, which all lead to those.
	HookNeeds map[*object.Object][]Edge
	Warnings  []string
}

// Options are what a plan depends on besides its objects.
type Options struct {
	Rules []Rule
	// Namespace is the release's.
	Namespace string
	SkipAwait bool
	// AwaitAll waits for objects of every kind.
	AwaitAll bool
	// OrderingAnnotations names the tools whose ordering annotations count.
	OrderingAnnotations []string
	Retention           Retention
	// Installed holds, for custom kinds, the metadata that their CRD has in the cluster.
	Installed map[schema.GroupKind]object.Fields
	// Excluded objects may still be named by a depends-on annotation.
	Excluded []object.ID
	// Hooks may wait for external objects. They get no node.
	Hooks []*object.Object
	// Subcharts is the order that the chart's own Chart.yaml files ask for.
	Subcharts []SubchartOrder
	// Kinds, which may be nil, tells whether the cluster serves a kind, and whether that is namespaced.
	Kinds func(schema.GroupKind) (served, namespaced bool)
	// Partial ignores each edge that names what is not among the objects, as when the rules are newer than they are.
	Partial bool
}

// Build plans objects, which must have distinct identities. It reports all bad annotations at once.
func Build(objects []*object.Object, options Options) (*Plan, error) {
	g := newGraph(objects, options)
	if err := errors.Join(g.configure(), g.addDependsOn(), g.addRules(), g.addLevels(), g.addSequence()); err != nil {
		return nil, err
	}
	g.addHookNeeds()
	g.addDefinitions()
	g.addServiceBackends()
	g.addWebhooks()
	g.addElasticRefs()
	g.inferred = append(g.inferred, g.references()...)
	g.addOperators()
	g.addTemplateSources()
	g.inferred = append(g.inferred, g.weakest...)
	external, err := g.addExternal()
	if err = cmp.Or(err, g.resolve()); err != nil {
		return nil, err
	}
	g.markAwaited()
	return &Plan{Nodes: g.order(), External: external, HookNeeds: g.hookNeeds, Warnings: g.warnings}, nil
}

// Objects returns the nodes of the chart's own objects.
func (p *Plan) Objects() []*Node {
	return slices.DeleteFunc(slices.Clone(p.Nodes), func(n *Node) bool { return !n.InChart() })
}

// Waves groups the objects by wave, leaving out waves that hold none.
func (p *Plan) Waves() [][]*Node {
	var waves [][]*Node
	last := -1
	for _, node := range p.Objects() {
		if node.Wave != last {
			waves, last = append(waves, nil), node.Wave
		}
		waves[len(waves)-1] = append(waves[len(waves)-1], node)
	}
	return waves
}

// compareNodes is for a graph under construction, in which positions follow identities.
func compareNodes(a, b *Node) int {
	return cmp.Or(cmp.Compare(a.Wave, b.Wave), cmp.Compare(a.Stage, b.Stage), cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Position, b.Position))
}

// Defer puts a Service that exists behind the workloads whose pods it is about to select. What only needs it to exist
// no longer waits for it. It reports false, and changes nothing, if one of the workloads is declared to wait for it.
func (p *Plan) Defer(service *Node, workloads []*Node) bool {
	needsOnlyExistence := func(edge Edge) bool { return edge.On == service && edge.Until == Applied }
	seen := map[*Node]bool{}
	for pending := slices.Clone(workloads); len(pending) > 0; pending = pending[1:] {
		node := pending[0]
		if node == service {
			return false
		}
		if seen[node] {
			continue
		}
		seen[node], pending = true, append(pending, node.Follows...)
		for _, edge := range node.Needs {
			if !needsOnlyExistence(edge) {
				pending = append(pending, edge.On)
			}
		}
	}
	for _, node := range p.Nodes {
		node.Needs = slices.DeleteFunc(node.Needs, needsOnlyExistence)
	}
	service.Follows = workloads
	return true
}
