package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

// moves are what can happen to a stack. Many leave it unsettled, for the next move to find it so.
var moves = map[string]func(*walk){
	"converge": (*walk).converge,
	"chart": func(w *walk) {
		w.changeChart()
		w.update()
	},
	"values": func(w *walk) {
		w.changeValues()
		w.update()
	},
	"option": func(w *walk) {
		w.flip(&w.now.limited, &w.now.restarts, &w.now.afterReady, &w.now.repairs, &w.now.rollsBack, &w.now.reads, &w.now.reads)
	},
	// An object that moves out of a chart at the moment when that starts to wait for its new one is refused.
	"depend": func(w *walk) {
		w.converge()
		w.flip(&w.now.otherWaits)
		w.converge()
	},
	"transform": func(w *walk) { w.flip(&w.now.transformed) },
	"plan": func(w *walk) {
		if w.coin() {
			w.changeValues()
		}
		w.update(w.planned()...)
	},
	"mode": func(w *walk) {
		w.flip(&w.now.compact[inApp], &w.now.compact[inApp], &w.now.compact[inOther], &w.now.compact[inManifests])
	},
	"retention":     func(w *walk) { w.flip(&w.now.keeps, &w.now.deletesCRDs) },
	"immutable":     (*walk).changeImmutable,
	"regenerate":    (*walk).regeneratePassword,
	"rollback-to":   (*walk).rollBackTo,
	"reselect":      (*walk).reselect,
	"canary":        (*walk).changeCanary,
	"pause":         (*walk).pauseCanary,
	"protect":       (*walk).toggleProtect,
	"move":          (*walk).moveObject,
	"adopt":         (*walk).adopt,
	"rename":        (*walk).rename,
	"autoscale":     (*walk).autoscale,
	"rotate":        (*walk).rotatePassword,
	"edit":          (*walk).edit,
	"add":           (*walk).addByHand,
	"delete":        (*walk).deleteObject,
	"helm":          (*walk).helmRollback,
	"revert":        (*walk).revert,
	"older-state":   (*walk).importOlderState,
	"refresh":       func(w *walk) { w.update("--refresh") },
	"bad-pod":       (*walk).failPod,
	"rollback":      (*walk).rollBack,
	"bad-hook":      (*walk).failHook,
	"bad-write":     (*walk).failWrite,
	"exclude":       (*walk).excludeWorkload,
	"target":        (*walk).targetOther,
	"scale":         (*walk).scaleByHand,
	"second-writer": (*walk).meetSecondWriter,
	"api-down":      (*walk).loseAPI,
	"unknown":       (*walk).planWithUnknown,
	"cut-off":       (*walk).cutOff,
	"continue":      (*walk).failAndContinue,
	"drift-fail":    (*walk).failOnDrift,
}

// interruptions are the moves that need the CLI.
var interruptions = map[string]func(*walk){
	"kill":          func(w *walk) { w.interrupt(true) },
	"cancel":        func(w *walk) { w.interrupt(false) },
	"kill-rollback": (*walk).killRollback,
}

// flip changes one of some settings, for a later update to apply.
func (w *walk) flip(settings ...*bool) {
	setting := settings[w.random.IntN(len(settings))]
	*setting, w.clean = !*setting, false
}

func (w *walk) changeChart() {
	w.unprotect()
	if w.random.IntN(5) == 0 {
		w.now.port++
		return
	}
	w.flip(&w.now.extras[0], &w.now.extras[1], &w.now.extras[2], &w.now.hooks, &w.now.tiered, &w.now.reselected, &w.now.store, &w.now.store)
}

func (w *walk) changeValues() {
	if w.now.version, w.clean = w.now.version+1, false; w.random.IntN(3) == 0 {
		w.now.colour = fmt.Sprint("colour", w.now.version)
	}
}

func (w *walk) changeImmutable() {
	w.unprotect()
	w.flip(&w.now.reselected, &w.now.headless, &w.now.biggerClaims, &w.now.refrozen)
}

// reselect changes what selects the pods, perhaps by way of pods that never start. The Service must have one throughout.
func (w *walk) reselect() {
	w.unprotect()
	w.converge()
	since := w.moment()
	w.flip(&w.now.reselected, &w.now.tiered)
	if w.coin() {
		w.failPod()
	}
	w.converge()
	require.False(w.t, w.hadAGap(since), "the Service had no ready pod for a while")
}

// changeCanary adds or removes an operator's workload, or has it fail an upgrade.
func (w *walk) changeCanary() {
	if w.unprotect(); !w.now.canary || w.coin() {
		w.flip(&w.now.canary)
		return
	}
	w.now.degraded = true
	require.Contains(w.t, w.failedUpdate(), "failed: Degraded")
	w.now.degraded = false
}

// pauseCanary has that workload wait for a person, in an upgrade that drops its configuration.
func (w *walk) pauseCanary() {
	w.unprotect()
	w.now.canary, w.clean = true, false
	w.converge()
	defer w.survives("ConfigMap/canary")()
	w.now.paused = true
	w.update()
	w.now.paused, w.clean = false, false
	w.converge()
}

// toggleProtect takes an update of its own, since the engine goes by the protect in its state.
func (w *walk) toggleProtect() {
	w.converge()
	w.flip(&w.now.protected)
	w.converge()
	if !w.now.protected {
		return
	}
	before := w.now
	w.now.refrozen = !w.now.refrozen
	require.Contains(w.t, w.failedUpdate(), "protect")
	w.now = before
}

func (w *walk) unprotect() {
	if w.now.protected {
		w.toggleProtect()
	}
}

func (w *walk) moveObject() {
	w.unprotect()
	w.moveTo(w.random.IntN(len(movable)), home(w.random.IntN(int(nowhereAtAll)+1)))
}

func (w *walk) moveTo(i int, to home) {
	from, ref := w.now.homes[i], w.movableRef(i)
	if from == to {
		return
	}
	// A chart refuses another's child while that chart waits for it, since Pulumi might be about to delete the object.
	if from == inOther && to == inApp && w.now.otherWaits && strings.HasSuffix(ref, "/moving") {
		w.converge()
		if !w.now.compact[inOther] && !w.now.keeps {
			w.now.homes[i] = to
			w.giveTo(w.releaseAt(to), ref)
			require.Contains(w.t, w.failedUpdate(), "pulumi state delete")
			w.now.homes[i] = from
			w.giveTo(w.releaseAt(from), ref)
			return
		}
	}
	// An object that is out of the program may be gone before it is back.
	if from == nowhereAtAll {
		w.converge()
	}
	if w.now.homes[i], w.clean = to, false; to != nowhereAtAll {
		w.giveTo(w.releaseAt(to), ref)
	} else if !strings.HasPrefix(ref, "PersistentVolumeClaim/") {
		delete(w.precious, ref)
		w.expect(invariant.DeletesSafely, ref+" holds data")
	}
}

// adopt adds to the chart a Secret that somebody else has made.
func (w *walk) adopt() {
	name := fmt.Sprint("adopted", w.now.adopted)
	if w.get("Secret/"+name) != nil {
		return
	}
	// A release that is yet to be installed under its new name would need `adopt` for this.
	if w.get("Secret/chartwave."+w.now.name) == nil {
		w.converge()
	}
	w.create(secret(name, "theirs"))
	w.giveTo(w.now.name, "Secret/"+name)
	w.now.adopted++
	w.precious["Secret/"+name], w.clean = w.live("Secret/"+name).GetUID(), false
}

func (w *walk) rename() {
	w.converge()
	w.now.name, w.clean = fmt.Sprint("app", len(w.earlier)), false
}

// autoscale adds or removes the autoscaler, and plays its controller, which has no metrics here.
func (w *walk) autoscale() {
	w.unprotect()
	w.flip(&w.now.autoscaled)
	w.replicas, w.edited = 0, true
	if w.converge(); w.now.autoscaled {
		w.replicas = 2 + w.random.IntN(2)
		w.scale("kube-controller-manager", "Deployment/web", w.replicas)
		w.awaitReady("Deployment/web")
	}
}

// rotatePassword is what an operator does about a leak. The chart looks the password up, so the new one must stay.
func (w *walk) rotatePassword() {
	w.converge()
	w.password = fmt.Sprint("rotated-password-", w.random.IntN(1000))
	w.rotate(w.password)
	w.clean = false
}

// regeneratePassword changes a rule's rotate, perhaps by way of an upgrade that fails.
func (w *walk) regeneratePassword() {
	w.converge()
	before := w.generated
	w.now.rotation, w.generated, w.clean = len(w.earlier), "", false
	if w.coin() {
		w.failPod()
	}
	w.converge()
	require.NotEqual(w.t, before, w.generated)
}

// rollBackTo goes back for a while, over a change of the values and perhaps of the chart, the transforms and the password.
func (w *walk) rollBackTo() {
	w.unprotect()
	w.converge()
	w.changeValues()
	w.converge()
	before := w.now
	var status struct{ Version int }
	require.NoError(w.t, json.Unmarshal([]byte(w.helm("status", w.now.name, "-o", "json")), &status))
	w.changeValues()
	switch w.random.IntN(4) {
	case 0:
		w.changeChart()
	case 1:
		w.now.transformed = !w.now.transformed
	case 2:
		w.now.rotation, w.generated = len(w.earlier), ""
	}
	w.converge()
	w.now.rollbackTo = status.Version
	w.update(w.planned()...)
	require.Equal(w.t, []string{fmt.Sprint("app:", before.version), w.generated, "of " + w.generated},
		[]string{w.image("Deployment/web"), w.data("Secret/generated"), w.data("Secret/copy")})
	require.Equal(w.t, before.transformed, field(w.live("Deployment/web"), "spec", "template", "metadata", "labels", "team") == "shop")
	w.now.rollbackTo = 0
}

// edit does what an operator might in an incident.
func (w *walk) edit() {
	if w.get("Deployment/web") == nil || w.get("ConfigMap/settings") == nil {
		return
	}
	w.edited, w.clean = true, false
	switch n := w.random.IntN(3); {
	case n == 0:
		w.hotfix("Deployment/web")
	case n == 1 && !w.now.autoscaled:
		w.scale("kubectl", "Deployment/web", 2)
	default:
		w.patchAs("kubectl-edit", "ConfigMap/settings", `{"data": {"key": "edited", "theirs": "x"}}`)
	}
}

// addByHand gives the pods a variable, which must be named, and stay through an upgrade that may replace the Deployment or fail.
func (w *walk) addByHand() {
	w.unprotect()
	w.converge()
	w.setEnv()
	w.awaitReady("Deployment/web")
	if w.changeValues(); w.coin() {
		w.flip(&w.now.reselected)
	}
	if w.coin() {
		w.failPod()
	}
	w.converge()
	require.Contains(w.t, w.preview(), addedVariable)
	w.patchAs("kubectl-set", "Deployment/web", `[{"op": "remove", "path": "/spec/template/spec/containers/0/env"}]`)
	w.awaitReady("Deployment/web")
	require.NotContains(w.t, w.preview(), "has additions")
}

func (w *walk) deleteObject() {
	ref := []string{"Deployment/web", "Service/web", "ConfigMap/settings"}[w.random.IntN(3)]
	if w.get(ref) == nil {
		return
	}
	if w.clean = false; ref == "Deployment/web" {
		w.replicas, w.edited = 0, true
	}
	w.remove(ref)
}

// helmRollback goes back by one revision of the values. Helm would delete and overwrite more for any other.
func (w *walk) helmRollback() {
	w.converge()
	w.changeValues()
	w.converge()
	_, err := w.Helm("rollback", w.now.name, "-n", w.ns)
	w.t.Log("helm rollback:", err)
	w.helmed, w.clean = true, false
	// Helm knows nothing of the autoscaler, or of a password that has changed.
	w.replicas = 0
	if w.data("Secret/password") != w.password {
		w.password = ""
	}
}

// revert goes back to the values and the chart of an earlier program.
func (w *walk) revert() {
	w.unprotect()
	old := w.earlier[w.random.IntN(len(w.earlier))]
	old.name, old.homes, old.adopted, old.autoscaled, old.protected = w.now.name, w.now.homes, w.now.adopted, w.now.autoscaled, false
	old.rotation, old.sourced = w.now.rotation, w.now.sourced
	w.now, w.clean = old, false
}

// importOlderState goes back to an earlier state and its program, if that has the same releases with the same data.
func (w *walk) importOlderState() {
	w.converge()
	i := w.random.IntN(len(w.earlier))
	differs := func(p program) bool {
		return p.name != w.now.name || p.homes != w.now.homes || p.adopted != w.now.adopted || p.autoscaled != w.now.autoscaled || p.protected ||
			p.rotation != w.now.rotation || p.sourced != w.now.sourced
	}
	if !slices.ContainsFunc(w.earlier[i:], differs) {
		w.loadState(w.states[i])
		w.now, w.clean, w.stateLags = w.earlier[i], false, true
	}
}

func (w *walk) failPod() {
	w.changeValues()
	w.now.broken = true
	require.Contains(w.t, w.failedUpdate(), "stuck in ImagePullBackOff")
	w.now.broken = false
}

// rollBack fails an upgrade, with whatever else is waiting to be applied.
func (w *walk) rollBack() {
	if w.coin() {
		w.converge()
	}
	w.unprotect()
	settled, before := w.clean, w.now
	w.changeChart()
	w.changeValues()
	w.now.broken, w.now.rollsBack = true, true
	output := w.failedUpdate()
	if w.now.broken = false; settled {
		require.Contains(w.t, output, "is ready again")
		require.Equal(w.t, fmt.Sprint("app:", before.version), w.image("Deployment/web"))
	}
	if w.coin() {
		w.now = before
	}
}

// failHook has a pre-upgrade hook fail, and then tries again without it.
func (w *walk) failHook() {
	// A release under a new name is installed, and so has no such hook.
	if w.get("Secret/chartwave."+w.now.name) == nil || !strings.Contains(w.helm("history", w.now.name), "deployed") {
		w.converge()
	}
	w.changeValues()
	w.now.gated = true
	require.Contains(w.t, w.failedUpdate(), "/gate failed")
	w.now.gated = false
	w.update()
}

// failWrite has the API server fail a random write of an upgrade. chartwave tries its own again.
func (w *walk) failWrite() {
	w.changeChart()
	w.changeValues()
	w.write()
	var writes atomic.Int32
	var theirs atomic.Bool
	unlucky := 1 + w.random.Int32N(16)
	fault := []cluster.Fault{cluster.ServerError, cluster.LostAnswer}[w.random.IntN(2)]
	defer w.proxy.Inject(fault, func(r *http.Request) bool {
		hit := r.Method != http.MethodGet && writes.Add(1) == unlucky
		if hit {
			w.t.Log("failing", r.Method, r.URL.Path)
			theirs.Store(!isOurs(r))
		}
		return hit
	})()
	if _, err := w.Run(upArgs(w.workers()...)...); !theirs.Load() {
		require.NoError(w.t, err)
	}
}

// interrupt changes the program, and ends its update just after a random one of its writes.
func (w *walk) interrupt(kill bool) {
	w.changeChart()
	w.changeValues()
	w.write()
	var writes atomic.Int32
	var flags []string
	last := 1 + w.random.Int32N(24)
	if w.coin() {
		flags = w.planned()
	}
	require.NoError(w.t, w.cutShort(kill, func(*http.Request) bool { return writes.Add(1) >= last }, flags...), "it had fewer writes")
}

func (w *walk) killRollback() {
	w.changeValues()
	w.now.broken, w.now.rollsBack = true, true
	w.write()
	// The last write of the upgrade marks its revision failed, and the first of the rollback adds another.
	var records atomic.Int32
	after := w.random.Int32N(4)
	_ = w.cutShort(true, func(r *http.Request) bool {
		if records.Load() > 0 || r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/sh.helm.release.v1."+w.now.name) {
			return records.Add(1) > 2+after
		}
		return false
	})
	w.now.broken = false
}

// cutShort ends an update just after the write that matches. If none does, it returns the update's error.
func (w *walk) cutShort(kill bool, matches func(*http.Request) bool, flags ...string) error {
	reached := w.proxy.Swallow(matches)
	defer w.proxy.Swallow(nil)
	up, ended := w.startUp(append(w.workers(), flags...)...), make(chan error, 1)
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
	w.stateLags = true
	w.must(w.Run("cancel"))
	return nil
}
