package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// This file times compact mode beside all that could install a large chart. Each contender gets a new cluster.

// race is one chart, with the values that change one image of it, as Pulumi and as Helm's --set take them.
type race struct {
	*bench
	chart  string
	values stack.Args
	set    string
}

// times are those of an install, an upgrade of one image, and an update that changes nothing.
type times struct{ install, upgrade, unchanged float64 }

func (t times) print(who string) times {
	fmt.Printf("  %-44s %8.1f %8.1f %10.1f\n", who, t.install, t.upgrade, t.unchanged)
	return t
}

// patience is the timeout of Helm and of helm.v3.Release, in seconds.
const patience = 540

// withinPatience times a command. One that fails after that long takes +Inf, so that a slow contender does not end the race.
func withinPatience(command func() error) float64 {
	var err error
	if took := seconds(func() { err = command() }); err == nil || took < patience {
		check(err)
		return took
	}
	return math.Inf(1)
}

// after times a command that builds on the one before it. It has no time if that one did not finish.
func after(before float64, command func() error) float64 {
	if before < math.Inf(1) {
		return withinPatience(command)
	}
	return math.NaN()
}

func (r race) helm(run func(*trial, ...string) (string, error), flags ...string) (took times) {
	r.freshCluster()
	t := r.newTrial(r.chart, "", nil)
	command := func(verb string, more ...string) func() error {
		return func() error {
			_, err := run(t, slices.Concat([]string{verb, "bench", r.chart, "-n", t.namespace, "--wait", "--timeout", fmt.Sprint(patience, "s")}, flags, more)...)
			return err
		}
	}
	if took.install = withinPatience(command("install")); len(flags) > 0 {
		took.upgrade = after(took.install, command("upgrade", "--set", r.set))
		took.unchanged = after(took.upgrade, command("upgrade", "--set", r.set))
	}
	return took
}

func (r race) start(chartType string, args stack.Args, remote bool, env ...string) (*trial, *bucket) {
	r.freshCluster()
	t := r.newTrial(r.chart, chartType, args)
	t.Env = slices.Concat(t.Env, env, []string{"PULUMI_K8S_CLIENT_QPS=" + liftedQPS, "PULUMI_K8S_CLIENT_BURST=" + liftedBurst})
	if chartType == helmRelease {
		t.args["name"], t.args["timeout"] = "bench", patience
		t.Program = func(ctx *pulumi.Context) error {
			return ctx.RegisterResource(helmRelease, "bench", stack.ToInput(t.args), &pulumi.CustomResourceState{})
		}
	}
	if remote {
		return t, r.onBucket(t)
	}
	return t, nil
}

const helmRelease = "kubernetes:helm.sh/v3:Release"

func (r race) pulumi(chartType string, args stack.Args, remote bool, env ...string) (took times) {
	t, _ := r.start(chartType, args, remote, env...)
	up := func() error { return t.tryUp(8) }
	if took.install = withinPatience(up); args["compact"] == true {
		t.printCriticalPath()
	}
	t.args["values"] = r.values
	took.upgrade = after(took.install, up)
	took.unchanged = after(took.upgrade, up)
	return took
}

// emptyUp is the time of a first up of a program that declares nothing.
func (b *bench) emptyUp(remote bool) float64 {
	return median(func() float64 {
		t := b.newTrial("", "", nil)
		if t.Program = func(*pulumi.Context) error { return nil }; remote {
			b.onBucket(t)
		}
		return t.up(8)
	})
}

func (r race) run(title string) {
	fmt.Printf("\n%-46s %8s %8s %10s\n", title+", seconds", "install", "upgrade", "unchanged")
	helm3 := func(t *trial, args ...string) (string, error) { return t.Helm(args...) }
	helm4 := func(t *trial, args ...string) (string, error) { return t.Helm4(args...) }
	lift := []string{"--qps", liftedQPS, "--burst-limit", liftedBurst}
	fastest := min(r.helm(helm3, lift...).print("Helm 3, limits lifted").install, r.helm(helm4, lift...).print("Helm 4, limits lifted").install)
	figure("Helm 3, its default limits, install", r.helm(helm3).install, "s")
	for _, backend := range []struct {
		name   string
		remote bool
		goal   float64
	}{{"file", false, 1.1}, {"bucket", true, 1.3}} {
		ours := r.pulumi(stack.Chartwave, stack.Args{"compact": true}, backend.remote).print("compact, " + backend.name)
		theirs := r.pulumi(helmRelease, nil, backend.remote).print("helm.v3.Release, " + backend.name)
		r.pulumi(stack.Chartwave, nil, backend.remote, "PULUMI_SKIP_CHECKPOINTS=true").print("ordinary, no checkpoints, " + backend.name)
		empty := figure("an empty program, "+backend.name, r.emptyUp(backend.remote), "s")
		atMost("install, compact / helm.v3.Release", ours.install/theirs.install, 1)
		atMost("install, compact less an empty up / Helm", (ours.install-empty)/fastest, backend.goal)
	}
}

func (b *bench) servicesRace(n int) race {
	return race{b, b.servicesChart(n), stack.Args{"tag": "two"}, "tag=two"}
}

func compactServices(n int) func(*bench) {
	return func(b *bench) { b.servicesRace(n).run(fmt.Sprint(n, " services")) }
}

func compactPrometheus(b *bench) {
	if chart := prometheusChart(); chart != "" {
		values := stack.Args{"prometheusOperator": stack.Args{"image": stack.Args{"tag": "two"}}}
		race{b, chart, values, "prometheusOperator.image.tag=two"}.run("kube-prometheus-stack")
	}
}

// growth compares a compact install of 1,000 services on the bucket with one of 100.
func growth(b *bench) {
	fmt.Println("\nCompact mode on the bucket, from 100 to 1,000 services")
	var results [2][3]float64
	for i, n := range []int{100, 1000} {
		t, store := b.servicesRace(n).start(stack.Chartwave, stack.Args{"compact": true}, true)
		results[i][0] = seconds(func() { results[i][1] = t.upWithPeak() })
		results[i][2] = float64(store.written.Load()) / 1e6
		fmt.Printf("  %4d services: %.1f s, %.0f MB resident, %.1f MB written\n", n, results[i][0], results[i][1], results[i][2])
	}
	for i, what := range []string{"time", "the plugin's peak memory", "bytes written"} {
		atMost(what+", 1,000 / 100", results[1][i]/results[0][i], 12)
	}
}
