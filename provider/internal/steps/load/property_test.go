package load_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomChart has DRAW(name) for each draw. A second chart is made of it, which takes those from its values.
func randomChart(random *rand.Rand) string {
	use := func(variable string) string {
		pipeline := pick(random, "", "", " | b64enc", " | urlquery", " | sha256sum", " | upper", " | quote", ` | printf "%s:%s" $.Values.tenant | b64enc`)
		return pick(random, "", "password=", "https://h/{{ $.Values.tenant }}/") + "{{ " + variable + pipeline + " }}" +
			pick(random, "", "@{{ $.Values.host }}", "?sslmode={{ $.Values.host }}")
	}
	chart := `{{ $one := DRAW("one") }}{{ $two := DRAW("two") }}`
	for i := range 1 + random.IntN(3) {
		body := pick(random, use("$one"), use("$two"), use("$one")+"\n{{ $.Values.host }}\n"+use("$two"),
			fmt.Sprintf(`{{ range $.Values.users }}{{ $own := DRAW(print %d .) }}{{ . }}%s%s`+"\n{{ end }}", i, pick(random, ":", "\n  "), use("$own")),
			fmt.Sprintf(`{{ if $.Values.extra }}{{ $own := DRAW("extra%d") }}extra=%s`+"\n{{ end }}%s", i, use("$own"), use("$one")))
		chart += fmt.Sprintf("\n---\napiVersion: v1\nkind: Secret\nmetadata: {name: s%d}\nstringData:\n  key: |-\n    %s",
			i, strings.ReplaceAll(body, "\n", "\n    "))
	}
	return chart + "\n" + secret("last", "one", pick(random, "$one", "sha1sum $one"), "two", "$two") + configMap("c", "key", pick(random, "$one", "sha1sum $two"))
}

func randomValues(random *rand.Rand) string {
	users := []string{"alice", "bob", "carol", "dave"}
	random.Shuffle(len(users), func(i, j int) { users[i], users[j] = users[j], users[i] })
	return fmt.Sprintf("{tenant: %s, host: %s, extra: %t, users: [%s]}", pick(random, "t1", "other"), pick(random, "a", "b.c:5"), random.IntN(2) == 0,
		strings.Join(users[:1+random.IntN(4)], ", "))
}

func withDraws(chart string, call func(name string) string) string {
	for strings.Contains(chart, "DRAW(") {
		before, rest, _ := strings.Cut(chart, "DRAW(")
		name, after, _ := strings.Cut(rest, ")")
		chart = before + call("("+name+")") + after
	}
	return chart
}

// namedDraws reads the draws of a render by name, from notes that the chart has made of them.
func namedDraws(t *testing.T, notes string) (draws map[string]any) {
	require.NoError(t, json.Unmarshal([]byte(notes), &draws))
	return draws
}

func dataOf(objects []*object.Object) []any {
	return []any{generated.TextsOf(objects), object.Index(objects)[runtest.ID("ConfigMap c")].Body.Map("data")}
}

func TestAnUpgradeDeploysWhatTheTemplatesGiveForTheOldValues(t *testing.T) {
	var upgrades, refusals atomic.Int32
	t.Cleanup(func() {
		t.Logf("%d of %d upgrades were refused", refusals.Load(), upgrades.Load())
		assert.LessOrEqual(t, refusals.Load()*20, upgrades.Load())
	})
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 27))
			chart, function := randomChart(random), pick(random, "randAlphaNum 12", "randAlpha 5", "uuidv4", "randBytes 9")
			r := newRelease(t, `{{ $_ := set . "drawn" dict }}`+withDraws(chart, func(name string) string {
				return fmt.Sprintf("get (set $.drawn %s (%s)) %[1]s", name, function)
			}))
			r.file("NOTES.txt", "{{ toJson .drawn }}")
			plain := release{runtest.New(t), t}
			plain.chart(withDraws(chart, func(name string) string { return "get $.Values.draws " + name }))
			draws := map[string]any{}
			for range 4 {
				values := randomValues(random)
				upgrades.Add(1)
				if r.values(values); r.Run() != nil {
					t.Log(r.Run())
					refusals.Add(1)
					continue
				}
				deployed := r.Preview().Facts.Loaded.Result
				for name, value := range namedDraws(t, deployed.Output.Notes) {
					if draws[name] == nil {
						require.NotContains(t, slices.Collect(maps.Values(draws)), value, "%s has got another's value", name)
						draws[name] = value
					}
				}
				plain.values(values)
				plain.In.Values["draws"] = draws
				require.Equal(t, dataOf(plain.Preview().Facts.Loaded.Result.Objects), dataOf(deployed.Objects), "%s\n%s", values, chart)
			}
		})
	}
}

// visible is a render as far as it is shown.
func visible(result *render.Result) (bodies []object.Fields) {
	for _, o := range result.Written() {
		shown := o.Clone()
		for _, path := range o.Hidden {
			path.Replace(shown.Body, "[secret]")
		}
		// The only key of a map is hidden, or else the whole map.
		if data := shown.Body.Map("data"); len(data) == 1 && data["key"] == "[secret]" {
			shown.Body["data"] = "[secret]"
		}
		bodies = append(bodies, shown.Body)
	}
	return bodies
}

func TestTwoSecretsLookAlikeWhateverIsMadeOfThem(t *testing.T) {
	t.Parallel()
	steps := []string{
		"b64enc", "sha256sum", "upper", "len", "trunc 3", "trunc -2", "urlquery", "toJson", `splitList ":" | len`, `splitList ":" | last`, "adler32sum", "b32enc",
		`regexReplaceAll "[a-z]" $.Values.secret`, "initials", `replace "-" "+"`, "bcrypt | cat $.Values.secret", "nospace | title",
	}
	lastSteps := []string{"trim", "trim", "len | gt 30", `contains "a"`, `regexMatch "[_-]"`, `regexFind "_"`, "len | min 20", `hasSuffix "Q"`}
	for seed := range uint64(80) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 28))
			pipeline := "$.Values.secret"
			for range 1 + random.IntN(3) {
				pipeline += " | toString | " + pick(random, steps...)
			}
			pipeline += " | toString | " + pick(random, lastSteps...)
			piped := "key: {{ " + pipeline + " | toString | toJson }}"
			field := pick(random, piped, piped, "key: {{ (fromJson $.Values.secret).user | toJson }}",
				"{{- fromJson $.Values.secret | toYaml | nindent 2 }}", "key: {{ range $key, $_ := fromJson $.Values.secret }}{{ $key }}{{ end }}")
			r := newRelease(t, configMap("c")+"  "+field+"\n")
			r.file("open.yaml", configMap("open", "key", `"turquoise"`))
			r.In.SecretValues = render.Values{"secret": true}
			var seen [2][]object.Fields
			for i := range seen {
				noise := func() string {
					hash := sha256.Sum256(fmt.Append(nil, random.Int()))
					return base64.RawURLEncoding.EncodeToString(hash[:1+random.IntN(9)])
				}
				r.In.Values = render.Values{"secret": fmt.Sprintf(`{"user": "%s:%s", "k%s": "%s"}`, noise(), noise(), noise(), noise())}
				seen[i] = visible(r.Preview().Facts.Loaded.Result)
			}
			assert.Equal(t, seen[0], seen[1], field)
			assert.Equal(t, "turquoise", seen[0][1].Str("data", "key"))
		})
	}
}
