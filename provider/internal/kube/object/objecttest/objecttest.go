// Package objecttest makes objects for tests.
package objecttest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

var groups = map[string]string{
	"Deployment": "apps/", "StatefulSet": "apps/", "DaemonSet": "apps/", "ReplicaSet": "apps/", "Job": "batch/", "CronJob": "batch/",
	"Ingress": "networking.k8s.io/", "Role": "rbac.authorization.k8s.io/", "RoleBinding": "rbac.authorization.k8s.io/",
	"ClusterRole": "rbac.authorization.k8s.io/", "CustomResourceDefinition": "apiextensions.k8s.io/",
	"ValidatingWebhookConfiguration": "admissionregistration.k8s.io/", "Widget": "example.com/", "Gadget": "example.com/",
	"NetworkPolicy": "networking.k8s.io/", "Rollout": "argoproj.io/", "Certificate": "cert-manager.io/", "Prometheus": "monitoring.coreos.com/",
	"Elasticsearch": "elasticsearch.k8s.elastic.co/", "Kibana": "kibana.k8s.elastic.co/",
}

// Objects makes an object, in the namespace "ns", of each "Kind name" or "Kind name {more: YAML}".
func Objects(specs ...string) []*object.Object {
	var objects []*object.Object
	for _, spec := range specs {
		parts := append(strings.SplitN(strings.ReplaceAll(spec, "\t", " "), " ", 3), "")
		var body map[string]any
		encoded, err := yaml.YAMLToJSON([]byte(cmp.Or(parts[2], "{}")))
		if err := cmp.Or(err, json.Unmarshal(encoded, &body)); err != nil {
			panic(fmt.Sprint(spec, ": ", err))
		}
		body["apiVersion"], body["kind"] = groups[parts[0]]+"v1", parts[0]
		object.Fields(body).Set(parts[1], "metadata", "name")
		if object.BuiltinNamespaced(parts[0]) {
			object.Fields(body).Set("ns", "metadata", "namespace")
		}
		objects = append(objects, object.New(body, ""))
	}
	return objects
}

// Body makes the fields of one object.
func Body(spec string) object.Fields { return Objects(spec)[0].Body }

// Random makes a chart whose objects refer to each other at random, and whose depends-on annotations, which are
// returned too, form no cycle.
func Random(random *rand.Rand) (objects []*object.Object, declared map[object.ID][]object.ID) {
	name := func() string { return fmt.Sprint("n", random.IntN(4)) }
	pods := func() string {
		return fmt.Sprintf(`{spec: {template: {metadata: {labels: {app: %s}}, spec: {serviceAccountName: %s,
			volumes: [{configMap: {name: %s}}, {persistentVolumeClaim: {claimName: %s}}]}}}}`, name(), name(), name(), name())
	}
	specs := []string{"CustomResourceDefinition widgets.example.com {spec: {group: example.com, names: {kind: Widget, plural: widgets}}}"}
	for i := range 4 {
		for _, spec := range []string{
			"ConfigMap %s", "ServiceAccount %s", "PersistentVolumeClaim %s", "Ingress %s", "Widget %s",
			"Deployment %s " + pods(), "StatefulSet %s " + pods(), "Job %s " + pods(), "Service %s {spec: {selector: {app: " + name() + "}}}",
			"Role %s {rules: [{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]}",
			"RoleBinding %s {roleRef: {kind: Role, name: " + name() + "}, subjects: [{kind: ServiceAccount, name: " + name() + "}]}",
			"ValidatingWebhookConfiguration %s {webhooks: [{clientConfig: {service: {namespace: ns, name: " + name() + "}}," +
				" rules: [{apiGroups: ['*'], resources: ['*'], operations: ['*']}]}]}",
		} {
			if random.IntN(3) > 0 {
				specs = append(specs, fmt.Sprintf(spec, fmt.Sprint("n", i)))
			}
		}
	}
	objects, declared = Objects(specs...), map[object.ID][]object.ID{}
	rest := objects[1:]
	random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	for i, o := range rest {
		var references []string
		for range random.IntN(4) / 2 * (1 + random.IntN(2)) {
			on := objects[random.IntN(i+1)].ID
			declared[o.ID] = append(declared[o.ID], on)
			references = append(references, strings.Replace(on.Group+"/namespaces/"+on.Namespace+"/"+on.Kind+"/"+on.Name, "/namespaces//", "/", 1))
		}
		o.Body.Annotate(object.DependsOn, strings.Join(references, ","))
	}
	return objects, declared
}
