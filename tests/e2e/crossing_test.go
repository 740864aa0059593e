package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

// In these tests a rollback, a retry, a repair or a change of mode must do as an upgrade does.

// lookedUpPassword keeps the value that it finds in the cluster.
var lookedUpPassword = document{apiVersion: "v1", kind: "Secret", name: "password"}.
	body(`data: { key: '{{ dig "data" "key" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" .Release.Namespace "password") }}' }`)

func (l *lab) rotate(password string) {
	l.patchAs("kubectl-patch", "Secret/password", fmt.Sprintf(`{"stringData": {"key": %q}}`, password))
}

// switchMode takes the two updates that a change of mode may need.
func (l *lab) switchMode() {
	l.t.Helper()
	l.args["compact"] = l.args["compact"] != true
	l.previewAndUp()
	l.previewAndUp()
	l.preview("--expect-no-changes")
}

var failingGate = job("gate").hook("pre-upgrade").sim("exit", "1")

func TestRollback(t *testing.T) {
	web := deployment("web")
	inBothModes(t, map[string]func(*testing.T, *lab){
		"a rotated password": func(t *testing.T, l *lab) {
			l.settlesOn(lookedUpPassword)
			l.rotate("rotated-password")
			l.rollsBack(lookedUpPassword.annotate("new", "x"))
			assert.Equal(t, "rotated-password", l.data("Secret/password"))
			l.settlesOn(lookedUpPassword)
			assert.Equal(t, "rotated-password", l.data("Secret/password"))
		},
		"an autoscaler": func(t *testing.T, l *lab) {
			scaled := web.spec("replicas: 1")
			l.settlesOn(scaled, autoscaler("web", 1))
			l.scale("kube-controller-manager", "Deployment/web", 3)
			l.rollsBack(scaled.image("app:2"), autoscaler("web", 1))
			assert.Equal(t, 3, l.replicas("Deployment/web"))
			l.settlesOn(scaled, autoscaler("web", 1))
			assert.Equal(t, 3, l.replicas("Deployment/web"))
			l.settlesOn(scaled.image("app:3"), autoscaler("web", 1))
			assert.Equal(t, 3, l.replicas("Deployment/web"))
		},
		"a hotfix afterwards": func(t *testing.T, l *lab) {
			l.settlesOn(web)
			l.rollsBack(web.image("app:2"))
			l.hotfix("Deployment/web")
			assert.Contains(t, l.settlesOn(web), "/web was edited, and takes the chart's values again: spec.template.spec.containers[0].image (by kubectl-set)")
		},
		"a replaced Pod": func(t *testing.T, l *lab) {
			bare := pod("bare").sim("run", "1h")
			l.settlesOn(bare)
			l.rollsBack(bare.container("args: [new]"))
			assert.NotContains(t, fmt.Sprint(l.live("Pod/bare").Object["spec"]), "new")
			defer l.survives("Pod/bare")()
			l.settlesOn(bare)
		},
		"an adoption with an unknown field": func(t *testing.T, l *lab) {
			l.chart(web.spec("colour: red"))
			l.helm("install", "app", l.dir, "--disable-openapi-validation")
			l.args["adopt"] = true
			l.rollsBack(web.image("app:2"))
			assert.Equal(t, "app:1", l.image("Deployment/web"))
		},
		"a custom resource that cannot go back": func(t *testing.T, l *lab) {
			crd := strings.Replace(l.widgetCRD().String(), "x-kubernetes-preserve-unknown-fields: true",
				`properties: { spec: { type: object, properties: { size: { type: integer, x-kubernetes-validations: [{ rule: "self >= oldSelf" }] } } } }`, 1)
			user := web.after(l.group() + "/Widget/one")
			// No operator will report on the Widget, and this shortens each wait for one.
			l.args["stuckSeconds"] = 1
			l.settlesOn(crd, l.widget("one"), user)
			grown := strings.Replace(l.widget("one").String(), "size: 1", "size: 2", 1)
			assert.Contains(t, l.rollsBack(crd, grown, user.image("app:2")), "these cannot go back, and are as the failed revision left them: Widget")
			assert.Equal(t, "app:1", l.image("Deployment/web"))
			assert.Contains(t, l.settlesOn(crd, l.widget("one"), user), "/one stays as it is, since the cluster refuses its earlier content")
		},
		"a grown claim and a CRD's new version": func(t *testing.T, l *lab) {
			l.expect(invariant.SucceedsTruly, `PersistentVolumeClaim/data differs in .spec.resources`)
			l.create(fmt.Sprintf("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: sim.test/volumes, "+
				"allowVolumeExpansion: true}", l.ns))
			data := claim("data", "ReadWriteOnce").spec("storageClassName: " + l.ns)
			l.settlesOn(data, l.widgetCRD())
			l.rollsBack(strings.Replace(data.String(), "1Gi", "2Gi", 1), l.crd("Widget", "Namespaced", "v2", "v1"))
			assert.Contains(t, l.settlesOn(data, l.widgetCRD()), "stays as it is, since objects may be stored")
			l.settlesOn(data, l.widgetCRD(), web)
			assert.Equal(t, "2Gi", field(l.live("PersistentVolumeClaim/data"), "spec", "resources", "requests", "storage"))
		},
	})
}

func TestRetry(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"immutable fields that are dropped": func(t *testing.T, l *lab) {
			l.settlesOn(statefulSet("db").spec(claimTemplate("volumeMode: Filesystem, storageClassName: standard, "+oneGi)), service("db").spec("clusterIP: None"))
			defer l.survives("Pod/db-0")()
			db := statefulSet("db").spec(claimTemplate(oneGi))
			l.chart(db, service("db"), failingGate)
			l.upFails()
			assert.Contains(t, l.settlesOn(db, service("db")), "its pods and volumes stay as they are")
			assert.NotEqual(t, "None", field(l.live("Service/db"), "spec", "clusterIP"))
		},
		"a password that was rotated before the failure": func(t *testing.T, l *lab) {
			l.settlesOn(lookedUpPassword)
			l.rotate("rotated-password")
			l.chart(lookedUpPassword, failingHook)
			l.upFails()
			l.settlesOn(lookedUpPassword)
			assert.Equal(t, "rotated-password", l.data("Secret/password"))
		},
	})
}

func TestRetryWithOtherHookSettings(t *testing.T) {
	l := newLab(t)
	l.expectKills()
	l.chart(job("a-free").hook("pre-install").sim("needs", "ConfigMap/go"), job("b-serial").hook("pre-install").annotate("chartwave/parallel", "false"))
	l.args["hooks"] = Args{"parallel": true}
	up := l.startUp()
	l.when("Job/a-free created")
	l.kill(up)
	l.create(configMap("go", ""))
	delete(l.args, "hooks")
	l.up()
	assert.Equal(t, []string{"b-serial", "a-free"}, l.creations("Job"))
}

func TestModeChange(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"keeps everything as it is": func(t *testing.T, l *lab) {
			l.args["rules"] = []any{Args{"match": Args{"name": "annotated"}, "ignoreChanges": []any{"metadata.annotations"}}}
			l.settlesOn(lookedUpPassword, job("once").spec("ttlSecondsAfterFinished: 0"), configMap("annotated", ""), configMap("edited", "chart"),
				deployment("web").spec("replicas: 1"), autoscaler("web", 1))
			l.when("Job/once gone")
			l.rotate("rotated-password")
			l.scale("kube-controller-manager", "Deployment/web", 2)
			l.patchAs("kubectl-edit", "ConfigMap/edited", `{"data": {"key": "edited"}}`)
			for range 2 {
				l.switchMode()
				assert.Equal(t, []any{"rotated-password", "edited", 2}, []any{l.data("Secret/password"), l.data("ConfigMap/edited"), l.replicas("Deployment/web")})
			}
			assert.Contains(t, l.preview(), "/edited was edited")
			assert.Equal(t, []string{"once"}, l.creations("Job"))
		},
	})
}

func TestRepair(t *testing.T) {
	web := deployment("web")
	inBothModes(t, map[string]func(*testing.T, *lab){
		"rollout undo": func(t *testing.T, l *lab) {
			l.settlesOn(web)
			old := l.live("Deployment/web")
			l.args["drift"] = "repair"
			l.settlesOn(web.image("app:2"))
			undo, err := json.Marshal([]Args{
				{"op": "replace", "path": "/spec/template", "value": podTemplate(old)}, {"op": "replace", "path": "/metadata/annotations", "value": old.GetAnnotations()},
			})
			require.NoError(t, err)
			l.patchAs("kubectl", "Deployment/web", string(undo))
			l.settlesOn(web.image("app:2"))
			assert.Equal(t, "app:2", l.image("Deployment/web"))
		},
		"a rotated password": func(t *testing.T, l *lab) {
			l.args["drift"] = "repair"
			l.settlesOn(lookedUpPassword)
			l.rotate("rotated-password")
			assert.Contains(t, l.up("--expect-no-changes"), "/password was edited: data.key. The chart generates that or looks it up, so it stays")
			assert.Equal(t, "rotated-password", l.data("Secret/password"))
		},
		"an ignored field of each webhook": func(t *testing.T, l *lab) {
			l.expect(invariant.SucceedsTruly, `ValidatingWebhookConfiguration/\S+ differs in \S+namespaceSelector`)
			l.args["drift"], l.args["rules"] = "repair", []any{Args{"match": Args{"name": l.ns}, "ignoreChanges": []any{"webhooks[*].namespaceSelector"}}}
			webhook := strings.Replace(l.webhook("", 443).annotate("version", "{{ .Values.version }}").String(),
				"  failurePolicy:", "  namespaceSelector: { matchLabels: { a: b } }\n  failurePolicy:", 1)
			l.settlesOn(webhook)
			ref := "ValidatingWebhookConfiguration/" + l.ns
			l.patchAs("controller", ref, `[{"op": "add", "path": "/webhooks/0/namespaceSelector/matchLabels/added", "value": "x"}]`)
			for _, version := range []int{2, 3} {
				l.args["values"] = Args{"version": version}
				l.settlesOn(webhook)
				assert.Contains(t, fmt.Sprint(l.live(ref).Object["webhooks"]), "added:x")
			}
		},
		"the stored render is gone": func(t *testing.T, l *lab) {
			l.settlesOn(secret("password", "{{ randAlphaNum 16 }}"))
			password := l.data("Secret/password")
			for _, ref := range l.names("Secret") {
				if strings.Contains(ref, ".render-") {
					l.remove(ref)
				}
			}
			l.settlesOn(secret("password", "{{ randAlphaNum 16 }}"))
			assert.Equal(t, password, l.data("Secret/password"))
		},
	})
}

func TestRepairAfterARefreshInTheSameUpdate(t *testing.T) {
	l := newChildLab(t)
	l.settlesOn(secret("login", "chart"), deployment("web"))
	defer l.survives("Secret/login")()
	l.patchAs("kubectl-edit", "Secret/login", `{"stringData": {"key": "edited"}}`)
	l.patchAs("operator", "Secret/login", `{"data": {"added": "eA=="}}`)
	l.hotfix("Deployment/web")

	assert.Contains(t, l.up("--refresh"), "Repairing: others have edited")
	assert.Equal(t, []string{"chart", "eA==", "app:1"},
		[]string{l.data("Secret/login"), field(l.live("Secret/login"), "data", "added"), l.image("Deployment/web")})
	l.preview("--expect-no-changes")
}

func TestUpgrade(t *testing.T) {
	web := deployment("web")
	inBothModes(t, map[string]func(*testing.T, *lab){
		"a kept immutable ConfigMap": func(t *testing.T, l *lab) {
			frozen := func(value string) document { return configMap("frozen", value).body("immutable: true").keep() }
			l.settlesOn(frozen("one"))
			l.settlesOn(frozen("two"))
			assert.Equal(t, "two", l.data("ConfigMap/frozen"))
		},
		"an immutable field that only the server knows": func(t *testing.T, l *lab) {
			l.settlesOn(job("once").spec("backoffLimitPerIndex: 1, completionMode: Indexed, completions: 1"))
			assert.Contains(t, l.settlesOn(job("once").spec("backoffLimitPerIndex: 2, completionMode: Indexed, completions: 1")),
				"/once is replaced, since spec.backoffLimitPerIndex cannot change")
		},
		"a dropped serviceAccountName": func(t *testing.T, l *lab) {
			l.settlesOn(serviceAccount("own"), web.pod("serviceAccountName: own"))
			l.settlesOn(serviceAccount("own"), web.image("app:2").pod("serviceAccountName: own"))
			assert.Contains(t, l.settlesOn(web.image("app:2")), "1 workload to roll")
			assert.Empty(t, field(l.live("Deployment/web"), "spec", "template", "spec", "serviceAccountName"))
		},
		"an env var that was set by hand": func(t *testing.T, l *lab) {
			l.settlesOn(web)
			l.patchAs("kubectl-set", "Deployment/web",
				`[{"op": "add", "path": "/spec/template/spec/containers/0/env", "value": [{"name": "MODE", "value": "by-hand"}]}]`)
			l.settlesOn(web.container("env: [{ name: MODE, valueFrom: { fieldRef: { fieldPath: metadata.name } } }]"))
			assert.NotContains(t, l.podField("Deployment/web", "containers"), "by-hand")
		},
		"a ConfigMap becomes a hook": func(t *testing.T, l *lab) {
			l.settlesOn(configMap("settings", "ordinary"), service("web"))
			l.settlesOn(configMap("settings", "hook").hook("pre-upgrade"), service("web"))
			l.settlesOn(configMap("settings", "hook").hook("pre-upgrade"))
			assert.Equal(t, "hook", l.data("ConfigMap/settings"))
		},
		"a CRD drops its conversion webhook": func(t *testing.T, l *lab) {
			l.settlesOn(l.widgetCRD().spec("conversion: { strategy: Webhook, webhook: { conversionReviewVersions: [v1], clientConfig: { url: " +
				"'https://127.0.0.1:1' } } }"))
			bundle := base64.StdEncoding.EncodeToString(shared.Config.CAData)
			l.patchAs("injector", l.widgetCRDRef(), `{"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": "`+bundle+`"}}}}}`)
			require.NotEmpty(t, field(l.live(l.widgetCRDRef()), "spec", "conversion", "webhook", "clientConfig", "caBundle"))
			l.settlesOn(l.widgetCRD())
			assert.Equal(t, "None", field(l.live(l.widgetCRDRef()), "spec", "conversion", "strategy"))
		},
		"a rule's annotation after rollout restart": func(_ *testing.T, l *lab) {
			l.settlesOn(web)
			l.patchAs("kubectl-rollout", "Deployment/web", `{"spec": {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "now"}}}}}`)
			l.awaitReady("Deployment/web")
			defer l.survives(l.names("Pod")...)()
			l.args["rules"] = []any{Args{"match": Args{"kind": "Deployment"}, "annotations": Args{"by": "rule"}}}
			l.settlesOn(web)
		},
		"an autoscaler is deleted by hand": func(t *testing.T, l *lab) {
			l.create(autoscaler("web", 1))
			l.settlesOn(web.spec("replicas: 1"))
			l.scale("kube-controller-manager", "Deployment/web", 2)
			l.settlesOn(web.spec("replicas: 1").image("app:2"))
			l.remove("HorizontalPodAutoscaler/web")
			assert.Contains(t, l.preview("--expect-no-changes"), "/web was edited: spec.replicas")
			l.settlesOn(web.spec("replicas: 1").image("app:3"))
			assert.Equal(t, 1, l.replicas("Deployment/web"))
		},
	})
}
