package main

import (
	"errors"
	"fmt"
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// manyCharts is a program of n charts of three services, each in a namespace of its own. The first one has the trial's values.
func (b *bench) manyCharts(n int, chartType string, extra stack.Args) *trial {
	t := b.newTrial(b.servicesChart(3), chartType, extra)
	t.Env = append(t.Env, "PULUMI_K8S_CLIENT_QPS="+liftedQPS, "PULUMI_K8S_CLIENT_BURST="+liftedBurst)
	// Chart v4 cannot create them.
	for i := range n {
		b.createNamespace(fmt.Sprint(t.namespace, "-chart", i))
	}
	t.Program = func(ctx *pulumi.Context) (err error) {
		for i := range n {
			name, args := fmt.Sprint("chart", i), maps.Clone(t.args)
			if args["namespace"], args["name"] = t.namespace+"-"+name, name; i > 0 {
				delete(args, "values")
			}
			if chartType == helmRelease {
				err = errors.Join(err, ctx.RegisterResource(helmRelease, name, stack.ToInput(args), &pulumi.CustomResourceState{}))
			} else {
				_, problem := stack.NewChart(ctx, chartType, name, args)
				err = errors.Join(err, problem)
			}
		}
		return err
	}
	return t
}

// wholeStack times twenty charts.
func wholeStack(b *bench) {
	fmt.Printf("\n%-46s %8s %8s %10s\n", "20 charts of 3 services, seconds", "install", "upgrade", "preview")
	contend := func(who, chartType string, extra stack.Args) (took times, peak float64) {
		var t *trial
		took.install = median(func() float64 {
			b.freshCluster()
			t = b.manyCharts(20, chartType, extra)
			return seconds(func() { peak = t.upWithPeak() })
		})
		took.unchanged = median(func() float64 { return seconds(func() { must(t.Run("preview", "--expect-no-changes", "-p", "8")) }) })
		round := 0
		took.upgrade = median(func() float64 {
			round++
			t.args["values"] = stack.Args{"tag": fmt.Sprint("v", round)}
			return t.up(8)
		})
		return took.print(who), peak
	}
	theirs, _ := contend("helm.v3.Release", helmRelease, nil)
	// With no waits, this is the least that a resource for each object costs.
	floor, _ := contend("Chart v4, skipAwait", stack.ChartV4, stack.Args{"skipAwait": true})
	for _, mode := range []struct {
		name    string
		compact bool
		goals   times
	}{{"compact", true, times{0.35, 0.7, 1}}, {"ordinary", false, times{0.9, 1, 2}}} {
		args := stack.Args{"compact": mode.compact}
		ours, peak := contend(mode.name, stack.Chartwave, args)
		atMost("install / helm.v3.Release", ours.install/theirs.install, mode.goals.install)
		atMost("a preview of no change / helm.v3.Release", ours.unchanged/theirs.unchanged, mode.goals.unchanged)
		atMost("a preview of no change / Chart v4", ours.unchanged/floor.unchanged, 1)
		atMost("an upgrade of one chart / helm.v3.Release", ours.upgrade/theirs.upgrade, mode.goals.upgrade)
		atMost("the plugin's memory, 20 charts / 1", figure("20 charts", peak, "MB")/figure("1 chart", b.manyCharts(1, stack.Chartwave, args).upWithPeak(), "MB"), 2)
	}
}

// largeCharts times installs, each in a new cluster, beside the faster Helm.
func largeCharts(b *bench) {
	contend := func(title, chart string, alsoOrdinary bool) (install, unchanged float64) {
		fmt.Println("\n" + title + ", install")
		helm := func(who string, run func(*trial, ...string) (string, error)) float64 {
			return figure(who, median(func() float64 {
				b.freshCluster()
				t := b.newTrial(chart, "", nil)
				return seconds(func() {
					must(run(t, "install", "bench", chart, "-n", t.namespace, "--wait", "--timeout", "9m", "--qps", liftedQPS, "--burst-limit", liftedBurst))
				})
			}), "s")
		}
		var t *trial
		ours := func(who string, args stack.Args) float64 {
			return figure(who, median(func() float64 {
				t, _ = race{bench: b, chart: chart}.start(stack.Chartwave, args, false)
				return t.up(8)
			}), "s")
		}
		fastest := min(helm("Helm 3", (*trial).Helm), helm("Helm 4", (*trial).Helm4))
		if alsoOrdinary {
			ours("ordinary", nil)
		}
		install = ours("compact", stack.Args{"compact": true})
		t.printCriticalPath()
		atMost("compact / the faster Helm", install/fastest, 0.9)
		return install, figure("compact, an update of no change", median(func() float64 { return t.up(8) }), "s")
	}
	if chart := prometheusChart(); chart != "" {
		contend("kube-prometheus-stack", chart, true)
	}
	contend("50 services", b.servicesChart(50), true)
	contend("200 services", b.servicesChart(200), true)
	// With checkpoints, the time of the ordinary mode grows with the square of the size.
	install, unchanged := contend("1,000 services", b.servicesChart(1000), false)
	atMost("an update of no change / the install", unchanged/install, 0.05)
}
