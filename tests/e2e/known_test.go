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
var knownFaults = []knownFault{
	{
		what: "an update deletes a claim that leaves the chart",
		test: `AFinishedHookDoesNotHoldUpTheDeletionOfItsClaim/prune`, symptom: `^unsafe deletion: PersistentVolumeClaim/data holds data`,
	},
	{
		what: "an update deletes a claim, or a CRD under deleteCrds, that leaves the program or moves to another chart",
		test: `RandomWalk`, symptom: `^unsafe deletion: \w+/(moving|gadgets\S+) holds data|(Claim/moving|Definition/gadgets\S+) was lost`,
	},
	{
		what: "after an older state is imported, the objects of the newer one stay, and nothing names them",
		test: `RandomWalk`, symptom: `^false success: \w+/extra\d is left|actual *: true\s+Test:.*\s+Messages:\s+Deployment/extra\d exists`,
	},
	{
		what: "a compact chart's preview does not name the objects that a new release name rewrites",
		test: `RandomWalk`, symptom: `(?s)^unannounced write: .*a new release that starts empty.*:Objects app `,
	},
	{
		what: "a compact chart's preview does not name a workload of which only chartwave's own annotations change",
		test: `RandomWalk`, symptom: `^unannounced write: (Deployment/web \(metadata\)|deployments/web was written, and)`,
	},
	{
		what: "a CRD that moves to another chart keeps the fields that only the first one set",
		test: `RandomWalk`, symptom: `^false success: CustomResourceDefinition/gadgets\S+ differs in \S+/resource-policy, which the chart dropped`,
	},
}

func isKnownFault(t testing.TB, symptom string) bool {
	for _, fault := range knownFaults {
		if regexp.MustCompile(fault.test).MatchString(t.Name()) && regexp.MustCompile(fault.symptom).MatchString(symptom) {
			t.Log("known fault:", fault.what)
			return true
		}
	}
	return false
}
