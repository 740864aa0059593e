package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
)

// The actors play what KWOK's stages cannot: a load balancer, a volume provisioner, the end of a deleted pod
// (after its annotation sim/stop), and objects that need others.
//
// A pod does not start, and a Service or an Ingress gets no address, until all that its annotation sim/needs
// lists exists in its namespace: "Service/a,ConfigMap/b,Endpoints/c". Endpoints must have a ready pod. So must a
// Deployment, by its status, which can lag behind the Endpoints: a test that asserts the order of statuses needs that.
const (
	needs       = "sim/needs"
	provisioner = "sim.test/volumes"
	// Address is what every load balancer and Ingress is given. Nothing is sent to it.
	Address = "192.0.2.1"
)

type actors struct {
	client kubernetes.Interface
	seen   informers.SharedInformerFactory
	// stopping holds when each deleted pod was first seen to be so.
	stopping map[types.UID]time.Time
	// realNode leaves the pods to a kubelet, and gives each volume a folder.
	realNode bool
}

func startActors(ctx context.Context, client kubernetes.Interface, realNode bool) {
	a := actors{client, informers.NewSharedInformerFactory(client, 0), map[types.UID]time.Time{}, realNode}
	core := a.seen.Core().V1()
	core.Pods().Informer()
	core.Services().Informer()
	core.PersistentVolumeClaims().Informer()
	a.seen.Networking().V1().Ingresses().Informer()
	a.seen.Start(ctx.Done())
	go wait.UntilWithContext(ctx, a.act, 50*time.Millisecond)
}

// act does one round. What fails is done again in the next.
func (a actors) act(ctx context.Context) {
	core, all := a.seen.Core().V1(), labels.Everything()
	pods, _ := core.Pods().Lister().List(all)
	if a.realNode {
		pods = nil
	}
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			a.stop(ctx, pod)
		} else if pod.Annotations[needs] != "" && a.met(ctx, pod) {
			patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:null}}}`, pod.UID, needs)
			_, _ = a.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
	}
	services, _ := core.Services().Lister().List(all)
	for _, service := range services {
		if service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0 && a.met(ctx, service) {
			service = service.DeepCopy()
			service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: Address}}
			_, _ = a.client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
		}
	}
	ingresses, _ := a.seen.Networking().V1().Ingresses().Lister().List(all)
	for _, ingress := range ingresses {
		if len(ingress.Status.LoadBalancer.Ingress) == 0 && a.met(ctx, ingress) {
			ingress = ingress.DeepCopy()
			ingress.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{IP: Address}}
			_, _ = a.client.NetworkingV1().Ingresses(ingress.Namespace).UpdateStatus(ctx, ingress, metav1.UpdateOptions{})
		}
	}
	claims, _ := core.PersistentVolumeClaims().Lister().List(all)
	for _, claim := range claims {
		if claim.Spec.VolumeName == "" && claim.Annotations["volume.kubernetes.io/storage-provisioner"] == provisioner {
			a.provision(ctx, claim)
		}
	}
}

// stop ends a deleted pod by its UID, as a kubelet does. KWOK goes by name, and can hit the pod's successor.
func (a actors) stop(ctx context.Context, pod *corev1.Pod) {
	if a.stopping[pod.UID].IsZero() {
		a.stopping[pod.UID] = time.Now()
	}
	delay, _ := time.ParseDuration(pod.Annotations["sim/stop"])
	// With no grace left, only finalizers hold the pod.
	if *pod.DeletionGracePeriodSeconds > 0 && time.Since(a.stopping[pod.UID]) >= delay {
		_ = a.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
		})
	}
}

func (a actors) met(ctx context.Context, needy metav1.Object) bool {
	namespace := needy.GetNamespace()
	for need := range strings.SplitSeq(needy.GetAnnotations()[needs], ",") {
		var err error
		switch kind, name, _ := strings.Cut(need, "/"); kind {
		case "Service":
			_, err = a.seen.Core().V1().Services().Lister().Services(namespace).Get(name)
		case "ConfigMap":
			_, err = a.client.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
		case "Secret":
			_, err = a.client.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
		case "Endpoints":
			if !a.serving(ctx, namespace, name) {
				return false
			}
		case "Deployment":
			if live, err := a.client.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{}); err != nil || live.Status.ReadyReplicas == 0 {
				return false
			}
		}
		if err != nil {
			return false
		}
	}
	return true
}

// serving reports whether a Service has a ready pod behind it.
func (a actors) serving(ctx context.Context, namespace, service string) bool {
	list, err := a.client.DiscoveryV1().EndpointSlices(namespace).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service})
	if err != nil {
		return false
	}
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if endpoint.Conditions.Ready != nil && *endpoint.Conditions.Ready {
				return true
			}
		}
	}
	return false
}

func (a actors) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) {
	folder := "/var/lib/volumes/" + string(claim.UID)
	if a.realNode && errors.Join(os.MkdirAll(folder, 0o755), os.Chmod(folder, 0o777)) != nil {
		return
	}
	_, _ = a.client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: "pvc-" + string(claim.UID)},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: *claim.Spec.StorageClassName,
			ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: folder}},
		},
	}, metav1.CreateOptions{})
}
