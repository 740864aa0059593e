package object

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"
)

// Annotations that chartwave reads.
const (
	DependsOn      = "config.kubernetes.io/depends-on"
	SkipAwait      = "pulumi.com/skipAwait"
	WaitFor        = "pulumi.com/waitFor"
	TimeoutSeconds = "pulumi.com/timeoutSeconds"
	FailWhen       = "chartwave/fail-when"
	Parallel       = "chartwave/parallel"
	Prunable       = "chartwave/prunable"
	KranePrunable  = "kubernetes-deploy.shopify.io/prunable"
	HelmHook       = "helm.sh/hook"
)

// The annotations of Helm's proposal for sequencing, HIP-25.
const (
	ResourceGroup    = "helm.sh/resource-group"
	ReadinessSuccess = "helm.sh/readiness-success"
	ReadinessFailure = "helm.sh/readiness-failure"
	// HelmAfterGroups has two slashes, which no API server accepts. It is sent as AfterGroups.
	HelmAfterGroups = "helm.sh/depends-on/resource-groups"
	AfterGroups     = "chartwave/depends-on-groups"
)

// Annotations that chartwave writes.
const (
	// ReleaseName and ReleaseNamespace are Helm's marks of ownership.
	ReleaseName      = "meta.helm.sh/release-name"
	ReleaseNamespace = "meta.helm.sh/release-namespace"
	// OwnWaitFor holds the chart's WaitFor, which the Kubernetes provider must not see: it would hold a worker.
	OwnWaitFor = "chartwave/wait-for"
	// ContentHash shows which render a child carries, whatever transforms did to it.
	ContentHash = "chartwave/content-hash"
	SpecHash    = "chartwave/spec-hash"
	ConfigHash  = "chartwave/config-hash"
	// Rotation, on a Secret, is a hash of the rule's rotate with which its values were generated.
	Rotation = "chartwave/rotation"
	// Retained says that the object outlives its chart, by a rule or for any other reason.
	Retained = "chartwave/retained"
	// Rewrite holds the attempt that found the cluster without what the stack's state claims. The engine compares
	// inputs with inputs, so without a change of its own it would not write the object again.
	Rewrite = "chartwave/rewrite"
	// AsInCluster lists the immutable fields that the stack's state has from the cluster, and the engine must overlook.
	AsInCluster = "chartwave/as-in-cluster"
	// AddedBy has, on an object that has replaced another, the fields that each person had added to that one.
	AddedBy = "chartwave/added-by"
	// HookRun names the run of an event that made a hook object.
	HookRun = "chartwave/hook-run"
	// Lent marks an ordinary object that holds, for now, the content of a hook of the same name.
	Lent         = "chartwave/lent-to-hook"
	FieldManager = "pulumi.com/patchFieldManager"
)

// Owner identifies a release.
type Owner struct {
	Namespace string
	Name      string
}

func (o Owner) String() string { return o.Namespace + "/" + o.Name }

// Owner returns the release that the object is marked with, or the zero value.
func (f Fields) Owner() Owner {
	return Owner{Namespace: f.Annotation(ReleaseNamespace), Name: f.Annotation(ReleaseName)}
}

// SetOwner marks the object as part of a release.
func (f Fields) SetOwner(owner Owner) {
	f.Annotate(ReleaseName, owner.Name)
	f.Annotate(ReleaseNamespace, owner.Namespace)
}

// IsHook is false for an object that began as a hook and has since become a child.
func (f Fields) IsHook() bool { return f.Annotation(HelmHook) != "" && f.Annotation(ContentHash) == "" }

// AsksToStay reports whether the object asks, in Helm's or cli-utils' words, to outlive its release.
func (f Fields) AsksToStay() bool {
	return strings.EqualFold(strings.TrimSpace(f.Annotation("helm.sh/resource-policy")), "keep") ||
		f.Annotation("cli-utils.sigs.k8s.io/on-remove") == "keep" ||
		f.Annotation("client.lifecycle.config.k8s.io/deletion") == "detach"
}

// Flag reads an annotation that is "true" or "false". It returns nil if the annotation is missing.
func (f Fields) Flag(key string) (*bool, error) {
	switch value := f.Annotation(key); value {
	case "":
		return nil, nil
	case "true", "false":
		return new(value == "true"), nil
	default:
		return nil, fmt.Errorf(`annotation %s is %q; expected "true" or "false"`, key, value)
	}
}

// Timeout reads TimeoutSeconds. It returns 0 if the annotation is missing.
func (f Fields) Timeout() (time.Duration, error) {
	value := f.Annotation(TimeoutSeconds)
	if value == "" {
		return 0, nil
	}
	seconds, err := strconv.ParseInt(value, 10, 32)
	if err != nil || seconds <= 0 {
		return 0, fmt.Errorf("annotation %s is %q; expected a whole number above 0", TimeoutSeconds, value)
	}
	return time.Duration(seconds) * time.Second, nil
}

// ParseList reads an annotation that holds a list of strings, in JSON or YAML. One item may also stand alone.
func ParseList(value string) (items []string, err error) {
	value = strings.TrimSpace(value)
	if value == "" {
		return nil, nil
	}
	if !strings.HasPrefix(value, "[") && !strings.HasPrefix(value, "- ") {
		return []string{value}, nil
	}
	if yaml.Unmarshal([]byte(value), &items) != nil {
		return nil, fmt.Errorf(`%q is not a list of strings, such as ["a", "b"]`, value)
	}
	return items, nil
}
