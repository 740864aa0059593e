package load_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

// This walk takes a chart's passwords through upgrades, failures, rotations, edits and each way back, in any order.

var (
	walkFirst = flag.Uint64("walk-first", 0, "the first seed of the passwords' walk")
	walkSeeds = flag.Uint64("walk-seeds", 6, "how many seeds it takes")
)

// holder is a way in which a chart has passwords in its Secret of that name. The key "all" has an `owner:password` line for each.
type holder struct {
	name, lines string
	// bare says that the Secret also has the one password in the key "pw", which is where the chart may look it up.
	// joined says that it has them all in that key, with a comma after each, and apart that it has each in a key "pw-OWNER".
	bare, joined, apart bool
	// numbered says that only a number tells the owners apart, so one that returns may get a new password.
	numbered bool
}

const (
	draws     = `randAlphaNum 12`
	hadJoined = `{{ $had := $old.pw | default "" | b64dec | splitList "," | compact }}`
	hadLines  = `{{ $had := list }}{{ range $old.all | default "" | b64dec | splitList "\n" | compact }}{{ $had = append $had (splitList ":" . | last) }}{{ end }}`
	byIndex   = `{{ index $.Values.members $i }}:{{ if lt $i (len $had) }}{{ index $had $i }}{{ else }}{{ ` + draws + " }}{{ end }}\n{{ end }}"
)

var holders = []holder{
	{name: "drawn", bare: true, lines: draws},
	{name: "found", bare: true, lines: `$old.pw | default "" | b64dec | default (` + draws + `)`},
	{name: "found-first", bare: true, lines: `""`},
	{name: "users", lines: `{{ range .Values.users }}{{ . }}:{{ ` + draws + " }}\n{{ end }}"},
	{name: "found-users", lines: `{{ $had := dict }}{{ range $old.all | default "" | b64dec | splitList "\n" | compact }}` +
		`{{ $_ := set $had (splitList ":" . | first) (splitList ":" . | last) }}{{ end }}` +
		`{{ range .Values.users }}{{ . }}:{{ with get $had . }}{{ . }}{{ else }}{{ ` + draws + " }}{{ end }}\n{{ end }}"},
	{name: "numbers", lines: `{{ range $i := until (len .Values.members) }}{{ index $.Values.members $i }}:{{ ` + draws + " }}\n{{ end }}"},
	{name: "found-members", lines: hadLines + `{{ range $i, $_ := .Values.members }}` + byIndex},
	{name: "found-numbers", numbered: true, lines: hadLines + `{{ range $i := until (len .Values.members) }}` + byIndex},
	{name: "joined-members", joined: true, lines: hadJoined + `{{ range $i, $_ := .Values.members }}` + byIndex},
	{name: "joined-numbers", joined: true, numbered: true, lines: hadJoined + `{{ range $i := until (len .Values.members) }}` + byIndex},
	{name: "keys", apart: true, lines: `{{ range .Values.users }}{{ . }}:{{ ` + draws + " }}\n{{ end }}"},
	{name: "found-keys", apart: true, lines: `{{ range .Values.users }}{{ . }}:{{ get $old (print "pw-" .) | b64dec | default (` + draws + ") }}\n{{ end }}"},
}

func holderNamed(name string) holder {
	return holders[slices.IndexFunc(holders, func(h holder) bool { return h.name == name })]
}

var members = []string{"x", "yy", "z"}

// keyOf is where an owner's password is set by hand.
func (h holder) keyOf(owner string) string {
	switch {
	case h.bare, h.joined:
		return "pw"
	case h.apart:
		return "pw-" + owner
	}
	return "all"
}

// template also gives a ConfigMap with a hash of the passwords, and perhaps a hook with a copy. An optional one needs the value "extra".
func (h holder) template(optional, hooked bool) string {
	chart := fmt.Sprintf(`{{ $old := (lookup "v1" "Secret" "ns" %q).data | default dict }}`, h.name)
	entries := []string{"all", "$all"}
	if h.bare {
		chart += `{{ $pw := ` + h.lines + ` }}{{ if not $pw }}{{ if $old.pw }}{{ $pw = b64dec $old.pw }}{{ else }}{{ $pw = ` + draws + ` }}{{ end }}{{ end }}` +
			`{{ $all := print "admin:" $pw }}`
		entries = append(entries, "pw", "$pw", "url", `printf "pg://admin:%s@%s" $pw .Values.host`)
	} else {
		chart = text(h.name, chart+h.lines) + fmt.Sprintf(`{{ $all := include %q . }}`, h.name)
	}
	if h.joined {
		entries = append(entries, "pw", "regexReplaceAll `.*:(.*)\\n` $all `${1},`")
	}
	defines, chart := "", chart+"\n"+secret(h.name, entries...)
	if h.apart {
		chart += `{{ range splitList "\n" $all | compact }}  pw-{{ splitList ":" . | first }}: {{ splitList ":" . | last | b64enc }}` + "\n{{ end }}"
	}
	chart += configMap(h.name, "sum", "sha256sum $all")
	if hooked {
		chart += asHook("pre-install,pre-upgrade,pre-rollback", secret(h.name+"-hook", "all", "$all"))
	}
	if before, after, isDefined := strings.Cut(chart, "{{ $all := include"); isDefined {
		defines, chart = before, "{{ $all := include"+after
	}
	return fmt.Sprintf("%s{{ if %s }}%s{{ end }}", defines, map[bool]string{true: ".Values.extra", false: "true"}[optional], chart)
}

// settings are the values of a revision.
type settings struct {
	host, members int
	users         []string
	extra         bool
}

type owner struct{ secret, name string }

type passwordWalk struct {
	release
	random  *rand.Rand
	holders []holder
	// optional are the Secrets that need the value "extra".
	optional map[string]bool
	now      settings
	// revisions have finished, and runs is the last that has.
	revisions map[int]settings
	runs      settings
	// inUse has each owner's password, and ownerOf every password that there has been.
	inUse   map[owner]string
	ownerOf map[string]owner
	// wasInUse has those of the revisions that have finished, and ended those of them that a rotation has replaced.
	wasInUse, ended map[string]bool
	// rotating is the Secret whose rotation no update has finished, and isSettled says that the last update has.
	rotating  string
	isSettled bool
	// editedAt is the revision whose Secret was last edited. The copies follow in a later one.
	editedAt, steps int
	refusals        *atomic.Int32
}

func TestPasswordsOutlastAnyOrderOfMoves(t *testing.T) {
	t.Parallel()
	const length = 12
	var refusals atomic.Int32
	t.Cleanup(func() {
		t.Logf("%d of %d moves were refused", refusals.Load(), *walkSeeds*length)
		assert.LessOrEqual(t, uint64(refusals.Load())*20, *walkSeeds*length)
	})
	moves := []func(*passwordWalk){
		(*passwordWalk).upgrade, (*passwordWalk).upgrade, (*passwordWalk).fail, (*passwordWalk).goBack, (*passwordWalk).goBack, (*passwordWalk).revert,
		(*passwordWalk).rotateOne, (*passwordWalk).editOne, (*passwordWalk).deleteOne, (*passwordWalk).loseMemory,
	}
	for seed := *walkFirst; seed < *walkFirst+*walkSeeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newPasswordWalk(t, seed, &refusals)
			for range length {
				pick(w.random, moves...)(w)
			}
			w.upgrade()
		})
	}
}

func newPasswordWalk(t *testing.T, seed uint64, refusals *atomic.Int32) *passwordWalk {
	w := &passwordWalk{
		release: newRelease(t), random: rand.New(rand.NewPCG(seed, 29)), refusals: refusals, now: settings{members: 2, users: []string{"ann", "ben"}, extra: true},
		optional: map[string]bool{}, revisions: map[int]settings{}, inUse: map[owner]string{}, ownerOf: map[string]owner{},
		wasInUse: map[string]bool{}, ended: map[string]bool{},
	}
	w.chart("{{ with .Values.fails }}", `{apiVersion: batch/v1, kind: Job, metadata: {name: bad, annotations: {helm.sh/hook: "{{ . }}"}}}`, "{{ end }}")
	w.Cluster.React(func(o object.Fields) {
		if o.ID().Is(object.Job) {
			o.Set([]any{map[string]any{"type": "Failed", "status": "True"}}, "status", "conditions")
		}
	})
	for _, i := range w.random.Perm(len(holders))[:2] {
		h, hooked := holders[i], w.random.IntN(4) == 0
		w.holders, w.optional[h.name] = append(w.holders, h), w.random.IntN(4) == 0
		w.file(h.name+".yaml", h.template(w.optional[h.name], hooked))
		t.Logf("%s, optional: %t, in a hook: %t", h.name, w.optional[h.name], hooked)
	}
	w.In.Compact = w.random.IntN(2) == 0
	w.run("install", "")
	return w
}

func (w *passwordWalk) change() {
	w.now.host++
	if w.random.IntN(2) == 0 {
		w.now.members, w.now.users = 1+w.random.IntN(3), nil
		for _, i := range w.random.Perm(4)[:2+w.random.IntN(3)] {
			w.now.users = append(w.now.users, []string{"ann", "ben", "cat", "dan"}[i])
		}
	}
	w.now.extra = w.random.IntN(4) > 0 || w.rotating != ""
}

func (w *passwordWalk) upgrade() {
	w.change()
	w.run("upgrade", "")
}

func (w *passwordWalk) fail() {
	w.change()
	w.In.RollbackOnFailure = w.random.IntN(2) == 0
	w.run(fmt.Sprint("fail, rolling back: ", w.In.RollbackOnFailure), pick(w.random, "pre-upgrade", "post-upgrade"))
	w.In.RollbackOnFailure = false
}

func (w *passwordWalk) revert() {
	if w.now = w.runs; w.random.IntN(2) == 0 {
		w.now = w.revisions[pick(w.random, slices.Sorted(maps.Keys(w.revisions))...)]
	}
	w.now.extra = w.now.extra || w.rotating != ""
	w.run("revert", "")
}

func (w *passwordWalk) goBack() {
	latest := w.revision()
	numbers := slices.DeleteFunc(slices.Sorted(maps.Keys(w.revisions)), func(number int) bool { return number < latest-7 })
	if len(numbers) > 0 {
		w.In.RollbackTo = pick(w.random, numbers...)
		w.run(fmt.Sprint("rollbackTo ", w.In.RollbackTo), "")
		w.In.RollbackTo = 0
	}
}

// rotateOne is for the next update to carry out.
func (w *passwordWalk) rotateOne() {
	if w.rotating == "" {
		w.rotating, w.now.extra = pick(w.random, w.holders...).name, true
		w.steps++
		w.rotate(w.rotating, fmt.Sprint(w.steps))
		w.t.Log("rotate", w.rotating)
	}
}

// editOne sets a password by hand, in the Secret of a revision that has finished.
func (w *passwordWalk) editOne() {
	h := pick(w.random, w.holders...)
	found := w.passwords(h)
	if !w.isSettled || len(found) == 0 || w.optional[h.name] && !w.runs.extra {
		return
	}
	name, password := pick(w.random, slices.Sorted(maps.Keys(found))...), fmt.Sprint("Hand", 1e7+w.random.IntN(9e7))
	spec := "Secret " + h.name + " " + h.keyOf(name)
	w.set(spec, strings.Replace(w.get(spec), found[name], password, 1))
	w.inUse[owner{h.name, name}], w.ownerOf[password], w.editedAt = password, owner{h.name, name}, w.revision()
	w.t.Log("edit", h.name, name, password)
	pick(w.random, w.upgrade, w.fail, w.goBack)()
}

func (w *passwordWalk) deleteOne() {
	if name := pick(w.random, w.holders...).name; w.isSettled && w.get("Secret "+name+" all") != "" {
		w.t.Log("delete", name)
		w.Cluster.Remove(runtest.ID("Secret " + name))
		w.isSettled = false
		pick(w.random, w.upgrade, w.revert, w.goBack)()
	}
}

// loseMemory leaves only the passwords that the Secrets have, as an adoption does.
func (w *passwordWalk) loseMemory() {
	if w.isSettled && w.runs.extra && w.rotating == "" {
		w.t.Log("forget")
		w.forget()
		maps.DeleteFunc(w.inUse, func(o owner, _ string) bool { return lines(w.get("Secret " + o.secret + " all"))[o.name] == "" })
		w.now = w.runs
		w.now.host, w.revisions = 100+w.revision(), map[int]settings{}
		w.run("upgrade", "")
	}
}

func (w *passwordWalk) revision() int {
	rec, err := record.NewStore(w.Cluster.Client, object.Owner{Namespace: "ns", Name: "app"}).Record(w.t.Context())
	require.NoError(w.t, err)
	return rec.Revision
}

func (w *passwordWalk) passwords(h holder) map[string]string {
	found := lines(w.get("Secret " + h.name + " all"))
	for name := range found {
		switch text := w.get("Secret " + h.name + " " + h.keyOf(name)); {
		case h.joined:
			found[name] = strings.Split(text, ",")[slices.Index(members, name)]
		case h.bare, h.apart:
			found[name] = text
		}
	}
	return found
}

// run is an update, with a hook that fails at the given event. The only other error that it may have is a refusal, which names a way out.
func (w *passwordWalk) run(what, fails string) {
	w.values(fmt.Sprintf("{host: h%d, members: [%s], users: [%s], extra: %t, fails: %q}", w.now.host,
		strings.Join(members[:w.now.members], ", "), strings.Join(w.now.users, ", "), w.now.extra, fails))
	err := w.Run()
	w.t.Log(what, w.In.Values, "gives revision", w.revision(), w.passwords(w.holders[0]), w.passwords(w.holders[1]), err)
	wanted := w.now
	if w.In.RollbackTo > 0 {
		wanted = w.revisions[w.In.RollbackTo]
	}
	if w.isSettled = err == nil && w.revision() != w.editedAt; err == nil {
		require.Empty(w.t, fails)
		w.runs, w.revisions[w.revision()] = wanted, wanted
	} else if fails == "" || !strings.Contains(err.Error(), "Job ns/bad") {
		require.Regexp(w.t, "rotate|upgrade to them", err.Error())
		w.refusals.Add(1)
		w.t.Log("that was a refusal")
	}
	for _, h := range w.holders {
		w.check(h, w.isSettled && (wanted.extra || !w.optional[h.name]))
	}
}

// check holds a Secret against the passwords in use. isWritten says that an update which has it has finished.
func (w *passwordWalk) check(h holder, isWritten bool) {
	found := w.passwords(h)
	if isWritten && w.rotating == h.name {
		for password, o := range w.ownerOf {
			w.ended[password] = w.ended[password] || o.secret == h.name && w.wasInUse[password]
		}
		maps.DeleteFunc(w.inUse, func(o owner, _ string) bool { return o.secret == h.name })
		w.rotating = ""
	}
	for name, password := range found {
		o := owner{h.name, name}
		earlier, isOld := w.ownerOf[password]
		require.True(w.t, !isOld || earlier == o, "%v has the password of %v", o, earlier)
		require.False(w.t, w.ended[password], "%v has a password from before a rotation", o)
		if w.ownerOf[password] = o; w.inUse[o] != "" && w.rotating != h.name {
			require.Equal(w.t, w.inUse[o], password, "the password of %v", o)
		}
		if isWritten {
			w.inUse[o], w.wasInUse[password] = password, true
		}
	}
	if h.numbered {
		maps.DeleteFunc(w.inUse, func(o owner, _ string) bool { return o.secret == h.name && len(found) > 0 && found[o.name] == "" })
	}
	if isWritten {
		all := w.get("Secret " + h.name + " all")
		require.Equal(w.t, found, lines(all), "the copies in %s", h.name)
		require.Equal(w.t, sum(all), w.get("ConfigMap "+h.name+" sum"), "the hash of %s", h.name)
		if h.bare {
			require.Equal(w.t, fmt.Sprintf("pg://admin:%s@h%d", found["admin"], w.runs.host), w.get("Secret "+h.name+" url"))
		}
	}
}
