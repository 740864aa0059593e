package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// These tests read a preview as a reviewer would.

func TestAPreviewShowsHooksAndValuesAndHidesSecrets(t *testing.T) {
	l := newLab(t).onCLI()
	l.chart(job("migrate").versioned().hook("pre-upgrade").container("args: ['{{ .Values.dsn }}']"), serviceAccount("migrator").hook("pre-upgrade"),
		secret("login", "{{ randAlphaNum 12 }}-generated-{{ .Values.version }}").hook("pre-upgrade"), job("goodbye").hook("pre-delete"))
	l.args["values"] = Args{"version": 1, "dsn": pulumi.ToSecret("first-hunter2")}
	l.options = []pulumi.ResourceOption{pulumi.IgnoreChanges([]string{"values"}), pulumi.Timeouts(&pulumi.CustomTimeouts{Create: "1h"})}
	l.up()

	l.args["values"] = Args{"version": 2, "dsn": pulumi.ToSecret("second-hunter2")}
	output := l.preview("--diff")
	for _, want := range []string{
		`~ spec.template.spec.containers[0].image: "app:1" => "app:2"`, "~ version: 1 => 2", "~ dsn: [secret] => [secret]", "~ stringData.key: [secret] => [secret]",
		"pre-upgrade hooks to run: Job " + l.ns + "/migrate; with 2 supporting objects",
		"ignoreChanges has no effect on a chart; use the input rules[].ignoreChanges", "customTimeouts has no effect on a chart; use the input timeoutSeconds",
	} {
		assert.Contains(t, output, want)
	}
	assert.NotRegexp(t, "hunter2|-generated", output)

	named := "pre-delete Job " + l.ns + "/goodbye"
	assert.NotContains(t, output, named)
	l.Env = append(l.Env, "PULUMI_SKIP_CONFIRMATIONS=false")
	assert.Contains(t, l.must(l.Run("destroy", "--preview-only")), named)
	l.Program = func(*pulumi.Context) error { return nil }
	assert.Contains(t, l.preview(), named)
}

func TestAChangedValueShowsLittleOfOursAndLeavesADependentChartAlone(t *testing.T) {
	l := newChildLab(t)
	l.chart(deployment("db").versioned().spec("replicas: {{ .Values.replicas | default 1 }}"),
		service("db").annotate("version", "{{ .Values.version }}").spec("type: {{ .Values.type | default `ClusterIP` }}"))
	user := l.otherChart(deployment("web").container("args: ['{{ .Values.database }}']"), job("migrate").hook("pre-upgrade"))
	l.Program = func(ctx *pulumi.Context) error {
		var chart struct {
			pulumi.ResourceState
			Addresses pulumi.StringMapOutput `pulumi:"addresses"`
		}
		if err := ctx.RegisterRemoteComponentResource(stack.Chartwave, "app", stack.ToInput(l.args), &chart); err != nil {
			return err
		}
		address := chart.Addresses.MapIndex(pulumi.String("Service/" + l.ns + "/db"))
		_, err := stack.NewChart(ctx, stack.Chartwave, "user", l.with(Args{"chart": user, "values": Args{"database": address}}))
		return err
	}
	l.up()

	l.args["values"] = Args{"replicas": 2}
	steps, messages := l.steps()
	assert.Equal(t, map[string]string{"Deployment/db": "update", "Service/db": "same", "Deployment/web": "same"}, ops(steps))
	assert.NotRegexp(t, "to roll|hooks to run", messages)

	l.args["values"] = Args{"version": 2}
	output := l.preview("--diff")
	assert.NotRegexp(t, "jsonpath|/web", output)
	for _, diff := range strings.Split(output, "~ kubernetes:")[1:] {
		assert.LessOrEqual(t, len(regexp.MustCompile(`(?m)^ *[~+-] .*(chartwave/|pulumi.com/|\(hidden\))`).FindAllString(diff, -1)), 2, diff)
	}
	assert.Regexp(t, `(?s)version *: "2".*"app:1" => "app:2"`, output)

	l.args["values"] = Args{"type": "LoadBalancer"}
	steps, _ = l.steps()
	assert.Equal(t, "update", steps["Deployment/web"].Op, "an address that will change is unknown")
}

func TestConsequencesComeFirst(t *testing.T) {
	l := newChildLab(t)
	hostname := "one"
	l.options = []pulumi.ResourceOption{transforming("StatefulSet", func(props pulumi.Map) {
		props["spec"].(pulumi.Map)["template"].(pulumi.Map)["spec"].(pulumi.Map)["hostname"] = pulumi.String(hostname)
	})}
	l.args["rules"] = []any{Args{"match": Args{"name": "absent"}, "skipAwait": true}}
	l.chart(statefulSet("db"), service("web"), l.widgetCRD(), l.widget("one"), claim("data", "ReadWriteOnce"))
	l.up()
	assert.NotContains(t, l.preview(), "to roll")

	hostname = "two"
	assert.Regexp(t, `1 workload to roll, .*: StatefulSet \S+/db`, l.preview())

	l.chart(statefulSet("db"), service("web").spec("clusterIP: None"), l.widgetCRD())
	_, diagnostics, _ := strings.Cut(l.preview(), "Diagnostics:")
	assert.Regexp(t, `Chart \(app\):\s+app: Upgrading: the chart changed\s+warning: app: to be deleted, with any data: Widget \S+/one\s+`+
		`warning: app: Service \S+/web will be down.*\s+warning: app: PersistentVolumeClaim \S+/data has left the chart.*\s+`+
		`app: Service \S+/web is replaced, .*\s+app: 1 workload to roll, .*\s+warning: app: rules`, diagnostics)

	l.name, l.options = "shop", append(l.options, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("app")}}))
	l.chart(configMap("{{ .Release.Name }}", ""))
	assert.Contains(t, l.preview(), fmt.Sprintf("warning: shop: release %s/app becomes %[1]s/shop, a new release that starts empty", l.ns))
}

func TestAMigrationThatWasInterruptedIsNotKilled(t *testing.T) {
	l := newLab(t)
	l.chart(deployment("web").versioned(), job("migrate").versioned().hook("pre-upgrade").sim("needs", "ConfigMap/go"))
	l.up()
	l.args["values"] = Args{"version": 2}
	up := l.startUp()
	l.eventually("the hook is awaited", func() bool { return strings.Contains(up.Output(), "/migrate: 0/1") })
	l.cancel(up)
	assert.Regexp(t, `revision 2 stopped in its pre-upgrade hooks, with 0 of 1 object applied: the update was cancelled\s+`+
		`still under way in the cluster: hook Job \S+/migrate(?s:.*)pulumi up. resumes it`, up.Output())
	assert.Contains(t, l.helm("history", "app"), "Stopped: the update was cancelled")

	delete(l.args, "values")
	assert.Regexp(t, `hook Job \S+/migrate still runs from an earlier update, and is waited for`, l.preview())
	up = l.startUp()
	l.eventually("it is waited for", func() bool { return strings.Contains(up.Output(), "of an earlier update") })
	l.create(configMap("go", ""))
	l.must(up.Wait())
	l.inOrder("Job/migrate ready", "Job/migrate deleting")
	assert.Equal(t, []string{"migrate", "migrate"}, l.creations("Job"))
}

func TestAChartSaysWhereAnotherResourcesFailureStoppedIt(t *testing.T) {
	l := newLab(t).onCLI()
	l.chart(deployment("slow").sim("needs", "ConfigMap/never"), configMap("later", "").after("apps/Deployment/slow"))
	l.Program = func(ctx *pulumi.Context) error {
		waiting := pulumi.String(l.ns).ToStringOutput().ApplyT(func(ns string) string {
			l.when("Deployment/slow created")
			time.Sleep(time.Second)
			return ns
		})
		args := Args{"apiVersion": "v1", "kind": "ConfigMap", "metadata": Args{"name": "NOT VALID", "namespace": waiting}}
		return errors.Join(ctx.RegisterResource("kubernetes:core/v1:ConfigMap", "bad", stack.ToInput(args), &pulumi.CustomResourceState{}), l.declare(ctx))
	}
	assert.Regexp(t, `revision 1 stopped with 1 of 2 objects applied: another resource failed\s+still under way in the cluster: Deployment \S+/slow\s+`+
		`left unapplied: ConfigMap \S+/later\s+.pulumi up. resumes it`, l.upFails("-p", "8"))
	assert.Contains(t, l.helm("history", "app"), "Stopped: another resource failed")
}
