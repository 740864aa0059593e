package provider

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/stamp"
)

// prepare turns the render into a plan and its children, and settles whether the run has anything to do.
func (c *construction) prepare(ctx context.Context) (err error) {
	for _, warning := range slices.Concat(c.result.Output.Warnings, plan.Unmatched(c.in.Rules, c.result.Everything())) {
		c.log.Warn(warning)
	}
	if c.hooks, err = hooks.Prepare(c.result.Hooks, c.in.Rules); err != nil {
		return err
	}
	options, objects := c.planOptions(), c.result.Objects
	if c.kube.rendersToDirectory() {
		options.Retention.DeleteCRDs = true
		objects = append(objects, c.filesOnly()...)
	} else if options.Installed, err = c.installedCRDs(ctx, objects); err != nil {
		return err
	}
	if c.plan, err = plan.Build(objects, options); err != nil {
		return err
	}
	c.makeChildren()
	if c.kube.rendersToDirectory() {
		return nil
	}
	if err := c.chooseAttempt(ctx); err != nil {
		return err
	}
	if c.revision.opens {
		if err := c.survey(ctx); err != nil {
			return err
		}
	}
	return c.stampChildren()
}

func (c *construction) planOptions() plan.Options {
	return plan.Options{
		Rules: c.in.Rules, Namespace: c.owner.Namespace, SkipAwait: c.in.SkipAwait, AwaitAll: awaitAll(),
		OrderingAnnotations: c.in.OrderingAnnotations, Retention: c.retention(), Excluded: c.result.ExcludedIDs(),
	}
}

func awaitAll() bool { return os.Getenv("PULUMI_K8S_AWAIT_ALL") == "true" }

func (c *construction) retention() plan.Retention {
	return plan.Retention{KeepCustomResources: !c.in.PruneCustomResources, DeleteCRDs: c.in.DeleteCRDs}
}

// filesOnly lists what is written to a directory in place of what chartwave would have done in a cluster.
func (c *construction) filesOnly() []*object.Object {
	var extra []*object.Object
	present := object.Index(c.result.Objects)
	if namespace := newNamespace(c.owner.Namespace); c.in.CreateNamespace && present[namespace.ID()] == nil {
		extra = append(extra, object.New(namespace, ""))
	}
	for _, hook := range c.hooks {
		switch {
		case !c.in.IncludeHooks || slices.Contains(hook.Helm.Events, helmrelease.HookTest):
		case hook.Name == "" || present[hook.ID] != nil:
			c.log.Warn(fmt.Sprintf("hook %s is left out: a file needs an object with a name of its own", hook))
		default:
			extra, present[hook.ID] = append(extra, hook.Object), hook.Object
		}
	}
	return extra
}

// installedCRDs reads the annotations that the CRDs of custom resources have in the cluster, less those that
// this release put there, which its chart may be taking back.
func (c *construction) installedCRDs(ctx context.Context, objects []*object.Object) (map[schema.GroupKind]object.Fields, error) {
	installed := map[schema.GroupKind]object.Fields{}
	if c.client == nil {
		return installed, nil
	}
	shipped := object.Definitions(c.result.Objects)
	for _, o := range objects {
		kind := o.GroupKind()
		if _, done := installed[kind]; done || !o.IsCustom() || !c.client.Serves(kind.WithVersion("")) {
			continue
		}
		mapping, err := c.client.Mapping(kind.WithVersion(""))
		if err != nil {
			return nil, err
		}
		crd, err := c.client.GetMetadata(ctx, object.Named(object.CRD, "", mapping.Resource.GroupResource().String()))
		if apierrors.IsForbidden(err) {
			c.log.Warn(fmt.Sprintf("the CRD of %s may not be read, so its annotations on pruning and readiness do not apply", kind))
		} else if err != nil {
			return nil, err
		}
		for _, entry := range crd.List("metadata", "managedFields") {
			if _, ok := shipped[kind]; ok && slices.Contains([]string{crdManager(c.owner), crdCreator(c.owner), cluster.ChildManager}, entry.Str("manager")) {
				for field := range entry.Map("fieldsV1", "f:metadata", "f:annotations") {
					delete(crd.Map("metadata", "annotations"), strings.TrimPrefix(field, "f:"))
				}
			}
		}
		installed[kind] = crd
	}
	return installed, nil
}

// stampChildren gives each object its final form.
func (c *construction) stampChildren() error {
	stamper := stamp.Stamper{Owner: c.owner, Salt: c.revision.salt, Secrets: &c.secrets, AwaitAll: awaitAll()}
	configuration := stamp.Configuration{Salt: c.revision.salt, Objects: object.Index(c.result.Objects), Previous: c.revision.previous}
	for _, node := range c.plan.Objects() {
		child := c.children[node]
		if node.IsWorkload() {
			var err error
			if child.before, err = c.liveWorkload(node); err != nil {
				return err
			}
			if c.in.Rollout.RestartOnConfigChange {
				configuration.Stamp(node.Object, child.before)
			}
		}
		if child.resourceType == crdType {
			stamp.DropForeignFields(node.Object)
		} else {
			stamper.Stamp(node)
		}
		c.warnOfExposure(node)
	}
	return nil
}

// liveWorkload returns a workload as the cluster has it, or else as the state does.
func (c *construction) liveWorkload(node *plan.Node) (object.Fields, error) {
	if c.client == nil || nameless(node.Object) {
		return c.inventory.find(node.ID, nil).inputs(), nil
	}
	watch, err := c.watches.Of(node.Body.GVK(), node.Namespace)
	if err != nil {
		return nil, err
	}
	return watch.Get(node.Name), nil
}

// warnOfExposure points out the two places where a secret cannot be hidden from the stack's state.
func (c *construction) warnOfExposure(node *plan.Node) {
	switch {
	case !c.revision.fresh:
	case c.secrets.Reveals(node.Name):
		c.log.Warn(fmt.Sprintf("%s has a secret in its name, which Pulumi cannot hide", node.ID))
	case node.Is(object.Secret) && c.secrets.RevealedIn(node.Body.Get("metadata", "annotations")):
		c.log.Warn(fmt.Sprintf("%s has a secret in an annotation; on a Secret, the Kubernetes provider hides only the data", node.ID))
	}
}
