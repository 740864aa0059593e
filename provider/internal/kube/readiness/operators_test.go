package readiness

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// custom is "GROUP/KIND" at generation 2, with more fields in YAML. In those, <Type=Status, more> is a condition.
func custom(t *testing.T, kind, fields string) object.Fields {
	group, kind, _ := strings.Cut(kind, "/")
	var live map[string]any
	require.NoError(t, yaml.Unmarshal([]byte("{"+shortCondition.ReplaceAllString(fields, `{type: $1, status: "$2"$3}`)+"}"), &live))
	live["apiVersion"], live["kind"] = group+"/v1", kind
	object.Fields(live).Set(int64(2), "metadata", "generation")
	return live
}

var shortCondition = regexp.MustCompile(`<(\w+)=(\w+)([^>]*)>`)

func outcome(v Verdict) string {
	switch {
	case v.State == Failed:
		return "failed"
	case v.State == Ready && v.Detail != "":
		return "paused"
	case v.State == Ready:
		return "ready"
	}
	return []string{"waiting", "unreported", "error", "timed pause"}[v.Delay]
}

const (
	canary = "spec: {strategy: {canary: {steps: [{setWeight: 5}, {pause: {duration: 1h}}, {pause: {}}]}}}, "
	paused = "status: {observedGeneration: '2', phase: Paused, "
)

// statuses have the shapes that each project's API gives them.
var statuses = map[string]map[string][]string{
	"cert-manager.io/Certificate": {
		"unreported": {"", "status: {notAfter: x, conditions: [<Ready=True, observedGeneration: 1>]}"},
		"waiting":    {"status: {conditions: [<Ready=False, reason: DoesNotExist, observedGeneration: 2>, <Issuing=True, observedGeneration: 2>]}"},
		"error":      {"status: {conditions: [<Ready=False, observedGeneration: 2>, <Issuing=False, reason: Failed, observedGeneration: 2>]}"},
		"ready":      {"status: {conditions: [<Ready=True, observedGeneration: 2>, <Issuing=False, reason: Failed, observedGeneration: 1>]}"},
	},
	"cert-manager.io/CertificateRequest": {
		"waiting": {"status: {conditions: [<Ready=False, reason: Pending, message: Waiting on certificate issuance>]}"},
		"error":   {`status: {conditions: [<Ready=False, reason: Pending, message: 'Referenced "Issuer" not found: x'>]}`},
	},
	"cert-manager.io/ClusterIssuer": {
		"error": {"status: {conditions: [<Ready=False, reason: ErrGetKeyPair>]}"}, "ready": {"status: {conditions: [<Ready=True>]}"},
	},
	"argoproj.io/Rollout": {
		"unreported": {"status: {observedGeneration: '1', phase: Healthy, conditions: [<Available=True>]}", "status: {observedGeneration: '1', abort: true}"},
		"waiting":    {"status: {observedGeneration: '2', phase: Progressing}"},
		"ready":      {"status: {observedGeneration: '2', phase: Healthy}"},
		"error":      {"status: {observedGeneration: '2', phase: Degraded, conditions: [<InvalidSpec=True>]}"},
		"failed": {
			"status: {observedGeneration: '2', phase: Degraded, abort: true}",
			"status: {observedGeneration: '2', phase: Degraded, conditions: [<Progressing=False, reason: ProgressDeadlineExceeded>]}",
		},
		"timed pause": {
			canary + paused + "currentStepIndex: 1, pauseConditions: [{reason: CanaryPauseStep}]}",
			"spec: {strategy: {blueGreen: {autoPromotionSeconds: 60}}}, " + paused + "pauseConditions: [{reason: BlueGreenPause}]}",
		},
		"paused": {
			canary + paused + "currentStepIndex: 2, pauseConditions: [{reason: CanaryPauseStep}]}", "spec: {paused: true}",
			"spec: {strategy: {blueGreen: {autoPromotionEnabled: false}}}, " + paused + "pauseConditions: [{reason: BlueGreenPause}]}",
			paused + "pauseConditions: [{reason: InconclusiveAnalysisRun}]}",
		},
	},
	"postgresql.cnpg.io/Cluster": {
		"waiting": {
			"status: {phase: Setting up primary, conditions: [<Ready=False>]}", "status: {phase: Upgrading cluster, conditions: [<Ready=True>]}",
			"spec: {instances: 3}, status: {readyInstances: 1, phase: Cluster in healthy state, conditions: [<Ready=True>]}",
		},
		"ready":  {"spec: {instances: 3}, status: {readyInstances: 3, phase: Cluster in healthy state, conditions: [<Ready=True>]}"},
		"error":  {"status: {phase: Cluster is unrecoverable and needs manual intervention}", "status: {phase: Cluster has incomplete or invalid image catalog}"},
		"paused": {"status: {phase: Waiting for user action}", "metadata: {annotations: {cnpg.io/hibernation: 'on'}}"},
	},
	"postgresql.cnpg.io/Database": {
		"ready": {"status: {observedGeneration: 2, applied: true}"}, "error": {"status: {applied: false, message: no such role}"},
	},
	"monitoring.coreos.com/Prometheus": {
		"unreported": {"status: {replicas: 1, updatedReplicas: 1, conditions: [<Available=True, observedGeneration: 1>, <Reconciled=True, observedGeneration: 1>]}"},
		"waiting": {
			"status: {replicas: 2, updatedReplicas: 2, conditions: [<Available=Degraded>, <Reconciled=True>]}",
			"status: {replicas: 2, updatedReplicas: 1, conditions: [<Available=True>, <Reconciled=True>]}",
		},
		"ready":  {"status: {replicas: 2, updatedReplicas: 2, conditions: [<Available=True, observedGeneration: 2>, <Reconciled=True, observedGeneration: 2>]}"},
		"error":  {"status: {conditions: [<Available=True>, <Reconciled=False>]}"},
		"paused": {"spec: {replicas: 0}"},
	},
	"external-secrets.io/ExternalSecret": {
		"unreported": {"status: {syncedResourceVersion: 1-ab12, conditions: [<Ready=True>]}"},
		"ready":      {"status: {syncedResourceVersion: 2-ab12, conditions: [<Ready=True>]}"},
		"error":      {"status: {syncedResourceVersion: 1-ab12, conditions: [<Ready=False, reason: SecretSyncedError>]}"},
	},
	"external-secrets.io/PushSecret": {
		"unreported": {"spec: {refreshInterval: 0s}, status: {syncedResourceVersion: 1-ab12, conditions: [<Ready=True>]}"},
	},
	"gateway.networking.k8s.io/Gateway": {
		"unreported": {"status: {conditions: [<Accepted=Unknown, reason: Pending>, <Programmed=Unknown, reason: Pending>]}"},
		"waiting":    {"status: {conditions: [<Accepted=True, observedGeneration: 2>, <Programmed=False, reason: AddressNotAssigned, observedGeneration: 2>]}"},
		"ready":      {"status: {conditions: [<Accepted=True, observedGeneration: 2>, <Programmed=True, observedGeneration: 2>]}"},
		"error":      {"status: {conditions: [<Accepted=False, reason: ListenersNotValid, observedGeneration: 2>]}"},
	},
	"gateway.networking.k8s.io/GatewayClass": {"ready": {"status: {conditions: [<Accepted=True, observedGeneration: 2>]}"}},
	"gateway.networking.k8s.io/HTTPRoute": {
		"unreported": {"status: {parents: []}", "status: {parents: [{controllerName: c, conditions: [<Accepted=True, observedGeneration: 1>]}]}"},
		"ready":      {"status: {parents: [{conditions: [<Accepted=False, observedGeneration: 1>]}, {conditions: [<Accepted=True, observedGeneration: 2>]}]}"},
		"error":      {"status: {parents: [{conditions: [<Accepted=True, observedGeneration: 2>, <ResolvedRefs=False, observedGeneration: 2>]}]}"},
	},
	"pkg.crossplane.io/Provider": {
		"waiting": {"status: {conditions: [<Installed=True>, <Healthy=False>]}"}, "ready": {"status: {conditions: [<Installed=True>, <Healthy=True>]}"},
	},
	"apiextensions.crossplane.io/CompositeResourceDefinition": {"ready": {"status: {conditions: [<Established=True>]}"}},
	"s3.aws.upbound.io/Bucket": {
		"waiting": {
			"spec: {forProvider: {}}, status: {conditions: [<Synced=True>, <Ready=False, reason: Creating>]}",
			"spec: {forProvider: {}}, status: {conditions: [<Synced=False, message: 'cannot resolve references: not ready'>]}",
		},
		"ready": {"spec: {forProvider: {}}, status: {conditions: [<Synced=True>, <Ready=True>]}"},
		"error": {"spec: {forProvider: {}}, status: {conditions: [<Synced=False, message: access denied>, <Ready=True>]}"},
	},
	"keda.sh/ScaledObject": {
		"waiting": {"status: {conditions: [<Ready=Unknown>, <Active=Unknown>]}"}, "ready": {"status: {conditions: [<Ready=True>, <Active=False>]}"},
		"error":  {"status: {conditions: [<Ready=False, reason: ScaledObjectCheckFailed>, <Paused=True>]}"},
		"paused": {"metadata: {annotations: {autoscaling.keda.sh/paused: 'true'}}", "metadata: {annotations: {autoscaling.keda.sh/paused-replicas: '0'}}"},
	},
	"kafka.strimzi.io/Kafka": {
		"unreported": {""},
		"waiting":    {"status: {observedGeneration: 1, conditions: [<Ready=True>]}", "status: {conditions: [<NotReady=True, reason: Creating>]}"},
		"ready":      {"status: {observedGeneration: 2, conditions: [<Warning=True>, <Ready=True>]}"},
		"error":      {"status: {observedGeneration: 2, conditions: [<NotReady=True, reason: InvalidResourceException>]}"},
	},
	"kafka.strimzi.io/KafkaTopic": {"ready": {"status: {observedGeneration: 2, conditions: [<Ready=True>]}"}},
	"serving.knative.dev/Service": {
		"waiting": {"status: {observedGeneration: 2, conditions: [<Ready=Unknown>]}"}, "ready": {"status: {observedGeneration: 2, conditions: [<Ready=True>]}"},
		"error": {"status: {observedGeneration: 2, conditions: [<Ready=False, reason: RevisionFailed>]}"},
	},
	"eventing.knative.dev/Trigger": {"ready": {"status: {observedGeneration: 2, conditions: [<Ready=True>]}"}},
	"elasticsearch.k8s.elastic.co/Elasticsearch": {
		"waiting": {"status: {observedGeneration: 2, phase: ApplyingChanges, health: green}", "status: {observedGeneration: 2, phase: Ready, health: red}"},
		"ready":   {"status: {observedGeneration: 2, phase: Ready, health: yellow}"}, "failed": {"status: {observedGeneration: 2, phase: Invalid}"},
	},
	"kibana.k8s.elastic.co/Kibana": {
		"waiting": {"status: {health: red}", "spec: {version: 9.1.0}, status: {observedGeneration: 2, health: green, availableNodes: 1, version: 9.0.0}"},
		"ready": {
			"spec: {version: 9.1.0}, status: {health: green, availableNodes: 1, version: 9.1.0}",
			"spec: {version: 9.1.0, count: 0}, status: {health: green, version: 9.0.0}",
		},
	},
	"helm.toolkit.fluxcd.io/HelmRelease": {
		"unreported": {"status: {observedGeneration: -1}"},
		"waiting":    {"status: {observedGeneration: 1, conditions: [<Reconciling=True, observedGeneration: 2>, <Ready=True, observedGeneration: 1>]}"},
		"ready":      {"status: {observedGeneration: 2, conditions: [<Ready=True, observedGeneration: 2>]}"},
		"failed":     {"status: {observedGeneration: 2, conditions: [<Stalled=True, reason: RetriesExceeded, observedGeneration: 2>]}"},
		"paused":     {"spec: {suspend: true}, status: {observedGeneration: 1}"},
	},
	"source.toolkit.fluxcd.io/GitRepository":  {"error": {"status: {observedGeneration: 1, conditions: [<FetchFailed=True, observedGeneration: 2>]}"}},
	"source.toolkit.fluxcd.io/HelmRepository": {"unreported": {"spec: {url: x}"}, "ready": {"spec: {url: x, type: oci}"}},
	"example.com/Widget": {
		"unreported": {"status: {observedGeneration: '1'}", "status: {conditions: [<Ready=True, observedGeneration: 1>]}"},
		"ready":      {"", "status: {observedGeneration: '2'}", "status: {observedGeneration: 6b7f9c}"},
	},
}

func TestOperatorsStatuses(t *testing.T) {
	var covered []*operatorKind
	for kind, outcomes := range statuses {
		for want, cases := range outcomes {
			for _, fields := range cases {
				live := custom(t, kind, fields)
				before := fmt.Sprint(live)
				assert.Equal(t, want, outcome(Judge(live, Criteria{})), "%s %s", kind, fields)
				assert.Equal(t, before, fmt.Sprint(live), "a watch shares its objects")
				covered = append(covered, operatorKindOf(live.ID(), live))
			}
		}
	}
	for i, kind := range operatorKinds() {
		assert.True(t, slices.Contains(covered, &operatorKinds()[i]), "no status of %v %v is tested", kind.Groups, kind.Kinds)
	}
}

func TestCriteriaComeBeforeTheTable(t *testing.T) {
	degraded := custom(t, "argoproj.io/Rollout", "status: {observedGeneration: '2', workloadObservedGeneration: '4', phase: Degraded, abort: true}")
	assert.Equal(t, "ready", outcome(Judge(degraded, Criteria{WaitFor: conditions(t, "jsonpath={.status.phase}")})))

	degraded.Set("Healthy", "status", "phase")
	degraded.Set(false, "status", "abort")
	assert.Equal(t, "ready", outcome(Judge(degraded, Criteria{TemplateGeneration: 4})))
	assert.Equal(t, "unreported", outcome(Judge(degraded, Criteria{TemplateGeneration: 5})))

	route := custom(t, "gateway.networking.k8s.io/HTTPRoute", "status: {parents: [{conditions: [<Accepted=True, observedGeneration: 1>]}]}")
	accepted := conditions(t, "jsonpath={.status.parents[0].conditions[?@.type=='Accepted'].status}=True")
	assert.Equal(t, "waiting", outcome(Judge(route, Criteria{WaitFor: accepted})))

	assert.Equal(t, "unreported", outcome(Judge(custom(t, "example.com/Widget", ""), Criteria{ExpectsStatus: true})))
}

func TestOnlyAWaitThatNobodyAskedForOrThatSaysNothingIsGivenUp(t *testing.T) {
	silent, unready := custom(t, "cert-manager.io/Certificate", ""), custom(t, "cert-manager.io/Certificate", "status: {conditions: [<Ready=False>]}")
	assert.True(t, MayGoOn(silent, Criteria{}))
	assert.True(t, MayGoOn(unready, Criteria{ByDefault: true}))
	assert.False(t, MayGoOn(unready, Criteria{}))
	assert.False(t, MayGoOn(silent, Criteria{WaitFor: conditions(t, "condition=Ready")}))
}
