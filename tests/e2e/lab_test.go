package e2e

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

type Args = stack.Args

// lab is one test's namespace, chart and stack. Its program declares one chart, "app", from args.
type lab struct {
	*stack.Stack
	t  testing.TB
	ns string
	// dir is the chart's folder.
	dir       string
	chartType string
	name      string
	args      Args
	options   []pulumi.ResourceOption
	// expected are the violations of an invariant that the test brings about on purpose.
	expected []*regexp.Regexp
	// stateLags says that the state has missed writes: it is an older one, or an update was cut short.
	stateLags bool
}

var labs atomic.Int32

// newLab makes a lab whose updates run in the test's own process.
func newLab(t *testing.T) *lab {
	t.Parallel()
	return newSerialLab(t)
}

// newChildLab is for a test of what needs each object to be a child, and so is never compact.
func newChildLab(t *testing.T) *lab {
	l := newLab(t)
	delete(l.args, "compact")
	return l
}

func newSerialLab(t testing.TB) *lab {
	l := &lab{t: t, ns: fmt.Sprint("lab", labs.Add(1)), dir: t.TempDir(), chartType: stack.Chartwave, name: "app"}
	var err error
	l.Stack, err = pristine.Copy(t.TempDir())
	require.NoError(t, err)
	_, err = shared.Typed.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: l.ns}}, metav1.CreateOptions{})
	require.NoError(t, err)
	l.eventually("the default ServiceAccount exists", func() bool { return l.get("ServiceAccount/default") != nil })
	l.args = Args{"chart": l.dir, "namespace": l.ns, "timeoutSeconds": 180}
	if *allCompact || strings.HasPrefix(t.Name(), "TestInCompactMode/") {
		l.args["compact"] = true
	}
	l.file("Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n")
	l.Program = func(ctx *pulumi.Context) error { return l.declare(ctx) }
	if !*allOnCLI {
		l.Engine = inProcess
		t.Cleanup(func() { inProcess.Release(l.Stack) })
	} else if *pluginDir != "" {
		l.usePluginIn(*pluginDir)
	}
	l.watch()
	t.Cleanup(func() {
		modesRun.Store(t.Name(), l.args["compact"] == true)
		l.dropCRDs()
	})
	return l
}

// dropCRDs deletes the lab's. Each one left would slow down the discovery of every later test.
func (l *lab) dropCRDs() {
	for _, s := range l.history("CustomResourceDefinition/") {
		if own := labName.FindString(l.ns); s.event == watch.Added && own != "" && labName.FindString(s.GetName()) == own {
			_ = l.api(s.GetKind()).Delete(context.Background(), s.GetName(), metav1.DeleteOptions{}) // the test may have deleted it
		}
	}
}

// onCLI has the Pulumi CLI run the lab's updates, with each plugin in a process of its own. That is for tests of
// workers, aliases, targets, transforms, kills and switching, and of what depends on the environment.
func (l *lab) onCLI() *lab {
	l.Engine = nil
	return l
}

// onOldProvider is onCLI with the Kubernetes provider as it is at 4.24.
func (l *lab) onOldProvider() *lab {
	l.Env = append(l.Env, "CHARTWAVE_TEST_PROVIDER=4.24")
	return l.onCLI()
}

// declare declares the lab's chart, and exports its outputs.
func (l *lab) declare(ctx *pulumi.Context, options ...pulumi.ResourceOption) error {
	chart, err := l.newChart(ctx, options...)
	if err == nil && strings.HasPrefix(l.chartType, "chartwave:") {
		// The engine panics if it has to print a reference to a resource in a plan's violation, so those stand apart.
		outputs := chart.Outputs()
		ctx.Export("resources", outputs["resources"])
		delete(outputs, "resources")
		ctx.Export("chart", outputs)
	}
	return err
}

func (l *lab) newChart(ctx *pulumi.Context, options ...pulumi.ResourceOption) (*stack.Chart, error) {
	return stack.NewChart(ctx, l.chartType, l.name, l.planted(), slices.Concat(l.options, options)...)
}

// planted gives the lab's args with a secret among the values, so that every test has one that must not show.
func (l *lab) planted() Args {
	values, isMap := l.args["values"].(Args)
	if l.chartType != stack.Chartwave || !isMap && l.args["values"] != nil || strings.Contains(l.ns, "format-") {
		return l.args
	}
	// A value that a template names is not said to have no effect, and a value may be such a template.
	const naming = "{{ .Values.global.naming }} {{ .Values.global.planted }}"
	all := Args{"global": Args{"planted": pulumi.ToSecret("planted-" + invariant.Planted), "naming": naming}}
	maps.Copy(all, values)
	return l.with(Args{"values": all})
}

// with returns the lab's args with others on top.
func (l *lab) with(extra Args) Args {
	args := maps.Clone(l.args)
	maps.Copy(args, extra)
	return args
}

func (l *lab) file(name, content string) { write(l.t, filepath.Join(l.dir, name), content) }

func write(t testing.TB, path, content string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o755))
	return path
}

// chart makes the given documents the chart's main template.
func (l *lab) chart(documents ...any) { l.file("templates/all.yaml", manifest(documents...)) }

// otherChart writes a second chart, and returns its folder.
func (l *lab) otherChart(documents ...any) string {
	dir := l.t.TempDir()
	write(l.t, filepath.Join(dir, "Chart.yaml"), "apiVersion: v2\nname: other\nversion: 1.0.0\n")
	write(l.t, filepath.Join(dir, "templates/all.yaml"), manifest(documents...))
	return dir
}

func (l *lab) must(output string, err error) string {
	l.t.Helper()
	require.NoError(l.t, err)
	return output
}

func (l *lab) mustFail(output string, err error) string {
	l.t.Helper()
	require.Error(l.t, err, output)
	require.NotContains(l.t, output, "goroutine ", "a panic")
	require.NotContains(l.t, output, "exited prematurely")
	return output
}

// upArgs is an update with one worker, unless flags say otherwise.
func upArgs(flags ...string) []string {
	return append([]string{"up", "--skip-preview", "-p", "1"}, flags...)
}

// up returns the output of the update alone. In process, where that is cheap, a preview comes first and must pass.
func (l *lab) up(flags ...string) string {
	l.t.Helper()
	if l.Engine == nil {
		output := l.must(l.Run(upArgs(flags...)...))
		l.awaitQuotas()
		return output
	}
	if *allPlanned {
		flags = append(flags, "--plan", l.savePlan(flags...))
	}
	_, update, _ := strings.Cut(l.must(l.Run(append([]string{"up", "-p", "1"}, flags...)...)), invariant.UpdateBegins)
	l.awaitQuotas()
	return update
}

// awaitQuotas waits until the namespace's quotas apply. Their controller pauses whenever another test changes a CRD.
func (l *lab) awaitQuotas() {
	l.t.Helper()
	isPending := func(quota corev1.ResourceQuota) bool {
		return !equality.Semantic.DeepEqual(quota.Spec.Hard, quota.Status.Hard)
	}
	l.eventually("the quotas apply", func() bool {
		quotas, err := shared.Typed.CoreV1().ResourceQuotas(l.ns).List(l.t.Context(), metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(quotas.Items, isPending)
	})
}

func (l *lab) upFails(flags ...string) string {
	l.t.Helper()
	return l.mustFail(l.Run(upArgs(flags...)...))
}

func (l *lab) startUp(flags ...string) *stack.Process {
	p, err := l.Start(upArgs(flags...)...)
	require.NoError(l.t, err)
	l.t.Cleanup(p.Kill)
	return p
}

func (l *lab) preview(flags ...string) string {
	l.t.Helper()
	return l.must(l.Run(append([]string{"preview"}, flags...)...))
}

func (l *lab) destroy(flags ...string) string {
	l.t.Helper()
	return l.must(l.Run(append([]string{"destroy", "--skip-preview"}, flags...)...))
}

func (l *lab) helm(args ...string) string {
	l.t.Helper()
	return l.must(l.Helm(append(args, "-n", l.ns)...))
}

func (l *lab) helm4(args ...string) {
	l.t.Helper()
	l.must(l.Helm4(append(args, "-n", l.ns)...))
}

// previewAndUp is an update as a user makes it, which stops if its preview fails.
func (l *lab) previewAndUp() string {
	l.t.Helper()
	return l.must(l.Run("up", "-p", "1"))
}

// plan runs `chartwave plan` on the lab's chart.
func (l *lab) plan(flags ...string) string {
	l.t.Helper()
	command, err := l.Command("chartwave", append([]string{"plan", l.name, l.dir, "-n", l.ns}, flags...)...)
	require.NoError(l.t, err)
	output, err := command.CombinedOutput()
	require.NoError(l.t, err, string(output))
	return string(output)
}

func (l *lab) resources() []apitype.ResourceV3 {
	resources, err := l.Resources()
	require.NoError(l.t, err)
	return resources
}

// resource finds a resource in the state by the end of its type and the end of its name.
func (l *lab) resource(kind, name string) apitype.ResourceV3 {
	l.t.Helper()
	isCopy := func(name string) bool { return strings.Contains(name, "policy check of ") }
	for _, r := range l.resources() {
		if strings.HasSuffix(string(r.Type), ":"+kind) && strings.HasSuffix(r.URN.Name(), name) && isCopy(r.URN.Name()) == isCopy(name) {
			return r
		}
	}
	require.FailNow(l.t, "not in the state", "%s %s", kind, name)
	return apitype.ResourceV3{}
}

func (l *lab) urn(kind, name string) string { return string(l.resource(kind, name).URN) }

// output reads one of the chart's outputs as the program got it.
func (l *lab) output(name string) any {
	exported := l.resource("Stack", "").Outputs
	if name == "resources" {
		return exported[name]
	}
	outputs, _ := exported["chart"].(map[string]any)
	return outputs[name]
}

func (l *lab) eventually(what string, condition func() bool) {
	l.t.Helper()
	require.Eventually(l.t, condition, 3*time.Minute, 50*time.Millisecond, "timed out until %s", what)
}

// kubeProvider declares an explicit Kubernetes provider.
func kubeProvider(ctx *pulumi.Context, name string, args Args) pulumi.ResourceOption {
	provider := &pulumi.ProviderResourceState{}
	if err := ctx.RegisterResource("pulumi:providers:kubernetes", name, stack.ToInput(args), provider); err != nil {
		panic(err)
	}
	return pulumi.Provider(provider)
}

// source declares a ConfigMap, whose id is an output that a first preview does not know.
func (l *lab) source(ctx *pulumi.Context, name string) pulumi.StringOutput {
	return sourceIn(ctx, l.ns, name)
}

func sourceIn(ctx *pulumi.Context, namespace, name string) pulumi.StringOutput {
	resource := &pulumi.CustomResourceState{}
	args := Args{"apiVersion": "v1", "kind": "ConfigMap", "metadata": Args{"name": name, "namespace": namespace}}
	if err := ctx.RegisterResource("kubernetes:core/v1:ConfigMap", name, stack.ToInput(args), resource); err != nil {
		panic(err)
	}
	return resource.ID().ToStringOutput()
}

func encode(t testing.TB, config api.Config) string {
	content, err := clientcmd.Write(config)
	require.NoError(t, err)
	return string(content)
}

// useKubeconfig makes config the ambient kubeconfig of the lab's commands.
func (l *lab) useKubeconfig(config api.Config) {
	l.Env = append(l.Env, "KUBECONFIG="+write(l.t, filepath.Join(l.t.TempDir(), "kubeconfig"), encode(l.t, config)))
}

// throughProxy sends the lab's commands through a proxy.
func (l *lab) throughProxy() *cluster.Proxy {
	proxy, err := shared.NewProxy()
	require.NoError(l.t, err)
	l.t.Cleanup(proxy.Stop)
	l.useKubeconfig(shared.KubeconfigFor(proxy.URL, ""))
	return proxy
}

// nowhere is a kubeconfig for a port on which nothing listens.
func nowhere() api.Config { return shared.KubeconfigFor("https://127.0.0.1:1", "") }

// usePluginIn makes the lab's commands find the plugin in the given folder.
func (l *lab) usePluginIn(dir string) {
	l.onCLI()
	l.Env = append(l.Env, "PATH="+strings.Join([]string{dir, tools.Bin(), os.Getenv("PATH")}, string(os.PathListSeparator)))
}

// detectRaces runs the plugin under the race detector, and fails the test with what that reports.
func (l *lab) detectRaces() {
	dir, reports := filepath.Join(tools.Root(), ".tools", "race"), filepath.Join(l.t.TempDir(), "race")
	require.FileExists(l.t, filepath.Join(dir, "pulumi-resource-chartwave"), "run `make race-plugin`")
	l.usePluginIn(dir)
	l.Env = append(l.Env, "GORACE=atexit_sleep_ms=0 log_path="+reports)
	l.t.Cleanup(func() {
		files, _ := filepath.Glob(reports + ".*")
		for _, file := range files {
			report, _ := os.ReadFile(file)
			l.t.Errorf("%s", report)
		}
	})
}

// saveState and loadState stand for `pulumi stack export` and `import`.
func (l *lab) saveState() string {
	state, err := os.ReadFile(l.StateFile())
	require.NoError(l.t, err)
	return string(state)
}

func (l *lab) loadState(state string) { write(l.t, l.StateFile(), state) }
