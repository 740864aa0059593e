package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// servicesChart is n × (ConfigMap, Service, Deployment), with pods that take 2 s or the value podStart. With
// the value broken, their image cannot be pulled, and the value tag is that of the first one's image.
func (b *bench) servicesChart(n int) string {
	return b.writeChart(fmt.Sprintf(`{{ range until %d }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: s{{ . }} }, data: {key: value}}
---
apiVersion: v1
kind: Service
metadata: {name: s{{ . }} }
spec: {selector: {app: s{{ . }} }, ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: s{{ . }} }
spec:
  selector: {matchLabels: {app: s{{ . }} }}
  template:
    metadata:
      labels: {app: s{{ . }} }
      annotations: {sim/start: {{ $.Values.podStart | default "2s" }}{{ if $.Values.broken }}, sim/error: ImagePullBackOff{{ end }} }
    spec: {containers: [{name: main, image: "app{{ if and $.Values.tag (eq . 0) }}:{{ $.Values.tag }}{{ end }}", envFrom: [{configMapRef: {name: s{{ . }} }}]}]}
{{ end }}`, n))
}

func services(b *bench) {
	var last *trial
	ours := func(chart string, workers int) float64 {
		return figure(fmt.Sprintf("chartwave, -p %d", workers), median(func() float64 {
			last = b.newTrial(chart, stack.Chartwave, nil)
			return last.up(workers)
		}), "s")
	}
	helm := func(chart string) float64 {
		return figure("helm install --wait, limits lifted", median(func() float64 { return b.newTrial(chart, "", nil).helm() }), "s")
	}
	fmt.Println("\n10 services, time to ready")
	b.freshCluster()
	chart := b.servicesChart(10)
	serial := ours(chart, 1)
	helm(chart)
	atLeast("Chart v4 / chartwave", figure("Chart v4, -p 1", b.newTrial(chart, stack.ChartV4, nil).up(1), "s")/serial, 25)

	fmt.Println("\n50 services, time to ready")
	b.freshCluster()
	chart = b.servicesChart(50)
	serial, wide, theirs := ours(chart, 1), ours(chart, 8), helm(chart)
	v4 := b.newTrial(chart, stack.ChartV4, nil)
	atLeast("Chart v4 / chartwave", figure("Chart v4, -p 8", v4.up(8), "s")/wide, 7)
	atMost("chartwave / Helm", wide/theirs, 1.1)
	atMost("chartwave -p 1 / -p 8", serial/wide, 1.25)
	unchanged := figure("chartwave, unchanged up", median(func() float64 { return last.up(8) }), "s")
	atMost("unchanged up, chartwave / Chart v4", unchanged/figure("Chart v4, unchanged up", median(func() float64 { return v4.up(8) }), "s"), 1.25)
}

func hooks(b *bench) {
	fmt.Println("\n8 hooks of 3 s, marked parallel")
	b.freshCluster()
	chart := b.writeChart(`{{ range until 8 }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: hook{{ . }}, annotations: {helm.sh/hook: pre-install, chartwave/parallel: "true"}}
spec: {template: {metadata: {annotations: {sim/run: 3s}}, spec: {restartPolicy: Never, containers: [{name: main, image: app}]}}}
{{ end }}`)
	ours := figure("chartwave, -p 1", median(func() float64 { return b.newTrial(chart, stack.Chartwave, nil).up(1) }), "s")
	atLeast("Helm / chartwave", figure("helm install --wait, limits lifted", b.newTrial(chart, "", nil).helm(), "s")/ours, 4)
}

// prometheusChart returns "" if that chart is not at hand, and says so.
func prometheusChart() string {
	if os.Getenv("CHARTWAVE_CHARTS") == "" {
		fmt.Println("  NOT MEASURED: set CHARTWAVE_CHARTS to a folder that has kube-prometheus-stack.tgz")
		return ""
	}
	return must(filepath.Abs(filepath.Join(os.Getenv("CHARTWAVE_CHARTS"), "kube-prometheus-stack.tgz")))
}

func prometheus(b *bench) {
	fmt.Println("\nkube-prometheus-stack at -p 1")
	chart := prometheusChart()
	if chart == "" {
		return
	}
	// Each install needs a cluster without the CRDs.
	fresh := func(chartType string, extra stack.Args) *trial {
		b.freshCluster()
		return b.newTrial(chart, chartType, extra)
	}
	// The three take turns, so that a slow minute of the machine does not fall on one alone.
	var ours, v4 *trial
	var helms, installs, repeats, v4Installs, v4Repeats []float64
	for range 3 {
		helms = append(helms, fresh("", nil).helm())
		v4 = fresh(stack.ChartV4, stack.Args{"skipAwait": true})
		v4Installs, v4Repeats = append(v4Installs, v4.up(1)), append(v4Repeats, v4.up(1))
		ours = fresh(stack.Chartwave, nil)
		installs = append(installs, ours.up(1))
		ours.printCriticalPath()
		repeats = append(repeats, ours.up(1))
	}
	install := figure("chartwave, with hooks", middle(installs), "s")
	atLeast("Chart v4 / chartwave", figure("Chart v4, skipAwait, no hooks", middle(v4Installs), "s")/install, 2.5)
	atMost("chartwave / Helm", install/figure("helm install --wait, limits lifted", middle(helms), "s"), 1.5)
	unchanged := figure("chartwave, unchanged up", middle(repeats), "s")
	atLeast("unchanged up, Chart v4 / chartwave", figure("Chart v4, unchanged up", middle(v4Repeats), "s")/unchanged, 2.5)
	atMost("exported state, chartwave / Chart v4",
		figure("chartwave, `pulumi stack export`", ours.exportMegabytes(), "MB")/figure("Chart v4, `pulumi stack export`", v4.exportMegabytes(), "MB"), 0.2)
	atMost("state file, chartwave / Chart v4",
		figure("chartwave, the backend's file", ours.fileMegabytes(), "MB")/figure("Chart v4, the backend's file", v4.fileMegabytes(), "MB"), 0.2)
	unsaved := fresh(stack.Chartwave, nil)
	unsaved.Env = append(unsaved.Env, "PULUMI_SKIP_CHECKPOINTS=true")
	figure("chartwave, with hooks and PULUMI_SKIP_CHECKPOINTS", unsaved.up(1), "s")
	unsaved.printCriticalPath()
}

func scale(b *bench) {
	fmt.Println("\n500 services at -p 8, with PULUMI_SKIP_CHECKPOINTS")
	floor, _ := b.atScale(500, stack.ChartV4, stack.Args{"skipAwait": true})
	figure("Chart v4 with skipAwait, then its pods", floor.seconds, "s")
	// A lull starts the watches of pods and ReplicaSets. The large run tends to have one, so the small is given one.
	small, _ := b.atScale(50, stack.Chartwave, stack.Args{"values": stack.Args{"podStart": "10s"}})
	ours, t := b.atScale(500, stack.Chartwave, nil)
	atMost("chartwave / that floor", figure("chartwave", ours.seconds, "s")/floor.seconds, 1.25)
	atMost("the plugin's peak memory in an install, MB", ours.peakMegabytes, 300)
	t.args["upgradeTrigger"] = 1
	atMost("the plugin's peak memory in an upgrade, MB", t.upWithPeak(), 300)
	most := 0
	for _, resource := range must(t.Resources()) {
		most = max(most, len(resource.Dependencies))
	}
	atMost("the most dependencies of one resource", float64(most), 10)
	atMost("the plugin's reads, 500 services / 50",
		figure("reads in the whole up, 500 services", ours.reads, "")/figure("reads, 50 services", small.reads, ""), 1.25)
}

type scaled struct{ seconds, peakMegabytes, reads float64 }

// atScale installs n services in a new cluster, through a proxy that counts, until every Deployment is available.
func (b *bench) atScale(n int, chartType string, extra stack.Args) (result scaled, t *trial) {
	b.freshCluster()
	proxy := must(b.cluster.NewProxy())
	defer proxy.Stop()
	t = b.newTrial(b.servicesChart(n), chartType, extra)
	t.through(b, proxy)
	result.seconds = seconds(func() {
		result.peakMegabytes = t.upWithPeak()
		for {
			list := must(b.cluster.Typed.AppsV1().Deployments(t.namespace).List(context.Background(), metav1.ListOptions{}))
			if !slices.ContainsFunc(list.Items, func(d appsv1.Deployment) bool { return d.Status.AvailableReplicas == 0 }) {
				return
			}
			time.Sleep(250 * time.Millisecond)
		}
	})
	result.reads = float64(proxy.Reads.Load())
	t.Env = append(t.Env, "KUBECONFIG="+b.kubeconfig)
	return result, t
}

// upWithPeak runs an up, and returns the most memory, in MB, that the plugin was seen to have resident.
func (t *trial) upWithPeak() (peak float64) {
	up := must(t.Start("up", "--skip-preview", "-p", "8"))
	done := make(chan error)
	go func() {
		_, err := up.Wait()
		done <- err
	}()
	for plugin := 0; ; {
		select {
		case err := <-done:
			check(err)
			return peak
		case <-time.After(200 * time.Millisecond):
		}
		if plugin != 0 {
			kibibytes, _ := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(plugin)).Output()
			resident, _ := strconv.ParseFloat(strings.TrimSpace(string(kibibytes)), 64)
			peak = max(peak, resident*1024/1e6)
			continue
		}
		for pid, name := range up.Plugins() {
			if strings.HasSuffix(name, "chartwave") {
				plugin = pid
			}
		}
	}
}

// drift counts the requests of an unchanged up that finds every ConfigMap edited.
func drift(b *bench) {
	fmt.Println("\nFinding drift: an unchanged up, with every ConfigMap edited")
	b.freshCluster()
	proxy := must(b.cluster.NewProxy())
	defer proxy.Stop()
	reads := func(n int) float64 {
		t := b.newTrial(b.servicesChart(n), stack.Chartwave, nil)
		t.through(b, proxy)
		t.up(8)
		for i := range n {
			must(b.cluster.Typed.CoreV1().ConfigMaps(t.namespace).Patch(context.Background(), fmt.Sprint("s", i), types.MergePatchType,
				[]byte(`{"data": {"key": "edited"}}`), metav1.PatchOptions{}))
		}
		before := proxy.Reads.Load()
		if t.up(8); strings.Count(t.output, "was edited") < n {
			check(fmt.Errorf("an edit went unnoticed:\n%s", t.output))
		}
		return figure(fmt.Sprintf("reads, %d services", n), float64(proxy.Reads.Load()-before), "")
	}
	atMost("the plugin's reads, 100 services / 10", reads(100)/reads(10), 1)
}
