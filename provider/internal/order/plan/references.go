package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

type label struct{ namespace, key, value string }

// podIndex finds the nodes whose pods carry a label.
type podIndex map[label][]*Node

func indexPods(nodes []*Node) podIndex {
	index := podIndex{}
	for _, node := range nodes {
		for key, value := range node.podLabels.StringMap() {
			entry := label{node.Namespace, key, value}
			index[entry] = append(index[entry], node)
		}
	}
	return index
}

// selectedBy returns the nodes whose pods a Service selects. It starts from the rarest label, since some are
// common to a whole chart.
func (index podIndex) selectedBy(service *Node) []*Node {
	selector := service.Body.StringMap("spec", "selector")
	var rarest []*Node
	for key, value := range selector {
		carriers := index[label{service.Namespace, key, value}]
		if len(carriers) == 0 {
			return nil
		}
		if rarest == nil || len(carriers) < len(rarest) {
			rarest = carriers
		}
	}
	return slices.DeleteFunc(slices.Clone(rarest), func(node *Node) bool {
		for key, value := range selector {
			if node.podLabels[key] != value {
				return true
			}
		}
		return false
	})
}

// backends returns the workloads and Pods behind a Service.
func (g *graph) backends(service *Node) []*Node {
	return slices.DeleteFunc(g.pods.selectedBy(service), func(n *Node) bool { return !n.IsWorkload() && !n.Is(object.Pod) })
}

// addServiceBackends makes a wait for a Service a wait for what serves it too.
func (g *graph) addServiceBackends() {
	backends := map[*Node][]*Node{}
	for _, c := range g.required {
		if !c.On.Is(object.Service) || c.from.Gate || c.On.SkipAwait {
			continue
		}
		if _, ok := backends[c.On]; !ok {
			backends[c.On] = g.backends(c.On)
		}
		// Peers behind one Service may need each other to become ready.
		if slices.Contains(backends[c.On], c.from) {
			continue
		}
		for _, backend := range backends[c.On] {
			g.infer(c.from, Edge{On: backend, Until: Ready, Reason: "serves " + c.On.String()})
		}
	}
}

// references finds what each object names in its fields.
func (g *graph) references() []candidate {
	var found []candidate
	refer := func(from *Node, id object.ID, reason string) {
		if on := g.byID[id]; on != nil && on != from {
			found = append(found, candidate{from, Edge{On: on, Until: Applied, Reason: reason}})
		}
	}
	bindings := g.bindingsByAccount()
	var routes []*object.Object
	for _, node := range g.nodes {
		if argo.IsGatewayRoute(node.ID) {
			routes = append(routes, node.Object)
		}
	}
	for _, node := range g.nodes {
		local := func(kind schema.GroupKind, name string) object.ID { return object.Named(kind, node.Namespace, name) }
		if node.Is(object.RoleBinding, object.ClusterRoleBinding) {
			refer(node, boundRole(node), "its role")
		}
		refer(node, node.TemplateSource(), "has its pod template")
		if node.Is(object.Rollout) {
			for _, id := range object.SortedIDs(argo.Shares(routes, node.Object)) {
				refer(node, id, "Argo moves its traffic there")
			}
		}
		if node.podSpec == nil {
			continue
		}
		runsAs := account(node)
		refer(node, runsAs, "its ServiceAccount")
		for _, binding := range bindings[runsAs] {
			refer(node, binding.ID, "binds its ServiceAccount")
		}
		for _, id := range node.Configuration() {
			refer(node, id, "its pods use it")
		}
		for _, secret := range node.podSpec.List("imagePullSecrets") {
			refer(node, local(object.Secret, secret.Str("name")), "its pods pull images with it")
		}
		for _, claim := range node.Body.Claims() {
			refer(node, claim, "its pods mount it")
		}
		refer(node, local(object.Service, node.Body.Str("spec", "serviceName")), "its governing Service")
	}
	for _, service := range g.nodes {
		if service.Is(object.Service) {
			for _, node := range g.pods.selectedBy(service) {
				refer(node, service.ID, "selects its pods")
			}
		}
	}
	return found
}

// addTemplateSources has the Deployment from which a Rollout takes its template wait for all that the Rollout does. Its write is what starts the new pods.
func (g *graph) addTemplateSources() {
	for _, c := range slices.Concat(g.required, g.inferred) {
		if source := g.byID[c.from.TemplateSource()]; source != nil && source != c.On {
			c.Reason = "needed by " + c.from.String()
			g.weakest = append(g.weakest, candidate{source, c.Edge})
		}
	}
}

// account is the ServiceAccount of a node's pods.
func account(node *Node) object.ID {
	name := cmp.Or(node.podSpec.Str("serviceAccountName"), node.podSpec.Str("serviceAccount"), "default")
	return object.Named(object.ServiceAccount, node.Namespace, name)
}

func boundRole(binding *Node) object.ID {
	name := binding.Body.Str("roleRef", "name")
	if binding.Body.Str("roleRef", "kind") == object.Role.Kind {
		return object.Named(object.Role, binding.Namespace, name)
	}
	return object.Named(object.ClusterRole, "", name)
}

func (g *graph) bindingsByAccount() map[object.ID][]*Node {
	bindings := map[object.ID][]*Node{}
	for _, node := range g.nodes {
		if !node.Is(object.RoleBinding, object.ClusterRoleBinding) {
			continue
		}
		for _, subject := range node.Body.List("subjects") {
			if subject.Str("kind") == object.ServiceAccount.Kind {
				id := object.Named(object.ServiceAccount, cmp.Or(subject.Str("namespace"), node.Namespace), subject.Str("name"))
				bindings[id] = append(bindings[id], node)
			}
		}
	}
	return bindings
}
