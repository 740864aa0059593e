package load_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const mayBeTheSame = "cannot tell whether they are the same"

func (r release) defaults(values string) {
	require.NoError(r.t, os.WriteFile(filepath.Join(r.In.Chart, "values.yaml"), []byte(values), 0o600))
}

func TestAPasswordForAPositionFollowsItsItem(t *testing.T) {
	t.Parallel()
	const body = "{{ randAlphaNum 12 }},{{ end }}"
	lists := []string{"l: [a, b]", "l: [z, a, b]", "l: [b, a]", "l: [b, a, c]"}
	for name, c := range map[string]struct {
		loop, users string
		values      []string
	}{
		"of a list":         {"{{ range until (len .Values.l) }}" + body, ".Values.l", lists},
		"in a pipeline":     {"{{ range .Values.l | len | until }}" + body, ".Values.l", lists},
		"by a variable":     {"{{ $n := len .Values.l }}{{ $other := len .Values }}{{ range $i := until $n }}" + body, ".Values.l", lists},
		"beside its name":   {"{{ range $i := until (len .Values.l) }}USER_{{ $i }}={{ index $.Values.l $i }}\nPASS_{{ $i }}=" + body, ".Values.l", lists},
		"in a text for tpl": {"{{ tpl `{{ range .Values.l }}" + body + "` . }}", ".Values.l", lists},
		"of the defaults":   {"{{ range until (len .Values.l) }}" + body, ".Values.l", []string{"v: 1", "l: [app, first]", "v: 1"}},
		"of a map":          {"{{ range until (len .Values.m) }}" + body, "(keys .Values.m)", []string{"m: {b: 1, c: 1}", "m: {a: 1, b: 2, c: 1}"}},
		"of a text": {
			"{{ range until (len (splitList `,` .Values.s)) }}" + body, "(splitList `,` .Values.s)", []string{"s: a,b", "s: z,a,b", "s: z,b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, text("f", c.loop), secret("s", "f", `include "f" .`), configMap("c", "users", "join ` ` "+c.users))
			r.defaults("l: [first]")
			owners, own := map[string]string{}, map[string]string{}
			for _, values := range c.values {
				r.up(values)
				users, passwords := strings.Fields(r.get("ConfigMap c users")), regexp.MustCompile(`\w{12}`).FindAllString(r.get("Secret s f"), -1)
				require.Len(t, passwords, len(users))
				for i, user := range users {
					if own[user] == "" && owners[passwords[i]] == "" {
						own[user], owners[passwords[i]] = passwords[i], user
					}
					assert.Equal(t, own[user], passwords[i], "%s in %s", user, values)
				}
			}
		})
	}
}

func TestASecretForAPositionPassesToNoOtherItem(t *testing.T) {
	r := newRelease(t, "{{ range $i, $u := .Values.l }}", secret("u{{ $i }}", "user", "$u.accessKey", "pw", "randAlphaNum 12"), "{{ end }}")
	r.up("l: [{accessKey: a, policy: ro}, {accessKey: b, policy: ro}]")
	r.refuses("l: [{accessKey: a, policy: ro}, {accessKey: c, policy: ro}]", mayBeTheSame)
	r.refuses("l: [{accessKey: b, policy: rw}]", mayBeTheSame)
}

func TestAnItemIsKnownByANumericID(t *testing.T) {
	r := newRelease(t, text("f", "{{ range .Values.l }}{{ .role }}{{ .id }}:{{ randAlphaNum 12 }}\n{{ end }}"), secret("s", "f", `include "f" .`))
	r.up("l: [{id: 1, role: ro}, {id: 2, role: ro}]")
	before := lines(r.get("Secret s f"))
	r.up("l: [{id: 2, role: ro}, {id: 1, role: rw}]")
	assert.Equal(t, map[string]string{"rw1": before["ro1"], "ro2": before["ro2"]}, lines(r.get("Secret s f")))
}

func TestNoNewPasswordTakesThePlaceOfOneThatWasNotGenerated(t *testing.T) {
	t.Parallel()
	const given = ".Values.pw | default (randAlphaNum 12)"
	url := secret("s", "url", `printf "pg://u:%s@%s" (`+given+") .Values.h")
	for name, change := range map[string]func(t *testing.T) release{
		"a default in a URL": func(t *testing.T) release {
			r := newRelease(t, url)
			r.defaults("{pw: Default123, h: a}")
			r.Up()
			r.defaults("h: b")
			return r
		},
		"a default that is a word of the templates": func(t *testing.T) release {
			r := newRelease(t, secret("s", "password", given))
			r.defaults("pw: password")
			r.Up()
			r.values("pw: ''")
			return r
		},
		"a key and its value are renamed": func(t *testing.T) release {
			r := newRelease(t, secret("s", "db-password", ".Values.old"))
			r.up("old: givenpass1")
			r.chart(secret("s", "password", given))
			return r
		},
		"given after a generated one": func(t *testing.T) release {
			r := newRelease(t, url)
			r.up("h: a")
			r.up("{h: b, pw: givenpass1}")
			r.values("h: b")
			return r
		},
		"looked up, until a user joins": func(t *testing.T) release {
			r := newRelease(t, `{{ $all := dig "data" "all" "" (lookup "v1" "Secret" "ns" "s") | b64dec | splitList "," }}`,
				`{{ if ne (len .Values.l) (len $all) }}{{ $all = list }}{{ range .Values.l }}{{ $all = append $all (randAlphaNum 10) }}{{ end }}{{ end }}`,
				secret("s", "all", `join "," $all`, "first", "first $all"))
			r.up("l: [a, b]")
			r.forget()
			r.values("l: [a, b, c]")
			return r
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := change(t)
			require.ErrorContains(t, r.Run(), mayBeTheSame)
			r.rotate("s", "1")
			r.Up()
		})
	}
}

func TestAPasswordThatWasNeverDeployedIsNotMissed(t *testing.T) {
	r := newRelease(t, configMap("c", "a", "1"), "{{ if .Values.enabled }}", secret("s", "pw", ".Values.pw | default (randAlphaNum 12)"), "{{ end }}")
	r.up("{enabled: false, pw: changeme}")
	r.up("enabled: true")
	assert.Len(t, r.get("Secret s pw"), 12)
}
