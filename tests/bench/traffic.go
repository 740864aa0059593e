package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/traffic"
)

// giveUpSeconds is how long each contender waits for pods that never turn ready.
const giveUpSeconds = 20

// failedRequests counts them on the real node, for each change and each contender. tests/tools/real-node must have started the program.
func failedRequests(b *bench) {
	fmt.Println("\nfailed requests, of those made from the start of an upgrade until 5 s after its end")
	b.cluster = must(cluster.Start(cluster.Options{RealNode: true}))
	b.kubeconfig = b.cluster.Kubeconfig
	chart := b.writeChart(traffic.Template)
	for _, change := range traffic.Changes {
		fmt.Println(" ", change.Name)
		ours := b.newTrial(chart, stack.Chartwave, stack.Args{"rollbackOnFailure": true, "timeoutSeconds": giveUpSeconds})
		atMost("chartwave's failed requests", float64(b.countFailures("chartwave", ours, ours.upWith, change)), 0)
		helm := b.newTrial(chart, "", nil)
		b.countFailures("Helm 4", helm, helm.helm4With, change)
		v4 := b.newTrial(b.writeChart(withPulumiTimeout(traffic.Template)), stack.ChartV4, nil)
		b.countFailures("Chart v4", v4, v4.upWith, change)
	}
}

func withPulumiTimeout(template string) string {
	annotated := fmt.Sprintf(`metadata: {annotations: {pulumi.com/timeoutSeconds: "%d"}, `, giveUpSeconds)
	return regexp.MustCompile(`(?m)^metadata: \{`).ReplaceAllString(template, annotated)
}

func (b *bench) countFailures(contender string, t *trial, upgrade func(values stack.Args) error, change traffic.Change) int {
	ctx := context.Background()
	check(upgrade(stack.Args{}))
	url := "http://" + must(b.cluster.Typed.CoreV1().Services(t.namespace).Get(ctx, "web", metav1.GetOptions{})).Spec.ClusterIP
	check(traffic.Await(url))
	outcome := "succeeded"
	result := traffic.During(func() {
		if upgrade(change.Values) != nil {
			outcome = "failed"
		}
		time.Sleep(5 * time.Second)
	}, func() error {
		_, err := traffic.Call(http.MethodGet, url, "")
		return err
	})
	fmt.Printf("    %-10s %4d of %4d; the upgrade %s\n", contender, len(result.Failures), result.Requests, outcome)
	check(b.cluster.Typed.CoreV1().Namespaces().Delete(ctx, t.namespace, metav1.DeleteOptions{}))
	return len(result.Failures)
}

func (t *trial) upWith(values stack.Args) error {
	t.args["values"] = values
	return t.tryUp(8)
}

func (t *trial) helm4With(values stack.Args) error {
	file := filepath.Join(t.Home, "values.json")
	check(os.WriteFile(file, must(json.Marshal(values)), 0o600))
	_, err := t.Helm4("upgrade", "--install", "bench", t.chart, "-n", t.namespace, "--values", file, "--wait", "--rollback-on-failure",
		"--timeout", fmt.Sprint(giveUpSeconds, "s"))
	return err
}
