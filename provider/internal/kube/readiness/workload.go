package readiness

import (
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// replicas are a workload's pod counts.
type replicas struct{ wanted, existing, updated, ready int64 }

func countReplicas(live object.Fields) replicas {
	status := live.Map("status")
	if live.ID().Is(object.DaemonSet) {
		return replicas{
			wanted: status.Count("desiredNumberScheduled"), existing: status.Count("currentNumberScheduled"),
			updated: status.Count("updatedNumberScheduled"), ready: status.Count("numberReady"),
		}
	}
	counts := replicas{
		wanted: 1, existing: status.Count("replicas"),
		updated: status.Count("updatedReplicas"), ready: status.Count("readyReplicas"),
	}
	if wanted, ok := live.Int("spec", "replicas"); ok {
		counts.wanted = wanted
	}
	if live.ID().Is(object.ReplicaSet, object.ReplicationController) {
		counts.updated = counts.existing
	}
	return counts
}

func judgeWorkload(live object.Fields) Verdict {
	counts := countReplicas(live)
	_, observed := live.Int("status", "observedGeneration")
	isRolledOut := counts.existing <= counts.updated && counts.ready >= counts.wanted && live.Count("status", "observedGeneration") >= live.Generation()
	switch {
	case !isRolledOut && drift.IsPausedByHand(live):
		return waiting("paused by hand with %d/%d pods updated and %d ready; to go on, run `kubectl rollout resume deployment/%s -n %s`",
			counts.updated, max(counts.existing, counts.wanted), counts.ready, live.ID().Name, live.ID().Namespace)
	case live.Get("spec", "paused") == true, counts.wanted == 0 && counts.existing == 0 && !live.ID().Is(object.DaemonSet):
		return ready
	case !observed:
	case live.Str("spec", "updateStrategy", "type") == "OnDelete", live.ID().Is(object.ReplicationController):
		// Nothing will update these pods, so only their readiness can be awaited.
		if counts.ready >= counts.wanted {
			return ready
		}
	case live.ID().Is(object.StatefulSet) && live.Count("spec", "updateStrategy", "rollingUpdate", "partition") == 0 &&
		counts.updated < counts.wanted:
		// kstatus trusts the revision names, which can agree for a moment before the first pod is replaced.
	default:
		if verdict := judgeByKstatus(live); verdict.State != Waiting {
			return verdict
		}
	}
	switch {
	case counts.existing <= counts.updated:
		return waiting("%d/%d pods ready", counts.ready, counts.wanted)
	case counts.updated < counts.wanted:
		return waiting("%d/%d pods updated", counts.updated, counts.wanted)
	default:
		return waiting("%d/%d new pods ready", max(0, counts.ready-(counts.existing-counts.updated)), counts.wanted)
	}
}

// Serving reports whether a live workload has a ready pod, which an update could disturb.
func Serving(live object.Fields) bool { return live != nil && countReplicas(live).ready > 0 }

// ServesTemplate is Serving for a workload whose pods all have its present template. After a failed upgrade, the ready ones do not.
func ServesTemplate(live object.Fields) bool {
	counts := countReplicas(live)
	return counts.ready > 0 && counts.existing <= counts.updated
}

// Rolling reports whether a live workload is between two versions of its pods.
func Rolling(live object.Fields) bool {
	counts := countReplicas(live)
	return counts.existing > counts.updated && judgeWorkload(live).State != Ready
}

// LacksPods reports whether the controller of a StatefulSet, a DaemonSet or a Job should be making a pod just now.
// Unlike a ReplicaSet's, it tells only in an event why it cannot.
func LacksPods(live object.Fields) bool {
	switch id, counts := live.ID(), countReplicas(live); {
	case id.Is(object.Job):
		return live.Count("status", "active") == 0 && len(live.List("status", "conditions")) == 0
	case id.Is(object.DaemonSet):
		return counts.existing < counts.wanted || live.Count("status", "observedGeneration") < live.Generation()
	case id.Is(object.StatefulSet):
		return counts.existing < counts.wanted && counts.ready == counts.existing
	}
	return false
}
