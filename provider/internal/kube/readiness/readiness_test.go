package readiness

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func conditions(t *testing.T, text string) []Condition {
	parsed, err := ParseConditions(text)
	require.NoError(t, err)
	return parsed
}

func TestVerdicts(t *testing.T) {
	const available = `conditions: [{type: Available, status: "True"}]`
	for spec, want := range map[string]Verdict{
		"Deployment new {metadata: {generation: 1}}": waiting("0/1 pods ready"),
		"Deployment unseen {metadata: {generation: 2}, status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: " +
			"1}}": waiting("its controller has not seen the change yet"),
		"Deployment starting {spec: {replicas: 3}, status: {observedGeneration: 0, replicas: 3, updatedReplicas: 3, readyReplicas: " +
			"1}}": waiting("1/3 pods ready"),
		"Deployment surging {status: {observedGeneration: 0, replicas: 2, updatedReplicas: 1, readyReplicas: " +
			"1}}": waiting("0/1 new pods ready"),
		"Deployment done {status: {observedGeneration: 0, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, " + available + "}}": ready,
		"Deployment paused {spec: {paused: true}}": ready,
		"StatefulSet none {spec: {replicas: 0}}":   ready,
		"StatefulSet manual {spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 0, replicas: 1, readyReplicas: " +
			"1}}": ready,
		"StatefulSet manual {spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 0, replicas: 1, updatedReplicas: " +
			"1}}": waiting("0/1 pods ready"),
		"StatefulSet partitioned {spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}, status: {observedGeneration: 0, replicas: " +
			"3, readyReplicas: 3, updatedReplicas: 1}}": ready,
		"StatefulSet beyond {spec: {replicas: 1, updateStrategy: {rollingUpdate: {partition: 5}}}, status: {observedGeneration: 0, replicas: 1, " +
			"readyReplicas: 1}}": ready,
		"StatefulSet old {spec: {replicas: 2}, status: {observedGeneration: 0, replicas: 2, readyReplicas: 2, currentReplicas: " +
			"2}}": waiting("0/2 pods updated"),
		"DaemonSet manual {spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 0, desiredNumberScheduled: 2, numberReady: " +
			"2}}": ready,
		"Job started {status: {startTime: now, active: 1}}":                                          waiting("0/1 pods completed"),
		`Job done {status: {conditions: [{type: Complete, status: "True"}]}}`:                        ready,
		`Job failed {status: {conditions: [{type: Failed, status: "True", reason: R, message: M}]}}`: failed("R: M"),
		"Pod crashing {status: {phase: Running}}":                                                    waiting("pod is running"),
		"Service plain": ready,
		"Service balanced {spec: {type: LoadBalancer, clusterIP: 10.0.0.1}}":           waiting("waiting for an address"),
		"Ingress named {status: {loadBalancer: {ingress: [{hostname: example.com}]}}}": ready,
		"PersistentVolumeClaim pending {status: {phase: Pending}}":                     waiting("waiting for a volume"),
		"Widget silent": ready,
		`Widget busy {status: {conditions: [{type: Ready, status: "False", message: soon}]}}`: waiting("soon"),
	} {
		assert.Equal(t, want, Judge(objecttest.Body(spec), Criteria{}), spec)
	}
}

func TestCriteria(t *testing.T) {
	live := objecttest.Body(`Widget w {metadata: {generation: 2}, status: {phase: Up, count: 3,
		conditions: [{type: Synced, status: "True"}, {type: Old, status: "True", observedGeneration: 1}]}}`)
	for text, holds := range map[string]bool{
		"condition=Synced": true, "condition=synced=true": true, "condition=Synced=False": false, "condition=Old": false, "condition=Absent": false,
		"jsonpath={.status.phase}": true, "jsonpath={ .status.count }=3": true, "jsonpath={.status.phase}=Down": false, "jsonpath={.nothing}": false,
		`jsonpath={.status.conditions[?(@.type=="Synced")].status}=True`: true,
	} {
		assert.Equal(t, holds, Judge(live, Criteria{WaitFor: conditions(t, text)}).State == Ready, text)
		assert.Equal(t, holds, Judge(live, Criteria{FailWhen: conditions(t, text)}).State == Failed, text)
	}
	mixed := conditions(t, `["condition=Synced", "condition=Absent"]`)
	assert.Equal(t, Waiting, Judge(live, Criteria{WaitFor: mixed}).State, "all must hold")
	assert.Equal(t, Failed, Judge(live, Criteria{FailWhen: mixed}).State, "one is enough")

	serving := objecttest.Body(`Pod p {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`)
	assert.Equal(t, []State{Ready, Waiting}, []State{Judge(serving, Criteria{}).State, Judge(serving, Criteria{Completion: true}).State})

	for _, bad := range []string{"Ready", "condition=", "jsonpath=.a", "jsonpath={.a}=", "jsonpath={.a[}", "[]", "[1]"} {
		_, err := ParseConditions(bad)
		assert.Error(t, err, bad)
	}
}

func TestOnlyPodsOfThePresentTemplateCount(t *testing.T) {
	const revision = "annotations: {deployment.kubernetes.io/revision: "
	owned := map[string][]object.Fields{
		"web": {objecttest.Body(`ReplicaSet old {metadata: {uid: old, ` + revision + `"1"}}}`),
			objecttest.Body(`ReplicaSet new {metadata: {uid: new, ` + revision + `"2"}}}`)},
		"old": {objecttest.Body("Pod stale")}, "new": {objecttest.Body("Pod current"), objecttest.Body("Pod leaving {metadata: {deletionTimestamp: now}}")},
		"db": {objecttest.Body("Pod stale {metadata: {labels: {controller-revision-hash: a}}}"),
			objecttest.Body("Pod current {metadata: {labels: {controller-revision-hash: b}}}")},
	}
	for _, spec := range []string{`Deployment web {metadata: {uid: web, ` + revision + `"2"}}}`,
		"StatefulSet db {metadata: {uid: db}, status: {updateRevision: b}}"} {
		pods := CurrentPods(objecttest.Body(spec), func(uid string) []object.Fields { return owned[uid] })
		require.Len(t, pods, 1, spec)
		assert.Equal(t, "current", pods[0].ID().Name)
	}
}

func TestDiagnose(t *testing.T) {
	for status, want := range map[string]Fault{
		"initContainerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]":       ImageFault,
		"containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError}}}]": ConfigFault,
		"containerStatuses: [{restartCount: 2, state: {terminated: {exitCode: 1}}}]":    CrashFault,
		"phase: Failed, containerStatuses: [{state: {terminated: {exitCode: 1}}}]":      NoFault,
		`conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]`:    NoFault,
	} {
		trouble, found := Diagnose(objecttest.Body("Pod p {status: {" + status + "}}"))
		assert.True(t, found, status)
		assert.Equal(t, want, trouble.Fault, status)
	}
	_, found := Diagnose(objecttest.Body("Pod p {status: {containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]}}"))
	assert.False(t, found)
}

// FuzzParseConditions spells out what a parsed condition says, and looks for that in the text.
func FuzzParseConditions(f *testing.F) {
	for _, seed := range []string{
		"condition=A=B", "condition=Ready", `["jsonpath={.a}=}=", "condition=A"]`, "jsonpath={$..a[?@.b>1]}", "jsonpath={.a.b}=c", "jsonpath={}", "[", "condition=",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := ParseConditions(text)
		expressions := []string{strings.TrimSpace(text)}
		if err != nil || expressions[0] == "" {
			require.Empty(t, parsed)
			return
		}
		if strings.HasPrefix(expressions[0], "[") {
			require.NoError(t, json.Unmarshal([]byte(expressions[0]), &expressions))
		}
		require.Len(t, parsed, len(expressions))
		for i, c := range parsed {
			if c.path != nil {
				_, value, _ := strings.Cut(expressions[i], "}=")
				require.Equal(t, c.want, value)
				continue
			}
			require.Contains(t, []string{"condition=" + c.conditionType + "=" + c.want, "condition=" + c.conditionType}, expressions[i])
			with := func(status string) object.Fields {
				return object.Fields{"status": map[string]any{"conditions": []any{map[string]any{"type": c.conditionType, "status": status}}}}
			}
			words := append(strings.SplitN(expressions[i], "=", 3), "True")
			met, _ := c.Check(with(words[2]))
			unmet, _ := c.Check(with(words[2] + "x"))
			require.True(t, met && !unmet)
		}
	})
}

func TestOnlyAPodThatAnEarlierTemplateBrokeBlocksAStatefulSet(t *testing.T) {
	const pulling, running = "containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]", `conditions: [{type: Ready, status: "True"}]`
	set := objecttest.Body("StatefulSet db {status: {currentRevision: good, updateRevision: new}}")
	for _, c := range []struct {
		revision, status string
		blocks           bool
	}{{"bad", pulling, true}, {"bad", "", true}, {"bad", running, false}, {"new", pulling, false}, {"good", "", false}, {"good", pulling, true}} {
		pod := objecttest.Body("Pod db-0 {metadata: {labels: {controller-revision-hash: " + c.revision + "}}, status: {" + c.status + "}}")
		assert.Equal(t, c.blocks, len(Blockers(set, []object.Fields{pod})) == 1, "%+v", c)
	}
}
