package render_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/fetch"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
)

func TestAChartThatIsCheckedOutWithCRLFIsTheSameChart(t *testing.T) {
	checkOut := func(lineEnd string) (digest []byte, manifest string) {
		dir := t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(dir, "templates"), 0o755))
		for name, content := range map[string]string{
			"Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n", "start.sh": "#!/bin/sh\ntrue\n",
			"templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n" +
				"data: {script: {{ .Files.Get `start.sh` | quote }}, logo: {{ .Files.Get `logo` | b64enc }} }\n",
		} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(content, "\n", lineEnd)), 0o600))
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, "logo"), []byte("\x89PNG\r\n"), 0o600))
		chart, err := fetch.Load(t.Context(), fetch.Source{Chart: dir})
		require.NoError(t, err)
		configured, err := chart.Configure(render.Values{}, false)
		require.NoError(t, err)
		output, err := configured.Template(t.Context(), render.Environment{Name: "app"})
		require.NoError(t, err)
		return chart.Digest(), output.Manifest
	}
	digest, manifest := checkOut("\n")
	onWindows, itsManifest := checkOut("\r\n")
	assert.Equal(t, digest, onWindows)
	assert.Equal(t, manifest, itsManifest)
}
