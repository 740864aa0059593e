package normalize

import (
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

var strategies = []string{"strategy", "updateStrategy"}

// Leftovers lists the fields that must go for want to take effect, although chartwave never set them. An apply leaves
// a field that the API server or a controller has filled in. sent is what was last written, or nil.
func Leftovers(want, sent, live object.Fields) (paths []drift.Path) {
	for _, strategy := range strategies {
		kind := want.Str("spec", strategy, "type")
		rollsNoMore := (kind == "Recreate" || kind == "OnDelete") && want.Get("spec", strategy, "rollingUpdate") == nil
		if rollsNoMore && live.Get("spec", strategy, "rollingUpdate") != nil {
			paths = append(paths, drift.Path{"spec", strategy, "rollingUpdate"})
		}
	}
	// The API server copies serviceAccountName to serviceAccount, and back again if the first is removed.
	if pod := want.PodTemplate().Map("spec"); pod != nil && pod.Str("serviceAccountName")+pod.Str("serviceAccount") == "" &&
		sent.PodTemplate().Str("spec", "serviceAccountName") != "" && !want.ID().IsCustom() {
		path := drift.Path{"spec", "template", "spec", "serviceAccount"}
		if want.ID().Is(object.CronJob) {
			path = slices.Concat(drift.Path{"spec", "jobTemplate"}, path)
		}
		paths = append(paths, path)
	}
	// A Rollout may have only one of these, and Argo writes to both.
	for _, source := range []string{"template", "workloadRef"} {
		if want.ID().Is(object.Rollout) && want.Get("spec", source) == nil && live.Get("spec", source) != nil && sent.Get("spec", source) != nil {
			paths = append(paths, drift.Path{"spec", source})
		}
	}
	// An injected CA keeps the rest of a conversion webhook alive.
	if want.ID().Is(object.CRD) && want.Get("spec", "conversion", "webhook") == nil && live.Get("spec", "conversion", "webhook") != nil {
		paths = append(paths, drift.Path{"spec", "conversion", "webhook"})
	}
	return paths
}
