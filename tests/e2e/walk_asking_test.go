package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

// These are the walk's moves in which the engine, the cluster or another writer has the last word.

// excludeWorkload changes what the Deployment cannot take in place, and keeps the engine from it.
func (w *walk) excludeWorkload() {
	w.unprotect()
	w.converge()
	if w.now.compact[inApp] {
		return
	}
	defer w.survives("Deployment/web")()
	w.flip(&w.now.reselected)
	w.write()
	// A Service that is to select the new pods cannot be written, and the engine does not say beforehand that it is left out too.
	if output, err := w.Run(upArgs("--exclude", w.urn("Deployment", "/web"), "--exclude", w.urn("Service", "/web"))...); err != nil {
		require.Contains(w.t, output, "keeps its selector")
	}
}

// targetOther changes the chart "app", and updates only another.
func (w *walk) targetOther() {
	w.converge()
	before := w.live("Deployment/web").GetGeneration()
	w.changeValues()
	w.write()
	w.must(w.Run(upArgs("--target", w.urn("Manifests", "plain"), "--target-dependents")...))
	require.Equal(w.t, before, w.live("Deployment/web").GetGeneration())
}

// scaleByHand scales the StatefulSet, whose chart has no number, and then has it replaced. It may be deleted by hand first, without its pods.
func (w *walk) scaleByHand() {
	w.unprotect()
	w.converge()
	replicas := 1 + w.random.IntN(2)
	w.scale("kubectl", "StatefulSet/db", replicas)
	w.awaitReady("StatefulSet/db")
	if w.coin() {
		w.orphanDatabasePods()
	}
	w.flip(&w.now.biggerClaims)
	w.converge()
	require.Equal(w.t, replicas, w.lab.replicas("StatefulSet/db"))
}

// meetSecondWriter has another run begin an attempt during an upgrade.
func (w *walk) meetSecondWriter() {
	w.converge()
	w.changeValues()
	var met atomic.Bool
	defer w.proxy.Intercept.Store(nil)
	w.proxy.Intercept.Store(new(func(out http.ResponseWriter, r *http.Request, server http.Handler) {
		isWrite := r.Method != http.MethodGet && !r.URL.Query().Has("dryRun")
		if isWrite && strings.HasSuffix(r.URL.Path, "/deployments/web") && !met.Swap(true) {
			var book Args
			encoded, _ := base64.StdEncoding.DecodeString(field(w.live("Secret/chartwave."+w.now.name), "data", "book"))
			assert.NoError(w.t, json.Unmarshal(encoded, &book))
			book["attempt"] = book["attempt"].(float64) + 1
			encoded, _ = json.Marshal(book)
			w.patch("Secret/chartwave."+w.now.name, fmt.Sprintf(`{"data": {"book": %q}}`, base64.StdEncoding.EncodeToString(encoded)))
		}
		server.ServeHTTP(out, r)
	}))
	require.Contains(w.t, w.failedUpdate(), "has been changed by someone else")
	w.stateLags = true
}

// loseAPI tries an upgrade of the Widget while its API does not answer.
func (w *walk) loseAPI() {
	w.converge()
	defer w.takeDown(w.proxy)()
	w.changeValues()
	w.now.colour = fmt.Sprint("lost", w.now.version)
	require.Contains(w.t, w.failedUpdate(), "does not answer")
}

// planWithUnknown previews a value that is not known yet, and then applies it.
func (w *walk) planWithUnknown() {
	w.unprotect()
	w.converge()
	w.changeValues()
	w.expect(invariant.DeletesSafely, `ConfigMap/source\d+ belonged to no release`)
	w.now.sourced = len(w.earlier)
	w.write()
	w.preview()
	w.must(w.Run(upArgs(w.workers()...)...))
}

// cutOff is a kill in process. After a random write, no request gets through, and the state is put back to what it was at that moment.
func (w *walk) cutOff() {
	w.changeChart()
	w.changeValues()
	w.write()
	var writes atomic.Int32
	var state atomic.Pointer[string]
	last := 1 + w.random.Int32N(24)
	defer w.proxy.Intercept.Store(nil)
	w.proxy.Intercept.Store(new(func(out http.ResponseWriter, r *http.Request, server http.Handler) {
		if state.Load() == nil && r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") && writes.Add(1) == last {
			state.Store(new(w.saveState()))
			server.ServeHTTP(httptest.NewRecorder(), r)
		}
		if state.Load() != nil {
			http.Error(out, "cut off", http.StatusUnauthorized)
			return
		}
		server.ServeHTTP(out, r)
	}))
	if _, err := w.Run(upArgs(w.workers()...)...); state.Load() == nil {
		require.NoError(w.t, err)
		return
	}
	w.loadState(*state.Load())
	w.stateLags = true
}

// failAndContinue has the chart "app" fail under --continue-on-error, which must not keep the manifests from their change.
func (w *walk) failAndContinue() {
	w.converge()
	w.changeValues()
	w.now.note++
	if w.coin() {
		w.now.gated = true
	} else {
		w.now.broken = true
	}
	w.write()
	w.upFails("--continue-on-error", "-p", "8")
	require.Equal(w.t, fmt.Sprint(w.now.note), w.data("ConfigMap/plain"))
	w.now.gated, w.now.broken = false, false
}

// failOnDrift tries an upgrade with `drift: "fail"` after an edit, which must leave both as they are.
func (w *walk) failOnDrift() {
	w.converge()
	w.patchAs("kubectl-edit", "ConfigMap/settings", `{"data": {"key": "edited"}}`)
	image := w.image("Deployment/web")
	w.changeValues()
	w.now.failsOnDrift, w.edited = true, true
	require.Contains(w.t, w.failedUpdate(), "kubectl-edit")
	require.Equal(w.t, []string{"edited", image}, []string{w.data("ConfigMap/settings"), w.image("Deployment/web")})
	w.now.failsOnDrift = false
}
