package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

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
			l.chart(append(encoded(".Values.password"), `{{ if ne .Values.engine "pgsql" }}{{ fail "no such engine" }}{{ end }}`)...)
			l.args["values"] = Args{"password": pulumi.ToSecret(password), "engine": pulumi.ToSecret("pgsql")}
			assertHidden(l, l.preview("--diff")+l.upWithPlan("--diff")+l.up("--refresh"))
		},
		"that lookup found": func(_ *testing.T, l *lab) {
			l.create(document{apiVersion: "v1", kind: "Secret", name: "theirs"}.body("data: { key: " + base64.StdEncoding.EncodeToString([]byte(password)) + " }"))
			l.chart(encoded(`(lookup "v1" "Secret" .Release.Namespace "theirs").data.key | b64dec`)...)
			assertHidden(l, l.must(l.Run("up", "--diff")))
		},
		"that was marked later": func(_ *testing.T, l *lab) {
			l.chart(encoded(".Values.password")...)
			l.args["values"] = Args{"password": "<late & long>"}
			l.up()
			l.args["values"] = Args{"password": pulumi.ToSecret("<late & long>")}
			l.up()
			assertHidden(l, "turquoise")
		},
		"in a template's error": func(t *testing.T, l *lab) {
			l.chart(`{{ fail (print "cannot use " (html .Values.password)) }}`)
			l.args["values"] = Args{"password": pulumi.ToSecret(password)}
			assert.Contains(t, l.upFails(), "cannot use &lt;[secret]")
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
			assert.Contains(t, l.mustFail(l.Run("preview")), `Invalid value: "[secret]"`)
			// No dry run can tell beforehand in a namespace that is yet to be made.
			l.args["namespace"], l.args["createNamespace"] = l.ns+"-new", true
			assert.Contains(t, l.upFails(), `Invalid value: "[secret]"`)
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
