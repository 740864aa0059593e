package images

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func TestAReferenceKeepsAllButItsRegistry(t *testing.T) {
	const digest = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	registries := Registries{"docker.io": "mirror.example.com", "localhost:5000": "mirror.example.com/local"}
	for image, want := range map[string]string{
		"nginx:1": "mirror.example.com/library/nginx:1", "index.docker.io/shop/web" + digest: "mirror.example.com/shop/web" + digest,
		"localhost:5000/web:2": "mirror.example.com/local/web:2", "quay.io/shop/web": "quay.io/shop/web", "Not An Image": "Not An Image",
	} {
		pod := objecttest.Body("Pod p {spec: {containers: [{image: '" + image + "'}, {image: auto}]}}")
		assert.Equal(t, image != want, registries.Rewrite(pod), image)
		assert.Equal(t, []string{want}, Of(pod))
		assert.False(t, registries.Rewrite(pod), "a second time")
	}
	assert.NoError(t, registries.Validate())
	for _, bad := range []Registries{{"docker.io": "https://mirror.example.com"}, {"docker.io/library": "a.example.com"}, {"docker.io": "mirror"}, {"": ""}} {
		assert.Error(t, bad.Validate(), bad)
	}
}

func TestImagesAreFoundInTheKindsThatRunThem(t *testing.T) {
	custom := func(apiVersion, spec string) object.Fields {
		body := objecttest.Body("Widget w {spec: " + spec + "}")
		body["apiVersion"] = apiVersion
		return body
	}
	assert.Equal(t, []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}, Of(
		custom("argoproj.io/v1alpha1", "{templates: [{container: {image: h}, sidecars: [{image: i}]}, {script: {image: j}}]}"),
		objecttest.Body("CronJob c {spec: {jobTemplate: {spec: {template: {spec: {initContainers: [{image: a}], volumes: [{image: {reference: b}}]}}}}}}"),
		custom("argoproj.io/v1alpha1", "{template: {spec: {containers: [{image: c}]}}}"), custom("postgresql.cnpg.io/v1", "{imageName: d}"),
		custom("monitoring.coreos.com/v1", "{image: e, containers: [{image: a}]}"),
		custom("elasticsearch.k8s.elastic.co/v1", "{image: f, nodeSets: [{podTemplate: {spec: {containers: [{image: g}]}}}]}"),
		custom("kyverno.io/v1", "{rules: [{pattern: {containers: [{image: '!*:latest'}]}}]}"), objecttest.Body("ConfigMap c {data: {image: x}}"),
	))
}
