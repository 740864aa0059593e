package load_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

// lookedUpIn sets $pw to what a Secret has, or to a new password.
func lookedUpIn(name string) string {
	return `{{ $pw := dig "data" "pw" "" (lookup "v1" "Secret" "ns" ` + name + `) | b64dec | default (randAlphaNum 10) }}`
}

func TestAnEditOfACopyOfALookedUpPasswordIsNotUndone(t *testing.T) {
	t.Parallel()
	for name, before := range map[string]func(release){
		"alone":           func(release) {},
		"after a failure": func(r release) { r.refuses("{h: a, fails: true}", "check") },
		"after a rotation that failed": func(r release) {
			r.rotate("s", "now")
			r.refuses("{h: a, fails: true}", "check")
		},
		"of a short one": func(r release) {
			r.set("Secret s pw", "short1")
			r.up("{h: a, v: 2}")
		},
		"with another in the first": func(r release) { r.set("Secret s pw", "another-one") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, lookedUpIn(`"s"`), secret("s", "pw", "$pw"), secret("c", "auth", `printf "%s:%s" .Values.h $pw | b64enc`, "pw", "$pw"),
				"{{ if .Values.fails }}", failing, "{{ end }}")
			r.up("h: a")
			before(r)
			r.set("Secret c auth", base64.StdEncoding.EncodeToString([]byte("a:set-by-hand")))
			r.set("Secret c pw", "set-by-hand")
			r.refuses("h: b", "of Secret ns/c has been given another password")
			r.set("Secret s pw", "set-by-hand")
			r.up("h: b")
			assert.Equal(t, "b:set-by-hand", secrecy.Decoded(r.get("Secret c auth")))
		})
	}
}

func TestALookupUnderAnEarlierNameUndoesNoRotation(t *testing.T) {
	r := newRelease(t, lookedUpIn(".Values.name"), secret("{{ .Values.name }}", "pw", "$pw"))
	r.up("name: s")
	r.up("name: t")
	r.up("name: s")
	for i := range 12 {
		r.up(fmt.Sprintf("{name: t, v: %d}", i))
	}
	r.rotate("t", "1")
	r.up("name: t")
	r.In.Rules = nil
	r.refuses("name: s", "an earlier password from key pw of Secret ns/s, which is left over")
	r.Cluster.Remove(runtest.ID("Secret s"))
	r.up("name: s")
	assert.Equal(t, r.get("Secret t pw"), r.get("Secret s pw"))
}

func TestTheOnlyCopyOfAPasswordMayBeSetToAnyText(t *testing.T) {
	t.Parallel()
	for _, edit := range []string{"New&Pass123456", "NewPass123456 # was OLD", "NewPass123456,OLD", "OLD&2027"} {
		t.Run(edit, func(t *testing.T) {
			r := newRelease(t, secret("s", "cfg", `printf "host: %s\npassword: %s" .Values.h (randAlpha 15)`))
			r.up("h: a")
			edited := "password: " + strings.Replace(edit, "OLD", drawn.FindString(r.get("Secret s cfg")), 1)
			r.set("Secret s cfg", "host: a\n"+edited)
			r.up("h: b")
			assert.Equal(t, "host: b\n"+edited, r.get("Secret s cfg"))
		})
	}
}

func TestReformattingACopyChangesNoPassword(t *testing.T) {
	t.Parallel()
	for name, around := range map[string][2]string{"a line break": {"", "\n"}, "CRLF": {"", "\r\n"}, "quotes": {`"`, `"`}, "a comment": {"", " # ours"}} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, password, secret("s", "pw", "$pw", "cfg", `print "password: " $pw`))
			r.up("v: 1")
			before := r.get("Secret s pw")
			r.set("Secret s cfg", "password: "+around[0]+before+around[1])
			r.up("v: 2")
			assert.Equal(t, before, r.get("Secret s pw"))

			r.set("Secret s cfg", "password: "+around[0]+"set-by-hand-0123"+around[1])
			r.refuses("v: 3", "cannot get the chart to generate again")
			r.set("Secret s pw", "set-by-hand-0123")
			r.up("v: 3")
			assert.Equal(t, "password: set-by-hand-0123", r.get("Secret s cfg"))
		})
	}
}

func TestAnEditOfASecretThatIsRenderedOnlyOnceIsRemembered(t *testing.T) {
	r := newRelease(t, `{{ if not (lookup "v1" "Secret" "ns" "s") }}`, secret("s", "pw", "randAlphaNum 10"), `{{ end }}`, configMap("c", "v", ".Values.v"))
	r.up("v: 1")
	r.up("v: 2")
	r.set("Secret s pw", "mine")
	r.up("v: 3")
	r.Cluster.Remove(runtest.ID("Secret s"))
	r.up("v: 4")
	assert.Equal(t, "mine", r.get("Secret s pw"))
}

func TestAPasswordThatMayHaveMovedIsRefused(t *testing.T) {
	t.Parallel()
	inURL, apart := secret("s", "url", `printf "pg://u:%s@h" (randAlphaNum 10)`), secret("s", "password", "randAlphaNum 10", "url", `"pg://u@h"`)
	either := "{{ if eq .Values.v 1.0 }}\n" + inURL + "{{ end }}{{ if eq .Values.v 2.0 }}\n" + apart + "{{ end }}"
	for name, charts := range map[string][2]string{
		"out of a key that stays":   {inURL, apart},
		"into a key that was there": {apart, inURL},
		"to another branch":         {either, either},
		"to a key of another kind":  {secret("s", "admin", "randAlphaNum 10"), secret("s", "token", "randAlphaNum 32")},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, charts[0])
			r.up("v: 1")
			r.chart(charts[1])
			r.refuses("v: 2", mayBeTheSame)
			r.rotate("s", "now")
			r.up("v: 2")
		})
	}
}

func TestAPasswordIsNotLostWhenAllItsNamesChange(t *testing.T) {
	r := newRelease(t, secret("s", "pw", "randAlphaNum 10"))
	r.up("")
	r.chart()
	r.file("other.yaml", secret("t", "password", "randAlphaNum 10"))
	r.refuses("", mayBeTheSame)
}

func TestAListMayGrowWhileAnotherSecretWithItsKeyLeaves(t *testing.T) {
	r := newRelease(t, holderNamed("users").template(false, false), "{{ with .Values.other }}", secret("other", "all", "."), "{{ end }}")
	r.up("{users: [ann], other: given}")
	r.up("users: [ann, ben]")
	assert.Len(t, lines(r.get("Secret users all")), 2)
}

// bothLookedUp has one password in two Secrets, each of which keeps its own. The second needs the value "binding".
var bothLookedUp = []string{
	lookedUpIn(`"s"`), secret("s", "pw", "$pw"), "{{ if .Values.binding }}",
	secret("binding", "password", `dig "data" "password" "" (lookup "v1" "Secret" "ns" "binding") | b64dec | default $pw`), "{{ end }}",
}

func TestTwoKeysThatAreLookedUpDoNotComeToDisagree(t *testing.T) {
	r := newRelease(t, bothLookedUp...)
	r.up("binding: true")
	r.forget()
	r.set("Secret s pw", r.get("Secret s pw")+"!")
	r.refuses("{binding: true, v: 2}", "key pw of Secret ns/s has been given another password")
	r.set("Secret s pw", r.get("Secret binding password"))
	r.rotate("s", "first")
	r.Up()
	r.set("Secret s pw", "set-by-hand")
	r.refuses("{binding: true, v: 3}", "key pw of Secret ns/s has been given another password")
	r.set("Secret binding password", "set-by-hand")
	r.Up()

	r.up("binding: false")
	r.rotate("s", "now")
	r.Up()
	r.refuses("binding: true", "key password of Secret ns/binding, which is left over")
	r.Cluster.Remove(runtest.ID("Secret binding"))
	r.Up()
	assert.Equal(t, r.get("Secret s pw"), r.get("Secret binding password"))
}

func TestANewLetterIsNotTakenForAnEarlierPassword(t *testing.T) {
	r := newRelease(t, text("f", "# {{ .Values.letters }}\n{{ range .Values.l }}{{ . }}:{{ randAlpha 1 }}{{ randAlphaNum 9 }}\n{{ end }}"),
		secret("s", "f", `include "f" .`))
	r.defaults("letters: abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	r.up("l: [ann]")
	before := r.get("Secret s f")
	r.up("l: [ann, ben]")
	assert.Contains(t, r.get("Secret s f"), before)
	r.rotate("s", "now")
	r.Up()
	assert.NotContains(t, r.get("Secret s f"), before)
}

func TestAListMayGrowWhileTheChartDropsAnotherPassword(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"users", "keys", "joined-numbers"} {
		t.Run(name, func(t *testing.T) {
			list := holderNamed(name).template(false, false)
			r := newRelease(t, list, secret("other", "token", "randAlpha 20"))
			r.up("{users: [ann], members: [x]}")
			r.up("{users: [ann], members: [x], host: h}")
			r.chart(list)
			r.up("{users: [ann, ben], members: [x, yy]}")
			assert.Len(t, lines(r.get("Secret "+name+" all")), 2)
		})
	}
}

func TestAnEditOfACopyOfOneItemsPasswordIsNotUndone(t *testing.T) {
	r := newRelease(t, joinedPasswords...)
	r.up("l: [a, b]")
	all, first := r.get("Secret s all"), r.get("Secret s first")
	r.set("Secret s first", first+"-2027")
	r.refuses("{l: [a, b], v: 2}", "key first of Secret ns/s has been given another password")
	r.set("Secret s all", strings.Replace(all, first, first+"-2027", 1))
	r.Up()
	assert.Equal(t, first+"-2027", r.get("Secret s first"))
}

func TestRollbackToBringsNoOldCopyBackWhereAKindIsExcluded(t *testing.T) {
	r := newRelease(t, lookedUpIn(`"s"`), secret("s", "pw", "$pw"), secret("c", "url", `print "pg://" $pw "@" .Values.h`),
		"---\n{apiVersion: absent.example.com/v1, kind: Monitor, metadata: {name: m}}")
	r.In.Rules = []plan.Rule{{Match: plan.Match{Kind: "Monitor"}, Exclude: new(true)}}
	r.up("h: a")
	r.set("Secret s pw", "set-by-hand")
	r.up("h: b")
	r.goBackTo(1)
	assert.Equal(t, "pg://set-by-hand@a", r.get("Secret c url"))
}

func TestRollbackToRefusesAnOldCopyIfItsTemplatesNoLongerRun(t *testing.T) {
	r := newRelease(t, lookedUpIn(`"s"`), secret("s", "pw", "$pw"), secret("c", "url", `print "pg://" (b32enc $pw) "@" .Values.h`),
		`{{ if and (eq .Values.h "a") (lookup "v1" "ConfigMap" "ns" "later") }}{{ fail "too late" }}{{ end }}`)
	r.up("h: a")
	r.Cluster.Put(objecttest.Body("ConfigMap later"))
	r.set("Secret s pw", "set-by-hand")
	r.up("h: b")
	r.In.RollbackTo = 1
	r.refuses("h: b", "cannot be brought up to date")
}

func TestAnEditOfAHooksCopyOfALookedUpPasswordIsNotUndone(t *testing.T) {
	r := newRelease(t, lookedUpIn(`"s"`), secret("s", "pw", "$pw"), asHook("pre-install,pre-upgrade", secret("hook", "url", `print "pg://" $pw "@" .Values.h`)),
		asHook("pre-install", secret("once", "pw", "$pw")))
	r.up("h: a")
	r.set("Secret hook url", "pg://set-by-hand@a")
	r.Edit("Secret hook", func(live object.Fields) {
		live.Set([]any{map[string]any{"manager": "kubectl-edit", "fieldsV1": map[string]any{"f:data": map[string]any{"f:url": map[string]any{}}}}},
			"metadata", "managedFields")
	})
	r.refuses("h: b", "key url of Secret ns/hook has been given another password")
	r.set("Secret s pw", "set-by-hand")
	r.up("h: b")
	assert.Equal(t, "pg://set-by-hand@b", r.get("Secret hook url"))
	r.up("h: c")
}

func TestAHookThatARollbackHasLeftBehindIsNoEdit(t *testing.T) {
	r := newRelease(t, lookedUpIn(`"s"`), secret("s", "pw", "$pw"), asHook("pre-install,pre-upgrade", secret("hook", "url", `print "pg://" $pw "@" .Values.h`)))
	r.up("h: a")
	r.set("Secret s pw", "an-earlier-one")
	r.up("h: b")
	r.set("Secret s pw", "set-by-hand")
	r.goBackTo(1)
	r.In.RollbackTo = 0
	r.up("h: c")
	assert.Equal(t, "pg://set-by-hand@c", r.get("Secret hook url"))
}

func TestAnEditOfACopyIsNotUndoneIfOnlyAnInstallWritesThePassword(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]string{
		"as a hook":        asHook("pre-install", secret("s", "pw", "$pw")),
		"if it is missing": `{{ if not (lookup "v1" "Secret" "ns" "s") }}` + "\n" + secret("s", "pw", "$pw") + "{{ end }}",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, lookedUpIn(`"s"`), source, secret("c", "url", `print "pg://" $pw "@" .Values.h`))
			r.up("h: a")
			r.up("h: b")
			r.set("Secret c url", "pg://set-by-hand@b")
			r.refuses("h: c", "key url of Secret ns/c has been given another password")
			r.set("Secret s pw", "set-by-hand")
			r.up("h: c")
			assert.Equal(t, "pg://set-by-hand@c", r.get("Secret c url"))
		})
	}
}

func TestALookedUpPasswordMayBeEditedWhileACopyLeaves(t *testing.T) {
	r := newRelease(t, lookedUpIn(`"s"`), secret("s", "pw", "$pw"), `{{ if .Values.url }}  url: {{ print "pg://" $pw | b64enc }}{{ end }}`)
	r.up("url: true")
	r.set("Secret s pw", "set-by-hand")
	r.up("url: false")
	assert.Equal(t, "set-by-hand", r.get("Secret s pw"))
}
