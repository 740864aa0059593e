package invariant

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"helm.sh/helm/v3/pkg/storage/driver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
)

// listed are the resources that a snapshot has.
var listed = []string{
	"configmaps.v1.", "secrets.v1.", "services.v1.", "serviceaccounts.v1.", "pods.v1.", "persistentvolumeclaims.v1.",
	"deployments.v1.apps", "statefulsets.v1.apps", "daemonsets.v1.apps", "jobs.v1.batch", "ingresses.v1.networking.k8s.io",
	"horizontalpodautoscalers.v2.autoscaling", "roles.v1.rbac.authorization.k8s.io", "rolebindings.v1.rbac.authorization.k8s.io",
}

type object = *unstructured.Unstructured

// snapshot is a namespace at one moment.
type snapshot struct {
	namespace string
	// objects are by "resource/name", as the audit log has them.
	objects map[string]object
	// releases has the latest of Helm's revisions of each release, and rendered the objects of those that are deployed.
	releases map[string]*release.Release
	rendered []object
}

func takeSnapshot(ctx context.Context, c *cluster.Cluster, namespace string) (*snapshot, error) {
	s := &snapshot{namespace: namespace, objects: map[string]object{}, releases: map[string]*release.Release{}}
	for _, name := range listed {
		resource, _ := schema.ParseResourceArg(name)
		list, err := c.Dynamic.Resource(*resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			s.objects[resource.Resource+"/"+item.GetName()] = &item
		}
	}
	return s, s.readReleases(driver.NewSecrets(c.Typed.CoreV1().Secrets(namespace)))
}

func (s *snapshot) readReleases(records *driver.Secrets) error {
	latest := map[string]object{}
	for _, o := range s.objects {
		if labels := o.GetLabels(); labels["owner"] == "helm" && o.GetKind() == "Secret" {
			// The names differ only in their number.
			if other := latest[labels["name"]]; other == nil || fmt.Sprintf("%99s", o.GetName()) > fmt.Sprintf("%99s", other.GetName()) {
				latest[labels["name"]] = o
			}
		}
	}
	for name, secret := range latest {
		revision, err := records.Get(secret.GetName())
		if err != nil {
			return err
		}
		if s.releases[name] = revision; revision.Info.Status != release.StatusDeployed {
			continue
		}
		for _, document := range releaseutil.SplitManifests(revision.Manifest) {
			o := &unstructured.Unstructured{}
			// The split has trimmed the line break that ends a last block of text.
			if err := yaml.Unmarshal([]byte(document+"\n"), &o.Object); err != nil {
				return err
			}
			if o.GetKind() != "" {
				s.rendered = append(s.rendered, o)
			}
		}
	}
	return nil
}

// sorted lists the objects of some kinds, or of all.
func (s *snapshot) sorted(kinds ...string) (objects []object) {
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		if o := s.objects[key]; len(kinds) == 0 || slices.Contains(kinds, o.GetKind()) {
			objects = append(objects, o)
		}
	}
	return objects
}

func find(objects []object, wanted object) object {
	if i := slices.IndexFunc(objects, func(o object) bool { return ref(o) == ref(wanted) }); i >= 0 {
		return objects[i]
	}
	return nil
}

// live returns the cluster's counterpart of a rendered object, or nil.
func (s *snapshot) live(ctx context.Context, c *cluster.Cluster, want object) (object, error) {
	namespace := want.GetNamespace()
	if namespace == "" {
		namespace = s.namespace
	}
	if o := s.objects[strings.ToLower(want.GetKind())+"s/"+want.GetName()]; o != nil && namespace == s.namespace && o.GetAPIVersion() == want.GetAPIVersion() {
		return o, nil
	}
	served, err := c.Typed.Discovery().ServerResourcesForGroupVersion(want.GetAPIVersion())
	if err != nil {
		return nil, unlessMissing(err)
	}
	for _, resource := range served.APIResources {
		if resource.Kind != want.GetKind() || strings.Contains(resource.Name, "/") {
			continue
		}
		if !resource.Namespaced {
			namespace = ""
		}
		o, err := c.Dynamic.Resource(want.GroupVersionKind().GroupVersion().WithResource(resource.Name)).Namespace(namespace).Get(ctx, want.GetName(),
			metav1.GetOptions{})
		return o, unlessMissing(err)
	}
	return nil, nil
}

func unlessMissing(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func ref(o object) string { return o.GetKind() + "/" + o.GetName() }

func owner(o object) string { return o.GetAnnotations()["meta.helm.sh/release-name"] }

func isHook(o object) bool {
	annotations := o.GetAnnotations()
	return annotations["helm.sh/hook"] != "" && annotations["chartwave/content-hash"] == ""
}

// isRecord tells the Secrets of Helm's record and of chartwave's.
func isRecord(name string) bool {
	return strings.HasPrefix(name, "sh.helm.release.") || strings.HasPrefix(name, "chartwave.")
}

func get(o object, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	return value
}
