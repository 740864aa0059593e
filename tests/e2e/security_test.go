package e2e

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

func TestSecretsStaySecretWhereverATemplatePutsThem(t *testing.T) {
	l := newLab(t).onCLI()
	const inline, inFile, lookedUp, folded = "inline-hunter2", "file-hunter2", "lookup-hunter2", "folded-hunter2"
	const decoded = "decoded-hunter2"
	l.create(secret("theirs", lookedUp))
	theirs := `(lookup "v1" "Secret" .Release.Namespace "theirs").data.key`
	l.chart(
		configMap("plain", "postgres://u:{{ .Values.password }}@db").body("binaryData: { b: {{ printf \"u:%s\" .Values.password | b64enc }} }"),
		configMap("others", "{{ .Values.token }}").annotate("copy", "{{ "+theirs+" | b64dec }}").annotate("encoded", "{{ "+theirs+" }}"),
		configMap("decoded", "{{ .Values.encoded | b64dec }}"),
		configMap("readable", "{{ .Values.colour }}"), deployment("web").container(`env: [{ name: P, value: "{{ .Values.password }}" }]`),
		job("hook").hook("pre-upgrade,pre-delete").sim("log", "using {{ .Values.password }}").sim("exit", "{{ .Values.exit | default 0 }}").
			annotate("helm.sh/hook-output-log-policy", "hook-succeeded"),
		`{{ if .Values.complain }}{{ fail (print "bad password " .Values.password) }}{{ end }}`,
	)
	l.file("templates/folded.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: folded}, data: {key: {{ pick .Values "dsn" | toYaml | quote }} }}`)
	l.file("templates/NOTES.txt", "Sign in with {{ .Values.password }}.")
	values := Args{"password": pulumi.ToSecret(inline), "colour": "turquoise", "dsn": pulumi.ToSecret(strings.Repeat("option=value ", 8) + folded)}
	values["encoded"] = pulumi.ToSecret(base64.StdEncoding.EncodeToString([]byte(decoded)))
	l.args["values"], l.args["valueYamlFiles"] = values, []any{pulumi.ToSecret(pulumi.NewStringAsset("token: " + inFile))}

	var seen []string
	readState := func() {
		state, err := os.ReadFile(l.StateFile())
		require.NoError(t, err)
		seen = append(seen, string(state))
	}
	seen = append(seen, l.preview("--diff"))
	assert.Contains(t, seen[0], "turquoise")
	seen = append(seen, l.up("--diff"))
	readState()
	assert.Contains(t, l.data("ConfigMap/plain"), inline)
	assert.Equal(t, decoded, l.data("ConfigMap/decoded"))
	assert.Regexp(t, `\n .*`+folded, l.data("ConfigMap/folded"))
	// This run reuses the stored render, and does no lookup.
	seen = append(seen, l.up("--refresh", "--expect-no-changes"))
	readState()
	values["complain"] = true
	seen = append(seen, l.upFails())
	assert.Contains(t, seen[len(seen)-1], "bad password [secret]")
	values["complain"], values["exit"] = false, 1
	seen = append(seen, l.upFails())
	assert.Contains(t, seen[len(seen)-1], "using [secret]")
	seen = append(seen, l.mustFail(l.Run("destroy", "--skip-preview")))
	assert.Contains(t, seen[len(seen)-1], "using [secret]")

	for _, value := range []string{inline, inFile, lookedUp, folded, decoded, "u:" + inline} {
		for _, text := range seen {
			assert.NotContains(t, text, value)
			assert.NotContains(t, text, base64.RawStdEncoding.EncodeToString([]byte(value)))
		}
	}
}

// restrict makes the lab's commands those of a user with one Role.
func (l *lab) restrict(rules string) {
	l.create(role("deployer", rules))
	l.create(roleBinding("deployer", "{ kind: User, name: "+l.ns+" }"))
	l.useKubeconfig(shared.KubeconfigFor(shared.Config.Host, l.ns))
}

func TestTheManualsRoleIsEnough(t *testing.T) {
	l := newLab(t)
	manual, err := os.ReadFile(filepath.Join(tools.Root(), "docs", "troubleshooting.md"))
	require.NoError(t, err)
	_, rules, found := strings.Cut(string(manual), "\nrules:")
	require.True(t, found)
	rules, _, _ = strings.Cut(rules, "```")
	l.restrict(rules)
	l.chart(service("web"), deployment("web").versioned(), configMap("settings", "{{ .Values.version }}"),
		claim("data", "ReadWriteOnce").spec("storageClassName: late"), job("hook").hook("pre-install,pre-upgrade,pre-delete"))
	l.args["createNamespace"] = true
	assert.NotContains(t, l.must(l.Run("up", "-p", "1")), "forbidden")
	l.args["values"] = Args{"version": 2}
	l.up()
	l.destroy()
	assert.Len(t, l.creations("Job"), 3)
	assert.Empty(t, l.names("Deployment", "Secret", "Job"))
}

func TestARefusedReadIsAnErrorOrAFallback(t *testing.T) {
	l := newLab(t)
	l.restrict(`[{ apiGroups: [""], resources: [secrets], verbs: ["*"] }, { apiGroups: [""], resources: [services], verbs: [get, create, patch] },
  { apiGroups: [apps], resources: [deployments], verbs: [get, list, create, patch] }]`)
	l.chart(service("web"), deployment("web").sim("start", "2s"))
	assert.Contains(t, l.upFails(), `cannot list resource "services"`)
	assert.Empty(t, l.names("Secret", "Deployment"))

	l.chart(deployment("web").sim("start", "5s"))
	assert.Contains(t, l.up(), "stuck pods will go unnoticed")
	assert.True(t, sighting{Unstructured: l.live("Deployment/web")}.ready(), "it polled, for want of a watch")
}

func TestStuckPodsAreNoticedOnceTheyCanBeListed(t *testing.T) {
	l := newLab(t)
	l.restrict(`[{ apiGroups: ["", apps], resources: [secrets, deployments, replicasets], verbs: ["*"] }]`)
	l.chart(deployment("web").sim("error", "ImagePullBackOff"))
	l.args["stuckSeconds"], l.args["timeoutSeconds"] = 2, 60
	up := l.startUp()
	l.eventually("the list has failed", func() bool { return strings.Contains(up.Output(), "stuck pods will go unnoticed") })
	l.patch("Role/deployer", `[{"op": "add", "path": "/rules/0/resources/-", "value": "pods"}]`)
	assert.Contains(t, l.mustFail(up.Wait()), "a pod has been stuck in ImagePullBackOff")
}
