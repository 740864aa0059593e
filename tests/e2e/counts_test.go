package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARollbackLosesNothingThatOthersHadSet(t *testing.T) {
	store := statefulSet("db").spec(ownClaims("1Gi")).spec("persistentVolumeClaimRetentionPolicy: { whenScaled: Delete }")
	const losesPods = "loses pods"
	scaledByHand := func(l *lab) func() {
		l.settlesOn(store.spec("replicas: 1"))
		l.scale("kubectl", "StatefulSet/db", 2)
		l.awaitReady("StatefulSet/db")
		return l.survives("PersistentVolumeClaim/own-db-1")
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"the claim of a pod that was added by hand": func(t *testing.T, l *lab) {
			defer scaledByHand(l)()
			l.rollsBack(store.spec("replicas: 2").image("db:2"))
			assert.Equal(t, 2, l.replicas("StatefulSet/db"))
			assert.NotEqual(t, "db:2", l.image("StatefulSet/db"))
			l.chart(store.spec("replicas: 1").image("db:3"))
			assert.Contains(t, l.preview(), losesPods)
		},
		"a count that is ignored": func(t *testing.T, l *lab) {
			defer scaledByHand(l)()
			l.args["rules"] = []any{Args{"match": Args{"name": "db"}, "ignoreChanges": []any{"spec.replicas"}}}
			assert.NotContains(t, l.rollsBack(store.spec("replicas: 1").image("db:2")), losesPods)
		},
		"an object that had to go early": func(t *testing.T, l *lab) {
			volume := claim("data", "ReadWriteOnce")
			l.settlesOn(volume, deployment("old").pod(mounting("data")))
			l.scale("kubectl", "Deployment/old", 3)
			l.patchAs("kubectl-annotate", "Deployment/old", `{"metadata": {"annotations": {"team": "shop"}}}`)
			before := l.live("Deployment/old").GetUID()
			l.rollsBack(volume, deployment("new").pod(mounting("data")))
			assert.NotEqual(t, before, l.live("Deployment/old").GetUID())
			assert.Equal(t, 3, l.replicas("Deployment/old"))
			assert.Equal(t, "shop", l.live("Deployment/old").GetAnnotations()["team"])
		},
	})
}
