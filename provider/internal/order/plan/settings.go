package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
)

// configure parses each node's annotations and rules.
func (g *graph) configure() error {
	for _, node := range g.nodes {
		Annotate(g.options.Rules, node.Object)
	}
	var problems []error
	for _, node := range g.nodes {
		if err := g.configureNode(node); err != nil {
			problems = append(problems, nodeError(node, err))
		}
	}
	g.pods = indexPods(g.nodes)
	g.markAutoscaled()
	g.retainNamespacesInUse()
	return errors.Join(problems...)
}

func nodeError(node *Node, err error) error {
	if node.Source == "" {
		return fmt.Errorf("%s: %w", node.ID, err)
	}
	return fmt.Errorf("%s (%s): %w", node.ID, node.Source, err)
}

func (g *graph) configureNode(node *Node) error {
	template := node.Body.PodTemplate()
	node.podSpec, node.podLabels = template.Map("spec"), template.Map("metadata", "labels")
	node.dependsOn = strings.TrimSpace(node.Body.Annotation(object.DependsOn))
	if g.options.SkipAwait {
		node.Body.Annotate(object.SkipAwait, "true")
	}
	// An instance cannot be created before its CRD is established, whatever the user would rather skip.
	node.SkipAwait = node.Body.Annotation(object.SkipAwait) == "true" && !node.Is(object.CRD)
	node.AllowReplace = lastWord(g.options.Rules, node.Object, false, func(r Rule) *bool { return r.AllowReplace })
	node.AllowDowntime = lastWord(g.options.Rules, node.Object, false, func(r Rule) *bool { return r.AllowDowntime })
	node.IgnoreChanges = Ignored(g.options.Rules, node.Object)
	crd := g.definition(node.GroupKind())
	var problems [6]error
	node.Timeout, problems[0] = node.Body.Timeout()
	node.Retain, problems[1] = g.options.Retention.Retains(node.Object, crd, g.options.Rules)
	node.Criteria.WaitFor, problems[2] = conditions(node.Body, crd, object.WaitFor)
	node.Criteria.FailWhen, problems[3] = conditions(node.Body, crd, object.FailWhen)
	if node.Is(object.CRD) {
		// A CRD's conditions are meant for its instances.
		node.Criteria = readiness.Criteria{}
		_, problems[4] = prunable(node.Body)
	} else {
		problems[5] = g.helmCriteria(node)
	}
	return errors.Join(problems[:]...)
}

// conditions reads an annotation from the object, or else from its CRD.
func conditions(own, crd object.Fields, key string) ([]readiness.Condition, error) {
	text, where := own.Annotation(key), "annotation"
	inherited := text == ""
	if inherited {
		text, where = crd.Annotation(key), "its CRD's annotation"
		if key == object.WaitFor {
			text = cmp.Or(crd.Annotation(object.OwnWaitFor), text)
		}
	}
	parsed, err := readiness.ParseConditions(text)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", where, key, err)
	}
	if inherited {
		parsed = slices.DeleteFunc(parsed, readiness.Condition.AboutCRD)
	}
	return parsed, nil
}

func (g *graph) markAutoscaled() {
	for _, node := range g.nodes {
		if !node.Is(object.HPA) {
			continue
		}
		if target := g.byID[node.ScaleTarget()]; target != nil && target.Body.Get("spec", "replicas") != nil {
			target.Autoscaled = true
		}
	}
}

// definition returns the annotations of a kind's CRD: the chart's, over those that it has in the cluster.
func (g *graph) definition(kind schema.GroupKind) object.Fields {
	installed, shipped := g.options.Installed[kind], g.crds[kind]
	if shipped == nil {
		return installed
	}
	merged := object.Fields{}
	for _, crd := range []object.Fields{installed, shipped.Body} {
		for key, value := range crd.StringMap("metadata", "annotations") {
			merged.Annotate(key, value)
		}
	}
	return merged
}
