package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// These tests are about `pulumi up --plan`.

func (l *lab) savePlan(flags ...string) string {
	l.t.Helper()
	path := filepath.Join(l.t.TempDir(), "plan.json")
	l.preview(append([]string{"--save-plan", path}, flags...)...)
	return path
}

// upWithPlan saves a plan, and applies it.
func (l *lab) upWithPlan(flags ...string) string {
	l.t.Helper()
	return l.must(l.Run(upArgs(append([]string{"--plan", l.savePlan()}, flags...)...)...))
}

// refusesPlan saves a plan, makes a change, and checks that the update then names what and writes nothing.
func (l *lab) refusesPlan(proxy *cluster.Proxy, what string, change func()) {
	l.t.Helper()
	plan := l.savePlan()
	change()
	writes := proxy.Writes.Load()
	assert.Regexp(l.t, "violates plan.*"+what, l.upFails("--plan", plan))
	assert.Equal(l.t, writes, proxy.Writes.Load(), "writes")
}

// laterSecret is a secret that a preview does not know, until its source exists.
func (l *lab) laterSecret(ctx *pulumi.Context) pulumi.StringOutput {
	return pulumi.ToSecret(l.source(ctx, "source").ApplyT(func(string) string { return "source-" + invariant.Planted })).(pulumi.StringOutput)
}

// laterValues gives the chart values that a preview does not know, until the last of the sources exists.
func (l *lab) laterValues(values Args, sources ...string) {
	l.Program = func(ctx *pulumi.Context) error {
		for _, earlier := range sources[:len(sources)-1] {
			l.source(ctx, earlier)
		}
		id, later := l.source(ctx, sources[len(sources)-1]), Args{}
		for key, value := range values {
			later[key] = id.ApplyT(func(string) any { return value })
		}
		l.args["values"] = later
		return l.declare(ctx)
	}
}

const generatedValues = `{{ $password := randAlphaNum 20 }}
{apiVersion: v1, kind: Secret, metadata: {name: generated}, stringData: {key: {{ $password }} }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: repeats}, data: {key: "postgres://app:{{ $password }}@db", day: "{{ now | date "20060102150405" }}" }}
---
{apiVersion: v1, kind: Secret, metadata: {name: encoded}, data: {key: {{ randAlphaNum 20 | b64enc }} }}`

func TestASavedPlanBinds(t *testing.T) {
	// The templates read this image from the cluster, so it can change while the chart and the values do not.
	const looked = `{{ (lookup "v1" "ConfigMap" .Release.Namespace "image").data.key }}`
	newImage := func(l *lab) func() {
		return func() { l.patch("ConfigMap/image", `{"data": {"key": "unreviewed"}}`) }
	}
	upgrading := func(l *lab, documents ...any) *cluster.Proxy {
		proxy := l.throughProxy()
		l.create(configMap("image", "reviewed"))
		l.chart(configMap("first", ""))
		l.up()
		l.chart(append(documents, configMap("first", "changed"), job("early").hook("pre-upgrade").weight(-1))...)
		return proxy
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"a hook": func(_ *testing.T, l *lab) {
			proxy := upgrading(l.onCLI(), job("migrate").hook("pre-upgrade").image(looked))
			l.refusesPlan(proxy, `hook Job \S+/migrate`, newImage(l))
		},
		"an object with a generated field": func(_ *testing.T, l *lab) {
			proxy := upgrading(l, deployment("web").image(looked).annotate("roll", "{{ randAlphaNum 9 }}"))
			l.refusesPlan(proxy, `Deployment \S+/web`, newImage(l))
		},
		"a CRD": func(_ *testing.T, l *lab) {
			proxy := upgrading(l, l.widgetCRD().annotate("note", looked))
			l.refusesPlan(proxy, `CustomResourceDefinition widgets`, newImage(l))
		},
		"the fixed part of a generated field": func(_ *testing.T, l *lab) {
			proxy := upgrading(l, configMap("mixed", "{{ .Values.version }} {{ randAlphaNum 9 }}"))
			l.refusesPlan(proxy, "chartAndValues", func() { l.args["values"] = Args{"version": 2} })
		},
		"a transform": func(_ *testing.T, l *lab) {
			proxy := upgrading(l, job("migrate").hook("post-upgrade"))
			l.refusesPlan(proxy, `hook Job \S+/migrate`, func() { l.options = []pulumi.ResourceOption{mirroring} })
		},
		"an unknown that turns out to be secret": func(_ *testing.T, l *lab) {
			proxy := upgrading(l, configMap("settings", "{{ .Values.id }}"))
			l.Program = func(ctx *pulumi.Context) error {
				id := l.source(ctx, "source")
				if !ctx.DryRun() {
					id = pulumi.ToSecret(id).(pulumi.StringOutput)
				}
				l.args["values"] = Args{"id": id}
				return l.declare(ctx)
			}
			plan, writes := l.savePlan(), proxy.Writes.Load()
			assert.Regexp(l.t, `violates plan.*secret fields of ConfigMap \S+/settings`, l.upFails("--plan", plan))
			assert.Equal(l.t, writes+1, proxy.Writes.Load(), "only the source is written")
		},
		"an install with its own Namespace": func(_ *testing.T, l *lab) {
			l.ns += "-own"
			l.args["namespace"] = l.ns
			home := document{apiVersion: "v1", kind: "Namespace", name: l.ns}
			l.chart(home, job("migrate").hook("pre-install"))
			l.refusesPlan(l.throughProxy(), `hook Job \S+/migrate`, func() { l.chart(home, job("migrate").hook("pre-install").image("unreviewed")) })
		},
	})
}

func TestASavedPlanBindsWhetherAChildsUnknownListIsSecret(t *testing.T) {
	l := newChildLab(t)
	l.file("values.yaml", "args: []\n")
	l.chart(job("migrate").hook("pre-install"), deployment("web").container("args: {{ toJson .Values.args }}"))
	l.Program = func(ctx *pulumi.Context) error {
		secret := pulumi.ToSecret(pulumi.ToStringArray([]string{invariant.Planted})).(pulumi.StringArrayOutput)
		l.args["values"] = Args{"args": l.source(ctx, "source").ApplyT(func(string) pulumi.StringArrayOutput { return secret })}
		return l.declare(ctx)
	}
	assert.Regexp(t, `violates plan.*secret fields of Deployment`, l.upFails("--plan", l.savePlan()))
	assert.Empty(t, l.names("Job", "Secret"))
}

func TestAPlanThatNothingHasOutdatedApplies(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"generated values and an edit": func(t *testing.T, l *lab) {
			l.onCLI()
			l.file("templates/generated.yaml", generatedValues)
			l.chart(secret("fixed", "fixed"), service("web"), l.widgetCRD().annotate("ca", "{{ randAlphaNum 9 }}"), l.widget("one"),
				deployment("web").versioned().container("envFrom: [{ secretRef: { name: generated } }]"), configMap("settings", "chart"),
				job("migrate-{{ randAlphaNum 6 | lower }}").hook("pre-install,pre-upgrade").annotate("at", "{{ now | unixEpoch }}"))
			l.args["rollout"] = Args{"restartOnConfigChange": true}
			l.upWithPlan()
			assert.Contains(t, l.data("ConfigMap/repeats"), l.data("Secret/generated"))
			l.upWithPlan("--expect-no-changes")

			l.hotfix("Deployment/web")
			l.patchAs("kubectl-edit", "ConfigMap/settings", `{"data": {"key": "by hand"}}`)
			l.args["values"] = Args{"version": 2}
			l.must(l.Run("up", "--plan", l.savePlan()))
			assert.Equal(t, []string{"app:2", "chart"}, []string{l.image("Deployment/web"), l.data("ConfigMap/settings")})
		},
		"a new cluster": func(t *testing.T, l *lab) {
			l.file("templates/generated.yaml", generatedValues)
			l.file("templates/NOTES.txt", "Open {{ .Release.Name }}")
			// The default ServiceAccount needs the second provider, which has the kubeconfig too.
			l.chart(deployment("web"), service("web"), secret("fixed", "fixed"), serviceAccount("default"), job("migrate").hook("pre-install"),
				deployment("listed").container("args: ['{{ .Values.global.planted }}']"))
			l.options = []pulumi.ResourceOption{mirroring}
			l.expect(invariant.SucceedsTruly, `Deployment/\w+ differs in .*image`)
			l.ns += "-new"
			l.args["namespace"], l.args["createNamespace"] = l.ns, true
			l.Program = func(ctx *pulumi.Context) error {
				kubeconfig := sourceIn(ctx, strings.TrimSuffix(l.ns, "-new"), "cluster").
					ApplyT(func(string) string { return encode(t, shared.KubeconfigFor(shared.Config.Host, "")) })
				return l.declare(ctx, kubeProvider(ctx, "new", Args{"kubeconfig": pulumi.ToSecret(kubeconfig)}))
			}
			l.onCLI().upWithPlan()
			assert.Contains(t, l.data("ConfigMap/repeats"), l.data("Secret/generated"))
			l.upWithPlan("--expect-no-changes")
		},
		"secret outputs": func(t *testing.T, l *lab) {
			l.file("templates/NOTES.txt", "Log in with {{ .Values.password }}")
			l.chart(secret("login", "{{ .Values.password }}"), configMap("url", "db://{{ .Values.password }}"), configMap("plain", "{{ .Release.Revision }}"),
				deployment("web").image("{{ .Values.password }}"))
			l.args["read"] = Args{
				"password": Args{"kind": "Secret", "name": "login", "path": "data.key"}, "url": Args{"kind": "ConfigMap", "name": "url", "path": "data.key"},
				"plain": Args{"kind": "ConfigMap", "name": "plain", "path": "data.key"},
			}
			l.args["values"] = Args{"password": pulumi.ToSecret("first-" + invariant.Planted)}
			l.upWithPlan()
			l.Program = func(ctx *pulumi.Context) error {
				l.args["values"] = Args{"password": l.laterSecret(ctx)}
				return l.declare(ctx)
			}
			l.upWithPlan()
			assert.Equal(t, "db://source-"+invariant.Planted, l.data("ConfigMap/url"))
		},
		"secrets in a map or a list that the preview does not know": func(t *testing.T, l *lab) {
			l.file("values.yaml", "entries: {}\nargs: []\n")
			l.chart(deployment("web").container("args: {{ toJson .Values.args }}"),
				document{apiVersion: "v1", kind: "ConfigMap", name: "settings"}.body("data: {{ toJson .Values.entries }}"),
				document{apiVersion: "v1", kind: "Secret", name: "login"}.body("stringData: {{ toJson .Values.entries }}"))
			l.Program = func(ctx *pulumi.Context) error {
				password := l.laterSecret(ctx)
				l.args["values"] = Args{
					"entries": password.ApplyT(func(text string) map[string]string { return map[string]string{"key": text} }),
					"args":    password.ApplyT(func(text string) []string { return []string{text} }),
				}
				return l.declare(ctx)
			}
			l.upWithPlan()
			assert.Equal(t, l.data("Secret/login"), l.data("ConfigMap/settings"))
			l.preview("--expect-no-changes")
		},
		"a transform, and a hook with an unknown secret": func(t *testing.T, l *lab) {
			l.expect(invariant.SucceedsTruly, `Deployment/web differs in .*image`)
			l.options = []pulumi.ResourceOption{mirroring}
			const argument = "args: ['{{ .Values.password }}']"
			l.chart(deployment("web").container(argument), job("migrate").hook("pre-install").container(argument), configMap("annotated", ""))
			l.Program = func(ctx *pulumi.Context) error {
				password := l.laterSecret(ctx)
				l.args["values"] = Args{"password": password}
				l.args["rules"] = []any{Args{"match": Args{"name": "annotated"}, "annotations": Args{"token": password}}}
				return l.declare(ctx)
			}
			l.upWithPlan()
			assert.Equal(t, []string{"mirror/app:1", "mirror/app:1"}, []string{l.image("Deployment/web"), l.image("Job/migrate")})
		},
		"plain manifests with an unknown secret": func(t *testing.T, l *lab) {
			l.chartType = stack.Manifests
			delete(l.args, "chart")
			l.Program = func(ctx *pulumi.Context) error {
				l.args["objs"] = []any{Args{
					"apiVersion": "v1", "kind": "ConfigMap", "metadata": Args{"name": "settings"}, "data": Args{"key": l.laterSecret(ctx)},
				}}
				return l.declare(ctx)
			}
			l.upWithPlan()
			assert.Equal(t, "source-"+invariant.Planted, l.data("ConfigMap/settings"))
		},
		"an upgrade in which some unknowns turn out unchanged": func(t *testing.T, l *lab) {
			l.chart(`{{ $password := randAlphaNum 20 }}`, secret("login", "{{ $password }}"), configMap("repeats", "{{ $password }}"), claim("data", "ReadWriteOnce"),
				configMap("changes", "{{ .Values.changes }}"), configMap("stays", "{{ .Values.stays }}"), deployment("web").image("app:{{ .Values.stays }}"),
				job("migrate").hook("pre-upgrade"))
			l.args["values"] = Args{"changes": "old", "stays": "same"}
			l.up()
			for _, sources := range [][]string{{"first"}, {"first", "second"}} {
				l.laterValues(Args{"changes": "new", "stays": "same"}, sources...)
				l.upWithPlan()
				assert.Equal(t, []string{"new", "same"}, []string{l.data("ConfigMap/changes"), l.data("ConfigMap/stays")})
			}
			assert.Equal(t, []string{"1 superseded", "2 deployed"}, l.revisions())
			l.preview("--expect-no-changes")
		},
		"unknown maps, as a list and as annotations": func(t *testing.T, l *lab) {
			l.file("values.yaml", "entries: {}\n")
			l.file("templates/NOTES.txt", "Connect to {{ .Values.host }}")
			l.chart(deployment("web").container(`env: [{{ range $name, $value := .Values.entries }}{ name: "{{ $name }}", value: "{{ $value }}" },{{ end }}]`),
				`{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, annotations: {{ toJson .Values.entries }} }}`, secret("host", "{{ .Values.host }}"))
			l.laterValues(Args{"entries": Args{"a": "one", "b": "two", "c": "three"}, "host": "db.example.com:5432"}, "source")
			l.upWithPlan()
			assert.Equal(t, "three", l.live("ServiceAccount/web").GetAnnotations()["c"])
		},
		"a secret field of a hook": func(t *testing.T, l *lab) {
			l.chart(configMap("url", "db://{{ .Values.global.planted }}").hook("pre-install"))
			l.args["read"] = Args{"url": reading("ConfigMap", "url", "data.key")}
			l.upWithPlan()
			assert.Equal(t, []string{"1 deployed"}, l.revisions())
		},
		"a value that the preview does not know": func(t *testing.T, l *lab) {
			// The API spells the limit otherwise, and the count is no string.
			counted := deployment("web").spec("replicas: {{ mod (len (toString .Values.id)) 2 }}").container("resources: { limits: { cpu: 1000m } }")
			l.chart(configMap("settings", "{{ .Values.id }}"), service("web"), counted,
				job("migrate").hook("pre-install").annotate("id", "{{ .Values.id }}"), claim("data", "ReadWriteOnce"), job("backup").hook("pre-delete"))
			l.Program = func(ctx *pulumi.Context) error {
				l.args["values"] = Args{"id": l.source(ctx, "source")}
				return l.declare(ctx)
			}
			l.upWithPlan()
			assert.Equal(t, l.ns+"/source", l.data("ConfigMap/settings"))
		},
	})
}

// The Kubernetes provider respells an object, and hides a list that has a secret, only once the object has no unknown.
func TestASavedPlanAppliesToAnObjectWithAGeneratedSecret(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		const spelt = "resources: { limits: { cpu: 1000m } }, stdin: false"
		l.chart(`{{ $password := randAlphaNum 16 }}`, secret("login", "{{ $password }}"),
			deployment("listed").container("args: ['{{ $password }}']"), deployment("spelt").container(spelt).annotate("roll", "{{ randAlphaNum 9 }}"))
		l.upWithPlan()
		assert.Contains(t, l.podField("Deployment/listed", "containers"), l.data("Secret/login"))
		l.preview("--expect-no-changes")
	}})
}

func TestASavedPlanAppliesToAListWithAnUnknown(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		withArgument := func(name, argument string) document { return deployment(name).container("args: ['" + argument + "']") }
		l.chart(`{{ $drawn := randAlphaNum 16 }}`, secret("login", "{{ $drawn }}"), withArgument("drawn", "{{ $drawn }}"),
			withArgument("plain", "{{ .Values.id }}"), withArgument("secret", "{{ .Values.password }}"),
			withArgument("hashed", "{{ sha1sum .Values.password }}"), withArgument("mixed", "{{ .Values.known }}@{{ .Values.id }}"),
			deployment("patched"), deployment("mirrored"))
		l.args["imageRegistries"] = Args{"docker.io": "mirror.example.com"}
		patching := func(name string, container Args) Args {
			container["name"] = "main"
			return Args{"match": Args{"name": name}, "patch": Args{"spec": Args{"template": Args{"spec": Args{"containers": []any{container}}}}}}
		}
		l.Program = func(ctx *pulumi.Context) error {
			id := l.source(ctx, "source")
			password := id.ApplyT(func(string) string { return invariant.Planted + "-later" })
			l.args["values"] = Args{"id": id, "password": pulumi.ToSecret(password), "known": pulumi.ToSecret(invariant.Planted + "-now")}
			l.args["rules"] = []any{patching("patched", Args{"args": []any{pulumi.ToSecret(password)}}), patching("mirrored", Args{"image": id})}
			return l.declare(ctx)
		}
		l.upWithPlan()
		assert.Contains(t, l.podField("Deployment/secret", "containers"), invariant.Planted+"-later")
		l.preview("--expect-no-changes")
	}})
}
