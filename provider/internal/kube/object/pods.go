package object

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// PodTemplate returns the metadata and spec of the pods that an object makes, or nil if it makes none.
func (f Fields) PodTemplate() Fields {
	switch id := Named(f.GVK().GroupKind(), "", ""); {
	case id.Is(Pod):
		return f
	case id.Is(CronJob):
		return f.Map("spec", "jobTemplate", "spec", "template")
	case id.IsWorkload(), id.Is(Job):
		return f.Map("spec", "template")
	}
	return nil
}

// Configuration lists, in order, the ConfigMaps and Secrets whose content reaches the object's containers.
func (o *Object) Configuration() []ID {
	var used []ID
	add := func(kind schema.GroupKind, name string) {
		if name != "" {
			used = append(used, Named(kind, o.Namespace, name))
		}
	}
	spec := o.Body.PodTemplate().Map("spec")
	for _, volume := range spec.List("volumes") {
		add(ConfigMap, volume.Str("configMap", "name"))
		add(Secret, volume.Str("secret", "secretName"))
		for _, source := range volume.List("projected", "sources") {
			add(ConfigMap, source.Str("configMap", "name"))
			add(Secret, source.Str("secret", "name"))
		}
	}
	for _, container := range append(spec.List("initContainers"), spec.List("containers")...) {
		for _, variable := range container.List("env") {
			add(ConfigMap, variable.Str("valueFrom", "configMapKeyRef", "name"))
			add(Secret, variable.Str("valueFrom", "secretKeyRef", "name"))
		}
		for _, source := range container.List("envFrom") {
			add(ConfigMap, source.Str("configMapRef", "name"))
			add(Secret, source.Str("secretRef", "name"))
		}
	}
	slices.SortFunc(used, ID.Compare)
	return slices.Compact(used)
}

// Claims lists the PVCs that the object's pods mount.
func (f Fields) Claims() []ID {
	var claims []ID
	for _, volume := range f.PodTemplate().List("spec", "volumes") {
		if name := volume.Str("persistentVolumeClaim", "claimName"); name != "" {
			claims = append(claims, Named(PVC, f.Str("metadata", "namespace"), name))
		}
	}
	return claims
}

// RequiredMounts lists the ConfigMaps and Secrets without which a pod's volumes cannot be set up.
func (f Fields) RequiredMounts() []ID {
	var mounts []ID
	add := func(kind schema.GroupKind, source Fields, key string) {
		if source.Str(key) != "" && source["optional"] != true {
			mounts = append(mounts, Named(kind, f.Str("metadata", "namespace"), source.Str(key)))
		}
	}
	for _, volume := range f.PodTemplate().List("spec", "volumes") {
		add(ConfigMap, volume.Map("configMap"), "name")
		add(Secret, volume.Map("secret"), "secretName")
		for _, source := range volume.List("projected", "sources") {
			add(ConfigMap, source.Map("configMap"), "name")
			add(Secret, source.Map("secret"), "name")
		}
	}
	return mounts
}

// DeletesClaims reports whether the object is a StatefulSet that takes its claims with it when it is deleted.
func (f Fields) DeletesClaims() bool {
	return f.Str("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
}

// Scalers are the kinds that have a ScaleTarget.
var Scalers = []schema.GroupKind{HPA, ScaledObject, Rollout}

// ScaleTarget is the object whose replicas an autoscaler sets, or the Deployment that a Rollout scales down. It has no name if there is none.
func (o *Object) ScaleTarget() ID {
	if when := o.Body.Str("spec", "workloadRef", "scaleDown"); when != "" && when != "never" {
		return o.TemplateSource()
	}
	reference := o.Body.Map("spec", "scaleTargetRef")
	kind := reference.GVK().GroupKind()
	if reference.Str("apiVersion") == "" {
		kind.Group = Deployment.Group
	}
	kind.Kind = cmp.Or(kind.Kind, Deployment.Kind)
	return Named(kind, o.Namespace, reference.Str("name"))
}

// TemplateSource is the Deployment from which a Rollout takes its pod template. It has no name if there is none.
func (o *Object) TemplateSource() ID {
	if !o.Is(Rollout) {
		return ID{}
	}
	return Named(Deployment, o.Namespace, o.Body.Str("spec", "workloadRef", "name"))
}

// HasLabels reports whether a Service with the given selector selects the object.
func (f Fields) HasLabels(selector map[string]string) bool {
	own := f.Map("metadata", "labels")
	for key, value := range selector {
		if own[key] != value {
			return false
		}
	}
	return len(selector) > 0
}

// Selects reports whether a label selector, as an object's body has it, matches some labels. One that is missing or invalid matches none.
func Selects(labelSelector any, set labels.Set) bool {
	spelt, err := Convert[*metav1.LabelSelector](labelSelector)
	selector, again := metav1.LabelSelectorAsSelector(spelt)
	return err == nil && again == nil && selector.Matches(set)
}
