package readiness

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func TestAStatefulSetCountsOnlyItsOwnPodsThatStay(t *testing.T) {
	set := objecttest.Body("StatefulSet a {metadata: {uid: u}, spec: {replicas: 1}}")
	for metadata, want := range map[string]bool{
		"ownerReferences: [{uid: u}]": true, "ownerReferences: [{uid: other}]": false, "ownerReferences: [{uid: u}], deletionTimestamp: now": false,
	} {
		pod := objecttest.Body("Pod a-0 {metadata: {" + metadata + "}, status: {conditions: [{type: Ready, status: 'True'}]}}")
		assert.Equal(t, want, JudgePodsOf(set, []object.Fields{pod}).State == Ready, metadata)
	}
}

func TestOnlyAnOperatorsOwnFailingPodsBlockIt(t *testing.T) {
	cluster := custom(t, "postgresql.cnpg.io/Cluster", "metadata: {uid: u}")
	const unpullable = "containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]"
	for fields, want := range map[[2]string]bool{
		{"ownerReferences: [{uid: u}]", unpullable}: true,
		{"ownerReferences: [{uid: u}]", "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]"}:                true,
		{"ownerReferences: [{uid: u}]", "phase: Running"}:                                                                            false,
		{"ownerReferences: [{uid: u}], deletionTimestamp: now", unpullable}:                                                          false,
		{"ownerReferences: [{uid: u}]", "containerStatuses: [{state: {running: {}}, lastState: {terminated: {reason: OOMKilled}}}]"}: false,
		{"ownerReferences: [{uid: other}]", unpullable}:                                                                              false,
	} {
		pod := objecttest.Body(fmt.Sprintf("Pod a {metadata: {%s}, status: {%s}}", fields[0], fields[1]))
		assert.Equal(t, want, len(FailingPods(cluster, []object.Fields{pod})) == 1, fields)
	}
}

func TestAnOperatorsWorkloadIsReadyByWhatItOwns(t *testing.T) {
	cluster := func(image string) object.Fields {
		return custom(t, "postgresql.cnpg.io/Cluster", "spec: {imageName: "+image+"}")
	}
	instance := func(image, ready string) string {
		return fmt.Sprintf("Pod a {spec: {containers: [{image: %s}]}, status: {conditions: [{type: Ready, status: '%s'}]}}", image, ready)
	}
	set := func(strategy string, observed, updated int) string {
		return fmt.Sprintf("StatefulSet a {metadata: {generation: 2}, spec: {replicas: 1, updateStrategy: {type: %s}}, status: {observedGeneration: %d, "+
			"replicas: 1, readyReplicas: 1, currentReplicas: 1, updatedReplicas: %d}}", strategy, observed, updated)
	}
	for owned, detail := range map[string]string{
		instance("old", "True"):        "Pod ns/a still has the old image",
		instance("new", "False"):       "Pod ns/a: pod is pending",
		instance("new", "True"):        "",
		instance("mirror/new", "True"): "",
		set("RollingUpdate", 1, 1):     "StatefulSet ns/a: its controller has not seen the change yet",
		set("RollingUpdate", 2, 0):     "StatefulSet ns/a: 0/1 pods updated",
		set("OnDelete", 2, 0):          "StatefulSet ns/a: 0/1 pods updated",
		set("OnDelete", 2, 1):          "",

		"Pod a {metadata: {deletionTimestamp: now}}": "Pod ns/a is stopping",
	} {
		verdict := JudgeOwned(cluster("new"), []object.Fields{objecttest.Body(owned)}, ChangeOfImages(cluster("old"), cluster("new")), nil)
		assert.Equal(t, detail, verdict.Detail, owned)
		assert.Equal(t, detail == "", verdict.State == Ready, owned)
	}
	prometheus, made := objecttest.Body("Prometheus a"), []object.Fields{objecttest.Body(set("OnDelete", 2, 1))}
	made[0].Annotate("prometheus-operator-input-hash", "1")
	assert.Equal(t, Waiting, JudgeOwned(prometheus, made, ImageChange{}, InputHashes(prometheus, made)).State)
	assert.Equal(t, Ready, JudgeOwned(prometheus, made, ImageChange{}, []string{"0"}).State)
	assert.Empty(t, ChangeOfImages(cluster("old"), cluster("''")), "the operator's default may be that very image")
}

func TestSilenceAfterAReportIsToldFromSilence(t *testing.T) {
	const earlier = "status: {syncedResourceVersion: 1-a, conditions: [<Ready=True>]}"
	for _, c := range []struct{ kind, fields, want string }{
		{"cert-manager.io/Certificate", "", "unreported"},
		{"cert-manager.io/Certificate", "status: {conditions: [<Ready=True, observedGeneration: 1>]}", "outdated"},
		{"source.toolkit.fluxcd.io/GitRepository", "status: {observedGeneration: -1}", "unreported"},
		{"example.com/Widget", "status: {observedGeneration: 1}", "outdated"},
		{"external-secrets.io/ExternalSecret", "spec: {refreshInterval: 1h0m0s}, " + earlier, "outdated"},
		{"external-secrets.io/ExternalSecret", "spec: {refreshInterval: 0s, refreshPolicy: OnChange}, " + earlier, "outdated"},
		{"external-secrets.io/ExternalSecret", "spec: {refreshInterval: 0s}, " + earlier, "ready"},
		{"external-secrets.io/ExternalSecret", "spec: {refreshPolicy: CreatedOnce}, " + earlier, "ready"},
		{"postgresql.cnpg.io/Database", "status: {observedGeneration: 1, applied: false}", "error"},
		{"argoproj.io/Rollout", "status: {observedGeneration: '2', workloadObservedGeneration: '4', abort: true}", "outdated"},
	} {
		verdict := Judge(custom(t, c.kind, c.fields), Criteria{TemplateGeneration: 5})
		got := outcome(verdict)
		if verdict.WasReported {
			got = "outdated"
		}
		assert.Equal(t, c.want, got, "%s %s", c.kind, c.fields)
	}
}

func TestPodsWithoutTheirClaimsGoOneAtATime(t *testing.T) {
	set := objecttest.Body("StatefulSet db {spec: {volumeClaimTemplates: [{metadata: {name: own}}]}}")
	// A letter for each pod: old or new, and in capitals if it is ready.
	for pods, next := range map[string]string{"OOO": "db-0", "-OO": "", "nOO": "", "NOO": "db-1", "NOo": "", "NoO": "db-1", "NNN": ""} {
		var all []object.Fields
		for i, state := range pods {
			claim, ready := map[bool]string{true: "own"}[state == 'n' || state == 'N'], map[bool]string{true: "True"}[state < 'a']
			if state != '-' {
				all = append(all, objecttest.Body(fmt.Sprintf("Pod db-%d {spec: {volumes: [{persistentVolumeClaim: {claimName: '%s-db-%[1]d'}}]}, "+
					"status: {conditions: [{type: Ready, status: '%[3]s'}]}}", i, claim, ready)))
			}
		}
		assert.Equal(t, next, NextWithoutClaims(set, all).Str("metadata", "name"), pods)
	}
}

func TestARolloutsVerdictMustBeOfItsNewestReplicaSet(t *testing.T) {
	var sets []object.Fields
	for _, n := range "12" {
		sets = append(sets, objecttest.Body(fmt.Sprintf("ReplicaSet web {metadata: {labels: {rollouts-pod-template-hash: h%c}, "+
			"annotations: {rollout.argoproj.io/revision: '%[1]c'}}}", n)))
	}
	for hash, want := range map[string]bool{"h1": false, "h2": true, "h3": false} {
		rollout := objecttest.Body("Rollout web {metadata: {annotations: {rollout.argoproj.io/revision: '2'}}, status: {currentPodHash: " + hash + "}}")
		assert.Equal(t, want, IsOfNewestVersion(rollout, sets), hash)
	}
}
