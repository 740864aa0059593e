package e2e

import (
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

// With -quick, as in `make test`, only the tests that this file names run. `make test-all` runs the rest too.

var quick = flag.Bool("quick", false, "run each feature once in each mode, both promises and a short walk")

// features has the tests of each feature, as -run takes them. Together they must run it in both modes.
var features = map[string][]string{
	"install and upgrade": {"AChartIsAHelmReleaseAndASecondUpChangesNothing", "InCompactMode/releases"},
	"sources":             {"AnIndex/that_is_gone", "ChartsLoadFromPrivateRepositoriesAndRegistries"},
	"values and patches":  {"RulesPatchObjectsHooksAndCRDs", "InCompactMode/patches", "ImagesAreListedAndMirrored"},
	"secrets":             {"NoSecretShows", "TwoSecretsGiveTheSameOutputAndTheSamePlainState"},
	"generated passwords": {"GeneratedPasswords/last_through_upgrades", "GeneratedPasswords/follow_a_change_by_hand"},
	"ordering":            {"UndeclaredNeedsNeverBlockOneWorker", "OneRuleMakesTheAppWaitForItsSubchart", "InCompactMode/ordering"},
	"external objects":    {"AnObjectWaitsForASecretThatSomeoneElseMakes", "InCompactMode/external"},
	"hooks":               {"AFailedHookStopsTheChartAndRunsAgain", "InCompactMode/hooks", "DeleteHooksSurroundTheTeardown/destroy"},
	"limited rollouts":    {"ASoakStopsTheRolloutAtTheFirstWorkloadThatCrashes", "InCompactMode/rollouts", "ExactlyTheUsersOfChangedConfigurationRoll"},
	"failures":            {"TheOutputReadsWell", "WholeOutputs/of_a_chart's_life/compact", "CtrlCEndsAWaitAndMarksTheRevisionFailed"},
	"several charts":      {"EachChartFailsAlone/a_write,_and", "AChartThatIsLeftOutCannotFailTheUpdate/without"},
	"rollbacks":           {"Rollback/an_autoscaler", "EachKindOfFailureIsRolledBack/refused_writes,_one", "GoingBack/applies"},
	"retries and kills":   {"Retry/immutable_fields", "Traffic/it_is_killed"},
	"dry runs":            {"ThePreviewTriesThePods/against_Pod_Security", "AMissingPermissionIsRefusedBeforeAnyHook"},
	"previews":            {"APreviewShowsHooksAndValuesAndHidesSecrets", "ACompactChartIsAFewResourcesWithADiffForEachObject"},
	"saved plans":         {"APlanThatNothingHasOutdatedApplies", "ASavedPlanBinds/an_unknown", "ASavedPlanBinds/a_transform"},
	"transforms":          {"ATransformReachesEverything", "AStringThatIsNotUTF8"},
	"policies":            {"APolicy/of_the_manual", "AnOrdinaryPolicy/stops_a_hook"},
	"drift":               {"AnUpgradeWinsOverEditsAndKeepsWhatTheChartDoesNotSet", "InCompactMode/edits", "Repair/rollout_undo"},
	"edits that stay":     {"ANewRuleUndoesNoEdit"},
	"additions by hand":   {"Additions/are_named"},
	"drift that fails":    {"DriftFail/stops_at"},
	"the runbook":         {"Runbook/A_hotfix"},
	"immutable fields":    {"ObjectsWhoseImmutableFieldsChangeAreReplacedAsThePreviewSays", "InCompactMode/immutable_fields"},
	"asking first":        {"AReplacementKeepsTheNumberOfPods/of_a_Deployment", "AnotherWriter/upgrades", "AnAPIThatIsDownIsNotAbsent/an_object"},
	"selectors":           {"Traffic/a_Deployment's_selector_changes", "ASelectorChangesBeside/a_Service_in_a_later"},
	"operators":           {"OperatorsResources/a_Degraded_Rollout", "OperatorsResources/a_Prometheus", "OperatorsResources/a_paused_Rollout"},
	"recorded operators":  {"RecordedOperators/ScaledObject", "RecordedOperators/HTTPRoute"},
	"pruning":             {"PruningComesLastAndSparesWhatIsRetained", "InCompactMode/pruning"},
	"data":                {"Data/leaves_the_chart_and_stays", "Data/goes_if", "DataOfManifests", "TheClaimsOfPodsThatWereAddedByHandStay/when_the_StatefulSet"},
	"ownership":           {"Ownership/another's_Secret", "Ownership/what_a_failed_upgrade_adopted"},
	"adoption":            {"OneUpdateAdoptsAndUpgradesWhoeverInstalled/Helm_3", "InCompactMode/adoption/Helm_3", "ASwitchFromChartV4ThatDropsACRDKeepsIt"},
	"changes of mode":     {"ModeChange"},
	"manifests":           {"ManifestsAreUpgradedRepairedAndRolledBackLikeAChart", "InCompactMode/manifests"},
	"fields and status":   {"Read/gives_fields", "Status", "StatusAfterARollback"},
	"old stacks open": {
		"WhatEarlierVersionsStoredStillOpens", "Migration/2-children-upgrading", "Migration/2-compact-upgrading", "ANewVersionOfThePluginChangesNothing",
		"TheGeneratedValuesOfFormat3AreRecovered",
	},
}

// others are run too, in whichever mode they have.
var others = []string{
	"TheExamplesRunOutsideTheCheckoutFromWhatIsShipped/TypeScript", "TargetedUpdatesLeaveTheRecordTrue", "EachInvariantCanFail",
	"RandomWalk/in_process/seed_1$",
}

// withoutLab are the tests of the harness's own logic.
var withoutLab = []string{"ShrinkFindsTheStepsThatMatter", "ThePatternsOfTheQuickRunMatchWholeTests"}

// runPattern gives the value of -run. A test's own name is whole, and that of a subtest is a beginning.
func runPattern(tests ...string) string {
	var patterns []string
	for _, test := range tests {
		top, below, hasBelow := strings.Cut(test, "/")
		pattern := "^Test" + top + "$"
		if hasBelow {
			pattern += "/^" + strings.ReplaceAll(below, "/", "/^")
		}
		patterns = append(patterns, pattern)
	}
	return strings.Join(patterns, "|")
}

func labTests() []string {
	return slices.Concat(append(slices.Collect(maps.Values(features)), others)...)
}

// modesRun maps each test that has had a lab to whether that was compact.
var modesRun sync.Map

// quickGaps names the tests that did not run, and the features that did not run in both modes.
func quickGaps() (gaps []string) {
	for _, test := range labTests() {
		if len(modesOf(test)) == 0 {
			gaps = append(gaps, fmt.Sprintf("no test is named %s", test))
		}
	}
	for feature, tests := range features {
		if len(modesOf(tests...)) < 2 {
			gaps = append(gaps, fmt.Sprintf("%q did not run in both modes", feature))
		}
	}
	return gaps
}

func modesOf(tests ...string) map[bool]bool {
	modes := map[bool]bool{}
	modesRun.Range(func(name, compact any) bool {
		if slices.ContainsFunc(tests, func(test string) bool { return matchesTest(test, name.(string)) }) {
			modes[compact.(bool)] = true
		}
		return true
	})
	return modes
}

func matchesTest(test, name string) bool {
	if !strings.Contains(test, "/") {
		test += "(/|$)"
	}
	return regexp.MustCompile("^Test" + test).MatchString(name)
}

func TestThePatternsOfTheQuickRunMatchWholeTests(t *testing.T) {
	assert.Equal(t, "^TestData$|^TestRead$/^gives/^compact", runPattern("Data", "Read/gives/compact"))
	assert.True(t, matchesTest("Data", "TestData/stays/compact"))
	assert.False(t, matchesTest("Data", "TestDataOfManifests"))
}
