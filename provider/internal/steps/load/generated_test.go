package load_test

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

const password = `{{ $pw := randAlphaNum 16 }}`

const lookedUpPassword = `{{ $pw := dig "data" "pw" "" (lookup "v1" "Secret" "ns" "db") | b64dec | default (randAlphaNum 16) }}`

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func isHashOf(hash, password string) bool {
	return bcrypt.CompareHashAndPassword([]byte(strings.TrimPrefix(hash, "admin:")), []byte(password)) == nil
}

// withAndWithoutDraws runs a test on a release that has its draws stored, and on one that must recover them.
func withAndWithoutDraws(t *testing.T, test func(t *testing.T, forget func(release))) {
	t.Parallel()
	t.Run("stored", func(t *testing.T) { test(t, func(release) {}) })
	t.Run("recovered", func(t *testing.T) { test(t, release.forget) })
}

func TestEachUserKeepsTheirOwnPassword(t *testing.T) {
	t.Parallel()
	for name, loop := range map[string]string{
		"by name":   `{{ range .Values.users }}{{ . }}:{{ randAlphaNum 12 }}` + "\n{{ end }}",
		"by index":  `{{ range $i := until (len .Values.users) }}{{ index $.Values.users $i }}:{{ randAlphaNum 12 }}` + "\n{{ end }}",
		"in a tpl":  `{{ tpl "{{ range .Values.users }}{{ . }}:{{ randAlphaNum 12 }}\n{{ end }}" . }}`,
		"as hashes": `{{ range .Values.users }}{{ . }}:{{ randAlphaNum 12 | sha256sum }}` + "\n{{ end }}",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, text("users", loop), secret("s", "users", `include "users" .`))
			r.up("users: [alice, bob]")
			known := lines(r.get("Secret s users"))
			for _, users := range []string{"carol, alice, bob", "bob, carol, alice", "alice, carol", "bob, alice, carol"} {
				r.up("users: [" + users + "]")
				distinct := map[string]bool{}
				for user, password := range lines(r.get("Secret s users")) {
					if known[user] == "" {
						known[user] = password
					}
					assert.Equal(t, known[user], password, "%s among %s", user, users)
					distinct[password] = true
				}
				assert.Len(t, distinct, strings.Count(users, ",")+1)
			}
		})
	}
}

func TestAUserWhoTakesAnothersPlaceGetsANewPassword(t *testing.T) {
	withAndWithoutDraws(t, func(t *testing.T, forget func(release)) {
		r := newRelease(t, text("users", "{{ range .Values.users }}- name: {{ .name }}\n  password: {{ randAlphaNum 12 }}\n{{ end }}"),
			secret("s", "users", `include "users" .`))
		r.up("users: [{name: alice}, {name: bob}]")
		before := strings.Fields(r.get("Secret s users"))
		forget(r)
		r.up("users: [{name: carol}, {name: alice, role: admin}]")
		after := strings.Fields(r.get("Secret s users"))
		assert.Equal(t, before[4], after[9])
		assert.NotContains(t, before, after[4])
	})
}

func TestAKeyThatIsTurnedOnDoesNotGetThePasswordOfOneThatIsTurnedOff(t *testing.T) {
	r := newRelease(t, text("new", "{{ randAlphaNum 12 }}"), secret("s", "fixed", `"x"`),
		`  {{ if .Values.admin }}admin: {{ include "new" . | b64enc }}{{ else }}user: {{ include "new" . | b64enc }}{{ end }}`)
	r.up("admin: true")
	admin := r.get("Secret s admin")
	r.up("admin: false")
	assert.NotEqual(t, admin, r.get("Secret s user"))
	r.up("admin: true")
	assert.Equal(t, admin, r.get("Secret s admin"))
}

func TestTheTextBesideAPasswordFollowsTheValues(t *testing.T) {
	withAndWithoutDraws(t, func(t *testing.T, forget func(release)) {
		r := newRelease(t, secret("s", "url", `printf "https://h/%s/%s" .Values.tenant (randAlphaNum 16)`,
			"auth", `printf "Basic %s" (printf "%s:%s" .Values.tenant (randAlphaNum 16) | b64enc)`))
		r.up("tenant: one")
		url, auth := r.get("Secret s url"), r.get("Secret s auth")
		forget(r)
		r.up("tenant: another")
		assert.Equal(t, strings.Replace(url, "/one/", "/another/", 1), r.get("Secret s url"))
		plain, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(auth, "Basic "))
		assert.Equal(t, "Basic "+base64.StdEncoding.EncodeToString([]byte("another"+string(plain[3:]))), r.get("Secret s auth"))
	})
}

func TestEveryKindOfDrawStaysAndRestartsNoPod(t *testing.T) {
	t.Parallel()
	for _, expression := range []string{
		"randAlphaNum 7", "randAlpha 3", "randNumeric 8", "randAscii 24", "randBytes 32", "randBytes 32 | b64dec", "uuidv4", "randInt 1 100000",
		"randAlphaNum 20 | lower", "randAlphaNum 20 | upper", "randAlphaNum 40 | trunc 10", "randAlphaNum 20 | sha256sum", "randAlphaNum 20 | b64enc | b64enc",
		`cat (randAlpha 1) (randNumeric 1) (randAscii 9) | shuffle`, `htpasswd "admin" (randAlphaNum 9)`, `bcrypt "given"`, `encryptAES "key" "given"`,
		`genPrivateKey "ed25519"`, `regexReplaceAll "[^A-Z]" (randAlphaNum 64) ""`, `printf "%s-%s" (randAlpha 4) (randAlpha 4)`,
		`dict "key" (genPrivateKey "ecdsa") | toYaml`, `dict "key" (genPrivateKey "ecdsa") | toJson`, `(genSelfSignedCert "web" nil nil 30).Cert`,
	} {
		t.Run(expression, func(t *testing.T) {
			r := newRelease(t, configMap("sums", "file", `include (print .Template.BasePath "/s.yaml") . | sha256sum`, "helper", `include "value" . | sha256sum`))
			r.file("s.yaml", text("value", "{{ "+expression+" }}"), secret("s", "key", `include "value" .`))
			state := func() []string {
				return []string{r.get("Secret s key"), r.get("ConfigMap sums file"), r.get("ConfigMap sums helper")}
			}
			r.up("v: 1")
			installed := state()
			r.up("v: 2")
			assert.Equal(t, installed, state())
			assert.Equal(t, sum(fmt.Sprintf("\n---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: s\ndata:\n  key: %q\n",
				base64.StdEncoding.EncodeToString([]byte(installed[0])))), installed[1], "the checksum is that of the Secret")
		})
		t.Run("recovered from "+expression, func(t *testing.T) {
			r := newRelease(t, secret("s", "key", expression))
			r.up("v: 1")
			installed := r.get("Secret s key")
			r.forget()
			for _, values := range []string{"v: 2", "v: 3"} {
				r.up(values)
				assert.Equal(t, installed, r.get("Secret s key"))
			}
		})
	}
}

func TestNothingElseIsTouched(t *testing.T) {
	r := newRelease(t, secret("s", "n", "randInt 1 10", "pw", "randAlphaNum 12"),
		configMap("c", "digits", `"1 2 3 4 5 6 7 8 9"`, "hosts", "keys .Values.hosts | toJson", "ports", "values .Values.hosts | toJson"))
	for n := range 3 {
		r.up(fmt.Sprintf("{v: %d, hosts: {d: 4, a: 1, c: 3, b: 2}}", n))
		assert.Equal(t, []string{"1 2 3 4 5 6 7 8 9", `["a","b","c","d"]`, "[1,2,3,4]"},
			[]string{r.get("ConfigMap c digits"), r.get("ConfigMap c hosts"), r.get("ConfigMap c ports")})
	}
}

func TestADrawThatIsAddedBeforeAnotherGetsItsOwnValue(t *testing.T) {
	env := func(lines string) []string {
		return []string{text("env", lines), secret("s", "env", `include "env" .`)}
	}
	r := newRelease(t, env("B:{{ randAlphaNum 12 }}\nC:{{ randAlphaNum 12 | sha1sum }}")...)
	r.up("")
	before := lines(r.get("Secret s env"))
	r.chart(env("A:{{ randAlphaNum 12 }}\nB:{{ randAlphaNum 12 }}\nC:{{ randAlphaNum 12 | sha1sum }}")...)
	r.up("")
	after := lines(r.get("Secret s env"))
	assert.Equal(t, map[string]string{"A": after["A"], "B": before["B"], "C": before["C"]}, after)
	assert.NotEqual(t, before["B"], after["A"])
}

func TestAHashIsOfTheKeptPassword(t *testing.T) {
	withAndWithoutDraws(t, func(t *testing.T, forget func(release)) {
		r := newRelease(t, password, secret("s", "pw", "$pw", "auth", `htpasswd "admin" (printf "%s!Aa1" $pw)`, "given", "bcrypt .Values.given"),
			configMap("c", "hash", "bcrypt $pw"))
		state := func() []string {
			return []string{r.get("Secret s pw"), r.get("Secret s auth"), r.get("ConfigMap c hash")}
		}
		r.up("given: one")
		installed := state()
		forget(r)
		r.up("given: two")
		assert.Equal(t, installed, state())
		assert.True(t, isHashOf(installed[1], installed[0]+"!Aa1"))
		assert.True(t, isHashOf(r.get("Secret s given"), "two"))
	})
}

func TestAPasswordThatIsSetByHandReachesEveryCopy(t *testing.T) {
	withAndWithoutDraws(t, func(t *testing.T, forget func(release)) {
		r := newRelease(t, password, secret("a", "url", `printf "db://u:%s@h" (urlquery $pw)`, "auth", `htpasswd "admin" $pw`), secret("s", "pw", "$pw"),
			configMap("c", "sum", "sha256sum $pw"))
		r.up("v: 1")
		const byHand = "p@ss/w#rd"
		r.set("Secret s pw", byHand)
		forget(r)
		for _, values := range []string{"v: 2", "v: 3"} {
			r.up(values)
			assert.Equal(t, []string{byHand, "db://u:p%40ss%2Fw%23rd@h", sum(byHand)}, []string{r.get("Secret s pw"), r.get("Secret a url"), r.get("ConfigMap c sum")})
			assert.True(t, isHashOf(r.get("Secret a auth"), byHand))
		}
	})
}

func TestAnEditOfAHooksSecretReachesEveryCopy(t *testing.T) {
	for _, events := range []string{"pre-install", "pre-install,pre-upgrade"} {
		t.Run(events, func(t *testing.T) {
			r := newRelease(t, password, asHook(events, secret("db", "pw", "$pw")), secret("app", "url", `print "pg://" $pw`))
			r.up("v: 1")
			r.set("Secret db pw", "set-by-hand-0123")
			for _, values := range []string{"v: 2", "v: 3"} {
				r.up(values)
				assert.Equal(t, []string{"set-by-hand-0123", "pg://set-by-hand-0123"}, []string{r.get("Secret db pw"), r.get("Secret app url")})
			}
		})
	}
}

func TestASecretThatAPostRendererHasLeftBehindDoesNotCount(t *testing.T) {
	for name, change := range map[string]func(release){
		"a rotation": func(r release) { r.rotate("prod-db", "now") },
		"an edit":    func(r release) { r.set("Secret prod-db pw", "set-by-hand-0123") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, password, secret("db", "pw", "$pw"))
			r.Up()
			r.postRender("s/name: db/name: prod-db/")
			r.Up()
			change(r)
			r.up("v: 1")
			changed := r.get("Secret prod-db pw")
			assert.NotEqual(t, r.get("Secret db pw"), changed)
			r.up("v: 2")
			assert.Equal(t, changed, r.get("Secret prod-db pw"))
			r.goBackTo(2)
			assert.Equal(t, changed, r.get("Secret prod-db pw"))
		})
	}
}

func TestAPasswordThatIsLookedUpUnderItsOldNameRotatesOnceThatIsGone(t *testing.T) {
	r := newRelease(t, lookedUpPassword, secret("db", "pw", "$pw"))
	r.Up()
	before := r.get("Secret db pw")
	r.postRender("s/name: db/name: prod-db/")
	r.Up()
	r.rotate("prod-db", "now")
	r.refuses("", "the chart copies key pw of Secret ns/prod-db from Secret ns/db")
	r.Cluster.Remove(runtest.ID("Secret db"))
	r.Up()
	assert.NotEqual(t, before, r.get("Secret prod-db pw"))
}

func TestADueCertificateThatIsLookedUpIsWarnedOf(t *testing.T) {
	r := newRelease(t, secret("ca", "crt", `dig "data" "crt" "" (lookup "v1" "Secret" "ns" "ca") | b64dec | default (genCA "ca" 0).Cert`))
	r.Up()
	before := r.get("Secret ca crt")
	for range 2 {
		r.Up()
		assert.Contains(t, r.Messages.String(), "For a new one, change a rule's rotate")
	}
	r.rotate("ca", "now")
	r.Up()
	assert.NotEqual(t, before, r.get("Secret ca crt"))
}

func TestWhatCannotBeKeptIsRefusedUntilItIsRotated(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		chart  []string
		change func(release)
		cause  string
	}{
		"two copies are set differently": {
			[]string{password, secret("s", "key", "$pw"), secret("a", "key", "$pw")},
			func(r release) { r.set("Secret s key", "one"); r.set("Secret a key", "two") }, "depends on that too",
		},
		"a hash of a lost draw that is used elsewhere": {
			[]string{password, secret("s", "key", "sha256sum $pw"), configMap("c", "key", "sha1sum $pw")}, release.forget,
			"data.key of ConfigMap ns/c depends on that too",
		},
		"a hash of a lost draw and of a value that changes": {
			[]string{secret("s", "key", "cat (randAlpha 9) .Values.v | sha256sum")}, release.forget, "the rest of its text is to change",
		},
		"two draws whose lines are both rewritten": {
			[]string{secret("s", "key", `printf "a=%s\nb=%s" (randAlpha 9) (randAlpha 9)`)},
			func(r release) { r.chart(secret("s", "key", `printf "c: %s\nd: %s" (randAlpha 9) (randAlpha 9)`)) }, "cannot tell whether they are the same",
		},
		"two passwords become one": {
			[]string{secret("s", "key", "randAlpha 9", "other", "randAlpha 9")},
			func(r release) { r.chart(password, secret("s", "key", "$pw", "other", "$pw")) }, "have had different ones",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, c.chart...)
			r.up("v: 1")
			c.change(r)
			before := r.get("Secret s key")
			r.refuses("v: 2", c.cause)
			assert.Equal(t, before, r.get("Secret s key"))
			r.rotate("s", "now")
			r.up("v: 2")
			assert.NotEqual(t, before, r.get("Secret s key"))
		})
	}
}

func parseCertificate(t *testing.T, text string) *x509.Certificate {
	block, _ := pem.Decode([]byte(text))
	require.NotNil(t, block)
	certificate, err := x509.ParseCertificate(block.Bytes)
	require.NoError(t, err)
	return certificate
}

func TestACertificateIsOfTodaysCANamesAndLifetime(t *testing.T) {
	withAndWithoutDraws(t, func(t *testing.T, forget func(release)) {
		r := newRelease(t, `{{ $ca := genCA .Values.ca 90 }}{{ $cert := genSignedCert "web" (list "10.0.0.1") (list .Values.host) (int .Values.days) $ca }}`,
			secret("s", "crt", "$cert.Cert", "key", "$cert.Key"), configMap("c", "bundle", "b64enc $ca.Cert"))
		issue := func(values string) (leaf, ca *x509.Certificate) {
			r.up(values)
			bundle, _ := base64.StdEncoding.DecodeString(r.get("ConfigMap c bundle"))
			leaf, ca = parseCertificate(t, r.get("Secret s crt")), parseCertificate(t, string(bundle))
			require.NoError(t, leaf.CheckSignatureFrom(ca))
			_, err := tls.X509KeyPair([]byte(r.get("Secret s crt")), []byte(r.get("Secret s key")))
			require.NoError(t, err)
			return leaf, ca
		}
		first, _ := issue("{ca: one, host: a, days: 30}")
		forget(r)
		for n := range 2 {
			same, _ := issue(fmt.Sprintf("{ca: one, host: a, days: 30, v: %d}", n))
			assert.Equal(t, first.Raw, same.Raw)
		}
		leaf, _ := issue("{ca: one, host: b, days: 60}")
		assert.Equal(t, []any{[]string{"b"}, 60 * 24 * time.Hour}, []any{leaf.DNSNames, leaf.NotAfter.Sub(leaf.NotBefore).Round(time.Hour)})
		_, ca := issue("{ca: two, host: b, days: 60}")
		assert.Equal(t, "two", ca.Subject.CommonName)
	})
}

func TestTheTimeMovesAndSoDoesADrawOutsideSecrets(t *testing.T) {
	r := newRelease(t, secret("s", "key", `printf "%s until %d" (randAlpha 9) (now | dateModify "720h").UnixNano`), configMap("c", "rollme", "randAlpha 9"))
	r.up("v: 1")
	before, rollme := strings.Fields(r.get("Secret s key")), r.get("ConfigMap c rollme")
	r.up("v: 2")
	after := strings.Fields(r.get("Secret s key"))
	assert.Equal(t, before[0], after[0])
	assert.NotEqual(t, before[2], after[2])
	assert.NotEqual(t, rollme, r.get("ConfigMap c rollme"))
}

// lookedUp is a chart that keeps its passwords by itself, and fails an upgrade without them.
var lookedUp = []string{
	`{{ $old := (lookup "v1" "Secret" "ns" "s").data | default dict }}{{ if and .Release.IsUpgrade (not $old) }}{{ fail "give the password" }}{{ end }}`,
	`{{ $pw := $old.pw | default "" | b64dec | default (randAlphaNum 16) }}{{ $other := $old.other | default "" | b64dec | default (randAlphaNum 16) }}`,
	secret("s", "pw", "$pw", "other", "$other", "user", `"admin"`), copies,
}

var copies = secret("copy", "url", `print "db://" $pw`, "hash", "bcrypt $pw")

func TestRotationReachesAllThatDerivesFromAKey(t *testing.T) {
	t.Parallel()
	for name, chart := range map[string][]string{
		"looked up": lookedUp,
		"drawn":     {password, secret("s", "pw", "$pw", "other", "randAlpha 9", "user", `"admin"`), copies},
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutDraws(t, func(t *testing.T, forget func(release)) {
				r := newRelease(t, configMap("c", "sum", `include (print .Template.BasePath "/s.yaml") . | sha256sum`))
				r.file("s.yaml", chart...)
				state := func() []string {
					pw := r.get("Secret s pw")
					assert.Equal(t, "db://"+pw, r.get("Secret copy url"))
					assert.True(t, isHashOf(r.get("Secret copy hash"), pw))
					return []string{pw, r.get("Secret s other"), r.get("Secret copy hash"), r.get("ConfigMap c sum")}
				}
				r.up("v: 1")
				installed := state()
				r.up("v: 2")
				assert.Equal(t, installed, state())
				forget(r)

				r.rotate("s", "spring", "pw")
				r.up("v: 2")
				rotated := state()
				assert.NotEqual(t, installed[0], rotated[0])
				assert.Equal(t, installed[1], rotated[1])

				// As `kubectl replace` does.
				r.Edit("Secret s", func(live object.Fields) { delete(live.Map("metadata", "annotations"), object.Rotation) })
				r.up("v: 3")
				assert.Equal(t, rotated, state())

				r.rotate("s", "summer", "user")
				r.refuses("v: 3", "rules[0].rotate would do nothing: the chart generates no value for key user")
				r.rotate("s", "summer")
				r.up("v: 3")
				assert.NotContains(t, rotated, state()[0])
				assert.NotContains(t, rotated, state()[1])
			})
		})
	}
}

func TestTheSecretOfAnInstallHookIsNotRotatedByHalf(t *testing.T) {
	hook := func(events string) string {
		return strings.Replace(secret("hook", "pw", "$pw"), "name: hook", "name: hook\n  annotations: {helm.sh/hook: '"+events+"'}", 1)
	}
	r := newRelease(t, password, hook("pre-install"), secret("copy", "pw", "$pw"))
	r.up("")
	installed := r.get("Secret hook pw")
	r.rotate("hook", "now")
	r.refuses("", "a hook which runs only at an install")
	r.chart(password, hook("pre-install,pre-upgrade"), secret("copy", "pw", "$pw"))
	r.up("")
	assert.NotEqual(t, installed, r.get("Secret hook pw"))
	assert.Equal(t, r.get("Secret hook pw"), r.get("Secret copy pw"))
}

func TestAPasswordOutlivesItsKeyAndItsSecret(t *testing.T) {
	r := newRelease(t, secret("{{ .Values.name }}", "{{ .Values.key }}", "randAlphaNum 12"))
	r.up("{name: a, key: pw}")
	installed := r.get("Secret a pw")
	r.up("{name: b, key: renamed}")
	assert.Equal(t, []string{installed, installed}, []string{r.get("Secret a pw"), r.get("Secret b renamed")})

	r.chart(secret("b", "password", "randAlphaNum 12"))
	r.up("")
	assert.Equal(t, installed, r.get("Secret b password"), "after the chart has renamed it")

	r.chart(configMap("c", "key", "1"))
	r.up("")
	assert.Equal(t, installed, r.get("Secret b password"), "after it has left the chart")
	r.Cluster.Remove(runtest.ID("Secret b"))
	r.up("v: 2")
	r.chart(secret("b", "password", "randAlphaNum 20"))
	r.up("")
	assert.Equal(t, installed, r.get("Secret b password"), "after it has been deleted")
}

func TestAValueThatWasGivenStaysOnceItIsGenerated(t *testing.T) {
	r := newRelease(t, secret("s", "pw", ".Values.pw | default (randAlphaNum 12)", "conf", `ternary (print "token=" (randAlpha 9)) "" (empty .Values.pw)`))
	r.up("pw: given!")
	r.up("")
	assert.Equal(t, "given!", r.get("Secret s pw"))
	assert.Regexp(t, "^token=", r.get("Secret s conf"))
}

func TestAChartThatChecksTheLengthOfItsDrawKeepsIt(t *testing.T) {
	r := newRelease(t, `{{ $pin := randNumeric 6 }}{{ if ne (len $pin) 6 }}{{ fail "no pin" }}{{ end }}`, secret("s", "pin", "$pin"))
	r.up("v: 1")
	installed := r.get("Secret s pin")
	r.up("v: 2")
	assert.Equal(t, installed, r.get("Secret s pin"))
}
