// Command demo starts a local cluster, installs, upgrades, rolls back and destroys the YAML example with one worker,
// and cleans up. It touches neither your cluster nor your Pulumi account.
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/cmdutil"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// badUpgrade has an image that the simulated nodes cannot pull.
const badUpgrade = "pulumi up --parallel 1 --skip-preview --config tag=missing --config patience=3"

func wasRolledBack(err error) error {
	if err != nil && strings.Contains(err.Error(), "is ready again") {
		return nil
	}
	return errors.Join(errors.New("the bad upgrade was not rolled back"), err)
}

// spareProvider makes the chart compact if Pulumi's Kubernetes provider is not at hand, since that takes long to build.
func spareProvider(program string) error {
	if _, missing := tools.Command("pulumi-resource-kubernetes"); missing == nil {
		return nil
	}
	fmt.Println("Pulumi's Kubernetes provider is not installed, so the demo sets `compact: true`. After `make tools`, each object gets a row.")
	content, err := os.ReadFile(program)
	return cmp.Or(err, os.WriteFile(program, bytes.Replace(content, []byte("      rules:"), []byte("      compact: true\n      rules:"), 1), 0o600))
}

func main() {
	if err := run(); err != nil {
		cmdutil.Exit(err)
	}
}

func run() error {
	// Ctrl-C reaches pulumi too. This process stays to clean up.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	home, err := os.MkdirTemp("", "chartwave-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	for _, folder := range []string{"yaml", "charts"} {
		if err := os.CopyFS(filepath.Join(home, folder), os.DirFS(filepath.Join(tools.Root(), "examples", folder))); err != nil {
			return err
		}
	}
	if err := spareProvider(filepath.Join(home, "yaml", "Pulumi.yaml")); err != nil {
		return err
	}
	fmt.Println("Starting etcd, an API server, a controller manager, a scheduler and three simulated nodes. The demo takes about a minute.")
	c, err := cluster.Start(cluster.Options{})
	if err != nil {
		return err
	}
	defer c.Stop()
	s, err := stack.New(home, filepath.Join(home, "yaml"), c.Kubeconfig)
	if err != nil {
		return err
	}
	s.Echo = &quiet{}
	for _, command := range []string{
		"pulumi up --parallel 1 --skip-preview",
		"pulumi up --parallel 1 --config tag=1.28",
		badUpgrade,
		"helm history shop --namespace shop",
		"pulumi destroy --skip-preview",
	} {
		fmt.Printf("\n$ %s\n", command)
		if words := strings.Fields(command); words[0] == "pulumi" {
			_, err = s.Run(words[1:]...)
		} else {
			var output string
			output, err = s.Helm(words[1:]...)
			fmt.Print(output)
		}
		if command == badUpgrade {
			err = wasRolledBack(err)
		}
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
	}
	fmt.Println("\nDone. Stopping the cluster.")
	return nil
}
