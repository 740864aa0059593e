package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// This file deals with edges to objects that are not in the chart.

// outsider is the object that an external match names. Its namespace is left as it was given.
func (m Match) outsider() (object.ID, error) {
	id := object.ID{Kind: m.Kind, Namespace: m.Namespace, Name: m.Name}
	builtin, isBuiltin := object.Builtin(m.Kind)
	switch {
	case m.Kind == "" || m.Name == "" || strings.ContainsAny(m.Name, "*?[") || len(m.Labels) > 0 || m.Subchart != "":
		return id, errors.New("an external object needs a kind and an exact name, and takes no labels or subchart")
	case m.Group != nil:
		id.Group = *m.Group
	case !isBuiltin:
		return id, fmt.Errorf("%s is none of Kubernetes' own kinds, so give its group too", m.Kind)
	default:
		id.Group = builtin.Group
	}
	return id, nil
}

// HasExternal reports whether an object may wait for something outside the chart.
func HasExternal(rules []Rule, o *object.Object) bool {
	return o.Body.Annotation(object.DependsOn) != "" || slices.ContainsFunc(rules, func(rule Rule) bool {
		return rule.Match.Matches(o) && slices.ContainsFunc(rule.DependsOn, func(match Match) bool { return match.External })
	})
}

// target finds the node for an object that is waited for by name: the chart's, or else an external one. It returns nil
// if there is nothing to wait for.
func (g *graph) target(id object.ID) (*Node, error) {
	if on := g.byID[id]; on != nil {
		return on, nil
	}
	id, possible := g.complete(id)
	switch known := cmp.Or(g.byID[id], g.external[id]); {
	case known != nil:
		return known, nil
	case g.options.Partial || slices.Contains(g.options.Excluded, id):
		return nil, nil
	case g.isHook(id):
		return nil, fmt.Errorf("waits for %s, which is a hook. Hooks go by their event and weight, so drop that dependency", id)
	case !possible:
		return nil, fmt.Errorf("waits for %q, but the group %q has no kind %s%s", reference(id), id.Group, id.Kind, otherGroup(id))
	}
	node := &Node{Object: &object.Object{ID: id, Body: object.Fields{}, External: true}, Stage: MainStage, Hint: g.hint(id)}
	g.external[id] = node
	return node, nil
}

func (g *graph) isHook(id object.ID) bool {
	return slices.ContainsFunc(g.options.Hooks, func(hook *object.Object) bool { return hook.ID == id })
}

// complete spells an identity as the cluster would. It reports whether its kind exists, or might once a CRD comes.
func (g *graph) complete(id object.ID) (_ object.ID, possible bool) {
	if id.Group == "core" {
		id.Group = ""
	}
	builtin, isBuiltin := object.Builtin(id.Kind)
	isBuiltin = isBuiltin && builtin.Group == id.Group
	if isBuiltin {
		id.Kind = builtin.Kind
	}
	served, namespaced := g.scope(id.GroupKind())
	id.Namespace = cmp.Or(id.Namespace, g.options.Namespace)
	if served && !namespaced || isBuiltin && !object.BuiltinNamespaced(id.Kind) {
		id.Namespace = ""
	}
	return id, served || isBuiltin || id.IsCustom() && strings.Contains(id.Group, ".")
}

func (g *graph) scope(kind schema.GroupKind) (served, namespaced bool) {
	if crd := g.crds[kind]; crd != nil {
		return true, object.Define(crd.Body).Namespaced
	}
	if g.options.Kinds == nil {
		return false, false
	}
	return g.options.Kinds(kind)
}

func otherGroup(id object.ID) string {
	builtin, ok := object.Builtin(id.Kind)
	if !ok {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", reference(object.Named(builtin, id.Namespace, id.Name)))
}

// maxHints bounds the passes over the chart that hints take.
const maxHints = 100

// hint names the object of the chart from which an external one differs by a slip: in its name, or in one other part.
func (g *graph) hint(id object.ID) string {
	if len(g.external) >= maxHints {
		return ""
	}
	var near []string
	for _, node := range g.nodes {
		if sameKind := node.GroupKind() == id.GroupKind(); !node.Gate && (sameKind && node.Namespace == id.Namespace && text.Alike(id.Name, node.Name) ||
			node.Name == id.Name && text.Alike(id.Kind, node.Kind) && (sameKind || node.Namespace == id.Namespace)) {
			near = append(near, reference(node.ID))
		}
	}
	if len(near) == 0 {
		return ""
	}
	return fmt.Sprintf("did you mean %q, which is in the chart?", text.Nearest(reference(id), near))
}

// addHookNeeds gives hooks their external edges. What a hook names in the chart counts for nothing, as with Helm.
func (g *graph) addHookNeeds() {
	for _, hook := range g.options.Hooks {
		need := func(id object.ID, reason string) {
			if id, _ := g.complete(id); g.isHook(id) {
				return
			}
			on, err := g.target(id)
			if err != nil {
				g.warnings = append(g.warnings, fmt.Sprintf("hook %s (%s) %v; that is ignored", hook.ID, hook.Source, err))
			} else if on != nil && on.External {
				g.hookNeeds[hook] = append(g.hookNeeds[hook], Edge{On: on, Until: Ready, Reason: reason})
			}
		}
		ids, err := parseDependsOn(strings.TrimSpace(hook.Body.Annotation(object.DependsOn)))
		if err != nil {
			g.warnings = append(g.warnings, fmt.Sprintf("hook %s (%s): %v; it is ignored", hook.ID, hook.Source, err))
		}
		for _, id := range ids {
			need(id, annotationReason)
		}
		for i, rule := range g.options.Rules {
			for _, match := range rule.DependsOn {
				if id, err := match.outsider(); match.External && err == nil && rule.Match.Matches(hook) {
					need(id, fmt.Sprintf("rules[%d]", i))
				}
			}
		}
	}
}

// addExternal settles the waits for the external objects that have a dependent, and returns them in order. Each goes in
// the earliest stage that needs it, and has by default the longest timeout that its dependents set.
func (g *graph) addExternal() (external []*Node, err error) {
	inRollout, ofHook := map[*Node]bool{}, map[*Node]bool{}
	for _, c := range g.required {
		if c.On.External {
			inRollout[c.On], c.On.Stage, c.On.Timeout = true, min(c.On.Stage, c.from.Stage), max(c.On.Timeout, c.from.Timeout)
		}
	}
	for hook, edges := range g.hookNeeds {
		timeout, _ := hook.Body.Timeout() // it was checked with the hook
		for _, edge := range edges {
			ofHook[edge.On], edge.On.Timeout = true, max(edge.On.Timeout, timeout)
		}
	}
	for _, id := range object.SortedIDs(g.external) {
		node := g.external[id]
		if !inRollout[node] && !ofHook[node] {
			continue
		}
		inherited := node.Timeout
		Annotate(g.options.Rules, node.Object)
		err = errors.Join(err, g.configureNode(node))
		node.Timeout, external = cmp.Or(node.Timeout, inherited), append(external, node)
		if inRollout[node] {
			g.add(node)
		}
	}
	for i, rule := range g.options.Rules {
		if rule.Match.External && !g.options.Partial && !slices.ContainsFunc(external, func(node *Node) bool { return rule.Match.Matches(node.Object) }) {
			g.warnings = append(g.warnings, fmt.Sprintf("rules[%d].match %s matches no external object that is waited for", i, rule.Match))
		}
	}
	return external, err
}

// ExternalCriteria says what ready means for an external object. As in the chart, a rule comes before the object's own
// annotations, and those before its CRD's. What cannot be parsed is not this chart's fault, and is passed over.
func ExternalCriteria(node *Node, live, crd object.Fields) readiness.Criteria {
	if node.Is(object.CRD) {
		return readiness.Criteria{}
	}
	own, waitFor := object.Fields{}, live.Annotation(object.WaitFor)
	if live.Annotation(object.ContentHash) != "" {
		waitFor = live.Annotation(object.OwnWaitFor)
	}
	own.Annotate(object.WaitFor, cmp.Or(node.Body.Annotation(object.WaitFor), waitFor))
	own.Annotate(object.FailWhen, cmp.Or(node.Body.Annotation(object.FailWhen), live.Annotation(object.FailWhen)))
	criteria := readiness.Criteria{ExpectsStatus: object.Define(crd).HasStatus}
	criteria.WaitFor, _ = conditions(own, crd, object.WaitFor)
	criteria.FailWhen, _ = conditions(own, crd, object.FailWhen)
	return criteria
}
