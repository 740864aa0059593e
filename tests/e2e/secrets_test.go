package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// The invariants look for "hunter2" in every output, state and plan. These tests put it in unusual places.

func TestNoSecretShows(t *testing.T) {
	const password = `<hunter2 & "co's"/é>`
	encodings := map[string]string{
		"html": "html .", "js": "js .", "spaces": `replace " " "%20" .`, "twice": "toJson . | toJson", "upper": "upper .", "base32": "b32enc .",
		"url": `urlJoin (dict "scheme" "https" "host" "db" "path" .)`, "sum": "sha256sum .",
	}
	encoded := func(value string) (documents []any) {
		for name, pipeline := range encodings {
			documents = append(documents, fmt.Sprintf(
				`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {key: {{ with %s }}{{ %s | quote }}{{ end }}, open: turquoise}}`, name, value, pipeline))
		}
		return documents
	}
	assertHidden := func(l *lab, seen string) {
		assert.Contains(l.t, seen, "turquoise")
		for name := range encodings {
			assert.NotContains(l.t, seen+l.saveState(), strings.Trim(l.data("ConfigMap/"+name), `"\`), name)
		}
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"in any encoding": func(_ *testing.T, l *lab) {
			// A stand-in for the engine fails the templates.
			l.file("templates/check.yaml", `{{ if ne .Values.engine "pgsql" }}{{ fail "no such engine" }}{{ end }}`)
			l.chart(encoded(".Values.password")...)
			l.args["values"] = Args{"password": pulumi.ToSecret(password), "engine": pulumi.ToSecret("pgsql")}
			assertHidden(l, l.preview("--diff")+l.upWithPlan("--diff")+l.up("--refresh"))
		},
		"that lookup found": func(_ *testing.T, l *lab) {
			l.create(document{apiVersion: "v1", kind: "Secret", name: "theirs"}.body("data: { key: " + base64.StdEncoding.EncodeToString([]byte(password)) + " }"))
			l.chart(encoded(`(lookup "v1" "Secret" .Release.Namespace "theirs").data.key | b64dec`)...)
			assertHidden(l, l.must(l.Run("up", "--diff")))
		},
		"that is a snippet, which a transform still reads": func(t *testing.T, l *lab) {
			l.expect(invariant.SucceedsTruly, `Deployment/web differs in .*image`)
			l.options = []pulumi.ResourceOption{mirroring}
			l.chart("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {{ .Values.snippet | nindent 2 }}",
				deployment("web").container("args: {{ fromYaml .Values.snippet | keys | toJson }}"),
				job("migrate").hook("pre-install,pre-upgrade").container("args: {{ fromYaml .Values.snippet | keys | toJson }}"))
			seen := ""
			for _, key := range []string{"kiwi", "lime"} {
				l.args["values"] = Args{"snippet": pulumi.ToSecret(key + ": plum\nb: c")}
				seen += l.preview("--diff") + l.upWithPlan("--diff") + l.up("--refresh") + l.saveState()
			}
			assert.Equal(t, []any{"plum", "mirror/app:1"}, []any{field(l.live("ConfigMap/settings"), "data", "lime"), l.image("Deployment/web")})
			l.args["values"] = Args{"snippet": "b: c"}
			assert.NotRegexp(t, `\b(kiwi|lime|plum)\b`, seen+l.up("--diff"))
		},
		"that fails a template with a placeholder": func(t *testing.T, l *lab) {
			l.chart(`{{ if ne .Values.key "plum" }}{{ fail "no such key" }}{{ end }}`,
				configMap("settings", "{{ upper .Values.key }}"), service("web"), deployment("web"))
			l.args["values"] = Args{"key": pulumi.ToSecret("plum")}
			seen := l.upWithPlan("--diff")
			assert.Contains(t, seen, "all fields of ConfigMap")
			l.args["upgradeTrigger"] = 1
			assert.NotContains(t, seen+l.upWithPlan("--diff")+l.up("--refresh", "--expect-no-changes")+l.saveState(), "PLUM")
		},
		"and a word that only equals a looked-up one is no secret": func(t *testing.T, l *lab) {
			l.create(secret("theirs", "mongodb"))
			l.chart(secret("copy", `{{ (lookup "v1" "Secret" .Release.Namespace "theirs").data.key | b64dec }}`), claim("data-mongodb", "ReadWriteOnce"))
			for version := range 3 {
				l.args["upgradeTrigger"] = version
				assert.NotContains(t, l.up(), "secret in its name")
			}
		},
		"in a claim that has no class": func(_ *testing.T, l *lab) {
			l.chart(strings.Replace(claim("data", "ReadWriteOnce").annotate("token", "{{ .Values.size }}").String(), "1Gi", "{{ .Values.size }}", 1))
			l.args["values"] = Args{"size": pulumi.ToSecret("17Gi")}
			l.up()
			defer l.survives("PersistentVolumeClaim/data")()
			l.up("--expect-no-changes")
			l.args["upgradeTrigger"], l.args["rules"] = 1, []any{Args{"match": Args{}, "annotations": Args{"team": "shop"}}}
			l.up()
		},
		"that was marked later": func(_ *testing.T, l *lab) {
			l.chart(append(encoded(".Values.password"), deployment("web").container("args: [{{ upper .Values.password | quote }}]"),
				service("web").annotate("note", "{{ upper .Values.password }}"),
				job("migrate").hook("pre-upgrade").container("args: [{{ upper .Values.password | quote }}]"))...)
			l.args["values"] = Args{"password": "<late & long>"}
			l.up()
			l.args["values"] = Args{"password": pulumi.ToSecret("<late & long>")}
			assertHidden(l, "turquoise"+l.preview("--diff")+l.up("--diff"))
		},
		"in a template's error": func(t *testing.T, l *lab) {
			l.chart(`{{ fail (print "cannot use " (html .Values.password)) }}`)
			l.args["values"] = Args{"password": pulumi.ToSecret(password)}
			assert.Regexp(t, `(?m)cannot use \[secret\]$`, l.upFails())
		},
		"in pieces, in a template's error and in the server's": func(t *testing.T, l *lab) {
			l.args["values"] = Args{"settings": pulumi.ToSecret(`{"password": "plum!"}`)}
			l.chart(`{{ fail (print "too short: " (fromJson .Values.settings).password | upper) }}`)
			seen := l.upFails()
			assert.Contains(t, seen, "all.yaml")
			l.chart(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {token: "{{ (fromJson .Values.settings).password }}"}}}`)
			assert.NotContains(t, strings.ToLower(seen+l.upFails()), "plum")
		},
		"in a revision of Helm's that rollbackTo names": func(t *testing.T, l *lab) {
			l.chart(configMap("settings", "{{ upper .Values.password }}"))
			l.helm("install", "app", l.dir, "--set", "password=mango")
			l.args["adopt"], l.args["values"] = true, Args{"password": pulumi.ToSecret("papaya")}
			l.up()
			l.args["rollbackTo"] = 1
			assert.NotContains(t, l.up("--diff")+l.saveState(), "MANGO")
			assert.Equal(t, "MANGO", l.data("ConfigMap/settings"))
		},
		"that was generated": func(t *testing.T, l *lab) {
			l.file("templates/generated.yaml", generatedValues)
			seen := l.must(l.Run("up", "--diff")) + l.up("--refresh")
			assert.NotContains(t, seen+l.saveState(), l.data("Secret/generated"))
		},
		"in a rule's annotation": func(t *testing.T, l *lab) {
			l.chart(configMap("settings", ""), job("migrate").hook("pre-install"))
			l.args["rules"] = []any{Args{"match": Args{}, "annotations": Args{"token": pulumi.ToSecret("rule-hunter2")}}}
			l.up("--diff")
			assert.Equal(t, "rule-hunter2", l.live("ConfigMap/settings").GetAnnotations()["token"])
		},
		"in a label that the server refuses": func(t *testing.T, l *lab) {
			l.onCLI().chart(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {token: "{{ .Values.token }}"}}}`)
			l.args["values"] = Args{"token": pulumi.ToSecret("hunter2!")}
			assert.Contains(t, l.mustFail(l.Run("preview")), "Invalid value: [secret]")
			// No dry run can tell beforehand in a namespace that is yet to be made.
			l.args["namespace"], l.args["createNamespace"] = l.ns+"-new", true
			assert.Contains(t, l.upFails(), "Invalid value: [secret]")
		},
		"in yaml that does not parse": func(t *testing.T, l *lab) {
			l.chartType = stack.Manifests
			delete(l.args, "chart")
			l.args["yaml"] = pulumi.ToSecret("kind: Secret\nstringData: { key: *hunter2 }\n")
			assert.Contains(t, l.upFails(), "input yaml: line 1 is not valid")
		},
		"in an adopted claim's annotation": func(t *testing.T, l *lab) {
			l.chart(claim("data", "ReadWriteOnce").annotate("token", "{{ .Values.token }}"))
			l.helm("install", "app", l.dir, "--set", "token=claim-hunter2")
			isKept := l.survives("PersistentVolumeClaim/data")
			l.args["values"], l.args["adopt"] = Args{"token": pulumi.ToSecret("claim-hunter2")}, true
			l.must(l.Run("up", "--diff"))
			assert.Contains(t, l.preview("--expect-no-changes"), "unchanged")
			isKept()
		},
	})
}

func TestARefreshAfterHelmRollbackShowsNoSecretOfThatRevision(t *testing.T) {
	l := newChildLab(t)
	l.args["values"] = Args{"pw": pulumi.ToSecret(invariant.Planted)}
	dropped := configMap("dropped", "stays")
	l.chart(configMap("changed", "pg://u:{{ .Values.pw }}@db"), dropped.body("binaryData: {pw: {{ b64enc .Values.pw }} }"))
	l.up()
	l.chart(configMap("changed", "pg://u@db"), dropped)
	l.up()
	l.chart(configMap("changed", "pg://u@other"), dropped)
	l.up()
	l.helm("rollback", "app", "1")
	assert.NotContains(t, l.must(l.Run("refresh", "--diff"))+l.saveState(), invariant.Planted)
}
