package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// fleet is a stack of several releases of one chart, each in a namespace of its own.
type fleet struct {
	*lab
	members []*member
	version int
}

type member struct {
	name    string
	cluster *cluster.Cluster
	// needs is the member that it depends on, if any.
	needs *member
	// values make it fail, or take its time.
	values Args
	args   Args
}

// The ways in which a member's upgrade fails after it has begun, and the one in which it fails before.
const (
	badHook      = "badHook"
	missingImage = "missingImage"
	refusedWrite = "refusedWrite"
	badTemplate  = "badTemplate"
)

func newFleet(l *lab, size int, clusters ...*cluster.Cluster) *fleet {
	f := &fleet{lab: l, version: 1}
	// The invariants watch one namespace of one cluster.
	l.Observe = nil
	l.chart(`{{ if .Values.badTemplate }}{{ fail "a bad template" }}{{ end }}`, quota("{ count/ingresses.networking.k8s.io: 1 }"),
		job("migrate").hook("pre-upgrade").sim("exit", "{{ if .Values.badHook }}1{{ else }}0{{ end }}").sim("run", "{{ .Values.hookTime | default 0 }}s"),
		deployment("web").image("app:{{ if .Values.missingImage }}missing{{ else }}{{ .Values.version }}{{ end }}"),
		"{{ if .Values.waits }}", job("wait").hook("pre-upgrade").sim("needs", "ConfigMap/go"), "{{ end }}",
		"{{ if .Values.refusedWrite }}", ingress("a"), ingress("b"), "{{ end }}")
	for i := range size {
		m := &member{name: fmt.Sprintf("c%02d", i), cluster: clusters[i%len(clusters)], values: Args{}}
		m.args = Args{"namespace": l.ns + "-" + m.name, "createNamespace": true, "rollbackOnFailure": true, "stuckSeconds": 1}
		f.members = append(f.members, m)
	}
	l.Program = f.declare
	return f
}

func (f *fleet) declare(ctx *pulumi.Context) error {
	providers, charts := map[*cluster.Cluster]pulumi.ResourceOption{shared: pulumi.Composite()}, map[*member]*stack.Chart{}
	for _, m := range f.members {
		if providers[m.cluster] == nil {
			providers[m.cluster] = kubeProvider(ctx, "second", Args{"kubeconfig": encode(f.t, m.cluster.KubeconfigFor(m.cluster.Config.Host, ""))})
		}
		options, args := []pulumi.ResourceOption{providers[m.cluster]}, f.with(m.args)
		if m.needs != nil {
			options = append(options, pulumi.DependsOn([]pulumi.Resource{charts[m.needs]}))
		}
		if m.values[refusedWrite] == true {
			assert.Eventually(f.t, func() bool {
				quota, err := m.cluster.Typed.CoreV1().ResourceQuotas(f.ns+"-"+m.name).Get(ctx.Context(), "quota", metav1.GetOptions{})
				return err == nil && len(quota.Status.Used) > 0
			}, time.Minute, 50*time.Millisecond, "a quota refuses nothing until its controller has seen it")
		}
		m.values["version"], args["values"] = f.version, m.values
		chart, err := stack.NewChart(ctx, stack.Chartwave, m.name, args, options...)
		if err != nil {
			return err
		}
		charts[m] = chart
	}
	return nil
}

// runs gives the image of a member's pods, and the status of its last revision.
func (f *fleet) runs(m *member) string {
	namespace := f.ns + "-" + m.name
	web, err := m.cluster.Typed.AppsV1().Deployments(namespace).Get(f.t.Context(), "web", metav1.GetOptions{})
	require.NoError(f.t, err)
	revisions, err := m.cluster.Typed.CoreV1().Secrets(namespace).List(f.t.Context(), metav1.ListOptions{LabelSelector: "owner=helm"})
	require.NoError(f.t, err)
	return web.Spec.Template.Spec.Containers[0].Image + " " + revisions.Items[len(revisions.Items)-1].Labels["status"]
}

var outcomeLine = regexp.MustCompile(`(?m)^ *([a-z ]+): (c\d\d(?:, c\d\d)*)$`)

// outcomes reads what an update has said of each chart at its end.
func outcomes(output string) map[string]string {
	found := map[string]string{}
	for _, line := range outcomeLine.FindAllStringSubmatch(output, -1) {
		for name := range strings.SplitSeq(line[2], ", ") {
			found[name] = line[1]
		}
	}
	return found
}

// mendsAll takes away every failure, and requires that one update then brings all members to the version, and that the next has nothing to do.
func (f *fleet) mendsAll() {
	for _, m := range f.members {
		clear(m.values)
	}
	assert.Empty(f.t, outcomes(f.up("-p", "8")))
	for _, m := range f.members {
		assert.Equal(f.t, fmt.Sprintf("app:%d deployed", f.version), f.runs(m), m.name)
	}
	f.preview("--expect-no-changes")
}

func TestEachChartFailsAlone(t *testing.T) {
	// c00 fails while c01 is in its hook. c02 depends on the first, and c03 on the second.
	scenario := func(failure string, continues bool) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			f := newFleet(l, 4, shared)
			c := f.members
			c[2].needs, c[3].needs = c[0], c[1]
			l.up("-p", "8")
			f.version, c[0].values[failure], c[0].values["hookTime"], c[1].values["waits"] = 2, true, 2, true
			flags, last := []string{"-p", "8"}, "not started"
			if continues {
				flags = append(flags, "--continue-on-error")
			}
			// That CLI is too old to go on after a chart.
			if continues && os.Getenv("CHARTWAVE_TEST_PULUMI") == "" {
				last = "upgraded"
			}
			up := l.startUp(flags...)
			l.awaitOutput(up, "waiting for c01 to end")
			signal := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "go"}}
			_, err := shared.Typed.CoreV1().ConfigMaps(l.ns+"-c01").Create(t.Context(), signal, metav1.CreateOptions{})
			require.NoError(t, err)
			output := l.mustFail(up.Wait())
			assert.Equal(t, map[string]string{"c00": "rolled back", "c01": "upgraded", "c02": "not started", "c03": last}, outcomes(output), output)
			assert.Equal(t, []string{"app:1 deployed", "app:2 deployed", "app:1 deployed"}, []string{f.runs(c[0]), f.runs(c[1]), f.runs(c[2])})
			assert.Equal(t, last == "upgraded", f.runs(c[3]) == "app:2 deployed")
			assert.Contains(t, output, "what they did is not undone: Job "+l.ns+"-c00/migrate")
			f.mendsAll()
		}
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"a hook":                          scenario(badHook, false),
		"a hook, and the update goes on":  scenario(badHook, true),
		"a write":                         scenario(refusedWrite, false),
		"a write, and the update goes on": scenario(refusedWrite, true),
		"three, one after another": func(t *testing.T, l *lab) {
			f := newFleet(l, 3, shared)
			l.up()
			f.version = 2
			for i, m := range f.members {
				m.values[missingImage], m.values["hookTime"] = true, 3+i
			}
			assert.Equal(t, map[string]string{"c00": "rolled back", "c01": "rolled back", "c02": "rolled back"}, outcomes(l.upFails()))
			for _, m := range f.members {
				assert.Equal(t, "app:1 deployed", f.runs(m))
			}
		},
		"and what depends on it is not made": func(t *testing.T, l *lab) {
			l.chart(job("migrate").hook("pre-install").sim("exit", "1"))
			l.Program = func(ctx *pulumi.Context) error {
				chart, err := l.newChart(ctx)
				if err != nil {
					return err
				}
				l.source(ctx, "independent")
				args := Args{"apiVersion": "v1", "kind": "ConfigMap", "metadata": Args{"name": "dependent", "namespace": l.ns}}
				return ctx.RegisterResource("kubernetes:core/v1:ConfigMap", "dependent", stack.ToInput(args), &pulumi.CustomResourceState{},
					pulumi.DependsOn([]pulumi.Resource{chart}))
			}
			l.upFails("--continue-on-error")
			assert.NotNil(t, l.get("ConfigMap/independent"))
			assert.Nil(t, l.get("ConfigMap/dependent"))
		},
	})
}

func TestWithOneWorkerAChartThatCannotGoOnRollsBack(t *testing.T) {
	l := newChildLab(t)
	f := newFleet(l, 2, shared)
	l.up()
	f.version, f.members[0].values[refusedWrite], f.members[0].values["hookTime"], f.members[1].values["hookTime"] = 2, true, 2, 10
	output := l.upFails()
	assert.Equal(t, map[string]string{"c00": "rolled back", "c01": "rolled back"}, outcomes(output))
	assert.Contains(t, output, "With a higher --parallel, this chart would go on")
	f.mendsAll()
}

func TestAChartThatIsLeftOutCannotFailTheUpdate(t *testing.T) {
	scenario := func(cause string, breakFirst func(*fleet, *member)) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			f := newFleet(l.onCLI(), 2, shared)
			l.up("-p", "8")
			f.version = 2
			l.up("-p", "8")
			breakFirst(f, f.members[0])
			for _, flags := range [][]string{
				{"--target", l.urn("Chart", "c01"), "--target-dependents"}, {"--exclude", l.urn("Chart", "c00"), "--exclude-dependents"},
			} {
				f.version++
				before := f.runs(f.members[0])
				assert.Regexp(t, "this run leaves the chart out. One that includes it fails: .*"+cause, l.must(l.Run(append([]string{"up"}, flags...)...)))
				assert.Equal(t, []string{before, fmt.Sprintf("app:%d deployed", f.version)}, []string{f.runs(f.members[0]), f.runs(f.members[1])})
			}
			single := l.urn("Release", "c00")
			if l.args["compact"] != true {
				single = l.urn("Deployment", "c00/web")
			}
			assert.Regexp(t, cause, l.upFails("--target", single))
			assert.Regexp(t, cause, l.mustFail(l.Run("preview", "--target", single)))
		}
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"after helm rollback": scenario("Helm", func(f *fleet, m *member) {
			f.must(f.Helm("rollback", m.name, "1", "-n", f.ns+"-"+m.name, "--no-hooks"))
		}),
		"without its repository": scenario("127.0.0.1:1", func(_ *fleet, m *member) { m.args["chart"] = "https://127.0.0.1:1/app-1.0.0.tgz" }),
	})
}

func TestAChartThatIsLeftOutNeedsNoCluster(t *testing.T) {
	l := newChildLab(t)
	proxy, err := shared.NewProxy()
	require.NoError(t, err)
	other := l.otherChart(configMap("other", "{{ .Values.version }}"))
	l.chart(configMap("settings", ""))
	version := 1
	l.Program = func(ctx *pulumi.Context) error {
		_, err := stack.NewChart(ctx, stack.Chartwave, "other", l.with(Args{"chart": other, "values": Args{"version": version}}))
		return errors.Join(err, l.declare(ctx, kubeProvider(ctx, "far", Args{"kubeconfig": encode(t, shared.KubeconfigFor(proxy.URL, ""))})))
	}
	l.up()
	proxy.Stop()
	version = 2
	assert.Contains(t, l.up("--target", l.urn("Chart", "other"), "--target-dependents"), "this run leaves the chart out")
	assert.Equal(t, "2", l.data("ConfigMap/other"))
	assert.NotNil(t, l.get("ConfigMap/settings"))
}

// Each seed picks some charts to fail, each in its own way. The last round is cut short by Ctrl-C.
func TestTwentyChartsAndABadNight(t *testing.T) {
	l := newChildLab(t).onCLI()
	second, err := cluster.Start(cluster.Options{})
	require.NoError(t, err)
	t.Cleanup(second.Stop)
	f := newFleet(l, 20, shared, second)
	for i, m := range f.members {
		if m.args["compact"] = i%4 > 1; i >= 14 {
			m.needs = f.members[i-14]
		}
	}
	l.up("-p", "16")
	for seed := range uint64(2) {
		random, continues := rand.New(rand.NewPCG(seed, 0)), seed%2 == 0
		f.version++
		for i, kind := range []string{badHook, missingImage, refusedWrite, badTemplate, badHook} {
			f.members[(random.IntN(4)+4*i)%20].values[kind] = true
		}
		flags := []string{"-p", "16", fmt.Sprint("--continue-on-error=", continues)}
		output := l.upFails(flags...)
		told := outcomes(output)
		for _, m := range f.members {
			allowed, runs := []string{"upgraded"}, f.version
			switch {
			case m.needs != nil && told[m.needs.name] != "upgraded":
				allowed = []string{"not started"}
			case m.values[badTemplate] == true:
				allowed = []string{"failed"}
			case len(m.values) > 1:
				allowed = []string{"rolled back"}
			}
			if !continues {
				allowed = append(allowed, "not started")
			}
			if told[m.name] != "upgraded" {
				runs--
			}
			require.True(t, slices.Contains(allowed, told[m.name]), "seed %d: %s is %q\n%s", seed, m.name, told[m.name], output)
			assert.Equal(t, fmt.Sprintf("app:%d deployed", runs), f.runs(m), "seed %d: %s", seed, m.name)
		}
		f.mendsAll()
	}

	f.version++
	f.members[0].values["hookTime"], f.members[1].values[badHook] = 600, true
	update := l.startUp("-p", "16")
	l.eventually("one chart has failed", func() bool { return strings.Contains(update.Output(), "this chart's error would stop them") })
	update.Interrupt()
	told := outcomes(l.mustFail(update.Wait()))
	assert.Len(t, told, 20)
	assert.Equal(t, "rolled back", told["c01"])
	for _, m := range f.members {
		assert.NotContains(t, f.runs(m), "pending", m.name)
	}
	require.NoError(t, shared.Typed.BatchV1().Jobs(l.ns+"-c00").DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	f.mendsAll()
}

func TestAChartThatDoesNotLoadStopsNoRefreshAndNoDestroy(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.onCLI().chart(configMap("settings", ""), job("farewell").hook("pre-delete"))
		l.up()
		l.file("values.yaml", "a: [b")
		l.must(l.Run("refresh", "--skip-preview", "--run-program"))
		assert.NotContains(t, l.saveState(), "targeted")
		l.destroy("--run-program")
		assert.Equal(t, []string{"farewell"}, l.creations("Job"))
		assert.Nil(t, l.get("ConfigMap/settings"))
	}})
}

func TestAChartThatDependsOnAFailedResourceIsNotStarted(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.Observe = nil
		var name string
		l.Program = func(ctx *pulumi.Context) error {
			first, args := &pulumi.CustomResourceState{}, Args{"apiVersion": "v1", "kind": "ConfigMap", "metadata": Args{"name": name, "namespace": l.ns}}
			err := ctx.RegisterResource("kubernetes:core/v1:ConfigMap", "first", stack.ToInput(args), first)
			_, chartErr := stack.NewChart(ctx, stack.Chartwave, "app", l.args, pulumi.DependsOn([]pulumi.Resource{first}))
			return errors.Join(err, chartErr)
		}
		// The first round installs, and the second upgrades.
		for _, value := range []string{"1", "2"} {
			l.chart(configMap("settings", value), service("web"+value), job("migrate").hook("pre-install,pre-upgrade"))
			jobs, names, settings := l.creations("Job"), l.names("Secret", "Service"), l.get("ConfigMap/settings")
			name = "NOT VALID"
			output := l.upFails("--continue-on-error")
			assert.Contains(t, output, "it was not started, since a resource that it depends on has failed")
			assert.Equal(t, jobs, l.creations("Job"))
			assert.Equal(t, names, l.names("Secret", "Service"))
			assert.Equal(t, settings, l.get("ConfigMap/settings"))
			name = "first"
			l.up()
			assert.Len(t, l.creations("Job"), len(jobs)+1)
		}
	}})
}

func TestAProgramHearsOfAFailedChartOnlyAfterAChainOfOthers(t *testing.T) {
	l := newLab(t)
	f := newFleet(l, 4, shared)
	c := f.members
	c[0].values[badTemplate] = true
	l.Program = func(ctx *pulumi.Context) error {
		first, err := stack.NewChart(ctx, stack.Chartwave, c[0].name, f.with(Args{"values": c[0].values}))
		if err != nil {
			return err
		}
		var last *stack.Chart
		for _, m := range c[1:] {
			options := pulumi.Composite()
			if last != nil {
				options = pulumi.DependsOn([]pulumi.Resource{last})
			}
			if last, err = stack.NewChart(ctx, stack.Chartwave, m.name, f.with(m.args), options); err != nil {
				return err
			}
		}
		_, err = internals.UnsafeAwaitOutput(ctx.Context(), first.URN())
		_, missing := shared.Typed.AppsV1().Deployments(l.ns+"-c03").Get(ctx.Context(), "web", metav1.GetOptions{})
		assert.NoError(t, missing, "the last chart has run by the time the program hears of the failure")
		return err
	}
	assert.Equal(t, "installed", outcomes(l.upFails("-p", "8", "--continue-on-error"))["c03"])
}

func TestAChartThatIsLeftOutWithABadOptionCutsNoOtherShort(t *testing.T) {
	l := newLab(t).onCLI()
	f := newFleet(l, 3, shared)
	c := f.members
	l.up("-p", "8")
	f.version, c[0].args["noSuchOption"] = 2, true
	c[1].values[badHook], c[1].values["hookTime"], c[2].values["hookTime"] = true, 1, 10
	output := l.upFails("-p", "8", "--exclude", l.urn("Chart", "c00"), "--exclude-dependents")
	assert.Contains(t, []string{"app:1 deployed", "app:2 deployed"}, f.runs(c[2]), output)
}

func TestAnErrorThatEndsAContinuingUpdateWaitsForTheOtherCharts(t *testing.T) {
	l := newLab(t).onCLI()
	f := newFleet(l, 3, shared)
	c := f.members
	l.up("-p", "8")
	c[0].values[badTemplate], c[1].values["hookTime"], c[1].values["version"], c[2].args["noSuchOption"] = true, 8, 2, true
	l.Program = func(ctx *pulumi.Context) error {
		declare := func(m *member) (*stack.Chart, error) {
			args := f.with(m.args)
			args["values"] = m.values
			return stack.NewChart(ctx, stack.Chartwave, m.name, args)
		}
		failing, err := declare(c[0])
		if err != nil {
			return err
		}
		_, first := internals.UnsafeAwaitOutput(ctx.Context(), failing.URN())
		_, second := declare(c[1])
		assert.Eventually(t, func() bool {
			_, err := shared.Typed.BatchV1().Jobs(l.ns+"-c01").Get(ctx.Context(), "migrate", metav1.GetOptions{})
			return err == nil
		}, time.Minute, 100*time.Millisecond)
		_, third := declare(c[2])
		return errors.Join(first, second, third)
	}
	output := l.upFails("-p", "8", "--continue-on-error", "--exclude", l.urn("Chart", "c02"), "--exclude-dependents")
	assert.Equal(t, "app:2 deployed", f.runs(c[1]), output)
}
