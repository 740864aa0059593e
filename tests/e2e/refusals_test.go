package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These tests have the API server say no, before anything is changed.

// requireLabel has an admission policy refuse the lab's ConfigMaps that have data and no label "team".
func (l *lab) requireLabel() {
	const version = "admissionregistration.k8s.io/v1"
	l.create(document{apiVersion: version, kind: "ValidatingAdmissionPolicy", name: l.ns}.spec(fmt.Sprintf(
		`matchConstraints: { namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: %s } },
  resourceRules: [{ apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE] }] },
  validations: [{ expression: "has(object.metadata.labels) && 'team' in object.metadata.labels", message: name a team }]`, l.ns)))
	l.create(document{apiVersion: version, kind: "ValidatingAdmissionPolicyBinding", name: l.ns}.spec("validationActions: [Deny], policyName: " + l.ns))
	l.eventually("the policy holds", func() bool {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "probe"}}
		_, err := shared.Typed.CoreV1().ConfigMaps(l.ns).Create(l.t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil
	})
}

func TestEveryRefusalComesFirstAndAtOnce(t *testing.T) {
	l := newLab(t)
	l.detectRaces()
	proxy := l.throughProxy()
	l.create(quota("{ persistentvolumeclaims: 0 }"))
	l.chart(deployment("web").versioned(), service("web"), job("migrate").hook("pre-upgrade"))
	l.up()
	l.requireLabel()

	writes := proxy.Writes.Load()
	l.chart(deployment("web").versioned(), serviceOnPort("web", 99999), job("migrate").hook("pre-upgrade"), claim("data", "ReadWriteOnce"),
		job("seed").hook("post-upgrade").container("ports: [{ containerPort: 0 }]"))
	l.file("templates/settings.yaml", manifest(configMap("settings", "")))
	l.args["values"] = Args{"version": 2}
	for _, output := range []string{l.mustFail(l.Run("preview")), l.upFails()} {
		assert.Contains(t, output, "the cluster would refuse 4 objects, so nothing is changed")
		assert.Regexp(t, `Service \S+/web \(app/templates/all.yaml\): .*99999`, output)
		assert.Regexp(t, `PersistentVolumeClaim \S+/data \(app/templates/all.yaml\): .*exceeded quota`, output)
		assert.Regexp(t, `ConfigMap \S+/settings \(app/templates/settings.yaml\): .*name a team`, output)
		assert.Regexp(t, `hook Job \S+/seed \(app/templates/all.yaml\): .*containerPort`, output)
	}
	assert.Equal(t, writes, proxy.Writes.Load())

	l.destroy("--run-program")
	assert.Empty(t, l.names("Deployment", "Secret"), "a refusal blocks no destroy")
}

func TestAMissingPermissionIsRefusedBeforeAnyHook(t *testing.T) {
	l := newLab(t).onCLI()
	l.chart(configMap("old", ""), job("migrate").hook("pre-upgrade"))
	l.up()
	l.restrict(`[{ apiGroups: ["", batch], resources: [secrets, jobs, pods], verbs: ["*"] }, { apiGroups: [""], resources: [services, ` +
		`configmaps], verbs: [get, list, watch] }]`)
	l.chart(service("web"), job("migrate").hook("pre-upgrade"))
	assert.Regexp(t, `(?s)Service \S+/web .*cannot patch resource "services".*ConfigMap \S+/old \(to be pruned\): .*cannot delete`, l.upFails())
	assert.Empty(t, l.creations("Job"))
}

func TestWhatCannotBeJudgedYetIsNoRefusal(t *testing.T) {
	l := newChildLab(t)
	withSchema := func(properties string) string {
		return strings.Replace(l.widgetCRD().String(), "x-kubernetes-preserve-unknown-fields: true",
			"properties: { spec: { type: object, properties: { "+properties+" } } }", 1)
	}
	l.options = []pulumi.ResourceOption{transforming("ConfigMap", func(props pulumi.Map) {
		props["metadata"].(pulumi.Map)["labels"] = pulumi.Map{"team": pulumi.String("shop")}
	})}
	l.requireLabel()
	l.chart(withSchema("size: { type: integer }"), l.widget("one"), quota("{ services: 0 }"))
	l.previewAndUp()

	l.chart(withSchema("size: { type: integer }, colour: { type: string }"), l.widget("one").spec("colour: red"), quota("{ services: 1 }"), service("web"),
		configMap("labelled-by-a-transform", ""), serviceAccount("early").hook("pre-upgrade"), pod("uses-it").pod("serviceAccountName: early"),
		serviceAccount("late"), pod("hook").hook("post-upgrade").pod("serviceAccountName: late"))
	l.preview()
	// The quota's controller takes a moment to follow its new limit.
	l.chart(withSchema("size: { type: integer }, colour: { type: string }"), l.widget("one").spec("colour: red"), quota("{ services: 0 }"),
		configMap("labelled-by-a-transform", ""), serviceAccount("late"), pod("hook").hook("post-upgrade").pod("serviceAccountName: late"))
	l.up()
	assert.Equal(t, "red", field(l.live("Widget/one"), "spec", "colour"))
}
