// Package e2e tests chartwave on the real Pulumi engine and a real control plane.
package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/cmdutil"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/inprocess"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

var (
	// shared serves every test, each in a namespace of its own.
	shared         *cluster.Cluster
	clusterOptions cluster.Options
	// pristine is the stack of which each lab gets a copy.
	pristine *stack.Stack
	// inProcess runs the updates of the labs that need no CLI.
	inProcess *inprocess.Engine
)

var (
	allCompact = flag.Bool("compact", false, "run every test that needs no child in compact mode")
	allPlanned = flag.Bool("plans", false, "bind each update in process to a saved plan")
	allOnCLI   = flag.Bool("cli", false, "run every test through the Pulumi CLI")
	pluginDir  = flag.String("plugin-dir", "", "with -cli, the folder of another build of the plugin")
)

func TestMain(m *testing.M) {
	// The control plane and each command inherit this, and spend far less time collecting garbage.
	if err := errors.Join(os.Setenv("GOGC", "400"), tools.BuildPlugin()); err != nil {
		cmdutil.Exit(err)
	}
	debug.SetGCPercent(400)
	// The plugin's callback servers hold on to their update until the process ends, and this one runs thousands.
	debug.SetMemoryLimit(8 << 30)
	if flag.Parse(); *quick {
		_ = flag.Set("test.run", runPattern(append(labTests(), withoutLab...)...)) // it takes any text
	}
	code, err := runTests(m)
	if gaps := quickGaps(); err == nil && *quick && gaps != nil {
		err = fmt.Errorf("quick_test.go is out of date:\n%s", strings.Join(gaps, "\n"))
	}
	if err != nil {
		cmdutil.Exit(err)
	}
	os.Exit(code)
}

func runTests(m *testing.M) (code int, err error) {
	if shared, err = cluster.Start(clusterOptions); err != nil {
		return 0, err
	}
	defer shared.Stop()
	home, err := os.MkdirTemp("", "chartwave-stack-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(home)
	if pristine, err = stack.New(home, "", shared.Kubeconfig); err != nil {
		return 0, err
	}
	if inProcess, err = inprocess.New(pristine); err != nil {
		return 0, err
	}
	defer inProcess.Stop()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for _, kind := range recordedKinds {
		go record(ctx, kind)
	}
	return m.Run(), nil
}
