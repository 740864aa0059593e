package e2e

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

// webhook is a fail-closed webhook for the lab's Widgets, served by the Service "operator".
func (l *lab) webhook(caBundle string, port int) document {
	return document{apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingWebhookConfiguration", name: l.ns}.body(fmt.Sprintf(`webhooks:
- name: widgets.example.com
  failurePolicy: Fail
  sideEffects: None
  admissionReviewVersions: [v1]
  clientConfig: { caBundle: '%s', service: { namespace: %s, name: operator, port: %d } }
  rules: [{ apiGroups: [%s], apiVersions: ['*'], resources: [widgets], operations: [CREATE, DELETE] }]`, caBundle, l.ns, port, l.group()))
}

func (l *lab) caBundle() string {
	webhooks, _, _ := unstructured.NestedSlice(l.live("ValidatingWebhookConfiguration/"+l.ns).Object, "webhooks")
	bundle, _, _ := unstructured.NestedString(webhooks[0].(map[string]any), "clientConfig", "caBundle")
	return bundle
}

// operator plays the program that the Deployment "operator" stands for. It works only while that has a ready pod.
type operator struct {
	*lab
	address           *net.TCPAddr
	caBundle          string
	admitted, refused atomic.Int32
}

// operators counts those started. Kubernetes takes the first address of its range, and hands out no other of the first 256.
var operators atomic.Int32

// startOperator serves the webhook on the loopback address that the Service is to have.
func (l *lab) startOperator() *operator {
	certificate, key, err := cert.GenerateSelfSignedCertKey("operator."+l.ns+".svc", nil, nil)
	require.NoError(l.t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	require.NoError(l.t, err)
	listener, err := tls.Listen("tcp", fmt.Sprintf("127.96.0.%d:0", 1+operators.Add(1)), &tls.Config{Certificates: []tls.Certificate{pair}})
	require.NoError(l.t, err)
	o := &operator{lab: l, address: listener.Addr().(*net.TCPAddr), caBundle: base64.StdEncoding.EncodeToString(certificate)}
	server := &http.Server{Handler: o, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	l.t.Cleanup(func() { _ = server.Close() })
	go wait.UntilWithContext(l.t.Context(), o.reconcile, 100*time.Millisecond)
	go record(l.t.Context(), "widgets.v1."+l.group())
	return o
}

func (o *operator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if json.NewDecoder(r.Body).Decode(&review) != nil || !o.alive(r.Context()) {
		o.refused.Add(1)
		http.Error(w, "no pod is ready", http.StatusServiceUnavailable)
		return
	}
	o.admitted.Add(1)
	review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	_ = json.NewEncoder(w).Encode(review)
}

func (o *operator) alive(ctx context.Context) bool {
	live, err := o.api("Deployment").Get(ctx, "operator", metav1.GetOptions{})
	return err == nil && live.GetDeletionTimestamp() == nil && sighting{Unstructured: live}.count("status", "readyReplicas") > 0
}

// reconcile puts a finalizer on each Widget, and takes it off a little after the deletion. It acts as the chart's
// ServiceAccount, so it needs the chart's RBAC.
func (o *operator) reconcile(ctx context.Context) {
	config := rest.CopyConfig(shared.Config)
	config.Impersonate.UserName = "system:serviceaccount:" + o.ns + ":operator"
	widgets := dynamic.NewForConfigOrDie(config).Resource(parseResource("widgets.v1." + o.group())).Namespace(o.ns)
	list, err := widgets.List(ctx, metav1.ListOptions{})
	if err != nil || !o.alive(ctx) {
		return
	}
	for _, widget := range list.Items {
		if deleted := widget.GetDeletionTimestamp(); deleted == nil {
			widget.SetFinalizers([]string{"example.com/cleanup"})
		} else if time.Since(deleted.Time) > 2*time.Second {
			widget.SetFinalizers(nil)
		}
		_, _ = widgets.Update(ctx, &widget, metav1.UpdateOptions{})
	}
}

func (o *operator) documents(backend document) []any {
	return []any{
		o.widgetCRD(), serviceAccount("operator"), roleBinding("operator", "{ kind: ServiceAccount, name: operator }"),
		role("operator", "[{ apiGroups: ["+o.group()+"], resources: [widgets], verbs: [list, update] }]"),
		backend.pod("serviceAccountName: operator"), serviceOnPort("operator", o.address.Port).spec("clusterIP: " + o.address.IP.String()),
		o.webhook(o.caBundle, o.address.Port), o.widget("one"),
	}
}

func TestAnInstanceComesAfterItsWebhookAndGoesBeforeItsOperator(t *testing.T) {
	for name, remove := range map[string]func(*lab){
		"destroy": func(l *lab) { l.destroy() },
		"prune": func(l *lab) {
			l.chart(l.widgetCRD(), configMap("all-that-is-left", ""))
			l.up("-p", "8")
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			o := l.startOperator()
			l.chart(o.documents(deployment("operator").sim("start", "2s"))...)
			l.up()
			l.inOrder("Deployment/operator ready", "Widget/one created")
			l.eventually("the finalizer is on", func() bool { return len(l.live("Widget/one").GetFinalizers()) == 1 })

			remove(l)
			for _, later := range []string{"ValidatingWebhookConfiguration/" + l.ns, "Deployment/operator", "Service/operator", "RoleBinding/operator",
				"Role/operator"} {
				l.inOrder("Widget/one gone", later+" deleting")
			}
			l.inOrder("ValidatingWebhookConfiguration/"+l.ns+" gone", "Deployment/operator deleting")
			assert.GreaterOrEqual(t, o.admitted.Load(), int32(2), "its creation and its deletion")
			assert.Zero(t, o.refused.Load())
		})
	}
}

func TestAnInstanceGoesAheadIfItsWebhookStaysUnready(t *testing.T) {
	l := newLab(t)
	l.expect(invariant.SucceedsTruly, `Deployment/operator differs in .spec.minReadySeconds`) // the test edits it during the update
	o := l.startOperator()
	// The pod serves, but the Deployment does not count as available until the test says so.
	l.chart(o.documents(deployment("operator").spec("minReadySeconds: 500"))...)
	l.args["stuckSeconds"] = 4
	up := l.startUp()
	l.when("Widget/one created")
	l.patch("Deployment/operator", `{"spec": {"minReadySeconds": 0}}`)
	assert.Contains(t, l.must(up.Wait()), "Widget "+l.ns+"/one goes ahead after 4s although Deployment "+l.ns+"/operator")
}
