package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// These tests are about what the dry runs show of pods, and what they must not refuse.

func (l *lab) podSecurity(mode string) {
	patch := fmt.Appendf(nil, `{"metadata": {"labels": {"pod-security.kubernetes.io/%s": "baseline"}}}`, mode)
	_, err := shared.Typed.CoreV1().Namespaces().Patch(l.t.Context(), l.ns, types.MergePatchType, patch, metav1.PatchOptions{})
	require.NoError(l.t, err)
}

func TestThePreviewTriesThePods(t *testing.T) {
	const privileged = "securityContext: { privileged: true }"
	inBothModes(t, map[string]func(*testing.T, *lab){
		"against Pod Security and a LimitRange": func(t *testing.T, l *lab) {
			l.podSecurity("enforce")
			l.create(document{apiVersion: "v1", kind: "LimitRange", name: "limits"}.spec("limits: [{ type: Container, max: { memory: 1Gi } }]"))
			db := statefulSet("db").container("volumeMounts: [{ name: own, mountPath: /data }]").
				spec("volumeClaimTemplates: [{ metadata: { name: own }, spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } } }]")
			l.chart(deployment("web"), db)
			l.up()

			l.chart(db, deployment("web").container(privileged), deployment("off").spec("replicas: 0").container(privileged),
				serviceAccount("new"), deployment("new").pod("serviceAccountName: new").container(privileged),
				job("migrate").hook("pre-upgrade").container("resources: { limits: { memory: 2Gi } }"))
			for _, output := range []string{l.mustFail(l.Run("preview")), l.upFails()} {
				assert.Contains(t, output, "the cluster would refuse 3 objects")
				assert.Regexp(t, `Deployment \S+/web \S+ its pods are refused: violates PodSecurity`, output)
				assert.Regexp(t, `Deployment \S+/new \S+ its pods are refused: violates PodSecurity`, output)
				assert.Regexp(t, `hook Job \S+/migrate \S+ its pods are refused: maximum memory usage`, output)
			}
			assert.Empty(t, l.creations("Job"))
		},
		"and shows each warning once": func(t *testing.T, l *lab) {
			l.podSecurity("warn")
			l.chart(deployment("one").container(privileged), deployment("two").container(privileged))
			_, messages := l.digest()
			assert.Regexp(t, `Deployment \S+/one, Deployment \S+/two: the API server warns: would violate PodSecurity`, messages)
			assert.Equal(t, 1, strings.Count(messages, "would violate"))
		},
		"or says once that it may not": func(t *testing.T, l *lab) {
			l.restrict(`[{ apiGroups: ["", apps], resources: [secrets, deployments, replicasets], verbs: ["*"] },
  { apiGroups: [""], resources: [pods], verbs: [get, list, watch] }]`)
			l.chart(deployment("one"), deployment("two"))
			_, messages := l.digest()
			assert.Equal(t, 1, strings.Count(messages, "the pods are not tried"))
			l.up()
		},
	})
}

// refuseUntilThereIsA has a webhook refuse the lab's ConfigMap "b" for as long as there is no "a".
func (l *lab) refuseUntilThereIsA() {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		assert.NoError(l.t, json.NewDecoder(r.Body).Decode(&review))
		allowed := review.Request.Name != "b" || l.get("ConfigMap/a") != nil
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: allowed, Result: &metav1.Status{Message: "a comes first"}}
		assert.NoError(l.t, json.NewEncoder(w).Encode(review))
	}))
	l.t.Cleanup(server.Close)
	bundle := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	l.create(document{apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingWebhookConfiguration", name: l.ns}.body(fmt.Sprintf(
		`webhooks: [{ name: order.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: { url: %q, caBundle: %s },
  namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: %s } },
  rules: [{ apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE] }] }]`, server.URL, bundle, l.ns)))
	l.eventually("the webhook is called", func() bool {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "b"}}
		_, err := shared.Typed.CoreV1().ConfigMaps(l.ns).Create(l.t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil
	})
}

func TestNoFalseRefusal(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"of an object that waits for another": func(t *testing.T, l *lab) {
			l.refuseUntilThereIsA()
			l.chart(configMap("a", ""), configMap("b", "").after("/ConfigMap/a"))
			assert.Regexp(t, `/b: the cluster refuses this for now, and may accept it after ConfigMap \S+/a`, l.previewAndUp())
			l.live("ConfigMap/b")
		},
		"of one that a rule exempts": func(t *testing.T, l *lab) {
			l.refuseUntilThereIsA()
			l.chart(configMap("a", "").hook("pre-install"), configMap("b", ""))
			assert.Contains(t, l.upFails(), "give it a rule with `skipDryRun: true`")
			l.args["rules"] = []any{Args{"match": Args{"name": "b"}, "skipDryRun": true}}
			l.previewAndUp()
			l.live("ConfigMap/b")
		},
	})
}
