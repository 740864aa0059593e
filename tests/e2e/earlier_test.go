package e2e

import (
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// In these tests an update must know something of an earlier revision: what was secret in it, or what it ran.

const oldSecret = "first-swordfish"

// addingSecretAnnotation has a transform annotate each object of a kind with oldSecret.
func addingSecretAnnotation(kind string) []pulumi.ResourceOption {
	return []pulumi.ResourceOption{transforming(kind, func(props pulumi.Map) {
		props["metadata"].(pulumi.Map)["annotations"].(pulumi.Map)["token"] = pulumi.ToSecret(pulumi.String(oldSecret))
	})}
}

// withOnlyItsOwnSecrets leaves out the secret value that every lab has.
func (l *lab) withOnlyItsOwnSecrets() {
	l.Program = func(ctx *pulumi.Context) error {
		_, err := stack.NewChart(ctx, stack.Chartwave, l.name, l.args, l.options...)
		return err
	}
}

// updatesWithoutShowing previews and updates, and checks that neither they nor the state show a text.
func (l *lab) updatesWithoutShowing(text string) {
	l.t.Helper()
	assert.NotContains(l.t, l.preview("--diff"), text)
	assert.NotContains(l.t, l.up(), text)
	assert.NotContains(l.t, l.saveState(), text)
}

func TestAnEarlierRevisionsSecretStaysHidden(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"after helm rollback": func(t *testing.T, l *lab) {
			l.args["values"] = Args{"dsn": pulumi.ToSecret(oldSecret)}
			l.settlesOn(configMap("settings", "{{ .Values.dsn }}"))
			l.args["values"] = Args{}
			l.settlesOn(configMap("settings", "2"))
			l.helm("rollback", "app", "1")
			l.args["adopt"] = true
			output := l.preview()
			assert.Contains(t, output, "- dsn: [secret]")
			assert.NotContains(t, output, oldSecret)
		},
		"when a transform no longer puts it on a hook": func(_ *testing.T, l *lab) {
			migrate := job("migrate").hook("pre-upgrade")
			l.options = addingSecretAnnotation("Job")
			l.settlesOn(configMap("settings", "1"), migrate)
			l.options = nil
			l.chart(configMap("settings", "2"), migrate)
			l.updatesWithoutShowing(oldSecret)
		},
		"in a rollbackTo a revision that failed": func(t *testing.T, l *lab) {
			l.withOnlyItsOwnSecrets()
			l.settlesOn(configMap("settings", "1"))
			l.options, l.args["values"] = addingSecretAnnotation("ConfigMap"), Args{"dsn": pulumi.ToSecret("second-swordfish")}
			l.chart(configMap("settings", "{{ .Values.dsn }}"), failingHook)
			l.upFails()
			l.options, l.args["values"] = nil, Args{}
			l.settlesOn(configMap("settings", "3"))
			l.args["rollbackTo"] = 2
			l.updatesWithoutShowing("swordfish")
			assert.Equal(t, oldSecret, l.live("ConfigMap/settings").GetAnnotations()["token"])
			delete(l.args, "rollbackTo")
			l.updatesWithoutShowing("swordfish")
		},
	})
}

func TestASecretsAnnotationIsHidden(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"if a transform adds it": func(t *testing.T, l *lab) {
			l.options = addingSecretAnnotation("Secret")
			l.chart(secret("token", "x"))
			l.updatesWithoutShowing(oldSecret)
			assert.Equal(t, oldSecret, l.live("Secret/token").GetAnnotations()["token"])
			l.preview("--expect-no-changes")
			l.options = nil
			l.updatesWithoutShowing(oldSecret)
			assert.NotContains(t, l.live("Secret/token").GetAnnotations(), "token")
		},
		"if it is a description": func(t *testing.T, l *lab) {
			l.args["values"] = Args{"token": pulumi.ToSecret(oldSecret)}
			l.chart(secret("token", "x").annotate("kubernetes.io/description", "{{ .Values.token }}"))
			l.updatesWithoutShowing(oldSecret)
			assert.Equal(t, oldSecret, l.live("Secret/token").GetAnnotations()["kubernetes.io/description"])
		},
	})
}

func TestAnImmutableSuccessorKeepsTheKeysOfOthers(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"in a Secret": func(t *testing.T, l *lab) {
			l.settlesOn(secret("token", "x"))
			l.patchAs("kubectl-patch", "Secret/token", `{"data": {"theirs": "eHh4"}}`)
			l.settlesOn(secret("token", "x").body("type: example.com/token").body("immutable: true"))
			assert.Equal(t, "eHh4", field(l.live("Secret/token"), "data", "theirs"))
		},
	})
}

func TestTheWayBack(t *testing.T) {
	crdVersion := func(l *lab) string { return l.live(l.widgetCRDRef()).GetAnnotations()["version"] }
	inBothModes(t, map[string]func(*testing.T, *lab){
		"leaves a CRD of crds alone, also as a resource": func(t *testing.T, l *lab) {
			l.args["crdsAsResources"] = true
			l.file("crds/widget.yaml", manifest(l.widgetCRD().annotate("version", "1")))
			l.settlesOn(configMap("settings", "1"))
			defer l.survives(l.widgetCRDRef())()
			l.file("crds/widget.yaml", manifest(l.widgetCRD().annotate("version", "2")))
			l.rollsBack(configMap("settings", "2"))
			assert.Equal(t, []string{"1", "2"}, []string{l.data("ConfigMap/settings"), crdVersion(l)})
			l.settlesOn(configMap("settings", "2"))
			l.args["rollbackTo"] = 1
			l.up()
			assert.Equal(t, []string{"1", "2"}, []string{l.data("ConfigMap/settings"), crdVersion(l)})
		},
		"has the templates' CRD from before a post-renderer": func(t *testing.T, l *lab) {
			l.settlesOn(l.widgetCRD().annotate("version", "1"))
			l.args["postRenderer"] = Args{"command": "cat"}
			l.settlesOn(l.widgetCRD().annotate("version", "2"))
			l.args["rollbackTo"] = 1
			l.up()
			assert.Equal(t, "1", crdVersion(l))
		},
		"restarts pods for the configuration of Helm's revision": func(_ *testing.T, l *lab) {
			l.chart(configMap("settings", "{{ .Values.v }}"), deployment("web").container("envFrom: [{ configMapRef: { name: settings } }]"))
			l.helm("install", "app", l.dir, "--set", "v=good")
			l.helm("upgrade", "app", l.dir, "--set", "v=bad")
			l.args["adopt"], l.args["values"], l.args["rollout"] = true, Args{"v": "bad"}, Args{"restartOnConfigChange": true}
			l.up()
			l.restartsInRollbackTo(1)
		},
		"restarts pods for a revision from before restartOnConfigChange": func(_ *testing.T, l *lab) {
			web := deployment("web").container("envFrom: [{ configMapRef: { name: settings } }]")
			l.settlesOn(configMap("settings", "good"), web)
			l.settlesOn(configMap("settings", "bad"), web)
			l.args["rollout"] = Args{"restartOnConfigChange": true}
			l.up()
			l.restartsInRollbackTo(1)
		},
		"undoes a transform that failed in a repair": func(t *testing.T, l *lab) {
			l.args["stuckSeconds"] = 1
			l.settlesOn(deployment("web"), configMap("settings", ""))
			l.remove("ConfigMap/settings")
			l.options = []pulumi.ResourceOption{transforming("Deployment", breakPods)}
			l.upFails()
			l.args["rollbackTo"] = 1
			l.up()
			assert.NotContains(t, fmt.Sprint(podTemplate(l.live("Deployment/web"))), "sim/error")
		},
	})
}

// restartsInRollbackTo goes back to a revision whose settings are "good", and checks that the pods of web are replaced for that, and only once.
func (l *lab) restartsInRollbackTo(revision int) {
	l.t.Helper()
	before := podTemplate(l.live("Deployment/web"))
	l.args["rollbackTo"] = revision
	l.up()
	assert.Equal(l.t, "good", l.data("ConfigMap/settings"))
	assert.NotEqual(l.t, before, podTemplate(l.live("Deployment/web")))
	l.preview("--expect-no-changes")
}
