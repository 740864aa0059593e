package load_test

import (
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/decide"
)

// withCopies is a chart that has its password in a Secret, a URL, a hash and a ConfigMap.
var withCopies = []string{
	password, secret("db", "pw", "$pw", "given", ".Values.given", "url", `printf "pg://%s@%s" $pw .Values.host`, "hash", "sha1sum $pw"),
	configMap("app", "url", `printf "%s/%s" .Values.host $pw`),
}

// hasEverywhere checks each copy of the password, beside a host.
func (r release) hasEverywhere(password, host string) {
	r.t.Helper()
	assert.Equal(r.t,
		[]string{password, "pg://" + password + "@" + host, fmt.Sprintf("%x", sha1.Sum([]byte(password))), host + "/" + password},
		[]string{r.get("Secret db pw"), r.get("Secret db url"), r.get("Secret db hash"), r.get("ConfigMap app url")})
}

func (r release) goBackTo(revision int) {
	r.t.Helper()
	r.In.RollbackTo = revision
	require.NoError(r.t, r.Run())
	assert.Equal(r.t, decide.Nothing, r.Preview().Facts.Decision.Action)
}

// forgetSnapshots makes the earlier revisions ones that only Helm's record has.
func (r release) forgetSnapshots() {
	_, err := record.NewStore(r.Cluster.Client, object.Owner{Namespace: "ns", Name: "app"}).Edit(r.t.Context(), false, func(rec *record.Record) {
		rec.Snapshots = nil
	})
	require.NoError(r.t, err)
}

func TestRollbackToHasTodaysPasswordInEveryCopy(t *testing.T) {
	for name, meanwhile := range map[string]func(release){
		"after an upgrade": func(release) {},
		"after a rotation": func(r release) {
			r.rotate("db", "now")
			r.up("{host: new, given: bad}")
		},
		"after an edit": func(r release) { r.set("Secret db pw", "set-by-hand-0123") },
		"when today's chart does not render": func(r release) {
			r.set("Secret db pw", "set-by-hand-0123")
			r.chart(`{{ fail "broken" }}`)
		},
		"when today's chart does not load": func(r release) {
			r.set("Secret db pw", "set-by-hand-0123")
			require.NoError(r.t, os.WriteFile(filepath.Join(r.In.Chart, "values.yaml"), []byte("a: [b"), 0o600))
		},
		"from Helm's record alone": func(r release) {
			r.rotate("db", "now")
			r.up("{host: new, given: bad}")
			r.forgetSnapshots()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, withCopies...)
			r.up("{host: old, given: good}")
			r.up("{host: new, given: bad}")
			meanwhile(r)
			today := r.get("Secret db pw")
			r.goBackTo(1)
			r.hasEverywhere(today, "old")
			assert.Equal(t, "good", r.get("Secret db given"))

			r.chart(withCopies...)
			require.NoError(t, os.RemoveAll(filepath.Join(r.In.Chart, "values.yaml")))
			r.In.RollbackTo = 0
			r.up("{host: later, given: good}")
			r.hasEverywhere(today, "later")
		})
	}
}

func TestARotateUnderRollbackToRotates(t *testing.T) {
	r := newRelease(t, withCopies...)
	r.up("host: old")
	r.up("host: new")
	r.goBackTo(1)
	before := r.get("Secret db pw")
	r.rotate("db", "now")
	r.goBackTo(1)
	rotated := r.get("Secret db pw")
	assert.NotEqual(t, before, rotated)
	r.hasEverywhere(rotated, "old")
	r.In.RollbackTo = 0
	r.up("host: new")
	r.hasEverywhere(rotated, "new")
}

func TestARotateUnderRollbackToIsRefusedIfItCannotReachTheSecret(t *testing.T) {
	for name, c := range map[string]struct{ template, cause string }{
		"a hook of upgrades": {asHook("pre-install,pre-upgrade", secret("db", "pw", "$pw")), "runs only at an upgrade"},
		"a renamed one":      {secret("upstream", "pw", "$pw"), "do not give Secret ns/db"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, password, c.template, configMap("app", "pw", "$pw", "v", ".Values.v"))
			r.postRender("s/name: upstream/name: db/")
			r.up("v: 1")
			r.up("v: 2")
			before := r.get("Secret db pw")
			r.rotate("db", "now")
			r.In.RollbackTo, r.In.PostRenderer = 1, nil
			r.refuses("v: 2", c.cause)
			r.In.RollbackTo = 0
			r.postRender("s/name: upstream/name: db/")
			r.up("v: 2")
			assert.NotEqual(t, before, r.get("Secret db pw"))
			assert.Equal(t, r.get("Secret db pw"), r.get("ConfigMap app pw"))
		})
	}
}

func TestGoingBackKeepsWhatHasBeenDoneToAGeneratedKey(t *testing.T) {
	for name, meanwhile := range map[string]func(release){
		"after an upgrade": func(release) {},
		"after a rotation": func(r release) { r.rotate("db", "now") },
		"after an edit":    func(r release) { r.set("Secret db pw", "set-by-hand-0123") },
	} {
		for _, script := range []string{"s/upstream/local/", "s/upstream/local/; s/name: urls/name: renamed/"} {
			t.Run(name+"/"+script, func(t *testing.T) {
				const url = "\n---\n{apiVersion: v1, kind: Secret, stringData: {url: 'pg://{{ $pw }}@upstream/{{ .Values.db }}'}, metadata: {name: urls}}"
				r := newRelease(t, password, secret("db", "pw", "$pw", "pinned", `print "pg://" $pw`), url)
				r.postRender(script)
				r.In.Rules = []plan.Rule{{Match: plan.Match{Name: "db"}, Patch: json.RawMessage(`{"data": {"pinned": "cGlubmVk"}}`)}}
				r.up("db: a")
				r.In.Rules = nil
				meanwhile(r)
				r.up("db: b")
				today, spec := r.get("Secret db pw"), "Secret urls url"
				if strings.Contains(script, "renamed") {
					spec = "Secret renamed url"
				}
				r.goBackTo(1)
				assert.Equal(t, []string{"pg://" + today + "@local/a", "pinned"}, []string{r.get(spec), r.get("Secret db pinned")})
				r.In.RollbackTo = 0
				r.up("db: c")
				assert.Equal(t, "pg://"+today+"@local/c", r.get(spec))
			})
		}
	}
}

func TestGoingBackLeavesNoHashOfAnEarlierPassword(t *testing.T) {
	chart := []string{password, secret("db", "pw", "$pw"), configMap("app", "salted", "bcrypt $pw", "edited", `print "upstream/" (sha256sum $pw)`,
		"timed", `print (sha256sum $pw) " " now.UnixNano`, "random", `print (sha256sum $pw) " " uuidv4`, "encrypted", `encryptAES "key" $pw`)}
	for name, goBack := range map[string]func(release){
		"rollbackTo": func(r release) {
			r.rotate("db", "now")
			r.Up()
			r.goBackTo(1)
		},
		"rollbackOnFailure": func(r release) {
			r.set("Secret db pw", "set-by-hand-0123")
			r.chart(append(slices.Clip(chart), failing)...)
			r.In.RollbackOnFailure = true
			r.refuses("", "rolled back")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, chart...)
			r.postRender("s/upstream/local/")
			r.Up()
			before, timed, random, encrypted := r.get("Secret db pw"), r.get("ConfigMap app timed"), r.get("ConfigMap app random"), r.get("ConfigMap app encrypted")
			goBack(r)
			today := r.get("Secret db pw")
			assert.NotEqual(t, before, today)
			assert.NoError(t, bcrypt.CompareHashAndPassword([]byte(r.get("ConfigMap app salted")), []byte(today)))
			assert.Equal(t, "local/"+sum(today), r.get("ConfigMap app edited"))
			assert.Equal(t, strings.Replace(timed, sum(before), sum(today), 1), r.get("ConfigMap app timed"))
			assert.Equal(t, strings.Replace(random, sum(before), sum(today), 1), r.get("ConfigMap app random"))
			assert.NotEqual(t, encrypted, r.get("ConfigMap app encrypted"))
		})
	}
}

func TestGoingBackSeesWhatTheRevisionsTemplatesSaw(t *testing.T) {
	const once, end = `{{ if not (lookup "v1" "Secret" "ns" "NAME") }}`, "{{ end }}"
	for name, c := range map[string]struct {
		templates []string
		want      func(today string) string
	}{
		"objects that are rendered once": {
			[]string{password, strings.Replace(once, "NAME", "db", 1), secret("db", "pw", "$pw"), configMap("app", "hash", "sha256sum $pw"), end},
			func(today string) string { return "map[hash:" + sum(today) + "]" },
		},
		"a field that is rendered once": {
			[]string{lookedUpPassword, secret("db", "pw", "$pw"), configMap("app", "a", "1"), strings.Replace(once, "NAME", "db", 1),
				"  hash: {{ sha256sum $pw }}", end},
			func(today string) string { return "map[a:1 hash:" + sum(today) + "]" },
		},
		"another Secret that is rendered once": {
			[]string{password, secret("db", "pw", "$pw"), configMap("app", "pw", "$pw"), strings.Replace(once, "NAME", "other", 1), secret("other", "a", "1"), end},
			func(today string) string { return "map[pw:" + today + "]" },
		},
		"a hash as a key": {
			[]string{password, secret("db", "pw", "$pw"), configMap("app", "x{{ sha256sum $pw }}", `"admin"`)},
			func(today string) string { return "map[x" + sum(today) + ":admin]" },
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, append(c.templates, configMap("always", "v", ".Values.v"))...)
			r.up("v: 1")
			r.up("v: 2")
			r.set("Secret db pw", "set-by-hand-0123")
			r.goBackTo(1)
			assert.Equal(t, "set-by-hand-0123", r.get("Secret db pw"))
			assert.Equal(t, c.want("set-by-hand-0123"), fmt.Sprint(r.Cluster.Get(runtest.ID("ConfigMap app")).Map("data")))
		})
	}
}

func TestGoingBackKeepsAGivenCopyOfTheOldPassword(t *testing.T) {
	r := newRelease(t, password, secret("db", "pw", "$pw"), configMap("app", "current", "$pw", "previous", ".Values.previous"))
	r.Up()
	old := r.get("Secret db pw")
	r.up("previous: " + old)
	r.rotate("db", "now")
	r.up("previous: " + old)
	r.goBackTo(2)
	assert.Equal(t, []string{r.get("Secret db pw"), old}, []string{r.get("ConfigMap app current"), r.get("ConfigMap app previous")})
}

func TestRollbackToRefusesAFieldThatCannotGetTodaysPassword(t *testing.T) {
	for _, expression := range []string{`encryptAES "key" $pw`, `print $pw now.UnixNano | sha256sum`} {
		t.Run(expression, func(t *testing.T) {
			r := newRelease(t, password, secret("db", "pw", "$pw"), configMap("app", "key", expression))
			r.up("v: 1")
			r.up("v: 2")
			r.goBackTo(1)
			r.In.RollbackTo = 0
			r.rotate("db", "now")
			r.up("v: 3")
			r.forgetSnapshots()
			r.In.RollbackTo = 1
			r.refuses("v: 3", "data.key of ConfigMap ns/app may depend on a generated or looked-up value")
		})
	}
}

func TestRollbackToRefusesWhatTodaysPostRendererDoesNotGiveAgain(t *testing.T) {
	for name, today := range map[string]string{"a field": "s/upstream/other/", "an object": "s/upstream/local/; s/kind: ConfigMap/kind: Service/"} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, password, secret("db", "pw", "$pw"), configMap("app", "key", `print "upstream/" (sha256sum $pw)`))
			r.postRender("s/upstream/local/")
			r.Up()
			r.rotate("db", "now")
			r.Up()
			r.postRender(today)
			r.In.RollbackTo = 1
			r.refuses("", "ConfigMap ns/app may depend on a generated or looked-up value")
		})
	}
}

func TestRollbackToRefusesAnOldCopyOfAnotherSecret(t *testing.T) {
	const lookup = `{{ $pw := (lookup "v1" "Secret" "ns" "theirs").data.pw | b64dec }}`
	for name, template := range map[string]string{
		"in a Secret":          secret("app", "pw", "$pw"),
		"as a hash":            configMap("app", "hash", "sha256sum $pw"),
		"which the chart vets": configMap("app", "pw", "$pw") + `{{ if not (hasSuffix "-password" $pw) }}{{ fail "" }}{{ end }}`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, lookup, template)
			r.Cluster.Put(objecttest.Body("Secret theirs {data: {pw: Zmlyc3QtcGFzc3dvcmQ=}}"))
			r.up("v: 1")
			r.up("v: 2")
			r.goBackTo(1)
			r.set("Secret theirs pw", "second-password")
			r.In.RollbackTo = 2
			r.refuses("v: 2", "ns/app may depend on a generated or looked-up value")
		})
	}
}

func TestTheCopiesAgreeAfterAFailedRotationOfAHook(t *testing.T) {
	for name, form := range map[string]string{"drawn": password, "looked up": lookedUpPassword} {
		for _, rollsBack := range []bool{true, false} {
			t.Run(fmt.Sprint(name, rollsBack), func(t *testing.T) {
				chart := []string{form, asHook("pre-install,pre-upgrade", secret("db", "pw", "$pw")), secret("app", "url", `print "pg://" $pw`)}
				r := newRelease(t, chart...)
				r.In.RollbackOnFailure = rollsBack
				r.Up()
				r.rotate("db", "now")
				r.chart(append(chart, failing)...)
				require.Error(t, r.Run())
				r.In.Rules = nil
				r.chart(chart...)
				r.Up()
				assert.Equal(t, "pg://"+r.get("Secret db pw"), r.get("Secret app url"))
				assert.Equal(t, decide.Nothing, r.Preview().Facts.Decision.Action)
			})
		}
	}
}

func TestRollbackToBringsBackTheLastGeneratedPasswordThatTheValuesHaveOverridden(t *testing.T) {
	for name, expression := range map[string]string{
		"as it is":  ".Values.pw | default (randAlphaNum 16)",
		"in a URL":  `printf "db://u:%v@h" (.Values.pw | default (randAlphaNum 16))`,
		"looked up": `.Values.pw | default (dig "data" "pw" "" (lookup "v1" "Secret" "ns" "db") | b64dec) | default (randAlphaNum 16)`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, secret("db", "pw", expression))
			r.up("")
			r.rotate("db", "now")
			r.up("")
			rotated := r.get("Secret db pw")
			r.up("pw: 123456")
			r.goBackTo(1)
			assert.Equal(t, rotated, r.get("Secret db pw"))
		})
	}
}

func TestAPasswordGoesBackToItsEarlierName(t *testing.T) {
	for name, form := range map[string]string{
		"drawn":     "randAlpha 15",
		"looked up": `dig "data" "KEY" "" (lookup "v1" "Secret" "ns" "NAME") | b64dec | default (randAlpha 15)`,
	} {
		for _, renamed := range [][2]string{{"db", "password"}, {"database", "pw"}} {
			t.Run(fmt.Sprint(name, renamed), func(t *testing.T) {
				chart := func(name, key string) string {
					return secret(name, key, strings.NewReplacer("NAME", name, "KEY", key).Replace(form))
				}
				r := newRelease(t, chart("db", "pw"))
				r.up("")
				r.chart(chart(renamed[0], renamed[1]))
				r.up("")
				r.rotate(renamed[0], "now")
				r.up("")
				r.set("Secret "+renamed[0]+" "+renamed[1], "set-by-hand-0123")
				r.up("v: 2")
				r.goBackTo(1)
				assert.Equal(t, "set-by-hand-0123", r.get("Secret db pw"))
			})
		}
	}
}

func TestRollbackToKeepsThePasswordOfASecretThatIsRenderedOnlyOnce(t *testing.T) {
	r := newRelease(t, `{{ if not (lookup "v1" "Secret" "ns" "db") }}`, secret("db", "pw", "randAlpha 15"), "{{ end }}", configMap("c", "v", ".Values.v"))
	r.up("v: 1")
	r.up("v: 2")
	r.set("Secret db pw", "set-by-hand-0123")
	r.goBackTo(1)
	assert.Equal(t, "set-by-hand-0123", r.get("Secret db pw"))
}

func TestAUserWhomAnEarlierRevisionLacksKeepsTheirPassword(t *testing.T) {
	r := newRelease(t, text("users", "{{ range .Values.users }}{{ . }}:{{ randAlpha 15 | sha1sum }}\n{{ end }}"), secret("s", "key", `include "users" .`))
	r.up("users: [ann]")
	first := r.get("Secret s key")
	r.up("users: [ann, ben]")
	both := r.get("Secret s key")
	r.set("Secret s key", first)
	r.up("{users: [ann, ben], v: 2}")
	assert.Equal(t, both, r.get("Secret s key"))
}

func TestRollbackToHidesWhatHasBeenMarkedAsSecretSince(t *testing.T) {
	for name, upFirst := range map[string]bool{"by an earlier update": true, "by this one": false} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, configMap("c", "derived", "upper .Values.token", "v", ".Values.v"))
			r.up("{token: hunter2, v: 1}")
			r.up("{token: hunter2, v: 2}")
			r.In.SecretValues = render.Values{"token": true}
			if upFirst {
				r.Up()
			}
			r.In.RollbackTo = 1
			assert.Contains(t, r.Preview().Facts.Loaded.Result.Objects[0].Hidden, object.Path{"data", "derived"})
		})
	}
}

func TestRollbackToNeedsNothingOfToday(t *testing.T) {
	r := newRelease(t, configMap("a", "key", ".Values.v"), "{{ if .Values.b }}", configMap("b", "key", "1"), "{{ end }}")
	r.In.MaxHistory = 2
	r.up("v: first")
	r.In.Rules = []plan.Rule{{Match: plan.Match{Name: "a"}, DependsOn: []plan.Match{{Name: "b"}}, Patch: json.RawMessage(`{"data": {"key": "patched"}}`)}}
	r.up("{v: second, b: true}")
	require.NoError(t, os.WriteFile(filepath.Join(r.In.Chart, "Chart.yaml"), []byte("{apiVersion: v2, name: app, version: 2.0.0}"), 0o600))
	r.goBackTo(1)
	assert.Equal(t, "first", r.get("ConfigMap a key"))
	_, version := r.Preview().Facts.Loaded.ChartVersion()
	assert.Equal(t, "1.0.0", version, "although that revision has left the history")
}

// Each seed makes a chart, a change of it and perhaps an edit of its password, and then goes back in all three ways.
func TestEveryWayBackGivesTheSameCluster(t *testing.T) {
	ways := map[string]func(r release, revert func()){
		"rollbackOnFailure": func(release, func()) {},
		"a reverted program": func(r release, revert func()) {
			revert()
			r.Up()
		},
		"rollbackTo": func(r release, _ func()) { r.goBackTo(1) },
	}
	for seed := range uint64(6) {
		for name, goBack := range ways {
			t.Run(fmt.Sprint(seed, "/", name), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 0))
				var programs [2]func()
				var r release
				for i := range programs {
					templates, rules := slices.Clone(withCopies), []plan.Rule(nil)
					for n := range 4 {
						if random.IntN(3) > 0 {
							templates = append(templates, configMap(fmt.Sprint("extra", n), fmt.Sprint("key", random.IntN(2)), fmt.Sprint(random.IntN(2))))
						}
					}
					if random.IntN(2) == 0 {
						rules = append(rules, plan.Rule{Match: plan.Match{Kind: "ConfigMap"}, Patch: fmt.Appendf(nil, `{"data": {"patched": "%d"}}`, i)})
					}
					programs[i] = func() {
						r.chart(append(templates, strings.Repeat(failing, i))...)
						r.values(fmt.Sprintf("{host: host%d, given: given%[1]d}", i))
						r.In.Rules = rules
					}
				}
				r = newRelease(t)
				r.In.Compact, r.In.RollbackOnFailure = random.IntN(2) == 0, name == "rollbackOnFailure"
				programs[0]()
				r.Up()
				want, password := r.contents(), r.get("Secret db pw")
				if random.IntN(2) == 0 {
					r.set("Secret db pw", "set-by-hand-0123")
					want, password = strings.ReplaceAll(want, password, "set-by-hand-0123"), "set-by-hand-0123"
				}
				programs[1]()
				require.Error(t, r.Run())
				goBack(r, programs[0])
				assert.Equal(t, want, r.contents())
				r.hasEverywhere(password, "host0")
			})
		}
	}
}

// contents spells the data of the chart's ConfigMaps, and the given key of its Secret.
func (r release) contents() string {
	all := r.get("Secret db given")
	for _, name := range []string{"app", "extra0", "extra1", "extra2", "extra3"} {
		all += fmt.Sprint(name, r.Cluster.Get(runtest.ID("ConfigMap "+name)).Map("data"))
	}
	return all
}

func TestARotationTouchesNoOtherKeyThatIsLookedUp(t *testing.T) {
	r := newRelease(t, holderNamed("joined-numbers").template(false, false), holderNamed("found").template(false, false))
	r.up("{host: a, members: [x, yy, z]}")
	before := r.get("Secret joined-numbers pw")
	r.rotate("found", "now")
	r.up("{host: b, members: [x, yy]}")
	r.goBackTo(1)
	assert.Equal(t, before, r.get("Secret joined-numbers pw"))
}

func TestRollbackToGivesANumberThePasswordOfThatRevision(t *testing.T) {
	r := newRelease(t, holderNamed("found-numbers").template(false, false))
	for revision, list := range []string{"x, yy, z", "x, yy", "x, yy, z", "x, yy, z"} {
		r.up(fmt.Sprintf("{host: h%d, members: [%s]}", revision, list))
	}
	before := r.get("Secret found-numbers all")
	r.up("{host: last, members: [x, yy]}")
	r.goBackTo(4)
	assert.Equal(t, before, r.get("Secret found-numbers all"))
}

func TestGoingBackBringsNoPasswordFromBeforeARotation(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"keys", "found-keys"} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, holderNamed(name).template(false, false))
			r.up("users: [ann, ben]")
			before := r.get("Secret " + name + " pw-ben")
			r.up("users: [ann]")
			r.rotate(name, "now")
			r.Up()
			r.goBackTo(1)
			assert.NotContains(t, []string{"", before}, r.get("Secret "+name+" pw-ben"))
		})
	}
}

func TestAFailedRotationIsUndoneInAKeyThatLeftWithIt(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"keys", "found-keys"} {
		for way, goBack := range map[string]func(release){
			"rollbackTo":         func(r release) { r.goBackTo(1) },
			"a reverted program": func(r release) { r.up("users: [ann, ben]") },
			"rollbackOnFailure":  nil,
		} {
			t.Run(name+" by "+way, func(t *testing.T) {
				r := newRelease(t, holderNamed(name).template(false, false), "{{ if .Values.fails }}", failing, "{{ end }}")
				r.up("users: [ann, ben]")
				before := r.get("Secret " + name + " all")
				r.rotate(name, "now")
				r.In.RollbackOnFailure = goBack == nil
				r.refuses("{users: [ann], fails: true}", "check")
				if r.In.Rules = nil; goBack != nil {
					goBack(r)
				}
				assert.Equal(t, before, r.get("Secret "+name+" all"))
				assert.Equal(t, lines(before)["ben"], r.get("Secret "+name+" pw-ben"))
			})
		}
	}
}

func TestAnEditOutlastsAFailedUpdateThatWasToShortenItsKey(t *testing.T) {
	r := newRelease(t, holderNamed("joined-members").template(false, false),
		"{{ if .Values.fails }}", strings.Replace(failing, "post-", "pre-", 1), "{{ end }}")
	r.up("members: [x, yy]")
	edited := strings.Split(r.get("Secret joined-members pw"), ",")[0] + ",Hand12345678,"
	r.set("Secret joined-members pw", edited)
	r.refuses("{members: [x], fails: true}", "check")
	r.goBackTo(1)
	assert.Equal(t, edited, r.get("Secret joined-members pw"))
}

func TestAnEditOfOneCopyLastsWhileItsOwnerIsAway(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"joined-members", "keys", "found-keys"} {
		t.Run(name, func(t *testing.T) {
			h := holderNamed(name)
			r := newRelease(t, h.template(false, false))
			r.up("{members: [x, yy], users: [x, yy]}")
			spec := "Secret " + name + " " + h.keyOf("yy")
			r.set(spec, strings.Replace(r.get(spec), lines(r.get("Secret " + name + " all"))["yy"], "Hand12345678", 1))
			r.up("{members: [x], users: [x]}")
			r.up("{members: [x, yy], users: [x, yy], host: new}")
			assert.Equal(t, "Hand12345678", lines(r.get("Secret " + name + " all"))["yy"])
		})
	}
}
