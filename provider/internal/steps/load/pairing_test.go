package load_test

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
)

// drawn matches what DRAW gives, and no other word of these tests.
var drawn = regexp.MustCompile(`\b\w{15}\b`)

// Each case has the text of one key before and after a change. In want, A, B and C are the
// passwords that there were, and N is a new one.
func TestAPasswordStaysWithWhatItIsFor(t *testing.T) {
	t.Parallel()
	const refused = "cannot tell whether they are the same"
	const byIndex = `{{ range $i := until (len .Values.u) }}`
	for name, c := range map[string]struct{ text, newText, values, newValues, want string }{
		"a section is added above": {text: "db:\n  pw: DRAW", newText: "cache:\n  pw: DRAW\ndb:\n  pw: DRAW", want: "cache:\n  pw: N\ndb:\n  pw: A"},
		"a section is removed":     {text: "cache:\n  pw: DRAW\ndb:\n  pw: DRAW", newText: "db:\n  pw: DRAW", want: "db:\n  pw: B"},
		"two items have one name": {
			text: "{{ range .Values.u }}{{ .user }}:DRAW@{{ .host }}\n{{ end }}", values: "u: [{user: app, host: a}, {user: app, host: b}]",
			newValues: "u: [{user: app, host: b}]", want: "app:B@b\n",
		},
		"two items share one of their names": {
			text: "{{ range .Values.u }}pw: DRAW\n{{ end }}", values: "u: [{name: a, user: app}, {name: b, user: app}]",
			newValues: "u: [{name: b, user: app}, {name: a, user: app}]", want: "pw: B\npw: A\n",
		},
		"items without a name change": {
			text: "{{ range .Values.u }}- db: {{ .db }}\n  pw: DRAW\n{{ end }}", values: "u: [{db: a, size: 1}, {db: b, size: 1}]",
			newValues: "u: [{db: a, size: 2}, {db: b, size: 2}]", want: "- db: a\n  pw: A\n- db: b\n  pw: B\n",
		},
		"the name comes after the password": {
			text: byIndex + "- pw: DRAW\n  user: {{ index $.Values.u $i }}\n{{ end }}", values: "u: [ann]", newValues: "u: [cat, ann]",
			want: "- pw: N\n  user: cat\n- pw: A\n  user: ann\n",
		},
		"a list of passwords grows": {text: byIndex + "DRAW\n{{ end }}", values: "u: [a, b]", newValues: "u: [a, b, c]", want: "A\nB\nN\n"},
		"a block draws": {
			text:   "{{ if .Values.a }}{{ with randAlpha 15 }}admin={{ . }}{{ end }}{{ end }}\nboth=DRAW\n{{ with randAlpha 15 }}guest={{ . }}{{ end }}",
			values: "a: true", newValues: "a: false", want: "\nboth=B\nguest=C",
		},
		"the chart hashes what it gave plain": {text: "DRAW", newText: "{{ randAlpha 15 | sha256sum | trunc 15 }}", want: "A"},
		"the chart drops an encoding":         {text: "{{ randAlpha 15 | lower }}", newText: "DRAW", want: "A"},
		"a line was given": {
			text: "{{ range .Values.u }}{{ .name }}:{{ .pw | default (randAlpha 15) }}\n{{ end }}", values: "u: [{name: ann, pw: mine}, {name: ben}]",
			newValues: "u: [{name: ann}, {name: ben}]", want: "ann:mine\nben:A\n",
		},
		"the chart had a constant": {text: `{{ ternary (randAlpha 15) "disabled" .Values.auth }}`, values: "auth: false", newValues: "auth: true", want: refused},
		"the only item is another": {text: "{{ range .Values.u }}app:DRAW@{{ . }}{{ end }}", values: "u: [a]", newValues: "u: [b]", want: refused},
		"an item is replaced, by index": {
			text: byIndex + "{{ index $.Values.u $i }}:DRAW\n{{ end }}", values: "u: [ann, ben]", newValues: "u: [ann, cat]", want: refused,
		},
	} {
		t.Run(name, func(t *testing.T) {
			chart := func(body string) []string {
				return []string{text("key", strings.ReplaceAll(body, "DRAW", "{{ randAlpha 15 }}")), secret("s", "key", `include "key" .`)}
			}
			r := newRelease(t, chart(c.text)...)
			r.up(c.values)
			names := map[string]string{}
			for i, password := range drawn.FindAllString(r.get("Secret s key"), -1) {
				names[password] = string(rune('A' + i))
			}
			if c.newText != "" {
				r.chart(chart(c.newText)...)
			}
			if c.want == refused {
				r.refuses(c.newValues, refused)
				return
			}
			r.up(c.newValues)
			assert.Equal(t, c.want, drawn.ReplaceAllStringFunc(r.get("Secret s key"), func(password string) string {
				if names[password] == "" {
					return "N"
				}
				return names[password]
			}))
		})
	}
}

func TestAKeyThatIsRenamedWhileItsDrawsAreUnknownIsRefused(t *testing.T) {
	r := newRelease(t, secret("s", "postgresql-password", "randAlpha 15"))
	r.up("")
	installed := r.get("Secret s postgresql-password")
	r.forget()
	r.chart(secret("s", "postgres-password", "randAlpha 15"))
	r.refuses("", "key postgresql-password of Secret ns/s loses a value")
	r.set("Secret s postgres-password", installed)
	r.up("")
	assert.Equal(t, installed, r.get("Secret s postgres-password"))
}

func TestARotateThatStaysRotatesNothingMore(t *testing.T) {
	r := newRelease(t, password, secret("db", "pw", "$pw"), secret("web", "session", "randAlpha 9"), `  {{ if .Values.url }}url: {{ b64enc $pw }}{{ end }}`)
	r.up("")
	pw, first := r.get("Secret db pw"), r.get("Secret web session")
	r.rotate("web", "once")
	r.up("")
	require.NotEqual(t, first, r.get("Secret web session"))

	r.set("Secret web session", first)
	r.up("url: true")
	r.rotate("web", "once", "session")
	r.up("url: true")
	assert.Equal(t, []string{pw, pw, first}, []string{r.get("Secret db pw"), r.get("Secret web url"), r.get("Secret web session")})
}

func TestAnEditBackToAnEarlierValueCounts(t *testing.T) {
	r := newRelease(t, password, secret("{{ .Values.name }}", "pw", "$pw", "url", `print "db://" $pw`))
	r.up("name: a")
	for i, value := range []string{"first", "second", "first"} {
		r.set("Secret a pw", value)
		r.up("{name: a, v: " + strings.Repeat("1", i+1) + "}")
		assert.Equal(t, "db://"+value, r.get("Secret a url"))
	}
	r.up("name: b")
	r.set("Secret b pw", "third")
	r.up("name: a")
	assert.Equal(t, "third", r.get("Secret a pw"), "the Secret that was in use counts, not the one that had stayed")
}

func TestAKeyThatStaysAsFoundGetsNoOtherCopy(t *testing.T) {
	r := newRelease(t, `{{ $pw := randAlpha 12 | sha256sum }}`, secret("s", "pw", "$pw"), "{{ if .Values.copy }}", secret("t", "pw", "$pw"), "{{ end }}")
	r.up("")
	r.forget()
	r.up("v: 2")
	r.refuses("copy: true", "data.pw of Secret ns/t depends on that too")
}

func TestAPasswordThatWasGivenInAURLIsNotLost(t *testing.T) {
	r := newRelease(t, secret("s", "url", `printf "db://u:%s@h" (.Values.pw | default (randAlphaNum 12))`))
	r.up("pw: p-ss_w0rd")
	r.refuses("", "cannot get the chart to generate again")
}

func TestANumberThatOnlyChoosesStays(t *testing.T) {
	r := newRelease(t, text("coins", "{{ range until 12 }}{{ mod (randInt 0 1000) 2 }}{{ end }}"), secret("s", "key", `include "coins" .`))
	r.up("")
	installed := r.get("Secret s key")
	r.up("v: 2")
	assert.Equal(t, installed, r.get("Secret s key"))
}

func TestAChecksumStaysWithItsSecret(t *testing.T) {
	const config = "config: 'password={{ randAlphaNum 16 }}'\nrollme: '{{ randAlphaNum 5 }}'\n"
	r := newRelease(t, text("run", "{{ tpl (index . 0) (index . 1) }}"), text("draw", "{{ randAlphaNum 16 }}"),
		secret("db", "config", `include "run" (list .Values.config .)`, "helper", `include "draw" .`),
		configMap("pod", "tpl", "tpl .Values.config . | sha256sum", "helper", `include "draw" . | sha256sum`, "rollme", `include "run" (list .Values.rollme .)`),
		"{{ if .Values.more }}", secret("more", "helper", `include "draw" .`), "{{ end }}")
	r.up(config)
	checksums, rollme := []string{r.get("ConfigMap pod tpl"), r.get("ConfigMap pod helper")}, r.get("ConfigMap pod rollme")
	r.up(config + "more: true")
	now := []string{r.get("ConfigMap pod tpl"), r.get("ConfigMap pod helper")}
	assert.Equal(t, checksums, now)
	assert.NotEqual(t, rollme, r.get("ConfigMap pod rollme"))
}

func TestACopyThatWasGivenForAWhileFollowsThePassword(t *testing.T) {
	r := newRelease(t, password, secret("db", "pw", "$pw"), secret("app", "pw", ".Values.external | default $pw"))
	r.up("")
	installed := r.get("Secret db pw")
	r.up("external: theirs")
	r.up("")
	assert.Equal(t, []string{installed, installed}, []string{r.get("Secret db pw"), r.get("Secret app pw")})
}

func TestARevertUndoesAPasswordThatAFailedUpdateGave(t *testing.T) {
	r := newRelease(t, secret("s", "pw", ".Values.pw | default (randAlpha 12)"))
	r.up("")
	installed := r.get("Secret s pw")
	r.Intercept = func(child engine.Child) error {
		if child.Writes != "" {
			return errors.New("the update fails")
		}
		return nil
	}
	r.refuses("pw: typo", "the update fails")
	require.Equal(t, "typo", r.get("Secret s pw"))
	r.Intercept = nil
	r.up("")
	assert.Equal(t, installed, r.get("Secret s pw"))
}

func TestOnlyANewRotateValueRotates(t *testing.T) {
	r := newRelease(t, secret("{{ .Values.name }}", "pw", "randAlpha 12"))
	rule := func(name, value string) plan.Rule {
		return plan.Rule{Match: plan.Match{Kind: "Secret", Name: name}, Rotate: []byte(value)}
	}
	with := func(name string, rules ...plan.Rule) string {
		r.In.Rules = rules
		r.up("name: " + name)
		return r.get("Secret " + name + " pw")
	}
	first := with("a", rule("", "1"), rule("a", "2"))
	assert.Equal(t, first, with("a", rule("a", "2"), rule("", "1")), "the rules are reordered")
	second := with("a", rule("a", "3"), rule("", "1"))
	assert.NotEqual(t, first, second)
	assert.Equal(t, second, with("b", rule("b", "3"), rule("", "1")), "the Secret is renamed")
	assert.Equal(t, second, with("b", rule("", "1")), "a rule is removed")
}

func TestAnotherTenantWithTheSameUserIsRefused(t *testing.T) {
	r := newRelease(t, "{{ range .Values.tenants }}", secret("{{ .db }}", "pw", "randAlpha 12"), "{{ end }}")
	r.up("tenants: [{db: a, user: app}]")
	r.refuses("tenants: [{db: b, user: app}]", "cannot tell whether they are the same")
}

func TestALoneDrawThatMayBeForSomethingElseIsRefused(t *testing.T) {
	for name, template := range map[string]string{
		"another branch":  "{{ if eq .Values.user \"ann\" }}admin:{{ randAlpha 15 }}{{ else }}guest:{{ randAlpha 15 }}{{ end }}",
		"a loop by index": "{{ range $i := until 1 }}{{ $.Values.user }}:{{ randAlpha 15 }}{{ end }}",
		"a loop in tpl":   `{{ tpl "{{ range list .Values.user }}{{ . }}:{{ randAlpha 15 }}{{ end }}" . }}`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, text("users", template), secret("s", "key", `include "users" .`))
			r.up("user: ann")
			r.refuses("user: ben", "cannot tell whether they are the same")
		})
	}
}

func TestASubchartThatIsSwitchedOnGetsItsOwnPassword(t *testing.T) {
	r := newRelease(t)
	files := map[string]string{"Chart.yaml": `{apiVersion: v2, name: app, version: 1.0.0, dependencies: [
		{name: db, version: 1.0.0, condition: db.enabled}, {name: ui, version: 1.0.0, condition: ui.enabled}]}`}
	for _, name := range []string{"db", "ui"} {
		files["charts/"+name+"/Chart.yaml"] = "{apiVersion: v2, version: 1.0.0, name: " + name + "}"
		files["charts/"+name+"/templates/secret.yaml"] = secret(name, "password", "randAlpha 15")
	}
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(r.In.Chart, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(r.In.Chart, name), []byte(content), 0o600))
	}
	r.up("{db: {enabled: true}, ui: {enabled: false}}")
	r.up("{db: {enabled: false}, ui: {enabled: true}}")
	assert.NotEqual(t, r.get("Secret db password"), r.get("Secret ui password"))
}

func TestAnEditOfOneCopyOutlastsAChangeOfTheTextBeforeIt(t *testing.T) {
	r := newRelease(t, password, secret("db", "pw", "$pw"), secret("app", "dsn", `printf "user=%s password=%s" .Values.user $pw`))
	r.up("user: ann")
	r.set("Secret app dsn", "user=ann password=by-hand")
	r.up("user: ben")
	assert.Equal(t, []string{"by-hand", "user=ben password=by-hand"}, []string{r.get("Secret db pw"), r.get("Secret app dsn")})
	r.set("Secret app dsn", "user=ben password=by-hand sslmode=off")
	r.up("user: cat")
	assert.Equal(t, "by-hand", r.get("Secret db pw"))
}

func TestARotationReachesAKeyThatIsSwitchedOff(t *testing.T) {
	r := newRelease(t, secret("s", "pw", "randAlpha 15"), "{{ if .Values.more }}  more: {{ randAlpha 16 | b64enc }}{{ end }}")
	r.up("more: true")
	leaked := r.get("Secret s more")
	r.up("")
	r.rotate("s", "now")
	r.up("")
	r.up("more: true")
	assert.NotEqual(t, leaked, r.get("Secret s more"))
}

func TestARotatedCAThatIsLookedUpGetsNewCertificates(t *testing.T) {
	r := newRelease(t, `{{ $old := (lookup "v1" "Secret" "ns" "tls").data | default dict }}{{ $ca := genCA "ca" 90 }}`,
		`{{ $cert := genSignedCert "web" nil nil 90 $ca }}`,
		secret("tls", "ca", `$old.ca | default (b64enc $ca.Cert) | b64dec`, "crt", `$old.crt | default (b64enc $cert.Cert) | b64dec`))
	r.up("")
	before := r.get("Secret tls ca")
	r.rotate("tls", "now", "ca")
	r.up("")
	require.NotEqual(t, before, r.get("Secret tls ca"))
	parse := func(key string) *x509.Certificate {
		block, _ := pem.Decode([]byte(r.get("Secret tls " + key)))
		certificate, err := x509.ParseCertificate(block.Bytes)
		require.NoError(t, err)
		return certificate
	}
	assert.NoError(t, parse("crt").CheckSignatureFrom(parse("ca")))
}

func TestWhatMayLoseAPasswordOrPassItOnIsRefused(t *testing.T) {
	t.Parallel()
	const draw, given = "{{ randAlphaNum 12 }}", "{{ .pw | default (randAlphaNum 12) }}"
	file := func(body string) string {
		return text("f", "{{ with .Values }}"+body+"{{ end }}") + "\n" + secret("s", "f", `include "f" .`)
	}
	for name, c := range map[string]struct{ chart, before, after string }{
		"given, beside a new host": {file("pg://u:" + given + "@{{ .h }}/db"), "{pw: givenpass1, h: a}", "{h: b}"},
		"given, below a new line":  {file("# v{{ .v }}\npassword=" + given + "\nkey=" + draw), "{pw: givenpass1, v: 1}", "{v: 2}"},
		"given, and only hashed":   {file(`{{ htpasswd "u" (.pw | default (randAlphaNum 12)) }}`), "pw: givenpass1", "v: 2"},
		"given, while another joins": {
			file("{{ range .l }}{{ .name }}:" + given + "\n{{ end }}"),
			"l: [{name: a, pw: givenpass1}, {name: b}]", "l: [{name: a}, {name: b}, {name: c}]",
		},
		"given, after a new host":   {file("Server={{ .h }};Password=" + given), "{pw: givenpass1, h: a}", "{h: b}"},
		"given, and only in bcrypt": {file("{{ .pw | default (randAlphaNum 12) | bcrypt }}"), "pw: givenpass1", "v: 2"},
		"given, in another branch":  {file("{{ .h }} {{ if .pw }}{{ .pw }}{{ else }}" + draw + "{{ end }}"), "{pw: givenpass1, h: a}", "h: b"},
		"given, and then to another": {
			file("{{ range .l }}- name: {{ .name }}\n  pw: " + given + "\n{{ end }}"),
			"l: [{name: a, pw: givenpass1}, {name: b}]", "l: [{name: a}, {name: b}, {name: c, pw: other}]",
		},
		"an item with another name": {
			file("{{ range .l }}{{ .email }}:" + draw + ":{{ .name }}\n{{ end }}"),
			"l: [{name: Alex, email: a@x}, {name: Bo, email: b@x}]", "l: [{name: Alex, email: other@y}, {name: Bo, email: b@x}]",
		},
		"an item with the same user": {
			file("{{ range .l }}pg://{{ .user }}:" + draw + "@{{ .name }}\n{{ end }}"),
			"l: [{name: a, user: x}, {name: b, user: app}]", "l: [{name: a, user: x}, {name: c, user: app}]",
		},
		"an item with the same role": {
			file("{{ range .l }}- db: {{ .db }}\n  role: {{ .role }}\n  pw: " + draw + "\n{{ end }}"),
			"l: [{db: a, role: ro}, {db: b, role: rw}]", "l: [{db: a, role: ro}, {db: c, role: rw}]",
		},
		"a list that a helper counts": {
			text("n", "{{ len .l }}") + file(`{{ range until (int (include "n" .)) }}`+draw+",{{ end }}"), "l: [a, b]", "l: [z, a, b]",
		},
		"positions from one":    {file("{{ range untilStep 1 (len .l) 1 }}" + draw + ",{{ end }}"), "l: [a, b, c]", "l: [z, a, b, c]"},
		"another at a position": {file("{{ range until (len .l) }}" + draw + ",{{ end }}"), "l: [a, b]", "l: [a, c]"},
		"an item that shows nowhere": {
			file("{{ range .l }}" + draw + ",{{ end }}"), "l: [{db: a, role: ro}, {db: b, role: ro}]", "l: [{db: a, role: ro}, {db: c, role: ro}]",
		},
		"a given list, and one joins": {
			file(`{{ if .pws }}{{ join "," .pws }}{{ else }}{{ range .l }}` + draw + ",{{ end }}{{ end }}"), "{l: [a, b], pws: [given1, given2]}", "l: [a, b, c]",
		},
		"given, with values that exclude each other": {
			file("pg://u:" + given + `@{{ .h }}{{ if and .min .max }}{{ fail "not both" }}{{ end }}`), "{pw: givenpass1, h: a, min: 1}", "{h: b, max: 1}",
		},
		"given beside a generated one, with values that exclude each other": {
			file("{{ range .l }}{{ .name }}:" + given + "\n{{ end }}" + `{{ if and .min .max }}{{ fail "not both" }}{{ end }}`),
			"{l: [{name: a, pw: givenpass1}, {name: b}], min: 1}", "{l: [{name: a}, {name: b}, {name: c}], max: 1}",
		},
		"given, under a name that is taken out too": {
			secret(`{{ .Values.name | default "s" }}`, "pw", ".Values.pw | default (randAlphaNum 12)"), "{name: old, pw: givenpass1}", "v: 2",
		},
		"another text to be shuffled": {file("{{ print (randAlpha 8) .sign | shuffle }}"), "sign: '!'", "sign: _"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, c.chart)
			r.up(c.before)
			r.refuses(c.after, "set a rule's rotate for Secret ns/s")
			r.rotate("s", "1")
			r.up(c.after)
		})
	}
}

func TestAnItemThatJoinsGetsNoPasswordOfOneThatHasLeft(t *testing.T) {
	r := newRelease(t, text("f", "{{ range .Values.l }}{{ .role }}:{{ randAlphaNum 12 }}:{{ .tenant }}\n{{ end }}"), secret("s", "f", `include "f" .`))
	r.up("l: [{tenant: a, role: ro}, {tenant: b, role: rw}]")
	theirs := strings.TrimSuffix(lines(r.get("Secret s f"))["rw"], ":b")
	r.up("l: [{tenant: a, role: ro}]")
	r.up("l: [{tenant: a, role: ro}, {tenant: c, role: rw}]")
	assert.NotContains(t, r.get("Secret s f"), theirs)
}

func TestAPasswordMovesToAKeyThatWasEmpty(t *testing.T) {
	r := newRelease(t, secret("s", "pw", "randAlphaNum 12", "password", `""`))
	r.Up()
	before := r.get("Secret s pw")
	r.chart(secret("s", "pw", `""`, "password", "randAlphaNum 12"))
	r.Up()
	assert.Equal(t, before, r.get("Secret s password"))
}

func TestARevertAcrossARotationKeepsThePassword(t *testing.T) {
	r := newRelease(t, secret("s", "pw", "randAlphaNum 12"), configMap("c", "v", ".Values.v"))
	r.rotate("s", "2026")
	r.up("v: 1")
	r.rotate("s", "2027")
	r.up("v: 2")
	inUse := r.get("Secret s pw")
	r.rotate("s", "2026")
	r.refuses("v: 2", `has had the value "2026" before`)
	r.up("v: 1")
	r.up("v: 3")
	r.rotate("s", "2027")
	r.up("v: 2")
	assert.Equal(t, inUse, r.get("Secret s pw"))
	r.rotate("s", "2028")
	r.up("v: 2")
	assert.NotEqual(t, inUse, r.get("Secret s pw"))
}

func TestAnOrdinaryChangeKeepsThePasswords(t *testing.T) {
	t.Parallel()
	const draw = "{{ randAlphaNum 12 }}"
	for name, c := range map[string]struct{ text, before, after string }{
		"beside a fixed number of keys": {"{{ range until 4 }}" + draw + ",{{ end }}", "{h: a, l: [a]}", "{h: b, l: [b]}"},
		"at a list's end":               {"{{ range until (len .l) }}" + draw + ",{{ end }}", "l: [a, b]", "l: [a, b, c]"},
		"a feature for another": {
			"a=" + draw + "{{ with .smtp }} smtp={{ . }}{{ end }}{{ if .on }}\ntoken=" + draw + "{{ end }}", "smtp: mail", "'on': true",
		},
		"a given user for a new one": {
			"{{ range .l }}{{ .name }}:\n  pw: {{ .pw | default (randAlphaNum 12) }}\n{{ end }}", "l: [{name: a, pw: x}, {name: b}]", "l: [{name: b}, {name: c}]",
		},
		"a second name": {"{{ range .l }}{{ .name }}:" + draw + ":{{ .id }}\n{{ end }}", "l: [{name: a}, {name: b}]", "l: [{name: a, id: x}, {name: b}]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, text("f", "{{ with .Values }}"+c.text+"{{ end }}"), secret("s", "f", `include "f" .`, "rest", "toJson .Values"))
			r.up(c.before)
			passwords := regexp.MustCompile(`\w{12}`).FindAllString(r.get("Secret s f"), -1)
			require.NotEmpty(t, passwords)
			r.up(c.after)
			for _, password := range passwords {
				assert.Contains(t, r.get("Secret s f"), password)
			}
		})
	}
}

func TestAKeyComesBackWithTheValueThatItLeftWith(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(release){
		"given":  func(r release) { r.up("{db: true, pw: in-use-0123}") },
		"edited": func(r release) { r.set("Secret s pw", "in-use-0123") },
	} {
		for _, other := range []string{`"fixed"`, "randAlpha 9"} {
			t.Run(name+" beside "+other, func(t *testing.T) {
				r := newRelease(t, secret("s", "other", other)+`{{ if .Values.db }}  pw: {{ .Values.pw | default (randAlphaNum 12) | b64enc }}{{ end }}`)
				r.up("db: true")
				change(r)
				r.up("v: 1")
				r.up("v: 2")
				require.Empty(t, r.get("Secret s pw"))
				r.up("db: true")
				assert.Equal(t, "in-use-0123", r.get("Secret s pw"))
			})
		}
	}
}

func TestACopyThatLeftWithAGivenValueChangesNoPassword(t *testing.T) {
	r := newRelease(t, password, secret("db", "pw", "$pw"), "{{ if .Values.app }}", secret("app", "pw", ".Values.external | default $pw"), "{{ end }}")
	r.up("app: true")
	installed := r.get("Secret db pw")
	r.up("{app: true, external: theirs}")
	r.up("v: 1")
	r.up("app: true")
	assert.Equal(t, []string{installed, installed}, []string{r.get("Secret db pw"), r.get("Secret app pw")})
}
