package object

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

const (
	rbac      = "rbac.authorization.k8s.io"
	admission = "admissionregistration.k8s.io"
)

// The kinds that have rules of their own.
var (
	APIService            = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
	Certificate           = schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}
	CertificateRequest    = schema.GroupKind{Group: "cert-manager.io", Kind: "CertificateRequest"}
	ClusterRole           = schema.GroupKind{Group: rbac, Kind: "ClusterRole"}
	ClusterRoleBinding    = schema.GroupKind{Group: rbac, Kind: "ClusterRoleBinding"}
	ConfigMap             = schema.GroupKind{Kind: "ConfigMap"}
	CRD                   = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	CronJob               = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	DaemonSet             = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	Deployment            = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	Event                 = schema.GroupKind{Kind: "Event"}
	ExternalSecret        = schema.GroupKind{Group: "external-secrets.io", Kind: "ExternalSecret"}
	Gateway               = schema.GroupKind{Group: "gateway.networking.k8s.io", Kind: "Gateway"}
	HPA                   = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}
	Ingress               = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	Job                   = schema.GroupKind{Group: "batch", Kind: "Job"}
	LimitRange            = schema.GroupKind{Kind: "LimitRange"}
	MutatingWebhook       = schema.GroupKind{Group: admission, Kind: "MutatingWebhookConfiguration"}
	Namespace             = schema.GroupKind{Kind: "Namespace"}
	NetworkPolicy         = schema.GroupKind{Group: "networking.k8s.io", Kind: "NetworkPolicy"}
	Pod                   = schema.GroupKind{Kind: "Pod"}
	PV                    = schema.GroupKind{Kind: "PersistentVolume"}
	PVC                   = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	ReplicaSet            = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	ReplicationController = schema.GroupKind{Kind: "ReplicationController"}
	ResourceQuota         = schema.GroupKind{Kind: "ResourceQuota"}
	Role                  = schema.GroupKind{Group: rbac, Kind: "Role"}
	RoleBinding           = schema.GroupKind{Group: rbac, Kind: "RoleBinding"}
	Rollout               = schema.GroupKind{Group: "argoproj.io", Kind: "Rollout"}
	ScaledObject          = schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}
	Secret                = schema.GroupKind{Kind: "Secret"}
	Service               = schema.GroupKind{Kind: "Service"}
	ServiceAccount        = schema.GroupKind{Kind: "ServiceAccount"}
	StatefulSet           = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	ValidatingWebhook     = schema.GroupKind{Group: admission, Kind: "ValidatingWebhookConfiguration"}
)

// IsWorkload reports whether the object keeps pods of a template running.
func (id ID) IsWorkload() bool {
	return id.Is(Deployment, StatefulSet, DaemonSet, ReplicaSet, ReplicationController, Rollout)
}

// OwnsReplicaSets reports whether the object runs its pods through one ReplicaSet for each template.
func (id ID) OwnsReplicaSets() bool { return id.Is(Deployment, Rollout) }

// HasAddress reports whether the object is of a kind that clients are pointed at.
func (id ID) HasAddress() bool { return id.Is(Service, Ingress, Gateway) }

// HoldsData reports whether deleting the object takes more with it than can be rendered again.
func (id ID) HoldsData() bool { return id.Is(PVC, PV, CRD, Namespace) }

// IsAutomatic reports whether a controller makes the object in every new Namespace.
func (id ID) IsAutomatic() bool {
	return id.Is(ServiceAccount) && id.Name == "default" || id.Is(ConfigMap) && id.Name == "kube-root-ca.crt"
}

// IsCustom reports whether the object's type is none of Kubernetes' own.
func (id ID) IsCustom() bool {
	return !scheme.Scheme.IsGroupRegistered(id.Group) && !id.Is(CRD, APIService)
}

var clusterScoped = []string{
	"APIService", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle",
	"CSIDriver", "CSINode", "CustomResourceDefinition", "DeviceClass", "DeviceTaintRule", "FlowSchema",
	"IngressClass", "IPAddress", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
	"MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume", "PodSecurityPolicy", "PriorityClass",
	"PriorityLevelConfiguration", "ResourceSlice", "RuntimeClass", "ServiceCIDR", "StorageClass",
	"StorageVersionMigration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
	"ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
}

// BuiltinNamespaced gives the scope of one of Kubernetes' own kinds, for when there is no cluster to ask.
func BuiltinNamespaced(kind string) bool { return !slices.Contains(clusterScoped, kind) }

// Builtin finds one of Kubernetes' own kinds by its name, in any case.
func Builtin(kind string) (found schema.GroupKind, ok bool) {
	known := []schema.GroupKind{CRD, APIService}
	for gvk := range scheme.Scheme.AllKnownTypes() {
		known = append(known, gvk.GroupKind())
	}
	for _, candidate := range known {
		// The group "extensions" is no longer served, and the core group has the Event that is meant.
		if strings.EqualFold(candidate.Kind, kind) && candidate.Group != "extensions" && (!ok || candidate.Group < found.Group) {
			found, ok = candidate, true
		}
	}
	return found, ok
}

// Definition is what a CRD says about its instances.
type Definition struct {
	Kind       schema.GroupKind
	Plural     string
	Namespaced bool
	// Versions are the served ones.
	Versions []string
	// HasStatus says that an instance has a status, for an operator to write.
	HasStatus bool
}

// Define reads a CRD.
func Define(crd Fields) Definition {
	definition := Definition{
		Kind:       schema.GroupKind{Group: crd.Str("spec", "group"), Kind: crd.Str("spec", "names", "kind")},
		Plural:     crd.Str("spec", "names", "plural"),
		Namespaced: crd.Str("spec", "scope") != "Cluster",
	}
	for _, version := range crd.List("spec", "versions") {
		if version.Get("served") != false {
			definition.HasStatus = definition.HasStatus || version.Get("subresources", "status") != nil
			definition.Versions = append(definition.Versions, version.Str("name"))
		}
	}
	return definition
}

// Definitions reads the CRDs among objects.
func Definitions(objects []*Object) map[schema.GroupKind]Definition {
	definitions := map[schema.GroupKind]Definition{}
	for _, o := range objects {
		if o.Is(CRD) {
			definition := Define(o.Body)
			definitions[definition.Kind] = definition
		}
	}
	return definitions
}

// APIs lists what the definition adds to a chart's .Capabilities.APIVersions.
func (d Definition) APIs() []string {
	var apis []string
	for _, version := range d.Versions {
		apis = append(apis, d.Kind.Group+"/"+version, d.Kind.Group+"/"+version+"/"+d.Kind.Kind)
	}
	return apis
}
