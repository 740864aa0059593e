// Package stamp prepares a planned object for the Kubernetes provider: it adds chartwave's annotations, and takes
// out the fields that others own.
package stamp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

// atOnce, followed by the object's content hash, is a waitFor that holds as soon as the object is written. Unlike
// skipAwait it leaves the provider waiting on deletion, which the order of a teardown needs. A condition that the
// old object met too would let the provider return its cached copy of that as the result of an update.
const atOnce = "jsonpath={.metadata.annotations['" + object.ContentHash + "']}="

// onceRewritten, followed by the number of an attempt, holds as soon as that attempt has written the object again.
const onceRewritten = "jsonpath={.metadata.annotations['" + object.Rewrite + "']}="

// Stamper stamps the objects of one release.
type Stamper struct {
	Owner object.Owner
	// Salt keys the hashes of secret content. It is object.Unknown in a preview of a new release.
	Salt    string
	Secrets *secrecy.Set
	// AwaitAll says that the provider would wait for objects of every kind.
	AwaitAll bool
}

func (s Stamper) hash(content map[string]any, secret bool) string {
	if secret || s.Secrets.RevealedIn(content) {
		return object.Hash(content, s.Salt)
	}
	return object.Hash(content, "")
}

// Stamp prepares a node's object in place.
func (s Stamper) Stamp(node *plan.Node) {
	body := node.Body
	DropForeignFields(node.Object)
	// Several releases may ship one CRD, so none owns it.
	if !node.Is(object.CRD) {
		body.SetOwner(s.Owner)
	}
	if body.Annotation(object.FieldManager) == "" {
		body.Annotate(object.FieldManager, object.ChildManager)
	}
	if own := body.Annotation(object.WaitFor); own != "" {
		body.Annotate(object.OwnWaitFor, own)
		delete(body.Map("metadata", "annotations"), object.WaitFor)
	}
	if node.Retain {
		body.Annotate(object.Retained, "true")
	}
	heeded := withoutPaths(body, unheeded(node, node.IgnoreChanges))
	if template := heeded.PodTemplate(); template != nil && !node.Is(object.Pod) {
		body.Annotate(object.SpecHash, s.hash(template, node.Hides(map[string]any(template))))
	}
	hash := s.hash(heeded, node.Is(object.Secret) || node.Hidden != nil)
	body.Annotate(object.ContentHash, hash)
	switch {
	case node.SkipAwait || !s.AwaitAll && !providerAwaits(node.Object):
	case hash == object.Unknown:
		body.Annotate(object.WaitFor, object.Unknown)
	default:
		body.Annotate(object.WaitFor, atOnce+hash)
	}
}

// Rewrite makes the engine write a stamped object, although its content is as the state has it. The content hash cannot
// tell that write from the one before, and the provider would store whichever its watch showed it first.
func Rewrite(body object.Fields, attempt int) {
	body.Annotate(object.Rewrite, strconv.Itoa(attempt))
	if strings.HasPrefix(body.Annotation(object.WaitFor), atOnce) {
		body.Annotate(object.WaitFor, onceRewritten+strconv.Itoa(attempt))
	}
}

// WithoutRewriteMarks gives a body as it was before it was prepared for the engine. It may return body itself.
func WithoutRewriteMarks(body object.Fields) object.Fields {
	if body.Annotation(object.Rewrite)+body.Annotation(object.AsInCluster) == "" {
		return body
	}
	body = body.Draft()
	delete(body.Map("metadata", "annotations"), object.Rewrite)
	delete(body.Map("metadata", "annotations"), object.AsInCluster)
	if strings.HasPrefix(body.Annotation(object.WaitFor), onceRewritten) {
		body.Annotate(object.WaitFor, atOnce+body.Annotation(object.ContentHash))
	}
	return body
}

// hashAnnotations are those that hold a hash of the object's content.
var hashAnnotations = []string{object.ContentHash, object.SpecHash, object.ConfigHash, object.WaitFor}

// Hashes lists the values of a stamped body that follow from its content.
func Hashes(body object.Fields) (values []string) {
	for _, key := range hashAnnotations {
		values = append(values, body.Annotation(key))
	}
	return values
}

// WithoutHashes is a copy of a stamped body that lacks the annotations which hold a hash of its content.
func WithoutHashes(body object.Fields) object.Fields {
	body = body.Draft()
	for _, key := range hashAnnotations {
		delete(body.Map("metadata", "annotations"), key)
	}
	delete(body.Map("spec", "template", "metadata", "annotations"), object.ConfigHash)
	return body
}

// Digest is the hash of a node's object after its transforms, less the paths whose changes are ignored.
func Digest(node *plan.Node, final object.Fields, ignored []string) string {
	return object.Hash(withoutPaths(final, unheeded(node, ignored)), "")
}

// unheeded lists the paths whose changes are no change of the object.
func unheeded(node *plan.Node, ignored []string) []string {
	if node.Autoscaled {
		return append(slices.Clip(ignored), "spec.replicas")
	}
	return ignored
}

func providerAwaits(o *object.Object) bool {
	return o.IsWorkload() && !o.IsCustom() || o.Is(object.Job, object.Pod, object.Service, object.Ingress, object.PV, object.PVC, object.ResourceQuota) ||
		o.Is(object.Secret) && o.Body.Str("type") == "kubernetes.io/service-account-token"
}

// withoutPaths returns body less the fields whose changes are ignored, which must not show in a hash either.
func withoutPaths(body object.Fields, paths []string) object.Fields {
	if len(paths) == 0 {
		return body
	}
	copied := resource.NewProperty(resource.NewPropertyMapFromMap(body))
	for _, path := range drift.Expand(body, drift.Patterns(paths)...) {
		path.Delete(copied)
	}
	return copied.ObjectValue().Mappable()
}

// DropForeignFields removes the blanks that a chart leaves for a controller to fill. To apply one would claim
// the field, and conflict with that controller at the next upgrade.
func DropForeignFields(o *object.Object) {
	var holders []object.Fields
	switch {
	case o.Is(object.MutatingWebhook, object.ValidatingWebhook):
		for _, webhook := range o.Body.List("webhooks") {
			holders = append(holders, webhook.Map("clientConfig"))
		}
	case o.Is(object.APIService):
		holders = append(holders, o.Body.Map("spec"))
	case o.Is(object.CRD):
		holders = append(holders, o.Body.Map("spec", "conversion", "webhook", "clientConfig"))
		delete(o.Body, "status")
	case o.Is(object.ClusterRole) && o.Body.Get("aggregationRule") != nil && len(o.Body.List("rules")) == 0:
		delete(o.Body, "rules")
	}
	for _, holder := range holders {
		// "Cg==" is an encoded newline, which older API servers required in place of nothing.
		if bundle := strings.TrimSpace(holder.Str("caBundle")); bundle == "" || bundle == "Cg==" {
			delete(holder, "caBundle")
		}
	}
}

// Without is a copy of a stamped body as a chart would give it.
func Without(body object.Fields) object.Fields {
	body = WithoutHashes(body)
	annotations := body.Map("metadata", "annotations")
	if own := annotations[object.OwnWaitFor]; own != nil {
		annotations[object.WaitFor] = own
	}
	if annotations[object.FieldManager] == object.ChildManager {
		delete(annotations, object.FieldManager)
	}
	for _, key := range []string{object.OwnWaitFor, object.Retained, object.Rotation, object.ReleaseName, object.ReleaseNamespace} {
		delete(annotations, key)
	}
	if len(annotations) == 0 {
		delete(body.Map("metadata"), "annotations")
	}
	return body
}
