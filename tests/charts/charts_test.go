//go:build charts

// Package charts runs public charts, from the folder that CHARTWAVE_CHARTS names, on a cluster without webhooks.
package charts

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/cmdutil"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

var folder = os.Getenv("CHARTWAVE_CHARTS")

var all = flag.Bool("all", false, "install every chart of the folder, not only a few")

// few are the charts that are installed unless all are asked for.
var few = []string{"bitnami-redis", "ingress-nginx", "cert-manager"}

// chosen picks those of the named charts that this run installs.
func chosen(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !*all && !slices.Contains(few, name) })
}

func TestMain(m *testing.M) {
	// The control plane and each command inherit this, and spend far less time collecting garbage.
	if err := errors.Join(os.Setenv("GOGC", "400"), tools.BuildPlugin()); err != nil {
		cmdutil.Exit(err)
	}
	code := m.Run()
	if shared.cluster != nil {
		shared.cluster.Stop()
	}
	os.Exit(code)
}

var shared struct {
	once    sync.Once
	cluster *cluster.Cluster
	err     error
}

// sharedCluster serves the tests whose charts do not disturb each other.
func sharedCluster(t *testing.T) *cluster.Cluster {
	shared.once.Do(func() { shared.cluster, shared.err = cluster.Start(cluster.Options{NoWebhooks: true}) })
	require.NoError(t, shared.err)
	return shared.cluster
}

// public is one chart with a namespace and a stack.
type public struct {
	*stack.Stack
	t                   *testing.T
	cluster             *cluster.Cluster
	ns, archive, values string
	chartType           string
	args                stack.Args
}

func startCluster(t *testing.T) *cluster.Cluster {
	c, err := cluster.Start(cluster.Options{NoWebhooks: true})
	require.NoError(t, err)
	t.Cleanup(c.Stop)
	return c
}

func newPublic(t *testing.T, c *cluster.Cluster, name string) *public {
	p := &public{
		t: t, cluster: c, ns: strings.ReplaceAll(name, ".", "-"), chartType: stack.Chartwave,
		archive: filepath.Join(folder, name+".tgz"), values: filepath.Join(folder, name+".values.yaml"),
	}
	require.FileExists(t, p.archive, "CHARTWAVE_CHARTS must name a folder of charts")
	var err error
	p.Stack, err = stack.New(t.TempDir(), "", c.Kubeconfig)
	require.NoError(t, err)
	p.args = stack.Args{"chart": p.archive, "namespace": p.ns, "valueYamlFiles": []any{pulumi.NewFileAsset(p.values)}}
	p.Program = func(ctx *pulumi.Context) error {
		_, err := stack.NewChart(ctx, p.chartType, p.ns, p.args)
		return err
	}
	watcher := &invariant.Watcher{
		Cluster: c, Stack: p.Stack, Namespace: func() string { return p.ns },
		// Which chart an object without a namespace is from, the audit log does not tell.
		Covers: func(namespace, _ string) bool { return namespace == p.ns },
		Report: func(violations []invariant.Violation, output string, err error) {
			assert.NoError(t, err, "check the invariants")
			assert.Empty(t, violations, output)
		},
	}
	p.Observe = watcher.Observe
	return p
}

func (p *public) must(output string, err error) string {
	p.t.Helper()
	require.NoError(p.t, err)
	return output
}

func (p *public) list(resource string) []unstructured.Unstructured {
	parsed, _ := schema.ParseResourceArg(resource)
	list, err := p.cluster.Dynamic.Resource(*parsed).Namespace(p.ns).List(p.t.Context(), metav1.ListOptions{})
	require.NoError(p.t, err)
	return list.Items
}

func TestEachChartInstallsUpgradesAndLeaves(t *testing.T) {
	t.Parallel()
	archives, err := filepath.Glob(filepath.Join(folder, "*.tgz"))
	require.NoError(t, err)
	require.NotEmpty(t, archives, "CHARTWAVE_CHARTS must name a folder of charts")
	var names []string
	for _, archive := range archives {
		names = append(names, strings.TrimSuffix(filepath.Base(archive), ".tgz"))
	}
	for _, name := range chosen(names...) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := sharedCluster(t)
			// An APIService without a server upsets everyone's discovery, and another chart's CRDs change a render.
			if slices.Contains([]string{"metrics-server", "kube-prometheus-stack", "opentelemetry-kube-stack"}, name) {
				c = startCluster(t)
			}
			p := newPublic(t, c, name)
			p.args["createNamespace"] = true
			flags := []string{"-f", p.values}
			if strings.HasPrefix(name, "rancher") {
				p.args["values"], flags = stack.Args{"ingress": stack.Args{"enabled": true}}, append(flags, "--set", "ingress.enabled=true")
			}
			first, second := p.helmTemplate(flags), p.helmTemplate(flags)

			p.upWithPlan("1")
			p.compare(first, second)
			for _, ingress := range p.list("ingresses.v1.networking.k8s.io") {
				assert.Contains(t, fmt.Sprint(ingress.Object["status"]), cluster.Address)
			}
			p.must(p.Run("preview", "--expect-no-changes"))
			p.changeAndDropFields()
			p.must(p.Run("preview", "--expect-no-changes"))
			p.must(p.Run("destroy", "--skip-preview", "-p", "16"))
			assert.Empty(t, p.list("deployments.v1.apps"))
			assert.Empty(t, p.list("jobs.v1.batch"))
			assert.Empty(t, p.must(p.Helm("list", "--short", "--all", "-n", p.ns)))
		})
	}
}

// The chart's provider is not known in the first preview either, as on a new cluster.
func TestAChartWithValuesFromOtherResourcesAppliesItsPlans(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	for mode, compact := range map[string]bool{"children": false, "compact": true} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			p := newPublic(t, c, "bitnami-redis")
			p.ns = "planned-" + mode
			p.args["namespace"], p.args["createNamespace"], p.args["compact"] = p.ns, true, compact
			for _, source := range []string{p.ns + "-first", p.ns + "-second"} {
				p.Program = func(ctx *pulumi.Context) error {
					name, err := later(ctx, source, source)
					password := name.ApplyT(func(name string) string { return invariant.Planted + name })
					p.args["values"] = stack.Args{"commonAnnotations": stack.Args{"source": name}, "auth": stack.Args{"password": pulumi.ToSecret(password)}}
					kubeconfig, kubeconfigErr := later(ctx, p.ns+"-cluster", c.Kubeconfig)
					provider := &pulumi.ProviderResourceState{}
					providerErr := ctx.RegisterResource("pulumi:providers:kubernetes", "new", pulumi.Map{"kubeconfig": pulumi.ToSecret(kubeconfig)}, provider)
					_, chartErr := stack.NewChart(ctx, p.chartType, p.ns, p.args, pulumi.Provider(provider))
					return errors.Join(err, kubeconfigErr, providerErr, chartErr)
				}
				p.upWithPlan("8")
				secret, err := c.Typed.CoreV1().Secrets(p.ns).Get(t.Context(), p.ns+"-redis", metav1.GetOptions{})
				require.NoError(t, err)
				assert.Equal(t, []string{source, invariant.Planted + source}, []string{secret.Annotations["source"], string(secret.Data["redis-password"])})
			}
			p.must(p.Run("preview", "--expect-no-changes"))
		})
	}
}

// later declares a resource, and gives a value that a preview knows only once that exists.
func later(ctx *pulumi.Context, name, value string) (pulumi.StringOutput, error) {
	resource := &pulumi.CustomResourceState{}
	args := stack.Args{"apiVersion": "v1", "kind": "ConfigMap", "metadata": stack.Args{"name": name, "namespace": "default"}}
	err := ctx.RegisterResource("kubernetes:core/v1:ConfigMap", name, stack.ToInput(args), resource)
	return resource.ID().ApplyT(func(pulumi.ID) string { return value }).(pulumi.StringOutput), err
}

// upWithPlan saves a plan, and applies it.
func (p *public) upWithPlan(workers string) {
	plan := filepath.Join(p.t.TempDir(), "plan.json")
	p.must(p.Run("preview", "--save-plan", plan))
	p.must(p.Run("up", "--skip-preview", "--plan", plan, "-p", workers))
}

// changeAndDropFields upgrades any chart in fields that its install has written: each Service's first port changes,
// and each workload loses its security context and a label.
func (p *public) changeAndDropFields() {
	const port, label = 18080, "app.kubernetes.io/managed-by"
	var rules []any
	for name := range p.firstPorts() {
		patch := fmt.Sprintf("[{op: replace, path: /spec/ports/0/port, value: %d}]", port)
		rules = append(rules, stack.Args{"match": stack.Args{"kind": "Service", "name": name}, "patch": patch})
	}
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		patch := fmt.Sprintf("{metadata: {labels: {%s: null}}, spec: {template: {spec: {securityContext: null, priorityClassName: system-cluster-critical}}}}", label)
		rules = append(rules, stack.Args{"match": stack.Args{"kind": kind}, "patch": patch})
	}
	p.args["rules"] = rules
	p.upWithPlan("8")

	workloads := slices.Concat(p.list("deployments.v1.apps"), p.list("statefulsets.v1.apps"), p.list("daemonsets.v1.apps"))
	require.NotEmpty(p.t, workloads)
	for _, workload := range workloads {
		pod, _, _ := unstructured.NestedMap(workload.Object, "spec", "template", "spec")
		assert.NotContains(p.t, workload.GetLabels(), label, workload.GetName())
		assert.Empty(p.t, pod["securityContext"], workload.GetName())
		assert.Equal(p.t, "system-cluster-critical", pod["priorityClassName"], workload.GetName())
	}
	for name, first := range p.firstPorts() {
		assert.EqualValues(p.t, port, first, name)
	}
}

// firstPorts gives the first port of each Service that has one.
func (p *public) firstPorts() map[string]any {
	first := map[string]any{}
	for _, service := range p.list("services.v1.") {
		if ports, _, _ := unstructured.NestedSlice(service.Object, "spec", "ports"); len(ports) > 0 {
			first[service.GetName()] = ports[0].(map[string]any)["port"]
		}
	}
	return first
}
