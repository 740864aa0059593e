package main

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

var dryRunTime = regexp.MustCompile(`of which dry runs ([\d.]+)s \(of pods ([\d.]+)s\)`)

// dryRuns times the dry runs of an upgrade that changes a label on nearly every object. Nothing else goes on beside them.
func dryRuns(b *bench) {
	fmt.Println("\nkube-prometheus-stack at -p 8: an upgrade of a common label")
	chart := prometheusChart()
	if chart == "" {
		return
	}
	b.freshCluster()
	t := b.newTrial(chart, stack.Chartwave, nil)
	t.up(8)
	var whole, dry, pods []float64
	for round := range 3 {
		t.args["values"] = stack.Args{"commonLabels": stack.Args{"round": fmt.Sprint("r", round)}}
		whole = append(whole, t.up(8))
		times := dryRunTime.FindStringSubmatch(t.output)
		dry, pods = append(dry, must(strconv.ParseFloat(times[1], 64))), append(pods, must(strconv.ParseFloat(times[2], 64)))
	}
	with, spent := figure("the upgrade", middle(whole), "s"), figure("its dry runs", middle(dry), "s")
	atMost("dry runs / the rest", spent/(with-spent), 0.1)
	onPods := figure("those of pods", middle(pods)*1000, "ms") / 1000
	atMost("dry runs of pods / the rest", onPods/(with-onPods), 0.1)
}
