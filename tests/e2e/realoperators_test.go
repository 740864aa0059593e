//go:build operators || realnode

package e2e

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
)

var (
	realOperators    sync.Once
	hasRealOperators bool
	// definitions match the files of the CRDs that each operator needs.
	definitions = map[string]string{
		cluster.ArgoRollouts: `-crd`, cluster.CertManager: `\.io_`, cluster.PrometheusOperator: `prometheuses|monitors|probes|rules`,
	}
)

// useRealOperators installs their CRDs in one update with a resource of each. The processes start when the pod that stands for them is ready.
func useRealOperators(t *testing.T) {
	realOperators.Do(func() {
		l := newSerialLab(t)
		for operator, pattern := range definitions {
			files, _ := filepath.Glob(filepath.Join(cluster.CRDs(operator), "*.yaml"))
			files = slices.DeleteFunc(files, func(file string) bool { return !regexp.MustCompile(pattern).MatchString(filepath.Base(file)) })
			require.NotEmpty(t, files, "run tests/tools/install operators")
			for _, file := range files {
				content, err := os.ReadFile(file)
				require.NoError(t, err)
				l.file("crds/"+filepath.Base(file), string(content))
			}
		}
		l.file("crds/istio.yaml", manifest(l.definitionOf("VirtualService"), l.definitionOf("DestinationRule")))
		l.chart(deployment("operators").image(cluster.Box+":1"), selfSigned, certificate("first", "own"), rollout("first", atOnce).image(cluster.Box+":1"))
		up := l.startUp("-p", "8")
		l.when("Deployment/operators ready")
		for operator := range definitions {
			require.NoError(t, shared.StartOperator(operator))
		}
		assert.NotContains(t, l.must(up.Wait()), "no operator has reported")
		require.NotNil(t, l.get("Secret/tls"))
		require.Equal(t, "Healthy", field(l.live("Rollout/first"), "status", "phase"))
		for _, kind := range []string{"Rollout", "Certificate", "CertificateRequest", "Prometheus", "VirtualService", "DestinationRule"} {
			go record(context.Background(), unrecordedKinds[kind])
		}
		hasRealOperators = true
	})
	require.True(t, hasRealOperators)
}

func withRealOperators(t *testing.T, tests map[string]func(*lab)) {
	useRealOperators(t)
	cases := map[string]func(*testing.T, *lab){}
	for name, test := range tests {
		cases[name] = func(_ *testing.T, l *lab) {
			l.args["timeoutSeconds"] = 90
			test(l)
		}
	}
	inBothModes(t, cases)
}
