package load_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func TestWhatMayDependOnASecretIsHidden(t *testing.T) {
	t.Parallel()
	const lookup = `{{ $found := (lookup "v1" "Secret" "ns" "theirs").data }}`
	for name, c := range map[string]struct {
		secret       any
		chart        string
		hidden, warn string
	}{
		"a snippet of YAML":      {"a: one\nb: two", configMap("c") + "  {{- .Values.secret | nindent 2 }}", "[data]", ""},
		"JSON that is parsed":    {`{"a": "one"}`, configMap("c", "key", `(fromJson .Values.secret).a`), "[data]", "ConfigMap ns/c"},
		"the keys of a map":      {map[string]any{"a": "one"}, configMap("c") + "  {{- toYaml .Values.secret | nindent 2 }}", "[data]", ""},
		"a known key of a map":   {map[string]any{"a": "one"}, configMap("c", "key", ".Values.secret.a", "open", "1"), "[data.key]", ""},
		"the first key of a map": {map[string]any{"a": "one"}, configMap("c", "key", "keys .Values.secret | first", "open", "1"), "[data.key]", ""},
		"a boolean":              {true, configMap("c", "key", `ternary "on" "off" .Values.secret`, "open", "1"), "[data.key]", ""},
		"a number":               {7.0, configMap("c", "key", "mul .Values.secret 3", "open", "1"), "[data.key]", ""},
		"a length":               {"hunter2", configMap("c", "key", "len .Values.secret", "open", "1"), "[data.key]", ""},
		"the length of a draw":   {"hunter2", configMap("c", "key", "randAlpha (len .Values.secret)", "open", "1"), "[data.key]", ""},
		"one that is checked":    {"pgsql", configMap("c", "key", "1") + `{{ if ne .Values.secret "pgsql" }}{{ fail "" }}{{ end }}`, "[data]", "ConfigMap ns/c"},
		"a comparison":           {"hunter2hunter2", configMap("c", "key", "gt (len .Values.secret) 8", "open", "1"), "[data.key]", ""},
		"two that decide together": {"hunter2", configMap("c", "key", `list (eq .Values.secret "a") (hasPrefix "b" .Values.secret) | has false`, "open", "1"),
			"[data.key]", ""},
		"one behind another":       {"hunter2", configMap("c", "key", `and (eq .Values.secret "a") (hasPrefix "b" .Values.secret)`), "[data]", "ConfigMap ns/c"},
		"one that only refuses":    {"hunter2", configMap("c", "key", "1") + `{{ if eq .Values.secret "changeme" }}{{ fail "" }}{{ end }}`, "[]", ""},
		"one that changes nothing": {"hunter2", configMap("c", "key", "1") + `{{ if contains "{{" .Values.secret }}{{ end }}`, "[]", ""},
		"a search in vain":         {"hunter2", configMap("c", "key", `regexFind "[!?]" .Values.secret`, "open", "1"), "[data.key]", ""},
		"a count that is compared": {"hunter2", configMap("c", "key", `splitList "," .Values.secret | len | lt 5`, "open", "1"), "[data.key]", ""},
		"a key that a table lacks": {"hunter2", configMap("c", "key", `index (dict "a" 1) .Values.secret | default 0`), "[data]", "ConfigMap ns/c"},
		"whether it is set":        {"hunter2", configMap("c", "key", `empty (default "" .Values.secret)`), "[]", ""},
		"keys that are picked": {map[string]any{"tok-A1": "one"}, configMap("c", "key", `include "t" .`, "open", "1") +
			text("t", `{{ range $k, $_ := .Values.secret }}{{ if hasPrefix "tok-" $k }}{{ $k }}{{ end }}{{ end }}`), "[data.key]", ""},
		"two booleans": {map[string]any{"a": true, "b": false}, configMap("c", "key", "or .Values.secret.a .Values.secret.b", "open", "1"),
			"[data.key]", ""},
		"a default in TOML":      {"port = 5432", configMap("c", "key", `(fromToml .Values.secret).port | default 5432`), "[data]", "ConfigMap ns/c"},
		"a key that a map lacks": {map[string]any{"tokenA": "x"}, configMap("c", "key", `hasKey .Values.secret (print "token" "B")`, "open", "1"), "[data.key]", ""},
		"a parsed default":       {`{"port": 5432}`, configMap("c", "key", `(fromJson .Values.secret).port | default 5432`), "[data]", "ConfigMap ns/c"},
		"a part of a URL":        {"pg://h", configMap("c", "key", `(urlParse .Values.secret).query`), "[data]", "ConfigMap ns/c"},
		"YAML around one":        {"hunter2", configMap("c", "key", `(print "a: " .Values.secret | fromYaml).a`, "open", "1"), "[data.key]", ""},
		"a map that is compared": {map[string]any{"a": "one"}, configMap("c", "key", `deepEqual .Values.secret (dict "a" "b")`, "open", "1"), "[data.key]", ""},
		"a short password":       {nil, "{{ $pw := randAlphaNum 7 }}\n" + secret("s", "pw", "$pw") + configMap("c", "key", "$pw", "open", "1"), "[data.key]", ""},
		"what is looked up":      {nil, lookup + "\n" + configMap("c", "key", "b64dec $found.type | upper", "open", `"mongodb"`), "[data.key]", ""},
		"a word that is equal":   {nil, lookup + "\n" + secret("s", "type", "b64dec $found.type") + configMap("c", "open", `"mongodb"`), "[]", ""},
		"a draw in no Secret":    {nil, configMap("c", "key", "randAlpha 20"), "[]", ""},
		"a secret that is idle":  {"hunter2", configMap("c", "key", "1"), "[]", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, c.chart)
			r.file("other.yaml", configMap("other", "key", ".Values.plain"))
			r.Cluster.Put(objecttest.Body("Secret theirs {data: {type: bW9uZ29kYg==}}"))
			if r.In.Values["plain"] = "turquoise"; c.secret != nil {
				r.In.Values["secret"], r.In.SecretValues = c.secret, render.Values{"secret": true}
			}
			check := func() {
				hidden := map[string]string{}
				for _, o := range r.Preview().Facts.Loaded.Result.Objects {
					hidden[o.Name] = fmt.Sprint(o.Hidden)
				}
				assert.Equal(t, []string{c.hidden, "[]"}, []string{hidden["c"], hidden["other"]})
			}
			if check(); c.warn != "" {
				assert.Contains(t, fmt.Sprint(r.Preview().Facts.Loaded.Warnings), "all fields of "+c.warn+" are hidden")
			}
			r.Up()
			check()
		})
	}
}

func TestASecretThatBecomesAKeyIsKeptOutOfMessages(t *testing.T) {
	r := newRelease(t, "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {'{{ upper .Values.token }}': x}}")
	r.In.Values["token"], r.In.SecretValues = "hunter2", render.Values{"token": true}
	assert.Contains(t, r.Preview().Facts.Loaded.Stored.Traces.Strings(), "HUNTER2")
}

func TestAHiddenFieldStaysHiddenWhenTheChartLooksItUp(t *testing.T) {
	r := newRelease(t, configMap("c", "key", `dig "data" "key" "" (lookup "v1" "ConfigMap" "ns" "c") | default (b32enc .Values.pw)`, "v", ".Values.v"))
	r.In.SecretValues = render.Values{"pw": true}
	for _, values := range []string{"{pw: hunter2, v: 1}", "{pw: hunter2, v: 2}", "{pw: hunter2, v: 3}"} {
		r.values(values)
		assert.Equal(t, "[data.key]", fmt.Sprint(r.Preview().Facts.Loaded.Result.Objects[0].Hidden))
		r.Up()
	}
}

func TestAValueThatIsMarkedLaterIsHiddenWhereOnlyTheInstallHasIt(t *testing.T) {
	r := newRelease(t, configMap("c", "key", `ternary (b32enc .Values.pw) "" .Release.IsInstall`, "time", "now.UnixNano"))
	r.up("pw: hunter2")
	r.In.SecretValues = render.Values{"pw": true}
	assert.Equal(t, "[data.key]", fmt.Sprint(r.Preview().Facts.Loaded.Result.Objects[0].Hidden))
}

func TestACopyOfASecretInItsAnnotationIsHidden(t *testing.T) {
	r := newRelease(t, configMap("c", "key", `(lookup "v1" "Secret" "ns" "theirs").metadata.annotations`, "open", "1"))
	r.Cluster.Put(objecttest.Body(`Secret theirs {metadata: {annotations: {kapp.k14s.io/original: '{"data":{"pw":"aHVudGVyMg=="}}'}}, data: {pw: aHVudGVyMg==}}`))
	assert.Equal(t, "[data.key]", fmt.Sprint(r.Preview().Facts.Loaded.Result.Objects[0].Hidden))
}

func TestAnErrorSaysNothingOfASecret(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		secret                     any
		schema, chart, shown, gone string
	}{
		"a pattern": {"it's+9\\z", `{"pattern": "^[a-z]+$"}`, "", "'/secret': .*does not match pattern", `it|9`},
		"a length":  {"hunter2", `{"minLength": 12}`, "", "'/secret': minLength: got .secret., want 12", "7"},
		"a number":  {70123.0, `{"maximum": 99}`, "", "'/secret': maximum", "70|123"},
		"a key":     {map[string]any{"tok-A1": 1.0}, `{"additionalProperties": {"type": "string"}}`, "", "want string", "tok|A1"},
		"a refusal": {"hunter2", "{}", `{{ if lt (len .Values.secret) 12 }}{{ fail (print "has " (len .Values.secret) " of 12") }}{{ end }}`,
			"has .secret. of 12", "7"},
		"its signs": {"ab!?cd$% ef", "{}", `{{ fail (print "bad " (upper .Values.secret) " here") }}`, "bad .secret. here", `[!?$%]`},
		"one beside another": {map[string]any{"user": "shop", "pw": "hunter2"}, "{}",
			`{{ fail (print "bad " .Values.secret.user ":" (upper .Values.secret.pw)) }}`, "bad .secret.", "HUNTER2"},
		"none of it": {"hunter2", "{}", `{{ fail "give 3 hosts, as in a.b" }}`, "give 3 hosts, as in a.b", "secret"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, configMap("c", "key", "1"), c.chart)
			r.file("../values.schema.json", `{"properties": {"secret": `+c.schema+"}}")
			r.In.Values["secret"], r.In.SecretValues = c.secret, render.Values{"secret": true}
			err := r.Run()
			message := regexp.MustCompile(`\(app/\S+`).ReplaceAllString(r.Secrets.Redact(fmt.Sprint(err)), "")
			assert.Regexp(t, c.shown, message)
			assert.NotRegexp(t, c.gone, message)
		})
	}
}

func TestTheValuesThatChangeShowNoKeyOrBooleanOfASecret(t *testing.T) {
	r := newRelease(t, configMap("c", "key", "toJson .Values.users", "flag", ".Values.flag", "v", ".Values.v"))
	r.In.SecretValues = render.Values{"users": true, "flag": true}
	r.up("{users: {tok-A1: one}, flag: true, v: 1}")
	r.In.SecretValues = nil
	r.values("v: 2")
	r.Preview()
	assert.Contains(t, fmt.Sprint(r.Messages), "~ v: 1 => 2")
	assert.NotRegexp(t, "tok-A1|flag: true", fmt.Sprint(r.Messages))
}

func TestAValueThatIsMarkedLaterIsHiddenWhereTheChartLooksItUp(t *testing.T) {
	r := newRelease(t, configMap("c", "key", `dig "data" "key" "" (lookup "v1" "ConfigMap" "ns" "c") | default (b32enc .Values.pw)`, "v", ".Values.v"))
	r.up("{pw: hunter2, v: 1}")
	r.up("{pw: hunter2, v: 2}")
	r.In.SecretValues = render.Values{"pw": true}
	for _, values := range []string{"{pw: hunter2, v: 2}", "{pw: hunter2, v: 3}"} {
		r.values(values)
		assert.Equal(t, "[data.key]", fmt.Sprint(r.Preview().Facts.Loaded.Result.Objects[0].Hidden))
	}
}

func TestAnObjectIsHiddenWholeIfItDoesNotRenderWithoutItsOwnCopy(t *testing.T) {
	r := newRelease(t, configMap("c", "v", ".Values.v",
		"key", `dig "data" "key" "" (lookup "v1" "ConfigMap" "ns" "c") | default (ternary (b32enc .Values.pw) "" .Release.IsInstall) | required "it is gone"`))
	r.up("{pw: hunter2, v: 1}")
	r.up("{pw: hunter2, v: 2}")
	r.In.SecretValues = render.Values{"pw": true}
	r.values("{pw: hunter2, v: 3}")
	assert.NotContains(t, fmt.Sprint(visible(r.Preview().Facts.Loaded.Result)), r.get("ConfigMap c key"))
}

func TestWhatALaterRevisionHidIsHiddenInAnEarlierOne(t *testing.T) {
	r := newRelease(t, configMap("c", "key", "b32enc .Values.pw", "v", ".Values.v"))
	r.up("{pw: hunter2, v: 1}")
	r.In.SecretValues = render.Values{"pw": true}
	r.up("{pw: hunter2, v: 2}")
	r.In.SecretValues = nil
	r.up("{pw: none, v: 3}")
	r.In.RollbackTo = 1
	assert.Equal(t, "[data.key]", fmt.Sprint(r.Preview().Facts.Loaded.Result.Objects[0].Hidden))
}

func TestNotesThatOnlyWarnOfASecretAreHidden(t *testing.T) {
	r := newRelease(t, configMap("c", "key", "1"))
	r.file("NOTES.txt", `{{ if lt (len .Values.pw) 30 }}Your password is short.{{ end }}`)
	r.In.Values["pw"], r.In.SecretValues = "hunter2", render.Values{"pw": true}
	assert.True(t, r.Preview().Facts.Loaded.Result.NotesAreHidden)
}

func TestALookedUpPasswordAmidOtherTextIsKeptOutOfMessages(t *testing.T) {
	r := newRelease(t, `{{ $db := (lookup "v1" "Secret" "ns" "theirs").data }}`, secret("s", "url", `print "pg://" (b64dec $db.u) ":" (b64dec $db.p) "@db"`))
	r.Cluster.Put(objecttest.Body("Secret theirs {data: {u: YW5uYQ==, p: aHVudGVyMg==}}"))
	r.Up()
	assert.Equal(t, "bad [secret]", r.Secrets.Redact("bad hunter2"))
}

func TestALogShowsNothingOfAnObjectThatIsHiddenWhole(t *testing.T) {
	r := newRelease(t, secret("s", "pw", `(fromJson .Values.creds).password | required "none"`),
		configMap("c", "key", "b32enc .Values.creds", "open", ".Values.open"))
	r.In.SecretValues = render.Values{"creds": true}
	r.up(`{creds: '{"password": "Tr0ub"}', open: turquoise}`)
	assert.Equal(t, "s [secret], [secret] turquoise", r.Secrets.Redact("s Tr0ub, "+strings.Trim(r.get("ConfigMap c key"), "=")+" turquoise"))
}

func TestALogShowsNoPasswordOfTheChartsSecrets(t *testing.T) {
	r := newRelease(t, secret("s", "pw", ".Values.pw", "host", ".Values.host"), configMap("c", "host", ".Values.host"))
	r.up("{pw: Tr0ub4dor3x, host: db.example.com}")
	assert.Equal(t, "[secret] at db.example.com", r.Secrets.Redact("Tr0ub4dor3x at db.example.com"))
}

func TestAWarningNamesNoKeyOfASecretMap(t *testing.T) {
	r := newRelease(t, secret("s", "all", "toJson .Values.tokens"), configMap("c", "v", ".Values.v"))
	r.defaults("unused: {one: 1}")
	r.In.SecretValues = render.Values{"tokens": true, "unused": true}
	r.up("{v: 1, tokens: {tokenA: x}, unused: {tokenC: z}}")
	assert.Contains(t, fmt.Sprint(r.Messages), "has no effect")
	assert.NotContains(t, fmt.Sprint(r.Messages), "tokenC")
	r.up("{v: 2, tokens: {tokenB: x}}")
	r.goBackTo(1)
	assert.Contains(t, fmt.Sprint(r.Messages), "tokens.[secret]")
	assert.NotRegexp(t, "token[ABC]", fmt.Sprint(r.Messages))
}

func TestAnEditThatIsUndoneShowsNoEarlierSecret(t *testing.T) {
	r := newRelease(t, `{{ $pw := .Values.pw | default (randAlphaNum 16) }}`, secret("s", "pw", "$pw"), configMap("c", "dsn", `print "pg://u:" $pw "@db"`))
	r.up("")
	generated := r.get("Secret s pw")
	r.Edit("ConfigMap c", func(o object.Fields) { o.Set("pg://u:"+generated+"@other", "data", "dsn") })
	r.values("pw: plain")
	r.Preview()
	assert.Contains(t, fmt.Sprint(r.Messages), "takes the chart's values again")
	assert.NotContains(t, fmt.Sprint(r.Messages), generated)
}
