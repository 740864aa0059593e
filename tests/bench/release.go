package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// lastRelease is the commit that this tree is compared with.
const lastRelease = "0ee9eb1"

// buildRelease builds that commit's plugin, and returns a PATH in which it comes first.
func (b *bench) buildRelease() string {
	dir := must(os.MkdirTemp(b.dir, "release"))
	build := exec.Command("sh", "-c", `git archive "$0" | tar -x -C "$1" && make --silent -C "$1" build`, lastRelease, dir)
	build.Dir, build.Stderr = tools.Root(), os.Stderr
	check(build.Run())
	return "PATH=" + strings.Join([]string{filepath.Join(dir, ".tools", "bin"), tools.Bin(), os.Getenv("PATH")}, string(os.PathListSeparator))
}

// sinceRelease times this plugin and the last release's, in turns.
func sinceRelease(b *bench) {
	released := b.buildRelease()
	compare := func(title, chart string, args stack.Args) {
		fmt.Printf("\n%s, beside the release %s\n", title, lastRelease)
		var installs, repeats [2][]float64
		for range 3 {
			for side, env := range [][]string{nil, {released}} {
				b.freshCluster()
				t := b.newTrial(chart, stack.Chartwave, args)
				t.Env = append(t.Env, env...)
				installs[side] = append(installs[side], t.up(8))
				repeats[side] = append(repeats[side], t.up(8), t.up(8), t.up(8))
			}
		}
		atMost("install, now / then", figure("install", middle(installs[0]), "s")/figure("install, then", middle(installs[1]), "s"), 1.05)
		atMost("unchanged up, now / then", figure("unchanged up", middle(repeats[0]), "s")/figure("unchanged up, then", middle(repeats[1]), "s"), 1.05)
	}
	compare("50 services", b.servicesChart(50), nil)
	compare("200 services, compact", b.servicesChart(200), stack.Args{"compact": true})
	if chart := prometheusChart(); chart != "" {
		compare("kube-prometheus-stack", chart, nil)
	}
}
