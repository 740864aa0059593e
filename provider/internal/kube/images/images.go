// Package images finds the container images of an object, and moves them to other registries. It is pure.
package images

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// operatorFields says where the kinds of a group have an image outside a list of containers. A group stands for those below it too.
var operatorFields = map[string][]string{
	"monitoring.coreos.com": {"spec.image", "spec.thanos.image"},
	"postgresql.cnpg.io":    {"spec.imageName"},
	"k8s.elastic.co":        {"spec.image"},
	"opentelemetry.io": {
		"spec.image", "spec.targetAllocator.image", "spec.java.image", "spec.nodejs.image", "spec.python.image", "spec.dotnet.image", "spec.go.image",
	},
	"pkg.crossplane.io": {"spec.package"},
	"kafka.strimzi.io": {
		"spec.image", "spec.kafka.image", "spec.zookeeper.image", "spec.cruiseControl.image", "spec.kafkaExporter.image",
		"spec.entityOperator.topicOperator.image", "spec.entityOperator.userOperator.image",
	},
}

// visit calls change with each image of an object, and puts the result in its place.
func visit(body object.Fields, change func(image string) string) {
	field := func(holder object.Fields, path ...string) {
		// Istio's sidecar injector fills in the image "auto".
		if image := holder.Str(path...); image != "" && image != "auto" {
			if changed := change(image); changed != image {
				holder.Set(changed, path...)
			}
		}
	}
	id, pods := body.ID(), body.PodTemplate()
	if id.IsCustom() {
		pods = body.Map("spec")
	}
	for group, paths := range operatorFields {
		for _, path := range paths {
			if strings.HasSuffix("."+id.Group, "."+group) {
				field(body, strings.Split(path, ".")...)
			}
		}
	}
	// A policy's containers are a pattern, and nothing that runs.
	if id.IsCustom() && !hasPods(id.Group) {
		return
	}
	var descend func(object.Fields)
	descend = func(fields object.Fields) {
		for _, container := range slices.Concat(fields.List("containers"), fields.List("initContainers")) {
			field(container, "image")
		}
		if id.Group == object.Rollout.Group {
			// The steps of Argo's workflows, and its event sources and sensors.
			for _, container := range append(fields.List("sidecars"), fields.Map("container"), fields.Map("script")) {
				field(container, "image")
			}
		}
		for _, volume := range fields.List("volumes") {
			field(volume, "image", "reference")
		}
		for key := range fields {
			for _, below := range append(fields.List(key), fields.Map(key)) {
				descend(below)
			}
		}
	}
	descend(pods)
}

func hasPods(group string) bool {
	return slices.ContainsFunc(append(slices.Collect(maps.Keys(operatorFields)), "argoproj.io", "serving.knative.dev", "keda.sh"), func(known string) bool {
		return strings.HasSuffix("."+group, "."+known)
	})
}

// Of lists the images of some objects, each once and in order.
func Of(bodies ...object.Fields) (images []string) {
	for _, body := range bodies {
		visit(body, func(image string) string {
			images = append(images, image)
			return image
		})
	}
	slices.Sort(images)
	return slices.Compact(images)
}

// Registries leads from a registry's host to what takes its place: a host, perhaps with a path.
type Registries map[string]string

// Validate reports each entry that is no such pair.
func (r Registries) Validate() error {
	var problems []error
	for _, from := range slices.Sorted(maps.Keys(r)) {
		if hostOf(from) == "" || strings.Contains(from, "/") || hostOf(r[from]) == "" {
			problems = append(problems, fmt.Errorf(`input imageRegistries has %q: %q; expected a host and its mirror, as in "docker.io": "mirror.example.com/hub"`,
				from, r[from]))
		}
	}
	return errors.Join(problems...)
}

// hostOf gives the registry that a prefix of image names begins with, or "".
func hostOf(prefix string) string {
	named, err := reference.ParseNormalizedNamed(prefix + "/team/app")
	if host, _, _ := strings.Cut(prefix, "/"); err != nil || !strings.HasSuffix(host, reference.Domain(named)) {
		return ""
	}
	return reference.Domain(named)
}

// Rewrite changes an object's images in place, and reports whether it has.
func (r Registries) Rewrite(body object.Fields) (changed bool) {
	if len(r) == 0 {
		return false
	}
	visit(body, func(image string) string {
		named, err := reference.ParseNormalizedNamed(image)
		if err != nil || object.IsUnknown(image) {
			return image // the kubelet will say what is wrong with one that is malformed
		}
		for _, from := range slices.Sorted(maps.Keys(r)) {
			if hostOf(from) == reference.Domain(named) && !strings.HasPrefix(image, r[from]+"/") {
				changed = true
				return r[from] + strings.TrimPrefix(named.String(), reference.Domain(named))
			}
		}
		return image
	})
	return changed
}
