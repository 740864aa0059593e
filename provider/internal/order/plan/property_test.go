package plan

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

// The rollout package checks, on the same charts, that each plan finishes with one worker.
func TestRandomPlansAreAcyclicHonourAnnotationsAndIgnoreInputOrder(t *testing.T) {
	dropped := 0
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		objects, declared := objecttest.Random(random)
		p, err := Build(objects, Options{})
		require.NoError(t, err, "seed %d", seed)
		require.Len(t, p.Nodes, len(objects), "seed %d", seed)
		for i, node := range p.Nodes {
			dropped += len(node.Dropped)
			require.True(t, i == 0 || p.Nodes[i-1].Wave <= node.Wave, "seed %d", seed)
			for _, edge := range node.Needs {
				require.Less(t, edge.On.Position, i, "seed %d: %s before %s", seed, edge.On.ID, node.ID)
			}
			for _, on := range declared[node.ID] {
				require.True(t, slices.ContainsFunc(node.Needs, func(e Edge) bool { return e.On.ID == on && e.Until == Ready && !e.Soft && e.On.Wave < node.Wave }),
					"seed %d: %s waits for %s", seed, node.ID, on)
			}
		}
		random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
		again, err := Build(objects, Options{})
		require.NoError(t, err)
		require.Equal(t, graphOf(p), graphOf(again), "seed %d", seed)
	}
	require.Positive(t, dropped, "the charts must be tangled enough to drop an edge")
}

func FuzzAnnotations(f *testing.F) {
	f.Add("apps/namespaces/ns/Deployment/web", "condition=Ready", "30", "-1", "web-*")
	f.Add("/namespaces//,a/b/c", `["jsonpath={.a[?(@.b=='c')]}=d"]`, "1e9", "99999999999999999999", "[")
	f.Fuzz(func(t *testing.T, dependsOn, waitFor, timeout, wave, glob string) {
		objects := objecttest.Objects(web, webFront, "Job j")
		for key, value := range map[string]string{object.DependsOn: dependsOn, object.WaitFor: waitFor, object.TimeoutSeconds: timeout, "werf.io/weight": wave} {
			objects[2].Body.Annotate(key, value)
		}
		p, err := Build(objects, Options{OrderingAnnotations: []string{"werf"}, Rules: []Rule{{Match: Match{Name: glob}, SkipAwait: new(true)}}})
		if err == nil {
			require.Len(t, p.Objects(), 3)
		}
	})
}

func services(objects int) []*object.Object {
	var specs []string
	for i := range objects / 4 {
		specs = append(specs, fmt.Sprint("ConfigMap s", i), fmt.Sprintf("Service s%[1]d {spec: {selector: {chart: all, app: s%[1]d}}}", i),
			fmt.Sprintf("Deployment s%[1]d {spec: {template: {metadata: {labels: {chart: all, app: s%[1]d}}, spec: {volumes: [{configMap: {name: s%[1]d}}]}}}}", i),
			fmt.Sprintf("Job s%d %s", i, after(fmt.Sprint("/namespaces/ns/Service/s", i/2))))
	}
	return objecttest.Objects(specs...)
}

// BenchmarkScaling reports how much longer 10,000 objects take than 1,000. The goal is at most 15 times. The
// small charts are ten different ones, or they would be timed in a processor cache that no real run finds warm.
func BenchmarkScaling(b *testing.B) {
	large, small := [][]*object.Object{services(10_000)}, make([][]*object.Object, 10)
	for i := range small {
		small[i] = services(1_000)
	}
	milliseconds := func(charts [][]*object.Object) float64 {
		runtime.GC()
		start := time.Now()
		for _, objects := range charts {
			_, err := Build(objects, Options{})
			require.NoError(b, err)
		}
		return time.Since(start).Seconds() * 1000 / float64(len(charts))
	}
	var smalls, larges float64
	for b.Loop() {
		smalls, larges = smalls+milliseconds(small), larges+milliseconds(large)
	}
	b.ReportMetric(smalls/float64(b.N), "ms/1,000")
	b.ReportMetric(larges/float64(b.N), "ms/10,000")
	b.ReportMetric(larges/smalls, "ratio")
}
