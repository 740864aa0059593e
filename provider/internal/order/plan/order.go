package plan

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// installOrder is the order in which Helm installs kinds.
var installOrder = []string{
	"PriorityClass", "Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodSecurityPolicy", "PodDisruptionBudget",
	"ServiceAccount", "Secret", "SecretList", "ConfigMap", "StorageClass", "PersistentVolume", "PersistentVolumeClaim",
	"CustomResourceDefinition", "ClusterRole", "ClusterRoleList", "ClusterRoleBinding", "ClusterRoleBindingList", "Role", "RoleList",
	"RoleBinding", "RoleBindingList", "Service", "DaemonSet", "Pod", "ReplicationController", "ReplicaSet",
	"Deployment", "HorizontalPodAutoscaler", "StatefulSet", "Job", "CronJob", "IngressClass", "Ingress",
	"APIService",
}

// KindRank is a kind's place in Helm's install order. Kinds that Helm does not list share the last place.
func KindRank(kind string) int {
	if i := slices.Index(installOrder, kind); i >= 0 {
		return i
	}
	return len(installOrder)
}

// rank numbers the nodes, which are sorted by kind. Like Helm, it takes unlisted kinds alphabetically.
func rank(nodes []*Node) {
	unlisted := len(installOrder)
	next := unlisted
	for i, node := range nodes {
		if i > 0 && nodes[i-1].Kind == node.Kind {
			node.Rank = nodes[i-1].Rank
		} else if node.Rank = KindRank(node.Kind); node.Rank == unlisted {
			node.Rank = next
			next++
		}
	}
}

func (g *graph) markAwaited() {
	needed := make([]bool, len(g.nodes))
	for _, node := range g.nodes {
		for _, edge := range node.Needs {
			needed[edge.On.Position] = needed[edge.On.Position] || edge.Until == Ready
		}
	}
	for _, node := range g.nodes {
		conditions := len(node.Criteria.WaitFor)+len(node.Criteria.FailWhen) > 0
		node.Awaited = node.External || !node.Gate && !node.SkipAwait && (conditions || readiness.HasOwnRule(node.Object) ||
			(needed[node.Position] || g.options.AwaitAll) && !readiness.HasNoStatus(node.Object))
		if node.Awaited && node.IsCustom() {
			node.Criteria.ByDefault = !conditions && !needed[node.Position]
			node.Criteria.ExpectsStatus = needed[node.Position] && g.hasStatus(node.GroupKind())
		}
	}
}

// order sets each node's wave, and sorts the nodes as the rollout would take them.
func (g *graph) order() []*Node {
	waiting := make([]int, len(g.nodes))
	dependents := make([][]*Node, len(g.nodes))
	free := NewQueue(compareNodes)
	for _, node := range g.nodes {
		slices.SortFunc(node.Needs, func(a, b Edge) int { return cmp.Compare(a.On.Position, b.On.Position) })
		waiting[node.Position] = len(node.Needs)
		for _, edge := range node.Needs {
			dependents[edge.On.Position] = append(dependents[edge.On.Position], node)
		}
		if len(node.Needs) == 0 {
			free.Add(node)
		}
	}
	ordered := make([]*Node, 0, len(g.nodes))
	for free.Len() > 0 {
		node := free.Take()
		ordered = append(ordered, node)
		for _, dependent := range dependents[node.Position] {
			waiting[dependent.Position]--
			if waiting[dependent.Position] == 0 {
				dependent.Wave = wave(dependent)
				free.Add(dependent)
			}
		}
	}
	for i, node := range ordered {
		node.Position = i
	}
	return ordered
}

func wave(node *Node) int {
	depth := 0
	for _, edge := range node.Needs {
		if edge.Until == Ready && !edge.On.Gate {
			depth = max(depth, edge.On.Wave+1)
		} else {
			depth = max(depth, edge.On.Wave)
		}
	}
	return depth
}

// Queue hands out nodes, least first.
type Queue struct{ nodeHeap }

// NewQueue makes a queue with the given order.
func NewQueue(compare func(a, b *Node) int) *Queue { return &Queue{nodeHeap{compare: compare}} }

// Add puts a node in the queue.
func (q *Queue) Add(node *Node) { heap.Push(&q.nodeHeap, node) }

// Take removes the least node.
func (q *Queue) Take() *Node { return heap.Pop(&q.nodeHeap).(*Node) }

// Peek returns the least node.
func (q *Queue) Peek() *Node { return q.nodes[0] }

type nodeHeap struct {
	nodes   []*Node
	compare func(a, b *Node) int
}

func (h *nodeHeap) Len() int           { return len(h.nodes) }
func (h *nodeHeap) Less(i, j int) bool { return h.compare(h.nodes[i], h.nodes[j]) < 0 }
func (h *nodeHeap) Swap(i, j int)      { h.nodes[i], h.nodes[j] = h.nodes[j], h.nodes[i] }
func (h *nodeHeap) Push(node any)      { h.nodes = append(h.nodes, node.(*Node)) }

func (h *nodeHeap) Pop() any {
	last := h.nodes[len(h.nodes)-1]
	h.nodes = h.nodes[:len(h.nodes)-1]
	return last
}
