package e2e

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// These tests are of claims that the chart does not have, and that its objects could take along.

// orphanDatabasePods does what `kubectl delete statefulset db --cascade=orphan` does.
func (l *lab) orphanDatabasePods() {
	require.NoError(l.t, l.api("StatefulSet").Delete(l.t.Context(), "db", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}))
	l.eventually("it is gone", func() bool { return l.get("StatefulSet/db") == nil })
}

func TestTheClaimsOfPodsThatWereAddedByHandStay(t *testing.T) {
	store := statefulSet("db").spec(ownClaims("1Gi")).spec("persistentVolumeClaimRetentionPolicy: { whenScaled: Delete }")
	with := func(first document, then func(*testing.T, *lab)) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			l.settlesOn(first)
			l.scale("kubectl", "StatefulSet/db", 3)
			l.awaitReady("StatefulSet/db")
			defer l.survives("PersistentVolumeClaim/own-db-2")()
			then(t, l)
			assert.Equal(t, 3, l.replicas("StatefulSet/db"))
		}
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"when an upgrade to an autoscaler is rolled back": with(store.spec("replicas: 1"), func(_ *testing.T, l *lab) {
			l.rollsBack(store, strings.ReplaceAll(autoscaler("db", 1).String(), "Deployment", "StatefulSet"))
		}),
		"when the old program follows a rollback": with(store.spec("replicas: 1"), func(_ *testing.T, l *lab) {
			l.expect(invariant.SucceedsTruly, `StatefulSet/db differs in .spec.replicas`)
			l.rollsBack(store.spec("replicas: 3"))
			l.settlesOn(store.spec("replicas: 1"))
		}),
		"when the StatefulSet was deleted without its pods": with(store, func(t *testing.T, l *lab) {
			l.orphanDatabasePods()
			l.chart(store.spec("replicas: 2"))
			assert.Contains(t, l.preview(), "then deletes their volumes")
			l.settlesOn(strings.ReplaceAll(store.String(), "1Gi", "2Gi"))
		}),
	})
}

func TestOrphanedPodsCountForMoreThanAnEarlierNumber(t *testing.T) {
	store := func(size string) document { return statefulSet("db").spec(ownClaims(size)) }
	inBothModes(t, map[string]func(*testing.T, *lab){"after a replacement": func(t *testing.T, l *lab) {
		l.settlesOn(store("1Gi"))
		l.scale("kubectl", "StatefulSet/db", 2)
		l.settlesOn(store("2Gi"))
		l.scale("kubectl", "StatefulSet/db", 1)
		l.eventually("the second pod is gone", func() bool { return l.get("Pod/db-1") == nil })
		l.orphanDatabasePods()
		l.settlesOn(store("3Gi"))
		assert.Equal(t, 1, l.replicas("StatefulSet/db"))
	}})
}

func TestPodsThatAKilledReplacementHasLeftGoWithTheirStatefulSet(t *testing.T) {
	store := func(size string) document { return statefulSet("db").spec(ownClaims(size)).spec("replicas: 2") }
	killedAnd := func(end func(*lab), left ...string) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			l.expectKills()
			proxy := l.throughProxy()
			l.chart(store("1Gi"), configMap("a", "1"))
			l.up()
			l.chart(store("2Gi"), configMap("a", "1"))
			l.kill(l.upUntilWrite(proxy, func(r *http.Request) bool {
				return r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, "/statefulsets/db") && !r.URL.Query().Has("dryRun")
			}))
			l.eventually("it is gone", func() bool { return l.get("StatefulSet/db") == nil })
			defer l.survives("PersistentVolumeClaim/own-db-1")()
			l.expect(invariant.DeletesSafely, `Pod/db-\d belonged to no release`)
			end(l)
			assert.ElementsMatch(t, left, l.names("Pod"))
		}
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"in a destroy": killedAnd(func(l *lab) { l.destroy() }),
		"when it leaves the chart": killedAnd(func(l *lab) {
			l.chart(configMap("a", "1"))
			assert.Contains(l.t, l.up(), "StatefulSet")
		}),
		"but no pod that merely has their labels": killedAnd(func(l *lab) {
			l.create("{apiVersion: v1, kind: Pod, metadata: {name: db-7, labels: {app: dbx}}, spec: {containers: [{name: shell, image: shell}]}}")
			l.destroy()
		}, "Pod/db-7"),
		"and are not left behind by a new selector": killedAnd(func(l *lab) {
			l.chart(reselected(store("2Gi")), configMap("a", "1"))
			assert.Contains(l.t, l.upFails(), "does not match the pods that it has left running: db-0")
			l.destroy()
		}),
		"unless it is retained": killedAnd(func(l *lab) {
			l.args["rules"] = []any{Args{"match": Args{"name": "db"}, "retain": true}}
			l.chart(configMap("a", "1"))
			l.up()
			l.destroy()
		}, "Pod/db-0", "Pod/db-1"),
	})
}

func TestAReplacementThatNeverBeganLeavesNoWordOfIt(t *testing.T) {
	store := func(size string) document { return statefulSet("db").spec(ownClaims(size)) }
	stoppedBy := func(stop func(*lab), staysInChart bool) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			l.chart(store("1Gi"), configMap("a", "1"))
			l.up()
			l.scale("kubectl", "StatefulSet/db", 3)
			l.awaitReady("StatefulSet/db")
			stop(l)
			l.scale("kubectl", "StatefulSet/db", 2)
			l.eventually("a pod has stopped", func() bool { return l.get("Pod/db-2") == nil })
			l.orphanDatabasePods()
			if l.chart(configMap("a", "1")); staysInChart {
				l.chart(store("2Gi"), configMap("a", "1"))
			}
			l.up()
			assert.Subset(t, l.names("Pod"), []string{"Pod/db-0", "Pod/db-1"})
			assert.Nil(t, l.get("Pod/db-2"))
		}
	}
	failedHook := func(l *lab) {
		l.chart(store("2Gi"), configMap("a", "1"), job("failing").hook("pre-upgrade").sim("exit", "1"))
		l.upFails()
	}
	kill := func(l *lab) {
		l.expectKills()
		l.chart(store("2Gi"), configMap("a", "1"), job("slow").hook("pre-upgrade").sim("run", "2s"))
		up := l.startUp()
		l.eventually("the hook runs", func() bool { return l.get("Job/slow") != nil })
		l.kill(up)
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"after a failed hook, the number of pods": stoppedBy(failedHook, true),
		"after a failed hook, the pods":           stoppedBy(failedHook, false),
		"after a kill, the number of pods":        stoppedBy(kill, true),
		"after a kill, the pods":                  stoppedBy(kill, false),
	})
	t.Run("after --exclude", func(t *testing.T) {
		stoppedBy(func(l *lab) {
			l.chart(store("2Gi"), configMap("a", "1"))
			l.up("--exclude", l.urn("StatefulSet", "db"))
		}, true)(t, newChildLab(t).onCLI())
	})
}

func TestAStatefulSetLosesItsLastClaimTemplate(t *testing.T) {
	store := statefulSet("db").spec(ownClaims("1Gi"))
	byName := func(claim string) document {
		return statefulSet("db").pod("volumes: [{ name: own, persistentVolumeClaim: { claimName: " + claim + " } }]")
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"for the same claim by name": func(_ *testing.T, l *lab) {
			l.settlesOn(store)
			defer l.survives("PersistentVolumeClaim/own-db-0")()
			l.settlesOn(byName("own-db-0"))
			l.settlesOn(byName("own-db-0").image("db:2"))
		},
		"in a rollback": func(_ *testing.T, l *lab) {
			l.settlesOn(byName("data"), claim("data", "ReadWriteOnce"))
			l.args["rules"] = []any{Args{"match": Args{"name": "db"}, "allowReplace": true}}
			l.rollsBack(reselected(store), claim("data", "ReadWriteOnce"))
			l.settlesOn(byName("data"), claim("data", "ReadWriteOnce"))
			l.settlesOn(byName("data").image("db:2"), claim("data", "ReadWriteOnce"))
		},
		"that a failed upgrade has added": func(_ *testing.T, l *lab) {
			plain := statefulSet("db").spec("replicas: 2")
			l.settlesOn(plain)
			l.rollsBack(store.spec("replicas: 2"))
			l.settlesOn(plain)
			defer l.survives("StatefulSet/db")()
			l.settlesOn(plain.image("db:2"))
		},
		"while it has been deleted without its pods": func(t *testing.T, l *lab) {
			l.settlesOn(store)
			l.orphanDatabasePods()
			l.chart(statefulSet("db").pod("volumes: [{ name: own, emptyDir: {} }]"))
			assert.Contains(t, l.upFails(), "would start on empty volumes")
		},
		"for anything else only if a rule allows it": func(t *testing.T, l *lab) {
			l.settlesOn(store)
			defer l.survives("PersistentVolumeClaim/own-db-0")()
			for _, chart := range [][]any{
				{statefulSet("db")}, {byName("fresh"), claim("fresh", "ReadWriteOnce")}, {statefulSet("db").pod("volumes: [{ name: scratch, emptyDir: {} }]")},
			} {
				l.chart(chart...)
				assert.Contains(t, l.upFails(), "would start on empty volumes")
			}
			l.args["rules"] = []any{Args{"match": Args{"name": "db"}, "allowReplace": true}}
			assert.Contains(t, l.up(), "its new pods do not get the claims")
			l.preview("--expect-no-changes")
		},
	})
}

func TestAChartsEndSparesTheClaimsThatAreNotItsToDelete(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"those that a rule retains, whatever their StatefulSet's policy": func(_ *testing.T, l *lab) {
			l.args["rules"] = []any{Args{"match": Args{"kind": "PersistentVolumeClaim", "name": "own-db-1"}, "retain": true}}
			l.settlesOn(statefulSet("db").spec(ownClaims("1Gi")).spec("replicas: 2").spec("persistentVolumeClaimRetentionPolicy: { whenDeleted: Delete }"))
			defer l.survives("StatefulSet/db", "PersistentVolumeClaim/own-db-1")()
			l.destroy()
		},
		"those of somebody's StatefulSet in its Namespace": func(_ *testing.T, l *lab) {
			l.ns += "-own"
			l.args["namespace"] = l.ns
			l.settlesOn(document{apiVersion: "v1", kind: "Namespace", name: l.ns})
			l.create(statefulSet("db").spec(ownClaims("1Gi")))
			l.awaitReady("StatefulSet/db")
			defer l.survives("Namespace/"+l.ns, "PersistentVolumeClaim/own-db-0")()
			l.destroy()
		},
		"one that somebody has made in its Namespace": func(_ *testing.T, l *lab) {
			l.ns += "-own"
			l.args["namespace"] = l.ns
			l.settlesOn(document{apiVersion: "v1", kind: "Namespace", name: l.ns})
			l.create(claim("uploads", "ReadWriteOnce"))
			defer l.survives("Namespace/"+l.ns, "PersistentVolumeClaim/uploads")()
			l.destroy()
		},
		"and any other resource of the stack that is in its Namespace": func(_ *testing.T, l *lab) {
			l.ns += "-own"
			l.args["namespace"] = l.ns
			l.settlesOn(document{apiVersion: "v1", kind: "Namespace", name: l.ns})
			other := func(ctx *pulumi.Context) error {
				args := Args{"apiVersion": "v1", "kind": "ConfigMap", "metadata": Args{"name": "other", "namespace": l.ns}, "data": Args{"a": "b"}}
				return ctx.RegisterResource("kubernetes:core/v1:ConfigMap", "other", stack.ToInput(args), &pulumi.CustomResourceState{})
			}
			l.Program = func(ctx *pulumi.Context) error { return errors.Join(other(ctx), l.declare(ctx)) }
			l.up()
			defer l.survives("Namespace/"+l.ns, "ConfigMap/other")()
			l.Program = other
			l.up()
		},
		"but its StatefulSets' claims go with its Namespace": func(_ *testing.T, l *lab) {
			l.ns += "-own"
			l.args["namespace"] = l.ns
			l.settlesOn(document{apiVersion: "v1", kind: "Namespace", name: l.ns}, statefulSet("db").spec(ownClaims("1Gi")))
			l.destroy()
			l.eventually("it is gone", func() bool { return l.get("Namespace/"+l.ns) == nil })
		},
	})
}
