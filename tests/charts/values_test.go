//go:build charts

package charts

import (
	"encoding/json"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// typosPerChart makes a hundred and more over the folder's charts.
const typosPerChart = 8

// TestValuesOfThePublicCharts plants typos in keys that are picked at random from each chart's defaults: a letter is
// dropped, doubled, changed or swapped with the next.
func TestValuesOfThePublicCharts(t *testing.T) {
	t.Parallel()
	archives, err := filepath.Glob(filepath.Join(folder, "*.tgz"))
	require.NoError(t, err)
	random, planted, found := rand.New(rand.NewPCG(1, 1)), 0, 0
	for _, archive := range archives {
		chart, err := loader.Load(archive)
		require.NoError(t, err)
		plan := func(values map[string]any) string {
			content, err := json.Marshal(values)
			file := filepath.Join(t.TempDir(), "values.json")
			require.NoError(t, errors.Join(err, os.WriteFile(file, content, 0o600)))
			command, err := tools.Command("chartwave", "plan", archive, "--skip-schema-validation", "--kube-version", "1.34.0",
				"-f", file, "-f", strings.TrimSuffix(archive, ".tgz")+".values.yaml")
			require.NoError(t, err)
			output, err := command.CombinedOutput()
			require.NoError(t, err, string(output))
			return string(output)
		}
		assert.NotContains(t, plan(chart.Values), "has no effect", "%s with its own values", chart.Name())

		typos, paths := chartutil.Values{}, scalarPaths(chart.Values)
		var names []string
		for _, i := range random.Perm(len(paths))[:typosPerChart] {
			path := slices.Clone(paths[i])
			value, _, _ := unstructured.NestedFieldNoCopy(chart.Values, path...)
			path[len(path)-1] = misspell(random, path[len(path)-1])
			require.NoError(t, unstructured.SetNestedField(typos, value, path...))
			names = append(names, strings.Join(path, "."))
		}
		output := plan(typos)
		for _, name := range names {
			if planted++; strings.Contains(output, "warning: "+name+" has no effect") {
				found++
			} else {
				t.Logf("%s: %s is not found", chart.Name(), name)
			}
		}
	}
	t.Logf("%d of %d typos found", found, planted)
	require.GreaterOrEqual(t, planted, 100)
	assert.GreaterOrEqual(t, float64(found)/float64(planted), 0.95)
}

func scalarPaths(values map[string]any) (paths [][]string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		switch value := values[key].(type) {
		case map[string]any:
			for _, path := range scalarPaths(value) {
				paths = append(paths, append([]string{key}, path...))
			}
		case string, bool, float64:
			if len(key) >= 4 && !strings.ContainsAny(key, "./-") {
				paths = append(paths, []string{key})
			}
		}
	}
	return paths
}

func misspell(random *rand.Rand, key string) string {
	for {
		i := random.IntN(len(key) - 1)
		middle := []string{key[i+1 : i+2], key[i:i+1] + key[i:i+2], "x" + key[i+1:i+2], key[i+1:i+2] + key[i:i+1]}[random.IntN(4)]
		if typo := key[:i] + middle + key[i+2:]; typo != key {
			return typo
		}
	}
}
