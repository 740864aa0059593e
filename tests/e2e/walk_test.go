package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
)

var (
	walkFirst  = flag.Uint64("walk-first", 1, "the first seed of the random walk")
	walkSeeds  = flag.Uint64("walk-seeds", 3, "how many seeds the random walk takes")
	walkRounds = flag.Int("walk-rounds", 3, "how many clean updates each seed has")
)

// program is all that a walk can change about its chart and its inputs.
type program struct {
	version, port int
	colour        string
	// services says which of the optional ones the chart has.
	services [3]bool
	hooks    bool
	// broken gives the Deployment pods that never start.
	broken bool
	// These are options.
	limited, restarts, afterReady, repairs, rollsBack, compact bool
}

// walk takes a release through random moves. A seed fixes the moves, though not the timing of an interruption.
type walk struct {
	*lab
	random  *rand.Rand
	proxy   *cluster.Proxy
	now     program
	earlier []program
	// precious are the objects that must never be made anew.
	precious map[string]types.UID
	// edited says that the next clean update has an edit to undo, and helmed that it must adopt the release.
	edited, helmed bool
}

// moves are what can happen between two clean updates.
var moves = map[string]func(*walk){
	"change the chart": func(w *walk) {
		w.changeChart()
		w.update()
	},
	"change the values": func(w *walk) {
		w.changeValues()
		w.update()
	},
	"change an option": func(w *walk) {
		option := []*bool{&w.now.limited, &w.now.restarts, &w.now.afterReady, &w.now.repairs, &w.now.rollsBack}[w.random.IntN(5)]
		*option = !*option
	},
	"switch the mode": func(w *walk) { w.now.compact = !w.now.compact },
	"fail a pod": func(w *walk) {
		w.changeValues()
		w.now.broken = true
		w.write()
		assert.Contains(w.t, w.upFails(w.workers()...), "stuck in ImagePullBackOff")
		w.now.broken = false
	},
	"roll back": func(w *walk) {
		w.converge()
		before := w.image("Deployment/web")
		w.changeChart()
		w.changeValues()
		w.now.broken, w.now.rollsBack = true, true
		w.write()
		assert.Contains(w.t, w.upFails(w.workers()...), "is ready again")
		assert.Equal(w.t, before, w.image("Deployment/web"))
		w.now.broken = false
	},
	"kill a rollback": func(w *walk) {
		w.changeValues()
		w.now.broken, w.now.rollsBack = true, true
		w.write()
		w.now.broken = false
		// The last write of the upgrade marks its revision failed, and the first of the rollback adds another.
		var records atomic.Int32
		after := w.random.Int32N(4)
		_ = w.cutShort(true, func(r *http.Request) bool {
			if records.Load() > 0 || r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/sh.helm.release") {
				return records.Add(1) > 2+after
			}
			return false
		})
	},
	"kill the update":   func(w *walk) { w.interrupt(true) },
	"cancel the update": func(w *walk) { w.interrupt(false) },
	"go back":           func(w *walk) { w.now = w.earlier[w.random.IntN(len(w.earlier))] },
	"delete an object": func(w *walk) {
		if ref := []string{"Deployment/web", "Service/web", "ConfigMap/settings"}[w.random.IntN(3)]; w.get(ref) != nil {
			w.remove(ref)
		}
	},
	"edit an object":    (*walk).edit,
	"roll back by Helm": (*walk).helmRollback,
}

func TestARandomWalkAlwaysConverges(t *testing.T) {
	for seed := *walkFirst; seed < *walkFirst+*walkSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &walk{lab: newLab(t), random: rand.New(rand.NewPCG(seed, 0)), now: program{version: 1, port: 80, colour: "red", compact: seed%2 == 0}}
			w.expectKills()
			w.proxy = w.throughProxy()
			w.converge()
			names := slices.Sorted(maps.Keys(moves))
			for range *walkRounds {
				for range 1 + w.random.IntN(3) {
					name := names[w.random.IntN(len(names))]
					moves[name](w)
					t.Logf("%s: %+v", name, w.now)
				}
				w.converge()
			}
		})
	}
}

func (w *walk) changeChart() {
	switch n := w.random.IntN(5); n {
	case 3:
		w.now.hooks = !w.now.hooks
	case 4:
		w.now.port++
	default:
		w.now.services[n] = !w.now.services[n]
	}
}

func (w *walk) changeValues() {
	if w.now.version++; w.random.IntN(2) == 0 {
		w.now.colour = fmt.Sprint("colour", w.now.version)
	}
}

func (w *walk) workers() []string { return []string{"-p", []string{"1", "8"}[w.random.IntN(2)]} }

// write makes the lab's chart and inputs those of the program.
func (w *walk) write() {
	p := w.now
	web := deployment("web").versioned().spec("replicas: 1").container("envFrom: [{ configMapRef: { name: settings } }]")
	if p.broken {
		web = web.sim("error", "ImagePullBackOff")
	}
	documents := []any{
		w.widgetCRD(), w.widget("one").annotate("colour", "{{ .Values.colour }}"), claim("data", "ReadWriteOnce"),
		statefulSet("db").versioned().pod(mounting("data")), web, serviceOnPort("web", p.port), configMap("settings", "{{ .Values.colour }}"),
	}
	for i, wanted := range p.services {
		if name := fmt.Sprint("extra", i); wanted {
			documents = append(documents, deployment(name).versioned(), service(name), configMap(name, "{{ .Values.colour }}"))
		}
	}
	if p.hooks {
		documents = append(documents, job("migrate").hook("pre-upgrade"), job("seed").hook("post-upgrade"), configMap("settings", "lent").hook("post-upgrade"))
	}
	w.chart(documents...)
	rollout := Args{"restartOnConfigChange": p.restarts}
	if p.limited {
		rollout["maxParallel"] = 1
	}
	w.args["values"], w.args["rollout"] = Args{"version": p.version, "colour": p.colour}, rollout
	w.args["hooks"], w.args["stuckSeconds"] = Args{"afterReady": p.afterReady}, 2
	w.args["rollbackOnFailure"], w.args["compact"] = p.rollsBack, p.compact
	w.args["adopt"], w.args["drift"] = w.helmed, map[bool]string{true: "repair", false: "warn"}[p.repairs]
	if !p.broken {
		w.earlier = append(w.earlier, p)
	}
}

func (w *walk) update() {
	w.write()
	w.up(w.workers()...)
}

// edit does what an operator might in an incident.
func (w *walk) edit() {
	if w.get("Deployment/web") == nil || w.get("ConfigMap/settings") == nil {
		return
	}
	switch w.edited = true; w.random.IntN(3) {
	case 0:
		w.hotfix("Deployment/web")
	case 1:
		w.scale("kubectl", "Deployment/web", 2)
	default:
		w.patchAs("kubectl-edit", "ConfigMap/settings", `{"data": {"key": "edited", "theirs": "x"}}`)
	}
}

// helmRollback goes to a revision that finished. Helm refuses while one is pending, and may fail half way.
func (w *walk) helmRollback() {
	revisions := w.revisions()
	if strings.Contains(revisions[len(revisions)-1], "pending") {
		return
	}
	finished := slices.DeleteFunc(revisions, func(revision string) bool { return strings.HasSuffix(revision, "failed") })
	number, _, _ := strings.Cut(finished[w.random.IntN(len(finished))], " ")
	_, err := w.Helm("rollback", "app", number, "-n", w.ns)
	w.t.Log("helm rollback", number, err)
	w.helmed = true
}

// interrupt changes the program, and ends its update just after a random one of its writes.
func (w *walk) interrupt(kill bool) {
	w.changeChart()
	w.changeValues()
	w.write()
	var writes atomic.Int32
	last := 1 + w.random.Int32N(24)
	require.NoError(w.t, w.cutShort(kill, func(*http.Request) bool { return writes.Add(1) >= last }), "it had fewer writes")
}

// cutShort ends an update just after the write that matches. If none does, it returns the update's error.
func (w *walk) cutShort(kill bool, matches func(*http.Request) bool) error {
	reached := w.proxy.Swallow(matches)
	defer w.proxy.Swallow(nil)
	up, ended := w.startUp(w.workers()...), make(chan error, 1)
	go func() {
		_, err := up.Wait()
		ended <- err
	}()
	select {
	case err := <-ended:
		return err
	case <-reached:
	}
	if kill {
		up.Kill()
	} else {
		up.Interrupt()
	}
	<-ended
	w.must(w.Run("cancel"))
	return nil
}

// converge checks that one clean update, preview and all, leaves the cluster equal to the render.
func (w *walk) converge() {
	// An edit is undone by a repair or by an upgrade.
	if w.edited && !w.now.repairs {
		w.now.version = 100 + len(w.earlier)
	}
	w.write()
	w.edited, w.helmed = false, false
	if w.upAsPreviewed(w.proxy, w.workers()...); w.now.compact && w.hasChildren() {
		w.upAsPreviewed(w.proxy, w.workers()...)
	}
	rendered := w.helm("template", "app", w.dir, "--no-hooks", "--set", fmt.Sprintf("version=%d,colour=%s", w.now.version, w.now.colour))
	var wanted []string
	for document := range strings.SplitSeq(strings.TrimPrefix(rendered, "---\n"), "\n---\n") {
		want := &unstructured.Unstructured{}
		require.NoError(w.t, yaml.Unmarshal([]byte(document), &want.Object))
		ref := want.GetKind() + "/" + want.GetName()
		live := w.live(ref)
		require.True(w.t, holds(live.Object, want.Object), "%s is\n%v\nand not\n%v", ref, live.Object, want.Object)
		require.Nil(w.t, live.GetDeletionTimestamp(), ref)
		if kind := want.GetKind(); kind == "Deployment" || kind == "StatefulSet" {
			require.True(w.t, sighting{Unstructured: live}.ready(), "%s is not ready", ref)
		}
		if want.GetKind() != "CustomResourceDefinition" {
			wanted = append(wanted, ref)
		}
	}
	require.ElementsMatch(w.t, wanted, w.names("Deployment", "StatefulSet", "Service", "ConfigMap", "PersistentVolumeClaim", "Widget"))
	if w.precious == nil {
		w.precious = w.uids("PersistentVolumeClaim", "Widget")
	}
	require.Equal(w.t, w.precious, w.uids("PersistentVolumeClaim", "Widget"))
	w.preview("--expect-no-changes")
}

// holds reports whether have is want with, at most, fields added.
func holds(have, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := have.(map[string]any)
		return !slices.ContainsFunc(slices.Collect(maps.Keys(want)), func(key string) bool { return !holds(fields[key], want[key]) })
	case []any:
		items, _ := have.([]any)
		return slices.EqualFunc(items, want, holds)
	}
	return reflect.DeepEqual(have, want)
}
