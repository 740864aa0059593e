package load_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

const (
	passesOn     = "would pass a password in it to another item"
	unknownOwner = "cannot tell which is whose"
	oldData      = `{{ $old := (lookup "v1" "Secret" "ns" "s").data | default dict }}`
	drawForAll   = `{{ $new := list }}{{ range .Values.l }}{{ $new = append $new (randAlphaNum 10) }}{{ end }}`
)

// passedOnWhole keeps the text that it finds, whatever the list has become.
var passedOnWhole = secret("s", "all", `.Values.pws | default ($old.all | default "" | b64dec) | default (join "," $new)`)

func TestALookupByPositionPassesNoPasswordOn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		chart        []string
		first, moved string
	}{
		"joined":               {joinedPasswords, "l: [a, b]", "l: [b, a]"},
		"whole, one joins":     {[]string{oldData, drawForAll, passedOnWhole}, "l: [a, b]", "l: [z, a, b]"},
		"whole, one leaves":    {[]string{oldData, drawForAll, passedOnWhole}, "l: [a, b]", "l: [b]"},
		"items without a name": {joinedPasswords, "l: [{db: a}, {db: b}]", "l: [{db: b}, {db: a}]"},
		"a key for each position": {
			[]string{oldData, secret("s") + "{{ range $i, $_ := .Values.l }}" +
				`  pw{{ $i }}: {{ get $old (print "pw" $i) | default (randAlphaNum 9 | b64enc) }}`, "{{ end }}"},
			"l: [a, b]", "l: [b, a]",
		},
		"hashed": {[]string{oldData, strings.Replace(drawForAll, "10", "10 | sha1sum", 1), passedOnWhole}, "l: [a, b]", "l: [b, a]"},
		"beside a key that the chart cannot do without": {
			[]string{oldData, drawForAll, passedOnWhole + `  admin: {{ .Values.admin | default "" | b64enc | default $old.admin | required "give it" }}`},
			"{l: [a, b], admin: x}", "l: [b, a]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutDraws(t, func(t *testing.T, forget func(release)) {
				r := newRelease(t, c.chart...)
				r.up(c.first)
				before := r.Cluster.Get(runtest.ID("Secret s")).SecretData()
				forget(r)
				r.refuses(c.moved, passesOn)
				r.values(c.first)
				delete(r.In.Values, "admin")
				for _, r.In.Values["v"] = range []any{"1", "2"} {
					r.Up()
				}
				r.refuses(c.moved, passesOn)
				assert.Equal(t, before, r.Cluster.Get(runtest.ID("Secret s")).SecretData())
			})
		})
	}
}

func TestPasswordsThatWereSetByHandOrGivenAreNotPassedOn(t *testing.T) {
	r := newRelease(t, oldData, drawForAll, passedOnWhole)
	r.up("l: [a, b]")
	r.set("Secret s all", "one,two")
	r.refuses("l: [b, a]", passesOn)
	r.up("{l: [a, b], pws: 'three,four'}")
	r.refuses("l: [b, a]", passesOn)
	r.up("{l: [a, b], v: 2}")
	r.refuses("l: [b, a]", passesOn)
	r.up("{l: [b, a], pws: 'four,three'}")
}

func TestAChartThatNoLongerDrawsWhatItLooksUpIsRefused(t *testing.T) {
	r := newRelease(t, oldData, drawForAll, passedOnWhole)
	r.up("l: [a, b]")
	r.chart(oldData, secret("s", "all", `.Values.pws | default ($old.all | default "" | b64dec) | required "give them"`))
	r.refuses("l: [b, a]", unknownOwner)
	r.up("{l: [b, a], pws: 'one,two'}")
}

func TestALookupOfWhatTheChartNeverDrawsIsNotRefused(t *testing.T) {
	r := newRelease(t, oldData, secret("s", "pw", `.Values.pw | default ($old.pw | default "" | b64dec) | required "give it"`))
	r.up("{l: [a, b], pw: given}")
	r.up("l: [b, a]")
	r.up("l: [c]")
	assert.Equal(t, "given", r.get("Secret s pw"))
}

func TestPasswordsThatAreLookedUpTogetherStayWithTheirUsers(t *testing.T) {
	r := newRelease(t, joinedPasswords...)
	r.up("l: [a, b]")
	before := r.get("Secret s all")
	r.up("{l: [a, b], v: 2}")
	r.up("l: [z, a, b]")
	assert.Regexp(t, `^\w{10},`+before+"$", r.get("Secret s all"))
	for _, values := range []string{"l: [z, b, a]", "l: [z, a, c]"} {
		r.refuses(values, passesOn)
	}
	r.rotate("s", "1")
	r.Up()
	assert.NotContains(t, r.get("Secret s all"), before[:10])
	r.up("{l: [z, a, c], v: 2}")
}

func TestALookupIsHeldAgainstThePasswordsThatAreInUse(t *testing.T) {
	r := newRelease(t, strings.Join(joinedPasswords, "\n"), "{{ if .Values.fails }}", failing, "{{ end }}")
	r.In.RollbackOnFailure = true
	r.up("l: [a, b]")
	before := r.get("Secret s all")
	r.refuses("{l: [b], fails: true}", "rolled back")
	r.up("{l: [a, b], v: 2}")
	assert.Equal(t, before, r.get("Secret s all"))
	r.refuses("l: [b, a]", passesOn)
}

func TestALookupThatDrawsOnlyForNewPositionsPassesNoPasswordOn(t *testing.T) {
	r := newRelease(t, `{{ $old := dig "data" "all" "" (lookup "v1" "Secret" "ns" "s") | b64dec | splitList "," | compact }}{{ $all := list }}`,
		`{{ range $i, $user := .Values.l }}{{ if lt $i (len $old) }}{{ $all = append $all (index $old $i) }}`,
		`{{ else }}{{ $all = append $all (randAlphaNum 8) }}{{ end }}{{ end }}`, secret("s", "all", `join "," $all`))
	r.up("l: [a, b]")
	before := r.get("Secret s all")
	r.refuses("l: [z, a, b]", passesOn)
	r.refuses("l: [b]", passesOn)
	r.up("l: [a, b, c]")
	assert.Regexp(t, "^"+before+`,\w{8}$`, r.get("Secret s all"))
}

func TestALookupByNameIsNotRefused(t *testing.T) {
	r := newRelease(t, `{{ $old := dig "data" "all" "e30=" (lookup "v1" "Secret" "ns" "s") | b64dec | fromJson }}{{ $all := dict }}`,
		`{{ range .Values.l }}{{ $_ := set $all . (get $old . | default (randAlphaNum 8)) }}{{ end }}`, secret("s", "all", "toJson $all"))
	r.up("l: [a, b]")
	r.up("l: [a, b, c]")
	before := r.get("Secret s all")
	r.up("l: [c, b, a]")
	assert.Equal(t, before, r.get("Secret s all"))
}

func TestAListThatIsLookedUpByPositionMayGrowAndShrinkAtItsEnd(t *testing.T) {
	t.Parallel()
	for name, loop := range map[string]string{"over numbers": "$i := until (len .Values.l)", "over items": "$i, $_ := .Values.l"} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutDraws(t, func(t *testing.T, forget func(release)) {
				r := newRelease(t, text("all", oldData+`{{ $had := $old.all | default "" | b64dec | splitList "," | compact }}{{ range `+loop+
					" }}{{ if lt $i (len $had) }}{{ index $had $i }}{{ else }}{{ randAlphaNum 9 }}{{ end }},{{ end }}"), secret("s", "all", `include "all" .`))
				r.up("l: [a, b, c]")
				first := r.get("Secret s all")
				forget(r)
				texts := map[string]string{}
				for _, list := range []string{"a, b", "a, b, c", "a, b", "a, b, c", "a, b", "a, b, d", "a, b, d, e", "a, b", "a, b, c"} {
					r.up("l: [" + list + "]")
					texts[list] = cmp.Or(texts[list], r.get("Secret s all"))
					if name == "over items" {
						assert.Equal(t, texts[list], r.get("Secret s all"), "an item that returns has the password that it had")
					}
					assert.Regexp(t, fmt.Sprintf(`^%s(\w{9},){%d}$`, first[:20], strings.Count(list, ",")-1), r.get("Secret s all"))
					if strings.Contains(list, "d") {
						assert.NotContains(t, r.get("Secret s all"), first[20:])
					}
				}
			})
		})
	}
}

func TestGoingBackPassesNoLookedUpPasswordOn(t *testing.T) {
	r := newRelease(t, joinedPasswords...)
	for _, list := range []string{"a", "a, b", "z, a, b", "z, a"} {
		r.up("l: [" + list + "]")
	}
	before := r.get("Secret s all")
	r.In.RollbackTo = 2
	assert.ErrorContains(t, r.Run(), passesOn)
	assert.Equal(t, before, r.get("Secret s all"))
}

func TestGivenPasswordsAreReadOnlyForTheirOwnItems(t *testing.T) {
	t.Parallel()
	chart := []string{drawForAll, secret("s", "all", `.Values.pws | default (join "," $new)`)}
	for name, c := range map[string]struct {
		updates   []string
		last, all string
	}{
		"taken out alone":        {[]string{"l: [a, b]", "{l: [a, b], pws: 'one,two'}"}, "l: [a, b]", "one,two"},
		"moved while given":      {[]string{"l: [a, b]", "{l: [b, a], pws: 'two,one'}"}, "l: [b, a]", ""},
		"moved as they go":       {[]string{"{l: [a, b], pws: 'oneoneone1,twotwotwo2'}"}, "l: [b, a]", ""},
		"never generated before": {[]string{"{l: [a, b], pws: 'oneoneone1,twotwotwo2'}"}, "l: [a, b]", "oneoneone1,twotwotwo2"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, chart...)
			for _, values := range c.updates {
				r.up(values)
			}
			if c.all == "" {
				r.refuses(c.last, passesOn)
				return
			}
			r.up(c.last)
			assert.Equal(t, c.all, r.get("Secret s all"))
		})
	}
}

func TestALookedUpPasswordWhoseOwnerIsDisputedIsRefused(t *testing.T) {
	r := newRelease(t, oldData, drawForAll, passedOnWhole)
	r.up("l: [a, b]")
	r.up("{l: [b, a], pws: '" + r.get("Secret s all") + "'}")
	r.refuses("l: [b, a]", passesOn)
	r.refuses("l: [a, b]", passesOn)
}

func TestAUserWhoIsNamedLikeTheSecretGetsNoOthersPassword(t *testing.T) {
	r := newRelease(t, oldData, drawForAll, passedOnWhole)
	r.up("{l: [bob, s], pws: 'one,two'}")
	r.refuses("l: [s]", passesOn)
}

func TestAnUpdateThatAddsAUserCanBeTriedAgain(t *testing.T) {
	r := newRelease(t, text("all", oldData+`{{ $had := $old.all | default "" | b64dec | splitList "," | compact }}{{ range $i, $_ := .Values.l }}`+
		"{{ if lt $i (len $had) }}{{ index $had $i }}{{ else }}{{ randAlphaNum 9 }}{{ end }},{{ end }}"), secret("s", "all", `include "all" .`),
		"{{ if .Values.fails }}", strings.Replace(failing, "post-", "pre-", 1), "{{ end }}")
	r.up("l: [a, b]")
	before := r.get("Secret s all")
	r.forget()
	r.refuses("{l: [a, b, c], fails: true}", "pre-upgrade")
	r.up("l: [a, b, c]")
	assert.Regexp(t, "^"+before+`\w{9},$`, r.get("Secret s all"))
}

func TestAListInAFileMayMove(t *testing.T) {
	withAndWithoutDraws(t, func(t *testing.T, forget func(release)) {
		r := newRelease(t, oldData, forEach(`.Files.Get "users" | splitList ","`, ".", "true"), passedOnWhole+configMap("c", "users", `join "," $names`))
		r.file("../users", "ann,bob")
		r.up("v: 1")
		forget(r)
		r.file("../users", "bob,ann")
		r.refuses("v: 2", passesOn)
	})
}

func TestValuesThatWereNeverWrittenNameNoOwner(t *testing.T) {
	r := newRelease(t, oldData, drawForAll, passedOnWhole, "{{ if .Values.fails }}", strings.Replace(failing, "post-", "pre-", 1), "{{ end }}")
	r.up("l: [a, b]")
	r.forget()
	r.refuses("{l: [b, a], pws: 'one,two', fails: true}", "pre-upgrade")
	r.values("l: [b, a]")
	assert.Error(t, r.Run())
}

func TestAListThatGoesBackToItsDefaultHasMoved(t *testing.T) {
	r := newRelease(t, oldData, drawForAll, passedOnWhole)
	r.file("../values.yaml", "l: [z, a]")
	r.up("l: [a, b]")
	r.forget()
	r.refuses("{}", passesOn)
}

func TestAUserWhoReturnsToTheirOwnSecretIsNotRefused(t *testing.T) {
	r := newRelease(t, "{{ range .Values.l }}",
		secret("app-{{ . }}", "pw", `dig "data" "pw" "" (lookup "v1" "Secret" "ns" (print "app-" .)) | b64dec | default (randAlpha 9)`), "{{ end }}")
	r.up("l: [ann, bob-2]")
	before := r.get("Secret app-bob-2 pw")
	r.up("l: [ann]")
	r.forget()
	r.up("l: [bob-2, ann]")
	assert.Equal(t, before, r.get("Secret app-bob-2 pw"))
}

func TestALookedUpKeyComesBackAsItLeft(t *testing.T) {
	r := newRelease(t, oldData, secret("s", "other", "1")+"{{ if .Values.has }}",
		`  pw: {{ $old.pw | default (randAlpha 9 | b64enc) }}`, "{{ end }}")
	r.up("has: true")
	r.forget()
	r.up("{has: true, v: 2}")
	r.set("Secret s pw", "by-hand")
	r.up("has: false")
	r.up("has: true")
	assert.Equal(t, "by-hand", r.get("Secret s pw"))
}

// forEach draws a password, and notes a name, for each item of a range that meets a condition.
func forEach(items, name, condition string) string {
	return `{{ $new := list }}{{ $names := list }}{{ range ` + items + ` }}{{ if ` + condition + ` }}{{ $names = append $names ` + name + ` }}` +
		`{{ $new = append $new (randAlphaNum 10) }}{{ end }}{{ end }}`
}

func TestAnItemMayMoveWithoutAChangeOfItsList(t *testing.T) {
	t.Parallel()
	plain := forEach(".Values.l", ".", "true")
	for name, c := range map[string]struct{ loop, first, moved, defaults string }{
		"one leaves a map": {forEach("$k, $_ := .Values.u", "$k", "true"), "u: {ann: {db: x}, bob: {db: z}}", "u: {bob: {db: z}}", ""},
		"one loses a flag": {forEach(".Values.u", ".name", ".has"),
			"u: [{name: a, has: true}, {name: b, has: true}]", "u: [{name: a}, {name: b, has: true}]", ""},
		"another list is emptied": {forEach("concat .Values.first .Values.l", ".", "true"), "first: [root]", "first: []", ""},
		"the defaults change":     {plain, "v: 1", "v: 1", "l: [bob, ann]"},
		"those and a value do":    {plain, "v: 1", "v: 2", "l: [bob, eve]"},
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutDraws(t, func(t *testing.T, forget func(release)) {
				r := newRelease(t, oldData, c.loop, passedOnWhole+secret("names", "all", `join "," $names`))
				r.file("../values.yaml", "l: [ann, bob]")
				r.up(c.first)
				forget(r)
				r.file("../values.yaml", cmp.Or(c.defaults, "l: [ann, bob]"))
				r.refuses(c.moved, passesOn)
			})
		})
	}
}

func TestGivenPasswordsFollowTheirUsersOrAreRefused(t *testing.T) {
	const given = "{l: [{name: ann, db: ann, pw: annannann1}, {name: bob, db: ann, pw: bobbobbob2}], pws: 'annannann1,bobbobbob2'}"
	r := newRelease(t, secret("s")+`{{ range .Values.l }}  {{ .name }}Password: {{ .pw | default (randAlphaNum 10) | b64enc }}`, "{{ end }}")
	r.up(given)
	r.up("l: [{name: bob, db: ann}, {name: ann, db: ann}]")
	assert.Equal(t, "annannann1", r.get("Secret s annPassword"))

	r.chart(forEach(".Values.l", ".name", "true"), secret("t", "env", `printf "USERS=%s\nPWS=%s" (join "," $names) (.Values.pws | default (join "," $new))`))
	r.up(given)
	r.refuses("l: [{name: bob}, {name: ann}]", passesOn)
}

func TestAnEditAfterAFailureKeepsItsOwners(t *testing.T) {
	r := newRelease(t, oldData, drawForAll, passedOnWhole, "{{ if .Values.fails }}", failing, "{{ end }}")
	r.up("l: [a, b]")
	r.refuses("{l: [a, b], fails: true}", "post-upgrade")
	r.set("Secret s all", "one,two")
	r.refuses("l: [b, a]", passesOn)
	r.up("{l: [a, b], v: 2}")
	assert.Equal(t, "one,two", r.get("Secret s all"))
}

func TestAListOfGivenPasswordsCanBeTakenOut(t *testing.T) {
	r := newRelease(t, oldData, drawForAll, `{{ $all := .Values.pws | default ($old.all | default "" | b64dec | splitList "," | compact) | default $new }}`,
		secret("s", "all", `join "," $all`, "first", "first $all"))
	r.up("{l: [a, b], pws: [one, two]}")
	r.up("{l: [a, b], v: 2}")
	assert.Equal(t, []string{"one,two", "one"}, []string{r.get("Secret s all"), r.get("Secret s first")})
}

func TestAGivenPasswordPassesToNobodyWhereverItCameFrom(t *testing.T) {
	t.Parallel()
	joined := []string{drawForAll, secret("s", "all", `tpl (.Values.pws | default "") . | default (join "," $new)`)}
	each := func(encoding string) []string {
		return []string{`{{ $all := list }}{{ range .Values.l }}{{ $all = append $all (.pw | default (randAlphaNum 10)` + encoding + `) }}{{ end }}`,
			secret("s", "all", `join "," $all`)}
	}
	const given = "oneoneone1,twotwotwo2"
	for name, c := range map[string]struct {
		chart                        []string
		defaults, first, edit, moved string
	}{
		"one that is still a value": {each(""), "",
			"{l: [{name: admin, pw: rootroot12}, {name: bob}], ui: rootroot12}", "", "{l: [{name: eve}, {name: bob}], ui: rootroot12}"},
		"encoded ones": {each(" | b64enc"), "", "l: [{name: a, pw: oneoneone1}, {name: b, pw: twotwotwo2}]", "", "l: [{name: b}, {name: a}]"},
		"from tpl":     {joined, "", "{l: [a, b], pws: '{{ .Values.p }}', p: '" + given + "'}", "", "{l: [b, a], p: '" + given + "'}"},
		"the chart's":  {joined, "pws: " + given, "l: [a, b]", "", "{l: [b, a], pws: ''}"},
		"edited since": {joined, "", "{l: [a, b], pws: '" + given + "'}", "handhand11,handhand22", "l: [b, a]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, c.chart...)
			r.file("../values.yaml", c.defaults)
			if r.up(c.first); c.edit != "" {
				r.set("Secret s all", c.edit)
			}
			r.values(c.moved)
			assert.Regexp(t, passesOn+"|"+unknownOwner, r.Run())
		})
	}
}

func TestAPasswordThatTwoUsersShareCanBeTakenOutForOne(t *testing.T) {
	r := newRelease(t, oldData, secret("s")+`{{ range .Values.l }}  {{ .name }}: {{ .pw | default "" | b64enc | default (get $old .name) `+
		`| default (randAlphaNum 10 | b64enc) }}`, "{{ end }}")
	r.up("l: [{name: ann, pw: sharedpw12}, {name: bob, pw: sharedpw12}]")
	r.up("l: [{name: ann}, {name: bob, pw: sharedpw12}]")
	assert.Equal(t, "sharedpw12", r.get("Secret s ann"))
}

func TestANameInTheSecretIsNotTakenForAGivenPassword(t *testing.T) {
	r := newRelease(t, oldData, forEach("compact .Values.l", ".", "true"), passedOnWhole+`  users: {{ join "," $names | b64enc }}`)
	r.up("l: [ann, bob]")
	r.forget()
	r.refuses("l: [bob]", passesOn)
}

func TestPasswordsThatGoByNameOutlastOtherChangesInTheirSecret(t *testing.T) {
	r := newRelease(t, oldData, secret("s")+`{{ range .Values.l }}{{ $pw := get $old . | b64dec | default (randAlphaNum 10) }}`,
		`  {{ . }}: {{ b64enc $pw }}`, `  {{ . }}-url: {{ print "pg://" . ":" $pw "@" $.Values.host | b64enc }}`, "{{ end }}")
	r.up("{l: [ann, bob], host: db1}")
	r.forget()
	r.set("Secret s bob", "byhand1234")
	r.up("{l: [bob], host: db2}")
	assert.Equal(t, "pg://bob:byhand1234@db2", r.get("Secret s bob-url"))
}

func TestANewcomerAtAnEarlierNumberGetsANewPassword(t *testing.T) {
	r := newRelease(t, text("all", oldData+`{{ $had := $old.all | default "" | b64dec | splitList "," | compact }}`+
		`{{ range $i := until (sub (len .Values.l) 1 | int) }}`+
		"{{ if lt $i (len $had) }}{{ index $had $i }}{{ else }}{{ randAlphaNum 9 }}{{ end }},{{ end }}"), secret("s", "all", `include "all" .`))
	r.up("l: [root, a, b]")
	first := r.get("Secret s all")
	r.up("l: [root, a]")
	r.up("l: [root, a, e]")
	assert.NotContains(t, r.get("Secret s all"), first[10:])
}

func TestAPasswordAndItsFallbackCanBeTakenOutTogether(t *testing.T) {
	r := newRelease(t, oldData, secret("s")+`{{ range .Values.l }}  {{ .name }}: {{ .pw | default $.Values.usual | default "" | b64enc `+
		`| default (get $old .name) | default (randAlphaNum 10 | b64enc) }}`, "{{ end }}")
	r.up("{l: [{name: ann, pw: oneoneone1}, {name: bob}], usual: twotwotwo2}")
	r.up("l: [{name: ann}, {name: bob}]")
	assert.Equal(t, []string{"oneoneone1", "twotwotwo2"}, []string{r.get("Secret s ann"), r.get("Secret s bob")})
}
