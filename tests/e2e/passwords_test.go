package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

// withPassword is a chart that puts one generated password in many places, and a checksum of it on its database's pods.
func (l *lab) withPassword(more ...any) {
	l.file("templates/secret.yaml", manifest(`{{ $password := randAlphaNum 20 }}`+secret("login", "{{ $password }}").String(),
		secret("url", "postgres://shop:{{ $password }}@{{ .Values.host | default `db` }}/shop"),
		configMap("hashed", "{{ sha256sum $password }}"), configMap("seed", "{{ $password }}").hook("post-install,post-upgrade")))
	db := statefulSet("db").container("envFrom: [{ secretRef: { name: url } }]")
	db.podAnnotations = []string{pair("checksum/secret", `{{ include "app/templates/secret.yaml" . | sha256sum }}`)}
	l.chart(append(more, db, deployment("web").versioned())...)
}

func (l *lab) hasPassword(password string) {
	l.t.Helper()
	assert.Equal(l.t, password, l.data("Secret/login"))
	assert.Contains(l.t, l.data("Secret/url"), "shop:"+password+"@")
	assert.Equal(l.t, fmt.Sprintf("%x", sha256.Sum256([]byte(password))), l.data("ConfigMap/hashed"))
	assert.Equal(l.t, password, l.data("ConfigMap/seed"))
}

func TestGeneratedPasswords(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"last through upgrades and a rollback, and restart no pod": func(t *testing.T, l *lab) {
			restarted := deployment("restarted")
			restarted.podAnnotations = []string{pair("rollme", "{{ randAlphaNum 8 | sha256sum }}")}
			l.withPassword(restarted)
			l.up()
			password, database, others := l.data("Secret/login"), l.podsOf("db"), l.podsOf("restarted")

			l.args["values"] = Args{"version": 2}
			l.upWithPlan()
			l.hasPassword(password)
			assert.NotEqual(t, others, l.podsOf("restarted"))

			l.args = l.with(Args{"values": Args{"version": "missing"}, "rollbackOnFailure": true, "stuckSeconds": 1})
			assert.Contains(t, l.upFails(), "is ready again")
			l.remove("Secret/login")
			l.args["values"] = Args{"version": 3}
			l.up()
			l.hasPassword(password)
			assert.Equal(t, database, l.podsOf("db"))

			l.args["values"] = Args{"version": 3, "host": "other:5432"}
			l.up()
			l.hasPassword(password)
			assert.Equal(t, "postgres://shop:"+password+"@other:5432/shop", l.data("Secret/url"))
			assert.NotEqual(t, database, l.podsOf("db"), "the checksum follows what has changed")
			l.preview("--expect-no-changes")
		},
		"stay with the volumes of a workload that leaves and comes back": func(t *testing.T, l *lab) {
			documents := []any{
				configMap("first", ""), secret("db", "{{ randAlphaNum 16 }}"), secret("web", "{{ randAlphaNum 16 }}"),
				deployment("web").container(envFromSecret("web")), statefulSet("db").container(envFromSecret("db")).spec(ownClaims("1Gi")),
			}
			l.chart(documents[0])
			l.up()
			l.args["hooks"] = Args{"afterReady": true}
			assert.Contains(t, l.rollsBack(documents...), "these stay: Secret "+l.ns+"/db")
			password := l.data("Secret/db")
			l.settlesOn(documents...)
			assert.Equal(t, password, l.data("Secret/db"), "after a rollback")

			assert.Contains(t, l.settlesOn(documents[0]), "it holds a generated value")
			l.live("Secret/web")
			l.settlesOn(documents...)
			assert.Equal(t, password, l.data("Secret/db"), "after an update without it")

			l.args["rules"] = []any{Args{"match": Args{"kind": "Secret"}, "retain": false}}
			l.settlesOn(documents[0])
			assert.Nil(t, l.get("Secret/db"))
		},
		"stay when a workload with a volume is given another Secret, also on a retry": func(t *testing.T, l *lab) {
			using := func(name string) []any {
				return []any{claim("data", "ReadWriteOnce"), secret(name, "{{ randAlphaNum 16 }}"), deployment("db").pod(mounting("data")).container(envFromSecret(name))}
			}
			l.chart(using("old")...)
			l.up()
			defer l.survives("Secret/old")()
			l.chart(append(using("new"), failingHook)...)
			l.upFails()
			assert.Contains(t, l.settlesOn(using("new")...), "Secret "+l.ns+"/old has left the chart and is retained")
		},
		"follow a change by hand, and a rule's rotate": func(t *testing.T, l *lab) {
			l.withPassword()
			l.args["drift"] = "repair"
			l.up()
			const byHand = "changed-by-hand"
			l.patchAs("kubectl-edit", "Secret/login", fmt.Sprintf(`{"data": {"key": %q}}`, base64.StdEncoding.EncodeToString([]byte(byHand))))
			l.up()
			assert.Equal(t, byHand, l.data("Secret/login"))
			l.args["values"] = Args{"version": 2}
			l.up()
			l.hasPassword(byHand)

			l.args["rules"] = []any{Args{"match": Args{"name": "login"}, "rotate": "spring"}}
			database := l.podsOf("db")
			assert.Contains(t, l.upWithPlan(), "a rule's rotate changed")
			rotated := l.data("Secret/login")
			require.NotEqual(t, byHand, rotated)
			l.hasPassword(rotated)
			assert.NotEqual(t, database, l.podsOf("db"))

			l.args["values"] = Args{"version": 3}
			l.up()
			delete(l.args, "rules")
			l.up()
			l.hasPassword(rotated)
		},
		"a certificate is renewed when its names change or it is due": func(t *testing.T, l *lab) {
			l.chart(`{{ $ca := genCA "ca" 30 }}{{ $cert := genSignedCert "web" nil (list .Values.host) (int .Values.days) $ca }}` +
				manifest(secret("tls", "").body("data: { tls.crt: {{ b64enc $cert.Cert }}, tls.key: {{ b64enc $cert.Key }} }"),
					configMap("bundle", "{{ b64enc $ca.Cert }}"), configMap("version", "{{ .Values.version }}")))
			issued := func(values Args) []any {
				l.args["values"] = values
				l.up()
				data, _, _ := unstructured.NestedStringMap(l.live("Secret/tls").Object, "data")
				return []any{data["tls.crt"], data["tls.key"], l.data("ConfigMap/bundle")}
			}
			first := issued(Args{"host": "a", "days": 30})
			assert.Equal(t, first, issued(Args{"host": "a", "days": 30, "version": 2}))
			// A life of no days is over at once.
			second := issued(Args{"host": "b", "days": 0})
			assert.Contains(t, l.preview(), "a generated certificate is due for renewal")
			third := issued(Args{"host": "b", "days": 0})
			for i := range 2 {
				assert.NotEqual(t, first[i], second[i])
				assert.NotEqual(t, second[i], third[i])
			}
			assert.Equal(t, first[2], third[2], "the CA is not due")
		},
		"two that cannot be told apart are refused before any write": func(t *testing.T, l *lab) {
			l.chart(secret("mixed", "a={{ randAlphaNum 12 }} b={{ randAlphaNum 12 }}"), job("migrate").hook("pre-upgrade"))
			l.up()
			l.chart(secret("mixed", "c: {{ randAlphaNum 12 }}, d: {{ randAlphaNum 12 }}"), job("migrate").hook("pre-upgrade"))
			proxy := l.throughProxy()
			assert.Contains(t, l.upFails(), "cannot tell whether they are the same")
			assert.Zero(t, proxy.Writes.Load())
		},
		"a rotation that is rolled back is made again": func(t *testing.T, l *lab) {
			documents := []any{lookedUpPassword, secret("hashed", "{{ randAlphaNum 16 | sha256sum }}")}
			state := func() []string { return []string{l.data("Secret/password"), l.data("Secret/hashed")} }
			l.settlesOn(documents...)
			installed, rules := state(), []any{Args{"match": Args{"kind": "Secret"}, "rotate": 1, "rotateKeys": []any{"key"}}}
			l.args["rules"] = rules
			l.rollsBack(documents...)
			delete(l.args, "rules")
			l.args["values"] = Args{"version": 2}
			l.settlesOn(documents...)
			assert.Equal(t, installed, state())
			l.args["rules"] = rules
			l.settlesOn(documents...)
			assert.NotContains(t, installed, state()[0])
			assert.NotContains(t, installed, state()[1])
		},
		"a rotation that Helm has rolled back is not made again": func(_ *testing.T, l *lab) {
			l.withPassword()
			l.up()
			password := l.data("Secret/login")
			l.args["rules"] = []any{Args{"match": Args{"name": "login"}, "rotate": 1}}
			l.up()
			l.helm("rollback", "app", "1")
			l.args["adopt"], l.args["values"] = true, Args{"version": 2}
			l.up()
			l.hasPassword(password)
		},
		"restart no pod in an adoption, or in the upgrade after it": func(t *testing.T, l *lab) {
			l.withPassword()
			l.helm("install", "app", l.dir, "--wait")
			database := l.podsOf("db")
			l.args["adopt"] = true
			l.up()
			l.args["values"] = Args{"version": 2}
			l.upWithPlan()
			assert.Equal(t, database, l.podsOf("db"))
		},
		"come from Helm's release, also into a hook": func(t *testing.T, l *lab) {
			l.withPassword()
			l.helm("install", "app", l.dir)
			password := l.data("Secret/login")
			l.args["adopt"], l.args["values"] = true, Args{"host": "other"}
			l.up()
			l.hasPassword(password)
			assert.Equal(t, "postgres://shop:"+password+"@other/shop", l.data("Secret/url"))
		},
		"come back for a claim that a destroy or Helm has left": func(t *testing.T, l *lab) {
			l.chart(lookedUpPassword, secret("hashed", "{{ randAlphaNum 16 | sha256sum }}"), claim("data", "ReadWriteOnce").keep())
			state := func() []string { return []string{l.data("Secret/password"), l.data("Secret/hashed")} }
			l.up()
			l.rotate("changed-by-hand")
			before := state()
			assert.Contains(t, l.destroy(), "chartwave.app.generated stays")
			assert.Equal(t, []string{"Secret/chartwave.app.generated"}, l.names("Secret"))
			l.up()
			assert.Equal(t, before, state())

			l.helm("uninstall", "app")
			l.up()
			assert.Equal(t, before, state())
		},
	})
}

// The fixture was recorded with -record-format generated, -cli and -plugin-dir, which named a plugin of format 3.
func TestTheGeneratedValuesOfFormat3AreRecovered(t *testing.T) {
	folder, err := filepath.Abs("testdata/generated")
	require.NoError(t, err)
	l := newChildLab(t).onCLI()
	l.ns = "generated"
	// The fixture was recorded with exactly these values, so the lab must plant no others.
	values := Args{"host": "a", "users": []any{"ann", "ben"}, "global": Args{"planted": pulumi.ToSecret("planted-" + invariant.Planted)}}
	l.args = Args{"chart": filepath.Join(folder, "chart"), "namespace": l.ns, "createNamespace": true, "values": values}
	if *recordFormat == l.ns {
		l.recordFixture(folder)
		return
	}
	l.loadFixture(folder)
	l.awaitReady("Deployment/web")
	state := func() []any { return []any{l.live("Secret/generated").Object["data"], l.data("ConfigMap/bundle")} }
	before, users, pods := state(), strings.ReplaceAll(l.data("Secret/users"), "//a/", "//b/"), l.podsOf("web")
	l.up("--expect-no-changes")
	assert.Equal(t, pods, l.podsOf("web"))

	for _, trigger := range []string{"first", "second"} {
		l.args["upgradeTrigger"] = trigger
		l.up()
		assert.Equal(t, pods, l.podsOf("web"))
	}
	l.args["values"] = Args{"host": "b", "users": []any{"cat", "ann", "ben"}}
	l.up()
	assert.Equal(t, before, state())
	assert.Regexp(t, `^https://b/cat:\w{16}\n`+users+`$`, l.data("Secret/users"))
	assert.NotEqual(t, pods, l.podsOf("web"), "the checksum follows what has changed")
}

func TestAnEditOfAHooksCopyOfALookedUpPasswordIsRefused(t *testing.T) {
	l := newLab(t)
	const password = `{{ $pw := dig "data" "key" "" (lookup "v1" "Secret" .Release.Namespace "login") | b64dec | default (randAlphaNum 16) }}`
	chart := func(suffix string) []any {
		return []any{password, secret("login", "{{ $pw }}"), secret("copy", "pg://{{ $pw }}"+suffix).hook("pre-install,pre-upgrade")}
	}
	l.settlesOn(chart("")...)
	// The hook stays as the upgrade that failed has written it, which is no edit.
	l.rollsBack(chart("?ssl")...)
	l.settlesOn(chart("?ssl")...)
	l.patchAs("kubectl-edit", "Secret/copy", `{"stringData": {"key": "pg://set-by-hand?ssl"}}`)
	l.chart(chart("?ssl=true")...)
	assert.Contains(t, l.upFails(), "has been given another password")
}
