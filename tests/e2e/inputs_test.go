package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

func TestManifestsAsPeopleWriteThem(t *testing.T) {
	l := newChildLab(t)
	l.file("templates/list.yaml", "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: one}}\n"+
		"- {apiVersion: v1, kind: ConfigMap, metadata: {name: two}}\n---\napiVersion: v1\nkind: List\nitems: []\n")
	l.file("templates/windows.yaml", "\ufeff---\r\n# nothing\r\n---\r\napiVersion: v1\r\nkind: Service\r\nmetadata:\r\n  name: windows\r\n  annotations:\r\n"+
		"spec:\r\n  ports: [{port: 80}]\r\n---\r\n")
	l.file("templates/role.yaml", "apiVersion: "+rbacVersion+"\nkind: ClusterRole\nmetadata: {name: "+l.ns+", namespace: "+l.ns+"}\n")
	l.file("templates/again.yaml", manifest(configMap("twice", "same")))
	l.chart(configMap("twice", "same"), secret("private", "hunter2-hunter2"), configMap("kept", "").keep())
	l.file("crds/widget.yaml", manifest(l.widgetCRD()))
	l.args["skipCrds"] = true
	l.up()
	assert.Nil(t, l.get(l.widgetCRDRef()))

	assert.Equal(t, []string{"ConfigMap/kept", "ConfigMap/one", "ConfigMap/twice", "ConfigMap/two", "Service/windows"}, l.names("ConfigMap", "Service"))
	assert.Equal(t, "app:"+l.ns+"/"+l.ns, l.resource("ClusterRole", "").URN.Name(), "Chart v4's name")
	state, err := os.ReadFile(l.StateFile())
	require.NoError(t, err)
	assert.NotContains(t, string(state), "hunter2")
	assert.NotContains(t, string(state), base64.StdEncoding.EncodeToString([]byte("hunter2-hunter2")))
	l.preview("--expect-no-changes")
	l.destroy()
	assert.Equal(t, []string{"ConfigMap/kept"}, l.names("ConfigMap", "Service", "Secret"))
}

func TestValuesMeanWhatTheyMeanInAHelmValuesFile(t *testing.T) {
	l := newLab(t).onCLI()
	defaults := "map: {a: 1, b: 2}\nlist: [1]\nfileMap: {a: 1, b: 2}\nfileList: [1]\nboth: default\n"
	show := `{{ omit .Values "sub" "global" | toJson }} {{ .Values.big }}`
	l.file("values.yaml", defaults)
	l.chart(configMap("top", show), configMap("facts", `{{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has "made.up/v1" }}`))
	l.file("charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0\n")
	l.file("charts/sub/values.yaml", defaults)
	l.file("charts/sub/templates/all.yaml", manifest(configMap("sub", show)))
	file := write(t, filepath.Join(t.TempDir(), "file.yaml"),
		"\ufefffileMap: {a: null}\r\nfileList: []\r\nboth: file\r\nsub: {fileMap: {b: null}, fileList: []}\r\n")
	inline := `{"map": {"a": null}, "list": [], "big": 10000000, "both": "inline", "sub": {"map": {"b": null}, "list": []}}`

	// Pulumi's Go SDK drops a nil before it reaches any provider, so this program runs on Node.js.
	l.Program = nil
	write(t, filepath.Join(l.Dir, "Pulumi.yaml"), "name: test\nruntime: nodejs\n")
	write(t, filepath.Join(l.Dir, "package.json"), `{"main": "index.js"}`)
	require.NoError(t, os.Symlink(filepath.Join(tools.Root(), ".tools", "node", "node_modules"), filepath.Join(l.Dir, "node_modules")))
	write(t, filepath.Join(l.Dir, "index.js"), fmt.Sprintf(`const pulumi = require("@pulumi/pulumi");
const provider = new pulumi.ProviderResource("kubernetes", "cluster", { namespace: %q });
new pulumi.ComponentResource("chartwave:index:Chart", "app", {
	chart: %q, kubeVersion: "1.31.2", apiVersions: ["made.up/v1"], values: %s, valueYamlFiles: [new pulumi.asset.FileAsset(%q)],
}, { provider }, true);
`, l.ns, l.dir, inline, file))
	l.up()

	expected := l.helm("template", "app", l.dir, "-f", file, "-f", write(t, filepath.Join(t.TempDir(), "inline.json"), inline))
	for _, name := range []string{"top", "sub"} {
		assert.Contains(t, expected, "'"+l.data("ConfigMap/"+name)+"'")
	}
	assert.Contains(t, l.data("ConfigMap/top"), `"list":[],"map":{"b":2}} 1e+07`)
	assert.Equal(t, "v1.31.2 true", l.data("ConfigMap/facts"))
}

func TestBadInputNamesItsCauseAndChangesNothing(t *testing.T) {
	l := newLab(t)
	proxy := l.throughProxy()
	good, base := manifest(configMap("a", "")), l.args
	l.file("values.schema.json", `{"properties": {"replicas": {"type": "integer"}}}`)
	for _, c := range []struct {
		template string
		args     Args
		want     []string
	}{
		{manifest(configMap("a", "").after("/ConfigMap/b"), configMap("b", "").after("/ConfigMap/a")), nil,
			[]string{"dependency cycle: ConfigMap " + l.ns + "/b", "waits for ConfigMap " + l.ns + "/a (depends-on annotation)"}},
		{manifest(configMap("a", "").after("apps/ConfigMap/settings"), configMap("settings", "").annotate("config.kubernetes.io/depends-on", "a")), nil,
			[]string{`did you mean "/namespaces/` + l.ns + `/ConfigMap/settings"`, `depends-on is "a"; expected GROUP/`}},
		{manifest(configMap("fixed", "other")), nil, []string{"rendered twice", "app/templates/all.yaml", "app/templates/fixed.yaml"}},
		{"kind: ConfigMap\nmetadata:\n  name: a\n data: {}\n", nil, []string{"app/templates/all.yaml", "line 3"}},
		{manifest(document{apiVersion: "nothing.example.com/v1", kind: "Thing", name: "a"}), nil, []string{"the cluster does not serve Thing"}},
		{good, Args{"valueYamlFiles": []any{pulumi.NewFileAsset(write(t, filepath.Join(t.TempDir(), "bad.yaml"), "a: 1\n---\nb: [\n"))}},
			[]string{"bad.yaml", "line 3"}},
		{good, Args{"values": Args{"replicas": "two"}}, []string{"replicas", "want integer"}},
		{good, Args{"timeoutSecs": 1, "rules": []any{Args{"match": Args{"knd": "x"}}}},
			[]string{`no input "timeoutSecs"; the nearest is "timeoutSeconds"`, `no input "rules[0].match.knd"; the nearest is "kind"`}},
		{good, Args{"rules": []any{Args{"dependsOn": []any{Args{"kind": "Job"}}}}}, []string{`rules[0].dependsOn[0] {kind: "Job"} matches no object`}},
		{"{{ range until 20001 }}\n---\nkind: ConfigMap\n{{ end }}", nil, []string{"objects; the limit is 20000"}},
		{"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: " + strings.Repeat("[", 250) + strings.Repeat("]", 250) + "}", nil,
			[]string{"levels deep; the limit is 200"}},
		{`# {{ repeat 68000000 "x" }}`, nil, []string{"the limit is 64 MiB"}},
		{good, Args{"rules": []any{Args{"match": Args{"name": "a"}, "patch": []any{Args{"op": "remove", "path": "/data/nothing"}}}}},
			[]string{"ConfigMap " + l.ns + "/a (app/templates/all.yaml): rules[0].patch does not apply", "/data/nothing"}},
		{good, Args{"rules": []any{Args{"patch": "metadata: {name: b}"}}}, []string{"it changes the object's kind, name or namespace"}},
		{good, Args{"chart": "./missing"}, []string{"there is no folder or archive at"}},
		{good, Args{"postRenderer": Args{"command": "true"}}, []string{"printed no object"}},
	} {
		l.file("templates/fixed.yaml", manifest(configMap("fixed", "one"), job("first").hook("pre-install")))
		l.file("templates/all.yaml", c.template)
		l.args = base
		l.args = l.with(c.args)
		output := l.upFails()
		for _, want := range c.want {
			assert.Contains(t, output, want)
		}
	}
	assert.Zero(t, proxy.Writes.Load())
}

func TestAConfigMapChangeKeepsItsDeployment(t *testing.T) {
	l := newLab(t)
	l.chart(configMap("settings", "{{ .Values.level }}"), configMap("kept", "{{ .Values.level }}").keep(),
		deployment("web").pod("volumes: [{ name: v, configMap: { name: settings } }]"))
	l.up()
	before := l.uids("Deployment", "Pod")
	l.args["values"] = Args{"level": "debug"}
	l.up()
	assert.Equal(t, "debug", l.data("ConfigMap/settings"))
	assert.Equal(t, "debug", l.data("ConfigMap/kept"))
	assert.Equal(t, before, l.uids("Deployment", "Pod"))
}

func TestAVolumeIsNeverReplacedUnlessARuleAllowsIt(t *testing.T) {
	l := newLab(t)
	l.expect(invariant.DeletesSafely, `PersistentVolumeClaim/data holds data`) // a rule allows it in the end
	l.chart(claim("data", "ReadWriteOnce"), configMap("witness", "1"))
	l.up()
	uid := l.live("PersistentVolumeClaim/data").GetUID()

	for fieldName, changed := range map[string]document{
		"accessModes": claim("data", "ReadWriteMany"), "storageClassName": claim("data", "ReadWriteOnce").spec("storageClassName: late"),
	} {
		l.chart(changed, configMap("witness", "2"))
		assert.Contains(t, l.upFails(), "PersistentVolumeClaim "+l.ns+"/data: spec."+fieldName+" cannot change")
	}
	assert.Equal(t, "1", l.data("ConfigMap/witness"))

	l.chart(claim("data", "ReadWriteOnce").spec("storageClassName: standard"))
	l.up()
	assert.Equal(t, uid, l.live("PersistentVolumeClaim/data").GetUID(), "spelling out the default class is no change")

	l.chart(claim("data", "ReadWriteMany"))
	l.args["rules"] = []any{Args{"match": Args{"name": "data"}, "allowReplace": true}}
	l.create(pod("user").pod(mounting("data")))
	l.eventually("it has run", func() bool { return field(l.live("Pod/user"), "status", "phase") == "Succeeded" })
	assert.Contains(t, l.upFails(), "cannot be replaced while Pod user mounts it")
	l.remove("Pod/user")
	l.up()
	assert.NotEqual(t, uid, l.live("PersistentVolumeClaim/data").GetUID())
}

func TestAnUnknownInputInARealUpDeletesNothing(t *testing.T) {
	l := newChildLab(t)
	l.chart(configMap("settings", "{{ .Values.from }}"), deployment("web"))
	l.up()
	before := l.uids("ConfigMap", "Deployment")
	l.Program = func(ctx *pulumi.Context) error {
		l.args["values"] = Args{"from": l.source(ctx, "Not_A_Name")}
		return l.declare(ctx)
	}
	assert.Contains(t, l.upFails("--continue-on-error"), "input values is unknown")
	assert.Equal(t, before, l.uids("ConfigMap", "Deployment"))
	l.resource("Deployment", "/web")
}

func TestAPostRendererRunsEveryTimeAndItsChangeIsAnUpgrade(t *testing.T) {
	l := newLab(t)
	l.chart(configMap("settings", "COLOUR"), secret("password", "{{ randAlphaNum 12 }}"), configMap("hook", "{{ .Release.Revision }}").hook("pre-upgrade"))
	script := filepath.Join(t.TempDir(), "render")
	// It fails if it runs twice at once.
	paint := func(colour string) {
		write(t, script, "#!/bin/sh -e\nmkdir $0.lock\nsleep 0.05\nsed -e s/$1/"+colour+"/ -e '/^#/d'\nrmdir $0.lock\n")
	}
	l.args["postRenderer"] = Args{"command": script, "args": []any{"COLOUR"}}
	paint("red")
	l.up()
	l.preview("--expect-no-changes")
	paint("blue")
	l.up()
	assert.Equal(t, "blue", l.data("ConfigMap/settings"))
	assert.Equal(t, "2", l.data("ConfigMap/hook"))
	assert.Contains(t, l.helm("get", "manifest", "app"), "key: blue")
}

func TestRenderYamlToDirectoryNeedsNoCluster(t *testing.T) {
	l := newChildLab(t)
	l.useKubeconfig(nowhere())
	l.file("crds/widget.yaml", manifest(l.widgetCRD()))
	l.chart(deployment("web"), l.widget("one"), job("migrate").hook("pre-install"), pod("check").hook("test"))
	out := t.TempDir()
	l.args["includeHooks"] = true
	l.Program = func(ctx *pulumi.Context) error {
		return l.declare(ctx, kubeProvider(ctx, "files", Args{"renderYamlToDirectory": out}))
	}
	l.up()
	files, err := filepath.Glob(filepath.Join(out, "*", "*.yaml"))
	require.NoError(t, err)
	var kinds []string
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.NotRegexp(t, `chartwave/|meta\.helm\.sh|waitFor|FieldManager`, string(content))
		kinds = append(kinds, strings.Split(filepath.Base(file), "-")[1])
	}
	assert.ElementsMatch(t, []string{"customresourcedefinition", "deployment", "job", "widget"}, kinds)
}

func TestAStatefulSetThatDeletesItsClaimsIsNotReplaced(t *testing.T) {
	l := newLab(t)
	l.chart(statefulSet("db").spec("persistentVolumeClaimRetentionPolicy: { whenDeleted: Delete }, volumeClaimTemplates: " +
		"[{ metadata: { name: data }, spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: {{ .Values.size }} } } } }]"))
	l.args["values"] = Args{"size": "1Gi"}
	l.up()
	before := l.uids("StatefulSet", "PersistentVolumeClaim")
	l.args["values"] = Args{"size": "2Gi"}
	assert.Contains(t, l.upFails(), "a change to spec.volumeClaimTemplates replaces it")
	assert.Equal(t, before, l.uids("StatefulSet", "PersistentVolumeClaim"))
}
