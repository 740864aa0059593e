package e2e

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// Tests assert order from what the cluster saw. etcd numbers all writes in one sequence, so resource versions
// order the events of different kinds too.

var kinds = map[string]string{
	"ConfigMap": "configmaps.v1.", "Secret": "secrets.v1.", "Service": "services.v1.", "ServiceAccount": "serviceaccounts.v1.",
	"Pod": "pods.v1.", "PersistentVolumeClaim": "persistentvolumeclaims.v1.", "Namespace": "namespaces.v1.",
	"Deployment": "deployments.v1.apps", "StatefulSet": "statefulsets.v1.apps", "DaemonSet": "daemonsets.v1.apps", "Job": "jobs.v1.batch",
	"Ingress": "ingresses.v1.networking.k8s.io", "HorizontalPodAutoscaler": "horizontalpodautoscalers.v2.autoscaling",
	"Role": "roles.v1.rbac.authorization.k8s.io", "RoleBinding": "rolebindings.v1.rbac.authorization.k8s.io",
	"ClusterRole":                    "clusterroles.v1.rbac.authorization.k8s.io",
	"CustomResourceDefinition":       "customresourcedefinitions.v1.apiextensions.k8s.io",
	"ValidatingWebhookConfiguration": "validatingwebhookconfigurations.v1.admissionregistration.k8s.io",
}

// unrecordedKinds are served late, or of no interest to the history.
var unrecordedKinds = map[string]string{
	"StorageClass": "storageclasses.v1.storage.k8s.io", "LimitRange": "limitranges.v1.",
	"ReplicaSet": "replicasets.v1.apps", "Rollout": "rollouts.v1alpha1.argoproj.io", "Certificate": "certificates.v1.cert-manager.io",
	"Gateway": "gateways.v1.gateway.networking.k8s.io", "NetworkPolicy": "networkpolicies.v1.networking.k8s.io",
	"Issuer": "issuers.v1.cert-manager.io", "CertificateRequest": "certificaterequests.v1.cert-manager.io",
	"Prometheus": "prometheuses.v1.monitoring.coreos.com", "VirtualService": "virtualservices.v1alpha3.networking.istio.io",
	"DestinationRule": "destinationrules.v1alpha3.networking.istio.io",
	"Queue":           "queues.v1.example.com", "ScaledObject": "scaledobjects.v1alpha1.keda.sh", "ResourceQuota": "resourcequotas.v1.",
	"Cluster": "clusters.v1.postgresql.cnpg.io", "Database": "databases.v1.postgresql.cnpg.io", "HTTPRoute": "httproutes.v1.gateway.networking.k8s.io",
	"ExternalSecret": "externalsecrets.v1.external-secrets.io", "SecretStore": "secretstores.v1.external-secrets.io",
	"HelmRepository":                   "helmrepositories.v1.source.toolkit.fluxcd.io",
	"ValidatingAdmissionPolicy":        "validatingadmissionpolicies.v1.admissionregistration.k8s.io",
	"ValidatingAdmissionPolicyBinding": "validatingadmissionpolicybindings.v1.admissionregistration.k8s.io",
	"MutatingWebhookConfiguration":     "mutatingwebhookconfigurations.v1.admissionregistration.k8s.io",
}

var recordedKinds = slices.Collect(maps.Values(kinds))

var clusterScoped = []string{
	"Namespace", "ClusterRole", "CustomResourceDefinition", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "StorageClass",
}

func parseResource(name string) schema.GroupVersionResource {
	resource, _ := schema.ParseResourceArg(name)
	return *resource
}

type sighting struct {
	*unstructured.Unstructured
	event   watch.EventType
	version uint64
	at      time.Time
}

var seen struct {
	sync.Mutex
	// byNamespace has cluster-scoped objects under "".
	byNamespace map[string][]sighting
}

// record follows a resource in all namespaces, from the moment that the cluster serves it.
func record(ctx context.Context, name string) {
	resource := shared.Dynamic.Resource(parseResource(name))
	note := func(event watch.EventType, o *unstructured.Unstructured) {
		version, _ := strconv.ParseUint(o.GetResourceVersion(), 10, 64)
		seen.Lock()
		defer seen.Unlock()
		if seen.byNamespace == nil {
			seen.byNamespace = map[string][]sighting{}
		}
		seen.byNamespace[o.GetNamespace()] = append(seen.byNamespace[o.GetNamespace()], sighting{o, event, version, time.Now()})
	}
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		list, err := resource.List(ctx, metav1.ListOptions{})
		if err != nil {
			continue
		}
		for _, item := range list.Items {
			note(watch.Added, &item)
		}
		watcher, _ := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &cache.ListWatch{WatchFuncWithContext: resource.Watch})
		for event := range watcher.ResultChan() {
			if event.Type != watch.Error {
				note(event.Type, event.Object.(*unstructured.Unstructured))
			}
		}
	}
}

// history returns the sightings of "Kind/name", or with "Kind/" of a whole kind, oldest first.
func (l *lab) history(ref string) []sighting {
	kind, name, _ := strings.Cut(ref, "/")
	seen.Lock()
	all := slices.Concat(seen.byNamespace[l.ns], seen.byNamespace[""])
	seen.Unlock()
	all = slices.DeleteFunc(all, func(s sighting) bool { return s.GetKind() != kind || name != "" && s.GetName() != name })
	slices.SortStableFunc(all, func(a, b sighting) int { return cmp.Compare(a.version, b.version) })
	return all
}

func (s sighting) count(path ...string) int64 {
	n, _, _ := unstructured.NestedInt64(s.Object, path...)
	return n
}

func (s sighting) ready() bool {
	switch s.GetKind() {
	case "Job":
		return field(s.Unstructured, "status", "completionTime") != ""
	case "Deployment", "StatefulSet":
		wanted := s.count("spec", "replicas")
		return s.count("status", "observedGeneration") == s.GetGeneration() && s.count("status", "replicas") == wanted &&
			s.count("status", "readyReplicas") == wanted && s.count("status", "updatedReplicas") == wanted
	}
	return field(s.Unstructured, "status", "phase") == "Ready"
}

var moments = map[string]func(sighting) bool{
	"created":  func(s sighting) bool { return s.event == watch.Added },
	"ready":    sighting.ready,
	"changed":  func(s sighting) bool { return s.GetGeneration() > 1 && s.GetDeletionTimestamp() == nil },
	"rolled":   func(s sighting) bool { return s.GetGeneration() > 1 && s.ready() },
	"deleting": func(s sighting) bool { return s.event == watch.Deleted || s.GetDeletionTimestamp() != nil },
	"gone":     func(s sighting) bool { return s.event == watch.Deleted },
}

// when waits for a moment such as "Deployment/web ready", and returns its place in the cluster's history.
func (l *lab) when(moment string) (version uint64) {
	l.t.Helper()
	ref, what, _ := strings.Cut(moment, " ")
	l.eventually(moment, func() bool {
		history := l.history(ref)
		i := slices.IndexFunc(history, moments[what])
		if i >= 0 {
			version = history[i].version
		}
		return i >= 0
	})
	return version
}

func (l *lab) inOrder(moments ...string) {
	l.t.Helper()
	for i := 1; i < len(moments); i++ {
		require.Less(l.t, l.when(moments[i-1]), l.when(moments[i]), "%s must come before %s", moments[i-1], moments[i])
	}
}

// markers make an object of each kind that tests ask settled about. No controller acts on one.
var markers = map[string]document{
	"Job": job("marker").spec("suspend: true"), "Pod": pod("marker").pod("schedulerName: nobody"),
	"Deployment": deployment("marker").spec("replicas: 0"), "StatefulSet": statefulSet("marker").spec("replicas: 0"),
	"Service": service("marker"), "Secret": secret("marker", ""), "PersistentVolumeClaim": claim("marker", "ReadWriteOnce").spec("storageClassName: late"),
}

var marks atomic.Int32

// settled returns a kind's history once the recorder has seen all that has happened so far, also to objects that
// are gone again. It makes an object of the kind elsewhere, and waits for that: one watch reports them all, in order.
func (l *lab) settled(kind string) []sighting {
	l.t.Helper()
	require.Contains(l.t, markers, kind)
	marker, elsewhere := markers[kind], &lab{t: l.t, ns: "default"}
	marker.name = fmt.Sprint("marker", marks.Add(1))
	marker.specFields = slices.Clone(marker.specFields)
	for i, field := range marker.specFields {
		marker.specFields[i] = strings.ReplaceAll(field, "markerx", marker.name+"x")
	}
	elsewhere.create(marker)
	elsewhere.when(kind + "/" + marker.name + " created")
	return l.history(kind + "/")
}

// creations lists the names of a kind's objects in the order of their creation, repeats included.
func (l *lab) creations(kind string) []string {
	var names []string
	for _, s := range l.settled(kind) {
		if s.event == watch.Added {
			names = append(names, s.GetName())
		}
	}
	return names
}

// mostAtOnce replays the history of some kinds, and returns the most objects that were busy together.
func (l *lab) mostAtOnce(busy func(sighting) bool, kinds ...string) int {
	var all []sighting
	for _, kind := range kinds {
		all = append(all, l.settled(kind)...)
	}
	slices.SortStableFunc(all, func(a, b sighting) int { return cmp.Compare(a.version, b.version) })
	most, now := 0, map[types.UID]bool{}
	for _, s := range all {
		if delete(now, s.GetUID()); s.event != watch.Deleted && busy(s) {
			now[s.GetUID()] = true
		}
		most = max(most, len(now))
	}
	return most
}
