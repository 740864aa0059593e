package dryrun

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// This file tells a refusal that stands from one that the run itself may remove.

// coming is what a run changes that bears on the API server's answers.
type coming struct {
	// writes has the nodes of the objects that change.
	writes map[*plan.Node]bool
	// written are the objects that change and the hooks, and bindings all that grant a role.
	written, bindings []*object.Object
	// defined reports whether a kind's CRD may change.
	defined func(schema.GroupKind) bool
}

func (r Writes) foresee() coming {
	c := coming{writes: map[*plan.Node]bool{}}
	var everything []*object.Object
	for _, op := range r.Operations.Wanted {
		node := op.Wanted.Node
		everything, c.writes[node] = append(everything, node.Object), op.Writes()
		if op.Writes() {
			c.written = append(c.written, node.Object)
		}
	}
	for _, hook := range r.Hooks {
		everything, c.written = append(everything, hook.Object), append(c.written, hook.Object)
	}
	c.bindings = slices.DeleteFunc(everything, func(o *object.Object) bool { return !o.Is(object.RoleBinding, object.ClusterRoleBinding) })
	definitions := object.Definitions(c.written)
	c.defined = func(kind schema.GroupKind) bool {
		_, own := definitions[kind]
		return own || r.Preview && r.Shipped(kind)
	}
	return c
}

// errPod marks an answer to an object's pod.
var errPod = errors.New("its pods are refused")

// answer is the API server's own words.
func answer(err error) string {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	switch {
	case !ok:
		return fmt.Sprint(err)
	case errors.Is(err, errPod):
		return fmt.Sprintf("%v: %s", errPod, podName.ReplaceAllString(refusal.Error(), ""))
	}
	return refusal.Error()
}

// podName matches the start of an answer, which has a name that no real pod will have.
var podName = regexp.MustCompile(`^(?i:pods?) "[^"]*" is \w+: `)

var (
	// wanting matches a no for the lack of something, which a hook or an earlier object may make.
	wanting    = regexp.MustCompile(`(?i)not found|not exist|n't exist|\bno .{1,80} found|\bno \w+ with name \S+ was found|status unknown for quota`)
	crowded    = regexp.MustCompile(`exceeded quota|already allocated`)
	permission = regexp.MustCompile(`cannot \w+ resource|attempting to grant`)
	limited    = regexp.MustCompile(`quota|usage per|limit to request ratio`)
)

func isCrowded(err error) bool { return err != nil && crowded.MatchString(answer(err)) }

func lacksPermission(err error) bool {
	return apierrors.IsForbidden(err) && permission.MatchString(answer(err))
}

// isMalformed reports whether the object is refused for what it is, whatever else the cluster holds.
func isMalformed(err error) bool {
	said := answer(err)
	return apierrors.IsInvalid(err) && !isCrowded(err) && !strings.Contains(said, "denied") || strings.Contains(said, "failed to create typed patch")
}

// IsNo tells a refusal from a request that got no proper answer, which the real write may yet get.
func IsNo(err error) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && slices.Contains([]int32{
		http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity,
	}, refusal.ErrStatus.Code)
}

// stands reports whether err is a refusal that nothing in the run could remove.
func (c coming) stands(o *object.Object, err error) bool {
	switch said := answer(err); {
	case err == nil, c.defined(o.GroupKind()):
		return false
	case isMalformed(err):
		// A CRD is written without the fields that it cannot have.
		return !o.Is(object.CRD) || apierrors.IsInvalid(err)
	case !IsNo(err), wanting.MatchString(said):
		return false
	case lacksPermission(err):
		return !c.mayGrant(said)
	default:
		return !slices.ContainsFunc(c.written, func(other *object.Object) bool { return other != o && governs(other, o, said) })
	}
}

// governs reports whether a refusal of o may be the doing of another object.
func governs(other, o *object.Object, said string) bool {
	switch {
	case other.Is(object.ResourceQuota, object.LimitRange):
		return other.Namespace == o.Namespace && limited.MatchString(said)
	case other.Is(object.Namespace):
		return other.Name == o.Namespace && strings.Contains(said, "PodSecurity")
	case other.Is(object.Service):
		return strings.Contains(said, "already allocated")
	case other.Group != object.ValidatingWebhook.Group:
		return false
	}
	return strings.HasPrefix(other.Kind, "Mutating") || strings.Contains(said, "'"+other.Name+"'") ||
		slices.ContainsFunc(other.Body.List("webhooks"), func(webhook object.Fields) bool { return strings.Contains(said, strconv.Quote(webhook.Str("name"))) })
}

// mayGrant reports whether the run changes a role or a binding, and the chart binds the user who was refused.
func (c coming) mayGrant(said string) bool {
	binds := func(binding *object.Object) bool {
		return slices.ContainsFunc(binding.Body.List("subjects"), func(subject object.Fields) bool {
			return subject.Str("kind") == "Group" || strings.Contains(said, strconv.Quote(subject.Str("name"))) && subject.Str("kind") == "User" ||
				strings.Contains(said, ":"+subject.Str("name")+`"`)
		})
	}
	return slices.ContainsFunc(c.bindings, binds) && slices.ContainsFunc(c.written, func(o *object.Object) bool { return o.Group == object.Role.Group })
}

// awaitsWebhook reports whether a webhook that guards the object, or what serves that, changes first.
func (c coming) awaitsWebhook(node *plan.Node) bool {
	return node.IsCustom() && slices.ContainsFunc(node.Needs, func(edge plan.Edge) bool {
		return c.writes[edge.On] && (edge.Soft || edge.On.Is(object.MutatingWebhook, object.ValidatingWebhook))
	})
}

func isWebhookDenial(err error) bool { return strings.Contains(answer(err), "admission webhook ") }

// awaited gives a change that a node waits for and that may turn a no into a yes, or nil. A webhook can look at any
// object. An admission policy sees little but the one that it judges, so only a wait for readiness counts against it: that
// is what users ask for, where chartwave merely puts a ConfigMap before its Deployment.
func (c coming) awaited(node *plan.Node, err error) *plan.Node {
	byWebhook := isWebhookDenial(err)
	if !byWebhook && !strings.Contains(answer(err), "ValidatingAdmissionPolicy") {
		return nil
	}
	for _, edge := range node.Needs {
		switch on := edge.On; {
		case !byWebhook && edge.Until != plan.Ready:
		case on.External, c.writes[on]:
			return on
		case on.Gate:
			if member := c.awaited(on, err); member != nil {
				return member
			}
		}
	}
	return nil
}
