package e2e

import (
	"encoding/base32"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

func reading(kind, name, path string) Args { return Args{"kind": kind, "name": name, "path": path} }

// shown gives one of the chart's outputs, secrets and all.
func (l *lab) shown(name string) any {
	var outputs struct{ Chart Args }
	_, printed, _ := strings.Cut(l.must(l.Run("stack", "output", "--json", "--show-secrets")), "{")
	require.NoError(l.t, json.Unmarshal([]byte("{"+printed), &outputs))
	return outputs.Chart[name]
}

func TestRead(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"gives fields, which a preview knows unless they may change": func(t *testing.T, l *lab) {
			l.chart(secret("login", "{{ randAlphaNum 16 }}").annotate("version", "{{ .Values.version }}"), service("web"), deployment("web").versioned())
			all := Args{
				"password": reading("Secret", "login", `data["key"]`), "ip": reading("Service", "web", "spec.clusterIP"),
				"ready": reading("Deployment", "web", "status.readyReplicas"), "image": reading("deployment", "web", "spec.template.spec.containers[0].image"),
			}
			l.args["read"] = all
			l.up()
			ip := field(l.live("Service/web"), "spec", "clusterIP")
			assert.Equal(t, Args{"password": l.data("Secret/login"), "ip": ip, "ready": 1.0, "image": "app:1"}, l.shown("fields"))
			l.preview("--expect-no-changes")

			l.args["values"] = Args{"version": 2}
			for key, known := range map[string]bool{"password": true, "ip": true, "ready": false, "image": false} {
				l.args["read"] = Args{"it": all[key]}
				assert.Equal(t, known, l.previewKnowsFields(), key)
			}
		},
		"waits for what an operator makes, with one worker": func(t *testing.T, l *lab) {
			l.onCLI().chart(configMap("first", ""))
			l.args["read"] = Args{"token": reading("Secret", "made", "data.key")}
			l.Program = func(ctx *pulumi.Context) error {
				err := l.declare(ctx)
				l.source(ctx, "beside")
				return err
			}
			up := l.startUp()
			l.awaitOutput(up, "waiting for data.key of Secret "+l.ns+"/made")
			l.when("ConfigMap/beside created")
			l.create(secret("made", "by-an-operator"))
			l.must(up.Wait())
			assert.Equal(t, Args{"token": "by-an-operator"}, l.shown("fields"))

			l.remove("Secret/made")
			assert.Contains(t, l.up(), "fields.token keeps its last value")
		},
		"never gives the value of the object that it named before": func(t *testing.T, l *lab) {
			l.chart(secret("login", "a-password"))
			l.args["read"], l.args["timeoutSeconds"] = Args{"password": reading("Secret", "login", "data.key")}, 2
			l.upWithPlan()
			l.args["read"] = Args{"password": reading("Secret", "logn", "data.key")}
			for range 2 {
				assert.Contains(t, l.upFails(), "input read.password: Secret "+l.ns+"/logn does not exist")
			}
		},
		"names the paths that there are": func(t *testing.T, l *lab) {
			l.chart(secret("login", "a-password"))
			l.args["read"] = Args{"password": reading("Secret", "login", "data.pasword")}
			assert.Contains(t, l.upFails(), "input read.password: Secret "+l.ns+"/login has no data.pasword. It has data.key")
			l.args["read"] = Args{"password": reading("Secret", "login", "data.key")}
			l.up()
			assert.Equal(t, []string{"1 deployed"}, l.revisions())
		},
	})
}

// previewKnowsFields reports whether a preview gives the program all of that output.
func (l *lab) previewKnowsFields() bool {
	program, known := l.Program, make(chan bool, 1)
	defer func() { l.Program = program }()
	l.Program = func(ctx *pulumi.Context) error {
		var chart struct {
			pulumi.ResourceState
			Fields pulumi.MapOutput `pulumi:"fields"`
		}
		err := ctx.RegisterRemoteComponentResource(l.chartType, l.name, stack.ToInput(l.planted()), &chart)
		result, _ := internals.UnsafeAwaitOutput(ctx.Context(), chart.Fields)
		known <- result.Known
		return err
	}
	l.preview()
	return <-known
}

func TestValuesThatDoNothingAreNamed(t *testing.T) {
	l := newLab(t)
	l.file("values.yaml", "controller: {replicaCount: 1, tag: '1', port: 80}\nlabels: {}\nmetrics: {enabled: false, resources: {limits: {cpu: 1}}}\nunused: 1")
	l.chart(deployment("web").image("app:{{ .Values.controller.tag }}").spec("replicas: {{ .Values.controller.replicaCount }}"),
		configMap("labels", "{{ toJson .Values.labels }} {{ .Values.controller.port }}"),
		"{{ if .Values.metrics.enabled }}"+configMap("metrics", "{{ toJson .Values.metrics.resources }} {{ .Values.metrics.path }}").String()+"{{ end }}")
	harmless := Args{"labels": Args{"team": "shop"}, "metrics": Args{"path": "/m", "resources": Args{"requests": Args{"cpu": 1}}}}
	l.args["values"] = Args{"controller": Args{"replicaCont": 2, "port": 81}, "labels": harmless["labels"], "metrics": harmless["metrics"]}
	const named = "controller.replicaCont has no effect: did you mean replicaCount?"
	preview := l.preview()
	assert.Contains(t, preview, named)
	assert.NotRegexp(t, `(labels|metrics)\S* has no effect`, preview)
	assert.Contains(t, l.plan("--set", "replicaCount=2"), "replicaCount has no effect: did you mean controller.replicaCount?")
	l.up()
	assert.NotContains(t, l.up(), "has no effect")
	l.args["strictValues"] = true
	assert.Contains(t, l.upFails(), named)

	delete(l.args, "strictValues")
	l.file("Chart.yaml", "apiVersion: v2\nname: app\nversion: 2.0.0\n")
	l.file("values.yaml", "controller: {replicaCount: 1, tag: '2'}\nlabels: {}\nunused: 2")
	l.chart(deployment("web").image("app:{{ .Values.controller.tag }}"))
	preview = l.preview()
	assert.Contains(t, preview, "controller.port had an effect in version 1.0.0 of the chart, and has none now")
	assert.Contains(t, preview, "controller.tag: 1 => 2")
	assert.NotContains(t, preview, "unused")
}

func TestAValueCanBeAnInteger(t *testing.T) {
	l := newLab(t)
	l.chart(configMap("limited", "{{ gt .Values.client.qps 0 }}"))
	l.args["values"] = Args{"client": Args{"qps": 50}}
	assert.Contains(t, l.upFails(), "name that value in the input integerValues")
	l.args["integerValues"] = []any{"client.qsp"}
	assert.Contains(t, l.upFails(), "have no whole number there")
	l.args["integerValues"] = []any{"client.qps"}
	l.up()
	assert.Equal(t, "true", l.data("ConfigMap/limited"))
}

func TestImagesAreListedAndMirrored(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.chart(deployment("web").image("nginx:1"), statefulSet("db").image("quay.io/shop/db:2"), job("migrate").image("shop/migrate").hook("pre-upgrade"))
		l.up()
		assert.Equal(t, []any{"nginx:1", "quay.io/shop/db:2", "shop/migrate"}, l.output("images"))
		l.args["imageRegistries"] = Args{"docker.io": "mirror.example.com"}
		assert.Contains(t, l.up(), "imageRegistries changed")
		mirrored := []any{"mirror.example.com/library/nginx:1", "mirror.example.com/shop/migrate", "quay.io/shop/db:2"}
		assert.Equal(t, mirrored, l.output("images"))
		assert.Equal(t, mirrored[0], l.image("Deployment/web"))
		assert.Equal(t, mirrored[1], l.image("Job/migrate"))
		l.preview("--expect-no-changes")
	}})
}

func TestRollbackTo(t *testing.T) {
	twoRevisions := func(l *lab) {
		web := deployment("web").versioned().container("args: ['{{ .Values.token | b32enc }}']")
		l.chart(web, job("undo").hook("pre-rollback"), job("migrate").hook("pre-upgrade"), unless("slim", configMap("extra", "")))
		l.args["values"] = Args{"token": pulumi.ToSecret("first-hunter2")}
		l.up()
		l.args["values"] = Args{"version": 2, "slim": true, "token": pulumi.ToSecret("second")}
		l.up()
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"runs a revision for as long as it is set": func(t *testing.T, l *lab) {
			twoRevisions(l)
			l.args["rollbackTo"] = 7
			assert.Contains(t, l.upFails(), "has only the revisions 1 (superseded), 2 (deployed)")

			l.args = l.with(Args{"rollbackTo": 1, "maxHistory": 2})
			preview := l.preview("--diff")
			assert.Contains(t, preview, "Going back: rollbackTo asks for revision 1")
			assert.Contains(t, preview, "pre-rollback hooks to run")
			l.upWithPlan()
			assert.Equal(t, "app:1", l.image("Deployment/web"))
			assert.NotNil(t, l.get("ConfigMap/extra"))
			assert.Equal(t, []string{"migrate", "undo"}, l.creations("Job"))
			assert.Contains(t, l.helm("history", "app"), "Rollback to 1")
			assert.NotContains(t, preview+l.saveState(), base32.StdEncoding.EncodeToString([]byte("first-hunter2")))

			l.args["values"].(Args)["version"] = 3
			l.preview("--expect-no-changes")
			delete(l.args, "rollbackTo")
			l.up()
			assert.Equal(t, "app:3", l.image("Deployment/web"))
			assert.Nil(t, l.get("ConfigMap/extra"))
		},
		"accepts what helm rollback has done": func(t *testing.T, l *lab) {
			twoRevisions(l)
			l.helm("rollback", "app", "1")
			l.awaitReady("Deployment/web")
			pods, jobs := l.podsOf("web"), l.creations("Job")
			l.args["rollbackTo"] = 2
			assert.Contains(t, l.upFails(), "Helm has changed release")
			l.args["rollbackTo"] = 1
			assert.Contains(t, l.up(), "Helm has rolled back to revision 1")
			assert.Equal(t, pods, l.podsOf("web"))
			assert.Equal(t, jobs, l.creations("Job"))
			l.preview("--expect-no-changes")
		},
	})
}

// status runs `chartwave status`, and reports whether it has succeeded.
func (l *lab) status(args ...string) (output string, ready bool) {
	command, err := l.Command("chartwave", append([]string{"status", "-n", l.ns}, args...)...)
	require.NoError(l.t, err)
	printed, err := command.CombinedOutput()
	return string(printed), err == nil
}

func TestStatus(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		output, ready := l.status("app")
		assert.False(t, ready)
		assert.Contains(t, output, "chartwave has no release "+l.ns+"/app")

		web := deployment("web").versioned()
		l.chart(web.sim("needs", "ConfigMap/go"), configMap("later", "").after("apps/Deployment/web"), job("seed").hook("pre-install").sim("needs", "ConfigMap/seed"))
		up := l.startUp()
		says := func(words string) {
			l.eventually("the status says "+words, func() bool {
				output, ready := l.status("app")
				return !ready && regexp.MustCompile(words).MatchString(output)
			})
		}
		says("waits for hook Job " + l.ns + "/seed")
		l.create(configMap("seed", ""))
		says(`(?s)waits for Deployment \S+/web\n.*/later +pending.*/web +not ready +0/1 pods ready`)
		watched := make(chan bool)
		go func() {
			_, ready := l.status("app", "--watch")
			watched <- ready
		}()
		l.create(configMap("go", ""))
		l.must(up.Wait())
		assert.True(t, <-watched)

		l.patchAs("kubectl-edit", "ConfigMap/later", `{"data": {"key": "edited"}}`)
		output, ready = l.status("app", "-o", "json")
		assert.True(t, ready)
		assert.Contains(t, output, `"edits":[{"path":"data.key","by":"kubectl-edit"}]`)

		l.patchAs("kubectl-set", "Deployment/web", `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "app:missing"}]`)
		says(`not ready .*ImagePullBackOff; \S+image was edited by kubectl-set`)
		output, ready = l.status()
		assert.False(t, ready)
		assert.Regexp(t, l.ns+` +app +1 +app-1.0.0 +deployed +1/2`, output)
	}})
}
