package dryrun

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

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
	case r.dependsOnSender(ctx, err):
		r.warnings.add("", "the pods are not tried beforehand, since a policy judges them by who creates them: "+answer(err))
	// The old pods make room for the new.
	case err != nil && !isCrowded(err) && !apierrors.IsAlreadyExists(err):
		return fmt.Errorf("%w: %w", errPod, err)
	}
	return nil
}

var (
	refusingPolicy = regexp.MustCompile(`ValidatingAdmissionPolicy '([^']+)'`)
	asksWhoSends   = regexp.MustCompile(`\brequest\.userInfo\b|\bauthorizer\.`)
)

// dependsOnSender reports whether a pod was refused by a policy that looks at who sends it. A controller will get its own answer.
func (r run) dependsOnSender(ctx context.Context, refusal error) bool {
	name := refusingPolicy.FindStringSubmatch(answer(refusal))
	if name == nil {
		return false
	}
	// If the policy cannot be read, its refusal stands.
	policy, _ := r.Client.Get(ctx, object.ID{Group: object.ValidatingWebhook.Group, Kind: "ValidatingAdmissionPolicy", Name: name[1]}, "")
	asks := func(term object.Fields) bool { return asksWhoSends.MatchString(term.Str("expression")) }
	failed := slices.DeleteFunc(policy.List("spec", "validations"), func(validation object.Fields) bool {
		return !strings.Contains(answer(refusal), strings.TrimSpace(validation.Str("message")))
	})
	return slices.ContainsFunc(slices.Concat(failed, policy.List("spec", "matchConditions"), policy.List("spec", "variables")), asks)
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
	controller := cmp.Or(map[string]string{"CronJob": "Job"}[id.Kind], id.Kind)
	reference := map[string]any{"apiVersion": owner["apiVersion"], "kind": controller, "name": name, "uid": "dry-run", "controller": true}
	if id.OwnsReplicaSets() {
		reference["apiVersion"], reference["kind"] = "apps/v1", object.ReplicaSet.Kind
	}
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
