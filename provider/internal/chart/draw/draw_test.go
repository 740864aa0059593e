package draw

import (
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func execute(text string, functions template.FuncMap, data map[string]any) (string, error) {
	parsed, err := template.New("file").Funcs(sprig.TxtFuncMap()).Funcs(functions).Parse(text)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	data["Template"], data["Values"] = "file", data
	err = parsed.Execute(&out, data)
	return out.String(), err
}

func record(t *testing.T, text string, replay Replay, data map[string]any) (string, Trace) {
	r := NewRecorder(replay)
	out, err := execute(r.Instrument("file", text), r.Functions(), data)
	require.NoError(t, err)
	return out, r.Trace
}

func TestInstrumentingChangesNoOutput(t *testing.T) {
	for _, text := range []string{
		"a \n{{- range .list -}}\n {{ . }} \n{{- else }} none {{ end -}}\n b",
		`{{ range $i, $e := .list }}{{ if eq $i 0 }}{{ continue }}{{ else if eq $i 2 }}{{ break }}{{ end }}{{ $e }}{{ end }}`,
		`{{ define "tpl" }} {{- range . }}x{{ end }} {{ end }} {{- template "tpl" .list }} {{ block "b" . }}{{ "end" }}{{ end }}`,
		"{{/* {{ range }} \" */}} {{- /* include */ -}} {{ \"}} {{ range \\\"\" }} {{ `rand }}\\` }} {{ '\"' }}",
		"{{-3}} {{ randAlpha 0 -}}\r\n{{-\n randAlpha 0\n}} {{range .none}}{{else}}none{{end}} {",
		`{{ $n := len .list }}{{ .list | len }} {{ len (slice .list 1) -}} {{ "| len" | len | print }} {{/* len x */}} {{ range until $n }}{{ .}}{{ end }}`,
		`{{ range $i := until (len .list) }}{{ index $.list $i }}{{ end }}{{ if gt (.none|len) 0 }}{{ else if len . }}{{ .len }}{{ end }}`,
		`{{ range $i := until 2 }}{{ index $.list $i | print }} {{ index $ ("list") $i }} {{ index $.list (add1 $i) }}{{ end }}`,
		`{{ range $i := until 2 }}{{ $i | index $.list }} {{ index $ "list" $i }} {{ end }}`,
		`{{ range $i := until 2 }}{{ slice $.list $i }} {{ $i|slice $.list|len }} {{ mustSlice $.list 0 $i -}} {{ end }}`,
		"{{ $k := \"no\" }}{{ index . $k }} {{ index . $k | default 1 }} {{ index .list (sub 2 1) }} {{ index (index . \"list\") 0 }} {{ \"index\" }} {{ .index }}",
		"",
	} {
		data := func() map[string]any { return map[string]any{"list": []any{"a", nil, "c"}, "none": []any{}} }
		want, err := execute(text, nil, data())
		require.NoError(t, err)
		got, _ := record(t, text, Replay{}, data())
		assert.Equal(t, want, got, text)
	}
}

func TestADrawIsKnownByItsActionAndItsElement(t *testing.T) {
	const text = `{{ if .first }}{{ randAlpha 9 }}{{ end }} {{ range .users }}{{ .name }}={{ randAlpha 9 }} {{ end }}`
	user := func(name string, age int) any { return map[string]any{"name": name, "age": age} }
	before, trace := record(t, text, Replay{}, map[string]any{"users": []any{user("ann", 1), user("ben", 1)}})
	after, trace := record(t, text, Replay{Values: trace.Values()}, map[string]any{"first": true, "users": []any{user("cat", 1), user("ann", 2)}})
	assert.Equal(t, strings.Fields(before)[0], strings.Fields(after)[2])
	assert.Len(t, trace.Where(func(call Call) bool { return call.Replayed }), 1)
}

func TestAVariedDrawNeverGivesItsOwnValue(t *testing.T) {
	const text = `{{ randInt 0 2 }} {{ randNumeric 1 }} {{ randAlpha 1 }} {{ uuidv4 }} {{ now | date "2006 01 02 15 04 05 Mon" }} {{ date "2006" .none }}`
	for range 50 {
		replay := NewRecorder(Replay{ExactLength: true}).replay
		first, trace := record(t, text, replay, map[string]any{})
		replay.Values = trace.Values()
		same, _ := record(t, text, replay, map[string]any{})
		other, _ := record(t, text, replay.Varying(trace.Calls).Later(), map[string]any{})
		assert.Equal(t, first, same)
		for i, word := range strings.Fields(first) {
			assert.NotEqual(t, word, strings.Fields(other)[i])
		}
	}
}

func TestTheTextOfEachTplIsNoted(t *testing.T) {
	for action, want := range map[string]string{
		`{{ tpl .Values.a . }}`:                  `{{ tpl (chartwaveTpl .Values.a) . }}`,
		`{{- . | tpl $a.b -}}`:                   `{{- . | tpl (chartwaveTpl $a.b) -}}`,
		`{{ tpl (.Files.Get "a)") . | quote }}`:  `{{ tpl (chartwaveTpl (.Files.Get "a)")) . | quote }}`,
		`{{ tpl (tpl "a \" b" .) . }}`:           `{{ tpl (chartwaveTpl (tpl (chartwaveTpl "a \" b") .)) . }}`,
		`{{ tpl (.Files.Glob "a").AsConfig . }}`: `{{ tpl (chartwaveTpl (.Files.Glob "a").AsConfig) . }}`,
		`{{ include "tpl x" .tpl $tpl }}`:        `{{ include "tpl x" .tpl $tpl }}`,
	} {
		assert.Equal(t, want, wrapArgument(action, "tpl", "chartwaveTpl"))
	}
}
