package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
)

// document builds a small manifest. Its parts are YAML in flow style, and may hold template actions.
type document struct {
	apiVersion, kind, name                     string
	annotations, specFields, bodyFields        []string
	podAnnotations, podFields, containerFields []string
	imageName                                  string
}

func manifest(documents ...any) string {
	var texts []string
	for _, d := range documents {
		texts = append(texts, fmt.Sprint(d))
	}
	return strings.Join(texts, "\n---\n") + "\n"
}

func pair(key, value string) string { return fmt.Sprintf("%s: '%s'", key, value) }

func (d document) annotate(key, value string) document {
	d.annotations = append(slices.Clone(d.annotations), pair(key, value))
	return d
}

// sim steers the simulated kubelet; see the cluster package.
func (d document) sim(key, value string) document {
	d.podAnnotations = append(slices.Clone(d.podAnnotations), pair("sim/"+key, value))
	return d
}

func (d document) spec(fields string) document {
	d.specFields = append(slices.Clone(d.specFields), fields)
	return d
}

func (d document) body(line string) document {
	d.bodyFields = append(slices.Clone(d.bodyFields), line)
	return d
}

func (d document) pod(fields string) document {
	d.podFields = append(slices.Clone(d.podFields), fields)
	return d
}

func (d document) container(fields string) document {
	d.containerFields = append(slices.Clone(d.containerFields), fields)
	return d
}

func (d document) image(name string) document {
	d.imageName = name
	return d
}

// versioned takes its image's tag from the value "version".
func (d document) versioned() document { return d.image("app:{{ .Values.version | default 1 }}") }

func (d document) hook(events string) document { return d.annotate("helm.sh/hook", events) }
func (d document) weight(n int) document       { return d.annotate("helm.sh/hook-weight", fmt.Sprint(n)) }
func (d document) cleanUp(policy string) document {
	return d.annotate("helm.sh/hook-delete-policy", policy)
}
func (d document) keep() document { return d.annotate("helm.sh/resource-policy", "keep") }

// after is a depends-on annotation for "group/Kind/name" in the release's namespace.
func (d document) after(target string) document {
	group, rest, _ := strings.Cut(target, "/")
	return d.annotate("config.kubernetes.io/depends-on", group+"/namespaces/{{ .Release.Namespace }}/"+rest)
}

func flow(fields ...string) string { return "{ " + strings.Join(fields, ", ") + " }" }

func (d document) String() string {
	container := flow(append([]string{"name: main", pair("image", cmp.Or(d.imageName, "app:1"))}, d.containerFields...)...)
	pod := flow(append([]string{"containers: [" + container + "]"}, d.podFields...)...)
	annotations, spec := d.annotations, flow(d.specFields...)
	switch d.kind {
	case "Pod":
		annotations, spec = slices.Concat(annotations, d.podAnnotations), pod
	case "Deployment", "StatefulSet", "DaemonSet", "Job", "Rollout":
		if strings.Contains(spec, "workloadRef") {
			break
		}
		metadata := flow("labels: { app: '"+strings.TrimSuffix(d.name, "*")+"x' }", "annotations: "+flow(d.podAnnotations...))
		spec = flow(append(slices.Clone(d.specFields), "template: "+flow("metadata: "+metadata, "spec: "+pod))...)
	}
	name := pair("name", d.name)
	if family, generated := strings.CutSuffix(d.name, "*"); generated {
		name = pair("generateName", family)
	}
	lines := []string{"apiVersion: " + d.apiVersion, "kind: " + d.kind, "metadata: " + flow(name, "annotations: "+flow(annotations...))}
	if spec != flow() {
		lines = append(lines, "spec: "+spec)
	}
	return strings.Join(append(lines, d.bodyFields...), "\n")
}

func workload(kind, name string) document {
	return document{apiVersion: "apps/v1", kind: kind, name: name}.spec("selector: { matchLabels: { app: '" + name + "x' } }")
}

func deployment(name string) document { return workload("Deployment", name) }
func statefulSet(name string) document {
	return workload("StatefulSet", name).spec("serviceName: " + name)
}

// job with a name that ends in "*" has only a generateName.
func job(name string) document {
	return document{apiVersion: "batch/v1", kind: "Job", name: name}.spec("backoffLimit: 0").pod("restartPolicy: Never")
}

func pod(name string) document {
	return document{apiVersion: "v1", kind: "Pod", name: name}.pod("restartPolicy: Never")
}

// service selects the workload of the same name.
func service(name string) document { return serviceOnPort(name, 80) }

func serviceOnPort(name string, port int) document {
	return document{apiVersion: "v1", kind: "Service", name: name}.spec(fmt.Sprintf("selector: { app: '%sx' }, ports: [{ port: %d }]", name, port))
}

func ingress(name string) document {
	return document{apiVersion: "networking.k8s.io/v1", kind: "Ingress", name: name}.
		spec("defaultBackend: { service: { name: " + name + ", port: { number: 80 } } }")
}

func configMap(name, value string) document {
	return document{apiVersion: "v1", kind: "ConfigMap", name: name}.body("data: " + flow(pair("key", value)))
}

func secret(name, value string) document {
	return document{apiVersion: "v1", kind: "Secret", name: name}.body("stringData: " + flow(pair("key", value)))
}

func claim(name, mode string) document {
	return document{apiVersion: "v1", kind: "PersistentVolumeClaim", name: name}.
		spec("accessModes: [" + mode + "], resources: { requests: { storage: 1Gi } }")
}

func serviceAccount(name string) document {
	return document{apiVersion: "v1", kind: "ServiceAccount", name: name}
}

const rbacVersion = "rbac.authorization.k8s.io/v1"

func role(name, rules string) document {
	return document{apiVersion: rbacVersion, kind: "Role", name: name}.body("rules: " + rules)
}

func roleBinding(name, subject string) document {
	return document{apiVersion: rbacVersion, kind: "RoleBinding", name: name}.
		body("roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: " + name + " }").body("subjects: [" + subject + "]")
}

// crd defines a kind in the lab's group. The first version is the one that is stored.
func (l *lab) crd(kind, scope string, versions ...string) document {
	var served []string
	for i, version := range versions {
		served = append(served, fmt.Sprintf("{ name: %s, served: true, storage: %t, subresources: { status: {} }, "+
			"schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } } }", version, i == 0))
	}
	plural := strings.ToLower(kind) + "s"
	return document{apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", name: plural + "." + l.group()}.
		spec(fmt.Sprintf("group: %s, scope: %s, names: { kind: %s, plural: %s }, versions: [%s]", l.group(), scope, kind, plural, strings.Join(served, ", ")))
}

func (l *lab) widgetCRD() document  { return l.crd("Widget", "Namespaced", "v1") }
func (l *lab) widgetCRDRef() string { return "CustomResourceDefinition/widgets." + l.group() }

// custom is deleted in the background: the garbage collector takes up to 30 s to learn of a new kind.
func (l *lab) custom(kind, name string) document {
	return document{apiVersion: l.group() + "/v1", kind: kind, name: name}.spec("size: 1").
		annotate("pulumi.com/deletionPropagationPolicy", "background")
}

func (l *lab) widget(name string) document { return l.custom("Widget", name) }

// unless renders a document when a value is not set.
func unless(value string, d document) string {
	return fmt.Sprintf("{{ if not .Values.%s }}\n%s\n{{ end }}", value, d)
}

var hostPorts atomic.Int32

// hostPort asks for a port that no other test has, since all share the nodes.
func hostPort() string {
	return fmt.Sprintf("ports: [{ containerPort: 80, hostPort: %d }]", 9000+hostPorts.Add(1))
}

func mounting(claim string) string {
	return "volumes: [{ name: v, persistentVolumeClaim: { claimName: " + claim + " } }]"
}

func autoscaler(name string, least int) document {
	return document{apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", name: name}.
		spec(fmt.Sprintf("minReplicas: %d, maxReplicas: 9, scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: %s }", least, name))
}

func quota(hard string) document {
	return document{apiVersion: "v1", kind: "ResourceQuota", name: "quota"}.spec("hard: " + hard)
}

// reselected gives a workload another selector, and its pods the label for it.
func reselected(d document) string { return strings.ReplaceAll(d.String(), "app: '", "other: '") }

// ownClaims is the field of a StatefulSet that gives each pod a claim, named own-POD.
func ownClaims(size string) string {
	return "volumeClaimTemplates: [{ metadata: { name: own }, spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: " + size + " } } } }]"
}

func usingConfig(d document, name string) document {
	return d.container("envFrom: [{ configMapRef: { name: " + name + " } }]")
}

func envFromSecret(name string) string { return "envFrom: [{ secretRef: { name: " + name + " } }]" }
