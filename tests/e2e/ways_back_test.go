package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Each seed takes one of the walk's programs, fails an upgrade to a random other three times, and goes back in each way.
func TestEveryWayBackGivesTheSameObjects(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWalk(t, false)
			w.random = rand.New(rand.NewPCG(seed, 2))
			w.start()
			w.changeChart()
			w.changeValues()
			w.flip(&w.now.transformed, &w.now.restarts, &w.now.limited)
			w.converge()
			good, before := w.now, w.contents()
			w.changeChart()
			w.changeImmutable()
			w.flip(&w.now.transformed, &w.now.canary)
			bad := w.now

			for i, way := range []string{"a reverted program", "rollbackOnFailure", "rollbackTo"} {
				var status struct{ Version int }
				require.NoError(t, json.Unmarshal([]byte(w.helm("status", good.name, "-o", "json")), &status))
				w.now = bad
				w.now.version, w.now.colour, w.now.broken, w.now.rollsBack = 30+i, "bad", true, way == "rollbackOnFailure"
				w.failedUpdate()
				switch way {
				case "a reverted program":
					w.now = good
					w.update()
				case "rollbackTo":
					w.now.rollbackTo = status.Version
					w.update()
				}
				after := w.contents()
				// No update prunes a generated password.
				if !good.store {
					delete(after, "Secret/store")
				}
				assert.Equal(t, before, after, way)
				w.now, w.clean = good, false
				w.converge()
			}
		})
	}
}

// contents has what the namespace's objects say, but for the record and for what the server assigns.
func (w *walk) contents() map[string]string {
	all := map[string]string{}
	for _, ref := range w.names("Deployment", "StatefulSet", "Service", "ConfigMap", "Secret") {
		if strings.HasPrefix(ref, "Secret/chartwave.") || strings.HasPrefix(ref, "Secret/sh.helm.") {
			continue
		}
		live := w.live(ref)
		if field(live, "spec", "clusterIP") != "None" {
			unstructured.RemoveNestedField(live.Object, "spec", "clusterIP")
			unstructured.RemoveNestedField(live.Object, "spec", "clusterIPs")
		}
		// A workload gets its hash of the configuration only once that has changed.
		annotations, _, _ := unstructured.NestedMap(live.Object, "spec", "template", "metadata", "annotations")
		unstructured.RemoveNestedField(live.Object, "spec", "template", "metadata", "annotations")
		delete(annotations, "chartwave/config-hash")
		spelt, err := json.Marshal([]any{live.GetLabels(), fmt.Sprint(annotations), live.Object["spec"], live.Object["data"]})
		require.NoError(w.t, err)
		all[ref] = string(spelt)
	}
	return all
}
