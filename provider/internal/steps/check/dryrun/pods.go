package dryrun

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Pod Security, a LimitRange and most policies judge a pod, and not the Deployment or the Job that makes it. This file
// tries one pod of a template, as its controller would create it.

// makesNewPods reports whether a write leads to pods that have not run before.
func (w write) makesNewPods(trial Trial) bool {
	if !w.Exists || trial.Rolls {
		return true
	}
	return w.before != nil && object.Hash(w.before.PodTemplate(), "") != object.Hash(w.Body.PodTemplate(), "")
}

var (
	lacksAccount = regexp.MustCompile(`error looking up service account`)
	// anyAccount matches the refusals that do not depend on a pod's ServiceAccount.
	anyAccount = regexp.MustCompile(`violates PodSecurity|usage per|limit to request ratio`)
)

// tryPod returns the API server's answer to a pod of owner. It returns nil if owner makes none.
func (r run) tryPod(ctx context.Context, owner object.Fields) error {
	pod := podOf(owner)
	if pod == nil {
		return nil
	}
	_, err := r.applier.Create(ctx, pod, object.HookManager)
	if err != nil && lacksAccount.MatchString(answer(err)) {
		// The run is about to make it, and the API server has looked no further.
		delete(pod.Map("spec"), "serviceAccountName")
		delete(pod.Map("spec"), "serviceAccount")
		_, err = r.applier.Create(ctx, pod, object.HookManager)
		if !anyAccount.MatchString(answer(err)) && !isMalformed(err) {
			return nil
		}
	}
	switch {
	case lacksPermission(err):
		r.warnings.add("", "the pods are not tried beforehand, since that needs the permission to create pods. "+
			"One that the cluster refuses will show only during the rollout")
	// The old pods make room for the new.
	case err != nil && !isCrowded(err) && !apierrors.IsAlreadyExists(err):
		return fmt.Errorf("%w: %w", errPod, err)
	}
	return nil
}

func podOf(owner object.Fields) object.Fields {
	id, template := owner.ID(), owner.PodTemplate()
	replicas, hasReplicas := owner.Int("spec", "replicas")
	if template == nil || id.Is(object.Pod) || hasReplicas && replicas == 0 || owner.Get("spec", "suspend") == true {
		return nil
	}
	pod := template.Clone()
	name := id.Name + owner.Str("metadata", "generateName")
	// Policies often forbid a pod that no controller owns.
	controller := cmp.Or(map[string]string{"Deployment": "ReplicaSet", "CronJob": "Job"}[id.Kind], id.Kind)
	reference := map[string]any{"apiVersion": owner["apiVersion"], "kind": controller, "name": name, "uid": "dry-run", "controller": true}
	pod["apiVersion"], pod["kind"], pod["metadata"] = "v1", "Pod", map[string]any{
		"generateName": name + "-", "namespace": id.Namespace, "ownerReferences": []any{reference},
		"labels": pod.Get("metadata", "labels"), "annotations": pod.Get("metadata", "annotations"),
	}
	volumes, _ := pod.Get("spec", "volumes").([]any)
	for _, claim := range owner.List("spec", "volumeClaimTemplates") {
		// A claim takes the place of a volume of its name.
		volume := claim.Str("metadata", "name")
		volumes = slices.DeleteFunc(volumes, func(other any) bool { return object.At(other, "name") == volume })
		volumes = append(volumes, map[string]any{"name": volume, "persistentVolumeClaim": map[string]any{"claimName": volume + "-" + name + "-0"}})
		pod.Set(volumes, "spec", "volumes")
	}
	return pod
}
