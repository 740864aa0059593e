package e2e

import (
	"regexp"
	"testing"
)

// knownFault is a fault of chartwave's that the invariants or the random walk find, and that is yet to be mended.
type knownFault struct {
	what string
	// test matches the names of the tests that may meet it, and symptom what they then report: for an invariant,
	// the violation and, from the next line on, the command's output.
	test, symptom string
}

// knownFaults is the one place where a failure is excused. Whoever mends a fault deletes its row.
var knownFaults = []knownFault{{
	what: "after a release is renamed, the claim that its hook made under an earlier name can be taken for another's, and the upgrade fails",
	test: `RandomWalk`, symptom: `PersistentVolumeClaim \S+/backups exists and is not part of release \S+/app\d`,
}}

func isKnownFault(t testing.TB, symptom string) bool {
	for _, fault := range knownFaults {
		if regexp.MustCompile(fault.test).MatchString(t.Name()) && regexp.MustCompile(fault.symptom).MatchString(symptom) {
			t.Log("known fault:", fault.what)
			return true
		}
	}
	return false
}
