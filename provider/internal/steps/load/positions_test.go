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

func TestAPasswordForANumberPassesToNoOtherItem(t *testing.T) {
	t.Parallel()
	const body = "{{ randAlphaNum 12 }},{{ end }}"
	lists := [3]string{"l: [a, b]", "l: [z, a, b]", "l: [a, b, c]"}
	for name, c := range map[string]struct {
		loop string
		// values are the first, a shift of them, and a longer list.
		values [3]string
	}{
		"of a list":         {"{{ range until (len .l) }}" + body, lists},
		"in a pipeline":     {"{{ range .l | len | until }}" + body, lists},
		"through variables": {"{{ $n := len .l }}{{ $all := until (int $n) }}{{ range $all }}" + body, lists},
		"through helpers":   {`{{ include "loop" (dict "count" (include "count" . | int)) }}`, lists},
		"with a fallback":   {"{{ range until (len .l | default 2) }}" + body, lists},
		"from one":          {"{{ range untilStep 1 (int (add1 (len .l))) 1 }}" + body, lists},
		"as texts":          {"{{ range splitList ` ` (seq (len .l)) }}" + body, lists},
		"in numbered lines": {"{{ range $i := until (len .l) }}USER_{{ $i }}={{ index $.Values.l $i }}\nPASS_{{ $i }}=" + body, lists},
		"of the defaults":   {"{{ range until (len .l) }}" + body, [3]string{"v: 1", "l: [app, first]", "l: [first, app]"}},
		"of a map":          {"{{ range until (len .m) }}" + body, [3]string{"m: {b: 1}", "m: {a: 1, b: 1}", "m: {b: 2, c: 1}"}},
		"of a text":         {"{{ range until (len (splitList `,` .s)) }}" + body, [3]string{"s: a,b", "s: b,a", "s: a,b,c"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, text("count", "{{ len .l }}"), text("loop", "{{ range until .count }}"+body),
				text("f", "{{ with .Values }}"+c.loop+"{{ end }}"), secret("s", "f", `include "f" .`))
			r.defaults("l: [first]")
			r.up(c.values[0])
			before := r.get("Secret s f")
			r.refuses(c.values[1], mayBeTheSame)
			r.up(c.values[2])
			assert.Regexp(t, "^"+regexp.QuoteMeta(before)+".", r.get("Secret s f"))
		})
	}
}

func TestAnItemThatJoinsAtTheEndGetsANewPassword(t *testing.T) {
	for name, loop := range map[string]string{
		"over numbers": "{{ range until (len .Values.l) }}{{ randAlphaNum 12 }},{{ end }}",
		"under tpl":    "{{ tpl `{{ range .Values.l }}{{ randAlphaNum 12 }},{{ end }}` . }}",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, text("f", loop), secret("s", "f", `include "f" .`))
			r.up("l: [a, b]")
			before := strings.Split(r.get("Secret s f"), ",")
			r.up("l: [a]")
			r.up("l: [a, c]")
			assert.Contains(t, r.get("Secret s f"), before[0])
			assert.NotContains(t, r.get("Secret s f"), before[1])
		})
	}
}

// joinedPasswords looks up one for each user, and draws them all if their number has changed.
var joinedPasswords = []string{
	`{{ $all := dig "data" "all" "" (lookup "v1" "Secret" "ns" "s") | b64dec | splitList "," }}`,
	`{{ if ne (len .Values.l) (len $all) }}{{ $all = list }}{{ range .Values.l }}{{ $all = append $all (randAlphaNum 10) }}{{ end }}{{ end }}`,
	secret("s", "all", `join "," $all`, "first", "first $all"),
}

func TestALoopOverNumbersGoesByNoListThatItDoesNotDependOn(t *testing.T) {
	r := newRelease(t, text("hex", "{{ range until . }}{{ randInt 0 16 | printf `%x` }}{{ end }}"),
		configMap("c", "hosts", "len .Values.l", "values", "len .Values"), secret("s", "pw", `include "hex" 8`))
	r.up("l: [a, b]")
	before := r.get("Secret s pw")
	r.up("{l: [z, a], also: 1}")
	assert.Equal(t, before, r.get("Secret s pw"))
}

func TestAListThatIsCountedInAnotherWayIsStillKnown(t *testing.T) {
	chart := func(count string) []string {
		return []string{text("f", "{{ $n := "+count+" }}\n{{ range until $n }}{{ randAlphaNum 12 }},{{ end }}"), secret("s", "f", `include "f" .`)}
	}
	r := newRelease(t, chart("len .Values.l")...)
	r.up("l: [a, b]")
	before := r.get("Secret s f")
	r.chart(chart("len .Values.l | int")...)
	r.refuses("l: [z, a, b]", mayBeTheSame)
	r.up("l: [a, b]")
	assert.Equal(t, before, r.get("Secret s f"))
}

func TestAnItemWithoutANameIsKnownByWhatItsSecretShows(t *testing.T) {
	r := newRelease(t, "{{ range $i, $u := .Values.l }}", secret("{{ .secret.name | lower }}", "pw", "randAlphaNum 12"),
		secret("u{{ $i }}", "user", ".accessKey", "pw", "randAlphaNum 13"), "{{ end }}")
	r.up("l: [{secret: {name: One}, accessKey: a, size: 1}, {secret: {name: Two}, accessKey: b, size: 1}]")
	before := r.get("Secret two pw") + r.get("Secret u1 pw")
	r.up("l: [{secret: {name: One}, accessKey: a, size: 1}, {secret: {name: Two}, accessKey: b, size: 2}]")
	assert.Equal(t, before, r.get("Secret two pw")+r.get("Secret u1 pw"))
}

func TestASecretForAPositionPassesToNoOtherItem(t *testing.T) {
	r := newRelease(t, "{{ range $i, $u := .Values.l }}", secret("u-{{ $i }}", "user", ".accessKey", "policy", ".policy", "pw", "randAlphaNum 12"), "{{ end }}")
	r.up("l: [{accessKey: a, policy: ro}, {accessKey: b, policy: ro, quota: 1}]")
	r.refuses("l: [{accessKey: a, policy: ro}, {accessKey: c, policy: ro, quota: 1}]", mayBeTheSame)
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
		"given beside a generated one, in a Secret that is renamed": func(t *testing.T) release {
			r := newRelease(t, text("f", "{{ range .Values.l }}{{ .name }}:{{ .pw | default (randAlphaNum 12) }}\n{{ end }}"),
				secret("{{ .Values.name }}", "f", `include "f" .`))
			r.up("{name: old, l: [{name: a}, {name: b, pw: givenpass1}]}")
			r.values("{name: s, l: [{name: a}, {name: b}]}")
			return r
		},
		"given in a file, in a Secret that is renamed": func(t *testing.T) release {
			r := newRelease(t, secret("{{ .Values.name }}", "f", `print "user=app\npassword=" (`+given+")"))
			r.up("{name: old, pw: givenpass1}")
			r.values("name: s")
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
			r := newRelease(t, joinedPasswords...)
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

func TestANumberPassesNoPasswordOnInALoopThatSkipsItems(t *testing.T) {
	r := newRelease(t, `{{ range $i := until (sub (len .Values.l) 1 | int) }}`,
		secret("s{{ $i }}", "user", "index $.Values.l (add1 $i)", "pw", "randAlphaNum 12"), "{{ end }}")
	r.up("l: [root, a, b]")
	before := r.get("Secret s1 pw")
	r.refuses("l: [root, a, c]", mayBeTheSame)
	r.up("l: [root, a]")
	r.up("l: [root, a, c]")
	assert.NotEqual(t, before, r.get("Secret s1 pw"))
}

func TestANumberPassesNoPasswordOnInAListThatIsOnlyIndexed(t *testing.T) {
	r := newRelease(t, `{{ range $i := until (int .Values.count) }}`,
		secret("s{{ $i }}", "pw", "randAlphaNum 12", "user", "index ($.Values.l | default list) $i", "tag", "index $.Values.image 0"), "{{ end }}")
	r.up("{count: 2, l: [a, b], image: [v1]}")
	before := r.get("Secret s0 pw")
	r.refuses("{count: 2, l: [z, a], image: [v1]}", mayBeTheSame)
	r.up("{count: 3, l: [a, b, c], image: [v2]}")
	assert.Equal(t, before, r.get("Secret s0 pw"))
}

func TestANewcomerInATplTextGetsNoPasswordOfTheirNeighbours(t *testing.T) {
	r := newRelease(t, secret("s", "k", `tpl .Values.t .`))
	users := func(names ...string) string {
		return `t: "- user: ` + strings.Join(append(names, ""), `\n  password: {{ randAlpha 15 }}\n- user: `) + `"`
	}
	r.up(users("a", "b"))
	ofA := drawn.FindString(r.get("Secret s k"))
	r.refuses(users("c", "b"), mayBeTheSame)
	r.up(users("b"))
	r.up(users("c", "b"))
	assert.NotContains(t, r.get("Secret s k"), ofA)
}

func TestANumberPassesNoPasswordOnHoweverItsListIsRead(t *testing.T) {
	t.Parallel()
	for name, reading := range map[string]string{
		"by a path":      `{{ $user = index $.Values "l" $i }}`,
		"by a pipe":      `{{ $user = $i | index $.Values.l }}`,
		"by a slice":     `{{ $user = slice $.Values.l $i | first }}`,
		"from a split":   `{{ $user = index (split "," (join "," $.Values.l)) (printf "_%d" $i) }}`,
		"in a tpl":       `{{ $user = tpl "{{ index .l .i }}" (dict "l" $.Values.l "i" $i "Template" $.Template) }}`,
		"by its rest":    `{{ $user = first $left }}{{ $left = $left | rest }}`,
		"by slicing off": `{{ $user = first $left }}{{- $left = slice $left 1 }}`,
		"by a search":    `{{ range $j, $one := $.Values.l }}{{ if eq (int $i) $j }}{{ $user = $one }}{{ end }}{{ end }}`,
		"by a counter":   `{{ $n := 0 }}{{ range $.Values.l }}{{ if eq $n $i }}{{ $user = . }}{{ end }}{{ $n = add1 $n }}{{ end }}`,
		"beside another": `{{ $user = print (index $.Values.fixed $i) (index $.Values.l $i) }}`,
		"in a helper":    `{{ $user = print (include "nth" (list $.Values.fixed $i)) (include "nth" (list $.Values.l $i)) }}`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, text("nth", "{{ index (first .) (last .) }}"),
				`{{ $left := .Values.l }}{{ range $i := until (int .Values.count) }}{{ $user := "" }}`,
				reading, secret("s{{ $i }}", "pw", "randAlphaNum 12", "user", "$user"), "{{ end }}")
			r.defaults("fixed: [p, q, r]")
			r.up("{count: 2, l: [a, b]}")
			before := r.get("Secret s0 pw")
			r.refuses("{count: 2, l: [z, a]}", mayBeTheSame)
			r.refuses("{count: 1, l: [b]}", mayBeTheSame)
			r.refuses("{count: 2, l: [a, z]}", mayBeTheSame)
			r.up("{count: 3, l: [a, b, c]}")
			assert.Equal(t, before, r.get("Secret s0 pw"))
			r.rotate("s2", "now")
			r.up("{count: 3, l: [a, b, z]}")
		})
	}
}

func TestAListWithinALoopOverNumbersMayBeReordered(t *testing.T) {
	r := newRelease(t, `{{ range $i := until 2 }}{{ range $j, $user := $.Values.l }}# {{ eq $i $j }}`,
		secret("s{{ $i }}-{{ $user }}", "pw", "randAlphaNum 12"), "{{ end }}{{ end }}")
	r.up("l: [a, b]")
	before := r.get("Secret s1-a pw")
	r.up("l: [c, b, a]")
	assert.Equal(t, before, r.get("Secret s1-a pw"))
}

func TestAListThatIsNotReadByALoopsNumberMayChange(t *testing.T) {
	r := newRelease(t, `{{ range $i := until 2 }}{{ range $j, $host := $.Values.hosts }}# {{ if ne $j $i }}{{ $host }}{{ end }}{{ end }}`,
		secret("s{{ $i }}", "pw", "randAlphaNum 12", "tag", `slice (splitList ":" $.Values.image) 1 | first`), "{{ end }}")
	r.up("{hosts: [a, b], image: 'app:1'}")
	before := r.get("Secret s1 pw")
	r.up("{hosts: [c, d], image: 'app:2'}")
	assert.Equal(t, before, r.get("Secret s1 pw"))
}

func TestANumberPassesNoPasswordOnToAUserThatOnlyAConfigMapNames(t *testing.T) {
	t.Parallel()
	for _, user := range []string{
		`index $.Values "l" $i`, `$i | index $.Values.l`, `slice $.Values.l $i | first`, `index (split "," (join "," $.Values.l)) (print "_" $i)`,
	} {
		t.Run(user, func(t *testing.T) {
			r := newRelease(t, `{{ range $i := until 2 }}`, secret("s{{ $i }}", "pw", "randAlphaNum 12"), configMap("c{{ $i }}", "user", user), "{{ end }}")
			r.up("l: [a, b]")
			r.refuses("l: [z, a]", mayBeTheSame)
		})
	}
}
