package cluster

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// The operators that tests/tools/install provides.
const (
	ArgoRollouts       = "argo-rollouts"
	CertManager        = "cert-manager"
	PrometheusOperator = "prometheus-operator"
)

// CRDs is the folder with an operator's definitions.
func CRDs(operator string) string { return filepath.Join(tools.Bin(), operator+".crds") }

// StartOperator runs one as a process, until the cluster stops.
func (c *Cluster) StartOperator(name string) error {
	if os.Getenv("CHARTWAVE_REAL_NODE") != "inside" {
		return errors.New("an operator may listen on every address; start the program with tests/tools/real-node")
	}
	kubeconfig := c.path("controllers")
	return c.run(name, map[string][]string{
		ArgoRollouts:       {"--kubeconfig", kubeconfig, "--leader-elect=false", "--qps", "500", "--burst", "1000"},
		CertManager:        {kubeconfig},
		PrometheusOperator: {"--web.listen-address", "127.0.0.1:0"},
	}[name]...)
}
