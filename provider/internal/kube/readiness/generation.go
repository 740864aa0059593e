package readiness

import (
	"maps"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// report is what an operator has said of a custom resource's present generation.
type report struct {
	// live is a copy of the object whose status has nothing about earlier generations.
	live object.Fields
	// behind says that the status as a whole is of an earlier generation, and dated that it names any.
	behind, dated bool
	// reported says that the operator has said something, and reportedEarlier that it has of an earlier generation.
	reported, reportedEarlier bool
	// whole is the object with all of its status.
	whole object.Fields
}

// silence is the verdict when the operator has said nothing of the present generation.
func (r report) silence() Verdict {
	if r.reportedEarlier {
		return outdated
	}
	return unreported
}

const observedGeneration = "observedGeneration"

func currentReport(live object.Fields) report {
	observed, dated := generationIn(live.Get("status", observedGeneration))
	r := report{live: maps.Clone(live), whole: live, dated: dated, behind: dated && observed < live.Generation()}
	kept, dropped := 0, 0
	current := func(holder object.Fields) (conditions []any) {
		for _, condition := range holder.List("conditions") {
			// Operators that keep no generation in a condition leave it out, or write 0.
			generation, _ := generationIn(condition[observedGeneration])
			r.dated = r.dated || generation > 0
			if generation >= live.Generation() || generation == 0 && !r.behind {
				conditions, kept = append(conditions, map[string]any(condition)), kept+1
			} else {
				dropped, r.reportedEarlier = dropped+1, r.reportedEarlier || generation > 0
			}
		}
		return conditions
	}
	status := map[string]any{}
	if !r.behind {
		maps.Copy(status, live.Map("status"))
	}
	delete(status, observedGeneration)
	if dated && !r.behind {
		status[observedGeneration] = live.Generation()
	}
	if live.Get("status", "conditions") != nil {
		status["conditions"] = current(live.Map("status"))
	}
	// A route has conditions for each Gateway that it is attached to.
	if live.Get("status", "parents") != nil {
		var parents []any
		for _, parent := range live.List("status", "parents") {
			parent = maps.Clone(parent)
			parent["conditions"] = current(parent)
			parents = append(parents, map[string]any(parent))
		}
		status["parents"] = parents
	}
	// A CRD may give a new object a generation below 1.
	r.live["status"], r.reportedEarlier = status, r.reportedEarlier || r.behind && observed > 0
	r.reported = kept > 0 || dropped == 0 && object.AnyLeaf(status, func(any) bool { return true })
	return r
}
