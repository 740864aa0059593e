package plan

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// addWebhooks keeps a fail-closed webhook's backend alive for as long as the webhook is, and makes each custom
// resource that it guards wait for both.
func (g *graph) addWebhooks() {
	for _, config := range g.nodes {
		if !config.Is(object.MutatingWebhook, object.ValidatingWebhook) {
			continue
		}
		for _, webhook := range config.Body.List("webhooks") {
			reference := webhook.Map("clientConfig", "service")
			service := g.byID[object.Named(object.Service, reference.Str("namespace"), reference.Str("name"))]
			if service != nil && webhook.Str("failurePolicy") != "Ignore" {
				g.addWebhook(config, webhook, service)
			}
		}
	}
}

func (g *graph) addWebhook(config *Node, webhook object.Fields, service *Node) {
	backends := g.backends(service)
	reason := "serves the webhook " + webhook.Str("name")
	for _, backend := range append([]*Node{service}, backends...) {
		g.infer(config, Edge{On: backend, Until: Applied, Reason: reason})
	}
	// A webhook that is declared to come after an object does not guard that object's creation.
	earlier := map[*Node]bool{}
	for _, c := range g.required {
		earlier[c.On] = earlier[c.On] || c.from == config
	}
	for _, node := range g.nodes {
		if !node.IsCustom() || earlier[node] || !g.intercepts(webhook, node) {
			continue
		}
		for _, backend := range backends {
			g.infer(node, Edge{On: backend, Until: Ready, Soft: true, Reason: reason})
		}
		g.infer(node, Edge{On: config, Until: Applied, Reason: "the webhook that guards it"})
	}
}

func (g *graph) intercepts(webhook object.Fields, node *Node) bool {
	if !selects(webhook.Map("objectSelector"), node.Body.Labels()) {
		return false
	}
	plural := g.plural(node.GroupKind())
	return slices.ContainsFunc(webhook.List("rules"), func(rule object.Fields) bool {
		return covers(rule.Strings("apiGroups"), node.Group) && covers(rule.Strings("resources"), plural, "*/*") &&
			covers(rule.Strings("operations"), "CREATE", "UPDATE", "DELETE")
	})
}

// addElasticRefs lets what one of ECK's workloads refers to roll first. ECK gives a Kibana no version that its Elasticsearch lacks, so under
// maxParallel the Kibana would hold the turn that it waits for.
func (g *graph) addElasticRefs() {
	for _, node := range g.nodes {
		if !strings.HasSuffix(node.Group, ".k8s.elastic.co") {
			continue
		}
		for _, kind := range []string{"Elasticsearch", "Kibana"} {
			word := strings.ToLower(kind)
			for _, ref := range append(node.Body.List("spec", word+"Refs"), node.Body.Map("spec", word+"Ref")) {
				id := object.Named(schema.GroupKind{Group: word + ".k8s.elastic.co", Kind: kind}, cmp.Or(ref.Str("namespace"), node.Namespace), ref.Str("name"))
				if on := g.byID[id]; on != nil && on != node {
					g.infer(node, Edge{On: on, Until: Ready, Soft: true, Reason: "must have its version first"})
				}
			}
		}
	}
}

// selects takes a selector that cannot be read as one that matches: a needless wait is the lesser harm.
func selects(selector object.Fields, set labels.Set) bool {
	var typed metav1.LabelSelector
	if selector == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(selector, &typed) != nil {
		return true
	}
	parsed, err := metav1.LabelSelectorAsSelector(&typed)
	return err != nil || parsed.Matches(set)
}

// covers reports whether a list of an RBAC or admission rule has the wildcard or any of the values.
func covers(list []string, values ...string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return item == "*" || slices.Contains(values, item) })
}

func (g *graph) plural(kind schema.GroupKind) string {
	if crd := g.crds[kind]; crd != nil {
		return object.Define(crd.Body).Plural
	}
	if plural, _, ok := strings.Cut(g.options.Installed[kind].Str("metadata", "name"), "."); ok {
		return plural
	}
	guess, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	return guess.Resource
}

func (g *graph) hasStatus(kind schema.GroupKind) bool {
	if crd := g.crds[kind]; crd != nil {
		return object.Define(crd.Body).HasStatus
	}
	return object.Define(g.options.Installed[kind]).HasStatus
}

// addOperators makes a custom resource follow the workloads that operate it, and their RBAC, so that on
// deletion it goes while they can still clear its finalizers.
func (g *graph) addOperators() {
	bindings := g.bindingsByAccount()
	operators := map[schema.GroupKind][]Edge{}
	for _, node := range g.nodes {
		if !node.IsCustom() {
			continue
		}
		kind := node.GroupKind()
		if _, ok := operators[kind]; !ok {
			operators[kind] = g.operatorsOf(kind, bindings)
		}
		for _, edge := range operators[kind] {
			g.infer(node, edge)
		}
	}
}

// operatorsOf finds the workloads whose roles let them write to a kind. If the chart defines the kind but shows
// no such role, any of its workloads may be the operator. A kind from elsewhere (a Certificate, say) is more
// likely to be what the workloads wait for, and gets no such edges.
func (g *graph) operatorsOf(kind schema.GroupKind, bindings map[object.ID][]*Node) []Edge {
	var granted, all []Edge
	plural := g.plural(kind)
	grants := func(rule object.Fields) bool {
		return covers(rule.Strings("apiGroups"), kind.Group) && covers(rule.Strings("verbs"), "update", "patch") &&
			covers(rule.Strings("resources"), plural, plural+"/status", plural+"/finalizers")
	}
	for _, workload := range g.nodes {
		if !workload.IsWorkload() || workload.GroupKind() == kind {
			continue
		}
		all = append(all, Edge{On: workload, Until: Applied, Reason: "may be its operator"})
		for _, binding := range bindings[account(workload)] {
			if role := g.byID[boundRole(binding)]; role != nil && slices.ContainsFunc(role.Body.List("rules"), grants) {
				granted = append(granted,
					Edge{On: workload, Until: Applied, Reason: "its operator"},
					Edge{On: binding, Until: Applied, Reason: "its operator's RBAC"},
					Edge{On: role, Until: Applied, Reason: "its operator's RBAC"})
			}
		}
	}
	if len(granted) == 0 && g.crds[kind] != nil {
		return all
	}
	return granted
}
