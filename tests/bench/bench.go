package main

import (
	"context"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// bench is a scenario's scratch folder and its current cluster.
type bench struct {
	dir        string
	cluster    *cluster.Cluster
	kubeconfig string
	trials     int
	servers    []*httptest.Server
}

// failure carries an error from check to measure, so that a scenario reads as its steps alone.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func measure(scenario func(*bench)) (err error) {
	b := &bench{}
	defer func() {
		b.stopCluster()
		_ = os.RemoveAll(b.dir)
		if r := recover(); r != nil {
			f, ok := r.(failure)
			if !ok {
				panic(r)
			}
			err = f.error
		}
	}()
	b.dir = must(os.MkdirTemp("", "chartwave-bench-"))
	scenario(b)
	return nil
}

func (b *bench) stopCluster() {
	for _, server := range b.servers {
		server.Close()
	}
	b.servers = nil
	if b.cluster != nil {
		b.cluster.Stop()
		b.cluster = nil
	}
}

func (b *bench) freshCluster() {
	b.stopCluster()
	b.cluster = must(cluster.Start(cluster.Options{NoWebhooks: true}))
	b.kubeconfig = b.cluster.Kubeconfig
}

// writeChart makes a chart of one template.
func (b *bench) writeChart(template string) string {
	dir := must(os.MkdirTemp(b.dir, "chart"))
	check(os.Mkdir(filepath.Join(dir, "templates"), 0o755))
	check(os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("apiVersion: v2\nname: bench\nversion: 1.0.0\n"), 0o600))
	check(os.WriteFile(filepath.Join(dir, "templates", "all.yaml"), []byte(template), 0o600))
	return dir
}

// trial is one install of a chart, in a new namespace and a new stack.
type trial struct {
	*stack.Stack
	namespace, chart string
	args             stack.Args
	// output is that of the last up.
	output string
}

func (b *bench) newTrial(chart, chartType string, extra stack.Args) *trial {
	b.trials++
	t := &trial{Stack: must(stack.New(must(os.MkdirTemp(b.dir, "stack")), "", b.kubeconfig)), namespace: fmt.Sprint("trial", b.trials), chart: chart}
	b.createNamespace(t.namespace)
	t.args = stack.Args{"chart": chart, "namespace": t.namespace}
	if chartType == stack.Chartwave && strings.Contains(chart, "kube-prometheus-stack") {
		// No operator runs on the simulated nodes, and Helm does not wait for these either.
		t.args["rules"] = []any{stack.Args{"match": stack.Args{"group": "monitoring.coreos.com"}, "skipAwait": true}}
	}
	maps.Copy(t.args, extra)
	t.Program = func(ctx *pulumi.Context) error {
		_, err := stack.NewChart(ctx, chartType, "bench", t.args)
		return err
	}
	return t
}

func (b *bench) createNamespace(name string) {
	must(b.cluster.Typed.CoreV1().Namespaces().Create(context.Background(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}},
		metav1.CreateOptions{}))
}

func seconds(run func()) float64 {
	start := time.Now()
	run()
	return time.Since(start).Seconds()
}

func (t *trial) tryUp(workers int) (err error) {
	t.output, err = t.Run("up", "--skip-preview", "-p", fmt.Sprint(workers))
	return err
}

func (t *trial) up(workers int) float64 { return seconds(func() { check(t.tryUp(workers)) }) }

var criticalPath = regexp.MustCompile(`(?m)^ *\S+: revision \d+ ready in .*\n(?: +[\d.]+s  .*\n)+`)

func (t *trial) printCriticalPath() { fmt.Print(criticalPath.FindString(t.output)) }

// These are the limits on requests that every contender gets.
const liftedQPS, liftedBurst = "1000", "2000"

func (t *trial) helm() float64 {
	return seconds(func() {
		must(t.Helm("install", "bench", t.chart, "-n", t.namespace, "--wait", "--qps", liftedQPS, "--burst-limit", liftedBurst))
	})
}

func (t *trial) exportMegabytes() float64 { return float64(len(must(t.Run("stack", "export")))) / 1e6 }

func (t *trial) fileMegabytes() float64 { return float64(must(os.Stat(t.StateFile())).Size()) / 1e6 }

// through sends the trial's requests through a proxy that counts them, and spares it the checkpoints.
func (t *trial) through(b *bench, proxy *cluster.Proxy) {
	proxied := filepath.Join(t.Home, "proxied")
	check(clientcmd.WriteToFile(b.cluster.KubeconfigFor(proxy.URL, ""), proxied))
	t.Env = append(t.Env, "PULUMI_SKIP_CHECKPOINTS=true", "KUBECONFIG="+proxied)
}
