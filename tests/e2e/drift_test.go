package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

// These tests meet a cluster in which others have written to the chart's objects.

func TestAnUpgradeWinsOverEditsAndKeepsWhatTheChartDoesNotSet(t *testing.T) {
	l := newLab(t)
	l.expect(invariant.SucceedsTruly, `Deployment/updated differs`) // by ignoreChanges
	l.chart(deployment("web").versioned().spec("replicas: 1"), deployment("restarted").annotate("version", "{{ .Values.version }}"),
		deployment("updated").versioned().annotate("version", "{{ .Values.version }}").annotate("example.com/by", "chart"),
		service("web").annotate("{{ if .Values.version }}new{{ else }}dropped{{ end }}", "chart"))
	l.args["rules"] = []any{Args{
		"match": Args{"name": "updated"}, "ignoreChanges": []any{"spec.template.spec.containers[0].image", `metadata.annotations["example.com/by"]`},
	}}
	l.up("-p", "8")

	l.hotfix("Deployment/web")
	l.scale("kubectl", "Deployment/web", 3)
	l.patchAs("kubectl-annotate", "Deployment/web", `{"metadata": {"annotations": {"ticket": "mine"}}}`)
	l.patchAs("kubectl-rollout", "Deployment/restarted", `{"spec": {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "now"}}}}}`)
	l.patchAs("updater", "Deployment/updated", `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "app:newest"},
		{"op": "replace", "path": "/metadata/annotations/example.com~1by", "value": "updater"}]`)
	l.patchAs("Terraform", "Service/web", `{"metadata": {"annotations": {"dropped": "edited", "new": "early"}}}`)
	l.awaitReady("Deployment/web", "Deployment/restarted", "Deployment/updated")
	restarted, updated := l.podsOf("restarted"), l.podsOf("updated")

	l.args["values"] = Args{"version": 2}
	assert.NotContains(t, l.previewAndUp(), "/updated was edited")
	assert.Equal(t, []string{"app:2", "app:newest"}, []string{l.image("Deployment/web"), l.image("Deployment/updated")})
	assert.Equal(t, 1, l.replicas("Deployment/web"))
	assert.Equal(t, "mine", l.live("Deployment/web").GetAnnotations()["ticket"])
	assert.Subset(t, l.live("Deployment/updated").GetAnnotations(), map[string]string{"version": "2", "example.com/by": "updater"})
	assert.Equal(t, "2", l.live("Deployment/restarted").GetAnnotations()["version"])
	assert.Equal(t, "chart", l.live("Service/web").GetAnnotations()["new"])
	assert.NotContains(t, l.live("Service/web").GetAnnotations(), "dropped")
	assert.Equal(t, []any{restarted, updated}, []any{l.podsOf("restarted"), l.podsOf("updated")})
	assert.NotContains(t, l.preview("--expect-no-changes"), "was edited")
}

func TestSecretsAndConfigMapsAreUpdatedInPlace(t *testing.T) {
	for name, protect := range map[string]bool{"plain": false, "under protect": true} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.options = []pulumi.ResourceOption{pulumi.Protect(protect)}
			placeholder := document{apiVersion: "v1", kind: "Secret", name: "tls"}.annotate("version", "{{ .Values.version }}").body(`data: { tls.crt: "" }`)
			l.chart(secret("shared", "v{{ .Values.version }}"), configMap("settings", "v{{ .Values.version }}"), placeholder)
			l.up()
			l.patchAs("operator", "Secret/shared", `{"data": {"added": "eA=="}}`)
			l.patchAs("operator", "ConfigMap/settings", `{"data": {"added": "x"}}`)
			l.patchAs("operator", "Secret/tls", `{"data": {"tls.crt": "Y2VydA=="}}`)
			before := l.uids("Secret", "ConfigMap")

			l.args["values"] = Args{"version": 2}
			assert.NotContains(t, l.previewAndUp(), "was edited")
			assert.Equal(t, before, l.uids("Secret", "ConfigMap"))
			assert.Equal(t, map[string]any{"key": "djI=", "added": "eA=="}, l.live("Secret/shared").Object["data"])
			assert.Equal(t, map[string]any{"key": "v2", "added": "x"}, l.live("ConfigMap/settings").Object["data"])
			assert.Equal(t, map[string]any{"tls.crt": "Y2VydA=="}, l.live("Secret/tls").Object["data"])
			assert.Equal(t, "2", l.live("Secret/tls").GetAnnotations()["version"])
			l.preview("--expect-no-changes")
		})
	}
}

func TestDriftIsNamedIgnoredOrRepaired(t *testing.T) {
	l := newLab(t)
	slow := func(name string) document {
		return deployment(name).sim("start", "1s").container("resources: { requests: { cpu: 0.1, memory: 1024Mi } }")
	}
	l.chart(configMap("settings", "chart"), secret("password", "from-the-chart"), slow("a"), slow("b"), job("hook").hook("pre-upgrade,post-upgrade"),
		l.widgetCRD().annotate("by", "chart"), l.widget("one"))
	l.args["rollout"] = Args{"maxParallel": 1}
	l.up("-p", "8")
	l.patchAs("kubectl-edit", "ConfigMap/settings", `{"data": {"key": "edited"}}`)
	l.patch("Secret/password", `{"stringData": {"key": "from-a-person"}}`)
	l.patch("Widget/one", `{"spec": {"size": null}}`)
	l.patch(l.widgetCRDRef(), `{"metadata": {"annotations": {"by": "someone"}}}`)
	for _, ref := range []string{"Deployment/a", "Deployment/b"} {
		l.hotfix(ref)
		l.awaitReady(ref)
	}

	warned := l.up("--expect-no-changes")
	for _, want := range []string{
		"/settings was edited: data.key (by kubectl-edit)", "/password was edited: data.key (by someone)", "/one was edited: spec.size (removed)",
		"/a was edited: spec.template.spec.containers[0].image (by kubectl-set).", l.group() + " was edited: metadata.annotations.by (by someone)",
	} {
		assert.Contains(t, warned, want)
	}
	assert.Equal(t, "edited", l.data("ConfigMap/settings"))
	l.args["drift"] = "ignore"
	assert.NotContains(t, l.preview("--expect-no-changes"), "was edited")

	l.args["drift"] = "repair"
	previewed := l.mustFail(l.Run("preview", "--diff", "--expect-no-changes"))
	assert.Contains(t, previewed, "Repairing: others have edited")
	assert.Contains(t, previewed, "2 workloads to roll")
	repaired := l.up("-p", "8")
	assert.Equal(t, []string{"chart", "from-the-chart"}, []string{l.data("ConfigMap/settings"), l.data("Secret/password")})
	assert.Equal(t, []string{"app:1", "app:1"}, []string{l.image("Deployment/a"), l.image("Deployment/b")})
	assert.Equal(t, map[string]any{"size": int64(1)}, l.live("Widget/one").Object["spec"])
	assert.Equal(t, "chart", l.live(l.widgetCRDRef()).GetAnnotations()["by"])
	assert.True(t, l.isReady("Deployment/b"))
	assert.Equal(t, 1, l.mostAtOnce(rolling, "Deployment"))
	assert.Empty(t, l.creations("Job"))
	assert.Equal(t, []string{"1 deployed"}, l.revisions())
	assert.NotRegexp(t, "from-a-person|from-the-chart|ZnJvbS", warned+previewed+repaired)
	l.preview("--expect-no-changes")
}

func TestWhatATransformOrAnAdmissionWebhookWritesIsNoDrift(t *testing.T) {
	l := newChildLab(t).onCLI()
	l.expect(invariant.SucceedsTruly, `Deployment/web differs in .spec.replicas`) // by the transform
	l.mutateConfigMaps(`[{"op": "add", "path": "/data/injected", "value": "x"}]`)
	l.chart(configMap("settings", "chart"), deployment("web").spec("replicas: 1"))
	l.options = []pulumi.ResourceOption{transforming("Deployment", func(props pulumi.Map) { props["spec"].(pulumi.Map)["replicas"] = pulumi.Int(2) })}
	l.args["drift"] = "repair"
	l.up()
	require.Equal(t, "x", field(l.live("ConfigMap/settings"), "data", "injected"))
	assert.NotContains(t, l.preview("--expect-no-changes"), "was edited")

	l.scale("kubectl", "Deployment/web", 3)
	l.previewAndUp()
	assert.Equal(t, 2, l.replicas("Deployment/web"), "a repair writes what the transform made")
}

// transforming changes the children of one kind.
func transforming(kind string, change func(props pulumi.Map)) pulumi.ResourceOption {
	return pulumi.Transforms([]pulumi.ResourceTransform{func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
		if !strings.HasSuffix(args.Type, ":"+kind) {
			return nil
		}
		change(args.Props)
		return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
	}})
}

// mutateConfigMaps has an admission webhook patch each ConfigMap of the lab that has the entry "key".
func (l *lab) mutateConfigMaps(patch string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		assert.NoError(l.t, json.NewDecoder(r.Body).Decode(&review))
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, Patch: []byte(patch), PatchType: new(admissionv1.PatchTypeJSONPatch)}
		assert.NoError(l.t, json.NewEncoder(w).Encode(review))
	}))
	l.t.Cleanup(server.Close)
	bundle := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	l.create(document{apiVersion: "admissionregistration.k8s.io/v1", kind: "MutatingWebhookConfiguration", name: l.ns}.body(fmt.Sprintf(
		`webhooks: [{ name: mutate.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: { url: %q, caBundle: %s },
  namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: %s } }, matchConditions: [{ name: keyed, expression: "has(object.data.key)" }],
  rules: [{ apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE] }] }]`, server.URL, bundle, l.ns)))
	l.eventually("the webhook is called", func() bool {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, Data: map[string]string{"key": ""}}
		probe, err := shared.Typed.CoreV1().ConfigMaps(l.ns).Create(l.t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err == nil && len(probe.Data) > 1
	})
}

func TestReplicasGoBackToTheChartWhenItDropsItsAutoscaler(t *testing.T) {
	for name, newLab := range map[string]func(*testing.T) *lab{"children": newChildLab, "compact": newCompactLab} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			web := deployment("web").spec("replicas: 2")
			l.chart(web, autoscaler("web", 1))
			l.up()
			l.scale("kube-controller-manager", "Deployment/web", 3)
			l.chart(web)
			l.previewAndUp()
			assert.Equal(t, 2, l.replicas("Deployment/web"))
			l.preview("--expect-no-changes")
		})
	}
}

func TestReplicasStayWithAnyAutoscaler(t *testing.T) {
	l := newLab(t)
	l.expect(invariant.SucceedsTruly, `Deployment/keda differs in .spec.replicas`)
	l.define("ScaledObject")
	l.create(document{apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject", name: "keda"}.spec("scaleTargetRef: { name: keda }"))
	l.create(autoscaler("theirs", 1))
	others := []any{deployment("theirs").versioned().spec("replicas: 1"), deployment("keda").versioned().spec("replicas: 1")}
	l.chart(append(others, deployment("handed").spec("replicas: 4"))...)
	l.up("-p", "8")
	l.scale("kube-controller-manager", "Deployment/theirs", 3)
	l.scale("keda", "Deployment/keda", 2)
	handed := l.podsOf("handed")
	counts := func() []int {
		return []int{l.replicas("Deployment/theirs"), l.replicas("Deployment/keda"), l.replicas("Deployment/handed")}
	}

	l.args["drift"] = "repair"
	l.hotfix("Deployment/keda")
	assert.NotContains(t, l.previewAndUp(), "spec.replicas")
	assert.Equal(t, "app:1", l.image("Deployment/keda"))
	assert.Equal(t, []int{3, 2, 4}, counts())

	l.chart(append(others, deployment("handed"), autoscaler("handed", 4))...)
	l.args["values"] = Args{"version": 2}
	l.previewAndUp()
	assert.Equal(t, []int{3, 2, 4}, counts())
	assert.Equal(t, handed, l.podsOf("handed"), "no pod stopped when the chart dropped its replicas")
	l.preview("--expect-no-changes")
}

func TestAKindThatMayNotBeListedIsAWarningWhenNothingChanges(t *testing.T) {
	l := newLab(t).onCLI()
	l.chart(service("web"), configMap("settings", "chart"))
	l.up()
	l.patch("ConfigMap/settings", `{"data": {"key": "edited"}}`)
	l.restrict(`[{ apiGroups: [""], resources: [secrets, configmaps], verbs: ["*"] }]`)
	output := l.up("--expect-no-changes")
	assert.Regexp(t, `may go unnoticed: .*cannot list resource "services"`, output)
	assert.Contains(t, output, "/settings was edited")
}
