// Command bench times chartwave beside Chart v4 and Helm on one machine, and prints each ratio with its goal.
//
//	go run ./tests/bench [SCENARIO...]
package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/cmdutil"
)

var scenarios = []struct {
	name string
	run  func(*bench)
}{
	{"services", services}, {"hooks", hooks}, {"prometheus", prometheus}, {"scale", scale}, {"drift", drift}, {"back", back}, {"dryruns", dryRuns},
	{"compact-prometheus", compactPrometheus}, {"compact-50", compactServices(50)}, {"compact-200", compactServices(200)},
	{"compact-1000", compactServices(1000)}, {"growth", growth}, {"stack", wholeStack}, {"large", largeCharts},
	{"traffic", failedRequests},
}

func main() {
	fmt.Printf("%s/%s, %d cores\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, scenario := range scenarios {
		// The real node runs only in namespaces of its own, and so only if it is asked for.
		if (len(os.Args) > 1 || scenario.name == "traffic") && !slices.Contains(os.Args[1:], scenario.name) {
			continue
		}
		if err := measure(scenario.run); err != nil {
			cmdutil.Exit(fmt.Errorf("%s: %w", scenario.name, err))
		}
	}
}

func figure(what string, value float64, unit string) float64 {
	fmt.Printf("  %-58s %8.1f %s\n", what, value, unit)
	return value
}

func atLeast(what string, value, goal float64) { judge(what, value, "≥", goal, value >= goal) }
func atMost(what string, value, goal float64)  { judge(what, value, "≤", goal, value <= goal) }

func judge(what string, value float64, relation string, goal float64, met bool) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
	}
	fmt.Printf("> %-58s %8.2f   goal %s %g: %s\n", what, value, relation, goal, verdict)
}

// median gives that of five runs, unless the first takes ten seconds or more: that one then stands alone.
func median(once func() float64) float64 {
	first := once()
	if first >= 10 {
		return first
	}
	return middle([]float64{first, once(), once(), once(), once()})
}

func middle(results []float64) float64 { return slices.Sorted(slices.Values(results))[len(results)/2] }
