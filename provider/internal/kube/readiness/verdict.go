// Package readiness judges, from an object's fields alone, whether it is ready and why it is not.
package readiness

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// State is how far an object has come.
type State int

// The states of an object.
const (
	Waiting State = iota
	Ready
	Failed
)

// Delay is why a custom resource is still Waiting.
type Delay int

// The delays.
const (
	// InProgress is the usual one.
	InProgress Delay = iota
	// Unreported says that no operator has said anything of this generation.
	Unreported
	// OperatorError is an error that the operator may get over.
	OperatorError
	// TimedPause is a pause that the object itself asks for.
	TimedPause
)

// Verdict is a state and its cause. For Ready, a Detail is a note that follows the object's name.
type Verdict struct {
	State  State
	Detail string
	Delay  Delay
	// Undated says that the status names no generation, and so may be that of an earlier one.
	Undated bool
	// WasReported, with Unreported, says that an operator has reported on an earlier generation.
	WasReported bool
}

var (
	ready      = Verdict{State: Ready}
	unreported = Verdict{Detail: "its controller has not seen the change yet", Delay: Unreported}
	outdated   = Verdict{Detail: unreported.Detail, Delay: Unreported, WasReported: true}
)

func waiting(format string, args ...any) Verdict {
	return Verdict{State: Waiting, Detail: fmt.Sprintf(format, args...)}
}

func failed(format string, args ...any) Verdict {
	return Verdict{State: Failed, Detail: fmt.Sprintf(format, args...)}
}

// Criteria adjust what ready means for one object.
type Criteria struct {
	// WaitFor replaces the kind's own meaning: all of them must hold.
	WaitFor []Condition
	// FailWhen ends the wait as soon as one of them holds.
	FailWhen []Condition
	// Completion asks a Pod to finish, as a hook must.
	Completion bool
	// LateBinding says that a PVC's class binds only once a pod uses it.
	LateBinding bool
	// ExpectsStatus says that a custom resource's CRD gives it a status.
	ExpectsStatus bool
	// TemplateGeneration is that of the Deployment from which a Rollout takes its pod template, or 0.
	TemplateGeneration int64
	// ByDefault says that the object is awaited for its kind alone: nothing in the chart or the program asks for that.
	ByDefault bool
}

// HasOwnRule reports whether objects of this kind are awaited even if nothing depends on them.
func HasOwnRule(o *object.Object) bool {
	return o.IsWorkload() || o.Is(object.Pod, object.Job, object.Ingress, object.PVC, object.CRD) ||
		o.Is(object.Service) && o.Body.Str("spec", "type") == "LoadBalancer" || operatorKindOf(o.ID, o.Body) != nil
}

// HasNoStatus reports whether an object is ready by its mere existence, so that watching it would be waste.
func HasNoStatus(o *object.Object) bool {
	return !HasOwnRule(o) && o.Is(object.ConfigMap, object.Secret, object.ServiceAccount, object.Service,
		object.Namespace, object.Role, object.RoleBinding, object.ClusterRole, object.ClusterRoleBinding,
		object.MutatingWebhook, object.ValidatingWebhook)
}

// Judge gives the verdict on a live object.
func Judge(live object.Fields, criteria Criteria) Verdict {
	id := live.ID()
	var own Verdict
	if id.IsCustom() {
		current := currentReport(live)
		live, own = current.live, judgeCustom(current, criteria)
		if current.behind && len(criteria.WaitFor) > 0 {
			return unreported
		}
	} else if own = judgeKind(live, criteria); isBefore(live.Get("status", observedGeneration), live.Generation()) && !id.Is(object.Pod) {
		return waiting("%s", unreported.Detail)
	}
	for _, condition := range criteria.FailWhen {
		if holds, found := condition.Check(live); holds {
			return failed("it met its failure condition %s (found %q)", condition, found)
		}
	}
	if len(criteria.WaitFor) == 0 {
		return own
	}
	for _, condition := range criteria.WaitFor {
		switch holds, found := condition.Check(live); {
		case holds:
		case own.State == Failed && id.Is(object.Job, object.Pod):
			return own
		case found != "":
			return waiting("waiting for %s (found %q)", condition, found)
		default:
			return waiting("waiting for %s", condition)
		}
	}
	return ready
}

func judgeCustom(current report, criteria Criteria) Verdict {
	if kind := operatorKindOf(current.live.ID(), current.live); kind != nil {
		return kind.judge(current, criteria)
	}
	if current.behind || !current.reported && (criteria.ExpectsStatus || current.dated) {
		return current.silence()
	}
	return judgeByKstatus(current.live)
}

// MayGoOn reports whether a wait for a custom resource may be given up when it leads nowhere. It may not if the user
// has asked for the wait, and the object itself says by Kubernetes' conventions that it is not ready.
func MayGoOn(live object.Fields, criteria Criteria) bool {
	return live.ID().IsCustom() && len(criteria.WaitFor) == 0 && (criteria.ByDefault || judgeByKstatus(live).State == Ready)
}

func judgeKind(live object.Fields, criteria Criteria) Verdict {
	switch id := live.ID(); {
	case id.IsWorkload():
		return judgeWorkload(live)
	case id.Is(object.Job):
		return judgeJob(live)
	case id.Is(object.Pod):
		return judgePod(live, criteria.Completion)
	case id.Is(object.Ingress), id.Is(object.Service) && live.Str("spec", "type") == "LoadBalancer":
		if Address(live) == "" {
			return waiting("waiting for an address")
		}
		return ready
	case id.Is(object.PVC):
		if live.Str("status", "phase") == "Bound" || criteria.LateBinding && live.Str("status", "phase") != "Lost" {
			return ready
		}
		return waiting("waiting for a volume")
	case id.Is(object.APIService):
		if available := live.Condition("Available"); available.Str("status") != "True" {
			return waiting("not available: %s", available.Str("message"))
		}
		return ready
	}
	return judgeByKstatus(live)
}

func judgeByKstatus(live object.Fields) Verdict {
	result, err := status.Compute(&unstructured.Unstructured{Object: live})
	switch {
	case err != nil:
		return waiting("its status cannot be read: %v", err)
	case result.Status == status.CurrentStatus:
		return ready
	case result.Status == status.FailedStatus:
		return failed("%s", result.Message)
	}
	return waiting("%s", cmp.Or(result.Message, "not ready"))
}

func judgeJob(live object.Fields) Verdict {
	if condition := live.Condition("Failed"); condition.Str("status") == "True" {
		return failed("%s: %s", condition.Str("reason"), condition.Str("message"))
	}
	if live.Condition("Complete").Str("status") == "True" {
		return ready
	}
	if live.Get("spec", "suspend") == true {
		return waiting("suspended")
	}
	return waiting("%d/%d pods completed", live.Count("status", "succeeded"), max(1, live.Count("spec", "completions")))
}

func judgePod(live object.Fields, completion bool) Verdict {
	switch phase := live.Str("status", "phase"); {
	case phase == "Succeeded":
		return ready
	case phase == "Failed":
		return failed("%s", cmp.Or(live.Str("status", "message"), "the pod failed"))
	case !completion && live.Condition("Ready").Str("status") == "True":
		return ready
	default:
		// kstatus calls a crash loop a failure at once; here it has stuckSeconds to recover.
		return waiting("pod is %s", strings.ToLower(cmp.Or(phase, "pending")))
	}
}

// Address is where a Service, an Ingress or a Gateway is reached, or "" if it has no address.
func Address(live object.Fields) string {
	if addresses := live.List("status", "addresses"); len(addresses) > 0 {
		return addresses[0].Str("value")
	}
	for _, ingress := range live.List("status", "loadBalancer", "ingress") {
		if address := cmp.Or(ingress.Str("ip"), ingress.Str("hostname")); address != "" {
			return address
		}
	}
	if !live.ID().Is(object.Service) || live.Str("spec", "type") == "LoadBalancer" || live.Str("spec", "clusterIP") == "None" {
		return ""
	}
	return cmp.Or(live.Str("spec", "clusterIP"), live.Str("spec", "externalName"))
}
