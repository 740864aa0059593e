//go:build charts

package charts

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// snapshot holds the UID of each object, pod and CRD, and the data of each Secret.
func (p *public) snapshot() map[string]any {
	found := map[string]any{}
	for _, resource := range []string{
		"pods.v1.", "secrets.v1.", "configmaps.v1.", "services.v1.", "serviceaccounts.v1.", "persistentvolumeclaims.v1.",
		"deployments.v1.apps", "statefulsets.v1.apps", "jobs.v1.batch",
	} {
		for _, o := range p.list(resource) {
			if !strings.HasPrefix(o.GetName(), "sh.helm.") && !strings.HasPrefix(o.GetName(), "chartwave.") {
				found[o.GetKind()+"/"+o.GetName()] = []any{o.GetUID(), o.Object["data"]}
			}
		}
	}
	crds, err := p.cluster.Dynamic.Resource(crdResource).List(p.t.Context(), metav1.ListOptions{})
	require.NoError(p.t, err)
	for _, crd := range crds.Items {
		if strings.Contains(crd.GetName(), p.ns) {
			found[crd.GetName()] = crd.GetUID()
		}
	}
	return found
}

// settle waits until the pods are those of the workloads alone, and all there.
func (p *public) settle() {
	require.Eventually(p.t, func() bool {
		wanted := int64(0)
		for _, o := range append(p.list("deployments.v1.apps"), p.list("statefulsets.v1.apps")...) {
			wanted += o.Object["spec"].(map[string]any)["replicas"].(int64)
		}
		return int64(len(p.list("pods.v1."))) == wanted
	}, 2*time.Minute, 200*time.Millisecond)
}

func TestSwitchingDisturbsNothing(t *testing.T) {
	t.Parallel()
	for origin, install := range map[string]func(*public){
		"Chart v4": func(p *public) {
			p.chartType = stack.ChartV4
			p.must(p.Run("up", "--skip-preview", "-p", "64"))
			p.chartType = stack.Chartwave
		},
		"Helm": func(p *public) {
			p.must(p.Helm("install", p.ns, p.archive, "-n", p.ns, "-f", p.values, "--wait"))
			p.args["adopt"] = true
		},
	} {
		t.Run(origin, func(t *testing.T) {
			c := startCluster(t)
			for _, name := range chosen("bitnami-redis", "harbor", "ingress-nginx", "cert-manager") {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					p := newPublic(t, c, name)
					_, err := c.Typed.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.ns}}, metav1.CreateOptions{})
					require.NoError(t, err)
					install(p)
					p.settle()
					before := p.snapshot()

					output := p.must(p.Run("up", "-p", "8"))
					assert.NotRegexp(t, `to (delete|replace)|hooks to run`, output)
					assert.Equal(t, before, p.snapshot())
					p.must(p.Run("preview", "--expect-no-changes"))

					p.args["values"] = upgrades[name]
					p.must(p.Run("up", "--skip-preview", "-p", "8"))
					assert.Contains(t, p.must(p.Helm("status", p.ns, "-n", p.ns)), "STATUS: deployed")
				})
			}
		})
	}
}

// upgrades change a field that the first tool has set, which would conflict if that still had it.
var upgrades = map[string]stack.Args{
	"bitnami-redis": {"replica": stack.Args{"replicaCount": 1}},
	"harbor":        {"portal": stack.Args{"replicas": 2}},
	"ingress-nginx": {"controller": stack.Args{"replicaCount": 2}},
	"cert-manager":  {"replicaCount": 2},
}
