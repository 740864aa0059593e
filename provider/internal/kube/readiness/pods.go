package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Fault is a kind of error that a pod can be stuck in.
type Fault int

// The faults of a pod. NoFault covers states that are only slow, such as waiting for a node.
const (
	NoFault Fault = iota
	ImageFault
	ConfigFault
	CrashFault
	MountFault
	// CreateFault is that of a pod which its controller cannot make.
	CreateFault
	// OperatorFault is an error that an operator reports of a custom resource.
	OperatorFault
)

const oomKilled = "OOMKilled"

var faults = map[string]Fault{
	"ErrImagePull": ImageFault, "ImagePullBackOff": ImageFault, "InvalidImageName": ImageFault,
	"ErrImageNeverPull": ImageFault, "ImageInspectError": ImageFault, "RegistryUnavailable": ImageFault,
	"CreateContainerConfigError": ConfigFault, "CreateContainerError": ConfigFault,
	"CrashLoopBackOff": CrashFault, "RunContainerError": CrashFault,
}

// Trouble is why one pod is not ready.
type Trouble struct {
	Pod       object.ID
	UID       string
	Container string
	Reason    string
	Message   string
	Fault     Fault
	// ExitCode is that of the container's last run, or 0.
	ExitCode int64
	// Restarted says that an earlier run of the container has ended.
	Restarted bool
	// Probe is what the kubelet last said of a probe that failed.
	Probe string
}

func (t Trouble) String() string {
	s := t.Pod.String()
	if t.Container != "" {
		s += ", container " + t.Container
	}
	s += ": " + t.Reason
	if t.ExitCode != 0 {
		s += fmt.Sprintf(" (exit code %d)", t.ExitCode)
	}
	if t.Message != "" {
		s += ": " + t.Message
	}
	if t.Probe != "" {
		s += ": " + t.Probe
	}
	return s
}

// Brief is the trouble in a status line. A container's own reason says enough.
func (t Trouble) Brief() string {
	if t.Probe != "" {
		return t.Reason + ": " + t.Probe
	}
	if t.Container != "" || t.Message == "" {
		return t.Reason
	}
	return t.Reason + ": " + t.Message
}

// Lasting words a fault that has gone on for too long.
func (t Trouble) Lasting(long time.Duration) string {
	switch t.Fault {
	case CreateFault:
		return fmt.Sprintf("for %s its pods could not be created: %s", long, t.Message)
	case MountFault:
		return fmt.Sprintf("a pod has been stuck in %s for %s: %s", t.Reason, long, t.Message)
	case OperatorFault:
		if t.Message != "" {
			return fmt.Sprintf("its operator has reported an error for %s, on %s", long, t.Brief())
		}
		return fmt.Sprintf("its operator has reported an error for %s", long)
	}
	return fmt.Sprintf("a pod has been stuck in %s for %s", t.Reason, long)
}

// Diagnose explains a pod that is in trouble. It returns false for one that is healthy or merely starting.
func Diagnose(pod object.Fields) (Trouble, bool) {
	trouble := Trouble{Pod: pod.ID(), UID: pod.UID()}
	for _, container := range append(pod.List("status", "initContainerStatuses"), pod.List("status", "containerStatuses")...) {
		trouble.Container = container.Str("name")
		if last := container.Map("lastState", "terminated"); last.Str("reason") == oomKilled && container["ready"] != true &&
			container.Map("state", "terminated") == nil {
			trouble.Reason, trouble.Fault, trouble.ExitCode, trouble.Restarted = oomKilled, CrashFault, last.Count("exitCode"), true
			return trouble, true
		}
		if state := container.Map("state", "waiting"); faults[state.Str("reason")] != NoFault {
			trouble.Reason, trouble.Message = state.Str("reason"), state.Str("message")
			trouble.Fault = faults[trouble.Reason]
			trouble.ExitCode = container.Count("lastState", "terminated", "exitCode")
			trouble.Restarted = container.Map("lastState", "terminated") != nil
			return trouble, true
		}
		if state := container.Map("state", "terminated"); state.Count("exitCode") != 0 {
			trouble.Reason, trouble.Message = cmp.Or(state.Str("reason"), "Error"), state.Str("message")
			trouble.ExitCode = state.Count("exitCode")
			if pod.Str("status", "phase") != "Failed" && (container.Count("restartCount") > 0 || trouble.Reason == oomKilled) {
				trouble.Fault = CrashFault
			}
			return trouble, true
		}
	}
	if scheduled := pod.Condition("PodScheduled"); scheduled.Str("status") == "False" {
		trouble.Container, trouble.Reason, trouble.Message = "", scheduled.Str("reason"), scheduled.Str("message")
		return trouble, true
	}
	return Trouble{}, false
}

// IsReady reports whether a pod's containers are. Its readiness gates may be waiting for a Service to select it.
func IsReady(pod object.Fields) bool {
	return !pod.Terminating() && pod.Condition("ContainersReady").Str("status") == "True"
}

// Initializes reports whether one of a pod's init containers is running, and keeps the others from starting.
func Initializes(pod object.Fields) bool {
	return pod.Condition("Initialized").Str("status") == "False" && slices.ContainsFunc(pod.List("status", "initContainerStatuses"),
		func(container object.Fields) bool {
			return container.Map("state", "running") != nil && container.Count("restartCount") == 0
		})
}

// CurrentPods picks the pods that run an object's present template. Pods of an older one are on their way out,
// and their faults must not fail the change that mends them. ownedBy lists what a UID controls.
func CurrentPods(live object.Fields, ownedBy func(uid string) []object.Fields) []object.Fields {
	id := live.ID()
	if id.Is(object.Pod) {
		return []object.Fields{live}
	}
	owner := live
	if id.OwnsReplicaSets() {
		owner = CurrentReplicaSet(live, ownedBy)
	}
	if owner == nil {
		return nil
	}
	pods := slices.DeleteFunc(slices.Clone(ownedBy(owner.UID())), func(pod object.Fields) bool {
		label := pod.Map("metadata", "labels").Str
		return pod.Terminating() ||
			id.Is(object.StatefulSet) && label("controller-revision-hash") != live.Str("status", "updateRevision") ||
			id.Is(object.DaemonSet) && label("pod-template-generation") != live.Annotation("deprecated.daemonset.template.generation")
	})
	slices.SortFunc(pods, func(a, b object.Fields) int { return a.ID().Compare(b.ID()) })
	return pods
}

// CurrentReplicaSet returns the ReplicaSet of a Deployment's or a Rollout's present template, or nil.
func CurrentReplicaSet(live object.Fields, ownedBy func(uid string) []object.Fields) object.Fields {
	const revision = "deployment.kubernetes.io/revision"
	for _, set := range ownedBy(live.UID()) {
		isCurrent := set.Annotation(revision) == live.Annotation(revision)
		if live.ID().Is(object.Rollout) {
			isCurrent = set.Labels()[argo.HashLabel] == live.Str("status", "currentPodHash")
		}
		if isCurrent {
			return set
		}
	}
	return nil
}

// Restarts counts how often a pod's containers have been restarted.
func Restarts(pod object.Fields) (count int64) {
	for _, container := range slices.Concat(pod.List("status", "initContainerStatuses"), pod.List("status", "containerStatuses")) {
		count += container.Count("restartCount")
	}
	return count
}

// ReadySince is when the last of some ready pods became so, or zero if that is not known.
func ReadySince(pods []object.Fields) (since time.Time) {
	for _, pod := range pods {
		if changed, _ := time.Parse(time.RFC3339, pod.Condition("Ready").Str("lastTransitionTime")); changed.After(since) {
			since = changed
		}
	}
	return since
}
