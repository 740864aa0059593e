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
	t.Program = func(ctx *pulumi.Context) (err error) {
		for i := range n {
			name, args := fmt.Sprint("chart", i), maps.Clone(t.args)
			if args["namespace"], args["name"], args["createNamespace"] = t.namespace+"-"+name, name, true; i > 0 {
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

// wholeStack times twenty charts. An install is one run, and the rest are medians of three.
func wholeStack(b *bench) {
	fmt.Printf("\n%-46s %8s %8s %10s\n", "20 charts of 3 services, seconds", "install", "upgrade", "preview")
	contend := func(who, chartType string, extra stack.Args) (took times, peak float64) {
		b.freshCluster()
		t := b.manyCharts(20, chartType, extra)
		took.install = seconds(func() { peak = t.upWithPeak() })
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
	for _, mode := range []struct {
		name    string
		compact bool
		goals   times
	}{{"compact", true, times{0.7, 0.7, 1}}, {"ordinary", false, times{1.5, 1, 2}}} {
		args := stack.Args{"compact": mode.compact}
		ours, peak := contend(mode.name, stack.Chartwave, args)
		atMost("install / helm.v3.Release", ours.install/theirs.install, mode.goals.install)
		atMost("a preview of no change / helm.v3.Release", ours.unchanged/theirs.unchanged, mode.goals.unchanged)
		atMost("an upgrade of one chart / helm.v3.Release", ours.upgrade/theirs.upgrade, mode.goals.upgrade)
		atMost("the plugin's memory, 20 charts / 1", figure("20 charts", peak, "MB")/figure("1 chart", b.manyCharts(1, stack.Chartwave, args).upWithPeak(), "MB"), 2)
	}
}

// largeCharts times single installs, each in a new cluster, beside the faster Helm.
func largeCharts(b *bench) {
	contend := func(title, chart string, alsoOrdinary bool) (install, unchanged float64) {
		fmt.Println("\n" + title + ", install")
		helm := func(who string, run func(*trial, ...string) (string, error)) float64 {
			b.freshCluster()
			t := b.newTrial(chart, "", nil)
			return figure(who, seconds(func() {
				must(run(t, "install", "bench", chart, "-n", t.namespace, "--wait", "--timeout", "9m", "--qps", liftedQPS, "--burst-limit", liftedBurst))
			}), "s")
		}
		fastest := min(helm("Helm 3", (*trial).Helm), helm("Helm 4", (*trial).Helm4))
		if alsoOrdinary {
			t, _ := race{bench: b, chart: chart}.start(stack.Chartwave, nil, false)
			figure("ordinary", t.up(8), "s")
		}
		t, _ := race{bench: b, chart: chart}.start(stack.Chartwave, stack.Args{"compact": true}, false)
		install = figure("compact", t.up(8), "s")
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
