package await

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// This file looks below an object, at its pods and its events, for what keeps it from being ready.

type faultKey struct {
	subject string
	fault   readiness.Fault
}

// inspect returns the trouble most worth telling, and whether it has lasted too long. Pods are a cluster's busiest
// objects, so they are not watched for as long as a rollout keeps moving.
func (w *wait) inspect(ctx context.Context, live object.Fields) (worst readiness.Trouble, stuck bool) {
	waited := time.Since(w.start)
	if waited > w.Stuck/4 || min(waited, time.Since(time.Unix(0, w.moved.Load()))) > lull {
		w.watchesPods.Store(true)
	}
	if !w.watchesPods.Load() || live == nil {
		return worst, false
	}
	pods, made := w.pods(ctx, live), w.made(ctx, live)
	troubles := slices.Concat(w.diagnose(pods), w.missingMounts(ctx, pods), w.unbound(live), w.operatorError(), readiness.OwnedErrors(made))
	for _, workload := range append(made, live) {
		troubles = append(troubles, w.uncreated(workload)...)
	}
	// A crashing pod leaves its error state at every restart. Any other fault is over once it is not seen.
	maps.DeleteFunc(w.faults, func(key faultKey, _ time.Time) bool {
		return key.fault >= readiness.MountFault && !slices.ContainsFunc(troubles, func(t readiness.Trouble) bool { return key == faultKey{t.UID, t.Fault} })
	})
	for _, trouble := range troubles {
		if trouble.Fault != readiness.NoFault {
			key := faultKey{trouble.UID, trouble.Fault}
			if _, known := w.faults[key]; !known || w.excuses(trouble) {
				w.faults[key] = time.Now()
			}
			if time.Since(w.faults[key]) >= w.Stuck {
				return trouble, true
			}
		}
		if worst.Fault == readiness.NoFault {
			worst = trouble
		}
	}
	return worst, false
}

// Why gives what keeps an object's pods from being ready, or "".
func (w *Waiter) Why(ctx context.Context, live object.Fields) string {
	if troubles := append(w.diagnose(w.pods(ctx, live)), readiness.OwnedErrors(w.made(ctx, live))...); len(troubles) > 0 {
		return troubles[0].Brief()
	}
	return ""
}

// Verdict judges an object as it is, by its own annotations and those of its CRD.
func (w *Waiter) Verdict(ctx context.Context, live object.Fields) readiness.Verdict {
	node := &plan.Node{Object: &object.Object{ID: live.ID()}}
	definition, err := w.definition(ctx, node.ID)
	if err != nil {
		return readiness.Verdict{State: readiness.Waiting, Detail: "its CRD cannot be read: " + err.Error()}
	}
	criteria := plan.ExternalCriteria(node, live, definition)
	criteria.ExpectsStatus, criteria.LateBinding = false, node.Is(object.PVC) && w.bindsLate(ctx, live)
	return (&wait{Waiter: w, Target: Target{Criteria: criteria}, id: node.ID}).checkPods(ctx, live, readiness.Judge(live, criteria))
}

// diagnose explains each of pods that is in trouble. A failing probe and a volume that will not attach show only in events.
func (w *Waiter) diagnose(pods []object.Fields) (troubles []readiness.Trouble) {
	for _, pod := range pods {
		trouble, troubled := readiness.Diagnose(pod)
		if !troubled && (readiness.IsReady(pod) || pod.Str("status", "phase") == "Succeeded") {
			continue
		}
		reasons := []string{probeFailed}
		if !troubled && pod.Str("status", "phase") == "Pending" {
			reasons = append(reasons, "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox")
		}
		event := w.latestEvent(pod, reasons...)
		said, container := strings.TrimSpace(event.Str("message")), containerInEvent.FindStringSubmatch(event.Str("involvedObject", "fieldPath"))
		if !troubled && event != nil {
			trouble = readiness.Trouble{Pod: pod.ID(), UID: pod.UID(), Reason: event.Str("reason"), Message: said}
			if container != nil {
				trouble.Container = container[1]
			}
		}
		if event.Str("reason") == probeFailed {
			trouble.Probe = said
			if !troubled {
				trouble.Message = ""
			}
		}
		if troubled || event != nil {
			troubles = append(troubles, trouble)
		}
	}
	return troubles
}

// probeFailed is the reason of the kubelet's event for any of the three probes.
const probeFailed = "Unhealthy"

var containerInEvent = regexp.MustCompile(`\{(.+)\}`)

// excuses reports whether the time of a trouble does not count for now, since what the pod lacks may be on its way.
func (w *Waiter) excuses(trouble readiness.Trouble) bool {
	return trouble.Fault != readiness.ImageFault && w.isLenient()
}

func (w *Waiter) isLenient() bool { return w.Lenient != nil && w.Lenient() }

// made lists what an operator has made for a custom resource. Without leave to, the wait goes on without.
func (w *Waiter) made(ctx context.Context, live object.Fields) []object.Fields {
	owned, err := w.owned(ctx, live, w.fromWatch)
	if err != nil {
		w.warnOfUnlisted.Do(func() { w.Warn("what is stuck will go unnoticed for as long as it cannot be listed: " + err.Error()) })
	}
	return slices.DeleteFunc(owned, object.Fields.Terminating)
}

// pods lists the current pods of an object, or of the workloads that an operator has made for it.
func (w *Waiter) pods(ctx context.Context, live object.Fields) (pods []object.Fields) {
	for _, workload := range append(w.made(ctx, live), live) {
		if workload.PodTemplate() != nil || workload.ID().IsWorkload() {
			pods = append(pods, readiness.CurrentPods(workload, w.ownedBy(workload))...)
		}
	}
	return pods
}

// ownedBy lists what an object, or one of its ReplicaSets, controls. Without leave to, the wait goes on without.
func (w *Waiter) ownedBy(live object.Fields) func(uid string) []object.Fields {
	id := live.ID()
	return func(uid string) []object.Fields {
		kind := object.Pod
		if id.OwnsReplicaSets() && uid == live.UID() {
			kind = object.ReplicaSet
		}
		watch, err := w.Watches.Of(kind.WithVersion("v1"), id.Namespace)
		if err != nil {
			w.warnOfUnlisted.Do(func() { w.Warn("stuck pods will go unnoticed for as long as they cannot be listed: " + err.Error()) })
			return nil
		}
		return watch.OwnedBy(uid)
	}
}

// latestEvent returns an object's newest event with one of the reasons. It returns nil if events may not be read.
func (w *Waiter) latestEvent(live object.Fields, reasons ...string) (latest object.Fields) {
	watch, err := w.Watches.Of(object.Event.WithVersion("v1"), live.ID().Namespace)
	if err != nil {
		return nil
	}
	for _, event := range watch.OwnedBy(live.UID()) {
		if slices.Contains(reasons, event.Str("reason")) && event.ResourceVersion() > latest.ResourceVersion() {
			latest = event
		}
	}
	return latest
}

// uncreated tells of pods that the controller cannot make. Each step that the rollout takes all the same, as under a
// tight quota, starts the clock anew.
func (w *wait) uncreated(live object.Fields) []readiness.Trouble {
	report := live
	if live.ID().OwnsReplicaSets() {
		report = readiness.CurrentReplicaSet(live, w.ownedBy(live))
	}
	report = report.Condition("ReplicaFailure")
	if readiness.LacksPods(live) {
		report = w.latestEvent(live, "FailedCreate")
	}
	if report == nil {
		return nil
	}
	return []readiness.Trouble{{Pod: w.id, UID: w.verdict.Detail, Reason: "FailedCreate", Message: report.Str("message"), Fault: readiness.CreateFault}}
}

// unbound tells why a claim has no volume. One may be on its way, so that is no fault.
func (w *wait) unbound(live object.Fields) []readiness.Trouble {
	if !w.id.Is(object.PVC) {
		return nil
	}
	event := w.latestEvent(live, "ProvisioningFailed", "FailedBinding", "ExternalProvisioning", "VolumeMismatch")
	if event == nil {
		return nil
	}
	return []readiness.Trouble{{Pod: w.id, Reason: event.Str("reason"), Message: event.Str("message")}}
}

// missingMounts tells of the pending pods that mount a Secret or a ConfigMap which does not exist.
func (w *wait) missingMounts(ctx context.Context, pods []object.Fields) (troubles []readiness.Trouble) {
	for _, pod := range pods {
		if pod.Str("status", "phase") != "Pending" {
			continue
		}
		for _, id := range pod.RequiredMounts() {
			if w.lacks(ctx, id) {
				trouble := readiness.Trouble{Pod: pod.ID(), UID: pod.UID(), Reason: "FailedMount", Message: id.String() + " does not exist"}
				if w.Expects == nil || !w.Expects(id) {
					trouble.Fault = readiness.MountFault
				}
				troubles = append(troubles, trouble)
			}
		}
	}
	return troubles
}

// lacks reports whether an object is known not to exist. It lists the kind, at most once in a relist.
func (w *Waiter) lacks(ctx context.Context, id object.ID) bool {
	w.mountable.Lock()
	defer w.mountable.Unlock()
	scope := object.Named(id.GroupKind(), id.Namespace, "")
	if known := w.mountable.found; !known[id] && time.Since(w.mountable.listed[scope]) > relist {
		if known == nil {
			w.mountable.found, w.mountable.listed = map[object.ID]bool{}, map[object.ID]time.Time{}
		}
		err := w.Client.ListMetadata(ctx, id.GroupKind(), id.Namespace, "", func(item *metav1.PartialObjectMetadata) {
			w.mountable.found[object.Named(id.GroupKind(), id.Namespace, item.Name)] = true
		})
		w.mountable.found[scope], w.mountable.listed[scope] = err == nil, time.Now()
	}
	return w.mountable.found[scope] && !w.mountable.found[id]
}

// mountable is what a Waiter has seen of ConfigMaps and Secrets. Under a nameless ID, found says that they can be listed.
type mountable struct {
	sync.Mutex
	found  map[object.ID]bool
	listed map[object.ID]time.Time
}

// bindsLate reports whether a pending claim is waiting for a pod. If its class may not be read, it says yes:
// the pod that needs the claim is awaited anyway.
func (w *Waiter) bindsLate(ctx context.Context, claim object.Fields) bool {
	name := claim.Str("spec", "storageClassName")
	if name == "" || claim.Str("status", "phase") == "Bound" {
		return false
	}
	if late, ok := w.classes.Load(name); ok {
		return late == true
	}
	class, err := w.Client.Get(ctx, object.ID{Group: "storage.k8s.io", Kind: "StorageClass", Name: name}, "v1")
	late := apierrors.IsForbidden(err) || class.Str("volumeBindingMode") == "WaitForFirstConsumer"
	if class != nil || late {
		w.classes.Store(name, late)
	}
	return late
}

// unblock hands the target's Blocked the pods that keep a StatefulSet or an operator's workload from rolling. Its controller waits for
// a pod to be ready before it replaces any, and so waits for ever on one that an earlier, bad template has made.
func (w *wait) unblock(ctx context.Context, live object.Fields) {
	if w.Blocked == nil || !w.watchesPods.Load() {
		return
	}
	hand := func(pod object.Fields, why string) {
		if pod != nil && !w.blockers[pod.UID()] {
			w.blockers[pod.UID()] = true
			w.Blocked(pod, why)
		}
	}
	made := w.made(ctx, live)
	for _, pod := range readiness.FailingPods(live, made) {
		if slices.Contains(w.failedBefore, pod.UID()) {
			hand(pod, "was failing before this change")
		}
	}
	for _, set := range append(made, live) {
		if !set.ID().Is(object.StatefulSet) {
			continue
		}
		pods := w.ownedBy(set)(set.UID())
		for _, pod := range readiness.Blockers(set, pods) {
			hand(pod, "never became ready with an earlier template")
		}
		hand(readiness.NextWithoutClaims(set, pods), "lacks the volume of a new claim template")
	}
}
