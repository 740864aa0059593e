package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd/api"
)

// generated is a chart part whose every render differs, with a checksum of it in a pod template.
func (l *lab) generated() {
	l.file("templates/secret.yaml", `apiVersion: v1
kind: Secret
metadata: {name: generated}
stringData: {key: {{ randAlphaNum 16 | quote }}, time: {{ now | quote }}}
data: {ca: {{ (genCA "test" 1).Cert | b64enc }}}
`)
	l.file("templates/found.yaml", `{{ $found := lookup "v1" "Secret" .Release.Namespace "found" -}}
apiVersion: v1
kind: Secret
metadata: {name: found}
data: {key: {{ dig "data" "key" (randAlphaNum 16 | b64enc) $found }}}
`)
	l.file("templates/web.yaml", manifest(deployment("web").versioned().
		sim("generated", `{{ include (print .Template.BasePath "/secret.yaml") . | sha256sum }}`).
		sim("found", `{{ include (print .Template.BasePath "/found.yaml") . | sha256sum }}`)))
}

func (l *lab) revisions() (statuses []string) {
	var history []struct {
		Revision int
		Status   string
	}
	require.NoError(l.t, json.Unmarshal([]byte(l.helm("history", "app", "-o", "json")), &history))
	for _, revision := range history {
		statuses = append(statuses, fmt.Sprint(revision.Revision, " ", revision.Status))
	}
	return statuses
}

func TestAChartIsAHelmReleaseAndASecondUpChangesNothing(t *testing.T) {
	l := newLab(t)
	proxy := l.throughProxy()
	l.generated()
	l.chart(configMap("release", "{{ .Release.IsInstall }} {{ .Release.IsUpgrade }} {{ .Release.Revision }}"),
		job("before").hook("pre-install,pre-upgrade"), job("after").hook("post-upgrade"))
	l.file("templates/NOTES.txt", "Version {{ .Values.version }}.")
	l.args["values"] = Args{"version": 1}
	assert.Contains(t, l.preview(), "pre-install hooks to run: Job "+l.ns+"/before")
	assert.Zero(t, proxy.Writes.Load(), "a preview writes nothing")
	l.up()
	assert.Equal(t, "true false 1", l.data("ConfigMap/release"))
	assert.Regexp(t, `app\s+`+l.ns+`\s+1\s.*deployed\s+app-1.0.0`, l.helm("list"))
	assert.Contains(t, l.helm("get", "values", "app"), "version: 1")
	assert.Contains(t, l.helm("get", "manifest", "app"), "# Source: app/templates/web.yaml")
	assert.Contains(t, l.helm("get", "notes", "app"), "Version 1.")

	writes, password := proxy.Writes.Load(), l.data("Secret/generated")
	assert.NotContains(t, l.preview("--expect-no-changes"), "hooks to run")
	assert.NotContains(t, l.up("--expect-no-changes"), "critical path")
	assert.Equal(t, writes, proxy.Writes.Load())

	l.args["upgradeTrigger"] = "again"
	assert.Contains(t, l.preview(), "post-upgrade hooks to run: Job "+l.ns+"/after")
	l.up()
	assert.Equal(t, "false true 2", l.data("ConfigMap/release"))
	assert.Equal(t, password, l.data("Secret/generated"))
	assert.Equal(t, []string{"before", "before", "after"}, l.creations("Job"))
	assert.Equal(t, []string{"1 superseded", "2 deployed"}, l.revisions())
	assert.InDelta(t, 2, l.output("revision"), 0)
}

func TestTenRevisionsAreKept(t *testing.T) {
	l := newLab(t)
	l.chart(configMap("settings", "{{ .Values.n }}"))
	// Helm makes the first ten faster.
	for range 10 {
		l.helm("upgrade", "--install", "app", l.dir)
	}
	l.args["adopt"] = true
	l.up()
	l.args["values"] = Args{"n": 1}
	l.up()
	revisions := l.revisions()
	require.Len(t, revisions, 10)
	assert.Equal(t, []string{"3 superseded", "12 deployed"}, []string{revisions[0], revisions[9]})
	assert.Len(t, l.names("Secret"), 14, "the revisions, the record, its inventory, one render and one snapshot")
}

func TestAFailedInstallIsRetriedAsAnInstall(t *testing.T) {
	l := newLab(t)
	l.file("templates/guard.yaml",
		`{{ if and .Release.IsUpgrade (not (lookup "v1" "Secret" .Release.Namespace "password")) }}{{ fail "PASSWORDS ERROR" }}{{ end }}`)
	l.chart(secret("password", "{{ randAlphaNum 8 }}"), job("check").hook("pre-install").sim("exit", "{{ .Values.exit }}"))
	l.args["values"] = Args{"exit": 1}
	assert.Contains(t, l.upFails(), "Job "+l.ns+"/check failed")
	l.args["values"] = Args{"exit": 0}
	l.up()
	assert.Equal(t, []string{"1 failed", "2 deployed"}, l.revisions())
	assert.Equal(t, []string{"check", "check"}, l.creations("Job"))
}

func TestARenderTooLargeForASecretStillInstalls(t *testing.T) {
	l := newLab(t)
	var documents []any
	for i := range 4 {
		var noise strings.Builder
		for noise.Len() < 500_000 {
			noise.WriteString(rand.Text())
		}
		documents = append(documents, configMap(fmt.Sprint("noise", i), noise.String()))
	}
	l.chart(append(documents, secret("password", "{{ randAlphaNum 8 }}"), job("goodbye").hook("pre-delete"))...)
	assert.Contains(t, l.up(), "`helm get manifest` is empty")
	assert.Equal(t, []string{"1 deployed"}, l.revisions())
	l.preview("--expect-no-changes")
	l.destroy()
	assert.Equal(t, []string{"goodbye"}, l.creations("Job"))
	assert.Empty(t, l.names("Secret"))
}

func TestAChartMovesIntoAComponent(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.chart(deployment("web"), job("hook").hook("pre-install,pre-upgrade,pre-delete"))
		l.up()
		before := l.uids("Deployment", "Pod", "Job")
		var options []pulumi.ResourceOption
		l.Program = func(ctx *pulumi.Context) error {
			shop := &pulumi.ResourceState{}
			if err := ctx.RegisterComponentResource("acme:index:Shop", "shop", shop); err != nil {
				return err
			}
			return l.declare(ctx, append(options, pulumi.Parent(shop))...)
		}
		assert.Contains(t, l.upFails(), "aliases: [")
		options = append(options, pulumi.Aliases([]pulumi.Alias{{NoParent: pulumi.Bool(true)}}))
		l.up()
		l.preview("--expect-no-changes")
		assert.Equal(t, before, l.uids("Deployment", "Pod", "Job"))
	}})
}

func TestARenameNeedsAnAliasAndThenKeepsEverything(t *testing.T) {
	l := newChildLab(t).onCLI()
	l.args["name"] = "app"
	l.file("crds/widget.yaml", manifest(l.widgetCRD()))
	l.chart(claim("data", "ReadWriteOnce"), deployment("web"), job("hook").hook("pre-install,pre-upgrade,pre-delete,post-delete"))
	l.args["deleteCrds"] = true
	l.up()
	before, crd := l.uids("PersistentVolumeClaim", "Deployment", "Pod", "Job"), l.live(l.widgetCRDRef()).GetUID()
	old := l.urn("Chart", "app")

	l.name = "renamed"
	assert.Contains(t, l.upFails(), fmt.Sprintf("aliases: [%q]", old))
	l.options = []pulumi.ResourceOption{pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("app")}})}
	l.up()
	l.options, l.args["resourcePrefix"] = nil, "prefix"
	l.up()
	l.resource("PersistentVolumeClaim", "prefix:"+l.ns+"/data")
	l.up("--replace", l.urn("Release", ""), "--replace", l.urn("Uninstall", ""), "--replace", l.urn("Crd", ""))

	assert.Equal(t, before, l.uids("PersistentVolumeClaim", "Deployment", "Pod", "Job"), "no hook ran, and nothing was replaced")
	assert.Equal(t, crd, l.live(l.widgetCRDRef()).GetUID())
	assert.Equal(t, []string{"1 deployed"}, l.revisions())
	l.destroy()
	assert.Len(t, l.creations("Job"), 3, "the delete hooks still run")
	assert.Nil(t, l.get(l.widgetCRDRef()))
}

func TestChangingTheReleaseNameMovesTheRecordAndKeepsTheObjects(t *testing.T) {
	l := newLab(t)
	l.chart(claim("data", "ReadWriteOnce"), job("goodbye").hook("pre-delete,post-delete"))
	l.up()
	before := l.uids("PersistentVolumeClaim")
	l.args["name"] = "second"
	l.up()
	assert.Equal(t, before, l.uids("PersistentVolumeClaim"))
	assert.Equal(t, "second\n", l.helm("list", "--short", "--all"))
	assert.Empty(t, l.creations("Job"))
	l.destroy()
	assert.Empty(t, l.names("Secret"))
	assert.Len(t, l.creations("Job"), 2)
}

func TestNewCredentialsAloneStartNoUpgrade(t *testing.T) {
	l := newLab(t)
	l.chart(secret("password", "{{ randAlphaNum 8 }}"), job("hook").hook("pre-upgrade,pre-delete"))
	config := shared.KubeconfigFor(shared.Config.Host, "")
	l.useKubeconfig(nowhere())
	l.Program = func(ctx *pulumi.Context) error {
		return l.declare(ctx, kubeProvider(ctx, "cluster", Args{"kubeconfig": pulumi.ToSecret(encode(t, config))}))
	}
	l.up()
	before := l.uids("Secret")
	const version = "client.authentication.k8s.io/v1"
	config.AuthInfos["test"] = &api.AuthInfo{Exec: &api.ExecConfig{
		APIVersion: version, InteractiveMode: api.NeverExecInteractiveMode, Command: "echo",
		Args: []string{fmt.Sprintf(`{"apiVersion": %q, "kind": "ExecCredential", "status": {"token": %q}}`, version, shared.Config.BearerToken)},
	}}
	l.up()
	assert.Equal(t, before, l.uids("Secret"))
	assert.Empty(t, l.creations("Job"))
	assert.NotContains(t, l.must(l.Run("stack", "export")), shared.Config.BearerToken)
	l.destroy()
	assert.Len(t, l.creations("Job"), 1)
}

func TestTheReleaseHasItsLabelsItsDescriptionAndNoMoreHistoryThanAsked(t *testing.T) {
	l := newLab(t)
	l.chart(configMap("settings", "{{ .Values.replicas }}"))
	l.file("values.schema.json", `{"properties": {"replicas": {"type": "integer"}}}`)
	l.args = l.with(Args{"maxHistory": 2, "labels": Args{"team": "shop"}, "description": "first words", "skipSchemaValidation": true})
	for _, replicas := range []string{"one", "two", "three"} {
		l.args["values"] = Args{"replicas": replicas}
		l.up()
	}
	assert.Equal(t, "app\n", l.helm("list", "--short", "--selector", "team=shop"))

	l.args["labels"], l.args["description"] = Args{"team": "web"}, "other words"
	l.up()
	assert.Equal(t, []string{"2 superseded", "3 deployed"}, l.revisions())
	assert.Regexp(t, `(?s)first words.*other words`, l.helm("history", "app"))
	assert.Equal(t, "app\n", l.helm("list", "--short", "--selector", "team=web"))
	l.preview("--expect-no-changes")
}

func TestAHooksClaimFollowsTheReleaseToItsNewNames(t *testing.T) {
	l := newLab(t)
	backups := claim("backups", "ReadWriteOnce").hook("pre-upgrade")
	l.settlesOn(configMap("settings", "1"), backups)
	l.settlesOn(configMap("settings", "2"), backups)
	defer l.survives("PersistentVolumeClaim/backups")()
	for _, name := range []string{"second", "third"} {
		l.args["name"] = name
		l.up()
	}
	l.settlesOn(configMap("settings", "3"), backups)
}
