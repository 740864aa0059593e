package main

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

var dryRunTime = regexp.MustCompile(`of which dry runs ([\d.]+)s`)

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
	var whole, dry []float64
	for round := range 3 {
		t.args["values"] = stack.Args{"commonLabels": stack.Args{"round": fmt.Sprint("r", round)}}
		whole = append(whole, t.up(8))
		dry = append(dry, must(strconv.ParseFloat(dryRunTime.FindStringSubmatch(t.output)[1], 64)))
	}
	with, spent := figure("the upgrade", middle(whole), "s"), figure("its dry runs", middle(dry), "s")
	atMost("dry runs / the rest", spent/(with-spent), 0.1)
}
