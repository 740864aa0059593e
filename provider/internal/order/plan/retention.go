package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Retention holds the chart's inputs that decide what outlives the release.
type Retention struct {
	RetainCustomResources bool
	DeleteCRDs            bool
}

// Retains decides whether o stays in the cluster when it leaves the chart. crd holds the metadata of o's
// definition, if it has one.
func (r Retention) Retains(o *object.Object, crd object.Fields, rules []Rule) (bool, error) {
	retain := o.Is(object.CRD) && !r.DeleteCRDs
	if o.IsCustom() {
		prunable, err := prunable(crd)
		if err != nil {
			return true, fmt.Errorf("its CRD's %w", err)
		}
		retain = !*cmp.Or(prunable, new(!r.RetainCustomResources))
	}
	retain = retain || o.Body.AsksToStay() || o.Body.DeletesClaims() && retainsClaims(rules, o)
	return ruleRetains(rules, o, retain), nil
}

// RuleDeletes reports whether the last rule that has a word on o says `retain: false`.
func RuleDeletes(rules []Rule, o *object.Object) bool { return !ruleRetains(rules, o, true) }

// ruleRetains gives the word of the last rule that has one on o.
func ruleRetains(rules []Rule, o *object.Object, otherwise bool) bool {
	return lastWord(rules, o, otherwise, func(r Rule) *bool { return r.Retain })
}

func prunable(crd object.Fields) (*bool, error) {
	if flag, err := crd.Flag(object.Prunable); flag != nil || err != nil {
		return flag, err
	}
	return crd.Flag(object.KranePrunable)
}

// maxClaimedPods bounds the pods of a StatefulSet whose claims a rule can name.
const maxClaimedPods = 100

// podClaims are those that a StatefulSet's controller makes for its pods. The chart does not have them, but a rule may speak of them.
func podClaims(o *object.Object) (claims []*object.Object) {
	first, count := o.Body.Count("spec", "ordinals", "start"), min(max(o.Body.Count("spec", "replicas"), 1), maxClaimedPods)
	for _, template := range o.Body.List("spec", "volumeClaimTemplates") {
		body := template.Draft()
		body["apiVersion"], body["kind"] = "v1", object.PVC.Kind
		for i := range count {
			claim := object.New(body, o.Source)
			claim.ID = object.Named(object.PVC, o.Namespace, fmt.Sprintf("%s-%s-%d", claim.Name, o.Name, first+i))
			claims = append(claims, claim)
		}
	}
	return claims
}

func retainsClaims(rules []Rule, o *object.Object) bool {
	return o.Is(object.StatefulSet) && slices.ContainsFunc(podClaims(o), func(claim *object.Object) bool { return ruleRetains(rules, claim, false) })
}

// retainNamespacesInUse retains each Namespace that holds a retained object or claim, which would otherwise go down with it.
func (g *graph) retainNamespacesInUse() {
	for _, node := range g.nodes {
		if !node.Retain && !retainsClaims(g.options.Rules, node.Object) {
			continue
		}
		if namespace := g.byID[object.Named(object.Namespace, "", node.Namespace)]; namespace != nil {
			namespace.Retain = ruleRetains(g.options.Rules, namespace.Object, true)
		}
	}
}
