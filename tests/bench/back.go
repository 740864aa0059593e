package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// back times a bad upgrade of 10 services, from its start until the old revision is ready again.
func back(b *bench) {
	fmt.Println("\n10 services, an image that cannot be pulled: time until the old revision is ready again")
	b.freshCluster()
	chart := b.servicesChart(10)
	// The trials mostly wait, so they run side by side.
	var trials sync.WaitGroup
	results := []string{}
	var failures []error
	var mu sync.Mutex
	measure := func(what string, t *trial, upgrade func() (string, error), proof string) {
		trials.Go(func() {
			var output string
			var err error
			took := seconds(func() { output, err = upgrade() })
			list, again := b.cluster.Typed.AppsV1().Deployments(t.namespace).List(context.Background(), metav1.ListOptions{})
			mu.Lock()
			defer mu.Unlock()
			if again != nil || err == nil || !strings.Contains(err.Error(), proof) {
				failures = append(failures, again, fmt.Errorf("%s did not roll back: %s", what, output))
				return
			}
			disturbed := slices.DeleteFunc(list.Items, func(d appsv1.Deployment) bool { return d.Generation == 1 })
			results = append(results, fmt.Sprintf("  %-58s %8.1f s, %d workloads disturbed", what, took, len(disturbed)))
		})
	}
	ours := func(what string, args stack.Args) func() {
		args["rollbackOnFailure"] = true
		t := b.newTrial(chart, stack.Chartwave, args)
		t.up(8)
		t.args["values"] = stack.Args{"broken": true}
		return func() {
			measure(what, t, func() (string, error) { return t.Run("up", "--skip-preview", "-p", "8") }, "is ready again")
		}
	}
	helm := func(what string, flags ...string) func() {
		t := b.newTrial(chart, "", nil)
		t.helm()
		upgrade := append([]string{"upgrade", "bench", chart, "-n", t.namespace, "--atomic", "--set", "broken=true"}, flags...)
		return func() { measure(what, t, func() (string, error) { return t.Helm(upgrade...) }, "has been rolled back") }
	}
	for _, start := range []func(){
		ours("chartwave, defaults", stack.Args{}),
		helm("helm upgrade --atomic, defaults"),
		ours("chartwave, stuckSeconds 20", stack.Args{"stuckSeconds": 20}),
		ours("chartwave, stuckSeconds 20, maxParallel 1", stack.Args{"stuckSeconds": 20, "rollout": stack.Args{"maxParallel": 1}}),
		helm("helm upgrade --atomic --timeout 20s, limits lifted", "--timeout", "20s", "--qps", liftedQPS, "--burst-limit", liftedBurst),
	} {
		// Their starts are apart, so that no two are busy at once.
		start()
		time.Sleep(7 * time.Second)
	}
	trials.Wait()
	check(errors.Join(failures...))
	fmt.Println(strings.Join(slices.Sorted(slices.Values(results)), "\n"))
}
