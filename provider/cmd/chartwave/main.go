// Command chartwave shows what the provider would do with a chart, and how a release is doing. It needs no Pulumi.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	chartwave "github.com/chartwave/pulumi-chartwave"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
)

func main() {
	log.SetOutput(io.Discard) // Helm's notices
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	code := execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use: "chartwave", Short: "Show what chartwave makes of a Helm chart, and how a release is doing", Version: chartwave.Version(),
		SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(planCommand(), templateCommand(), statusCommand())
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); errors.Is(err, errNotReady) {
		return 1
	} else if err != nil {
		fmt.Fprintln(stderr, "error:", text.Plain(err.Error()))
		return 1
	}
	return 0
}
