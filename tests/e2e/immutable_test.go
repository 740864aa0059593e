package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

// These tests make changes that an object cannot simply be given.

func TestWhatServerSideApplyWouldRefuseIsTaken(t *testing.T) {
	l := newLab(t)
	l.expect(invariant.SucceedsTruly, `\S+ differs in \S+\.(colour|env|ports|imagePullSecrets)$`) // as it warns
	strict := strings.Replace(l.widgetCRD().String(), "x-kubernetes-preserve-unknown-fields: true",
		"properties: { spec: { type: object, properties: { size: { type: integer } } } }", 1)
	web := deployment("web").versioned().spec("colour: red").pod("imagePullSecrets: [{ name: a }, { name: a }]").
		container("env: [{ name: MODE, value: first }, { name: MODE, value: last }], ports: [{ name: a, containerPort: 80 }, { name: b, containerPort: 80 }]")
	rest := []any{strict, l.widget("one").spec("colour: red"), document{apiVersion: rbacVersion, kind: "ClusterRole", name: l.ns}.body("rules: []")}
	l.chart(append(rest, web, statefulSet("db"), service("web").spec("type: NodePort"))...)
	output := l.up("-p", "8")
	for _, want := range []string{"env has MODE twice; the last one counts", "its CRD has no such field: spec.colour", `unknown field "spec.colour"`} {
		assert.Contains(t, output, want)
	}
	containers, _, _ := unstructured.NestedSlice(l.live("Deployment/web").Object, "spec", "template", "spec", "containers")
	assert.Equal(t, []any{map[string]any{"name": "MODE", "value": "last"}}, containers[0].(map[string]any)["env"])
	l.args["drift"] = "repair"
	l.preview("--expect-no-changes")

	before := l.uids("Deployment", "StatefulSet", "Service")
	l.chart(append(rest, web.spec("strategy: { type: Recreate }"), statefulSet("db").spec("updateStrategy: { type: OnDelete }"), service("web"))...)
	l.previewAndUp()
	assert.Equal(t, before, l.uids("Deployment", "StatefulSet", "Service"))
	assert.Equal(t, []string{"Recreate", "OnDelete", "ClusterIP"}, []string{
		field(l.live("Deployment/web"), "spec", "strategy", "type"), field(l.live("StatefulSet/db"), "spec", "updateStrategy", "type"),
		field(l.live("Service/web"), "spec", "type"),
	})
	l.preview("--expect-no-changes")
}

func TestObjectsWhoseImmutableFieldsChangeAreReplacedAsThePreviewSays(t *testing.T) {
	l := newLab(t)
	binding := roleBinding("reader", "{ kind: User, name: reader }")
	frozen := func(value string) document { return configMap("frozen", value).body("immutable: true") }
	l.chart(deployment("web"), service("web"), binding, job("once").versioned(), frozen("one"))
	l.up("-p", "8")
	before := l.uids("Deployment", "Service", "RoleBinding", "Job", "ConfigMap")

	l.args["values"] = Args{"version": 2}
	l.chart(reselected(deployment("web")), service("web").spec("clusterIP: None"), strings.Replace(binding.String(), "Role, name: reader", "Role, name: other", 1),
		job("once").versioned(), frozen("two"))
	preview := l.preview()
	l.up()
	for ref, path := range map[string]string{
		"Deployment/web": "spec.selector", "Service/web": "spec.clusterIP", "RoleBinding/reader": "roleRef", "Job/once": "spec.template", "ConfigMap/frozen": "data",
	} {
		assert.Contains(t, preview, strings.Replace(ref, "/", " "+l.ns+"/", 1)+" is replaced, since "+path+" cannot change")
		assert.NotEqual(t, before[ref], l.live(ref).GetUID(), ref)
	}
	assert.True(t, l.isReady("Deployment/web") && l.isReady("Job/once"))
	assert.Equal(t, "two", l.data("ConfigMap/frozen"))
	l.preview("--expect-no-changes")
}

func TestAStatefulSetIsReplacedWithItsPodsLeftRunning(t *testing.T) {
	l := newLab(t)
	db := statefulSet("db").spec("replicas: 3, volumeClaimTemplates: [{ metadata: { name: data }, " +
		"spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: {{ .Values.size | default \"1Gi\" }} } } } }]")
	l.chart(db)
	l.args["rollout"] = Args{"maxParallel": 1}
	l.up()
	before := l.uids("Pod", "PersistentVolumeClaim")

	l.args["values"] = Args{"size": "2Gi"}
	assert.Contains(t, l.preview(), "its pods and volumes stay as they are. The claims that exist keep their size")
	l.up()
	assert.Contains(t, fmt.Sprint(l.live("StatefulSet/db").Object["spec"]), "2Gi")
	assert.True(t, l.isReady("StatefulSet/db"))
	l.preview("--expect-no-changes")

	l.chart(reselected(db))
	assert.Contains(t, l.upFails(), "spec.selector cannot change without stopping all its pods")
	assert.Equal(t, before, l.uids("Pod", "PersistentVolumeClaim"))
}

func TestAStatefulSetRecoversFromABadImage(t *testing.T) {
	l := newLab(t)
	db := statefulSet("db").versioned().spec("replicas: 2")
	l.chart(db)
	l.args["stuckSeconds"] = 2
	l.up()
	l.chart(db.sim("error", "ImagePullBackOff"))
	assert.Contains(t, l.upFails(), "stuck in ImagePullBackOff")
	l.chart(db)
	l.args["values"] = Args{"version": 3}
	l.up()
	assert.True(t, l.isReady("StatefulSet/db"))
	assert.Equal(t, "app:3", l.image("StatefulSet/db"))
}

func TestWhatStandsInTheWayOfItsSuccessorGoesFirst(t *testing.T) {
	ports := hostPort()
	for name, c := range map[string]struct {
		kind    string
		named   func(name string) document
		besides []any
	}{
		"a host port": {kind: "DaemonSet", named: func(name string) document {
			return workload("DaemonSet", name).container(ports)
		}},
		"a node port": {kind: "Service", named: func(name string) document {
			return document{apiVersion: "v1", kind: "Service", name: name}.spec("type: NodePort, ports: [{ port: 80, nodePort: 30007 }]")
		}},
		"a quota": {kind: "Deployment", named: deployment, besides: []any{quota("{ pods: 1 }")}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.chart(append(c.besides, c.named("old"))...)
			l.up()
			l.chart(append(c.besides, c.named("new"))...)
			l.previewAndUp()
			assert.Equal(t, []string{c.kind + "/new"}, l.names(c.kind))
			for _, pod := range l.list("Pod") {
				assert.Equal(t, "Running", field(&pod, "status", "phase"))
			}
			l.preview("--expect-no-changes")
		})
	}
}

func TestAPlainJobThatFailedRunsAgain(t *testing.T) {
	l := newLab(t)
	l.chart(job("seed").sim("needs", "ConfigMap/database").spec("activeDeadlineSeconds: 6"))
	assert.Contains(t, l.upFails(), "DeadlineExceeded")
	l.create(configMap("database", ""))
	assert.Contains(t, l.previewAndUp(), "/seed has failed, and runs again")
	assert.True(t, l.isReady("Job/seed"))
	assert.Equal(t, []string{"seed", "seed"}, l.creations("Job"))
	l.preview("--expect-no-changes")
}

func TestACRDThatWouldStrandItsObjectsIsRefused(t *testing.T) {
	l := newLab(t)
	proxy := l.throughProxy()
	l.chart(l.widgetCRD(), l.widget("one"))
	l.up()
	writes := proxy.Writes.Load()
	l.chart(l.crd("Widget", "Namespaced", "v2"), job("migrate").hook("pre-upgrade"))
	assert.Contains(t, l.upFails(), "drops v1, in which objects may still be stored")
	l.chart(l.crd("Widget", "Cluster", "v1"))
	assert.Contains(t, l.upFails(), "spec.scope cannot change from Namespaced")
	assert.Equal(t, writes, proxy.Writes.Load())
}
