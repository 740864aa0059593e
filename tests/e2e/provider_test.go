package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// These tests are about what differs between versions of the Kubernetes provider: from 4.29 on it creates with a plain
// create, and from 4.30 on it keeps nulls.

// onEachProvider runs a test on the provider as it is today, as it was at 4.24, and in compact mode, which needs none.
func onEachProvider(t *testing.T, test func(*testing.T, *lab)) {
	t.Run("today", func(t *testing.T) { test(t, newChildLab(t)) })
	t.Run("4.24", func(t *testing.T) { test(t, newChildLab(t).onOldProvider()) })
	t.Run("compact", func(t *testing.T) { test(t, newCompactLab(t)) })
}

func (l *lab) managers(ref string) (names []string) {
	for _, entry := range l.live(ref).GetManagedFields() {
		names = append(names, entry.Manager)
	}
	return names
}

// The tests below would show nothing if the tests' provider did not do this.
func TestProviderCreatesPlainly(t *testing.T) {
	l := newLab(t).onCLI()
	l.create(configMap("taken", ""))
	name := "new"
	l.Program = func(ctx *pulumi.Context) error {
		args := Args{"apiVersion": "v1", "kind": "ConfigMap", "metadata": Args{"name": name, "namespace": l.ns}, "data": Args{"key": "value"}}
		return ctx.RegisterResource("kubernetes:core/v1:ConfigMap", name, stack.ToInput(args), &pulumi.CustomResourceState{})
	}
	l.up()
	assert.Equal(t, []string{"pulumi-kubernetes"}, l.managers("ConfigMap/new"))
	name = "taken"
	assert.Contains(t, l.upFails(), `configmaps "taken" already exists`)
}

func TestProviderNullsAreQuiet(t *testing.T) {
	onEachProvider(t, func(t *testing.T, l *lab) {
		empty := func(name, body string) document {
			return document{apiVersion: "v1", kind: "Secret", name: name}.body(body)
		}
		l.chart(
			empty("tokens", "stringData:"), empty("no-data", "data:"), empty("braces", "data: {}\nstringData: {}"),
			empty("password", "data:\n  key: {{ \"\" | b64enc }}"), empty("mixed", "stringData: { key: null, user: admin }"),
			document{apiVersion: "v1", kind: "ConfigMap", name: "settings"}.body("data: { key: null }"),
			document{apiVersion: "v1", kind: "Service", name: "web"}.spec("ports: [{ port: 80, targetPort: null, nodePort: null }]"),
			deployment("web").annotate("version", "{{ .Values.version }}").spec("strategy: null").container("env: null, resources: null"),
			job("once").annotate("version", "{{ .Values.version }}").container("resources: null"),
		)
		l.up("-p", "8")
		l.patchAs("operator", "Secret/tokens", `{"data": {"slack": "dG9rZW4="}}`)
		before := l.uids("Secret", "ConfigMap", "Service", "Pod", "Job")
		l.up("--expect-no-changes")
		l.args["values"] = Args{"version": 2}
		l.previewAndUp()
		l.preview("--expect-no-changes")

		assert.Equal(t, before, l.uids("Secret", "ConfigMap", "Service", "Pod", "Job"))
		assert.Equal(t, "dG9rZW4=", field(l.live("Secret/tokens"), "data", "slack"))
		for _, ref := range []string{"Secret/password", "Secret/mixed", "ConfigMap/settings"} {
			assert.Contains(t, l.live(ref).Object["data"], "key", "a pod may need the key of %s, which Helm makes", ref)
		}
	})
}

func TestProviderNullsInACustomResource(t *testing.T) {
	onEachProvider(t, func(t *testing.T, l *lab) {
		crd := strings.Replace(l.widgetCRD().String(), "x-kubernetes-preserve-unknown-fields: true", `properties: { spec: { type: object, properties: {
  size: { type: integer }, extra: { type: object, additionalProperties: { type: string } }, items: { type: array, items: { type: string } },
  values: { type: object, x-kubernetes-preserve-unknown-fields: true } } } }`, 1)
		l.create(crd)
		l.eventually("it is served", func() bool { return l.get("Widget/one") == nil && l.live(l.widgetCRDRef()).Object["status"] != nil })
		widget := l.widget("one").spec("items: null, values: { unset: null }")
		l.chart(widget.spec("extra: null"))
		l.previewAndUp()
		l.chart(widget.spec("extra: { a: b }"))
		l.previewAndUp()
		l.chart(widget.spec("extra: null"))
		l.previewAndUp()
		l.preview("--expect-no-changes")

		spec := l.live("Widget/one").Object["spec"].(map[string]any)
		assert.Empty(t, spec["extra"])
		if !strings.HasSuffix(t.Name(), "4.24") {
			assert.Equal(t, map[string]any{"unset": nil}, spec["values"], "a null in free-form content may mean something")
		}
	})
}

func TestProviderFirstUpgradeDropsFields(t *testing.T) {
	onEachProvider(t, func(t *testing.T, l *lab) {
		port := func(number int) document {
			return document{apiVersion: "v1", kind: "Service", name: "web"}.spec(fmt.Sprintf("ports: [{ name: http, port: %d }]", number))
		}
		l.chart(port(80), deployment("web").container("env: [{ name: MODE, value: plain }]"), deployment("trimmed").container("args: [old]"), deployment("same"))
		l.up("-p", "8")

		l.chart(port(8080), deployment("web").container("env: [{ name: MODE, valueFrom: { fieldRef: { fieldPath: metadata.name } } }]"),
			deployment("trimmed"), deployment("same").annotate("new", "annotation"))
		assert.Regexp(t, `2 workloads to roll, .*: Deployment \S+/trimmed, Deployment \S+/web\s`, l.previewAndUp())
		assert.Regexp(t, `^\[map\[name:http port:8080 [^]]*\]\]$`, fmt.Sprint(l.live("Service/web").Object["spec"].(map[string]any)["ports"]))
		assert.NotContains(t, l.podField("Deployment/web", "containers"), "plain")
		assert.NotContains(t, l.podField("Deployment/trimmed", "containers"), "old")
		l.preview("--expect-no-changes")
	})
}

func TestProviderFirstUpgradeIsStillRefusedForAnImmutableField(t *testing.T) {
	l := newChildLab(t)
	crd := strings.Replace(l.widgetCRD().String(), "x-kubernetes-preserve-unknown-fields: true",
		`properties: { spec: { type: object, properties: { size: { type: integer, x-kubernetes-validations: [{ rule: "self == oldSelf" }] } } } }`, 1)
	l.chart(crd, l.widget("one"))
	l.up()
	l.chart(crd, strings.Replace(l.widget("one").String(), "size: 1", "size: 2", 1), job("migrate").hook("pre-upgrade"))
	assert.Contains(t, l.upFails(), "the cluster would refuse 1 object")
	assert.Empty(t, l.creations("Job"))
}

func TestProviderCreatedObjectIsTakenUpWithAnotherValue(t *testing.T) {
	t.Run("after a killed install", func(t *testing.T) {
		l := newChildLab(t)
		l.expectKills()
		proxy := l.throughProxy()
		l.chart(deployment("web").versioned())
		l.kill(l.upUntil(proxy, "apply", "/deployments/web"))
		l.args["values"] = Args{"version": 2}
		l.previewAndUp()
		assert.Equal(t, "app:2", l.image("Deployment/web"))
		l.preview("--expect-no-changes")
	})
	login := document{apiVersion: "v1", kind: "Secret", name: "login"}.body(`data: { key: '{{ printf "v%v" .Values.version | b64enc }}' }`)
	for name, install := range map[string]func(*lab){
		"after a destroy that kept it": func(l *lab) {
			l.chart(login.keep())
			l.up()
		},
		"after it was kept by hand": func(l *lab) {
			l.chart(login)
			l.up()
			l.patch("Secret/login", `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
			l.chart(configMap("other", ""))
			l.up()
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newChildLab(t)
			install(l)
			l.destroy()
			uid := l.live("Secret/login").GetUID()
			l.chart(login.keep())
			l.args["values"] = Args{"version": 2}
			l.previewAndUp()
			assert.Equal(t, []any{"v2", uid}, []any{l.data("Secret/login"), l.live("Secret/login").GetUID()})
			l.preview("--expect-no-changes")
		})
	}
}

func TestProviderRollbackDropsWhatACreateWrote(t *testing.T) {
	l := newAtomicLab(t)
	db := func(size string) document {
		return statefulSet("db").spec("volumeClaimTemplates: [{ metadata: { name: data }, spec: { accessModes: [ReadWriteOnce], resources: { " +
			"requests: { storage: " + size + " } } } }]")
	}
	l.chart(db("1Gi"), statefulSet("cache"), reselected(deployment("web")))
	l.up("-p", "8")
	const added = "env: [{ name: ADDED, value: x }]"
	l.chart(db("2Gi").container(added), deployment("web").container(added), job("hook").hook("post-upgrade").sim("exit", "1"),
		statefulSet("cache").spec("podManagementPolicy: Parallel").container(added))
	assert.Contains(t, l.upFails("-p", "8"), "rolled back")
	for _, ref := range []string{"StatefulSet/db", "StatefulSet/cache", "Deployment/web"} {
		assert.NotContains(t, l.podField(ref, "containers"), "ADDED", ref)
	}
	assert.Equal(t, "OrderedReady", field(l.live("StatefulSet/cache"), "spec", "podManagementPolicy"))
}

// In each of these, a create meets an object that exists.
func TestProviderAlreadyExists(t *testing.T) {
	t.Run("skipAwait and a changed Job", func(t *testing.T) {
		l := newChildLab(t)
		l.args["skipAwait"] = true
		// Its pod takes a while to stop, and the Job is deleted only then.
		l.chart(job("once").versioned().sim("run", "1h").sim("stop", "2s"))
		l.up()
		l.eventually("it runs", func() bool {
			return len(l.list("Pod")) == 1 && field(&l.list("Pod")[0], "status", "phase") == "Running"
		})
		l.args["values"] = Args{"version": 2}
		l.up()
		assert.Equal(t, []any{"app:2", true}, []any{l.image("Job/once"), l.live("Job/once").GetDeletionTimestamp() == nil})
	})
	t.Run("the default ServiceAccount of a new Namespace", func(t *testing.T) {
		l := newChildLab(t)
		l.ns += "-new"
		l.args["namespace"], l.args["createNamespace"] = l.ns, true
		l.chart(serviceAccount("default").body("automountServiceAccountToken: false"))
		l.up()
		assert.Equal(t, false, l.live("ServiceAccount/default").Object["automountServiceAccountToken"])
		l.preview("--expect-no-changes")
	})
	t.Run("a retained child is replaced", func(t *testing.T) {
		l := newChildLab(t)
		l.chart(service("web").keep())
		l.up()
		uid := l.live("Service/web").GetUID()
		l.up("--replace", l.urn("Service", "/web"))
		assert.Equal(t, uid, l.live("Service/web").GetUID())
		l.preview("--expect-no-changes")
	})
	t.Run("a protected object is missing at a refresh", func(t *testing.T) {
		l := newChildLab(t)
		l.options = []pulumi.ResourceOption{pulumi.Protect(true)}
		l.chart(service("web"), claim("data", "ReadWriteOnce"))
		l.up()
		l.remove("Service/web")
		l.remove("PersistentVolumeClaim/data")
		l.up("--refresh")
		assert.Len(t, l.names("Service", "PersistentVolumeClaim"), 2)
		l.preview("--expect-no-changes")
	})
}

func TestProviderTemplatesSeeTheServersVersionAsHelmsDo(t *testing.T) {
	l := newLab(t)
	l.throughProxy().Inject(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"major": "1", "minor": "34+", "gitVersion": "v1.34.3-gke.1"}`)
	}, func(r *http.Request) bool { return r.URL.Path == "/version" })
	l.chart(configMap("{{ .Release.Name }}", "{{ with .Capabilities.KubeVersion }}{{ .Version }} {{ .GitVersion }} {{ .Major }} {{ .Minor }}{{ end }}"))
	l.up()
	l.helm("install", "helm", l.dir)
	require.Contains(t, l.data("ConfigMap/helm"), "-gke.1")
	assert.Equal(t, l.data("ConfigMap/helm"), l.data("ConfigMap/app"))
}

func TestProviderTwoOfChartwavesChangeAConfigMapEach(t *testing.T) {
	l := newChildLab(t).onCLI()
	l.chart(configMap("{{ .Release.Name }}", "v{{ .Values.version }}"))
	l.Program = func(ctx *pulumi.Context) (err error) {
		for _, name := range []string{"first", "second"} {
			provider := &pulumi.ProviderResourceState{}
			err = errors.Join(err, ctx.RegisterResource("pulumi:providers:chartwave", name, nil, provider))
			_, failed := stack.NewChart(ctx, stack.Chartwave, name, l.args, pulumi.Provider(provider))
			err = errors.Join(err, failed)
		}
		return err
	}
	l.up()
	before := l.uids("ConfigMap")
	l.args["values"] = Args{"version": 2}
	l.previewAndUp()
	assert.Equal(t, []any{"v2", "v2", before}, []any{l.data("ConfigMap/first"), l.data("ConfigMap/second"), l.uids("ConfigMap")})
	l.args["values"] = Args{"version": 3}
	l.must(l.Run("up", "--refresh"))
	assert.Equal(t, []any{"v3", "v3", before}, []any{l.data("ConfigMap/first"), l.data("ConfigMap/second"), l.uids("ConfigMap")})
	l.preview("--expect-no-changes")
}
